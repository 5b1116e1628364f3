"""The size of a step on a page or a slide: one edge, all of a node's edges, or a whole layer."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from autograd.engine import Value
from autograd.views.names.units import find_units


class Group(NamedTuple):
    """Inner nodes that follow each other in the order, and are taken in one step."""

    nodes: list[Value]
    layer: int = 0  # or 0, for what lies past the layers


def check_step_size(by: str) -> str:
    """Return `by`, or raise ValueError if it is not the size of a step."""
    if by not in ("edge", "node", "layer"):
        raise ValueError(f'by is "edge", "node" or "layer", but got {by!r:.60}.')
    return by


def group_nodes(order: Sequence[Value], by: str) -> list[Group]:
    """Return the steps of the forward pass. Unless it goes by edge, the backward pass reverses them."""
    inner = [node for node in order if node.op is not None]
    if by != "layer":
        return [Group([node]) for node in inner]
    units = find_units(order)
    if not units:
        raise ValueError("by='layer' needs a network, and this graph has no units. Use by='node'.")
    layers = {node: unit.layer for unit in units for node in (unit.z, unit.a)}
    for node in reversed(inner):  # Any other node goes with the last one that uses it.
        layer = layers.setdefault(node, 0)
        for input in node.inputs:
            layers.setdefault(input, layer)
    return [Group(list(nodes), layer) for layer, nodes in groupby(inner, layers.__getitem__)]
