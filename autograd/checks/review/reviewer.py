"""`review`: what is wrong with an engine that you wrote, and why.

The trials go from the smallest up, and each relies only on what earlier ones showed to work. So
the first to fail is a small one, and its numbers point to one cause.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, overload

from autograd.checks.review import backward_checks, discovery, network_checks, op_checks
from autograd.checks.review.advice import advice, is_only_advised
from autograd.checks.review.findings import Finding, Review
from autograd.checks.review.op_forms import OP_NAMES, Form, forms_of
from autograd.checks.review.timed_calls import printable
from autograd.checks.review.trials import Bench, TimedOut
from autograd.learners.identifying import plain
from autograd.learners.nodes import Node, is_engine

if TYPE_CHECKING:
    from autograd.checks.review.graph_review import GraphReview


@overload
def review(engine: type | ModuleType, require: Iterable[str] = ()) -> Review: ...
@overload
def review(engine: Node) -> GraphReview: ...
def review(engine: type | ModuleType | Node, require: Iterable[str] = ()) -> Review | GraphReview:
    """Test a micrograd-style class against our engine, and explain each mistake.

    The class is made from one number, and has a gradient, a backward pass, `+` and `*`. Any other ops
    that it has are found and tested too, and those in `require` must be among them. Given a module, it
    finds the class there, and also checks its Neuron, Layer and MLP. The report is true when all pass.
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
    if isinstance(engine, type):
        return _review(engine, None, required)
    if is_engine(type(engine)):
        if required:
            raise TypeError("require is for a class or a module, as in review(Value, require=['tanh']).")
        from autograd.checks.review.graph_review import GraphReview  # It loads the views.

        return GraphReview(engine)
    if not isinstance(engine, ModuleType):
        raise TypeError(
            "review takes the class itself, as in review(Value), or its module, or one of its nodes, "
            f"but got a {type(engine).__name__}."
        )
    if found := discovery.engine_in(engine):
        return _review(found, engine, required)
    return Review(printable(engine.__name__), (), (Finding("interface", "", "a class with + and *", "none"),))


def required_ops(names: Iterable[str]) -> list[str]:
    """Return our names for these ops, which may also come as one text with commas."""
    names = names.replace(",", " ").split() if isinstance(names, str) else list(names)
    for name in names:
        if plain(str(name)) not in OP_NAMES:
            raise ValueError(
                f"review knows no op {name!r}. Choose from {' '.join(dict.fromkeys(OP_NAMES.values()))}."
            )
    return list(dict.fromkeys(OP_NAMES[plain(str(name))] for name in names))


def _review(engine: type, module: ModuleType | None, required: Sequence[str]) -> Review:
    name = printable(engine.__name__)
    bench = discovery.bench_for(engine, discovery.functions_beside(engine, module))
    if isinstance(bench, Finding):
        return Review(name, ("+", "*") if bench.kind == "start" else (), (bench,), finished=False)
    forms = forms_of(bench)
    ops = tuple(dict.fromkeys(form.op for form in forms))
    mistakes: list[Finding] = []
    try:
        finished = _check_engine(bench, forms, mistakes)
    except TimedOut as slow:
        mistakes.append(Finding.of("hangs", *slow.args))
        finished = False
    engine_is_right = not mistakes

    if missing := tuple(op for op in required if op not in ops):
        mistakes.append(Finding("missing", "", " ".join(required), " ".join(ops), missing))
    models = list(network_checks.models_in(module, bench.layout)) if module else []
    # A Layer is made of Neurons, so it has their mistakes too. Only the first model with each is named.
    in_models = [network_checks.mistake_in(model, bench, engine_is_right) for model in models]
    mistakes += reversed({finding.kind: finding for finding in reversed(in_models) if finding}.values())

    weaknesses = () if mistakes else tuple(advice(bench, forms))
    return Review(name, ops, tuple(mistakes), weaknesses, tuple(model.name for model in models), finished)


def _check_engine(bench: Bench, forms: Sequence[Form], mistakes: list[Finding]) -> bool:
    """Add the engine's mistakes to the list, and say whether it was sound enough for its ops to be judged."""
    for op in "+", "*":
        if op not in [form.op for form in forms[:2]]:
            mistakes.append(Finding.of("interface", bench.run(f"y = a {op} b")))
            return False
    if root := backward_checks.root(bench):
        mistakes.append(root)
        if not bench.sets_root:
            return False

    checks = [op_checks.OpCheck(bench, form) for form in forms if not is_only_advised(form)]
    checks = [check for check in checks if not check.is_refused]
    if everywhere := backward_checks.every_op(bench, checks):
        mistakes.append(everywhere)
        return False

    basic, in_walk = checks[:2], None  # + and *, of which every larger program is made
    if not any(check.mistake for check in basic) and not (in_walk := backward_checks.two_ops(bench)):
        op_checks.try_in_company(checks)
        if all(check.mistake is None or check.mistake.kind == "gradient" for check in basic):
            in_walk = backward_checks.sharing(bench)
    mistakes += [in_walk] if in_walk else []
    for finding in op_checks.first_causes(checks, walk_is_wrong=in_walk is not None):
        in_both = {"+", "*"} <= set(finding.ops) and finding.kind in ("overwrite", "upstream", "gradient")
        is_shared = in_both and backward_checks.has_one_rule(bench)
        mistakes.append(finding._replace(ops=(backward_checks.BACKWARD,)) if is_shared else finding)
    if not (in_walk and in_walk.kind == "chance"):  # Then no two runs can be compared.
        mistakes += filter(None, [backward_checks.state(bench)])
    if not mistakes:
        mistakes += filter(None, [op_checks.in_place(bench)])
    return True
