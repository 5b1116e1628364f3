"""Everything else that a user calls, on one input and on ten times that. Time and memory must grow no faster.

Each job takes a size, makes its input, and returns the call to time.
"""

import gc
import statistics
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import nn
from autograd import Stepper, Value, draw, explain, hessian, jit, review
from benchmarks import lean
from benchmarks.jobs import rosenbrock
from benchmarks.timing import linear, under


def deep(layers):
    """Every layer is 16 by 16 but the small last one, so ten times the layers is ten times the weights."""
    return nn.MLP(16, [16] * layers + [1], "tanh", seed=0)


def broad(units):
    return nn.MLP(20, [units, 1], "tanh", seed=0)


def usual(_=None):
    return nn.MLP(2, [16, 16, 1], "tanh", seed=0)


def data(model, rows=64):
    X = np.random.default_rng(0).normal(size=(rows, model.layers[0].nin))
    return X, np.sin(X[:, 0])


def one_loss(model):
    X, y = data(model)
    return nn.squared_error(model(X[0]), y[0])


def building(make, size):
    return partial(make, size)


def first_fit(make, size):
    model = make(size)
    return partial(nn.fit, model, *data(model), epochs=1, progress=False)


def fit_again(make, size):
    model = make(size)
    run = partial(nn.fit, model, *data(model), None, nn.Adam(model.parameters()), epochs=1, progress=False)
    run()
    return run


def optimiser_step(make, size):
    model = make(size)
    one_loss(model).backward()
    return nn.Adam(model.parameters()).step


def drawing(make, size):
    loss = one_loss(make(size))
    loss.backward()
    return lambda: draw(loss).svg


def stepping(make, size):
    loss = one_loss(make(size))
    return lambda: Stepper(loss).run()


def explaining(make, size):
    model = make(size)
    loss, weight = one_loss(model), model.parameters()[0]
    return lambda: str(explain(loss, weight))


def saving(path, make, size):
    return partial(nn.save, make(size), path)


def loading(path, make, size):
    nn.save(make(size), path)
    return partial(nn.load, path)


def fit_rows(rows):
    model = usual()
    return partial(nn.fit, model, *data(model, rows), epochs=1, batch_size=100, seed=0, progress=False)


def predict_rows(rows):
    model = usual()
    return partial(nn.predict, model, data(model, rows)[0])


def accuracy_of_names(rows):
    model = usual()
    X, y = data(model, rows)
    names = np.array(["low", "high"])[1 * (y > 0)]
    nn.fit(model, X[:100], names[:100], nn.hinge, epochs=1, progress=False)
    return partial(nn.accuracy, model, X, names)


def tracing(variables):
    return partial(jit(rosenbrock).value_and_grad, np.linspace(-1, 1, variables))


def second_derivatives(entries):
    return partial(hessian(rosenbrock), np.linspace(-1, 1, round(entries**0.5)))


def seconds(job):
    start = time.perf_counter()
    _result = job()  # It is freed after the clock stops.
    return time.perf_counter() - start


def peak_bytes(job):
    """Python's and NumPy's own allocations. Graphviz lays out in another process, on a folded graph."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(what, prepare, small, unit):
    def measure(meter, size):
        job = prepare(size)
        gc.collect()
        return meter(job)

    sizes = small, 10 * small
    prepare(small)()  # The first call imports what it needs.
    gc.collect()
    gc.freeze()  # Otherwise a larger job pays for scanning what the other jobs imported.
    turns = [[measure(seconds, size) for size in sizes] for _ in range(3)]
    return linear(
        f"{what}, {small:,} → {10 * small:,} {unit}",
        [statistics.median(times) for times in zip(*turns)],
        [measure(peak_bytes, size) for size in sizes],
    )


def rows():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.safetensors")
        on_a_model = {
            "Building a model": building,
            "The first fit, tracing included": first_fit,
            "A fit of one epoch, in a loop": fit_again,
            "Adam's step": optimiser_step,
            "draw of a loss": drawing,
            "Stepper": stepping,
            "explain": explaining,
            "save": partial(saving, path),
            "load": partial(loading, path),
        }
        for what, job in on_a_model.items():
            yield growth(what, partial(job, deep), 5, "layers")
            yield growth(what, partial(job, broad), 200, "units")
    yield growth("fit for one epoch", fit_rows, 100_000, "rows")
    yield growth("predict", predict_rows, 100_000, "rows")
    yield growth("accuracy on class names", accuracy_of_names, 100_000, "rows")
    yield growth("The first call of jit, Rosenbrock", tracing, 1000, "variables")
    yield growth("hessian of Rosenbrock", second_derivatives, 10_000, "entries")
    # A review runs the same programs whatever it is given, so its size is the number of ops.
    for name, kind in ("an engine of five ops", lean.Value), ("an engine of every op", Value):
        yield under(
            f"review of {name}", statistics.median(seconds(partial(review, kind)) for _ in range(3)), 2
        )
