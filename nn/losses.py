"""Losses. Each takes one example's output and its target, and returns a Value that says how wrong it is.

With several outputs, each has a target and the losses add up. The formulas and their derivatives are rows
of the table in autograd/ops.py. `checked(y, valid, message)` returns y, or raises if it is not valid.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from autograd import Value, ops
from autograd.ops import bce, bce_of_logit
from nn.support.arguments import checked, one_hot, outputs, pairs
from nn.support.logits import is_saturated_sigmoid, logits_of

Loss = Callable[[Any, Any], Value]


def squared_error(output: Any, target: Any) -> Value:
    """Return ½Σ(ŷ − y)², whose gradient is the error ŷ − y.

    >>> squared_error(Value(3.0), 1.0).data
    2.0
    """
    return add_up([ops.squared_error(a, y) for a, y in pairs(output, target, "squared_error")])


def binary_cross_entropy(output: Any, target: Any) -> Value:
    """Return −(y log a + (1 − y) log(1 − a)) for a probability a, summed over the outputs.

    >>> binary_cross_entropy(Value(0.0).sigmoid(), 1).data
    0.693147180559...
    """
    terms = []
    for a, y in pairs(output, target, "binary_cross_entropy"):
        y = checked(y, (y >= 0) & (y <= 1), "binary_cross_entropy takes a target from 0 to 1")
        if is_saturated_sigmoid(a):  # a = σ(z) may have rounded to 0 or 1, so start from z.
            terms.append(bce_of_logit(a.inputs[0], y))
        else:
            advice = "binary_cross_entropy takes a probability from 0 to 1 (try output='sigmoid')"
            terms.append(bce(checked(a, (a >= 0) & (a <= 1), advice), y))
    return add_up(terms)


def cross_entropy(output: Any, target: Any, probabilities: bool | None = None) -> Value:
    """Return −Σ y log p. The target y is a one-hot row, or the number of a class from 0.

    The output is the probabilities p, or else scores z, called logits, and then p = softmax(z).
    Unless you say which, computed outputs that always add up to 1 are probabilities, and all else is logits.

    >>> cross_entropy([Value(0.0), Value(0.0)], 1).data
    0.693147180559...
    """
    output = outputs(output)
    y = one_hot(target, output)
    if z := logits_of(output, probabilities):  # the output, or what `softmax` made it from
        return ops.cross_entropy(*z, *y)  # type: ignore[no-any-return]
    # These probabilities were made some other way, so take their logs.
    return add_up([ops.surprise(p_k, y_k) for p_k, y_k in zip(output, y)])


def hinge(output: Any, target: Any) -> Value:
    """Return max(0, 1 − y·score) for a target of −1 or +1, summed over the outputs.

    >>> hinge(Value(0.25), 1).data
    0.75
    """
    terms = []
    for score, y in pairs(output, target, "hinge"):
        y = checked(y, abs(y) == 1, "hinge takes a target of -1 or +1")
        terms.append((1 - score * y).relu())
    return add_up(terms)


def add_up(terms: list[Value]) -> Value:
    """Return the sum. A single term needs no node for that."""
    return terms[0] if len(terms) == 1 else ops.total(*terms)
