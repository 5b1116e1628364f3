"""Recognising a network's units in a bare graph, from its parameters' places or else from its shape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograd import ops
from autograd.engine import Value

_SUMS = {ops.add, ops.total, ops.dot}
_ACTIVATIONS = {
    *(ops.relu, ops.leaky_relu, ops.elu, ops.gelu, ops.silu, ops.softplus),
    *(ops.tanh, ops.sigmoid, ops.step, ops.sign, ops.sin),
}


@dataclass(eq=False, slots=True)
class Unit:
    """One use of a neuron: z = w·x + b and a = g(z). For a linear unit, `a` is `z`."""

    layer: int
    number: int
    z: Value
    a: Value
    weights: Sequence[Value]
    inputs: Sequence[Value | float]
    bias: Value


def find_units(order: Sequence[Value]) -> list[Unit]:
    """Return the units among these nodes, in the order that they were computed.

    Separately made Layers all claim to be layer 1, and separately made Neurons to be unit 1. So a
    unit's layer is at least its depth in the graph, and a layer whose numbers clash is numbered afresh.
    """
    if any(node.place for node in order):
        return _arrange(order, {node: unit for node in order if (unit := _placed_unit(node))})
    # Any sum of products looks like a unit. A network is a few of them, in layers, and not much else.
    found = _written_units(order)
    covered = sum(2 * len(unit.weights) + 1 for unit in found.values())
    if len({unit.bias for unit in found.values()}) < 3 or covered < len(order) / 4:
        return []
    units = _arrange(order, found)
    return units if any(unit.layer > 1 and len(unit.weights) > 1 for unit in units) else []


def _arrange(order: Sequence[Value], found: Mapping[Value, Unit]) -> list[Unit]:
    """Give each unit its layer, its number and its output."""
    if not found:
        return []
    units: list[Unit] = []
    sources = {x for unit in found.values() for x in unit.inputs}
    depth: dict[Value, int] = {}
    owner: dict[Value, Unit] = {}  # for each node that depends on one unit's z and on no other's
    for node in order:
        if node.op is None:
            continue
        fed = [input for input in node.inputs if input in depth]
        if fed:
            depth[node] = max(map(depth.__getitem__, fed))
        if unit := found.get(node):
            depth[node] = unit.layer = max(unit.layer, depth.get(node, 0) + 1)
            owner[node] = unit
            units.append(unit)
            for input in unit.inputs:  # Whatever the activation was, the next layer takes its result.
                if isinstance(input, Value) and input in owner:
                    owner[input].a = input
        elif (
            fed
            and (unit := owner.get(fed[0]))
            and all(owner.get(x) is unit if x in depth else x not in sources for x in node.inputs)
        ):
            owner[node] = unit
            first = unit.a is unit.z is node.operands[0] and is_activation(node)
            if first or (unit.a is not unit.z and {*fed} == {unit.a, unit.z}):  # as in z × sigmoid(z)
                unit.a = node
    _renumber(units)
    return units


def _placed_unit(node: Value) -> Unit | None:
    if node.op is not ops.dot:
        return None
    *factors, bias = node.operands
    if not isinstance(bias, Value) or bias.place is None or bias.place[2] != 0:
        return None
    n = len(factors) // 2
    weights = [w for w in factors[:n] if isinstance(w, Value)]
    return Unit(*bias.place[:2], node, node, weights, factors[n:], bias) if len(weights) == n else None


def _written_units(order: Sequence[Value]) -> dict[Value, Unit]:
    """Return the units that were written out by hand, as in `sum(w * x for ...) + b`."""
    sums = [node for node in order if node.op in _SUMS]
    partial = {input for node in sums if node.op is not ops.dot for input in node.inputs}
    seen: set[Value] = set()
    units = {z: unit for z in sums if z not in partial and (unit := _written_unit(z, seen))}
    # x * w was read the wrong way round if its "weight" also serves another neuron.
    neuron = {unit.weights[0]: unit.bias for unit in units.values()}
    shared = {unit.weights[0] for unit in units.values() if neuron[unit.weights[0]] is not unit.bias}
    for unit in units.values():
        leaves = [x for x in unit.inputs if isinstance(x, Value) and x.op is None]
        if unit.weights[0] in shared and len(leaves) == len(unit.inputs):
            unit.weights, unit.inputs = leaves, unit.weights
    return units


def _written_unit(z: Value, seen: set[Value]) -> Unit | None:
    pairs: list[Sequence[Value | float]] = []
    biases: list[Value] = []
    terms: list[Value | float] = [z]
    while terms:
        term = terms.pop()
        if not isinstance(term, Value):
            if term != 0:
                return None
        elif term.op is None:
            biases.append(term)
        elif term.op is ops.multiply:
            pairs.append(term.operands)
        elif term.op in _SUMS and term not in seen and len(biases) < 2:
            seen.add(term)
            operands = term.operands
            n = len(operands) // 2 if term.op is ops.dot else 0
            pairs += zip(operands[:n], operands[n:])
            terms += operands[2 * n :][::-1]
        else:
            return None
    weights, inputs = [], []
    for left, right in pairs:
        w, x = (left, right) if isinstance(left, Value) and left.op is None else (right, left)
        if not isinstance(w, Value) or w.op is not None:
            return None
        weights.append(w)
        inputs.append(x)
    return Unit(1, 1, z, z, weights, inputs, biases[0]) if weights and len(biases) == 1 else None


def is_activation(node: Value) -> bool:
    """Say whether the node's op is an activation, or could be one of the user's own."""
    if node.op is None:
        return False
    return node.op in _ACTIVATIONS or (len(node.operands) == 1 and node.op.name not in ops.TABLE)


def _renumber(units: Sequence[Unit]) -> None:
    layers: dict[int, dict[Value, int]] = {}
    for unit in units:
        layers.setdefault(unit.layer, {})[unit.bias] = unit.number
    for layer, numbers in layers.items():
        if len(set(numbers.values())) < len(numbers):
            layers[layer] = {bias: j for j, bias in enumerate(numbers, 1)}
    for unit in units:
        unit.number = layers[unit.layer][unit.bias]
