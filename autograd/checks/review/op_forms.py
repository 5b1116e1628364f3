"""The ops that a learner may have written, and the forms of each: * has `a * b`, `a * 3` and `3 * a`.

`forms_of` finds those that a class has, for `op_checks` to try.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import product
from types import CodeType
from typing import Any, NamedTuple

from autograd import ops
from autograd.checks.review.timed_calls import contained
from autograd.checks.review.trials import TrialRunner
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


class OpForm(NamedTuple):
    """One way to write an op."""

    op: str
    name: str  # of the method or function
    expression: str  # for our engine
    points: Points = _PAIRS
    optional: bool = False  # A class may refuse it, as micrograd refuses a node as the exponent.
    theirs: str = ""  # the expression for their engine, if it differs
    function: Any = None  # whatever their class or module has under `name`

    @property
    def spelling(self) -> tuple[str, str]:
        """The expression for our engine, and for theirs."""
        return self.expression, self.theirs or self.expression

    @property
    def code(self) -> CodeType | None:
        """The code that the learner wrote for it, which may be inside a decorator's."""
        function = inspect.unwrap(self.function)
        if not inspect.isfunction(function):
            return None
        for inner in closed_over(function):
            if inspect.isfunction(inner) and inner.__name__ == self.name:
                return inner.__code__
        return function.__code__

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
    OpForm("neg", "__neg__", "-a"),
    *(OpForm("**", "__pow__", f"a ** {n}", _WITH_ZERO) for n in (3, 2)),
    OpForm("**", "__pow__", "a ** -1"),
    OpForm("**", "__pow__", "a ** 0.5", _POSITIVE, optional=True),
    OpForm("**", "__pow__", "a ** b", _POSITIVE, optional=True),
    OpForm("**", "__rpow__", "3 ** a"),
    OpForm("abs", "__abs__", "abs(a)"),
]
_NAMED = {
    **{
        name: OpForm(name, name, f"a.{name}()", _DOMAINS.get(name, _ANY))
        for name, row in ops.TABLE.items()
        if hasattr(Value, name) and (len(row.partials) == 1 or name in ("elu", "leaky_relu"))
    },
    **{name: OpForm(name, name, f"a.{name}(b)") for name in ("maximum", "minimum", "atan2")},
    "abs": OpForm("abs", "abs", "abs(a)"),
    "neg": OpForm("neg", "neg", "-a"),
}
_EVERYDAY_WORDS = {"step", "sign", "detach"}  # A method of such a name is an op only if it is required.

#: Each op that can be reviewed, by its plain names.
OP_NAMES = {word: row.name for word, row in ROWS.items() if row.name in (*OPERATORS, "**", *_NAMED)}


def takes(function: Callable[..., Any] | None, count: int) -> bool:
    """Say whether the function can be called with this many arguments."""
    if function is None:
        return False
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


def forms_of(runner: TrialRunner, required: Collection[str]) -> list[OpForm]:
    """Return the forms that the class has, with + and * first, and each operator's with a plain number."""

    def found(form: OpForm) -> OpForm:
        return form._replace(function=getattr(runner.layout.leaf, form.name, None))

    operators = [found(OpForm(op, f"__{word}__", f"a {op} b", _WITH_ZERO)) for op, word in OPERATORS.items()]
    operators = [form for form in operators if callable(form.function)]
    named = [form for form in _named_forms(runner) if form.op in required or form.op not in _EVERYDAY_WORDS]
    forms = list(operators)
    for number, form in product((3, 0.5), operators):
        forms.append(form._replace(expression=f"a {form.op} {number}"))
    for number, form in product((3, 0.5), operators):
        forms.append(found(OpForm(form.op, f"__r{OPERATORS[form.op]}__", f"{number} {form.op} a")))
    forms += [form for form in map(found, _OTHER_OPERATORS) if callable(form.function)]
    return forms + [form for form in named if _is_an_op(runner, form)]


def _named_forms(runner: TrialRunner) -> Iterator[OpForm]:
    """Yield each method and function that has an op's name, and takes that op's arguments."""
    engine = runner.layout.leaf
    members = {name: getattr(engine, name, None) for name in dir(engine)}
    methods = [(name, member, True) for name, member in members.items() if inspect.isroutine(member)]
    functions = [(name, function, False) for name, function in runner.scope.items()]
    for name, function, is_method in [*methods, *functions]:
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


def _is_an_op(runner: TrialRunner, form: OpForm) -> bool:
    """Tell an op, even one that raises, from a helper for plain numbers or for another class."""
    is_method = getattr(runner.layout.leaf, form.name, None) == form.function
    if is_method:
        return True
    tried = contained(partial(runner.execute, f"y = {form.theirs}", {"a": 0.5, "b": 2.0}))
    if isinstance(form.function, type):  # A class such as Tanh is an op if its node records an input.
        nodes = tried.result or {}
        return bool(contained(lambda: runner.layout.inputs_of(nodes["y"])).result)
    if not tried.error:
        return True
    if form.code is None:
        return False
    of_a_number = contained(lambda: form.function(0.5)).result
    if of_a_number is not None:
        return isinstance(of_a_number, runner.layout.family)
    # It raises on a node and on a number alike. It was meant for nodes if its code names their class,
    # or if it names no class but does name one of their attributes.
    used = set(form.code.co_names)
    classes = {name for name in used if isinstance(form.function.__globals__.get(name), type)}
    if classes:
        return any(base.__name__ in classes for base in runner.layout.leaf.__mro__)
    return bool(used & {runner.layout.number, *dir(runner.layout.leaf)})
