"""Reading and writing many nodes at once, for the views, the compiler and the optimisers."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from typing import Any

from autograd.engine import UNREACHED, Value, _clock

# Two threads may look at graphs that share their parameters.
_borrowing = threading.RLock()


def now() -> float:
    """Return a time after that of every node so far."""
    return next(_clock)


def changed_since(leaf: Value, user: Value) -> bool:
    """Say whether `leaf.data` was set after `user` was computed from it."""
    return leaf.op is None and leaf.age > user.age


def read(values: Iterable[Value]) -> list[float]:
    """Return each Value's number."""
    return [value._data for value in values]


def write(values: Sequence[Value], numbers: Sequence[Any]) -> None:
    """Set each leaf's number, to a Python float. Ctrl-C does not leave them half set."""
    time = now()
    try:
        for value, number in zip(values, numbers):
            value._data = number
            value.age = time
    except KeyboardInterrupt:
        write(values, numbers)
        raise


class borrowed_grads:
    """Clears these nodes' gradients for a pass of our own, and puts them back afterwards.

    It is a class because a generator would take longer than the gradient of a small function.
    """

    __slots__ = ("_nodes", "_saved")

    def __init__(self, nodes: Sequence[Value]) -> None:
        self._nodes = nodes
        self._saved: list[float] = []

    def __enter__(self) -> None:
        _borrowing.acquire()
        try:
            self._saved = [node.grad for node in self._nodes]
            for node in self._nodes:
                node.grad = UNREACHED
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            for node, grad in zip(self._nodes, self._saved):
                node.grad = grad
        finally:
            _borrowing.release()
