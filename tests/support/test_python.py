"""A Value among Python's numbers, operators and containers."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from autograd import Value, dot, jit, logsumexp, tanh, total

NUMBERS = [3, True, Fraction(3, 2), Decimal("1.5"), np.float32(1.5), np.float64(1.5), np.int8(3), np.True_]
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv, operator.pow]
ORDER = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


@pytest.mark.parametrize("number", [*NUMBERS, np.array(1.5)], ids=repr)
def test_any_real_number_works_on_either_side(number):
    v, plain = Value(2.0), float(number)
    for op in ARITHMETIC:
        for result, expected in (op(v, number), op(2.0, plain)), (op(number, v), op(plain, 2.0)):
            assert result.inputs == (v,)
            assert (type(result.data), result.data) == (float, expected)
            result.backward()
            assert type(v.grad) is float
    for op in ORDER:
        assert (op(v, number), op(number, v)) == (op(2.0, plain), op(plain, 2.0))
    v.data = number
    assert {type(x) for x in (v.data, Value(number).data, tanh(number), total([v, number]).data)} == {float}


def test_sum_and_augmented_assignment_extend_the_graph():
    v = x = Value(2.0)
    v += 1
    y = sum([v, x, math.prod([x, x])])
    y.backward()
    assert (x.data, y.data, x.grad) == (2, 9, 6)


@pytest.mark.parametrize("leave", [float, math.exp, math.isnan, lambda v: np.array([v], dtype=float)])
def test_the_graph_is_never_cut_silently(leave):
    with pytest.raises(TypeError, match=r"v\.exp\(\).*v\.data"):
        leave(Value(1.0))


@pytest.mark.parametrize("leave", [int, round, lambda v: round(v, 1), math.trunc, math.floor])
def test_rounding_points_to_the_number_and_compiled_code_refuses_it(leave):
    with pytest.raises(TypeError, match=r"v\.data"):
        leave(Value(2.3))
    with pytest.raises(TypeError, match=r"cannot repeat|v\.data"):
        jit(lambda x: x * leave(x))(2.3)


def test_a_trace_is_refused_even_if_it_catches_the_error_from_int():
    def f(x):
        try:
            return x * int(x)
        except TypeError:
            return x

    with pytest.raises(TypeError, match=r"rounds an input.*cannot repeat"):
        jit(f)(2.3)


@pytest.mark.parametrize("data", ["3", None, 1j, np.complex128(1), [1, 2], np.ones(1), Value(1)], ids=repr)
def test_what_is_not_a_number_is_refused_by_name(data):
    v = Value(1.0)
    for use in Value, lambda data: setattr(v, "data", data):
        with pytest.raises(TypeError, match=f"got {type(data).__name__}"):
            use(data)
    assert v.data == 1


@pytest.mark.parametrize("other", ["3", None, 1j])
def test_an_operand_that_is_not_a_number_is_refused_by_name(other):
    v = Value(1.0)
    for use in lambda: v - other, lambda: other / v, lambda: v.maximum(other), lambda: total([v, other]):
        with pytest.raises(TypeError, match=type(other).__name__):
            use()
    assert v != other


def test_comparing_and_formatting_act_on_the_number():
    v, w = Value(2.0), Value(5.0, "w")
    assert v < 3 and v == 2 and v <= w and v and not Value(0.0)
    assert max([v, w]) is w
    assert f"{v:.2f} {w}" == "2.00 Value(data=5.0, grad=0.0, label='w')"


def test_two_values_are_equal_only_if_they_are_one_node():
    a, b = Value(2.0), Value(2.0)
    assert a == a and a != b
    assert len({a, b, a}) == 2
    assert [a, b].index(b) == 1


def test_list_functions_take_any_iterable_and_check_its_length():
    w = Value(2.0)
    assert dot(iter([w, w]), np.array([3, 4]), bias=w).data == 16
    assert total(w * n for n in range(3)).data == 6
    assert total([]) == dot([], []) == 0
    with pytest.raises(ValueError, match="2 and 1"):
        dot([w, w], [1])
    with pytest.raises(ValueError, match="at least one"):
        logsumexp([])
