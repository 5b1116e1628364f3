"""Somewhere that holds something: how to see whether it still does, and how to put it back."""

from __future__ import annotations

import ctypes
import operator
import pickle
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence, ValuesView
from contextlib import suppress
from functools import partial, reduce
from itertools import chain
from typing import Any

import numpy as np

ATOMS = frozenset({int, float, complex, bool, str, bytes, range, type(None), np.float64, np.int64})
ABSENT = object()


class Place:
    """`look()` gives what is there, and `was` is what it gave at first. `put(was)` puts that back.

    Its `kind` is "one" object, the "items" of the `live` collections, the new "names" in one, or a "copy".
    """

    def __init__(self, name: str, look: Any, put: Any, kind: str = "one", live: tuple[Any, ...] = ()) -> None:
        self.name, self.look, self.put, self.kind, self.live = name, look, put, kind, live
        self.was = self.now()

    def now(self) -> Any:
        return _now(self.look)


def _now(look: Callable[[], Any]) -> Any:
    try:
        return look()
    except (ValueError, LookupError, ReferenceError):  # a variable that is not set, or an object that is gone
        return ABSENT


def same(a: Any, b: Any) -> bool:
    """Say whether code would do the same with either. Only what cannot change inside is compared by value."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is tuple:
        return len(a) == len(b) and (all(map(operator.is_, a, b)) or all(map(same, a, b)))
    return type(a) in ATOMS and bool(a == b)


def quick_test(places: list[Place]) -> Callable[[], bool]:
    """Return a test that is true if all are just as they are now. Its loops are Python's own, in C."""
    items = [live for place in places if place.kind == "items" for live in place.live]
    sized = [place.live[0] for place in places if place.live]
    rest = [place for place in places if place.kind != "one" and not place.live]
    looks, entries, counted = list[Any](), defaultdict[int, list[Any]](list), set(map(id, sized))
    for look in (place.look for place in places if place.kind == "one"):
        space = getattr(getattr(look, "func", None), "__self__", None)
        (entries[id(space)] if type(space) is dict and id(space) in counted else looks).append(look)
    for some in entries.values():  # A dict that is read whole, as a neuron's is, takes one loop.
        space = some[0].func.__self__
        if {look.args[0] for look in some} == space.keys():
            items.append(space.values())
        else:
            looks += some
    call, is_ = operator.call, operator.is_
    held, sizes = (*map(_now, looks), *chain(*items)), [*map(len, sized)]
    addresses = _addresses(held)  # `held` keeps these alive, so nothing else can get their addresses.
    return lambda: (
        (
            _addresses(tuple(reduce(operator.iadd, items, [*map(call, looks)]))) == addresses
            if items
            else all(map(is_, map(call, looks), held))
        )
        and (not sized or [*map(len, sized)] == sizes)
        and (not rest or all(same(place.look(), place.was) for place in rest))
    )


def _addresses(things: tuple[Any, ...]) -> bytes:
    """Return the `id` of each, straight from the tuple: to compare these is far quicker than `is` on each."""
    return ctypes.string_at(id(things) + tuple.__basicsize__, tuple.__itemsize__ * len(things))


def entry(name: str, space: Any, key: str) -> Place:
    """Return the place of a name in a dict or in a class."""
    return Place(name, partial(names_of(space).get, key, ABSENT), partial(put_entry, space, key))


def names_of(space: Any) -> Any:
    return vars(space) if isinstance(space, type) else space


def put_entry(space: Any, key: str, held: Any = ABSENT) -> None:
    if isinstance(space, type):
        delattr(space, key) if held is ABSENT else setattr(space, key, held)
    else:
        space.pop(key, None) if held is ABSENT else space.update({key: held})


def field(name: str, holder: Any, key: str) -> Place:
    """Return the place of an attribute that is in no dict. It does not keep the holder alive."""
    with suppress(TypeError):
        holder = weakref.proxy(holder)

    def put(held: Any) -> None:
        delattr(holder, key) if held is ABSENT else setattr(holder, key, held)

    return Place(name, partial(getattr, holder, key, ABSENT), put)


def contents(name: str, thing: Any) -> Place:
    """Return the place of what is inside a container, an array or a table."""
    put = partial(_refill, thing)
    if isinstance(thing, Mapping):
        views = (thing.keys(), thing.values()) if isinstance(thing, dict) else (thing, ValuesView(thing))
        return Place(name, lambda: tuple(chain(*views)), put, "items", views)
    if isinstance(thing, list | set | deque):
        return Place(name, partial(tuple, thing), put, "items", (thing,))
    if isinstance(thing, np.ndarray) and thing.dtype == object:
        return Place(name, lambda: tuple(thing.flat), put, "items")
    if type(thing) is np.ndarray:
        return Place(name, lambda: (thing.shape, thing.tobytes()), put, "copy")
    return Place(name, partial(_pickled, thing), put, "copy")


def _pickled(thing: Any) -> object:
    try:
        return pickle.dumps(thing)
    except Exception:  # It cannot be seen, so it never counts as unchanged.
        return object()


def _refill(thing: Any, was: Any) -> None:
    if isinstance(thing, MutableMapping):
        thing.clear()
        for key, held in zip(was, was[len(was) // 2 :]):
            thing[key] = held
    elif type(thing) is np.ndarray:
        thing.flat[:] = (
            np.fromiter(was, object) if thing.dtype == object else np.frombuffer(was[1], thing.dtype)
        )
    elif isinstance(was, bytes):
        getattr(thing, "iloc", thing)[:] = pickle.loads(was)
    elif isinstance(thing, MutableSequence | set):
        thing.clear()
        (thing.update if isinstance(thing, set) else thing.extend)(was)
