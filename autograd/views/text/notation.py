"""Writing mathematics two ways, as plain text and as LaTeX. In both, a user's label stays text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from autograd.views.names.naming import typed
from autograd.views.text.captions import figure, printable

_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")

# These are commands in LaTeX's text mode, or markup to a page. Each renderer escapes them in its own
# way there, but all agree in maths mode.
_SPECIAL = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{"\\": r"\backslash", "^": r"{}^\wedge", "~": r"\sim", "<": r"\lt", ">": r"\gt", "|": r"\vert"},
}
_LOW, _HIGH = "₀-₉", "⁰¹²³⁴-⁹⁻⁽⁾"
_MARKS = re.escape("".join(_SPECIAL))
_PIECE = re.compile(rf"([{_MARKS}]|[^{_MARKS}{_LOW}{_HIGH}]*)([{_LOW}]+(?:,[{_LOW}]+)*)?([{_HIGH}]*)")
_ONE_WORD = re.compile(r"(?:[\w.#′'⁽⁾]|,(?=[₀-₉])|\[[^\[\]]*\])+")


class Text:
    """Mathematics for a terminal."""

    times = "·"
    minus = "−"

    def words(self, text: str) -> str:
        """Return any text, with its control characters replaced."""
        return printable(text)

    def name(self, name: str) -> str:
        """Return a node's name. One like x*w gets brackets, so that it reads as one thing."""
        return self.words(name) if _ONE_WORD.fullmatch(name) else self.group(self.words(name))

    def number(self, x: float | Decimal, digits: int = 6) -> str:
        if isinstance(x, Decimal):  # It may be beyond the range of a float.
            mantissa, _, exponent = f"{x:.{digits - 1}e}".partition("e")
            return f"{figure(float(mantissa), digits)}e{int(exponent)}".replace("-", "−")
        return figure(x, digits)

    def group(self, inside: str) -> str:
        return f"({inside})"

    def bracket(self, left: str, relation: str, right: str) -> str:
        return f"[{left} {relation} {right}]"

    def call(self, function: str, arguments: Sequence[str]) -> str:
        return self.words(function) + self.group(", ".join(arguments))

    def power(self, base: str, exponent: str) -> str:
        if exponent.isascii() and exponent.isdigit():
            return base + exponent.translate(_RAISED)
        return f"{base}^{exponent if re.fullmatch(r'[.0-9]+|.', exponent) else self.group(exponent)}"

    def partial(self, above: str, below: str) -> str:
        return f"∂{self.name(above)}/∂{self.name(below)}"

    def columns(self, *rows: Sequence[str]) -> list[str]:
        """Return the lines of a table with centred columns."""
        widths = [max(map(len, column)) for column in zip(*rows)]
        return ["  " + " ".join(map(str.center, row, widths)).rstrip() for row in rows]

    def page(self, paragraphs: Sequence[Sequence[str]]) -> str:
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


class Latex(Text):
    r"""Mathematics for a notebook.

    >>> print(Latex().name("w₁₁⁽²⁾"), Latex().words("R&D"))
    w_{11}^{(2)} \text{R}{\&}\text{D}
    """

    times = r" \cdot "
    minus = "-"

    def words(self, text: str, italic: bool = False) -> str:
        latex = ""
        for base, low, high in _PIECE.findall(super().words(text)):
            if base in _SPECIAL:
                latex += f"{{{_SPECIAL[base]}}}"
            elif italic and base:  # Letters slant, and digits and brackets do not.
                for letter, word, other in re.findall(
                    "([A-Za-zα-ω])(?![A-Za-z])|([A-Za-z]+)|([^A-Za-z]+)", base
                ):
                    latex += letter or (rf"\textit{{{word}}}" if word else rf"\text{{{other}}}")
            elif base or low or high:
                latex += rf"\text{{{base}}}"
            latex += f"_{{{typed(low)}}}" * bool(low) + f"^{{{typed(high)}}}" * bool(high)
        return latex

    def name(self, name: str) -> str:
        if numbered := re.fullmatch("([A-Za-zα-ω])([0-9]+)", name):  # x1 is how Python spells x₁.
            return f"{numbered[1]}_{{{numbered[2]}}}"
        return self.words(name, italic=True) if _ONE_WORD.fullmatch(name) else super().name(name)

    def number(self, x: float | Decimal, digits: int = 6) -> str:
        text = super().number(x, digits).replace("−", "-").replace("∞", r"\infty")
        text = re.sub(r"e(-?\d+)", r" \\times 10^{\1}", text).replace("NaN", r"\text{NaN}")
        return f"{{{text}}}"

    def group(self, inside: str) -> str:
        return rf"\left({inside}\right)"

    def bracket(self, left: str, relation: str, right: str) -> str:
        sign = {"<": r"\lt", ">": r"\gt", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "=": "="}[relation]
        return rf"\left[{left} {sign} {right}\right]"

    def call(self, function: str, arguments: Sequence[str]) -> str:
        head = self.words(function, italic=len(function) == 1)
        return head + f"{{{self.group(', '.join(arguments))}}}"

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


TEXT, LATEX = Text(), Latex()
