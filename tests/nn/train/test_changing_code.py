"""Models that remember, and callbacks that change things: compiled training must not replay the old graph."""

import argparse
import collections
import contextlib
import dataclasses
import warnings

import numpy as np
import pandas as pd
import pytest

import nn
from autograd import Value, log, where
from autograd.compiler import EagerWarning
from nn.train.trainer import DivergenceError
from tests.nn.models import PlainDescent, by_hand, close, fit

X = np.random.default_rng(0).normal(size=(12, 2))
y = np.sin(X[:, 0])
SERIES = [[0.0], [1.0], [3.0], [6.0]]


class Difference(nn.Module):
    def __init__(self):
        self.w, self.previous = Value(0.5), 0.0

    def __call__(self, x):
        change, self.previous = x[0] - self.previous, x[0]
        return self.w * change


def test_a_model_that_remembers_the_last_example_runs_eagerly_from_its_own_state():
    model = Difference()
    model.previous = -2.0
    with pytest.warns(EagerWarning, match="from one example for the next"):
        assert nn.predict(model, SERIES).tolist() == [1, 0.5, 1, 1.5]
    with pytest.warns(EagerWarning, match="from one example for the next"):
        assert nn.predict(Difference(), SERIES).tolist() == [0, 0.5, 1, 1.5]


def test_a_model_that_only_stores_its_values_is_compiled():
    class Keeps(nn.Module):
        def __init__(self):
            self.w = Value(0.0)

        def __call__(self, x):
            self.x, self.z = x, self.w * x[0]
            return self.z

    model = Keeps()
    assert nn.fit(model, SERIES, [0, 2, 6, 12], optimizer=nn.SGD([model.w], 0.05), progress=False).compiled
    assert model.w.data == pytest.approx(2)
    assert model.parameters() == [model.w]  # No stand-in for x is left behind.


class EagerAdam(nn.Adam):
    def step(self):
        super().step()


def both_ways(options):
    """Return the weights from compiled training, and from the engine."""

    def trained(kind):
        model = nn.MLP(2, [3, 1], "tanh", seed=0)
        optimizer = kind(model.parameters(), 0.05)
        nn.fit(model, X, y, optimizer=optimizer, epochs=4, progress=False, **options(optimizer))
        return [p.data for p in model.parameters()]

    with pytest.warns(EagerWarning):
        expected = trained(EagerAdam)
    return trained(nn.Adam), pytest.approx(expected)


@dataclasses.dataclass(slots=True)
class Slotted:
    k: float = 1.0


def function_with_k():
    def settings():
        pass

    settings.k = 1.0
    return settings


@pytest.mark.parametrize(
    "make", [Slotted, function_with_k, lambda: argparse.Namespace(k=1.0), lambda: pd.Series({"k": 1.0})]
)
def test_a_coefficient_that_a_callback_changes_is_used_wherever_it_is_kept(make):
    def options(_):
        held = make()
        return {"loss": lambda a, t: (a - held.k * t) ** 2, "callback": lambda _: setattr(held, "k", -held.k)}

    found, expected = both_ways(options)
    assert found == expected


def test_a_queue_that_a_callback_turns_is_used():
    def options(_):
        ks = collections.deque([1.0, -2.0])
        return {"loss": lambda a, t: (a - ks[0] * t) ** 2, "callback": lambda _: ks.rotate()}

    found, expected = both_ways(options)
    assert found == expected


def test_a_callback_may_clear_the_optimisers_memory_or_freeze_a_layer():
    def freeze(optimizer):
        optimizer.parameters, optimizer.memory = optimizer.parameters[-4:], optimizer.memory[:, -4:]

    for edit in freeze, lambda optimizer: optimizer.memory.fill(0):
        found, expected = both_ways(lambda o, edit=edit: {"callback": lambda _: edit(o)})
        assert found == expected


def test_a_loss_that_reads_the_count_of_steps_runs_eagerly():
    with pytest.warns(EagerWarning, match="count of steps"):
        found, expected = both_ways(lambda o: {"loss": lambda a, t: (a - t * o.steps) ** 2})
    assert found == expected


def test_a_nan_that_where_hides_from_a_layer_is_slow_and_says_so():
    layer = nn.MLP(2, [4, 1], "tanh", seed=0)
    losses = []
    for inner in (lambda v: log(where(v > 0, v, 1))), log:

        def model(x, inner=inner):
            return where(x[0] > 0, layer([inner(x[0]), x[1]]), 0)

        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            optimizer = nn.SGD(layer.parameters(), 1e-300)
            losses += nn.fit(model, X, y, nn.squared_error, optimizer, 1, progress=False).loss
        assert ["keep it out of the layer" in str(w.message) for w in said] == [True] * (inner is log)
    assert losses[0] == pytest.approx(losses[1])


def test_a_validation_loss_that_is_nan_names_its_row_and_op():
    model = nn.Neuron(1, "linear", weights=[1.0])
    with pytest.raises(DivergenceError, match=r"log.*row 1 of the validation data"):
        nn.fit(model, [1, 2], [0, 0], lambda a, t: a.log() ** 2, validation=([1, -5], [0, 0]), progress=False)


def test_divergence_in_the_very_last_step_is_caught():
    model = nn.MLP(2, [4, 1], seed=0)
    before = [p.data for p in model.parameters()]
    with pytest.raises(DivergenceError, match="epoch 1"):
        nn.fit(model, X, y, optimizer=nn.SGD(model.parameters(), 1e100), epochs=1, progress=False)
    assert [p.data for p in model.parameters()] == before


@pytest.mark.parametrize(
    ("sizes", "batch_size", "options"),
    [
        ([3, 1], None, {}),
        ([3, 1], 5, {"clip": 0.01}),
        ([16, 16, 1], 1, {}),  # The kernels take these steps without storing a gradient.
        ([64, 64, 1], 128, {}),  # These are split between two programs.
    ],
)
@pytest.mark.parametrize("kind", [nn.SGD, PlainDescent])
def test_a_callback_reads_the_last_batchs_gradient(kind, sizes, batch_size, options):
    rows = np.random.default_rng(0).normal(size=(128 if batch_size == 128 else 12, 2))
    model = nn.MLP(2, sizes, "tanh", seed=0)
    optimizer = kind(model.parameters(), 0.01)
    seen = []

    def look(history):
        seen.append([p.grad for p in model.parameters()])

    with pytest.warns(EagerWarning) if kind is PlainDescent else contextlib.nullcontext():
        fit(model, rows, rows[:, 0], None, optimizer, 1, batch_size, seed=0, callback=look, **options)
    twin = nn.MLP(2, sizes, "tanh", seed=0)
    by_hand(
        twin, rows, rows[:, 0], nn.squared_error, nn.SGD(twin.parameters(), 0.01), 1, batch_size, **options
    )
    assert seen == [close([p.grad for p in twin.parameters()])]
    assert not any(p.grad for p in model.parameters())


@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, pd.DataFrame])
def test_a_callbacks_edits_to_the_data_are_not_trained_on(kind):
    def losses(edits):
        data = [kind(part) for part in (X, y[:, None], X, y[:, None])]

        def edit(history):
            for part in data if edits else ():
                getattr(part, "iloc", part)[0] = [9.0] * np.shape(part)[1]

        history = fit(nn.MLP(2, [3, 1], seed=0), *data[:2], epochs=3, validation=data[2:], callback=edit)
        return history.loss, history.validation_loss

    assert losses(edits=True) == losses(edits=False)
