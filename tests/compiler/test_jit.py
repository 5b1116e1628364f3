"""`jit` never replays a trace that no longer holds, and fits what calls it."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from scipy import optimize

from autograd import Value, defop, exp, grad, hessian, jacobian, jit, log, sqrt, total, where
from autograd.compiler.tracing import CompileError
from autograd.ops import relu, sigmoid
from tests.compiler.in_kernels import in_kernels
from tests.graphs import close


def rosenbrock(x):
    return total([100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(x)])


def test_a_branch_is_refused_with_its_line_and_a_pointer_to_where():
    def f(x):
        return x if x > 0 else -x

    with pytest.raises(CompileError, match=r"(?s)test_jit.py, line \d+: return x if x > 0.*where\("):
        jit(f)(1.0)


def test_a_refusal_that_the_code_swallows_is_still_raised():
    def f(x):
        try:
            return {x: 1.0}[x]
        except Exception:
            return x

    with pytest.raises(CompileError, match="a set or a dict"):
        jit(f)(1.0)


def held_by_a_closure(generator):
    return lambda x: x * generator.random()


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x * random.random(),
        lambda x: x * np.random.rand(),
        held_by_a_closure(np.random.default_rng(0)),
        held_by_a_closure(random.Random(0)),
    ],
)
def test_random_numbers_are_refused(f):
    with pytest.raises(CompileError, match="random"):
        jit(f)(1.0)


@in_kernels()
def test_conditions_are_decided_anew():
    fast = jit(lambda x: where((x > 0) & (x != 2), x * x, -x))
    assert [fast.value_and_grad(x) for x in (3, -3, 2)] == [(9, 6), (3, -1), (-2, -1)]


@in_kernels()
def test_other_arguments_and_lengths_give_new_answers():
    fast = jit(lambda x, scale=1.0, power=1: scale * total([v**power for v in x]))
    assert [fast([1, 2]), fast([1, 2, 3]), fast([1, 2], 2.0), fast([1, 2], 3.0)] == [3, 6, 6, 9]
    assert [fast([1, 2], power=2), fast([1, 2], power=3)] == [5, 9]


@in_kernels()
def test_a_value_that_is_closed_over_is_read_on_each_call_and_may_be_replaced():
    held = [Value(2.0)]
    fast = jit(lambda x: held[0] * x)
    assert fast(3) == 6
    held[0].data = 5.0
    assert fast(3) == 15
    held[0] = Value(7.0)
    assert fast.value_and_grad(3) == (21, 7)


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (lambda x: sqrt(relu(x)), -2),
        (lambda x: where(x > 0, log(x), 0), -1),
        (lambda x: where(x > 0, log(x), 0), 0),
        (lambda x: where(x > 0, sqrt(x), 0), -1),
    ],
)
@in_kernels()
def test_an_edge_that_was_not_selected_blocks_inf_and_nan(f, x):
    assert jit(f).value_and_grad(x) == (0, 0)
    assert jit(grad(f))(x) == 0


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (lambda z: -log(1 - sigmoid(z)), 40),
        (lambda x: sqrt(x) * sqrt(x), 0),
        (lambda x: log(1 + exp(x)), 1000),
        (log, -1),
    ],
)
def test_a_gradient_that_is_nan_raises(f, x):
    with pytest.raises(FloatingPointError):
        jit(f).value_and_grad(x)


@in_kernels()
def test_a_users_op_keeps_its_own_derivative():
    straight_through = defop("straight_through", lambda x: 1.0 * (x > 0), lambda x, out: 3 * x)
    assert jit(lambda x: 2 * straight_through(x)).value_and_grad(0.5) == (2, 3)


def test_an_op_that_calls_math_is_refused_by_name():
    log_gamma = defop("log_gamma", lambda x: math.lgamma(x), lambda x, out: 1.0)
    with pytest.raises(CompileError, match="log_gamma"):
        jit(log_gamma)(2.0)


@in_kernels()
def test_scipy_minimises_with_a_gradient_and_a_hessian():
    start = np.array([-1.2, 1.0, 0.5])
    assert jit(hessian(rosenbrock))(start) == close(optimize.rosen_hess(start))
    fast = jit(rosenbrock).value_and_grad
    for options in {}, {"hess": jit(hessian(rosenbrock)), "method": "trust-exact"}:
        assert optimize.minimize(fast, start, jac=True, **options).x == pytest.approx(1, abs=1e-3)


@in_kernels()
def test_scipy_fits_least_squares_with_a_jacobian():
    def residuals(p):
        return [p[0] * exp(p[1] * t) - 2 * math.exp(-0.5 * t) for t in range(5)]

    found = optimize.least_squares(jit(residuals), [1.0, 0.0], jac=jit(jacobian(residuals)))
    assert found.x == pytest.approx([2, -0.5])


@in_kernels()
def test_threads_share_one_function():
    fast, points = jit(rosenbrock), np.random.default_rng(0).normal(size=(200, 50))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fast, points)) == close([optimize.rosen(point) for point in points])


def test_the_listing_shows_repeated_work_merged():
    listing = jit(lambda x: exp(x[0] * x[1]) + exp(x[0] * x[1])).program([1, 2])
    assert (listing.traced, str(listing).count("exp(")) == (5, 1)


@in_kernels()
def test_a_long_sum_rounds_as_a_chain_of_additions_on_any_python():
    point = [1e17, 1.0, -1e17]
    assert total(map(Value, point)).data == jit(total)(point) == (1e17 + 1.0) - 1e17
