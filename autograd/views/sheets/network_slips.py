"""The slips that take a whole network to see. `slips.py` has those in one op or one sum over paths."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from autograd import ops
from autograd.engine import Value
from autograd.views.sheets.attempt import Attempt, BlankKey
from autograd.views.sheets.exercise import Blank, Exercise
from autograd.views.sheets.slips import Slip, agrees, distinct

_TRANSPOSED = "The weights are transposed: check which index is the input's and which is the unit's."
_UPDATED = "That uses updated weights. The whole backward pass uses the old ones."
_ROUNDING = 0.01  # allowed in a second answer that bears a slip out


def network_slips(attempt: Attempt, blank: Blank, numbers: Mapping[BlankKey, float]) -> list[Slip]:
    """Return the wrong numbers for this blank. `numbers` holds all of the student's answers."""
    if blank.kind == "update":
        return []
    right = attempt.expected(blank.kind, blank.node)
    slips = list(_transposed(attempt, blank, numbers))
    if blank.kind == "grad":
        slips += _slope_twice(attempt, blank.node, right)
        slips += _updated_weights(attempt, blank.node)
    return distinct(right, slips)


def _transposed(attempt: Attempt, blank: Blank, numbers: Mapping[BlankKey, float]) -> Iterator[Slip]:
    """One number can match by chance, so the student's other answers in the layer must bear this out."""
    exercise = attempt.exercise
    opposite = _opposite_weights(exercise)
    if not opposite:
        return
    if blank.node in opposite:
        other = opposite[blank.node]
        own = attempt.expected("grad", blank.node)
        if agrees(numbers.get(("grad", other), own), own, _ROUNDING):
            yield Slip(attempt.expected("grad", other), _TRANSPOSED)
        return
    layers = {unit.z: unit.layer for unit in exercise.units}
    if blank.node not in layers:
        return
    swapped = _with_weights(attempt, {w: attempt.value(other) for w, other in opposite.items()})
    places = [(blank.kind, z) for z, layer in layers.items() if layer == layers[blank.node]]
    if all(agrees(numbers[p], swapped.expected(*p), _ROUNDING) for p in places if p in numbers):
        yield Slip(swapped.expected(blank.kind, blank.node), _TRANSPOSED)


def _opposite_weights(exercise: Exercise) -> dict[Value, Value]:
    """Return wⱼᵢ for each wᵢⱼ, in the layers that have as many units as inputs."""
    opposite = {}
    for layer in {unit.layer for unit in exercise.units}:
        rows = [unit.weights for unit in exercise.units if unit.layer == layer]
        if all(len(row) == len(rows) for row in rows):
            for i, row in enumerate(rows):
                opposite.update({weight: rows[j][i] for j, weight in enumerate(row) if i != j})
    return opposite


def _slope_twice(attempt: Attempt, z: Value, right: float) -> Iterator[Slip]:
    """Under the cross-entropy δ is a − y, which already holds the sigmoid's slope."""
    arrivals = attempt.exercise.arrivals
    for edge in arrivals[z]:
        a = edge.step.node
        if a.op is ops.sigmoid and [above.step.node.op for above in arrivals[a]] == [ops.bce]:
            name = attempt.exercise.names[a]
            cause = f"There is an extra factor {name}(1−{name}). Under the cross-entropy it cancels."
            yield Slip(right * attempt.value(a) * (1 - attempt.value(a)), cause)


def _updated_weights(attempt: Attempt, node: Value) -> Iterator[Slip]:
    """Yield the gradient that comes of updating the later layers' weights before going back through them."""
    exercise = attempt.exercise
    if exercise.lr and node not in exercise.weights:
        updated = _with_weights(attempt, {w: attempt.expected("update", w) for w in exercise.weights})
        yield Slip(updated.expected("grad", node), _UPDATED)


def _with_weights(attempt: Attempt, weights: Mapping[Value, float]) -> Attempt:
    """Return the attempt with other weights, and with the values that it had."""
    values = {node: attempt.value(node) for node in attempt.record.order} | dict(weights)
    return Attempt(attempt.exercise, {**attempt.written, **{("value", n): x for n, x in values.items()}})
