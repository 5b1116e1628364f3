import math

import pytest

from autograd import Value, topological_order
from autograd.views.text.named_steps import named_root


@pytest.mark.parametrize("between", ["; ", "\n", ";\n", "\r\n\r\n  "])
def test_the_lectures_neuron_is_computed_once_and_has_the_gradient_a_minus_y_times_x(between):
    variables = {name: Value(x, name) for name, x in {"w": 0.5, "x": 2.0, "b": -0.3, "y": 1.0}.items()}
    steps = ["z = w*x + b", "a = σ(z)", "E = -(y ln(a) + (1-y) ln(1-a))", ""]
    root = named_root(between.join(steps), variables)
    root.backward()
    assert variables["w"].grad == pytest.approx((1 / (1 + math.exp(-0.7)) - 1) * 2)
    assert [node.label for node in topological_order(root) if node.op and node.label] == ["z", "a", "E"]


@pytest.mark.parametrize(
    ("formula", "label", "number"),
    [
        ("z = 2x; z^2", "f", 36),
        ("z = 2x\nz^2", "f", 36),
        ("f = 2x; f + 1", "out", 7),
        ("z = 2x\nE = z\n  + z", "E", 12),
        ("z = 2x\nE = z +\n  z", "E", 12),
        ("z = 2x\nE = max(1,\n  z)", "E", 6),
        ("k = 1/2; E = k x", "E", 1.5),
        ("e = x - 1; E = e^2", "E", 4),
        ("z₁ = 2x; g(x) = z1", "g", 6),
        ("y = 2\nx", "y", 6),
        ("x = x^2", "out", 9),
    ],
)
def test_the_last_step_is_the_result(formula, label, number):
    root = named_root(formula, {"x": Value(3.0, "x")})
    assert (root.label, root.data) == (label, number)


def test_a_step_that_repeats_a_node_does_not_rename_it():
    root = named_root("z = x; a = z; E = a", {"x": Value(3.0, "x")})
    assert [node.label for node in topological_order(root)] == ["x", "z", "a", "E"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("E = z^2; z = 2x", "▶z.2; z = 2x.*z is used before it is defined"),
        ("z = z + 1; E = z", "z is used before it is defined"),
        ("z = x; z = 2x; E = z", "▶z = 2x.*z is defined twice"),
        ("x = 2; E = x", "x is a step, so it cannot be given a number too"),
        ("2x; E = x", "Each step but the last needs a name"),
        ("g(x) = x^2; g(2)", "A step is a number, and not a function"),
        ("z = ; E = z", "z = ▶.*missing"),
        ("z = x;" * 200, "at most 1,000 characters"),
        (";", "A formula has no ';'"),
    ],
)
def test_a_mistake_is_named(formula, message):
    with pytest.raises(ValueError, match=message):
        named_root(formula, {"x": Value(3.0, "x")})
