"""Scheduling: the forward and backward passes as lists of instructions on node numbers.

Like work is grouped into runs, level by level. Node i's gradient has the number `len(graph.kind) + i`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.compiler.passes.graph import NOTHING, ONE, PICKED, Graph, Ids, Mask
from autograd.compiler.passes.sums import Terms, follow
from autograd.compiler.runtime.machine import CHAIN, KERNEL_OPS, MULADD, PICK, SUM

#: A step is a row of (level, instruction, out, a, b, c).
LEVEL, INSTRUCTION, OUT, A, B, C = range(6)

#: From this many terms on, a scalar sum is kept in a register.
LONG_SUM = 8


def steps(
    level: Any, instruction: Any, out: Any, a: Any = NOTHING, b: Any = NOTHING, c: Any = NOTHING
) -> Ids:
    """Return steps from their columns. All but `out` may be a single number."""
    rows = np.empty((len(out), 6), np.int64)
    for column, entries in enumerate((level, instruction, out, a, b, c)):
        rows[:, column] = entries
    return rows


def forward(
    graph: Graph, terms: Terms, wanted: Mask, started: Mask | None = None, scalar: bool = True
) -> Ids:
    """Return the steps that compute the wanted nodes. Those `started` hold part of their sum already."""
    nodes = np.flatnonzero(wanted & ((graph.kind < len(KERNEL_OPS)) | (graph.kind == PICKED)))
    first, last = (np.cumsum(graph.arity) - graph.arity)[nodes], graph.arity[nodes] - 1
    instruction = graph.kind[nodes]
    picks = instruction == PICKED
    instruction[picks], last[picks] = PICK, 1
    operands = (graph.operands[first + np.minimum(i, last)] for i in range(3))
    own = steps(graph.level[nodes], instruction, nodes, *operands)

    node, a, b = terms = terms.only(wanted[terms.node])
    rank, count = terms.ranks(), np.bincount(node)[node]
    opens = rank == 0 if started is None else (rank == 0) & ~started[node]
    # Start from a lone term where there is one to start from: p·q + r is then a single step.
    swapped = np.flatnonzero(opens & (count > 1) & (b != ONE) & (np.roll(b, -1) == ONE))
    for column in a, b:
        column[swapped], column[swapped + 1] = column[swapped + 1], column[swapped]
    lone = opens & (count > 1) & (b == ONE)
    c = np.where(opens, NOTHING, np.where(np.roll(lone, 1), np.roll(a, 1), node))
    is_long = scalar & (count >= LONG_SUM)
    summed = steps(graph.level[node], np.where(is_long, SUM, MULADD), node, a, b, c)[~lone]

    rows = np.concatenate([own, summed])
    turn = np.concatenate([np.zeros(len(own), np.int64), np.where(is_long, 0, rank)[~lone]])
    return rows[np.lexsort((turn, rows[:, INSTRUCTION], rows[:, LEVEL]))]


def all_edges(graph: Graph, terms: Terms) -> Ids:
    """Return every (node, input, local, instruction or 0) along which a gradient may pass."""
    node, a, b = terms.only(graph.active[terms.node])
    both = np.stack([node, a, b, 0 * node, node, b, a, 0 * node], axis=1).reshape(-1, 4)
    return np.concatenate([both[graph.active[both[:, 1]]], graph.edges])


def backward(graph: Graph, edges: Ids, started: Mask, sources: Mask) -> tuple[Ids, Ids]:
    """Return the steps that pass gradients along these edges, and where each node's gradient then is.

    A gradient that is `started` is added to. Any other is set by its first edge, so nothing needs
    clearing. `sources` get their gradients from somewhere else.
    """
    size = len(graph.kind)
    node, input, local, special = edges.T
    writers = np.bincount(input, minlength=size)
    home = size + np.arange(size)
    unreached = (writers == 0) & ~started & ~sources
    home[unreached] = NOTHING
    # The plain instruction is enough unless some node may go unreached.
    plain = CHAIN if special.any() or graph.lists or unreached[node].any() else MULADD

    # An input whose only edge has a local derivative of 1 shares its user's gradient.
    shares = (local == ONE) & (special == 0) & (writers[input] == 1) & ~started[input]
    parent = np.arange(size)
    parent[input[shares]] = node[shares]
    home = home[follow(parent)]

    node, input, local, special = edges[~shares].T
    rows = steps(
        -graph.level[node], np.where(special, special, plain), home[input], home[node], local, home[input]
    )
    order = np.lexsort((rows[:, INSTRUCTION], rows[:, LEVEL]))
    rows, input = rows[order], input[order]
    first = np.empty(size, np.int64)
    first[input[::-1]] = np.arange(len(input))[::-1]
    rows[(first[input] == np.arange(len(input))) & ~started[input], C] = NOTHING
    return rows, home


def runs(rows: Ids, offset: int = 0) -> Ids:
    """Return (instruction, first, count) for each stretch of steps with one instruction."""
    instruction, out = rows[:, INSTRUCTION], rows[:, OUT]
    starts = np.ones(len(rows), bool)
    starts[1:] = (instruction[1:] != instruction[:-1]) | ((instruction[1:] == SUM) & (out[1:] != out[:-1]))
    first = np.flatnonzero(starts)
    return np.stack([instruction[first], first + offset, np.diff(first, append=len(rows))], axis=1)
