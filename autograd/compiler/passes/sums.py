"""Turning chains of adds and multiplies into sums of products.

After this pass it makes no difference whether the user wrote `dot(w, x, b)`, `sum(w * x ...)` or a
loop with `+=`. Terms keep their order, so each sum rounds as it does eagerly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.compiler.machine import KERNEL_OPS
from autograd.compiler.passes.graph import GIVEN, KIND, MINUS_ONE, ONE, PER_EXAMPLE, ZERO, Graph, Ids, Mask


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
    while not np.array_equal(further := parent[parent], parent):
        parent = further
    return parent


def _terms(graph: Graph) -> Terms:
    count = np.where((graph.kind >= len(KERNEL_OPS)) & (graph.kind < GIVEN), graph.arity, 0)
    is_product, is_dot = graph.kind == KIND[ops.multiply], graph.kind == KIND[ops.dot]
    count[is_product], count[is_dot] = 1, count[is_dot] // 2 + 1
    node = np.repeat(np.arange(len(count)), count)
    rank = np.arange(len(node)) - (np.cumsum(count) - count)[node]
    first, kind = (np.cumsum(graph.arity) - graph.arity)[node], graph.kind[node]

    # A dot's operands are w₁ … wₙ, x₁ … xₙ, bias. Its sum starts from the bias.
    half, in_dot = count[node] - 1, is_dot[node]
    at = first + np.where(in_dot, np.where(rank == 0, 2 * half, rank - 1), rank)
    partner = np.where(in_dot & (rank > 0), half, is_product[node])
    negated = (kind == KIND[ops.negative]) | ((kind == KIND[ops.subtract]) & (rank == 1))
    b = np.where(partner > 0, graph.operands[at + partner], np.where(negated, MINUS_ONE, ONE))
    return Terms(node, graph.operands[at], b)


def form_sums(graph: Graph) -> Terms:
    """Return the terms of every linear node. A product or partial sum with one user is merged into it."""
    node, a, b = terms = _terms(graph)
    size = len(graph.kind)
    uses = np.bincount(
        np.concatenate([graph.operands, graph.outputs, graph.edges[:, 1:3].ravel()]), minlength=size
    )
    count, rank = np.bincount(node, minlength=size), terms.ranks()
    varies = graph.level >= PER_EXAMPLE  # Work that all examples share stays apart, to be done once.
    mergeable = (b == ONE) & (uses[a] == 1) & (count[a] > 0) & (varies[a] == varies[node])

    products = np.flatnonzero(mergeable & (graph.kind[a] == KIND[ops.multiply]))
    merged = np.searchsorted(node, a[products])
    a[products], b[products] = a[merged], b[merged]
    mergeable[products] = False

    # A dot may take on a bias. Beside any other term it stays whole, and so stays like its fellows.
    is_bias = ~varies[a] & (a != ZERO)
    has_bias = (count[node] == 2) & np.where(rank == 0, np.roll(is_bias, -1), np.roll(is_bias, 1))
    mergeable &= (graph.kind[a] != KIND[ops.dot]) | has_bias

    # A partial sum can be continued if it comes first, or second of two, since p + q is q + p.
    chains = np.flatnonzero(mergeable & ((rank == 0) | ((count[node] == 2) & ~np.roll(mergeable, 1))))
    parent = np.arange(size)
    parent[a[chains]] = node[chains]
    keep = np.ones(len(node), bool)
    keep[merged] = keep[chains] = False
    kept = Terms(follow(parent)[node], a, b).only(keep)
    return kept.only(np.argsort(kept.node, kind="stable"))
