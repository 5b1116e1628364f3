"""The shape for one node of a `Subject`, and the dashed stubs that stand for hidden nodes.

Each function adds its shape to a `Scene`. All three levels of detail use them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from autograd.engine import Value
from autograd.views.draw.scene import COLOURS, Scene, box, cell, number_text, table, text
from autograd.views.draw.subject import Subject, plain_targets
from autograd.views.text.notation import counted, figure, listed, printable


def fill_of(is_root: bool, is_computed: bool) -> str:
    """Return the name of a shape's colour."""
    if is_root:
        return "root"
    return "card" if is_computed else "leaf"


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
    """Add a node's box, with these rows under its heading, and return its id.

    Here and below, `where` holds Graphviz's attributes for the shape, such as its `pos`.
    """
    rows = [
        cell(text(f"  {heading or subject.heading(node)}  ", size=14, bold=True), colspan=2, height=26),
        *terms,
    ]
    targets = plain_targets(node)
    if targets:
        wanted = [
            f"{figure(y)} for {subject.short[z] if isinstance(z, Value) else figure(z)}"
            for z, y in zip(node.operands, targets)
            if y
        ]
        rows.append(cell(text(f"  target {listed(wanted, 3) if wanted else 0}  ", "muted"), colspan=2))
    for kind, _ in subject.numbers(node):
        word = cell(text(f"  {kind} ", "muted", 12), align="right")
        number = number_text(subject.printed(node, kind), kind, 14)
        rows.append(word + cell(number, align="left", width=72 if subject.grad else 56))
    changed = node in subject.changed
    if changed:
        rows.append(cell(text(f" now {figure(node.data)} ", "ink", 12), colspan=2))
    look = box(fill_of(node in subject.roots, node.op is not None), dashed=changed, **where)
    if len(rows) > 1:
        rows.append(cell("", colspan=2, height=4))
    key = scene.shape(table(rows), subject.tip(node), **look)
    scene.shape_of[node] = key
    scene.readouts[key] = node, node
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
    look = box("leaf", dashed=node in subject.changed, **where)
    key = scene.shape(label, subject.tip(node, printable(subject.names[node])), **look)
    scene.shape_of[node] = key
    scene.readouts[key] = node, node
    return key


def add_stub(scene: Scene, words: str, **where: str) -> str:
    """Add a box that stands for something hidden, and return its id."""
    label = table([cell(text(f" {words} ", "muted"))], padding=6)
    return scene.shape(label, "", **box("paper", dashed=True, **where))


def add_other_outputs(scene: Scene, subject: Subject, **where: str) -> None:
    """Add the box that counts the roots for which there was no room."""
    rest = [root for root in subject.roots if root not in scene.shape_of]
    if rest:
        stub = add_stub(scene, counted(len(rest), "more output"), **where)
        scene.shape_of.update(dict.fromkeys(rest, stub))


def add_other_examples(scene: Scene, subject: Subject, into: str, **where: str) -> None:
    """Add the box that counts the rest of a batch, if there is one, and say so in the notes."""
    batch = subject.batch
    if not batch:
        return
    key = add_stub(scene, counted(batch.size - 1, "more example"), **where)
    scene.link(key, into, style="dashed")
    scene.batch = batch
    scene.other_examples = key
    shown = set(batch.shown)
    hidden = [node for node in subject.order if node not in shown]
    scene.shape_of.update(dict.fromkeys(hidden, key))
    note = f"Example {batch.example + 1} of {batch.size:,}, with {counted(len(hidden), 'node')} hidden."
    if batch.why:
        note += f" {batch.why}"
    if subject.grad:
        note += " A parameter's gradient is the whole batch's."
    scene.notes.append(note)
