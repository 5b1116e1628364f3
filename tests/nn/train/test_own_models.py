"""Models and losses written by hand: compiled where that is right, and otherwise run eagerly."""

import random
import warnings

import numpy as np
import pytest

import nn
from autograd import Value, defop, grad, maximum, where
from autograd.compiler import EagerWarning
from tests.nn.models import AMOUNTS, THREE, TWO, Formula, X, by_hand, close, fit, plane, weights

cube = defop("cube", lambda x: x**3, lambda x, out: 3 * x**2)


def huber(output, y):
    error = abs(output - y)
    return where(error < 1, error**2 / 2, error - 0.5)


def assert_trains_as_by_hand(make, y, loss, compiled, rows=X):
    model, twin = make(), make()
    random.seed(0)
    np.random.seed(0)
    history = fit(model, rows, y, loss, nn.SGD(model.parameters(), 0.1), 6, 4, seed=3)
    random.seed(0)
    np.random.seed(0)
    expected = by_hand(twin, rows, y, loss, nn.SGD(twin.parameters(), 0.1), 6, 4, seed=3)
    assert history.compiled == compiled
    assert history.loss == close(expected) and weights(model) == close(weights(twin))
    return model


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("f", "y", "loss"),
    [
        (plane, AMOUNTS, huber),
        (lambda w, x: sum((wi * xi for wi, xi in zip(w, x)), w[2]).tanh(), AMOUNTS, nn.squared_error),
        (lambda w, x: np.tanh(np.array(w[:2]) @ x) * w[2] + np.sin(x).sum(), AMOUNTS, nn.squared_error),
        (lambda w, x: cube(w[0] * x[0]) + w[0], TWO, nn.squared_error),
        (lambda w, x: maximum(w[0] * x[0], w[1] * x[1]), AMOUNTS, nn.squared_error),
        (lambda w, x: where(x[0] > 0, w[0], w[1] * x[1]), AMOUNTS, nn.squared_error),
        (lambda w, x: where(w[1] > -0.5, w[1] * x[1], w[0] + w[1] * x[1] / 2), AMOUNTS, nn.squared_error),
        (lambda w, x: where(x[0] > 0, (w[0] * x[0]).log(), w[1]), AMOUNTS / 99 - 1, nn.squared_error),
        (plane, TWO, lambda a, y: where(y > 0, (a - 1) ** 2, a**2 / 3)),
        (plane, THREE, lambda a, y: where(y == 2, a, -a) + (y != 1) * a * a),
    ],
)
def test_scalar_code_compiles_and_where_is_decided_for_every_row_and_step(f, y, loss):
    model = assert_trains_as_by_hand(lambda: Formula(f), y, loss, compiled=True)
    assert nn.predict(model, X) == close([model(x).data for x in X])


def test_a_model_may_take_a_derivative_of_its_own():
    model = Formula(lambda w, x: grad(lambda t: (w[0] * t).sin() * w[1])(x[0]))
    twin = Formula(lambda w, x: w[0] * (w[0] * x[0]).cos() * w[1])
    history = fit(model, X, AMOUNTS, nn.squared_error)
    assert history.compiled and history.loss == close(fit(twin, X, AMOUNTS, nn.squared_error).loss)


class Dropout(Formula):
    def __init__(self, make):
        super().__init__(plane)
        self.generator = make(5)

    def __call__(self, x):
        return super().__call__([xi * (self.generator.random() < 0.9) for xi in x])


UNREPEATABLE = [
    (lambda: Formula(lambda w, x: w[0] if x[0] > 0 else w[1]), r"branches.*test_own_models.py, line.*where"),
    (lambda: Formula(lambda w, x: max(w[0] * x[0], w[1] * x[1])), "branches"),
    (lambda: Formula(lambda w, x: w[0] * float(w[1].data) * x[0]), "as a plain number"),
    (lambda: Formula(lambda w, x: w[int(x[0] > 0)]), "plain number"),
    (lambda: Formula(lambda w, x: plane(w, x) * (random.random() < 0.9)), "random"),
    (lambda: Formula(lambda w, x: plane(w, x) * (np.random.rand() < 0.9)), "random"),
    (lambda: Dropout(random.Random), "random"),
    (lambda: Dropout(np.random.default_rng), "random"),
]


@pytest.mark.parametrize(("make", "why"), UNREPEATABLE)
def test_fit_runs_unrepeatable_code_eagerly_and_says_why_once(make, why):
    with pytest.warns(EagerWarning, match=why) as said:
        assert_trains_as_by_hand(make, AMOUNTS, nn.squared_error, compiled=False)
    assert [warning.filename for warning in said] == [__file__]


@pytest.mark.parametrize(("make", "why"), UNREPEATABLE)
def test_predict_runs_unrepeatable_code_eagerly_and_says_why_once(make, why):
    rows, twin = np.tile(X, (5, 1)), make()
    random.seed(0)
    np.random.seed(0)
    expected = [twin(x).data for x in rows]
    random.seed(0)
    np.random.seed(0)
    with pytest.warns(EagerWarning, match=why) as said:
        assert nn.predict(make(), rows).tolist() == expected
    assert len(said) == 1


def test_a_loop_of_eager_fits_is_warned_about_once():
    model = Formula(lambda w, x: w[0] if x[0] > 0 else w[1])
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("default")
        for _ in range(3):
            fit(model, X, AMOUNTS, epochs=1)
    assert len(said) == 1


@pytest.mark.filterwarnings("ignore::autograd.compiler.EagerWarning")
def test_whole_numbers_can_be_used_as_indices():
    assert_trains_as_by_hand(lambda: Formula(lambda w, x: w[x]), AMOUNTS, nn.squared_error, False, THREE)
    assert_trains_as_by_hand(
        lambda: nn.MLP(2, [3], output="softmax", seed=0), THREE, lambda p, y: -p[y].log(), False
    )


def test_a_function_with_an_optimiser_is_a_model_and_remembers_its_labels():
    w = [Value(0.0) for _ in range(3)]

    def model(x):
        return plane(w, x).sigmoid()

    names = np.array(["no", "yes"])[TWO]
    fit(model, X, names, optimizer=nn.Adam(w, 0.3), epochs=300)
    assert nn.classify(model, X).tolist() == names.tolist()


def test_a_bound_method_is_a_model():
    unit = nn.Neuron(2, "tanh", weights=[0, 0])
    fit(unit.weighted_sum, X, TWO, optimizer=nn.SGD([unit.b], 1), epochs=1)
    assert unit.b.data == close(TWO.mean())


def test_fit_and_predict_see_a_plain_attribute_as_it_is_now():
    scale = [1.0]
    model = Formula(lambda w, x: scale[0] * w[0] * x, [1])
    for scale[0] in 1.0, 3.0:
        assert nn.predict(model, [1, 2]).tolist() == [scale[0], 2 * scale[0]]
        assert fit(model, [1], [0], None, nn.SGD(model.w, 0), 1).loss == [scale[0] ** 2 / 2]


def test_a_loss_with_a_parameter_of_its_own_trains_it():
    model, spread = Formula(lambda w, x: w[0] * 0, [0]), Value(0.0)

    def likelihood(mean, y):
        return (mean - y) ** 2 / (2 * spread).exp() / 2 + spread

    fit(model, [0, 0], [-3, 3], likelihood, nn.SGD([spread], 0.1), 300)
    assert np.exp(spread.data) == close(3)
