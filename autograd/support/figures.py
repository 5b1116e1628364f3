"""Printing a number: how many digits it gets, alone and in an equation. Errors and views all print here."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from autograd import ops
from autograd.support.floats import evaluate

_SPARE = 3  # digits that a number may take beyond those asked for, to be exact or not to pass for whole
ALL_DIGITS = 17  # which tell any two floats apart


@lru_cache(4096, typed=True)  # A page prints the same upstream gradient for each of a node's edges.
def numeral(x: Any, digits: int = 4) -> str:
    """Return a float or a Decimal in ASCII, with about this many significant digits.

    A short number is shown whole, and a small one that is only nearly whole is not rounded to it.

    >>> numeral(1 / 3), numeral(10.125), numeral(0.9999832985), numeral(1.5e-9), numeral(-0.0)
    ('0.3333', '10.125', '0.99998', '1.5e-9', '0')
    """
    is_float = isinstance(x, (float, int))
    if is_float:
        x = float(x) + 0.0
        digits = _digits_of(x, digits)
    if not is_float or 0 < abs(x) < 1e-3:  # shorter than a run of zeros
        text = re.sub(r"\.?0*e", "e", f"{x:.{digits - 1}e}")
    else:
        text = f"{x:.{digits}g}"
        if text.lstrip("-").isdigit() and abs(x) < 10 and not math.isclose(x, round(x), rel_tol=1e-15):
            text += ".000"  # It is too near to spell out. The zeros say that it is rounded.
    return re.sub(r"e\+?(-?)0*", r"e\1", text) if "e" in text else text


def _digits_of(x: float, digits: int) -> int:
    if x % 1 == 0 and abs(x) < 1e6:
        return 6
    exact = len(repr(x).partition("e")[0].replace(".", "").strip("-0"))
    if exact <= digits + _SPARE:
        return max(exact, min(digits, 15))
    if 0.5 < abs(x) < 10:
        return next((n for n in range(digits, digits + _SPARE + 1) if float(f"{x:.{n}g}") % 1), digits)
    return digits


def enough_digits(rule: Callable[..., Any], operands: Sequence[float], result: float, least: int = 4) -> int:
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


def digits_for(node: Any, least: int = 4) -> int:
    """Return the digits with which an inner node's op, on its operands' numbers, gives its value."""
    if node.op not in ops.TABLE.values() or len(node.numbers) > 6:
        return least  # Nobody can check it by hand, and a user's own op is not ours to run again.
    return enough_digits(node.op.forward, node.numbers, node._data, least)


def number_in(node: Any, input: Any) -> float:
    """Return the number that `input` held when `node` was made from it."""
    return float(next(number for x, number in zip(node.operands, node.numbers) if x is input))
