"""Somewhere that holds something: how to see whether it still does, and how to put it back."""

from __future__ import annotations

import io
import operator
import pickle
import weakref
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial, reduce
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np

from autograd.engine import Value
from autograd.support.base import watcher

#: The types that cannot change inside, and hold nothing that can.
ATOMS = {int, float, complex, bool, str, bytes, range, type(None), *np.sctypeDict.values()} - {np.void}
ABSENT = object()


class Place:
    """`look()` gives what is there, and `was` is what it gave at first. `put(was)`, if any, puts that back.

    Two snapshots have the same `address` for one place. `live` is the collections that `look` goes through.
    """

    is_variable = False  # A variable holds one object. For any other place, `look` makes a copy.
    live: tuple[Collection[Any], ...] = ()

    def __init__(self, name: str, address: object, look: Callable[[], Any], put: Any = None) -> None:
        self.name = name
        self.address = address
        self.look = look
        self.put = put
        self.was = look()

    def has_changed(self) -> bool:
        try:
            return not _same(self.look(), self.was)
        except (ValueError, ReferenceError):  # The variable or its holder is gone.
            return True

    def size(self) -> int:
        """Return roughly how many bytes each look goes through."""
        if self.is_variable:
            return 0
        parts = self.was if type(self.was) is tuple else (self.was,)
        return sum(len(part) if type(part) is bytes else 8 for part in parts)


def _same(a: Any, b: Any) -> bool:
    """Say whether code would do the same with either. Only what cannot change inside is compared by value."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is tuple:
        return len(a) == len(b) and (all(map(operator.is_, a, b)) or all(map(_same, a, b)))
    return type(a) in ATOMS and bool(a == b)


def quick_test(places: list[Place]) -> Callable[[], bool]:
    """Return a test that is true if all are just as they are now. Its loops are Python's own, in C."""
    variables = {place.address: place.look for place in places if place.is_variable}
    copies = [place for place in places if not place.is_variable and not place.live]
    collections = [live for place in places if not isinstance(place, NewNames) for live in place.live]
    rows = [live for live in collections if _is_row_of_values(live)]
    others = [live for live in collections if not _is_row_of_values(live)]
    sized = [place.live[0] for place in places if place.live and not _is_row_of_values(place.live[0])]
    for space in (place.live[0] for place in places if isinstance(place, NewNames)):
        # A dict that is watched whole, as a neuron's is, takes one loop.
        if type(space) is dict and space and all((id(space), key) in variables for key in space):
            others.append(space.values())
            for key in space:
                del variables[id(space), key]
    looks = list(variables.values())
    old_rows = [*map(list, rows)]
    old_items = [*map(operator.call, looks), *chain(*others)]
    old_sizes = [*map(len, sized)]

    def test() -> bool:
        items: Iterable[Any] = map(operator.call, looks)
        if others:
            items = reduce(operator.iadd, others, [*items])
        if [*map(len, sized)] != old_sizes or not all(map(operator.is_, items, old_items)):
            return False
        if rows and not _are_the_same_values(old_rows, rows):
            return False
        return not (copies and any(map(Place.has_changed, copies)))

    return test


def _is_row_of_values(items: object) -> bool:
    return type(items) is list and set(map(type, items)) == {Value}


_NEVER_EQUAL: Any = SimpleNamespace(compare=lambda op, a, b: False)


def _are_the_same_values(old_rows: list[Any], rows: list[Any]) -> bool:
    """`==` on lists passes over identical items very quickly. It asks about others, and must be told no."""
    token = watcher.set(_NEVER_EQUAL)  # Otherwise a Value would equal the number that has replaced it.
    try:
        return old_rows == rows
    finally:
        watcher.reset(token)


def variable(name: str, address: object, look: Callable[[], Any], put: Any = None) -> Place:
    place = Place(name, address, look, put)
    place.is_variable = True
    return place


def attribute(name: str, holder: Any, key: str) -> Place:
    """Return the place of an attribute that is in no dict. It does not keep the holder alive."""
    address = id(holder), key
    with suppress(TypeError):
        holder = weakref.proxy(holder)
    return variable(name, address, partial(getattr, holder, key, ABSENT), partial(assign, holder, key))


def assign(holder: Any, key: str, held: Any) -> None:
    """Set or remove an entry of a dict, or an attribute of anything else."""
    if type(holder) is dict and held is ABSENT:
        del holder[key]
    elif type(holder) is dict:
        holder[key] = held
    elif held is ABSENT:
        delattr(holder, key)
    else:
        setattr(holder, key, held)


class NewNames(Place):
    """The names that a class or a dict of attributes has gained, as far as they `count`."""

    def __init__(self, name: str, space: Any, counts: Callable[[str], bool]) -> None:
        entries = vars(space) if isinstance(space, type) else space
        before = set(entries)

        def look() -> tuple[str, ...]:
            return tuple(filter(counts, entries.keys() - before))

        def remove(_: object) -> None:
            for key in look():
                assign(space, key, ABSENT)

        super().__init__(name, (id(space), "new names"), look, remove)
        self.live = (entries,)


def container(name: str, thing: Any) -> Place:
    """Return the place of the items of a list, set, deque or dict."""
    live = (thing.keys(), thing.values()) if isinstance(thing, dict) else (thing,)

    def refill(was: tuple[Any, ...]) -> None:
        thing.clear()
        if isinstance(thing, dict):
            for key, held in zip(was, was[len(was) // 2 :]):
                thing[key] = held
        elif isinstance(thing, set):
            thing.update(was)
        else:
            thing.extend(was)

    place = Place(name, id(thing), lambda: tuple(chain(*live)), refill)
    place.live = live
    return place


def array(name: str, thing: Any) -> Place:
    """Return the place of an array's items, which are followed by its shape and its type."""

    def look() -> tuple[Any, ...]:
        items = thing.flat if thing.dtype == object else [thing.tobytes()]
        return *items, thing.shape, thing.dtype.str

    def refill(was: tuple[Any, ...]) -> None:
        *items, shape, kind = was
        if (shape, kind) == (thing.shape, thing.dtype.str) and thing.flags.writeable:
            flat = np.fromiter(items, object) if thing.dtype == object else np.frombuffer(items[0], kind)
            thing.flat[:] = flat

    return Place(name, id(thing), look, refill)


class _Pickler(pickle.Pickler):
    is_apart: Callable[[object], bool]

    def reducer_override(self, part: object) -> Any:
        return (int, (id(part),)) if part is not int and self.is_apart(part) else NotImplemented


def pickled(thing: object, is_apart: Callable[[object], bool]) -> object:
    """Return a copy to compare, in which any part that `is_apart` is noted by its identity alone."""
    copy = io.BytesIO()
    pickler = _Pickler(copy)
    pickler.is_apart = lambda part: part is not thing and is_apart(part)
    try:
        pickler.dump(thing)
    except Exception:  # An object refuses with whatever error it likes.
        return object()  # This equals nothing, so the place never counts as unchanged.
    return copy.getvalue()
