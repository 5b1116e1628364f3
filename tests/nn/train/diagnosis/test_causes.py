import math
import pickle
import random

import numpy as np
import pandas as pd
import pytest

import nn
from autograd import Value
from nn.train.diagnosis import causes as diagnosis

MOONS, XOR = nn.datasets.moons(80, seed=0), nn.datasets.xor()
#: The data, the number of outputs, the last activation and the loss.
TASKS = {
    "two classes": (*nn.datasets.circles(80, seed=0), 1, "sigmoid", None),
    "three classes": (*nn.datasets.blobs(90, classes=3, noise=0.6, seed=0), 3, "softmax", None),
    "heights": (*nn.datasets.hills(200, seed=0), 1, "linear", None),
    "hinge": (*MOONS, 1, "linear", nn.hinge),
    "own loss": (*MOONS, 1, "sigmoid", lambda a, y: abs(a - y) ** 2),
}


def kinds(*arguments, **more):
    report = nn.diagnose(*arguments, **more)
    assert bool(report) == (not report.causes) and repr(report).isascii()
    return [cause.kind for cause in report.causes]


def fit(model, X, y, lr=0.01, **more):
    return nn.fit(model, X, y, optimizer=nn.Adam(model.parameters(), lr=lr), seed=0, progress=False, **more)


def dead_model():
    model = nn.MLP(2, [8, 1], output="sigmoid", seed=0)
    model.layers[0].biases = [-10] * 8
    return model


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", ["dead", "saturated", "symmetric", "blocked", "scale", "vanishing"])
def test_a_planted_cause_comes_first(kind, task):
    X, y, outputs, output, loss = TASKS[task]
    seed = list(TASKS).index(task)
    hidden = [4] * 9 if kind == "vanishing" else [[6], [8, 5]][seed % 2]
    activation = {"dead": "relu", "blocked": "sign", "vanishing": "sigmoid"}.get(kind, "tanh")
    model = nn.MLP(2, [*hidden, outputs], activation, output, seed=seed)
    layer = model.layers[len(hidden) - 1]
    if kind == "dead":
        layer.biases = layer.biases - 30
    if kind == "saturated":
        layer.weights = 100 * layer.weights
    for p in model.parameters() if kind == "symmetric" else ():
        p.data = 0.3 * (seed % 2)
    assert kinds(model, X * ([500, 0.001][seed % 2] if kind == "scale" else 1), y, loss=loss)[0] == kind


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("hidden", "activation"), [([8], "relu"), ([8, 6], "tanh"), ([5] * 3, "sigmoid")])
def test_a_healthy_model_has_no_cause_before_or_after_training(task, hidden, activation):
    X, y, outputs, output, loss = TASKS[task]
    model = nn.MLP(2, [*hidden, outputs], activation, output, seed=1)
    assert kinds(model, X, y, loss=loss) == []
    history = fit(model, X, y, 0.03, loss=loss, epochs=400)
    assert kinds(model, X, y, history, loss=loss) == [] and history.verdict is None


@pytest.mark.parametrize("hidden", [[], [4, 4]])
@pytest.mark.parametrize(
    ("data", "output", "found"),
    [
        (XOR, "sigmoid", ["linear"]),
        (nn.datasets.moons(seed=0), "sigmoid", ["linear"]),
        (TASKS["heights"][:2], "linear", ["linear"]),
        ((XOR[0], [0, 0, 0, 1]), "sigmoid", []),
        (nn.datasets.blobs(noise=1, seed=0), "sigmoid", []),
        (nn.datasets.plane(noise=0.3, seed=0), "linear", []),
    ],
)
def test_a_linear_model_is_at_fault_only_if_the_data_bends(hidden, data, output, found):
    assert kinds(nn.MLP(2, [*hidden, 1], "linear", output, seed=0), *data) == found


@pytest.mark.parametrize("batch_size", [None, 16])
@pytest.mark.parametrize(("lr", "words"), [(8, "too high"), (1e-5, "too low")])
def test_a_history_shows_the_rate(lr, words, batch_size):
    X, y, *_ = TASKS["two classes"]
    model = nn.MLP(2, [8, 6, 1], "tanh", "sigmoid", seed=0)
    history = fit(model, X, y, lr, batch_size=batch_size)
    cause = nn.diagnose(model, X, y, history).causes[0]
    assert cause.kind == "rate" and words in cause.finding and f"lr={lr:g}" in cause.finding
    assert "rate" not in kinds(model, X, y)


class ByHand(nn.Module):
    def __init__(self, activation, size=1.0, bias=0.0, alike=False, prepare=lambda x: x):
        rng = random.Random(0)
        draw = (lambda: 0.5) if alike else (lambda: rng.uniform(-1, 1))
        self.rows = [(Value(size * draw()), Value(size * draw()), Value(bias)) for _ in range(6)]
        self.out, self.activation, self.prepare = [Value(draw()) for _ in range(6)], activation, prepare

    def __call__(self, x):
        x1, x2 = map(self.prepare, x)
        hidden = [self.activation(u * x1 + x2 * v + b) for u, v, b in self.rows]
        return sum(w * h for w, h in zip(self.out, hidden)).sigmoid()


def logistic(z):
    return 1 / (1 + (-z).exp())


@pytest.mark.parametrize(
    ("model", "scale", "found"),
    [
        (ByHand(logistic), 1, []),
        (ByHand(lambda z: max(0, z)), 1, []),
        (ByHand(lambda z: z * z), 1, []),
        (ByHand(lambda z: z, prepare=lambda x: x * x), 1, []),
        (ByHand(Value.tanh, prepare=lambda x: x / 500), 500, []),
        (ByHand(Value.tanh), 500, ["scale", "saturated"]),
        (ByHand(logistic, size=100), 1, ["saturated"]),
        (ByHand(Value.relu, bias=-9), 1, ["dead"]),
        (ByHand(lambda z: max(0, z), bias=-9), 1, ["dead"]),
        (ByHand(Value.tanh, alike=True), 1, ["symmetric"]),
        (ByHand(Value.tanh, size=0), 1, ["symmetric"]),
        (ByHand(lambda z: z), 1, ["linear"]),
        (ByHand(Value.step), 1, ["blocked"]),
        (ByHand(lambda z: 1 if z > 0 else 0), 1, ["blocked"]),
    ],
)
def test_a_model_written_by_hand_is_measured_like_any_other(model, scale, found):
    X, y, *_ = TASKS["two classes"]
    assert kinds(model, scale * X, y) == found


def test_each_use_of_a_recurrent_layer_has_its_own_gradient():
    class Recurrent(nn.Module):
        def __init__(self):
            self.cell, self.head = nn.Layer(4, 3, "sigmoid", seed=0), nn.Neuron(3, "sigmoid", seed=0)

        def __call__(self, x):
            h = [0.0] * 3
            for item in x:
                h = self.cell([*h, item])
            return self.head(h)

    X = np.random.default_rng(0).normal(size=(30, 12))
    assert kinds(Recurrent(), X, X[:, 0] > 0) == ["vanishing"]
    assert kinds(Recurrent(), X[:, :2], X[:, 0] > 0) == []


def test_a_step_is_found_wherever_it_stands():
    class Product(nn.Layer):
        def __call__(self, x):
            a, b = super().__call__(x)
            return (a * b).step()

    assert kinds(Product(2, 2, "tanh", seed=0), *MOONS) == ["blocked"]


def test_a_small_embedding_is_no_fault():
    class Lookup(nn.Module):
        def __init__(self):
            self.table = [[Value(0.001 * i), Value(-0.002 * (i % 3))] for i in range(9)]
            self.net = nn.MLP(2, [4, 1], "tanh", "sigmoid", seed=0)

        def __call__(self, x):
            return self.net(self.table[x])

    assert kinds(Lookup(), range(9), np.arange(9) % 2) == []


def test_a_nan_is_not_passed_as_healthy():
    model = dead_model()
    model.parameters()[0].data = math.nan
    with pytest.raises(FloatingPointError, match="NaN"):
        nn.diagnose(model, *MOONS)


def test_steps_that_solve_the_problem_are_no_fault():
    model = nn.MLP(2, [2, 1], "step", "step")
    model.layers[0].weights, model.layers[0].biases = [[1, 1], [1, 1]], [-0.5, -1.5]
    model.layers[1].weights, model.layers[1].biases = [[1, -1]], [-0.5]
    assert kinds(model, *XOR) == []


def test_a_large_column_or_target_is_named():
    X, y = MOONS
    table = pd.DataFrame({"age": X[:, 0], "année": 2000 + X[:, 1]})
    assert "Column 'année' has numbers of about 2,000" in repr(nn.diagnose(dead_model(), table, y))
    assert "Column 'ann\\xe9e'" in fit(nn.MLP(2, [8, 1], "tanh", "sigmoid", seed=0), table, y).verdict
    assert "scale: y has numbers" in repr(nn.diagnose(nn.MLP(2, [8, 1], seed=0), X, 1e4 + X[:, 0]))


@pytest.mark.parametrize(
    ("outputs", "loss", "y", "expected"),
    [
        (1, nn.binary_cross_entropy, [0, 1, 1, 1], -math.log(0.25) / 4 - 0.75 * math.log(0.75)),
        (3, nn.cross_entropy, ["a", "b", "c", "c"], 1.5 * math.log(2)),
        (1, nn.squared_error, [1, 3, 5, 7], 2.5),
        (1, nn.hinge, [-1, 1, 1, 1], 0.5),
        (1, lambda a, y: (a - y) ** 2, [1, 3, 5, 7], 5),
    ],
)
def test_guessing_is_the_best_answer_that_ignores_x(outputs, loss, y, expected):
    model = nn.MLP(2, [outputs], output="sigmoid" if loss is nn.binary_cross_entropy else "linear", seed=0)
    assert nn.diagnose(model, XOR[0], y, loss=loss).guessing == pytest.approx(expected)


def test_big_data_is_sampled_and_nothing_changes():
    calls = []

    class Counting(nn.Module):
        def __init__(self):
            self.net, self.count = dead_model(), 0

        def __call__(self, x):
            calls.append(x)
            self.count += 1
            return self.net([random.random() * x[0], x[1]])

    model = Counting()
    model.parameters()[-1].grad = 7.0
    before = pickle.dumps(model.net), random.getstate()
    report = nn.diagnose(model, *nn.datasets.moons(50_000, seed=0))
    assert "200 of 50,000 rows" in repr(report) and len(calls) == 201
    assert (pickle.dumps(model.net), random.getstate()) == before
    assert (model.count, model.classes_, model.parameters()[-1].grad) == (0, None, 7.0)


def test_a_fit_that_ends_at_guessing_says_why():
    history = pickle.loads(pickle.dumps(fit(dead_model(), *MOONS)))
    assert "guessing, which gives 0.6931. All 8 units of layer 1 are off" in repr(history)
    assert "All 8 units" in fit(dead_model(), *MOONS, loss=lambda a, y: (a - y) ** 2).verdict


def test_a_fit_that_learns_or_has_hardly_begun_is_not_examined(monkeypatch):
    monkeypatch.setattr(diagnosis, "run_sample", None)
    assert fit(nn.MLP(2, [8, 1], output="sigmoid", seed=0), *MOONS).verdict is None
    assert fit(dead_model(), *MOONS, epochs=9).verdict is None


def test_a_history_must_be_one_and_brings_its_loss():
    with pytest.raises(TypeError, match="history must be what fit returned"):
        nn.diagnose(dead_model(), *MOONS, nn.hinge)
    model = dead_model()
    assert nn.diagnose(model, *MOONS, fit(model, *MOONS, loss=nn.squared_error)).guessing == 0.125
    with pytest.raises(ValueError, match="your own loss"):
        nn.diagnose(model, *MOONS, fit(model, *MOONS, loss=lambda a, y: a * a))


def test_a_layer_that_is_off_for_the_rows_it_gets_wrong_is_dead_and_not_too_deep():
    # Both units are on only for x > 0, where the answer is a sure and right 1. Elsewhere it is ½.
    model = nn.MLP(1, [2, 1], output="sigmoid")
    hidden, last = model.layers
    hidden.weights, hidden.biases, last.weights, last.biases = [[3], [4]], [0, 0], [[3, 3]], [0]
    X, y = [[-2], [-1.5], [-1], [-0.5], [1], [2]], [0, 1, 1, 0, 1, 1]
    (cause,) = nn.diagnose(model, X, y).causes
    assert cause.kind == "dead" and "4 of 6 rows" in cause.finding
