"""Derivatives that are graphs themselves.

The engine's loop multiplies and adds whatever the nodes hold. Here it is given a shadow of the
graph, whose local derivatives are Values from the table in place of floats. What comes out is a
Value, ready to be drawn, compiled or differentiated again.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from autograd import ops
from autograd.engine import Value
from autograd.support.base import watcher


class Derivative:
    """A derivative, and whether anything reaches it.

    `reached` is True, except while compiling: which edges are blocked then depends on the inputs,
    so it is a condition in the graph.
    """

    __slots__ = ("reached", "value")

    def __init__(self, value: Value | float, reached: Any = True) -> None:
        self.value = value
        self.reached = reached

    def __eq__(self, zero: object) -> bool:
        """An op asks `local == 0` to learn whether an edge is blocked."""
        return self.reached is True and getattr(self.value, "_data", self.value) == zero

    def __mul__(self, other: Derivative) -> Derivative:
        product = _times(self.value, other.value)
        reached = self.reached & other.reached
        return Derivative(product if reached is True else ops.where(reached, product, 0.0), reached)

    def __add__(self, other: Derivative) -> Derivative:
        return Derivative(self.value + other.value, self.reached | other.reached)

    def __radd__(self, zero: float) -> Derivative:
        """A gradient starts as the number 0, and its first term takes that place."""
        return self


def _times(a: Value | float, b: Value | float) -> Value | float:
    """Return a × b, with no node for a factor that is the plain number 1."""
    if type(a) is float and a == 1:
        return b
    if type(b) is float and b == 1:
        return a
    return a * b


class Shadow:
    """Stands for one node in the engine's loop."""

    __slots__ = ("_edges", "_node", "_shadows", "grad", "op", "reached")

    def __init__(self, node: Value, shadows: dict[Value, Shadow]) -> None:
        self.op = node.op
        self.grad: Any = 0.0
        self._node = node
        self._shadows = shadows
        self._edges: list[tuple[Shadow, Derivative]] | None = None

    def edges(self) -> list[tuple[Shadow, Derivative]]:
        """Return the shadows of the inputs that lead to a variable, each with its local derivative."""
        if self._edges is None:
            node = self._node
            shadows = self._shadows
            operands = node.operands
            wanted = [i for i, x in enumerate(operands) if type(x) is not float and x in shadows]
            self._edges = []
            if wanted and node.op is not None:
                undecided = node.op.selects and watcher.get() is not None
                for i, local in zip(wanted, node.op.locals(operands, node, wanted)):
                    reached = local != 0 if undecided and isinstance(local, Value) else True
                    self._edges.append((shadows[operands[i]], Derivative(local, reached)))
        return self._edges


def cast_shadows(variables: Iterable[Value], order: Sequence[Value]) -> dict[Value, Shadow]:
    """Return a shadow for each variable, and for each node of `order` that depends on one."""
    shadows: dict[Value, Shadow] = {}
    for variable in variables:
        shadows[variable] = Shadow(variable, shadows)
    for node in order:
        if node not in shadows and not shadows.keys().isdisjoint(node.inputs):
            shadows[node] = Shadow(node, shadows)
    return shadows
