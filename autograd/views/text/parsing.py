"""Turning a typed formula into a graph.

The text is split into tokens and respelt as Python, so that `ast` can supply the precedence. We
then walk that tree ourselves: nothing is ever run as Python.

>>> x = Value(3.0)
>>> parse("−2x^2 + ln(e)", {"x": x}).data
-17.0
"""

from __future__ import annotations

import ast
import difflib
import inspect
import math
import operator
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from autograd import ops
from autograd.engine import Value
from autograd.support import list_ops

MAX_LENGTH = 1000  # characters
MAX_DEPTH = 100  # brackets within brackets, or operations on the results of operations

CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: row for name, row in ops.TABLE.items() if hasattr(Value, name)},
    **{"elu": list_ops.elu, "leaky_relu": list_ops.leaky_relu, "where": ops.where},
    **{"ln": ops.log, "σ": ops.sigmoid, "√": ops.sqrt, "max": ops.maximum, "min": ops.minimum},
    **{"arcsin": ops.asin, "arccos": ops.acos, "arctan": ops.atan, "logsumexp": ops.logsumexp},
    "log2": lambda x: ops.log(x) / math.log(2),
    "log10": lambda x: ops.log(x) / math.log(10),
}

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FRACTIONS = "½⅓⅔¼¾"
_LETTER = rf"[^\W{_RAISED}{_FRACTIONS}₀-₉][\u0300-\u036f]?"  # or digit; it may wear a hat
NAME = rf"[π𝜋√]|(?!\d)(?:{_LETTER})+[₀-₉]*"
_TOKEN = re.compile(
    rf"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?|[{_FRACTIONS}])"
    rf"|(?P<name>{NAME})|(?P<raised>⁻?[{_RAISED}]+)"
    r"|\*\*|[<>]=|[^\s\u200b\u2061\u2062]"  # Slides hold invisible characters too.
)
_IN_PYTHON = {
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
    "=": "Give the values after the formula, as in x=2.",
}
_ATOM, _BESIDE = "v", "@"  # how Python sees any name or number, and the product in 2x
_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: ops.add, ast.Sub: ops.subtract, ast.Mult: ops.multiply, ast.MatMult: ops.multiply},
    **{ast.Div: ops.divide, ast.Pow: ops.power, ast.USub: ops.negative, ast.UAdd: operator.pos},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
}


def parse(text: str, variables: Mapping[str, Value]) -> Value | float:
    """Return the formula's graph, or a number if no variable plays a part.

    A mistake raises ValueError, with one line that points at it.
    """
    if len(text) > MAX_LENGTH:
        raise ValueError(f"A formula has at most {MAX_LENGTH:,} characters, but this one has {len(text):,}.")
    return _Parser(text, variables).result()


def plain(text: str) -> str:
    """Return text as it would be typed: x1 for x₁, and for the 𝑥₁ of a slide."""
    return unicodedata.normalize("NFKC", text).replace("−", "-")


class _Token(NamedTuple):
    python: str
    text: str
    column: int  # where it was typed
    is_number: bool = False


class _Parser:
    def __init__(self, text: str, variables: Mapping[str, Value]) -> None:
        self.text = text
        self.known: dict[str, Value | float] = {**CONSTANTS, **variables}
        self.tokens: list[_Token] = []
        for token in self._split():
            if self.tokens and self._is_product(self.tokens[-1], token):
                self.tokens.append(_Token("*" if self._is_spaced(token) else _BESIDE, "", token.column))
            self.tokens.append(token)
        self._starts = list(accumulate((len(token.python) + 1 for token in self.tokens), initial=0))

    def result(self) -> Value | float:
        self._check_brackets()
        self._check_order()
        try:
            tree = ast.parse(" ".join(token.python for token in self.tokens), mode="eval")
        except (RecursionError, MemoryError):
            raise self._too_deep(self.tokens[0]) from None
        root: Value | float = self._build(tree.body, 0)
        return root

    def _split(self) -> Iterator[_Token]:
        for match in _TOKEN.finditer(self.text):
            text, column = match[0], match.start()
            if match.lastgroup == "raised":  # x² is x**(2)
                power = _Token(_ATOM, plain(text), column, True)
                yield from (_Token("**", "", column), _Token("(", "(", column), power)
                yield _Token(")", ")", column)
            elif text in _FRACTIONS:
                yield _Token(_ATOM, str(unicodedata.numeric(text)), column, True)
            elif match.lastgroup:
                yield _Token(_ATOM, plain(text), column, match.lastgroup == "number")
            elif text in _IN_PYTHON:
                yield _Token(_IN_PYTHON[text], text, column)
            else:
                advice = _ADVICE.get(text, "")
                raise self._mistake(_Token("", text, column), f"A formula has no {text!r}. {advice}".strip())

    def _is_product(self, left: _Token, right: _Token) -> bool:
        """Say whether two neighbours multiply, as in 2x, a(1−a) and (x+1)(x−1)."""
        if left.python == _ATOM and not left.is_number and left.text not in self.known:
            if left.text in FUNCTIONS and right.python != "(":
                example = f"{left.text}(x)" + "^2" * (right.python == "**")
                raise self._mistake(left, f"{left.text} needs brackets, as in {example}.")
            if right.python == "(":
                return False
        if left.python not in (_ATOM, ")") or right.python not in (_ATOM, "(") or right.is_number:
            return False
        in_exponent = re.search(r"\*\*[-+]*v$", "".join(token.python for token in self.tokens[-4:]))
        if in_exponent and not self._is_spaced(right):
            raise self._mistake(right, "It is unclear where the power ends. Write e^(2x) or e^2 * x.")
        return True

    def _is_spaced(self, token: _Token) -> bool:
        return self.text[token.column - 1].isspace()

    def _check_brackets(self) -> None:
        opened: list[_Token] = []
        for token in self.tokens:
            if token.python == "(":
                opened.append(token)
                if len(opened) > MAX_DEPTH:
                    raise self._too_deep(token)
            elif token.python == ")" and (
                not opened or opened.pop().text + token.text not in ("()", "[]", "{}")
            ):
                raise self._mistake(token, f"This {token.text} has no partner.")
        if opened:
            raise self._mistake(opened[-1], f"This {opened[-1].text} is never closed.")

    def _check_order(self) -> None:
        """Check that operands and operators take turns. After this, Python can find no fault of its own."""
        wants_operand = True
        for token in [*self.tokens, _Token("", "", len(self.text.rstrip()))]:
            if wants_operand and token.python not in (_ATOM, "(", "+", "-"):
                raise self._mistake(token, "A number or a name is missing here.")
            if not wants_operand and token.python == _ATOM:
                raise self._mistake(token, "An operator, such as * or ^, is missing here.")
            wants_operand = token.python not in (_ATOM, ")")

    def _build(self, node: ast.expr, depth: int) -> Any:
        first = self._token_at(node.col_offset)
        if depth > MAX_DEPTH:
            raise self._too_deep(first)
        function: Callable[..., Any]
        match node:
            case ast.Name():
                return self._leaf(first)
            case ast.BinOp(left=ast.BinOp(op=ast.Div()) as left, op=ast.MatMult()) if (
                beside := self._token_after(left)
            ).python == _BESIDE:
                raise self._mistake(beside, "It is unclear where the fraction ends. Write 1/(2x) or (1/2)x.")
            case ast.BinOp(left=ast.Name() as base, op=ast.Pow(), right=exponent) if (
                self._leaf(self._token_at(base.col_offset)) is math.e
            ):
                function, operands = ops.exp, [exponent]
            case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left, [op], [right]):
                function, operands = _OPERATORS[type(op)], [left, right]
            case ast.UnaryOp(op=op, operand=operand):
                function, operands = _OPERATORS[type(op)], [operand]
            case ast.Call(args=operands):
                function = self._function(first, len(operands))
            case ast.Compare(comparators=[middle, *_]):
                raise self._mistake(self._token_after(middle), "Compare two things at a time.")
            case _:
                end = self._token_after(next(ast.iter_child_nodes(node))).column
                comma = next(token for token in self.tokens if token.column >= end and token.python == ",")
                raise self._mistake(comma, "A comma goes between a function's inputs. Write 0.5 for 0,5.")
        result = function(*[self._build(operand, depth + 1) for operand in operands])
        return result if isinstance(result, Value) else float(result)

    def _leaf(self, token: _Token) -> Value | float:
        name = token.text
        if token.is_number:
            if math.isinf(number := float(name)):
                raise self._mistake(token, "This number is too large: the largest is about 1.8e308.")
            return number
        if name in self.known:
            return self.known[name]
        advice = self._as_product(name) or f"Give one after the formula, as in {name:.20}=2."
        raise self._mistake(token, f"{name:.20} has no value. {advice}")

    def _function(self, token: _Token, count: int) -> Callable[..., Any]:
        name = token.text
        if name not in FUNCTIONS:
            near = difflib.get_close_matches(name.lower(), FUNCTIONS, 1, 0.7)
            advice = self._as_product(name) or (f"Did you mean {near[0]}?" if near else "--help lists them.")
            if len(name) == 1:
                advice = f"If it is a variable, give its value, as in {name}=2."
            raise self._mistake(token, f"There is no function {name:.20}. {advice}")
        function = FUNCTIONS[name]
        if isinstance(function, ops.Op):
            least = most = count if isinstance(function, ops.VariadicOp) else len(function.partials)
        else:
            parameters = inspect.signature(function).parameters.values()
            least, most = sum(p.default is p.empty for p in parameters), len(parameters)
        if not least <= count <= most:
            takes = f"{least} or " * (least < most) + f"{most} input" + "s" * (most > 1)
            raise self._mistake(token, f"{name} takes {takes}, but got {count}.")
        return function

    def _as_product(self, name: str) -> str:
        """Return advice for a name such as wx, which is several known ones run together."""
        names = sorted([*self.known, *FUNCTIONS], key=len, reverse=True)
        parts = re.findall("|".join(map(re.escape, names)), name)
        if "".join(parts) != name or len(parts) > 5:
            return ""
        if len(parts) == 2 and parts[0] in FUNCTIONS:
            return f"Did you mean {parts[0]}({parts[1]})?"
        return f"Did you mean {'*'.join(parts)}?"

    def _token_at(self, offset: int) -> _Token:
        return self.tokens[bisect_right(self._starts, offset) - 1]

    def _token_after(self, node: Any) -> _Token:
        return self._token_at(node.end_col_offset + 1)

    def _too_deep(self, token: _Token) -> ValueError:
        return self._mistake(token, f"A formula is at most {MAX_DEPTH} brackets or operations deep.")

    def _mistake(self, token: _Token, cause: str) -> ValueError:
        before, after = self.text[: token.column], self.text[token.column :]
        shown = f"{'…' * (len(before) > 30)}{before[-30:]}▶{after[:30]}{'…' * (len(after) > 30)}"
        shown = "".join(character if character.isprintable() else " " for character in shown)
        return ValueError(f'"{shown}": {cause}')
