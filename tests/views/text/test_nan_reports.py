"""Where a NaN comes of an infinity that another op made, every report names that op."""

import pytest

from autograd import Stepper, Value, explain


def test_the_op_with_an_infinite_slope_is_named():
    p, q = Value(0.0), Value(2.0)
    loss = 0.01 * sum((x * x).sqrt() for x in (p, q))
    with pytest.raises(FloatingPointError, match=r"The infinity is the slope of sqrt\(\*\(…\)=0\)"):
        loss.backward()
    assert "The ∞ is the slope of sqrt at " in explain(loss, p).reasons[0]
    assert "is the slope of sqrt at " in Stepper(loss).html


def test_the_op_with_an_infinite_result_is_named():
    w, big = Value(1.0), Value(1000.0)
    loss = (w * (big.exp() + 1)).tanh()
    with pytest.raises(FloatingPointError, match=r"The infinity is the result of exp\(1000\)"):
        loss.backward()
    assert "= exp(big) = exp(1000)." in explain(loss, w).reasons[0]
