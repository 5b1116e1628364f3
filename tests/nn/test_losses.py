import math

import mpmath
import numpy as np
import pytest

import nn
from autograd import Value

LOGITS = [0, 3, -2, 1]


def values(numbers):
    return [Value(number) for number in numbers]


def test_squared_error_sums_over_the_outputs():
    outputs = values([1, 5])
    loss = nn.squared_error(outputs, np.array([2, 2]))
    loss.backward()
    assert (loss.data, [a.grad for a in outputs]) == (5, [-1, 3])


@pytest.mark.parametrize(
    ("z", "y", "expected", "slope"),
    [(0, 1, math.log(2), -0.5), (-60, 1, 60, -1), (40, 0, 40, 1), (800, 0, 800, 1), (-800, False, 0, 0)],
)
def test_binary_cross_entropy_clamps_nothing(z, y, expected, slope):
    z = Value(z)
    loss = nn.binary_cross_entropy(z.sigmoid(), y)
    loss.backward()
    assert (loss.data, z.grad) == pytest.approx((expected, slope))


def test_binary_cross_entropy_takes_the_probability_as_on_the_slides():
    a = Value(0).sigmoid()
    loss = nn.binary_cross_entropy(a, 1)
    loss.backward()
    assert loss.inputs == (a,) and a.grad == -2


@pytest.mark.parametrize("y", [0, 0.3, 1])
@pytest.mark.parametrize("z", [-30, -10.01, -9.99, 0.5, 9.99, 10.01, 30])
def test_binary_cross_entropy_is_right_on_both_sides_of_its_switch_to_the_logit(z, y):
    with mpmath.workdps(50):
        a = 1 / (1 + mpmath.exp(-z))
        expected = float(-y * mpmath.log(a) - (1 - y) * mpmath.log(1 - a)), float(a - y)
    z = Value(z)
    loss = nn.binary_cross_entropy(z.sigmoid(), y)
    loss.backward()
    assert (loss.data, z.grad) == pytest.approx(expected, rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("y", [0, 1])
def test_a_certain_and_right_answer_costs_nothing(y):
    a = Value(y)
    loss = nn.binary_cross_entropy(a, y)
    loss.backward()
    assert (loss.data, a.grad) == (0, 1 - 2 * y)


@pytest.mark.parametrize(
    "target", [3, 3.0, np.int8(3), [3], Value(3), [0, 0, 0, 1], np.eye(4, dtype=bool)[3]]
)
@pytest.mark.parametrize("last", [list, nn.softmax])
def test_cross_entropy_softmaxes_once(last, target):
    logits = values(LOGITS)
    loss = nn.cross_entropy(last(logits), target)
    loss.backward()
    assert loss.data == pytest.approx(2.1755153626167143, rel=1e-14)
    assert [z.grad for z in logits] == pytest.approx(np.exp(LOGITS) / np.exp(LOGITS).sum() - [0, 0, 0, 1])


@pytest.mark.parametrize("target", [0, [1, 0]])
@pytest.mark.parametrize("last", [list, nn.softmax])
def test_cross_entropy_of_huge_logits_is_exact(last, target):
    logits = values([1e17, 1e17])
    loss = nn.cross_entropy(last(logits), target)
    loss.backward()
    assert (loss.data, [z.grad for z in logits]) == (math.log(2), [-0.5, 0.5])


@pytest.mark.parametrize("target", [0, [1, 0, 0]])
def test_a_logit_of_minus_infinity_rules_a_class_out(target):
    logits = values([0, 0, -math.inf])
    loss = nn.cross_entropy(logits, target)
    loss.backward()
    assert (loss.data, [z.grad for z in logits]) == (math.log(2), [-0.5, 0.5, 0])


@pytest.mark.parametrize(("score", "y", "expected", "slope"), [(2, 1, 0, 0), (1, 1, 0, 0), (0.5, -1, 1.5, 1)])
def test_hinge_pushes_until_the_margin_is_one(score, y, expected, slope):
    score = Value(score)
    loss = nn.hinge(score, y)
    loss.backward()
    assert (loss.data, score.grad) == (expected, slope)


@pytest.mark.parametrize(
    ("loss", "output", "target", "message"),
    [
        (nn.cross_entropy, [z.sigmoid() for z in values(LOGITS)], 3, "output='linear' or 'softmax'"),
        (nn.cross_entropy, values(LOGITS), 4, "from 0 to 3, but got 4"),
        (nn.cross_entropy, values(LOGITS), -1, "from 0 to 3"),
        (nn.cross_entropy, values(LOGITS), 1.5, "from 0 to 3"),
        (nn.cross_entropy, values(LOGITS), [1, 1, 0, 0], "add up to 1"),
        (nn.cross_entropy, Value(1), 0, "binary_cross_entropy"),
        (nn.binary_cross_entropy, Value(0.5), -1, "from 0 to 1, but got -1"),
        (nn.binary_cross_entropy, Value(0.5), math.nan, "from 0 to 1"),
        (nn.binary_cross_entropy, Value(1.5), 1, "output='sigmoid'"),
        (nn.hinge, Value(1), 0, r"-1 or \+1"),
        (nn.squared_error, values([1, 2]), 1, "got 2 and 1"),
    ],
)
def test_a_loss_says_what_it_takes(loss, output, target, message):
    with pytest.raises(ValueError, match=message):
        loss(output, target)


@pytest.mark.parametrize("target", [1, [0, 1]])
def test_cross_entropy_of_a_softmax_is_one_node_on_the_real_logits(target):
    logits = values([1, 2])
    loss = nn.cross_entropy(nn.softmax(logits), target)
    assert (loss.op.name, loss.inputs) == ("cross_entropy", tuple(logits))


@pytest.mark.parametrize("offset", [-101, -99, 0, 97, 99, 1e6])
def test_cross_entropy_depends_only_on_the_differences_between_logits(offset):
    logits = values([offset, offset + 2])
    loss = nn.cross_entropy(nn.softmax(logits), 1)
    loss.backward()
    p = 1 / (1 + math.exp(2))
    assert (loss.data, *(z.grad for z in logits)) == pytest.approx((-math.log1p(-p), p, -p), rel=1e-12)
