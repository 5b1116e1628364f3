"""Mark a class's answers to the sheets that buthow homework wrote, and give each a score and feedback."""

from __future__ import annotations

import argparse
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from autograd.classes.reporting import Report, add_report_arguments, user_path
from autograd.classes.results import ABSENT, Result
from nn.commands.class_record import ClassRecord, IssuedSheet, read_class_record

if TYPE_CHECKING:
    from nn.commands.attempts import SheetAttempt

# The words on a page of feedback, for the verdicts that do not explain themselves.
_VERDICTS = {"follows": "follows from your own numbers", "filler": "not credited"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sheets", type=user_path, metavar="SHEETS", help="the folder that buthow homework wrote")
    add("answers", type=user_path, metavar="ANSWERS", help="a folder or zip of answer files, or a form's CSV")
    add_report_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from nn.commands.attempts import read_attempts

    report = Report(options, [options.sheets, options.answers])
    record = read_class_record(options.sheets)
    by_place: dict[int | None, list[SheetAttempt]] = defaultdict(list)
    for attempt in read_attempts(options.answers, record):
        by_place[attempt.place].append(attempt)
    results = [_mark(record, entry, by_place[place]) for place, entry in enumerate(record.entries)]
    results += [Result(each.student, None, each.problem, each.file) for each in by_place[None]]
    report.give(results, str(record.options["title"]))
    return 0


def _mark(record: ClassRecord, entry: IssuedSheet, attempts: list[SheetAttempt]) -> Result:
    """Return the result of a student's latest attempt."""
    if not attempts:
        return Result(entry.student, None, ABSENT)
    # A file that cannot be read as this student's is no attempt, but the teacher hears of it.
    # A form's damaged row has a time, and does count, so that an older row is not marked in its place.
    usable = [attempt for attempt in attempts if attempt.answers or attempt.times]
    if not usable:
        usable = attempts[-1:]  # Its problem becomes the note.
    notes = [f"{each.file} was set aside. {each.problem}" for each in attempts if each not in usable]
    if len({attempt.uploader for attempt in usable if attempt.uploader}) > 1:
        note = "Several students handed in answers to this sheet."
        return Result(entry.student, None, note, ", ".join(attempt.file for attempt in usable))
    latest = _latest(usable)
    if latest is None:
        note = "The dates do not show which attempt is the latest. Write them as 2031-12-31, or keep one row."
        return Result(entry.student, None, note, usable[-1].file)
    if latest.answers is None:
        return Result(entry.student, None, " ".join([latest.problem, *notes]), latest.file)
    marks = record.sheet(entry).mark(latest.answers)
    # The platform's own id for the student finds their row in its gradebook.
    student = replace(entry.student, ids=(*entry.student.ids, *latest.uploader))
    unreadable = [name for name, mark in marks.blanks.items() if mark.verdict == "unreadable"]
    if unreadable:
        notes.append(f"No number could be read, and no mark was given, for {', '.join(unreadable)}.")
    note = " ".join([marks.note, *notes]).strip()
    if marks.score is None:
        return Result(student, None, note, latest.file)
    return Result(
        student,
        marks.score,
        note,
        latest.file,
        outcome=f"First slip: {marks.first_slip}" if marks.first_slip else "",
        feedback=str(marks),
        slips=[
            (mark.cause or "A wrong number, with no known cause.", name)
            for name, mark in marks.blanks.items()
            if mark.verdict == "wrong"
        ],
        answers=[
            (name, latest.answers.get(name, ""), _VERDICTS.get(mark.verdict, mark.verdict))
            for name, mark in marks.blanks.items()
        ],
    )


def _latest(attempts: list[SheetAttempt]) -> SheetAttempt | None:
    """Return the attempt that is the latest however the dates are read. Of equals, that is the last."""
    if len(attempts) == 1:
        return attempts[0]
    readings = zip(*(attempt.times for attempt in attempts))
    winners = {max(range(len(times)), key=lambda k: (times[k], k)) for times in readings}
    return attempts[winners.pop()] if len(winners) == 1 else None
