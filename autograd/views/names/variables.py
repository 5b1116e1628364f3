"""Finding the Values in the caller's variables when a view is made, so that the engine pays nothing.

This is how `x = Value(3.0)` comes to be called x with no label. naming.py decides which name wins.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import Any

from autograd import ops
from autograd.engine import Value
from autograd.learners.mirror import Mirror
from autograd.learners.nodes import Node

# The folders of our own code, whose variables are not the caller's.
_INSTALLED_IN = os.path.dirname(os.path.dirname(ops.__file__))
_OURS = tuple(os.path.join(_INSTALLED_IN, package, "") for package in ("autograd", "nn"))
_LEARNERS_DEPTH = 6  # as in model.layers[0].neurons[1].w[2]
_SHORT = 16  # A list or a dict of up to this many items is always searched.

# IPython keeps past results in _, __, _3, _oh and Out, and Python has __names__ and a comprehension's .0.
# pytest's begin with @. The user chose none of those names.
_UNCHOSEN = re.compile(r"_+|_\d+|_oh|Out|__.*__|[.@].*")


def caller_variables(family: type = Value, depth: int = 3) -> dict[str, Any]:
    """Return each Value that the caller has a name for, such as `a`, `w[0]` or `model.slope`.

    The nearest scope comes first, and within a scope the name that was defined first.
    `family` is the class to look for, if the nodes are another engine's, and `depth` is how far in.

    >>> w = [Value(1.0), Value(2.0)]
    >>> caller_variables()["w[1]"] is w[1]
    True
    """
    found: dict[str, Value] = {}
    for scope in _scopes():
        for name, held in list(scope.items()):
            if isinstance(name, str) and not _UNCHOSEN.fullmatch(name):
                for path, value in _within(name, held, family, depth):
                    found.setdefault(path, value)
    return found


def named_mirror(root: Node) -> Mirror:
    """Return the mirror of a learner's graph, with its nodes named by the caller's variables."""
    return Mirror(root, lambda family: caller_variables(family, _LEARNERS_DEPTH))


def _scopes() -> list[Mapping[str, Any]]:
    """Return the locals of each calling function, out to the script or cell, and then their globals."""
    scopes: list[Mapping[str, Any]] = []
    modules: dict[int, Mapping[str, Any]] = {}
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if not frame.f_code.co_filename.startswith(_OURS):
            scopes.append(frame.f_locals)
            # In the script or cell, the locals are the globals, which need not be listed again.
            if frame.f_locals is frame.f_globals:
                modules.pop(id(frame.f_globals), None)
                break
            modules[id(frame.f_globals)] = frame.f_globals
        frame = frame.f_back
    return [*scopes, *modules.values()]


def _within(name: str, held: Any, family: type, depth: int) -> Iterator[tuple[str, Value]]:
    """Yield each node in `held`, down to this depth, with the expression that reaches it from `name`."""
    kind = type(held)  # Unlike isinstance, this runs none of the object's own code.
    if issubclass(kind, family):
        yield name, held
        return
    if depth == 0:
        return
    is_array_of_objects = kind.__name__ == "ndarray" and held.dtype == object and held.ndim
    if issubclass(kind, list | tuple) or is_array_of_objects:
        # A long list is judged by its two ends, so that a data set costs nothing.
        if len(held) <= _SHORT or any(_within("", (held[0], held[-1]), family, depth)):
            for i, item in enumerate(held):
                yield from _within(f"{name}[{i}]", item, family, depth - 1)
    elif kind is dict:
        if len(held) <= _SHORT or any(_within("", next(iter(held.values())), family, depth - 1)):
            for key, item in list(held.items()):
                if type(key) in (str, int):
                    yield from _within(f"{name}[{key!r}]", item, family, depth - 1)
    elif hasattr(kind, "parameters") and not hasattr(kind, "describe"):
        # This is a user's own model. nn's have `describe`, and their parameters take the lectures' names.
        for attribute, item in getattr(held, "__dict__", {}).items():
            yield from _within(f"{name}.{attribute}", item, family, depth - 1)
