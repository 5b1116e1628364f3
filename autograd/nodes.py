"""Reading and writing many nodes at once, for the views, the compiler and the optimisers."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from autograd.engine import UNREACHED, Value, _clock

# Two threads may look at graphs that share their parameters.
_borrowing = threading.RLock()


def now() -> float:
    """Return a time after that of every node so far."""
    return next(_clock)


def changed_since(leaf: Value, user: Value) -> bool:
    """Say whether `leaf.data` was set after `user` was computed from it."""
    return leaf.op is None and leaf._time > user._time


def read(values: Iterable[Value]) -> list[float]:
    """Return each Value's number."""
    return [value._data for value in values]


def write(values: Sequence[Value], numbers: Sequence[Any]) -> None:
    """Set each leaf's number, to a Python float. Ctrl-C does not leave them half set."""
    time = now()
    try:
        for value, number in zip(values, numbers):
            value._data = number
            value._time = time
    except KeyboardInterrupt:
        write(values, numbers)
        raise


@contextmanager
def borrowed_grads(nodes: Sequence[Value]) -> Iterator[None]:
    """Clear these nodes' gradients for a pass of our own, and put them back afterwards."""
    with _borrowing:
        saved = [node.grad for node in nodes]
        try:
            for node in nodes:
                node.grad = UNREACHED
            yield
        finally:
            for node, grad in zip(nodes, saved):
                node.grad = grad
