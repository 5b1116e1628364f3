"""Checking a graph one edge at a time, to find the op behind a wrong gradient.

`gradients` turns to this when the gradient of the whole function disagrees with its measured slope.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import isfinite
from typing import NamedTuple

from autograd import ops
from autograd.checks.gradcheck.finite_differences import ROUNDING, Slopes, measure_slopes
from autograd.engine import Value
from autograd.support.floats import evaluate
from autograd.support.micrograd_ops import ClosureOp

#: The ops that pass no gradient on purpose.
_DETACHING = ops.detach, ops.largest


class Suspect(NamedTuple):
    """An edge whose local derivative is wrong, or sits on a kink or a jump."""

    op: ops.Op
    numbers: list[float]  # the op's operands
    position: int  # of this edge's operand among them
    local: float
    slopes: Slopes
    reaches: int = 0  # bit i is set if the edge lies on a path from input i
    # Only own_ops.py sets this, to the name of an input of the whole function. `local` and `slopes` are
    # then slopes by that input, and not by an operand.
    by: str = ""

    @property
    def wrong(self) -> bool:
        return not self.slopes.allow(self.local)

    def __str__(self) -> str:
        shown = [f"{x:.7g}" for x in self.numbers]
        at = ", ".join(shown) if len(shown) < 7 else f"…, {shown[self.position]}, …"
        if self.by:
            return (
                f"At {self.op.name}({at}) the op's derivatives give its result a slope of {self.local:.7g} "
                f"by {self.by}, and the real slope is {self.slopes}."
            )
        which = f" by input {self.position + 1}" if len(shown) > 1 else ""
        return (
            f"At {self.op.name}({at}) the partial{which} gives {self.local:.7g}, "
            f"and the op's own slope is {self.slopes}."
        )


def suspects(
    order: Sequence[Value], inputs: Sequence[Value], grads: Mapping[Value, float]
) -> Iterator[Suspect]:
    """Yield the suspect edges among those that carry gradient to `inputs`, the earliest first."""
    # For each node, the inputs that affect it, as the bits of one number. An edge of slope 0 passes none on.
    reach = {leaf: 1 << i for i, leaf in enumerate(inputs)}
    for node in order:
        if node.op is None:
            continue
        numbers = [x.data if isinstance(x, Value) else x for x in node.operands]
        positions = [i for i, x in enumerate(node.operands) if isinstance(x, Value)]
        reach[node] = 0
        # An op with no row to run again is left to own_ops.py.
        has_slopes_to_measure = node.op not in _DETACHING and not isinstance(node.op, ClosureOp)
        for position, (input, local) in zip(positions, node.edges()):
            reaches = reach.get(input, 0)
            # A detach reports a slope of 0, but its result still moves with its input.
            matters = local != 0 or node.op in _DETACHING
            testable = has_slopes_to_measure and isfinite(input.data) and isfinite(node.data)
            if reaches and grads[node] != 0 and testable:
                slopes = _slopes(node.op, numbers, position, node.data, local)
                if slopes.shape != "smooth" or not slopes.allow(local):
                    matters = True
                    yield Suspect(node.op, numbers, position, local, slopes, reaches)
            if matters:
                reach[node] |= reaches


def _slopes(op: ops.Op, numbers: list[float], position: int, out: float, local: float) -> Slopes:
    def moved(to: float) -> float:
        return float(evaluate(op.forward, *numbers[:position], to, *numbers[position + 1 :]))

    x = numbers[position]
    sizes = [out, x * local]
    if isinstance(op, ops.VariadicOp):  # A long sum rounds at the size of its terms.
        sizes += [x * local for x, local in zip(numbers, op.locals(numbers, out, range(len(numbers))))]
    return measure_slopes(moved, x, out, ROUNDING * sum(abs(size) for size in sizes if isfinite(size)), local)
