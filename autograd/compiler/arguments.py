"""The arguments of a compiled call: which numbers are the program's inputs, and what its trace fixes.

An *input* may differ from call to call of one program. Whatever is *fixed*, such as a length, a text or an
int that the code uses as an index, is part of the call's *key*, and function.py keeps a program for each key.
derivatives/shapes.py says what pieces and frames are.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.runtime.program import Floats
from autograd.compiler.tracing import CompileError
from autograd.compiler.watching.snapshot import Snapshot
from autograd.compiler.whole_numbers import EXACT, Limits, limits_of
from autograd.derivatives.shapes import (
    KeyPath,
    Piece,
    Structure,
    as_point,
    holds_values,
    join,
    numbers_in,
    split_into_pieces,
    take_apart,
    unflatten,
)
from autograd.engine import Value
from autograd.support.base import watcher
from autograd.support.floats import number

#: The sorts of input. Python's ints in the first argument are coordinates of a point, and count as floats.
FLOATS, WHOLE, COORDINATES = range(3)


class InputGroup(NamedTuple):
    """Inputs that are fixed together, or not at all."""

    sort: int
    argument: Hashable  # its position or its keyword
    keys: KeyPath  # those of any dicts on the way


#: With up to this many groups of one sort, `with_more_fixed` tries each group alone before all together.
TRIED_ALONE = 6

#: One piece's part of the key: a description, an object's id, or None for a piece with Values in it.
_PieceKey = tuple[Hashable | type, ...] | int | None

#: `probes` sets each of this many inputs to 0 in turn.
_ZEROED_ALONE = 8

#: Arguments of these types cannot change inside, so a program made for one holds for any that equals it.
_PLAIN = type(None), bool, int, str, bytes, range
_FLOATS = float, np.floating
_NUMPYS_WHOLE = np.integer, np.bool_
_ONLY_FLOATS = {float}


class EditedArgumentError(CompileError):
    """It is no use to try such code again with more of its arguments fixed."""


class _Input(NamedTuple):
    """A piece whose numbers are inputs."""

    place: int  # among the pieces
    path: KeyPath
    sort: int
    numbers: Any
    shape: tuple[int, ...]
    as_array: bool
    kind: Any  # the type of each number, as the code gets it

    @property
    def group(self) -> InputGroup:
        keys = tuple([key for key in self.path[1:] if type(key) is not int])
        return InputGroup(self.sort, self.path[0], keys)


class Arguments:
    """The arguments of one call. One program serves all calls that have the same `key`.

    The groups in `fixed` go into the key, for a function that needs them as plain numbers. With
    `gradient`, all of the first argument is floats.
    """

    has_values = False
    objects: Sequence[Any] = ()  # These are watched, as what f closes over is.
    constants: Sequence[object] = ()  # the part of the key that is for ints, text and objects
    _inputs: list[_Input] | None = None
    key: tuple[Hashable, ...]

    def __init__(
        self,
        x: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        fixed: frozenset[InputGroup],
        gradient: bool,
    ) -> None:
        self.given = x, args, kwargs
        self.fixed = fixed
        self._gradient = gradient
        # Arrays alone, as from SciPy or a training loop, need not be taken apart.
        if type(x) is np.ndarray and x.dtype.kind == "f" and not kwargs:
            self.key = gradient, x.shape
            if not args:
                return
            if not fixed and all(type(y) is np.ndarray and y.dtype.kind in "biuf" for y in args):
                self.key += tuple([(y.shape, y.dtype) for y in args])
                return
        self.key = self._sort()

    def _sort(self) -> tuple[Hashable, ...]:
        """Take the arguments apart, and return their key."""
        x, args, kwargs = self.given
        pieces: list[Piece] = []
        frames = [split_into_pieces(as_point(x), pieces, (0,))]
        for name, argument in [*enumerate(args, 1), *kwargs.items()] if kwargs else enumerate(args, 1):
            frames.append(split_into_pieces(argument, pieces, (name,), mixed=False))
        self._frames = frames
        self._pieces = pieces
        self._inputs = []
        self._held: list[_Input] = []  # the pieces that would be inputs, but are in `fixed`
        return self._gradient, *frames, *kwargs, *map(self._key, range(len(pieces)), pieces)

    def _key(self, place: int, piece: Piece) -> _PieceKey:
        """Decide whether a piece is an input, note it if so, and return its part of the key."""
        path, x, numbers, shape, kinds = piece
        is_first = path[0] == 0
        as_array = False
        kind: Any
        if type(x) is np.ndarray and x.dtype.kind in "biuf":  # bools, signed or unsigned ints, or floats
            numbers = x.ravel()
            shape = x.shape
            kind = x.dtype.type
            as_array = x.ndim > 0
        elif kinds is None:
            numbers = (x,)
            kind = type(x)
        elif kinds <= _ONLY_FLOATS:
            kind = float
        else:
            kind = next(iter(kinds)) if len(kinds) == 1 else object

        # Floats are always inputs. So are the first argument's other numbers, as coordinates. Elsewhere,
        # whole numbers are inputs if they are NumPy's or in a list. The rest goes into the key.
        if issubclass(kind, _FLOATS):
            sort = FLOATS
            kind = float if is_first or kind is float else np.float64
        elif holds_values([x]):
            self.has_values = True
            return None
        elif _is_another_librarys_array(kind) and not (is_first and self._gradient):
            return self._constant(x)
        elif is_first and (self._gradient or not issubclass(kind, _NUMPYS_WHOLE)):
            is_in_dict = any(type(key) is not int for key in path)
            if is_in_dict and not self._gradient and not _has_numbers(x, kinds):
                return self._constant(x)  # a setting in a dict
            if kinds is None:
                numbers, shape, as_array = _numbers_in(x, path)
            sort = COORDINATES
            kind = float
            numbers = [*map(number, numbers)]
        elif issubclass(kind, _NUMPYS_WHOLE) or (
            issubclass(kind, int) and kinds is not None and max(map(abs, numbers)) < EXACT
        ):
            sort = WHOLE
        else:
            return self._constant(x) if kinds is None else (kind, shape, *numbers)

        found = _Input(place, path, sort, numbers, shape, as_array, kind)
        if self.fixed and found.group in self.fixed and not (is_first and self._gradient):
            self._held.append(found)
            return shape, as_array, kind, type(x), repr(x) if kinds else np.asarray(numbers).tobytes()
        self._inputs.append(found)  # type: ignore[union-attr]
        return shape, as_array, kind

    def _constant(self, x: Any) -> _PieceKey:
        """Return the key of something that is no input: its value if that cannot change, or else its id."""
        key: _PieceKey
        if isinstance(x, _PLAIN):
            key = type(x), x
        else:
            self.objects = [*self.objects, x]
            key = (id(x.__self__), id(x.__func__)) if type(x) is MethodType else id(x)
        self.constants = [*self.constants, key]
        return key

    def inputs(self) -> Floats:
        """Return the numbers for the program, as a flat array."""
        if self._inputs is None:
            x, args, _ = self.given
            if args:
                return np.concatenate((x, *args), axis=None, dtype=float)
            flat: Floats = x if x.ndim == 1 else x.ravel()
            return flat
        if len(self._inputs) == 1:
            return np.asarray(self._inputs[0].numbers, float)
        return np.concatenate([each.numbers for each in self._inputs] or [()], dtype=float)

    # The rest is for tracing, and need not be quick.

    @property
    def _each(self) -> list[_Input]:
        if self._inputs is None:
            self._sort()
        return self._inputs or []

    @property
    def size(self) -> int:
        """How many of the inputs are the first argument's."""
        return sum(len(each.numbers) for each in self._each if each.path[0] == 0)

    def point_form(self) -> Structure:
        return take_apart(as_point(self.given[0]), "x")[1]

    def has_arrays(self) -> bool:
        """Say whether, run eagerly, the code gets any of NumPy's numbers."""
        return any(each.as_array or issubclass(each.kind, np.generic) for each in self._each)

    def limits(self) -> dict[int, Limits]:
        """Return the range of each input that is a whole number, by its place among the inputs."""
        limits: dict[int, Limits] = {}
        start = 0
        for each in self._each:
            if each.sort == WHOLE:
                limits |= dict.fromkeys(range(start, start + len(each.numbers)), limits_of(each.kind))
            start += len(each.numbers)
        return limits

    def with_inputs(
        self, inputs: Sequence[Any], on_values: bool, as_given: bool = False
    ) -> tuple[list[Any], dict[str, Any]]:
        """Return the arguments and keywords with these inputs in them: stand-ins, or else plain numbers.

        With `on_values`, the first argument's plain numbers become Values. With `as_given`, only the
        first argument's floats are put in.
        """
        found = self._each
        rest = iter(inputs)
        pieces = [piece[1] for piece in self._pieces]
        for each in found:
            items = list(islice(rest, len(each.numbers)))
            as_array = each.as_array
            plain = not items or type(items[0]) is float  # Otherwise they are stand-ins, and go in as such.
            if plain and on_values and each.path[0] == 0:
                items = [*map(Value, items)]
            elif as_given and (each.path[0] != 0 or each.sort == WHOLE):
                continue  # The caller's own object stays.
            elif plain and each.sort == WHOLE and as_array:
                pieces[each.place] = np.array(items).astype(each.kind).reshape(each.shape)
                continue
            elif plain and each.kind is not float:
                items = [*map(each.kind, items)]  # Each float turns back into the type that it was given as.
            pieces[each.place] = unflatten(items, each.shape, as_array)
        filled = iter(pieces)
        _, args, kwargs = self.given
        whole = [join(frame, filled) for frame in self._frames]
        return whole[: len(args) + 1], dict(zip(kwargs, whole[len(args) + 1 :]))

    @contextmanager
    def unedited(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Iterator[None]:
        """Refuse code that edits the lists, dicts or arrays that `with_inputs` gave it."""
        # A run on plain numbers gets copies of all but the fixed arguments, so an edit does no harm there,
        # and the trace that follows will find it.
        is_watched = watcher.get() is not None or self.fixed
        places = Snapshot([*args, *kwargs.values()], without=self.objects).places if is_watched else []
        try:
            yield
        finally:
            edited = [place for place in places if place.has_changed()]
            for place in edited:
                place.restore()
        if edited:
            raise EditedArgumentError(
                "The code edits one of its arguments, as `w -= step` does, and compiled code would not. "
                "Return the new numbers instead, or work on a copy."
            )

    def probes(self) -> Iterator[list[float]]:
        """Yield other inputs at which to check a trace: zeros, and unalike numbers of either sign."""
        point = self.inputs().astype(float)
        whole = np.array([*self.limits()], int)
        places = np.arange(len(point))
        yield [0.0] * len(point)
        for turn, size in enumerate([1.5, -2.5], 1):
            probe = point * size + size * np.cos(places)
            # A label or a token has its range, so whole numbers stay as given or become 1: those at even
            # places on the first turn, and those at odd places on the second.
            probe[whole] = np.where(whole % 2 == turn - 1, 1.0, point[whole])
            yield probe.tolist()
        if len(point) == 1:
            return
        for i in range(min(len(point), _ZEROED_ALONE)):
            yield np.where(places == i, 0.0, point).tolist()

    def with_more_fixed(self) -> Iterator[Arguments]:
        """Yield the same arguments with more of them fixed, the least first."""
        groups = list(dict.fromkeys(each.group for each in self._each))
        whole = [group for group in groups if group.sort == WHOLE]
        if not self._gradient:  # An int under a dict's key may be a setting.
            whole += [group for group in groups if group.sort == COORDINATES and group.keys]
        floats = [group for group in groups if group.sort == FLOATS and group.argument != 0]
        choices: list[list[InputGroup]] = []
        for some in whole, floats:
            if len(some) <= TRIED_ALONE:
                choices += [[group] for group in some]
            choices.append(some)
        for choice in dict.fromkeys(map(frozenset, [*choices, whole + floats])):
            if choice:
                yield Arguments(*self.given, self.fixed | choice, self._gradient)

    def fixed_name(self) -> str:
        """Name an argument that is fixed because the code needs it as plain numbers, if there is one."""
        if self._inputs is None or not self._held:
            return ""
        name = self._held[0].path[0]
        return f"argument {name + 1}" if type(name) is int else str(name)


def _is_another_librarys_array(kind: type) -> bool:
    """No array can stand for these: a DataFrame's x[0] is a column, and a Series has labels."""
    is_table = hasattr(kind, "columns") or hasattr(kind, "__array__")
    return is_table and not issubclass(kind, np.ndarray | np.generic)


def _has_numbers(x: Any, kinds: set[type] | None) -> bool:
    return kinds is not None or (hasattr(x, "__float__") and type(x) is not bool) or hasattr(x, "__array__")


def _numbers_in(x: Any, path: KeyPath) -> tuple[list[Value | float], tuple[int, ...], bool]:
    if isinstance(x, np.ndarray) and hasattr(type(x), "mask"):
        raise CompileError("x is a masked array, and compiled code has no masks. Pass x.filled(…) instead.")
    return numbers_in(x, "x", path[1:])
