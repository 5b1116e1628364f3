"""What an audit adds to a picture: the true gradient beside a wrong one, and the first wrong edge."""

from __future__ import annotations

import math

from autograd.engine import Value
from autograd.graphs.traversal import one_root, topological_order
from autograd.views.draw.scene import COLOURS, Scene, cell, number_text, table, text
from autograd.views.draw.subject import Subject
from autograd.views.names.units import find_units
from autograd.views.text.audit_report import AuditReport
from autograd.views.text.notation import figure

_USERS = 2  # how many of the nodes that use the first wrong node a close-up shows


def whole(audit: AuditReport, true: bool = False) -> Subject:
    """Return the graph with the learner's gradients.

    Before the learner's backward pass it has no gradients, or the true ones if `true` is set.
    """
    subject = Subject(audit.order, audit.names, None, find_units(audit.order), notation=audit.notation)
    if audit.has_run:
        held: dict[Value, float] = {node: node.held for node in audit.order}
        subject.grad = held.__getitem__
    elif true:
        subject.grad = audit.true.__getitem__
        subject.unknown_grads = set(audit.unchecked)
    return subject


def close_up(audit: AuditReport) -> Subject | None:
    """Return the part of the graph that ends at the first wrong edge, or else at the first unknown op."""
    users = list(dict.fromkeys(edge.node for edge in audit.edges))
    ends = users[:_USERS] or audit.wrong[:1] or audit.unknown[:1]
    if not ends:
        return None
    order = topological_order(one_root(ends))[:-1]  # without the node that joins them
    return Subject(order, audit.names, whole(audit).grad, outputs=ends)


def add_findings(scene: Scene, audit: AuditReport) -> Scene:
    """Mark the wrong and the unchecked, and return the scene."""
    if scene.level == "ops":
        _mark_boxes(scene, audit)
        _mark_unknown_edges(scene, audit)
    _mark_wrong_edges(scene, audit)
    if audit.has_run:
        scene.legend = [
            (f"● your .{audit.attribute}" if kind == "grad" else words, kind) for words, kind in scene.legend
        ]
    return scene


def _mark_boxes(scene: Scene, audit: AuditReport) -> None:
    corrections: dict[Value, str] = {node: audit.figures(node)[1] for node in audit.wrong}
    unchecked = set(audit.unchecked)
    unknown = set(audit.unknown)
    for key, (node, _) in scene.readouts.items():
        shape = scene.graphics[key]
        lines = []
        if node in corrections:
            lines.append(number_text(f"  should be {corrections[node]}  ", "wrong", 13, bold=True))
            shape.attributes.update(color=COLOURS["wrong"], penwidth="2.4" if node is audit.first else "1.2")
        if node in unchecked and audit.has_run:
            lines.append(text(" grad not checked ", "muted", 11))
        if node in unknown:
            lines.append(text(" op not checked ", "ink", 12, bold=True))
            shape.attributes["style"] += ",dashed"
        if lines:
            rows = [cell(shape.label), *(cell(line, height=18) for line in lines), cell("", height=4)]
            scene.graphics[key] = shape._replace(label=table(rows, padding=0))


def _mark_unknown_edges(scene: Scene, audit: AuditReport) -> None:
    for node in audit.unknown:
        for edge in audit.edges_of(node):
            key = scene.link_of.get((node, edge.place))
            if key and math.isnan(edge.local):
                link = scene.graphics[key]
                link.attributes["style"] = "dashed"
                scene.graphics[key] = link._replace(
                    label=number_text(" × ? ", "local", 12), tip="not checked"
                )


def _mark_wrong_edges(scene: Scene, audit: AuditReport) -> None:
    for edge in audit.edges:
        key = scene.link_of.get((edge.node, edge.place))
        if key:
            link = scene.graphics[key]
            should = number_text(f" should pass {figure(edge.passes)} ", "wrong", 12, bold=True)
            scene.graphics[key] = link._replace(label=table([cell(link.label), cell(should)], padding=1))
            link.attributes.update(color=COLOURS["wrong"], penwidth="2.4")
