"""What the pictures of units and of layers share: fixed positions, and whatever follows the network."""

from __future__ import annotations

from collections.abc import Callable, Collection

from autograd.engine import Value
from autograd.views.draw.boxes import Subject, add_card, add_other_examples, add_other_outputs, fold_the_rest
from autograd.views.draw.scene import Scene

PINNED = {"layout": "neato", "inputscale": "72", "splines": "line", "outputorder": "edgesfirst"}
_MOST_CARDS = 10


def at(x: float, y: float) -> str:
    """Return a position in points, with y running down."""
    return f"{x:.1f},{-y:.1f}!"


def add_loss(scene: Scene, subject: Subject, spot: Callable[[int, int], tuple[float, float]]) -> None:
    """Add boxes for what follows the network: a batch's one example's loss, and the roots.

    `spot(k, n)` is where box k of n goes.
    """
    term = subject.batch.kept[:1] if subject.batch else []
    cards = [node for node in dict.fromkeys([*term, *subject.roots]) if node not in scene.home][:_MOST_CARDS]
    for k, node in enumerate(cards):
        # A formula helps only if its operands are in the picture.
        plain = all(input in scene.home for input in subject.operands(node) if isinstance(input, Value))
        heading = subject.heading(node) if plain else subject.short[node]
        if subject.batch and node not in subject.roots:
            heading = f"example {subject.batch.example + 1}: {subject.short[node]}"
        add_card(scene, subject, node, heading=heading, pos=at(*spot(k, len(cards))))
    add_other_outputs(scene, subject, pos=at(*spot(len(cards), len(cards))))
    if subject.batch:
        x, y = spot(max(len(cards) - 1, 0), len(cards))
        add_other_examples(scene, subject, scene.home[subject.order[-1]], pos=at(x, y + 110))


def link_the_rest(
    scene: Scene, subject: Subject, parameters: Collection[Value], within: Collection[Value]
) -> None:
    """Fold the nodes that are left into their users' shapes, and link the shapes that they connect.

    No link is added out of the `parameters`, or into the nodes `within` a softmax.
    """
    home = scene.home
    fold_the_rest(scene, subject)
    links = {scene.joins(key): key for key, mark in scene.marks.items() if mark.ends}
    for node in subject.shown:
        head, real = home[node], subject.batch is None or node is not subject.batch.total
        for i, x in enumerate(() if node in within else subject.operands(node)):
            if not isinstance(x, Value) or home[x] == head:
                continue
            if x in parameters:  # A regulariser uses a weight too, but not along its link.
                if key := scene.weight_links.get(x, {}).get(head):
                    scene.link_of[node, i] = key
                continue
            if (ends := (home[x], head)) not in links:
                links[ends] = scene.link(*ends)
            if real:
                scene.link_of[node, i] = links[ends]
