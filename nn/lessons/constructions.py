"""Networks whose weights are worked out rather than learnt: they show what a network can represent.

Students print these weights, so an array is negated as `0 - x`: `-x` would turn a 0 into -0.0.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sized

import numpy as np
from numpy.typing import ArrayLike

from autograd import Value
from autograd.support.floats import is_number, whole_number
from nn.data.forms import Inputs
from nn.data.shuffling import check_lengths
from nn.data.tables import Floats, as_python, read_numbers
from nn.layers import MLP, Neuron

MAX_GATE_INPUTS = 10_000
MAX_TABLE_ROWS = 2**16
MAX_PIECES = 5_000
MAX_FACES = 2_000


def gate(name: str, inputs: int | None = None) -> Neuron | MLP:
    """Return a logic gate on inputs of 0 and 1.

    "and", "or", "nand", "nor" and "not" are one step unit, of up to 10,000 inputs (two by default;
    "not" has one). "xor" and "xnor" need a hidden layer, and take up to 16.

    >>> both = gate("and")
    >>> [w.data for w in both.w], both.b.data
    ([1.0, 1.0], -1.5)
    """
    limits = {"not": 1, "xor": 16, "xnor": 16} | dict.fromkeys(["and", "or", "nand", "nor"], MAX_GATE_INPUTS)
    kind = str(name).lower()
    if kind not in limits:
        raise ValueError(f"Unknown gate {name!r}. Choose from {', '.join(sorted(limits))}.")
    n = min(2, limits[kind]) if inputs is None else inputs
    n = whole_number(f"The number of inputs of the gate {kind!r}", n, 1, limits[kind])
    if kind in ("xor", "xnor"):
        return from_truth_table([row.bit_count() % 2 == (kind == "xor") for row in range(2**n)])
    threshold = n - 0.5 if kind in ("and", "nand") else 0.5
    sign = 1 if kind in ("and", "or") else -1
    return Neuron(n, "step", weights=[sign] * n, bias=-sign * threshold)


def from_truth_table(table: Inputs, y: Inputs | None = None) -> MLP:
    """Return a network of step units that computes a Boolean function, from up to 65,536 rows.

    Give the outputs alone, for the inputs 0…00, 0…01, 0…10 and so on. Or give rows of inputs and
    their outputs `y`, and any other row gives 0. Each row may have several outputs. There is one
    hidden unit, an AND, for each true row, and each output is the OR of its rows' units.

    >>> xor = from_truth_table([0, 1, 1, 0])
    >>> xor.layers[0].weights.tolist(), xor([1, 0]).data
    ([[-1.0, 1.0], [1.0, -1.0]], 1.0)
    """
    if isinstance(table, Sized) and len(table) > MAX_TABLE_ROWS:
        raise ValueError(f"This table has {len(table):,} rows; the limit is {MAX_TABLE_ROWS:,}.")
    outputs = _bits(table, "table") if y is None else _bits(y, "y")
    if y is None:
        n = len(outputs).bit_length() - 1
        if n < 1 or len(outputs) != 2**n:
            raise ValueError(f"A truth table has 2, 4, 8, … outputs, but got {len(outputs)}.")
        rows = np.array(list(itertools.product([0.0, 1.0], repeat=n)))
    else:
        rows = _bits(table, "table")
        check_lengths(len(rows), len(outputs))
        _, first, which = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        first = first[which.ravel()]  # for each row, the first row with the same inputs
        differs = (outputs != outputs[first]).any(axis=1)
        if differs.any():
            i = differs.argmax()
            raise ValueError(f"Rows {first[i]} and {i} have the same inputs but different outputs.")

    true = outputs.sum(axis=1) > 0
    if not true.any():  # A layer needs one unit, even if no output listens to it.
        true[0] = True
    rows = rows[true]
    outputs = outputs[true]
    model = MLP(rows.shape[1], [len(rows), outputs.shape[1]], "step", "step", seed=0)
    # With +1 for each 1 and −1 for each 0, only the row itself scores as much as its number of 1s.
    return _set(model, (2 * rows - 1, 0.5 - rows.sum(axis=1)), (outputs.T, [-0.5] * outputs.shape[1]))


def approximate(f: Callable[[float], Value | float], low: float, high: float, within: float = 0.01) -> MLP:
    """Return a network with one hidden layer that is `within` this much of f, from `low` to `high`.

    f is a continuous function of one number. The network joins points of its curve by straight
    pieces, up to 5,000 of them: each relu unit adds one bend. The error is checked at 4,097 even
    points and at 16 more in each piece, so a spike that is narrower than their spacing can be missed.

    >>> model = approximate(math.sin, -math.pi, math.pi, within=0.01)
    >>> abs(model(1.0).data - math.sin(1.0)) < 0.01
    True
    """
    if not callable(f):
        raise TypeError(f"approximate takes a function of one number, but got {f!r:.60}.")
    if not (is_number(low) and is_number(high) and 0 < high - low < math.inf):
        raise ValueError(
            f"low and high must be finite numbers with low < high, but got {low!r} and {high!r}."
        )
    if not is_number(within) or not within > 0:
        raise ValueError(f"within must be a number above 0, but got {within!r}.")
    knots, heights = _corners(f, float(low), float(high), float(within))
    bends = np.diff(np.diff(heights) / np.diff(knots), prepend=0)
    model = MLP(1, [len(bends), 1], "relu", seed=0)
    return _set(model, (np.ones((len(bends), 1)), 0 - knots[:-1]), ([bends], heights[:1]))


def _corners(
    f: Callable[[float], Value | float], low: float, high: float, within: float
) -> tuple[Floats, Floats]:
    """Start with one straight piece, and break each where it is furthest from f, until none is far."""
    grid = np.linspace(low, high, 4097)
    on_grid = _sample(f, grid)
    # These are out of step with the grid, so that a fast wave cannot hide from both.
    shares = (np.arange(16) + 0.5**0.5) / 16.5
    done = [(low, on_grid[0])]  # the corners that are settled, from the left
    ahead = [(high, on_grid[-1])]  # the corners still to be reached, with the nearest last
    while ahead:
        left, start = done[-1]
        right, end = ahead[-1]
        inside = slice(*grid.searchsorted([left, right]))
        more = left + (right - left) * shares
        xs = np.append(grid[inside], more)
        ys = np.append(on_grid[inside], _sample(f, more))
        errors = abs(np.interp(xs, [left, right], [start, end]) - ys)
        worst = errors.argmax()
        if errors[worst] <= 0.9 * within:  # The rest is a margin for what lies between the samples.
            done.append(ahead.pop())
        elif right - left < 1e-9 * (high - low):
            raise ValueError(
                f"f jumps, or is too steep to follow, near x = {left:z.6g}. One hidden layer approximates "
                "continuous functions; for a jump, see nn.indicator."
            )
        elif len(done) + len(ahead) > MAX_PIECES:
            raise ValueError(
                f"Staying within {within:g} of f takes more than the limit of {MAX_PIECES:,} units. "
                "Allow a larger error, or use a shorter range."
            )
        else:
            ahead.append((xs[worst], ys[worst]))
    knots, heights = np.array(done).T
    return knots, heights


def _sample(f: Callable[[float], Value | float], xs: Floats) -> Floats:
    ys = [as_python(f(x)) for x in xs.tolist()]
    for x, y in zip(xs, ys):
        if not is_number(y) or not math.isfinite(y):
            raise ValueError(f"f must give a finite number, but f({x:g}) is {y!r:.60}.")
    return np.array(ys, dtype=float)


def indicator(low: ArrayLike, high: ArrayLike) -> MLP:
    """Return a network of step units that gives 1 inside a box, and 0 outside it and on its edge.

    `low` and `high` are opposite corners, in any number of dimensions. For several boxes, give a list
    of corners for each. The first hidden layer has a unit for each face, up to 2,000 in all, the
    second an AND for each box, and the output is their OR.

    >>> square = indicator([-1, -1], [1, 1])
    >>> square([0.5, 0]).data, square([0.5, 2]).data
    (1.0, 0.0)
    """
    lows, highs = (np.array(corner, dtype=float, ndmin=2) for corner in (low, high))
    if lows.shape != highs.shape or lows.ndim > 2 or not lows.size:
        raise ValueError(
            f"low and high must be corners of one shape, but got {np.shape(low)} and {np.shape(high)}."
        )
    if 2 * lows.size > MAX_FACES:
        raise ValueError(f"These boxes have {2 * lows.size:,} faces; the limit is {MAX_FACES:,}.")
    valid = np.isfinite(lows) & np.isfinite(highs) & (lows < highs)
    if not valid.all():
        at = np.argwhere(~valid)[0]
        raise ValueError(
            f"Corners must be finite, with low < high, but got {lows[*at]:g} and {highs[*at]:g}."
        )
    boxes, d = lows.shape
    faces = np.tile(np.vstack([np.eye(d), 0 - np.eye(d)]), (boxes, 1))  # x − low > 0, then high − x > 0
    ands = np.repeat(np.eye(boxes), 2 * d, axis=1)
    model = MLP(d, [len(faces), boxes, 1], "step", "step", connections=[faces, ands, None], seed=0)
    offsets = np.hstack([0 - lows, highs]).ravel()
    return _set(model, (faces, offsets), (ands, [0.5 - 2 * d] * boxes), ([[1] * boxes], [-0.5]))


def _bits(data: Inputs, name: str) -> Floats:
    bits = read_numbers(data, name=name).numbers
    bad = (bits != 0) & (bits != 1)
    if bad.any():
        i, j = np.argwhere(bad)[0]
        raise ValueError(
            f"In {name}, row {i}, column {j} is {bits[i, j]:g}, but a truth table holds 0 and 1."
        )
    return bits


def _set(model: MLP, *layers: tuple[ArrayLike, ArrayLike]) -> MLP:
    for layer, (weights, biases) in zip(model.layers, layers):
        layer.weights = weights
        layer.biases = biases
    return model
