"""Which row of our table made a node of someone else's engine, judged by the node's name and its numbers.

Every way in which the inputs could give the node's number is a `Derivation`. The caller trusts a slope
only where all the readings agree on it.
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
from autograd.learners.nodes import Layout, attributes_and_properties, nodes_in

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


#: Each row, by its plain names.
ROWS = {folded_name(name): row for name, row in ops.TABLE.items()}
ROWS |= {word: ops.TABLE[name] for word, name in _SYNONYMS.items()}

_OPERATORS: dict[ops.Op, Callable[[Any, Any], Any]] = {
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
_NUMBER = re.compile(r"(?<![a-z\d])-?\d*\.?\d+(?:e-?\d+)?|(?<=pow)-?\d*\.?\d+")
_TRIMMINGS = re.compile(r"^(ops?|operation)\.?|(backward\d?|op|node|fn|function|value)$|[\s()#]")


class OpCall(NamedTuple):
    """An op, and the place of an operand that is a plain number and so has no node."""

    op: ops.Op
    hidden: int | None = None


class Derivation(NamedTuple):
    """An op, and for each operand its number and which input it is, or None for a plain number."""

    op: ops.Op
    sources: tuple[int | None, ...]
    numbers: tuple[float, ...]


# The plain number, from the input x and the result.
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
_ANY = 1.0, 2.0, 3.0  # Where any number would fit, as in 1ⁿ, these all do, and their slopes differ.


class Conventions:
    """How one engine records its operators. We find out by trying each on new leaves."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._seen: dict[str, list[OpCall]] = {}  # by the engine's name for them
        self._in_order: set[ops.Op] = set()  # those whose inputs are kept as they were written
        self._forms = cache(self._forms_named)
        a, b = layout.new(1.7), layout.new(3.0)
        #: Its rounding error, which is larger for an engine in float32.
        self.rounding = 1e-13 if layout.number_of(a) == 1.7 else 1e-6
        #: Whether a·a has two inputs. From a set it has one.
        self.repeats = any(len(self._try(op, a, a)[1]) == 2 for op in (operator.mul, operator.add))
        for op in _OPERATORS:
            self._learn(op, a, b)

        offered = [ROWS[folded_name(name)] for name in dir(layout.leaf) if folded_name(name) in ROWS]
        named = [form for op in offered if op not in _OPERATORS for form in _usual_forms(op)]
        seen = [form for forms in self._seen.values() for form in forms]
        self._all = list(dict.fromkeys([*seen, *named, *map(OpCall, _FUNCTIONS), OpCall(ops.total)]))

    def _try(self, function: Callable[[Any, Any], Any], left: Any, right: Any) -> tuple[str, list[float]]:
        """Return the name of the result's op, and its inputs' numbers if those are the operands'."""
        with suppress(Exception):  # The engine need not have this operator.
            node = function(left, right)
            numbers = [round(self._layout.number_of(x), 5) for x in self._layout.inputs_of(node)]
            if {*numbers} <= {1.7, 3.0}:
                return _NUMBER.sub("#", folded_name(self._layout.op_of(node))), numbers
        return "", []

    def _learn(self, op: ops.Op, a: Any, b: Any) -> None:
        trials = {None: (a, b), 1: (a, 3), 0: (3, a)}
        results = {hidden: self._try(_OPERATORS[op], *operands) for hidden, operands in trials.items()}
        drops_a_node = len(results[None][1]) == 1 and op is not ops.power  # a mistake, and not a convention
        for hidden, (name, numbers) in results.items():
            if len(numbers) == 2:
                self._seen.setdefault(name, []).append(OpCall(op))
            elif numbers == [1.7] and hidden is not None and not drops_a_node:
                self._seen.setdefault(name, []).append(OpCall(op, hidden))
        pairs = [(hidden, numbers) for hidden, (_, numbers) in results.items() if len(numbers) == 2]
        if self.repeats and pairs and all((numbers[0] == 3) == (hidden == 0) for hidden, numbers in pairs):
            self._in_order.add(op)

    def _forms_named(self, name: str) -> list[OpCall]:
        key = _NUMBER.sub("#", folded_name(name))
        row = ROWS.get(key) or ROWS.get(_TRIMMINGS.sub("", key))
        forms = self._seen.get(key, []) if name else []
        if row and not any(form.op is row for form in forms):
            forms = [*forms, *_usual_forms(row)]
        return list(dict.fromkeys([*forms, *[OpCall(ops.negative)] * (row is ops.subtract)]))

    def knows(self, name: str) -> bool:
        """Say whether this is the name of an op."""
        return bool(self._forms(name))

    def readings(self, node: Any, name: str, given: Sequence[int], xs: Sequence[float]) -> list[Derivation]:
        """Return the ways to get the node's number from `xs`. `given` lists those as the node keeps them."""
        out = self._layout.number_of(node)
        if found := list(self._fitting(self._forms(name), node, name, given, xs, out)):
            return found
        shifts = [
            form for form in self._forms(name) if form in _SOLVED and form.op in (ops.add, ops.subtract)
        ]
        if shifts and len(given) == 1:  # Any number will do here, since the slope does not depend on it.
            return [_with_constant(form, xs[0], _SOLVED[form](xs[0], out)) for form in shifts]
        # Against its name, only a long number counts as proof: 2 + 2 and 2 × 2 are 4, and so is much else.
        if name and (_rounded(out, 6) == out or abs(out) in map(abs, xs) or not math.isfinite(out)):
            return []
        return list(self._fitting(self._all, node, "", given, xs, out))

    def _fitting(
        self,
        forms: Iterable[OpCall],
        node: Any,
        name: str,
        given: Sequence[int],
        xs: Sequence[float],
        out: float,
    ) -> Iterator[Derivation]:
        for form in forms:
            op, hidden = form
            if hidden is None:
                tries = [
                    Derivation(op, way, tuple([xs[i] for i in way])) for way in self._ways(op, name, given)
                ]
            elif len(given) == 1:
                tries = [
                    _with_constant(form, xs[0], c) for c in self._constants(form, node, name, xs[0], out)
                ]
            else:
                continue
            # A named op may be written with fewer digits, as in 2.71828183 ** x.
            slack = max(1e-7 if name and hidden is None else 1e-11, 10 * self.rounding)
            # A tanh or a sigmoid that is written with exp loses its digits near 0.
            near_zero = self.rounding / 100 if (name or out) and op not in _OPERATORS else 0.0
            for reading in tries:
                try:
                    value = op.forward(*reading.numbers)
                except (ArithmeticError, ValueError):
                    continue
                if math.isclose(value, out, rel_tol=slack, abs_tol=near_zero) or (
                    value != value and out != out
                ):
                    yield reading

    def _ways(self, op: ops.Op, name: str, given: Sequence[int]) -> Iterable[tuple[int, ...]]:
        """Return the orders in which an op could have taken these inputs."""
        if op is ops.total:
            return [tuple(given)] if name or len(given) > 2 else []
        if isinstance(op, ops.VariadicOp):
            return []
        if len(given) == len(op.partials):
            return [tuple(given)] if op in self._in_order else dict.fromkeys(permutations(given))
        return [(0, 0)] if (len(given), len(op.partials), self.repeats) == (1, 2, False) else []

    def _constants(self, form: OpCall, node: Any, name: str, x: float, out: float) -> Iterable[float]:
        """Return what the plain number could be.

        Some number always fits, even after a weight update. So it must be in the name, or short, or
        one that the node holds.
        """
        if written := _NUMBER.findall(folded_name(name)):
            return [float(written[0])]
        with suppress(ArithmeticError, ValueError):
            c = _SOLVED[form](x, out)
            likely = [_rounded(c, 4), *([1 / _rounded(1 / c, 3)] if c else [])]
            if name and likely[0] != c:
                held = nodes_in([*attributes_and_properties(node).values()], float, depth=4)
                likely += [y for h in held if h for y in (h, 1 / h) if math.isclose(y, c)]
            close = [y for y in likely if math.isclose(y, c, rel_tol=max(1e-9, 10 * self.rounding))]
            return dict.fromkeys([*close[:1], *_ANY])
        return _ANY


def _usual_forms(op: ops.Op) -> list[OpCall]:
    """Whatever an engine's conventions, an exponent or a leaky relu's slope is seldom a node."""
    return [OpCall(op), *[OpCall(op, 1)] * (op in (ops.power, ops.leaky_relu, ops.elu))]


def _with_constant(form: OpCall, x: float, c: float) -> Derivation:
    return Derivation(form.op, (0, None), (x, c)) if form.hidden else Derivation(form.op, (None, 0), (c, x))


def _rounded(x: float, digits: int) -> float:
    return float(f"{x:.{digits}g}")
