"""Text, and the runs of runs.py, as LaTeX for pictures and sheets. Whatever a user wrote stays text."""

from __future__ import annotations

import re
import unicodedata

from autograd.views.names.mathematics import Symbol, typeset
from autograd.views.text.notation import scripts_as_tex
from autograd.views.text.runs import ACCENT, Line

#: pdfLaTeX stops at a character that it does not know, so this command prints the character's code instead.
LETTER_OR_CODE = r"""\providecommand\letterorcode[2]{%
  \ifdefined\Umathcode\iffontchar\font"#1 #2\else[U+#1]\fi
  \else\ifcsname u8:\detokenize{#2}\endcsname#2\else[U+#1]\fi\fi}%"""

# Unicode's name for each of these is LaTeX's too. It spells λ "lamda", so that one is listed below.
_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_MATHS = {
    **{letter: "\\" + name for letter, name in _GREEK.items()},
    **{"λ": r"\lambda", "∂": r"\partial", "−": "-", "×": r"\times", "·": r"\cdot", "√": r"\surd", "′": "'"},
    **{"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "<": "<", ">": ">", "|": "|", "ŷ": r"\hat{y}"},
}
_ESCAPES = {
    **{character: rf"\ensuremath{{{command}}}" for character, command in _MATHS.items()},
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # After `\\`, LaTeX reads these as options.
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "-": "-{}"},
    **{"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", '"': r'\texttt{"}', "’": "'"},
    **{"●": r"\ensuremath{\bullet}", "━": r"\rule[0.4ex]{1em}{0.4ex}"},  # in a picture's legend
}


def tex_line(line: Line) -> str:
    """Return runs as LaTeX, with slanted letters and scripts as mathematics."""
    tex = ""
    for text, italic, low, high in line:
        scripts = scripts_as_tex(low, high).replace("−", "-")
        if italic and (text.isascii() or text in _MATHS):
            tex += rf"\({_MATHS.get(text, text)}{scripts}\)"
        else:
            tex += tex_text(text)
            if scripts:
                tex += rf"\({{}}{scripts}\)"
    return tex


def tex_text(text: str) -> str:
    """Return LaTeX that prints this text. It may use the command that `LETTER_OR_CODE` defines."""
    letters = re.findall(f".{ACCENT}", unicodedata.normalize("NFC", text), re.DOTALL)
    return "".join(map(_letter, letters))


def _letter(letter: str) -> str:
    """Return one character, with the accent that follows it if there is one."""
    if letter in _ESCAPES or letter.isascii():
        return _ESCAPES.get(letter, letter)
    if max(letter) >= "\u0300":  # Past the Latin letters, it may be a sign that has a command.
        sign = typeset(f"${letter}$")
        if isinstance(sign, Symbol):
            return rf"\ensuremath{{{sign.latex}}}"
    if len(letter) > 1:
        return "".join(map(_letter, letter))
    return rf"\letterorcode{{{ord(letter):04X}}}{{{letter}}}"
