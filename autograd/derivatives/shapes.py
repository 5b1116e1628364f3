"""Taking numbers, arrays, lists, tuples and dicts apart into flat lists, and putting them together again.

transforms.py and the compiler both work on flat lists of numbers. In {"w": [[1, 2], [3, 4]], "b": 5} there
are two *pieces*, the list of lists and the 5, and the dict around them is the *frame*. A piece that is a
list of numbers, or a list of such lists of one length, is a *table*.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, product, repeat
from math import prod
from numbers import Real
from typing import Any, NamedTuple

from autograd.engine import Value
from autograd.support.floats import is_number

Shape = tuple[int, ...]
#: The keys and indexes that lead to a piece or a number, such as ("w", 0, 1).
KeyPath = tuple[Hashable, ...]
#: The containers around some pieces: None for a piece, or else (type, keys, the frame of each item).
Frame = tuple[Any, ...] | None
#: (path, piece, its numbers, its shape, their types). Except for a table, the last three are None, (), None.
Piece = tuple[KeyPath, Any, Any, Shape, set[type] | None]
#: Where a piece is, its shape, and whether it is an array.
PieceShape = tuple[KeyPath, Shape, bool]

_DEEPEST = 32


def split_into_pieces(x: Any, pieces: list[Piece], path: KeyPath = (), mixed: bool = True) -> Frame:
    """Add x's pieces to the list, and return the frame around them.

    A table stays in one piece. Unless `mixed`, its numbers must all be of one type for that.
    """
    kind = type(x)
    if kind is list:
        items = x
        shape = [len(x)]
        kinds = set(map(type, items))
        # Go down a level for as long as the items are lists of one length.
        while kinds == {list} and len(shape) < _DEEPEST:
            sizes = set(map(len, items))
            if len(sizes) > 1:
                break
            shape += sizes
            items = list(chain.from_iterable(items))
            kinds = set(map(type, items))
        if (mixed or len(kinds) < 2) and all(map(_is_scalar, kinds)):
            pieces.append((path, x, items, tuple(shape), kinds))
            return None
    elif kind is not dict and kind is not tuple and not (isinstance(x, tuple) and hasattr(x, "_make")):
        # It is no container that we open. Of the subclasses of tuple, we open only named tuples.
        pieces.append((path, x, None, (), None))
        return None
    if len(path) > _DEEPEST:
        raise ValueError(f"These lists or dicts are nested more than {_DEEPEST} deep. Does one hold itself?")
    entries = x.items() if kind is dict else enumerate(x)
    frames = [split_into_pieces(item, pieces, (*path, key), mixed) for key, item in entries]
    return kind, tuple(x) if kind is dict else None, *frames


def join(frame: Frame, pieces: Iterator[Any]) -> Any:
    """Return the frame with these pieces in it."""
    if frame is None:
        return next(pieces)
    kind, keys, *frames = frame
    items = [join(inner, pieces) for inner in frames]
    if kind is dict:
        return dict(zip(keys, items))
    return kind(items) if kind in (list, tuple) else kind._make(items)


@lru_cache(maxsize=64)
def _is_scalar(kind: type) -> bool:
    return issubclass(kind, Real | Value)


class Structure(NamedTuple):
    """All that there is to a structure of numbers, except the numbers."""

    frame: Frame
    blocks: Sequence[PieceShape]

    @staticmethod
    def block(shape: Shape, as_array: bool) -> Structure:
        return Structure(None, (((), shape, as_array),))

    @property
    def shape(self) -> Shape | None:
        """The shape that it would have as one array, or None if it is ragged or has a dict."""
        return self.blocks[0][1] if self.frame is None else _shape(self.frame, iter(self.blocks))

    @property
    def has_arrays(self) -> bool:
        return any(as_array for _, _, as_array in self.blocks)

    def fill(self, items: Sequence[Value | float], arrays: bool = True) -> Any:
        """Return the structure with these items as its numbers. Without `arrays`, each becomes lists."""
        if self.frame is None:
            _, shape, as_array = self.blocks[0]
            return unflatten(items, shape, as_array and arrays)
        rest = iter(items)
        pieces = (
            unflatten(list(islice(rest, prod(shape))), shape, as_array and arrays)
            for _, shape, as_array in self.blocks
        )
        return join(self.frame, pieces)

    def paths(self) -> list[KeyPath]:
        """Return the keys and indexes that lead to each number."""
        return [(*path, *at) for path, shape, _ in self.blocks for at in product(*map(range, shape))]


def _shape(frame: Frame, blocks: Iterator[PieceShape]) -> Shape | None:
    if frame is None:
        _, shape, _ = next(blocks)
        return shape
    kind, _, *frames = frame
    shapes = {_shape(inner, blocks) for inner in frames}
    if kind is dict or len(shapes) > 1:
        return None
    shared = shapes.pop() if shapes else ()
    return None if shared is None else (len(frames), *shared)


def take_apart(x: Any, name: str) -> tuple[list[Value | float], Structure]:
    """Return x's numbers or Values, and its structure.

    >>> items, form = take_apart({"w": [[1, 2], [3]], "b": 4}, "x")
    >>> items, form.fill([5, 6, 7, 8])
    ([1, 2, 3, 4], {'w': [[5, 6], [7]], 'b': 8})
    """
    if type(x) is float or type(x) is Value:
        return [x], NUMBER
    if type(x) is list and {float}.issuperset(map(type, x)):  # the usual, quickly
        return x.copy(), _row(len(x))
    pieces: list[Piece] = []
    frame = split_into_pieces(x, pieces)
    found: list[Value | float] = []
    blocks = []
    for path, piece, items, shape, _ in pieces:
        as_array = False
        if items is None:
            items, shape, as_array = numbers_in(piece, name, path)
        found += items
        blocks.append((path, shape, as_array))
    return found, Structure(frame, blocks)


def numbers_in(piece: Any, name: str, path: KeyPath) -> tuple[list[Value | float], Shape, bool]:
    """Return the numbers of a piece that is no table, its shape, and whether it is an array."""
    if isinstance(piece, Value) or is_number(piece):
        return [piece], (), False
    if hasattr(piece, "__array__"):
        array = piece.__array__()
        return array.ravel().tolist(), array.shape, hasattr(piece, "shape") and array.ndim > 0
    if isinstance(piece, list | tuple | range):
        items, shape = flatten(list(piece), name)
        return items, shape, False
    place = name + "".join(f"[{key!r}]" for key in path)
    raise TypeError(
        f"{place} must be a number, a Value, or an array, a list or a dict of them, but is {piece!r:.60}."
    )


NUMBER = Structure.block((), False)


@lru_cache(maxsize=64)
def _row(size: int) -> Structure:
    return Structure.block((size,), False)


def flatten(x: Any, name: str) -> tuple[list[Value | float], Shape]:
    """Return the numbers or Values of something that could be one array, and its shape.

    >>> flatten([[1, 2], [3, 4]], "x")
    ([1, 2, 3, 4], (2, 2))
    """
    if isinstance(x, dict):
        raise TypeError(f"{name} must be a number, a Value or a sequence of them, but is {x!r:.60}.")
    items, form = take_apart(x, name)
    shape = form.shape
    if shape is None:
        shapes = sorted({part for _, part, _ in form.blocks})
        raise ValueError(f"{name} has parts of different shapes: {shapes}.")
    return items, shape


def as_point(x: Any) -> Any:
    """Return a tuple of numbers as a list, which is how a function receives its point."""
    return list(x) if type(x) is tuple and all(map(_is_scalar, map(type, x))) else x


def take_result(result: Any, as_array: bool) -> tuple[list[Value | float], Structure]:
    """Take a function's result apart. Rows of one length become lists, or if `as_array` one array."""
    items, form = take_apart(result, "The function's result")
    shape = form.shape
    if shape and (as_array or not form.has_arrays):
        form = Structure.block(shape, as_array)
    return items, form


def unflatten(items: Sequence[Value | float], shape: Shape, as_array: bool) -> Any:
    """Return the items in this shape, as an array or as nested lists."""
    if not shape:
        return items[0]
    if as_array:
        import numpy as np

        kind = object if any(map(isinstance, items, repeat(Value))) else float
        return np.array(items, dtype=kind).reshape(shape)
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
