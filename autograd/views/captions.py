"""The short texts in a picture: a number, what a node computes, and an edge's local derivative."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from autograd import ops
from autograd.engine import Value

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_INFIX = {"+": "+", "-": "−", "*": "×", "/": "/", "**": "^", "<": "<", "<=": "≤", "==": "=", "!=": "≠"}
_BINDING = {"+": 1, "-": 1, "neg": 1, "*": 2, "/": 2, "**": 3}
_ATOM = 4


def printable(text: str, limit: int = 1000) -> str:
    """Return a user's text with its control characters replaced, cut to `limit` characters."""
    return _UNPRINTABLE.sub("\ufffd", text if len(text) <= limit else text[: limit - 1] + "…")


def figure(number: float, digits: int = 4) -> str:
    """Return a number as it would be written on a slide.

    >>> figure(-0.123456), figure(2.0), figure(-0.0), figure(1.5e-9), figure(float("inf"))
    ('−0.1235', '2', '0', '1.5e−9', '∞')
    """
    text = f"{number + 0.0:.0f}" if 999 < abs(number) < 1e6 - 1 and number % 1 == 0 else ""
    text = text or f"{number + 0.0:.{digits}g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return text.replace("-", "−").replace("inf", "∞").replace("nan", "NaN")


def counted(count: int, noun: str) -> str:
    """Return "1 node" or "1,200 nodes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def formula(node: Value, names: Mapping[Value, str]) -> str:
    """Return what an inner node computes, in terms of its operands' names."""
    assert node.op is not None
    name, operands = node.op.name, node.operands
    if node.op is ops.dot:
        return "w·x" if type(operands[-1]) is float and operands[-1] == 0 else "w·x + b"
    if len(operands) > 4:
        return f"{printable(name, 32)} of {len(operands):,}"
    return _join(node, [_operand(x, lambda x: (printable(names[x], 32), _ATOM)) for x in operands])[0]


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
    *given, out = (Value(x._data, names[x]) if isinstance(x, Value) else x for x in (*operands, node))
    try:
        (local,) = node.op.locals(given, out, [position])
    except (TypeError, AttributeError):  # A user's op may take only plain numbers.
        return ""
    text = _expression(local, depth=6)[0] if isinstance(local, Value) else ""
    return text if len(text) <= 48 and "\0" not in text else ""


def _expression(node: Value, depth: int) -> tuple[str, int]:
    """Return a small graph as text, and how tightly that binds. Too deep a part comes out as NUL."""
    if node.op is None:
        return printable(node.label, 32) or figure(node._data), _ATOM
    if depth == 0:
        return "\0", _ATOM
    parts = [_operand(x, lambda x: _expression(x, depth - 1)) for x in node.operands]
    match node.op.name, [text for text, _ in parts]:
        case ("+" | "-", [_, "0"]) | ("*" | "/" | "**", [_, "1"]) | ("*" | "/", ["0", _]):
            return parts[0]
        case ("+", ["0", _]) | ("*", ["1", _]) | ("*", [_, "0"]):
            return parts[1]
        case "-", ["0", _]:
            return "−" + _bound(parts[1], 2), 1
    return _join(node, parts)


def _operand(x: Value | float, write: Callable[[Value], tuple[str, int]]) -> tuple[str, int]:
    return write(x) if isinstance(x, Value) else (figure(x), 1 if x < 0 else _ATOM)


def _bound(part: tuple[str, int], binding: int) -> str:
    return part[0] if part[1] >= binding else f"({part[0]})"


def _join(node: Value, parts: list[tuple[str, int]]) -> tuple[str, int]:
    assert node.op is not None
    name = node.op.name
    binding = _BINDING.get(name, 0)
    if node.op is ops.negative:
        return "−" + _bound(parts[0], 2), binding
    if node.op is ops.total and parts:
        return " + ".join(_bound(part, 2) for part in parts), 1
    if node.op is ops.power and parts[1][0] in ("2", "3"):
        return _bound(parts[0], _ATOM) + "²³"[parts[1][0] == "3"], binding
    if name in _INFIX and len(parts) == 2:
        left = _bound(parts[0], binding + (node.op is ops.power))
        return f"{left} {_INFIX[name]} {_bound(parts[1], binding + 1)}", binding
    return f"{printable(name, 32)}({', '.join(text for text, _ in parts)})", _ATOM
