"""`fit` and `predict` with NumPy do what they do in the kernels. The tests a folder up run on both."""

import itertools
import tracemalloc
from unittest import mock

import numpy as np
import pytest

import nn
from autograd import Value, log, pick, sqrt, where
from autograd.compiler import EagerWarning
from autograd.compiler.arrays import program
from autograd.compiler.arrays.jobs import ArrayLearner
from autograd.compiler.runtime import native
from autograd.training import update_rules
from tests.compiler.learners import learner_for

X, Y = nn.datasets.moons(70)


def without_kernels():
    return mock.patch.object(native, "why_missing", lambda: "This test hides them.")


def weights(model):
    return [p.data for p in model.parameters()]


def network():
    return nn.MLP(2, [5, 4, 1], activation="relu", output="sigmoid", seed=0)


class WithDropout(nn.Module):
    def __init__(self):
        self.hidden = nn.Layer(2, 6, "tanh", seed=0)
        self.dropout = nn.Dropout(0.3)
        self.last = nn.Layer(6, 1, "sigmoid", seed=1)
        self.unused = Value(0.5)

    def __call__(self, x):
        return self.last(self.dropout(self.hidden(x)))


@pytest.mark.parametrize("make", [network, WithDropout])
@pytest.mark.parametrize("optimizer", [nn.Adam, nn.SGD, lambda ps, lr: nn.SGD(ps, lr, momentum=0.9)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"batch_size": 1, "shuffle": False},
        {"batch_size": 40, "l1": 0.01, "l2": 0.02, "clip": 0.1, "record_gradients": True},
        {"batch_size": 16, "validation": (X[:9], Y[:9]), "patience": 1},
    ],
)
def test_fit_gives_the_kernels_numbers(make, optimizer, options, monkeypatch):
    monkeypatch.setattr(program, "BLOCK_NUMBERS", 1)  # A batch of 40 then takes two blocks.

    def trained():
        model = make()
        chosen = optimizer(model.parameters(), 0.05)
        grads = []

        def note(history):
            grads.extend(p.grad for p in model.parameters())
            chosen.lr *= 0.9

        history = nn.fit(model, X, Y, None, chosen, 3, seed=0, progress=False, callback=note, **options)
        assert history.compiled
        norms = history.gradient_norms
        records = [history.loss, history.validation_loss, [] if norms is None else norms.ravel()]
        return np.concatenate([weights(model), *chosen.memory, grads, *records, nn.predict(model, X)])

    expected = trained()
    with without_kernels(), mock.patch.object(native, "kernels", side_effect=AssertionError):
        np.testing.assert_allclose(trained(), expected, rtol=1e-8, atol=1e-12)


def one_step(model, w, rows):
    optimizer = nn.SGD([w], 1.0)
    with without_kernels():
        nn.fit(model, rows, [0] * len(rows), lambda a, y: a, optimizer, epochs=1, progress=False)


@pytest.mark.parametrize(
    "hide",
    [lambda w, x: where(x > 0, log(w * x), 0.0), lambda w, x: pick([0.0, log(w * x)], x > 0)],
)
def test_a_nan_behind_a_blocked_edge_needs_no_help_from_the_engine(hide):
    w = Value(2.0)
    one_step(lambda x: hide(w, x), w, [3.0, 0.0])
    assert w.data == 1.75  # The slope is 1/w on one row of the two.


def test_a_nan_that_goes_into_a_matrix_is_left_to_the_engine():
    w, unit = Value(2.0), nn.Neuron(3, "linear", weights=[1, 1, 1])

    def model(x):
        return where(x > 0, unit([sqrt(w * x), x, x]), 0.0)

    with pytest.warns(EagerWarning, match="compiled layers cannot pass over"):
        one_step(model, w, [2.0, -1.0])
    assert w.data == 1.75  # The slope is x / (2√(wx)) = ½ on one row of the two.


def test_a_nan_that_counts_is_named_and_changes_nothing():
    w = Value(2.0)
    with pytest.raises(FloatingPointError, match=r"(?s)sqrt.*row 1 of the data"):
        one_step(lambda x: sqrt(w * x), w, [2.0, -1.0])
    assert w.data == 2


def test_a_bad_index_raises_from_predict():
    with without_kernels(), pytest.raises(IndexError, match="from 0 to 1"):
        nn.predict(lambda x: pick([Value(4.0), Value(5.0)], x), [0, 1, 2])


def test_ctrl_c_leaves_the_weights_of_the_last_whole_step():
    calls = itertools.count(1)
    adam = update_rules.adam

    def interrupted(*arguments):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return adam(*arguments)

    expected, stopped = network(), network()
    with without_kernels():
        nn.fit(expected, X, Y, epochs=3, shuffle=False, progress=False)
        with mock.patch.object(update_rules, "adam", interrupted), pytest.raises(KeyboardInterrupt):
            nn.fit(stopped, X, Y, epochs=10, shuffle=False, progress=False)
    assert weights(stopped) == weights(expected) != weights(network())


def test_memory_for_a_whole_set_grows_with_the_data_and_not_with_the_network():
    def peak(rows):
        data = np.zeros((rows, 2))
        model = nn.MLP(2, [64, 1], activation="tanh", seed=0)
        tracemalloc.start()
        try:
            learner_for(model, model.parameters(), data, rows, ArrayLearner).gradient(data, data[:, :0])
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(50_000) - peak(5_000) < 45_000 * 16  # A row's activations alone would take 512 bytes.
