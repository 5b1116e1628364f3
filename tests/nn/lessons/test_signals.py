import numpy as np
import pandas as pd
import pytest

import nn
from autograd import Value

X, Y = [[0.5, -1], [2, 1], [-1, 0]], [2, 0, 1]


def test_the_mean_of_the_examples_gradients_is_the_batchs():
    model = nn.MLP(2, [4, 3], "tanh", seed=0)
    each = nn.example_gradients(model, X, Y)
    (sum(nn.cross_entropy(model(x), y) for x, y in zip(X, Y)) / 3).backward()
    assert each.shape == (3, 27) and each.mean(axis=0) == pytest.approx([p.grad for p in model.parameters()])


def test_gradients_already_there_are_neither_used_nor_changed():
    model, x = nn.MLP(2, [4, 3], seed=0), [Value(1), Value(2)]
    clean = nn.example_gradients(model, X, Y), repr(nn.signals(model, x, 1))
    for p in model.parameters() + x:
        p.grad = 7.0
    assert (
        np.array_equal(nn.example_gradients(model, X, Y), clean[0])
        and repr(nn.signals(model, x, 1)) == clean[1]
    )
    assert {p.grad for p in model.parameters() + x} == {7}


@pytest.mark.parametrize("label", [1, "dog", [0, 1, 0]])
def test_a_softmax_layers_delta_is_a_minus_y(label):
    model = nn.MLP(2, [3], output="softmax", seed=0)
    model.classes_ = ["cat", "dog", "emu"] if label == "dog" else None
    found = nn.signals(model, X[0], label)
    assert found.a[0] == pytest.approx(np.exp(found.z[0]) / np.exp(found.z[0]).sum())
    assert found.delta[0] == pytest.approx(found.a[0] - [0, 1, 0])
    assert found.loss == pytest.approx(-np.log(found.a[0][1]))


def test_a_saturated_unit_keeps_its_delta():
    assert nn.signals(nn.Neuron(1, "sigmoid", weights=[50]), 1, 0).delta[0] == [1]


def test_signals_follow_a_model_of_the_users_own():
    class Skip(nn.Module):
        def __init__(self):
            self.hidden = [nn.Neuron(1, weights=[2]), nn.Neuron(1, weights=[-2])]
            self.last = nn.Neuron(3, "linear", weights=[3, 4, 5])

        def __call__(self, x):
            return self.last([unit(x) for unit in self.hidden] + x)

    found = nn.signals(Skip(), [1], 10)
    assert [layer.tolist() for layer in found.z] == [[2, -2], [11]]
    assert [layer.tolist() for layer in found.delta] == [[3, 0], [1]]


def test_a_table_is_matched_by_column_name():
    model = nn.MLP(2, [3], seed=0)
    model.columns_ = ["a", "b"]
    table = pd.DataFrame(X, columns=["a", "b"])[["b", "a"]]
    assert np.array_equal(nn.example_gradients(model, table, Y), nn.example_gradients(model, X, Y))


def test_the_table_folds_a_wide_layer_and_shows_a_tiny_signal():
    model = nn.MLP(1, [100, 1], "linear")
    model.layers[0].weights = np.full((100, 1), 1e-9)
    found = nn.signals(model, 2)
    for shown in repr(found), found._repr_html_():
        assert "88 more" in shown and "2.00e-09" in shown and "δ" not in shown
    assert len(repr(found).splitlines()) == found._repr_html_().count("<tr>") == 15


def test_what_cannot_be_inspected_is_refused():
    with pytest.raises(ValueError, match="calls none"):
        nn.signals(lambda x: Value(x), 1, 1)
    with pytest.raises(ValueError, match="3 rows and y has 2"):
        nn.example_gradients(nn.Neuron(2), X, [0, 1])
    with pytest.raises(ValueError, match="limit of 100,000,000"):
        nn.example_gradients(nn.MLP(1, [300, 1]), np.zeros(200_000), np.zeros(200_000))


def test_example_gradients_reads_its_data_as_fit_does():
    class Line(nn.Module):
        slope = Value(1.0)

        def __call__(self, x):
            return self.slope * x[0]

    assert nn.example_gradients(Line(), [1.0, 2.0], [0.5, 0.5]).tolist() == [[0.5], [3.0]]
    with pytest.raises(ValueError, match="different orders"):
        nn.example_gradients(Line(), pd.DataFrame({"a": [1.0, 2.0]}), pd.Series([0.5, 1.5])[::-1])
