"""Losses. Each takes one example, `loss(output, target)`, and returns a Value.

While a loss is being compiled its target is a stand-in with no number yet. A check that would raise
then makes the result NaN instead, which sends that batch back here to be run with real numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from math import nan
from typing import Any

from autograd import Value, defop, log, logsumexp, ops, sigmoid, softplus, total, where
from autograd.logits import logit_behind
from autograd.support.base import watcher
from autograd.support.floats import is_number, number

Loss = Callable[[Any, Any], Value]

# A term whose weight is 0 is left out, so that 0·log 0 is 0.
bce = defop(
    "bce",
    lambda a, y: -(y * log(a + (y == 0)) + (1 - y) * log(1 - a + (y == 1))),
    lambda a, y, out: (1 - y) / (1 - a + (y == 1)) - y / (a + (y == 0)),
    lambda a, y, out: log(1 - a) - log(a),
)

# The same loss in terms of z, where a = σ(z). It stays exact after a has rounded to 0 or 1.
bce_of_logit = defop(
    "bce_of_logit",
    lambda z, y: softplus(z) - y * z,
    lambda z, y, out: sigmoid(z) - y,
    lambda z, y, out: -z,
)


def squared_error(output: Any, target: Any) -> Value:
    """Return ½Σ(ŷ − y)², whose gradient is the error ŷ − y.

    >>> squared_error(Value(3.0), 1.0).data
    2.0
    """
    return _sum([0.5 * (a - y) ** 2 for a, y in _pairs(output, target, "squared_error")])


def binary_cross_entropy(output: Any, target: Any) -> Value:
    """Return −(y log a + (1 − y) log(1 − a)) for a probability a, summed over the outputs.

    >>> binary_cross_entropy(Value(0.0).sigmoid(), 1).data
    0.693147180559...
    """
    terms = []
    for a, y in _pairs(output, target, "binary_cross_entropy"):
        y = _checked(y, (y >= 0) & (y <= 1), "binary_cross_entropy takes a target from 0 to 1")
        if a.op is ops.sigmoid and (watcher.get() is not None or abs(a.inputs[0].data) > 10):
            terms.append(bce_of_logit(a.inputs[0], y))
        else:
            advice = "binary_cross_entropy takes a probability from 0 to 1 (try output='sigmoid')"
            terms.append(bce(_checked(a, (a >= 0) & (a <= 1), advice), y))
    return _sum(terms)


def cross_entropy(output: Any, target: Any) -> Value:
    """Return −log softmax(z)[y] for logits z. The target is a class from 0, or a one-hot row.

    Given the result of a softmax, it uses the logits behind it.

    >>> cross_entropy([Value(0.0), Value(0.0)], 1).data
    0.693147180559...
    """
    logits = _outputs(output)
    count = len(logits)
    if count < 2:
        raise ValueError(
            "cross_entropy takes one output for each class. For one output, use binary_cross_entropy."
        )
    if all(z.op is ops.sigmoid for z in logits):
        raise ValueError(
            "cross_entropy takes logits, but got sigmoid outputs. "
            "Give the model output='linear' or 'softmax', or use binary_cross_entropy."
        )
    logits = logits_behind(logits) or logits

    if hasattr(target, "__len__") and not is_number(target) and len(target) == 1:
        (target,) = target
    if isinstance(target, Value) or is_number(target):
        shares: list[Any] = [target == k for k in range(count)]
        advice = f"cross_entropy on {count} outputs takes a class from 0 to {count - 1}"
        checked = _checked(target, total(shares) == 1, advice)
        if isinstance(shares[0], Value):
            right = total(where(share, z, 0.0) for share, z in zip(shares, logits)) + (checked - target)
        else:
            right = logits[shares.index(True)]
    else:
        shares = [y for _, y in _pairs(logits, target, "cross_entropy")]
        advice = "cross_entropy takes a row of probabilities that add up to 1, such as a one-hot row"
        shares = [_checked(y, y >= 0, advice) for y in shares]
        whole = total(shares)
        whole = _checked(whole, abs(whole - 1) < 1e-4, advice)
        if not isinstance(whole, Value) and shares.count(0) == count - 1:  # one-hot
            right = logits[shares.index(whole)]
        else:
            right = total(where(y != 0, y * z, 0.0) for y, z in zip(shares, logits)) / whole
    # The first form is the textbook's, for the pictures. The second stays exact when the logits are huge.
    ordinary = watcher.get() is None and all(abs(z.data) <= 100 for z in logits)
    loss: Value = logsumexp(logits) - right if ordinary else logsumexp(z - right for z in logits)
    return loss


def hinge(output: Any, target: Any) -> Value:
    """Return max(0, 1 − y·score) for a target of −1 or +1, summed over the outputs.

    >>> hinge(Value(0.25), 1).data
    0.75
    """
    advice = "hinge takes a target of -1 or +1"
    pairs = _pairs(output, target, "hinge")
    return _sum([(1 - score * _checked(y, abs(y) == 1, advice)).relu() for score, y in pairs])


def logits_behind(outputs: list[Value]) -> list[Value] | None:
    """If the outputs are a softmax, each exp(z) over a sum, return each z."""
    logits = [z for p in outputs if p.op is ops.divide and (z := logit_behind(p)) is not None]
    if len(logits) != len(outputs):
        return None
    # A sigmoid written out, eᶻ / (1 + eᶻ), has the same form but only one term to its sum.
    if any(_count_exps(whole) != len(outputs) for whole in {p.inputs[1] for p in outputs}):
        return None
    return logits


def _count_exps(whole: Value) -> int:
    """Return how many exps this is the sum of, or 0 if it has another term than those and an epsilon."""
    terms: list[Any] = [whole]
    count = 0
    while terms:
        term = terms.pop()
        if isinstance(term, Value) and term.op in (ops.add, ops.total):
            terms += term.operands
        elif isinstance(term, Value) and term.op is ops.exp:
            count += 1
        elif abs(getattr(term, "_data", term)) > 1e-6 or getattr(term, "op", None) is not None:
            return 0
    return count


def _checked(x: Any, valid: Any, expected: str) -> Any:
    if isinstance(valid, Value):
        return where(valid, x, nan)
    shown = x._data if isinstance(x, Value) else x
    # A NaN output is the network's fault, and backward() will name the op that made it.
    if not valid and not (isinstance(x, Value) and shown != shown):
        raise ValueError(f"{expected}, but got {shown}.")
    return x


def _several(x: Any) -> list[Any]:
    return list(x) if hasattr(x, "__iter__") and not is_number(x) and not isinstance(x, str) else [x]


def _outputs(output: Any) -> list[Value]:
    return [a if isinstance(a, Value) else Value(a) for a in _several(output)]


def _pairs(output: Any, target: Any, loss: str) -> list[tuple[Value, Any]]:
    outputs, targets = _outputs(output), _several(target)
    if len(outputs) != len(targets) or not outputs:
        raise ValueError(
            f"{loss} takes one target for each output, but got {len(outputs)} and {len(targets)}."
        )
    return [(a, y if isinstance(y, Value) else number(y)) for a, y in zip(outputs, targets)]


def _sum(terms: list[Value]) -> Value:
    return terms[0] if len(terms) == 1 else total(terms)
