"""Marking a student's answers. A slip costs once: what follows from their own numbers gets its credit."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from autograd.views.sheets import slips
from autograd.views.sheets.attempt import Attempt, Place
from autograd.views.sheets.exercise import Exercise
from autograd.views.sheets.slips import agrees, tolerance
from autograd.views.text.expressions import numeral
from autograd.views.text.notation import listed, printable


class Mark(NamedTuple):
    """What became of one blank. It "follows" if it is wrong only through an earlier slip.

    A "filler" would be right or follow, but is one number written all over the sheet, and gets no credit.
    """

    verdict: Literal["right", "follows", "wrong", "filler", "empty", "unreadable"]
    given: float | None = None
    cause: str = ""


class Marks:
    """What `sheet.mark` returns. It prints as feedback for the student, which gives no answer away."""

    def __init__(self, blanks: dict[str, Mark], unknown: list[str]) -> None:
        #: Each blank's `.verdict`, the number that was `.given`, and the `.cause` of a slip.
        self.blanks = blanks
        #: The names among the answers that are not a blank's.
        self.unknown = unknown
        #: Why there is no score, for the teacher. It is empty if there is one.
        self.note = ""
        #: The share of the marks earned, from 0 to 1, or None if the answers cannot be judged.
        self.score: float | None = len(self._with("right", "follows")) / len(blanks)
        #: The name of the first blank that holds a wrong number, or None.
        self.first_slip = next(iter(self._with("wrong")), None)

    def _with(self, *verdicts: str) -> list[str]:
        return [name for name, mark in self.blanks.items() if mark.verdict in verdicts]

    def __repr__(self) -> str:
        credited = len(self._with("right", "follows"))
        lines = [f"{credited} of {len(self.blanks)} ({self.score:.0%})"]
        for name, (verdict, given, cause) in self.blanks.items():
            if verdict == "wrong" and given is not None:
                which = "First slip" if name == self.first_slip else "Slip"
                lines.append(f"{which}: {name} is not {numeral(given)}. {cause}".rstrip())
            elif verdict == "unreadable":
                lines.append(f"Unreadable: {name}. {cause}")
        for words, names in (
            ("Credited, as following from your own earlier numbers", self._with("follows")),
            ("Not credited, because one number fills most of the sheet", self._with("filler")),
            ("Empty", self._with("empty")),
            ("Not on this sheet", self.unknown),
        ):
            if names:
                lines.append(f"{words}: {listed(names, 30)}.")
        return "\n".join(lines)


def mark(exercise: Exercise, answers: Any) -> Marks:
    """Mark a dict or a Series of answers."""
    entries, unknown = _entries(exercise, answers)
    marks: dict[str, Mark] = {}
    written: dict[Place, float] = {
        ("value", leaf): exercise.record.numbers[leaf] for leaf in exercise.record.leaves
    }
    doubts = {place: abs(float(f"{x:.4g}") - x) for place, x in written.items()}  # as the picture rounds them
    for blank in exercise.blanks:
        place = blank.kind, blank.node
        try:
            given = _read(entries[blank.name], blank.answer)
        except ValueError as error:
            marks[blank.name] = Mark("unreadable", None, str(error))
            continue
        if given is None:
            marks[blank.name] = Mark("empty")
            continue
        attempt = Attempt(exercise, written)
        expected = attempt.expected(*place)
        slack = attempt.slack(blank, doubts)
        afresh = Attempt(exercise, written, afresh=True).expected(*place)
        if agrees(given, blank.answer):
            marks[blank.name] = Mark("right", given)
        elif agrees(given, expected, slack) or agrees(given, afresh, slack):
            slipped = any(earlier.verdict == "wrong" for earlier in marks.values())
            marks[blank.name] = Mark("follows" if slipped else "right", given)
        else:
            cause = slips.cause_of(given, attempt.slips(blank), slack)
            cause = cause or slips.cause_of(given, slips.rounding_slips(expected))
            marks[blank.name] = Mark("wrong", given, cause)
        written[place] = given
        doubts[place] = _doubt(given, expected, slack)
    return Marks(marks | _fillers(marks), unknown)


def _fillers(marks: dict[str, Mark]) -> dict[str, Mark]:
    """Return the blanks that only follow because one number fills most of the sheet, as zeros do.

    An honest slip can switch a network off too. But then the number is wrong no more often than there are
    different numbers, other than 0, that the student has worked out.
    """
    ((number, count),) = Counter(mark.given for mark in marks.values()).most_common(1)
    credited = {name: mark.given for name, mark in marks.items() if mark.verdict in ("right", "follows")}
    wrong = sum(mark[:2] == ("wrong", number) for mark in marks.values())
    if 2 * count <= len(marks) or wrong <= len(set(credited.values()) - {0}):
        return {}
    return {name: Mark("filler", given) for name, given in credited.items() if given == number}


def _doubt(given: float, expected: float, slack: float) -> float:
    """Return how much a number may have lost when it was written down."""
    if (math.isclose(given, expected) and slack < 1e-12) or (given == 0 and not agrees(0, expected)):
        return 0.0
    decimals = len(f"{given:.12f}".rstrip("0").partition(".")[2])
    return min(tolerance(given), 0.5 * 10.0**-decimals)


def _read(entries: Sequence[Any], near: float) -> float | None:
    numbers = {slips.read_number(entry, near) for entry in entries} - {None}
    if len(numbers) > 1:
        raise ValueError("It is answered more than once, with different numbers.")
    return numbers.pop() if numbers else None


def _entries(exercise: Exercise, answers: Any) -> tuple[dict[str, list[Any]], list[str]]:
    """Return what was entered for each blank, and the names that belong to none."""
    if not hasattr(answers, "items") or getattr(answers, "ndim", 1) != 1:
        raise TypeError(
            f"mark takes one student's answers, as a dict or a Series from names to numbers, but got "
            f"a {type(answers).__name__}. For a table, mark each row."
        )
    entries: dict[str, list[Any]] = {blank.name: [] for blank in exercise.blanks}
    unknown = []
    for typed, entry in answers.items():
        found = exercise.blank_names.matches(typed)
        if len(found) == 1:
            entries[found[0]].append(entry)
        elif found:
            unknown.append(f"{printable(str(typed), 60)} ({' or '.join(found)}?)")
        else:
            unknown.append(printable(str(typed), 60))
    return entries, unknown
