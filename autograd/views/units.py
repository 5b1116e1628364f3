"""Recognising a network's units in a bare graph, from the places that its parameters carry."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from autograd import ops
from autograd.engine import Value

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
    if not any(node.place for node in order):
        return []
    units: list[Unit] = []
    depth: dict[Value, int] = {}
    owner: dict[Value, Unit] = {}  # for each node that depends on one unit's z and on no other's
    for node in order:
        if node.op is None:
            continue
        fed = [input for input in node.inputs if input in depth]
        if fed:
            depth[node] = max(map(depth.__getitem__, fed))
        if unit := _as_unit(node):
            depth[node] = unit.layer = max(unit.layer, depth.get(node, 0) + 1)
            owner[node] = unit
            units.append(unit)
            for input in fed:  # Whatever the activation was, its result is what the next layer takes.
                if input in owner:
                    owner[input].a = input
        elif fed and (unit := owner.get(fed[0])) and all(owner.get(input) is unit for input in fed):
            owner[node] = unit
            if unit.a is unit.z is node.operands[0] and _is_activation(node):
                unit.a = node
    _renumber(units)
    return units


def _as_unit(node: Value) -> Unit | None:
    if node.op is not ops.dot:
        return None
    *factors, bias = node.operands
    if not isinstance(bias, Value) or bias.place is None or bias.place[2] != 0:
        return None
    n = len(factors) // 2
    weights = [w for w in factors[:n] if isinstance(w, Value)]
    return Unit(*bias.place[:2], node, node, weights, factors[n:], bias) if len(weights) == n else None


def _is_activation(node: Value) -> bool:
    assert node.op is not None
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
