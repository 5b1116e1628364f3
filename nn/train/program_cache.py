"""Keeping the last few compiled programs, so that `fit` or `predict` in a loop does not compile each time.

Only models made wholly of our own parts qualify, because only their graphs are sure to depend on
nothing but their attributes. Any other model is traced again on each call.
"""

from __future__ import annotations

import operator
import weakref
from collections.abc import Hashable
from typing import Any

from nn.activations import NAMED
from nn.layers import MLP, Layer, Neuron

#: How many programs are kept, over all models. A model's programs also go when it does.
KEPT = 4

_OURS = MLP, Layer, Neuron
_SIMPLE = frozenset({int, bool, str, range, tuple})
_ABOUT_THE_DATA = "classes_", "columns_", "cut_"

_kept: dict[Hashable, tuple[Any, list[Any], Any]] = {}


def parts_of(model: Any) -> list[Any] | None:
    """Return every object that decides the model's graph, or None if some of it is the user's own code."""
    parts: list[Any] = [*NAMED.values(), *(held for kind in _OURS for held in vars(kind).values())]
    modules = [model]
    for module in modules:
        if type(module) not in _OURS:
            return None
        parts.append(type(module))
        for name, held in vars(module).items():
            if name in ("layers", "neurons", "w") and type(held) is list:
                parts.append(name)
                parts += held
                modules += held if name != "w" else ()
            elif name == "b" or (type(held) in _SIMPLE and name not in _ABOUT_THE_DATA):
                parts.append(held)
            elif name not in _ABOUT_THE_DATA:
                return None
    return parts


class Place:
    """Where the program for one model and one kind of job is kept. With no parts, nothing is."""

    def __init__(self, model: Any, job: Hashable, parts: list[Any] | None) -> None:
        self._model, self._key, self._parts = model, (id(model), job) if parts else None, parts or []

    def take(self) -> Any:
        """Return the program if the model is still made of the same parts. No other thread will get it."""
        owner, parts, program = _kept.pop(self._key, (lambda: None, [], None))
        same = len(parts) == len(self._parts) and all(map(operator.is_, parts, self._parts))
        return program if same and owner() is self._model else None

    def put(self, program: Any) -> None:
        """Keep a program that holds neither the model nor its data."""
        key, kept = self._key, _kept
        if key is None:
            return
        kept[key] = weakref.ref(self._model, lambda _: kept.pop(key, None)), self._parts, program
        for oldest in list(kept)[:-KEPT]:
            kept.pop(oldest, None)
