import math
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import autograd
import nn
from autograd import Value, dot
from nn.activations import NAMED


def numbers(model):
    return [p.data for p in model.parameters()]


def test_parameters_go_by_layer_neuron_weights_bias():
    model = nn.MLP(2, [3, 1])
    units = [neuron for layer in model.layers for neuron in layer.neurons]
    assert model.parameters() == [p for neuron in units for p in [*neuron.w, neuron.b]]
    assert [p.place for p in model.parameters()[2:5]] == [(1, 1, 0), (1, 2, 1), (1, 2, 2)]


def test_awkward_sizes_work():
    assert len(nn.MLP(3, [1, 2])([1, 2, 3])) == 2
    assert numbers(nn.MLP(2, (3, 1), seed=0)) == numbers(nn.MLP(np.int64(2), np.array([3, 1]), seed=0))
    assert nn.Neuron(1, weights=[2])(3).data == nn.Neuron(1, weights=[2])(Value(3)).data == 6


@pytest.mark.parametrize(
    "x",
    [
        (1, 2),
        [True, Fraction(2)],
        [Value(1), 2.0],
        [np.array(1.0), np.float32(2)],
        np.array([1, 2]),
        np.array([Value(1), Value(2)]),
        range(1, 3),
        pd.Series({"a": 1, "b": 2}),
    ],
)
def test_an_example_can_come_in_any_form(x):
    layer = nn.Layer(2, 1, "linear")
    layer.weights = [[10, 1]]
    assert layer(x).data == 12


@pytest.mark.parametrize("model", [nn.Neuron(2, seed=1), nn.Layer(2, 1, "tanh"), nn.MLP(2, [1])], ids=repr)
def test_a_named_example_is_matched_to_the_columns(model):
    model.columns_ = ["a", "b"]
    for x in {"b": 2, "a": -1}, pd.Series({"b": 2, "label": 9, "a": -1}), pd.Series([-1, 2]):
        assert model(x).data == model([-1, 2]).data
    with pytest.raises(ValueError, match=r"lacks the column\(s\) \['b'\]"):
        model(pd.Series({"a": 1, "c": 2}))


@pytest.mark.parametrize("batch", [[[1, 2], [3, 4]], np.eye(2), pd.DataFrame(np.eye(2))])
def test_a_batch_is_sent_to_predict(batch):
    with pytest.raises(ValueError, match=r"got 2 rows.*nn\.predict"):
        nn.MLP(2, [1])(batch)


@pytest.mark.parametrize("x", [None, "12", {"a": 1, "b": 2}, {1, 2}, ["1", "2"], [1, None]])
def test_what_is_not_numbers_is_refused(x):
    with pytest.raises(TypeError, match="but got"):
        nn.MLP(2, [1])(x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.Neuron(3)([1, 2]), "3 inputs but got 2"),
        (lambda: nn.MLP(3, [2])([]), "3 inputs but got 0"),
        (lambda: nn.MLP(2, 4), "list of layer sizes"),
        (lambda: nn.MLP(2, [0, 1]), "1 or more"),
        (lambda: nn.MLP(2, [2.5]), "whole number"),
        (lambda: nn.MLP(10**5, [10**5]), "the limit is 10,000,000"),
        (lambda: nn.MLP(2, [2, 1], "rellu"), "Unknown activation 'rellu'"),
        (lambda: nn.MLP(2, [2, 1], ["tanh"] * 3), "got 3"),
        (lambda: nn.MLP(2, [1], output="softmax"), "always 1"),
        (lambda: nn.Neuron(2, "softmax"), "whole layer"),
        (lambda: nn.Neuron(2, weights=[1]), "2 weights but got 1"),
        (lambda: nn.Neuron(2, sources=[1, 2]), "at most 1"),
        (lambda: nn.Layer(2, 3, connections=np.ones((2, 3))), r"shape \(3, 2\)"),
        (lambda: nn.MLP(2, [2, 1], connections=[None]), "each of 2 layers"),
        (lambda: setattr(nn.Layer(1, 1), "weights", [[math.nan]]), "finite"),
        (lambda: nn.Layer(1, 1).weights.fill(0), "read-only"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "x", [[0.5, -2.0], [1, 2], [Value(0.5), Value(-2)], [Value(0.5), -2.0], [math.inf, 1.0], [math.nan, 1.0]]
)
@pytest.mark.parametrize("connections", [None, [[1, 1], [0, 1], [0, 0]]])
def test_a_layer_makes_the_same_nodes_as_dot(x, connections):
    layer = nn.Layer(2, 3, "linear", connections=connections, seed=0)
    for z, neuron in zip(layer(x), layer.neurons):
        same = dot(neuron.w, [x[i] for i in neuron.sources], neuron.b)
        assert (z.op, z.inputs) == (same.op, same.inputs)
        assert repr((z.data, z.operands, list(z.edges()))) == repr(
            (same.data, same.operands, list(same.edges()))
        )


def test_seeds_repeat_and_leave_the_global_generator_alone():
    random.seed(5)
    first, state = numbers(nn.MLP(2, [3, 1])), random.getstate()
    assert (
        numbers(nn.MLP(2, [3], seed=0)) == numbers(nn.MLP(2, [3], seed=0)) != numbers(nn.MLP(2, [3], seed=1))
    )
    assert random.getstate() == state
    random.seed(5)
    assert numbers(nn.MLP(2, [3, 1])) == first


@pytest.mark.parametrize(("activation", "gain"), [("relu", 2), ("tanh", 1.6), ("sigmoid", 1)])
def test_starting_weights_are_scaled_to_the_activation(activation, gain):
    layer = nn.Layer(100, 50, activation, seed=0)
    assert layer.weights.var() == pytest.approx(gain / 100, rel=0.05)
    assert abs(layer.weights.mean()) < 0.01 and not layer.biases.any()


@pytest.mark.parametrize("name", sorted(set(NAMED) - {"linear"}))
def test_an_activation_can_be_given_by_name_function_or_method(name):
    for given in name, getattr(autograd, name), getattr(Value, name):
        neuron = nn.Neuron(1, given, weights=[1])
        assert neuron.activation == name and neuron(-0.5).data == getattr(autograd, name)(-0.5)


def test_an_activation_that_returns_a_plain_number_still_gives_a_value():
    assert nn.Neuron(1, lambda z: max(0, z), weights=[1])(-3).data == 0


def test_changing_a_layers_activation_changes_what_it_computes():
    layer = nn.Layer(1, 2, "relu")
    layer.weights = [[1], [-1]]
    layer.activation = "softmax"
    assert sum(layer(3)).data == pytest.approx(1)
    layer.activation = "tanh"
    assert [h.data for h in layer(3)] == [math.tanh(3), math.tanh(-3)]


def test_numbers_assigned_to_a_neuron_become_parameters():
    neuron = nn.MLP(2, [1, 1]).layers[1].neurons[0]
    neuron.w, neuron.b = [2], -1
    assert [(p.data, p.place) for p in neuron.parameters()] == [(2, (2, 1, 1)), (-1, (2, 1, 0))]


def test_a_plain_number_among_the_weights_is_a_constant():
    layer = nn.Layer(1, 1, "linear")
    layer.neurons[0].w[0] = 2.0
    assert layer(3).data == 6 and layer.parameters() == [layer.neurons[0].b]
    with pytest.raises(TypeError, match=r"w\[i\]\.data"):
        _ = layer.weights


def test_shared_parameters_are_listed_once():
    class Leaky(nn.Module):
        def __init__(self):
            self.slope = Value(0.1)

        def __call__(self, z):
            return z.leaky_relu(self.slope)

    model = nn.MLP(1, [2, 2, 1], Leaky())
    assert len(model.parameters()) == 4 + 6 + 3 + 1
    model.layers[1].neurons[1].w = model.layers[1].neurons[0].w
    assert len(model.parameters()) == 4 + 4 + 3 + 1


def test_a_layer_calls_a_unit_of_the_users_own():
    class Doubled(nn.Neuron):
        def __call__(self, x):
            return 2 * super().__call__(x)

    layer = nn.Layer(1, 1)
    layer.neurons[0] = Doubled(1, weights=[3])
    assert layer(1).data == 6


def test_micrograds_nonlin():
    for linear in nn.Neuron(2, nonlin=False), nn.Neuron(2, False), nn.Layer(2, 1, nonlin=False).neurons[0]:
        assert linear.activation == "linear" and not linear.nonlin
    linear.nonlin = True
    assert linear.activation == "relu"


def test_a_training_loop_in_micrograds_style_learns():
    X, y = nn.datasets.blobs(20)
    y = 2 * y - 1
    model = nn.MLP(2, [4, 1], seed=0)
    for _ in range(30):
        scores = list(map(model, [list(map(Value, row)) for row in X]))
        losses = [(1 + -label * score).relu() for label, score in zip(y, scores)]
        loss = sum(losses) * (1.0 / len(losses)) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.5 * p.grad
    assert all((label > 0) == (score.data > 0) for label, score in zip(y, scores))


def test_a_models_repr_builds_its_like():
    model = nn.MLP(2, [3, 3, 2], ["tanh", "relu"], "softmax")
    assert repr(model) == "MLP(2, [3, 3, 2], activation=['tanh', 'relu'], output='softmax')"
