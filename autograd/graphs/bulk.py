"""Working on many Values at once, for the compiler, the optimisers and the views."""

from __future__ import annotations

import gc
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from autograd.engine import Value
from autograd.support.ancestry import clock

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def now() -> float:
    """Return an age above that of every node so far."""
    return next(clock)


def read(values: Iterable[Value]) -> list[float]:
    """Return each Value's number."""
    return [value._data for value in values]


def as_array(numbers: Sequence[float]) -> NDArray[np.float64]:
    """Return the numbers as a read-only array, several times as fast as `np.array` does."""
    import numpy as np

    return np.frombuffer(struct.Struct(f"{len(numbers)}d").pack(*numbers))


def write_grads(values: Sequence[Value], grads: Sequence[float]) -> None:
    """Set each Value's gradient. Ctrl-C does not leave them half set."""
    try:
        for value, grad in zip(values, grads):
            value.grad = grad
    except KeyboardInterrupt:
        write_grads(values, grads)
        raise


def write(values: Sequence[Value], numbers: Sequence[float]) -> None:
    """Set each leaf's number, to a Python float. Ctrl-C does not leave them half set."""
    try:
        for value, number in zip(values, numbers):
            value._data = number
    except KeyboardInterrupt:
        write(values, numbers)
        raise


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the garbage collector, which is slow on graphs and may run any object's `__del__`."""
    collects = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collects:
            gc.enable()
