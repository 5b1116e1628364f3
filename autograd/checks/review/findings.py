"""One thing that a review found, and the report that holds them all. Their words come from `causes`."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from autograd.checks.review import illustrated
from autograd.checks.review.causes import CAUSES, NAMING_HINT
from autograd.checks.review.timed_calls import contained
from autograd.checks.review.trials import Trial, numbers_agree
from autograd.learners.nodes import Node

if TYPE_CHECKING:
    from autograd.views.text.audit_report import AuditReport


class Finding(NamedTuple):
    """One mistake or weakness, with the smallest program that we found to show it."""

    kind: str  # a key of CAUSES
    code: str
    expected: str
    actual: str
    ops: tuple[str, ...] = ()  # where it is: ops, models, or "backward"
    build: Callable[[], dict[str, Node]] | None = None  # runs `code`, if that gives a graph

    @classmethod
    def of(cls, kind: str, trial: Trial, *ops: str) -> Finding:
        """Return the finding that a failed trial shows. Of its numbers, only the wrong ones are kept."""
        if trial.unwrapped:
            claim = f"{trial.unwrapped} is a"
            return cls("node", trial.code, f"{claim} plain number", f"{claim} node", ops, trial.build)
        wrong = [i for i, x in enumerate(trial.actual) if not numbers_agree([x], [trial.expected[i]])]
        shown = wrong or range(len(trial.names))

        def listed(numbers: list[float]) -> str:
            return ", ".join(f"{trial.names[i]} = {numbers[i]:.6g}" for i in shown)

        expected = listed(trial.expected)
        actual = listed(trial.actual) if trial.actual else trial.outcome.error
        kind = "hangs" if kind == "raises" and trial.outcome.hung else kind
        return cls(kind, trial.code, expected, actual, ops, trial.build if trial.actual else None)

    @property
    def short_title(self) -> str:
        """The title without its place, which is the same for every student who makes this mistake."""
        return CAUSES[self.kind][0]

    @property
    def title(self) -> str:
        if not self.ops:
            return self.short_title
        link = ": " if self.kind == "missing" else ", in "
        return self.short_title + link + ", ".join(self.ops)

    @property
    def cause(self) -> str:
        return CAUSES[self.kind][1]

    def nodes(self) -> dict[str, Node]:
        """Run `code` again on the learner's class, and return its nodes by name, after the backward pass.

        The root is "y". There are none if the program raises, or is about a model.
        """
        if self.build is None:
            return {}
        return contained(self.build).result or {}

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
    """The result of `review`. It is true when there are no mistakes, whatever the advice.

    Its `score` runs from 0 to 1, and is None if the engine cannot be judged.
    """

    name: str
    ops: tuple[str, ...]
    mistakes: tuple[Finding, ...]
    score: float | None
    advice: tuple[Finding, ...] = ()
    models: tuple[str, ...] = ()  # those of Neuron, Layer and MLP that were checked

    @classmethod
    def stopped_by(cls, finding: Finding, name: str) -> Review:
        """Return the review of work that could not be tested: broken work scores 0, and unreadable None."""
        return cls(name, (), (finding,), None if finding.kind == "interface" else 0.0)

    def __bool__(self) -> bool:
        return not self.mistakes

    @property
    def note(self) -> str:
        """Why there is no score, or "" if there is one."""
        for finding in self.mistakes:
            if finding.kind == "interface":
                actual = finding.actual.partition("\n")[0].removesuffix(".")
                reason = f"Expected {finding.expected}, but got {actual}."
                return f"{self.name} cannot be judged. {reason} {NAMING_HINT}"
        return ""

    def __repr__(self) -> str:
        return "\n\n".join([self._head(), *(f"{n}. {mistake}" for n, mistake in enumerate(self.mistakes, 1))])

    def _head(self) -> str:
        checked = f"Checked: {' '.join(self.ops + self.models) or 'nothing'}"
        if not self.mistakes:
            advice = (f"Advice: {finding.title}. {finding.cause}" for finding in self.advice)
            return "\n".join([f"{self.name} passes. {checked}", *advice])
        count = "1 mistake" if len(self.mistakes) == 1 else f"{len(self.mistakes)} mistakes"
        head = f"{self.name} has {count}. One can hide another, so review again after each fix."
        if self.score is None:
            head = f"{self.name} cannot be judged, so it has no score."
        return f"{head}\n{textwrap.fill(checked, 88)}"

    def _parts(self) -> illustrated.Parts:
        parts: list[str | AuditReport] = [self._head()]
        for number, mistake in enumerate(self.mistakes, 1):
            parts += mistake._parts(f"{number}. ")
        return parts

    def _repr_html_(self) -> str:
        return illustrated.as_html(self._parts())

    def _ipython_display_(self) -> None:
        illustrated.show(self._parts())
