"""Searching the objects that hold Values: containers, models, helper objects and closures.

A *holder* is any of those. A *helper* is an object of a user's own class that is no more than its attributes.
`Module.parameters()` and `nn.save` both search with `contents`, so that they agree on what a model holds.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from inspect import unwrap
from itertools import chain
from types import FunctionType, MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any

from autograd.system.imports import OURS, WRITTEN_IN_C, package_of

#: How far `contents` looks: into containers and models' own attributes; also into classes and helper objects;
#: also into what functions close over.
NEAR, HELPERS, CLOSURES = range(3)
FUNCTIONS = FunctionType, MethodType, partial

#: The types that can hold nothing.
_ATOMS = frozenset({bool, int, float, str, range, type(None)})
_PICKLING = "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"
_TABLE_DEPTH = 4  # `is_table` gives up below this, since a container may hold itself.

#: A key, an index or an attribute's name, with the item that is there.
Entry = tuple[Any, Any]


def entries(thing: Any) -> Iterable[Entry] | None:
    """Return each key or index of a container with its item, or None if it is not a container."""
    kind = type(thing)  # Unlike isinstance, this runs none of the object's own code.
    if issubclass(kind, (list, tuple, deque)):
        return enumerate(thing)
    if kind.__name__ == "ndarray" and thing.dtype == object and thing.ndim:
        return enumerate(thing)
    return list(thing.items()) if issubclass(kind, Mapping) else None


def contents(
    root: object, model: type, stop: Callable[[Any], object], reach: int = CLOSURES, by_name: bool = False
) -> Iterator[tuple[Any, Any, Any]]:
    """Yield (holder, key, item) for all that `root` holds, at any depth, where holder[key] is the item.

    `model` is the base class of models. A holder is opened once, and not at all if `stop` is true of it.
    What is NEAR comes first, in the order in which it is held. With `by_name` the order is that of the keys,
    and lists come last, so that an item with several paths is met first on the same one in every process.
    """
    seen = {id(root): root}
    stack: list[tuple[object, Iterator[Entry]]] = []
    later: deque[tuple[object, Iterator[Entry]]] = deque()

    def in_order(held: Iterable[Entry]) -> Iterator[Entry]:
        return iter(sorted(held, key=_name) if by_name else held)

    def enter(holder: object) -> bool:
        """Queue what this holds, and say whether it is a holder at all."""
        kind: type = type(holder)
        near: Iterable[Entry] | None  # what is searched at once
        far = None  # what is searched later, and only if `reach` goes beyond NEAR
        if isinstance(holder, model):
            near = vars(holder).items()
            if _users_classes(kind):
                far = _inherited(holder)
        else:
            near = entries(holder)
            if near is None and (reach == CLOSURES or not isinstance(holder, FUNCTIONS)):
                far = attributes(holder)
        if by_name and isinstance(near, enumerate):  # a list, or its like
            later.append((holder, near))
        elif near is not None:
            stack.append((holder, in_order(near)))
        if far and reach > NEAR:
            later.append((holder, in_order(far.items())))
        return near is not None or bool(far)

    enter(root)
    while stack or later:
        if not stack:
            stack.append(later.popleft())
        holder, rest = stack[-1]
        for key, item in rest:
            if type(item) in _ATOMS:
                yield holder, key, item
            elif id(item) not in seen and not (isinstance(holder, FUNCTIONS) and _owns(item, root, model)):
                yield holder, key, item
                if not stop(item) and enter(item):
                    seen[id(item)] = item
                    break  # Search inside it first. `rest` remembers where to carry on.
        else:
            stack.pop()


def is_table(thing: Any) -> bool:
    """Say quickly whether this is only numbers and text in lists, tuples and dicts, as a data set is."""
    if type(thing) in (list, tuple) and _ATOMS.issuperset(map(type, thing)):
        return True
    level = [thing]
    for _ in range(_TABLE_DEPTH):
        kinds = set(map(type, level))
        if all(
            kind in _ATOMS or (kind.__module__ == "numpy" and kind.__name__ != "ndarray") for kind in kinds
        ):
            return True
        if kinds - _ATOMS - {list, tuple, dict}:  # Something is of another kind.
            return False
        if kinds - {list, tuple}:  # Before going down a level, drop the atoms and take the dicts' values.
            level = [x.values() if type(x) is dict else x for x in level if type(x) not in _ATOMS]
        level = list(chain.from_iterable(level))
    return False


def attributes(thing: object) -> dict[str, object] | None:
    """Return what a function or a helper object holds, by name, or None for an object that is not opened."""
    if isinstance(thing, MethodType):
        return {"__self__": thing.__self__, "__func__": thing.__func__}
    if isinstance(thing, partial):
        return {"func": thing.func, "args": thing.args, "keywords": thing.keywords}
    if isinstance(thing, FunctionType):
        defaults = {"__defaults__": thing.__defaults__, "__kwdefaults__": thing.__kwdefaults__}
        held: dict[str, object] = {name: item for name, item in defaults.items() if item is not None}
        for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or ()):
            with suppress(ValueError):  # The variable has not been assigned yet.
                held[name] = cell.cell_contents
        return held
    kind: type = type(thing)
    if hasattr(kind, "get_params"):  # scikit-learn's objects, whose fitted state is their attributes
        return dict(getattr(thing, "__dict__", {}))
    if _is_helper(kind):
        return {**getattr(thing, "__dict__", {}), **_inherited(thing)}
    if is_our_class(kind) and hasattr(thing, "__wrapped__"):  # as from jit
        return {"__wrapped__": thing.__wrapped__}
    return None


def is_our_class(kind: type) -> bool:
    """Say whether this project defines the class."""
    return package_of(kind.__module__) in OURS


@lru_cache(maxsize=256)
def _is_helper(kind: type) -> bool:
    """Say whether an instance is no more than its attributes. One that pickles in its own way is more."""
    if kind is SimpleNamespace or hasattr(kind, "__dataclass_fields__"):
        return True
    plain = all(getattr(kind, name, None) is getattr(object, name, None) for name in _PICKLING)
    has_attributes = kind.__dictoffset__ != 0 or hasattr(kind, "__slots__")
    in_python = not kind.__flags__ & WRITTEN_IN_C
    is_users = kind in _users_classes(kind)
    return plain and has_attributes and in_python and is_users and not issubclass(kind, type)


@lru_cache(maxsize=256)
def _users_classes(kind: type) -> list[type]:
    """Return the class and its bases, but for those of this project and of the standard library."""
    standard = sys.stdlib_module_names
    return [k for k in kind.__mro__ if not is_our_class(k) and package_of(k.__module__) not in standard]


def _inherited(thing: object) -> dict[str, object]:
    """Return an object's slots and class attributes. Of its methods, only closures can hold anything."""
    held: dict[str, object] = {}
    own_class: type = type(thing)
    for kind in reversed(_users_classes(own_class)):
        for name, item in vars(kind).items():
            if isinstance(item, FunctionType):
                method = unwrap(item)
                if _is_closure(method) and (name == "__call__" or not name.startswith("__")):
                    held[name] = method
            elif name.startswith(("__", "_abc_")):
                continue
            elif isinstance(item, MemberDescriptorType):
                with suppress(AttributeError):  # an empty slot
                    held[name] = item.__get__(thing)
            elif not hasattr(type(item), "__get__"):
                held[name] = item
    return {name: item for name, item in held.items() if name not in getattr(thing, "__dict__", ())}


def _is_closure(function: object) -> bool:
    """Say whether a function closes over anything but `__class__`, which Python adds for `super()`."""
    return isinstance(function, FunctionType) and function.__code__.co_freevars not in ((), ("__class__",))


def _owns(thing: object, root: object, model: type) -> bool:
    """Say whether `thing` holds `root`.

    A layer's activation may close over the whole model, which does not make the model a part of the layer.
    """
    found = contents([thing], model, lambda item: item is root or is_table(item), HELPERS)
    return any(item is root for _, _, item in found)


def _name(entry: Entry) -> str:
    """Return the text by which an entry is sorted. Keys whose text could hold an address all sort alike."""
    return str(entry[0]) if isinstance(entry[0], (str, int, float, tuple)) else ""
