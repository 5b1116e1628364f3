"""Multiplying and adding SymPy expressions so that they stay factored, as they do on a blackboard.

SymPy's own `factor` and `simplify` multiply everything out first, which can take hours, and they
write a(1−a) as −a(a−1). These few rules take time in proportion to the formula.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from autograd.system.imports import require

sympy = require("sympy", "A formula")

Expr = Any

# A sum of fractions is multiplied out, in the hope that terms cancel, only if it has this few terms.
_FEW_TERMS = 32


class Algebra:
    """The arithmetic of one formula. It remembers each factor as it was first written, and when."""

    def __init__(self) -> None:
        #: Each factor's place in the order that they were first written, be that inside a sum.
        self.rank: dict[Expr, int] = {}
        #: The same for the factors of local derivatives alone, which is the order of the chain rule.
        self.chain: dict[Expr, int] = {}

    def extend(self, upstream: Expr, local: Expr) -> Expr:
        """Return upstream × local, and note where the local derivative's factors come in the chain."""
        local = self.tidy(local)
        for base in self._factors(local):
            self.chain.setdefault(base, len(self.chain))
        return self.multiply(upstream, local)

    def multiply(self, *parts: Expr) -> Expr:
        """Return the product, in which 1−a and a−1 are one factor, and so can cancel."""
        factors = [base**exponent for part in parts for base, exponent in self._factors(part).items()]
        number = sympy.Mul(*(x for x in factors if x.is_Number))
        rest = sympy.Mul(*(x for x in factors if not x.is_Number))
        if rest.is_Add and number.is_finite and abs(number) not in (0, 1):
            return sympy.Mul(number, rest, evaluate=False)  # SymPy would turn 2(a−y) into 2a − 2y.
        return number * rest

    def add(self, terms: Sequence[Expr]) -> Expr:
        """Return the sum, with what the terms have in common taken outside."""
        terms = [term for term in terms if term != 0]
        if len(terms) < 2:
            return sympy.Add(*terms)
        each = [self._factors(term) for term in terms]
        common = sympy.Mul(
            *(
                base ** min((factors[base] for factors in each), key=abs)
                for base, exponent in each[0].items()
                if not base.is_Number and all(factors.get(base, 0) * exponent > 0 for factors in each)
            )
        )
        inverse = [base**-exponent for base, exponent in self._factors(common).items()]
        return self.multiply(common, self.tidy(sympy.Add(*(self.multiply(t, *inverse) for t in terms))))

    def tidy(self, expr: Expr) -> Expr:
        """Put a sum over one denominator if its terms then cancel, as (1−y)/(1−a) − y/a does."""
        if not expr.is_Add or _terms(expr) > _FEW_TERMS:
            return expr
        terms = [self._factors(term) for term in expr.args]
        below: dict[Expr, int] = {}
        for factors in terms:
            for base, exponent in factors.items():
                below[base] = max(below.get(base, 0), -exponent)
        denominators = [base**exponent for base, exponent in below.items()]
        above = sympy.Add(*(self.multiply(term, *denominators) for term in expr.args))
        before = _terms(above)
        if before > _FEW_TERMS:
            return expr
        opaque = {x: sympy.Dummy() for x in above.atoms(sympy.Function, sympy.Pow) if not _is_whole_power(x)}
        above = sympy.expand(above.xreplace(opaque)).xreplace({dummy: x for x, dummy in opaque.items()})
        after = len(sympy.Add.make_args(above))
        if after < before and after <= len(terms) and size(above) < size(expr):
            return self.multiply(above, *(1 / x for x in denominators))
        return expr

    def _factors(self, expr: Expr) -> dict[Expr, int]:
        """Return each factor of a product with its whole exponent."""
        found: dict[Expr, int] = {}
        number = sympy.S.One
        for factor in sorted(sympy.Mul.make_args(expr), key=size):
            base, exponent = (factor.base, int(factor.exp)) if _is_whole_power(factor) else (factor, 1)
            if base.is_Add:
                scales = {abs(term.as_coeff_Mul()[0]) for term in base.args}
                if abs(exponent) == 1 and (len(scales) == 1 or all(x.is_Integer for x in scales)):
                    content, base = base.primitive()
                    number *= content**exponent
                if -base in self.rank:
                    base = -base
                    number = number * (-1 if exponent % 2 else 1)
            if base.is_Number:
                number *= factor
            else:
                self.rank.setdefault(base, len(self.rank))
                found[base] = found.get(base, 0) + exponent
        return {number: 1, **found}


def size(expr: Expr) -> int:
    """Return how many symbols, numbers and functions are written. A very long number counts as many."""
    if expr.is_Float:
        return 1 + abs(int(expr.num.exp)) // 10**10
    if expr.is_Rational:
        return 1 + int(expr.p.bit_length() + expr.q.bit_length()) // 200
    return sum(map(size, expr.args)) + (not expr.args or bool(expr.is_Function))


def _is_whole_power(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Integer)


def _terms(expr: Expr) -> int:
    """Return at least as many terms as multiplying out would give, or else more than `_FEW_TERMS`."""
    if expr.is_Add or expr.is_Mul:
        return (sum if expr.is_Add else math.prod)(map(_terms, expr.args))
    return int(_terms(expr.base) ** min(abs(int(expr.exp)), 6)) if _is_whole_power(expr) else 1
