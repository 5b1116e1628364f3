"""How long `explain` takes: on large graphs, on 2¹⁰⁰ paths, and to refuse a formula."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial

from autograd import Value, explain
from benchmarks.timing import linear


def ladder(x: Value, nodes: int) -> Value:
    """Return a graph that forks and joins all the way down, so that every node lies on a path to x."""
    for _ in range(nodes // 4):
        x = x.sin() * 0.001 + x * 0.999
    return x


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """Return the best time of a few."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def written(root: Value, x: Value) -> str:
    return str(explain(root, x))


def refusal(root: Value, x: Value) -> ValueError:
    try:
        formula = explain(root, x).formula()
    except ValueError as error:
        return error
    raise AssertionError(f"Expected a refusal, but got {formula}")


def rows() -> Iterator[tuple[str, str, str, bool]]:
    """Yield (what, measured, target, met)."""
    x = Value(0.5)
    small = seconds(partial(written, ladder(x, 100_000), x), repeats=2)
    yield "explain, 100,000 nodes", f"{small:.2f} s", "under 1 s", small < 1

    large = seconds(partial(written, ladder(x, 1_000_000), x), repeats=2)
    yield linear("explain, 100,000 → 1,000,000 nodes", (small, large))

    many = seconds(partial(written, ladder(x, 400), x))
    yield "explain, 2¹⁰⁰ paths", f"{many * 1000:.1f} ms", "under 0.1 s", many < 0.1

    explain(x * x, x).formula()  # The first formula imports SymPy.
    refused = seconds(partial(refusal, ladder(x, 400), x), repeats=1)
    yield "refusing a formula of 2¹⁰⁰ paths", f"{refused * 1000:.0f} ms", "under 1 s", refused < 1
