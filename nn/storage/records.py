"""What a model holds besides its Values: a record of each thing in the file, and putting those back.

`saving` calls `records_of` on an inventory. `loading` plans a `Restoration` from the records, and applies it.
"""

from __future__ import annotations

import hashlib
import pickle
from collections import deque
from collections.abc import Callable, Mapping, MutableMapping
from functools import partial
from types import FunctionType, MemberDescriptorType
from typing import Any

import numpy as np

from autograd import Value
from autograd.graphs.holders import FUNCTIONS
from nn.module import Module
from nn.storage.inventory import Held, Inventory, Role
from nn.storage.plain_data import from_json, same_data, to_json, to_json_or_none
from nn.storage.tensor_file import Changes, Header, Tensors
from nn.support.search import is_row

_OPENED = "holder", "function"  # the roles of things whose contents have paths


def records_of(inventory: Inventory, tensors: Tensors | None, prefix: str = "") -> Header:
    """Return a record for each path. Arrays go into `tensors` if it is given, and otherwise into the text."""
    records: Header = {}
    for path, (item, role, parent, key) in inventory.held.items():
        if inventory.is_routine(path):
            continue
        record: Header = {"in": parent, "role": role}
        records[path] = record
        if role == "data":
            record["data"] = to_json(item, tensors, prefix + path)
            record["key"] = to_json_or_none([key])
        else:
            record["kind"] = _kind(item, role)
        if role == "closed":
            record["digest"] = _digest(item)
        elif role == "holder" and isinstance(item, dict):
            record["order"] = to_json_or_none(list(item))
    return records


class Restoration:
    """The changes that make a model or an optimiser agree with the records. None is made until `apply`."""

    def __init__(self, inventory: Inventory, records: Header, tensors: Tensors, owner: str) -> None:
        self._held = dict(inventory.held)
        self._tensors = tensors
        self._owner = owner  # "model" or "optimiser", for messages
        self._changes: Changes = []
        #: What could not be put back, a sentence for each.
        self.caveats: list[str] = []
        #: The paths of what the saved model's last call left in it. A new model may lack those.
        self._from_last_call = _around_inner_nodes(records)
        for path, record in records.items():
            parent = self._held.get(record["in"])
            if parent is None or parent.role not in _OPENED:
                continue  # The difference is reported for the parent.
            if record["role"] == "data":
                self._restore(path, record)
            else:
                self._compare(path, record)
        for path, held in inventory.held.items():
            if path in records or inventory.is_routine(path):
                continue
            if held.parent in records:
                parent_is_in_file = records[held.parent]["role"] in _OPENED
            else:
                parent_is_in_file = inventory.is_routine(held.parent)
            if parent_is_in_file:
                self._extra(path, held)

    def apply(self) -> None:
        for change in self._changes:
            change()

    def _restore(self, path: str, record: Header) -> None:
        """Plan to set the file's data at this path."""
        saved = from_json(record["data"], self._tensors)
        now = self._held.get(path)
        if now is not None and now.role == "data" and same_data(saved, now.item):
            return
        keys = [now.key] if now else from_json(record["key"], self._tensors)
        if keys is None or not self._put(record["in"], keys[0], saved):
            if now is not None:
                raise ValueError(f"its {path} is {saved!r:.60}, but the {self._owner}'s is {now.item!r:.60}")
            if record["in"] not in self._from_last_call:
                self.caveats.append(f"The {self._owner} has no place for the file's {path}.")

    def _put(self, parent: str, key: Any, item: object) -> bool:
        """Plan to put an item in its holder, and say whether that can be done."""
        held = self._held[parent]
        holder = held.item
        if isinstance(holder, tuple) and key < len(holder):
            again = tuple.__new__(type(holder), (*holder[:key], item, *holder[key + 1 :]))
            self._held[parent] = held._replace(item=again)
            return self._put(held.parent, held.key, again)
        is_activation = isinstance(holder, FUNCTIONS) and held.key == "activation"
        is_arguments = isinstance(holder, Mapping) and held.key in ("keywords", "__kwdefaults__")
        put = setter(holder, key)
        if put is None or is_activation or is_arguments:  # Those two are compared, and never set.
            return False
        self._changes.append(partial(put, item))
        return True

    def _compare(self, path: str, record: Header) -> None:
        """Check that the model has the same kind of thing as the file, where that is not data."""
        role = record["role"]
        kind = record["kind"]
        now = self._held.get(path)
        found = None if now is None else _kind(now.item, now.role)
        if role == "left":
            return
        if path in self._from_last_call and (now is None or now.role == "data"):
            return
        if role == "closed":
            if now is None or record["digest"] is None or record["digest"] != _digest(now.item):
                self.caveats.append(
                    f"A file cannot hold {path}, a {kind}, and the {self._owner}'s may not be the same."
                )
        elif now is None or now.role != role:
            what = "function" if role == "function" else kind
            missing = f"{path} is a {what} in the file, but not in the {self._owner}"
            # Without the object in this attribute, all that the file holds inside it would be lost.
            if role == "holder" and not path.endswith("]") and found != kind:
                raise ValueError(f"{missing}. Give it one, and load again")
            self.caveats.append(f"{missing}.")
        elif found != kind and "<lambda>" not in (found, kind) and {found, kind} != {"list", "tuple"}:
            raise ValueError(f"its {path} is {kind}, but the {self._owner}'s is {found}")
        elif record.get("order") is not None:
            self._changes.append(partial(_reorder, now.item, from_json(record["order"], self._tensors)))

    def _extra(self, path: str, held: Held) -> None:
        """Deal with something that the model has and the file lacks."""
        holder = self._held[held.parent].item
        if held.role == "data" and isinstance(holder, Module) and hasattr(Module, held.key):
            self._changes.append(partial(vars(holder).pop, held.key, None))  # back to the default
        elif held.role == "left" and _kind(held.item, held.role) != "Value":
            return
        elif not (path.endswith("]") and held.parent in self._from_last_call):
            self.caveats.append(f"The file has no {path}, so the {self._owner} keeps its own.")


def setter(holder: Any, key: Any) -> Callable[[object], object] | None:
    """Return a function that puts an item at this key of the holder, or None if there is no such place."""
    if isinstance(holder, FunctionType):
        cells = dict(zip(holder.__code__.co_freevars, holder.__closure__ or ()))
        return partial(setattr, cells[key], "cell_contents") if key in cells else None
    if isinstance(holder, FUNCTIONS):
        return None
    if isinstance(holder, Module) or not isinstance(holder, (Mapping, tuple, list, deque, np.ndarray)):
        is_slot = isinstance(getattr(type(holder), key, None), MemberDescriptorType)
        if is_slot:
            return partial(object.__setattr__, holder, key)
        return partial(vars(holder).__setitem__, key) if hasattr(holder, "__dict__") else None
    if isinstance(holder, Mapping):
        return partial(holder.__setitem__, key) if isinstance(holder, MutableMapping) else None
    if isinstance(holder, tuple) or key >= len(holder):
        return None
    return partial(holder.__setitem__, key)


def _around_inner_nodes(records: Header) -> set[str]:
    """Return the paths of inner nodes and of all that holds them. A model that has not run may lack these."""
    paths: set[str] = set()
    for path, record in records.items():
        if record.get("kind") == "Value":
            while path in records and path not in paths:
                paths.add(path)
                path = records[path]["in"]
    return paths


def _reorder(mapping: dict[object, object], keys: list[object]) -> None:
    """Put a dict's keys in this order."""
    for key in keys:
        if key in mapping:
            mapping[key] = mapping.pop(key)


def _kind(item: object, role: Role) -> str:
    """Return the name by which this is compared: a function's own, or else that of its class."""
    if isinstance(item, Value) or is_row(item):
        return "Value"
    return str(getattr(item, "__name__", type(item).__name__) if role == "function" else type(item).__name__)


def _digest(item: object) -> str | None:
    """Return a hash of the object's pickle, by which to tell if it differs. No pickle is ever stored."""
    try:
        return hashlib.sha256(pickle.dumps(item, 5)).hexdigest()
    except Exception:  # An object refuses to be pickled with whatever error it likes.
        return None
