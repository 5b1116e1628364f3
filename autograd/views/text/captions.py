"""The short texts in a picture: what a node computes, and an edge's local derivative."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import islice
from typing import Any

from autograd import ops
from autograd.engine import Value
from autograd.views.text.expressions import COMPARISONS, Expr, as_parts, number_of, operator_for, shortened
from autograd.views.text.notation import ATOM, PRODUCT, SUM, Text, Written, printable

_STYLE = Text(" × ", " / ", digits=4)
_LONGEST = 48  # letters in a local derivative
_DEEPEST = 6  # ops within ops in one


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
        return _joined(ops.total.name, [*terms, *[Written("…")] * (n > 2), part(-1)]).text
    if len(operands) > 4:
        return f"{printable(node.op.name, 32)} of {len(operands):,} inputs"
    return _joined(node.op.name, list(map(part, range(len(operands))))).text


def local_formula(node: Value, position: int, names: Mapping[Value, str]) -> str:
    """Return ∂node/∂(its operand at `position`) in symbols, or "" if a number says it as well.

    The op's own row is run on symbols, and the formula that comes out is written down.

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
    *given, out = (_Here(number, names[x]) if isinstance(x, Value) else x for x, number in pairs)
    try:
        (local,) = node.op.locals(given, out, [position])
    except (TypeError, AttributeError):  # A user's op may take only plain numbers.
        return ""
    if not isinstance(local, Expr) or _is_deeper(local, _DEEPEST):
        return ""
    text = _written(local).text
    return text if len(text) <= _LONGEST else ""


class _Here(Expr):
    """A formula that need hold only at its own numbers: a comparison is settled, and a rule may branch.

    To stay short, it leaves each op under its name, where a worksheet would write it out.
    """

    def _apply(self, op: ops.Op, operands: Sequence[Expr | float]) -> Expr | float:
        number: float = op(*map(number_of, operands))
        if op in COMPARISONS:
            return bool(number)
        short = shortened(op, operands)
        return _Here(number, op.name, as_parts(operands)) if short is None else short

    __eq__ = operator_for(ops.equal)
    __ne__ = operator_for(ops.unequal)

    def __bool__(self) -> bool:
        return self.number != 0

    def __abs__(self) -> Any:
        return ops.absolute(self)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """Return a row as a method, which is how np.cos(x) in a user's rule reaches x."""
        if name not in ops.TABLE:
            raise AttributeError(name)
        return partial(ops.TABLE[name], self)


def _is_deeper(x: Expr | float, depth: int) -> bool:
    if not isinstance(x, Expr) or not x.parts:
        return False
    return depth == 0 or any(_is_deeper(part, depth - 1) for part in x.parts)


def _written(x: Expr | float) -> Written:
    if not isinstance(x, Expr):
        return _STYLE.constant(x)
    if not x.parts:
        return _name(x.name)
    return _joined(x.name, [_written(part) for part in x.parts])


def _name(name: str) -> Written:
    """A label such as a+b is bracketed where it could be misread."""
    return Written(printable(name, 200), SUM if re.search(r"[-+*/×−]", name) else ATOM)


def _joined(op: str, parts: list[Written]) -> Written:
    if op == ops.total.name and parts:
        return reduce(partial(_STYLE.operation, "+"), parts)
    return _STYLE.operation(op, *parts)
