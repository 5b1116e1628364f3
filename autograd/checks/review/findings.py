"""One thing that a review found, and the report that holds them all."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

from autograd.checks.review import illustrated
from autograd.checks.review.causes import CAUSES
from autograd.checks.review.timed_calls import contained
from autograd.checks.review.trials import Trial, same


class Finding(NamedTuple):
    """One mistake or weakness, with the smallest program that we found to show it."""

    kind: str  # a key of CAUSES
    code: str
    expected: str
    actual: str
    ops: tuple[str, ...] = ()  # where it is: ops, models, or "backward"
    build: Callable[[], dict[str, Any]] | None = None  # runs `code`, if that gives a graph

    @classmethod
    def of(cls, kind: str, trial: Trial, *ops: str) -> Finding:
        """Return the finding that a failed trial shows. Of its numbers, only the wrong ones are kept."""
        if trial.unwrapped:
            claim = f"{trial.unwrapped} is a"
            return cls("node", trial.code, f"{claim} plain number", f"{claim} node", ops, trial.build)
        count = len(trial.names)
        wrong = [i for i, x in enumerate(trial.actual) if not same([x], [trial.expected[i]])] or range(count)
        expected, actual = (
            ", ".join(f"{trial.names[i]} = {numbers[i]:.6g}" for i in wrong)
            if numbers
            else trial.outcome.error
            for numbers in (trial.expected, trial.actual)
        )
        kind = "hangs" if kind == "raises" and trial.outcome.hung else kind
        return cls(kind, trial.code, expected, actual, ops, trial.build if trial.actual else None)

    @property
    def title(self) -> str:
        link = ": " if self.kind == "missing" else ", in "
        return CAUSES[self.kind][0] + (link + ", ".join(self.ops) if self.ops else "")

    @property
    def cause(self) -> str:
        return CAUSES[self.kind][1]

    def nodes(self) -> dict[str, Any]:
        """Run `code` again on the learner's class, and return its nodes by name, after the backward pass.

        The root is "y". There are none if the program raises, or is about a model.
        """
        return (contained(self.build).result if self.build else None) or {}

    def __str__(self) -> str:
        actual = self.actual.replace("\n", "\n" + " " * 10)
        evidence = f"{self.code}\n\nexpected: {self.expected}\ngot:      {actual}".lstrip()
        cause = textwrap.indent(textwrap.fill(self.cause, 85), " " * 3)
        return f"{self.title}\n{cause}\n\n{textwrap.indent(evidence, ' ' * 7)}"

    def _parts(self, number: str = "") -> illustrated.Parts:
        return [f"{number}{self}", *illustrated.audits_of(self.code, self.nodes())]

    def _repr_html_(self) -> str:
        return illustrated.as_html(self._parts())

    def _ipython_display_(self) -> None:
        illustrated.show(self._parts())


@dataclass(frozen=True, repr=False)
class Review:
    """The result of `review`. It is true when there are no mistakes, whatever the advice."""

    name: str
    ops: tuple[str, ...]
    mistakes: tuple[Finding, ...]
    advice: tuple[Finding, ...] = ()
    models: tuple[str, ...] = ()  # those of Neuron, Layer and MLP that were checked
    finished: bool = True  # False if a mistake kept the other trials from running

    def __bool__(self) -> bool:
        return not self.mistakes

    @property
    def score(self) -> float:
        """From 0 to 1. Each mistake takes away the share of the ops and models that it is in, up to half.

        One in the backward pass takes half, and a missing op takes its whole share. If a mistake ended the
        review, that halves the score again, and a class that cannot be tested scores 0.
        """
        if not self.ops or any(mistake.kind == "interface" for mistake in self.mistakes):
            return 0.0
        parts = len(self.ops + self.models) + sum(len(m.ops) for m in self.mistakes if m.kind == "missing")

        def cost(mistake: Finding) -> float:
            share = 1 if mistake.ops in ((), ("backward",)) else len(mistake.ops) / parts
            return share if mistake.kind == "missing" else min(share, 0.5)

        return round(prod(1 - cost(mistake) for mistake in self.mistakes) * (1 if self.finished else 0.5), 3)

    def __repr__(self) -> str:
        return "\n\n".join([self._head(), *(f"{n}. {mistake}" for n, mistake in enumerate(self.mistakes, 1))])

    def _head(self) -> str:
        checked = f"Checked: {' '.join(self.ops + self.models) or 'nothing'}"
        if not self.mistakes:
            advice = (f"Advice: {finding.title}. {finding.cause}" for finding in self.advice)
            return "\n".join([f"{self.name} passes. {checked}", *advice])
        count = f"{len(self.mistakes)} mistake{'s' * (len(self.mistakes) > 1)}"
        head = f"{self.name} has {count}. One can hide another, so review again after each fix."
        return f"{head}\n{textwrap.fill(checked, 88)}"

    def _parts(self) -> illustrated.Parts:
        return [self._head(), *(x for n, m in enumerate(self.mistakes, 1) for x in m._parts(f"{n}. "))]

    def _repr_html_(self) -> str:
        return illustrated.as_html(self._parts())

    def _ipython_display_(self) -> None:
        illustrated.show(self._parts())
