"""`check`, which replies to any answer in a few lines. The answers themselves are in exercises.py."""

from __future__ import annotations

import inspect
import sys
import textwrap
import traceback
import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from autograd import Value

Hint = str | None

CHECKS: dict[str, tuple[str, Callable[..., Hint]]] = {}


class Unanswered(Exception):
    """The answer still has a `...` in it."""


class Malformed(Exception):
    """The answer is not the kind of thing that was asked for. The message is the hint."""


def check(number: str, *answer: Any) -> None:
    """Say whether an answer to this exercise is right, is wrong and why, or is still to be given."""
    if str(number) not in CHECKS:
        print(f"There is no exercise {number!r:.20}. Choose from {', '.join(CHECKS)}.")
        return
    wanted, judge = CHECKS[str(number)]
    parts = inspect.signature(judge).parameters
    # Neither an error nor a warning may get out, because it would print the check's own lines.
    try:
        if len(answer) != len(parts):
            raise Malformed(f"Call it as check({', '.join([repr(str(number)), *parts])}).")
        with warnings.catch_warnings(action="ignore"):
            hint = judge(*map(_given, answer))
    except Unanswered:
        print(f"Exercise {number} is waiting for {wanted}.")
        return
    except Malformed as error:
        hint = str(error)
    except (Exception, KeyboardInterrupt, SystemExit) as error:
        hint = raised(error)
    print(f"✓ Exercise {number} is right." if hint is None else f"✗ Exercise {number}, not yet. {hint}")


def exercise(number: str, wanted: str) -> Callable[[Callable[..., Hint]], Callable[..., Hint]]:
    def register(judge: Callable[..., Hint]) -> Callable[..., Hint]:
        CHECKS[number] = wanted, judge
        return judge

    return register


# Reading an answer, whatever it is


def raised(error: BaseException) -> str:
    """Return an error in two lines: what it was, and the line of the answer that led to it."""
    if isinstance(error, RecursionError):
        what = "It calls itself without end."
    elif isinstance(error, KeyboardInterrupt):
        what = "You stopped it before it had finished."
    else:
        what = "It raised " + textwrap.shorten(
            traceback.format_exception_only(error)[0], 300, placeholder="…"
        )
    for frame, line in traceback.walk_tb(error.__traceback__):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in {__name__, "exercises", "autograd", "nn", "numpy", *sys.stdlib_module_names}:
            source = traceback.FrameSummary(frame.f_code.co_filename, line, "").line
            return f"{what}\nIn {frame.f_code.co_name}: {source:.100}" if source else what
    return what


def _given(answer: Any) -> Any:
    """Return the answer, unless some of it is still blank."""
    if answer is ...:
        raise Unanswered
    if isinstance(answer, list | tuple):
        for part in answer:
            _given(part)
    return answer


def described(thing: Any) -> str:
    """Say what kind of thing this is."""
    if thing is None:
        return "None"
    if isinstance(thing, list | tuple) or (isinstance(thing, np.ndarray) and thing.ndim):
        return (
            f"{'an array' if isinstance(thing, np.ndarray) else 'a ' + type(thing).__name__} of {len(thing)}"
        )
    name = (
        "class" if isinstance(thing, type) else "number" if isinstance(thing, Real) else type(thing).__name__
    )
    return f"{'an' if name[0] in 'AEIOUaeiou' else 'a'} {name}"


def as_number(answer: Any, what: str = "The answer") -> float:
    """Return one finite number, which may come in a Value."""
    if isinstance(answer, np.ndarray | np.generic) and answer.ndim == 0:
        answer = answer.item()
    if isinstance(_given(answer), Value):
        answer = answer.data
    if not isinstance(answer, Real):
        advice = " Its numbers are in .total and .path_count." if hasattr(answer, "path_count") else ""
        raise Malformed(f"{what} should be one number, but it is {described(answer)}.{advice}")
    if not abs(answer) < 1e300:
        raise Malformed(f"{what} should be a finite number.")
    return float(answer)


def as_numbers(answer: Any, count: int, what: str, each: Callable[[Any, str], Any] = as_number) -> Any:
    if not (isinstance(_given(answer), list | tuple) or getattr(answer, "ndim", 0)) or len(answer) != count:
        raise Malformed(f"{what} should be a list of {count}, not {described(answer)}.")
    return np.array([each(part, f"Each item of {what[0].lower()}{what[1:]}") for part in answer])


def as_function(answer: Any, arguments: str) -> Any:
    """Return the answer if it is a function of these arguments."""
    try:
        inspect.signature(answer).bind(*arguments.split())
    except (TypeError, ValueError):
        got = "one of other arguments" if callable(answer) else described(answer)
        raise Malformed(f"check needs the function itself, of ({arguments}), but got {got}.") from None
    return answer


def returned(result: Any) -> float:
    if result is None:
        raise Malformed("The function returns nothing. Is `return` missing?")
    return as_number(result, "What the function returns")
