"""Finding, within one example, products of a matrix with many vectors. Those vectors can fill the lanes.

One kind is the same weights applied at many positions. In the other both sides vary, as when each of some
vectors meets each of some others. The operands are copied to new nodes, which a layout can put in rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.compiler.machine import KERNEL_OPS, VECTOR, whole_vectors
from autograd.compiler.passes.graph import GIVEN, KIND, MINUS_ONE, ONE, PER_EXAMPLE, ZERO, Graph, Ids
from autograd.compiler.passes.matrices import Matrix
from autograd.compiler.passes.sums import Terms

_STAGE = 1 << 32
_ABSENT = -1


class Blocks(NamedTuple):
    """The nodes that stacks read and write. Each row must lie side by side, and so must its gradients."""

    operands: list[Ids]
    results: list[Ids]


def in_stages(graph: Graph, terms: Terms) -> Graph:
    """Return the graph with new levels, at which sums of products wait for each other.

    So do the copies that end an op that was written out, as the largest of a list takes more steps for a
    longer list. The levels are two apart, which leaves room for the copies into stacks.
    """
    size = len(graph.kind)
    count = np.bincount(terms.node, minlength=size)
    products = np.bincount(terms.node[(terms.b != ONE) & (terms.b != MINUS_ONE)], minlength=size)
    is_sum_of_products = (count > 1) & (products > 0) & (2 * products >= count)
    waits = (is_sum_of_products | (graph.kind == KIND[ops.detach])).tolist()
    merged = ((count == 0) & (graph.kind >= len(KERNEL_OPS)) & (graph.kind < GIVEN)).tolist()
    varying = np.flatnonzero(graph.level >= PER_EXAMPLE)

    operands, bounds, levels = graph.operands.tolist(), [0, *np.cumsum(graph.arity).tolist()], [0] * size
    further: dict[int, list[int]] = {}  # An op that was written out comes after its own inputs too.
    for node, input in graph.edges[:, :2].tolist():
        further.setdefault(node, []).append(input)
    for node in varying.tolist():
        if before := operands[bounds[node] : bounds[node + 1]] + further.get(node, []):
            last = max(map(levels.__getitem__, before))
            levels[node] = last - last % _STAGE + _STAGE if waits[node] else last + (not merged[node])
    level = graph.level.copy()
    level[varying] = PER_EXAMPLE + 2 * np.unique(np.array(levels)[varying], return_inverse=True)[1]
    return graph._replace(level=level)


def _repeated(matrices: list[Matrix]) -> tuple[list[Matrix], list[Matrix]]:
    """Return the matrices that stay alone, and a stack for any weights with many uses at one level."""
    uses: dict[tuple[int, bytes, bytes], list[Matrix]] = {}
    for matrix in matrices:
        uses.setdefault((matrix.level, matrix.weights.tobytes(), matrix.biases.tobytes()), []).append(matrix)
    alone, stacks = [], []
    for same in uses.values():
        if len(same) < VECTOR // 2:
            alone += same
        else:
            outputs, inputs = np.array([m.outputs for m in same]), np.array([m.inputs for m in same])
            stacks.append(same[0]._replace(outputs=outputs.T, inputs=inputs.T))
    return alone, stacks


def _crossed(graph: Graph, terms: Terms, taken: Ids) -> Iterator[tuple[Matrix, list[int]]]:
    """Yield each stack whose two sides both vary, and its terms. Outputs and vectors' ends may be absent."""
    varies = graph.level >= PER_EXAMPLE
    chosen = np.flatnonzero(varies[terms.a] & varies[terms.b] & ~np.isin(terms.node, taken))
    node, a, b = (column.tolist() for column in terms.only(chosen))
    level = graph.level.tolist()

    # A vector is known by its first entry, and sums that share one go together.
    tables: list[list[slice]] = []
    table_of: dict[tuple[int, int], int] = {}
    for start, stop in pairwise(np.flatnonzero(np.diff(node, prepend=-1, append=-1)).tolist()):
        left, right = (level[node[start]], a[start]), (-level[node[start]], b[start])
        table_of[left] = table_of[right] = k = table_of.get(left, table_of.get(right, len(tables)))
        if k == len(tables):
            tables.append([])
        tables[k].append(slice(start, stop))

    for sums in tables:
        if len(sums) < 2 * VECTOR:
            continue
        # The lanes go to the side that changes more slowly, as positions do in the outer loop.
        down, across = (b, a) if a[sums[-1].start] == a[sums[-2].start] else (a, b)
        rows, columns = _vectors(down, sums), _vectors(across, sums)
        outputs = np.full((len(rows), len(columns)), _ABSENT)
        for one in sums:
            (i, row), (j, column) = rows[down[one.start]], columns[across[one.start]]
            if row[: len(column)] == down[one] and column[: len(row)] == across[one]:
                outputs[i, j] = node[one.start]
        weights, inputs = _padded(rows), _padded(columns).T
        used = [i for one in sums for i in range(one.start, one.stop)]
        # In steps, forward and back. Each product is made once for the sum and once for each side's gradient.
        one_by_one = 3 * len(used)
        copies = weights.size + inputs.size + outputs.size
        stacked = copies + 3 * weights.size * whole_vectors(len(columns)) // VECTOR
        if (outputs != _ABSENT).sum() == len(sums) and stacked < one_by_one:
            biases = np.full(len(rows), ZERO)
            yield Matrix(outputs, weights, inputs, biases, level[node[used[0]]]), chosen[used].tolist()


def _vectors(side: list[int], sums: list[slice]) -> dict[int, tuple[int, list[int]]]:
    """Return the number and the longest form of each vector, by its first entry."""
    longest = dict.fromkeys((side[one.start] for one in sums), side[:0])
    longest.update((side[one.start], side[one]) for one in sorted(sums, key=lambda one: one.stop - one.start))
    return {first: (i, vector) for i, (first, vector) in enumerate(longest.items())}


def _padded(vectors: dict[int, tuple[int, list[int]]]) -> Ids:
    depth = max(len(vector) for _, vector in vectors.values())
    return np.array([vector + [_ABSENT] * (depth - len(vector)) for _, vector in vectors.values()])


def find_stacks(
    graph: Graph, matrices: list[Matrix], terms: Terms
) -> tuple[Graph, Terms, list[Matrix], Blocks]:
    """Return the graph, terms and matrices with stacks among them. A stack names only its first lane."""
    taken = np.concatenate([[ZERO], *(m.outputs for m in matrices)])  # A sum starts from one product only.
    matrices, stacks = _repeated(matrices)
    left = np.ones(len(terms.node), bool)
    for stack, used in _crossed(graph, terms, taken):
        left[used] = False
        left &= ~(np.isin(terms.node, stack.outputs) & (terms.a == ZERO) & (terms.b == ONE))
        stacks.append(stack)
    parts, blocks, levels, active = [terms.only(left)], Blocks([], []), [graph.level], [graph.active]

    def block(nodes: Ids, level: int, copied: bool) -> Ids:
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
        (blocks.operands if copied else blocks.results).append(laid)
        return laid

    for outputs, weights, inputs, biases, level, _ in stacks:
        if graph.level[weights[0, 0]] >= PER_EXAMPLE:
            weights = block(weights, level - 1, True)[:, : len(inputs)]
        first = block(outputs, level, False)[:, 0], weights, block(inputs, level - 1, True)[:, 0]
        matrices.append(Matrix(*first, biases, level, outputs.shape[1]))

    added = sum(map(len, levels[1:]))
    graph = graph._replace(
        kind=np.append(graph.kind, np.full(added, KIND[ops.identity])),
        arity=np.append(graph.arity, np.zeros(added, np.int64)),
        level=np.concatenate(levels),
        active=np.concatenate(active),
    )
    return graph, Terms(*map(np.concatenate, zip(*parts))), matrices, blocks
