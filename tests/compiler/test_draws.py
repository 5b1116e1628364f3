"""`uniform` and `normal`, eagerly and compiled."""

import random

import numpy as np
import pytest
from scipy import stats

from autograd import (
    CompileError,
    Value,
    defop,
    grad,
    gradcheck,
    hessian,
    jit,
    log,
    normal,
    pick,
    tanh,
    uniform,
    where,
)
from autograd.compiler.many_rows import KernelEvaluator
from autograd.compiler.tracing import Trace
from autograd.training.draws import Stream, drawing_from
from tests.compiler.in_kernels import in_kernels
from tests.compiler.learners import EVALUATORS, mean_gradient


def noisy(x):
    return (x[0] + normal()) ** 2 * pick([x[1], 2.0], uniform() < 0.5) + uniform()


def five_calls(f, seed):
    random.seed(seed)
    return np.array([f([1.0, 3.0]) for _ in range(5)])


@pytest.mark.parametrize("f", [noisy, grad(noisy), hessian(noisy)])
@in_kernels()
def test_a_compiled_call_draws_what_the_function_would(f):
    np.testing.assert_allclose(five_calls(jit(f), 1), five_calls(f, 1), rtol=1e-12)
    assert not np.array_equal(five_calls(jit(f), 1), five_calls(jit(f), 2))


@in_kernels()
def test_the_gradient_belongs_to_the_draw_that_gave_the_value():
    value, slope = jit(lambda x: x * normal()).value_and_grad(2.0)
    w = Value(2.0)
    _, second = jit(lambda x: [w * normal(), w * normal()])(0.0)
    second.backward()
    assert (value, second.data) == (2 * slope, 2 * w.grad)


@in_kernels(every_call=False)
def test_the_engine_reruns_a_nan_on_the_same_draws():
    def f(x):
        return log(uniform() - x)

    fast = jit(f)
    results = []
    for call in f, fast:
        random.seed(0)
        results.append([call(0.5) for _ in range(20)])
    assert 0 < np.isnan(results[0]).sum() < 20
    np.testing.assert_allclose(*results, rtol=1e-12)


def test_gradcheck_uses_the_same_draws_at_every_point():
    assert gradcheck(noisy, [1.0, 3.0])


def test_other_draws_are_still_refused():
    with pytest.raises(CompileError, match=r"draws random numbers.*uniform\(\)"):
        jit(lambda x: x * uniform() + random.random())(1.0)
    with pytest.raises(CompileError, match="branches"):
        jit(lambda x: x if uniform() < 0.5 else -x)(1.0)
    with pytest.raises(TypeError, match="Pass it in as one more input"):
        jit(defop("jitter", lambda x: 2 * x, lambda x, out: 2 + uniform())).value_and_grad(1.0)


def compiled_draws(draw, rows, count, key, kind=KernelEvaluator):
    trace = Trace(lambda x: [draw() for _ in range(count)], [0.0])
    return kind(trace, rows)(np.zeros((rows, 1)), key=key)


@pytest.mark.parametrize("kind", EVALUATORS)
def test_compiled_code_makes_the_draws_of_a_stream(kind):
    streams = [Stream(lambda: 0.25, row) for row in range(21)]
    found = compiled_draws(uniform, 21, 3, 0.25, kind)
    assert found.tolist() == [[draw() for _ in range(3)] for draw in streams]


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_with_draws_agree_with_the_engine(seed):
    weights, X = [Value(0.5), Value(-1.5)], np.random.default_rng(seed).normal(size=(11, 2))

    def loss(x):
        choose, pool = random.Random(seed), [*weights, *x, 0.25, 2.0]
        for _ in range(10):
            draw = uniform()
            heads = draw < choose.choice([0.3, 0.3, 0.8, x[0]])
            toss = where(heads, *choose.choices(choose.choice([[0.0, 2.0, -3.0], pool]), k=2))
            again = choose.choice([1.0, 1.0, 1.0, draw, heads, pick([toss, weights[0]], x[1] > 0)])
            pool.append(tanh(toss * choose.choice(weights) + again * choose.choice(pool)))
        return sum(pool)

    for row, x in enumerate(X.tolist()):
        with drawing_from(Stream(lambda: 0.0, row)):
            (loss(x) / len(X)).backward()
    for batch in 1, 11:
        np.testing.assert_allclose(
            mean_gradient(loss, weights, X, batch), [w.grad for w in weights], atol=1e-12
        )


@pytest.mark.parametrize("key", [0.0, 0.3, 0.30000000000000004])
def test_the_kernels_draws_are_independent_and_have_the_right_distribution(key):
    draws = compiled_draws(uniform, 20_000, 40, key)
    assert len(np.unique(draws)) == draws.size
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 1e-3
    assert stats.kstest(compiled_draws(normal, 20_000, 4, key).ravel(), "norm").pvalue > 1e-3
    neighbours = np.hstack([draws[1:], draws[:-1]])  # each draw, with those of its own row and the next
    assert abs(np.corrcoef(neighbours.T) - np.eye(80)).max() < 5 / 20_000**0.5
    patterns = (draws > 0.5).reshape(-1, 8) @ 2 ** np.arange(8)
    assert stats.chisquare(np.bincount(patterns)).pvalue > 1e-3
