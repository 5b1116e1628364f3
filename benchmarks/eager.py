"""The engine, with nothing compiled: against micrograd, against a lean engine, and against itself."""

import gc
import random
import sys
import tracemalloc
from functools import partial

import micrograd.engine
import micrograd.nn
import numpy as np

import nn
from autograd import Value, grad, jvp
from benchmarks import lean
from benchmarks.jobs import rosenbrock
from benchmarks.timing import faster, mean_ratio, medians, per_call, within

ENGINES = {"ours": Value, "micrograd": micrograd.engine.Value, "lean": lean.Value}

_draw = random.Random(0)
ROWS = [([_draw.gauss(0, 1), _draw.gauss(0, 1)], _draw.choice([-1.0, 1.0])) for _ in range(100)]


def point(size):
    return np.random.default_rng(size).uniform(-1, 1, size).tolist()


def function_pass(f, kind, numbers):
    x = [kind(number) for number in numbers]
    root = f(x)
    root.backward()
    return [root.data, *(leaf.grad for leaf in x)]


def network_pass(model, parameters):
    for parameter in parameters:
        parameter.grad = 0.0
    loss = sum((model(x) - y) ** 2 for x, y in ROWS) * (1 / len(ROWS))
    loss.backward()
    return [loss.data, *(parameter.grad for parameter in parameters)]


def by_hand(kind):
    """Return a 2-16-16-1 relu network written with `sum`, and its parameters."""
    layers = [
        [([kind(w.data) for w in unit.w], kind(unit.b.data)) for unit in layer.neurons]
        for layer in nn.MLP(2, [16, 16, 1], seed=0).layers
    ]

    def model(x):
        for k, layer in enumerate(layers):
            x = [z.relu() for z in x] if k else x
            x = [sum((w * xi for w, xi in zip(weights, x)), bias) for weights, bias in layer]
        return x[0]

    return model, [p for layer in layers for weights, bias in layer for p in (*weights, bias)]


def side_by_side(passes):
    """Return the seconds for each pass, after checking that all agree."""
    expected = passes["ours"]()
    for peer in passes.keys() - {"ours"}:
        np.testing.assert_allclose(passes[peer](), expected, rtol=1e-9, atol=1e-12)
    if len(expected) < 100:  # too short to time alone
        return per_call(passes)
    # Each pays for freeing its own graph. micrograd's holds cycles, so that takes the collector.
    gc.collect()
    gc.freeze()
    seconds = medians({name: lambda run=run: (run(), gc.collect()) for name, run in passes.items()})
    gc.unfreeze()
    return seconds


def against_peers():
    jobs = {
        f"Rosenbrock in {size:,} variables": {
            name: partial(function_pass, rosenbrock, kind, point(size)) for name, kind in ENGINES.items()
        }
        for size in (10, 10_000)
    }
    jobs["2-16-16-1 by hand on 100 rows"] = {
        name: partial(network_pass, *by_hand(kind)) for name, kind in ENGINES.items()
    }
    times = {what: side_by_side(passes) for what, passes in jobs.items()}
    targets = [("micrograd", "micrograd", 1, 2.5), ("lean", "the lean engine", None, None)]
    for peer, title, each, mean in targets:
        for what, seconds in times.items():
            yield faster(f"Forward and backward, {what}", seconds["ours"], peer, seconds[peer], each)
        ratios = [seconds[peer] / seconds["ours"] for seconds in times.values()]
        yield mean_ratio(f"The three, geometric mean against {title}", ratios, mean)

    # This is not like for like: our neuron's sum is one `dot`, and micrograd's is a chain of nodes.
    models = {"ours": nn.MLP(2, [16, 16, 1], seed=0), "micrograd": micrograd.nn.MLP(2, [16, 16, 1])}
    for mine, theirs in zip(*(model.parameters() for model in models.values()), strict=True):
        theirs.data = mine.data
    seconds = side_by_side({name: partial(network_pass, m, m.parameters()) for name, m in models.items()})
    what = "Forward and backward, nn.MLP 2-16-16-1 on 100 rows, one dot for each neuron"
    yield faster(what, seconds["ours"], "micrograd", seconds["micrograd"], 22)


def bytes_a_node(count):
    """Every node has a number and a gradient of its own, and nothing else is kept."""
    w = Value(1.0000001)
    tracemalloc.start()
    root = w
    for _ in range(count):
        root = root * w
    root.backward()
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return size / count


def memory():
    for count in 10_000, 300_000:
        size = bytes_a_node(count)
        yield (
            f"A two-input node after backward, of {count:,}",
            f"{size:.0f} bytes",
            "≤ 340 bytes",
            size <= 340,
        )


def derivatives():
    jobs = [(f"Rosenbrock in {size:,} variables", rosenbrock, size) for size in (2, 10, 100, 10_000)]
    for what, f, size in [("a function of one op", lambda x: x[0] * x[1], 2), *jobs]:
        x, v = point(size), point(size + 1)[1:]
        expected = function_pass(f, lean.Value, x)[1:]
        np.testing.assert_allclose(grad(f)(x), expected, atol=1e-9)
        np.testing.assert_allclose(jvp(f, x, v)[1], np.dot(expected, v))
        runs = {
            "plain": lambda f=f, x=x: f([Value(number) for number in x]),
            "grad": partial(grad(f), x),
            "jvp": partial(jvp, f, x, v),
        }
        times = per_call(runs, 0.03, rounds=5)
        for name in "grad", "jvp":
            yield within(f"{name} against one evaluation, {what}", times[name], times["plain"], 3)


def rows():
    sys.setrecursionlimit(1_000_000)  # Both peers sort by recursion.
    yield from against_peers()
    yield from memory()
    yield from derivatives()
