"""`predict`, `classify` and `accuracy`."""

import numpy as np
import pytest

import nn
from nn.train.inference import Predictor
from tests.nn.models import Formula, X, close, fit


def identity(activation):
    return nn.Neuron(1, activation, weights=[1])


def largest_input():
    layer = nn.Layer(3, 3, "linear")
    layer.weights = np.eye(3)
    return layer


@pytest.mark.parametrize("rows", [1, 2, 9, 20_001])
@pytest.mark.parametrize("outputs", [1, 3])
def test_predict_is_the_matrix_formula_with_one_row_for_each_example(rows, outputs):
    model, points = nn.MLP(2, [16, outputs], "tanh", seed=0), np.random.default_rng(0).normal(size=(rows, 2))
    expected = np.tanh(points @ model.layers[0].weights.T) @ model.layers[1].weights.T
    found = nn.predict(model, points)
    assert found.shape == ((rows,) if outputs == 1 else (rows, outputs))
    np.testing.assert_allclose(found.reshape(rows, -1), expected, atol=1e-12)


def test_a_result_is_not_overwritten_by_the_next():
    unit = identity("linear")
    first, second = nn.predict(unit, [1, 2]), nn.predict(unit, [3, 4])
    assert (first.tolist(), second.tolist()) == ([1, 2], [3, 4])


@pytest.mark.parametrize("rows", [[2], [2, 3]])
def test_a_predictor_follows_the_weights(rows):
    unit = identity("linear")
    predictor = Predictor(unit, rows)
    for unit.w[0].data in 1, 5:
        assert predictor()[:, 0].tolist() == [unit.w[0].data * x for x in rows]


def test_one_example_passed_bare_gets_a_hint():
    with pytest.raises(ValueError, match=r"(?s)takes 2 inputs but got 1.*pass \[x\]"):
        nn.predict(nn.MLP(2, [1]), X[0])


def test_no_rows_are_refused():
    with pytest.raises(ValueError, match="0 rows"):
        nn.predict(nn.MLP(2, [1]), np.empty((0, 2)))


@pytest.mark.parametrize(
    ("activation", "expected"),
    [
        ("sigmoid", [0, 0, 1]),
        ("step", [0, 0, 1]),
        ("sign", [-1, -1, 1]),
        ("tanh", [-1, -1, 1]),
        ("linear", [-1, -1, 1]),
    ],
)
def test_with_no_labels_seen_one_output_is_cut_where_z_is_zero(activation, expected):
    assert nn.classify(identity(activation), [-0.1, 0, 0.1]).tolist() == expected


@pytest.mark.parametrize("pair", [[0, 1], [-1, 1], [3, 7]])
def test_a_linear_output_is_cut_half_way_between_the_labels_that_fit_saw(pair):
    unit, middle = identity("linear"), sum(pair) / 2
    fit(unit, pair, pair, epochs=1)  # It fits already.
    fit(unit, pair[:1], pair[:1], epochs=1)
    assert nn.classify(unit, [middle - 0.01, middle + 0.01]).tolist() == pair
    assert nn.accuracy(unit, [middle - 0.01, middle + 0.01], [pair[1], pair[1]]) == 0.5


def test_of_several_outputs_the_largest_wins_unless_each_is_its_own_label():
    rows, model = [[1, 3, -2], [-5, -4, -1]], largest_input()
    assert nn.classify(model, rows).tolist() == [1, 2]
    assert nn.classify(model, rows, multilabel=True).tolist() == [[1, 1, 0], [0, 0, 0]]
    assert nn.accuracy(model, rows, [1, 0]) == nn.accuracy(model, rows, [[0, 1, 0], [1, 0, 0]]) == 0.5
    assert nn.accuracy(model, rows, [[1, 1, 0], [0, 0, 1]]) == 0.5
    assert nn.accuracy(model, rows, [[0, 1, 0], [0, 0, 1]], multilabel=True) == 0


@pytest.mark.parametrize("pair", [[0, 1], [-1, 1], [1, 2], [3, 7], [False, True], ["no", "yes"]])
def test_accuracy_reads_labels_as_fit_would_if_the_model_has_seen_none(pair):
    y = [pair[k] for k in (0, 1, 1, 1)]
    assert nn.accuracy(identity("sigmoid"), [-2, -1, 1, 2], y) == 0.75


def test_a_class_that_the_model_never_saw_is_a_mistake():
    model = largest_input()
    model.classes_ = ["a", "b", "c"]
    assert nn.accuracy(model, np.eye(3), ["a", "b", "d"]) == close(2 / 3)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 1, 2], "None of y's labels, such as 0"),
        (["a", "b", "c "], "row 2, column 0 is 'c ', but the model knows that class as 'c'"),
        (["a", "B", "c"], "row 1, column 0 is 'B'"),
        (["a", "b"], "X has 3 rows and y has 2"),
        (np.full((3, 3), 0.5), "row 0, column 0 is 0.5"),
    ],
)
def test_accuracy_refuses_labels_that_cannot_be_meant(y, message):
    model = largest_input()
    model.classes_ = ["a", "b", "c"]
    with pytest.raises(ValueError, match=message):
        nn.accuracy(model, np.eye(3), y)


def test_accuracy_refuses_amounts():
    with pytest.raises(ValueError, match="3 different label"):
        nn.accuracy(identity("linear"), [1, 2, 3], [1.1, 1.9, 3.2])


def test_a_nan_output_has_no_class():
    with pytest.raises(FloatingPointError, match="row 1 is NaN"):
        nn.classify(Formula(lambda w, x: (w[0] * x).log()), [1, -1])
