"""The trials that tell what is wrong with the backward pass itself, so that no right op is blamed for it."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import chain, product
from types import CodeType

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_checks import OpCheck, helpers_of
from autograd.checks.review.timed_calls import contained, printable
from autograd.checks.review.trials import Runner, same

BACKWARD = "backward"  # stands where a finding would list its ops


def start(runner: Runner) -> Finding | None:
    """Find a new node whose gradient is not 0."""
    layout = runner.layout
    first = contained(lambda: layout.gradient_of(layout.new(2.0)))
    if first.result == 0:
        return None
    name = f"a.{layout.gradient}"
    code = f"a = {printable(layout.written(2.0))}"
    return Finding("start", code, f"{name} = 0", first.error or f"{name} = {first.result:g}")


def root(runner: Runner) -> Finding | None:
    """Find a pass that cannot start. If setting the root's gradient helps, the runner does so from now on."""
    sources = "y = a + b", "y = a * b"
    trials = [runner.run(source) for source in sources]
    if any(trial.passed for trial in trials):
        return None
    runner.sets_root = True
    seeded = [runner.run(source) for source in sources]
    runner.sets_root = any(trial.passed for trial in seeded)
    if not any(trial.actual for trial in trials + seeded):
        forward = contained(lambda: runner.execute("y = a * b + a", {"a": 2.0, "b": 3.0}))
        alike = trials[0].outcome.hung or trials[0].outcome.error == trials[1].outcome.error
        return Finding.of("raises", trials[0], BACKWARD) if alike and not forward.error else None
    if all(trial.gave([0, 0]) and trial.grads["y"] == 0 for trial in seeded):
        return Finding.of("zeroed", trials[0], BACKWARD)
    scaled = all(t.actual and t.gave([t.grads["y"] * x for x in t.expected[1:]]) for t in trials)
    return Finding.of("root", trials[0]) if runner.sets_root or scaled else None


def has_one_rule(runner: Runner) -> bool:
    """Say whether the very same lines pass a gradient through + and through *, so that no op has its own."""

    def lines(op: str) -> set[tuple[CodeType, int]]:
        nodes = contained(lambda: runner.execute(f"y = a {op} b", {"a": 2.0, "b": 3.0})).result
        return contained(lambda: eval(runner.backward.format("y"), dict(runner.scope), nodes)).places

    return lines("+") == lines("*")


def every_op(runner: Runner, checks: Sequence[OpCheck]) -> Finding | None:
    """Find one slip that spoils all the ops, each by itself. The first two checks are of + and *."""
    plus, times, *_ = checks
    if not times.failure or any(c.mistake and c.mistake.kind == "misplaced" for c in (plus, times)):
        return None

    if "twice" in plus.slips and "twice" in times.slips:
        return Finding.of("twice", times.trials[0])

    # An op that is not built from others, and gets its slope right, shows that the pass is innocent.
    simple = [c for c in checks if not helpers_of(c, checks) and c.form.function and c.trials[0].actual]
    if any(not c.failure and not {"nothing", "unscaled"} & set(c.slips) for c in simple):
        return None
    if not (plus.trials[0].right_value and times.trials[0].right_value):
        return None

    slips = [slip for slip in times.slips if slip in plus.slips]
    one_rule = has_one_rule(runner)
    if {"unscaled", "plus"} & set(slips) and runner.run("y = a + a").gave(plus.trials[0].actual[1:2]):
        return Finding.of("reseeded", times.failure, BACKWARD)
    if "nothing" in slips:
        return Finding.of("direction", times.trials[0])
    if slips:
        return Finding.of(slips[0], times.failure, BACKWARD) if one_rule else None
    if plus.failure:
        scaled = times.trials[0].gave([plus.trials[0].actual[1] * x for x in times.trials[0].expected[1:]])
        if scaled or one_rule or len({c.form.op for c in simple}) > 2:
            return Finding.of("backward", plus.failure, BACKWARD)
    return None


def two_ops(runner: Runner) -> Finding | None:
    """Find a slip that spoils any graph of more than one op, given that + and * are right by themselves."""
    # A pass that follows a set takes the nodes in the order of their addresses, so it is right by chance.
    repeats = [runner.run("y = a * b * c") for _ in range(30)]
    wrong = [trial for trial in repeats if trial.gave([0, 0])]
    if wrong and any(trial.passed for trial in repeats):
        return Finding.of("chance", wrong[0], BACKWARD)

    trials = [
        runner.run(source) for source in ("h = a * b\ny = h * c", "h = a + b\ny = h * c", "y = a * b + c")
    ]
    if all(trial.gave([0, 0]) for trial in trials):
        return Finding.of("direction", trials[0])
    longer = [runner.run(source) for source in ("y = a * b * c * d", "y = a + b + c + d")]
    if all(trial.gave([0, 0]) for trial in longer) and trials[2].passed:
        return Finding.of("direction", longer[0])
    if all(trial.gave([trial.expected[1] / 5]) and trial.grads["h"] in (1, 6) for trial in trials[:2]):
        return Finding.of("reseeded", trials[0], BACKWARD)

    # Any later trial may hold two equal numbers, as relu(2) does.
    two_products = "y = a * b + c * d"
    if (
        not (trial := runner.run(two_products, (2.0, 3.0, 2.0, 3.0))).passed
        and runner.run(two_products).passed
    ):
        return Finding.of("identity", trial)

    # Each op adds up its own contributions, and yet a later one replaces those of an earlier one.
    trials = [runner.run(source) for source in ("y = a + b + a", "y = a * b * a")]
    if all(t.gave([t.expected[1] / 2, t.expected[2]]) for t in trials) and runner.run("y = a + a").passed:
        return Finding.of("zeroed", trials[0], BACKWARD)
    return None


def sharing(runner: Runner) -> Finding | None:
    """Find a mistake in the order of the nodes."""
    for source in _shared_graphs():
        if not (trial := runner.run(source, (2.0, 3.0, 1.5))).passed:
            if not trial.right_value:
                return Finding.of("gradient" if trial.actual else "raises", trial)
            if same(trial.actual[1:3], [0, 0]):
                return Finding.of("direction", trial)
            # Every contribution is positive, so too much means that one came twice.
            return Finding.of("twice" if sum(trial.actual) > sum(trial.expected) else "order", trial)
    return None


def state(runner: Runner) -> Finding | None:
    """Find what one backward pass leaves behind for the next, which trials on new nodes cannot show."""
    if not runner.run("y = a * b").actual:
        return None
    same_leaves = "y = a * b\n{}a.grad = b.grad = 0.0\ny = a * b"
    same_node = "h = a * b\ny = h + c\n{}a.grad = b.grad = c.grad = h.grad = 0.0\ny = h * c"
    for template in same_leaves, same_node:
        # It has to work without the first pass, or else the cause is another.
        once, twice = (runner.run(template.format(first)) for first in ("", "y.backward()\n"))
        frees_graph = "h" in twice.nodes and not runner.layout.inputs_of(twice.nodes["h"])  # as PyTorch does
        if once.passed and not twice.passed and not frees_graph:
            return Finding.of("state", twice)
    return None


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
