"""grad, jvp, jacobian and hessian: on numbers, as graphs, nested, and compiled."""

import itertools
import math

import numpy as np
import pytest
import scipy.optimize
from hypothesis import given, settings

import nn
from autograd import (
    CompileError,
    Stepper,
    Value,
    clip,
    defop,
    detach,
    draw,
    exp,
    explain,
    grad,
    hessian,
    jacobian,
    jit,
    jvp,
    log,
    maximum,
    minimum,
    ops,
    relu,
    sigmoid,
    sign,
    sin,
    sqrt,
    step,
    value_and_grad,
    where,
)
from autograd.derivatives import transforms
from tests.graphs import close, recipes
from tests.samples import CASES, exact


def units(n):
    return np.eye(n).tolist()


def forwards(f):
    """The gradient, by one forward pass for each input."""
    return lambda x: [jvp(f, x, v)[1] for v in units(len(x))]


def as_graph(g):
    return lambda x: np.vectorize(lambda node: node.data)(np.array(g([*map(Value, x)]), object)).tolist()


#: Each turns a function of a list into its gradient.
FIRST = {
    "reverse": grad,
    "forward": forwards,
    "reverse as a graph": lambda f: as_graph(grad(f)),
    "forward as a graph": lambda f: as_graph(forwards(f)),
    "jit": lambda f: lambda x: jit(f).value_and_grad(x)[1],
    "jit of reverse": lambda f: jit(grad(f)),
    "jit of forward": lambda f: jit(forwards(f)),
}
#: Each turns it into its matrix of second derivatives.
SECOND = {
    "reverse over reverse": hessian,
    "forward over reverse": lambda f: forwards(grad(f)),
    "reverse over forward": lambda f: jacobian(forwards(f)),
    "forward over forward": lambda f: forwards(forwards(f)),
    "as a graph": lambda f: as_graph(hessian(f)),
    "jit": lambda f: jit(hessian(f)),
    "jit of forward over forward": lambda f: jit(forwards(forwards(f))),
    "jit's own gradient": lambda f: (
        lambda x: [jit(lambda x, i=i: grad(f)(x)[i]).value_and_grad(x)[1] for i in range(len(x))]
    ),
}


def assert_derivatives(f, x, first, second):
    for mode, make in FIRST.items():
        assert make(f)(x) == close(first), mode
    for mode, make in SECOND.items():
        assert np.array(make(f)(x)) == close(np.array(second)), mode


def rosenbrock(x):
    return sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in itertools.pairwise(x))


# Every op in every mode


@pytest.mark.parametrize(("name", "point"), CASES, ids=str)
def test_each_op_agrees_with_mpmath_in_every_mode(name, point):
    inputs = range(len(point))
    first = [exact(name, point, i) for i in inputs]
    second = [[exact(name, point, i, j) for j in inputs] for i in inputs]
    assert_derivatives(lambda x: ops.TABLE[name](*x), list(point), first, second)


@pytest.mark.parametrize(("name", "point"), CASES, ids=str)
def test_each_op_has_its_third_derivative_by_one_input_with_the_others_plain(name, point):
    for i, x in enumerate(point):
        third = grad(grad(grad(lambda x, i=i: ops.TABLE[name](*point[:i], x, *point[i + 1 :]))))
        assert [third(x), jit(third)(x)] == close([exact(name, point, i, i, i)] * 2)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(recipes(max_inputs=3, max_steps=12, without=("detach",)))
def test_random_graphs_agree_with_mpmath_in_every_mode(recipe):
    assert_derivatives(recipe, list(recipe.point), recipe.exact_gradient(), recipe.exact_hessian())


@pytest.mark.parametrize(
    ("f", "x", "first", "second"),
    [
        (lambda x: sqrt(relu(x)), -2, 0, 0),
        (lambda x: where(x > 0, log(x), 0), -1, 0, 0),
        (lambda x: where(x > 0, log(x), 0), 0, 0, 0),
        (lambda x: where(x > 0, sqrt(x), 0), -1, 0, 0),
        (lambda x: where(x > 0, x * log(x), x**3), -1, 3, -6),
        (lambda x: where(x > 0, sqrt(sqrt(x)) + 1 / x, x * x), 0, 0, 2),
        (lambda x: sqrt(maximum(x, 0)) + x * x, -2, -4, 2),
        (lambda x: minimum(1 / x, 5), 0, 0, 0),
        (lambda x: minimum(exp(x), x), 1000, 1, 0),
        (lambda x: sqrt(clip(x, 0, 1)), -2, 0, 0),
        (lambda x: sqrt(step(x)) + sqrt(sign(x) + 1), -2, 0, 0),
        (lambda x: x * detach(sqrt(x)), 0, 0, 0),
        (lambda x: x**0, 0, 0, 0),
        (lambda x: x**1, 0, 1, 0),
        (lambda x: x**2, 0, 0, 2),
        (lambda x: x**3, -2, 12, -12),
        (lambda x: 0**x, 3, 0, 0),
        (lambda x: relu(x) + abs(x), 0, 0, 0),
        (lambda x: maximum(x * x, 1), 1, 1, 1),
        (lambda x: x.tanh() + sigmoid(-2 * x) + (2 * x).softplus(), 400, 2, 0),
        (lambda x: 7, 1, 0, 0),
        (lambda x: x, 1, 1, 0),
    ],
)
def test_blocked_edges_kinks_and_extremes_are_the_same_in_every_mode(f, x, first, second):
    assert_derivatives(lambda xs: f(xs[0]), [x], [first], [[second]])


@pytest.mark.parametrize("make", [*FIRST.values(), *SECOND.values()], ids=[*FIRST, *SECOND])
@pytest.mark.parametrize(
    ("f", "x", "message"),
    [
        (lambda x: -log(1 - sigmoid(x)), 40, "on the edge from"),
        (lambda x: sqrt(x) * sqrt(x), 0, "on the edge from"),
        (lambda x: log(1 + exp(x)), 1000, "on the edge from"),
        (lambda x: log(x), -1, r"first op to make a NaN was log\("),
        (lambda x: relu(x**0.5), -8, r"first op to make a NaN was .*\*\* 0.5"),
    ],
)
def test_zero_times_infinity_and_nan_raise_in_every_mode(f, x, message, make):
    with pytest.raises(FloatingPointError, match=message):
        make(lambda xs: f(xs[0]))([x])


def test_an_infinite_derivative_is_infinite_in_every_mode():
    for mode, make in FIRST.items():
        assert make(lambda x: log(x[0]) + x[1])([0, 1]) == [math.inf, 1], mode


def test_a_compiled_derivative_decides_its_branches_anew():
    second = jit(grad(grad(lambda x: where(x > 0, log(x), x**3))))
    assert [second(x) for x in (2.0, -1.0, 0.0, 0.5)] == [-0.25, -6, 0, -4]


# Nesting


@pytest.mark.parametrize("compile", [lambda f: f, jit])
@pytest.mark.parametrize("outer", [grad, lambda f: lambda x: jvp(f, x, 1)[1]])
@pytest.mark.parametrize("inner", [grad, lambda f: lambda x: jvp(f, x, 1)[1]])
def test_nested_derivatives_do_not_confuse_their_levels(inner, outer, compile):
    assert compile(outer(lambda x: x * inner(lambda y: x + y)(1.0)))(1.0) == 1
    assert compile(outer(lambda x: x * inner(lambda y: x + y)(x)))(3.0) == 1
    assert compile(outer(lambda x: inner(lambda y: x * y * y)(x)))(3.0) == 12  # d/dx 2x²
    assert compile(outer(lambda x: x * inner(lambda y: x)(x)))(3.0) == 0
    assert compile(outer(lambda x: inner(lambda y: y * inner(lambda z: x * y * z)(y))(x)))(3.0) == 12


def test_derivatives_nest_to_any_depth():
    wave, power = sin, lambda x: x**12
    for n in range(1, 13):
        wave, power = grad(wave), grad(power)
        assert wave(0.3) == close(math.sin(0.3 + n * math.pi / 2))
        assert power(1.0) == math.perm(12, n)


def test_a_long_chain_has_a_second_derivative():
    def f(x):
        y = x * x
        for _ in range(20_000):
            y = y + x
        return y

    assert grad(grad(f))(1.0) == 2 and jvp(f, 1.0, 1.0) == (20_001, 20_002)


def test_a_jit_function_can_be_differentiated_again():
    assert hessian(jit(lambda x: x[0] ** 2 * x[1]))([3, 1]) == [[2, 6], [6, 0]]


def test_a_direction_can_be_differentiated_by():
    assert grad(lambda v: jvp(lambda x: x[0] * x[1], [2, 5], v)[1])([0, 0]) == [5, 2]


# The caller's graph


@pytest.mark.parametrize("make", [*FIRST.values(), *SECOND.values()], ids=[*FIRST, *SECOND])
def test_the_callers_grads_are_left_alone(make):
    w = Value(2.0)
    h = w * w
    w.grad, h.grad = 5.0, 7.0
    make(lambda x: w * x[0] ** 2 + h * x[0])([3.0])
    assert (w.grad, h.grad) == (5, 7)


def test_they_are_left_alone_by_an_error_and_play_no_part():
    w = Value(0.0)
    w.grad = math.nan
    assert grad(lambda x: x * x + w)(w + 3).data == 6
    w.grad = 5.0
    with pytest.raises(FloatingPointError):
        grad(lambda x: sqrt(x) * sqrt(x) + w)(w)
    assert w.grad == 5 and grad(lambda x: 2 * x)(1.0) == 2


def test_one_value_given_twice_is_two_variables():
    x = Value(3.0)
    assert [g.data for g in grad(lambda x: x[0] * x[1] ** 2)([x, x])] == [9, 18]


def test_a_gradient_is_a_graph_to_draw_step_through_and_explain():
    x = Value(2.0, label="x")
    slope = grad(lambda x: x**3 + sin(x))(x)
    curvature = 12 - math.sin(2)
    assert slope.data == close(12 + math.cos(2))
    assert "cos" in draw(slope).svg
    steps = Stepper(slope)
    steps.run()
    slope.backward()
    assert [steps.grad(x), explain(slope, x).total, x.grad] == close([curvature] * 3)


@pytest.mark.parametrize("wrap", [lambda w: w, lambda w: [w], lambda w: {"w": w}, lambda w: np.array([w])])
def test_a_value_in_a_further_argument_stays_in_the_graph(wrap):
    def f(x, held):
        return x * x * (held if isinstance(held, Value) else held["w" if isinstance(held, dict) else 0])

    w = Value(5.0)
    grad(f)(3.0, wrap(w)).backward()
    assert w.grad == 6


# Shapes and arguments


@pytest.mark.parametrize(("inputs", "outputs", "passes"), [(2, 5, {"forward": 2}), (5, 2, {"reverse": 2})])
def test_a_jacobian_takes_whichever_mode_needs_fewer_passes(inputs, outputs, passes, monkeypatch):
    counted, runs = {}, []
    for mode in "forward", "reverse":

        def counting(self, start, mode=mode, original=getattr(transforms._Call, mode)):  # noqa: B008
            counted[mode] = counted.get(mode, 0) + 1
            return original(self, start)

        monkeypatch.setattr(transforms._Call, mode, counting)
    A, x = np.arange(10.0).reshape(outputs, inputs), np.linspace(0, 1, inputs)
    found = jacobian(lambda x: runs.append(x) or np.sin(A @ x))(x)
    assert found == close(np.cos(A @ x)[:, None] * A) and counted == passes and len(runs) == 1


@pytest.mark.parametrize("compile", [lambda f: f, jit])
@pytest.mark.parametrize(
    ("f", "x", "expected"),
    [
        (lambda x: x * x, 3, 6.0),
        (lambda x: [x, x, 1, x * x], 3, [1.0, 1.0, 0.0, 6.0]),
        (lambda x: x[0], (3, 4), [1.0, 0.0]),
        (lambda x: x, [3, 4], [[1.0, 0.0], [0.0, 1.0]]),
        (lambda x: [[x[0]], [x[0] * x[1]]], [3, 4], [[[1.0, 0.0]], [[4.0, 3.0]]]),
        (lambda x: x * x, np.array([3, 4]), np.array([[6.0, 0], [0, 8]])),
        (lambda x: x * x, np.float32(3), 6.0),
        (lambda x: x * np.array([1, 2]), 3, np.array([1.0, 2])),
    ],
)
def test_a_jacobian_has_the_results_shape_and_then_the_inputs(f, x, expected, compile):
    assert repr(compile(jacobian(f))(x)) == repr(expected)


def test_no_inputs_and_no_outputs_are_empty():
    assert grad(lambda x: 1)([]) == jacobian(lambda x: [])([1]) == [] and jvp(lambda x: [], 1, 1) == ([], [])


def test_further_arguments_are_passed_through():
    def f(x, a, *, power):
        return a * x**power

    assert value_and_grad(f)(2, 5, power=3) == (40, 60) and jvp(f, 2, 0.5, 5, power=3) == (40, 30)
    assert hessian(f)(2, 5, power=3) == 60


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: grad(Value(1.0)), TypeError, r"takes a function.*backward\(\)"),
        (lambda: hessian(3), TypeError, "hessian takes a function"),
        (lambda: jvp(3, 1, 1), TypeError, "jvp takes a function"),
        (lambda: grad(lambda x: x)([1, 2]), TypeError, "returned 2 in a list. For several, use jacobian"),
        (lambda: hessian(lambda x: x)([1, 2]), TypeError, "hessian takes a function that returns one"),
        (lambda: grad(lambda x: None)(1), TypeError, "result must be a number.*is None"),
        (lambda: grad(sum)({"w": [1, None]}), TypeError, r"x\['w'\]\[1\] must be a number"),
        (lambda: grad(sin, argnums=1)(1), TypeError, "argnums is 1.*has 1 positional"),
        (lambda: grad(sin, argnums=(0, 0)), ValueError, "each once"),
        (lambda: grad(sin, argnums=-1), ValueError, "argnums must be a whole number"),
        (lambda: grad(sin)("1"), TypeError, "x must be a number"),
        (lambda: grad(math.sin)(1), TypeError, "would cut it out of its graph"),
        (lambda: jvp(sum, [1, 2], [1]), ValueError, r"v must have x's shape, \(2,\)"),
        (lambda: jvp(sin, 1, math.nan), FloatingPointError, "direction v holds a NaN"),
        (lambda: jvp(lambda p: p["a"], {"a": 1}, {"b": 1}), ValueError, r"only one has a number at \['a'\]"),
    ],
)
def test_a_mistake_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


# Ops of one's own


def test_an_op_of_ones_own_works_in_every_mode():
    hypot = defop(
        "hypot", lambda a, b: sqrt(a * a + b * b), lambda a, b, out: a / out, lambda a, b, out: b / out
    )
    second = np.array([[16, -12], [-12, 9]]) / 125
    assert_derivatives(lambda x: hypot(*x), [3, 4], [0.6, 0.8], second)


def test_its_own_partial_is_used_in_every_mode():
    through = defop("straight_through", step, lambda x, out: x * x)
    assert_derivatives(lambda x: through(x[0]), [3], [9], [[6]])


def test_one_that_calls_math_has_first_derivatives_and_is_refused_by_name_beyond():
    wave = defop("wave", math.sin, lambda x, out: math.cos(x))
    assert grad(wave)(1.0) == jvp(wave, 1.0, 1.0)[1] == math.cos(1)
    with pytest.raises(TypeError, match="op wave"):
        grad(grad(wave))(1.0)
    with pytest.raises((TypeError, CompileError), match="op wave"):
        jit(grad(wave))(1.0)


# SciPy


def test_rosenbrocks_derivatives_are_scipys():
    x = np.linspace(-1, 2, 7)
    assert_derivatives(rosenbrock, x.tolist(), scipy.optimize.rosen_der(x), scipy.optimize.rosen_hess(x))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("BFGS", {}),
        ("L-BFGS-B", {}),
        ("trust-exact", {"hess": jit(hessian(rosenbrock))}),
        ("Newton-CG", {"hess": hessian(rosenbrock)}),
        ("trust-ncg", {"hessp": lambda x, v: jvp(grad(rosenbrock), x, v)[1]}),
    ],
)
@pytest.mark.parametrize("f", [jit(rosenbrock).value_and_grad, value_and_grad(rosenbrock)])
def test_minimize_works_as_it_stands(f, method, options):
    found = scipy.optimize.minimize(f, [1.3, 0.7, 0.8, 1.9], method=method, jac=True, tol=1e-7, **options)
    assert found.x == pytest.approx(np.ones(4), abs=1e-3)


@pytest.mark.parametrize("compile", [lambda f: f, jit])
def test_least_squares_works_as_it_stands(compile):
    def residuals(p, t, y):
        return p[0] * np.exp(-p[1] * t) - y

    t = np.linspace(0, 3, 20)
    data = t, 2.5 * np.exp(-1.3 * t)
    found = scipy.optimize.least_squares(compile(residuals), [1, 1], compile(jacobian(residuals)), args=data)
    assert found.x == pytest.approx([2.5, 1.3])


def test_a_slope_inside_a_loss_keeps_its_gradient():
    m = nn.Neuron(1, "linear", weights=[3.0])
    ((grad(m)(0.0) - 1) ** 2 + m(0.0) ** 2).backward()
    assert m.w[0].grad == 4  # of (w − 1)²


SLOPES = {
    "grad": lambda f, x, **options: grad(f, **options)(x),
    "value_and_grad": lambda f, x, **options: value_and_grad(f, **options)(x)[1],
    "jacobian": lambda f, x, **options: jacobian(f, **options)(x),
    "hessian": lambda f, x, **options: hessian(lambda t: f(t) * t / 3, **options)(x),
    "jvp": lambda f, x, **options: jvp(f, x, 1.0, **options)[1],
}


@pytest.mark.parametrize("slope", SLOPES.values(), ids=SLOPES)
def test_the_result_is_a_value_just_when_it_depends_on_an_older_one(slope):
    w = Value(2.0)
    kept = slope(lambda t: w * w * t * t, 3.0)
    kept.backward()
    assert (kept.data, w.grad) == pytest.approx((24, 24))
    for found in (
        slope(lambda t: Value(4.0) * t * t, 3.0),
        slope(lambda t: w * w * t * t, 3.0, numbers=True),
        slope(lambda t: w * w * t * t, Value(3.0), numbers=True),
    ):
        assert type(found) is float and found == pytest.approx(24)
