"""`worksheet` and what it returns: a graph as an exercise, with its key and its marking.

This is the public face of the folder. `__init__.py` says which file does each part of the work.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from autograd.engine import Value
from autograd.system.files import replace_file
from autograd.views.names.symbols import Notation
from autograd.views.sheets import content
from autograd.views.sheets.document import Document
from autograd.views.sheets.exercise import Ask, Exercise
from autograd.views.sheets.formats import as_html, as_pdf, as_tex
from autograd.views.sheets.marking import Answers, mark
from autograd.views.sheets.marks import Marks
from autograd.views.sheets.picture import picture
from autograd.views.sheets.working import Working
from autograd.views.text.notation import counted, listed, printable

TITLE = "Backpropagation by hand"


def worksheet(
    loss: Value,
    level: str | None = None,
    *,
    ask: Ask = None,
    lr: float | None = None,
    weights: Iterable[Value | str] | None = None,
    title: str = TITLE,
    student: str | None = None,
    note: str = "",
    notation: Notation = None,
) -> Worksheet:
    """Return the graph behind `loss` as an exercise: its leaves are given, and the rest is to be found.

    At the `level` "ops", each other value and each gradient is a blank. At "units", the default for a
    network, the blanks are z, a, δ and the weights' gradients. With `lr`, the sheet ends in an update of
    the `weights`: by default a network's parameters, or else every leaf. `ask` keeps only the blanks that
    it names: a dict gives each its marks, and a list one each. `notation` is as for `draw`. The rest is for
    the heading.

    >>> w, x = Value(3.0), Value(2.0)
    >>> z = w * x
    >>> E = z**2
    >>> sheet = worksheet(E)
    >>> sheet.answers
    {'z': 6.0, 'E': 36.0, '∂E/∂z': 12.0, '∂E/∂w': 24.0, '∂E/∂x': 36.0}
    >>> sheet.mark({"z": 5, "E": 25, "dE/dz": 10, "dE/dw": 20, "dE/dx": 30}).score
    0.8
    """
    name = None if student is None else printable(str(student), 100)
    return Worksheet(
        Exercise(loss, level, lr, weights, notation, ask),
        printable(str(title), 200),
        name,
        printable(str(note)),
    )


class _Page:
    """What a sheet and its key share. A notebook displays either."""

    def __init__(self, exercise: Exercise, title: str, student: str | None, note: str) -> None:
        self._exercise = exercise
        self._title = title
        self._student = student
        self._note = note

    def _document(self) -> Document:
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str], paper: str = "a4") -> Path:
        """Write it as .pdf, .html or .tex, for "a4" or "letter" `paper`, and return the path."""
        path = Path(path)
        writers = {".pdf": as_pdf.write, ".html": as_html.write, ".htm": as_html.write, ".tex": as_tex.write}
        if path.suffix.lower() not in writers:
            raise ValueError(f"A worksheet is saved as .pdf, .html or .tex, but got {path.name!r}.")
        if paper not in ("a4", "letter"):
            raise ValueError(f'paper is "a4" or "letter", but got {paper!r:.60}.')
        return replace_file(path, writers[path.suffix.lower()](self._document(), paper))

    def _repr_html_(self) -> str:
        return as_html.fragment(self._document())


class Worksheet(_Page):
    """What `worksheet` returns. It keeps the numbers that the graph had when it was made."""

    @property
    def answers(self) -> dict[str, float]:
        """Each blank's name with its number, in the order of the sheet."""
        return {blank.name: blank.answer for blank in self._exercise.blanks}

    @property
    def key(self) -> Key:
        """The worked solution."""
        return Key(self._exercise, self._title, self._student, self._note)

    def blank_named(self, heading: str) -> str | None:
        """Return the blank that a column's heading names, such as "Q1. dE_dz (3 d.p.)", or else None."""
        found = self._exercise.blank_names.matches(heading)
        return found[0] if len(found) == 1 else None

    def mark(self, answers: Answers) -> Marks:
        """Mark a dict or a Series from names to numbers. Either may be typed in ASCII, as dE/dz and 1/4."""
        return mark(self._exercise, answers)

    def _document(self) -> Document:
        exercise = self._exercise
        blocks = [content.introduction(exercise), picture(exercise, False), *content.questions(exercise)]
        return Document(self._title, self._student or "", self._note, blocks, self._id())

    def _id(self) -> str:
        """Return a digest of the heading, the graph, its numbers and the blanks.

        It leaves out our wording and the picture, so that a later release gives the same sheet the same id.
        """
        exercise = self._exercise
        record = exercise.record
        places = {node: place for place, node in enumerate(record.order)}
        graph: list[str | list[str | int]] = []
        for node in record.order:
            if node.op:
                operands = [places[x] if isinstance(x, Value) else x.hex() for x in node.operands]
                graph.append([node.op.name, *operands])
            else:
                graph.append(record.numbers[node].hex())
        blanks = [[blank.name, float(blank.marks)] for blank in exercise.blanks]
        facts = [self._title, self._student or "", self._note, graph, exercise.lr, blanks]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

    def __repr__(self) -> str:
        return f"<Worksheet with {counted(len(self.answers), 'blank')}: {listed(list(self.answers), 6)}>"


class Key(_Page):
    """A sheet's worked solution. Each line gives the formula, its numbers and the result."""

    def _document(self) -> Document:
        blocks = [picture(self._exercise, True), *content.solutions(self._exercise)]
        return Document(f"{self._title}: solutions", self._student or None, self._note, blocks)

    def __repr__(self) -> str:
        working = Working(self._exercise)
        lines = (content.worked(working, blank) for blank in self._exercise.steps)
        return "\n".join(" = ".join(filter(None, line)) for line in lines)
