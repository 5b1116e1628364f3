"""Turning a typed formula into a graph.

Each level of precedence is a method that calls the next tighter one. Nothing is ever run as Python.
named_steps.py cuts `z = w*x; E = z^2` into the single formulas that are read here.

>>> x = Value(3.0)
>>> parse("−2x^2 + ln(e)", {"x": x}).data
-17.0
"""

from __future__ import annotations

import difflib
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from autograd import ops
from autograd.engine import Value
from autograd.support import list_ops
from autograd.views.names.naming import typed
from autograd.views.text.notation import counted

MAX_LENGTH = 1000  # characters
MAX_DEPTH = 100  # of brackets, signs and powers within one another

CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
FUNCTIONS: dict[str, Callable[..., Value | float]] = {
    **{name: row for name, row in ops.TABLE.items() if hasattr(Value, name)},
    **{"elu": list_ops.elu, "leaky_relu": list_ops.leaky_relu, "where": ops.where, "bce": ops.bce},
    **{"ln": ops.log, "σ": ops.sigmoid, "√": ops.sqrt, "max": ops.maximum, "min": ops.minimum},
    **{"arcsin": ops.asin, "arccos": ops.acos, "arctan": ops.atan, "logsumexp": ops.logsumexp},
    "log2": lambda x: ops.log(x) / math.log(2),
    "log10": lambda x: ops.log(x) / math.log(10),
}

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FRACTIONS = "½⅓⅔¼¾"
# A letter or an ordinary digit, and perhaps an accent after it, as in x̄.
_LETTER = rf"[^\W{_RAISED}{_FRACTIONS}₀-₉][\u0300-\u036f]?"
NAME = rf"[π𝜋√]|(?!\d)(?:{_LETTER})+[₀-₉]*"
_TOKEN = re.compile(
    rf"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?|[{_FRACTIONS}])"
    rf"|(?P<name>{NAME})|(?P<raised>⁻?[{_RAISED}]+)"
    r"|\*\*|[<>]=|[^\s\u200b\u2061\u2062]"  # Slides hold invisible characters too.
)
# The kind of token that each sign is. Slides and word processors have several signs for one operator.
_KINDS = {
    **{mark: mark for mark in ["+", "/", "**", ",", "<", ">", "<=", ">="]},
    **dict.fromkeys("-−–", "-"),
    **dict.fromkeys("*×·⋅∙∗", "*"),
    **dict.fromkeys("([{", "("),
    **dict.fromkeys(")]}", ")"),
    **{"^": "**", "÷": "/", "≤": "<=", "≥": ">="},
}
_ADVICE = {
    "|": "Write abs(x) for |x|.",
    ".": "Write a function by itself, as in exp(x).",
    "=": "Put ; between named steps. Give the values after the formula, as in x=2.",
}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Mistake(ValueError):
    """A mistake in a formula. `token` is what stands at its `column`."""

    column = 0
    token = ""
    cause = ""

    @classmethod
    def at(cls, text: str, column: int, token: str, cause: str) -> Mistake:
        """Return the mistake, with a message of one line that points at it."""
        before = text[:column]
        if len(before) > 30:
            before = "…" + before[-30:]
        after = text[column:]
        if len(after) > 30:
            after = after[:30] + "…"
        shown = "".join(character if character.isprintable() else " " for character in f"{before}▶{after}")
        mistake = cls(f'"{shown}": {cause}')
        mistake.column = column
        mistake.token = token
        mistake.cause = cause
        return mistake


def parse(text: str, variables: Mapping[str, Value]) -> Value | float:
    """Return the formula's graph, or a number if no variable plays a part.

    A mistake raises ValueError, with one line that points at it.
    """
    no_bracket = _Token("", "", 0)
    return _Parser(text, variables).enclosed(no_bracket, depth=0)[0]


def names_in_formula(text: str) -> Iterator[tuple[str, int]]:
    """Yield each name, and its column. The text need not be a whole formula.

    >>> list(names_in_formula("1e3 sin(x₁)"))
    [('sin', 4), ('x1', 8)]
    """
    for match in _TOKEN.finditer(text):
        if match.lastgroup == "name":
            yield as_typed(match[0]), match.start()


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"A formula has at most {MAX_LENGTH:,} characters, but this one has {len(text):,}.")


def as_typed(text: str) -> str:
    """Return text as it would be typed: x1 for x₁, and for the 𝑥₁ of a slide."""
    return typed(text).replace("−", "-")


class _Token(NamedTuple):
    kind: str  # "number", "name", a sign as Python spells it, or "" at the end
    text: str
    column: int


class _Parser:
    """Reads one formula, and builds its graph on the way. `depth` counts brackets, signs and powers."""

    def __init__(self, text: str, variables: Mapping[str, Value]) -> None:
        check_length(text)
        self.text = text
        self.known: dict[str, Value | float] = {**CONSTANTS, **variables}
        self._tokens = iter([*self._split(), _Token("", "", len(text.rstrip()))])
        self.next = next(self._tokens)
        self.last = self.next

    def _split(self) -> Iterator[_Token]:
        for match in _TOKEN.finditer(self.text):
            text = match[0]
            column = match.start()
            if match.lastgroup == "raised":  # x² is x**(2)
                for kind, part in ("**", ""), ("(", "("), ("number", as_typed(text)), (")", ")"):
                    yield _Token(kind, part, column)
            elif text in _FRACTIONS:
                yield _Token("number", str(unicodedata.numeric(text)), column)
            elif match.lastgroup or text in _KINDS:
                yield _Token(match.lastgroup or _KINDS[text], as_typed(text), column)
            else:
                advice = _ADVICE.get(text, "")
                raise self._mistake(_Token("", text, column), f"A formula has no {text!r}. {advice}".strip())

    def _take(self, *kinds: str) -> bool:
        """Move past the next token, if it is of one of these kinds."""
        if self.next.kind not in kinds:
            return False
        self.last = self.next
        self.next = next(self._tokens)
        return True

    def enclosed(self, opening: _Token, depth: int, commas: bool = False) -> list[Value | float]:
        """Read up to the bracket that closes `opening`, or to the end if that is no bracket."""
        found = [self._comparison(depth)]
        while commas and self._take(","):
            found.append(self._comparison(depth))
        if opening.text + self.next.text in ("", "()", "[]", "{}"):  # "" is no bracket, and the text's end.
            self._take(")")
            return found
        if not self.next.kind:
            raise self._mistake(opening, f"This {opening.text} is never closed.")
        causes = {
            "number": "An operator, such as * or ^, is missing here.",
            ")": f"This {self.next.text} has no partner.",
            ",": "A comma goes between a function's inputs. Write 0.5 for 0,5.",
        }
        raise self._mistake(self.next, causes.get(self.next.kind, "Compare two things at a time."))

    def _comparison(self, depth: int) -> Value | float:
        left = self._sum(depth)
        if self._take(*_COMPARISONS):
            return float(_COMPARISONS[self.last.kind](left, self._sum(depth)))
        return left

    def _sum(self, depth: int) -> Value | float:
        left = self._product(depth)
        while self._take("+", "-"):
            op = ops.add if self.last.kind == "+" else ops.subtract
            left = op(left, self._product(depth))
        return left

    def _product(self, depth: int) -> Value | float:
        """Neighbours multiply too, as in 2x, a(1−a) and (x+1)(x−1)."""
        left = self._power(depth)
        op = ops.multiply
        while self.next.kind in ("*", "/", "name", "("):
            has_operator = self._take("*", "/")
            if op is ops.divide and not has_operator:
                self._refuse_neighbour("It is unclear where the fraction ends. Write 1/(2x) or (1/2)x.")
            op = ops.divide if self.last.kind == "/" else ops.multiply
            left = op(left, self._power(depth))
        return left

    def _power(self, depth: int) -> Value | float:
        if depth > MAX_DEPTH:
            raise self._mistake(self.next, f"A formula is at most {MAX_DEPTH} brackets or powers deep.")
        if self._take("+"):
            return self._power(depth + 1)
        if self._take("-"):
            return ops.negative(self._power(depth + 1))
        base = self._operand(depth + 1)
        if not self._take("**"):
            return base
        exponent = self._power(depth + 1)
        if self.last.kind != ")":
            self._refuse_neighbour("It is unclear where the power ends. Write e^(2x) or e^2 * x.")
        return ops.exp(exponent) if base is math.e else ops.power(base, exponent)

    def _refuse_neighbour(self, cause: str) -> None:
        """Raise if a factor follows with neither an operator nor a space, as the x of 1/2x does."""
        if self.next.kind in ("name", "(") and not self.text[self.next.column - 1].isspace():
            raise self._mistake(self.next, cause)

    def _operand(self, depth: int) -> Value | float:
        token = self.next
        name = token.text
        if not self._take("number", "name", "("):
            raise self._mistake(token, "A number or a name is missing here.")
        if token.kind == "(":
            return self.enclosed(token, depth)[0]
        if token.kind == "number":
            if math.isinf(float(name)):
                raise self._mistake(token, "This number is too large: the largest is about 1.8e308.")
            return float(name)
        if name in self.known:
            return self.known[name]
        if self._take("("):
            return self._call(token, depth)
        if name in FUNCTIONS:
            example = f"{name}(x)^2" if self.next.kind == "**" else f"{name}(x)"
            raise self._mistake(token, f"{name} needs brackets, as in {example}.")
        advice = self._as_product(name) or f"Give one after the formula, as in {name:.20}=2."
        raise self._mistake(token, f"{name:.20} has no value. {advice}")

    def _call(self, token: _Token, depth: int) -> Value | float:
        name = token.text
        if name not in FUNCTIONS:
            near = difflib.get_close_matches(name.lower(), FUNCTIONS, 1, 0.7)
            advice = self._as_product(name) or (f"Did you mean {near[0]}?" if near else "--help lists them.")
            if len(name) == 1:
                advice = f"If it is a variable, give its value, as in {name}=2."
            raise self._mistake(token, f"There is no function {name:.20}. {advice}")
        operands = self.enclosed(self.last, depth, commas=True)
        try:
            return FUNCTIONS[name](*operands)
        except TypeError:
            raise self._mistake(token, f"{name} does not take {counted(len(operands), 'input')}.") from None

    def _as_product(self, name: str) -> str:
        """Return advice for a name such as wx, which is several known ones run together."""
        names = sorted([*self.known, *FUNCTIONS], key=len, reverse=True)
        parts = re.findall("|".join(map(re.escape, names)), name)
        if "".join(parts) != name or len(parts) > 5:
            return ""
        if len(parts) == 2 and parts[0] in FUNCTIONS:
            return f"Did you mean {parts[0]}({parts[1]})?"
        return f"Did you mean {'*'.join(parts)}?"

    def _mistake(self, token: _Token, cause: str) -> Mistake:
        return Mistake.at(self.text, token.column, token.text, cause)
