"""Chance, the clock and files: sources that give another answer each time, which no program can repeat."""

from __future__ import annotations

import datetime
import pickle
import random
import sys
import time
from functools import partial
from types import CodeType, FrameType
from typing import Any

from autograd.compiler.watching.code_names import HOUSEKEEPING
from autograd.system.imports import package_of

DRAWS = "draws random numbers"

_SYSTEM = {"urandom": DRAWS, "getrandom": DRAWS, "times": "reads the clock"}
_SYSTEM |= dict.fromkeys(("stat", "lstat", "listdir", "scandir", "access"), "looks at the disk")
_READS = "open", "input", "read", "readline", "readlines", "getvalue"
#: No built-in function of another name consults one.
NAMES = {*_SYSTEM, *_READS, *dir(time), "seed", "now", "utcnow", "today"}


def consulted_by(called: Any, caller: FrameType) -> str:
    """Say which such source this built-in function consults, if any."""
    name = called.__name__
    owner, module = getattr(called, "__self__", None), getattr(called, "__module__", None) or ""
    if name == "seed":  # A generator that is made from a fixed seed gives the same numbers on each call.
        return DRAWS if isinstance(owner, random.Random) and caller.f_locals.get("a") is None else ""
    if isinstance(owner, type) and issubclass(owner, datetime.date) and name in ("now", "utcnow", "today"):
        return "reads the clock"
    if name in _READS and type(owner).__module__ in ("builtins", "_io"):
        return "reads a file or the keyboard"
    if module == "time" and name != "sleep":
        return "reads the clock"
    return _SYSTEM.get(name, "") if module in ("posix", "nt") else ""


def asks_the_time(code: CodeType) -> bool:
    """Say whether it names pandas's or NumPy's time now. Their calls cannot be overheard."""
    if {"Timestamp", "datetime64", "to_datetime"}.isdisjoint(code.co_names):
        return False
    return any(word in (*code.co_names, *code.co_consts) for word in ("now", "today", "utcnow"))


def is_housekeeping(frame: FrameType | None, start: FrameType) -> bool:
    """Say whether this frame, called from `start`, serves an import, a message or a debugger."""
    while frame is not None and frame is not start:
        if package_of(frame.f_globals.get("__name__")) in HOUSEKEEPING:
            return True
        frame = frame.f_back
    return False


class Generator:
    """A generator of random numbers. NumPy's calls cannot be overheard, so its state shows the draws."""

    def __init__(self, get: Any, put: Any) -> None:
        self._get, self._put, self._first = get, put, get()
        self._marked, self._drawn = _comparable(self._first), False

    def mark(self) -> None:
        self._marked = _comparable(self._get())

    def has_drawn(self) -> bool:
        """Say whether it has since the mark."""
        moved = _comparable(self._get()) != self._marked
        self._drawn |= moved
        return moved

    def rewind(self) -> None:
        if self._drawn:
            self._put(self._first)


def _comparable(state: Any) -> bytes:
    return pickle.dumps(state.numpy() if hasattr(state, "numpy") else state)


def as_generator(thing: Any) -> Generator | None:
    numpy, torch = sys.modules.get("numpy.random"), sys.modules.get("torch")
    if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
        return Generator(thing.getstate, thing.setstate)
    if (numpy and isinstance(thing, numpy.RandomState)) or (torch and isinstance(thing, torch.Generator)):
        return Generator(thing.get_state, thing.set_state)
    if numpy and isinstance(thing, numpy.Generator | numpy.BitGenerator):
        bits = getattr(thing, "bit_generator", thing)
        return Generator(partial(getattr, bits, "state"), partial(setattr, bits, "state"))
    return None


def shared_generators() -> list[Any]:
    """Return those that any code can draw from without holding one."""
    numpy, torch = sys.modules.get("numpy.random"), sys.modules.get("torch")
    return [random.random.__self__, numpy and numpy.rand.__self__, torch and torch.default_generator]  # type: ignore[attr-defined]
