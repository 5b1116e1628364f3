"""One record for each row of the table of ops: where to test it, and what it is in mpmath.

Nothing here calls the product, so every mode can be held against these records.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

from mpmath import mp

DIGITS = 60


class Sample(NamedTuple):
    exact: Callable  # the op on mpmath numbers
    points: list[tuple[float, ...]]  # inside its domain and away from its kinks
    room: Callable = lambda *xs: math.inf  # the distance to the nearest kink, pole or end of the domain
    frozen: tuple[int, ...] = ()  # the inputs whose derivative is 0 by definition


def _each(*xs):
    return [(x,) for x in xs]


def _gap(a, b):
    return abs(a - b)


def _sigmoid(z):
    return 1 / (1 + mp.exp(-z))


def _dot(*xs):
    n = len(xs) // 2
    return mp.fdot(xs[:n], xs[n:-1]) + xs[-1]


def _cross_entropy(*xs):
    zs, ys = xs[: len(xs) // 2], xs[len(xs) // 2 :]
    return -mp.fsum(y * mp.log(mp.exp(z) / mp.fsum(map(mp.exp, zs))) for z, y in zip(zs, ys))


ANYWHERE = _each(-2.3, -0.4, 0.0, 0.7, 3.1)
NOT_ZERO = _each(-2.3, -0.4, 0.7, 3.1)
POSITIVE = _each(0.05, 0.7, 1.0, 31.0)
INSIDE_ONE = _each(-0.9, -0.2, 0.0, 0.6)
PAIRS = [(1.5, 0.4), (-2.0, 3.25), (0.3, -1.7), (-0.6, -2.2)]
WITH_SLOPE = [(1.5, 0.2), (-2.0, 0.2), (-0.3, 1.7)]
CHANCES = [(0.3, 0.6), (0.9, 0.2), (0.05, 0.5)]
LISTS = [(0.7,), (1.5, -0.4), (0.3, -1.2, 2.0), (0.1, 0.9, -2.5, 1.4, 0.6)]

SAMPLES = {
    "+": Sample(lambda a, b: a + b, PAIRS),
    "-": Sample(lambda a, b: a - b, PAIRS),
    "*": Sample(lambda a, b: a * b, [*PAIRS, (0.0, 2.0)]),
    "/": Sample(lambda a, b: a / b, [*PAIRS, (0.0, 2.0)], lambda a, b: abs(b)),
    "neg": Sample(lambda x: -x, ANYWHERE),
    "identity": Sample(lambda x: x, ANYWHERE),
    "**": Sample(mp.power, [(3.0, 2.0), (0.4, -1.5), (2.5, 0.0), (1.0, 0.5), (1.7, 1.0)], lambda a, b: a),
    "exp": Sample(mp.exp, ANYWHERE),
    "expm1": Sample(mp.expm1, [*ANYWHERE, (1e-12,)]),
    "log": Sample(mp.log, POSITIVE, lambda x: x),
    "log1p": Sample(mp.log1p, [*POSITIVE, (-0.6,), (1e-12,)], lambda x: x + 1),
    "sqrt": Sample(mp.sqrt, POSITIVE, lambda x: x),
    "sin": Sample(mp.sin, ANYWHERE),
    "cos": Sample(mp.cos, ANYWHERE),
    "tan": Sample(mp.tan, ANYWHERE, lambda x: abs(mp.cos(x))),
    "asin": Sample(mp.asin, INSIDE_ONE, lambda x: 1 - abs(x)),
    "acos": Sample(mp.acos, INSIDE_ONE, lambda x: 1 - abs(x)),
    "atan": Sample(mp.atan, ANYWHERE),
    "atan2": Sample(mp.atan2, PAIRS, lambda y, x: max(abs(y), x)),
    "sinh": Sample(mp.sinh, ANYWHERE),
    "cosh": Sample(mp.cosh, ANYWHERE),
    "tanh": Sample(mp.tanh, ANYWHERE),
    "erf": Sample(mp.erf, ANYWHERE),
    "erfc": Sample(mp.erfc, ANYWHERE),
    "sigmoid": Sample(_sigmoid, ANYWHERE),
    "silu": Sample(lambda z: z * _sigmoid(z), ANYWHERE),
    "softplus": Sample(lambda z: mp.log(1 + mp.exp(z)), ANYWHERE),
    "gelu": Sample(lambda z: z * mp.ncdf(z), ANYWHERE),
    "elu": Sample(lambda z, a: max(z, 0) + a * (mp.exp(min(z, 0)) - 1), WITH_SLOPE, lambda z, a: abs(z)),
    "leaky_relu": Sample(lambda z, a: max(z, 0) + a * min(z, 0), WITH_SLOPE, lambda z, a: abs(z)),
    "abs": Sample(mp.fabs, NOT_ZERO, abs),
    "relu": Sample(lambda z: (z + abs(z)) / 2, NOT_ZERO, abs),
    "step": Sample(lambda z: mp.mpf(z > 0), NOT_ZERO, abs),
    "sign": Sample(lambda z: 2 * mp.mpf(z > 0) - 1, NOT_ZERO, abs),
    "detach": Sample(lambda x: x, ANYWHERE, frozen=(0,)),
    "maximum": Sample(max, PAIRS, _gap),
    "minimum": Sample(min, PAIRS, _gap),
    "clip": Sample(
        lambda x, low, high: min(max(x, low), high),
        [(0.3, -1.0, 2.0), (-1.5, -1.0, 2.0), (2.5, -1.0, 2.0), (0.3, 2.0, -1.0)],
        lambda *xs: min(itertools.starmap(_gap, itertools.combinations(xs, 2))),
    ),
    "where": Sample(
        lambda condition, a, b: a if condition else b,
        [(1.0, 0.4, -1.3), (0.0, 0.4, -1.3), (-2.5, 0.4, -1.3)],
        lambda condition, a, b: abs(condition),
        frozen=(0,),
    ),
    "<": Sample(lambda a, b: mp.mpf(a < b), PAIRS, _gap),
    "<=": Sample(lambda a, b: mp.mpf(a <= b), PAIRS, _gap),
    "==": Sample(lambda a, b: mp.mpf(a == b), [*PAIRS, (2.0, 2.0)], _gap, frozen=(0, 1)),
    "!=": Sample(lambda a, b: mp.mpf(a != b), [*PAIRS, (2.0, 2.0)], _gap, frozen=(0, 1)),
    "total": Sample(lambda *xs: mp.fsum(xs), LISTS),
    "dot": Sample(_dot, [point for point in LISTS if len(point) % 2]),
    "logsumexp": Sample(lambda *xs: mp.log(mp.fsum(map(mp.exp, xs))), LISTS),
    "largest": Sample(lambda *xs: max(xs), LISTS, lambda *xs: 0, frozen=(0, 1, 2, 3, 4)),
    "share": Sample(
        lambda z, shift, whole: mp.exp(z - shift) / whole,
        [(0.3, 1.0, 1.7), (-2.0, -2.0, 1.0)],
        lambda z, shift, whole: abs(whole),
    ),
    "squared_error": Sample(lambda a, y: (a - y) ** 2 / 2, PAIRS),
    "surprise": Sample(lambda a, y: -y * mp.log(a), CHANCES, lambda a, y: a),
    "bce": Sample(lambda a, y: -y * mp.log(a) - (1 - y) * mp.log(1 - a), CHANCES, lambda a, y: min(a, 1 - a)),
    "bce_of_logit": Sample(lambda z, y: mp.log(1 + mp.exp(z)) - y * z, PAIRS),
    "cross_entropy": Sample(_cross_entropy, [(0.7, 1.0), (1.5, -0.4, 0.0, 1.0), (0.3, -1.2, 0.25, 0.5)]),
}

CASES = [(name, point) for name, sample in SAMPLES.items() for point in sample.points]

EDGE_VALUES = [
    *(
        sign * size
        for size in (0.0, 5e-324, 1e-200, 0.5, 1.0, 2.0, 800.0, 1e200, math.inf)
        for sign in (1, -1)
    ),
    1.7976931348623157e308,
    math.nan,
]


def edge_points(name):
    """Return every combination of edge values for this op; of fewer values if it has three inputs."""
    size = 4 if name == "cross_entropy" else min(3, max(map(len, SAMPLES[name].points)))
    values = EDGE_VALUES if size < 3 else [0.0, 1.0, -2.0, 1e200, math.inf, -math.inf, math.nan]
    return list(itertools.product(values, repeat=size))


def differentiate(f, point, by):
    """Return the derivative of the mpmath function `f(*xs)` by the inputs at the positions `by`."""
    with mp.workdps(DIGITS):
        orders = tuple(by.count(i) for i in range(len(point)))
        return float(mp.diff(f, tuple(map(mp.mpf, point)), orders))


def exact(name, point, *by):
    """Return an op's value at `point`; with `by` 0, its partial by input 0; with 0, 1, a second one."""
    sample = SAMPLES[name]
    return 0.0 if set(by) & set(sample.frozen) else differentiate(sample.exact, point, by)
