"""How quickly pictures and steppers are made, and how that grows with the graph."""

import gc
import random
import shutil
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import nn
from autograd import Stepper, Value, draw, topological_order
from benchmarks.timing import linear

# Each frame is timed from the click to the end of the next paint.
_TIME_EACH_FRAME = """async () => {
    const times = [];
    for (let k = 0; k < slider.max; k++) {
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        const start = performance.now();
        next.click();
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        times.push(performance.now() - start);
    }
    return times;
}"""


def rows():
    """Yield (what, measured, target, met) for each target."""
    yield from _page_rows()
    for what, small, build, view, limit in [
        ("Stepper", 100_000, _tangle, Stepper, 1),
        ("draw, a batch's loss", 65_000, _written_loss, lambda root: draw(root).svg, 2),
        ("draw, an irregular graph", 65_000, _tangle, lambda root: draw(root).svg, 2),
    ]:
        one, size = _time_view(view, build(small))
        yield f"{what}, {size:,} nodes", f"{one:.2f} s", f"under {limit} s", one < limit
        ten, larger = _time_view(view, build(10 * small))
        yield linear(f"{what}, {size:,} → {larger:,} nodes", (one, ten))
    model = nn.MLP(784, [128, 10], seed=0)
    seconds = _best(lambda: draw(model).svg)
    yield "draw, a 784-128-10 model", f"{seconds:.2f} s", "under 2 s", seconds < 2


def _page_rows():
    model = nn.MLP(2, [4, 1], activation="tanh", output="sigmoid", seed=0)
    loss = nn.binary_cross_entropy(model([0, 1]), 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.html")
        seconds = _best(lambda: Stepper(loss).save(path))
        size = path.stat().st_size / 1000
        yield "Stepper's page for 2-4-1: building it", f"{seconds:.2f} s", "under 1 s", seconds < 1
        yield "Stepper's page for 2-4-1: size", f"{size:.0f} kB", "under 500 kB", size < 500
        slowest = _slowest_frame(path)
    measured = "not measured: no browser" if slowest is None else f"{slowest:.0f} ms"
    yield (
        "Stepper's page for 2-4-1: slowest step",
        measured,
        "under 50 ms",
        slowest is not None and slowest < 50,
    )


def _slowest_frame(path):
    """Return the milliseconds from a click to the paint, for the slowest step, or None with no browser."""
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        return None
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            return None
        page = browser.new_page()
        page.goto(path.as_uri())
        passes = []
        for _ in range(3):
            page.click("#to-forward")
            passes.append(page.evaluate(_TIME_EACH_FRAME))
        browser.close()
    return max(map(min, zip(*passes)))


def _best(job, repeats=3):
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def _time_view(view, root):
    return _best(lambda: view(root), repeats=2), len(topological_order(root))


def _tangle(size):
    """Return the root of a graph in which each node uses the last one and one of the fifty before."""
    generator = random.Random(0)
    nodes = [Value(generator.random()) for _ in range(50)]
    while len(nodes) < size:
        last, other = nodes[-1], nodes[-generator.randint(1, 50)]
        turn = len(nodes) % 3
        nodes.append(last * other if turn == 0 else last + other if turn == 1 else last.tanh())
    return nodes[-1]


def _written_loss(size):
    """Return the mean loss of a 2-16-16-1 network written with `sum`, on rows of 650 nodes each."""
    generator = random.Random(0)
    layers = [
        [[Value(generator.gauss(0, 0.3)) for _ in range(inputs + 1)] for _ in range(units)]
        for inputs, units in pairwise([2, 16, 16, 1])
    ]
    losses = []
    for _ in range(size // 650):
        xs = [Value(generator.random()), Value(generator.random())]
        for layer in layers:
            xs = [sum((w * x for w, x in zip(unit, xs)), unit[-1]).tanh() for unit in layer]
        losses.append((1 - xs[0]) ** 2)
    loss = sum(losses) / len(losses)
    loss.backward()
    return loss
