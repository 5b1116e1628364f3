import pytest

import nn


def test_a_mistake_adds_or_subtracts_the_example():
    unit = nn.Neuron(2, "sign", weights=[0, 0])
    assert nn.perceptron_rule(unit, [[1, 2], [3, 0]], [1, -1], lr=0.5, epochs=1) == [2]
    assert [p.data for p in unit.parameters()] == [0.5 - 1.5, 1, 0]


@pytest.mark.parametrize("activation", ["step", "sign"])
@pytest.mark.parametrize("labels", [[0, 1], [-1, 1], [False, True], ["no", "yes"]])
def test_it_separates_what_a_line_can_and_answers_in_the_labels(activation, labels):
    X, y = nn.datasets.blobs(40, noise=0.2)
    y, model = [labels[i] for i in y], nn.MLP(2, [1], output=activation, seed=1)
    assert nn.perceptron_rule(model, X, y)[-1] == 0
    assert list(nn.classify(model, X)) == y


def test_it_never_settles_on_xor():
    mistakes = nn.perceptron_rule(nn.Neuron(2, "step", seed=0), *nn.datasets.xor(), epochs=50)
    assert len(mistakes) == 50 and all(mistakes)


def test_it_uses_only_the_connections_that_exist():
    unit = nn.Neuron(2, "step", weights=[0], sources=[1])
    nn.perceptron_rule(unit, [[9, 2]], [1])
    assert [p.data for p in unit.parameters()] == [2, 1]


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (nn.Neuron(1, "sigmoid"), [0, 1], [0, 1], "step or sign"),
        (nn.MLP(1, [2, 1], "step", "step"), [0, 1], [0, 1], "one step or sign unit"),
        (nn.Neuron(3, "step"), [[0, 1]], [1], "3 inputs but got 2"),
        (nn.Neuron(1, "step"), [0, 1], [1], "2 rows and y has 1"),
        (nn.Neuron(1, "step"), [0, 1], [0.2, 0.7], "fractions"),
        (nn.Neuron(1, "step"), [0, 1, 2], [0, 1, 2], "3 different"),
    ],
)
def test_bad_input_changes_no_weight(model, X, y, message):
    before = [p.data for p in model.parameters()]
    with pytest.raises(ValueError, match=message):
        nn.perceptron_rule(model, X, y)
    assert [p.data for p in model.parameters()] == before
