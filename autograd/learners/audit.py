"""Holding the gradients in a learner's graph against the true ones, to find where they first part.

It reads the copy that mirror.py makes. What it finds is data, which views/text/audit_report.py puts in words.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from autograd import ops
from autograd.engine import Value
from autograd.graphs.traversal import gradients
from autograd.learners.mirror import Mirror, Mirrored, Reason

_TOLERANCE = 1e-4  # Gradients must agree to four digits, as in the review of a class.
_KINKED = {ops.relu, ops.leaky_relu, ops.absolute, ops.maximum, ops.minimum}
# These slopes are often differences of numbers near 1, as in 1 − tanh². However small the slope, its
# rounding error is then as large as that of a number near 1.
_CANCELLING = {ops.tanh, ops.sigmoid, ops.silu, ops.gelu, ops.elu}


class AuditedEdge(NamedTuple):
    """One edge, with the true gradient at its `node`. `place` is the input's among the operands."""

    node: Mirrored
    place: int
    upstream: float
    local: float

    @property
    def passes(self) -> float:
        """What the edge should add to its input's gradient."""
        return 0.0 if self.node.op.blocks(self.local) else self.upstream * self.local


class Audit:
    """Which gradients of a mirrored graph are right, which are wrong, and which cannot be checked.

    `has_run` says that its backward pass has been run, even if the graph shows no sign of one.
    """

    def __init__(self, mirror: Mirror, has_run: bool = False) -> None:
        self.root = mirror.root
        self.order = mirror.order
        self._rounding = mirror.conventions.rounding
        #: The nodes whose gradient is a node by mistake. It is no mistake if the root's is one too.
        self.wrapped = [] if mirror.holds_a_node(self.root) else [*filter(mirror.holds_a_node, self.order)]
        self._inner: list[Mirrored] = [node for node in reversed(self.order) if node.op]
        self._keeps_inner = self._keeps_inner_gradients()
        self._follow_their_kinks()

        #: Each node's true gradient, or NaN where that cannot be known.
        self.true: dict[Value, float] = dict(zip(self.order, gradients(self.order)))
        self._errors = self._rounding_errors()
        # Leaves alone prove nothing, unless one is right. They may hold the gradients of an earlier graph.
        self.has_run = has_run or any(x.held and (x.op or self._is_right_at(x)) for x in self.order)
        #: The nodes whose local derivatives are not known, and those whose gradient is not. Root first.
        self.unknown: list[Mirrored] = [node for node in reversed(self.order) if node.why_unknown]
        self.unchecked: list[Mirrored] = [
            node for node in reversed(self.order) if math.isnan(self.true[node])
        ]
        #: The nodes whose gradient was compared, and the wrong ones among them, in a backward pass's order.
        self.checked: list[Mirrored] = [node for node in reversed(self.order) if self._is_checked(node)]
        self.wrong = [node for node in self.checked if not self._is_right_at(node)]

    @property
    def is_right(self) -> bool:
        """Whether every gradient was checked, and is right."""
        is_whole = all(node.op for node in self.unknown)  # or else some inputs are not recorded
        return self.has_run and is_whole and not (self.wrong or self.unchecked or self.wrapped)

    @cached_property
    def first(self) -> Mirrored | None:
        """The wrong node nearest the root, by its longest path. So none that uses it is wrong."""
        distance: dict[Value, int] = dict.fromkeys(self.order, 0)
        for node in self._inner:
            for input in node.inputs:
                distance[input] = max(distance[input], distance[node] + 1)
        return min(self.wrong, key=distance.__getitem__, default=None)

    @cached_property
    def edges(self) -> list[AuditedEdge]:
        """The edges into `first`. Only their sum is seen, so if there are several, one at least is wrong."""
        users = [node for node in self._inner if self.first in node.inputs]
        edges = [edge for node in users for edge in self.edges_of(node)]
        return [edge for edge in edges if edge.node.operands[edge.place] is self.first]

    def edges_of(self, node: Mirrored) -> list[AuditedEdge]:
        """Return the edges from a node to its inputs."""
        pairs = zip(_places(node), node.edges())
        return [AuditedEdge(node, place, self.true[node], local) for place, (_, local) in pairs]

    def _keeps_inner_gradients(self) -> bool:
        """Like PyTorch, an engine may pass gradients down to the leaves and keep none on the way."""
        # Gradients reached the leaves if one holds any, other than a leaf that the root alone could have set.
        near = {self.root, *self.root.inputs} if self.root.held else {self.root}
        reached_leaves = any(node.held for node in self.order if not node.op and node not in near)
        below_root = self._inner[1:]
        return not reached_leaves or any(node.held for node in below_root)

    def _is_checked(self, node: Mirrored) -> bool:
        # A constant may do without a gradient, and so may what is made of constants alone.
        originals = [x.original for x in (node, *node.inputs) if isinstance(x, Mirrored)]
        is_wanted = any(getattr(original, "requires_grad", True) for original in originals)
        is_kept = is_wanted and (self._keeps_inner or not node.op)
        return self.has_run and bool(is_kept or node.held) and not math.isnan(self.true[node])

    def _is_right_at(self, node: Mirrored) -> bool:
        error = self._errors[node]
        allowed = error if math.isfinite(error) else 0.0
        return math.isclose(node.held, self.true[node], rel_tol=_TOLERANCE, abs_tol=allowed)

    def _rounding_errors(self) -> dict[Value, float]:
        """Return how far rounding can move each gradient: paths may cancel, and so may 1 − tanh²."""
        errors: dict[Value, float] = dict.fromkeys(self.order, 0.0)
        for node in self._inner:
            least = 1.0 if node.op in _CANCELLING else 0.0
            for input, local in node.edges():
                if not node.op.blocks(local):
                    own = abs(self.true[node]) * max(abs(local), least) * self._rounding
                    errors[input] += errors[node] * abs(local) + own
        return errors

    def _follow_their_kinks(self) -> None:
        """At a kink, as in relu(0), the slope of either side will do. Take the one that their engine took."""
        kinks = [x for x in self._inner if x.op in _KINKED and x.numbers[0] == _corner(x)]
        if not kinks:
            return
        # What is left of each of their gradients, once our slopes have accounted for what its users passed.
        unexplained: dict[Value, float] = {node: node.held for node in self.order}
        for node in self._inner:
            for input, local in node.edges():
                unexplained[input] -= node.held * local
        for node in kinks:
            corner, *rest = node.numbers
            choices: list[Sequence[float]] = [node.given_slopes]
            for side in math.inf, -math.inf:
                just_beside = math.nextafter(corner, side), *rest
                choices.append(node.op.locals(just_beside, node._data, _places(node)))
            for slopes in choices:
                changes = [node.held * (new - old) for new, old in zip(slopes, node.given_slopes)]
                misses = [abs(unexplained[x] - change) for x, change in zip(node.inputs, changes)]
                if all(miss <= _TOLERANCE * abs(node.held) for miss in misses):
                    node.given_slopes = tuple(slopes)
                    break
            else:
                if node.held:
                    node.given_slopes = (math.nan,) * len(node.inputs)
                    node.why_unknown = Reason.AT_A_KINK


def _places(node: Value) -> list[int]:
    """Return the positions of the operands that are nodes."""
    return [place for place, x in enumerate(node.operands) if isinstance(x, Value)]


def _corner(node: Value) -> float:
    """Return the number at which a kinked op's first operand meets the kink."""
    return node.numbers[1] if node.op in (ops.maximum, ops.minimum) else 0.0
