"""The file in which a student hands in an HTML sheet. formats/boxes.js writes it, and this reads it."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from autograd.system.json_files import field, read_json

MAX_BYTES = 1_000_000


class AnswerFile(NamedTuple):
    """One student's answers, as they typed them, by the names of the blanks."""

    #: The id of the sheet, which differs between any two sheets with different headings, numbers or blanks.
    sheet: str
    #: The title and the name that are printed on the sheet. A sheet may have no name.
    title: str
    student: str
    #: By the student's own clock, with its time zone.
    saved: datetime
    answers: dict[str, str]


def read_answer_file(content: bytes, name: str) -> AnswerFile:
    """Return what an answer file says, or raise a ValueError that calls the file by this `name`."""
    data = read_json(content, name, "buthow answer file", newest=1, max_bytes=MAX_BYTES)
    try:
        saved = datetime.fromisoformat(field(data, "saved", str))
        if saved.tzinfo is None:
            raise ValueError("its time has no time zone")
        typed = field(data, "answers", dict)
        return AnswerFile(
            sheet=field(data, "sheet", str),
            title=field(data, "title", str),
            student=field(data, "student", str),
            saved=saved,
            answers={blank: field(typed, blank, str) for blank in typed},
        )
    except ValueError as error:
        raise ValueError(f"{name} is damaged: {error!s:.100}. Save it again from the sheet.") from None
