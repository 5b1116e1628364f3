"""Writing numbers, names and expressions, as plain text or as LaTeX. In both, a user's label stays text.

`Text` and `Latex` are styles with the same methods, so a view is written once and given either.
Which letters a network's parts have is another matter, and is in names/symbols.py.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from autograd.engine import Value
from autograd.support.figures import numeral
from autograd.views.names.mathematics import RAISED_BRACKETS, Symbol, read, write
from autograd.views.names.naming import Names, typed
from autograd.views.text.sentences import Sentence

#: How tightly a piece of an expression holds together.
SUM, PRODUCT, POWER, ATOM = range(4)

WIDTH = 96  # of a line

#: Multiplication is a dot in a formula, and a cross between numbers, where a dot looks like a decimal point.
DOT = " · "
CROSS = " × "

# The ops that are written otherwise than they are typed.
_SPELLINGS = {"sigmoid": "σ", "log": "ln", "maximum": "max", "minimum": "min"}

# Control characters, those that reverse the direction of text, and those that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_RELATIONS = {"<": "<", ">": ">", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")

# These are commands in LaTeX's text mode, or markup to a page. Each renderer escapes them in its own
# way there, but all agree in maths mode.
_SPECIAL = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{"\\": r"\backslash", "^": r"{}^\wedge", "~": r"\sim", "<": r"\lt", ">": r"\gt", "|": r"\vert"},
    **{sign: write(read(sign)).latex for sign in "ℬℰℱℋℐℒℳℛℂℕℙℚℝℤ∑"},  # KaTeX refuses these as text.
}
_LOW = "₀-₉ₐₑₒₓₕ-ₜᵢ-ᵥⱼ"
_HIGH = "⁰¹²³⁴-⁹⁻⁽⁾′"
_MARKS = re.escape("".join(_SPECIAL))
# One special character or a stretch of ordinary ones, then its subscript, then its superscript.
_PIECE = re.compile(rf"([{_MARKS}]|[^{_MARKS}{_LOW}{_HIGH}]*)([{_LOW}]+(?:,[{_LOW}]+)*)?([{_HIGH}]*)")
# A lone letter, or a longer word, or a stretch of anything else.
_LETTER_WORD_OTHER = re.compile("([A-Za-zα-ω])(?![A-Za-z])|([A-Za-z]+)|([^A-Za-z]+)")
# A name that needs no brackets in a formula, such as w₁,₁₂ or model.w[0]. Accents count as letters.
_ONE_WORD = re.compile(
    rf"(?:[\w.#′'⁽⁾₊-₎⁺⁻\u0300-\u036f\u20d7]|,(?=[{_LOW}])|\[[^\[\]]*\]|{RAISED_BRACKETS})+"
)


def printable(text: str, limit: int = 1000) -> str:
    """Return a user's text with its control characters replaced, cut to `limit` characters.

    The end is kept, because that is where long names tend to differ.

    >>> printable("hidden_weight_1", 10)
    'hidden…t_1'
    """
    if len(text) > limit:
        tail = min(limit // 3, 16)
        text = f"{text[: limit - tail - 1]}…{text[len(text) - tail :]}"
    return _UNPRINTABLE.sub("\ufffd", text)


def op_name(op: object) -> str:
    """Return how every view spells an op, given the op or its name.

    >>> op_name("log"), op_name("sigmoid"), op_name("tanh")
    ('ln', 'σ', 'tanh')
    """
    return _SPELLINGS.get(str(op)) or printable(str(op), 32)


def figure(x: float | Decimal, digits: int = 4) -> str:
    """Return a number as it would be written on a slide. A Decimal may be beyond the range of a float.

    >>> figure(-0.12345678), figure(2.0), figure(-0.0), figure(1.5e-9), figure(float("inf"))
    ('−0.1235', '2', '0', '1.5e−9', '∞')
    """
    return numeral(x, digits).replace("-", "−").replace("inf", "∞").replace("nan", "NaN")


def counted(count: int, noun: str) -> str:
    """Return "1 node" or "1,200 nodes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int) -> str:
    """Return "a, b and c", or "a, b and 7 more"."""
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    *first, last = names
    return printable(f"{', '.join(first)} and {last}" if first else last)


class Written(NamedTuple):
    """A piece of an expression. Its `binding` decides where it needs brackets."""

    text: str
    binding: int = ATOM


class Text:
    """Mathematics for a terminal or a picture."""

    minus = "−"
    half = "½"
    relations: Mapping[int, str] = {}  # a table for str.translate, from signs such as ≤ to this style's

    def __init__(self, times: str, over: str = "/", digits: int = 6) -> None:
        self.times = times
        self.over = over
        self.digits = digits

    def words(self, text: str) -> str:
        """Return any text, with its control characters replaced."""
        return printable(text)

    def name(self, name: str) -> str:
        """Return a node's name. One like x*w gets brackets, so that it reads as one thing."""
        return self.words(name) if _ONE_WORD.fullmatch(name) else self.group(self.words(name))

    def number(self, x: float | Decimal, digits: int | None = None) -> str:
        return figure(x, digits or self.digits)

    def constant(self, x: float | Decimal, digits: int | None = None) -> Written:
        """Return a number as a piece of an expression, in which −2 and 1e−9 may need brackets."""
        text = self.number(x, digits)
        if x < 0:
            return Written(text, SUM)
        has_exponent = "e" in figure(x, digits or self.digits)
        return Written(text, POWER if has_exponent else ATOM)

    def operation(self, op: str, *parts: Written) -> Written:
        """Return the op of this name applied to `parts`, with only the brackets that it needs.

        >>> TEXT.operation("neg", TEXT.operation("-", Written("a"), TEXT.constant(-2.0))).text
        '−(a − (−2))'
        """
        match op, parts:
            case "+" | "-", [a, b]:
                return self.infix(a, f" {self.minus if op == '-' else op} ", b, SUM)
            case "*", [a, b]:
                return self.infix(a, self.times, b, PRODUCT)
            case "/", [a, b]:
                return self.fraction(a, b)
            case "**", [a, b]:
                return Written(self.power(self.held(a, ATOM), b.text), POWER)
            case "neg", [a]:
                return Written(self.minus + self.held(a, PRODUCT), SUM)
            case "sqrt", [a]:
                return Written(self.root(a), POWER)
            case _, [a, b] if op in _RELATIONS:  # It counts as 1 or 0.
                return Written(f"[{a.text} {_RELATIONS[op].translate(self.relations)} {b.text}]")
        return Written(self.function(op_name(op)) + self.group(", ".join(x.text for x in parts)))

    def infix(self, left: Written, sign: str, right: Written, binding: int) -> Written:
        """Join two pieces. The right one must bind more tightly, as in a − (b − c)."""
        return Written(self.held(left, binding) + sign + self.held(right, binding + 1), binding)

    def held(self, part: Written, binding: int) -> str:
        """Return a piece, in brackets unless it binds at least this tightly."""
        return part.text if part.binding >= binding else self.group(part.text)

    def group(self, inside: str) -> str:
        return f"({inside})"

    def function(self, name: str) -> str:
        return name

    def fraction(self, above: Written, below: Written) -> Written:
        return self.infix(above, self.over, below, PRODUCT)

    def root(self, inside: Written) -> str:
        return "√" + self.held(inside, ATOM)

    def power(self, base: str, exponent: str) -> str:
        if exponent.isascii() and exponent.isdigit():
            return base + exponent.translate(_RAISED)
        is_one_thing = re.fullmatch(r"[.0-9]+|.[0-9₀-₉]*", exponent) and exponent[0] != self.minus
        return f"{base}^{exponent if is_one_thing else self.group(exponent)}"

    def partial(self, above: str, below: str) -> str:
        """Return the whole derivative of one name by another, over every path between them."""
        return f"∂{self.name(above)}/∂{self.name(below)}"

    def local(self, names: Names, node: Value, input: Value, position: int | None = None) -> str:
        """Return one edge's own derivative. It has a note, such as (direct), unless it is the whole one."""
        return self.partial(names[node], names[input]) + self.edge_note(names, node, input, position)

    def edge_note(self, names: Names, node: Value, input: Value, position: int | None = None) -> str:
        """Return what follows ∂node/∂input in `local`."""
        note = names.edges.note(node, input, position)
        return self.words(f" ({note})") if note else ""

    def prose(self, text: str) -> list[str]:
        """Return text, or a Sentence, as lines. A no-break space keeps words on one."""
        symbols = text.symbols if isinstance(text, Sentence) else {}
        # Wrap a copy in which no symbol can be broken. It has the same length, so its breaks fit the text.
        letters = list(_UNPRINTABLE.sub("\ufffd", text))
        for start, name in symbols.items():
            letters[start : start + len(name)] = name.replace(" ", "\xa0")
        wrapped = textwrap.wrap(
            "".join(letters), WIDTH, break_on_hyphens=False, break_long_words=False, drop_whitespace=False
        )
        lines = []
        start = 0
        for line in wrapped:
            indent = len(line) - len(line.lstrip(" "))
            lines.append(self.words_and_symbols(text, symbols, start + indent, start + len(line.rstrip(" "))))
            start += len(line)
        return lines

    def words_and_symbols(self, text: str, symbols: Mapping[int, Symbol], start: int, end: int) -> str:
        """Return text[start:end], with each symbol in it written as mathematics."""
        text = text.replace("\xa0", " ")
        line = ""
        for at, name in symbols.items():
            if start <= at < end:
                line += self.words(text[start:at]) + self.mention(name)
                start = at + len(name)
        return line + self.words(text[start:end])

    def mention(self, name: Symbol) -> str:
        """Return a piece of mathematics as it stands in a sentence."""
        return self.words(name)

    def columns(self, *rows: Sequence[str]) -> list[str]:
        """Return the lines of a table with centred columns."""
        widths = [max(map(len, column)) for column in zip(*rows)]
        return ["  " + " ".join(map(str.center, row, widths)).rstrip() for row in rows]

    def page(self, paragraphs: Sequence[Sequence[str]]) -> str:
        """Return the whole of a view, given the lines of each paragraph."""
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


class Latex(Text):
    r"""Mathematics for a notebook.

    >>> print(LATEX.name("w₁₁⁽²⁾"), LATEX.words("R&D"))
    w_{11}^{(2)} \text{R}{\&}\text{D}
    """

    minus = "-"
    half = r"\tfrac{1}{2}"
    relations = str.maketrans({"<": r"\lt", ">": r"\gt", "≤": r"\le", "≥": r"\ge", "≠": r"\ne"})

    def words(self, text: str, italic: bool = False) -> str:
        latex = ""
        for base, low, high in _PIECE.findall(super().words(text)):
            if base in _SPECIAL:
                latex += f"{{{_SPECIAL[base]}}}"
            elif italic and base:  # Letters slant, and digits and brackets do not.
                for letter, word, other in _LETTER_WORD_OTHER.findall(base):
                    latex += letter or (rf"\textit{{{word}}}" if word else rf"\text{{{other}}}")
            elif base or low or high:
                latex += rf"\text{{{base}}}"
            latex += scripts_as_tex(typed(low), typed(high).replace("′", r"\prime "))
        return latex

    def name(self, name: str) -> str:
        if isinstance(name, Symbol):
            return name.latex if _ONE_WORD.fullmatch(name) else self.group(name.latex)
        numbered = re.fullmatch("([A-Za-zα-ω])([0-9]+)", name)  # x1 is how Python spells x₁.
        if numbered:
            return f"{numbered[1]}_{{{numbered[2]}}}"
        return self.words(name, italic=True) if _ONE_WORD.fullmatch(name) else super().name(name)

    def mention(self, name: Symbol) -> str:
        return f"{{{name.latex}}}".replace(r"\dfrac", r"\frac")

    def number(self, x: float | Decimal, digits: int | None = None) -> str:
        text = super().number(x, digits).replace("−", "-").replace("∞", r"\infty")
        text = re.sub(r"e(-?\d+)", r" \\times 10^{\1}", text).replace("NaN", r"\text{NaN}")
        return f"{{{text}}}"

    def group(self, inside: str) -> str:
        return rf"\left({inside}\right)"

    def function(self, name: str) -> str:
        return self.words(name, italic=len(name) == 1) + r"\!"

    def fraction(self, above: Written, below: Written) -> Written:
        return Written(rf"\frac{{{above.text}}}{{{below.text}}}", PRODUCT)

    def root(self, inside: Written) -> str:
        return rf"\sqrt{{{inside.text}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def partial(self, above: str, below: str) -> str:
        return rf"\dfrac{{\partial {self.name(above)}}}{{\partial {self.name(below)}}}"

    def columns(self, *rows: Sequence[str]) -> list[str]:
        body = r" \\[4pt] ".join(" & ".join(rf"\!\!{cell}\!\!" for cell in row) for row in rows)
        return [rf"\quad\begin{{array}}{{{'c' * len(rows[0])}}} {body} \end{{array}}"]

    def page(self, paragraphs: Sequence[Sequence[str]]) -> str:
        body = r" \\[12pt] ".join(r" \\[2pt] ".join(lines) for lines in paragraphs if lines)
        return rf"$\displaystyle \begin{{array}}{{l}} {body} \end{{array}}$"


def scripts_as_tex(low: str, high: str) -> str:
    """Return _{low}^{high}, without whichever is empty."""
    subscript = f"_{{{low}}}" if low else ""
    superscript = f"^{{{high}}}" if high else ""
    return subscript + superscript


TEXT = Text("·")
LATEX = Latex(r" \cdot ")
