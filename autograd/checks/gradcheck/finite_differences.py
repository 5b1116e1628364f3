"""A function's slope on each side of a point, from its values alone.

A long step measures the wrong thing and a short one drowns in rounding, and where the good steps
lie depends on the function. So we try a ladder of them. From the shortest up, we keep lengthening
the step for as long as its answer fits those of all the shorter ones.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from itertools import pairwise
from math import copysign, inf, isfinite, isinf, isnan, nan, ulp
from typing import NamedTuple

ROUNDING = 2 * sys.float_info.epsilon  # the relative error that we allow each op
TOLERANCE = 1e-6  # the relative error that we allow a derivative
_RUNG = 3.7  # Not a power of two, so that two steps do not round alike.


class Slope(NamedTuple):
    """The slope on one side. It is NaN where the function is undefined on that side, or jumps."""

    value: float
    error: float = 0.0
    jumps: bool = False

    def fits(self, other: float, error: float = 0.0) -> bool:
        if isinf(other) or isinf(self.value):
            return other == self.value
        return abs(self.value - other) <= self.error + error + TOLERANCE * abs(other)


class Slopes(NamedTuple):
    left: Slope
    right: Slope

    @property
    def known(self) -> list[Slope]:
        return [side for side in self if not isnan(side.value)]

    @property
    def shape(self) -> str:
        """One of "smooth", "kink" and "jump"."""
        if self.left.jumps or self.right.jumps:
            return "jump"
        agree = len(self.known) < 2 or self.left.fits(self.right.value, self.right.error)
        return "smooth" if agree else "kink"

    def allow(self, derivative: float) -> bool:
        """Say whether this can be the derivative. At a kink, anything between the sides can."""
        values = [side.value for side in self.known]
        if self.shape == "smooth":
            return not isnan(derivative) and all(side.fits(derivative) for side in self.known)
        between = not values or min(values) <= derivative <= max(values)
        return between or any(side.fits(derivative) for side in self.known)

    def blur(self, derivative: float) -> bool:
        """Say whether a fairly wrong derivative would be allowed too."""
        return all(side.error >= 1e-5 * abs(derivative) for side in self.known)

    def __str__(self) -> str:
        if self.shape == "smooth":
            return _text(min(self.known, key=lambda side: side.error)) if self.known else "not measurable"
        return f"{_text(self.left)} on the left, {_text(self.right)} on the right"


def _text(slope: Slope) -> str:
    if isnan(slope.value):
        return "a jump" if slope.jumps else "undefined"
    return "0" if abs(slope.value) < slope.error else f"{slope.value + 0.0:.7g}"


def first_step(x: float) -> float:
    """Return the step to try first. It is about ∛ε, which suits a well-scaled function."""
    return 6e-6 * max(abs(x), 1)


def measure_slopes(f: Callable[[float], float], x: float, y: float, noise: float, guess: float) -> Slopes:
    """Return the slopes of f at x, where y is f(x) and `noise` bounds its rounding error.

    Most of the time one central difference confirms `guess`, and no more are needed.

    >>> print(measure_slopes(abs, 0.0, 0.0, noise=0.0, guess=0.0))
    -1 on the left, 1 on the right
    """

    def rise(to: float) -> float:
        try:
            return f(to) - y
        except (ArithmeticError, ValueError):
            return nan

    h = first_step(x)
    left = rise(x - h) / ((x - h) - x)
    right = rise(x + h) / ((x + h) - x)
    central = Slope((left + right) / 2, noise / h)
    if max(abs(right - left), central.error) < 1e-3 * abs(guess) and central.fits(guess):
        return Slopes(central, central)
    # No slope can be measured if f moves far from one float to the next, as sin does at 1e17.
    rise_to_next_float = min(abs(guess) * ulp(x), abs(rise(x + ulp(x))))
    rise_over_steps = h * (abs(left) + abs(right))
    if rise_to_next_float > 1e-3 * rise_over_steps:
        return Slopes(Slope(nan), Slope(nan))
    return Slopes(*(_one_side(_ladder(rise, x, side, noise), noise) for side in (-1, 1)))


def _ladder(rise: Callable[[float], float], x: float, side: int, noise: float) -> list[tuple[float, float]]:
    """Return (step, rise) from the shortest step that tells anything to the longest that is defined."""
    rungs: list[tuple[float, float]] = []
    h = 0.1 * max(abs(x), 1)
    shortest = 4 * ulp(x) if x else 1e-60
    flat = 0  # how many steps in a row have moved f by no more than its rounding
    while h > shortest and flat < 4:
        to = x + side * h
        dy = rise(to)
        rungs = [(to - x, dy), *rungs] if isfinite(dy) else []
        flat = flat + 1 if abs(dy) <= noise else 0
        h /= _RUNG
    return rungs


def _seen_noise(rungs: list[tuple[float, float]]) -> float:
    """Return the scatter among the shortest steps that roughly agree: an op may round more than ours."""
    for i in range(len(rungs) - 3):
        slopes = [dy / h for h, dy in rungs[i : i + 4]]
        if max(slopes) - min(slopes) < 0.01 * abs(slopes[0]):
            return 8 * max(abs(dy - slopes[-1] * h) for h, dy in rungs[i : i + 3])
    return 0.0


def _one_side(rungs: list[tuple[float, float]], noise: float) -> Slope:
    if len(rungs) < 3:
        return Slope(nan)
    noise = max(noise, _seen_noise(rungs))
    fitting: list[Slope] = []
    # The slopes from low to high fit every step so far.
    low = -inf
    high = inf
    for (h, dy), (far, far_dy) in pairwise(rungs):
        # Follow the line through two difference quotients back to a step of 0.
        value = dy / h + (dy / h - far_dy / far) * (h / (far - h))
        error = 3 * (noise + ROUNDING * abs(dy) + ulp(0.0)) / abs(h)
        low = max(low, value - error)
        high = min(high, value + error)
        if low > high:
            break
        fitting.append(Slope(value, 2 * error))
    if len(fitting) > 1:
        return fitting[-2]  # The longest step that fits may only just do so.

    # Even the shortest steps disagree: the quotient is on its way to 0 or to infinity.
    (h, dy), (far, far_dy) = rungs[:2]
    if abs(dy) > 0.95 * abs(far_dy):  # The rise does not shrink with the step.
        return Slope(nan, jumps=True)
    if abs(dy / h) > 1.01 * abs(far_dy / far):  # The quotient grows as the step shrinks, as for √x at 0.
        return Slope(copysign(inf, dy / h))
    return Slope(dy / h, 2 * abs(far_dy / far))
