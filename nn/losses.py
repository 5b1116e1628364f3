"""Losses. Each takes one example's output and its target, and returns a Value that says how wrong it is.

The *target* is the output that we wanted. Both have the type `Example`: one number or a list of them.

With several outputs, each has a target and the losses add up. Each loss below gives its formula and its
derivative, and names the row of the table in autograd/ops.py that computes them. Calling a row makes
one node. You can skip nn/support: `arguments` pairs outputs with targets, and raises if they do not suit.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from autograd import Value, ops
from autograd.ops import bce, bce_of_logit  # Saved pickles look for these two rows in this file.
from nn.support import arguments
from nn.support.arguments import Example
from nn.support.logits import is_saturated_sigmoid, logit_of, logits_of

Loss = Callable[[Any, Any], Value]  # any function of an output and a target


def squared_error(output: Example, target: Example) -> Value:
    """Return L = ½(a − y)² for an output a and a target y, summed over the outputs.

    ∂L/∂a = a − y, which is the error. The row is `ops.squared_error`.

    >>> squared_error(Value(3.0), 1.0).data
    2.0
    """
    terms = []
    for a, y in arguments.pairs(output, target, "squared_error"):
        terms.append(ops.squared_error(a, y))
    return add_up(terms)


def binary_cross_entropy(output: Example, target: Example) -> Value:
    """Return L = −(y log a + (1 − y) log(1 − a)) for a probability a, summed over the outputs.

    This is for yes-or-no questions: y is 1 for yes and 0 for no, and a is the model's probability of yes.
    So L is −log of the probability given to the right answer: 0 if that is 1, and large if it is near 0.

    ∂L/∂a = (1 − y)/(1 − a) − y/a. The row is `ops.bce`.
    If a = sigmoid(z), the chain rule multiplies that by a(1 − a), which leaves ∂L/∂z = a − y.
    The row `ops.bce_of_logit` is the same loss as a function of z, which is called the logit.

    >>> binary_cross_entropy(Value(0.0).sigmoid(), 1).data
    0.693147180559...
    """
    terms = []
    for a, y in arguments.pairs_from_0_to_1(output, target):
        if is_saturated_sigmoid(a):  # Was a computed as sigmoid(z), with z far from 0?
            # There a rounds to 0 or 1, and log 0 is −inf. Starting from z avoids that.
            z = logit_of(a)
            terms.append(bce_of_logit(z, y))
        else:
            terms.append(bce(arguments.checked_probability(a), y))
    return add_up(terms)


def cross_entropy(output: Example, target: Example, probabilities: bool | None = None) -> Value:
    """Return L = −Σ yₖ log pₖ, where pₖ is the probability that the model gives to class k.

    A *class* is one of the possible answers, such as cat, dog or bird. The target is the right class's
    number, from 0, or the list y itself: class 1 of three is y = [0, 1, 0], which is called *one-hot*.

    The output may be scores z, called logits, and then p = softmax(z) = eᶻ / Σeᶻ and ∂L/∂zₖ = pₖ − yₖ.
    The row is `ops.cross_entropy`. Or the output may be p itself, and ∂L/∂pₖ = −yₖ/pₖ. Then each term,
    −yₖ log pₖ, is the row `ops.surprise`.

    Pass `probabilities=True` or `False` to say which it is. Otherwise this finds out. Probabilities always
    add up to 1, and logits only by chance. So if the outputs add up to 1, it redoes their graph's arithmetic
    with other numbers at the leaves, to see if they still do. Your Values do not change. A plain [0.7, 0.3]
    has no graph to redo. Where the outputs could be either, this raises an error.

    >>> cross_entropy([Value(0.0), Value(0.0)], 1).data
    0.693147180559...
    """
    outputs = arguments.outputs(output)
    y = arguments.one_hot(target, outputs)
    # Start from the logits if we can, because a tiny p rounds to 0, and log 0 is −inf.
    z = logits_of(outputs, probabilities)  # the outputs themselves, or what nn.softmax made them from
    if z is None:  # These probabilities were made some other way, so take their logs.
        return add_up([ops.surprise(p_k, y_k) for p_k, y_k in zip(outputs, y)])
    loss: Value = ops.cross_entropy(*z, *y)  # A row takes one flat list: every z, and then every y.
    return loss


def hinge(output: Example, target: Example) -> Value:
    """Return L = max(0, 1 − y·score) for a target y of −1 or +1, summed over the outputs.

    This is for yes-or-no questions. The *score* is the output, whose sign is the answer: + for yes and
    − for no. The loss is 0 once the score has the target's sign and is at least 1 away from 0.

    ∂L/∂score = −y while y·score < 1, and 0 from there on. The row for max(0, …) is `ops.relu`.

    >>> hinge(Value(0.25), 1).data
    0.75
    """
    terms = []
    for score, y in arguments.pairs_with_signs(output, target):
        terms.append((1 - score * y).relu())
    return add_up(terms)


def add_up(terms: list[Value]) -> Value:
    """Return the sum as one node, by the row `ops.total`. A single term needs no new node."""
    return terms[0] if len(terms) == 1 else ops.total(*terms)
