"""Reads a class's answers for `buthow mark`, from answer files or a form's table, and says whose each is."""

from __future__ import annotations

import re
import sys
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from autograd.classes.downloads import HandIn, by_student, files_in, hand_ins_in, nothing_to_mark
from autograd.classes.roster import EMAIL, ID, Roster, Student, no_match, student_in
from autograd.classes.tables import Table, read_table
from autograd.views.sheets.answer_file import MAX_BYTES, read_answer_file
from nn.commands.class_record import ClassRecord

# The headings of a form's column of times, and the orders in which a date there may be written.
_TIME = "time ?stamp|completion time|submitted( at| on)?|completed|date|time"
_DATES = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %B %Y", "%d %b %Y", "%B %d %Y")


class SheetAttempt(NamedTuple):
    """One set of answers that was handed in: a file, or a row of a form."""

    student: Student  # as the form or the platform names them
    place: int | None  # in the roster, or None if it is no one student's
    file: str
    answers: dict[str, str] | None = None  # None if they cannot be marked, and `problem` says why
    problem: str = ""
    uploader: tuple[str, ...] = ()  # the platform's id for whoever handed it in
    #: When it was made, by each way to read the date: 01/02 may be in January or in February.
    times: tuple[datetime, ...] = ()


def read_attempts(path: Path, record: ClassRecord) -> list[SheetAttempt]:
    roster = Roster([entry.student for entry in record.entries])
    if path.is_file() and path.suffix.lower() not in (".zip", ".json"):
        return _from_form(read_table(path), record, roster)
    places = {entry.sheet: place for place, entry in enumerate(record.entries)}
    with TemporaryDirectory(prefix="buthow-") as temporary:
        scratch = Path(temporary)
        entries = [HandIn.at(path, path)] if path.suffix.lower() == ".json" else hand_ins_in(path, scratch)
        hand_ins = by_student(entries, scratch)
        if not any(_answer_files(hand_in) or hand_in.student.ids for hand_in in hand_ins):
            raise ValueError(
                f"There is no answer file (.json) in {path}. A zip or a form's table inside it is not opened."
            )
        return [attempt for hand_in in hand_ins for attempt in _from_files(hand_in, roster, places)]


def _answer_files(hand_in: HandIn) -> list[Path]:
    # The name need not end there, so a file renamed as answers.json.txt is found too.
    return [file for file in files_in(hand_in.path) if ".json" in file.name.lower()]


def _from_files(hand_in: HandIn, roster: Roster, places: dict[str, int]) -> list[SheetAttempt]:
    """Return the attempts in one student's work. `places` gives the student who was handed each sheet."""
    sender = hand_in.student
    # A sheet saves itself as answers-Ada-Example.json, and a browser may add (1).
    senders = roster.places(Student(re.sub(r"^answers-|\s*\(\d+\)$", "", sender.name), sender.ids))
    place = senders[0] if len(senders) == 1 else None
    unmarked = SheetAttempt(sender, place, str(hand_in.shown), uploader=sender.ids)
    attempts = []
    for file in _answer_files(hand_in):
        attempt = unmarked._replace(file=hand_in.shown_as(file))
        try:
            with file.open("rb") as opened:
                saved = read_answer_file(opened.read(MAX_BYTES + 1), file.name)
        except ValueError as error:
            attempts.append(attempt._replace(problem=str(error)))
            continue
        owner = places.get(saved.sheet)
        if owner is None:
            problem = f"These are answers to a sheet of another homework, {saved.title!r:.80}."
            attempts.append(attempt._replace(problem=problem))
        elif senders and owner not in senders:
            attempts.append(attempt._replace(problem="These are answers to another student's sheet."))
        elif not senders and _is_named_by_platform(sender, roster.students[owner]):
            attempts.append(attempt._replace(problem=f"{no_match([])} The sheet is for {saved.student:.60}."))
        else:
            attempts.append(attempt._replace(place=owner, answers=saved.answers, times=(saved.saved,)))
    return attempts or [unmarked._replace(problem=nothing_to_mark(hand_in, "answer file (.json)"))]


def _is_named_by_platform(sender: Student, owner: Student) -> bool:
    """Say whether there are names to compare. Blind marking hides them, and numbered sheets have none."""
    return bool(sender.ids) and sender.name not in ("Participant", "anon") and not owner.name.isdigit()


def _from_form(table: Table, record: ClassRecord, roster: Roster) -> list[SheetAttempt]:
    if not table.rows:
        raise ValueError(f"{table.path} has headings, but no answers.")
    blanks = _blank_columns(table, record)
    attempts = []
    for row, times in zip(table.rows, _times(table)):
        student = student_in(table, row)
        places = roster.places(student)
        attempt = SheetAttempt(student, None, str(table.path), times=times)
        if len(places) != 1:
            attempts.append(attempt._replace(problem=no_match(places)))
        elif "".join(row[len(table.headings) :]).strip():
            problem = "The row has more cells than there are headings, so its answers may have shifted."
            attempts.append(attempt._replace(place=places[0], problem=problem))
        else:
            answers = {blank: row[k] for k, blank in blanks.items()}
            attempts.append(attempt._replace(place=places[0], answers=answers))
    return attempts


def _blank_columns(table: Table, record: ClassRecord) -> dict[int, str]:
    """Return the blank that each column of answers is for. Every blank must have just one."""
    sheet = record.sheet(record.entries[0])
    about_student = {*table.name_columns, *table.columns(f"{ID}|{EMAIL}|{_TIME}")}
    blanks = {}
    unmatched = []
    for k, heading in enumerate(table.headings):
        if k in about_student or not heading.strip():
            continue
        blank = sheet.blank_named(heading)
        if blank is None:
            unmatched.append(f"{heading!r:.40}")
        else:
            blanks[k] = blank
    left_out = f"These columns name no blank: {', '.join(unmatched)}." if unmatched else ""
    count = Counter(blanks.values())
    missing = [blank for blank in sheet.answers if count[blank] == 0]
    twice = [blank for blank in sheet.answers if count[blank] > 1]
    if missing:
        raise ValueError(
            f"{table.path} has no column for {', '.join(missing)}. "
            f"Head one with each of those names. {left_out}".strip()
        )
    if twice:
        raise ValueError(f"{table.path} has more than one column for {', '.join(twice)}. Keep one of each.")
    if left_out:
        print(left_out, file=sys.stderr)
    return blanks


def _times(table: Table) -> list[tuple[datetime, ...]]:
    """Return each row's time, by each form of date that fits the most rows."""
    columns = table.columns(_TIME)
    if not columns:  # A form adds each response below the last.
        return [(datetime.min + timedelta(seconds=k),) for k in range(len(table.rows))]
    readings = []  # for each form of date, the time of each row that it fits
    for form in _DATES:
        reading = {}
        for k, row in enumerate(table.rows):
            with suppress(ValueError):
                reading[k] = _time(row[columns[0]], form)
        readings.append(reading)
    most = max(map(len, readings))
    best = [reading for reading in readings if len(reading) == most]
    # A row gets no time at all unless each of the best forms can read it.
    readable = set.intersection(*map(set, best))
    return [tuple(reading[k] for reading in best if k in readable) for k in range(len(table.rows))]


def _time(text: str, form: str) -> datetime:
    """Read a date of this form and any time after it. One table is taken to keep to one time zone.

    >>> _time("2027/01/02 4:30:20 PM GMT+1", "%Y %m %d")
    datetime.datetime(2027, 1, 2, 16, 30, 20)
    """
    if not text.strip():  # The teacher added this row by hand, after the rest.
        return datetime.max
    clock = re.search(r"(?i)T?(\d\d?):(\d\d)(?::(\d\d))?\s*([ap]m)?", text)
    date = text[: clock.start()] if clock else text
    day = datetime.strptime(" ".join(re.findall(r"\w+", date)), form)
    if clock is None:
        return day
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + (12 if clock[4].lower() == "pm" else 0)
    return day.replace(hour=hour, minute=int(clock[2]), second=int(clock[3] or 0))
