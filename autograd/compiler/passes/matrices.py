"""Finding matrix products: sums that weigh the same per-example inputs by numbers shared by all examples."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from autograd.compiler.passes.graph import CONSTANT, MINUS_ONE, ONE, PER_EXAMPLE, ZERO, Graph, Ids
from autograd.compiler.passes.sums import Terms


class Matrix(NamedTuple):
    """outputs = weights · inputs + biases, in node numbers."""

    outputs: Ids
    weights: Ids
    inputs: Ids
    biases: Ids
    level: int
    lanes: int = 0  # if it is one of stacks.py's, how many vectors it multiplies


def find_matrices(graph: Graph, terms: Terms) -> tuple[list[Matrix], Terms]:
    """Return the matrix products, and the terms that are left to add to them or to compute alone."""
    varies = graph.level >= PER_EXAMPLE
    node = terms.node
    input_first = varies[terms.a] | ((terms.a == ZERO) & ~varies[terms.b])
    weight, input = np.where(input_first, (terms.b, terms.a), (terms.a, terms.b))
    # An input may be 0, as padding or a first state is, and the weights are still the same matrix.
    weighted = (varies[input] | (varies[node] & (input == ZERO))) & ~varies[weight]
    weighted &= (weight != ONE) & (weight != MINUS_ONE)
    # Beside real weights, a term with a constant factor is an extra, such as a scaled shortcut.
    fixed = graph.kind[weight] == CONSTANT
    learnt = np.bincount(node[weighted & ~fixed], minlength=len(varies))
    weighted &= ~fixed | (learnt[node] == 0)

    chosen = np.flatnonzero(weighted)
    bounds = np.flatnonzero(np.diff(node[chosen], prepend=-1, append=-1)).tolist()
    inputs = input[chosen]
    groups: dict[bytes, list[int]] = {}
    for start, stop in zip(bounds, bounds[1:]):  # noqa: RUF007
        groups.setdefault(inputs[start:stop].tobytes(), []).append(start)

    lone = np.flatnonzero(varies[node] & ~varies[terms.a] & (terms.b == ONE) & (terms.a != ZERO))
    bias_term = np.full(len(varies), -1)
    bias_term[node[lone]] = lone

    matrices, left = [], np.ones(len(node), bool)
    in_matrix = np.zeros(len(varies), bool)
    for key, starts in groups.items():
        shared = np.frombuffer(key, np.int64)
        if len(starts) * len(shared) < 3:
            continue
        used = chosen[np.add.outer(starts, np.arange(len(shared)))]
        outputs = node[used[:, 0]]
        bias = bias_term[outputs]
        left[used], left[bias[bias >= 0]], in_matrix[outputs] = False, False, True
        biases = np.where(bias >= 0, terms.a[bias], ZERO)
        matrices.append(Matrix(outputs, weight[used], shared, biases, int(graph.level[outputs].min())))
    left &= ~(in_matrix[node] & (terms.a == ZERO) & (terms.b == ONE))  # the 0 that `sum` starts from
    return matrices, terms.only(left)
