"""A program that is kept from one call to the next must never give a stale answer."""

import copy
import gc
import weakref

import numpy as np
import pytest

import nn
from autograd import Value
from autograd.compiler import tracing
from nn.train import program_cache
from tests.nn.models import AMOUNTS, X, by_hand, close, fit, weights


@pytest.fixture
def traces(monkeypatch):
    """Counts how often anything is traced."""
    made, original = [], tracing.Trace.__init__
    monkeypatch.setattr(tracing.Trace, "__init__", lambda *given: made.append(original(*given)))
    return made


def network():
    return nn.MLP(2, [3, 1], "tanh", seed=0)


def test_a_loop_compiles_once_and_trains_on_each_calls_own_data(traces):
    model, twin = network(), network()
    ours, theirs = nn.Adam(model.parameters()), nn.Adam(twin.parameters())
    for turn in range(4):
        rows, y = X + turn, AMOUNTS * turn
        history = fit(model, rows, y, None, ours, 2, 4, seed=turn, validation=(rows[:3], y[:3]))
        assert history.loss == close(by_hand(twin, rows, y, nn.squared_error, theirs, 2, 4, seed=turn))
        outputs = np.array([twin(x).data for x in rows])
        assert history.validation_loss[-1] == close(((outputs - y)[:3] ** 2 / 2).mean())
        assert nn.predict(model, rows) == close(outputs)
    assert len(traces) == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda model: setattr(model.layers[0], "activation", "relu"),
        lambda model: setattr(model.layers[0].neurons[1], "activation", lambda z: z * z),
        lambda model: setattr(model.layers[0].neurons[1], "w", [1, 2]),
        lambda model: setattr(model.layers[1].neurons[0], "b", 3),
        lambda model: setattr(model.layers[0], "weights", np.ones((3, 2))),
        lambda model: model.layers[0].neurons[1].w.reverse(),
        lambda model: model.layers[0].neurons[1].w.__setitem__(0, Value(4.0)),
        lambda model: model.layers[0].neurons.reverse(),
        lambda model: model.layers.insert(1, nn.Layer(3, 3, seed=0)),
    ],
)
def test_a_changed_model_is_seen_as_it_is_now(change):
    model = network()
    fit(model, X, AMOUNTS, epochs=2)
    nn.predict(model, X)
    change(model)
    assert nn.predict(model, X) == close([model(x).data for x in X])
    twin = copy.deepcopy(model)
    fit(model, X, AMOUNTS, epochs=2)
    by_hand(twin, X, AMOUNTS, nn.squared_error, nn.Adam(twin.parameters()), 2)
    assert weights(model) == close(weights(twin))


def test_each_call_has_its_own_options():
    model = network()
    calls = [{}, {"l2": 0.1}, {"l1": 0.2}, {"clip": 0.1}, {}, {"record_gradients": True}, {"batch_size": 3}]
    calls += [{"batch_size": 3, "shuffle": False}, {"loss": nn.hinge}, {}]
    y = np.sign(AMOUNTS)
    for turn, options in enumerate(calls * 2):
        twin, results = copy.deepcopy(model), []
        for each in model, twin:
            optimizer = [nn.SGD, nn.Adam][turn % 2](each.parameters()[4 * (turn % 7 == 6) :])
            history = fit(each, X, y, optimizer=optimizer, epochs=2, seed=0, **options)
            results.append([*weights(each), *history.loss, history.gradient_norms is None])
        assert results[0] == close(results[1])


def test_neither_the_data_nor_the_model_is_kept_alive():
    model, rows = network(), X.copy()
    fit(model, rows, AMOUNTS, epochs=1, validation=(rows, AMOUNTS))
    outputs = nn.predict(model, rows)
    arrays, layer = [weakref.ref(rows), weakref.ref(outputs.base)], weakref.ref(model.layers[0])
    del rows, outputs
    gc.collect()
    assert [array() for array in arrays] == [None, None]
    del model
    gc.collect()
    assert layer() is None


def test_only_the_last_few_programs_are_kept(traces):
    models = [network() for _ in range(program_cache.KEPT + 1)]
    for model in [*models, *reversed(models)]:
        nn.predict(model, X)
    assert len(traces) == len(models) + 1


def test_a_classifier_with_an_embedding_and_dropout_is_traced_once(traces):
    model = nn.Sequential(nn.Embedding(3, 2), nn.Dropout(), nn.Layer(2, 3, "softmax"))
    for _ in range(3):
        nn.fit(model, [0, 1, 2], ["a", "b", "c"], epochs=1, progress=False)
    assert len(traces) == 1
