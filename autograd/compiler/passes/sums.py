"""Turning chains of adds and multiplies into sums of products.

After this pass it makes no difference whether the user wrote `dot(w, x, b)`, `sum(w * x ...)` or a
loop with `+=`. Terms keep their order, so each sum rounds as it does in the engine.
matrices.py then looks for matrix products among the sums, and steps.py schedules the rest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.compiler.passes.graph import KIND, MINUS_ONE, ONE, ZERO, Graph, Ids, Mask


class Terms(NamedTuple):
    """Each linear node as Σ a·b: one entry for each term, grouped by node. A lone term has b = ONE."""

    node: Ids
    a: Ids
    b: Ids

    def only(self, keep: Mask | Ids) -> Terms:
        return Terms(self.node[keep], self.a[keep], self.b[keep])

    def ranks(self) -> Ids:
        """Return each term's place within its node."""
        return np.arange(len(self.node)) - np.searchsorted(self.node, self.node)


def follow(parent: Ids) -> Ids:
    """Return where each chain of parents ends. A node that ends one is its own parent."""
    while True:
        grandparent = parent[parent]
        if np.array_equal(grandparent, parent):
            return parent
        parent = grandparent


def _terms(graph: Graph) -> Terms:
    """Write each linear node as terms of its own operands: p − q is p·1 + q·(−1), and p·q is one term."""
    is_product = graph.kind == KIND[ops.multiply]
    is_dot = graph.kind == KIND[ops.dot]
    count = np.where(graph.is_linear(), graph.arity, 0)  # of each node's terms
    count[is_product] = 1
    count[is_dot] = count[is_dot] // 2 + 1

    # From here on, arrays have an entry for each term.
    node = np.repeat(np.arange(len(count)), count)
    rank = np.arange(len(node)) - (np.cumsum(count) - count)[node]
    kind = graph.kind[node]

    # A dot's operands are w₁ … wₙ, x₁ … xₙ, bias. Its sum starts from the bias.
    n = count[node] - 1
    in_dot = is_dot[node]
    place_in_dot = np.where(rank == 0, 2 * n, rank - 1)
    a_at = graph.first_operands()[node] + np.where(in_dot, place_in_dot, rank)

    # b is n operands after a in a dot, and the next operand in a product. Otherwise it is 1 or −1.
    distance = np.where(in_dot & (rank > 0), n, is_product[node])
    negated = (kind == KIND[ops.negative]) | ((kind == KIND[ops.subtract]) & (rank == 1))
    sign = np.where(negated, MINUS_ONE, ONE)
    b = np.where(distance > 0, graph.operands[a_at + distance], sign)
    return Terms(node, graph.operands[a_at], b)


def form_sums(graph: Graph) -> Terms:
    """Return the terms of every linear node. A product or partial sum with one user is merged into it."""
    terms = _terms(graph)
    node, a, b = terms
    size = len(graph.kind)
    uses = np.bincount(
        np.concatenate([graph.operands, graph.outputs, graph.edges[:, 1:3].ravel()]), minlength=size
    )
    count = np.bincount(node, minlength=size)
    rank = terms.ranks()
    varies = graph.varies()  # Work that all examples share stays apart, to be done once.
    mergeable = (b == ONE) & (uses[a] == 1) & (count[a] > 0) & (varies[a] == varies[node])

    # A lone term that is itself a product p·q becomes the term p·q.
    products = np.flatnonzero(mergeable & (graph.kind[a] == KIND[ops.multiply]))
    merged = np.searchsorted(node, a[products])
    a[products] = a[merged]
    b[products] = b[merged]
    mergeable[products] = False

    # A dot is merged only with a bias. Otherwise it stays whole, so that it matches the rest of its layer.
    is_bias = ~varies[a] & (a != ZERO)
    # Rolling by −1 or 1 gives each term the entry of the next term, or of the one before.
    has_bias = (count[node] == 2) & np.where(rank == 0, np.roll(is_bias, -1), np.roll(is_bias, 1))
    mergeable &= (graph.kind[a] != KIND[ops.dot]) | has_bias

    # A partial sum can be continued if it comes first, or second of two, since p + q is q + p.
    chains = np.flatnonzero(mergeable & ((rank == 0) | ((count[node] == 2) & ~np.roll(mergeable, 1))))
    parent = np.arange(size)
    parent[a[chains]] = node[chains]
    keep = np.ones(len(node), bool)
    keep[merged] = False
    keep[chains] = False
    kept = Terms(follow(parent)[node], a, b).only(keep)
    return kept.only(np.argsort(kept.node, kind="stable"))
