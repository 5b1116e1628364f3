"""Running one small program on a learner's class and on ours. Every check in this folder is made of these."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import isclose
from types import CodeType
from typing import Any, NamedTuple

from autograd.checks.review.timed_calls import LINES, Outcome, contained, terminal_safe
from autograd.custom import defop
from autograd.engine import Value
from autograd.learners.nodes import Layout, Node

#: A learner's functions and classes, by name.
Definitions = Mapping[str, Callable[..., Any]]

POINT = (2.0, 3.0, 5.0, 7.0)  # a, b, c and d, unless a trial says otherwise

# Engines differ on these ops' constants, so their slopes are held against their own values.
_BY_CONVENTION = re.compile(r"a\.(leaky_relu|elu|gelu)\(\)")


def numbers_agree(xs: Sequence[float], ys: Sequence[float]) -> bool:
    """Say whether two lists agree, loosely enough for an engine in float32."""
    return all(isclose(x, y, rel_tol=1e-4, abs_tol=1e-7) for x, y in zip(xs, ys, strict=True))


class ProgramResult(NamedTuple):
    """What a program left in the learner's nodes."""

    numbers: list[float]  # y's number, then each leaf's gradient
    grads: dict[str, float]  # of every node that the program names
    unwrapped: str  # where a node stands in place of a number, as "a.grad"
    nodes: dict[str, Node]


@dataclass
class Trial:
    """A program that computes y from leaves, and its results: y's number, then each leaf's gradient."""

    code: str  # as the learner would type it
    build: Callable[[], dict[str, Node]]  # runs that, and returns its nodes by name
    names: list[str]  # of the results, as "y.data" and "a.grad"
    expected: list[float]
    outcome: Outcome[ProgramResult]
    # The rest are the fields of a ProgramResult.
    actual: list[float]  # empty if the program raised
    grads: dict[str, float]
    unwrapped: str
    nodes: dict[str, Node]

    @property
    def expected_grads(self) -> list[float]:
        return self.expected[1:]

    @property
    def actual_grads(self) -> list[float]:
        return self.actual[1:]

    @property
    def passed(self) -> bool:
        return self.gave(self.expected_grads)

    @property
    def right_value(self) -> bool:
        """Whether it ran, with plain numbers, and y was right."""
        return self.gave([])

    def gave(self, grads: Sequence[float]) -> bool:
        """Say whether y was right and the first leaves got these gradients."""
        ran = bool(self.actual) and not self.unwrapped
        return ran and numbers_agree(self.actual[: len(grads) + 1], [self.expected[0], *grads])

    def gave_times(self, factor: float) -> bool:
        """Say whether y was right and every gradient was this multiple of the right one."""
        return self.gave([factor * grad for grad in self.expected_grads])


class TimedOut(Exception):
    """A trial used all its time, which ends the review. Its one argument is the Trial."""


@dataclass
class TrialRunner:
    """A learner's class, with what we have learnt about how to drive it."""

    layout: Layout
    backward: str = "{}.backward()"  # how to start a pass from a node
    scope: Definitions = field(default_factory=dict)  # their functions, and the class
    sets_root: bool = False  # whether we set the root's gradient, to see past a class that does not
    # Every node is kept alive. An engine may wrongly remember the ids of the nodes that it has visited,
    # and if Python gave those ids to new nodes, that mistake would spoil trials at random.
    kept: list[dict[str, Node]] = field(default_factory=list)

    def run(
        self,
        source: str,
        point: Sequence[float] = POINT,
        spelling: tuple[str, str] = ("", ""),
        lines: int = LINES,
        expected: list[float] | None = None,
    ) -> Trial:
        """Run `source`, whose leaves are among a, b, c and d, and then backward from y if it has not.

        It is written for our engine. `spelling` is a piece of it, and what theirs needs in its place.
        """
        numbers = dict(zip("abcd", (*point, *POINT[len(point) :])))
        leaves = {name: x for name, x in numbers.items() if _is_leaf(source, name)}
        if not source.endswith(".backward()"):
            source += "\ny.backward()"
        theirs = self._translated(source.replace(*spelling))

        def build() -> dict[str, Node]:
            nodes = self.execute(theirs, leaves)
            return {name: node for name, node in nodes.items() if isinstance(node, self.layout.family)}

        outcome = contained(lambda: self._read(build(), list(leaves)), lines)
        constructors = [terminal_safe(self.layout.code_for(x)) for x in leaves.values()]
        setup = f"{', '.join(leaves)} = {', '.join(constructors)}"
        names = [f"y.{self.layout.number}", *(f"{name}.{self.layout.gradient}" for name in leaves)]
        expected = expected or self._expected(source, leaves, numbers["a"], spelling)
        reading = outcome.result or ProgramResult([], {}, "", {})
        trial = Trial(f"{setup}\n{theirs}", build, names, expected, outcome, *reading)
        if outcome.timed_out:
            raise TimedOut(trial)
        return trial

    def execute(self, source: str, leaves: Mapping[str, float]) -> dict[str, Node]:
        """Run a program in their spelling on new leaves of their class, and return its variables."""
        variables = {name: self.layout.new(x) for name, x in leaves.items()}
        self.kept.append(variables)
        try:
            exec(_compiled(source), dict(self.scope), variables)  # our own program, which the report shows
        finally:
            # If y is no node, y.backward() has just failed with a vaguer error, which this one replaces.
            if "y" in variables and not isinstance(variables["y"], self.layout.family):
                kind = type(variables["y"]).__name__
                raise TypeError(f"y is of type {kind}, but an op must return a new node")
        return variables

    def _translated(self, source: str) -> str:
        """Return the program with their name for the gradient, and their way to start a pass."""

        def start(match: re.Match[str]) -> str:
            indent, root = match.groups()
            call = indent + self.backward.format(root)
            if self.sets_root:
                return f"{indent}{root}.{self.layout.gradient} = 1.0\n{call}"
            return call

        source = source.replace(".grad ", f".{self.layout.gradient} ")
        return re.sub(r"^( *)(\w+)\.backward\(\)", start, source, flags=re.M)

    def _read(self, nodes: dict[str, Node], leaves: list[str]) -> ProgramResult:
        layout = self.layout
        grads = {name: layout.gradient_of(node) for name, node in nodes.items()}
        places = [(name, attribute) for attribute in (layout.number, layout.gradient) for name in nodes]
        wrapped = [
            f"{name}.{attribute}"
            for name, attribute in places
            if isinstance(getattr(nodes[name], attribute or "", None), layout.family)
        ]
        # If even the root's 1 is a node, that is by design: such gradients can be differentiated again.
        unwrapped = wrapped[0] if wrapped and f"y.{layout.gradient}" not in wrapped else ""
        return ProgramResult(
            [layout.number_of(nodes["y"]), *(grads[name] for name in leaves)], grads, unwrapped, nodes
        )

    def _expected(
        self, source: str, leaves: dict[str, float], a: float, spelling: tuple[str, str]
    ) -> list[float]:
        """Run the program on our engine, and return y's number and each leaf's gradient."""
        variables = {name: Value(x) for name, x in leaves.items()}
        functions = {}
        match = _BY_CONVENTION.search(source)
        measured = self._value_and_slope(match[0].replace(*spelling), a) if match else None
        if match and measured:  # In place of our op stands one that has their value and its real slope.
            value, slope = measured
            functions["measured"] = defop(match[1], lambda _: value, lambda *_: slope)
            source = source.replace(match[0], "measured(a)")
        exec(_compiled(source), functions, variables)
        return [variables["y"].data, *(variables[name].grad for name in leaves)]

    def _value_and_slope(self, expression: str, a: float) -> tuple[float, float] | None:
        """Measure an expression of theirs at a, by the five-point rule for a finite difference."""
        h = 1e-2

        def at(x: float) -> float:
            return self.layout.number_of(self.execute(f"y = {expression}", {"a": x})["y"])

        ys = contained(lambda: [at(a + k * h) for k in range(-2, 3)]).result
        if not ys or not all(abs(y) < 1e6 for y in ys):
            return None
        return ys[2], (ys[0] - 8 * ys[1] + 8 * ys[3] - ys[4]) / (12 * h)


def _is_leaf(source: str, name: str) -> bool:
    return re.search(rf"\b{name}\b", source) is not None and not re.search(rf"\b{name} = ", source)


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<review>", "exec")
