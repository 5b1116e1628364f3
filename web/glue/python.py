"""The Python tab: run a program, and reply with its last Value's stepper and the line that made each node."""

from __future__ import annotations

import sys
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import CodeType, FrameType
from typing import Any, TypeVar

from autograd import Stepper, Value
from autograd.support.ancestry import clock
from autograd.views.draw.drawing import Picture
from autograd.views.explain.explanation import Explanation
from autograd.views.names.variables import caller_variables
from glue.messages import Reply, Request
from glue.running import FILE, failure, new_module, run
from glue.sheet import sheet

_T = TypeVar("_T")

_HIDDEN = "(The chain rule would give the quiz away. Untick Quiz to see it.)"
_NO_VALUE = (
    "There is nothing to step through. Keep one of autograd's Values in a variable, or end with one, "
    "such as a model's output. A class of your own goes under Your engine."
)


def answer(request: Request) -> Reply:
    variables = vars(new_module("__main__"))
    lines = _Lines()
    if request["quiz"]:
        # This lasts for one run, because host.py then imports the package anew.
        Explanation.__repr__ = lambda self: _HIDDEN  # type: ignore[method-assign]
    try:
        with lines.watching():
            last = run(request["text"], variables)
        if isinstance(last, Picture):
            return {"page": sheet(f"<figure>{last.html}</figure>")}
        if not isinstance(last, Value | Stepper):
            if last is not None:
                print(repr(last))
            held = _call_from(variables, caller_variables).values()
            # Take the newest result of an op, or the newest leaf if there is none.
            last = max(held, key=lambda x: (x.op is not None, x.age), default=None)
        if last is None:
            return {"note": _NO_VALUE}
        steps = last if isinstance(last, Stepper) else _call_from(variables, partial(Stepper, last))
        if request["quiz"]:
            steps = _call_from(variables, partial(Stepper, steps.root, steps.level, quiz=True))
        return {"page": steps.html, "lines": [lines.of(node) for node in steps.order]}
    except BaseException as error:
        return failure(error)


def _call_from(variables: dict[str, Any], function: Callable[[], _T]) -> _T:
    """Call it as the program would, because views name nodes after their caller's variables."""
    variables["__call__"] = function
    result: _T = eval("__call__()", variables)
    return result


class _Lines:
    """Which of the program's lines was running at each tick of the clock that gives nodes their ages."""

    def __init__(self) -> None:
        # For each run of a line that made nodes: the tick at which it ended, and the line's number.
        self._ends = array("d")
        self._lines = array("i")
        # The line that is running, and the tick at which it began. Line 0 is outside the program.
        self._line = 0
        self._tick = next(clock)

    def of(self, node: Value) -> int:
        place = bisect_left(self._ends, node.age)
        return self._lines[place] if place < len(self._lines) else 0

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Listen to the program's own code. The rest runs at full speed."""
        monitoring = sys.monitoring  # type: ignore[attr-defined]  # Pyodide's Python has it.
        events = monitoring.events
        tool = monitoring.COVERAGE_ID

        def listener(depth: int) -> Callable[..., Any]:
            """Return a callback that moves to the program's line at least `depth` frames up."""

            def heard(code: CodeType, *_: object) -> Any:
                if code.co_filename != FILE:
                    return monitoring.DISABLE
                frame: FrameType | None = sys._getframe(depth)
                while frame and frame.f_code.co_filename != FILE:
                    frame = frame.f_back
                self._move(frame.f_lineno if frame else 0)

            return heard

        # After a return or a yield, the line that runs is the caller's, one frame further up.
        depths = {events.LINE: 1, events.PY_RESUME: 1, events.PY_RETURN: 2, events.PY_YIELD: 2}
        monitoring.use_tool_id(tool, "buthow")
        for event, depth in depths.items():
            monitoring.register_callback(tool, event, listener(depth))
        monitoring.set_events(tool, sum(depths))
        try:
            yield
        finally:
            monitoring.free_tool_id(tool)
            self._move(0)

    def _move(self, line: int) -> None:
        tick = next(clock)
        if tick > self._tick + 1:  # The line that is ending made a node.
            self._ends.append(tick)
            self._lines.append(self._line)
        self._line = line
        self._tick = tick
