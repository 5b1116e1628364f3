"""Scheduling: the forward and backward passes as lists of instructions on node numbers.

Like work is grouped into runs, level by level. Node i's gradient has the number `len(graph.kind) + i`.
layout/ later replaces these numbers with addresses. machine.py describes the instructions.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from autograd.compiler.machine import CHAIN, FUSED_CHAIN, KERNEL_OPS, MULADD, PICK, SUM
from autograd.compiler.passes.graph import NOTHING, ONE, PICKED, ZERO, Graph, Ids, Mask
from autograd.compiler.passes.sums import Terms, follow

#: A step is a row of (level, turn, instruction, out, a, b, c). Steps run in order of level. A short sum
#: takes a step for each term, and a step's turn is that term's place in its sum.
LEVEL, TURN, INSTRUCTION, OUT, A, B, C = range(7)

#: From this many terms on, a sum is kept in a register: on single numbers, and on lanes.
LONG_SUM = 8
LONG_SUM_OF_LANES = 3

#: The instructions of the edges that never block a gradient. An ordinary edge has 0.
_OPEN = [0, *(instruction for op, instruction in FUSED_CHAIN.items() if not op.selects)]


def steps(
    level: ArrayLike,
    instruction: ArrayLike,
    out: Ids | list[int],
    a: ArrayLike = NOTHING,
    b: ArrayLike = NOTHING,
    c: ArrayLike = NOTHING,
    turn: ArrayLike = 0,
) -> Ids:
    """Return steps from their columns. All but `out` may be a single number."""
    rows = np.empty((len(out), 7), np.int64)
    for column, entries in enumerate((level, turn, instruction, out, a, b, c)):
        rows[:, column] = entries
    return rows


def no_steps() -> Ids:
    return steps(0, 0, [])


def in_level_order(*parts: Ids) -> Ids:
    """Join lists of steps. Within a level, those of an earlier list come first."""
    rows = np.concatenate(parts)
    return rows[np.argsort(rows[:, LEVEL], kind="stable")]


def _in_order(rows: Ids) -> Ids:
    return np.lexsort((rows[:, TURN], rows[:, INSTRUCTION], rows[:, LEVEL]))


def _op_steps(graph: Graph, wanted: Mask) -> Ids:
    """Return a step for each wanted node that is not linear."""
    nodes = np.flatnonzero(wanted & ((graph.kind < len(KERNEL_OPS)) | (graph.kind == PICKED)))
    first = graph.first_operands()[nodes]
    last = graph.arity[nodes] - 1
    instruction = graph.kind[nodes]
    picks = instruction == PICKED
    instruction[picks] = PICK
    last[picks] = 1  # A pick's step names only its index and its list.
    # An op with fewer than three operands repeats its last one.
    operands = (graph.operands[first + np.minimum(i, last)] for i in range(3))
    return steps(graph.level[nodes], instruction, nodes, *operands)


def forward(
    graph: Graph, terms: Terms, wanted: Mask, started: Mask | None = None, long: int = LONG_SUM
) -> Ids:
    """Return the steps that compute the wanted nodes. Those `started` hold part of their sum already."""
    terms = terms.only(wanted[terms.node])
    node, a, b = terms
    rank = terms.ranks()
    count = np.bincount(node)[node]
    opens = rank == 0  # whether the term sets its node, where the others add to it
    if started is not None:
        opens &= ~started[node]

    # A first term with b = 1 needs no step, as it can be the c of the next: r + p·q is a single step.
    # So where only the second term is of that kind, the two change places.
    next_b = np.roll(b, -1)
    swapped = np.flatnonzero(opens & (count > 1) & (b != ONE) & (next_b == ONE))
    for column in a, b:
        firsts = column[swapped]
        column[swapped] = column[swapped + 1]
        column[swapped + 1] = firsts
    needs_no_step = opens & (count > 1) & (b == ONE)
    sum_so_far = np.where(np.roll(needs_no_step, 1), np.roll(a, 1), node)
    c = np.where(opens, NOTHING, sum_so_far)

    is_long = count >= long
    turn = np.where(is_long, 0, rank)
    summed = steps(graph.level[node], np.where(is_long, SUM, MULADD), node, a, b, c, turn)
    rows = np.concatenate([_op_steps(graph, wanted), summed[~needs_no_step]])
    return rows[_in_order(rows)]


def all_edges(graph: Graph, terms: Terms) -> Ids:
    """Return every (node, input, local, instruction or 0) along which a gradient may pass."""
    node, a, b = terms.only(graph.active[terms.node])
    # A term a·b has two edges: to a with the local derivative b, and to b with a.
    ordinary = np.zeros_like(node)
    both = np.stack([node, a, b, ordinary, node, b, a, ordinary], axis=1).reshape(-1, 4)
    return np.concatenate([both[graph.active[both[:, 1]]], graph.edges])


def _surely_reached(graph: Graph, edges: Ids, sources: Mask) -> Mask:
    """Mark the nodes that get a gradient whatever the numbers are: no choice lies on some path to them."""
    sure = (sources & graph.varies()).tolist()
    edges = edges[np.isin(edges[:, 3], _OPEN)]
    from_the_root = edges[np.argsort(-graph.level[edges[:, 0]])]
    for node, input in zip(from_the_root[:, 0].tolist(), from_the_root[:, 1].tolist()):
        if sure[node]:
            sure[input] = True
    return np.array(sure)


def backward(
    graph: Graph, edges: Ids, started: Mask, sources: Mask, pinned: Mask | bool = False, long: int = LONG_SUM
) -> tuple[Ids, Ids]:
    """Return the steps that pass gradients along these edges, and where each node's gradient then is.

    Each gradient is a sum over the node's users, taken just before its own level. One that is `started`
    is added to. Any other is set by its first edge, so nothing needs clearing. `sources` get their
    gradients from somewhere else.

    The second result, `grad_of`, gives the number of each node's gradient. That is usually `size + node`,
    but may be another node's gradient that is always equal to it, or NOTHING. A `pinned` node keeps its own.
    """
    size = len(graph.kind)
    node, input, local, own_instruction = edges.T
    writers = np.bincount(input, minlength=size)
    grad_of = size + np.arange(size)
    unreached = (writers == 0) & ~started & ~sources
    grad_of[unreached & ~np.asarray(pinned)] = NOTHING
    # A gradient can fail to arrive only through an op that selects, a pick, or a user that gets none.
    may_be_blocked = own_instruction.any() or graph.lists or unreached[node].any()
    sure = _surely_reached(graph, edges, sources) if may_be_blocked else np.ones(size, bool)

    # An input whose only edge has a local derivative of 1 shares its user's gradient.
    shares = (local == ONE) & (own_instruction == 0) & (writers[input] == 1) & ~(started | pinned)[input]
    parent = np.arange(size)
    parent[input[shares]] = node[shares]
    grad_of = grad_of[follow(parent)]

    # The gradient that is ready last is added last, so that the others do not wait for it.
    edges = edges[~shares]
    node, input, local, own_instruction = edges[np.lexsort((-graph.level[edges[:, 0]], edges[:, 1]))].T
    # A gradient that is sure to arrive needs no test of whether it did, so it is simply multiplied and added.
    plain = (own_instruction == 0) & sure[node]
    is_long = plain & (np.bincount(input[plain], minlength=size)[input] >= long)
    instruction = np.select([is_long, plain, own_instruction == 0], [SUM, MULADD, CHAIN], own_instruction)
    turn = np.where(is_long, 0, Terms(input, node, local).ranks())
    # Negative levels run from the root back to the leaves.
    rows = steps(
        -graph.level[input] - 1, instruction, grad_of[input], grad_of[node], local, grad_of[input], turn
    )
    order = _in_order(rows)
    rows = rows[order]
    input = input[order]

    # Find each input's first step. Of several writes to one entry the last one stays, hence the reversal.
    first = np.empty(size, np.int64)
    first[input[::-1]] = np.arange(len(input))[::-1]
    opens = (first[input] == np.arange(len(input))) & ~started[input]
    rows[opens, C] = np.where(sure[input[opens]], ZERO, NOTHING)  # A sum from +0 never looks unreached.
    return rows, grad_of


def runs(rows: NDArray[np.integer], offset: int = 0) -> Ids:
    """Return (instruction, first, count) for each stretch of steps with one instruction."""
    instruction = rows[:, INSTRUCTION]
    out = rows[:, OUT]
    starts = np.ones(len(rows), bool)
    starts_another_sum = (instruction[1:] == SUM) & (out[1:] != out[:-1])
    starts[1:] = (instruction[1:] != instruction[:-1]) | starts_another_sum
    first = np.flatnonzero(starts)
    return np.stack([instruction[first], first + offset, np.diff(first, append=len(rows))], axis=1)
