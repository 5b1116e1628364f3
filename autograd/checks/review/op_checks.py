"""The ops that a learner's class may have, and the trials that tell what is wrong with one."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence, Set
from typing import Any, NamedTuple

from autograd import ops
from autograd.checks.review.findings import Finding
from autograd.checks.review.trials import Bench, Trial, same
from autograd.engine import Value

Points = Sequence[tuple[float, ...]]

_PAIRS: Points = [(2.0, 3.0), (-1.5, 0.4), (0.7, -2.5), (-0.6, -1.25)]
_POSITIVE: Points = [(2.0, 3.0), (0.3, -1.5)]
_ANY: Points = [(0.5,), (-1.5,), (2.0,)]
_DOMAINS: dict[str, Points] = {
    **dict.fromkeys(["log", "log1p", "sqrt"], _POSITIVE),
    **dict.fromkeys(["asin", "acos"], ((0.5,), (-0.3,))),
}


class Form(NamedTuple):
    """One way to write an op."""

    op: str
    method: str
    expression: str
    points: Points = _PAIRS
    optional: bool = False  # A class may refuse it, as micrograd refuses a node as the exponent.


ADD, MULTIPLY = Form("+", "__add__", "a + b"), Form("*", "__mul__", "a * b")
_OPERATORS = [ADD, MULTIPLY, Form("-", "__sub__", "a - b"), Form("/", "__truediv__", "a / b")]
_OTHERS = [
    Form("neg", "__neg__", "-a"),
    *(Form("**", "__pow__", f"a ** {n}") for n in (3, 2, -1)),
    Form("**", "__pow__", "a ** 0.5", _POSITIVE, optional=True),
    Form("**", "__pow__", "a ** b", _POSITIVE, optional=True),
    Form("**", "__rpow__", "3 ** a"),
    Form("abs", "__abs__", "abs(a)"),
    *(
        Form(name, name, f"a.{name}()", _DOMAINS.get(name, _ANY))
        for name, row in ops.TABLE.items()
        if hasattr(Value, name) and (len(row.partials) == 1 or name in ("elu", "leaky_relu"))
    ),
    *(Form(name, name, f"a.{name}(b)") for name in ("maximum", "minimum", "atan2")),
]


def method_of(engine: type, form: Form) -> Any:
    return getattr(engine, form.method, None)


def _has(engine: type, form: Form) -> bool:
    method = method_of(engine, form)
    if inspect.isfunction(method) and not form.method.startswith("__"):
        try:
            inspect.signature(method).bind(*range(1 + form.expression.endswith("(b)")))
        except TypeError:  # It has our name but other arguments, so we cannot know what it means.
            return False
    return callable(method)


def forms_of(engine: type) -> list[Form]:
    """Return the forms that the class has, and those that its operators oblige it to have."""
    operators = [form for form in _OPERATORS if _has(engine, form)]
    return [
        *operators,
        *(form._replace(expression=f"a {form.op} 3") for form in operators),
        *(Form(form.op, f"__r{form.method[2:]}", f"3 {form.op} a") for form in operators),
        *(form for form in _OTHERS if _has(engine, form)),
    ]


def alone(bench: Bench, form: Form) -> Trial:
    """Return the first trial of the op by itself that fails, or else the last."""
    for point in form.points:
        trial = bench.run(f"y = {form.expression}", point)
        if not trial.passed:
            break
    return trial


def mistake_alone(bench: Bench, form: Form, trial: Trial) -> Finding:
    """Say why the op failed by itself."""
    if method_of(bench.engine, form) is None:
        return Finding.of("reflected", trial, form.method)
    if not trial.actual:
        plain = form.expression == f"a {form.op} 3" and form.op != "**"
        return Finding.of("numbers" if plain else "raises", trial, form.op)

    value, *grads = trial.expected
    signs_only = same([*map(abs, trial.actual[1:])], [*map(abs, grads)])
    if form.op in ("-", "neg") and signs_only and not same(trial.actual[1:], grads):
        kind = "sign"
    elif not same(trial.actual[:1], [value]):
        kind = (
            "reversed" if form.method == "__rtruediv__" and same([trial.actual[0] * value], [1]) else "value"
        )
    else:
        kind = "swapped" if len(grads) == 2 and trial.gave(grads[::-1]) else "local"
    return Finding.of(kind, trial, form.method if form.method.startswith("__r") else form.op)


def mistakes_in_company(bench: Bench, form: Form, broken: Set[object]) -> Iterator[Finding]:
    """Try an op that is right by itself under another op, over one, and with an input used twice.

    `broken` holds the code of the methods that failed by themselves.
    """

    def fails(trial: Trial) -> bool:
        # In a subclass, a - b can call b's __rsub__. A wrong number from there is not this op's doing.
        wrong_number = bool(trial.actual) and not same(trial.actual[:1], trial.expected[:1])
        return not trial.passed and not (wrong_number and trial.outcome.called & broken)

    for point in form.points[:2]:
        locals = bench.run(f"y = {form.expression}", point).expected[1:]
        trial = bench.run(f"y = ({form.expression}) * c", point)
        if fails(trial):
            forgot = any(same([x], [local]) for x, local in zip(trial.actual[1:], locals) if local)
            yield _in_company("upstream" if forgot else "gradient", trial, form)
        if form in (ADD, MULTIPLY) and fails(trial := bench.run(f"y = a {form.op} a", point)):
            yield _in_company("overwrite" if trial.gave([trial.expected[1] / 2]) else "gradient", trial, form)
        for i, (leaf, local) in enumerate(zip("ab", locals), 1):
            trial = bench.run(f"y = ({form.expression}) + {leaf}", point)
            if fails(trial):
                kept_one = trial.actual and any(same([trial.actual[i]], [one]) for one in (local, 1))
                yield _in_company("overwrite" if kept_one else "gradient", trial, form)
            trial = bench.run(
                f"{leaf} = c * d\ny = {form.expression}", (point[0], point[-1], point[i - 1], 1.0)
            )
            if fails(trial):
                yield _in_company("inputs" if trial.actual[-2:] == [0, 0] else "gradient", trial, form)


def _in_company(kind: str, trial: Trial, form: Form) -> Finding:
    return Finding.of(kind if trial.actual else "raises", trial, form.op)
