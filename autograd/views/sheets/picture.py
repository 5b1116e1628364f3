"""A sheet's picture: `draw`'s scene in black and grey, with a blank for each number that is to be found.

It is laid out with tokens in place of its numbers, so a class's sheets and keys share one run of Graphviz.
"""

from __future__ import annotations

from functools import lru_cache
from xml.etree import ElementTree

from autograd.engine import Value
from autograd.views.draw import layout
from autograd.views.draw.boxes import add_weight
from autograd.views.draw.drawing import graph_scene
from autograd.views.draw.op_scene import op_scene
from autograd.views.draw.pinning import at
from autograd.views.draw.scene import COLOURS, Scene
from autograd.views.draw.subject import Subject
from autograd.views.sheets.document import Figure
from autograd.views.sheets.exercise import MAX_NODES, Exercise
from autograd.views.text.notation import figure

# The room on a page, in points.
_WIDTH = 480
_HEIGHT = 500
_LARGEST_SCALE = 0.75  # A small picture does not grow to fill that room.
_LONGEST_ROW = 7  # nodes that still read, side by side
_FONT = "'Libertinus Serif', 'Linux Libertine', 'Times New Roman', Times, serif"
_ENLARGED = 1.22  # This font is narrower than the one that the layout allows for.
_GREYS = {"paper": "#ffffff", "card": "#ffffff", "root": "#ffffff", "leaf": "#eeeeee", "line": "#555555"}
_INKS = {colour: _GREYS.get(name, "#000000") for name, colour in COLOURS.items()}


class _Tokens(Subject):
    """A graph whose numbers are drawn as tokens: v0003 for node 3's value, and g0003 for its gradient."""

    def printed(self, node: Value, kind: str, digits: int = 4) -> str:
        return f"{kind[0]}{self.order.index(node):04}"

    def heading(self, node: Value, whole: bool = False) -> str:
        # In a network a name is enough, unless an operand is a plain number, such as a loss's target.
        # Only the formula shows that.
        is_brief = self.units and len(node.inputs) == len(node.operands)
        return self.short[node] if is_brief else super().heading(node, whole)


def picture(exercise: Exercise, solved: bool) -> Figure:
    """Return the picture for a sheet, or with every number in it for a key."""
    numbers = {}
    for k, node in enumerate(exercise.record.order):
        is_given = solved or not node.op
        is_root = node is exercise.record.root
        numbers[f"v{k:04}"] = figure(exercise.record.numbers[node]) if is_given else "______"
        numbers[f"g{k:04}"] = figure(exercise.record.grads[node]) if solved or is_root else "______"
    root = ElementTree.fromstring(_laid_out(_scene(exercise).source(caption=False)))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag == "text":
            if element.get("data-kind") in ("value", "grad"):
                element.text = numbers.get(element.text or "", element.text)
            if len(element.text or "") < 10:  # Longer text has no room to spare.
                element.set("font-size", f"{float(element.attrib['font-size']) * _ENLARGED:.1f}")
    root.attrib.update({"xmlns": "http://www.w3.org/2000/svg", "font-family": _FONT})
    width, height = map(float, root.attrib["viewBox"].split()[2:])
    scale = min(_LARGEST_SCALE, _WIDTH / width, _HEIGHT / height)
    return Figure(ElementTree.tostring(root, encoding="unicode"), width * scale, height * scale)


def _scene(exercise: Exercise) -> Scene:
    """Return the picture with tokens for its numbers: of units for a network, and otherwise of ops."""
    grad = None if exercise.units else exercise.record.grads.__getitem__
    subject = _Tokens(
        exercise.record.order, exercise.names, grad, exercise.units, notation=exercise.record.notation
    )
    subject.changed = {}  # The weights may have moved on since the sheet was made.
    if exercise.units:
        scene = graph_scene(subject, "units")
        _add_targets(scene, subject)
    else:
        depth: dict[Value, int] = {}
        for node in exercise.record.order:
            depth[node] = 1 + max(map(depth.__getitem__, node.inputs), default=0)
        direction = "down" if depth[exercise.record.root] > _LONGEST_ROW else "right"
        scene = op_scene(subject, MAX_NODES**2, (), direction)  # With such a limit, nothing is folded away.
    for key, graphic in scene.graphics.items():
        if graphic.ends:  # A link's label and look would give away its local derivative.
            for name in "headlabel", "color", "penwidth", "style", "arrowhead":
                graphic.attributes.pop(name, None)
            scene.graphics[key] = graphic._replace(label="")
    return scene


def _add_targets(scene: Scene, subject: Subject) -> None:
    """Draw the leaves that a network's picture folds into its loss."""
    (root,) = subject.roots
    box = scene.shape_of[root]
    x, y = map(float, scene.graphics[box].attributes["pos"].rstrip("!").split(","))
    parameters = {p for unit in subject.units for p in (*unit.weights, unit.bias)}
    folded = [n for n in subject.order if not n.op and scene.shape_of[n] == box and n not in parameters]
    for k, leaf in enumerate(folded):
        below = 70 + 26 * k  # points, in a column under the loss
        key = add_weight(scene, subject, leaf, pos=at(x, below - y))  # Graphviz's y runs up, and `at`'s down.
        if not k:
            scene.link(key, box)


@lru_cache(maxsize=8)
def _laid_out(source: str) -> str:
    return layout.finish_svg(layout.render(source, "svg"), tips={}, recolour=_INKS)
