"""A gradient's closed form, written with its factors in the order of the chain rule."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from decimal import Decimal

from autograd.support.floats import number
from autograd.views.explain.algebra import Expr, sympy
from autograd.views.explain.symbolic import Derivation, calculate, comparison
from autograd.views.names.naming import spelling, unknown_name
from autograd.views.text.notation import LATEX, TEXT, Latex, Text


def _either(condition: Expr, a: Expr = 1, b: Expr = 0) -> Expr:
    return sympy.Piecewise((a, condition), (b, True))


# What the table's functions are in SymPy, where it has no function of the same name and meaning.
_IN_SYMPY: dict[str, Callable[..., Expr]] = {
    "abs": sympy.Abs,
    "expm1": lambda x: sympy.exp(x) - 1,
    "log1p": lambda x: sympy.log(1 + x),
    "sigmoid": lambda z: 1 / (1 + sympy.exp(-z)),
    "silu": lambda z: z / (1 + sympy.exp(-z)),
    "softplus": lambda z: sympy.log(1 + sympy.exp(z)),
    "gelu": lambda z: z * (1 + sympy.erf(z / sympy.sqrt(2))) / 2,
    "elu": lambda z, alpha: _either(z > 0, z, alpha * (sympy.exp(z) - 1)),
    "leaky_relu": lambda z, slope: _either(z > 0, z, slope * z),
    "relu": lambda z: sympy.Max(z, 0, evaluate=False),
    "step": lambda z: _either(z > 0),
    "sign": lambda z: _either(z > 0, 1, -1),
    "detach": lambda x: x,
    "maximum": lambda a, b: sympy.Max(a, b, evaluate=False),
    "minimum": lambda a, b: sympy.Min(a, b, evaluate=False),
    "clip": lambda x, low, high: sympy.Min(sympy.Max(x, low, evaluate=False), high, evaluate=False),
    "where": lambda condition, a, b: _either(sympy.Ne(condition, 0), a, b),
    "logsumexp": lambda *xs: sympy.log(sympy.Add(*map(sympy.exp, xs))),
    "<": lambda a, b: _either(a < b),
    "<=": lambda a, b: _either(a <= b),
    "==": lambda a, b: _either(sympy.Eq(a, b)),
    "!=": lambda a, b: _either(sympy.Ne(a, b)),
}


class Formula:
    """What `explain(...).formula()` returns. `str` gives the right-hand side; `sympify` takes it."""

    def __init__(self, root: str, wrt: str, derivation: Derivation) -> None:
        self._root, self._wrt, self._derivation = root, wrt, derivation
        self._expr = derivation.expression
        symbols = sorted(self._expr.free_symbols, key=self._age)
        #: Each symbol's name, with its number in this graph.
        self.values: Mapping[str, float] = {x.name: derivation.values[x] for x in symbols}

    @property
    def expression(self) -> Expr:
        """The formula as a SymPy expression, whose symbols have the nodes' names."""
        return _in_sympy(self._expr)

    @property
    def latex(self) -> str:
        """The right-hand side as LaTeX."""
        return self._write(self._expr, LATEX)

    def evaluate(self, **changes: float) -> float:
        """Return the formula's value. Keywords change its symbols: `x1=2` sets x₁, and no other."""
        values = dict(self.values)
        spelt = {spelling(name): name for name in values}
        for key, x in changes.items():
            if key not in values and spelling(key) not in spelt:
                raise unknown_name(key, values)
            values[key if key in values else spelt[spelling(key)]] = number(x)
        return calculate(self._expr, {sympy.Symbol(name): x for name, x in values.items()})

    def _sympy_(self) -> Expr:
        return self.expression

    def __str__(self) -> str:
        return self._write(self._expr, TEXT)

    def __repr__(self) -> str:
        return f"{TEXT.partial(self._root, self._wrt)} = {self}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {LATEX.partial(self._root, self._wrt)} = {self.latex}$"

    def _age(self, expr: Expr) -> tuple[list[float], str]:
        """Order things by their oldest symbols, and numbers last."""
        ages = sorted(self._derivation.age[x] for x in expr.free_symbols)
        return ages or [float("inf")], "".join(sorted(x.name for x in expr.free_symbols))

    def _write(self, expr: Expr, style: Text) -> str:
        if expr.is_Symbol:
            return style.name(expr.name)
        if expr.is_Add:
            return self._sum(expr, style)
        if expr.is_Function:
            return self._call(expr, style)
        if expr.args or (expr.is_Number and expr.is_finite):
            return self._product(expr, style)
        return style.number(calculate(expr, {})) if expr.is_Number else style.words(str(expr))

    def _sum(self, expr: Expr, style: Text) -> str:
        terms = sorted(expr.args, key=self._age)
        terms.insert(0, terms.pop(next((i for i, term in enumerate(terms) if not _negative(term)), 0)))
        gap = "" if len(terms) == 2 and all(_is_plain(term) for term in terms) else " "
        text = self._write(terms[0], style)
        for term in terms[1:]:
            sign = style.minus if _negative(term) else "+"
            text += f"{gap}{sign}{gap}{self._product(term, style, signed=False)}"
        return text

    def _product(self, expr: Expr, style: Text, signed: bool = True) -> str:
        scale, rest = expr.as_coeff_Mul()
        scale = scale if signed else abs(scale)
        factors = [x for x in sympy.Mul.make_args(rest) if x != 1]
        for order in self._derivation.algebra.chain, self._derivation.algebra.rank:
            places = {x: order.get(x, order.get(x.as_base_exp()[0], -1)) for x in factors}
            if -1 not in places.values():
                factors.sort(key=places.__getitem__)
                break
        else:
            factors.sort(key=self._age)
        powers = [x.as_base_exp() for x in factors]
        above = [(base, exponent) for base, exponent in powers if not _negative(exponent)]
        below = [(base, -exponent) for base, exponent in powers if _negative(exponent)]
        if scale < 0 and above and above[0][1] == 1 and any(map(_negative, _terms_of(above[0][0]))):
            scale, above[0] = -scale, (-above[0][0], sympy.S.One)  # −(y−a) is (a−y)
        top = abs(scale)
        if top.is_Rational and top.p < 100 and 1 < top.q < 100 and top.q not in (5, 10, 20, 25, 50):
            top, below = sympy.Integer(top.p), [(sympy.Integer(top.q), sympy.S.One), *below]
        if top != 1 or not above:
            above.insert(0, (top, sympy.S.One))
        sign = style.minus if scale < 0 else ""
        if not below:
            return sign + self._row(above, style)
        if isinstance(style, Latex):
            return rf"{sign}\frac{{{self._row(above, style, True)}}}{{{self._row(below, style, True)}}}"
        bottom = self._row(below, style)
        return f"{sign}{self._row(above, style)}/{style.group(bottom) if len(below) > 1 else bottom}"

    def _row(self, powers: list[tuple[Expr, Expr]], style: Text, bare: bool = False) -> str:
        """Return factors side by side. As on the slides, a(1−a) has no dot."""
        text, previous = "", None
        for base, exponent in powers:
            if text and not (previous is not None and previous.is_Symbol and base == 1 - previous):
                text += style.times
            if exponent == 1 and base.is_Number:
                text += _number(base, style)
            elif exponent == 1:
                text += self._grouped(base, style, base.is_Add and not (bare and len(powers) == 1))
            elif exponent == sympy.S.Half:
                inside = self._write(base, style)
                text += rf"\sqrt{{{inside}}}" if isinstance(style, Latex) else "√" + self._base(base, style)
            else:
                text += style.power(self._base(base, style), self._write(exponent, style))
            previous = base if exponent == 1 else None
        return text

    def _base(self, expr: Expr, style: Text) -> str:
        plain = expr.is_Function or (expr.is_Integer and 0 <= expr < 10**6)
        plain = plain or (expr.is_Symbol and not re.search("[⁰¹²³⁴-⁹⁾]$", expr.name))
        return self._grouped(expr, style, not plain)

    def _grouped(self, expr: Expr, style: Text, group: bool) -> str:
        return style.group(self._write(expr, style)) if group else self._write(expr, style)

    def _call(self, expr: Expr, style: Text) -> str:
        arguments = [self._write(x, style) for x in expr.args]
        if sign := comparison(expr):
            if expr.args[0].is_Number:  # [0 < z] is [z > 0]
                arguments, sign = arguments[::-1], {"<": ">", "≤": "≥"}.get(sign, sign)
            return style.bracket(arguments[0], sign, arguments[1])
        return style.call(
            {"sigmoid": "σ", "maximum": "max", "minimum": "min"}.get(expr.name, expr.name), arguments
        )


def _in_sympy(expr: Expr) -> Expr:
    arguments = [_in_sympy(x) for x in expr.args]
    if expr.is_Function:
        return (_IN_SYMPY.get(expr.name) or getattr(sympy, expr.name))(*arguments)
    return expr.func(*arguments) if arguments else expr


def _number(x: Expr, style: Text) -> str:
    fits = x == 0 or not x.is_finite or 1e-300 < abs(float(x)) < 1e300
    return style.number(float(x) if fits else Decimal(str(sympy.Float(x, 6))))


def _negative(expr: Expr) -> bool:
    return bool(expr.as_coeff_Mul()[0].is_extended_negative)


def _is_plain(term: Expr) -> bool:
    return not term.args or not (-term).args


def _terms_of(expr: Expr) -> tuple[Expr, ...]:
    return tuple(expr.args) if expr.is_Add else ()
