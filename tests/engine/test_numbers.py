"""Overflow, kinks, blocked edges and NaN."""

from math import inf, isnan, nan, pi

import pytest

import autograd
from autograd import Value, clip, detach, dot, exp, log, logsumexp, maximum, sigmoid, sqrt, where


def run(formula, *point):
    leaves = [Value(x, name) for x, name in zip(point, "xy")]
    root = eval(formula, {**vars(autograd), **dict(zip("xy", leaves))})
    root.backward()
    return root.data, *(leaf.grad for leaf in leaves)


@pytest.mark.parametrize(
    ("formula", "point", "expected"),
    [
        ("tanh(x)", [400], (1, 0)),
        ("sigmoid(x)", [-800], (0, 0)),
        ("softplus(x)", [800], (800, 1)),
        ("silu(x)", [1e200], (1e200, 1)),
        ("exp(x)", [1000], (inf, inf)),
        ("log(x)", [0], (-inf, inf)),
        ("sqrt(x)", [0], (0, inf)),
        ("asin(x)", [1], (pi / 2, inf)),
        ("acos(x)", [1], (0, -inf)),
        ("1 / x", [0], (inf, -inf)),
        ("x / 0", [-1], (-inf, inf)),
        ("x ** 2", [1e200], (inf, 2e200)),
        ("x ** 0", [0], (1, 0)),
        ("x ** 1", [0], (0, 1)),
        ("x ** -1", [0], (inf, -inf)),
        ("x ** y", [0, 3], (0, 0, 0)),
        ("x ** y", [3, 2], (9, 6, 9.887510598012987)),
        ("2 ** x", [3], (8, 5.545177444479562)),
        ("x ** 2", [-3], (9, -6)),
        ("logsumexp([x, y])", [1e17, 1e17], (1e17, 0.5, 0.5)),
        ("logsumexp([x, y])", [2, -inf], (2, 1, 0)),
        # Kinks
        ("relu(x)", [0], (0, 0)),
        ("abs(x)", [0], (0, 0)),
        ("step(x)", [0], (0, 0)),
        ("sign(x)", [0], (-1, 0)),
        ("leaky_relu(x)", [0], (0, 0.01)),
        ("elu(x)", [0], (0, 1)),
        ("clip(x, 0, 1)", [1], (1, 1)),
        ("maximum(x, y)", [1, 1], (1, 0.5, 0.5)),
        ("minimum(x, y)", [1, 1], (1, 0.5, 0.5)),
        ("maximum(x, x)", [1], (1, 1)),
        # Blocked edges
        ("sqrt(relu(x))", [-2], (0, 0)),
        ("where(x > 0, log(x), 0)", [-1], (0, 0)),
        ("where(x > 0, log(x), 0)", [0], (0, 0)),
        ("where(x > 0, sqrt(x), 0)", [-1], (0, 0)),
        ("where(x > 0, 2 * exp(sqrt(x)), x)", [-1], (-1, 1)),
        ("maximum(log(x), y)", [0, 1], (1, 0, 1)),
        ("minimum(1 / x, y)", [0, 1], (1, 0, 1)),
        ("clip(exp(x), 0, 1)", [1000], (1, 0)),
        ("step(sqrt(x))", [0], (0, 0)),
        ("sign(log(x))", [0], (-1, 0)),
        ("detach(sqrt(x)) + x", [0], (0, 1)),
    ],
)
def test_value_and_gradients(formula, point, expected):
    assert run(formula, *point) == pytest.approx(expected, rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("formula", "x", "message"),
    [
        ("-log(1 - sigmoid(x))", 40, r"edge from sigmoid\(x=40\) to its input x=40: inf arrives .* is 0"),
        ("sqrt(x) * sqrt(x)", 0, r"edge from sqrt\(x=0\) to its input x=0: 0 arrives .* is inf"),
        ("log(1 + exp(x))", 1000, r"edge from exp\(x=1000\) to its input x=1000"),
        ("log(1 + exp(2 * x))", 500, r"edge from exp\(.*1000\)"),
        ("sqrt(x) - sqrt(x)", 0, "opposite infinity"),
        ("(-2) ** x", 2, "make the exponent a plain number"),
        ("x ** 0.5", -8, r"first op to make a NaN was \(x=-8\) \*\* 0.5"),
        ("exp(log(x)) + sqrt(x)", -1, r"first op to make a NaN was log\(x=-1\)"),
        ("acos(x)", 1 + 2**-52, r"acos\(x=1.0000000000000002\)"),
        ("where(x > 0, log(x), sqrt(x))", -1, r"was sqrt\(x=-1\)"),
        ("relu(x)", nan, r"leaf x is NaN and went into relu\(x=nan\)"),
        ("x", nan, "leaf x is NaN"),
    ],
)
def test_a_nan_raises_and_names_its_cause(formula, x, message):
    with pytest.raises(FloatingPointError, match=message):
        run(formula, x)


def test_outside_the_domain_is_nan_and_never_complex():
    for node in Value(-8) ** 0.5, (-8) ** Value(0.5), Value(-1).log(), Value(nan).relu(), Value(inf).sin():
        assert type(node.data) is float
        assert isnan(node.data)


def test_plain_numbers_follow_ieee_too():
    assert (exp(1000), log(0), sigmoid(-800), logsumexp([-inf, -inf])) == (inf, -inf, 0, -inf)
    assert (maximum(1, 2), clip(3, 0, 1), where(False, 1, 2), detach(3)) == (2, 1, 2, 3)
    assert isnan(sqrt(-1))


def test_no_leaf_changes_when_a_gradient_is_nan():
    x, w = Value(0.0), Value(1.0)
    w.grad = 5.0
    with pytest.raises(FloatingPointError):
        (sqrt(x) * sqrt(x) + w).backward()
    assert (x.grad, w.grad) == (0, 5)


def test_a_gradient_that_was_nan_already_is_told_apart():
    x = Value(1.0, "x")
    x.grad = nan
    with pytest.raises(FloatingPointError, match="x=1 was NaN before this pass"):
        (2 * x).backward()


def test_a_long_dot_shows_only_the_operand_that_matters():
    ws = [Value(inf if i == 700 else 1.0, f"w{i}") for i in range(1000)]
    with pytest.raises(FloatingPointError, match=r"dot\(w700=inf, …\)"):
        dot(ws, [0.0] * 1000).backward()


def test_a_step_says_when_it_is_blocked():
    steps = []
    sqrt(Value(-2.0).relu()).backward(on_step=steps.append)
    assert [(step.blocked, step.contribution) for step in steps] == [(False, inf), (True, 0)]
