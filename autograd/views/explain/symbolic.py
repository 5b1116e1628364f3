"""Running the table's rules on symbols. The backward pass says which edges to take, and in what order.

A rule in `ops.py` is ordinary arithmetic, so given a `SympyOperand` in place of each number it returns a
formula. `Derivation` multiplies and adds those with `algebra.py`, and `formula.py` prints the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain, groupby, islice
from typing import NoReturn

from autograd import ops
from autograd.engine import Value
from autograd.ops import Op
from autograd.support.ancestry import ancestors
from autograd.support.floats import evaluate, number
from autograd.support.steps import Step
from autograd.views.explain.algebra import Algebra, size, sympy
from autograd.views.explain.paths import Routes
from autograd.views.names.naming import source_of, subscript, symbols_for
from autograd.views.names.symbols import Notation, Symbols
from autograd.views.names.units import Unit, find_units
from autograd.views.text.expressions import SymbolicOperand, operator_for

#: The most symbols and numbers that a formula may be written with.
MAX_SIZE = 200
#: The most edges on its paths, and the most unnamed nodes that it may have to write out.
MAX_NODES = 2_000

_MAX_WORK = 30_000  # the sizes of all the expressions made on the way
_MAX_DEPTH = 40  # of brackets within brackets

COMPARISONS = {op.name for op in (ops.less, ops.at_most, ops.equal, ops.unequal)}

#: The ops that become SymPy's own arithmetic. Any other becomes a function that has only its name.
_ARITHMETIC: dict[Op, Callable[..., sympy.Expr]] = {
    **{op: op.forward for op in (ops.add, ops.subtract, ops.multiply, ops.negative, ops.identity)},
    ops.divide: lambda a, b: a * sympy.oo if b == 0 else a / b,  # SymPy's own a/0 has no sign.
    ops.total: sympy.Add,
    # A dot's operands are n weights, n inputs and a bias.
    ops.dot: lambda *xs: sympy.Add(*(w * x for w, x in zip(xs, xs[len(xs) // 2 : -1])), xs[-1]),
    ops.sqrt: sympy.sqrt,
    # SymPy would work out 2 to the billionth power digit by digit, unless the billion is a Float.
    ops.power: lambda a, b: a ** (sympy.Float(b) if b.is_Rational and max(abs(b.p), b.q) > 100 else b),
}

#: The rows that are written out, as they have no name on a blackboard.
_BY_DEFINITION = {ops.share, ops.squared_error, ops.surprise, ops.bce, ops.bce_of_logit, ops.cross_entropy}


class NoFormula(Exception):
    """The formula is too large, or one of its ops does not work on symbols."""


class Derivation:
    """The working of one formula. The table's functions appear in its expressions by name alone."""

    def __init__(
        self,
        names: Mapping[Value, str],
        numbers: Mapping[Value, float],
        is_named: Callable[[Value], bool],
        notation: Notation = None,
    ) -> None:
        self.algebra = Algebra()
        #: The number that each symbol stands for.
        self.values: dict[sympy.Expr, float] = {}
        #: When each symbol's node was made.
        self.age: dict[sympy.Expr, float] = {}
        #: From a name's letters, which are all that SymPy keeps, to the equal `Symbol` that has its LaTeX.
        self.spelt = {name: name for name in names.values()}
        #: Whether a rule's `==` terms are kept. See `_run`.
        self.guards = True
        self._notation = notation
        self._names = names
        self._numbers = numbers
        self._is_named = is_named
        self._written: dict[Value, sympy.Expr] = {}
        self._work = 0

    def gradient(self, routes: Routes) -> sympy.Expr:
        """Return ∂root/∂end, in terms of the named nodes."""
        if len(routes.edges) > MAX_NODES:
            _too_large(f"its paths cover {len(routes.edges):,} edges, and the limit is {MAX_NODES:,}")
        arrived: dict[Value, list[sympy.Expr]] = {routes.root: [sympy.S.One]}
        for node, group in groupby(routes, key=lambda step: step.node):
            upstream = self._sum(arrived.pop(node))
            steps = list(group)
            for step, local in zip(steps, self._locals(node, steps)):
                is_shut = step.blocked and 0 in (upstream, local)  # SymPy would make 0 × ∞ a NaN.
                contribution = sympy.S.Zero if is_shut else self.algebra.extend(upstream, local)
                arrived.setdefault(step.input, []).append(self.checked(contribution))
        return self._sum(arrived.get(routes.end, []))

    def checked(self, expr: sympy.Expr) -> sympy.Expr:
        """Return `expr`, unless it is too large or the work so far is too much."""
        written = size(expr)
        self._work += written
        if written > MAX_SIZE or self._work > _MAX_WORK or _depth(expr) > _MAX_DEPTH:
            _too_large(f"it would take over {MAX_SIZE} symbols, or too long a derivation")
        return expr

    def _sum(self, terms: Sequence[sympy.Expr]) -> sympy.Expr:
        if sum(map(size, terms)) > 10 * MAX_SIZE:
            _too_large(f"it is a sum of {len(terms):,} terms")
        return self.checked(self.algebra.add(terms))

    def _locals(self, node: Value, steps: Sequence[Step]) -> list[sympy.Expr]:
        """Return each step's local derivative. A rule writes out only the operands that it uses."""
        assert node.op is not None
        if node is self._cross_entropy:
            return [self._error(node, step) for step in steps]
        self._write_logistic(node)
        inputs = {step.input for step in steps}
        wanted = [i for i, x in enumerate(node.operands) if isinstance(x, Value) and x in inputs]
        out = SympyOperand(self, partial(self._write, node))
        rule = partial(node.op.locals, self._operands(node), out, wanted)
        return self._run(node.op, rule, [step.local for step in steps])

    @cached_property
    def _cross_entropy(self) -> Value | None:
        """The graph's one cross-entropy, if its logits have names and p₁, p₂ … are free for their softmax."""
        found = [node for node in self._names if node.op is ops.cross_entropy]
        if len(found) != 1 or not all(map(self._is_named, found[0].inputs)):
            return None
        logits = found[0].inputs
        wanted = {f"p{subscript(k + 1)}" for k in range(len(set(logits)))}
        operands = found[0].operands
        # The first half of the operands must be different nodes, and the targets after them plain numbers.
        is_usual = 2 * len(wanted) == len(operands) and operands[: len(logits)] == logits
        return found[0] if is_usual and wanted.isdisjoint(self._names.values()) else None

    def _error(self, node: Value, step: Step) -> sympy.Expr:
        """Return pₖ − yₖ for the kth logit, counting from 1 as the units do."""
        k = node.inputs.index(step.input)
        n = len(node.inputs)
        p = ops.softmax(node.numbers[:n])[k]
        y = node.numbers[n + k]
        return self._symbol(f"p{subscript(k + 1)}", p, node.age) - _expression(y)

    def _write_logistic(self, node: Value) -> None:
        """If a = 1/(1 + exp(…)) was spelt out, write its parts in terms of a, so that a(1−a) appears."""
        if node.op is ops.divide and self._is_named(node) and 0 < node.data < 1:
            match node.operands:
                case float(1), Value(op=ops.add, inputs=[Value(op=ops.exp) as power]) as below:
                    named = self._is_named(below) or self._is_named(power)
                    if not named and 1 in (x for x in below.operands if x is not power):
                        a = self._write(node)
                        self._written[below] = 1 / a
                        self._written[power] = (1 - a) / a

    def _run(
        self, op: Op, rule: Callable[[], Sequence[SympyOperand | float]], expected: Sequence[float]
    ) -> list[sympy.Expr]:
        """Run a rule on symbols.

        Some rules test `==` to step around a single point, such as 0·log 0, which clutters a formula. So a
        rule first runs as if those tests were false, and again with them only if it misses the `expected`
        numbers. An op that selects, such as a maximum, always keeps them.
        """
        outer = self.guards
        try:
            for guards in (op.selects, True):
                self.guards = guards
                results = [_expression(x) for x in rule()]
                numbers = (calculate(x, self.values) for x in results)
                if self.guards or all(map(partial(math.isclose, abs_tol=1e-9), numbers, expected)):
                    break
        except (TypeError, AttributeError) as error:
            raise NoFormula(
                f"The op {op} has no formula, because its rules need real numbers. "
                "Write them with autograd's functions, not math or SciPy."
            ) from error
        finally:
            self.guards = outer
        return results

    def _operands(self, node: Value) -> list[SympyOperand]:
        return [SympyOperand(self, partial(self._operand, node, i)) for i in range(len(node.operands))]

    def _operand(self, node: Value, position: int) -> sympy.Expr:
        """Return an operand as it was when the node was made."""
        x = node.operands[position]
        was = node.numbers[position]
        if not isinstance(x, Value):  # The example that a network was given keeps the lectures' x₁ and y.
            name = self._examples.get((node, position))
            return self._symbol(name, was, node.age) if name else _expression(was)
        if was == self._numbers[x] or math.isnan(was):
            return self._write(x)
        name = self._names[x] + "′"  # It was edited between two of its uses, so it stands for two numbers.
        while self.values.get(sympy.Symbol(name), was) != was or name in self._names.values():
            name += "′"
        return self._symbol(name, was, node.age)

    @cached_property
    def _examples(self) -> dict[tuple[Value, int], str]:
        """The names x₁, x₂ … and y of a network's plain inputs and targets, by node and operand position."""
        found: dict[tuple[Value, int], str] = {}
        numbers: dict[str, set[float]] = {}
        units = find_units(list(self._names))
        symbols = symbols_for(units, self._notation)
        inputs = ((node, k, symbols.one("x", input=i)) for node in self._names for k, i in _inputs_of(node))
        for node, position, name in chain(inputs, self._targets(units, symbols)):
            x = node.operands[position]
            if isinstance(x, float):
                found[node, position] = name
                numbers.setdefault(name, set()).add(x)
        # A name is no use if a node has it, or if it has several values, as x₁ does in a batch.
        usable = {name for name, xs in numbers.items() if len(xs) == 1}.difference(self._names.values())
        return {place: name for place, name in found.items() if name in usable}

    def _targets(self, units: Sequence[Unit], symbols: Symbols) -> Iterator[tuple[Value, int, str]]:
        """Yield where a loss takes y, which is yⱼ for one of several units."""
        wide = {unit.layer for unit in units if unit.number > 1}
        # A layer's only unit has a plain y, which is asked for as unit 0.
        index = {x: unit.number if unit.layer in wide else 0 for unit in units for x in (unit.z, unit.a)}
        for node in self._names:
            if node.op in (ops.bce, ops.bce_of_logit, ops.squared_error):
                yield node, 1, symbols.one("y", unit=index.get(node.inputs[0], 0))

    def _symbol(self, name: str, x: float, age: float) -> sympy.Expr:
        symbol = sympy.Symbol(name)
        self.values[symbol] = x
        self.spelt[name] = name
        self.age.setdefault(symbol, age)
        return symbol

    def _write(self, node: Value) -> sympy.Expr:
        """Return a named node's symbol. Write any other in terms of the named nodes behind it."""

        def is_known(x: Value) -> bool:
            return x in self._written or x.op is None or self._is_named(x)

        needed = list(islice(ancestors([node], stop=is_known), MAX_NODES + 1))
        if len(needed) > MAX_NODES:
            _too_large(f"it depends on over {MAX_NODES:,} nodes")
        for x in sorted(needed, key=lambda x: x.age):
            if x in self._written:
                continue
            if is_known(x):
                self._written[x] = self._symbol(self._names[x], self._numbers[x], x.age)
            else:
                self._written[x] = self._value(x)
        return self._written[node]

    def _value(self, node: Value) -> sympy.Expr:
        op = node.op
        operands = self._operands(node)
        assert op is not None
        return self._run(op, lambda: [op(*operands)], [node.data])[0]


class SympyOperand(SymbolicOperand):
    """What a rule takes in place of a number. Its expression is written out only when it is first used."""

    def __init__(self, derivation: Derivation, write: Callable[[], sympy.Expr]) -> None:
        self._derivation = derivation
        self._write = write

    @cached_property
    def expr(self) -> sympy.Expr:
        return self._write()

    def _apply(self, op: Op, operands: Sequence[SympyOperand | float]) -> SympyOperand | float:
        is_users_own = ops.TABLE.get(op.name) is not op
        if op in _BY_DEFINITION or is_users_own:
            result: SympyOperand | float = op.forward(*operands)
            return result
        xs = [_expression(x) for x in operands]
        whole = _whole_number(op, xs)
        if whole is not None:
            expr = whole
        elif op is ops.largest and all(abs(calculate(x, self._derivation.values)) < 100 for x in xs):
            expr = sympy.S.Zero  # A softmax's shift cancels, so it stays only if exp needs it.
        elif op in (ops.equal, ops.unequal) and not self._derivation.guards:
            expr = _expression(op is ops.unequal)
        elif op is ops.where and xs[0].is_Number:
            expr = xs[2] if xs[0] == 0 else xs[1]
        else:
            function = _ARITHMETIC.get(op) or sympy.Function(op.name)
            expr = self._derivation.checked(function(*xs))
        return SympyOperand(self._derivation, lambda: expr)

    __or__ = operator_for(ops.maximum)  # A condition counts as 1 or 0, so `or` is the larger.
    __ror__ = __or__
    __eq__ = operator_for(ops.equal)
    __ne__ = operator_for(ops.unequal)

    def __pos__(self) -> SympyOperand:
        return self

    def __abs__(self) -> SympyOperand | float:
        return self._apply(ops.absolute, (self,))

    def __bool__(self) -> bool:
        """A rule's own `if` takes the branch that it took on the numbers."""
        return calculate(self.expr, self._derivation.values) != 0


def derivative_of_op(op: Op, xs: Sequence[sympy.Expr], position: int) -> sympy.Expr:
    """Return a row's derivative by one of the symbols `xs`."""
    no_graph = Derivation(names={}, numbers={}, is_named=lambda node: True)
    terms = [SympyOperand(no_graph, partial(sympy.sympify, x)) for x in xs]
    return _expression(op.locals(terms, op(*terms), [position])[0])


def calculate(expr: sympy.Expr, values: Mapping[sympy.Expr, float]) -> float:
    """Return an expression's value, with the engine's arithmetic."""
    if expr.is_Symbol:
        return values[expr]
    if not expr.args:
        return float(expr) if expr.is_extended_real else math.nan
    xs = [calculate(x, values) for x in expr.args]
    if expr.is_Add:
        return sum(xs)
    if expr.is_Mul:  # A bracket that is false blocks its term, even against inf or NaN.
        blocked = any(x == 0 and _is_comparison(factor) for x, factor in zip(xs, expr.args))
        return 0.0 if blocked else math.prod(xs)
    return float(evaluate((ops.power if expr.is_Pow else ops.TABLE[expr.name]).forward, *xs))


def _is_comparison(expr: sympy.Expr) -> bool:
    """Say whether `expr` is a bracket such as [z > 0], a power of one, or a sum of them."""
    if expr.is_Add:
        return all(map(_is_comparison, expr.args))
    base = expr.base if expr.is_Pow and expr.exp.is_positive else expr
    return bool(base.is_Function and base.name in COMPARISONS)


def _expression(x: SympyOperand | float) -> sympy.Expr:
    """Return a rule's result as SymPy's. A short number stays exact, so that ½ and 2 cancel."""
    if isinstance(x, SympyOperand):
        return x.expr
    x = number(x)
    if abs(x) < 1e15:
        exact = Fraction(x).limit_denominator(10_000)
        if float(exact) == x:
            return sympy.Rational(exact.numerator, exact.denominator)
    return sympy.Float(x)


def _whole_number(op: Op, xs: Sequence[sympy.Expr]) -> sympy.Expr | None:
    """Work out a function of plain numbers if that loses nothing: exp(0) is 1, but log(2) stays."""
    if op in _ARITHMETIC or not all(x.is_Number for x in xs):
        return None
    result = evaluate(op.forward, *map(float, xs))
    return _expression(result) if result % 1 == 0 else None


def _inputs_of(node: Value) -> list[tuple[int, int]]:
    """Return where a first-layer unit takes each input: the operand's position, and the input's number."""
    if node.op is not ops.dot:
        return []
    n = len(node.operands) // 2
    if not any(isinstance(x, float) for x in node.operands[n:-1]):
        return []
    weights = enumerate(node.operands[:n])
    return [(n + k, source_of(w, k)) for k, w in weights if isinstance(w, Value) and w.place]


def _depth(expr: sympy.Expr) -> int:
    return 1 + max(map(_depth, expr.args), default=0)


def _too_large(why: str) -> NoReturn:
    raise NoFormula(
        f"This formula is too large to help: {why}. "
        "Ask about a node nearer the root, or about one example, or name the nodes in between."
    )
