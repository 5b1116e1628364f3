"""A gradient's closed form, written with its factors in the order of the chain rule.

`symbolic.py` derives the expression. This file prints it, evaluates it, and hands it to SymPy's users.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache, partial

import numpy as np

from autograd import ops
from autograd.support.floats import evaluate, number
from autograd.views.explain.algebra import sympy
from autograd.views.explain.symbolic import COMPARISONS, Derivation, calculate, derivative_of_op
from autograd.views.names.naming import spelling_key, unknown_name
from autograd.views.text.notation import ATOM, LATEX, POWER, PRODUCT, SUM, TEXT, Text, Written

#: The ops that SymPy has under another name.
_RENAMED = {"abs": sympy.Abs, "maximum": sympy.Max, "minimum": sympy.Min}


class Formula:
    """What `explain(...).formula()` returns. `str` gives the right-hand side; `sympify` takes it."""

    def __init__(self, root: str, wrt: str, expr: sympy.Expr, derivation: Derivation) -> None:
        self._root = root
        self._wrt = wrt
        self._expr = expr
        self._derivation = derivation
        symbols = sorted(self._expr.free_symbols, key=self._age)
        #: Each symbol's name, with its number in this graph.
        self.values: Mapping[str, float] = {x.name: derivation.values[x] for x in symbols}

    @property
    def expression(self) -> sympy.Expr:
        """The formula as a SymPy expression, whose symbols have the nodes' names."""
        return _in_sympy(self._expr)

    @property
    def latex(self) -> str:
        """The right-hand side as LaTeX."""
        return self._write(self._expr, LATEX).text

    def evaluate(self, **changes: float) -> float:
        """Return the formula's value. Keywords change its symbols: `x1=2` sets x₁, and no other."""
        values = dict(self.values)
        spelt = {spelling_key(name): name for name in values}
        for key, x in changes.items():
            if key not in values and spelling_key(key) not in spelt:
                raise unknown_name(key, values)
            values[key if key in values else spelt[spelling_key(key)]] = number(x)
        return calculate(self._expr, {sympy.Symbol(name): x for name, x in values.items()})

    def _sympy_(self) -> sympy.Expr:
        return self.expression

    def __str__(self) -> str:
        return self._write(self._expr, TEXT).text

    def __repr__(self) -> str:
        return f"{TEXT.partial(self._root, self._wrt)} = {self}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {LATEX.partial(self._root, self._wrt)} = {self.latex}$"

    def _age(self, expr: sympy.Expr) -> tuple[list[float], str]:
        """Order things by their oldest symbols, and numbers last."""
        ages = sorted(self._derivation.age[x] for x in expr.free_symbols)
        return ages or [float("inf")], "".join(sorted(x.name for x in expr.free_symbols))

    def _write(self, expr: sympy.Expr, style: Text) -> Written:
        if expr.is_Symbol:
            name = self._derivation.spelt.get(expr.name, expr.name)
            has_superscript = re.search("[⁰¹²³⁴-⁹⁾]$", name)  # Then a power of it needs brackets.
            return Written(style.name(name), POWER if has_superscript else ATOM)
        if expr.is_Add:
            return self._sum(expr, style)
        if expr.is_Function:
            name = expr.name
            parts = [self._write(x, style) for x in expr.args]
            if name in COMPARISONS and expr.args[0].is_Number:  # [0 < z] is [z > 0]
                name = name.replace("<", ">")
                parts = parts[::-1]
            return style.operation(name, *parts)
        if expr.args or (expr.is_Number and expr.is_finite):
            scale, rest = expr.as_coeff_Mul()
            return self._quotient(scale, rest, style)
        return style.constant(calculate(expr, {})) if expr.is_Number else Written(style.words(str(expr)))

    def _sum(self, expr: sympy.Expr, style: Text) -> Written:
        terms = sorted(expr.args, key=self._age)
        first = next((term for term in terms if not _negative(term)), terms[0])  # 1−a, and not −a+1
        terms.remove(first)
        # Two bare symbols or numbers, of either sign, stand close together, as in 1−a. Those have no `args`.
        is_short = len(terms) == 1 and all(not x.args or not (-x).args for x in expr.args)
        gap = "" if is_short else " "
        written = self._write(first, style)
        for term in terms:
            scale, rest = term.as_coeff_Mul()
            sign = gap + (style.minus if _negative(term) else "+") + gap
            written = style.infix(written, sign, self._quotient(abs(scale), rest, style), SUM)
        return written

    def _quotient(self, scale: sympy.Expr, rest: sympy.Expr, style: Text) -> Written:
        """Return the number `scale` times the product `rest`, with any negative powers under a line."""
        factors = sorted((x for x in sympy.Mul.make_args(rest) if x != 1), key=self._age)
        # The chain rule's order is best, so it is tried last. An order serves only if it has every factor.
        for order in self._derivation.algebra.rank, self._derivation.algebra.chain:
            places = {x: order.get(x, order.get(x.as_base_exp()[0], -1)) for x in factors}
            if -1 not in places.values():
                factors.sort(key=places.__getitem__)
        powers = [x.as_base_exp() for x in factors]
        above = [(base, exponent) for base, exponent in powers if not _negative(exponent)]
        below = [(base, -exponent) for base, exponent in powers if _negative(exponent)]
        if scale < 0 and above:
            base, exponent = above[0]
            if exponent == 1 and _is_difference(base):  # −(y−a) is (a−y)
                scale = -scale
                above[0] = (-base, 1)
        top = abs(scale)
        if _reads_as_a_fraction(top):
            below.insert(0, (sympy.Integer(top.q), 1))
            top = top * top.q
        if top != 1 or not above:
            above.insert(0, (top, 1))
        written = self._product(above, style)
        if below:
            written = style.fraction(written, self._product(below, style))
        return style.operation("neg", written) if scale < 0 else written

    def _product(self, powers: list[tuple[sympy.Expr, sympy.Expr]], style: Text) -> Written:
        """Return factors side by side. As on the slides, a(1−a) has no dot."""
        written = None
        complement = None  # 1−a, if the last factor was a symbol a
        for base, exponent in powers:
            factor = style.constant(_number(base)) if base.is_Number else self._write(base, style)
            if exponent == sympy.S.Half:
                factor = style.operation("sqrt", factor)
            elif exponent != 1:
                factor = style.operation("**", factor, self._write(exponent, style))
            sign = "" if base == complement else style.times
            written = style.infix(written, sign, factor, PRODUCT) if written else factor
            complement = 1 - base if base.is_Symbol and exponent == 1 else None
        assert written
        return written


def _in_sympy(expr: sympy.Expr) -> sympy.Expr:
    """Give the table's functions their meaning: SymPy's own where it has one, and otherwise the row's."""
    xs = [_in_sympy(x) for x in expr.args]
    if not expr.is_Function:
        return expr.func(*xs) if xs else expr
    op = ops.TABLE[expr.name]
    if op.name in COMPARISONS:
        return sympy.Piecewise((1, sympy.Rel(*xs, op.name)), (0, True))
    if op is ops.sigmoid:  # The lectures' algebra needs it written out.
        return 1 / (1 + sympy.exp(-xs[0]))
    if op.name in _RENAMED:
        return _RENAMED[op.name](*xs, evaluate=False)
    if op.forward.__module__ == "math" and hasattr(sympy, op.name):
        return getattr(sympy, op.name)(*xs)
    return _function_of(op)(*xs)


@cache
def _function_of(op: ops.Op) -> sympy.Expr:
    """Return a row as a SymPy function, which takes numbers or arrays and can be differentiated."""
    forward = np.vectorize(partial(evaluate, op.forward), otypes=[float])

    def run(*xs: sympy.Expr) -> sympy.Expr:
        return forward(*map(np.float64, xs))[()]  # [()] turns an array of no dimensions into a number.

    def fdiff(call: sympy.Expr, argindex: int = 1) -> sympy.Expr:
        """SymPy calls this to differentiate, and counts the arguments from 1."""
        xs = [sympy.Dummy() for _ in call.args]
        return _in_sympy(derivative_of_op(op, xs, argindex - 1)).xreplace(dict(zip(xs, call.args)))

    return sympy.Function(op.name, _imp_=staticmethod(run), fdiff=fdiff)


def _reads_as_a_fraction(x: sympy.Expr) -> bool:
    """Say whether a number is clearer as a small fraction, such as 2/3, than as a decimal, such as 0.2."""
    return bool(x.is_Rational and x.p < 100 and 1 < x.q < 100 and x.q not in (5, 10, 20, 25, 50))


def _number(x: sympy.Expr) -> float | Decimal:
    """Return a float, or a Decimal for a number that no float can hold."""
    fits = x == 0 or not x.is_finite or 1e-300 < abs(float(x)) < 1e300
    return float(x) if fits else Decimal(str(sympy.Float(x, 6)))


def _negative(expr: sympy.Expr) -> bool:
    return bool(expr.as_coeff_Mul()[0].is_extended_negative)


def _is_difference(expr: sympy.Expr) -> bool:
    return bool(expr.is_Add) and any(map(_negative, expr.args))
