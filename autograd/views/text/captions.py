"""The short texts in a picture: what a node computes, and an edge's local derivative."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial, reduce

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


def written_out(node: Value, names: Mapping[Value, str] | None) -> str:
    """Return what an inner node computes, term by term: in names, or with no `names` in numbers.

    >>> written_out(Value(2.0) * -3, None)
    '2 × (−3)'
    """
    assert node.op is not None

    def part(x: Value | float) -> Written:
        if isinstance(x, Value) and names is not None:
            return _name(names[x])
        return _STYLE.constant(x.data if isinstance(x, Value) else x)

    operands = node.operands
    if node.op is ops.dot:
        n = len(operands) // 2
        pairs = zip(operands[: min(n, 2)], operands[n:])
        terms = [_STYLE.infix(part(w), "·", part(x), PRODUCT) for w, x in pairs]
        return _joined(ops.total, [*terms, *[Written("…")] * (n > 2), part(operands[-1])]).text
    if len(operands) > 4:
        return f"{printable(node.op.name, 32)} of {len(operands):,} inputs"
    return _joined(node.op, list(map(part, operands))).text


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
    if node.op is ops.dot:  # The same, without a stand-in for each of a wide unit's operands.
        (factor,) = node.op.locals(operands, node, [position])
        return printable(names[factor], 32) if isinstance(factor, Value) else ""
    if len(operands) > 4:
        return ""
    *given, out = (Value(x.data, names[x]) if isinstance(x, Value) else x for x in (*operands, node))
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
    return Written(printable(name, 32), SUM if re.search(r"[-+*/×−]", name) else ATOM)


def _joined(op: ops.Op, parts: list[Written]) -> Written:
    if op is ops.total and parts:
        return reduce(partial(_STYLE.operation, "+"), parts)
    return _STYLE.operation(op.name, *parts)
