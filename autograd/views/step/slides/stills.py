"""A slide's picture. Graphviz draws the end of the pass once, and each still hides what is not known yet."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from autograd.engine import Value
from autograd.views.draw import layout
from autograd.views.draw.scene import COLOURS, Scene
from autograd.views.step.slides.timeline import Timeline
from autograd.views.text.notation import figure

Box = tuple[float, float, float, float]  # left, top, right, bottom

# How much a picture is enlarged. Its smallest type is 12 pt, on a slide that is 960 pt wide.
_READABLE = 0.75  # the least at which the whole picture is shown
_CLOSE_UP = 1.25  # for a part of it
_LARGEST = 2.0
_MARGIN = 10
_LETTER = 0.55  # the width of a letter, as a share of the type's size


class Still(NamedTuple):
    """A picture's shapes, and the labels that Typst sets over them.

    The labels are not left in the SVG, where one letter that the font lacks would change a whole line's font.
    """

    svg: str
    labels: list[dict[str, object]]


class Stills:
    """The picture on each slide, close enough to read."""

    def __init__(self, scene: Scene, timeline: Timeline) -> None:
        self.scene = scene
        self.timeline = timeline
        tips = dict.fromkeys(scene.graphics, "")  # A graphic gets its `data-mark` only if it is listed here.
        self.svg = ElementTree.fromstring(
            layout.finish_svg(layout.render(scene.source(False), "svg"), tips, {})
        )
        for element in self.svg.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.text = element.get("data-words", element.text)  # slides.typ sets its own superscripts.
        self.svg.set("xmlns", "http://www.w3.org/2000/svg")
        del self.svg[0].attrib["transform"]  # The view is chosen in the shapes' own coordinates.
        self.boxes = {key: _extent(group) for key, group in _graphics(self.svg)}
        self.whole = _around(self.boxes.values())
        #: Whether each weight has its numbers in the picture, and not only a line. A readout is a pair:
        #: the node whose value a shape prints, and the node whose gradient it prints.
        self.shows_weights = all((weight, weight) in scene.readouts.values() for weight in scene.weight_links)
        # For each shape and link, the slides from which its value and its gradient show.
        self.known: dict[str, tuple[int, int]] = {}
        for node, key in scene.shape_of.items():
            computed, complete = self.known.get(key, (0, 0))
            computed = max(computed, timeline.computed_on.get(node, 0))
            self.known[key] = computed, max(complete, timeline.complete(node))
        for key, (value_node, grad_node) in scene.readouts.items():
            self.known[key] = timeline.computed_on.get(value_node, 0), timeline.complete(grad_node)
        for (node, _), key in scene.link_of.items():
            self.known[key] = timeline.computed_on[node], timeline.complete(node)

    def reads(self, width: float, height: float) -> bool:
        """Say whether the whole picture can be read in a window of this many points."""
        return _fit(self.whole, width, height) >= _READABLE

    def still(self, now: int, width: float, height: float) -> Still:
        """Return the picture for one slide, in a window of this many points."""
        (nodes, _), edges = self.timeline.slides[now]
        is_backward = now >= self.timeline.turn
        inputs = [step.input for step, _ in edges]
        working = self._shapes([*nodes, *inputs])
        receiving = self._shapes(inputs if is_backward else nodes)
        links = [self.scene.link_of.get((step.node, position)) for step, position in edges]
        working.update(link for link in links if link)
        # These are names in `COLOURS`. The fills of the root and of a leaf serve as the two pale tints.
        colour, tint = ("grad", "root") if is_backward else ("value", "leaf")
        view = self._view(working, width, height)
        left, top, right, bottom = view
        svg = copy.deepcopy(self.svg)
        scale = width / (right - left)
        labels = []
        for key, group in _graphics(svg):
            if key in working:
                _light(group, colour, tint, key in receiving)
            # Part of a name or of a number would be a wrong one, so a shape that runs off the slide has none.
            is_cut = group.get("class") == "node" and not _holds(view, self.boxes[key])
            if is_cut:
                group.set("opacity", "0.4")
            for text in group.findall("text"):
                group.remove(text)
                text.text = self._words(key, text, now)
                if text.text.strip() and not is_cut and _holds(view, _text_extent(text)):
                    labels.append(_label(text, left, top, scale))
        svg.attrib.update(viewBox=f"{left} {top} {right - left} {bottom - top}")
        svg.attrib.update(width=f"{width}pt", height=f"{height}pt")
        return Still(ElementTree.tostring(svg, encoding="unicode"), labels)

    def _shapes(self, nodes: Iterable[Value]) -> set[str]:
        """Return the keys of the shapes that stand for these nodes."""
        return {self.scene.shape_of[node] for node in nodes}

    def _words(self, key: str, text: Element, now: int) -> str:
        """Return what a text says on this slide. A number shows only once it is known."""
        computed, complete = self.known.get(key, (0, 0))
        kind = text.get("data-kind", "")
        shows_from = {"value": computed, "local": computed, "grad": complete, "wrong": complete}
        if now >= shows_from.get(kind, 0):
            return text.text or ""
        if kind != "grad" or now < self.timeline.turn:
            return ""
        pair = self.scene.readouts.get(key)
        so_far = self.timeline.gradient(pair[1], now) if pair else None
        words = "" if so_far is None else f"{figure(so_far, 3)}+"
        return f"{words}…" if len(words) < 8 else "…"  # if it fits its box

    def _view(self, action: set[str], width: float, height: float) -> Box:
        """Return what to show: the whole picture if that can be read, or else the parts keyed in `action`."""
        whole = self.whole
        if self.reads(width, height) or not action:
            wanted = whole
            scale = min(_LARGEST, _fit(whole, width, height))
        else:
            wanted = _around(self.boxes[key] for key in action)
            scale = min(_CLOSE_UP, _fit(wanted, width, height))
        # On each axis, centre on what is wanted, but show no empty space that sliding the view would fill.
        starts = []
        for axis, size in enumerate((width / scale, height / scale)):
            first = whole[axis]
            last = whole[axis + 2] - size
            centred = (wanted[axis] + wanted[axis + 2] - size) / 2
            starts.append(min(max(centred, first), last) if first < last else (first + last) / 2)
        return starts[0], starts[1], starts[0] + width / scale, starts[1] + height / scale


def _light(group: Element, colour: str, tint: str, receives: bool) -> None:
    """Outline a shape or a link in `colour`, and fill it with `tint` if it receives this slide's number."""
    for shape in group:
        if shape.tag == "polygon" and group.get("class") == "edge":
            shape.attrib.update(stroke=COLOURS[colour], fill=COLOURS[colour])
        elif shape.tag in ("path", "ellipse"):
            width = 3 if group.get("class") == "edge" else 2
            shape.attrib.update({"stroke": COLOURS[colour], "stroke-width": str(width)})
            if receives:
                shape.attrib.update({"fill": COLOURS[tint], "stroke-width": "3.5"})


def _label(text: Element, left: float, top: float, scale: float) -> dict[str, object]:
    x, y, size = (float(text.attrib[name]) for name in ("x", "y", "font-size"))
    return {
        "words": text.text,
        "at": [(x - left) * scale, (y - top) * scale],
        "size": size * scale,
        "colour": text.get("fill", COLOURS["ink"]),
        "bold": text.get("font-weight") == "bold",
        "centred": text.get("text-anchor") == "middle",
        "on_link": "paint-order" in text.attrib,
    }


def _graphics(svg: Element) -> list[tuple[str, Element]]:
    return [(group.attrib["data-mark"], group) for group in svg.iter("g") if "data-mark" in group.attrib]


def _extent(group: Element) -> Box:
    """Return the box around a group's text, lines and ellipses."""
    boxes = [_text_extent(text) for text in group.iter("text")]
    for shape in group:
        for x, y in re.findall(r"([-\d.]+),([-\d.]+)", shape.get("d") or shape.get("points") or ""):
            boxes.append((float(x), float(y), float(x), float(y)))
        if shape.tag == "ellipse":
            x, y, across, down = (float(shape.attrib[name]) for name in ("cx", "cy", "rx", "ry"))
            boxes.append((x - across, y - down, x + across, y + down))
    return _around(boxes, margin=0)


def _text_extent(text: Element) -> Box:
    x, y, size = (float(text.attrib[name]) for name in ("x", "y", "font-size"))
    width = _LETTER * size * len((text.text or "").rstrip())
    if text.get("text-anchor") == "middle":
        x -= width / 2
    return x, y - 0.8 * size, x + width, y + 0.2 * size


def _around(boxes: Iterable[Box], margin: float = _MARGIN) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes)
    return min(lefts) - margin, min(tops) - margin, max(rights) + margin, max(bottoms) + margin


def _fit(box: Box, width: float, height: float) -> float:
    """Return the scale at which a box fills a window."""
    left, top, right, bottom = box
    return min(width / (right - left), height / (bottom - top))


def _holds(view: Box, box: Box) -> bool:
    left, top, right, bottom = box
    return view[0] <= left and view[1] <= top and right <= view[2] and bottom <= view[3]
