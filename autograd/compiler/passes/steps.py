"""Scheduling: the forward and backward passes as lists of instructions on node numbers.

Like work is grouped into runs, level by level. Node i's gradient has the number `len(graph.kind) + i`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.compiler.machine import CHAIN, FUSED_CHAIN, KERNEL_OPS, MULADD, PICK, SUM
from autograd.compiler.passes.graph import NOTHING, ONE, PER_EXAMPLE, PICKED, ZERO, Graph, Ids, Mask
from autograd.compiler.passes.sums import Terms, follow

#: A step is a row of (level, turn, instruction, out, a, b, c). The terms of one sum take turns.
LEVEL, TURN, INSTRUCTION, OUT, A, B, C = range(7)

#: From this many terms on, a sum is kept in a register: on single numbers, and on lanes.
LONG_SUM, LONG_SUM_OF_LANES = 8, 3

#: The edges that pass on whatever reaches them.
_OPEN = [0, *(instruction for op, instruction in FUSED_CHAIN.items() if not op.selects)]


def steps(
    level: Any,
    instruction: Any,
    out: Any,
    a: Any = NOTHING,
    b: Any = NOTHING,
    c: Any = NOTHING,
    turn: Any = 0,
) -> Ids:
    """Return steps from their columns. All but `out` may be a single number."""
    rows = np.empty((len(out), 7), np.int64)
    for column, entries in enumerate((level, turn, instruction, out, a, b, c)):
        rows[:, column] = entries
    return rows


def _in_order(rows: Ids) -> Ids:
    return np.lexsort((rows[:, TURN], rows[:, INSTRUCTION], rows[:, LEVEL]))


def forward(
    graph: Graph, terms: Terms, wanted: Mask, started: Mask | None = None, long: int = LONG_SUM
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
    is_long = count >= long
    turn = np.where(is_long, 0, rank)
    summed = steps(graph.level[node], np.where(is_long, SUM, MULADD), node, a, b, c, turn)[~lone]
    rows = np.concatenate([own, summed])
    return rows[_in_order(rows)]


def all_edges(graph: Graph, terms: Terms) -> Ids:
    """Return every (node, input, local, instruction or 0) along which a gradient may pass."""
    node, a, b = terms.only(graph.active[terms.node])
    both = np.stack([node, a, b, 0 * node, node, b, a, 0 * node], axis=1).reshape(-1, 4)
    return np.concatenate([both[graph.active[both[:, 1]]], graph.edges])


def _surely_reached(graph: Graph, edges: Ids, sources: Mask) -> Mask:
    """Mark the nodes that get a gradient whatever the numbers are: no choice lies on some path to them."""
    sure = (sources & (graph.level >= PER_EXAMPLE)).tolist()
    edges = edges[np.isin(edges[:, 3], _OPEN)]
    for node, input in zip(*edges[np.argsort(-graph.level[edges[:, 0]]), :2].T.tolist()):
        if sure[node]:
            sure[input] = True
    return np.array(sure)


def backward(
    graph: Graph, edges: Ids, started: Mask, sources: Mask, pinned: Any = False, long: int = LONG_SUM
) -> tuple[Ids, Ids]:
    """Return the steps that pass gradients along these edges, and where each node's gradient then is.

    Each gradient is a sum over the node's users, taken just before its own level. One that is `started`
    is added to. Any other is set by its first edge, so nothing needs clearing. `sources` get their
    gradients from somewhere else. A `pinned` node's gradient must be in the node's own place.
    """
    size = len(graph.kind)
    node, input, local, special = edges.T
    writers = np.bincount(input, minlength=size)
    home = size + np.arange(size)
    unreached = (writers == 0) & ~started & ~sources
    home[unreached & ~np.asarray(pinned)] = NOTHING
    has_doubts = special.any() or graph.lists or unreached[node].any()
    sure = _surely_reached(graph, edges, sources) if has_doubts else np.ones(size, bool)

    # An input whose only edge has a local derivative of 1 shares its user's gradient.
    shares = (local == ONE) & (special == 0) & (writers[input] == 1) & ~(started | pinned)[input]
    parent = np.arange(size)
    parent[input[shares]] = node[shares]
    home = home[follow(parent)]

    # The gradient that is ready last is added last, so that the others do not wait for it.
    edges = edges[~shares]
    node, input, local, special = edges[np.lexsort((-graph.level[edges[:, 0]], edges[:, 1]))].T
    plain = (special == 0) & sure[node]
    is_long = plain & (np.bincount(input[plain], minlength=size)[input] >= long)
    instruction = np.select([is_long, plain, special == 0], [SUM, MULADD, CHAIN], special)
    turn = np.where(is_long, 0, Terms(input, node, local).ranks())
    rows = steps(-graph.level[input] - 1, instruction, home[input], home[node], local, home[input], turn)
    order = _in_order(rows)
    rows, input = rows[order], input[order]
    first = np.empty(size, np.int64)
    first[input[::-1]] = np.arange(len(input))[::-1]
    opens = (first[input] == np.arange(len(input))) & ~started[input]
    rows[opens, C] = np.where(sure[input[opens]], ZERO, NOTHING)  # A sum from +0 never looks unreached.
    return rows, home


def runs(rows: Any, offset: int = 0) -> Ids:
    """Return (instruction, first, count) for each stretch of steps with one instruction."""
    instruction, out = rows[:, INSTRUCTION], rows[:, OUT]
    starts = np.ones(len(rows), bool)
    starts[1:] = (instruction[1:] != instruction[:-1]) | ((instruction[1:] == SUM) & (out[1:] != out[:-1]))
    first = np.flatnonzero(starts)
    return np.stack([instruction[first], first + offset, np.diff(first, append=len(rows))], axis=1)
