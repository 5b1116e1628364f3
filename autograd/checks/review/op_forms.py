"""The ops that a learner may have written, and the ways in which each can be spelt."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from types import CodeType
from typing import Any, NamedTuple

from autograd import ops
from autograd.checks.review.timed_calls import contained
from autograd.checks.review.trials import Runner
from autograd.engine import Value
from autograd.learners.identifying import ROWS, folded_name
from autograd.learners.nodes import closed_over

Points = Sequence[tuple[float, ...]]

_PAIRS: Points = [(2.0, 3.0), (-1.5, 0.4), (0.7, -2.5), (-0.6, -1.25)]
_WITH_ZERO: Points = [*_PAIRS, (0.0, 3.0)]
_POSITIVE: Points = [(2.0, 3.0), (0.3, -1.5)]
_ANY: Points = [(0.5,), (-1.5,), (2.0,)]
_DOMAINS: dict[str, Points] = {
    **dict.fromkeys(["log", "log1p", "sqrt"], _POSITIVE),
    **dict.fromkeys(["asin", "acos"], ((0.5,), (-0.3,))),
}


class Form(NamedTuple):
    """One way to write an op."""

    op: str
    name: str  # of the method or function
    expression: str  # for our engine
    points: Points = _PAIRS
    optional: bool = False  # A class may refuse it, as micrograd refuses a node as the exponent.
    theirs: str = ""  # the expression for their engine, if it differs
    function: Any = None

    @property
    def spelling(self) -> tuple[str, str]:
        return self.expression, self.theirs or self.expression

    @property
    def code(self) -> CodeType | None:
        """The code that the learner wrote for it, which may be inside a decorator's."""
        function = inspect.unwrap(self.function)
        if not inspect.isfunction(function):
            return None
        inner = closed_over(function)
        return next(
            (f for f in inner if inspect.isfunction(f) and f.__name__ == self.name), function
        ).__code__

    @property
    def is_reflected(self) -> bool:
        return self.name.startswith("__r")

    @property
    def takes_a_number(self) -> bool:
        """Whether it mixes a node with a plain number, as a + 3 and 3 / a do."""
        return self.op in OPERATORS and self.expression != f"a {self.op} b"

    @property
    def place(self) -> str:
        """What to call it in a finding."""
        return self.name if self.is_reflected or self.theirs else self.op


OPERATORS = {"+": "add", "*": "mul", "-": "sub", "/": "truediv"}
_OTHER_OPERATORS = [
    Form("neg", "__neg__", "-a"),
    *(Form("**", "__pow__", f"a ** {n}", _WITH_ZERO) for n in (3, 2)),
    Form("**", "__pow__", "a ** -1"),
    Form("**", "__pow__", "a ** 0.5", _POSITIVE, optional=True),
    Form("**", "__pow__", "a ** b", _POSITIVE, optional=True),
    Form("**", "__rpow__", "3 ** a"),
    Form("abs", "__abs__", "abs(a)"),
]
_NAMED = {
    **{
        name: Form(name, name, f"a.{name}()", _DOMAINS.get(name, _ANY))
        for name, row in ops.TABLE.items()
        if hasattr(Value, name) and (len(row.partials) == 1 or name in ("elu", "leaky_relu"))
    },
    **{name: Form(name, name, f"a.{name}(b)") for name in ("maximum", "minimum", "atan2")},
    "abs": Form("abs", "abs", "abs(a)"),
    "neg": Form("neg", "neg", "-a"),
}
_EVERYDAY_WORDS = {"step", "sign", "detach"}  # A method of such a name is an op only if it is required.

#: Each op that can be reviewed, by its plain names.
OP_NAMES = {word: row.name for word, row in ROWS.items() if row.name in (*OPERATORS, "**", *_NAMED)}


def takes(function: Any, count: int) -> bool:
    """Say whether the function can be called with this many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


def forms_of(runner: Runner, required: Collection[str]) -> list[Form]:
    """Return the forms that the class has, with + and * first, and each operator's with a plain number."""

    def found(form: Form) -> Form:
        return form._replace(function=getattr(runner.layout.leaf, form.name, None))

    operators = [found(Form(op, f"__{word}__", f"a {op} b", _WITH_ZERO)) for op, word in OPERATORS.items()]
    operators = [form for form in operators if callable(form.function)]
    named = [form for form in _named_forms(runner) if form.op in required or form.op not in _EVERYDAY_WORDS]
    return [
        *operators,
        *(form._replace(expression=f"a {form.op} {n}") for n in (3, 0.5) for form in operators),
        *(found(Form(f.op, f"__r{f.name[2:]}", f"{n} {f.op} a")) for n in (3, 0.5) for f in operators),
        *(form for form in map(found, _OTHER_OPERATORS) if callable(form.function)),
        *(form for form in named if _is_an_op(runner, form)),
    ]


def _named_forms(runner: Runner) -> Iterator[Form]:
    """Yield each method and function that has an op's name, and takes that op's arguments."""
    engine = runner.layout.leaf
    methods = [(name, f, True) for name in dir(engine) if inspect.isroutine(f := getattr(engine, name, None))]
    for name, function, is_method in methods + [(name, f, False) for name, f in runner.scope.items()]:
        form = _NAMED.get(OP_NAMES.get(folded_name(name), ""))
        if form is None or name.startswith("_") or name.endswith("_"):
            continue
        operands = ["a", "b"] if form.expression.endswith("(b)") else ["a"]
        if not is_method:
            theirs = f"{name}({', '.join(operands)})"
        elif isinstance(inspect.getattr_static(engine, name), staticmethod | classmethod):
            theirs = f"{engine.__name__}.{name}({', '.join(operands)})"
        else:
            theirs = f"a.{name}({', '.join(operands[1:])})"
        if takes(function, len(operands)):  # With other arguments, we cannot know what it means.
            yield form._replace(name=name, theirs=theirs, function=function)


def _is_an_op(runner: Runner, form: Form) -> bool:
    """Tell an op, even one that raises, from a helper for plain numbers or for another class."""
    is_method = getattr(runner.layout.leaf, form.name, None) == form.function
    if is_method:
        return True
    tried = contained(partial(runner.execute, f"y = {form.theirs}", {"a": 0.5, "b": 2.0}))
    if isinstance(form.function, type):  # Or else it is made from a number, as any node is.
        return bool(contained(lambda: runner.layout.inputs_of(tried.result["y"])).result)
    if not tried.error:
        return True
    if form.code is None:
        return False
    of_a_number = contained(lambda: form.function(0.5)).result
    if of_a_number is not None:
        return isinstance(of_a_number, runner.layout.family)
    used = set(form.code.co_names)
    classes = {name for name in used if isinstance(form.function.__globals__.get(name), type)}
    own = {base.__name__ for base in runner.layout.leaf.__mro__}
    return bool(classes & own or (not classes and used & {runner.layout.number, *dir(runner.layout.leaf)}))
