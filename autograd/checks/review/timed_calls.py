"""Calling code that may raise, print, recurse for ever or never return, with no thread or process.

A trace function counts the lines that run, so an endless loop gets the same verdict on any machine.
"""

from __future__ import annotations

import builtins
import dis
import io
import os
import signal
import site
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from time import monotonic
from types import CodeType, FrameType
from typing import Any

LINES = 100_000  # for one call; a small program needs a few hundred
PATIENCE = 5.0  # seconds for one call, in case it waits or its lines are slow
_OUR_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_NOT_THEIRS = _OUR_FOLDER + os.sep, "<review>", "<frozen"
_LIBRARIES = os.path.dirname(os.__file__), *site.getsitepackages()
#: The folders of code that no learner wrote: Python's, the installed packages' and our two.
INSTALLED = (
    *_LIBRARIES,
    site.getusersitepackages(),
    _OUR_FOLDER + os.sep,
    os.path.join(os.path.dirname(_OUR_FOLDER), "nn") + os.sep,
)
_JUMP_TO_ITSELF = bytes([dis.opmap["JUMP_BACKWARD"], 1])  # `while True: pass`, which starts no new line
_DEEPEST = 150  # In a browser, endless recursion through an operator crashes Python before its own limit.


@dataclass
class Outcome:
    result: Any = None
    error: str = ""  # what was raised, and on a second line where
    refused: bool = False  # The error came from a `raise` or an `assert`.
    hung: bool = False
    timed_out: bool = False  # It hung without using up its lines.
    lines: int = 0
    places: set[tuple[CodeType, int]] = field(default_factory=set)  # each line that ran

    @property
    def called(self) -> set[CodeType]:
        return {code for code, _ in self.places}


class _Stop(BaseException):
    """Ends a call. Raising it turns tracing off, so if a bare `except` drops it, it turns that on again."""

    def __del__(self) -> None:
        self.args[0].resume(sys._getframe().f_back)


class _Watch:
    def __init__(self, lines: int) -> None:
        self.outcome, self.limit, self.deadline = Outcome(), lines, monotonic() + PATIENCE
        self.depth = 0
        self.running = False
        self.importing: FrameType | None = None  # An import's lines are not counted.

    def run(self, function: Callable[[], Any]) -> None:
        previous, self.running = sys.gettrace(), True
        sys.settrace(self.trace)
        try:
            self.outcome.result = function()
        finally:
            self.running = False
            sys.settrace(previous)

    def trace(self, frame: FrameType, event: str, _: Any) -> Any:
        if event in ("line", "opcode"):
            outcome = self.outcome
            outcome.places.add((frame.f_code, frame.f_lineno))
            outcome.lines += 1
            if outcome.lines > self.limit or monotonic() > self.deadline:
                self.stop()
        elif event == "call":
            if self.importing:
                return None
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                self.importing = frame
            if _JUMP_TO_ITSELF in frame.f_code.co_code:
                frame.f_trace_opcodes = True
            self.depth += 1
            if self.depth > _DEEPEST:
                raise RecursionError("maximum recursion depth exceeded")
        elif event == "return":
            self.depth -= 1
            if frame is self.importing:
                self.importing = None
        return self.trace

    def stop(self, *_: Any) -> None:
        if self.running:
            self.outcome.hung, self.outcome.timed_out = True, self.outcome.lines <= self.limit
            raise _Stop(self)

    def resume(self, frame: FrameType | None) -> None:
        if self.running:
            while frame and frame.f_code is not _Watch.run.__code__:
                frame.f_trace, frame = self.trace, frame.f_back
            sys.settrace(self.trace)


def contained(function: Callable[[], Any], lines: int = LINES) -> Outcome:
    """Call the function silently, and stop it if it runs more than this many lines or takes too long."""
    watch = _Watch(lines)
    outcome, place = watch.outcome, ""
    try:
        with _alone(), _alarm(watch.stop):
            watch.run(function)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        outcome.error = describe(error)
        place = outcome.error.partition("\n")[2]
        outcome.refused = _raises_on_purpose(error) and not isinstance(error, RecursionError)
    if outcome.hung:
        spent = f"{PATIENCE:g} seconds" if outcome.timed_out else f"{lines:,} lines"
        outcome.result, outcome.refused = None, False
        outcome.error = f"no answer after {spent}\n{place}".strip()
    return outcome


@contextmanager
def _alone() -> Iterator[None]:
    """Drop what is printed, and let nothing wait for the keyboard."""

    def no_input(*_: Any) -> str:
        raise EOFError("input() gets no answer during a review")

    asks, builtins.input = builtins.input, no_input
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        builtins.input = asks


@contextmanager
def _alarm(ring: Callable[..., None]) -> Iterator[None]:
    """Wake a call that sleeps or waits, and so runs no line, where the system has a signal for that."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGALRM, ring)
    earlier = signal.setitimer(signal.ITIMER_REAL, PATIENCE, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *earlier)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


def _raises_on_purpose(error: BaseException) -> bool:
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return last is not None and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def describe(error: BaseException) -> str:
    """Return the error on one line, and on the next the place in the learner's code that raised it."""
    if isinstance(error, SyntaxError):
        file, line = os.path.basename(error.filename or ""), (error.text or "").strip()
        place = printable(f"in {file}, line {error.lineno}: {line}") if error.lineno else ""
        return f"{printable(f'{type(error).__name__}: {error.msg}')}\n{place}".strip()
    text = printable(" ".join(traceback.format_exception_only(error)[0].split()))
    stack = traceback.StackSummary.extract(traceback.walk_tb(error.__traceback__), lookup_lines=False)
    frames = [frame for frame in stack if not frame.filename.startswith(_NOT_THEIRS)]
    # Their own line says more than one deep in a library, unless their engine is itself installed.
    frames = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)] or frames
    return f"{text}\n{place_of(frames[-1])}" if frames else text


def place_of(frame: traceback.FrameSummary) -> str:
    where = "" if frame.name == "<module>" else f"{frame.name}, "
    return printable(f"in {where}line {frame.lineno}: {frame.line}".removesuffix(": "))


def printable(text: str, limit: int | None = 200) -> str:
    """Return a learner's text on one short line, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:limit])
