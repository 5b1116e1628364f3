"""How one node looks: its name, what it computes, its value and its gradient."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from autograd.engine import Value
from autograd.views.draw.folding import Batch
from autograd.views.draw.scene import COLOURS, Scene, box, cell, table, text
from autograd.views.names.units import Unit
from autograd.views.text.captions import formula
from autograd.views.text.notation import counted, figure, listed, printable


@dataclass
class Subject:
    """What is being drawn. A model has no `order`."""

    order: Sequence[Value]
    names: Mapping[Value, str]
    grad: Callable[[Value], float] | None  # the gradient to show at each node, if there are any
    units: Sequence[Unit] = ()
    batch: Batch | None = None
    changed: Collection[Value] = ()  # leaves edited since they were used
    strays: Sequence[Value] = ()  # nodes whose `.grad` is not the root's gradient

    @property
    def shown(self) -> Sequence[Value]:
        """The nodes, without a batch's other examples."""
        return self.batch.shown if self.batch else self.order

    def operands(self, node: Value) -> Sequence[Value | float]:
        """Return a node's operands, without a batch's other examples."""
        return self.batch.kept if self.batch and node is self.batch.total else node.operands

    def heading(self, node: Value, limit: int = 32) -> str:
        """Return "z = a × b", or just the name of a leaf."""
        name = printable(self.names[node], limit)
        if self.batch and node is self.batch.total:
            return f"{name} = sum over {self.batch.size:,} examples"
        return f"{name} = {formula(node, self.names)}" if node.op else name

    def numbers(self, node: Value) -> list[tuple[str, float]]:
        """Return a node's "value" and, if there are gradients to show, its "grad"."""
        return [("value", node.data), ("grad", self.grad(node))] if self.grad else [("value", node.data)]

    def tip(self, node: Value, name: str = "") -> str:
        """Return a node's tooltip, with every digit."""
        lines = [name or self.heading(node, 1000), *(f"{kind} {x!r}" for kind, x in self.numbers(node))]
        return "\n".join(lines + ["changed since it was used"] * (node in self.changed))

    def legend(self) -> list[tuple[str, str]]:
        """Return the key to the colours of numbers."""
        of = f" of {printable(self.names[self.order[-1]], 32)}" if self.order else ""
        words = ".grad, as it stands" if self.strays else f"gradient{of}"
        return [("● value", "value"), *[(f"● {words}", "grad")] * bool(self.grad)]

    def warnings(self) -> list[str]:
        """Return the sentences that say whose `.grad` is not the root's gradient, and why."""
        if not self.strays:
            return []
        whose = listed([printable(self.names[node], 16) for node in self.strays], 3)
        if any(node.op for node in self.strays):
            why = "It comes from another root's backward pass, an unfinished pass, or an assignment."
        elif any(node.grad for node in self.strays):
            why = "A leaf's .grad adds up every backward pass since it was last zeroed or set."
        else:
            why = "It has been zeroed since the backward pass."
        root = printable(self.names[self.order[-1]], 16)
        return [f"The .grad at {whose} is not the gradient of {root}.", why]


def fold_the_rest(scene: Scene, subject: Subject) -> None:
    """Fold each node that has no shape into the shape of a node that uses it."""
    for node in reversed(subject.shown):
        for x in subject.operands(node):
            if isinstance(x, Value):
                scene.home.setdefault(x, scene.home[node])


def add_card(
    scene: Scene, subject: Subject, node: Value, terms: Sequence[str] = (), heading: str = "", **where: str
) -> str:
    """Add a node's box, with these rows under its heading, and return its id."""
    rows = [
        cell(text(f"  {heading or subject.heading(node)}  ", size=14, bold=True), colspan=2, height=26),
        *terms,
    ]
    for kind, number in subject.numbers(node):
        word = cell(text(f"  {kind} ", "muted", 11), align="right")
        rows.append(
            word + cell(text(figure(number), kind, 14), align="left", width=72 if subject.grad else 56)
        )
    changed = node in subject.changed
    if changed:
        rows.append(cell(text(" changed since use ", "ink", 11), colspan=2))
    fill = "root" if node is subject.order[-1] else "card" if node.op else "leaf"
    look = box(fill, ",dashed" * changed, **where)
    key = scene.shape(table([*rows, cell("", colspan=2, height=4)]), subject.tip(node), **look)
    scene.home[node], scene.readouts[key] = key, (node, node)
    return key


def add_pill(
    scene: Scene, subject: Subject, node: Value, name: str, size: int = 13, digits: int = 4, **where: str
) -> str:
    """Add a leaf on one line, and return its id."""
    changed = node in subject.changed
    width = round(size * (digits * 0.56 + 2.7))
    row = cell(text(f" {printable(name, 32)}", size=size, bold=True), align="left", width=round(size * 3.5))
    row += cell(text(figure(node.data, digits), "value", size), align="left", width=width)
    if subject.grad:  # A rule keeps the two numbers apart, however long the first is.
        row += cell("", width=3, cellpadding=0)
        row += cell("", width=3, cellpadding=0, border=1, sides="L", color=COLOURS["line"])
        row += cell(text(figure(subject.grad(node), digits), "grad", size), align="left", width=width + 4)
    if changed:
        row += cell(text("changed ", size=size - 2))
    label = table([row], padding=3 if size > 12 else 1)
    key = scene.shape(label, subject.tip(node, printable(name)), **box("leaf", ",dashed" * changed, **where))
    scene.home[node], scene.readouts[key] = key, (node, node)
    return key


def add_stub(scene: Scene, words: str, **where: str) -> str:
    """Add a box that stands for something hidden, and return its id."""
    label = table([cell(text(f" {words} ", "muted"))], padding=6)
    return scene.shape(label, "", **box("paper", ",dashed", **where))


def add_other_examples(scene: Scene, subject: Subject, into: str, **where: str) -> None:
    """Add the box that counts the rest of a batch, if there is one, and say so in the notes."""
    if batch := subject.batch:
        key = add_stub(scene, counted(batch.size - 1, "more example"), **where)
        scene.link(key, into, style="dashed")
        shown = set(batch.shown)
        hidden = [node for node in subject.order if node not in shown]
        scene.home.update(dict.fromkeys(hidden, key))
        scene.notes.append(
            f"Example {batch.example + 1} of {batch.size:,}, with {counted(len(hidden), 'node')} hidden."
            + " A parameter's gradient is the whole batch's." * bool(subject.grad)
        )
