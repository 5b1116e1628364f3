"""`pick`, eagerly and in every kind of compiled program."""

import math
import random

import numpy as np
import pytest

from autograd import CompileError, Value, dot, grad, hessian, jit, log, pick, tanh, value_and_grad, where
from autograd.compiler.tracing import Trace
from tests.compiler.in_kernels import in_kernels
from tests.compiler.learners import evaluate, mean_gradient

BAD = [-1, 3, 0.5, 2.5, 1e300, math.inf, math.nan]


def test_eagerly_it_is_the_item_itself():
    items = [Value(1.0), 2, [Value(3.0)]]
    assert all(pick(items, i) is items[k] for k in range(3) for i in (k, float(k), np.int8(k), Value(k)))


@pytest.mark.parametrize("bad", BAD)
def test_a_bad_index_raises_even_where_its_item_is_not_used(bad):
    def f(x):
        return where(x[1] > 0, pick([4, 5, 6], x[0]), x[1])

    fast = jit(f)
    assert (fast([2, 1]), fast.value_and_grad([2, -1])) == (6, (-1, [0, 1]))
    for call in f, fast, fast.value_and_grad, jit(f), jit(grad(f)):
        with pytest.raises(IndexError, match="from 0 to 2"):
            call([bad, -1])


@in_kernels()
def test_an_item_that_is_not_picked_plays_no_part():
    def f(x):
        return pick([log(x[1]), x[1] ** 3, math.nan], x[0])

    assert jit(f).value_and_grad([1, -2]) == (-8, [0, 12])
    assert jit(hessian(f))([1, -2]) == [[0, 0], [0, -12]]
    w = Value(-2.0)
    assert mean_gradient(lambda x: pick([log(w), w**3], x[0]), [w], np.ones((3, 1)), 3).tolist() == [12]


@in_kernels()
def test_a_compiled_call_gives_gradients_to_the_row_that_it_picked():
    table = [[Value(k), Value(10 * k)] for k in range(3)]
    product = jit(lambda i: math.prod(pick(table, i)))
    product(1).backward(), product(2).backward()
    assert [[w.grad for w in row] for row in table] == [[0, 0], [10, 1], [20, 2]]


@in_kernels()
def test_rows_keep_their_kind():
    matrices = np.arange(12.0).reshape(3, 2, 2)
    fast = jit(lambda i: (2 * pick(matrices, i)).sum() + sum(2 * pick([(1, 2), (3, 4), (5, 6)], i)))
    assert [fast(i) for i in range(3)] == [12 + 6, 44 + 14, 76 + 22]


def test_the_program_does_not_grow_with_the_table():
    def program(count):
        table = [math.sqrt(k) for k in range(count)]
        return jit(lambda x: pick(table, x[0]) * x[1]).program([1, 2])

    assert program(5).steps == program(5000).steps
    assert "[x[0]]" in repr(program(5))


@pytest.mark.parametrize("f", [lambda i: [1, 2][i], lambda i: [1, 2][int(i)], lambda i: np.ones(2)[i]])
def test_the_error_for_indexing_by_an_input_points_to_pick(f):
    with pytest.raises(CompileError, match=r"pick\(items, i\)"):
        jit(f)(1)


@pytest.mark.parametrize("items", [[[1], [2, 3]], ["a", "b"], [1, [2]]])
def test_other_items_are_refused(items):
    with pytest.raises(CompileError, match="rows of one kind and length"):
        jit(lambda i: len(str(pick(items, i))))(0)


def random_function(seed):
    """Return a function of 6 weights and a row: two indexes below 4, then two numbers."""

    def f(w, x):
        choose = random.Random(seed)
        pool = [*w, x[2], x[3], 0.5, w[0] * w[1]]
        for _ in range(8):
            index = choose.choice([x[0], x[1], 1 * (x[2] > 0), 2 * (w[2] > 0), pick([3, 2, 1, 0], x[0])])
            rows = [choose.choices(choose.choice([w, pool]), k=3) for _ in range(4)]
            row = pick(rows, index)
            pool += [row[0], tanh(row[1] * row[2]), dot(w[:3], row, w[3]), dot(w[3:], row) / 2]
        return sum(tanh(item) for item in choose.sample(pool, 12)) + pool[-1] * w[0]

    return f


@pytest.mark.parametrize("seed", range(20))
@in_kernels()
def test_random_programs_agree_with_the_engine(seed):
    f, rng = random_function(seed), np.random.default_rng(seed)
    X, start = np.hstack([rng.integers(4, size=(21, 2)), rng.normal(size=(21, 2))]), rng.normal(size=6)
    values, gradients = zip(*(value_and_grad(f)(start.tolist(), x) for x in X.tolist()))

    fast, curvature = jit(f), jit(hessian(f))
    for x, value, gradient in zip(X.tolist()[:4], values, gradients):
        np.testing.assert_allclose(np.hstack(fast.value_and_grad(start, x)), [value, *gradient], atol=1e-12)
        np.testing.assert_allclose(curvature(start, x), hessian(f)(start, x), atol=1e-10)

    weights = [*map(Value, start)]
    trace = Trace(lambda x: [f(weights, x)], X[0].tolist())
    np.testing.assert_allclose(evaluate(trace, X)[:, 0], values, atol=1e-12)
    for batch in 1, 8, 21:
        np.testing.assert_allclose(
            mean_gradient(lambda x: f(weights, x), weights, X, batch), np.mean(gradients, 0), atol=1e-12
        )
