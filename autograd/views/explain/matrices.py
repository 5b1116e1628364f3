"""Equations between matrices, each written twice: in symbols, and with its numbers filled in.

This knows nothing of networks. `matrix_form.py` and `error_signals.py` say which equations to write.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd.support.figures import ALL_DIGITS, numeral
from autograd.views.names.mathematics import Symbol, symbol
from autograd.views.text.notation import LATEX, TEXT, WIDTH, Latex, Text

Array = NDArray[np.float64]

WHOLE = 5  # The most rows or columns that are written whole. Of more, the first three and the last are.
_TALL = {"[": "⎡⎢⎣", "]": "⎤⎥⎦", "(": "⎛⎜⎝", ")": "⎞⎟⎠"}  # a bracket's top, middle and bottom


class _Sign(NamedTuple):
    latex: str
    compute: Callable[[Array, Array], Array]
    binding: int  # A higher one binds more tightly.


#: A matrix product has no sign, so its key is empty.
_SIGNS = {
    "+": _Sign("+", np.add, 0),
    "−": _Sign("-", np.subtract, 0),
    "⊙": _Sign(r"\odot", np.multiply, 1),
    "·": _Sign(r"\cdot", np.multiply, 2),
    "": _Sign(r"\,", np.matmul, 2),
}
_TIGHTEST = 3


class NamedMatrix(NamedTuple):
    """A name with its numbers. A vector is one column, and a lone number is 1 × 1."""

    name: Symbol
    numbers: Array
    digits: int = 4

    @property
    def T(self) -> NamedMatrix:
        return NamedMatrix(spelt("{}ᵀ", r"{{{}}}^{{\top}}", self.name), self.numbers.T)


class Joined(NamedTuple):
    """Two terms with a sign between them."""

    left: MatrixTerm
    sign: str
    right: MatrixTerm


MatrixTerm = NamedMatrix | Joined
Part = NamedMatrix | str  # of a line: a matrix, a name, a sign or a bracket


def column(name: Symbol, numbers: Sequence[float] | Array) -> NamedMatrix:
    return NamedMatrix(name, np.reshape(np.array(numbers, float), (-1, 1)))


def spelt(text: str, latex: str, *names: str) -> Symbol:
    """Return a name that is made of others, given a format string for each style."""
    in_latex = (name.latex if isinstance(name, Symbol) else LATEX.name(name) for name in names)
    in_text = (name if isinstance(name, Symbol) else TEXT.name(name) for name in names)
    return symbol(text.format(*in_text), latex.format(*in_latex))


def derivative_symbol(of: str, by: str) -> Symbol:
    return spelt("∂{}/∂{}", r"\dfrac{{\partial {}}}{{\partial {}}}", of, by)


def term_value(term: MatrixTerm, read: Callable[[Array], Array] = np.asarray) -> Array:
    """Return what a term comes to, with each matrix's numbers passed through `read`."""
    if isinstance(term, NamedMatrix):
        return read(term.numbers)
    with np.errstate(all="ignore"):
        return _SIGNS[term.sign].compute(term_value(term.left, read), term_value(term.right, read))


class Equation(NamedTuple):
    """A result of the backward pass, and the term that it equals. With no term it is only stated."""

    result: NamedMatrix
    term: MatrixTerm | None = None

    @property
    def is_cut(self) -> bool:
        """Whether a matrix is too large to be written whole."""
        parts = [self.result, *(_parts(self.term) if self.term else ())]
        return any(max(part.numbers.shape) > WHOLE for part in parts if isinstance(part, NamedMatrix))

    def lines(self, style: Text) -> list[str]:
        """Return the symbols, and under them the numbers, broken where they would grow too wide."""
        write = _in_latex if isinstance(style, Latex) else _in_text
        parts: list[Part] = ["=", *_parts(self.term)] if self.term else []
        symbols = [self.result.name, *(part if isinstance(part, str) else part.name for part in parts)]
        answer: list[Part] = ["=", self.result]
        if not isinstance(self.term, Joined):
            return [line.rstrip() for line in write([*symbols, *answer])]
        digits = self._digits()
        filled = [part if isinstance(part, str) else part._replace(digits=digits) for part in parts]
        rows = [filled + answer] if len(_in_text(filled + answer)[0]) <= WIDTH else [filled, answer]
        indent = r"\quad " if isinstance(style, Latex) else "  "
        return [*write(symbols), *(indent + line.rstrip() for row in rows for line in write(row))]

    def _digits(self) -> int:
        """Return the digits with which the numbers, as printed, give the result to 1 part in 1,000."""
        if self.term is None or self.is_cut:
            return 4
        for digits in range(4, ALL_DIGITS + 1):
            rounded = np.vectorize(lambda x, digits=digits: float(numeral(x, digits)), otypes=[float])
            if np.allclose(term_value(self.term, rounded), self.result.numbers, 1e-3, 0):
                return digits
        return 4  # What is left is the engine's own rounding, or is not finite.


def _parts(term: MatrixTerm, binding: int = 0) -> Iterator[Part]:
    """Yield a term's matrices, signs and brackets from left to right."""
    if isinstance(term, NamedMatrix):
        yield term
        return
    own = _SIGNS[term.sign].binding
    # Nobody agrees how tightly ⊙ binds, so both of its sides get brackets.
    inner = _TIGHTEST if term.sign == "⊙" else own
    parts = [*_parts(term.left, inner), term.sign, *_parts(term.right, max(inner, own + 1))]
    if own < binding:
        parts = ["(", *parts, ")"]
    yield from parts


def _cells(matrix: NamedMatrix, style: Text, dots: Sequence[str]) -> list[list[str]]:
    """Return the numbers to write, with `dots` for a run across, a run down, and both."""
    across, down, diagonal = dots

    def cell(j: int | None, i: int | None) -> str:
        if j is None:
            return diagonal if i is None else down
        if i is None:
            return across
        return style.number(float(matrix.numbers[j, i]), matrix.digits)

    rows, columns = (range(n) if n <= WHOLE else [0, 1, 2, None, n - 1] for n in matrix.numbers.shape)
    return [[cell(j, i) for i in columns] for j in rows]


def _in_text(parts: Sequence[Part]) -> list[str]:
    """Return the parts side by side, centred on the tallest."""
    height = _height(parts)
    lines = [""] * height
    # No space follows a bracket, so one stands in for the start of the line.
    for before, part in pairwise(["(", *filter(None, parts)]):
        if isinstance(part, NamedMatrix):
            cells = _cells(part, TEXT, "⋯⋮⋱")
            widths = [max(map(len, column)) for column in zip(*cells)]
            rows = ["  ".join(map(str.rjust, row, widths)) for row in cells]
            block = list(map("".join, zip(_tall("[", len(rows)), rows, _tall("]", len(rows)))))
        else:
            block = _tall(part, height) if part in _TALL else [part]
        gap = "" if before == "(" or part == ")" else " "
        blank = " " * len(block[0])
        above = (height - len(block)) // 2
        below = height - len(block) - above
        block = [blank] * above + block + [blank] * below
        lines = [line + gap + row for line, row in zip(lines, block)]
    return lines


def _tall(bracket: str, height: int) -> list[str]:
    pieces = _TALL[bracket]
    return [bracket] if height == 1 else [pieces[0], *pieces[1] * (height - 2), pieces[2]]


def _in_latex(parts: Sequence[Part]) -> list[str]:
    def write(part: Part) -> str:
        if isinstance(part, Symbol):
            return part.latex
        if part in ("(", ")"):
            return r"\left(" if part == "(" else r"\right)"
        if isinstance(part, str):
            return _SIGNS[part].latex if part in _SIGNS else part
        cells = _cells(part, LATEX, [r"\cdots", r"\vdots", r"\ddots"])
        body = r" \\ ".join(" & ".join(row) for row in cells)
        return rf"\left[\begin{{array}}{{{'r' * len(cells[0])}}} {body} \end{{array}}\right]"

    # Rows of an array touch when they are tall, so an unseen rule leaves room above and below.
    # It is 1.5 em for each row of numbers, and centred where LaTeX centres a matrix: 0.25 em up.
    half = 0.75 * max(_height(parts), 2)
    return [" ".join(map(write, parts)) + rf" \rule[-{half - 0.25:.2f}em]{{0pt}}{{{2 * half:.2f}em}}"]


def _height(parts: Sequence[Part]) -> int:
    return max(min(len(part.numbers), WHOLE) if isinstance(part, NamedMatrix) else 1 for part in parts)
