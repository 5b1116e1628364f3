"""Weaknesses that fail nothing, because they give no wrong number in an ordinary program.

`reviewer` asks for these only when it has found no mistake.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_checks import OpCheck
from autograd.checks.review.op_forms import OpForm
from autograd.checks.review.trials import TimedOut, TrialRunner

# A large input, with the value and the slope there.
_EXTREMES = {
    "a.tanh()": (800.0, 1.0, 0.0),
    "a.sigmoid()": (-800.0, 0.0, 0.0),
    "a.softplus()": (800.0, 800.0, 1.0),
    "a.exp()": (800.0, inf, inf),
    "a ** 2": (1e200, inf, 2e200),
}
_MANY_LINES = 2_000_000
# A graph twice as deep should take twice the work. One that is walked path by path takes 32 times.
_MOST_WORK_RATIO = 16


def advice(runner: TrialRunner, forms: Sequence[OpForm], lacking: Sequence[OpCheck]) -> Iterator[Finding]:
    """Yield the weaknesses of a right engine. `lacking` are its failed checks of forms such as 3 * a."""
    no_numbers = [check for check in lacking if check.form.function]
    no_reflection = [check for check in lacking if not check.form.function]
    for kind, checks in ("numbers", no_numbers), ("left", no_reflection):
        if checks:
            places = dict.fromkeys(check.form.place for check in checks)
            yield Finding.of(kind, checks[0].trials[-1], *places)

    kind = "again"  # If a trial times out, that is reported as the kind of weakness that it was looking for.
    try:
        trial = runner.run("y = a * b * c\ny.backward()\ny.backward()")
        # Ours adds the second pass to the first. An engine that clears its gradients first is right too.
        after_one_pass = [grad / 2 for grad in trial.expected_grads]
        if not trial.passed and not trial.gave(after_one_pass):
            yield Finding.of(kind, trial)

        kind = "depth"
        ladder = "y = a\nfor _ in range({}):\n    y = y * b + y * b"
        short = runner.run(ladder.format(5), (2.0, 0.5))
        long = runner.run(ladder.format(10), (2.0, 0.5))
        ratio = long.outcome.lines / max(short.outcome.lines, 1)
        if ratio > _MOST_WORK_RATIO:
            work = "{:.0f} times the work of range(5)"
            yield Finding("paths", long.code, work.format(2), work.format(ratio))
        trial = runner.run("y = a\nfor _ in range(4000):\n    y = y + b", lines=_MANY_LINES)
        if not trial.passed:
            yield Finding.of(kind, trial)

        kind = "overflow"
        for form in forms:
            if form.expression not in _EXTREMES:
                continue
            x, *expected = _EXTREMES[form.expression]
            trial = runner.run(f"y = {form.expression}", [x], form.spelling, expected=expected)
            if not trial.passed:
                yield Finding.of(kind, trial, form.place)
                break
    except TimedOut as slow:
        yield Finding.of(kind, *slow.args)
