"""The audit of a learner's graph, in words. learners/audit.py finds what is wrong, and this says it."""

from __future__ import annotations

import math
from functools import cached_property

from autograd.engine import Value
from autograd.graphs.traversal import computed_from
from autograd.learners.audit import Audit, AuditedEdge
from autograd.learners.identifying import OpMatch
from autograd.learners.mirror import Mirror, Mirrored, Reason
from autograd.support.figures import ALL_DIGITS
from autograd.support.steps import Step
from autograd.views.names.naming import name_nodes
from autograd.views.names.symbols import Notation
from autograd.views.text.captions import formula
from autograd.views.text.notation import CROSS, Text, counted, figure, listed, op_name, printable

_STYLE = Text(CROSS, " / ", digits=4)
_MOST_REASONS = 3
_REASONS = {
    Reason.UNKNOWN_OP: "its op is not one that we know",
    Reason.NO_OP_FITS: (
        "no op that we know gives its value. An input may have changed since, as in a weight update"
    ),
    Reason.WRONG_VALUE: (
        "its value is not what its op gives from its inputs. One of them may have changed since, "
        "as in a weight update, or may not be recorded, or the value is wrong"
    ),
    Reason.ZERO_PRODUCT: "its value would be 0 whatever its leaf held, and some leaves seem to have changed",
    Reason.ZERO_IN_A_SET: "a set does not say how often a 0 was added",
    Reason.AT_A_KINK: "it is at a kink, with no one slope",
}


class AuditReport(Audit):
    """An audit, with a name for each node and a sentence for each finding."""

    def __init__(self, mirror: Mirror, notation: Notation = None, has_run: bool = False) -> None:
        super().__init__(mirror, has_run)
        self.notation = notation
        self.names = name_nodes(self.order, notation=notation)
        #: What the learner's engine calls a node's gradient.
        self.attribute = printable(mirror.layout.gradient or "grad", 60)

    def name(self, node: Value) -> str:
        """Return a node's name, short enough for a sentence."""
        return printable(self.names[node], 32)

    def heading(self, node: Value) -> str:
        """Return "z = a · b", or just the name of a leaf."""
        return f"{self.name(node)} = {formula(node, self.names)}" if node.op else self.name(node)

    def figures(self, node: Mirrored) -> tuple[str, str]:
        """Return the learner's gradient and the true one, with enough digits to tell them apart."""
        for digits in range(4, ALL_DIGITS + 1):
            held = figure(node.held, digits)
            true = figure(self.true[node], digits)
            if held != true:
                return held, true
        return figure(node.held), figure(node.held)

    @cached_property
    def verdict(self) -> str:
        """One sentence on the whole graph."""
        if not self.has_run:
            return (
                "No gradient has been passed back yet. Run the backward pass, which must first set "
                f"{self.name(self.root)}.{self.attribute} to 1."
            )
        checked = len(self.checked)
        wrong = len(self.wrong)
        unchecked = len(self.unchecked)
        more = f", and {unchecked:,} more {_is_or_are(unchecked)} not checked" if unchecked else ""
        if wrong:
            return f"{wrong:,} of {counted(checked, 'gradient')} {_is_or_are(wrong)} wrong{more}."
        if self.wrapped:
            return (
                f"The .{self.attribute} of {self.name(self.wrapped[-1])} is a node, and not a plain number."
            )
        every = "All " if self.is_right and checked > 2 else ""
        return f"{every}{counted(checked, 'gradient')} {_is_or_are(checked)} right{more}."

    @property
    def fault(self) -> str:
        """Where the gradients first go wrong, or ""."""
        first = self.first
        if first is None:
            return ""
        name = self.name(first)
        held, true = self.figures(first)
        has = f"{name}.{self.attribute} is {held}"
        if first is self.root:
            return f"{has}, but a backward pass starts by setting the root's gradient to 1."
        if len(self.edges) == 1:
            (edge,) = self.edges
            return (
                f"The first wrong edge is from {self.heading(edge.node)} to {name}. It should pass "
                f"upstream × local = {_product(edge)} = {true}, but {has}."
            )
        sums: dict[Mirrored, float] = {}
        for edge in self.edges:
            sums[edge.node] = sums.get(edge.node, 0.0) + edge.passes
        if len(sums) == 1:
            (user,) = sums
            return (
                f"The first wrong edges are from {self.heading(user)} to {name}. "
                f"Together they should pass {true}, but {has}."
            )
        parts = listed(
            [f"{figure(x)} from {self.name(node)} ({op_name(node.op)})" for node, x in sums.items()],
            4,
        )
        return (
            f"The first wrong edge is among those into {name}. They should pass {parts}, "
            f"which add up to {true}, but {has}."
        )

    @cached_property
    def caveats(self) -> list[str]:
        """A sentence for each of the commonest reasons that something is not checked."""
        if self.unchecked and not self.unknown:
            name = self.name(self.unchecked[0])
            return [f"The true gradient at {name} is not a number, so it is not checked."]
        by_reason: dict[str, list[Mirrored]] = {}
        for node in self.unknown:
            by_reason.setdefault(_reason(node), []).append(node)
        sentences = []
        for node, *others in sorted(by_reason.values(), key=len, reverse=True)[:_MOST_REASONS]:
            sentence = self._not_checked(node)
            if others:
                sentence += f" That goes for {counted(len(others), 'other node')} too."
            sentences.append(sentence)
        return sentences

    @property
    def sentences(self) -> list[str]:
        """All that was found."""
        return [sentence for sentence in (self.verdict, self.fault, *self.caveats) if sentence]

    def about(self, node: Value) -> list[str]:
        """Return what was found of one node's gradient."""
        assert isinstance(node, Mirrored)
        if math.isnan(self.true[node]):
            above = computed_from(node, self.order)
            causes = [user for user in self.unknown if user in above and user is not node]
            return [self._not_checked(cause) for cause in causes[:_MOST_REASONS]] or ["It is not a number."]
        yours = f"Your {self.name(node)}.{self.attribute} is {self.figures(node)[0]}"
        if node in set(self.wrong):
            return [f"{yours}, which is wrong.", self.fault]
        return [f"{yours}, which is right."] if self._is_checked(node) else []

    def remark(self, step: Step) -> str:
        """Return what there is to say about their engine at one step of the true pass, or ""."""
        if step.node.why_unknown and math.isnan(step.local):
            return self._not_checked(step.node)
        if math.isnan(step.after):
            return f"The gradient at {self.name(step.input)} depends on an edge that is not checked."
        if step.input is self.first and step.node is self.edges[-1].node:
            return self.fault
        return ""

    def _not_checked(self, node: Mirrored) -> str:
        return f"{self.heading(node)} is not checked: {_reason(node)}."


def _reason(node: Mirrored) -> str:
    """Say why a node's local derivatives are not known."""
    assert node.why_unknown is not None
    if node.why_unknown is Reason.NO_INPUTS:
        return f"it was made by {printable(node.op_name, 32)}, but records no input"
    if node.why_unknown is Reason.SEVERAL_FIT:
        ways = list(dict.fromkeys(map(_in_numbers, node.matches)))
        if len(ways) == 1:
            return "its inputs are equal, and nothing says which of them came first"
        return f"{listed(ways, 3)} each give {figure(node.data)}, with different slopes"
    return _REASONS[node.why_unknown]


def _in_numbers(match: OpMatch) -> str:
    operands = map(_STYLE.constant, match.numbers[:4])
    return _STYLE.operation(match.op.name, *operands).text


def _product(edge: AuditedEdge) -> str:
    local = figure(edge.local)
    if edge.local < 0:
        local = f"({local})"
    return f"{figure(edge.upstream)} × {local}"


def _is_or_are(count: int) -> str:
    return "is" if count == 1 else "are"
