"""Checking the ops that are made with a `_backward` closure, or as Value(number, children, slopes).

blame.py nudges one operand of an op and runs its row again. These ops have no row. So we nudge an input
of the whole function, run that again, and see whether each op's result moves as its slopes say it should.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from math import isfinite, nan
from statistics import fmean

from autograd.checks.gradcheck.blame import Suspect
from autograd.checks.gradcheck.finite_differences import ROUNDING, Slopes, first_step, measure_slopes
from autograd.engine import Value
from autograd.graphs.traversal import topological_order
from autograd.support.micrograd_ops import ClosureOp


def own_op_suspects(
    order: Sequence[Value], leaf: Value, grads: Mapping[Value, float], run_at: Callable[[float], Value]
) -> Iterator[Suspect]:
    """Yield the suspects among such ops. `run_at(x)` gives the function's root with `leaf` moved to x."""
    nodes = _own_ops(order)
    if not nodes:
        return
    names = [node._op for node in nodes]

    @cache
    def counterparts(x: float) -> dict[Value, list[float]]:
        """Return each op's result and its inputs' numbers at x, or nothing if other ops are made there."""
        try:
            moved = _own_ops(topological_order(run_at(x)))
        except (ArithmeticError, ValueError):
            return {}
        if [node._op for node in moved] != names:
            return {}
        return {node: [other.data, *other.numbers] for node, other in zip(nodes, moved)}

    depends_on_leaf = {leaf}
    for node in order:
        if not depends_on_leaf.isdisjoint(node.inputs):
            depends_on_leaf.add(node)

    for node in nodes:
        if node in depends_on_leaf and grads[node] != 0 and isfinite(node.data):
            claimed, slopes = _claimed_and_measured(node, leaf.data, counterparts)
            if slopes.shape != "smooth" or not slopes.allow(claimed):
                yield Suspect(node.op, list(node.numbers), 0, claimed, slopes, by=leaf.label)


def _own_ops(order: Sequence[Value]) -> list[Value]:
    return [node for node in order if isinstance(node.op, ClosureOp)]


def _claimed_and_measured(
    node: Value, x: float, counterparts: Callable[[float], dict[Value, list[float]]]
) -> tuple[float, Slopes]:
    """Return the slope of the op's result by x, as its own derivatives make it and as it really is."""
    locals = [local for _, local in node.edges()]

    def changes(to: float) -> tuple[float, float]:
        """Return how far the result moves, and how far the derivatives say that it should."""
        found = counterparts(to).get(node, [])
        if len(found) != 1 + len(locals):
            return nan, nan
        result, *numbers = found
        terms = [local * (new - old) for local, new, old in zip(locals, numbers, node.numbers) if new != old]
        return result - node.data, sum(terms)

    h = first_step(x)
    sides = [changes(to)[1] / (to - x) for to in (x - h, x + h)]
    defined = [side for side in sides if isfinite(side)]
    claimed = fmean(defined) if defined else 0.0

    def along_a_line(to: float) -> float:
        # A line of the claimed slope, plus the op's own error. Kinks and rounding in earlier ops cancel.
        real, expected = changes(to)
        return claimed * (to - x) + (real - expected)

    sizes = [node.data, *(local * number for local, number in zip(locals, node.numbers))]
    noise = ROUNDING * sum(abs(size) for size in sizes if isfinite(size))
    return claimed, measure_slopes(along_a_line, x, 0.0, noise, claimed)
