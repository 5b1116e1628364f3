"""Pickle and deepcopy for graphs of any depth, and for their ops.

Both recurse into what an object holds, which would overflow the stack on a long chain. So a node
first hands over its ancestors, oldest first. Each of those then finds its inputs already copied.
"""

from __future__ import annotations

import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self, SupportsIndex

from autograd.support.ancestry import ancestors
from autograd.support.nodes import GraphNode

#: What `__reduce__` returns: a function that makes the copy, and the arguments to call it with.
#: `_Copying` and `_Later` need no copy, so they name `bool`, which takes anything and is always there.
Recipe = tuple[Callable[..., object], tuple[object, ...]]

_local = threading.local()


class CopiedByName:
    """An op that a module holds is pickled by name, as a function is. Any other goes by its rules."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if self.__module__ != "__main__" and self.__module__ in sys.modules:
            for name, held in vars(sys.modules[self.__module__]).items():
                if held is self:
                    return name
        return super().__reduce_ex__(protocol)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _Copying:
    """What one pickler has been handed. It lives as long as that pickler's memo does."""

    def __init__(self) -> None:
        self.claimed = False
        self.handed: set[GraphNode] = set()
        self.waiting: set[GraphNode] = set()  # handed as ancestors, so they need not hand over their own
        _local.copying = weakref.ref(self)

    def __reduce__(self) -> Recipe:
        # A pickler asks each object once, so a second question is another pickler's. It gets its own.
        if self.claimed:
            return bool, (_Copying(),)
        self.claimed = True
        return bool, ()


def _current() -> _Copying:
    """Return the record of the pickler that is at work in this thread, or start one."""
    under_way = _local.copying() if hasattr(_local, "copying") else None
    return under_way or _Copying()


class _Later:
    """Calls a function when the pickler gets this far, and hands it the result."""

    def __init__(self, function: Callable[..., object], *arguments: GraphNode) -> None:
        self.function = function
        self.arguments = arguments

    def __reduce__(self) -> Recipe:
        return bool, (self.function(*self.arguments),)


def _hand_over(root: GraphNode) -> list[GraphNode | _Later]:
    """Return the ancestors that the pickler has not had yet, oldest first."""
    copying = _current()
    found = [node for node in ancestors([root], seen=copying.handed) if node is not root]
    copying.waiting = set(found)
    return [*sorted(found, key=lambda node: node.age), _Later(copying.waiting.clear)]


def ancestors_first(node: GraphNode) -> tuple[_Copying, _Later] | None:
    """Return what to pickle ahead of a node, so that its inputs are already there."""
    copying = _current()
    return None if node in copying.waiting else (copying, _Later(_hand_over, node))
