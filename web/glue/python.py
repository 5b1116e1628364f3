"""A Python program: its last Value as a stepper, and the line that made each node."""

from __future__ import annotations

import sys
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from types import CodeType, FrameType
from typing import Any

from autograd import Stepper, Value
from autograd.support.ancestry import clock
from autograd.views.draw.drawing import Picture
from autograd.views.names.variables import caller_variables
from glue.running import FILE, failure, new_module, run
from glue.sheet import sheet

_NO_VALUE = (
    "There is nothing to step through. Keep one of autograd's Values in a variable, or end with one, "
    "such as a model's output. A class of your own goes under Your engine."
)


def answer(request: Mapping[str, Any]) -> dict[str, Any]:
    variables, lines = vars(new_module("__main__")), _Lines()
    try:
        with lines.watching():
            last = run(request["text"], variables)
        if isinstance(last, Picture):
            return {"page": sheet(f"<figure>{last.html}</figure>")}
        if not isinstance(last, Value | Stepper):
            if last is not None:
                print(repr(last))
            held = _call_from(variables, caller_variables).values()
            last = max(held, key=lambda x: (x.op is not None, x.age), default=None)
        if last is None:
            return {"note": _NO_VALUE}
        steps = last if isinstance(last, Stepper) else _call_from(variables, partial(Stepper, last))
        if request["quiz"]:
            steps = _call_from(variables, partial(Stepper, steps.root, steps.level, quiz=True))
        return {"page": steps.html, "lines": [lines.of(node) for node in steps.order]}
    except BaseException as error:
        return failure(error)


def _call_from(variables: dict[str, Any], function: Callable[[], Any]) -> Any:
    """Call it as the program would, because views name nodes after their caller's variables."""
    variables["__call__"] = function
    return eval("__call__()", variables)


class _Lines:
    """Which of the program's lines was running at each tick of the clock that gives nodes their ages."""

    def __init__(self) -> None:
        self._ends, self._lines = array("d"), array("i")
        self._line, self._tick = 0, next(clock)

    def of(self, node: Value) -> int:
        place = bisect_left(self._ends, node.age)
        return self._lines[place] if place < len(self._lines) else 0

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Listen to the program's own code. The rest runs at full speed."""
        monitoring = sys.monitoring  # type: ignore[attr-defined]  # Pyodide's Python has it.
        events, tool = monitoring.events, monitoring.COVERAGE_ID

        def listener(depth: int) -> Any:
            def heard(code: CodeType, *_: object) -> Any:
                if code.co_filename != FILE:
                    return monitoring.DISABLE
                frame: FrameType | None = sys._getframe(depth)
                while frame and frame.f_code.co_filename != FILE:
                    frame = frame.f_back
                self._move(frame.f_lineno if frame else 0)

            return heard

        # When a function gives way, its caller's line goes on.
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
        if (tick := next(clock)) > self._tick + 1:  # The line that is ending made a node.
            self._ends.append(tick)
            self._lines.append(self._line)
        self._line, self._tick = line, tick
