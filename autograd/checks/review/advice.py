"""Weaknesses that fail nothing, because micrograd or its lecture has them too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_forms import Form
from autograd.checks.review.trials import Bench, TimedOut

# A large input, with the value and the slope there.
_EXTREMES = {
    "a.tanh()": (800.0, 1.0, 0.0),
    "a.sigmoid()": (-800.0, 0.0, 0.0),
    "a.softplus()": (800.0, 800.0, 1.0),
    "a.exp()": (800.0, inf, inf),
    "a ** 2": (1e200, inf, 2e200),
}
_MANY_LINES = 2_000_000


def is_only_advised(form: Form) -> bool:
    """Say whether this is 3 - a or 3 / a, and missing. A network can do without those."""
    return form.function is None and form.op in ("-", "/")


def advice(bench: Bench, forms: Sequence[Form]) -> Iterator[Finding]:
    if missing := list(filter(is_only_advised, forms)):
        trial = bench.run(f"y = {missing[0].expression}")
        yield Finding.of("left", trial, *dict.fromkeys(form.name for form in missing))
    kind = "again"
    try:
        trial = bench.run("y = a * b * c\ny.backward()\ny.backward()")
        if not trial.passed and not trial.gave([x / 2 for x in trial.expected[1:]]):  # It may start afresh.
            yield Finding.of(kind, trial)

        kind = "depth"  # From here on, a class that gives no answer is only slow on long graphs.
        ladder = "y = a\nfor _ in range({}):\n    y = y * b + y * b"
        short, long = (bench.run(ladder.format(n), (2.0, 0.5)) for n in (5, 10))
        if (ratio := long.outcome.lines / max(short.outcome.lines, 1)) > 16:
            work = "{:.0f} times the work of range(5)".format
            yield Finding("paths", long.code, work(2), work(ratio))
        if not (trial := bench.run("y = a\nfor _ in range(4000):\n    y = y + b", lines=_MANY_LINES)).passed:
            yield Finding.of(kind, trial)

        kind = "overflow"
        for form in (form for form in forms if form.expression in _EXTREMES):
            x, *expected = _EXTREMES[form.expression]
            if not (
                trial := bench.run(f"y = {form.expression}", [x], form.spelling, expected=expected)
            ).passed:
                yield Finding.of(kind, trial, form.place)
                break
    except TimedOut as slow:
        yield Finding.of(kind, *slow.args)
