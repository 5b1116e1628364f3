"""All that some code can reach, as it is now: to see later whether any of it has changed.

There are three rules. Containers are opened. So are objects, classes and modules, but of their attributes
only those count that the code names. What cannot be opened is pickled, and what cannot be pickled either
never counts as unchanged. Programs read a Value's number afresh, so that is no change.
"""

from __future__ import annotations

import gc
import io
import sys
import threading
import weakref
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, MappingView
from contextvars import ContextVar
from functools import lru_cache, partial
from operator import attrgetter, methodcaller
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from autograd.compiler.watching import chance, places
from autograd.compiler.watching.code_names import HOUSEKEEPING, is_installed, is_library, names_in
from autograd.compiler.watching.places import ABSENT, ATOMS, Place
from autograd.engine import Value
from autograd.support import base
from autograd.system.imports import OURS, package_of
from autograd.training import draws

#: These say how the code is being run, and change nothing that it computes.
_OUR_CONTEXT = base.watcher, base.differentiating, base.variables_since, draws.source
#: To read a file is overheard, and a lock holds no data.
_NOT_DATA = io.IOBase, type(threading.Lock()), type(threading.RLock()), CodeType
#: Written in C, but the garbage collector sees all that they hold.
_TRANSPARENT = tuple, frozenset, MappingView, MappingProxyType
#: Code that uses one of these may reach an attribute that it does not name.
_BY_ANY_NAME = {"getattr", "hasattr", "attrgetter", "vars", "__dict__", "format", "AttributeError"}
#: These methods name every attribute, and seldom run, so they are read only if they do.
_SELDOM_RUN = "__init__", "__post_init__", "__repr__", "__str__", "__setattr__", "__annotate__"
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class written in C

# Besides attributes, `Snapshot.names` has these marks. No attribute is spelt like them.
_ANY_NAME = "any name"
_HAS_RUN = "{} has run"


class Snapshot:
    """It errs on one side: a change that the code never reads costs a trace, and gives no wrong answer."""

    def __init__(self, roots: Iterable[object], without: Iterable[object] = ()) -> None:
        self.places: list[Place] = []
        self.values: list[Value] = []
        self.generators: list[chance.Generator] = []
        self.names: set[str] = set()
        self.users_code: set[CodeType] = set()
        self.seen: dict[object, object] = {id(thing): thing for thing in without}
        #: Each is (its name, the thing, whether the way to it was through a library's object).
        self._found: deque[tuple[str, Any, bool]] = deque()
        self._found += ((getattr(x, "__name__", type(x).__name__), x, False) for x in roots)
        #: The attributes that would count if the code used some name, by that name.
        self._waiting: dict[str, list[tuple[str, Any, str, bool]]] = defaultdict(list)
        self._walk()

    def take_up(self, code: CodeType, scope: dict[str, Any]) -> None:
        """Add what this code can reach, given its globals."""
        self._read(code, scope)
        self._walk()

    def take_up_values(self) -> None:
        """Add what the user's code names on Values: a method of its own, a mask, or the gradient."""
        if not self.users_code:
            return
        uses = [names_in(code) for code in self.users_code]
        named = set[str]().union(*(names.attributes for names in uses)) - {"z", "_calls"}
        has_default = any(type(getattr(Value, key, ABSENT)) in ATOMS for key in named - {"__doc__"})
        may_gain_one = has_default or _ANY_NAME in self.names
        reads_grad = any(names.reads_grad for names in uses)
        for value in self.values:
            if (may_gain_one or not named.isdisjoint(vars(value))) and self._is_new(id(vars(value)), value):
                self._attributes("a Value", vars(value), False)
            if reads_grad and self._is_new((id(value), "grad"), value):
                self._add(places.attribute("a Value's grad", value, "grad"), False)
        self._found += [("Value", kind, False) for kind in {Value, *map(type, self.values)}]
        self._walk()

    def _is_new(self, key: object, thing: object) -> bool:
        """Say so only once for each key. The thing is kept, so that nothing else gets its id."""
        is_new = key not in self.seen
        self.seen[key] = thing
        return is_new

    def _walk(self) -> None:
        while True:
            for name in self.names & self._waiting.keys():
                for entry in self._waiting.pop(name):
                    self._entry(*entry)
            if not self._found:
                return
            while self._found:
                name, thing, in_library = self._found.popleft()
                if issubclass(type(thing), Value):
                    self.values.append(thing)
                elif type(thing) not in ATOMS and self._is_new(id(thing), thing):
                    self._open(name, thing, in_library)

    def _read(self, code: CodeType, scope: dict[str, Any]) -> None:
        package = package_of(scope.get("__name__"))
        if package == "autograd" or not self._is_new((id(code), id(scope)), code):
            return
        if is_library(package):
            self.names.add(_ANY_NAME if package in ("dataclasses", "copy") else _HAS_RUN.format(package))
            for key in code.co_names:
                if is_installed(package) and type(scope.get(key, ABSENT)) in ATOMS:  # a setting
                    self._entry(key, scope, key, True)
            return
        names = names_in(code)
        self.names |= names.attributes - {"__classdictcell__"}  # Python names this in any class's body.
        for key in list(scope) if names.globals & {"globals", "eval"} else names.globals:
            if not (package in OURS and scope.get(key) is np):  # Our use of it is none of the user's.
                self._entry(key, scope, key, False)
        if package not in OURS:
            self.users_code.add(code)
            if names.attributes & _BY_ANY_NAME:
                self.names.add(_ANY_NAME)
            if "__name__" in names.globals:  # as in sys.modules[__name__]
                self.names.add(str(scope.get("__name__")))
            # The code may import a module for itself.
            self._found += [(key, sys.modules[key], False) for key in names.attributes & sys.modules.keys()]

    def _open(self, name: str, thing: Any, in_library: bool) -> None:
        kind = type(thing)
        package = package_of(kind.__module__)
        if kind is FunctionType:
            self._function(name, thing)
        elif issubclass(kind, type):
            self._class(thing)
        elif issubclass(kind, ModuleType):
            home = package_of(thing.__name__)
            marks = [] if is_library(home) or home in OURS else [_ANY_NAME]
            self._attributes(name, vars(thing), is_library(home), marks)
        elif thing is sys.modules:  # It leads to everything, so only the modules that are named count.
            self._attributes(name, thing, True)
        elif kind is ContextVar:
            if thing not in _OUR_CONTEXT:
                self._add(places.variable(name, id(thing), partial(thing.get, ABSENT)), False)
        elif kind is weakref.ref:
            self._found.append((name, thing(), in_library))
        elif package == "autograd":  # an op, or what grad or jit returned
            public = [x for key, x in getattr(thing, "__dict__", {}).items() if key[0] != "_"]
            self._found += [(name, x, False) for x in public]
        elif kind.__name__ == "_lru_list_elem":
            pass  # The cached function itself shows what this link of its cache holds.
        elif package not in HOUSEKEEPING and not issubclass(kind, _NOT_DATA):
            self._object(name, thing, in_library)

    def _function(self, name: str, function: FunctionType) -> None:
        package = package_of(function.__globals__.get("__name__"))
        if package in HOUSEKEEPING:
            return
        if function.__name__ not in _SELDOM_RUN and not is_library(package):
            self._read(function.__code__, function.__globals__)
        if function.__name__ == "getenv":
            self._entry("os.environ", function.__globals__, "environ", True)
        for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            # A cell is empty until it is assigned. `__classdict__` is Python's own, for annotations.
            if gc.get_referents(cell) and variable != "__classdict__":
                self._add(places.attribute(variable, cell, "cell_contents"), is_library(package))
        if not is_library(package) and package not in OURS:
            for key in "__code__", "__defaults__", "__kwdefaults__":
                if getattr(function, key):
                    self._add(places.attribute(f"{name}.{key}", function, key), False)
            self._attributes(name, vars(function), False, [_ANY_NAME])

    def _class(self, kind: type) -> None:
        package = package_of(kind.__module__)
        if is_library(package) or (package == "autograd" and not issubclass(kind, base.Base)):
            return
        self._attributes(kind.__name__, kind, False, [] if package in OURS else [_ANY_NAME])
        self._found += [(kind.__name__, parent, False) for parent in kind.__bases__]
        for key, held in list(vars(kind).items()):
            if key.startswith("__annotate"):  # Since Python 3.14. It closes over all that the class holds.
                continue
            # Python calls such methods as __call__ and __getitem__ without naming them.
            if key.startswith("__") and callable(held) and package != "autograd":
                self._entry(f"{kind.__name__}.{key}", kind, key, False)

    def _object(self, name: str, thing: Any, in_library: bool) -> None:
        kind: Any = type(thing)
        generator = chance.as_generator(thing)
        is_a_librarys = is_library(package_of(kind.__module__))
        if generator is not None:
            self.generators.append(generator)
            return
        if issubclass(kind, list | dict | set | deque):
            self._add(places.container(name, thing), in_library)
        elif kind is np.ndarray and thing.dtype.kind in "biufcO":
            self._add(places.array(name, thing), in_library)
        elif issubclass(kind, Iterator) and _is_in_c(kind):
            self._add(Place(f"the iterator {name}", id(thing), object), True)  # It is never unchanged.
        elif issubclass(kind, _TRANSPARENT) or (_is_in_c(kind) and _is_like_a_function(thing)):
            self._referents(name, thing, in_library)
        elif _is_in_c(kind) or (is_a_librarys and _pickles_itself(kind)):
            self._pickle(name, thing)
            if is_a_librarys:
                return

        in_library = is_a_librarys and not kind.__name__.endswith("Namespace")
        if not is_a_librarys:
            self._add(places.attribute(f"the class of {name}", thing, "__class__"), False)
        for key in _slots(kind):
            self._add(places.attribute(f"{name}.{key}", thing, key), in_library)
        if type(getattr(thing, "__dict__", None)) is dict:
            self.places.append(places.attribute(name, thing, "__dict__"))
            self._attributes(name, vars(thing), in_library, _marks(kind))

    def _referents(self, name: str, thing: Any, in_library: bool) -> None:
        """Open a tuple, a bound method, a cached function or their like, as the garbage collector does."""
        if thing is getattr or isinstance(thing, attrgetter | methodcaller):
            self.names.add(_ANY_NAME)
        if hasattr(thing, "cache_info"):
            self._add(Place(name, id(thing), lambda: tuple(sorted(gc.get_referents(thing), key=id))), True)
        for held in gc.get_referents(thing):
            is_a_module = type(held) is ModuleType or (type(held) is dict and "__builtins__" in held)
            if not is_a_module or not callable(thing):  # A function in C holds its own, and reads no more.
                self._found.append((name, held, in_library))

    def _pickle(self, name: str, thing: object) -> None:
        """Watch a copy of the thing. Any Values, code and objects of the user's in it are opened instead."""
        parts: dict[int, object] = {}

        def is_apart(part: object) -> bool:
            is_code = isinstance(part, (type, FunctionType, ModuleType, *_NOT_DATA))
            if is_code or not is_library(package_of(type(part).__module__)):
                parts[id(part)] = part
            return id(part) in parts

        self._add(Place(name, id(thing), partial(places.pickled, thing, is_apart)), True)
        self._found += [(name, part, True) for part in parts.values()]

    def _attributes(self, owner: str, space: Any, in_library: bool, marks: Iterable[str] = ()) -> None:
        """Watch each attribute once the code names it, and all once one of the `marks` is among the names."""
        names = self.names
        entries = vars(space) if isinstance(space, type) else space

        def counts(key: str) -> bool:
            if key.startswith(("__", "_abc_")):
                return key in names or (isinstance(space, type) and callable(entries.get(key)))
            return key in names or not names.isdisjoint(marks)

        self._add(places.NewNames(f"a new attribute of {owner}", space, counts), in_library)
        for key in list(entries):
            entry = f"{owner}.{key}", space, key, in_library
            self._waiting[key].append(entry)
            for mark in marks:
                if not key.startswith(("__", "_abc_")):
                    self._waiting[mark].append(entry)

    def _entry(self, name: str, space: Any, key: str, in_library: bool) -> None:
        address = id(space), key
        if self._is_new(address, space):
            entries = vars(space) if isinstance(space, type) else space
            look = partial(entries.get, key, ABSENT)
            self._add(places.variable(name, address, look, partial(places.assign, space, key)), in_library)

    def _add(self, place: Place, in_library: bool) -> None:
        """Watch a place, and go on to what it holds. Nothing is ever put back into a library's object."""
        self.places.append(place)
        if in_library:
            place.put = None
        if place.is_variable:
            self._found.append((place.name, place.was, in_library))
        elif type(place.was) is tuple:
            kinds = set(map(type, place.was))
            if kinds == {Value}:
                self.values += place.was
            elif not kinds <= ATOMS:
                name = place.name.removesuffix("[…]") + "[…]"
                self._found += [(name, item, in_library) for item in place.was]


@lru_cache(maxsize=256)
def _is_in_c(kind: type) -> bool:
    """Say whether an instance may hold more than its attributes."""
    return any(
        parent.__flags__ & _IMMUTABLE_TYPE or type(vars(parent).get("__new__")) is BuiltinFunctionType
        for parent in kind.__mro__
        if parent not in (object, SimpleNamespace, threading.local) and parent.__module__ != "typing"
    )


def _is_like_a_function(thing: object) -> bool:
    is_pythons = type(thing).__module__ in ("builtins", "functools", "operator")
    return hasattr(type(thing), "__get__") or (callable(thing) and (is_pythons or hasattr(thing, "__name__")))


def _pickles_itself(kind: type) -> bool:
    ways = "__reduce__", "__reduce_ex__", "__getstate__"
    is_own = any(getattr(kind, way) is not getattr(object, way) for way in ways)
    return is_own and is_installed(package_of(kind.__module__))


@lru_cache(maxsize=256)
def _slots(kind: type) -> list[str]:
    slotted = [parent for parent in kind.__mro__ if "__slots__" in vars(parent)]
    return [key for k in slotted for key, held in vars(k).items() if type(held) is MemberDescriptorType]


@lru_cache(maxsize=256)
def _marks(kind: type) -> list[str]:
    """A library's names are not read, so all of its object counts once any of its code has run."""
    packages = {package_of(parent.__module__) for parent in kind.__mro__} - {"builtins", "abc", "typing"}
    return [_ANY_NAME, *(_HAS_RUN.format(package) for package in packages if is_library(package))]
