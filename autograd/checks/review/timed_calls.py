"""Calling code that may raise, print, recurse for ever or never return."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from time import monotonic
from types import CodeType, FrameType
from typing import Any

PATIENCE = 3.0  # seconds for one call; a sound engine needs a thousandth of that
_DEEPEST = 10_000  # With Python's own limit raised, endless recursion could crash the process.


@dataclass
class Outcome:
    result: Any = None
    error: str = ""  # what was raised, and where
    hung: bool = False
    lines: int = 0  # how many lines of Python ran
    called: set[CodeType] = field(default_factory=set)


def contained(function: Callable[[], Any]) -> Outcome:
    """Call the function in a thread of its own, silently, and stop it if it takes too long."""
    outcome, depth, deadline = Outcome(), 0, monotonic() + PATIENCE

    def watch(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal depth
        if monotonic() > deadline:
            outcome.hung = True
            raise SystemExit
        if event == "line":
            outcome.lines += 1
        elif event == "return":
            depth -= 1
        elif event == "call":
            outcome.called.add(frame.f_code)
            if (depth := depth + 1) > _DEEPEST:
                raise RecursionError("maximum recursion depth exceeded")
        return watch

    def work() -> None:
        sys.settrace(watch)
        try:
            outcome.result = function()
        except BaseException as error:
            sys.settrace(None)
            outcome.error = _describe(error)

    worker = threading.Thread(target=work, daemon=True)
    with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
        try:
            worker.start()
        except RuntimeError:  # A browser has no threads, so there it runs in this one.
            callers = sys.gettrace()
            work()
            sys.settrace(callers)
        else:
            worker.join(PATIENCE * 1.2)  # One that waits, and so runs no line, is left behind.
    if outcome.hung or worker.is_alive():
        place = outcome.error.partition("\n")[2]
        return Outcome(error=f"no answer after {PATIENCE:g} seconds\n{place}".strip(), hung=True)
    return outcome


def _describe(error: BaseException) -> str:
    """Return the error on one line, and on the next the place in the caller's code that raised it."""
    text = " ".join(traceback.format_exception_only(error)[0].split())[:200]
    for frame in reversed(traceback.extract_tb(error.__traceback__, limit=-5)):
        if os.path.dirname(frame.filename) != os.path.dirname(__file__) and frame.name != "<module>":
            return f"{text}\nin {frame.name}, line {frame.lineno}: {frame.line}".removesuffix(": ")
    return text
