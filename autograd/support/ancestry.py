"""Which nodes came before which: the clock that gives a node its age, and the walk back through inputs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator

from autograd.support.nodes import ValueT

#: Ticks when a Value is made. It counts in floats, which take less memory than ints.
clock = itertools.count(0.0)


def ancestors(
    roots: Iterable[ValueT],
    stop: Callable[[ValueT], object] | None = None,
    seen: set[ValueT] | None = None,
) -> Iterator[ValueT]:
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
