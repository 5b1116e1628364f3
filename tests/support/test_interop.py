"""NumPy's functions on Values, and the habits of programs written for micrograd."""

import random

import numpy as np
import pandas as pd
import pytest

import autograd
import nn
from autograd import Value, topological_order, where

UNARY = "tanh exp expm1 exp2 log log1p log2 log10 sqrt sin cos tan arcsin arccos arctan sinh cosh square"


@pytest.mark.parametrize("name", [*UNARY.split(), "negative", "positive", "reciprocal"])
def test_a_ufunc_keeps_a_value_in_its_graph_alone_or_in_an_array(name):
    ufunc = getattr(np, name)
    for call in ufunc, lambda v: ufunc(np.array([v]))[0]:
        v = Value(0.3)
        out = call(v)
        out.backward()
        assert out.data == pytest.approx(ufunc(0.3), rel=1e-14)
        assert v.grad == pytest.approx(ufunc(0.3 + 1e-30j).imag / 1e-30, rel=1e-12)  # the complex step


@pytest.mark.parametrize(
    "name", ["add", "subtract", "multiply", "divide", "power", "maximum", "minimum", "arctan2", "logaddexp"]
)
def test_a_value_broadcasts_against_an_array(name):
    ufunc, v, array = getattr(np, name), Value(1.5), np.array([[1, 2], [3, 4]])
    for result, expected in (ufunc(v, array), ufunc(1.5, array)), (ufunc(array, v), ufunc(array, 1.5)):
        assert result.shape == (2, 2)
        assert [node.data for node in result.flat] == pytest.approx(expected.ravel())
        assert all(node.inputs == (v,) for node in result.flat)


@pytest.mark.parametrize("container", [list, np.array])
def test_a_float_matrix_times_values(container):
    values = container([Value(1.0), Value(-1.0)])
    out = np.array([[1.0, 2.0], [3.0, 5.0]]) @ values
    np.sum(out).backward()
    assert [node.data for node in out] == [-1, -2]
    assert [value.grad for value in values] == [4, 7]


def test_reductions_stay_in_the_graph():
    a, b = Value(3.0), Value(4.0)
    np.linalg.norm(np.array([a, b])).backward()
    assert (a.grad, b.grad) == pytest.approx((0.6, 0.8))
    assert (np.mean([a, b]).data, np.std([a, b]).data) == (3.5, 0.5)
    assert np.max([a, b]) is np.sum(b) is b


def test_questions_about_the_number_give_bools():
    v = Value(2.0)
    assert (np.array([1.0, 3.0]) < v).tolist() == [True, False]
    assert (v < np.array([1.0, 3.0])).dtype == bool
    assert (np.isfinite(v), np.isnan(v), np.isinf(v / 0)) == (True, False, True)


def test_numpys_sign_keeps_its_own_meaning_at_zero():
    assert [np.sign(Value(x)).data for x in (-2, 0, 2)] == [-1, 0, 1]
    assert np.abs(Value(-2)).data == np.fabs(Value(-2)).data == 2


def test_where_takes_numpy_bools():
    a, b = Value(1.0), Value(2.0)
    sum(where(flag, a, b) for flag in np.array([3, -1, 4]) > 0).backward()
    assert (a.grad, b.grad) == (2, 1)
    assert where(np.False_, 1, 2) == 2


def test_what_numpy_cannot_do_with_a_value_is_explained():
    array = np.zeros(2)
    with pytest.raises(TypeError, match="floor has no derivative"):
        np.floor(Value(1.5))
    with pytest.raises(TypeError, match="float64 cannot hold Values"):
        array += Value(1.0)


def test_an_array_of_objects_can_be_updated_in_place():
    v, array = Value(1.0), np.array([Value(1.0), 2.0])
    array += v
    assert [node.data for node in array] == [2, 3]


def test_a_gradient_can_be_pushed_one_node_at_a_time():
    w, x = Value(-3.0, label="w"), Value(2.0)
    product = w * x
    out = product + x
    out.label, out.grad = "out", 1.0
    out._backward()
    assert (product.grad, x.grad, w.grad) == (1, 1, 0)
    product._backward()
    w._backward()
    assert (w.grad, x.grad) == (2, -2)


def test_a_graph_can_be_walked_through_prev_and_op():
    a, b = Value(1.0), Value(2.0)
    root = (a * b + a).tanh()

    def walk(node):
        return {node}.union(*map(walk, node._prev))

    assert walk(root) == set(topological_order(root))
    assert sorted(node._op for node in walk(root)) == ["", "", "*", "+", "tanh"]


def test_a_training_loop_in_micrograds_style_finds_a_line():
    random.seed(0)
    unit = nn.Neuron(1, nonlin=False)
    for _ in range(200):
        loss = sum((unit([Value(x)]) - (2 * x - 1)) ** 2 for x in (-1, 0, 1)) * (1.0 / 3)
        for p in unit.parameters():
            p.grad = 0
        loss.backward()
        for p in unit.parameters():
            p.data -= 0.2 * p.grad
    assert (unit.w[0].data, unit.b.data) == pytest.approx((2, -1))


def test_a_numpy_scalar_on_the_left_stays_on_the_left():
    v, six = Value(2.0), np.float64(6)
    results = [six + v, six - v, six * v, six / v, six**v, six / (v - 2)]
    assert [result.data for result in results] == [8, 4, 12, 3, 36, np.inf]
    results[3].backward()
    assert v.grad == -1.5


def test_a_series_goes_through_numpys_functions_with_a_value():
    v = Value(2.0)
    np.maximum(pd.Series([1.0, 3.0]), v).sum().backward()
    assert v.grad == 1


def test_an_array_where_one_number_belongs_is_told_what_to_write():
    with pytest.raises(TypeError, match=r"\[exp\(x\) for x in xs\]"):
        autograd.exp(np.array([Value(1.0), 0.0]))
    with pytest.raises(TypeError, match="dtype=object"):
        np.zeros(2)[0] = Value(1.0)
