"""Values that come and go as a model is used, such as a recurrent state or a weight after `w -= step`.

A *nest* is a Value, or containers with only Values and plain data in them. `save` records the shape of each
nest and the numbers of its inner nodes. `load` gives the model's nests those shapes first, so that `loading`
then finds a leaf for each leaf in the file. An inner node may be a weight or only the last call's
activation. Nothing tells those apart, so every one is saved and put back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import ExitStack
from functools import partial
from typing import Any

from autograd import Value
from autograd.graphs import bulk
from autograd.graphs.holders import entries
from nn.module import Module
from nn.storage.inventory import Inventory, first_places
from nn.storage.plain_data import NotPlainError, from_json, to_json, to_json_or_none
from nn.storage.records import setter
from nn.storage.tensor_file import Header
from nn.support.search import is_row

Keys = tuple[object, ...]  # the way to one Value in a nest


def nests_of(inventory: Inventory) -> Header:
    """Return a record of each nest that is not inside another."""
    nests: Header = {}
    covered: set[str] = set()
    for path, held in inventory.everything.items():
        if held.parent in covered:
            covered.add(path)
        elif held.role in ("holder", "left") and _values_of(held.item):
            covered.add(path)
            values: list[Value] = []
            shape = to_json(held.item, values=values)
            inner = [[k, value.data] for k, value in enumerate(values) if value.op is not None]
            repeats = [[k, first] for k, first in enumerate(first_places(values).tolist()) if first != k]
            key = to_json_or_none([held.key])
            nests[path] = {
                "in": held.parent,
                "key": key,
                "shape": shape,
                "count": len(values),
                "inner": inner,
                "repeats": repeats,
            }
    return nests


class Reshaping:
    """Gives a model's nests the shapes in a file. Each step is entered in `undo`, in case the load fails."""

    def __init__(self, inventory: Inventory, header: Header, undo: ExitStack) -> None:
        #: What could not be put back, a sentence for each.
        self.caveats: list[str] = []
        self.has_changed = False
        self._held = dict(inventory.everything)
        self._listed = set(inventory.listed)
        self._nests: Header = header.get("nests", {})
        self._undo = undo
        # For each nest that was rebuilt: its Values, and the model's leaves that gave way to inner nodes.
        self._rebuilt: dict[str, tuple[list[Value], dict[int, Value]]] = {}
        for path in self._nests:
            self._reshape(path)
        for path, record in header["records"].items():
            if path not in self._held or self._held[path].role == "data":
                continue
            held = self._held[path]
            if record["role"] == "data" and _values_of(held.item):
                self._put(path, held.parent, held.key, None)  # `Restoration` then sets the file's data.
            elif record.get("kind") == "Value" and not self._nests:
                self.caveats.append(f"Release 0.2.0 did not save the numbers of the inner nodes in {path}.")

    def _reshape(self, path: str) -> None:
        """Rebuild a nest that comes and goes: one with an inner node on either side, or with no Value yet.

        A nest of leaves on both sides is parameters, and `loading` matches those as they are.
        """
        nest = self._nests[path]
        held = self._held.get(path)
        if held is None:
            if nest["inner"]:  # If it has only leaves, they are parameters that the model lacks.
                self._rebuild(path, {})
            return
        own = _values_of(held.item)
        if own is None:
            if nest["inner"]:
                raise ValueError(f"it has Values in {path}, where the model has a {type(held.item).__name__}")
        elif nest["inner"] or not own or any(value.op is not None for value in own):
            self._rebuild(path, dict(_walk(held.item)))
        elif len(own) == nest["count"] and not nest["repeats"] and _repeats_a_value(held.item):
            self._rebuild(path, dict(_walk(held.item)))  # One leaf cannot take several numbers.

    def _rebuild(self, path: str, own: dict[Keys, Value]) -> None:
        """Put the file's nest at this path. The model keeps its own leaves, which an optimiser may hold."""
        nest = self._nests[path]
        values = [Value(0.0) for _ in range(nest["count"])]
        for k, number in nest["inner"]:
            values[k] = Value(number) * 1.0  # an inner node, as it was, so that it is not a parameter
        position = {value: k for k, value in enumerate(values)}
        displaced = {}
        kept = set()
        for keys, new in _walk(from_json(nest["shape"], {}, values)):
            old = own.get(keys)
            if old is None or old in kept:
                continue
            if old.op is None and new.op is not None:
                displaced[position[new]] = old  # `keep_leaves` may bring it back.
            elif old.op is None or (new.op is not None and old in self._listed):
                # It is a leaf on both sides, or an inner node that the model's own parameters() lists.
                values[position[new]] = old
                kept.add(old)
        for k, first in nest["repeats"]:
            values[k] = values[first]
        if self._put_nest(path, values):
            self._rebuilt[path] = values, displaced
        else:
            self.caveats.append(f"The model has no place for the file's {path}.")

    def keep_leaves(self, filled: list[Value]) -> None:
        """Give each displaced leaf its place back, with the inner node's number, so that it still trains.

        A leaf that has been `filled` from elsewhere in the file keeps that number, and stays out.
        """
        taken = set(filled) if self._rebuilt else set()
        for path, (values, displaced) in self._rebuilt.items():
            for k, leaf in displaced.items():
                if leaf not in taken:
                    bulk.write([leaf], [values[k].data])
                    taken.add(leaf)
                if leaf.data == values[k].data:
                    values[k] = leaf
            if displaced:
                self._put_nest(path, values)

    def _put_nest(self, path: str, values: list[Value]) -> bool:
        nest = self._nests[path]
        keys = [self._held[path].key] if path in self._held else from_json(nest["key"], {})
        if keys is None or nest["in"] not in self._held:
            return False
        return self._put(path, nest["in"], keys[0], from_json(nest["shape"], {}, values))

    def _put(self, path: str, parent: str, key: object, item: object) -> bool:
        """Put an item in its holder, and say whether that could be done."""
        outer = self._held[parent]
        if outer.role not in ("holder", "function"):
            return False
        old = self._held.get(path)
        if isinstance(outer.item, tuple) and old is not None:
            items = [item if k == key else other for k, other in enumerate(outer.item)]
            return self._put(parent, outer.parent, outer.key, tuple.__new__(type(outer.item), items))
        put = setter(outer.item, key)
        if put is None:
            if old is None or old.role == "data":
                return False
            if _numbers(old.item) != _numbers(item):
                raise ValueError(f"its {path} differs from the model's, which cannot be set")
            return True  # The model holds these numbers there already.
        if old is not None:
            self._undo.callback(put, old.item)
            self._held[path] = old._replace(item=item)
            self._follow(old.item, item)
        else:
            self._undo.callback(_reverter(outer.item, key))
        put(item)
        self.has_changed = True
        return True

    def _follow(self, old: object, new: object) -> None:
        """Repoint the other attributes that name this container, for which an inventory has no path."""
        if entries(old) is None or not _values_of(old):
            return
        for path, held in self._held.items():
            if isinstance(held.item, Module):
                for name, item in vars(held.item).items():
                    if item is old and f"{path}.{name}".removeprefix(".") not in self._held:
                        self._undo.callback(vars(held.item).update, {name: old})
                        vars(held.item)[name] = new


def _reverter(holder: Any, key: object) -> Callable[[], object]:
    """Return a function that brings this key of the holder back to what it is now, even if it is absent."""
    has_attributes = entries(holder) is None or isinstance(holder, Module)
    table = getattr(holder, "__dict__", {}) if has_attributes else holder
    if isinstance(table, MutableMapping) and key not in table:
        return partial(table.pop, key, None)
    return partial(table.__setitem__, key, table[key])


def _values_of(item: object) -> list[Value] | None:
    """Return the Values in a nest, an empty list for plain data, and None for anything else."""
    values: list[Value] = []
    try:
        to_json(item, {}, values=values)
    except (NotPlainError, RecursionError):
        return None
    return values


def _repeats_a_value(item: object) -> bool:
    """Say whether a nest holds a list such as `[Value(0)] * n`, which is one Value n times over."""
    inside = [part for _, part in entries(item) or ()]
    if is_row(item):
        return len(inside) > 1 and len(set(inside)) == 1
    return any(map(_repeats_a_value, inside))


def _numbers(item: object) -> list[float]:
    return bulk.read(_values_of(item) or [])


def _walk(item: object, keys: Keys = ()) -> Iterator[tuple[Keys, Value]]:
    if isinstance(item, Value):
        yield keys, item
    for key, inside in entries(item) or ():
        yield from _walk(inside, (*keys, key))
