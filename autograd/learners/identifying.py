"""Which row of our table made a node of someone else's engine, judged by the node's name and its numbers.

Every way in which the inputs could give the node's number is an `OpMatch`. mirror.py trusts a slope
only where all the matches agree on it.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

from autograd import ops
from autograd.learners.nodes import Layout, Node, attributes_and_properties, nodes_in

# The names that learners give to the rows of the table.
_SYNONYMS = {
    **{"add": "+", "plus": "+", "sub": "-", "subtract": "-", "minus": "-", "−": "-", "negative": "neg"},
    **{"mul": "*", "mult": "*", "multiply": "*", "times": "*", "×": "*", "·": "*", "sum": "total"},
    **{"div": "/", "truediv": "/", "divide": "/", "÷": "/", "pow": "**", "power": "**", "^": "**"},
    **{"ln": "log", "logistic": "sigmoid", "σ": "sigmoid", "swish": "silu", "√": "sqrt"},
    **{"max": "maximum", "min": "minimum", "arcsin": "asin", "arccos": "acos", "arctan": "atan"},
}


def folded_name(name: str) -> str:
    """Return a name without what differs from one writer to the next: LeakyReLU is leaky_relu."""
    return name.lower().replace("_", "")


#: Each row, by its folded names.
ROWS = {folded_name(name): row for name, row in ops.TABLE.items()}
ROWS |= {word: ops.TABLE[name] for word, name in _SYNONYMS.items()}

_Operator = Callable[[Any, Any], Node]  # Either operand may be one of their nodes or a plain number.
_OPERATORS: dict[ops.Op, _Operator] = {
    ops.add: operator.add,
    ops.multiply: operator.mul,
    ops.subtract: operator.sub,
    ops.divide: operator.truediv,
    ops.power: operator.pow,
}
_FUNCTIONS = [
    row
    for row in ops.TABLE.values()
    if len(row.partials) == 1 and not isinstance(row, ops.VariadicOp) and row is not ops.detach
]
# A number in an op's name, as in "**2" or "pow2", but not the 10 of "log10".
_NUMBER = re.compile(r"(?<![a-z\d])-?\d*\.?\d+(?:e-?\d+)?|(?<=pow)-?\d*\.?\d+")
# What engines put around an op's name, as in "Op.ADD" and "AddBackward0".
_TRIMMINGS = re.compile(r"^(ops?|operation)\.?|(backward\d?|op|node|fn|function|value)$|[\s()#]")

# The numbers on which we try their operators. float32 cannot hold the first exactly, and so shows itself.
_A = 1.7
_B = 3


class OpCall(NamedTuple):
    """One way to call an op. `hidden` is the position of an operand that is a plain number, with no node."""

    op: ops.Op
    hidden: int | None = None


class OpMatch(NamedTuple):
    """An op, and for each operand its number and which input it is, or None for a plain number."""

    op: ops.Op
    sources: tuple[int | None, ...]
    numbers: tuple[float, ...]


# How to work out the plain number in each call that has one, from the input x and the result.
_SOLVED: dict[OpCall, Callable[[float, float], float]] = {
    **dict.fromkeys([OpCall(ops.add, 0), OpCall(ops.add, 1)], lambda x, out: out - x),
    **dict.fromkeys([OpCall(ops.multiply, 0), OpCall(ops.multiply, 1)], lambda x, out: out / x),
    OpCall(ops.subtract, 0): lambda x, out: out + x,
    OpCall(ops.subtract, 1): lambda x, out: x - out,
    OpCall(ops.divide, 0): lambda x, out: out * x,
    OpCall(ops.divide, 1): lambda x, out: x / out,
    OpCall(ops.power, 0): lambda x, out: math.pow(out, 1 / x),
    OpCall(ops.power, 1): lambda x, out: math.log(abs(out), abs(x)),
    OpCall(ops.leaky_relu, 1): lambda x, out: out / x,
    OpCall(ops.elu, 1): lambda x, out: out / math.expm1(x),
}
# These are always tried too. Where any number would fit, as in 1ⁿ, they all match with different slopes,
# which tells mirror.py that the slope cannot be known.
_ANY_CONSTANTS = 1.0, 2.0, 3.0


class Conventions:
    """How one engine records its operators. We find out by trying each on new leaves."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._seen: dict[str, list[OpCall]] = {}  # by the engine's name for them
        self._in_order: set[ops.Op] = set()  # those whose inputs are kept as they were written
        self._calls = cache(self._calls_named)
        a = layout.new(_A)
        b = layout.new(float(_B))
        #: Its rounding error, which is larger for an engine in float32.
        self.rounding = 1e-13 if layout.number_of(a) == _A else 1e-6
        #: Whether a·a has two inputs. From a set it has one.
        self.repeats = False
        for function in operator.mul, operator.add:
            _, numbers = self._try(function, a, a)
            self.repeats |= len(numbers) == 2
        for op in _OPERATORS:
            self._learn(op, a, b)

        # Every call that a node could be, for when its name does not tell.
        methods = [ROWS[name] for name in map(folded_name, dir(layout.leaf)) if name in ROWS]
        named = [call for op in methods if op not in _OPERATORS for call in _usual_calls(op)]
        seen = [call for calls in self._seen.values() for call in calls]
        self._all = list(dict.fromkeys([*seen, *named, *map(OpCall, _FUNCTIONS), OpCall(ops.total)]))

    def _try(self, function: _Operator, left: Node | int, right: Node | int) -> tuple[str, list[float]]:
        """Return the name of the result's op, and its inputs' numbers if those are the operands'."""
        with suppress(Exception):  # The engine need not have this operator.
            node = function(left, right)
            numbers = [round(self._layout.number_of(x), 5) for x in self._layout.inputs_of(node)]
            if set(numbers) <= {_A, _B}:
                return _name_pattern(self._layout.op_of(node)), numbers
        return "", []

    def _learn(self, op: ops.Op, a: Node, b: Node) -> None:
        """Try an operator on two nodes, and with a plain number on either side. Note what each records."""
        function = _OPERATORS[op]
        # Each key is the position of the plain number.
        results = {
            None: self._try(function, a, b),
            1: self._try(function, a, _B),
            0: self._try(function, _B, a),
        }
        _, from_two_nodes = results[None]
        drops_a_node = len(from_two_nodes) == 1 and op is not ops.power  # a mistake, and not a convention
        kept_order = []
        for hidden, (name, numbers) in results.items():
            if len(numbers) == 2:
                self._seen.setdefault(name, []).append(OpCall(op))
                kept_order.append(numbers[0] == (_B if hidden == 0 else _A))
            elif numbers == [_A] and hidden is not None and not drops_a_node:
                self._seen.setdefault(name, []).append(OpCall(op, hidden))
        if self.repeats and kept_order and all(kept_order):
            self._in_order.add(op)

    def _calls_named(self, name: str) -> list[OpCall]:
        """Return the calls that their engine was seen to give this name, and those that it usually means."""
        key = _name_pattern(name)
        row = ROWS.get(key) or ROWS.get(_TRIMMINGS.sub("", key))
        calls = list(self._seen.get(key, [])) if name else []
        if row and not any(call.op is row for call in calls):
            calls += _usual_calls(row)
        if row is ops.subtract:  # "-" is also the name of −x.
            calls.append(OpCall(ops.negative))
        return list(dict.fromkeys(calls))

    def knows(self, name: str) -> bool:
        """Say whether this is the name of an op."""
        return bool(self._calls(name))

    def matches(self, node: Node, name: str, given: Sequence[int], xs: Sequence[float]) -> list[OpMatch]:
        """Return the ways to get the node's number from `xs`, the numbers of its distinct inputs.

        `given` has an index into `xs` for each input as the node keeps them, so for a·a it may be [0, 0].
        """
        out = self._layout.number_of(node)
        calls = self._calls(name)
        found = list(self._fitting(calls, node, name, given, xs, out))
        if found:
            return found
        shifts = [call for call in calls if call in _SOLVED and call.op in (ops.add, ops.subtract)]
        if shifts and len(given) == 1:  # Any number will do here, since the slope does not depend on it.
            return [_with_constant(call, xs[0], _SOLVED[call](xs[0], out)) for call in shifts]
        # To overrule a node's name, another op must match many digits: 2 + 2 and 2 × 2 are both 4.
        could_be_chance = _rounded(out, 6) == out or abs(out) in map(abs, xs) or not math.isfinite(out)
        if name and could_be_chance:
            return []
        return list(self._fitting(self._all, node, "", given, xs, out))

    def _fitting(
        self,
        calls: Iterable[OpCall],
        node: Node,
        name: str,
        given: Sequence[int],
        xs: Sequence[float],
        out: float,
    ) -> Iterator[OpMatch]:
        """Yield each way of making one of these calls that comes to `out`."""
        for call in calls:
            op, hidden = call
            if hidden is None:
                orders = self._orders(op, name, given)
                tries = [OpMatch(op, order, tuple([xs[i] for i in order])) for order in orders]
            elif len(given) == 1:
                constants = self._constants(call, node, name, xs[0], out)
                tries = [_with_constant(call, xs[0], c) for c in constants]
            else:
                continue
            # A named op may be written with fewer digits, as in 2.71828183 ** x.
            slack = max(1e-7 if name and hidden is None else 1e-11, 10 * self.rounding)
            # A tanh or a sigmoid that is written with exp loses its digits near 0.
            # A nameless node that holds exactly 0 gets no such allowance, or any tiny result would fit it.
            near_zero = self.rounding / 100 if (name or out) and op not in _OPERATORS else 0.0
            for match in tries:
                try:
                    value = op.forward(*match.numbers)
                except (ArithmeticError, ValueError):
                    continue
                is_close = math.isclose(value, out, rel_tol=slack, abs_tol=near_zero)
                if is_close or (math.isnan(out) and math.isnan(value)):
                    yield match

    def _orders(self, op: ops.Op, name: str, given: Sequence[int]) -> Iterable[tuple[int, ...]]:
        """Return the orders in which an op could have taken these inputs."""
        if op is ops.total:
            return [tuple(given)] if name or len(given) > 2 else []
        if isinstance(op, ops.VariadicOp):
            return []
        if len(given) == len(op.partials):
            return [tuple(given)] if op in self._in_order else dict.fromkeys(permutations(given))
        if len(given) == 1 and len(op.partials) == 2 and not self.repeats:  # A set keeps one a of a·a.
            return [(0, 0)]
        return []

    def _constants(self, call: OpCall, node: Node, name: str, x: float, out: float) -> Iterable[float]:
        """Return what the plain number could be.

        Some number always fits, even after a weight update. So it must be in the name, or short, or
        one that the node holds.
        """
        in_name = _NUMBER.findall(folded_name(name))
        if in_name:
            return [float(in_name[0])]
        with suppress(ArithmeticError, ValueError):
            solved = _SOLVED[call](x, out)
            short = _rounded(solved, 4)
            likely = [short]
            if solved:  # x / 3 may be recorded as x × 0.333…
                likely.append(1 / _rounded(1 / solved, 3))
            if name and short != solved:
                for held in nodes_in(list(attributes_and_properties(node).values()), float, depth=4):
                    if held:
                        likely += [c for c in (held, 1 / held) if math.isclose(c, solved)]
            close = [c for c in likely if math.isclose(c, solved, rel_tol=max(1e-9, 10 * self.rounding))]
            return dict.fromkeys([*close[:1], *_ANY_CONSTANTS])
        return _ANY_CONSTANTS


def _name_pattern(name: str) -> str:
    """Return an op's name with # for any number in it, so that **2 and **3 are one op."""
    return _NUMBER.sub("#", folded_name(name))


def _usual_calls(op: ops.Op) -> list[OpCall]:
    """Whatever an engine's conventions, an exponent or a leaky relu's slope is seldom a node."""
    if op in (ops.power, ops.leaky_relu, ops.elu):
        return [OpCall(op), OpCall(op, 1)]
    return [OpCall(op)]


def _with_constant(call: OpCall, x: float, constant: float) -> OpMatch:
    if call.hidden == 0:
        return OpMatch(call.op, (None, 0), (constant, x))
    return OpMatch(call.op, (0, None), (x, constant))


def _rounded(x: float, digits: int) -> float:
    return float(f"{x:.{digits}g}")
