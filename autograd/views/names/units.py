"""A network's units in a graph, and their layers. Every view asks `find_units` what a unit is.

A unit is one use of a neuron: a weighted sum z, and the output a that is computed from it. `nn` tells us its
own, by each parameter's `place` and by `a.z`. written_networks.py finds the sums of one written by hand.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from autograd import ops
from autograd.engine import Value
from autograd.views.names.written_networks import written_sums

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
    bias: Value | None
    part: int = 0  # which of the Layers that stand side by side in its layer; lone neurons are part 0

    @property
    def neuron(self) -> Value | None:
        """What all the uses of one neuron have in common."""
        # In a network written by hand, the bias may be missing, or serve a whole layer.
        return self.bias if self.bias is not None and self.bias.place else self.weights[0]


def find_units(order: Sequence[Value]) -> list[Unit]:
    """Return the units among these nodes, in the order that they were computed.

    Separately made Layers all claim to be layer 1, and separately made Neurons to be unit 1. So a
    neuron's layer is past those that feed its first use, and numbers that clash are given afresh.
    """
    if any(node.place for node in order):
        units = [unit for unit in map(_placed_unit, order) if unit]
    else:
        units = [Unit(1, 1, z, z, *parts) for z, parts in written_sums(order).items()]
    if units:
        _find_layers_and_outputs(order, units)
        _renumber(units)
    return units


def by_layer(units: Iterable[Unit], apart: bool = True) -> dict[tuple[int, int, int], list[Unit]]:
    """Return the units of each use of each layer, in the order that they ran.

    A key is the layer, its part, and which use this is, from 1. Layers that stand side by side count as
    one, part 0, unless they are kept `apart`.
    """
    groups: dict[tuple[int, int, int], list[Unit]] = {}
    uses: Counter[Value | None] = Counter()
    for unit in sorted(units, key=lambda unit: unit.z.age):
        uses[unit.neuron] += 1
        part = unit.part if apart else 0
        groups.setdefault((unit.layer, part, uses[unit.neuron]), []).append(unit)
    return groups


def _placed_unit(node: Value) -> Unit | None:
    """Return the unit whose z this is, if it is the weighted sum of one of `nn`'s neurons."""
    if node.op is not ops.dot:
        return None
    *factors, bias = node.operands
    # A place is (layer, unit, input), and a bias is input 0.
    if not isinstance(bias, Value) or bias.place is None or bias.place[2] != 0:
        return None
    n = len(factors) // 2
    weights = [w for w in factors[:n] if isinstance(w, Value)]
    return Unit(*bias.place[:2], node, node, weights, factors[n:], bias) if len(weights) == n else None


def _find_layers_and_outputs(order: Sequence[Value], units: Sequence[Unit]) -> None:
    """Set each unit's `layer`, and its output `a`, which until now is its z."""
    unit_at = {unit.z: unit for unit in units}
    marked_output = {node.z: node for node in order if isinstance(getattr(node, "z", None), Value)}
    unit_inputs = {x for unit in units for x in unit.inputs}
    layers: dict[Value | None, int] = {}  # of each neuron
    depth: dict[Value, int] = {}  # the last layer behind each node
    # Where `nn` marked no output, any node that is a function of one unit's z alone could be the output.
    owner: dict[Value, Unit] = {}
    for node in order:
        fed = [input for input in node.inputs if input in depth]
        if fed:
            depth[node] = max(map(depth.__getitem__, fed))
        if node in unit_at:
            unit = unit_at[node]
            unit.layer = layers.setdefault(unit.neuron, max(unit.layer, depth.get(node, 0) + 1))
            depth[node] = max(unit.layer, depth.get(node, 0))
            if node in marked_output:
                unit.a = marked_output[node]
            else:
                owner[node] = unit
            for input in unit.inputs:  # Whatever the activation was, the next layer takes its result.
                if isinstance(input, Value) and input in owner:
                    owner[input].a = input
        elif fed and fed[0] in owner:
            unit = owner[fed[0]]
            # Its other inputs may be constants, but neither another unit's nodes nor the network's data.
            if all(owner.get(x) is unit if x in depth else x not in unit_inputs for x in node.inputs):
                owner[node] = unit
                if unit.a is unit.z and node.operands[0] is unit.z and is_activation(node):
                    unit.a = node


def is_activation(node: Value) -> bool:
    """Say whether the node's op is an activation, or could be one of the user's own."""
    if node.op is None:
        return False
    return node.op in _ACTIVATIONS or (len(node.operands) == 1 and node.op.name not in ops.TABLE)


def _renumber(units: Sequence[Unit]) -> None:
    """Number a layer's neurons afresh if two have one number, and give each its `part` of the layer."""
    layers: dict[int, dict[Value | None, int]] = {}
    for unit in units:
        layers.setdefault(unit.layer, {})[unit.neuron] = unit.number
    renumbered: dict[Value | None, tuple[int, int]] = {}
    for numbers in layers.values():
        if len(set(numbers.values())) == len(numbers):
            renumbered |= {neuron: (number, 0) for neuron, number in numbers.items()}
            continue
        parts = [1]
        for before, number in pairwise(numbers.values()):
            # A Layer's numbers rise, so the next Layer begins where they do not.
            parts.append(parts[-1] if number > before else parts[-1] + 1)
        sizes = Counter(parts)
        for number, (neuron, part) in enumerate(zip(numbers, parts), 1):
            renumbered[neuron] = number, part if sizes[part] > 1 else 0
    for unit in units:
        unit.number, unit.part = renumbered[unit.neuron]


# A loss goes back from a probability to its logit z to stay exact, and the views have to say so.


def logit_behind(p: Value) -> Value | None:
    """Return z, if p is σ(z) or z's share of a softmax."""
    z = p.operands[0] if p.op in (ops.sigmoid, ops.share) else None
    return z if isinstance(z, Value) else None


def logits_in(order: Iterable[Value]) -> dict[Value, str]:
    """Return the nodes that go into a "softmax", or into the "sigmoid" that is inside a loss."""
    found = {}
    for node in order:
        if node.op is ops.largest:  # A softmax begins by subtracting the largest of its logits.
            found.update(dict.fromkeys(node.inputs, "softmax"))
        elif node.op in (ops.cross_entropy, ops.bce_of_logit):  # Their targets follow their logits.
            kind = "softmax" if node.op is ops.cross_entropy else "sigmoid"
            found.update({z: kind for z in node.operands[: len(node.operands) // 2] if isinstance(z, Value)})
    return found
