"""The topics of the two lectures, as a student would run them."""

import itertools
import math

import numpy as np
import pytest

import nn
from autograd import Value

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def outputs(model, rows=CORNERS):
    return [model(x).data for x in rows]


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def worked_network(output):
    model = nn.MLP(2, [2, 1], "sigmoid", output)
    hidden, last = model.layers
    hidden.weights, hidden.biases = [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2]
    last.weights, last.biases = [[1.5, -2]], [0.3]
    return model


@pytest.mark.parametrize(
    ("g", "expected"),
    [
        ("linear", [-1, 0, 2]),
        ("step", [0, 0, 1]),
        ("sign", [-1, -1, 1]),
        ("sigmoid", sigmoid(np.array([-1, 0, 2]))),
    ],
)
def test_a_perceptron_is_g_of_a_weighted_sum(g, expected):
    assert outputs(nn.Neuron(2, g, weights=[1, 2], bias=-1), [[0, 0], [1, 0], [1, 1]]) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("g", ["linear", "step", "sign", "sigmoid", "tanh", lambda z: z**3])
def test_one_units_boundary_is_a_line_for_any_monotone_g(g):
    unit, points = nn.Neuron(2, g, weights=[1, 2], bias=-1), np.random.default_rng(0).normal(size=(50, 2))
    on_the_line = unit([1, 0]).data
    assert [a > on_the_line for a in outputs(unit, points)] == (points @ [1, 2] > 1).tolist()


def test_hand_set_step_units_are_and_or_and_not():
    assert outputs(nn.Neuron(2, "step", weights=[1, 1], bias=-1.5)) == [0, 0, 0, 1]
    assert outputs(nn.Neuron(2, "step", weights=[1, 1], bias=-0.5)) == [0, 1, 1, 1]
    assert outputs(nn.Neuron(1, "step", weights=[-1], bias=0.5), [0, 1]) == [1, 0]


def test_one_unit_learns_every_function_of_two_bits_but_xor_and_its_opposite():
    tables = itertools.product([0, 1], repeat=4)
    unlearnt = [y for y in tables if nn.perceptron_rule(nn.Neuron(2, "step", seed=0), CORNERS, y)[-1]]
    assert unlearnt == [(0, 1, 1, 0), (1, 0, 0, 1)]


def test_stacked_gates_compute_xor():
    AND, OR, NOT = map(nn.gate, ["and", "or", "not"])
    assert outputs(lambda x: OR([AND([x[0], NOT(x[1])]), AND([NOT(x[0]), x[1]])])) == [0, 1, 1, 0]


def test_a_line_separates_xor_in_the_hidden_units_space():
    hidden = [nn.signals(nn.gate("xor"), x).a[0] for x in CORNERS]
    assert nn.perceptron_rule(nn.Neuron(2, "step", seed=0), hidden, [0, 1, 1, 0])[-1] == 0


def test_nothing_learns_through_a_step():
    model = nn.MLP(2, [3, 1], "step", "step", seed=0)
    assert outputs(model) != [0, 1, 1, 0]
    assert not nn.example_gradients(model, CORNERS, [0, 1, 1, 0]).any()


def test_a_sigmoids_slope_is_a_times_one_minus_a():
    unit = nn.Neuron(1, "sigmoid", weights=[1])
    unit(0.7).backward()
    assert unit.b.grad == pytest.approx(sigmoid(0.7) * (1 - sigmoid(0.7)))


def test_the_forward_pass_is_the_matrix_formula():
    model = nn.MLP(3, [5, 4, 3, 2], ["tanh", lambda z: z * z, "sigmoid", "linear"])
    rng, x = np.random.default_rng(0), np.array([0.5, -1, 2])
    h = x
    for layer, phi in zip(model.layers, [np.tanh, np.square, sigmoid, np.positive]):
        W, b = rng.normal(size=layer.weights.shape), rng.normal(size=layer.biases.shape)
        layer.weights, layer.biases = W, b
        assert np.array_equal(layer.weights, W) and np.array_equal(layer.biases, b)
        assert layer.neurons[1].w[2].data == W[1][2]
        h = phi(W @ h + b)
    assert [a.data for a in model(x)] == pytest.approx(h)


@pytest.mark.parametrize(("output", "k"), [("linear", 1), ("sigmoid", 1), ("sigmoid", 2), ("softmax", 4)])
def test_each_kind_of_output_learns_its_task(output, k):
    X = 2.0 * np.array(CORNERS) - 1
    y = {1: [0, 0, 0, 1] if output == "sigmoid" else X @ [0.5, 2], 2: CORNERS, 4: np.eye(4)}[k]
    model = nn.MLP(2, [k], output=output, seed=0)
    nn.fit(model, X, y, optimizer=nn.Adam(model.parameters(), 0.1), epochs=300, progress=False)
    assert nn.predict(model, X) == pytest.approx(np.array(y), abs=0.05)
    if k == 2:
        assert np.array_equal(nn.classify(model, X, multilabel=True), y)
    if k == 4:
        assert list(nn.classify(model, X)) == [0, 1, 2, 3]


def test_a_missing_connection_stays_missing(tmp_path):
    present = np.array([[1, 0], [1, 1], [0, 1]], bool)
    model = nn.MLP(2, [3, 1], "tanh", connections=[present, None], seed=0)
    before = model.layers[0].weights
    nn.fit(model, CORNERS, [0, 1, 1, 0], epochs=5, l2=0.01, progress=False)
    nn.save(model, tmp_path / "sparse")
    for network in model, nn.load(tmp_path / "sparse"):
        weights = network.layers[0].weights
        assert np.array_equal(weights != before, present) and not weights[~present].any()
        assert [list(unit.sources) for unit in network.describe()[0].units] == [[0], [0, 1], [1]]
        with pytest.raises(ValueError, match="Unit 0 is not connected to input 1"):
            network.layers[0].weights = np.ones((3, 2))


def test_the_losses_are_the_lectures_formulas_averaged_over_the_data():
    y = np.array([0, 1, 1, 0])
    a = np.array(outputs(worked_network("sigmoid")))
    formulas = {
        nn.squared_error: (a - y) ** 2 / 2,
        nn.binary_cross_entropy: -(y * np.log(a) + (1 - y) * np.log(1 - a)),
    }
    for loss, each in formulas.items():
        history = nn.fit(worked_network("sigmoid"), CORNERS, y, loss=loss, epochs=1, progress=False)
        assert history.loss == pytest.approx([each.mean()])


def test_error_signals_follow_the_lectures_formulas():
    model, x = worked_network("linear"), np.array([1, 0.5])
    found = nn.signals(model, x, 1, loss=nn.squared_error)
    h = sigmoid(np.array([0.1, -0.075]))
    out = h @ [1.5, -2] + 0.3
    delta = (out - 1) * np.array([1.5, -2]) * h * (1 - h)
    assert np.concatenate(found.z) == pytest.approx([0.1, -0.075, out])
    assert np.concatenate(found.a) == pytest.approx([*h, out])
    assert np.concatenate(found.delta) == pytest.approx([*delta, out - 1])
    by_weight = [*np.outer(delta, [*x, 1]).flat, *(out - 1) * np.array([*h, 1])]
    assert nn.example_gradients(model, [x], [1])[0] == pytest.approx(by_weight)


@pytest.mark.parametrize(
    ("output", "loss", "figures"),
    [
        (
            "sigmoid",
            nn.binary_cross_entropy,
            [
                0.6326219065133277,
                -0.468802775881089,
                -0.24611170036992572,
                -0.17536226982099268,
                -0.14619915235248288,
            ],
        ),
        (
            "linear",
            nn.squared_error,
            [
                0.38285518983654154,
                -0.8750487870245196,
                -0.4593824012165643,
                -0.3273243022256519,
                -0.2728895764100651,
            ],
        ),
    ],
)
def test_the_worked_network_gives_pytorchs_figures(output, loss, figures):
    model, x1 = worked_network(output), Value(1)
    root = loss(model([x1, 0.5]), 1)
    root.backward()
    first, last = model.layers[0].neurons[0], model.layers[1].neurons[0]
    assert [root.data, last.b.grad, last.w[0].grad, first.w[0].grad, x1.grad] == pytest.approx(
        figures, rel=1e-14
    )


def test_one_hidden_layer_represents_every_function_of_three_bits():
    rows = list(itertools.product([0, 1], repeat=3))
    for table in itertools.product([0, 1], repeat=8):
        model = nn.from_truth_table(table)
        assert len(model.layers) == 2 and outputs(model, rows) == list(table)


def test_one_hidden_layer_approximates_sin():
    model, xs = nn.approximate(math.sin, -math.pi, math.pi, 0.01), np.linspace(-math.pi, math.pi, 1001)
    assert len(model.layers) == 2 and outputs(model, xs) == pytest.approx(np.sin(xs), abs=0.01)


def test_two_hidden_layers_give_the_indicator_of_a_square():
    model, points = nn.indicator([-1, -1], [1, 1]), np.random.default_rng(0).uniform(-2, 2, (300, 2))
    assert len(model.layers) == 3 and outputs(model, points) == (abs(points).max(axis=1) < 1).tolist()
