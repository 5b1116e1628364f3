"""Marking a student's answers. A slip costs once: what follows from their own numbers gets its credit.

Each number is judged in turn, against the key and against what `attempt.py` makes of the numbers before it.
Then `fillers.py` takes back the credit that took no work, and `other_sheet.py` asks whether the slips are
really the right answers to other numbers. The result is a `Marks`, from `marks.py`.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol

from autograd.engine import Value
from autograd.views.sheets import slips
from autograd.views.sheets.attempt import Attempt, BlankKey, givens
from autograd.views.sheets.exercise import Blank, Exercise
from autograd.views.sheets.fillers import without_fillers
from autograd.views.sheets.marks import Mark, Marks
from autograd.views.sheets.network_slips import network_slips
from autograd.views.sheets.other_sheet import fits_another_sheet
from autograd.views.sheets.slips import agrees, tolerance
from autograd.views.sheets.typed_numbers import Answer, read_number
from autograd.views.text.notation import printable

_OTHER_SHEET = (
    "These look like answers to another sheet: they agree with each other, but not with this sheet's "
    "numbers. Please look at them, and check the name or seed, the secret and the options."
)
_NEGLIGIBLE = 0.001  # the last of the three decimals that an answer needs
_NO_NAMES = "None of the answers has the name of a blank on this sheet. Please look at their names."


class Answers(Protocol):
    """One student's answers by the names of the blanks, as a dict or a pandas Series holds them."""

    def items(self) -> Iterable[tuple[Hashable, Answer]]: ...


def mark(exercise: Exercise, answers: Answers) -> Marks:
    """Mark a dict or a Series of answers."""
    entries, unknown = _entries(exercise, answers)
    worth = {blank.name: blank.marks for blank in exercise.blanks}
    marks: dict[str, Mark] = {}
    numbers: dict[BlankKey, float] = {}
    for blank in exercise.blanks:
        try:
            given = _read(entries.get(blank.name, []), blank.answer)
        except ValueError as error:
            marks[blank.name] = Mark("unreadable", None, str(error))
            continue
        if given is None:
            marks[blank.name] = Mark("empty")
        else:
            marks[blank.name] = Mark("unmarked", given)
            numbers[blank.kind, blank.node] = given
    if unknown and not entries:
        return Marks(marks, worth, unknown, _NO_NAMES)

    marker = _Marker(exercise, numbers)
    judged = without_fillers(exercise, marks | marker.judge_all())
    if fits_another_sheet(exercise, judged):
        return Marks(marks, worth, unknown, _OTHER_SHEET)
    return Marks(judged, worth, unknown)


class _Marker:
    """Judges a student's `numbers` in the order of the sheet, carrying each one on to the next."""

    def __init__(self, exercise: Exercise, numbers: dict[BlankKey, float]) -> None:
        self.exercise = exercise
        self.numbers = numbers
        self.marks: dict[BlankKey, Mark] = {}
        #: The leaves, and the student's numbers so far that later steps may follow from.
        self.written = givens(exercise)
        #: How much each of those may have lost to rounding. The picture gives a leaf four figures.
        self.rounded_by = {place: abs(float(f"{x:.4g}") - x) for place, x in self.written.items()}
        #: The causes of the slips made in updates so far.
        self.update_slips: set[str] = set()

    def judge_all(self) -> dict[str, Mark]:
        marks = {}
        for blank in self.exercise.blanks:
            place = (blank.kind, blank.node)
            if place in self.numbers:
                self.marks[place] = self._judge(blank, self.numbers[place])
                marks[blank.name] = self.marks[place]
        return marks

    def _judge(self, blank: Blank, given: float) -> Mark:
        """Return one answer's mark, and write the answer in for the later steps to follow from."""
        place = (blank.kind, blank.node)
        attempt = Attempt(self.exercise, self.written)
        expected = attempt.expected(*place)
        slack = attempt.slack(blank, self.rounded_by)
        stands_for_zero = blank.kind != "update" and self._stands_for_zero(blank, given, attempt)
        if stands_for_zero and agrees(given, 0):
            given = 0.0
        if stands_for_zero and blank.kind == "grad":
            if given != 0 or not self._forward_pass_gives_zero(blank, slack):
                return Mark("wrong", given)  # It is not written in, so nothing can follow from it.
            mark = self._credit(blank, given)
        elif agrees(given, blank.answer) or self._follows(blank, given, expected, slack):
            mark = self._credit(blank, given)
        else:
            mark = self._slip(blank, given, attempt, slack)
        self.written[place] = given
        self.rounded_by[place] = _lost_to_rounding(given, expected, slack)
        return mark

    def _stands_for_zero(self, blank: Blank, given: float, attempt: Attempt) -> bool:
        """Say whether a number is 0, or next to 0 where no right step and no known slip makes it small.

        Within rounding, any small number follows from any other, so 0.0001 must earn no more than 0 does.
        """
        if given == 0:
            return True
        if abs(given) > _NEGLIGIBLE:
            return False
        mistaken = [*attempt.slips(blank), *network_slips(attempt, blank, self.numbers)]
        expected = attempt.expected(blank.kind, blank.node)
        possible = [blank.answer, expected, *(slip.number for slip in mistaken)]
        # The limit is doubled here, because the student may have rounded such a number down.
        return not any(0 < abs(number) <= 2 * _NEGLIGIBLE for number in possible)

    def _follows(self, blank: Blank, given: float, expected: float, slack: float) -> bool:
        """Say whether an answer is what the student's own earlier numbers give."""
        if given * blank.answer < 0 and expected == 0:
            return False  # A number that was rounded to 0 accounts for no change of sign.
        if agrees(given, expected, slack):
            return True
        afresh = Attempt(self.exercise, self.written, afresh=True)
        return agrees(given, afresh.expected(blank.kind, blank.node), slack)

    def _credit(self, blank: Blank, given: float) -> Mark:
        """A number that differs from the key's by rounding alone is right."""
        has_slipped = any(earlier.verdict == "wrong" for earlier in self.marks.values())
        if agrees(given, blank.answer) or (not has_slipped and given * blank.answer >= 0):
            return Mark("right", given)
        return Mark("follows", given)

    def _slip(self, blank: Blank, given: float, attempt: Attempt, slack: float) -> Mark:
        """Return the mark for a wrong number, with its cause if one known slip gives it."""
        cause = slips.cause_of(given, attempt.slips(blank), slack)
        network_cause = slips.cause_of(given, network_slips(attempt, blank, self.numbers), slack)
        if cause and network_cause:
            return Mark("wrong", given)  # Unrelated slips give this number, so naming one would be a guess.
        cause = cause or network_cause
        if cause and blank.kind == "update":
            # Every update is the same rule, so the same slip in it is one slip.
            if cause in self.update_slips:
                return Mark("follows", given)
            self.update_slips.add(cause)
        expected = attempt.expected(blank.kind, blank.node)
        return Mark("wrong", given, cause or slips.cause_of(given, slips.rounding_slips(expected)))

    def _forward_pass_gives_zero(self, blank: Blank, slack: float) -> bool:
        """Say whether the student's values make this gradient 0, whatever gradients they wrote."""
        values = {place: x for place, x in self.written.items() if place[0] == "value"}
        if agrees(0, Attempt(self.exercise, values).grad(blank.node), slack):
            return True
        # They may have written one value wrongly, and gone on with the right one.
        used = {place: x for place, x in values.items() if not self._is_miscopied(place[1])}
        return agrees(0, blank.answer) and agrees(0, Attempt(self.exercise, used).grad(blank.node), slack)

    def _is_miscopied(self, node: Value) -> bool:
        """Say whether a value is wrong although the student's next values are right."""
        mark = self.marks.get(("value", node))
        if mark is None or mark.credited:
            return False
        answered = {x for kind, x in self.marks if kind == "value"}
        users = {path[0].step.node for path in self.exercise.paths(node, self.exercise.named["value"])}
        return all(self.marks["value", user].verdict == "right" for user in users & answered)


def _lost_to_rounding(given: float, expected: float, slack: float) -> float:
    """Return how much a number may have lost when it was written down."""
    is_exact = math.isclose(given, expected) and slack < 1e-12
    is_wrong_zero = given == 0 and not agrees(0, expected, slack)
    if is_exact or is_wrong_zero:
        return 0.0
    return min(tolerance(given), slips.last_digit(given) / 2)


def _read(entries: Sequence[Answer], near: float) -> float | None:
    """Return the one number that was entered for a blank, perhaps under several of its names."""
    numbers = {read_number(entry, near) for entry in entries} - {None}
    if len(numbers) > 1:
        raise ValueError("It is answered more than once, with different numbers.")
    return numbers.pop() if numbers else None


def _entries(exercise: Exercise, answers: Answers) -> tuple[dict[str, list[Answer]], list[str]]:
    """Return what was entered under each blank's name, and the names that belong to no blank."""
    if not hasattr(answers, "items") or getattr(answers, "ndim", 1) != 1:
        raise TypeError(
            f"mark takes one student's answers, as a dict or a Series from names to numbers, but got "
            f"a {type(answers).__name__}. For a table, mark each row."
        )
    entries: dict[str, list[Answer]] = {}
    unknown = []
    for typed, entry in answers.items():
        found = exercise.blank_names.matches(typed)
        if len(found) == 1:
            entries.setdefault(found[0], []).append(entry)
        elif found:
            unknown.append(f"{printable(str(typed), 60)} ({' or '.join(found)}?)")
        else:
            unknown.append(printable(str(typed), 60))
    return entries, unknown
