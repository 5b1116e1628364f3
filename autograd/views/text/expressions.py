"""Running an op's row on symbols, so that every formula in a view comes from the table itself.

A row's rules are written with operators and other rows, so they run on anything that has those: a
`SymbolicOperand`. An `Expr` is the kind that builds a small tree, to be written in symbols or in numbers.
Worksheets, the quiz and captions use it. explain/symbolic.py has the other kind, which builds SymPy's.

>>> z, a = Expr(0.0, "z"), Expr(0.5, "a")
>>> slope = local_expression(ops.sigmoid, [z], a, 0, Expr(0.25, "∂a/∂z"))
>>> in_symbols(slope), in_numbers(slope)
('a · (1 − a)', '0.5 × (1 − 0.5)')
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, reduce
from typing import Any

from autograd import ops
from autograd.views.text.notation import CROSS, DOT, PRODUCT, Text, Written, figure

_INFIX = {ops.add, ops.subtract, ops.multiply, ops.divide, ops.negative, ops.power}


# The table writes a > b as b < a. A formula keeps the way round that its rule had.
_GREATER = ops.Op(">", lambda a, b: float(a > b), ops.zero, ops.zero)
_AT_LEAST = ops.Op(">=", lambda a, b: float(a >= b), ops.zero, ops.zero)

COMPARISONS = {ops.less, ops.at_most, ops.equal, ops.unequal, _GREATER, _AT_LEAST}


def operator_for(op: ops.Op, swap: bool = False) -> Callable[[Any, Any], Any]:
    """Return the method for a binary operator. With `swap`, `self` is the second operand."""

    def method(self: SymbolicOperand, other: object) -> Any:
        return self._apply(op, (other, self) if swap else (self, other))

    return method


class SymbolicOperand:
    """What a rule takes in place of a number. Each operator and each row that it meets calls `_apply`."""

    def _apply(self, op: ops.Op, operands: Sequence[Any]) -> Any:
        raise NotImplementedError

    __add__ = operator_for(ops.add)
    __radd__ = operator_for(ops.add, swap=True)
    __sub__ = operator_for(ops.subtract)
    __rsub__ = operator_for(ops.subtract, swap=True)
    __mul__ = operator_for(ops.multiply)
    __rmul__ = operator_for(ops.multiply, swap=True)
    __truediv__ = operator_for(ops.divide)
    __rtruediv__ = operator_for(ops.divide, swap=True)
    __pow__ = operator_for(ops.power)
    __rpow__ = operator_for(ops.power, swap=True)
    __lt__ = operator_for(ops.less)
    __le__ = operator_for(ops.at_most)
    __gt__ = operator_for(ops.less, swap=True)
    __ge__ = operator_for(ops.at_most, swap=True)
    # A condition counts as 1 or 0, so `and` is a product.
    __and__ = __mul__
    __rand__ = __rmul__

    def __neg__(self) -> Any:
        return self._apply(ops.negative, (self,))


@dataclass(frozen=True, eq=False)
class Expr(SymbolicOperand):
    """A symbol, or an op applied to `parts`, with the number that it comes to.

    It is never `==` a number. The rows use such tests only to step around 0 × ∞, so those drop out.
    """

    number: float
    name: str
    parts: tuple[Expr | float, ...] = ()

    __gt__ = operator_for(_GREATER)
    __ge__ = operator_for(_AT_LEAST)

    def _apply(self, op: ops.Op, operands: Sequence[Expr | float]) -> Expr | float:
        return applied(op, operands)

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot branch.")

    def __ne__(self, other: object) -> bool:
        raise TypeError("A formula cannot branch.")


def number_of(x: Expr | float) -> float:
    return x.number if isinstance(x, Expr) else float(x)


def applied(op: ops.Op, parts: Sequence[Expr | float]) -> Expr | float:
    """Return op(*parts), without terms of 0 and factors of 1, and written out if its row is a formula."""
    match op.name, parts:
        case _ if not any(isinstance(x, Expr) for x in parts):
            return float(op(*map(number_of, parts)))
        case "largest", _:  # Softmax subtracts this from every logit, which leaves its result the same.
            return 0.0
        case "*", [-1, x]:
            return -x
        case "dot", _:
            n = len(parts) // 2
            return reduce(operator.add, [*map(times, parts[:n], parts[n:]), parts[-1]])
    short = shortened(op, parts)
    if short is not None:
        return short
    whole = Expr(op(*map(number_of, parts)), op.name, as_parts(parts))
    if op in _INFIX:
        return whole
    return _checked(lambda: op.forward(*parts), whole)


def shortened(op: ops.Op, parts: Sequence[Expr | float]) -> Expr | float | None:
    """Return op(*parts) if a 0, a 1 or a settled condition leaves nothing to write of the op."""
    # float(0) matches only a plain number. A bare 0 would call an Expr's own ==.
    match op.name, as_parts(parts):
        case ("+" | "-", [x, float(0)]) | ("+", [float(0), x]):
            return x
        case ("*" | "/" | "**", [x, float(1)]) | ("*", [float(1), x]):
            return x
        case ("*" | "/", [float(0), _]) | ("*", [_, float(0)]):
            return 0.0
        case "-", [float(0), x]:
            return -x
        case "where", [float() as condition, a, b]:
            return a if condition else b
    return None


def as_parts(operands: Sequence[Expr | float]) -> tuple[Expr | float, ...]:
    """Return operands as an Expr holds them, with each bool or int as a float."""
    return tuple(x if isinstance(x, Expr) else float(x) for x in operands)


def times(a: Expr | float, b: Expr | float) -> Expr:
    """Return a · b just as it stands, and with no brackets around a product."""
    if isinstance(b, Expr) and b.name == "*" and b.parts:
        return times(times(a, b.parts[0]), b.parts[1])
    return Expr(number_of(a) * number_of(b), "*", (a, b))


def local_expression(
    op: ops.Op, operands: Sequence[Expr | float], out: Expr | float, place: int, otherwise: Expr
) -> Expr | float:
    """Return the op's local derivative for the operand at `place`, or `otherwise` if it is no formula."""
    return _checked(lambda: op.locals(operands, out, [place])[0], otherwise)


def _checked(run: Callable[[], Expr | float], otherwise: Expr) -> Expr | float:
    """Return what a row makes of symbols, provided that it comes to the same number."""
    try:
        result = run()
        return result if math.isclose(number_of(result), otherwise.number, abs_tol=1e-12) else otherwise
    except Exception:  # It takes only numbers, as math.exp and many a user's op do.
        return otherwise


class _Style(Text):
    """A style for working that a reader checks by hand, so that short decimals are not rounded."""

    def number(self, x: float | Decimal, digits: int | None = None) -> str:
        return exact_figure(float(x))


_SYMBOLS = _Style(DOT)
_NUMBERS = _Style(CROSS)


def exact_figure(x: float) -> str:
    """Return a number whole if it ends within six decimals, and otherwise to five figures and four places.

    >>> exact_figure(123.0625), exact_figure(0.1 + 0.2), exact_figure(-2 / 3), exact_figure(0.0005)
    ('123.0625', '0.3', '−0.66667', '0.0005')
    """
    if not abs(x) < 1e9:
        return figure(x, 6)
    rounded = round(x, 6) + 0.0  # Adding 0 turns −0 into 0.
    if math.isclose(x, rounded, rel_tol=1e-12, abs_tol=1e-15):
        return f"{rounded:.6f}".rstrip("0").rstrip(".").replace("-", "−")
    whole_digits = len(f"{abs(x):.0f}")
    return figure(x, whole_digits + 4)


def has_condition(x: Expr | float) -> bool:
    """Say whether a formula holds a comparison, which is written in square brackets."""
    if not isinstance(x, Expr) or not x.parts:
        return False
    return any(x.name == op.name for op in COMPARISONS) or any(map(has_condition, x.parts))


def in_symbols(x: Expr | float) -> str:
    """Return a formula with its symbols' names, as in a · (1 − a)."""
    return write_formula(x, _SYMBOLS, lambda symbol: Written(symbol.name)).text


def in_numbers(x: Expr | float) -> str:
    """Return a formula with its symbols' numbers, as in 0.5 × (1 − 0.5)."""
    return write_formula(x, _NUMBERS, lambda symbol: _NUMBERS.constant(symbol.number)).text


def write_formula(x: Expr | float, style: Text, write_symbol: Callable[[Expr], Written]) -> Written:
    """Return a formula in a style, with each of its symbols as `write_symbol` gives it."""
    if not isinstance(x, Expr):
        return style.constant(x)
    if not x.parts:
        return write_symbol(x)
    parts = [write_formula(part, style, write_symbol) for part in x.parts]
    match x.name, x.parts:
        case "*", [0.5, Expr(name="**", parts=[Expr(name="-"), _])]:  # the squared error, ½(ŷ − y)²
            return Written(style.half + parts[1].text, PRODUCT)
        case "total", _:
            return reduce(partial(style.operation, "+"), parts)
    return style.operation(x.name, *parts)
