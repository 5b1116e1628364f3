"""Finding, within one example, products of a matrix with many vectors. We call such a product a stack.

With a batch of one there are no other examples to fill the lanes, but a stack's vectors can, so
layout/lanes.py looks for stacks then. One kind is the same weights applied at many positions, as in a
convolution. In the other both sides vary, as when each query of an attention layer meets each key.
The operands are copied to new nodes, which a layout can put in rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.compiler.machine import VECTOR, whole_vectors
from autograd.compiler.passes.graph import KIND, MINUS_ONE, ONE, PER_EXAMPLE, ZERO, Graph, Ids
from autograd.compiler.passes.matrices import Matrix
from autograd.compiler.passes.sums import Terms

#: The distance between stages, which is more than the levels within any one of them.
_STAGE = 1 << 32
#: Stands for a node where a vector is too short, or where no sum pairs two vectors.
_ABSENT = -1
#: A stack is considered for weights with this many uses, or for this many sums whose two sides both vary.
_FEWEST_USES = VECTOR // 2
_FEWEST_SUMS = 2 * VECTOR


class StackRows(NamedTuple):
    """The nodes that stacks read and write. Each row must lie side by side, and so must its gradients."""

    operands: list[Ids]
    results: list[Ids]


def in_stages(graph: Graph, terms: Terms) -> Graph:
    """Return the graph with new levels, so that sums that could form a stack have the same level.

    Their operands may take different numbers of steps. So the graph is cut into stages, and a sum of
    products waits for the start of the next stage. So does the copy that ends an op that was written out
    (see `expanded` in graph.py), since such an op may take more steps at one position than at another.
    The new levels are two apart, which leaves room for the copies into stacks.
    """
    size = len(graph.kind)
    count = np.bincount(terms.node, minlength=size)
    products = np.bincount(terms.node[(terms.b != ONE) & (terms.b != MINUS_ONE)], minlength=size)
    is_sum_of_products = (count > 1) & (products > 0) & (2 * products >= count)
    waits = (is_sum_of_products | (graph.kind == KIND[ops.detach])).tolist()
    merged = ((count == 0) & graph.is_linear()).tolist()
    varying = np.flatnonzero(graph.varies())

    operands = graph.operands.tolist()
    bounds = [0, *np.cumsum(graph.arity).tolist()]
    levels = [0] * size
    further: dict[int, list[int]] = {}  # An op that was written out comes after its own inputs too.
    for node, input in graph.edges[:, :2].tolist():
        further.setdefault(node, []).append(input)
    for node in varying.tolist():
        before = operands[bounds[node] : bounds[node + 1]] + further.get(node, [])
        if not before:
            continue
        last = max(map(levels.__getitem__, before))
        if waits[node]:
            levels[node] = (last // _STAGE + 1) * _STAGE
        elif merged[node]:  # It is part of another node's sum, and takes no step of its own.
            levels[node] = last
        else:
            levels[node] = last + 1
    _, ranks = np.unique(np.array(levels)[varying], return_inverse=True)
    level = graph.level.copy()
    level[varying] = PER_EXAMPLE + 2 * ranks
    return graph._replace(level=level)


def _repeated(matrices: list[Matrix]) -> tuple[list[Matrix], list[Matrix]]:
    """Return the matrices that stay alone, and a stack for any weights with many uses at one level."""
    uses: dict[tuple[int, bytes, bytes], list[Matrix]] = {}
    for matrix in matrices:
        uses.setdefault((matrix.level, matrix.weights.tobytes(), matrix.biases.tobytes()), []).append(matrix)
    alone = []
    stacks = []
    for same in uses.values():
        if len(same) < _FEWEST_USES:
            alone += same
        else:
            outputs = np.array([m.outputs for m in same])
            inputs = np.array([m.inputs for m in same])
            stacks.append(same[0]._replace(outputs=outputs.T, inputs=inputs.T))
    return alone, stacks


def _crossed(graph: Graph, terms: Terms, taken: Ids) -> Iterator[tuple[Matrix, list[int]]]:
    """Yield each stack whose two sides both vary, and its terms. Outputs and vectors' ends may be absent."""
    varies = graph.varies()
    chosen = np.flatnonzero(varies[terms.a] & varies[terms.b] & ~np.isin(terms.node, taken))
    node, a, b = (column.tolist() for column in terms.only(chosen))
    level = graph.level.tolist()

    # A vector is known by its level and first entry, and sums that share one go in the same group.
    # Each sum is a slice of the terms. The minus keeps vectors on the right apart from those on the left.
    groups: list[list[slice]] = []
    group_of: dict[tuple[int, int], int] = {}
    bounds = np.flatnonzero(np.diff(node, prepend=-1, append=-1)).tolist()
    for start, stop in pairwise(bounds):
        left = level[node[start]], a[start]
        right = -level[node[start]], b[start]
        group = group_of.get(left, group_of.get(right, len(groups)))
        if group == len(groups):
            groups.append([])
        groups[group].append(slice(start, stop))
        group_of[left] = group
        group_of[right] = group

    for sums in groups:
        if len(sums) < _FEWEST_SUMS:
            continue
        # One side's vectors become the matrix's rows (`down`), and the other's get a lane each (`across`).
        # The lanes go to the side of the user's outer loop, which is the one that the last two sums share.
        down, across = (b, a) if a[sums[-1].start] == a[sums[-2].start] else (a, b)
        rows = _vectors(down, sums)
        columns = _vectors(across, sums)
        outputs = np.full((len(rows), len(columns)), _ABSENT)
        for one in sums:
            (i, row) = rows[down[one.start]]
            (j, column) = columns[across[one.start]]
            # Only the first entries have been compared so far.
            if row[: len(column)] == down[one] and column[: len(row)] == across[one]:
                outputs[i, j] = node[one.start]
        weights = _padded(rows)
        inputs = _padded(columns).T
        used = [i for one in sums for i in range(one.start, one.stop)]
        # Compare the steps, forward and back, that the sums take one by one and as a stack.
        # Each product is made three times: for the sum, and for each side's gradient.
        one_by_one = 3 * len(used)
        copies = weights.size + inputs.size + outputs.size
        stacked = copies + 3 * weights.size * whole_vectors(len(columns)) // VECTOR
        if (outputs != _ABSENT).sum() == len(sums) and stacked < one_by_one:
            biases = np.full(len(rows), ZERO)
            yield Matrix(outputs, weights, inputs, biases, level[node[used[0]]]), chosen[used].tolist()


def _vectors(side: list[int], sums: list[slice]) -> dict[int, tuple[int, list[int]]]:
    """Return the number and the longest form of each vector, by its first entry."""
    longest: dict[int, list[int]] = {}
    for one in sums:
        vector = side[one]
        if len(vector) >= len(longest.get(vector[0], [])):
            longest[vector[0]] = vector
    return {first: (i, vector) for i, (first, vector) in enumerate(longest.items())}


def _padded(vectors: dict[int, tuple[int, list[int]]]) -> Ids:
    """Return the vectors as the rows of an array."""
    depth = max(len(vector) for _, vector in vectors.values())
    return np.array([vector + [_ABSENT] * (depth - len(vector)) for _, vector in vectors.values()])


def find_stacks(
    graph: Graph, matrices: list[Matrix], terms: Terms
) -> tuple[Graph, Terms, list[Matrix], StackRows]:
    """Return the graph, terms and matrices with stacks among them.

    A stack's Matrix lists the inputs and outputs of its first vector. Those of the others lie beside them.
    """
    # A sum that a matrix begins cannot be in a stack as well. ZERO is there in case there are no matrices.
    taken = np.concatenate([[ZERO], *(m.outputs for m in matrices)])
    matrices, stacks = _repeated(matrices)
    left = np.ones(len(terms.node), bool)
    for stack, used in _crossed(graph, terms, taken):
        left[used] = False
        left &= ~(np.isin(terms.node, stack.outputs) & (terms.a == ZERO) & (terms.b == ONE))
        stacks.append(stack)
    stack_rows = StackRows([], [])
    # The new graph's terms, levels and active nodes, in pieces that `add_rows` adds to.
    parts = [terms.only(left)]
    levels = [graph.level]
    active = [graph.active]

    def add_rows(nodes: Ids, level: int, copied: bool) -> Ids:
        """Pad the rows to whole vectors, with new nodes that stay 0. All are new if they are `copied`."""
        nodes = np.pad(nodes, ((0, 0), (0, -nodes.shape[1] % VECTOR)), constant_values=_ABSENT)
        present = nodes != _ABSENT
        new = ~present | copied
        laid = nodes.copy()
        laid[new] = sum(map(len, levels)) + np.arange(new.sum())
        levels.append(np.full(new.sum(), level))
        active.append(np.full(new.sum(), copied and graph.active[nodes[present]].any()))
        if copied:
            parts.append(Terms(laid[present], nodes[present], np.full(present.sum(), ONE)))
            stack_rows.operands.append(laid)
        else:
            stack_rows.results.append(laid)
        return laid

    for outputs, weights, inputs, biases, level, _ in stacks:
        if graph.level[weights[0, 0]] >= PER_EXAMPLE:
            weights = add_rows(weights, level - 1, copied=True)[:, : len(inputs)]
        first_outputs = add_rows(outputs, level, copied=False)[:, 0]
        first_inputs = add_rows(inputs, level - 1, copied=True)[:, 0]
        matrices.append(Matrix(first_outputs, weights, first_inputs, biases, level, lanes=outputs.shape[1]))

    added = sum(map(len, levels[1:]))
    graph = graph._replace(
        kind=np.append(graph.kind, np.full(added, KIND[ops.identity])),
        arity=np.append(graph.arity, np.zeros(added, np.int64)),
        level=np.concatenate(levels),
        active=np.concatenate(active),
    )
    return graph, Terms(*map(np.concatenate, zip(*parts))), matrices, stack_rows
