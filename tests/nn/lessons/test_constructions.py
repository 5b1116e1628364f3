import itertools
import math

import numpy as np
import pytest

import nn
from autograd.graphs.model_plans import Network

RULES = {
    "and": all,
    "or": any,
    "nand": lambda x: not all(x),
    "nor": lambda x: not any(x),
    "xor": lambda x: sum(x) % 2,
    "xnor": lambda x: 1 - sum(x) % 2,
}


@pytest.mark.parametrize("inputs", [1, 2, 4])
@pytest.mark.parametrize("name", RULES)
def test_a_gate_is_right_on_every_row(name, inputs):
    gate = nn.gate(name.upper(), inputs)
    assert all(gate(x).data == RULES[name](x) for x in itertools.product([0, 1], repeat=inputs))


def test_a_table_can_have_rows_in_any_order_and_several_outputs():
    adder = nn.from_truth_table([[1, 1], [0, 1], [1, 0], [0, 1]], [[1, 0], [0, 1], [0, 1], [0, 1]])
    for a, b in itertools.product([0, 1], repeat=2):
        carry, digit = adder([a, b])
        assert 2 * carry.data + digit.data == a + b


@pytest.mark.parametrize(
    ("f", "low", "high", "within"),
    [
        (math.sin, -math.pi, math.pi, 1e-4),
        (math.sqrt, 0, 1, 0.01),
        (math.exp, -3, 8, 0.1),
        (lambda x: abs(x - 0.3337), -1, 1, 1e-6),
        (lambda x: math.sin(1 / x), 0.01, 1, 0.02),
        (lambda x: math.exp(-((1000 * (x - 0.61)) ** 2)), 0, 1, 0.01),
        (lambda x: 3, 0, 1, 0.01),
    ],
)
def test_an_approximation_holds_between_the_points_that_were_checked(f, low, high, within):
    hidden, last = nn.approximate(f, low, high, within).layers
    xs = np.random.default_rng(0).uniform(low, high, 10_000)
    found = np.maximum(xs[:, None] @ hidden.weights.T + hidden.biases, 0) @ last.weights[0] + last.biases
    assert abs(found - [f(x) for x in xs]).max() <= within


def test_sin_takes_few_enough_units_to_draw():
    assert len(nn.approximate(math.sin, -math.pi, math.pi).layers[0].neurons) <= 32


def test_an_indicator_takes_an_interval_or_several_boxes():
    assert [nn.indicator(0, 1)(x).data for x in (-1, 0, 0.5, 1, 2)] == [0, 0, 1, 0, 0]
    model = nn.indicator([[0, 0, 0], [1, 1, 1]], [[2, 2, 2], [3, 3, 3]])
    for x in itertools.product([-0.5, 0.5, 1.5, 2.5], repeat=3):
        assert model(x).data == (0 < min(x) <= max(x) < 2 or 1 < min(x) <= max(x) < 3)


@pytest.mark.parametrize(
    "model",
    [nn.gate("not"), nn.from_truth_table([1, 0]), nn.approximate(abs, -1, 1), nn.indicator(-1, 1)],
    ids=repr,
)
def test_a_construction_is_an_ordinary_network(model, tmp_path):
    nn.save(model, tmp_path / "built")
    loaded = nn.load(tmp_path / "built")
    assert isinstance(loaded, Network) and type(loaded) is type(model)
    assert [loaded(x).data for x in (0, 1)] == [model(x).data for x in (0, 1)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.gate("maybe"), "Choose from and, nand"),
        (lambda: nn.gate("not", 2), "inputs of the gate .* from 1 to 1,"),
        (lambda: nn.gate("xor", 40), "inputs of the gate .* from 1 to 16,"),
        (lambda: nn.from_truth_table([0, 1, 1]), "but got 3"),
        (lambda: nn.from_truth_table([]), "but got 0"),
        (lambda: nn.from_truth_table([0, -1]), "row 1, column 0 is -1"),
        (lambda: nn.from_truth_table([[0], [1], [0]], [1, 1, 0]), "Rows 0 and 2"),
        (lambda: nn.from_truth_table(range(2**30)), "limit is 65,536"),
        (lambda: nn.approximate(math.sin, 1, 1), "low < high"),
        (lambda: nn.approximate(math.sin, 0, 1, 0), "above 0"),
        (lambda: nn.approximate(math.sin, 0, 1, 1e-12), "limit of 5,000"),
        (lambda: nn.approximate(lambda x: math.sin(4096 * math.pi * x), 0, 1), "limit of 5,000"),
        (lambda: nn.approximate(lambda x: x > 0.3, 0, 1), "jumps.* near x = 0.3"),
        (lambda: nn.approximate(math.floor, 0, 1), "jumps.* near x = 1"),
        (lambda: nn.approximate(lambda x: math.nan, 0, 1), r"f\(0\) is nan"),
        (lambda: nn.indicator([0, 0], [1]), "one shape"),
        (lambda: nn.indicator([0, 2], [1, 1]), "got 2 and 1"),
        (lambda: nn.indicator([0] * 1001, [1] * 1001), "limit is 2,000"),
    ],
)
def test_bad_arguments_and_limits_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
