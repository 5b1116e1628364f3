"""Somewhere that holds something: how to see whether it still does, and how to put that back.

Each function at the end makes the `WatchedPlace` for one kind of holder. snapshot.py chooses among them.
"""

from __future__ import annotations

import inspect
import operator
import weakref
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.stored import Stored

#: The types that cannot change inside, and hold nothing that can.
ATOMS = {int, float, complex, bool, str, bytes, range, type(None), *np.sctypeDict.values()} - {np.void}
#: What a variable holds while it does not exist.
ABSENT = object()


@dataclass(eq=False)
class WatchedPlace:
    """`read()` gives what is there, `was` is what it gave at first, and `write(was)` puts that back."""

    name: str
    address: Hashable  # the same in every snapshot
    read: Callable[[], Any]
    write: Callable[[Any], object] | None = None
    is_variable: bool = False  # A variable holds one object. For any other place, `read` makes a copy.
    #: If `sized` is given, the place is unchanged while that keeps its length and `contents` their items.
    sized: Collection[object] | None = None
    contents: tuple[Collection[object], ...] = ()

    def __post_init__(self) -> None:
        self.was = self.read()

    def has_changed(self) -> bool:
        try:
            return not _same(self.read(), self.was)
        except (ValueError, ReferenceError):  # The variable or its holder is gone.
            return True

    def restore(self) -> None:
        if self.write is not None and self.has_changed():
            self.write(self.was)

    def size(self) -> int:
        """Return roughly how many bytes each check goes through."""
        if self.is_variable:
            return 0
        parts = self.was if type(self.was) is tuple else (self.was,)
        return sum(len(part) if type(part) is bytes else 8 for part in parts)


def _same(a: Any, b: Any) -> bool:
    """Say whether code would do the same with either. Only what cannot change inside is compared by value."""
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if type(a) is tuple:
        return len(a) == len(b) and (all(map(operator.is_, a, b)) or all(map(_same, a, b)))
    if isinstance(a, float):
        return repr(a) == repr(b)  # This tells 0.0 from −0.0.
    if type(a) is Stored:  # To use either is an error.
        return True
    return type(a) in ATOMS and bool(a == b)


def quick_test(places: list[WatchedPlace]) -> Callable[[], bool]:
    """Return a test that is true if all hold the very objects that they hold now. Its loops run in C."""
    variables = [place.read for place in places if place.is_variable]
    sized = [place.sized for place in places if place.sized is not None]
    contents = [items for place in places for items in place.contents]
    copies = [place for place in places if not place.is_variable and place.sized is None]
    old_sizes = [*map(len, sized)]
    old_items = [*map(operator.call, variables), *chain(*contents)]

    def test() -> bool:
        items: Iterable[object] = map(operator.call, variables)
        if contents:
            items = reduce(operator.iadd, contents, [*items])  # Append each, faster than `chain`.
        if [*map(len, sized)] != old_sizes or not all(map(operator.is_, items, old_items)):
            return False
        return not (copies and any(map(WatchedPlace.has_changed, copies)))

    return test


def entry(name: str, owner: dict[str, object] | type, key: str) -> WatchedPlace:
    """Return the place of a global, or of an attribute in an object's dict or in a class."""
    entries = vars(owner) if isinstance(owner, type) else owner
    read = partial(entries.get, key, ABSENT)
    return WatchedPlace(name, (id(owner), key), read, partial(_assign, owner, key), is_variable=True)


def attribute(name: str, owner: object, key: str) -> WatchedPlace:
    """Return the place of an attribute that is in no dict. It does not keep the owner alive."""
    address = id(owner), key
    with suppress(TypeError):
        owner = weakref.proxy(owner)
    read = partial(getattr, owner, key, ABSENT)
    return WatchedPlace(name, address, read, partial(_assign, owner, key), is_variable=True)


def _assign(owner: object, key: str, held: object) -> None:
    if type(owner) is dict and held is ABSENT:
        del owner[key]
    elif type(owner) is dict:
        owner[key] = held
    elif held is ABSENT:
        delattr(owner, key)
    else:
        setattr(owner, key, held)


def new_names(
    name: str, owner: dict[str, object] | type, counted: Callable[[set[str]], list[str]]
) -> WatchedPlace:
    """Return the place of the attributes that an object's dict or a class gains, if they are `counted`."""
    entries = vars(owner) if isinstance(owner, type) else owner
    before = set(entries)

    def read() -> tuple[str, ...]:
        gained = entries.keys() - before
        special_methods = [key for key in gained if key.startswith("__") and callable(entries[key])]
        return tuple({*counted(gained), *special_methods})

    def remove(_: object) -> None:
        for key in read():
            _assign(owner, key, ABSENT)

    return WatchedPlace(name, (id(owner), "new names"), read, remove, sized=entries)


def container(
    name: str, thing: list[object] | set[object] | deque[object] | dict[object, object]
) -> WatchedPlace:
    """Return the place of a container's items. For a dict those are its keys, and then its values."""
    contents = (thing.keys(), thing.values()) if isinstance(thing, dict) else (thing,)

    def refill(was: tuple[object, ...]) -> None:
        thing.clear()
        if isinstance(thing, dict):
            for key, held in zip(was, was[len(was) // 2 :]):
                thing[key] = held
        elif isinstance(thing, set):
            thing.update(was)
        else:
            thing.extend(was)

    return WatchedPlace(
        name, id(thing), lambda: tuple(chain(*contents)), refill, sized=thing, contents=contents
    )


def iterator(name: str, thing: object) -> WatchedPlace:
    """Return a place that always counts as changed, unless it is a generator that has never been started."""

    def read() -> object:
        is_unstarted = inspect.isgenerator(thing) and inspect.getgeneratorstate(thing) == inspect.GEN_CREATED
        return True if is_unstarted else object()

    return WatchedPlace(f"the iterator {name}", id(thing), read)


def array(name: str, thing: NDArray[Any]) -> WatchedPlace:
    """Return the place of an array's items, which are followed by its shape and its type."""

    def read() -> tuple[object, ...]:
        items = thing.flat if thing.dtype == object else [thing.tobytes()]
        return *items, thing.shape, thing.dtype.str

    def refill(was: tuple[Any, ...]) -> None:
        *items, shape, kind = was
        if (shape, kind) == (thing.shape, thing.dtype.str) and thing.flags.writeable:
            flat = np.fromiter(items, object) if thing.dtype == object else np.frombuffer(items[0], kind)
            thing.flat[:] = flat

    return WatchedPlace(name, id(thing), read, refill)
