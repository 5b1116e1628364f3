"""Telling probabilities from logits, and finding the logits behind them: from those a loss stays exact.

Logits can add up to 1 by chance, but probabilities do so whatever the weights are. So outputs that look
like probabilities are computed again from other weights. If that does not settle it, the user must say.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any

from autograd import Value, ops
from autograd.graphs import bulk
from autograd.graphs.traversal import leaves_and_nodes, own_pass
from autograd.support.base import watcher
from autograd.support.floats import evaluate
from autograd.support.micrograd_ops import ClosureOp
from nn.support.arguments import checked

#: How many times, at most, the outputs are computed again.
TRIALS = 20
#: Beyond this z, or its negative, σ(z) is so near 1 or 0 that a loss starts from z.
SATURATED = 10.0
#: How far each probability may be off, after rounding, clipping to 0.001 or having that added.
ROUNDING = 0.0011

ASK = (
    "cross_entropy cannot tell whether these outputs are probabilities or logits. Pass probabilities=True "
    "or False; for fit, loss=functools.partial(nn.cross_entropy, probabilities=True)"
)


def is_saturated_sigmoid(a: Value) -> bool:
    """Say whether a is σ(z) with z beyond ±10. Compiled code serves for any z, so there every σ counts."""
    if a.op is ops.sigmoid:
        return watcher.get() is not None or abs(a.numbers[0]) > SATURATED
    return _as_traced(a).op is ops.sigmoid and min(a.data, 1 - a.data) < ops.sigmoid(-SATURATED)


def logit_of(a: Value) -> Value:
    """Return the z from which a sigmoid or a softmax made a, even if that was inside a call of `jit`."""
    op: Any = a.op  # If a is output k of a `jit` call, that call has a node for each output's logit.
    z: Value = a.operands[0] if _as_traced(a) is a else op.call.logits[op.k]
    return z


def _as_traced(a: Value) -> Value:
    """Return a, or if it came out of a call of `jit`, the node that stood for it when that was traced."""
    op: Any = a.op  # It may be an `Output` of autograd/compiler/big_op.py, which is slow to import.
    if getattr(op, "call", None) is None or watcher.get() is not None:
        return a
    traced: Value | None = op.call.big_op.traced(op.k)
    return a if traced is None else traced


def logits_of(outputs: Sequence[Value], probabilities: bool | None) -> list[Value] | None:
    """Return the logits that the outputs are, or that `softmax` made them from, or else None."""
    if probabilities is None:
        if watcher.get() is not None and all(a.op is None for a in outputs):
            # Compiled code will be given other numbers, so it must look at them on each call.
            off_one = abs(ops.total(*outputs) - 1) > ROUNDING * len(outputs)
            any_negative = ops.total(*[a < 0 for a in outputs]) > 0
            return [checked(outputs[0], off_one | any_negative, ASK), *outputs[1:]]
        probabilities = are_probabilities(outputs)
        if probabilities is None:
            raise ValueError(f"{ASK}. The outputs are {bulk.read(outputs)!s:.200}.")
    if probabilities:
        return [logit_of(p) for p in outputs] if _is_softmax(outputs) else None
    if all(_as_traced(a).op is ops.sigmoid for a in outputs):
        raise ValueError(
            "cross_entropy takes logits, but got sigmoid outputs. "
            "Give the model output='linear' or 'softmax', or use binary_cross_entropy."
        )
    return list(outputs)


def are_probabilities(outputs: Sequence[Value]) -> bool | None:
    """Say whether the outputs are at least 0 and always add up to about 1. None means that it is unclear.

    >>> z = Value(0.0)
    >>> are_probabilities([z.sigmoid(), 1 - z.sigmoid()]), are_probabilities([z + 1, z * 1])
    (True, False)
    """
    if _is_softmax(outputs):
        return True
    numbers = bulk.read(outputs)
    if not _add_up(numbers) or min(numbers) < 0 or any(map(_is_weighted_sum, outputs)):
        return False
    if any(a.op is not None for a in outputs):
        return _always_add_up(outputs)
    # Nothing tells where bare numbers came from. Typed ones, such as 0.33, may have been rounded.
    are_typed = all(x == round(x, 4) for x in numbers)
    if are_typed or abs(sum(numbers) - 1) <= ROUNDING * len(numbers):
        return None
    return False


def _always_add_up(outputs: Sequence[Value]) -> bool | None:
    """Compute the outputs again from other leaves, and say whether they still add up to about 1."""
    before = bulk.read(outputs)
    whole = ops.total(*outputs)
    leaves, nodes = leaves_and_nodes(whole)
    # Some leaves are constants of the formula, such as the Value(0) that a sum starts from. They stay put.
    with own_pass(whole, leaves, nodes):  # a backward pass, whose gradients last only for this block
        constants = {x for x in leaves if _is_constant(x, nodes[0].age)}
    movable = sorted((x for x in leaves if x not in constants), key=lambda x: x.age)
    if not movable:
        return False
    generator = random.Random(0)
    held = 0
    failed = 0
    movement = 0.0  # how far the outputs moved, over the trials that held
    drift = 0.0  # and how far their sum did
    for trial in range(TRIALS):
        moved = {x: _another(was, trial, generator) for x, was in zip(movable, bulk.read(movable))}
        after = _computed_from(moved, outputs, nodes)
        if not math.isfinite(sum(after)) or (constants and after == before):
            continue  # This trial shows nothing.
        has_moved = any(0.01 < new < 0.99 and abs(new - old) > 0.01 for new, old in zip(after, before))
        if has_moved and abs(sum(after) - sum(before)) < 1e-7:
            return True  # That is too exact to be chance.
        if _add_up(after):
            held += 1
            movement += max(abs(new - old) for new, old in zip(after, before))
            drift += abs(sum(after) - sum(before))
        else:
            failed += 1
    if drift > movement / 4:  # They do not make up for each other, as with two sigmoids that stay near ½.
        return False
    if held >= 5 + 4 * failed:  # A tiny number added to a softmax's denominator can spoil a few trials.
        return True
    return False if failed > held / 2 else None


def _another(number: float, trial: int, generator: random.Random) -> float:
    """Return a leaf's number for this trial. Every other trial keeps its sign, which a log may need."""
    if trial % 2 == 0 and number != 0:
        return number * generator.random()
    return generator.uniform(-2, 2)


def _is_weighted_sum(output: Value) -> bool:
    """Say whether this is a neuron's w·x + b, which its bias can make anything at all."""
    output = _as_traced(output)
    if output.op is not ops.dot:
        return False
    bias = output.operands[-1]
    return isinstance(bias, Value) and bias.place is not None


def _is_constant(leaf: Value, start: float) -> bool:
    """Say whether to leave this leaf alone. Its `grad` is the slope of the outputs' sum."""
    if leaf.place is not None:  # a layer's parameter
        return False
    (x,) = bulk.read([leaf])
    is_usual = abs(x) <= 1e-3 or x == 1  # Formulas hold a 0, a 1, or a tiny number to keep a log finite.
    is_late = leaf.age > start  # It was made after the computing had started.
    # If moving it would change the sum, one sign of a constant is enough. If not, it takes both.
    if abs(leaf.grad) > 1e-9:
        return is_usual or is_late
    return is_usual and is_late


def _is_softmax(outputs: Sequence[Value]) -> bool:
    """Say whether these are all the shares of one whole."""
    shares = [_as_traced(p) for p in outputs]
    calls = {getattr(p.op, "call", None) for p in outputs}  # Two calls of one `jit` have one trace.
    if len(calls) > 1 or not all(p.op is ops.share for p in shares):
        return False
    whole, *others = {p.operands[2] for p in shares}  # A share's operands are z, shift and whole.
    return not others and len(whole.operands) == len(set(shares)) == len(shares)


def _add_up(numbers: Sequence[float]) -> bool:
    """Say whether the sum is about 1. Clipping, or adding a little to each, raises it with every class."""
    return 0.95 <= sum(numbers) <= 1.05 + 0.002 * len(numbers)


def _computed_from(leaves: dict[Value, float], outputs: Sequence[Value], nodes: list[Value]) -> list[float]:
    """Return what the outputs would be if these leaves had these numbers. No Value is changed."""
    numbers = dict(leaves)
    for node in nodes:
        if isinstance(node.op, ClosureOp):  # It cannot be run again, so follow its slopes.
            moves = (
                local * (numbers.get(x, was) - was) for (x, local), was in zip(node.edges(), node.numbers)
            )
            numbers[node] = bulk.read([node])[0] + sum(moves)
        else:
            given = [
                numbers.get(x, was) if isinstance(x, Value) else x
                for x, was in zip(node.operands, node.numbers)
            ]
            numbers[node] = evaluate(node.op.forward, *given)
    return [numbers.get(a, was) for a, was in zip(outputs, bulk.read(outputs))]
