"""A network written by hand, as in `sum(w * x for ...) + b`. If it reads two ways, it has no units."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from autograd import ops
from autograd.engine import Value

_SUMS = {ops.add, ops.total, ops.dot}

FactorPairs = list[Sequence[Any]]


def written_sums(order: Sequence[Value]) -> dict[Value, tuple[list[Value], list[Any], Value | None]]:
    """Return each unit's z with its weights, its inputs and its bias, or nothing if this is no network."""
    adding = [node for node in order if node.op in _SUMS]
    partial = {input for node in adding if node.op is not ops.dot for input in node.inputs}
    seen: set[Value] = set()
    sums = {z: terms for z in adding if z not in partial and (terms := _terms(z, seen))}
    if len(sums) < 3:
        return {}
    behind: dict[Any, Value] = {}  # the one sum that a node is a function of
    for node in order:
        if node in sums:
            behind[node] = node
        elif len(zs := {behind.get(x) for x in node.inputs if x.op}) == 1 and (z := zs.pop()) is not None:
            behind[node] = z
    factors = {z: {x for pair in products for x in pair} for z, (products, _) in sums.items()}
    layers = {frozenset(behind[x] for x in factors[z] if x in behind) for z in sums}

    # Which factor is the weight? Units that feed the same unit share their inputs, and no weights.
    inputs = {
        x for layer in layers for x, n in Counter(x for z in layer for x in factors[z]).items() if n > 1
    }
    units = {}
    neurons: dict[Value, object] = {}
    for z, (products, bias) in sums.items():
        weights, xs = [], []
        for left, right in products:
            is_left, is_right = (_is_leaf(x) and x not in inputs for x in (left, right))
            if is_left == is_right:
                return {}
            weights.append(left if is_left else right)
            xs.append(right if is_left else left)
        neuron = frozenset(weights), bias
        if len(neuron[0]) < len(weights) or any(neurons.setdefault(w, neuron) != neuron for w in weights):
            return {}
        units[z] = weights, xs, bias

    # Any sum of products looks like a unit. A network is a few of them, in layers, and not much else.
    covered = sum(2 * len(products) + 1 for products, _ in sums.values())
    is_network = len(set(neurons.values())) > 2 and max(map(len, layers)) > 1 and covered >= len(order) / 4
    return units if is_network else {}


def _is_leaf(x: Any) -> bool:
    return isinstance(x, Value) and x.op is None


def _terms(z: Value, seen: set[Value]) -> tuple[FactorPairs, Value | None] | None:
    """Return a sum's products, if each could be a weight times an input, and its one other leaf."""
    products: FactorPairs = []
    bias = None
    terms: list[Any] = [z]
    while terms:
        term = terms.pop()
        if not isinstance(term, Value):
            if term != 0:
                return None
        elif term.op is None and bias is None:
            bias = term
        elif term.op is ops.multiply:
            products.append(term.operands)
        elif term.op in _SUMS and term not in seen:
            seen.add(term)
            operands = term.operands
            n = len(operands) // 2 if term.op is ops.dot else 0
            products += zip(operands[:n], operands[n:])
            terms += operands[2 * n :][::-1]
        else:
            return None
    weighted = all(w is not x and (_is_leaf(w) or _is_leaf(x)) for w, x in products)
    return (products, bias) if products and weighted else None
