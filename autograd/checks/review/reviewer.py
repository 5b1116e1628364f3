"""`review`: what is wrong with an engine that you wrote, and why.

The trials go from the smallest up, and each relies only on what earlier ones showed to work. So
the first to fail is a small one, and its numbers point to one cause.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING, overload

from autograd.checks.review import backward_checks, discovery, network_checks, op_checks, scoring
from autograd.checks.review.advice import advice
from autograd.checks.review.findings import Finding, Review
from autograd.checks.review.op_forms import OP_NAMES, OpForm, forms_of
from autograd.checks.review.timed_calls import terminal_safe
from autograd.checks.review.trials import TimedOut, TrialRunner
from autograd.learners.identifying import folded_name
from autograd.learners.nodes import Node, is_engine

if TYPE_CHECKING:
    from autograd.checks.review.graph_review import GraphReview

_NAMES = OP_NAMES | {folded_name(name): name for name in (*scoring.MODELS, scoring.NUMBERS)}


@overload
def review(
    engine: type | ModuleType,
    require: Iterable[str] = (),
    *,
    grad: str | None = None,
    backward: str | None = None,
) -> Review: ...
@overload
def review(engine: Node) -> GraphReview: ...
def review(
    engine: type | ModuleType | Node,
    require: Iterable[str] = (),
    *,
    grad: str | None = None,
    backward: str | None = None,
) -> Review | GraphReview:
    """Test a micrograd-style class against our engine, and explain each mistake.

    The class is made from one number, and has a gradient, a backward pass, `+` and `*`. If the gradient
    or the pass has an unusual name, give it as `grad` or `backward`. Any other ops are found and tested too.
    `require` lists what must be there: ops, "Neuron", "Layer", "MLP", and "numbers" for `3 * a` and the like.
    Given a module, it finds the class there, and also checks its models. The report is true when all pass.
    Given one of its nodes, after the backward pass, it checks each gradient in the graph behind that.

    >>> from autograd import Value
    >>> class Mine(Value):
    ...     def __rsub__(self, other):
    ...         return self - other
    >>> review(Mine)
    Mine has 1 mistake. ...
    1. The sign is wrong, in __rsub__
    ...
    """
    required = required_ops(require)
    _check_names(grad, backward)
    if isinstance(engine, type | ModuleType):
        return _review(engine, required, grad, backward)
    if not is_engine(type(engine)):
        raise TypeError(
            "review takes the class itself, as in review(Value), or its module, or one of its nodes, "
            f"but got a {type(engine).__name__}."
        )
    if required or grad or backward:
        raise TypeError(
            "require is for a class or a module, as in review(Value, require=['tanh']). "
            "So are grad and backward."
        )
    from autograd.checks.review.graph_review import GraphReview  # It loads the views.

    return GraphReview(engine)


def required_ops(names: Iterable[str]) -> list[str]:
    """Return our spelling of the names in `require`, which may also come as one text with commas."""
    names = names.replace(",", " ").split() if isinstance(names, str) else list(names)
    for name in names:
        if folded_name(str(name)) not in _NAMES:
            known = " ".join(dict.fromkeys(_NAMES.values()))
            raise ValueError(f"review knows no op {name!r}. Choose from {known}.")
    return list(dict.fromkeys(_NAMES[folded_name(str(name))] for name in names))


def _check_names(grad: str | None, backward: str | None) -> None:
    """Raise ValueError unless each is a Python name, or None."""
    for option, name in ("grad", grad), ("backward", backward):
        if name is not None and not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"{option} must be a name alone, such as {option!r}, but got {name!r}.")


def _review(
    given: type | ModuleType, required: Sequence[str], grad: str | None, backward: str | None
) -> Review:
    module = given if isinstance(given, ModuleType) else None
    engine = discovery.engine_in(given) if isinstance(given, ModuleType) else given
    if isinstance(engine, Finding):
        return Review.stopped_by(engine, terminal_safe(given.__name__))
    name = terminal_safe(engine.__name__)
    borrowed = Finding("borrowed", "", "an op or a backward pass of your own", "none")
    if discovery.is_borrowed(engine, engine.__module__):
        return Review.stopped_by(borrowed, name)
    names = discovery.names_beside(engine, module)
    runner = discovery.runner_for(engine, names, grad, backward)
    if isinstance(runner, Finding):
        return Review.stopped_by(runner, name)

    forms = forms_of(runner, required)
    passes = [getattr(engine, method) for method in dir(engine) if discovery.is_named_as_a_pass(method)]
    tested = [*passes, *(form.function for form in forms if form.function)]
    if all(discovery.is_borrowed(function, engine.__module__) for function in tested):
        return Review.stopped_by(borrowed, name)
    ops = tuple(dict.fromkeys(form.op for form in forms))
    # Until the trials show which of the other forms it has, only these count.
    certain = [f for f in forms if scoring.is_required(f, required) or not (f.optional or f.takes_a_number)]
    results = _Results(certain)
    try:
        _check_engine(runner, forms, required, results)
    except TimedOut as slow:
        results.mistakes.append(Finding.of("hangs", *slow.args))
    mistakes = results.mistakes
    credit = scoring.credit_for_ops(runner, results.forms, results.right, required)
    if any(mistake.kind == "in_place" for mistake in mistakes):
        credit["+="] = 0.5  # It counts as one more op, with a wrong gradient.

    wanted = [model for model in scoring.MODELS if module or model in required]
    graph_is_whole = results.chain_rule_is_right and not any(m.kind in ("inputs", "node") for m in mistakes)
    models = network_checks.check_models(runner.layout, names, wanted, required, graph_is_whole)
    credit |= {model.part: model.credit for model in models}
    # A Layer is made of Neurons, so it has their mistakes too. Only the first model with each is named.
    in_models: dict[str, Finding] = {}
    for model in models:
        if model.mistake:
            in_models.setdefault(model.mistake.kind, model.mistake)
    mistakes += in_models.values()

    has = (*ops, *(model.part for model in models))
    missing = tuple(part for part in required if part not in (*has, scoring.NUMBERS))
    if missing:
        mistakes.append(Finding("missing", "", " ".join(required), " ".join(has), missing))
    weaknesses = () if mistakes else tuple(advice(runner, results.forms, results.lacking))
    score = None if "interface" in in_models else scoring.score(results.chain_rule_is_right, credit, required)
    return Review(name, ops, tuple(mistakes), score, weaknesses, tuple(model.name for model in models))


@dataclass
class _Results:
    """What the trials of an engine have shown so far. A trial that times out leaves the rest unknown."""

    forms: list[OpForm]  # those that it has or must have
    mistakes: list[Finding] = field(default_factory=list)
    chain_rule_is_right: bool = False  # the backward pass, + and *
    right: list[OpForm] = field(default_factory=list)
    lacking: list[op_checks.OpCheck] = field(default_factory=list)  # forms with a plain number, as 3 * a


def _check_engine(
    runner: TrialRunner, forms: Sequence[OpForm], required: Sequence[str], results: _Results
) -> None:
    """Fill in the results. A backward pass that spoils every op ends the trials early."""
    mistakes = results.mistakes
    at_start = backward_checks.start(runner) or backward_checks.root(runner)
    if at_start:
        mistakes.append(at_start)
        if not runner.sets_root:  # If we can set the root's gradient for them, the trials can go on.
            return

    every_check = [op_checks.OpCheck(runner, form) for form in forms]
    checks = []
    for check in every_check:
        if check.is_refused:
            continue
        if op_checks.lacks_numbers(check, every_check) and not _needs_numbers(check.form, required):
            results.lacking.append(check)
        else:
            checks.append(check)
    results.forms = [check.form for check in checks]
    everywhere = backward_checks.every_op(runner, checks)
    if everywhere:
        mistakes.append(everywhere)
        return

    basic = checks[:2]  # + and *, of which every larger program is made
    in_walk = None  # a mistake in how the pass walks the graph, as opposed to one in an op's rule
    if not any(check.mistake for check in basic):
        in_walk = backward_checks.two_ops(runner)
        if not in_walk:
            op_checks.try_in_larger_graphs(checks)
            if all(
                check.mistake is None or check.mistake.kind in ("gradient", "negative") for check in basic
            ):
                in_walk = backward_checks.sharing(runner)
    if in_walk:
        mistakes.append(in_walk)
    for finding in op_checks.first_causes(checks, walk_is_wrong=in_walk is not None):
        may_be_shared = finding.kind in ("overwrite", "upstream", "negative", "gradient")
        if may_be_shared and {"+", "*"} <= set(finding.ops) and backward_checks.has_one_rule(runner):
            finding = finding._replace(ops=(backward_checks.BACKWARD,))
        mistakes.append(finding)

    is_repeatable = not (in_walk and in_walk.kind == "chance")
    left_behind = backward_checks.state(runner) if is_repeatable else None
    if left_behind:
        mistakes.append(left_behind)
    results.right = [check.form for check in checks if not check.mistake]
    results.chain_rule_is_right = not (at_start or in_walk or left_behind or any(c.mistake for c in basic))
    in_place = None if mistakes else op_checks.in_place(runner)
    if in_place:
        mistakes.append(in_place)


def _needs_numbers(form: OpForm, required: Sequence[str]) -> bool:
    return scoring.NUMBERS in required and scoring.is_required(form, required)
