"""Telling probabilities from logits, and finding the logits behind them: from those a loss stays exact."""

from __future__ import annotations

import math
from collections.abc import Sequence

from autograd import Value, ops
from autograd.graphs import bulk
from autograd.graphs.traversal import leaves_and_nodes, own_pass
from autograd.support.base import watcher
from autograd.support.floats import evaluate
from autograd.support.micrograd_ops import ClosureOp


def is_saturated_sigmoid(a: Value) -> bool:
    """Say whether a is σ(z) with z beyond ±10. Compiled code serves for any z, so there every σ counts."""
    return a.op is ops.sigmoid and (watcher.get() is not None or abs(a.numbers[0]) > 10)


def logits_of(outputs: Sequence[Value], probabilities: bool | None) -> list[Value] | None:
    """Return the logits that the outputs are, or that `softmax` made them from, or else None."""
    if are_probabilities(outputs) if probabilities is None else probabilities:
        return [p.operands[0] for p in outputs] if _is_softmax(outputs) else None
    if all(a.op is ops.sigmoid for a in outputs):
        raise ValueError(
            "cross_entropy takes logits, but got sigmoid outputs. "
            "Give the model output='linear' or 'softmax', or use binary_cross_entropy."
        )
    return list(outputs)


def are_probabilities(outputs: Sequence[Value]) -> bool:
    """Say whether the outputs are at least 0 and add up to 1, and still do when the leaves are moved.

    >>> z = Value(0.0)
    >>> are_probabilities([z.sigmoid(), 1 - z.sigmoid()]), are_probabilities([z + 1, z * 1])
    (True, False)
    """
    if _is_softmax(outputs):
        return True
    if not _add_up(before := bulk.read(outputs)) or all(p.op is None for p in outputs):
        return False
    whole = ops.total(*outputs)
    leaves, nodes = leaves_and_nodes(whole)
    # Some leaves are constants of the formula, such as the Value(0) that a sum starts from. The total
    # hangs on them, so they stay put. The other leaves must then move the outputs, or nothing was learnt.
    with own_pass(whole, leaves, nodes):
        constants = {x for x in leaves if abs(x.grad) > 1e-9 and _could_be_constant(x, nodes[0].age)}
    movable = sorted((x for x in leaves if x not in constants), key=lambda x: x.age)
    for step in 0.25, -0.25:
        after = _moved(outputs, movable, nodes, step)
        change = max(abs(a - b) for a, b in zip(after, before))
        if not _add_up(after) or (constants and abs(sum(after) - sum(before)) >= change / 100):
            return False
    return True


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
    return abs(sum(numbers) - 1) <= 1e-3 and min(numbers) >= 0


def _moved(outputs: Sequence[Value], leaves: list[Value], nodes: list[Value], step: float) -> list[float]:
    """Return the outputs with each leaf moved by up to `step`, or by less if that makes an inf or a NaN."""
    for shrink in 1, 1e-1, 1e-2, 1e-4:
        numbers = {
            leaf: x + step * shrink * math.cos(k)
            for k, (leaf, x) in enumerate(zip(leaves, bulk.read(leaves)))
        }
        for node in nodes:
            given = [
                numbers.get(x, was) if isinstance(x, Value) else x
                for x, was in zip(node.operands, node.numbers)
            ]
            if isinstance(node.op, ClosureOp):  # It cannot be run again, so follow its slopes.
                moves = (
                    local * (numbers.get(x, was) - was) for (x, local), was in zip(node.edges(), node.numbers)
                )
                numbers[node] = node.data + sum(moves)
            else:
                numbers[node] = evaluate(node.op.forward, *given)
        moved = [numbers.get(p, was) for p, was in zip(outputs, bulk.read(outputs))]
        if math.isfinite(sum(moved)):
            break
    return moved
