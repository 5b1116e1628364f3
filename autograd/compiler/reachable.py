"""What code can reach besides its arguments, and so whether a trace of it can stand in for it."""

from __future__ import annotations

import math
import operator
import random
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd.compiler.tracing import CompileError, Trace
from autograd.engine import Value
from autograd.support.bulk import now
from autograd.support.graphs import one_root, topological_order

_ATOMS = frozenset({int, float, bool, str, bytes, range, type(None)})
_SCIENCE = "numpy", "scipy", "pandas", "matplotlib", "sklearn", "IPython", "mpmath", "sympy"
_LIBRARIES = {*sys.stdlib_module_names, *_SCIENCE}
_CHANGING = list, dict, set, deque
_OURS = {"autograd", "nn"}

Look = Callable[[], Any]  # Fetches again what one object holds in one place.
Contents = list[tuple[Any, Any]]
Traceable = Callable[[list[Value]], Sequence[Any]]


class Surroundings:
    """Everything reachable from some objects: through attributes, containers, closures and named globals."""

    def __init__(self, *roots: Any) -> None:
        self._generators: list[Any] = []
        self._holders: dict[int, list[tuple[Any, Look]]] = {}
        self._value_holders: list[tuple[Collection[Any], Any]] = []
        self._looks: list[Look] = []  # at closures, globals and class attributes
        found = list(roots)
        seen = set(map(id, found))
        for holder in found:
            if _is_generator(holder):
                self._generators.append(holder)
            for held, look in self._held_by(holder):
                if isinstance(holder, FunctionType | type) or _has_slots(holder):
                    self._looks.append(look)
                if type(held) not in _ATOMS:
                    self._holders.setdefault(id(held), []).append((holder, look))
                    if id(held) not in seen:
                        seen.add(id(held))
                        found.append(held)
        self._found = found  # Keeps the ids in use.
        self._first_contents, self._first_states = self._contents(), self._states()

    def trace(self, function: Traceable, samples: Sequence[float]) -> Trace:
        """Trace the function, and refuse it if it draws random numbers."""
        for _ in range(3):  # Once could be another thread drawing from the same generator.
            before = self._random_state()
            traced = Trace(function, samples)
            if self._random_state() == before:
                return traced
        raise CompileError(
            "The code draws random numbers, and compiled code would repeat the first ones for ever. "
            "Draw them outside, and pass them in as inputs."
        )

    def trace_example(self, function: Traceable, samples: Sequence[float], expected: list[float]) -> Trace:
        """Trace a function that will be run on row after row, and gave `expected` eagerly on this one."""
        since, contents = now(), self._contents()
        try:
            traced = self.trace(function, samples)
            if self._hold_values_made(since):  # That is fine, unless the next call uses them.
                later = Trace(function, samples)
                used = topological_order(one_root(later.outputs), later.since)
                if any(traced.since < node.age < later.since for node in used):
                    raise CompileError("The code keeps a number from one example for the next.")
                self._forget_values_made(since, contents)
            if len(traced.outputs) != len(expected) or not all(map(_agree, traced.outputs, expected)):
                raise CompileError(
                    "The code gave two different answers for one example, so it may be random."
                )
        except Exception as error:
            self._forget_values_made(since, self._first_contents)
            if isinstance(error, CompileError):
                raise
            # It ran on plain numbers a moment ago, so the stand-ins are the cause.
            raise CompileError(
                f"The code needs its inputs as plain numbers ({type(error).__name__}: {error})"
            ) from error
        return traced

    def reaches(self, thing: object) -> bool:
        return id(thing) in self._holders

    def _contents(self) -> Contents:
        """Return each list and dict, with a copy of it. An object's attributes are a dict."""
        return [(x, x.copy()) for x in self._found if isinstance(x, list | dict)]

    def _hold_values_made(self, since: float) -> bool:
        """Say whether code has stored any Value here since then."""
        held = [x.values() if isinstance(x, dict) else x for x in self._found if isinstance(x, _CHANGING)]
        return any(self._any_new(items, since) for items in [*held, [look() for look in self._looks]])

    def _forget_values_made(self, since: float, contents: Contents) -> None:
        """Put back from `contents` each attribute, entry or list that holds such a Value."""
        for holder, before in contents:
            if isinstance(holder, dict):
                for key in [key for key, held in holder.items() if self._any_new([held], since)]:
                    if key in before:
                        holder[key] = before[key]
                    else:
                        del holder[key]
            elif self._any_new(holder, since):
                holder[:] = before

    def _any_new(self, items: Iterable[Any], since: float) -> bool:
        for item in items:
            if isinstance(item, Value):
                if item.age > since:
                    return True
            elif type(item) in _ATOMS or self.reaches(item):  # A container found at first has its own turn.
                continue
            elif isinstance(item, list | tuple | deque) or _is_object_array(item):
                if self._any_new(getattr(item, "flat", item), since):
                    return True
            elif isinstance(item, dict) and self._any_new(item.values(), since):
                return True
        return False

    def _held_by(self, holder: Any) -> Iterator[tuple[Any, Look]]:
        if isinstance(holder, list | tuple) or _is_object_array(holder):

            def look() -> tuple[Any, ...]:
                return tuple(getattr(holder, "flat", holder))

            kinds = set(map(type, look())) - _ATOMS
            if Value in kinds:  # Lists of Values are long, so they are noted as a whole.
                self._value_holders.append((look(), (holder, look)))
            if kinds - {Value}:
                yield from ((item, look) for item in look())
        elif isinstance(holder, dict):
            yield from _entries(holder, [key for key, held in holder.items() if type(held) not in _ATOMS])
        elif isinstance(holder, FunctionType):
            yield from _held_by_function(holder)
        elif isinstance(holder, MethodType | BuiltinMethodType | partial):
            for name in "__self__", "__func__", "func", "args", "keywords":
                yield getattr(holder, name, None), partial(getattr, holder, name, None)
        elif isinstance(holder, type):
            for kind in holder.__mro__:
                if _package(kind) not in _LIBRARIES | _OURS:
                    yield from _entries(vars(kind), list(vars(kind)))
        elif isinstance(holder, staticmethod | classmethod | property):
            yield getattr(holder, "fget", None) or getattr(holder, "__func__", None), tuple
        elif type(holder).__name__.endswith("Namespace") or not (
            isinstance(holder, Value) or _package(type(holder)) in _LIBRARIES
        ):
            yield getattr(holder, "__dict__", None), tuple
            for name in getattr(type(holder), "__slots__", ()):
                yield getattr(holder, name, None), partial(getattr, holder, name, None)
            yield type(holder), tuple

    def _random_state(self) -> list[Any]:
        """Return something that compares equal until any of the generators is drawn from."""
        return [repr(state) if isinstance(state, dict) else state for _, state in self._states()]

    def rewind_generators(self) -> None:
        """Put the generators back as they were at first, so that the engine draws what it would have."""
        for restore, state in self._first_states:
            restore(state)

    def _states(self) -> list[tuple[Callable[[Any], Any], Any]]:
        shared = sys.modules.get("numpy.random")
        states: list[tuple[Callable[[Any], Any], Any]] = []
        for generator in (random, *([shared] if shared else []), *self._generators):
            if isinstance(generator, random.SystemRandom):
                states.append((id, object()))  # It has no state to compare, so assume the worst.
            elif hasattr(generator, "getstate"):
                states.append((generator.setstate, generator.getstate()))
            elif hasattr(generator, "get_state"):
                kind, key, *rest = generator.get_state()
                states.append((generator.set_state, (kind, key.tolist(), *rest)))
            else:
                bits = getattr(generator, "bit_generator", generator)
                states.append((partial(setattr, bits, "state"), bits.state))
        return states

    def snapshot(self) -> Callable[[], bool]:
        """Return a test of whether everything is still as it is now, but for the numbers inside Values."""
        live = [x for x in self._found if isinstance(x, _CHANGING)]
        copies = [x.copy() for x in live]
        arrays = [(x, np.asarray(x).tobytes()) for x in self._found if _is_array(x)]
        held = [look() for look in self._looks]

        def unchanged() -> bool:
            try:
                return (
                    live == copies
                    and all(map(operator.is_, map(operator.call, self._looks), held))
                    and all(np.asarray(array).tobytes() == before for array, before in arrays)
                )
            except ValueError:  # An array was replaced, and == on arrays has no one answer.
                return False

        return unchanged

    def guard(self, values: Collection[Value]) -> Callable[[], bool]:
        """Return a test of whether these Values are still the ones held where they are held now."""
        wanted = set(map(id, values))
        places = [place for held, place in self._value_holders if not wanted.isdisjoint(map(id, held))]
        places += [place for key in wanted for place in self._holders.get(key, ())]
        looks, seen = {}, set()
        for holder, look in places:
            looks[look] = look()
            if id(holder) not in seen:
                seen.add(id(holder))
                places.extend(self._holders.get(id(holder), ()))
        return lambda: all(_same(look(), held) for look, held in looks.items())


def _agree(traced: Any, eager: float) -> bool:
    number = getattr(traced, "_data", traced)
    return math.isclose(number, eager, rel_tol=1e-9, abs_tol=1e-9) or (number != number and eager != eager)


def _has_slots(thing: Any) -> bool:
    return hasattr(type(thing), "__slots__") and not isinstance(thing, tuple | Value)


def _is_array(thing: Any) -> bool:
    """Say whether it is NumPy's array, or pandas's Series of numbers."""
    is_series = type(thing).__name__ == "Series" and _package(type(thing)) == "pandas"
    return isinstance(thing, np.ndarray) or (is_series and thing.dtype.kind in "biuf")


def _is_object_array(thing: Any) -> bool:
    return isinstance(thing, np.ndarray) and thing.dtype == object


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) is tuple and len(a) == len(b) and all(map(operator.is_, a, b)))


def _package(thing: Any) -> str:
    return str(getattr(thing, "__module__", "")).partition(".")[0]


def _is_generator(thing: Any) -> bool:
    shared = sys.modules.get("numpy.random")
    kinds = (shared.Generator, shared.RandomState, shared.BitGenerator) if shared else ()
    return isinstance(thing, (random.Random, *kinds))


def _entries(mapping: Any, keys: list[Any]) -> Iterator[tuple[Any, Look]]:
    return ((mapping.get(key), partial(mapping.get, key)) for key in keys)


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for c in code.co_consts if isinstance(c, CodeType) for name in _names(c))]


def _in_cell(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # The variable has not been assigned yet.
        return None


def _held_by_function(function: FunctionType) -> Iterator[tuple[Any, Look]]:
    for cell in function.__closure__ or ():
        yield _in_cell(cell), partial(_in_cell, cell)
    if _package(function) in _LIBRARIES | _OURS:
        return
    yield function.__dict__, tuple
    yield function.__defaults__, tuple
    yield function.__kwdefaults__, tuple
    names = _names(function.__code__)
    for held, look in _entries(function.__globals__, names):
        yield held, look
        if isinstance(held, ModuleType) and held.__name__.partition(".")[0] not in _LIBRARIES | _OURS:
            yield from _entries(vars(held), names)
