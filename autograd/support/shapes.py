"""Taking a number, a nested list or an array apart into a flat list, and putting it together again."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from autograd.engine import Value
from autograd.support.floats import is_number

Shape = tuple[int, ...]

_FLAT = float, int, Value


def flatten(x: Any, name: str) -> tuple[list[Any], Shape]:
    """Return x's numbers or Values, and its shape.

    >>> flatten([[1, 2], [3, 4]], "x")
    ([1, 2, 3, 4], (2, 2))
    """
    if type(x) is list and x and type(x[0]) in _FLAT:  # the usual case, quickly
        return x.copy(), (len(x),)
    if isinstance(x, Value) or is_number(x):
        return [x], ()
    if hasattr(x, "__array__"):
        array = x.__array__()
        return array.ravel().tolist(), array.shape
    if not isinstance(x, list | tuple | range):
        raise TypeError(f"{name} must be a number, a Value or a sequence of them, but is {x!r:.60}.")
    if not x or not hasattr(x[0], "__len__"):
        return list(x), (len(x),)
    parts = [flatten(part, name) for part in x]
    if any(shape != parts[0][1] for _, shape in parts):
        raise ValueError(f"{name} has parts of different shapes: {sorted({shape for _, shape in parts})}.")
    return [item for items, _ in parts for item in items], (len(x), *parts[0][1])


def unflatten(items: list[Any], shape: Shape, as_array: bool) -> Any:
    """Return the items in this shape, as an array or as nested lists."""
    if not shape:
        return items[0]
    if as_array:
        import numpy as np

        return np.array(items, dtype=object if items and isinstance(items[0], Value) else float).reshape(
            shape
        )
    if len(shape) == 1:
        return list(items)
    size = len(items) // max(shape[0], 1)
    return [unflatten(items[i * size : (i + 1) * size], shape[1:], False) for i in range(shape[0])]


def holds_values(items: Iterable[Any]) -> bool:
    """Say whether any item is a Value, or a list, dict or array with one in it."""
    for item in items:
        if type(item) is float or type(item) is int:
            continue
        if isinstance(item, Value) or (isinstance(item, list | tuple) and holds_values(item)):
            return True
        if isinstance(item, dict) and holds_values(item.values()):
            return True
        if getattr(item, "dtype", None) == "O" and holds_values(item.__array__().flat):
            return True
    return False
