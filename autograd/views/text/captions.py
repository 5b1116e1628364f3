"""The short texts in a picture: what a node computes, and an edge's local derivative.

The formulas come from expressions.py. Here they get the nodes' names, and are kept short enough for a box.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce

from autograd import ops
from autograd.engine import Value
from autograd.views.names.mathematics import Symbol, symbol
from autograd.views.text.expressions import (
    COMPARISONS,
    Expr,
    applied,
    as_parts,
    number_of,
    operator_for,
    shortened,
    write_formula,
)
from autograd.views.text.notation import (
    ATOM,
    CROSS,
    DOT,
    LATEX,
    PRODUCT,
    SUM,
    Latex,
    Text,
    Written,
    op_name,
    printable,
)

_FORMULAS = Text(DOT, " / ", digits=4)
_LONGEST = 48  # letters in a local derivative
_DEEPEST = 6  # how deeply its ops may be nested
_MOST_OPERANDS = 4  # An op with more is summed up, as in "total of 9 inputs".
_CROSS_ENTROPIES = ops.surprise, ops.bce, ops.bce_of_logit, ops.cross_entropy


def formula(node: Value, names: Mapping[Value, str]) -> str:
    """Return what an inner node computes, in terms of its operands' names, and short enough for a box."""
    if node.op is ops.dot:
        return _in_vectors(node, names)
    if node.op in _CROSS_ENTROPIES:
        return _as_one_op(node, names, _FORMULAS, _MOST_OPERANDS)
    return written_out(node, names)


def typeset_formula(node: Value, names: Mapping[Value, str]) -> str:
    """Return `formula` for a Sentence: as a Symbol, unless it only sums up a long list of operands."""
    text = formula(node, names)
    has_mathematics = any(isinstance(name, Symbol) for name in names.values())
    if node.op is ops.dot or len(node.operands) > _MOST_OPERANDS or not has_mathematics:
        return text
    whole: Expr | float = Expr(node.data, node.op.name, _symbols(node, names))
    if node.op is ops.squared_error and math.isfinite(node.data):  # The text shows its ½ too.
        whole = applied(node.op, _symbols(node, names))
    latex = Latex(LATEX.times, digits=4)
    return symbol(text, write_formula(whole, latex, lambda x: Written(latex.name(x.name))).text)


def _in_vectors(node: Value, names: Mapping[Value, str]) -> str:
    """Return a weighted sum as w·h + b, with the letters that its operands' names have."""
    *factors, bias = node.operands
    n = len(factors) // 2
    w = _shared_letter(factors[:n], names, "w")
    x = _shared_letter(factors[n:], names, "x")
    b = _shared_letter([bias], names, "b")
    if not (w and x and b) or w == x:
        return "weighted sum"
    if not isinstance(bias, Value) and bias == 0:
        return f"{w}·{x}"
    return f"{w}·{x} + {b}"


def _shared_letter(operands: Sequence[Value | float], names: Mapping[Value, str], default: str) -> str:
    """Return h for h₁ and h₂, `default` for plain numbers, and "" if the names are not of one letter."""
    letters = set()
    for operand in operands:
        if isinstance(operand, Value):
            letter = re.match(r"[^\W\d_](?![A-Za-z])", names[operand])  # a letter that does not begin a word
            letters.add(letter[0] if letter else "")
    if not letters:
        return default
    return letters.pop() if len(letters) == 1 else ""


def written_out(node: Value, names: Mapping[Value, str] | None, digits: int = 4, terms: int = 4) -> str:
    """Return what an inner node computes, term by term: in names, or with no `names` in the numbers it had.

    Of a long sum, it writes no more than this many `terms`.

    >>> written_out(Value(2.0) * -3, None), written_out(ops.squared_error(Value(2.0), 1.5), None)
    ('2 × (−3)', '½(2 − 1.5)²')
    """
    style = Text(CROSS if names is None else DOT, " / ", digits)
    if node.op is ops.dot:
        return _weighted_sum(node, names, style, terms)
    is_loss = node.op is ops.squared_error or node.op in _CROSS_ENTROPIES
    if is_loss and math.isfinite(node.data) and len(node.operands) <= 2 * terms:
        # A loss's name does not tell of its ½ or its logarithms, so its row is run on symbols.
        return _as_text(applied(node.op, _symbols(node, names)), style)
    return _as_one_op(node, names, style, terms)


def _weighted_sum(node: Value, names: Mapping[Value, str] | None, style: Text, terms: int) -> str:
    operands = node.operands
    numbers = node.numbers
    n = len(operands) // 2

    def part(i: int) -> Written:
        return write_formula(_symbol(operands[i], numbers[i], names), style, partial(_write_symbol, style))

    # The terms that are not finite say most about the result, so they are the last to be left out.
    by_interest = sorted(range(n), key=lambda i: math.isfinite(numbers[i] * numbers[n + i]))
    times = CROSS if names is None else DOT.strip()
    parts = [style.infix(part(i), times, part(n + i), PRODUCT) for i in sorted(by_interest[:terms])]
    if n > terms:
        parts.append(Written("…"))
    return reduce(partial(style.operation, "+"), [*parts, part(-1)]).text


def _as_one_op(node: Value, names: Mapping[Value, str] | None, style: Text, terms: int) -> str:
    """Return the op under its own name, as in tanh(z), without looking into its row."""
    if len(node.operands) > max(terms, _MOST_OPERANDS):
        return f"{op_name(node.op)} of {len(node.operands):,} inputs"
    return _as_text(Expr(node.data, node.op.name, _symbols(node, names)), style)


def _symbols(node: Value, names: Mapping[Value, str] | None) -> tuple[Expr | float, ...]:
    return tuple(_symbol(x, number, names) for x, number in zip(node.operands, node.numbers))


def _symbol(operand: Value | float, number: float, names: Mapping[Value, str] | None) -> Expr | float:
    """Return an operand as part of a formula. With no `names`, a node is a symbol that has no name."""
    if not isinstance(operand, Value):
        return number
    return Expr(number, "" if names is None else names[operand])


def local_formula(node: Value, position: int, names: Mapping[Value, str]) -> str:
    """Return ∂node/∂(its operand at `position`) in symbols, or "" if a number says it as well.

    The op's own row is run on symbols, and the formula that comes out is written down.

    >>> z = Value(0.0)
    >>> a = z.sigmoid()
    >>> local_formula(a, 0, {z: "z", a: "a"})
    'a · (1 − a)'
    """
    assert node.op is not None
    operands = node.operands
    if math.isnan(node.data):  # Its local derivatives are NaN too, whatever the row says.
        return ""
    if node.op is ops.dot:  # Its local derivative is another operand, so a wide unit needs no symbols.
        (factor,) = node.op.locals(operands, node, [position])
        return printable(names[factor], 200) if isinstance(factor, Value) else ""
    if len(operands) > _MOST_OPERANDS:
        return ""
    given = [_ExprAtPoint(n, names[x]) if isinstance(x, Value) else x for x, n in zip(operands, node.numbers)]
    out = _ExprAtPoint(node.data, names[node])
    try:
        (local,) = node.op.locals(given, out, [position])
    except (TypeError, AttributeError):  # A user's op may take only plain numbers.
        return ""
    if not isinstance(local, Expr) or _is_deeper(local, _DEEPEST):
        return ""
    text = _as_text(local, _FORMULAS)
    return text if len(text) <= _LONGEST else ""


class _ExprAtPoint(Expr):
    """A formula that need hold only at its own numbers: a comparison is settled, and a rule may branch.

    To stay short, it leaves each op under its name, where a worksheet would write it out.
    """

    def _apply(self, op: ops.Op, operands: Sequence[Expr | float]) -> Expr | float:
        number: float = op(*map(number_of, operands))
        if op in COMPARISONS:
            return bool(number)
        short = shortened(op, operands)
        return _ExprAtPoint(number, op.name, as_parts(operands)) if short is None else short

    __eq__ = operator_for(ops.equal)
    __ne__ = operator_for(ops.unequal)

    def __bool__(self) -> bool:
        return self.number != 0

    def __abs__(self) -> Expr | float:
        return self._apply(ops.absolute, [self])

    def __getattr__(self, name: str) -> Callable[..., Expr | float]:
        """Return a row as a method, which is how np.cos(x) in a user's rule reaches x."""
        if name not in ops.TABLE:
            raise AttributeError(name)
        return partial(ops.TABLE[name], self)


def _is_deeper(x: Expr | float, depth: int) -> bool:
    if not isinstance(x, Expr) or not x.parts:
        return False
    return depth == 0 or any(_is_deeper(part, depth - 1) for part in x.parts)


def _as_text(x: Expr | float, style: Text) -> str:
    return write_formula(x, style, partial(_write_symbol, style)).text


def _write_symbol(style: Text, x: Expr) -> Written:
    """Return a symbol's name, or else its number. A label such as a+b is bracketed where it could mislead."""
    if not x.name:
        return style.constant(x.number)
    return Written(printable(x.name, 200), SUM if re.search(r"[-+*/×·−]", x.name) else ATOM)
