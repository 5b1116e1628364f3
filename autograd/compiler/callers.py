"""What the call stack tells tracing.py about a use of a traced number.

Is a debugger asking? Is the number only going into a printed message? Could an error here be caught?
"""

from __future__ import annotations

import linecache
import sys
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from autograd.compiler.refusals import SourceLine
from autograd.system.imports import OURS, package_of
from autograd.system.overhearing import overhearing

#: pdb, ipdb and their like are built on bdb. VS Code, Jupyter and PyCharm use pydevd.
DEBUGGERS = {"bdb", "pdb", "debugpy", "pydevd", "_pydevd_bundle", "thonny"}

#: The names of functions that print or log.
_SHOWING = {"print", "pprint", "display", "debug", "info", "warning", "warn", "error"}


def frames_since(start: FrameType | None) -> list[FrameType]:
    """Return the calls that are under way and began after `start`, the innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame is not start:
        frames.append(frame)
        frame = frame.f_back
    return frames


def is_our_frame(frame: FrameType) -> bool:
    return package_of(frame.f_globals.get("__name__")) in OURS


def has_debugger(frames: list[FrameType]) -> bool:
    return any(package_of(frame.f_globals.get("__name__")) in DEBUGGERS for frame in frames)


def may_catch(code: CodeType) -> bool:
    """Say whether a function's source has `except` or `suppress` in it. With no source to read, it may."""
    with overhearing(lambda *_: None):  # It is not the traced code that reads this file.
        lines = [linecache.getline(code.co_filename, number) for _, _, number in code.co_lines() if number]
    source = "".join(lines)
    return not source or "except" in source or "suppress" in source


class Unshown:
    """The uses of numbers, in one run, that were not within a call that prints or logs.

    `listen` is the profiler's hook. When such a call returns, it drops the uses among that call's arguments.
    """

    def __init__(self) -> None:
        #: Each key is a use's call stack, as frames with the instruction that each had reached.
        #: Its value is what the code did and on which line, for the error.
        self.uses: dict[tuple[tuple[FrameType, int], ...], tuple[str, SourceLine | None]] = {}

    def add(self, frames: list[FrameType], description: tuple[str, SourceLine | None]) -> None:
        places = tuple((frame, frame.f_lasti) for frame in frames if not is_our_frame(frame))
        self.uses.setdefault(places, description)

    def listen(self, frame: FrameType, event: str, arg: Any) -> None:
        if event == "c_return" and arg.__name__ in _SHOWING:
            self._shown_by(frame)
        elif event == "return" and arg is None and frame.f_code.co_name in _SHOWING and frame.f_back:
            self._shown_by(frame.f_back)

    def _shown_by(self, caller: FrameType) -> None:
        call_start, call_end = _span(caller.f_code, caller.f_lasti)
        for places in list(self.uses):
            offset = dict(places).get(caller)
            if offset is not None:
                start, end = _span(caller.f_code, offset)
                if call_start <= start and end <= call_end:
                    del self.uses[places]


def _span(code: CodeType, offset: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return the line and column where an expression starts and ends: what a traceback would underline."""
    # `offset` counts bytes, and an instruction takes two.
    line, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
    return (line or 0, column or 0), (end_line or 0, end_column or 0)
