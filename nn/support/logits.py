"""Telling probabilities from logits, and finding the logits behind them: from those a loss stays exact.

Logits can add up to 1 by chance, but probabilities do so whatever the weights are. So outputs that look
like probabilities are computed again from other weights. If that does not settle it, the user must say.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from autograd import Value, ops
from autograd.graphs import bulk
from autograd.graphs.traversal import leaves_and_nodes, own_pass
from autograd.support.base import watcher
from autograd.support.floats import evaluate
from autograd.support.micrograd_ops import ClosureOp
from nn.support.arguments import checked

#: How many times, at most, the outputs are computed again.
TRIALS = 20
#: Probabilities in single precision add up to 1 within this.
ROUNDING = 1e-6

ASK = (
    "cross_entropy cannot tell whether these outputs are probabilities or logits. Pass probabilities=True "
    "or False; for fit, loss=functools.partial(nn.cross_entropy, probabilities=True)"
)


def is_saturated_sigmoid(a: Value) -> bool:
    """Say whether a is σ(z) with z beyond ±10. Compiled code serves for any z, so there every σ counts."""
    return a.op is ops.sigmoid and (watcher.get() is not None or abs(a.numbers[0]) > 10)


def logits_of(outputs: Sequence[Value], probabilities: bool | None) -> list[Value] | None:
    """Return the logits that the outputs are, or that `softmax` made them from, or else None."""
    if probabilities is None:
        if watcher.get() is not None and all(a.op is None for a in outputs):
            # Compiled code will be given other numbers, so it must look at them on each call.
            off_one = abs(ops.total(*outputs) - 1) > ROUNDING
            any_negative = ops.total(*[a < 0 for a in outputs]) > 0
            return [checked(outputs[0], off_one | any_negative, ASK), *outputs[1:]]
        probabilities = are_probabilities(outputs)
        if probabilities is None:
            raise ValueError(f"{ASK}. The outputs are {bulk.read(outputs)!s:.200}.")
    if probabilities:
        return [p.operands[0] for p in outputs] if _is_softmax(outputs) else None
    if all(a.op is ops.sigmoid for a in outputs):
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
    if are_typed or abs(sum(numbers) - 1) <= ROUNDING:
        return None
    return False


def _always_add_up(outputs: Sequence[Value]) -> bool | None:
    """Compute the outputs again from other leaves, and say whether they still add up to about 1."""
    before = bulk.read(outputs)
    whole = ops.total(*outputs)
    leaves, nodes = leaves_and_nodes(whole)
    # Some leaves are constants of the formula, such as the Value(0) that a sum starts from. They stay put.
    with own_pass(whole, leaves, nodes):
        constants = {x for x in leaves if abs(x.grad) > 1e-9 and _could_be_constant(x, nodes[0].age)}
    movable = sorted((x for x in leaves if x not in constants), key=lambda x: x.age)
    if not movable:
        return False
    generator = random.Random(0)
    held = 0
    failed = 0
    for trial in range(TRIALS):
        lowest = -1.0 if trial % 2 else 0.0  # Half of the trials keep the signs, which a log may need.
        moved = {
            x: (was or 1.0) * generator.uniform(lowest, 1) for x, was in zip(movable, bulk.read(movable))
        }
        after = _computed_from(moved, outputs, nodes)
        if not math.isfinite(sum(after)) or (constants and after == before):
            continue  # This trial shows nothing.
        has_moved = any(0.01 < new < 0.99 and abs(new - old) > 0.01 for new, old in zip(after, before))
        if has_moved and abs(sum(after) - sum(before)) < 1e-9:
            return True  # That is too exact to be chance.
        if _add_up(after):
            held += 1
        else:
            failed += 1
    # A tiny number added to a softmax's denominator can spoil a trial or two.
    if held >= TRIALS / 2 and failed <= 2:
        return True
    return False if failed > held / 2 else None


def _is_weighted_sum(output: Value) -> bool:
    """Say whether this is a neuron's w·x + b, which its bias can make anything at all."""
    if output.op is not ops.dot:
        return False
    bias = output.operands[-1]
    return isinstance(bias, Value) and bias.place is not None


def _could_be_constant(leaf: Value, start: float) -> bool:
    """It is no layer's parameter, and is 0, 1 or an epsilon, or was made after the computing had started."""
    (x,) = bulk.read([leaf])
    return leaf.place is None and (abs(x) <= 1e-4 or x == 1 or leaf.age > start)


def _is_softmax(outputs: Sequence[Value]) -> bool:
    """Say whether these are all the shares of one whole."""
    if not all(p.op is ops.share for p in outputs):
        return False
    whole, *others = {p.operands[2] for p in outputs}
    return not others and len(whole.operands) == len(set(outputs)) == len(outputs)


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
