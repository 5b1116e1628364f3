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
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

if TYPE_CHECKING:
    from _typeshed import TraceFunction

T = TypeVar("T")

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
class Outcome(Generic[T]):
    """How a call ended."""

    result: T | None = None  # None if it raised or hung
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
    """Ends a call that has run too long. Its one argument is the `_Tracer`.

    Python turns tracing off when a trace function raises. If the learner's bare `except` then swallows
    this, nothing would stop their loop. So tracing is turned on again when the exception is freed.
    """

    def __del__(self) -> None:
        self.args[0].resume(sys._getframe().f_back)


class _Tracer(Generic[T]):
    """Counts the lines of one call, and stops it at the limit."""

    def __init__(self, lines: int) -> None:
        self.outcome: Outcome[T] = Outcome()
        self.limit = lines
        self.deadline = monotonic() + PATIENCE
        self.depth = 0
        self.running = False
        self.importing: FrameType | None = None  # An import's lines are not counted.

    def run(self, function: Callable[[], T]) -> None:
        previous = sys.gettrace()
        self.running = True
        sys.settrace(self.trace)
        try:
            self.outcome.result = function()
        finally:
            self.running = False
            sys.settrace(previous)

    def trace(self, frame: FrameType, event: str, _: Any) -> TraceFunction | None:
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

    def stop(self, signal_number: int = 0, frame: FrameType | None = None) -> None:
        """End the call. The arguments are there so that this can handle a signal."""
        if self.running:
            self.outcome.hung = True
            self.outcome.timed_out = self.outcome.lines <= self.limit
            raise _Stop(self)

    def resume(self, frame: FrameType | None) -> None:
        if self.running:
            while frame and frame.f_code is not _Tracer.run.__code__:
                frame.f_trace = self.trace
                frame = frame.f_back
            sys.settrace(self.trace)


def contained(function: Callable[[], T], lines: int = LINES) -> Outcome[T]:
    """Call the function silently, and stop it if it runs more than this many lines or takes too long."""
    tracer: _Tracer[T] = _Tracer(lines)
    outcome = tracer.outcome
    place = ""
    try:
        with _no_input_or_output(), _alarm(tracer.stop):
            tracer.run(function)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        outcome.error = describe_error(error)
        place = outcome.error.partition("\n")[2]
        outcome.refused = _raises_on_purpose(error) and not isinstance(error, RecursionError)
    if outcome.hung:
        spent = f"{PATIENCE:g} seconds" if outcome.timed_out else f"{lines:,} lines"
        outcome.result = None
        outcome.refused = False
        outcome.error = f"no answer after {spent}\n{place}".strip()
    return outcome


@contextmanager
def _no_input_or_output() -> Iterator[None]:
    """Drop what is printed, and let nothing wait for the keyboard."""

    def no_input(prompt: object = "", /) -> NoReturn:
        raise EOFError("input() gets no answer during a review")

    real_input = builtins.input
    builtins.input = no_input
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        builtins.input = real_input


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


def describe_error(error: BaseException) -> str:
    """Return the error on one line, and on the next the place in the learner's code that raised it."""
    if isinstance(error, SyntaxError):
        file = os.path.basename(error.filename or "")
        line = (error.text or "").strip()
        place = terminal_safe(f"in {file}, line {error.lineno}: {line}") if error.lineno else ""
        return f"{terminal_safe(f'{type(error).__name__}: {error.msg}')}\n{place}".strip()
    text = terminal_safe(" ".join(traceback.format_exception_only(error)[0].split()))
    stack = traceback.StackSummary.extract(traceback.walk_tb(error.__traceback__), lookup_lines=False)
    frames = [frame for frame in stack if not frame.filename.startswith(_NOT_THEIRS)]
    # Their own line says more than one deep in a library, unless their engine is itself installed.
    frames = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)] or frames
    return f"{text}\n{place_of(frames[-1])}" if frames else text


def place_of(frame: traceback.FrameSummary) -> str:
    where = "" if frame.name == "<module>" else f"{frame.name}, "
    return terminal_safe(f"in {where}line {frame.lineno}: {frame.line}".removesuffix(": "))


def terminal_safe(text: str, limit: int | None = 200) -> str:
    """Return a learner's text on one short line, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:limit])
