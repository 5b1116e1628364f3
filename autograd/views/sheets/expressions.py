"""Formulas that can be written in symbols or in numbers. They come from running an op's row on symbols.

>>> z, a = Expr(0.0, "z"), Expr(0.5, "a")
>>> slope = local_expression(ops.sigmoid, [z], a, 0, Expr(0.25, "∂a/∂z"))
>>> in_symbols(slope), in_numbers(slope)
('a · (1 − a)', '0.5 × (1 − 0.5)')
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from typing import Any, NoReturn

from autograd import ops
from autograd.views.text.notation import PRODUCT, Text, Written, figure

_INFIX = {ops.add, ops.subtract, ops.multiply, ops.divide, ops.negative, ops.power}
_SHORT = {"sigmoid": "σ", "log": "ln", "sqrt": "√", "maximum": "max", "minimum": "min"}


def _operator(op: ops.Op, flipped: bool = False) -> Callable[[Any, Any], Any]:
    return lambda a, b: applied(op, (b, a) if flipped else (a, b))


@dataclass(frozen=True, eq=False)
class Expr:
    """A symbol, or an op applied to `parts`, with the number that it comes to.

    It is never `==` a number. The rows use such tests only to step around 0 × ∞, so those drop out.
    """

    number: float
    name: str
    parts: tuple[Expr | float, ...] = ()

    __add__, __radd__ = _operator(ops.add), _operator(ops.add, True)
    __sub__, __rsub__ = _operator(ops.subtract), _operator(ops.subtract, True)
    __mul__, __rmul__ = __and__, __rand__ = _operator(ops.multiply), _operator(ops.multiply, True)
    __truediv__, __rtruediv__ = _operator(ops.divide), _operator(ops.divide, True)
    __pow__, __rpow__ = _operator(ops.power), _operator(ops.power, True)
    __lt__, __le__ = _operator(ops.less), _operator(ops.at_most)
    __gt__ = _operator(ops.Op(">", lambda a, b: float(a > b), ops.zero, ops.zero))
    __ge__ = _operator(ops.Op(">=", lambda a, b: float(a >= b), ops.zero, ops.zero))

    def __neg__(self) -> Expr | float:
        return applied(ops.negative, [self])

    def _apply(self, op: ops.Op, operands: Sequence[Expr | float]) -> Expr | float:
        return applied(op, operands)

    def __bool__(self) -> NoReturn:
        raise TypeError("A formula cannot branch.")

    def __ne__(self, other: object) -> NoReturn:
        self.__bool__()


def number_of(x: Expr | float) -> float:
    return x.number if isinstance(x, Expr) else float(x)


def applied(op: ops.Op, parts: Sequence[Expr | float]) -> Expr | float:
    """Return op(*parts), without terms of 0 and factors of 1, and written out if its row is a formula."""
    number: float = op(*map(number_of, parts))
    if not any(isinstance(x, Expr) for x in parts):
        return number
    match op.name, parts:
        case ("+" | "-", [x, 0]) | ("+", [0, x]) | ("*" | "/" | "**", [x, 1]) | ("*", [1, x]):
            return x
        case ("*" | "/", [0, _]) | ("*", [_, 0]) | ("largest", _):  # Softmax's shift changes nothing.
            return 0.0
        case ("-", [0, x]) | ("*", [-1, x]):
            return -x
        case "where", [float() as condition, a, b]:
            return a if condition else b
        case "dot", _:
            n = len(parts) // 2
            return reduce(_operator(ops.add), [*map(times, parts[:n], parts[n:]), parts[-1]])
    whole = Expr(number, op.name, tuple(x if isinstance(x, Expr) else float(x) for x in parts))
    return whole if op in _INFIX else _checked(lambda: op.forward(*parts), whole)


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


def _checked(run: Callable[[], Any], otherwise: Expr) -> Expr | float:
    """Return what a row makes of symbols, provided that it comes to the same number."""
    try:
        result: Expr | float = run()
        return result if math.isclose(number_of(result), otherwise.number, abs_tol=1e-12) else otherwise
    except Exception:  # It takes only numbers, as math.exp and many a user's op do.
        return otherwise


class _Style(Text):
    def number(self, x: float | Decimal, digits: int | None = None) -> str:
        return numeral(float(x))


_SYMBOLS, _NUMBERS = _Style(" · "), _Style(" × ")


def numeral(x: float) -> str:
    """Return a number whole if it ends within six decimals, and otherwise to five figures and four places.

    >>> numeral(123.0625), numeral(0.1 + 0.2), numeral(-2 / 3), numeral(0.0005)
    ('123.0625', '0.3', '−0.66667', '0.0005')
    """
    if abs(x) < 1e9 and math.isclose(x, round(x, 6), rel_tol=1e-12, abs_tol=1e-15):
        return f"{round(x, 6) + 0.0:.6f}".rstrip("0").rstrip(".").replace("-", "−")
    return figure(x, 4 + len(f"{abs(x):.0f}") if abs(x) < 1e9 else 6)


def in_symbols(x: Expr | float) -> str:
    return _written(x, _SYMBOLS).text


def in_numbers(x: Expr | float) -> str:
    return _written(x, _NUMBERS).text


def _written(x: Expr | float, style: Text) -> Written:
    if not isinstance(x, Expr) or not (x.parts or style is _SYMBOLS):
        return style.constant(number_of(x))
    if not x.parts:
        return Written(x.name)
    parts = [_written(part, style) for part in x.parts]
    match x.name, x.parts:
        case "*", [0.5, Expr(name="**", parts=[Expr(name="-"), _])]:
            return Written("½" + parts[1].text, PRODUCT)
    return style.operation(_SHORT.get(x.name, x.name), *parts)
