"""Weaknesses that fail nothing, because they give no wrong number in an ordinary program."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_checks import OpCheck
from autograd.checks.review.op_forms import Form
from autograd.checks.review.trials import Runner, TimedOut

# A large input, with the value and the slope there.
_EXTREMES = {
    "a.tanh()": (800.0, 1.0, 0.0),
    "a.sigmoid()": (-800.0, 0.0, 0.0),
    "a.softplus()": (800.0, 800.0, 1.0),
    "a.exp()": (800.0, inf, inf),
    "a ** 2": (1e200, inf, 2e200),
}
_MANY_LINES = 2_000_000


def advice(runner: Runner, forms: Sequence[Form], lacking: Sequence[OpCheck]) -> Iterator[Finding]:
    """Yield the weaknesses of a right engine. `lacking` are its failed checks of forms such as 3 * a."""
    unwrapped = [check for check in lacking if check.form.function]
    unreflected = [check for check in lacking if not check.form.function]
    for kind, checks in ("numbers", unwrapped), ("left", unreflected):
        if checks:
            places = dict.fromkeys(check.form.place for check in checks)
            yield Finding.of(kind, checks[0].trials[-1], *places)

    kind = "again"
    try:
        trial = runner.run("y = a * b * c\ny.backward()\ny.backward()")
        if not trial.passed and not trial.gave([x / 2 for x in trial.expected[1:]]):  # It may start afresh.
            yield Finding.of(kind, trial)

        kind = "depth"  # From here on, a class that gives no answer is only slow on long graphs.
        ladder = "y = a\nfor _ in range({}):\n    y = y * b + y * b"
        short, long = (runner.run(ladder.format(n), (2.0, 0.5)) for n in (5, 10))
        if (ratio := long.outcome.lines / max(short.outcome.lines, 1)) > 16:
            work = "{:.0f} times the work of range(5)".format
            yield Finding("paths", long.code, work(2), work(ratio))
        if not (trial := runner.run("y = a\nfor _ in range(4000):\n    y = y + b", lines=_MANY_LINES)).passed:
            yield Finding.of(kind, trial)

        kind = "overflow"
        for form in (form for form in forms if form.expression in _EXTREMES):
            x, *expected = _EXTREMES[form.expression]
            if not (
                trial := runner.run(f"y = {form.expression}", [x], form.spelling, expected=expected)
            ).passed:
                yield Finding.of(kind, trial, form.place)
                break
    except TimedOut as slow:
        yield Finding.of(kind, *slow.args)
