"""Printing a number: how many digits it gets, alone and in an equation. Errors and views all print here."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from autograd import ops
from autograd.support.floats import evaluate
from autograd.support.nodes import GraphNode

if TYPE_CHECKING:
    from decimal import Decimal

#: A number may take this many digits more than were asked for, if that makes it exact (10.125), or shows
#: that it is not a whole number (0.99998).
_SPARE = 3
#: This many digits tell any two floats apart.
ALL_DIGITS = 17
#: An op with more operands than this is not written out in full.
MOST_OPERANDS = 6


@lru_cache(4096, typed=True)  # A page prints the same upstream gradient for each of a node's edges.
def numeral(x: float | Decimal, digits: int = 4) -> str:
    """Return a float or a Decimal in ASCII, with about this many significant digits.

    A short number is shown whole, and a small one that is only nearly whole is not rounded to it.

    >>> numeral(1 / 3), numeral(10.125), numeral(0.9999832985), numeral(1.5e-9), numeral(-0.0)
    ('0.3333', '10.125', '0.99998', '1.5e-9', '0')
    """
    if isinstance(x, (float, int)):
        x = float(x) + 0.0  # Adding 0.0 turns −0.0 into 0.0.
        digits = _digits_of(x, digits)
    if not isinstance(x, float) or 0 < abs(x) < 1e-3:  # An exponent is shorter than a run of zeros.
        text = re.sub(r"\.?0*e", "e", f"{x:.{digits - 1}e}")
    else:
        text = f"{x:.{digits}g}"
        if text.lstrip("-").isdigit() and abs(x) < 10 and not math.isclose(x, round(x), rel_tol=1e-15):
            text += ".000"  # It is too near to spell out. The zeros say that it is rounded.
    return re.sub(r"e\+?(-?)0*", r"e\1", text) if "e" in text else text


def _digits_of(x: float, digits: int) -> int:
    """Return how many significant digits to print for x, when `digits` were asked for."""
    if x % 1 == 0 and abs(x) < 1e6:  # A whole number is shown in full.
        return 6
    exact = len(repr(x).partition("e")[0].replace(".", "").strip("-0"))  # the fewest that give x exactly
    if exact <= digits + _SPARE:
        return max(exact, min(digits, 15))  # With more than 15, 0.1 could print as 0.10000000000000001.
    if 0.5 < abs(x) < 10:
        for count in range(digits, digits + _SPARE + 1):
            rounded = float(f"{x:.{count}g}")
            if rounded % 1 != 0:
                return count
    return digits


def enough_digits(
    rule: Callable[..., float], operands: Sequence[float], result: float, least: int = 4
) -> int:
    """Return how many digits the operands need for `rule(*operands) = result` to be true as printed.

    True means to 1 part in 1,000, with the result printed to `least` digits.

    >>> enough_digits(lambda a, b: a - b, [1.0, 0.99999999], 1.0 - 0.99999999)
    5
    """
    answer = float(numeral(result, least))
    for digits in range(least, ALL_DIGITS):
        found = evaluate(rule, *[float(numeral(x, digits)) for x in operands])
        if math.isclose(found, answer, rel_tol=1e-3) or (math.isnan(found) and math.isnan(answer)):
            return digits
    return ALL_DIGITS


def digits_for(node: GraphNode, least: int = 4) -> int:
    """Return the digits with which an inner node's op, on its operands' numbers, gives its value."""
    if node.op not in ops.TABLE.values() or len(node.numbers) > MOST_OPERANDS:
        return least  # Nobody can check it by hand, and a user's own op is not ours to run again.
    return enough_digits(node.op.forward, node.numbers, node._data, least)


def number_in(node: GraphNode, input: GraphNode) -> float:
    """Return the number that `input` held when `node` was made from it."""
    return float(next(number for x, number in zip(node.operands, node.numbers) if x is input))
