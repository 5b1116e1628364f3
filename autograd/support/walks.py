"""The two walks that others share: back through a graph, and into the objects that hold its Values."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any


def ancestors(
    roots: Iterable[Any], stop: Callable[[Any], object] | None = None, seen: set[Any] | None = None
) -> Iterator[Any]:
    """Yield the roots and what they were computed from, once each and nearest first.

    It does not look behind a node for which `stop` is true. It skips the nodes in `seen`, and adds to those.
    """
    seen = set() if seen is None else seen
    found = list(roots)
    for node in found:
        if node not in seen:
            seen.add(node)
            yield node
            if stop is None or not stop(node):
                found += node.inputs


def entries(thing: Any) -> Iterable[tuple[Any, Any]] | None:
    """Return each key or index of a container with its item, or None if it is not a container."""
    kind = type(thing)  # Unlike isinstance, this runs none of the object's own code.
    if issubclass(kind, (list, tuple, deque)) or (
        kind.__name__ == "ndarray" and thing.dtype == object and thing.ndim
    ):
        return enumerate(thing)
    return list(thing.items()) if issubclass(kind, Mapping) else None
