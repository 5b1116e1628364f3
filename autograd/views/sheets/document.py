"""A page's content, free of any format. Text is held as runs, so that none of it can become markup."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autograd.views.names.mathematics import LOWERED, RAISED
from autograd.views.names.naming import typed
from autograd.views.text.notation import printable

_LOW, _HIGH = ("".join(sorted(set(script.values()) - set(",*′"))) for script in (LOWERED, RAISED))
_LETTER = "[A-Za-zα-ωŷ][\u0300-\u036f\u20d7]?"
_IN_WORD = rf"[^\W\d_{_LOW}{_HIGH}]"
_RUN = re.compile(
    rf"(?:((?<!{_IN_WORD}){_LETTER}(?!{_IN_WORD}))|(\d[\d.]*e−?\d+|.[\u0300-\u036f\u20d7]?))"
    rf"([{_LOW}]+(?:,[{_LOW}]+)*)?([{_HIGH}]*)"
)


class Run(NamedTuple):
    """Text in one style, with a subscript and a superscript after it."""

    text: str
    italic: bool = False
    low: str = ""
    high: str = ""


Line = list[Run]


def words(text: str) -> Line:
    """Return text as it stands."""
    return [Run(printable(text))]


def maths(text: str) -> Line:
    """Return a formula, in which a lone letter slants.

    >>> maths("relu(w₁⁽²⁾)")[1]
    Run(text='w', italic=True, low='1', high='(2)')
    """
    runs: Line = []
    for letter, other, low, high in _RUN.findall(printable(text, len(text))):
        if other and runs and not any(runs[-1][1:]):
            other = runs.pop().text + other
        runs.append(Run(letter or other, bool(letter), typed(low), typed(high)))
    return runs


@dataclass
class Heading:
    text: str


@dataclass
class Paragraph:
    line: Line


@dataclass
class Figure:
    """A picture in black and grey, with its size on the page in points."""

    svg: str
    width: float
    height: float


@dataclass
class Grid:
    """Short items in columns, read along the rows. Questions also have the name of each one's blank."""

    cells: Sequence[Line]
    columns: int
    blanks: Sequence[str]


@dataclass
class Solution:
    """Rows of a name, its formula, the formula's numbers and the result. The middle two may be empty."""

    rows: Sequence[tuple[Line, Line, Line, Line]]


Block = Heading | Paragraph | Figure | Grid | Solution


@dataclass
class Document:
    """Under the title stand the `student`, or a line for their name, and a `note`."""

    title: str
    student: str | None
    note: str
    blocks: Sequence[Block]

    @property
    def id(self) -> str:
        """A digest of what the page says, by which an answer file names its sheet."""
        # A picture counts by its words alone, since its layout depends on the version of Graphviz.
        said = [
            sorted(re.sub("<[^>]*>", " ", block.svg).split()) if isinstance(block, Figure) else block
            for block in self.blocks
        ]
        return hashlib.sha256(ascii([self.title, self.student, self.note, said]).encode()).hexdigest()[:16]
