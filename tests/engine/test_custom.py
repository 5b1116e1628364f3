import math

import pytest
from scipy import special

from autograd import Value, defop, ops, sqrt, step

hypot = defop("hypot", lambda a, b: sqrt(a * a + b * b), lambda a, b, out: a / out, lambda a, b, out: b / out)


def test_an_op_is_one_node_and_takes_plain_numbers():
    a, b = Value(3.0), Value(4.0)
    out = hypot(a, b)
    (out + hypot(3, b)).backward()
    assert (out.data, out.op.name, out.inputs) == (5, "hypot", (a, b))
    assert (a.grad, b.grad) == (0.6, 1.6)
    assert hypot(3, 4) == 5
    assert "hypot" not in ops.TABLE


def test_an_op_may_have_many_inputs():
    partials = lambda a, b, c, out: b, lambda a, b, c, out: a, lambda a, b, c, out: 1
    a, c = Value(2.0), Value(5.0)
    defop("fma", lambda a, b, c: a * b + c, *partials)(a, 3, c).backward()
    assert (a.grad, c.grad) == (3, 1)


def test_its_own_partial_is_used_whatever_the_forward_does():
    x = Value(-2.0)
    (3 * defop("straight_through", step, lambda x, out: 1)(x)).backward()
    assert x.grad == 3


@pytest.mark.parametrize("forward", [math.gamma, special.gamma])
def test_an_op_may_call_math_or_scipy(forward):
    x = Value(1.0)
    out = defop("gamma", forward, lambda x, out: out * special.digamma(x))(x)
    out.backward()
    assert (type(out.data), type(x.grad)) == (float, float)
    assert x.grad == pytest.approx(-0.5772156649015329)  # Γ′(1) = −γ


def test_its_arithmetic_follows_ieee():
    root = defop("root", lambda x: x**0.5, lambda x, out: 0.5 / sqrt(x))
    x = Value(0.0)
    root(x).backward()
    assert (type(x.grad), x.grad) == (float, math.inf)
    assert type(sqrt(4.0)) is float
    with pytest.raises(FloatingPointError, match=r"root\(-1\)"):
        root(Value(-1.0)).backward()


def test_an_error_of_its_own_comes_through():
    def picky(x):
        raise ValueError("not today")

    with pytest.raises(ValueError, match="not today"):
        defop("picky", picky, lambda x, out: 1)(Value(1.0))
    assert type(sqrt(4.0)) is float


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: defop(abs, abs), "name first"),
        (lambda: defop("f", abs), "one more for each input"),
        (lambda: defop("f", abs, 1.0), "one more for each input"),
        (lambda: defop("f", abs, lambda x: 1), "op f must take its 1 input.* and then `out`"),
        (lambda: defop("f", lambda a, b: a, lambda a, b, out: 1), "one partial for each input"),
        (lambda: defop("f", abs, lambda x, out: (1,))(Value(1)), "op f failed.*one number"),
        (lambda: defop("f", lambda x: x * Value(2), lambda x, out: 2)(Value(1)), "Value from outside"),
        (lambda: defop("f", abs, lambda x, out: Value(2))(Value(1)), "Value from outside"),
        (lambda: hypot(Value(1.0)), "hypot has 2 partial.*got 1"),
    ],
)
def test_a_mistake_is_named(use, message):
    with pytest.raises(TypeError, match=message):
        use()
