"""Walking back from some nodes to all that they were computed from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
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
