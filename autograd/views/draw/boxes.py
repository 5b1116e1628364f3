"""How one node looks: its name, what it computes, its value and its gradient."""

from __future__ import annotations

import math
from collections import ChainMap, Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autograd import ops
from autograd.engine import Value
from autograd.graphs.traversal import edited_inputs, forward_numbers
from autograd.views.draw.batches import Batch
from autograd.views.draw.scene import COLOURS, Kind, Scene, box, cell, number_text, table, text
from autograd.views.names.naming import Names, symbols_for
from autograd.views.names.symbols import Notation, Symbols
from autograd.views.names.units import Unit
from autograd.views.record import Record
from autograd.views.text.captions import formula
from autograd.views.text.notation import counted, figure, listed, printable

_LONGEST = 32  # letters of a name


@dataclass
class Subject:
    """What is being drawn. A model has no `order`."""

    order: Sequence[Value]
    names: Names
    grad: Callable[[Value], float] | None  # the gradient to show at each node, if there are any
    units: Sequence[Unit] = ()
    batch: Batch | None = None
    #: The root's gradient at each node whose `.grad` differs from it.
    mismatches: Mapping[Value, float] = field(default_factory=dict)
    outputs: Sequence[Value] = ()  # the roots, if there are several
    notation: Notation = None
    unknown_grads: Container[Value] = ()  # in a learner's graph, the nodes whose true gradient is not known
    has_numbers: bool = True  # or else only names are drawn

    @classmethod
    def of(cls, record: Record, grad: Callable[[Value], float] | None) -> Subject:
        """Return the graph of a recorded pass, with these gradients to show."""
        return cls(record.order, record.names, grad, record.units, notation=record.notation)

    def hide_numbers(self) -> None:
        """Leave out every value and gradient, and all that would be said of them."""
        self.has_numbers = False
        self.grad = None
        self.changed = {}
        self.mismatches = {}

    @property
    def roots(self) -> Sequence[Value]:
        """The nodes that the graph ends in."""
        return self.outputs or self.order[-1:]

    @property
    def shown(self) -> Sequence[Value]:
        """The nodes, without a batch's other examples."""
        return self.batch.shown if self.batch else self.order

    @cached_property
    def symbols(self) -> Symbols:
        """The notation's symbols, for what has no node to be named."""
        return symbols_for(self.units, self.notation)

    @cached_property
    def changed(self) -> dict[Value, float]:
        """The nodes whose `.data` was set after they were used, each with the number that was used."""
        edited = {x for node in self.shown for x in edited_inputs(node)}
        return {x: was for x, was in forward_numbers(self.shown).items() if x in edited} if edited else {}

    @cached_property
    def short(self) -> Mapping[Value, str]:
        """The names, with the long ones cut in the middle and numbered if they then look alike."""
        cut: dict[Value, str] = {}
        alike: Counter[str] = Counter()
        for node, name in self.names.items():
            if len(name) > _LONGEST:
                alike[name := f"{name[:17]}…{name[-10:]}"] += 1
                cut[node] = name if alike[name] == 1 else f"{name}#{alike[name]}"
        return ChainMap(cut, self.names)

    def value(self, node: Value) -> float:
        """Return the number that a node held in the forward pass."""
        return self.changed.get(node, node.data)

    def operands(self, node: Value) -> Sequence[Value | float]:
        """Return a node's operands, without a batch's other examples or a cross-entropy's plain targets."""
        if self.batch and node is self.batch.total:
            return self.batch.kept
        return node.operands[: len(targets)] if (targets := plain_targets(node)) else node.operands

    def heading(self, node: Value, whole: bool = False) -> str:
        """Return "z = a · b", or just the name of a leaf."""
        name = printable((self.names if whole else self.short)[node])
        if self.batch and node is self.batch.total:
            return f"{name} = {'weighted ' * self.batch.is_weighted}sum over {self.batch.size:,} examples"
        if targets := plain_targets(node):
            return f"{name} = cross_entropy of {counted(len(targets), 'logit')}"
        return f"{name} = {formula(node, self.short)}" if node.op else name

    def numbers(self, node: Value) -> list[tuple[Kind, float]]:
        """Return a node's "value" and, if there are gradients to show, its "grad"."""
        if not self.has_numbers:
            return []
        if self.grad:
            return [("value", self.value(node)), ("grad", self.grad(node))]
        return [("value", self.value(node))]

    def printed(self, node: Value, kind: Kind, digits: int = 4) -> str:
        """Return what a shape shows for a node's "value" or "grad". A worksheet leaves blanks here."""
        if kind == "grad" and node in self.unknown_grads:
            return "?"
        return figure(dict(self.numbers(node))[kind], digits)

    def tip(self, node: Value, name: str = "") -> str:
        """Return a node's tooltip, with every digit."""
        lines = [name or self.heading(node, True), *(f"{kind} {x!r}" for kind, x in self.numbers(node))]
        return "\n".join(lines + [f"changed to {node.data!r} since it was used"] * (node in self.changed))

    def legend(self) -> list[tuple[str, str]]:
        """Return the key to the colours of numbers."""
        if not self.has_numbers:
            return []
        of = f" of {self.short[self.order[-1]]}" if self.order else ""
        words = ".grad, as it stands" if self.mismatches or self.outputs else f"gradient{of}"
        return [("● value", "value"), *[(f"● {words}", "grad")] * bool(self.grad)]

    def warnings(self) -> list[str]:
        """Return sentences on what has changed since the pass, and whose `.grad` is not the root's."""
        said = []
        if self.changed:
            whose = listed([self.short[node] for node in self.shown if node in self.changed], 3)
            said.append(f"Changed since the forward pass: {whose}. The picture is of that pass.")
        if not self.mismatches:
            return said
        whose = listed([self.short[node] for node in self.mismatches], 3)
        if any(node.op for node in self.mismatches):
            why = "It comes from another root's backward pass, an unfinished pass, or an assignment."
        elif any(map(math.isnan, self.mismatches.values())):
            why = "backward() raised for a NaN, and so left each leaf's .grad as it was."
        elif any(node.grad for node in self.mismatches):
            why = "A leaf's .grad adds up every backward pass since it was last zeroed or set."
        else:
            why = "It has been zeroed since the backward pass."
        return [*said, f"The .grad at {whose} is not the gradient of {self.short[self.order[-1]]}.", why]


def plain_targets(node: Value) -> Sequence[float]:
    """Return the targets of a cross-entropy, if they are plain numbers."""
    targets: Sequence[Any] = node.operands[len(node.operands) // 2 :] if node.op is ops.cross_entropy else ()
    return () if any(isinstance(y, Value) for y in targets) else targets


def fold_the_rest(scene: Scene, subject: Subject) -> None:
    """Fold each node that has no shape into the shape of the first node that uses it."""
    placed = set(scene.shape_of)
    for node in reversed(subject.shown):
        for x in subject.operands(node):
            if isinstance(x, Value) and x not in placed:
                scene.shape_of[x] = scene.shape_of[node]


def add_card(
    scene: Scene, subject: Subject, node: Value, terms: Sequence[str] = (), heading: str = "", **where: str
) -> str:
    """Add a node's box, with these rows under its heading, and return its id."""
    rows = [
        cell(text(f"  {heading or subject.heading(node)}  ", size=14, bold=True), colspan=2, height=26),
        *terms,
    ]
    if targets := plain_targets(node):
        wanted = [
            f"{figure(y)} for {subject.short[z] if isinstance(z, Value) else figure(z)}"
            for z, y in zip(node.operands, targets)
            if y
        ]
        rows.append(cell(text(f"  target {listed(wanted, 3) if wanted else 0}  ", "muted"), colspan=2))
    for kind, _ in subject.numbers(node):
        word = cell(text(f"  {kind} ", "muted", 12), align="right")
        rows.append(
            word
            + cell(
                number_text(subject.printed(node, kind), kind, 14),
                align="left",
                width=72 if subject.grad else 56,
            )
        )
    changed = node in subject.changed
    if changed:
        rows.append(cell(text(f" now {figure(node.data)} ", "ink", 12), colspan=2))
    fill = "root" if node in subject.roots else "card" if node.op else "leaf"
    look = box(fill, ",dashed" * changed, **where)
    if len(rows) > 1:
        rows.append(cell("", colspan=2, height=4))
    key = scene.shape(table(rows), subject.tip(node), **look)
    scene.shape_of[node], scene.readouts[key] = key, (node, node)
    return key


def add_leaf_line(scene: Scene, subject: Subject, node: Value, **where: str) -> str:
    """Add a leaf on one line, and return its id."""
    row = cell(text(f" {subject.short[node]} ", bold=True), align="left", width=46)
    for kind, _ in subject.numbers(node):
        if kind == "grad":  # A rule keeps the two numbers apart, however long the first is.
            row += cell("", width=3, cellpadding=0)
            row += cell("", width=3, cellpadding=0, border=1, sides="L", color=COLOURS["line"])
        row += cell(number_text(subject.printed(node, kind), kind), align="left", width=66)
    if node in subject.changed:
        row += cell(text(f"now {figure(node.data)} ", size=12))
    return _add_leaf(scene, subject, node, table([row], padding=3), where)


def add_weight(scene: Scene, subject: Subject, node: Value, **where: str) -> str:
    """Add a leaf that is narrow enough to stand on a link, with its value over its gradient."""
    name = f" {subject.short[node]} "
    if not subject.has_numbers:
        label = table([cell(text(name, size=14, bold=True), height=25)])
        return _add_leaf(scene, subject, node, label, where)
    numbers = [
        cell(number_text(subject.printed(node, kind, 3), kind, 12), align="left", width=54)
        for kind, _ in subject.numbers(node)
    ]
    row = cell(text(name, size=12, bold=True), align="left", width=42) + cell(table(numbers, padding=0))
    if node in subject.changed:
        row += cell(text(f"now {figure(node.data, 3)} ", size=12))
    return _add_leaf(scene, subject, node, table([row], padding=1), where)


def _add_leaf(scene: Scene, subject: Subject, node: Value, label: str, where: Mapping[str, str]) -> str:
    style = ",dashed" if node in subject.changed else ""
    key = scene.shape(label, subject.tip(node, printable(subject.names[node])), **box("leaf", style, **where))
    scene.shape_of[node] = key
    scene.readouts[key] = node, node
    return key


def add_stub(scene: Scene, words: str, **where: str) -> str:
    """Add a box that stands for something hidden, and return its id."""
    label = table([cell(text(f" {words} ", "muted"))], padding=6)
    return scene.shape(label, "", **box("paper", ",dashed", **where))


def add_other_outputs(scene: Scene, subject: Subject, **where: str) -> None:
    """Add the box that counts the roots for which there was no room."""
    if rest := [root for root in subject.roots if root not in scene.shape_of]:
        scene.shape_of.update(
            dict.fromkeys(rest, add_stub(scene, counted(len(rest), "more output"), **where))
        )


def add_other_examples(scene: Scene, subject: Subject, into: str, **where: str) -> None:
    """Add the box that counts the rest of a batch, if there is one, and say so in the notes."""
    if batch := subject.batch:
        key = add_stub(scene, counted(batch.size - 1, "more example"), **where)
        scene.link(key, into, style="dashed")
        scene.batch = batch
        scene.other_examples = key
        shown = set(batch.shown)
        hidden = [node for node in subject.order if node not in shown]
        scene.shape_of.update(dict.fromkeys(hidden, key))
        scene.notes.append(
            f"Example {batch.example + 1} of {batch.size:,}, with {counted(len(hidden), 'node')} hidden."
            + f" {batch.why}" * bool(batch.why)
            + " A parameter's gradient is the whole batch's." * bool(subject.grad)
        )
