"""Keeping the edges of an SVG from striking through their labels, which Graphviz sometimes lets them do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from autograd.views.draw.scene import COLOURS

_HALO = {"stroke": COLOURS["paper"], "stroke-width": "5", "stroke-linejoin": "round", "paint-order": "stroke"}
_CELL = 4  # points
_LETTER = 6.5  # its width, in points


def clear_labels(graph: Element) -> None:
    """Give each edge's label a rim of paper, and draw it after any other edge that crosses it."""
    places = [k for k, group in enumerate(graph) if group.get("class") == "edge"]
    edges = [graph[k] for k in places]
    labels: dict[tuple[float, float], Element] = {}  # the edge whose label covers each cell
    for edge in edges:
        for label in edge.iter("text"):
            label.attrib.update(_HALO)
            x, y, width = float(label.attrib["x"]), float(label.attrib["y"]), _LETTER * len(label.text or "")
            for across in range(0, round(width), _CELL):
                labels.update({((x + across) // _CELL, (y - up) // _CELL): edge for up in (1, 5, 9)})
    crossed: dict[Element, set[Element]] = {edge: set() for edge in edges}
    for edge in edges if labels else ():
        for point in _points(edge):
            if (other := labels.get((point.real // _CELL, point.imag // _CELL), edge)) is not edge:
                crossed[other].add(edge)
    edges.sort(key=lambda edge: (bool(crossed[edge]), any(crossed[other] for other in crossed[edge])))
    for k, edge in zip(places, edges):
        graph[k] = edge


def _points(edge: Element) -> Iterator[complex]:
    """Yield points along an edge, which is a run of cubic Bézier curves."""
    for path in edge.iter("path"):
        knots = [complex(float(x), float(y)) for x, y in re.findall(r"([-\d.]+),([-\d.]+)", path.attrib["d"])]
        for a, b, c, d in zip(knots[::3], knots[1::3], knots[2::3], knots[3::3]):
            count = 1 + int(abs(d - a) / _CELL)
            for t in (k / count for k in range(count)):
                yield a * (1 - t) ** 3 + 3 * (1 - t) * t * (b * (1 - t) + c * t) + d * t**3
