"""Random graphs and random tangles of matrices give the engine's numbers, however they are laid out."""

import random
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograd import Value, defop, dot, grad, hessian, jit, total, value_and_grad, where
from autograd.compiler.layout import lanes
from autograd.compiler.tracing import Trace
from tests.compiler.in_kernels import in_kernels
from tests.compiler.learners import LEARNERS, descend, descend_eagerly, evaluate, learner_for, mean_gradient
from tests.graphs import close, recipes

quick = settings(derandomize=True, deadline=None, max_examples=120)


@quick
@given(recipes())
@in_kernels()
def test_jit_matches_the_engine(recipe):
    value, gradient = value_and_grad(recipe)(list(recipe.point))
    assert jit(recipe).value_and_grad(list(recipe.point)) == (close(value), close(gradient))
    assert jit(grad(recipe))(list(recipe.point)) == close(gradient)


@settings(quick, max_examples=30)
@given(recipes(max_steps=10))
@in_kernels()
def test_a_compiled_hessian_matches_the_engine(recipe):
    point = list(recipe.point)
    assert np.ravel(jit(hessian(recipe))(point)).tolist() == close(np.ravel(hessian(recipe)(point)).tolist())


@quick
@given(recipes(), st.integers(0, 15), st.sampled_from([1, 5, 11]))
def test_any_mix_of_shared_and_per_example_nodes_matches_the_engine(recipe, varying, batch):
    weights = list(map(Value, recipe.point))
    X = np.random.default_rng(0).uniform(-1e-9, 1e-9, (11, 1))

    def loss(x):
        return recipe([w + x[0] if varying >> i & 1 else w for i, w in enumerate(weights)])

    found = mean_gradient(loss, weights, X, batch)
    (sum(map(loss, X.tolist())) / len(X)).backward()
    assert found.tolist() == close([w.grad for w in weights])


def tangle(seed, width):
    """Return a loss and its weights: layers that reuse, transpose, freeze, skip and repeat at random."""
    chance, weights, matrices, layers, sizes = random.Random(seed), [], [], [], [width]

    def weight(trained=True):
        weights.extend([w := Value(chance.uniform(-0.5, 0.5))] * trained)
        return w

    for _ in range(chance.randint(1, 4)):
        source = chance.choice([len(sizes) - 1, chance.randrange(len(sizes))])
        turned = [list(zip(*m)) for m in matrices]
        reusable = [m for m in matrices + turned if len(m[0]) == sizes[source]]
        if reusable and chance.random() < 0.4:
            matrix = chance.choice(reusable)
        else:
            frozen, height = (
                chance.choice([0, 0, 0, 0.3, 1]),
                chance.choice([1, 2, 3, 5, 8, 9, 17, sizes[source]]),
            )
            matrix = [
                [weight(chance.random() >= frozen) for _ in range(sizes[source])] for _ in range(height)
            ]
            matrices.append(matrix)
        biases = chance.choice([[weight() for _ in matrix], [weight()] * len(matrix), [0.25] * len(matrix)])
        form = (
            chance.choice(["dot", "sum", "residual"]),
            chance.choice(["tanh", "relu", "sin", "sigmoid", None]),
        )
        repeats = chance.random() < 0.2
        layers.append((source, repeats, matrix, biases, *form))
        sizes.append(len(matrix))
    scale, penalised = weight(), chance.choice([[], weights[:3]])
    ends = [k for k in range(1, len(sizes)) if k == len(sizes) - 1 or chance.random() < 0.4]

    def loss(x):
        signals = [x]
        for source, repeats, matrix, biases, form, activation in layers:
            x = [signals[source][k // 2 if repeats else k] for k in range(len(signals[source]))]
            zs = [
                dot(ws, x, b) if form == "dot" else sum(w * v for w, v in zip(ws, x)) + b
                for ws, b in zip(matrix, biases)
            ]
            if form == "residual":
                zs = [z + x[j % len(x)] for j, z in enumerate(zs)]
            signals.append([getattr(z, activation)() for z in zs] if activation else zs)
        terms = [where(a > 0.1, (scale * a).sin(), a) for k in ends for a in signals[k]]
        return total(terms) + 0.01 * sum(w * w for w in penalised)

    return loss, weights


@settings(quick, max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    width=st.sampled_from([1, 3, 8, 13]),
    batch=st.sampled_from([1, 1, 4, 9, 21]),
    momentum=st.sampled_from([0.0, 0.5]),
    split=st.sampled_from([None, 0, 10**9]),
)
def test_descent_on_a_tangle_of_matrices_matches_the_engine(seed, width, batch, momentum, split):
    loss, weights = tangle(seed, width)
    X = np.random.default_rng(seed).normal(size=(batch + 2, width))
    with (
        mock.patch.object(lanes, "pays_to_split", lambda *_: split is not None and batch > 1),
        mock.patch("autograd.compiler.many_rows.STEPPED_BY_TWO", split),
    ):
        learners = [learner_for(loss, weights, X, batch, kind) for kind in LEARNERS]
    evaluated = evaluate(Trace(lambda x: [loss(x)], X[0].tolist()), X)
    assert evaluated[:, 0].tolist() == close([loss(row).data for row in X.tolist()])
    expected = descend_eagerly(loss, weights, X, batch, 2, 0.02, momentum)
    for learner in learners:
        assert descend(learner, X, 2, 0.02, momentum) == close(expected)


@pytest.mark.parametrize("batch", [1, 3])
def test_a_column_used_again_as_a_row_and_an_input_used_twice(batch):
    weights = [Value(0.1 * k - 0.3) for k in range(14)]
    X = np.linspace(-1, 1, 3)[:, None]

    def loss(x):
        hidden = [dot([w], x, 0.5).tanh() for w in weights[:8]]
        twice = [hidden[0], hidden[0], hidden[1]]
        return dot(weights[:8], hidden).sin() + dot(weights[8:11], twice) * dot(weights[11:], twice)

    found = mean_gradient(loss, weights, X, batch)
    (sum(map(loss, X.tolist())) / len(X)).backward()
    assert found.tolist() == close([w.grad for w in weights])


def test_a_weight_that_an_op_uses_only_beside_other_weights_gets_its_gradient():
    gap = defop("gap", lambda a, b, x: (a - b) * x, lambda *_: 2.0, lambda *_: -2.0, lambda *_: 0.0)
    weights = [Value(0.5), Value(0.25)]
    assert mean_gradient(lambda x: gap(*weights, x[0]), weights, np.full((4, 1), 2.0), 4).tolist() == [2, -2]
