"""All that some code can reach, as it is now: to see later whether any of it has changed.

There are three rules. Containers are opened. So are objects, classes and modules, but of their attributes
only those count that the code names. What cannot be opened is pickled, and what cannot be pickled either
never counts as unchanged. Programs read a Value's number afresh, so that is no change.
"""

from __future__ import annotations

import gc
import io
import os
import pickle
import sys
import threading
import types
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, MappingView, Set
from contextvars import ContextVar
from functools import lru_cache, partial
from operator import attrgetter, methodcaller
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd.compiler.watching import chance, places
from autograd.compiler.watching.code_names import (
    ANY_NAME,
    HOUSEKEEPING,
    is_installed,
    is_library,
    names_used_by,
)
from autograd.compiler.watching.places import ABSENT, ATOMS, WatchedPlace
from autograd.engine import Value
from autograd.support import base
from autograd.system.imports import OURS, WRITTEN_IN_C, package_of
from autograd.training import draws

#: These say how the code is being run, and change nothing that it computes.
_OUR_CONTEXT = base.watcher, base.differentiating, base.variables_since, draws.source
#: chance.py detects the reading of a file, and a lock holds no data.
_NOT_DATA = io.IOBase, type(threading.Lock()), type(threading.RLock()), CodeType
#: These methods name every attribute, and seldom run, so their code is added only if they do.
_SELDOM_RUN = "__init__", "__post_init__", "__repr__", "__str__", "__setattr__", "__annotate__"


class Snapshot:
    """The places that can be reached from `roots`, other than through `without`.

    It may watch too much, which only costs a needless trace. Watching too little would give wrong answers.

    `in_library` says that the way to a thing led through a library's object. Nothing is put back there.
    """

    def __init__(self, roots: Iterable[object], without: Iterable[object] = ()) -> None:
        self.places: list[WatchedPlace] = []
        self.generators: list[WatchedPlace] = []
        self.values: dict[Value, float] = {}  # with the number that each held when it was found
        self.users_code: set[CodeType] = set()
        #: The attributes that the code names. "numpy.*" stands for any attribute of NumPy's objects.
        self.names = set[str]()
        #: What has been dealt with, by its id. It is kept so that nothing else gets that id.
        self.seen: dict[object, object] = {id(thing): thing for thing in without}
        #: For each object, class and module, a function that watches those attributes that count by now.
        self._updates: list[Callable[[], None]] = []
        #: What is still to be opened, as (name, thing, in_library).
        self._found: deque[tuple[str, Any, bool]] = deque((_name_of(x), x, False) for x in roots)
        self._walk()

    def add_code(self, code: CodeType, scope: dict[str, Any]) -> None:
        """Add what this code can reach, given its globals."""
        self._code(code, scope)
        self._walk()

    def add_attributes_of_values(self) -> None:
        """Add what the user's code names on Values: a method of its own, a mask, or the gradient."""
        if not self.users_code:
            return
        uses = [names_used_by(code) for code in self.users_code]
        named = {name for use in uses for name in use.attributes}
        # `label` is such a name: the class has a default, which a Value may later get its own for.
        has_default = any(type(getattr(Value, key, ABSENT)) in ATOMS for key in named - {"__doc__"})
        may_gain_one = has_default or ANY_NAME in self.names
        reads_grad = any(use.reads_grad for use in uses)
        for value in self.values:
            if (may_gain_one or not named.isdisjoint(vars(value))) and self._is_new(id(vars(value)), value):
                self._attributes("a Value", vars(value), False)
            if reads_grad:
                self._add(places.attribute("a Value's grad", value, "grad"), False)
        self._found += [("Value", kind, False) for kind in {Value, *map(type, self.values)}]
        self._walk()

    def _is_new(self, key: object, thing: object) -> bool:
        is_new = key not in self.seen
        self.seen[key] = thing
        return is_new

    def _walk(self) -> None:
        while self._found:
            name, thing, in_library = self._found.popleft()
            if issubclass(type(thing), Value):
                self.values.setdefault(thing, thing._data)
            elif type(thing) not in ATOMS and self._is_new(id(thing), thing):
                self._open(name, thing, in_library)

    def _add(self, place: WatchedPlace, in_library: bool) -> None:
        """Watch a place, and go on to what it holds."""
        if not self._is_new(("place", place.address), place):
            return
        self.places.append(place)
        if in_library:
            place.write = None
        if place.is_variable:
            self._found.append((place.name, place.was, in_library))
        elif type(place.was) is tuple:
            name = place.name.removesuffix("[…]") + "[…]"
            self._found += [(name, item, in_library) for item in place.was if type(item) not in ATOMS]

    def _add_names(self, names: Set[str]) -> None:
        if not names <= self.names:
            self.names |= names
            for update in self._updates:
                update()

    def _code(self, code: CodeType, scope: dict[str, Any]) -> None:
        package = package_of(scope.get("__name__"))
        if package == "autograd" or not self._is_new((id(code), id(scope)), code):
            return
        if is_library(package):
            # Its names are too many to follow. It may use all of its own objects, and its plain settings.
            self._add_names({ANY_NAME if package in ("dataclasses", "copy") else f"{package}.*"})
            for key in code.co_names:
                held = scope.get(key, ABSENT)
                if held is os.environ or (is_installed(package) and type(held) in ATOMS):
                    self._add(places.entry(key, scope, key), True)
            return
        names = names_used_by(code)
        if package in OURS:
            for key in names.globals & scope.keys():
                self._add(places.entry(key, scope, key), False)
            self._add_names(names.attributes - {ANY_NAME})
            return
        self.users_code.add(code)
        for key in list(scope) if names.globals & {"globals", "eval"} else names.globals:
            self._add(places.entry(key, scope, key), False)
        self._add_names(names.attributes)
        if "__name__" in names.globals:  # as in sys.modules[__name__]
            self._add_names({str(scope.get("__name__"))})
        # The code may import a module for itself.
        self._found += [(key, sys.modules[key], False) for key in names.attributes if key in sys.modules]

    def _open(self, name: str, thing: Any, in_library: bool) -> None:
        kind = type(thing)
        package = package_of(kind.__module__)
        if kind is FunctionType:
            self._function(name, thing)
        elif issubclass(kind, type):
            self._class(thing)
        elif issubclass(kind, ModuleType):
            package = package_of(thing.__name__)
            self._attributes(name, vars(thing), is_library(package), _wildcards_for(package))
        elif thing is sys.modules:  # It leads to everything, so only the modules that are named count.
            self._attributes(name, thing, True)
        elif kind is ContextVar:
            if thing not in _OUR_CONTEXT:
                self._add(WatchedPlace(name, id(thing), partial(thing.get, ABSENT), is_variable=True), False)
        elif kind is weakref.ref:
            self._found.append((name, thing(), in_library))
        elif package == "autograd":  # an op, or what grad or jit returned
            public = [x for key, x in getattr(thing, "__dict__", {}).items() if key[0] != "_"]
            self._found += [(name, x, False) for x in public]
        elif package not in HOUSEKEEPING and not issubclass(kind, _NOT_DATA):
            self._object(name, thing, in_library)

    def _function(self, name: str, function: FunctionType) -> None:
        package = package_of(function.__globals__.get("__name__"))
        if package in HOUSEKEEPING:
            return
        if not is_library(package) and function.__name__ not in _SELDOM_RUN:
            self._code(function.__code__, function.__globals__)
        for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            # A cell is empty until it is assigned. `__classdict__` is Python's own, for annotations.
            if gc.get_referents(cell) and variable != "__classdict__":
                self._add(places.attribute(variable, cell, "cell_contents"), is_library(package))
        if not is_library(package) and package not in OURS:
            for key in "__code__", "__defaults__", "__kwdefaults__":
                if getattr(function, key):
                    self._add(places.attribute(f"{name}.{key}", function, key), False)
            self._attributes(name, vars(function), False, {ANY_NAME})

    def _class(self, kind: type) -> None:
        package = package_of(kind.__module__)
        if is_library(package) or (package == "autograd" and not issubclass(kind, base.Base)):
            return
        self._attributes(kind.__name__, kind, False, _wildcards_for(package))
        self._found += [(kind.__name__, parent, False) for parent in kind.__bases__]
        if package != "autograd":  # Python calls such methods as __call__ without naming them.
            for key, held in list(vars(kind).items()):
                if key.startswith("__") and callable(held):
                    self._add(places.entry(f"{kind.__name__}.{key}", kind, key), False)

    def _object(self, name: str, thing: Any, in_library: bool) -> None:
        kind: Any = type(thing)
        package = package_of(kind.__module__)
        generator = chance.state_of_generator(thing)
        if generator is not None:
            self.generators.append(generator)
            return
        if issubclass(kind, list | dict | set | deque):
            self._add(places.container(name, thing), in_library)
        elif kind is np.ndarray and thing.dtype.kind in "biufcO":
            self._add(places.array(name, thing), in_library)
        elif issubclass(kind, Iterator) and _is_in_c(kind):
            self._add(places.iterator(name, thing), True)
        elif _is_transparent(thing):
            self._referents(name, thing, in_library)
        elif _is_in_c(kind) or (is_installed(package) and _pickles_itself(kind)):
            self._pickle(name, thing)
            if is_library(package):
                return

        # A SimpleNamespace, or argparse's Namespace, is a library's object that holds the user's own data.
        in_library = is_library(package) and not kind.__name__.endswith("Namespace")
        if not is_library(package):
            self._add(places.attribute(f"the class of {name}", thing, "__class__"), False)
        for key in _slots(kind):
            self._add(places.attribute(f"{name}.{key}", thing, key), in_library)
        if type(getattr(thing, "__dict__", None)) is dict:
            if package not in OURS:  # It may be given another dict, as by __setstate__.
                # `_add` would go on to open the dict, and so watch the attributes that no code names.
                self.places.append(places.attribute(name, thing, "__dict__"))
            packages = {package_of(parent.__module__) for parent in kind.__mro__}
            wildcards = {f"{package}.*" for package in packages - {"builtins", "abc", "typing"}}
            self._attributes(name, vars(thing), in_library, {ANY_NAME, *wildcards})

    def _attributes(
        self, name: str, owner: dict[str, Any] | type, in_library: bool, wildcards: Set[str] = frozenset()
    ) -> None:
        """Watch each attribute once the code names it, and all once one of the `wildcards` is a name."""
        names = self.names
        unwatched = set(vars(owner) if isinstance(owner, type) else owner)

        def counted(keys: set[str]) -> list[str]:
            if names.isdisjoint(wildcards):
                return sorted(keys & names)
            return sorted(key for key in keys if key in names or not key.startswith(("__", "_abc_")))

        def update() -> None:
            for key in counted(unwatched):
                unwatched.remove(key)
                self._add(places.entry(f"{name}.{key}", owner, key), in_library)

        self._add(places.new_names(f"a new attribute of {name}", owner, counted), in_library)
        self._updates.append(update)
        update()

    def _referents(self, name: str, thing: object, in_library: bool) -> None:
        if thing is getattr or isinstance(thing, attrgetter | methodcaller):
            self._add_names({ANY_NAME})
        if hasattr(thing, "cache_info"):  # What a cached function holds can change.
            self._add(
                WatchedPlace(name, id(thing), lambda: tuple(sorted(gc.get_referents(thing), key=id))), True
            )
        for held in gc.get_referents(thing):
            is_a_module = type(held) is ModuleType or (type(held) is dict and "__builtins__" in held)
            if not is_a_module or not callable(thing):  # A function in C holds its own, and reads no more.
                self._found.append((name, held, in_library))

    def _pickle(self, name: str, thing: object) -> None:
        """Watch a copy of the thing. Any Values, code and objects of the user's in it are opened instead."""
        parts: dict[int, object] = {}

        class Pickler(pickle.Pickler):
            def reducer_override(self, part: object) -> Any:
                is_code = isinstance(part, (type, FunctionType, ModuleType, *_NOT_DATA))
                is_apart = is_code or not is_library(package_of(type(part).__module__))
                # Such a part is copied as int(its id), so the class `int` itself must pickle as usual.
                if not is_apart or part is thing or part is int:
                    return NotImplemented
                parts[id(part)] = part
                return int, (id(part),)

        def read() -> object:
            copy = io.BytesIO()
            try:
                Pickler(copy).dump(thing)
            except Exception:  # An object refuses with whatever error it likes.
                return object()  # This equals nothing, so the place never counts as unchanged.
            return copy.getvalue()

        self._add(WatchedPlace(name, id(thing), read), True)
        self._found += [(name, part, True) for part in parts.values()]


def _name_of(root: object) -> str:
    """A method is named after its object, since that is what holds the attributes."""
    owner = root.__self__ if isinstance(root, MethodType) else root
    return getattr(owner, "__name__", type(owner).__name__)


def _wildcards_for(package: str) -> set[str]:
    """Only the user's own modules and classes are ever watched whole."""
    return set() if is_library(package) or package in OURS else {ANY_NAME}


@lru_cache(maxsize=256)
def _is_in_c(kind: type) -> bool:
    """Say whether an instance may hold more than its attributes."""
    return any(
        parent.__flags__ & WRITTEN_IN_C or type(vars(parent).get("__new__")) is types.BuiltinFunctionType
        for parent in kind.__mro__
        if parent not in (object, types.SimpleNamespace, threading.local) and parent.__module__ != "typing"
    )


def _is_transparent(thing: object) -> bool:
    """Say whether the garbage collector sees all that it holds, as for a tuple, a method or a partial."""
    kind: Any = type(thing)
    if issubclass(kind, tuple | frozenset | MappingView | types.MappingProxyType):
        return True
    if not _is_in_c(kind):
        return False
    if hasattr(kind, "__get__") or kind.__module__ in ("functools", "operator"):
        return True
    return callable(thing) and hasattr(thing, "__name__")


def _pickles_itself(kind: type) -> bool:
    ways = "__reduce__", "__reduce_ex__", "__getstate__"
    return any(getattr(kind, way) is not getattr(object, way) for way in ways)


def _slots(kind: type) -> list[str]:
    slotted = [parent for parent in kind.__mro__ if "__slots__" in vars(parent)]
    return [
        key
        for parent in slotted
        for key, held in vars(parent).items()
        if type(held) is types.MemberDescriptorType
    ]
