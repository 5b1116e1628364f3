"""What .ci/machines checks on each machine after the main job. It needs only buthow's own dependencies."""

import itertools
import math
import platform
import sys
import warnings
from pathlib import Path

import numpy as np

import nn
from autograd import Value, break_at, jit, ops, value_and_grad
from autograd.compiler.machine import KERNEL_OPS

NUMBERS = [-math.inf, -800.0, -2.5, -0.3, 0.0, 0.6, 1.0, 30.0, 1e22, math.nan]


def outcome(differentiate, point):
    try:
        value, gradient = differentiate(list(point))
    except FloatingPointError:
        return [math.nan] * (1 + len(point))
    return [value, *gradient]


def compiled_ops_equal_eager_ones():
    for op in [*(op for op in KERNEL_OPS if op.name in ops.TABLE), ops.add, ops.subtract, ops.multiply]:

        def f(xs, op=op):
            return op(*xs)

        fast, points = jit(f), list(itertools.product(NUMBERS, repeat=len(op.partials)))[::-1]
        points = points[:: 7 if len(points) > 100 else 1]
        same = {"rtol": 1e-12, "atol": 1e-300, "err_msg": op.name}
        found = [outcome(fast.value_and_grad, point) for point in points]
        np.testing.assert_allclose(found, [outcome(value_and_grad(f), point) for point in points], **same)
        rows = [point for point in points if np.isfinite([*point, op(*point)]).all()]
        np.testing.assert_allclose(nn.predict(f, rows), [op(*row) for row in rows], **same)


def fit_takes_the_steps_of_a_loop_by_hand():
    X, y = nn.datasets.moons(32)
    fitted, by_hand = (nn.MLP(2, [16, 16, 1], activation="tanh", seed=0) for _ in range(2))
    optimizer = nn.SGD(fitted.parameters(), lr=0.1)
    history = nn.fit(fitted, X, y, nn.squared_error, optimizer=optimizer, epochs=3, batch_size=32)
    print(history)
    optimizer = nn.SGD(by_hand.parameters(), lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        (sum(nn.squared_error(by_hand(x), t) for x, t in zip(X.tolist(), y.tolist())) / len(X)).backward()
        optimizer.step()
    assert history.compiled
    np.testing.assert_allclose(*([p.data for p in m.parameters()] for m in (fitted, by_hand)), atol=1e-12)


def a_file_can_be_saved_over_after_it_failed_to_load():
    path, model = Path("model.safetensors"), nn.MLP(2, [3, 1], seed=0)
    nn.save(model, path)
    whole = path.read_bytes()
    foreign, of_integers = whole.replace(b'"buthow"', b'"others"'), whole.replace(b'"F64"', b'"I64"')
    damaged = [foreign, of_integers, whole[:-9], whole[:-8] + np.float64("nan").tobytes()]
    for content, into in [(whole, nn.MLP(2, [4, 1])), *((content, None) for content in damaged)]:
        path.write_bytes(content)
        try:
            nn.load(path, into=into)
        except ValueError:
            nn.save(model, path)  # The error and its frames are still alive here, as in a notebook.
        else:
            raise AssertionError("A wrong file loaded.")
        assert nn.load(path)([1, 2]).data == model([1, 2]).data


def break_at_stops():
    stops, w = [], Value(3.0)
    sys.breakpointhook = lambda: stops.append(w.grad)
    (2 * w).backward(on_step=break_at(w))
    assert len(stops) == 1


if __name__ == "__main__":
    warnings.simplefilter("error", UserWarning)  # Falling back to the engine would compare it with itself.
    print(sys.platform, platform.machine(), platform.python_version(), sys.stdout.encoding)
    for check in (
        compiled_ops_equal_eager_ones,
        fit_takes_the_steps_of_a_loop_by_hand,
        break_at_stops,
        a_file_can_be_saved_over_after_it_failed_to_load,
    ):
        check()
        print("ok:", check.__name__.replace("_", " "), flush=True)
