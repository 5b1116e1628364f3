"""What the pictures of units and of layers share: fixed positions, and whatever follows the network."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from autograd.engine import Value
from autograd.views.draw.boxes import add_card, add_other_examples, add_other_outputs, fold_the_rest
from autograd.views.draw.scene import Scene
from autograd.views.draw.subject import Subject

#: With these attributes, Graphviz leaves each shape where `at` puts it.
PINNED = {"layout": "neato", "inputscale": "72", "splines": "line", "outputorder": "edgesfirst"}
_MOST_CARDS = 10


def at(x: float, y: float) -> str:
    """Return a position in points, with y running down."""
    return f"{x:.1f},{-y:.1f}!"


def loss_headings(scene: Scene, subject: Subject) -> dict[Value, str]:
    """Return headings for what follows the network: one example's loss in a batch, and the roots."""
    term = subject.batch.kept[:1] if subject.batch else []
    nodes = [node for node in dict.fromkeys([*term, *subject.roots]) if node not in scene.shape_of]
    headings: dict[Value, str] = {}
    for node in nodes[:_MOST_CARDS]:
        inputs = [x for x in subject.operands(node) if isinstance(x, Value)]
        if subject.batch and node not in subject.roots:
            headings[node] = f"example {subject.batch.example + 1}: {subject.short[node]}"
        elif all(x in scene.shape_of or x in headings for x in inputs):
            headings[node] = subject.heading(node)
        else:  # A formula helps only if its operands are in the picture.
            headings[node] = subject.short[node]
    return headings


def add_loss(
    scene: Scene, subject: Subject, headings: Mapping[Value, str], spot: Callable[[int], tuple[float, float]]
) -> None:
    """Add a box for each of `loss_headings`. `spot(k)` is where box k goes."""
    for k, (node, heading) in enumerate(headings.items()):
        add_card(scene, subject, node, heading=heading, pos=at(*spot(k)))
    add_other_outputs(scene, subject, pos=at(*spot(len(headings))))
    if subject.batch:
        x, y = spot(max(len(headings) - 1, 0))
        add_other_examples(scene, subject, scene.shape_of[subject.order[-1]], pos=at(x, y + 110))


def link_the_rest(
    scene: Scene, subject: Subject, parameters: Collection[Value], within: Collection[Value]
) -> None:
    """Fold the nodes that are left into their users' shapes, and link the shapes that they connect.

    No link is added out of the `parameters`, or into the nodes `within` a softmax.
    """
    shape_of = scene.shape_of
    fold_the_rest(scene, subject)
    links = {scene.joins(key): key for key, graphic in scene.graphics.items() if graphic.ends}
    for node in subject.shown:
        if node in within:
            continue
        head = shape_of[node]
        # A batch's total is drawn with other operands than its own, so its links stand for no one edge.
        is_batch_total = subject.batch is not None and node is subject.batch.total
        for i, x in enumerate(subject.operands(node)):
            if not isinstance(x, Value) or shape_of[x] == head:
                continue
            if x in parameters:  # A regulariser uses a weight too, but not along its link.
                weight_links = scene.weight_links.get(x, {})
                if head in weight_links:
                    scene.link_of[node, i] = weight_links[head]
                continue
            ends = shape_of[x], head
            if ends not in links:
                links[ends] = scene.link(*ends)
            if not is_batch_total:
                scene.link_of[node, i] = links[ends]
