"""Looking at a whole graph: its order, and a backward pass that leaves every `.grad` as it was."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from autograd import ops
from autograd.engine import Value, propagate
from autograd.support.steps import Step

# `own_pass` borrows each node's `grad`. It holds this meanwhile, as two threads' graphs may share nodes.
_borrowing = threading.RLock()


def leaves_and_nodes(root: Value, since: float = 0.0) -> tuple[list[Value], list[Value]]:
    """Return the leaves that `root` was computed from, and its other nodes, each after its inputs.

    Nodes older than `since` count as leaves.
    """
    leaves = []
    nodes = []
    found = [root]
    seen = {root}
    for node in found:
        if node.op is None or node.age < since:
            leaves.append(node)
            continue
        nodes.append(node)
        for x in node.operands:
            if type(x) is not float and x not in seen:
                seen.add(x)
                found.append(x)
    return leaves, sorted(nodes, key=attrgetter("age"))


def topological_order(root: Value, since: float = 0.0) -> list[Value]:
    """Return the nodes that `root` depends on, each one after all of its inputs.

    The leaves come first, oldest first. Nodes older than `since` are not looked into.
    """
    leaves, nodes = leaves_and_nodes(root, since)
    return sorted(leaves, key=attrgetter("age")) + nodes


def one_root(outputs: Iterable[Value | float]) -> Value:
    """Return a node whose inputs are the Values among these outputs, to walk their graphs as one."""
    root = Value(0.0)
    root.op = ops.total
    root.operands = tuple([y for y in outputs if isinstance(y, Value)])
    return root


def computed_from(start: Value, order: Iterable[Value]) -> set[Value]:
    """Return `start`, and each node of a topological order that depends on it."""
    found = {start}
    for node in order:
        if not found.isdisjoint(node.inputs):
            found.add(node)
    return found


def edited_inputs(node: Value) -> list[Value]:
    """Return the inputs whose `.data` has been set to another number since this node was made."""
    pairs = zip(node.operands, node.numbers)
    return [x for x, was in pairs if isinstance(x, Value) and x._data is not was and x._data != was]


def forward_numbers(order: Sequence[Value]) -> dict[Value, float]:
    """Return the number that each node held when it was first used, whatever its `.data` is now."""
    numbers = {node: node._data for node in order}
    for node in reversed(order):
        for x, number in zip(node.operands, node.numbers):
            if isinstance(x, Value):
                numbers[x] = number
    return numbers


class own_pass:
    """Within this, the nodes hold the gradients of a fresh pass from `root`. Afterwards they get theirs back.

    `nodes` are those whose edges it takes, in order, and `leaves` any others that it may touch. With no
    root it only clears them. It is a class because a generator would take longer than a small gradient.
    """

    __slots__ = ("_all", "_grads", "_pass", "_reached")

    def __init__(
        self,
        root: Value | None,
        leaves: Sequence[Value],
        nodes: Sequence[Value] = (),
        on_step: Callable[[Step], object] | None = None,
    ) -> None:
        self._all = [*leaves, *nodes]
        self._pass = root, nodes, on_step
        self._grads: list[float] = []
        self._reached: list[bool | None] = []

    def __enter__(self) -> None:
        root, nodes, on_step = self._pass
        _borrowing.acquire()
        try:
            self._grads = [node.grad for node in self._all]
            self._reached = [node.reached for node in self._all]
            for node in self._all:
                node.grad = 0.0
            if root is not None:
                root.grad = 1.0
                propagate(root, nodes, on_step)
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            for node, grad, reached in zip(self._all, self._grads, self._reached):
                node.grad = grad
                node.reached = reached
        finally:
            _borrowing.release()


def gradients(order: Sequence[Value], on_step: Callable[[Step], object] | None = None) -> list[float]:
    """Return each node's gradient from a fresh pass, given the root's topological order."""
    with own_pass(order[-1], (), order, on_step):
        return [node.grad for node in order]
