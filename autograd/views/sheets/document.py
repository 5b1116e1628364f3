"""A page's content, free of any format. `content.py` fills it in, and `formats/` writes it out.

A `Line` is pieces of plain text, each with its italics and scripts, so no user's text can become markup.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from autograd.views.text.runs import Line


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
    """Under the title stand the `student` and a `note`.

    A `student` of "" leaves a line to write a name on, and None leaves nothing.
    """

    title: str
    student: str | None
    note: str
    blocks: Sequence[Block]
    #: What an answer file calls this sheet. A key has none.
    id: str = ""
