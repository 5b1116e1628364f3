"""Stopping a backward pass in the user's own debugger: pdb, IPython's, or VS Code's."""

from __future__ import annotations

import atexit
import os
import runpy
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial

from autograd.engine import Value
from autograd.graphs.traversal import topological_order
from autograd.support.steps import Step
from autograd.views.names.naming import find_node, name_nodes
from autograd.views.step import debugger_frame
from autograd.views.step.terminal import arithmetic, reaches


def break_at(target: Value | str | Callable[[Step], object]) -> Callable[[Step], None]:
    """Return an `on_step` for `backward` that stops in your debugger.

    Given a node or its name, it stops at each edge that adds to that node's gradient. Given a function
    of a `Step`, it stops wherever that is true. There, `node`, `input`, `upstream`, `local`,
    `contribution`, `before` and `after` are local variables.

    >>> w = Value(3.0)
    >>> (w * w).backward(on_step=break_at(lambda step: abs(step.after) > 100))  # It never gets there.
    >>> w.grad
    6.0
    """
    if isinstance(target, Step):
        raise TypeError('Call break_at with where to stop, as in backward(on_step=break_at("w")).')
    if not isinstance(target, Value | str) and not callable(target):
        raise TypeError(f"break_at takes a Value, a name or a function of a step, but got {target!r:.60}.")
    return _Breakpoint(target)


class _Breakpoint:
    """It can serve many passes, as in a training loop: each new graph is looked at afresh."""

    def __init__(self, target: Value | str | Callable[[Step], object]) -> None:
        self._target = target
        self._last_age = 0.0  # of the node in the step before
        self._nodes: set[Value] = set()

    def __call__(self, step: Step) -> None:
        # A pass goes from newer nodes to older ones. Anything else is a new pass, which begins at its root.
        if step.node.age > self._last_age or step.node not in self._nodes:
            self._begin(step.node)
        self._last_age = step.node.age
        if self._test(step) and os.environ.get("PYTHONBREAKPOINT") != "0":
            try:
                print(arithmetic(step, self._names(), self._root), flush=True)
            except UnicodeEncodeError:
                print("Stopped at an edge. To see its arithmetic here, set PYTHONUTF8=1.", flush=True)
            _pause(step)

    def _begin(self, root: Value) -> None:
        order = topological_order(root)
        target = self._target
        self._names = cache(partial(name_nodes, order))  # Most passes never stop, and need no names.
        if callable(target):
            self._test = target
        else:
            # A Value is only checked to be in the graph, which needs no names.
            names = self._names() if isinstance(target, str) else dict.fromkeys(order, "")
            node = find_node(target, names)
            self._test = lambda step: reaches(step, node, root)
        self._root = root
        self._nodes = set(order)


def _pause(step: Step) -> None:
    debugpy = sys.modules.get("debugpy")
    shell = sys.modules["IPython"].get_ipython() if "ipykernel" in sys.modules else None
    if debugpy and debugpy.is_client_connected():
        at_edge = runpy.run_path(_copy_of_frame())["at_edge"]
        at_edge(step, debugpy.breakpoint)
    elif shell is not None and hasattr(shell, "kernel"):
        # In a kernel with no debugger attached, breakpoint() does nothing.
        debugger_frame.at_edge(step, shell.InteractiveTB.debugger_cls().set_trace)
    else:
        debugger_frame.at_edge(step, breakpoint)


@cache
def _copy_of_frame() -> str:
    """Copy debugger_frame.py, and return where: by default, VS Code never stops inside site-packages."""
    folder = tempfile.mkdtemp(prefix="buthow-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return shutil.copy(debugger_frame.__file__, folder)
