r"""A label between dollar signs, read as a small part of LaTeX and written again: in Unicode, and in LaTeX.

Only what is listed here is ever written, so a label cannot carry a command into a page or a sheet.

>>> name = typeset(r"$\hat y_1^{(2)}$")
>>> print(name, name.latex)
ŷ₁⁽²⁾ \hat{y}_{1}^{(2)}
>>> print(typeset(r"$\input{x}$"))
$\input{x}$
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from html.entities import name2codepoint
from typing import NamedTuple

LONGEST = 200  # characters of mathematics

#: Placeholders for a name's three indices, which symbols.py fills in. They are Unicode's private characters.
SLOTS = "\ue000\ue001\ue002"
LOW_SLOTS = "\ue003\ue004\ue005"  # the same in a subscript
HIGH_SLOTS = "\ue006\ue007\ue008"  # and in a superscript

LOWERED = dict(
    zip("0123456789+−=(),aehijklmnoprstuvx" + SLOTS, "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎,ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ" + LOW_SLOTS)
)
RAISED = dict(zip("0123456789+−=()′*⊤" + SLOTS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾′*ᵀ" + HIGH_SLOTS))
RAISED |= zip("abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUW", "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁᵂ")

#: Unicode has no raised square brackets, so z^{[1]} is written z^[1]. Pages and pictures raise it.
RAISED_BRACKETS = r"\^\[\d+\]"

#: Each accent's combining character.
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307", "vec": "\u20d7"}
_ACCENT_NAMES = {mark: name for name, mark in ACCENTS.items()}

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SIGNS = {
    **{"varepsilon": "ε", "varphi": "φ", "ell": "ℓ", "partial": "∂", "nabla": "∇", "infty": "∞", "sum": "∑"},
    **{"cdot": "·", "times": "×", "odot": "⊙", "pm": "±", "top": "⊤", "prime": "′", "ast": "*", "|": "‖"},
    **{name: chr(name2codepoint[name]) for name in _GREEK.split()},
    **{name: name for name in ("log", "ln", "exp", "sin", "cos", "tanh", "max", "min")},
    **dict.fromkeys(",; ", " "),
}
_COMMANDS = {sign: name for name, sign in _SIGNS.items() if not sign.isascii()}
_SYNONYMS = {
    "widehat": "hat",
    "overline": "bar",
    "widetilde": "tilde",
    "operatorname": "text",
    "dfrac": "frac",
}
# Few fonts have Unicode's bold or script alphabets, so only the letters that most fonts have are used.
_FONTS = {
    **{name: {} for name in ("mathrm", "mathit", "mathbf", "boldsymbol")},
    "mathcal": str.maketrans("BEFHILMR", "ℬℰℱℋℐℒℳℛ"),
    "mathbb": str.maketrans("CNPQRZ", "ℂℕℙℚℝℤ"),
}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)


class Symbol(str):
    """A name that is mathematics. It is its own Unicode form, so any view can print it."""

    __slots__ = ("latex",)
    latex: str


class Atom(NamedTuple):
    """One letter, sign or group, with its subscript and its superscript."""

    text: str
    latex: str
    low: Sequence[Atom] = ()
    high: Sequence[Atom] = ()


def typeset(label: str) -> str:
    """Return a label as a Symbol if it is mathematics between dollar signs, and otherwise as it is."""
    if not re.fullmatch(r"\$\S(.*\S)?\$", label):
        return label
    try:
        name = write(read(label[1:-1]))
    except ValueError:
        return label
    return name if name.strip() else label


def symbol(text: str, latex: str) -> Symbol:
    """Return a name, given its Unicode form and its LaTeX form."""
    name = Symbol(text)
    name.latex = latex
    return name


def write(atoms: Sequence[Atom]) -> Symbol:
    """Return the atoms as one name. Unicode has no lowered y, for one, so b_y keeps its underscore."""
    text = ""
    latex = ""
    for atom in atoms:
        text += atom.text
        if re.search(r"\\[A-Za-z]+$", latex):  # A space ends a command, as in \alpha x.
            latex += " "
        latex += atom.latex
        for mark, script, letters in ("_", atom.low, LOWERED), ("^", atom.high, RAISED):
            if script:
                inside = write(script)
                if all(letter in letters for letter in inside):
                    text += "".join(letters[letter] for letter in inside)
                else:
                    text += mark + _bracketed(inside)
                latex += f"{mark}{{{inside.latex}}}"
    return symbol(unicodedata.normalize("NFC", text), latex)


def read(source: str) -> list[Atom]:
    """Return the atoms of some LaTeX. Raise ValueError for anything outside the subset."""
    if len(source) > LONGEST:
        raise ValueError(f"it has over {LONGEST} characters")
    # The whole is read as one group, so it gets a closing brace. The tokens are taken from the end.
    tokens = _TOKEN.findall(unicodedata.normalize("NFC", source) + "}")[::-1]
    atoms = _group(tokens)
    if tokens:
        raise ValueError("a } has no {")
    return atoms


def _group(tokens: list[str]) -> list[Atom]:
    """Take atoms from the end of `tokens`, up to the closing brace."""
    atoms: list[Atom] = []
    while True:
        token = _next(tokens)
        if token == "}":
            return atoms
        if token in ("_", "^"):
            side = "low" if token == "_" else "high"
            if not atoms or getattr(atoms[-1], side):
                raise ValueError(f"a {token} has nothing to go on")
            script = _argument(tokens)
            atoms[-1] = atoms[-1]._replace(low=script) if token == "_" else atoms[-1]._replace(high=script)
        elif atoms and token in _ACCENT_NAMES:  # as in x̄, which Unicode writes as two characters
            last = write([atoms.pop()])
            atoms.append(Atom(last + token, rf"\{_ACCENT_NAMES[token]}{{{last.latex}}}"))
        else:
            atoms.append(_atom(token, tokens))


def _next(tokens: list[str]) -> str:
    """Take the next token that is not a space."""
    while tokens:
        token = tokens.pop()
        if token != " ":
            return token
    raise ValueError("a { has no }")


def _argument(tokens: list[str]) -> list[Atom]:
    """Take what a command or a script applies to: a group in braces, or else one atom."""
    token = _next(tokens)
    return _group(tokens) if token == "{" else [_atom(token, tokens)]


def _atom(token: str, tokens: list[str]) -> Atom:
    """Return the atom that begins with `token`, and take its arguments from `tokens`."""
    if token == "{":
        inside = write(_group(tokens))
        return Atom(inside, f"{{{inside.latex}}}")
    if len(token) == 1:
        return _character(token)
    command = _SYNONYMS.get(token[1:], token[1:])
    if command in _SIGNS:
        return Atom(_SIGNS[command], token)
    if command in ("text", "textit") and _next(tokens) == "{":
        words = ""
        while tokens and re.fullmatch(r"[^\W_]|[ .,'-]", tokens[-1]):
            words += tokens.pop()
        if _next(tokens) != "}":
            raise ValueError(f"{token} takes only words")
        return Atom(words, rf"\{command}{{{words}}}")
    if command not in (*ACCENTS, *_FONTS, "sqrt", "frac"):
        raise ValueError(f"{token} is not among the commands that are typeset")
    first = write(_argument(tokens))
    latex = rf"\{command}{{{first.latex}}}"
    if command in ACCENTS:
        return Atom(first[:1] + ACCENTS[command] + first[1:], latex)
    if command in _FONTS:
        return Atom(first.translate(_FONTS[command]), latex)
    if command == "sqrt":
        return Atom("√" + _bracketed(first), latex)
    # That leaves \frac. Its divisor is bracketed unless it is one thing, since a/2b could be misread.
    below = write(_argument(tokens))
    is_one_thing = len(below) == 1 or below.isdigit() or below.startswith("∂")
    divisor = _bracketed(below) if is_one_thing else f"({below})"
    return Atom(f"{_bracketed(first)}/{divisor}", f"{latex}{{{below.latex}}}")


def _character(letter: str) -> Atom:
    """Return the atom for a character that was typed as itself, such as x, α, ℝ or ŷ."""
    if letter in _COMMANDS:
        return Atom(letter, "\\" + _COMMANDS[letter])
    if letter in "'′":
        return Atom("′", "{'}")
    if re.fullmatch(r"[A-Za-z0-9+\-−=*/,.:;!|()\[\]]", letter):
        return Atom(letter.replace("-", "−"), letter.replace("−", "-"))
    for font, letters in _FONTS.items():
        if ord(letter) in letters.values():
            return Atom(letter, rf"\{font}{{{unicodedata.normalize('NFKC', letter)}}}")
    parts = unicodedata.normalize("NFD", letter)
    if parts[1:] in _ACCENT_NAMES:
        return Atom(letter, rf"\{_ACCENT_NAMES[parts[1:]]}{{{_character(parts[0]).latex}}}")
    raise ValueError(f"{letter!r} cannot stand there")


def _bracketed(text: str) -> str:
    """Return part of a name, in brackets if it could be misread without them."""
    return f"({text})" if re.search(r"[+−=/·× ]", text) else text
