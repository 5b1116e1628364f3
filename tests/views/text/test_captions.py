import math

import numpy as np
import pytest

import nn
from autograd import Value, defop, dot, draw, ops
from autograd.views.text.captions import formula, local_formula, written_out
from autograd.views.text.notation import figure
from tests.views.pictures import texts


@pytest.mark.parametrize(
    ("number", "text"),
    [(123456.0, "123456"), (12345.6789, "1.235e4"), (1e100, "1e100"), (-0.0005, "−5e−4"), (math.nan, "NaN")],
)
def test_a_number_is_short(number, text):
    assert figure(number) == text


@pytest.mark.parametrize("number", [10.125, 1234.5, 0.0078125, -2.03125, 1234567.0])
def test_a_short_exact_number_is_shown_whole(number):
    assert float(figure(number).replace("−", "-")) == number
    assert figure(number) in texts(draw(Value(number) * 1))


def test_a_number_that_is_only_nearly_whole_does_not_pass_for_it():
    assert [figure(x) for x in (Value(11.0).sigmoid().data, 2 + 1e-4 / 3, 0.1 * 30)] == [
        "0.99998",
        "2.00003",
        "3",
    ]


def test_one_too_near_to_spell_out_is_marked_as_rounded():
    assert figure(Value(30.0).sigmoid().data) == "1.000"


@pytest.mark.parametrize(
    ("make", "position", "expected"),
    [
        (lambda a, b: a * b, 0, "b"),
        (lambda a, b: a / b, 1, "(−y) / b"),
        (lambda a, b: a**2, 0, "2 · a"),
        (lambda a, b: a**3, 0, "3 · a²"),
        (lambda a, b: a.tanh(), 0, "1 − y · y"),
        (lambda a, b: a.cos(), 0, "−sin(a)"),
        (lambda a, b: dot([a], [b]), 1, "a"),
        (lambda a, b: nn.binary_cross_entropy(a, 1), 0, "−1 / a"),
        (lambda a, b: nn.binary_cross_entropy(a, 0), 0, "1 / (1 − a)"),
        (lambda a, b: defop("f", np.sin, lambda x, out: np.cos(x))(a), 0, "cos(a)"),
        (
            lambda a, b: defop("f", lambda x: max(x, 0) ** 2, lambda x, out: 2 * x if x > 0 else 0)(a),
            0,
            "2 · a",
        ),
        (lambda a, b: a + b, 0, ""),
        (lambda a, b: defop("f", math.sin, lambda x, out: math.cos(x))(a), 0, ""),
    ],
)
def test_a_local_derivative_is_written_from_the_ops_own_row(make, position, expected):
    a, b = Value(0.25), Value(3.0)
    y = make(a, b)
    assert local_formula(y, position, {a: "a", b: "b", y: "y"}) == expected


def test_a_label_that_is_itself_a_formula_is_bracketed():
    a, b = Value(1.0), Value(2.0)
    assert written_out(a * b, {a: "p+q", b: "r"}) == "(p+q) · r"


def test_a_rule_with_two_cases_is_written_for_the_case_that_holds():
    z = Value(-1.0)
    a = z.elu()
    assert local_formula(a, 0, {z: "z", a: "a"}) == "a + 1"


def test_a_symbol_stays_when_its_number_is_0_or_1():
    a, b = Value(0.0), Value(1.0)
    y = a / b
    assert local_formula(y, 0, {a: "a", b: "b", y: "y"}) == "1 / b"


def test_a_loss_is_written_as_arithmetic_that_can_be_checked():
    a, y = Value(0.25), Value(1.0)
    assert written_out(ops.squared_error(a, 1.5), None) == "½(0.25 − 1.5)²"
    assert written_out(ops.bce(a, y), {a: "a", y: "y"}) == "−(y · ln(a) + (1 − y) · ln(1 − a))"
    assert written_out(ops.bce(a, 1.0), None) == "−ln(0.25)"


def test_a_weighted_sum_is_written_in_its_own_letters():
    w, h, b = Value(1.0), Value(2.0), Value(3.0)
    assert formula(ops.dot(w, h, b), {w: "wₒᵤₜ,₁", h: "h₁", b: "bₒᵤₜ"}) == "w·h + b"
    assert formula(ops.dot(w, h, b), {w: "price", h: "h₁", b: "b"}) == "weighted sum"
