"""The trials that tell which ops are wrong, and how.

Each form from `op_forms` is tried by itself, and then in larger graphs. One mistake often spoils several
ops, so `first_causes` ends by keeping only those that do not follow from another.
"""

from __future__ import annotations

import dis
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from types import CodeType

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_forms import OPERATORS, OpForm
from autograd.checks.review.timed_calls import contained, place_of
from autograd.checks.review.trials import Trial, TrialRunner, numbers_agree
from autograd.learners.nodes import attributes_and_properties

# For each slip in the chain rule, the gradient that an input of y would get, given its local derivative
# and y's number. The right one is `local`. Each name is a kind in `causes`.
_SLIPS: dict[str, Callable[[float, float], float]] = {
    "nothing": lambda local, out: 0,
    "unscaled": lambda local, out: 1,
    "plus": lambda local, out: 1 + local,
    "minus": lambda local, out: -local,
    "number": lambda local, out: local * out,
    "twice": lambda local, out: 2 * local,
}


class OpCheck:
    """One form of an op, tried by itself at each of its points. `mistake` is the first that was found."""

    def __init__(self, runner: TrialRunner, form: OpForm) -> None:
        self.runner = runner
        self.form = form
        self.trials: list[Trial] = []
        for point in form.points:
            self.trials.append(self.run("y = {}", point))
            if not self.trials[-1].actual:
                break
        self.called = set[CodeType]().union(*(trial.outcome.called for trial in self.trials))
        self.failure = next((trial for trial in self.trials if not trial.passed), None)
        self.mistake = self._misplaced_rule() or (self._alone(self.failure) if self.failure else None)

    def run(self, template: str, point: Sequence[float]) -> Trial:
        """Run a program that has {} in the place of this form."""
        if self.form.expression.endswith(")"):  # A call needs no brackets around it.
            template = re.sub(r"\((\{0?\})\)", r"\1", template)
        return self.runner.run(template.format(self.form.expression), point, self.form.spelling)

    @property
    def is_refused(self) -> bool:
        """Whether the class declines a form that it need not have, as opposed to breaking on it."""
        if not self.form.optional or self.failure is None:
            return False
        outcome = self.failure.outcome
        if self.form.expression == "a ** b":  # A power written for plain exponents trips over a node.
            unwrapped = self.failure.unwrapped == self.failure.names[0]
            return outcome.refused or unwrapped or outcome.error.startswith("TypeError")
        return outcome.refused or outcome.error.startswith("TypeError: unsupported operand type(s) for **")

    @property
    def rejects_an_operand(self) -> bool:
        """Whether it raised as code does that was written for nodes, and is given a plain number."""
        outcome = self.trials[-1].outcome
        return outcome.refused or outcome.error.startswith(("AttributeError", "TypeError"))

    @property
    def right_values(self) -> bool:
        """Whether it ran at every point, and gave the right number there."""
        return all(trial.right_value for trial in self.trials)

    @property
    def slips(self) -> list[str]:
        """The slips in the chain rule that would give these very gradients, at every point."""
        if not self.right_values:
            return []
        edges = [
            (grad, local, trial.expected[0])
            for trial in self.trials
            for grad, local in zip(trial.actual_grads, trial.expected_grads)
        ]
        found = []
        for name, slip in _SLIPS.items():
            if all(numbers_agree([grad], [slip(local, out)]) for grad, local, out in edges):
                found.append(name)
        if len(self.trials[0].expected_grads) == 2:
            if all(trial.gave([trial.expected_grads[0], 0]) for trial in self.trials):
                found.append("half")
            if all(trial.gave([0, trial.expected_grads[1]]) for trial in self.trials):
                found.append("half")
        return found

    def _alone(self, trial: Trial) -> Finding:
        """Say why the op failed by itself."""
        form = self.form
        value, *grads = trial.expected
        if form.function is None:
            kind = "reflected"
        elif not trial.actual:
            kind = "numbers" if form.takes_a_number and self.rejects_an_operand else "raises"
        elif "nothing" in self.slips:
            kind = "nothing"
        elif form.op in ("-", "neg") and self._only_signs_differ(trial):
            kind = "sign"
        elif not trial.right_value:
            is_reciprocal = numbers_agree([trial.actual[0] * value], [1])
            kind = "reversed" if form.name == "__rtruediv__" and is_reciprocal else "value"
        else:
            kind = "swapped" if len(grads) == 2 and trial.gave(grads[::-1]) else "local"
        return Finding.of(kind, trial, form.place)

    @staticmethod
    def _only_signs_differ(trial: Trial) -> bool:
        actual = trial.actual_grads
        expected = trial.expected_grads
        sizes_agree = numbers_agree([*map(abs, actual)], [*map(abs, expected)])
        return sizes_agree and not numbers_agree(actual, expected)

    def _misplaced_rule(self) -> Finding | None:
        """Find an op that stores its rule in an input, which is right by luck in small graphs."""
        runner = self.runner
        form = self.form

        def replaced() -> list[str]:
            """Run the op, and return the attributes of its inputs in which it has put a new function."""
            leaves = {name: runner.layout.new(x) for name, x in zip("ab", (*form.points[0], 3.0))}
            before = [attributes_and_properties(leaf) for leaf in leaves.values()]
            eval(form.spelling[1], dict(runner.scope), leaves)
            return [
                name
                for leaf, old in zip(leaves.values(), before)
                for name, held in attributes_and_properties(leaf).items()
                # A property may make a new function each time it is read, and that is no stored rule.
                if callable(held) and held is not old.get(name) and held is getattr(leaf, name)
            ]

        names = contained(replaced).result if self.trials[0].actual else None
        if not names:
            return None
        trial = self.run("y = ({0}) + ({0})", form.points[0])
        if trial.passed:
            return None
        finding = Finding.of("misplaced", trial, form.place)
        code = form.code
        if code is None:
            return finding
        for step in dis.get_instructions(code):  # Show the line that stores it.
            if step.opname == "STORE_ATTR" and step.argval == names[0] and step.positions:
                line = traceback.FrameSummary(code.co_filename, step.positions.lineno, code.co_name)
                return finding._replace(actual=f"{finding.actual}\n{place_of(line)}")
        return finding

    def in_larger_graphs(self, broken: set[CodeType | None]) -> Iterator[Finding]:
        """Try an op that is right by itself over another op, under one, and with an input used twice.

        `broken` holds the code of the methods that failed by themselves.
        """
        form = self.form

        def fails(trial: Trial) -> bool:
            # In a subclass, a - b can call b's __rsub__. A wrong number from there is not this op's doing.
            is_anothers = trial.actual and not trial.right_value and trial.outcome.called & broken
            return not trial.passed and not is_anothers

        def found(kind: str, trial: Trial) -> Finding:
            return Finding.of(kind if trial.actual else "raises", trial, form.place)

        for point, alone in zip(form.points[:2], self.trials):
            locals = dict(zip("ab", alone.expected_grads))
            # Over another op: an input is made as c * d, with its number in c and 1 in d.
            for leaf, x in zip(locals, point):
                trial = self.run(f"{leaf} = c * d\ny = {{}}", (point[0], point[-1], x, 1.0))
                if fails(trial):
                    c_and_d_got_nothing = trial.actual[-2:] == [0, 0]
                    yield found("inputs" if c_and_d_got_nothing else "gradient", trial)
            # Under another op, so that the upstream gradient is c: first 5, and then -5.
            trial = self.run("y = ({}) * c", point)
            negated = self.run("y = ({}) * c", (point[0], point[-1], -5.0))
            if fails(trial):
                forgot = any(
                    numbers_agree([x], [local])
                    for x, local in zip(trial.actual_grads, locals.values())
                    if local
                )
                yield found("upstream" if forgot else "gradient", trial)
            elif fails(negated):
                yield found("negative", negated)
            # With an input used twice: as both operands, and then by this op and by another.
            if form.expression == f"a {form.op} b":
                trial = self.runner.run(f"y = a {form.op} a", point)
                if fails(trial):
                    contributions = self.runner.run(f"y = {form.expression}", point[:1] * 2).expected_grads
                    kept_one = any(trial.gave([x]) for x in contributions)
                    yield found("overwrite" if kept_one else "gradient", trial)
            for leaf, local in locals.items():
                trial = self.run(f"y = ({{}}) + {leaf}", point)
                if fails(trial):
                    kept_one = bool(trial.actual) and any(
                        numbers_agree([trial.grads[leaf]], [x]) for x in (local, 1)
                    )
                    yield found("overwrite" if kept_one else "gradient", trial)


def lacks_numbers(check: OpCheck, checks: Sequence[OpCheck]) -> bool:
    """Say whether the check failed only because the engine was not written to take a plain number there."""
    form = check.form
    if form.function is None:
        return True
    if not check.rejects_an_operand:
        return False
    working = [other.form.expression for other in checks if other.trials[-1].actual]
    if form.name == "__pow__":
        return "a ** b" in working
    if form.is_reflected:  # If a - 3 works, then a __rsub__ that raises on 3 is broken.
        number = form.expression.split()[0]
        return f"a {form.op} {number}" not in working
    return form.takes_a_number


def helpers_of(check: OpCheck, checks: Sequence[OpCheck]) -> set[CodeType]:
    """Return the code of the other ops that this one is built from."""
    other_ops = {other.form.code for other in checks} - {check.form.code}
    return check.called & other_ops


def try_in_larger_graphs(checks: Sequence[OpCheck]) -> None:
    """Look for more mistakes in the ops that are right by themselves. The first two, + and *, must be."""
    broken = {check.form.code for check in checks if check.mistake}
    # A form with 0.5 in it runs the same code as the one with 3, so it need not be tried again.
    right = [check for check in checks if not check.mistake and "0.5" not in check.form.expression]
    for check in right:
        findings = check.in_larger_graphs(broken)
        # "gradient" names no cause, so a finding of any other kind is preferred.
        check.mistake = min(findings, key=lambda found: found.kind == "gradient", default=None)
    # The larger graphs are built with + and *. If one of those is wrong, another op's failure says
    # something about that op only when it is of the same kind.
    kinds = [check.mistake.kind for check in checks[:2] if check.mistake and check.mistake.kind != "gradient"]
    if not kinds:
        return
    if "inputs" in kinds:  # With an input not recorded, gradients are lost in ways that look like any kind.
        kinds = ["inputs"]
    for check in right:
        if check.mistake and check.mistake.kind not in kinds:
            check.mistake = None


def in_place(runner: TrialRunner) -> Finding | None:
    """Find a += or the like that cuts the graph, given that every op is right."""
    methods = {op: f"__i{word}__" for op, word in OPERATORS.items()}
    trials = {
        method: runner.run(f"y = a * b\ny {op}= c")
        for op, method in methods.items()
        if hasattr(runner.layout.leaf, method)
    }
    wrong = [method for method, trial in trials.items() if trial.actual and not trial.passed]
    return Finding.of("in_place", trials[wrong[0]], *wrong) if wrong else None


def first_causes(checks: Sequence[OpCheck], walk_is_wrong: bool) -> list[Finding]:
    """Return the ops' mistakes, less those that only follow from another, and with each slip said once."""
    missing = [c.form.op for c in checks if c.form.function is None]
    causes: list[OpCheck] = []
    for check in sorted(checks, key=lambda check: len(helpers_of(check, checks))):
        if check.mistake is None:
            continue
        helpers = helpers_of(check, checks)
        # A wrong gradient, in another op or in the walk, does not explain a wrong number.
        suspects = [other.form for other in causes if check.right_values or not other.right_values]
        miscalculates = any(trial.actual and not trial.right_value for trial in check.trials)
        uses_a_wrong_op = any(
            form.code in helpers or form.function == check.form.function for form in suspects
        )
        failed_in_a_graph = helpers or check.mistake.kind == "gradient"  # of more than one op
        blame_the_walk = walk_is_wrong and failed_in_a_graph and not miscalculates
        # Python's words for a missing __rmul__ are "unsupported operand type(s) for *: 'int' and ...".
        uses_a_missing_op = any(
            re.search(rf"for {re.escape(op)}=?: '(int|float)' and", check.mistake.actual) for op in missing
        )
        if check.form.function is None or not (uses_a_wrong_op or blame_the_walk or uses_a_missing_op):
            causes.append(check)
    causes.sort(key=checks.index)
    return _merged(causes)


def _merged(causes: Sequence[OpCheck]) -> list[Finding]:
    """Return one finding for each mistake, which lists all the ops that have it."""
    slips = [slip for check in causes if check.failure for slip in check.slips]
    merged: dict[tuple[str, ...], Finding] = {}  # by whatever makes two findings the same mistake
    for check in causes:
        finding = check.mistake
        assert finding is not None
        key: tuple[str, ...] = (finding.kind,)
        shared = [slip for slip in check.slips if check.failure and slips.count(slip) > 1]
        if shared and finding.kind != "misplaced":
            finding = finding._replace(kind=shared[0])
            key = (finding.kind,)
        elif finding.kind in ("local", "value"):  # Each wrong formula is a mistake of its own.
            key += finding.ops
        elif finding.kind == "raises":  # The same error is one mistake, whichever operator it names.
            key += (re.sub(r"\W", "", finding.actual.partition("\n")[0]),)
        first = merged.setdefault(key, finding)
        merged[key] = first._replace(ops=tuple(dict.fromkeys(first.ops + finding.ops)))
    return list(merged.values())
