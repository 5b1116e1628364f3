"""The short texts in a picture: a number, what a node computes, and an edge's local derivative."""

from __future__ import annotations

import re
from collections.abc import Mapping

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
    if 0 < abs(number) < 1e-3:  # shorter than a run of zeros
        text = re.sub(r"\.?0*e", "e", f"{number:.{digits - 1}e}")
    else:
        text = f"{number + 0.0:.{6 if number % 1 == 0 and abs(number) < 1e6 else digits}g}"
    text = re.sub(r"e\+?(-?)0*", r"e\1", text) if "e" in text else text
    return text.replace("-", "−").replace("inf", "∞").replace("nan", "NaN")


def counted(count: int, noun: str) -> str:
    """Return "1 node" or "1,200 nodes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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

    def part(x: Value | float) -> tuple[str, int]:
        if isinstance(x, Value) and names is not None:
            return _name(names[x])
        return _number(x.data if isinstance(x, Value) else x)

    operands = node.operands
    if node.op is ops.dot:
        n = len(operands) // 2
        pairs = zip(operands[: n if n < 3 else 2], operands[n:])
        terms = [f"{_bound(part(w), 2)}·{_bound(part(x), 2)}" for w, x in pairs]
        return " + ".join([*terms, *["…"] * (n > 2), _bound(part(operands[-1]), 2)])
    if len(operands) > 4:
        return f"{printable(node.op.name, 32)} of {len(operands):,} inputs"
    return _join(node, list(map(part, operands)))[0]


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
    text = _expression(local, depth=6)[0] if isinstance(local, Value) else ""
    return text if len(text) <= 48 and "\0" not in text else ""


def _expression(node: Value, depth: int) -> tuple[str, int]:
    """Return a small graph as text, and how tightly that binds. Too deep a part comes out as NUL."""
    if node.op is None:
        return _name(node.label) if node.label else _number(node.data)
    if depth == 0:
        return "\0", _ATOM
    parts = [_expression(x, depth - 1) if isinstance(x, Value) else _number(x) for x in node.operands]
    match node.op.name, [text for text, _ in parts]:
        case ("+" | "-", [_, "0"]) | ("*" | "/" | "**", [_, "1"]) | ("*" | "/", ["0", _]):
            return parts[0]
        case ("+", ["0", _]) | ("*", ["1", _]) | ("*", [_, "0"]):
            return parts[1]
        case "-", ["0", _]:
            return "−" + _bound(parts[1], 2), 1
    return _join(node, parts)


def _name(name: str) -> tuple[str, int]:
    """A label such as a+b is bracketed where it could be misread."""
    return printable(name, 32), 1 if re.search(r"[-+*/×−]", name) else _ATOM


def _number(number: float) -> tuple[str, int]:
    return figure(number), 1 if number < 0 else _ATOM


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
