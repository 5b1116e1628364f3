"""Work within one example that is laid side by side gives the engine's numbers."""

import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograd import Value, dot, exp, jit, maximum, ops, pick, sqrt, tanh, total, value_and_grad, where
from autograd.compiler.machine import KERNEL_OPS, WIDE
from tests.compiler.in_kernels import in_kernels
from tests.compiler.learners import descend, descend_eagerly, learner_for, mean_gradient
from tests.graphs import close

quick = settings(derandomize=True, deadline=None, max_examples=60)


def widths(program, op):
    """Return the lanes of each step of this op, which is 0 for a step on single numbers."""
    instructions = np.repeat(program.code[:, 0], program.code[:, 2])
    return (instructions[instructions % WIDE == KERNEL_OPS.index(op)] // WIDE).tolist()


def sweeps(seed):
    """Return a function that passes over its list a few times, each with a formula of near neighbours."""
    chance = random.Random(seed)
    formulas = [
        lambda a, b, s, i: a * b - s,
        lambda a, b, s, i: tanh(a) + 0.1 * i * b,
        lambda a, b, s, i: tanh(a - b) ** 3 / (2 + s * s),
        lambda a, b, s, i: where(a > 0, sqrt(a), b),  # NaN where it is not chosen
        lambda a, b, s, i: maximum(a, s) * exp(-b * b),
        lambda a, b, s, i: a if i % 11 == 0 else a + 1 if i % 2 else b * s,
    ]
    passes = [(chance.choice(formulas), chance.choice([0, 1, 1, 3, -1]), chance.random()) for _ in range(4)]

    def f(x):
        for formula, offset, way in passes:
            before, x = x, list(x)
            for i in range(len(x)):  # Some passes read what they have just written.
                x[i] = formula(before[i], (x if way < 0.2 else before)[(i - offset) % len(x)], before[0], i)
            x = [tanh(item) for item in (x[::-1] if way > 0.8 else x)]
        return total([item * item for item in x])

    return f


@quick
@given(st.integers(0, 10**6), st.sampled_from([8, 17, 40, 150]))
@in_kernels()
def test_jit_matches_the_engine_on_long_stretches_of_like_work(seed, size):
    f, point = sweeps(seed), np.random.default_rng(seed).uniform(-1, 1, size).tolist()
    value, gradient = value_and_grad(f)(point)
    assert jit(f).value_and_grad(point) == (close(value), close(gradient))


def positions(seed, count, width):
    """Return a loss and its weights: shared layers and attention at random, over `count` positions."""
    chance, weights = random.Random(seed), []

    def matrix():
        frozen = chance.choice([0, 0, 0, 0.3, 1])
        rows = [[Value(chance.uniform(-0.5, 0.5)) for _ in range(width + 1)] for _ in range(width)]
        weights.extend(w for row in rows for w in row if chance.random() >= frozen)
        return rows

    matrices = [matrix(), matrix()]
    head = [Value(chance.uniform(-0.5, 0.5)) for _ in range(width)]  # weights with one use
    weights += [*head, scale := Value(0.7)]
    product = chance.choice([dot, lambda a, b: sum(p * q for p, q in zip(a, b))])
    kinds = "layer", "relu", "shortcut", "recur", "all", "causal", "window", "padded", "mixed", "looked up"
    plan = [(chance.choice(kinds), chance.choice(matrices)) for _ in range(chance.randint(1, 3))]
    kept = chance.choice([slice(None), slice(None), slice(-1, None), slice(0, None, 3)])

    def loss(x):
        xs = [x[i : i + width] for i in range(0, count * width, width)]
        for kind, rows in plan:
            padded = [[0.0, *x[1:]] if kind == "padded" and t % 2 else x for t, x in enumerate(xs)]
            zs = [[product(row[1:], x) + row[0] for row in rows] for x in padded]
            for t, (x, z) in enumerate(zip(before := list(xs), zs)):
                if kind in ("all", "causal", "window"):
                    seen = slice(max(0, t - 5) * (kind == "window"), count if kind == "all" else t + 1)
                    shares = ops.softmax([product(z, key) for key in before[seen]])
                    xs[t] = [product(shares, column) + a for a, column in zip(x, zip(*zs[seen]))]
                elif kind == "mixed":  # sums in which weights and activations both multiply
                    scores = [product(rows[0][1:] + z, key + key) for key in before]
                    xs[t] = [tanh(0.1 * total(scores[j::2])) + a for j, a in enumerate(x)]
                elif kind == "looked up":
                    xs[t] = pick(zs, where(x[0] > 0, t // 2, count - 1))
                elif kind == "recur" and t:
                    xs[t] = [tanh(a + product(row[1:], xs[t - 1])) for a, row in zip(z, rows)]
                else:
                    xs[t] = [
                        a.relu() if kind == "relu" else a + b * (kind == "shortcut") for a, b in zip(z, x)
                    ]
        return total([(scale * a).sin() for x in xs[kept] for a in x]) + dot(head, xs[-1]).sin()

    return loss, weights


@quick
@given(
    seed=st.integers(0, 10**6),
    count=st.sampled_from([4, 8, 11, 17]),
    width=st.sampled_from([2, 8, 11]),
    batch=st.sampled_from([1, 1, 1, 2]),
)
def test_descent_over_many_positions_matches_the_engine(seed, count, width, batch):
    loss, weights = positions(seed, count, width)
    X = np.random.default_rng(seed).normal(size=(2, count * width))
    found = descend(learner_for(loss, weights, X, batch), X, 1, 0.002)
    assert found == close(descend_eagerly(loss, weights, X, batch, 1, 0.002))


def test_positions_fill_the_lanes_of_weights_and_of_products_of_activations():
    weights = [Value(math.sin(k)) for k in range(144)]

    def loss(x):
        keys = [[dot(weights[j : j + 12], x[t : t + 12]) for j in range(0, 144, 12)] for t in range(10)]
        return total([dot(keys[t], keys[s]).sin() for t in range(10) for s in range(10)])

    program = learner_for(loss, weights, np.ones((1, 21)), 1)._program
    assert [matrix.lanes for matrix in program.matrices] == [10, 10]
    assert (program.code[:, 0] >= WIDE).any()


def test_small_heads_of_causal_attention_fill_the_lanes_and_share_one_step_of_exp():
    weights = [Value(math.sin(k)) for k in range(16)]

    def loss(x):
        keys = [[dot(weights[j : j + 4], x[t : t + 4]) for j in range(0, 16, 4)] for t in range(12)]
        shares = [ops.softmax([dot(keys[t], key) for key in keys[: t + 1]]) for t in range(12)]
        return total([share.sin() for row in shares for share in row])

    program = learner_for(loss, weights, np.ones((1, 15)), 1)._program
    assert [matrix.lanes for matrix in program.matrices] == [12, 12]
    assert widths(program, ops.exp) == [78]  # 1 + 2 + … + 12


def test_work_on_a_matrix_product_keeps_the_order_of_its_positions():
    weights = [Value(math.sin(k)) for k in range(15)]

    def loss(x):
        sums = [dot(weights[j : j + 5], x[t : t + 5]) for t in range(11) for j in range(0, 15, 5)]
        return total([z.tanh() for z in sums])

    program = learner_for(loss, weights, np.ones((1, 15)), 1)._program
    assert widths(program, ops.tanh) == [11, 11, 11]


@pytest.mark.parametrize("size", [*range(8, 17), 33, 129])
@in_kernels()
def test_a_last_vector_that_is_not_full_leaves_its_neighbours_alone(size):
    def f(x):
        return total([exp(a) for a in x[:size]]) + total([a * b for a, b in zip(x, x[size:])])

    point = [math.sin(k) for k in range(2 * size)]
    by_first = [math.exp(a) + b for a, b in zip(point, point[size:])]
    assert jit(f).value_and_grad(point)[1] == close(by_first + point[:size])


@pytest.mark.parametrize("batch", [1, 4])
def test_a_branch_that_is_not_taken_passes_nothing_to_a_long_sum(batch):
    w = Value(2.0)

    def loss(x):
        h = w * x[0]
        return total([h * k + where(h > 0, h * (x[0] * math.inf + k), 0.0) for k in range(10)])

    assert mean_gradient(loss, [w], np.full((4, 1), -1.0), batch).tolist() == [-45]
