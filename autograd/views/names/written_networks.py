"""Finding the weighted sums of a network that was written by hand, as in `sum(w * x for ...) + b`.

Such a graph has none of the marks that `nn` leaves, so units.py asks here. A graph that could be read in
two ways has no units, and is then drawn as plain ops.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from typing import TypeGuard

from autograd import ops
from autograd.engine import Value

_SUMS = {ops.add, ops.total, ops.dot}

Operand = Value | float
FactorPairs = list[Sequence[Operand]]  # the two factors of each product in a sum

_FEWEST_NEURONS = 3  # two that feed a third


def written_sums(order: Sequence[Value]) -> dict[Value, tuple[list[Value], list[Operand], Value | None]]:
    """Return each unit's z with its weights, its inputs and its bias, or nothing if this is no network."""
    sums = _sums_of_products(order)
    if len(sums) < _FEWEST_NEURONS:
        return {}
    behind = _sum_behind(order, sums)
    factors = {z: {x for pair in products for x in pair} for z, (products, _) in sums.items()}
    # The sums that feed one sum are a layer.
    layers = {frozenset(behind[x] for x in factors[z] if x in behind) for z in sums}

    # Which factor is the weight? Units that feed the same unit share their inputs, and no weights.
    shared: set[Operand] = set()
    for layer in layers:
        uses = Counter(x for z in layer for x in factors[z])
        shared.update(x for x in uses if uses[x] > 1)

    units = {}
    neuron_of: dict[Value, tuple[frozenset[Value], Value | None]] = {}  # for each weight
    for z, (products, bias) in sums.items():
        weights = []
        inputs = []
        for left, right in products:
            candidates = [x for x in (left, right) if _is_leaf(x) and x not in shared]
            if len(candidates) != 1:
                return {}
            weights.append(candidates[0])
            inputs.append(right if candidates[0] is left else left)
        # A weight belongs to one neuron, which uses it once.
        neuron = frozenset(weights), bias
        is_repeated = len(set(weights)) < len(weights)
        if is_repeated or any(neuron_of.setdefault(w, neuron) != neuron for w in weights):
            return {}
        units[z] = weights, inputs, bias

    # Any sum of products looks like a unit. A network is a few of them, in layers, and not much else.
    has_layers = len(set(neuron_of.values())) >= _FEWEST_NEURONS and max(map(len, layers)) > 1
    nodes_in_units = sum(2 * len(products) + 1 for products, _ in sums.values())
    return units if has_layers and nodes_in_units >= len(order) / 4 else {}


def _sums_of_products(order: Sequence[Value]) -> dict[Value, tuple[FactorPairs, Value | None]]:
    """Return each node that ends a sum of products, with what `_terms` finds in it."""
    adding = [node for node in order if node.op in _SUMS]
    subtotals = {input for node in adding if node.op is not ops.dot for input in node.inputs}
    seen: set[Value] = set()
    found = {z: _terms(z, seen) for z in adding if z not in subtotals}
    return {z: terms for z, terms in found.items() if terms}


def _sum_behind(order: Sequence[Value], sums: Container[Value]) -> dict[Operand, Value]:
    """For each node that is a function of just one of the `sums`, as its activation is, return that sum."""
    behind: dict[Operand, Value] = {}
    for node in order:
        if node in sums:
            behind[node] = node
            continue
        zs = [behind.get(x) for x in node.inputs if x.op]
        if len(set(zs)) == 1 and zs[0] is not None:
            behind[node] = zs[0]
    return behind


def _is_leaf(x: Operand) -> TypeGuard[Value]:
    return isinstance(x, Value) and x.op is None


def _terms(z: Value, seen: set[Value]) -> tuple[FactorPairs, Value | None] | None:
    """Return a sum's products, if each could be a weight times an input, and its one other leaf."""
    products: FactorPairs = []
    bias = None
    terms: list[Operand] = [z]
    while terms:
        term = terms.pop()
        if not isinstance(term, Value):
            if term != 0:  # Python's `sum` starts from 0.
                return None
        elif term.op is None and bias is None:
            bias = term
        elif term.op is ops.multiply:
            products.append(term.operands)
        elif term.op in _SUMS and term not in seen:
            seen.add(term)
            operands = term.operands
            # A dot's operands are n weights, n inputs and a bias. All of another sum's are terms.
            n = len(operands) // 2 if term.op is ops.dot else 0
            products += zip(operands[:n], operands[n:])
            terms += operands[2 * n :][::-1]
        else:
            return None
    weighted = all(w is not x and (_is_leaf(w) or _is_leaf(x)) for w, x in products)
    return (products, bias) if products and weighted else None
