"""Finding tosses of a coin: `where(uniform() < p, a, b)` with constant p, a and b.

The kernel that makes a draw can give that result in its place, which saves two steps and two rows.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from autograd import ops
from autograd.compiler.passes.graph import CONSTANT, KIND, Graph
from autograd.training.draws import salt


def fold_coins(graph: Graph, draws: int) -> tuple[Graph, NDArray[np.float64]]:
    """Return the graph without them, and each draw's (salt, p, a, b). A plain draw's p is NaN."""
    coins = np.full((draws, 4), np.nan)
    coins[:, 0] = [*map(salt, range(draws))]
    if not draws:
        return graph, coins
    size, constants, first_draw = len(graph.kind), graph.constants, graph.inputs[-draws]
    uses = np.bincount(np.concatenate([graph.operands, graph.outputs, graph.edges[:, 2]]), minlength=size)
    first = np.cumsum(graph.arity) - graph.arity
    becomes, gone = np.arange(size), np.zeros(size, bool)
    for node in np.flatnonzero(graph.kind == KIND[ops.where]).tolist():
        condition, a, b = graph.operands[first[node] :][:3].tolist()
        if graph.kind[condition] != KIND[ops.less] or uses[condition] > 1:
            continue
        draw, p = graph.operands[first[condition] :][:2].tolist()
        is_spare_draw = 0 <= draw - first_draw < draws and uses[draw] == 1
        if is_spare_draw and {p, a, b} <= constants.keys() and not np.isnan(constants[p]):
            coins[draw - first_draw, 1:] = constants[p], constants[a], constants[b]
            becomes[node], gone[[node, condition]] = draw, True
    edges = graph.edges.copy()
    edges[:, 2] = becomes[edges[:, 2]]
    return graph._replace(
        kind=np.where(gone, CONSTANT, graph.kind),
        arity=np.where(gone, 0, graph.arity),
        operands=becomes[graph.operands[np.repeat(~gone, graph.arity)]],
        level=np.where(gone, 0, graph.level),
        edges=edges,
        lists=[becomes[items] for items in graph.lists],
        outputs=becomes[graph.outputs],
    ), coins
