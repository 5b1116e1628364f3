"""The record of a class's homework. `buthow homework` leaves it beside the sheets, for `buthow mark`."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from autograd.classes.roster import Student
from autograd.system.files import replace_file
from autograd.system.json_files import field, read_json

if TYPE_CHECKING:
    from autograd.views.sheets.worksheet import Worksheet

FILE_NAME = "class.json"
MAX_BYTES = 50_000_000
_FORMAT = "buthow class record"


class IssuedSheet(NamedTuple):
    """One student, and the sheet that they were handed."""

    #: In a class that was only counted, the student's name is the sheet's number.
    student: Student
    seed: int | str
    #: The id of the sheet, which its answer file repeats.
    sheet: str
    #: The right answers on the day, with which to check the sheet when it is made again.
    answers: dict[str, float]


class ClassRecord(NamedTuple):
    """The arguments of `nn.homework` other than the seed, and the students in the roster's order."""

    options: dict[str, Any]
    entries: list[IssuedSheet]

    def sheet(self, entry: IssuedSheet) -> Worksheet:
        """Make a student's sheet again. Raise a ValueError if it differs from the one handed out."""
        from nn.lessons.homework_sheets import homework

        try:
            sheet = homework(seed=entry.seed, **self.options)
        except TypeError as error:
            raise ValueError(f"The options in {FILE_NAME} are damaged: {error}.") from None
        answers = sheet.answers
        # Another machine's exp and tanh may differ in the last digit.
        if answers.keys() != entry.answers.keys() or not all(
            math.isclose(answers[blank], entry.answers[blank], abs_tol=1e-9) for blank in answers
        ):
            raise ValueError(
                f"The sheet of {entry.student.name!r:.60}, made again, differs from the one handed out. "
                f"Mark with an unedited {FILE_NAME}, and the version of buthow that wrote it."
            )
        return sheet

    def save(self, folder: Path) -> Path:
        students = [
            {"name": student.name, "ids": student.ids, "email": student.email}
            | {"seed": seed, "sheet": sheet, "answers": answers}
            for student, seed, sheet, answers in self.entries
        ]
        data = {"format": _FORMAT, "version": 1, "options": self.options, "students": students}
        return replace_file(folder / FILE_NAME, json.dumps(data, ensure_ascii=False, indent=1).encode())


def read_class_record(folder: Path) -> ClassRecord:
    """Return the record in a folder of sheets, or raise a ValueError that says what is wrong with it."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise ValueError(f"{folder} has no {FILE_NAME}. Give the folder that buthow homework wrote.")
    with path.open("rb") as file:
        data = read_json(file.read(MAX_BYTES + 1), str(path), _FORMAT, newest=1, max_bytes=MAX_BYTES)
    try:
        return ClassRecord(field(data, "options", dict), list(map(_entry, field(data, "students", list))))
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}.") from None


def _entry(data: object) -> IssuedSheet:
    answers = field(data, "answers", dict)
    ids = tuple(map(str, field(data, "ids", list)))
    is_numbered = isinstance(data, dict) and isinstance(data.get("seed"), int)
    return IssuedSheet(
        student=Student(field(data, "name", str), ids, field(data, "email", str)),
        seed=field(data, "seed", int) if is_numbered else field(data, "seed", str),
        sheet=field(data, "sheet", str),
        answers={blank: field(answers, blank, float) for blank in answers},
    )
