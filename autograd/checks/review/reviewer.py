"""`review`: what is wrong with an engine that you wrote, and why.

The trials go from the smallest up, and each relies only on what earlier ones showed to work. So
the first to fail is a small one, and its numbers point to one cause.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from itertools import chain, product

from autograd.checks.review import op_checks
from autograd.checks.review.findings import Finding, Review
from autograd.checks.review.op_checks import ADD, MULTIPLY, Form
from autograd.checks.review.trials import Bench, Hung, Trial, same

_EXTREMES = {
    "a.tanh()": 800.0,
    "a.sigmoid()": -800.0,
    "a.softplus()": 800.0,
    "a.exp()": 800.0,
    "a ** 2": 1e200,
}


def review(engine: type) -> Review:
    """Test a micrograd-style class against our engine, and explain each mistake.

    The class is made from one number and has `.data`, `.grad`, `.backward()`, `+` and `*`. Any
    other ops that it has are found and tested too. The report is true when the class passes.

    >>> from autograd import Value
    >>> class Mine(Value):
    ...     def __rsub__(self, other):
    ...         return self - other
    >>> review(Mine)
    Mine has 1 mistake. ...
    1. The sign is wrong, in __rsub__
    ...
    """
    if not isinstance(engine, type):
        raise TypeError(
            f"review takes the class itself, as in review(Value), but got a {type(engine).__name__}."
        )
    bench, forms = Bench(engine), op_checks.forms_of(engine)
    mistakes: list[Finding] = []
    try:
        mistakes += _interface(bench, forms) or _root(bench)
        if not mistakes or bench.sets_root:
            mistakes += _ops_and_graphs(bench, forms)
            mistakes += _state(bench)
    except Hung as hung:
        mistakes.append(Finding.of("hangs", *hung.args))
    advice = () if mistakes else tuple(_advice(bench, forms))
    return Review(engine.__name__, tuple(dict.fromkeys(form.op for form in forms)), tuple(mistakes), advice)


def _interface(bench: Bench, forms: list[Form]) -> list[Finding]:
    look = bench.first_look()
    code, expected = f"a = {bench.engine.__name__}(2.0)", "a.data = 2, a.grad = 0"
    if look.result != [2, 0]:
        actual = look.error or "a.data = {:g}, a.grad = {:g}".format(*look.result)
        return [Finding("hangs" if look.hung else "interface", code, expected, actual)]
    missing = [form for form in (ADD, MULTIPLY) if form not in forms]
    return [Finding.of("interface", bench.run(f"y = {form.expression}")) for form in missing[:1]]


def _root(bench: Bench) -> list[Finding]:
    """Find a mistake that spoils both + and *, and so lies in `backward`."""
    trials = [bench.run(f"y = {form.expression}") for form in (ADD, MULTIPLY)]
    if any(trial.passed for trial in trials):
        return []
    first = trials[0]
    bench.sets_root = True
    bench.sets_root = any(bench.run(f"y = {form.expression}").passed for form in (ADD, MULTIPLY))
    scaled = all(trial.gave([trial.root_grad * x for x in trial.expected[1:]]) for trial in trials)
    if bench.sets_root or scaled:
        return [Finding.of("root", first)]
    for kind, times in ("direction", 0), ("twice", 2):
        if all(trial.gave([times * x for x in trial.expected[1:]]) for trial in trials):
            return [Finding.of(kind, first)]
    return [Finding.of("raises", first)] if not any(trial.actual for trial in trials) else []


def _ops_and_graphs(bench: Bench, forms: list[Form]) -> list[Finding]:
    trials: dict[int, Trial] = {}
    failed: dict[int, Finding] = {}  # Both go by the position in `forms`, where + and * come first.
    for i, form in enumerate(forms):
        trial = op_checks.alone(bench, form)
        if trial.actual or not form.optional:
            trials[i] = trial
            if not trial.passed:
                failed[i] = op_checks.mistake_alone(bench, form, trial)

    methods = [op_checks.method_of(bench.engine, form) for form in forms]
    codes = [getattr(method, "__code__", None) for method in methods]
    broken = {codes[i] for i in failed}

    in_graph = None
    if not {0, 1} & failed.keys() and not (in_graph := _direction(bench) or _identity(bench)):
        for i in trials:
            if i not in failed and (
                finding := next(op_checks.mistakes_in_company(bench, forms[i], broken), None)
            ):
                failed[i] = finding
        if all(failed[i].kind == "gradient" for i in {0, 1} & failed.keys()):
            in_graph = _sharing(bench)

    # An op that is built from others fails when they do, or when the graph is walked wrongly.
    uses = {i: (trials[i].outcome.called & set(codes)) - {codes[i]} for i in failed}
    lacks_reflected = any(finding.kind == "reflected" for finding in failed.values())
    causes: list[int] = []
    for i in sorted(failed, key=lambda i: (len(uses[i]), i)):
        follows = (
            any(codes[j] in uses[i] or methods[j] is methods[i] for j in causes)
            or (in_graph and (uses[i] or failed[i].kind == "gradient"))
            or (lacks_reflected and "unsupported operand" in failed[i].actual)
        )
        if methods[i] is None or not follows:
            causes.append(i)
    return _merged([in_graph, *(failed[i] for i in sorted(causes))])


def _merged(findings: list[Finding | None]) -> list[Finding]:
    """Report a habit once, with all the ops that show it. Each wrong formula stays a finding of its own."""
    merged: dict[object, Finding] = {}
    for finding in filter(None, findings):
        key = (finding.kind, finding.ops) if finding.kind in ("local", "value", "raises") else finding.kind
        first = merged.setdefault(key, finding)
        merged[key] = first._replace(ops=tuple(dict.fromkeys(first.ops + finding.ops)))
    return list(merged.values())


def _direction(bench: Bench) -> Finding | None:
    trial = bench.run("y = (a + b) * c")
    return Finding.of("direction", trial) if trial.gave([0, 0]) else None


def _identity(bench: Bench) -> Finding | None:
    """Look for this early: any later trial may hold two equal numbers, as relu(2) does."""
    twins = "y = a * b + c * d"
    trial = bench.run(twins, (2.0, 3.0, 2.0, 3.0))
    if not trial.passed and bench.run(twins).passed:
        return Finding.of("identity", trial)
    return None


def _sharing(bench: Bench) -> Finding | None:
    """Find a mistake in the order of the nodes."""
    for source in _shared_graphs():
        if not (trial := bench.run(source, (2.0, 3.0, 1.5))).passed:
            if not trial.actual or not same(trial.actual[:1], trial.expected[:1]):
                return Finding.of("gradient" if trial.actual else "raises", trial)
            # Every contribution is positive, so too much means that one came twice.
            return Finding.of("twice" if sum(trial.actual) > sum(trial.expected) else "order", trial)
    return None


def _state(bench: Bench) -> list[Finding]:
    """Find what one backward pass leaves behind for the next, which trials on new leaves cannot show."""
    # One round has to work first: the class may have another mistake, or a `grad` that cannot be set.
    once, twice = (bench.run("y = a * b", rounds=n) for n in (1, 2))
    return [Finding.of("state", twice)] if once.passed and not twice.passed else []


def _shared_graphs() -> Iterator[str]:
    """Yield every small graph of sums and products over h = a * b, and then some larger ones."""
    names, rng = "hijklmnopq", random.Random(0)
    choices = [
        [f"{u} + {v}" for u, v in product(names[:n], repeat=2)] + [f"{u} * c" for u in names[:n]]
        for n in range(1, len(names))
    ]
    small = chain.from_iterable(product(*choices[:size]) for size in (1, 2, 3))
    larger = (
        [
            rng.choice([step for step in options if newest in step])
            for newest, options in zip(names, choices[:size])
        ]
        for size in range(4, len(names))
        for _ in range(6)
    )
    for steps in chain(small, larger):
        if all(name in "".join(steps) for name in names[: len(steps)]):
            yield "\n".join(map("{} = {}".format, names[: len(steps)] + "y", ["a * b", *steps]))


def _advice(bench: Bench, forms: list[Form]) -> Iterator[Finding]:
    """Find the weaknesses that micrograd has too."""
    kind = "hangs"
    try:
        trial = bench.run("y = a * b * c", passes=2)
        if not trial.passed and not trial.gave([x / 2 for x in trial.expected[1:]]):  # It may start afresh.
            yield Finding.of("again", trial)

        kind = "depth"  # From here on, a class that gives no answer is only slow on long graphs.
        ladder = "y = a\nfor _ in range({}):\n    y = y * b + y * b"
        short, long = (bench.run(ladder.format(n), (2.0, 0.5)) for n in (5, 10))
        if (ratio := long.outcome.lines / max(short.outcome.lines, 1)) > 16:
            work = "{:.0f} times the work of range(5)".format
            yield Finding("paths", long.code, work(2), work(ratio))
        if not (trial := bench.run("y = a\nfor _ in range(4000):\n    y = y + b")).passed:
            yield Finding.of("depth", trial)

        kind, expressions = "hangs", {form.expression for form in forms}
        for expression, x in _EXTREMES.items():
            if expression in expressions and not (trial := bench.run(f"y = {expression}", [x])).passed:
                yield Finding.of("overflow", trial)
                break
    except Hung as hung:
        yield Finding.of(kind, *hung.args)
