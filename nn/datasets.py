"""Small data sets to learn from. Each function returns `(X, y)`, with one row of X for each example.

The features are of about unit size. Classes count from 0, and are as even in number as `n` allows.
`noise` is the standard deviation of what is added to the points, or for a surface to its heights.
The same `seed` gives the same data, and `seed=None` gives new data each time.

>>> X, y = moons(100, noise=0.1, seed=0)
>>> X.shape, y.shape, int(y.sum())
((100, 2), (100,), 50)
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.support.floats import whole_number
from nn.data.shuffling import check_order
from nn.support.arguments import in_range

#: X, and a y of whole numbers for classes or of floats for heights.
Data = tuple[NDArray[np.float64], NDArray[np.number]]

MAX_ROWS = 10_000_000

_TRUTH = {
    "and": [0, 0, 0, 1],
    "or": [0, 1, 1, 1],
    "nand": [1, 1, 1, 0],
    "nor": [1, 0, 0, 0],
    "xor": [0, 1, 1, 0],
    "xnor": [1, 0, 0, 1],
    "not": [1, 0],
}


def gates(name: str) -> Data:
    """Return a logic gate's truth table: "and", "or", "nand", "nor", "xor", "xnor" or "not".

    >>> X, y = gates("and")
    >>> X.tolist(), y.tolist()
    ([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], [0, 0, 0, 1])
    """
    y = _TRUTH.get(str(name).lower())
    if y is None:
        raise ValueError(f"Unknown gate {name!r}. Choose from {', '.join(_TRUTH)}.")
    X = [[0], [1]] if len(y) == 2 else [[0, 0], [0, 1], [1, 0], [1, 1]]
    return np.array(X, float), np.array(y)


def xor() -> Data:
    """Return the four rows of XOR, which no line separates."""
    return gates("xor")


def quadrants(n: int = 200, noise: float = 0.05, seed: int | None = 0) -> Data:
    """Return XOR as a cloud: class 1 where the two coordinates differ in sign."""
    rng, quadrant = _start(n, noise, seed, groups=4)
    signs = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])[quadrant]
    return rng.normal(signs * rng.uniform(0.1, 1.5, (n, 2)), noise), quadrant % 2


def moons(n: int = 200, noise: float = 0.1, seed: int | None = 0) -> Data:
    """Return two half circles of radius 1 that hook into each other."""
    rng, y = _start(n, noise, seed)
    upper = _polar(1.0, rng.uniform(0, math.pi, n)) - [0.5, 0.25]
    return rng.normal(np.where(y[:, None] == 0, upper, -upper), noise), y


def circles(n: int = 200, noise: float = 0.1, seed: int | None = 0) -> Data:
    """Return a ring of radius 1.3 (class 0) around one of radius 0.5 (class 1)."""
    rng, y = _start(n, noise, seed)
    return rng.normal(_polar(np.where(y == 0, 1.3, 0.5), rng.uniform(0, math.tau, n)), noise), y


def blobs(n: int = 200, noise: float = 0.3, seed: int | None = 0, *, classes: int = 2) -> Data:
    """Return one round cloud for each class, with their centres spread around the unit circle."""
    rng, y = _start(n, noise, seed, groups=classes)
    return rng.normal(_polar(1.0, math.tau * (y / classes + 1 / 8)), noise), y


def spirals(
    n: int = 200, noise: float = 0.03, seed: int | None = 0, *, classes: int = 2, turns: float = 1.5
) -> Data:
    """Return one arm for each class, winding `turns` times from the middle out to radius 1.5."""
    rng, y = _start(n, noise, seed, groups=classes)
    along = np.sqrt(np.linspace(0.01, 1, n))  # The outer turns are longer, so they get more points.
    angle = math.tau * (in_range("turns", turns, math.inf) * along + y / classes)
    order = rng.permutation(n)
    return rng.normal(_polar(1.5 * along, angle), noise)[order], y[order]


def plane(n: int = 200, noise: float = 0.05, seed: int | None = 0) -> Data:
    """Return the heights y = (x₁ + x₂)/3, from −1 to 1, which one linear unit can fit."""
    rng, _ = _start(n, noise, seed)
    X = rng.uniform(-1.5, 1.5, (n, 2))
    return X, rng.normal(X.sum(axis=1) / 3, noise)


def hills(n: int = 200, noise: float = 0.05, seed: int | None = 0) -> Data:
    """Return the heights y = sin 2x₁ · sin 2x₂: two hills and two hollows, which need a hidden layer."""
    rng, _ = _start(n, noise, seed)
    X = rng.uniform(-1.5, 1.5, (n, 2))
    return X, rng.normal(np.sin(2 * X).prod(axis=1), noise)


def split(X: Any, y: Any, test: float = 0.25, seed: int | None = 0) -> tuple[Any, Any, Any, Any]:
    """Hold out a random share of the rows. Return `X_train, X_test, y_train, y_test`.

    A DataFrame or a Series stays one; anything else comes back as an array.

    >>> [len(part) for part in split(*moons(200), test=0.25)]
    [150, 50, 150, 50]
    """
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows but y has {len(y)}.")
    check_order(X, y)
    held = round(len(X) * in_range("test", test, 1))
    if held == len(X) or (test and not held):
        raise ValueError(f"test={test:g} of {len(X)} rows would leave one of the two parts empty.")
    order = np.random.default_rng(seed).permutation(len(X))
    # pandas picks rows by position through .iloc.
    rows = X.iloc if hasattr(X, "iloc") else np.asarray(X)
    targets = y.iloc if hasattr(y, "iloc") else np.asarray(y)
    return rows[order[held:]], rows[order[:held]], targets[order[held:]], targets[order[:held]]


def _start(
    n: int, noise: float, seed: int | None, groups: int = 2
) -> tuple[np.random.Generator, NDArray[np.int_]]:
    """Check the arguments. Return a generator, and a group for each row, taking the groups in turn."""
    whole_number("n", n, 1, MAX_ROWS)
    whole_number("classes", groups, 2, MAX_ROWS)
    in_range("noise", noise, math.inf)
    return np.random.default_rng(seed), np.arange(n) % groups


def _polar(radius: float | NDArray[np.floating], angle: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
