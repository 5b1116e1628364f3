"""Chance, the clock and files: sources that give another answer each time, which no program can repeat."""

from __future__ import annotations

import datetime
import pickle
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, CodeType, FrameType
from typing import Any

from autograd.compiler.watching.code_names import HOUSEKEEPING, is_installed
from autograd.compiler.watching.places import WatchedPlace
from autograd.system.imports import package_of

DRAWS = "draws random numbers"

_SYSTEM = {"urandom": DRAWS, "getrandom": DRAWS, "times": "reads the clock"}
_SYSTEM |= dict.fromkeys(("stat", "lstat", "listdir", "scandir", "access"), "looks at the disk")
_READS = "open", "input", "read", "readline", "readlines", "getvalue"
#: Only a built-in function with one of these names can be such a source, so others need no closer look.
NAMES = {*_SYSTEM, *_READS, *dir(time), "seed", "now", "utcnow", "today"}


def consulted_by(called: BuiltinFunctionType, caller: FrameType) -> str:
    """Say which such source this built-in function consults, if any."""
    name = called.__name__
    owner = getattr(called, "__self__", None)
    module = getattr(called, "__module__", None)
    if name == "seed":  # A generator that is made from a fixed seed gives the same numbers on each call.
        # The caller is `Random.seed(a)`, and with no `a` it takes a seed from the system.
        return DRAWS if isinstance(owner, random.Random) and caller.f_locals.get("a") is None else ""
    if isinstance(owner, type) and issubclass(owner, datetime.date) and name in ("now", "utcnow", "today"):
        return "reads the clock"
    if name in _READS and type(owner).__module__ in ("builtins", "_io"):
        return "reads a file or the keyboard"
    if module == "time" and name != "sleep":
        return "reads the clock"
    return _SYSTEM.get(name, "") if module in ("posix", "nt") else ""


def asks_the_time(code: CodeType) -> bool:
    """Say whether it names pandas's or NumPy's time now. A profiler is not told of their calls."""
    if {"Timestamp", "datetime64", "to_datetime"}.isdisjoint(code.co_names):
        return False
    return any(word in (*code.co_names, *code.co_consts) for word in ("now", "today", "utcnow"))


def is_housekeeping(frame: FrameType | None, start: FrameType) -> bool:
    """Say whether a frame since `start` serves an import, a message, a debugger or `is_installed`."""
    while frame is not None and frame is not start:
        module = frame.f_globals.get("__name__")
        if package_of(module) in HOUSEKEEPING or module == is_installed.__module__:
            return True
        frame = frame.f_back
    return False


def state_of_generator(thing: object) -> WatchedPlace | None:
    """Return the place of a random generator's state. Nothing else shows that NumPy has drawn a number."""
    numpy = sys.modules.get("numpy.random")
    torch = sys.modules.get("torch")

    def place(get: Callable[[], object], set_state: Callable[[Any], object]) -> WatchedPlace:
        return WatchedPlace(
            "a generator", id(thing), lambda: pickle.dumps(get()), lambda was: set_state(pickle.loads(was))
        )

    if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
        return place(thing.getstate, thing.setstate)
    if numpy and isinstance(thing, numpy.RandomState):
        return place(thing.get_state, thing.set_state)
    if numpy and isinstance(thing, numpy.Generator | numpy.BitGenerator):
        bits = getattr(thing, "bit_generator", thing)
        return place(partial(getattr, bits, "state"), partial(setattr, bits, "state"))
    if torch and isinstance(thing, torch.Generator):
        return place(lambda: thing.get_state().numpy(), lambda state: thing.set_state(torch.tensor(state)))
    return None


def shared_generators() -> list[object]:
    """Return those that any code can draw from without holding one."""
    numpy = sys.modules.get("numpy.random")
    torch = sys.modules.get("torch")
    generators: list[object] = [random.random.__self__]  # type: ignore[attr-defined]
    if numpy:
        generators.append(numpy.rand.__self__)
    if torch:
        generators.append(torch.default_generator)
    return generators
