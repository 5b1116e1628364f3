"""Multiplying and adding SymPy expressions so that they stay factored, as they do on a blackboard.

SymPy's own `factor` and `simplify` multiply everything out first, which can take hours, and they
write a(1−a) as −a(a−1). These few rules take time in proportion to the formula. `symbolic.py` uses them
for each product and sum of the chain rule.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from autograd.system.imports import require

if TYPE_CHECKING:
    import sympy as sympy
else:
    sympy = require("sympy", "A formula")

# A sum of fractions is multiplied out, in the hope that terms cancel, only if it has this few terms.
_FEW_TERMS = 32


class Algebra:
    """The arithmetic of one formula. It remembers each factor as it was first written, and when."""

    def __init__(self) -> None:
        #: The order in which the factors were first met, including those inside a bracketed sum.
        self.rank: dict[sympy.Expr, int] = {}
        #: The same for the factors of local derivatives alone, which is the order of the chain rule.
        self.chain: dict[sympy.Expr, int] = {}

    def extend(self, upstream: sympy.Expr, local: sympy.Expr) -> sympy.Expr:
        """Return upstream × local, and note where the local derivative's factors come in the chain."""
        local = self.cancel_fractions(local)
        for base in self._factors(local):
            self.chain.setdefault(base, len(self.chain))
        return self.multiply(upstream, local)

    def multiply(self, *parts: sympy.Expr) -> sympy.Expr:
        """Return the product, in which 1−a and a−1 are one factor, and so can cancel."""
        factors = [base**exponent for part in parts for base, exponent in self._factors(part).items()]
        number = sympy.Mul(*(x for x in factors if x.is_Number))
        rest = sympy.Mul(*(x for x in factors if not x.is_Number))
        if rest.is_Add and number.is_finite and abs(number) not in (0, 1):
            return sympy.Mul(number, rest, evaluate=False)  # SymPy would turn 2(a−y) into 2a − 2y.
        return number * rest

    def add(self, terms: Sequence[sympy.Expr]) -> sympy.Expr:
        """Return the sum, with what the terms have in common taken outside."""
        terms = [term for term in terms if term != 0]
        if len(terms) < 2:
            return sympy.Add(*terms)
        each = [self._factors(term) for term in terms]
        common = sympy.S.One
        for base, exponent in each[0].items():
            exponents = [factors.get(base, 0) for factors in each]
            # It is shared if every term has it on the same side of the fraction's line.
            is_shared = all(other * exponent > 0 for other in exponents)
            if is_shared and not base.is_Number:
                common *= base ** min(exponents, key=abs)
        inverse = [base**-exponent for base, exponent in self._factors(common).items()]
        remainders = sympy.Add(*(self.multiply(term, *inverse) for term in terms))
        return self.multiply(common, self.cancel_fractions(remainders))

    def cancel_fractions(self, expr: sympy.Expr) -> sympy.Expr:
        """Put a sum over one denominator if its terms then cancel, as (1−y)/(1−a) − y/a does."""
        if not expr.is_Add or _terms(expr) > _FEW_TERMS:
            return expr
        terms = [self._factors(term) for term in expr.args]
        below: dict[sympy.Expr, int] = {}
        for factors in terms:
            for base, exponent in factors.items():
                below[base] = max(below.get(base, 0), -exponent)
        denominators = [base**exponent for base, exponent in below.items()]
        above = sympy.Add(*(self.multiply(term, *denominators) for term in expr.args))
        uncancelled = _terms(above)
        if uncancelled > _FEW_TERMS:
            return expr
        # Hide functions and roots behind dummy symbols, so that `expand` leaves their insides alone.
        opaque = {x: sympy.Dummy() for x in above.atoms(sympy.Function, sympy.Pow) if not _is_whole_power(x)}
        above = sympy.expand(above.xreplace(opaque)).xreplace({dummy: x for x, dummy in opaque.items()})
        remaining = len(sympy.Add.make_args(above))
        is_simpler = remaining <= len(terms) and size(above) < size(expr)
        if remaining < uncancelled and is_simpler:
            return self.multiply(above, *(1 / x for x in denominators))
        return expr

    def _factors(self, expr: sympy.Expr) -> dict[sympy.Expr, int]:
        """Return each factor of a product with its whole exponent: 6x²/y gives {6: 1, x: 2, y: −1}."""
        found: dict[sympy.Expr, int] = {}
        number = sympy.S.One
        for factor in sorted(sympy.Mul.make_args(expr), key=size):
            base, exponent = (factor.base, int(factor.exp)) if _is_whole_power(factor) else (factor, 1)
            if base.is_Add:
                # Take a shared number out of a sum: 2a − 2y is 2(a − y).
                scales = {abs(term.as_coeff_Mul()[0]) for term in base.args}
                if abs(exponent) == 1 and (len(scales) == 1 or all(x.is_Integer for x in scales)):
                    shared, base = base.primitive()
                    number *= shared**exponent
                if -base in self.rank:  # Once 1−a has been met, a−1 is written as −(1−a).
                    base = -base
                    if exponent % 2:
                        number = -number
            if base.is_Number:
                number *= factor
            else:
                self.rank.setdefault(base, len(self.rank))
                found[base] = found.get(base, 0) + exponent
        return {number: 1, **found}


def size(expr: sympy.Expr) -> int:
    """Return how many symbols, numbers and functions are written. A very long number counts as many."""
    if expr.is_Float:  # One more for each 10¹⁰ in its binary exponent, as in a tower of powers.
        return 1 + abs(int(expr.num.exp)) // 10**10
    if expr.is_Rational:  # One more for each 200 bits, or about 60 digits.
        return 1 + int(expr.p.bit_length() + expr.q.bit_length()) // 200
    if not expr.args:
        return 1
    inside = sum(map(size, expr.args))
    return inside + 1 if expr.is_Function else inside


def _is_whole_power(expr: sympy.Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Integer)


def _terms(expr: sympy.Expr) -> int:
    """Return at least as many terms as multiplying out would give, or else more than `_FEW_TERMS`."""
    if expr.is_Add:
        return sum(map(_terms, expr.args))
    if expr.is_Mul:
        return math.prod(map(_terms, expr.args))
    if _is_whole_power(expr):  # 2⁶ is already more than `_FEW_TERMS`, so higher powers need no working out.
        return int(_terms(expr.base) ** min(abs(int(expr.exp)), 6))
    return 1
