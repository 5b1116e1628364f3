"""The trials that tell what is wrong with the backward pass itself, so that no right op is blamed for it.

`reviewer` calls these in the order in which they stand, with those of `op_checks` between them.
The leaves are a = 2, b = 3, c = 5 and d = 7, unless a trial gives others. `causes` explains each kind.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import product
from types import CodeType

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_checks import OpCheck, helpers_of
from autograd.checks.review.timed_calls import contained, terminal_safe
from autograd.checks.review.trials import POINT, TrialRunner

BACKWARD = "backward"  # stands where a finding would list its ops
_REPEATS = 30  # of one program, to see whether its result varies


def start(runner: TrialRunner) -> Finding | None:
    """Find a new node whose gradient is not 0."""
    layout = runner.layout
    first = contained(lambda: layout.gradient_of(layout.new(2.0)))
    if first.result == 0:
        return None
    name = f"a.{layout.gradient}"
    code = f"a = {terminal_safe(layout.code_for(2.0))}"
    return Finding("start", code, f"{name} = 0", first.error or f"{name} = {first.result:g}")


def root(runner: TrialRunner) -> Finding | None:
    """Find a pass that cannot start. If setting the root's gradient helps, the runner does so from now on."""
    sources = "y = a + b", "y = a * b"
    trials = [runner.run(source) for source in sources]
    if any(trial.passed for trial in trials):
        return None
    runner.sets_root = True
    seeded = [runner.run(source) for source in sources]
    runner.sets_root = any(trial.passed for trial in seeded)
    if not any(trial.actual for trial in trials + seeded):
        # Everything raised. The pass is to blame if the forward pass runs, and + and * fail in the same way.
        forward = contained(lambda: runner.execute("y = a * b + a", {"a": 2.0, "b": 3.0}))
        fail_alike = trials[0].outcome.hung or trials[0].outcome.error == trials[1].outcome.error
        return Finding.of("raises", trials[0], BACKWARD) if fail_alike and not forward.error else None
    if all(trial.gave([0, 0]) and trial.grads["y"] == 0 for trial in seeded):
        return Finding.of("zeroed", trials[0], BACKWARD)
    # A root whose gradient is set to some other number multiplies every gradient by that.
    scaled = all(trial.actual and trial.gave_times(trial.grads["y"]) for trial in trials)
    return Finding.of("root", trials[0]) if runner.sets_root or scaled else None


def has_one_rule(runner: TrialRunner) -> bool:
    """Say whether the very same lines pass a gradient through + and through *, so that no op has its own."""

    def lines(op: str) -> set[tuple[CodeType, int]]:
        nodes = contained(lambda: runner.execute(f"y = a {op} b", {"a": 2.0, "b": 3.0})).result
        return contained(lambda: eval(runner.backward.format("y"), dict(runner.scope), nodes)).places

    return lines("+") == lines("*")


def every_op(runner: TrialRunner, checks: Sequence[OpCheck]) -> Finding | None:
    """Find one slip that spoils all the ops, each by itself. The first two checks are of + and *."""
    plus, times, *_ = checks
    if not times.failure or any(c.mistake and c.mistake.kind == "misplaced" for c in (plus, times)):
        return None

    if "twice" in plus.slips and "twice" in times.slips:
        return Finding.of("twice", times.trials[0])

    # One op that is not built from others, and gets its slope right, shows that the pass works.
    # A slope of 0 or 1 does not count, since a broken pass can give those by luck.
    simple = [c for c in checks if not helpers_of(c, checks) and c.form.function and c.trials[0].actual]
    if any(not c.failure and not {"nothing", "unscaled"} & set(c.slips) for c in simple):
        return None
    if not (plus.trials[0].right_value and times.trials[0].right_value):
        return None

    slips = [slip for slip in times.slips if slip in plus.slips]
    one_rule = has_one_rule(runner)
    from_one_edge = plus.trials[0].actual_grads[0]  # what a gets in a + b, which should be 1
    # If a gets no more than that from the two edges of a + a, its gradient was set and not added to.
    if {"unscaled", "plus"} & set(slips) and runner.run("y = a + a").gave([from_one_edge]):
        return Finding.of("reseeded", times.failure, BACKWARD)
    if "nothing" in slips:
        return Finding.of("direction", times.trials[0])
    if slips:
        return Finding.of(slips[0], times.failure, BACKWARD) if one_rule else None
    if plus.failure:
        # Two ops may each have a slip of their own, but hardly by the same factor, and hardly three.
        same_factor = times.trials[0].gave_times(from_one_edge)
        if same_factor or one_rule or len({c.form.op for c in simple}) > 2:
            return Finding.of("backward", plus.failure, BACKWARD)
    return None


def two_ops(runner: TrialRunner) -> Finding | None:
    """Find a slip that spoils any graph of more than one op, given that + and * are right by themselves."""
    # A pass that follows a set takes the nodes in the order of their addresses, so it is right by chance.
    repeats = [runner.run("y = a * b * c") for _ in range(_REPEATS)]
    stopped_short = [trial for trial in repeats if trial.gave([0, 0])]  # Nothing reached a or b.
    if stopped_short and any(trial.passed for trial in repeats):
        return Finding.of("chance", stopped_short[0], BACKWARD)

    trials = [
        runner.run(source) for source in ("h = a * b\ny = h * c", "h = a + b\ny = h * c", "y = a * b + c")
    ]
    if all(trial.gave([0, 0]) for trial in trials):
        return Finding.of("direction", trials[0])
    longer = [runner.run(source) for source in ("y = a * b * c * d", "y = a + b + c + d")]
    if all(trial.gave([0, 0]) for trial in longer) and trials[2].passed:
        return Finding.of("direction", longer[0])
    # If h starts again as a root, a lacks the factor c, and h holds 1, or 1 + c.
    c = POINT[2]
    if all(t.gave([t.expected_grads[0] / c]) and t.grads["h"] in (1, 1 + c) for t in trials[:2]):
        return Finding.of("reseeded", trials[0], BACKWARD)

    # Nodes with equal numbers may be taken for one. Rule that out now, or it would be blamed on an op
    # whose result equals its input, as relu(2) does.
    two_products = "y = a * b + c * d"
    with_equal_numbers = runner.run(two_products, (2.0, 3.0, 2.0, 3.0))
    if not with_equal_numbers.passed and runner.run(two_products).passed:
        return Finding.of("identity", with_equal_numbers)

    # Each op adds up its own contributions, and yet a later one replaces those of an earlier one.
    trials = [runner.run(source) for source in ("y = a + b + a", "y = a * b * a")]
    a_got_half = all(t.gave([t.expected_grads[0] / 2, t.expected_grads[1]]) for t in trials)
    if a_got_half and runner.run("y = a + a").passed:
        return Finding.of("zeroed", trials[0], BACKWARD)
    return None


def sharing(runner: TrialRunner) -> Finding | None:
    """Find a mistake in the order of the nodes."""
    for source in _shared_graphs():
        trial = runner.run(source, (2.0, 3.0, 1.5))
        if trial.passed:
            continue
        if not trial.right_value:
            return Finding.of("gradient" if trial.actual else "raises", trial)
        if trial.gave([0, 0]):
            return Finding.of("direction", trial)
        # Every contribution is positive, so too much means that one came twice.
        return Finding.of("twice" if sum(trial.actual) > sum(trial.expected) else "order", trial)
    return None


def state(runner: TrialRunner) -> Finding | None:
    """Find what one backward pass leaves behind for the next, which trials on new nodes cannot show."""
    if not runner.run("y = a * b").actual:
        return None
    same_leaves = "y = a * b\n{}a.grad = b.grad = 0.0\ny = a * b"
    same_node = "h = a * b\ny = h + c\n{}a.grad = b.grad = c.grad = h.grad = 0.0\ny = h * c"
    for template in same_leaves, same_node:
        # It has to work without the first pass, or else the cause is another.
        once = runner.run(template.format(""))
        twice = runner.run(template.format("y.backward()\n"))
        frees_graph = "h" in twice.nodes and not runner.layout.inputs_of(twice.nodes["h"])  # as PyTorch does
        if once.passed and not twice.passed and not frees_graph:
            return Finding.of("state", twice)
    return None


def _shared_graphs() -> Iterator[str]:
    """Yield every small graph of sums and products over h = a * b, and then some larger ones."""
    names = "hijklmnopq"
    # choices[n] holds each way to compute one more node from the first n + 1, as "h + i" or "i * c".
    choices = []
    for count in range(1, len(names)):
        sums = [f"{u} + {v}" for u, v in product(names[:count], repeat=2)]
        choices.append(sums + [f"{u} * c" for u in names[:count]])
    graphs: list[Sequence[str]] = [steps for size in (1, 2, 3) for steps in product(*choices[:size])]
    rng = random.Random(0)
    for size, _ in product(range(4, len(names)), range(6)):  # six at random of each larger size
        using_newest = [[step for step in choices[n] if names[n] in step] for n in range(size)]
        graphs.append([rng.choice(steps) for steps in using_newest])
    for steps in graphs:
        inner = names[: len(steps)]
        if all(name in "".join(steps) for name in inner):  # Every node leads to y.
            yield "\n".join(f"{name} = {step}" for name, step in zip(inner + "y", ["a * b", *steps]))
