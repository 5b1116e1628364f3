"""micrograd's idioms: attributes of one's own, and ops made from children and a closure."""

import copy
import math
import pickle

import numpy as np
import pytest

from autograd import CompileError, Stepper, Value, draw, explain, grad, hessian, jit


def tanh(x, kind=Value):
    t = math.tanh(x.data)
    out = kind(t, (x,), "tanh")

    def _backward():
        x.grad += (1 - t**2) * out.grad

    out._backward = _backward
    return out


def product(*xs):
    out = Value(math.prod(x.data for x in xs), _children=xs, _op="product", label="p")

    def _backward():
        for x in xs:
            x.grad += out.data / x.data * out.grad

    out._backward = _backward
    return out


class Mine(Value):
    pass


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_own_attributes_are_kept_and_copied(duplicate):
    p = Value(2.0)
    h = p * p
    y = tanh(h) * 3
    p.m, h.user = 0.5, y
    y2, p2 = duplicate((y, p))
    y2.backward()
    assert (p2.m, p.grad, p2.grad) == (0.5, 0, pytest.approx(12 / math.cosh(4) ** 2))


@pytest.mark.parametrize("kind", [Value, Mine])
def test_a_closure_gives_the_gradient_of_the_forward_pass(kind):
    x = Value(0.5)
    x.grad = 10.0
    out = tanh(x * 2, kind)
    assert isinstance(out, kind) and out._op == "tanh" and x.grad == 10
    x.data = 9
    (3 * out).backward()
    assert x.grad == pytest.approx(10 + 6 / math.cosh(1) ** 2)


def test_many_children_and_one_used_twice():
    a, b, c = Value(2.0), Value(3.0), Value(5.0)
    out = product(a, b, c, a)
    out.backward()
    assert (out.data, out.label, out._prev, a.grad, b.grad, c.grad) == (60, "p", {a, b, c}, 60, 20, 12)


def test_it_can_be_drawn_stepped_and_explained():
    x = Value(0.5, label="x")
    y = tanh(x) * 2
    slope = pytest.approx(2 / math.cosh(0.5) ** 2)
    assert "tanh(x)" in draw(y).svg and "tanh(x)" in Stepper(y).html
    assert Stepper(y).run().after == explain(y, x).total == slope
    assert grad(lambda x: tanh(x) * 2)(0.5) == slope


def test_higher_derivatives_and_jit_refuse_it_by_name():
    with pytest.raises(TypeError, match="op tanh was made with a _backward closure"):
        hessian(tanh)(0.5)

    def double(x):
        out = Value(0.0, (x,), "double")
        out._backward = lambda: None
        return out

    with pytest.raises(CompileError, match="op double"):
        jit(double)(0.5)
    with pytest.raises(CompileError, match="op tanh"):
        jit(tanh)(0.5)


def test_a_closure_that_is_not_the_chain_rule_is_refused():
    x, forgotten = Value(1.0), Value(2.0)
    out = Value(2.0, (x,), "times")
    with pytest.raises(ValueError, match="not among its children"):
        out._backward = lambda: setattr(forgotten, "grad", forgotten.grad + out.grad)
    with pytest.raises(ValueError, match=r"out\.grad ×"):
        out._backward = lambda: setattr(x, "grad", x.grad + 2)
    assert x.grad == forgotten.grad == 0


def test_a_forgotten_child_is_noticed_in_a_script_too():
    script = {"x": (x := Value(3.0)), "out": Value(9.0)}
    exec("def closure(): x.grad += 6 * out.grad", script)
    with pytest.raises(ValueError, match="not among its children"):
        script["out"]._backward = script["closure"]
    assert x.grad == 0


@pytest.mark.parametrize("kind", [Value, Mine])
@pytest.mark.parametrize(
    "square",
    [
        lambda kind, x: kind(9, (x,), (6,)),
        lambda kind, x: kind(9.0, [x], [6.0]),
        lambda kind, x: kind(9.0, iter([x]), (slope for slope in [6.0])),
        lambda kind, x: kind(9.0, (x,), np.array([6.0])),
        lambda kind, x: kind(9.0, (x, x), (3.0, 3.0)),
        lambda kind, x: kind(9.0, children=(x,), local_grads=(6.0,)),
        lambda kind, x: kind(9.0, (x,), local_grads=[6.0], label="square"),
    ],
)
def test_an_op_may_hand_over_its_slopes(kind, square):
    x = kind(3.0)
    y = 2 * square(kind, x)
    y.backward()
    assert (y.data, x.grad, explain(y, x).total) == (18, 12, 12)


def test_no_children_and_no_slopes_make_a_leaf():
    assert Value(1.0, (), ()).op is Value(1.0, children=[], local_grads=[]).op is None


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: Value(9.0, (x,), (6.0, 1.0)), "got 2 for 1"),
        (lambda x: Value(9.0, (x,), ()), "got 0 for 1"),
        (lambda x: Value(9.0, (), (6.0,)), "got 1 for 0"),
        (lambda x: Value(9.0, (x,), 6.0), "go in a tuple"),
        (lambda x: Value(9.0, (x,), 2 * x), "go in a tuple"),
        (lambda x: Value(9.0, (x,), (2 * x,)), r"take its \.data"),
        (lambda x: Value(9.0, (3.0,), (6.0,)), "must be Values"),
        (lambda x: Value(9.0, {x, x + 1}, (1.0, 2.0)), "no order"),
        (lambda x: Value(9.0, (x,), slope=6.0), "no argument called slope"),
    ],
)
def test_a_mistake_in_the_slopes_is_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make(Value(3.0))


def test_an_op_with_no_backward_is_drawn_but_not_differentiated():
    x = Value(3.0, "x")
    y = Value(9.0, (x,), "square") + x
    assert "square(x)" in draw(y).svg
    for differentiate in y.backward, lambda: explain(y, x):
        with pytest.raises(TypeError, match="op square has no derivative"):
            differentiate()
    assert x.grad == 0
    assert "square(x)" in draw(y).svg


def test_a_closure_replaces_the_rule_of_a_built_in_op():
    x = Value(0.5)
    out = x * 2

    def reverse():
        x.grad -= out.grad

    out._backward = reverse
    (3 * out).backward()
    assert x.grad == -3


def test_errors_call_an_op_with_no_name_unnamed():
    x = Value(3.0)
    with pytest.raises(TypeError, match="The unnamed op has no derivative"):
        Value(9.0, (x,)).backward()
    with pytest.raises(TypeError, match="The unnamed op was made with"):
        hessian(lambda x: Value(9.0, (x,), (6.0,)))(3.0)
    with pytest.raises(TypeError, match="children of the unnamed op must be"):
        Value(9.0, (3.0,), (6.0,))
    with pytest.raises(CompileError, match=r"makes the op of a Value\(data, children\) and"):
        jit(lambda x: Value(9.0, (Value(x),)))(3.0)
