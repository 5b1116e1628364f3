"""What an audit adds to a picture: the true gradient beside a wrong one, and the first wrong edge."""

from __future__ import annotations

from autograd.engine import Value
from autograd.graphs.traversal import one_root, topological_order
from autograd.views.draw.boxes import Subject
from autograd.views.draw.scene import COLOURS, Scene, cell, number, table, text
from autograd.views.foreign.audit import Audit
from autograd.views.names.units import find_units
from autograd.views.text.notation import figure

_USERS = 2  # of the first wrong node, in a close-up


def whole(audit: Audit, true: bool = False) -> Subject:
    """Return the graph with their gradients. Before their pass it has none, or else the `true` ones."""
    held: dict[Value, float] = {twin: twin.held for twin in audit.order}
    grad = held.__getitem__ if audit.has_run else audit.true.__getitem__ if true else None
    return Subject(audit.order, audit.names, grad, find_units(audit.order), notation=audit.notation)


def close_up(audit: Audit) -> Subject | None:
    """Return the part of the graph that ends at the first wrong edge, or at the first doubtful node."""
    users = list(dict.fromkeys(edge.node for edge in audit.edges))
    if not (ends := users[:_USERS] or audit.wrong[:1] or audit.doubtful[:1]):
        return None
    order = topological_order(one_root(ends))[:-1]
    return Subject(order, audit.names, whole(audit).grad, outputs=ends)


def mark(scene: Scene, audit: Audit) -> Scene:
    """Mark the wrong and the unchecked, and return the scene."""
    wrong, unchecked = set(audit.wrong), set(audit.unchecked)
    for key, (node, _) in scene.readouts.items() if scene.level == "ops" else ():
        shape, lines = scene.marks[key], []
        if node in wrong:
            lines.append(number(f"  should be {audit.figures(node)[1]}  ", "wrong", 13, bold=True))  # type: ignore[arg-type]
            shape.attributes.update(color=COLOURS["wrong"], penwidth="2.4" if node is audit.first else "1.2")
        if node in unchecked and audit.has_run:
            lines.append(text(" grad not checked ", "muted", 11))
        if getattr(node, "doubt", ""):
            lines.append(text(" op not checked ", "ink", 12, bold=True))
            shape.attributes["style"] += ",dashed"
        if lines:
            label = (
                shape.label.replace(number("NaN", "grad", 14), number("?", "grad", 14))
                if not audit.has_run
                else shape.label
            )
            rows = [cell(label), *(cell(line, height=18) for line in lines), cell("", height=4)]
            scene.marks[key] = shape._replace(label=table(rows, padding=0))

    for (node, _), key in scene.link_of.items():
        link = scene.marks[key]
        if getattr(node, "doubt", "") and link.tip.endswith("nan"):
            scene.marks[key] = link._replace(label=number(" × ? ", "local", 12), tip="not checked")
            link.attributes["style"] = "dashed"
    for edge in audit.edges:
        if key := scene.link_of.get((edge.node, edge.place), ""):
            link = scene.marks[key]
            should = number(f" should pass {figure(edge.passes)} ", "wrong", 12, bold=True)
            scene.marks[key] = link._replace(label=table([cell(link.label), cell(should)], padding=1))
            link.attributes.update(color=COLOURS["wrong"], penwidth="2.4")

    yours = (f"● your .{audit.attribute}", "grad")
    scene.legend = [
        yours if colour == "grad" and audit.has_run else (words, colour) for words, colour in scene.legend
    ]
    return scene
