"""Every row of the table, compiled: for one point, in lanes, and one example at a time."""

import math

import numpy as np
import pytest
from mpmath import mp

from autograd import Value, jit, ops, value_and_grad
from autograd.compiler.tracing import Trace
from tests.compiler.in_kernels import in_kernels
from tests.compiler.learners import EVALUATORS, mean_gradient
from tests.graphs import close
from tests.samples import CASES, SAMPLES, edge_points, exact


def in_lanes(kind, name, points):
    trace = Trace(lambda xs: [ops.TABLE[name](*xs)], [0.5] * len(points[0]))
    return kind(trace, len(points))(np.array(points))[:, 0]


def same(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-300, nan_ok=True)


@pytest.mark.parametrize(("name", "point"), CASES)
@in_kernels()
def test_value_and_gradient_match_mpmath(name, point):
    op, slopes = ops.TABLE[name], [exact(name, point, i) for i in range(len(point))]
    value, gradient = jit(lambda xs: op(*xs)).value_and_grad(list(point))
    assert (value, gradient) == (close(exact(name, point)), close(slopes))
    for batch in 1, 3:
        weights = list(map(Value, point))
        found = mean_gradient(
            lambda x, ws=weights: op(*(w + x[0] for w in ws)), weights, np.zeros((3, 1)), batch
        )
        assert found.tolist() == close(slopes)


@pytest.mark.parametrize("name", SAMPLES)
@in_kernels(every_call=False)
def test_values_at_the_edges_are_the_engines(name):
    op, points = ops.TABLE[name], edge_points(name)
    fast, expected = jit(lambda xs: op(*xs)), [op(*point) for point in points]
    assert [fast(list(point)) for point in points] == same(expected)
    for kind in EVALUATORS:
        assert in_lanes(kind, name, points).tolist() == same(expected)


@pytest.mark.parametrize("name", SAMPLES)
@in_kernels(every_call=False)
def test_gradients_at_the_edges_are_the_engines(name):
    def f(xs):
        return ops.TABLE[name](*xs)

    def outcome(run, point):
        try:
            return run(list(point))[1]
        except FloatingPointError:
            return [math.nan] * len(point)

    fast = jit(f)
    for point in edge_points(name):
        assert outcome(fast.value_and_grad, point) == same(outcome(value_and_grad(f), point)), point


@pytest.mark.parametrize("name", ["exp", "log", "log1p", "tanh", "sigmoid"])
@pytest.mark.parametrize("kind", EVALUATORS)
def test_vectorised_functions_are_within_4_ulp_over_the_whole_range(name, kind):
    random, count = np.random.default_rng(0), 20_000
    any_float = random.integers(0, 2**64, count, dtype=np.uint64).view(float)
    near = [random.uniform(-size, size, count) for size in (1e-3, 1, 25, 750)]
    xs = np.concatenate([any_float[np.isfinite(any_float)], *near, 1 + near[0], near[3] * 1e-311])
    expected = np.array([ops.TABLE[name](x) for x in xs.tolist()])
    found = in_lanes(kind, name, xs[:, None])
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    assert (abs(found[finite] - expected[finite]) <= 4 * np.spacing(abs(expected[finite]))).all()
    for i in np.flatnonzero(finite & (abs(xs) < 1e3))[::997]:
        with mp.workdps(400):
            assert found[i] == same(float(SAMPLES[name].exact(mp.mpf(xs[i]))))


@pytest.mark.parametrize("name", ["exp", "log", "log1p", "tanh", "sigmoid"])
@pytest.mark.parametrize("kind", EVALUATORS)
def test_vectorised_functions_keep_the_signs_of_zeros_and_infinities(name, kind):
    xs = [0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan, 1e308, -1e308]
    found = in_lanes(kind, name, [[x] for x in xs]).tolist()
    special = [
        (y, ops.TABLE[name](x)) for x, y in zip(xs, found) if not 0 < abs(ops.TABLE[name](x)) < math.inf
    ]
    assert len(special) > 1
    assert [repr(y) for y, _ in special] == [repr(expected) for _, expected in special]
