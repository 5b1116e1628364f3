import math
import random

import numpy as np
import pytest
from hypothesis import given, settings

import autograd
from autograd import Value, defop, detach, gradcheck, ops, relu
from tests.graphs import recipes
from tests.samples import CASES

bad_sin = defop("bad_sin", math.sin, lambda x, out: -math.cos(x))
naive_softplus = defop("naive_softplus", lambda x: math.log(1 + math.exp(x)), lambda x, out: ops.sigmoid(x))
single_sin = defop("single_sin", lambda x: float(np.sin(np.float32(x))), lambda x, out: math.cos(x))


def function(formula):
    return eval(f"lambda x: {formula}", {**vars(autograd), **globals()})


def verdicts(report):
    return [check.verdict for check in report.inputs]


def skewed(row, factor):
    """Return a row of the table whose first partial is off by a factor."""
    return defop("skewed", row.forward, lambda *xs: factor * row.partials[0](*xs), *row.partials[1:])


# `largest` has no slope on purpose: as the shift of a softmax, it cancels.
@pytest.mark.parametrize(("name", "point"), [case for case in CASES if case[0] != "largest"], ids=str)
def test_every_row_passes_and_is_caught_when_a_little_off(name, point):
    row = ops.TABLE[name]
    report = gradcheck(lambda xs: row(*xs), point)
    assert report, report
    if report.inputs[0].backprop and not isinstance(row, ops.VariadicOp):
        first, *rest = gradcheck(lambda xs: skewed(row, 1.0001)(*xs), point).inputs
        assert (first.verdict, first.ops) == ("wrong", ("skewed",))
        assert all(check.passed for check in rest)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(recipes())
def test_random_graphs_raise_no_alarm(recipe):
    report = gradcheck(recipe, recipe.point)
    assert set(verdicts(report)) <= {"ok", "detached"}, report


BADLY_SCALED = [
    ("sin(1e9 * x)", 0.0),
    ("sin(1e6 * x)", 0.3),
    ("sin(x)", 1e9),
    ("log(x)", 1e-12),
    ("log(x)", 1e-250),
    ("log(x)", 1e250),
    ("1 / x", -1e-9),
    ("exp(x)", 700.0),
    ("exp(x)", -600.0),
    ("1e-200 * x * x", 3.0),
    ("1e12 + x", 1.0),
    ("1e30 + x * x", 1.0),
    ("(x + 1e9) - 1e9", 0.1),
    ("(x - 1e8) ** 2", 1e8 + 1),
    ("tanh(1e7 * x) + x", 1e-7),
    ("x + exp(-(1e8 * x) ** 2)", 1e-8),
    ("sigmoid(x / 1e12)", 1.0),
    ("tanh(x)", 12.0),
    ("tan(x)", 1.5707963),
    ("relu(x)", 1e-9),
    ("abs(x - 1)", 1 - 1e-9),
    ("sqrt(1 - x * x)", 1 - 1e-9),
    ("total([1e9, x, -1e9])", 0.1),
    ("naive_softplus(x)", -8.0),
    ("naive_softplus(x)", -18.0),
    ("single_sin(x)", 0.5),
]


@pytest.mark.parametrize(("formula", "x"), BADLY_SCALED)
def test_a_badly_scaled_function_passes_and_a_mistake_in_it_is_still_found(formula, x):
    f = function(formula)
    report = gradcheck(f, x)
    assert verdicts(report) == ["ok"], report
    report = gradcheck(lambda x: f(skewed(ops.identity, 1.1)(x)), x)
    assert (verdicts(report), report.inputs[0].ops) == (["wrong"], ("skewed",)), report


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        ("x ** 2", 0),
        ("x ** 3", 0),
        ("x ** 1.5", 0),
        ("cos(x)", 0),
        ("x * abs(x)", 0),
        ("sqrt(x)", 0),
        ("asin(x)", 1),
        ("relu(x)", -1e-3),
        ("sqrt(relu(x))", -2),
        ("where(x > 0, log(x), 0)", -1),
        ("0 * bad_sin(x)", 1),
        ("sin(x)", 1e17),
        ("cos(1e10 * (x - 94))", 5e-10),
        ("cos(1e16 + 1e8 * x)", 2),
        ("3", 1),
    ],
)
def test_flat_points_and_ends_of_domains_are_ok(formula, x):
    report = gradcheck(function(formula), x)
    assert verdicts(report) == ["ok"], report


@pytest.mark.parametrize(
    ("formula", "x", "left", "right"),
    [
        ("relu(x)", 0, 0, 1),
        ("abs(x)", 0, -1, 1),
        ("maximum(x * x, 4) + exp(x - 2)", 2, 1, 5),
        ("1e-9 * relu(x - 1e6)", 1e6, 0, 1e-9),
        ("x if x > 1 else 3 * x - 2", 1, 3, 1),
    ],
)
def test_a_kink_is_reported_with_its_two_slopes(formula, x, left, right):
    report = gradcheck(function(formula), x)
    (check,) = report.inputs
    assert report
    assert check.verdict == "kink"
    assert [side.value for side in check.slopes] == pytest.approx([left, right], rel=1e-6)
    assert f"{left:g} on the left, {right:g} on the right" in str(report)


@pytest.mark.parametrize(("formula", "x"), [("step(x)", 0), ("x + sign(x - 2)", 2), ("np.sign(x)", 0)])
def test_a_jump_is_reported_as_one(formula, x):
    report = gradcheck(function(formula), x)
    assert (bool(report), verdicts(report)) == (True, ["jump"])


def test_a_kink_does_not_excuse_a_slope_outside_its_sides():
    steep = defop("steep", relu, lambda x, out: 2.0)
    assert verdicts(gradcheck(steep, 0.0)) == ["wrong"]
    assert gradcheck(lambda x: 9 * abs(x) + bad_sin(x), 0.0).inputs[0].ops == ("bad_sin",)


def test_kinks_that_cancel_spoil_the_gradient_with_no_op_wrong():
    (check,) = gradcheck(lambda x: relu(x) - relu(-x), 0.0).inputs
    assert (check.verdict, check.passed, check.ops) == ("kink", False, ("relu",))


def test_the_input_the_op_and_its_partial_are_named():
    times = defop("times", lambda a, b: a * b, lambda a, b, out: b, lambda a, b, out: b)
    report = gradcheck(lambda x: times(x[0].exp(), x[1] + 1).tanh() + x[2], [0.0, -0.5, 1.0])
    assert not report
    assert verdicts(report) == ["ok", "wrong", "ok"]
    assert " ".join(str(report).split()).endswith(
        "x[1]: The derivative of times is wrong. "
        "At times(1, 0.5) the partial by input 2 gives 0.5, and the op's own slope is 1."
    )


def test_an_op_that_rounds_coarsely_is_still_caught():
    wrong = defop("wrong", single_sin, lambda x, out: 1.1 * math.cos(x))
    assert verdicts(gradcheck(wrong, 0.5)) == ["wrong"]


def test_an_input_that_is_blocked_from_a_wrong_op_is_not_blamed():
    assert verdicts(gradcheck(lambda x: bad_sin(relu(x[0]) + x[1]), [-1, 1])) == ["ok", "wrong"]


@pytest.mark.parametrize("formula", ["x * detach(x)", "x + detach(step(x) - x)", "detach(x)"])
def test_detach_is_deliberate(formula):
    report = gradcheck(function(formula), 2.0)
    assert (bool(report), verdicts(report)) == (True, ["detached"])


def test_detach_hides_no_other_fault():
    assert verdicts(gradcheck(lambda x: bad_sin(x) * detach(x), 2.0)) == ["wrong"]
    assert verdicts(gradcheck(lambda x: x.data * detach(x), 2.0)) == ["cut"]


@pytest.mark.parametrize("formula", ["x * x.data", "math.exp(x.data)", "1e9 + Value(x.data)"])
def test_leaving_the_graph_is_named(formula):
    report = gradcheck(function(formula), 2.0)
    assert (bool(report), verdicts(report)) == (False, ["cut"])


def test_a_nan_gradient_fails_and_names_its_edge():
    report = gradcheck(lambda x: x.sqrt() * x.sqrt(), 0.0)
    assert (bool(report), verdicts(report)) == (False, ["nan"])
    assert "edge from sqrt(x=0)" in str(report)


def test_further_arguments_pass_through_and_gradients_are_left_alone():
    w, x = Value(3.0), Value(2.0, "speed")
    h = w * w
    h.backward()
    report = gradcheck(lambda xs, k, *, power: k * h * xs[0] ** power + xs[1], [x, 1], 2, power=2)
    assert [(c.name, c.backprop, c.passed) for c in report.inputs] == [("speed", 72, True), ("x[1]", 1, True)]
    assert (w.grad, h.grad, x.grad) == (6, 1, 0)


def test_a_long_report_shows_the_failures_first():
    report = gradcheck(lambda x: sum(x[:-1]) + bad_sin(x[-1]), np.ones(100))
    lines = str(report).splitlines()
    assert lines[0] == "gradcheck failed for 1 of 100 input(s)."
    assert lines[2].split()[0] == "x[99]"
    assert len(lines) < 20


@pytest.mark.parametrize(
    ("formula", "x", "error", "message"),
    [
        ("x", "3", TypeError, "got str"),
        ("x[0]", [[1, 2]], TypeError, "got list"),
        ("x", [], ValueError, "one or more finite"),
        ("x", math.inf, ValueError, "finite"),
        ("[x, x]", 1, TypeError, "returns one number"),
        ("log(x)", 0, ValueError, "f is -inf"),
        ("log(x)", -1, FloatingPointError, r"log\(x=-1\)"),
    ],
)
def test_what_cannot_be_checked_is_refused(formula, x, error, message):
    with pytest.raises(error, match=message):
        gradcheck(function(formula), x)


def test_a_random_function_is_refused():
    rng = random.Random(0)
    with pytest.raises(ValueError, match="seed them"):
        gradcheck(lambda x: x * rng.random(), 1.0)


def square_by_closure(x, slope):
    out = Value(x.data**2, (x,), "square")

    def backward():
        x.grad += out.grad * slope(x.data)

    out._backward = backward
    return out


@pytest.mark.parametrize("slope", [lambda x: 3.0, lambda x: 0.0, lambda x: -2 * x, lambda x: 2.001 * x])
def test_a_wrong_closure_is_named(slope):
    (check,) = gradcheck(lambda x: square_by_closure(x.sin() + 2, slope).log(), 3.0).inputs
    assert (check.verdict, check.passed, check.ops) == ("wrong", False, ("square",))


def test_the_report_gives_a_closures_slope_beside_the_real_one():
    (check,) = gradcheck(square_by_closure, 3.0, lambda x: 3.0).inputs
    assert "At square(3) the op's derivatives give its result a slope of 3 by x" in check.reason
    assert "the real slope is 6." in check.reason


@pytest.mark.parametrize("at", [3.0, 0.0, -1e-3, 1e4])
def test_a_right_closure_passes(at):
    assert verdicts(gradcheck(square_by_closure, at, lambda x: 2 * x)) == ["ok"]


def test_a_right_closure_is_not_blamed_for_its_neighbours():
    def square(x):
        return square_by_closure(x, lambda x: 2 * x)

    assert gradcheck(lambda x: square(bad_sin(square(x))), 0.7).inputs[0].ops == ("bad_sin",)
    assert verdicts(gradcheck(lambda x: square(x) * x.data, 0.7)) == ["cut"]
    assert verdicts(gradcheck(lambda x: square(relu(x) + 1), 0.0)) == ["kink"]


def test_given_slopes_are_wrong_only_for_the_input_that_they_spoil():
    def product(x):
        a, b = x
        return Value(a.data * b.data, (a, b), (b.data, b.data))  # The second should be a.data.

    assert verdicts(gradcheck(product, [2.0, 5.0])) == ["ok", "wrong"]


def test_given_slopes_may_have_a_kink():
    report = gradcheck(lambda x: Value(max(x.data, 0), (x,), (float(x.data > 0),)), 0.0)
    assert report and verdicts(report) == ["kink"]
