"""Graphs for the tests of explanations and formulas."""

import random

from autograd import Value, dot, logsumexp, maximum, total, where

# Each keeps its operands inside its domain.
_RECIPES = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a * b - 0.3 * a,
    lambda a, b: a / (1 + b * b),
    lambda a, b: (1.5 + a.sin()) ** b.tanh(),
    lambda a, b: (1 + a**2).log(),
    lambda a, b: (2 + a.cos()).sqrt(),
    lambda a, b: (-a * a).exp(),
    lambda a, b: 1 / (1 + (-a).exp()),
    lambda a, b: a.sigmoid() * (1 - b),
    lambda a, b: (a + 0.1).relu() - b,
    lambda a, b: maximum(a, b + 0.01),
    lambda a, b: where(a > 0, a * b, b.softplus()),
    lambda a, b: dot([a, 2.5], [b, a], b),
    lambda a, b: total([a, b, a, 1]),
    lambda a, b: logsumexp([a, b]),
]


def random_graph(seed, size):
    """Return a root and its leaves. About half of the nodes in between have labels."""
    rng = random.Random(seed)
    leaves = [Value(rng.uniform(-1.5, 1.5), label) for label in "pq"]
    made = list(leaves)
    for i in range(size):
        made.append(rng.choice(_RECIPES)(made[-1], rng.choice(made)))
        made[-1].label = f"n{i}" * (rng.random() < 0.5)
    return made[-1], leaves


def doubled(x, times):
    """Return 2ᵗⁱᵐᵉˢ·x, with as many paths."""
    for _ in range(times):
        x = x + x
    return x
