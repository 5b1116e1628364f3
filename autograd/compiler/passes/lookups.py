"""The steps of `pick`: a gather on the way forward, and a scatter on the way back.

A pick's operands are its index, a constant that says where its list is described, and the items.
It has no edges, as its gradient goes to a different item for each example. kernels/lookups.py runs the steps.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.machine import MULADD, SCATTER
from autograd.compiler.passes.graph import NOTHING, ONE, PER_EXAMPLE, PICKED, Graph, Ids, Mask
from autograd.compiler.passes.steps import in_level_order, steps


def receivers(graph: Graph) -> Mask:
    """Mark the items that a pick may pass a gradient to."""
    mask = np.zeros(len(graph.kind), bool)
    for items in graph.lists:
        mask[items] = True
    return mask & graph.active


def clearing(gradients: Ids) -> Ids:
    """Return the steps that mark these gradients as unreached, before any other step."""
    below_every_level = -2 * PER_EXAMPLE
    return steps(below_every_level, MULADD, gradients, NOTHING, ONE, NOTHING)


def with_scatters(graph: Graph, backward: Ids, grad_of: Ids, wanted: Mask) -> Ids:
    """Return the backward steps, with those of the wanted picks among them."""
    nodes = np.flatnonzero(wanted & graph.active & (graph.kind == PICKED))
    if not len(nodes):
        return backward
    first = graph.first_operands()[nodes]
    index = graph.operands[first]
    place = graph.operands[first + 1]
    return in_level_order(backward, steps(-graph.level[nodes], SCATTER, grad_of[nodes], index, place))


def descriptions(graph: Graph, address: Ids) -> NDArray[np.int32]:
    """Describe each list: its length, whether it varies, its items' addresses, and their gradients' or −1."""
    parts = [np.zeros(0, np.int64)]
    for items in graph.lists:
        gradients = np.where(graph.active[items], address[len(graph.kind) + items], -1)
        varies = graph.level[items].max() >= PER_EXAMPLE
        parts += [np.array([len(items), varies]), address[items], gradients]
    return np.concatenate(parts).astype(np.int32)
