"""Every row of the table, against mpmath."""

import itertools
import math

import pytest

import autograd
from autograd import Value, ops
from tests.samples import CASES, SAMPLES, edge_points, exact


def tight(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-40)


def test_every_row_has_a_record_with_points():
    assert {name for name, sample in SAMPLES.items() if sample.points} == set(ops.TABLE)


@pytest.mark.parametrize(("name", "point"), CASES, ids=str)
def test_value_and_gradient_with_any_mix_of_values_and_numbers(name, point):
    value = exact(name, point)
    partials = [exact(name, point, i) for i in range(len(point))]
    plain = ops.TABLE[name](*point)
    assert type(plain) is float
    assert plain == tight(value)
    for mask in list(itertools.product([False, True], repeat=len(point)))[1:]:
        operands = [Value(x) if wrap else x for x, wrap in zip(point, mask)]
        out = ops.TABLE[name](*operands)
        out.backward()
        assert out.data == plain
        assert out.op is ops.TABLE[name]
        assert list(out.operands) == operands
        assert list(out.inputs) == list(itertools.compress(operands, mask))
        assert [x.grad for x in out.inputs] == tight(list(itertools.compress(partials, mask)))


@pytest.mark.parametrize("name", [name for name in ops.TABLE if hasattr(Value, name)])
def test_a_method_and_its_function_make_the_same_node(name):
    for first, *rest in [*SAMPLES[name].points, *edge_points(name)]:
        method, function = getattr(Value(first), name)(*rest), getattr(autograd, name)(Value(first), *rest)
        assert method.op is function.op
        assert repr((method, [*method.edges()])) == repr((function, [*function.edges()]))


@pytest.mark.parametrize("name", ["+", "-", "*", "/", "**"])
def test_an_operator_and_its_row_make_the_same_node(name):
    operator = eval(f"lambda a, b: a {name} b")
    for a, b in [*SAMPLES[name].points, *edge_points(name)]:
        for operands in (Value(a), Value(b)), (Value(a), b), (a, Value(b)):
            fast, general = operator(*operands), ops.TABLE[name](*operands)
            assert repr((fast, fast.operands, [*fast.edges()])) == repr(
                (general, operands, [*general.edges()])
            )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ops.TABLE)
def test_edge_values_give_floats_and_a_nan_is_always_announced(name):
    for point in edge_points(name):
        leaves = [Value(x) for x in point]
        out = ops.TABLE[name](*leaves)
        assert repr(out.data) == repr(ops.TABLE[name](*point)), point
        assert {type(out.data), *(type(local) for _, local in out.edges())} == {float}, point
        if any(math.isnan(x) for x in (out.data, *(local for _, local in out.edges()))):
            with pytest.raises(FloatingPointError):
                out.backward()
        else:
            out.backward()
        assert not any(math.isnan(leaf.grad) for leaf in leaves), point


# pow(1, NaN) and pow(NaN, 0) are 1 in IEEE 754, and a comparison with NaN is just false.
@pytest.mark.parametrize("name", sorted(set(ops.TABLE) - {"**", "<", "<=", "==", "!=", "where"}))
def test_a_nan_going_in_comes_out(name):
    for point in SAMPLES[name].points:
        for i in range(1 if name in ("elu", "leaky_relu") else len(point)):
            assert math.isnan(ops.TABLE[name](*point[:i], math.nan, *point[i + 1 :])), (point, i)


@pytest.mark.parametrize("wrap", [Value, float])
@pytest.mark.parametrize(
    ("name", "count"), [("tanh", 2), ("tanh", 0), ("maximum", 1), ("log", 2), ("where", 2)]
)
def test_the_wrong_number_of_arguments_is_named(name, count, wrap):
    with pytest.raises(TypeError, match=rf"{name} takes {len(ops.TABLE[name].partials)} .* got {count}"):
        getattr(autograd, name)(*[wrap(2.0)] * count)
