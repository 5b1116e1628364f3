"""Embedding, Dropout and Sequential, and the two modes."""

import copy
import pickle
import random

import numpy as np
import pytest

import nn
from autograd import Stepper, Value, draw, jit, log, normal, pick, uniform, where
from autograd.compiler import EagerWarning

RNG = np.random.default_rng(0)
TOKENS, CLASSES = RNG.integers(5, size=(40, 2)), RNG.integers(3, size=40)


def letters(p=0.5, width=6):
    return nn.Sequential(
        nn.Embedding(5, 3, seed=0),
        nn.Dropout(p),
        nn.Layer(6, width, "tanh", seed=1),
        nn.Dropout(p),
        nn.Layer(width, 3, "softmax", seed=2),
    )


def weights(model):
    return [p.data for p in model.parameters()]


def on_the_engine(model):
    """Return the same model with a branch on a Value, which cannot be compiled."""
    return nn.Sequential(model, lambda outputs: outputs if outputs[0] else outputs[:])


def test_an_embedding_is_a_linear_layer_on_one_hot_rows():
    table, layer = nn.Embedding(5, 3, seed=0), nn.Layer(5, 3, "linear")
    layer.weights = np.reshape(weights(table), (5, 3)).T
    tokens = TOKENS[:, 0]
    for model, X in (table, tokens), (layer, np.eye(5)[tokens]):
        trained = table.parameters() if model is table else [w for unit in layer.neurons for w in unit.w]
        assert nn.fit(
            model, X, CLASSES, nn.cross_entropy, nn.Adam(trained), 5, 8, seed=0, progress=False
        ).compiled
    np.testing.assert_allclose(nn.predict(table, range(5)), layer.weights.T, atol=1e-12)


@pytest.mark.parametrize("bad", [-1, 5, 1.5])
@pytest.mark.parametrize("batch_size", [1, 16])
def test_a_bad_token_raises_and_changes_no_weight(bad, batch_size):
    model, X = letters(), TOKENS.astype(float)
    X[30, 1], before = bad, weights(model)
    with pytest.raises(IndexError, match="from 0 to 4") as caught:
        nn.fit(model, X, CLASSES, batch_size=batch_size, progress=False)
    assert "row 30" in caught.value.__notes__[0] and weights(model) == before
    with pytest.raises(IndexError, match="from 0 to 4"):
        nn.predict(model, X)
    with pytest.raises(IndexError, match="from 0 to 4"):
        nn.fit(model, TOKENS, CLASSES, validation=(X, CLASSES), progress=False)


def test_l2_shrinks_every_row_of_an_embedding_alike():
    model = nn.Sequential(nn.Embedding(5, 1, seed=0), lambda rows: 0 * (rows[0] + rows[1]))
    before, descent = np.array(weights(model)), nn.SGD(model.parameters(), lr=0.1)
    nn.fit(model, TOKENS, np.zeros(40), nn.squared_error, descent, epochs=1, l2=1, progress=False)
    np.testing.assert_allclose(weights(model), 0.8 * before)


def test_dropout_keeps_the_form_of_its_input():
    assert nn.Dropout(1)([[1, 2], [3, 4]]) == [[0, 0], [0, 0]]
    model = nn.Sequential(nn.Dropout(1), lambda x: (x + 1) @ [1, 2], nn.Neuron(1, "linear", weights=[1]))
    history = nn.fit(model, TOKENS, np.zeros(40), nn.squared_error, epochs=1, progress=False)
    assert history.compiled and history.loss == pytest.approx([0.5 * 3**2])


def test_dropout_drops_its_share_and_keeps_the_mean():
    random.seed(0)
    outputs = np.array(nn.Dropout(0.2)([1.0] * 10_000))
    assert set(outputs) == {0, 1.25} and abs((outputs == 0).mean() - 0.2) < 0.015
    assert (nn.Dropout(0)([1, 2]), nn.Dropout(1)([1, 2]), nn.Dropout(1)(Value(3)).data) == ([1, 2], [0, 0], 0)


@pytest.mark.parametrize("batch_size", [1, 7, None])
@pytest.mark.parametrize("seed", [3, None])
def test_the_kernels_and_the_engine_train_on_the_same_draws(batch_size, seed):
    def train(model):
        random.seed(0)
        options = {"seed": seed, "validation": (TOKENS[:9], CLASSES[:9]), "progress": False}
        history = nn.fit(model, TOKENS, CLASSES, epochs=3, batch_size=batch_size, **options)
        return history.compiled, [*weights(model), *history.loss, *history.validation_loss]

    compiled, fast = train(letters())
    with pytest.warns(EagerWarning):
        _, slow = train(on_the_engine(letters()))
    assert compiled
    np.testing.assert_allclose(fast, slow, atol=1e-9)


def test_each_step_draws_afresh_and_the_seed_fixes_the_draws():
    model = letters()

    def losses(seed):
        still = nn.SGD(model.parameters(), lr=0)
        return nn.fit(model, TOKENS, CLASSES, optimizer=still, epochs=5, seed=seed, progress=False).loss

    assert len({*losses(0), *losses(0), *losses(1), *losses(None), *losses(None)}) == 20


def test_a_second_core_changes_nothing(monkeypatch):
    X, y, found = np.tile(TOKENS, (20, 1)), np.tile(CLASSES, 20), []
    for cores in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        nn.fit(model := letters(width=64), X, y, epochs=30, batch_size=400, seed=0, progress=False)
        random.seed(0)
        found.append((weights(model), nn.predict(lambda x: normal(), np.zeros(300_000)).tolist()))
    assert found[0] == found[1] and len(set(found[0][1])) == 300_000


def test_a_batch_that_goes_to_the_engine_keeps_its_draws():
    class Hidden(nn.Module):
        def __init__(self):
            self.layer = nn.Layer(2, 2, "linear", seed=0)

        def __call__(self, x):
            u = uniform() - 0.05
            return [where(u > 0, h, 0.0) for h in self.layer([log(u), x[0]])]

    fast, slow = Hidden(), on_the_engine(Hidden())
    for model in fast, slow:
        with pytest.warns(EagerWarning):
            nn.fit(model, TOKENS, TOKENS, nn.squared_error, epochs=4, batch_size=8, seed=0, progress=False)
    np.testing.assert_allclose(weights(fast), weights(slow), atol=1e-9)


def test_a_model_and_its_loss_may_both_draw():
    class Noisy(nn.Module):
        def __init__(self):
            self.spread = Value(1.0)

        def __call__(self, x):
            return self.spread * normal() + x[0]

    def loss(output, y):
        return (output - y - uniform()) ** 2

    history = nn.fit(model := Noisy(), np.zeros(500), np.zeros(500), loss, epochs=300, seed=0, progress=False)
    assert history.compiled and abs(model.spread.data) < 0.05
    assert np.mean(history.loss[-50:]) == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("mode", [True, False])
def test_predictions_and_validation_always_evaluate_and_leave_the_mode(mode):
    model, plain = letters().train(mode), letters(p=0)
    expected = nn.predict(plain, TOKENS)
    for caller in model, lambda x: model(x):
        np.testing.assert_allclose(nn.predict(caller, TOKENS), expected)
        np.testing.assert_allclose(nn.predict(caller, TOKENS[:1]), expected[:1])
    assert nn.accuracy(model, TOKENS, nn.classify(plain, TOKENS)) == 1
    assert nn.diagnose(model, TOKENS, CLASSES).loss == pytest.approx(nn.diagnose(plain, TOKENS, CLASSES).loss)
    history = nn.fit(model, TOKENS, CLASSES, epochs=3, validation=(TOKENS, CLASSES), progress=False)
    right = nn.predict(model, TOKENS)[range(40), CLASSES]
    assert history.validation_loss[-1] == pytest.approx(-np.log(right).mean())
    assert {module.training for module in model.modules()} == {mode}


def test_fit_and_jit_follow_the_mode():
    model, plain = letters(), letters(p=0)
    fast = jit(lambda x: model(x)[0], numbers=True)
    assert len({fast([1, 2]) for _ in range(20)}) > 1
    nn.fit(model, TOKENS, CLASSES, epochs=0, progress=False)  # This leaves a program with dropout.
    assert model.eval() is model and fast([1, 2]) == pytest.approx(plain([1, 2])[0].data)
    for each in model, plain:
        nn.fit(each, TOKENS, CLASSES, epochs=3, progress=False)
    assert weights(model) == weights(plain)
    model.train()
    assert len({fast([1, 2]) for _ in range(20)}) > 1


def test_they_save_load_and_pickle(tmp_path):
    model = nn.Sequential(letters(0.25), nn.MLP(3, [4, 2]), nn.Sequential(nn.Neuron(2, "sigmoid"))).eval()
    nn.fit(model, TOKENS, np.array(["no", "yes"])[CLASSES % 2], epochs=2, progress=False)
    nn.save(model, path := tmp_path / "model.safetensors")
    fresh = nn.Sequential(letters(), nn.MLP(3, [4, 2]), nn.Sequential(nn.Neuron(2, "sigmoid")))
    for again in nn.load(path), nn.load(path, fresh), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert (repr(again), weights(again), again.classes_) == (repr(model), weights(model), ["no", "yes"])
        assert not any(module.training for module in again.modules())


def test_an_embedding_loads_alone_and_a_function_among_the_parts_needs_into(tmp_path):
    nn.save(table := nn.Embedding(4, 1), path := tmp_path / "model.safetensors")
    assert weights(nn.load(path)) == weights(table)
    for model in nn.Sequential(table, sum), nn.Sequential(table, table):
        nn.save(model, path)
        with pytest.raises(ValueError, match="into=model"):
            nn.load(path)


def test_they_draw_and_step():
    model = letters()
    loss = nn.cross_entropy(model([1, 4]), 2)
    loss.backward()
    assert all("<svg" in draw(loss, level).svg for level in (None, "ops", "units", "layers"))
    assert len(Stepper(loss)) > 6 * 6 + 6 * 3
    assert "embedding" not in draw(model[2:]).svg
    assert "embedding" in draw(model, "units").svg and "15 parameters" in draw(model, "layers").svg


@pytest.mark.parametrize(
    "make, said",
    [
        (lambda: nn.Dropout(1.5), "from 0 to 1"),
        (lambda: nn.Embedding(0, 3), "number of rows"),
        (lambda: nn.Embedding(10**6, 10**3), "the limit is"),
        (lambda: nn.Sequential([nn.Dropout()]), "modules or functions"),
        (lambda: nn.Sequential(), "modules or functions"),
        (lambda: letters().train(TOKENS), "use nn.fit"),
    ],
)
def test_bad_arguments_are_named(make, said):
    with pytest.raises((TypeError, ValueError), match=said):
        make()


def test_a_slice_of_a_sequential_is_a_model_with_the_same_parts():
    model = nn.Sequential(nn.Embedding(3, 2), nn.Dropout(0), nn.Layer(2, 1))
    assert (len(model), len(model[:-1])) == (3, 2)
    assert model[:-1](1) == model[0].rows[1]


def test_a_penalty_acts_on_every_row_of_a_table_whichever_the_first_example_picks():
    table, bias = [Value(1.0) for _ in range(3)], Value(1.0)
    descent = nn.SGD([*table, bias], lr=0.1)
    nn.fit(lambda x: pick(table, x) + bias, [0, 1, 2], [2.0] * 3, nn.squared_error, descent, 1, l2=0.5)
    assert [p.data for p in descent.parameters] == pytest.approx([0.9, 0.9, 0.9, 1])


def test_a_kept_program_follows_the_seed_the_mode_and_the_rate_of_dropout():
    def train(model, inner):
        for seed, p, mode in (0, 0.5, True), (1, 0.5, True), (1, 0.2, True), (2, 0.2, False), (3, 0.2, True):
            inner.train(mode)[1].p = p
            nn.fit(model, TOKENS, CLASSES, epochs=2, batch_size=16, seed=seed, progress=False)
        return weights(model)

    fast, slow = letters(), letters()
    with pytest.warns(EagerWarning):
        expected = train(on_the_engine(slow), slow)
    np.testing.assert_allclose(train(fast, fast), expected, atol=1e-9)
