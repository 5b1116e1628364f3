"""Finding matrix products: sums that weigh the same per-example inputs by numbers shared by all examples.

The compiler is not told about layers, so this is how it finds them among the sums of sums.py.
layout/products.py and arrays/steps.py run what it finds.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autograd.compiler.passes.graph import CONSTANT, MINUS_ONE, ONE, ZERO, Graph, Ids
from autograd.compiler.passes.sums import Terms

#: A product with fewer weights than this is left as plain sums.
FEWEST_WEIGHTS = 3


class Matrix(NamedTuple):
    """outputs = weights · inputs + biases, in node numbers."""

    outputs: Ids
    weights: Ids
    inputs: Ids
    biases: Ids
    level: int
    lanes: int = 0  # for a stack (see stacks.py), how many vectors it multiplies


def find_matrices(graph: Graph, terms: Terms) -> tuple[list[Matrix], Terms]:
    """Return the matrix products, and the terms that are left to add to them or to compute alone."""
    varies = graph.varies()
    node = terms.node
    # Decide which factor of each term is the input, and mark the terms that are a weight times an input.
    input_first = varies[terms.a] | ((terms.a == ZERO) & ~varies[terms.b])
    weight, input = np.where(input_first, (terms.b, terms.a), (terms.a, terms.b))
    # An input may be 0, as padding or a first state is, and the weights are still the same matrix.
    weighted = (varies[input] | (varies[node] & (input == ZERO))) & ~varies[weight]
    weighted &= (weight != ONE) & (weight != MINUS_ONE)
    # Beside real weights, a term with a constant factor is an extra, such as a scaled shortcut.
    fixed = graph.kind[weight] == CONSTANT
    learnt = np.bincount(node[weighted & ~fixed], minlength=len(varies))
    weighted &= ~fixed | (learnt[node] == 0)

    # Sums that have the same inputs in the same order are the rows of one matrix.
    # Each group lists where its sums start in `chosen`, under the bytes of their inputs.
    chosen = np.flatnonzero(weighted)
    bounds = np.flatnonzero(np.diff(node[chosen], prepend=-1, append=-1)).tolist()
    inputs = input[chosen]
    groups: dict[bytes, list[int]] = {}
    for start, stop in pairwise(bounds):
        groups.setdefault(inputs[start:stop].tobytes(), []).append(start)

    # A term that is just a shared number can be its sum's bias. A sum with none has −1.
    lone = np.flatnonzero(varies[node] & ~varies[terms.a] & (terms.b == ONE) & (terms.a != ZERO))
    bias_term = np.full(len(varies), -1)
    bias_term[node[lone]] = lone

    matrices = []
    left = np.ones(len(node), bool)  # the terms that no matrix has taken
    in_matrix = np.zeros(len(varies), bool)
    for key, starts in groups.items():
        shared = np.frombuffer(key, np.int64)
        if len(starts) * len(shared) < FEWEST_WEIGHTS:
            continue
        used = chosen[np.add.outer(starts, np.arange(len(shared)))]  # the term of each weight
        outputs = node[used[:, 0]]
        bias = bias_term[outputs]
        left[used] = False
        left[bias[bias >= 0]] = False
        in_matrix[outputs] = True
        biases = np.where(bias >= 0, terms.a[bias], ZERO)
        matrices.append(Matrix(outputs, weight[used], shared, biases, int(graph.level[outputs].min())))
    left &= ~(in_matrix[node] & (terms.a == ZERO) & (terms.b == ONE))  # the 0 that `sum` starts from
    return matrices, terms.only(left)
