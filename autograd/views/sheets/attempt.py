"""Following a student through: what their own earlier numbers lead to.

The graph's ops and their derivatives are run again, on the student's numbers. `marking.py` compares each
answer with the result, so that a slip costs marks only once.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice

from autograd import ops
from autograd.engine import Value
from autograd.support.steps import Step
from autograd.views.record import Edge
from autograd.views.sheets import slips
from autograd.views.sheets.exercise import Blank, Exercise
from autograd.views.sheets.slips import Slip, operand_numbers

BlankKey = tuple[str, Value]  # a blank's kind and its node

_MOST_PATHS = 64  # With more paths than this, a slip is looked for only in the last step.


class Attempt:
    """A sheet with its leaves and other numbers `written` in. The rest are worked out as they are needed.

    Some slopes use their node's output, as a sigmoid's a(1−a) does. They take the output that the student
    wrote or, with `afresh`, work it out again from the node's input.
    """

    def __init__(self, exercise: Exercise, written: Mapping[BlankKey, float], afresh: bool = False) -> None:
        self.exercise = exercise
        self.record = exercise.record
        self.written = written
        self.afresh = afresh
        #: The numbers that have been looked up or worked out so far.
        self.used: dict[BlankKey, float] = {}

    def value(self, node: Value) -> float:
        """Return a node's value as the student wrote it, or else as it follows from their numbers."""
        return self._number("value", node)

    def grad(self, node: Value) -> float:
        """Return a node's gradient in the same way."""
        return 1.0 if node is self.record.root else self._number("grad", node)

    def _number(self, kind: str, node: Value) -> float:
        place = (kind, node)
        if place not in self.used:
            self.used[place] = self.written[place] if place in self.written else self.expected(kind, node)
        return self.used[place]

    def expected(self, kind: str, node: Value) -> float:
        """Return what the earlier numbers give for this blank."""
        if kind == "update":
            return self.value(node) - (self.exercise.lr or 0.0) * self.grad(node)
        if kind == "grad":
            return sum(map(slips.product, self._paths(node)))
        with suppress(TypeError):  # An op made with a _backward closure has only its recorded numbers.
            return float(node.op(*operand_numbers(node, self.value)))
        return self.record.numbers[node]

    def slack(self, blank: Blank, rounded_by: Mapping[BlankKey, float]) -> float:
        """Return how far from `expected` rounding could take a student, before they round the result.

        They may have kept more digits than they wrote: `rounded_by` says how much, for each number. And they
        may have rounded a step that they did not write, or a factor or a term that has no blank.
        """
        expected = self.expected(blank.kind, blank.node)
        moves = self._rounding_within(blank.kind, blank.node)
        for place, number in list(self.used.items()):
            if place in self.written:
                nudge = rounded_by[place]
            else:
                nudge = _rounding(number) + sum(map(abs, self._rounding_within(*place)))
            if nudge:
                other = Attempt(self.exercise, {**self.written, place: number + nudge})
                moves.append(other.expected(blank.kind, blank.node) - expected)
        return sum(abs(move) for move in moves if math.isfinite(move))

    def _rounding_within(self, kind: str, node: Value) -> list[float]:
        """Return how far one step's result moves for each thing that a student may round on the way to it."""
        moves: list[float] = []
        terms: list[float] = []
        if kind == "grad":
            for path in self._paths(node):
                term = slips.product(path)
                terms.append(term)
                factors = [step.local for step in path]
                factors += [slips.product(path[:end]) for end in range(1, len(path))]
                moves += [term * _rounding(factor) / factor for factor in factors if factor]
        elif kind == "update":
            terms = [self.value(node), (self.exercise.lr or 0.0) * self.grad(node)]
        elif node.op is ops.dot:
            *factors, bias = operand_numbers(node, self.value)
            terms = [bias, *(w * x for w, x in zip(factors, factors[len(factors) // 2 :]))]
        elif node.op is ops.squared_error:
            output, target = operand_numbers(node, self.value)
            error = output - target
            # In ½·error², they may round the error before squaring it, and the square before halving it.
            moves += [error * _rounding(error), _rounding(error * error) / 2]
        if len(terms) > 1:
            moves += map(_rounding, terms)
        return moves

    def slips(self, blank: Blank) -> list[Slip]:
        """Return the wrong numbers that the earlier ones could lead to."""
        kind = blank.kind
        node = blank.node
        names = self.exercise.names
        right = self.expected(kind, node)
        if kind == "value":
            return slips.value_slips(node, right, names, self.value)
        if kind == "update":
            old = self.value(node)
            grad = self.grad(node)
            uphill = Slip(2 * old - right, "The sign is wrong: a weight moves against its gradient.")
            return slips.distinct(right, [uphill, Slip(old - grad, "The learning rate is left out.")])
        # The slip may be anywhere since the last gradient that was written down.
        known = {x for kind, x in self.written if kind == "grad"}
        far = list(islice(self.exercise.paths(node, known), _MOST_PATHS + 1))
        paths = self._steps(far) if len(far) <= _MOST_PATHS else self._paths(node)
        return slips.gradient_slips(paths, names, self.value)

    def _paths(self, node: Value) -> list[list[Step]]:
        """Return the paths down to a node from the nearest gradients that have a line on the key."""
        return self._steps(list(self.exercise.paths(node, self.exercise.named["grad"])))

    def _steps(self, paths: Sequence[Sequence[Edge]]) -> list[list[Step]]:
        """Return the record's steps along these paths, with the student's numbers in them."""
        own: dict[int, Step] = {}
        # Paths share edges, and each must become one Step, because `gradient_slips` tells them by identity.
        for edge in {id(edge): edge for path in paths for edge in path}.values():
            node = edge.step.node
            local = edge.step.local
            out = self.expected("value", node) if self.afresh else self.value(node)
            operands = operand_numbers(node, self.value)
            if node.op is ops.relu and ("value", node.inputs[0]) not in self.written:
                operands = [out]  # With no z written, the output tells whether the student's relu is on.
            with suppress(TypeError):  # An op made with a _backward closure keeps its recorded slope.
                (local,) = node.op.locals(operands, out, [edge.position])
            own[id(edge)] = edge.step._replace(upstream=self.grad(node), local=local)
        return [[own[id(edge)] for edge in path] for path in paths]


def givens(exercise: Exercise) -> dict[BlankKey, float]:
    """Return what is written on a sheet before the student begins: its leaves."""
    return {("value", leaf): exercise.record.numbers[leaf] for leaf in exercise.record.leaves}


def _rounding(x: float) -> float:
    """Return how far rounding to three places or to three figures can move a number such as this.

    A number that is already that short does not move. For any other, return the worst case, because the
    student's later digits may differ from ours.
    """
    if math.isclose(x, round(x, 3)) and math.isclose(x, float(f"{x:.3g}")):
        return 0.0
    return min(slips.tolerance(x), abs(x))
