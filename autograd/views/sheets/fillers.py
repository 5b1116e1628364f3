"""Taking back the credit for answers that took no work, after `marking.py` has judged each by itself.

Anyone can write a gradient of 0, copy a weight as its own update, or put one number in every blank, and
much of that is right or follows. Such an answer counts only if the sheet around it shows the work.
"""

from __future__ import annotations

from collections import Counter

from autograd.views.sheets.attempt import Attempt, givens
from autograd.views.sheets.exercise import Blank, Exercise
from autograd.views.sheets.marks import Mark
from autograd.views.sheets.slips import agrees

_REPEATED = "Nothing is shown when one number fills most of the sheet, or of a part."
_ZERO = "A gradient of 0 counts only if your forward pass makes it 0, and another gradient is worked out."
_UNCHANGED = "An unchanged weight counts only if its gradient does."


def without_fillers(exercise: Exercise, marks: dict[str, Mark]) -> dict[str, Mark]:
    """Return the marks, with the verdict "filler" for each answer that the sheet shows no work for."""
    parts: dict[str, list[Blank]] = {"value": [], "grad": [], "update": []}
    for blank in exercise.blanks:
        parts[blank.kind].append(blank)
    for part in parts.values():
        marks = marks | _repeated(exercise, part, marks)
    marks = marks | _zero_gradients(exercise, parts["grad"], marks)
    return marks | _unchanged_weights(exercise, parts, marks)


def takes_no_work(exercise: Exercise, blank: Blank, number: float | None) -> bool:
    """Say whether this answer is 0 or, for an update, the old weight as it is printed or rounded."""
    if blank.kind != "update":
        return number == 0
    old = exercise.record.numbers[blank.node]
    if number is not None and blank.answer == old and agrees(number, old):
        return True
    return number in (old, round(old, 3), *(float(f"{old:.{figures}g}") for figures in (3, 4, 5)))


def _repeated(exercise: Exercise, part: list[Blank], marks: dict[str, Mark]) -> dict[str, Mark]:
    """Find the answers that are only one number filling most of a part.

    An honest student can repeat a number too, as a sum passes its gradient on unchanged. So each different
    number that they have worked out, in this part or after it, excuses one wrong use of the repeated one.
    """
    answered = {blank.name: marks[blank.name] for blank in part if marks[blank.name].given is not None}
    if not answered:
        return {}
    ((number, count),) = Counter(mark.given for mark in answered.values()).most_common(1)
    if 2 * count <= len(answered) or (number == 0 and part[0].kind == "grad"):
        return {}  # Zero gradients have a rule of their own.
    onwards = exercise.blanks[exercise.blanks.index(part[0]) :]
    worked = [blank for blank in onwards if not takes_no_work(exercise, blank, marks[blank.name].given)]
    others = {marks[blank.name].given for blank in worked if marks[blank.name].credited} - {number}
    wrong = [name for name, mark in answered.items() if mark.verdict == "wrong" and mark.given == number]
    excused = len(others) if number == 0 else max(len(others), 1)  # Any number but 0 may be one real slip.
    if len(wrong) <= excused:
        return {}
    is_everywhere = 2 * sum(mark.given == number for mark in marks.values()) > len(marks)
    refused = {
        name: Mark("filler", number, _REPEATED)
        for name, mark in answered.items()
        if mark.given == number and (mark.verdict != "right" or number == 0 or is_everywhere)
    }
    return refused | {wrong[0]: Mark("wrong", number)}  # Any cause that it matched is a coincidence.


def _zero_gradients(exercise: Exercise, gradients: list[Blank], marks: dict[str, Mark]) -> dict[str, Mark]:
    """Find the gradients of 0 that the rest of the sheet shows no work for."""
    zeros = [blank.name for blank in gradients if marks[blank.name].given == 0]
    # The first wrong 0 is reported as a slip. The others most likely come from it.
    refused = [name for name in zeros if not marks[name].credited][1:]
    if zeros and not (_shows_work(exercise, gradients, marks) or _root_is_off(exercise, marks)):
        refused += [name for name in zeros if marks[name].credited]
    return dict.fromkeys(refused, Mark("filler", 0.0, _ZERO))


def _unchanged_weights(
    exercise: Exercise, parts: dict[str, list[Blank]], marks: dict[str, Mark]
) -> dict[str, Mark]:
    """Find the updates that only copy the old weight, without a gradient that bears them out."""
    gradients = {blank.node: marks[blank.name] for blank in parts["grad"]}
    refused = {}
    for blank in parts["update"]:
        mark = marks[blank.name]
        if not takes_no_work(exercise, blank, mark.given):
            continue
        gradient = gradients.get(blank.node)
        if gradient is None:  # It is not asked for, so the work must show in another blank.
            counts = _shows_work(exercise, parts["grad"] + parts["update"], marks)
        elif gradient.verdict == "wrong" and gradient.given != 0:  # That slip has had its cost.
            counts = _shows_work(exercise, parts["grad"], marks)
        else:
            counts = gradient.credited
        if not counts:
            refused[blank.name] = Mark("filler", mark.given, _UNCHANGED)
    return refused


def _shows_work(exercise: Exercise, blanks: list[Blank], marks: dict[str, Mark]) -> bool:
    """Say whether one of these blanks has a credited answer that took work, or none needs any."""
    for blank in blanks:
        mark = marks[blank.name]
        if mark.credited and not takes_no_work(exercise, blank, mark.given):
            return True
    numbers = exercise.record.numbers
    return all(agrees(numbers[blank.node] if blank.kind == "update" else 0, blank.answer) for blank in blanks)


def _root_is_off(exercise: Exercise, marks: dict[str, Mark]) -> bool:
    """Say whether one slip has switched off a relu at the very root, which leaves no gradient to work out."""
    if not exercise.record.root.op.selects:
        return False
    values = {blank.node: marks[blank.name] for blank in exercise.blanks if blank.kind == "value"}
    slipped = [mark for mark in values.values() if not mark.credited]
    if len(slipped) != 1 or not slipped[0].given:
        return False
    written = {("value", node): mark.given or 0.0 for node, mark in values.items()}
    attempt = Attempt(exercise, givens(exercise) | written)
    return not any(map(attempt.grad, exercise.named["grad"]))
