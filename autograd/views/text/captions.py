"""The short texts in a picture: what a node computes, and an edge's local derivative."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from functools import partial, reduce
from itertools import islice

from autograd import ops
from autograd.engine import Value
from autograd.views.text.notation import ATOM, PRODUCT, SUM, Text, Written, printable

_STYLE = Text(" × ", " / ", digits=4)


def formula(node: Value, names: Mapping[Value, str]) -> str:
    """Return what an inner node computes, in terms of its operands' names."""
    assert node.op is not None
    if node.op is ops.dot:
        return "w·x" if type(bias := node.operands[-1]) is float and bias == 0 else "w·x + b"
    return written_out(node, names)


def written_out(node: Value, names: Mapping[Value, str] | None, digits: int = 4) -> str:
    """Return what an inner node computes, term by term: in names, or with no `names` in the numbers it had.

    >>> written_out(Value(2.0) * -3, None)
    '2 × (−3)'
    """
    assert node.op is not None

    operands, numbers = node.operands, node.numbers

    def part(i: int) -> Written:
        if names is not None and isinstance(x := operands[i], Value):
            return _name(names[x])
        return _STYLE.constant(numbers[i], digits)

    if node.op is ops.dot:
        n = len(operands) // 2
        shown = list(range(n))
        if n > 2:  # The terms that are not finite say most about the result.
            odd = (i for i in shown if not math.isfinite(numbers[i] * numbers[n + i]))
            shown = sorted([*dict.fromkeys([*islice(odd, 2), 0, 1])][:2])
        terms = [_STYLE.infix(part(i), "·", part(n + i), PRODUCT) for i in shown]
        return _joined(ops.total, [*terms, *[Written("…")] * (n > 2), part(-1)]).text
    if len(operands) > 4:
        return f"{printable(node.op.name, 32)} of {len(operands):,} inputs"
    return _joined(node.op, list(map(part, range(len(operands))))).text


def local_formula(node: Value, position: int, names: Mapping[Value, str]) -> str:
    """Return ∂node/∂(its operand at `position`) in symbols, or "" if a number says it as well.

    The op's own row is run on stand-ins, and the graph that comes out is written down.

    >>> z = Value(0.0)
    >>> a = z.sigmoid()
    >>> local_formula(a, 0, {z: "z", a: "a"})
    'a × (1 − a)'
    """
    assert node.op is not None
    operands = node.operands
    if math.isnan(node.data):  # Its local derivatives are NaN too, whatever the row says.
        return ""
    if node.op is ops.dot:  # The same, without a stand-in for each of a wide unit's operands.
        (factor,) = node.op.locals(operands, node, [position])
        return printable(names[factor], 200) if isinstance(factor, Value) else ""
    if len(operands) > 4:
        return ""
    pairs = zip((*operands, node), (*node.numbers, node.data))
    *given, out = (Value(number, names[x]) if isinstance(x, Value) else x for x, number in pairs)
    try:
        (local,) = node.op.locals(given, out, [position])
    except (TypeError, AttributeError):  # A user's op may take only plain numbers.
        return ""
    text = _expression(local, depth=6).text if isinstance(local, Value) else ""
    return text if len(text) <= 48 and "\0" not in text else ""


def _expression(x: Value | float, depth: int) -> Written:
    """Return a small graph as text, without its terms of 0 and factors of 1. Too deep a part is NUL."""
    if not isinstance(x, Value):
        return _STYLE.constant(x)
    if x.op is None:
        return _name(x.label) if x.label else _STYLE.constant(x.data)
    if depth == 0:
        return Written("\0")
    parts = [_expression(operand, depth - 1) for operand in x.operands]
    match x.op.name, [part.text for part in parts]:
        case ("+" | "-", [_, "0"]) | ("*" | "/" | "**", [_, "1"]) | ("*" | "/", ["0", _]):
            return parts[0]
        case ("+", ["0", _]) | ("*", ["1", _]) | ("*", [_, "0"]):
            return parts[1]
        case "-", ["0", _]:
            return _joined(ops.negative, parts[1:])
    return _joined(x.op, parts)


def _name(name: str) -> Written:
    """A label such as a+b is bracketed where it could be misread."""
    return Written(printable(name, 200), SUM if re.search(r"[-+*/×−]", name) else ATOM)


def _joined(op: ops.Op, parts: list[Written]) -> Written:
    if op is ops.total and parts:
        return reduce(partial(_STYLE.operation, "+"), parts)
    return _STYLE.operation(op.name, *parts)
