"""A network as on the slides: one circle for each unit, and a line for each weight.

Columns and straight lines need no search for a layout, so every position is worked out here.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from autograd.engine import Value
from autograd.views.draw.boxes import add_stub, add_weight, fill_of
from autograd.views.draw.pinning import PINNED, add_loss, at, link_the_rest, loss_headings
from autograd.views.draw.scene import COLOURS, Scene, cell, number_text, table, text
from autograd.views.draw.subject import Subject
from autograd.views.draw.wiring import Circle, Column
from autograd.views.text.notation import counted, figure, printable

WIDEST = 16  # the most circles in a column
_MOST_LINKS = 3000
_MOST_COLUMNS = 120
# Weights are written on their links if no two columns have more links than this, and no column more circles.
_MOST_LABELLED_LINKS = 24
_MOST_LABELLED_CIRCLES = 8
_LETTER = 7.5  # the width of a letter in a name, in points


class _Sizes(NamedTuple):
    """The room that the shapes take, in points."""

    diameter: int  # of a circle
    label_width: int  # of a weight's label, with the space around it
    label_height: int


def _sizes(subject: Subject) -> _Sizes:
    if not subject.has_numbers:
        return _Sizes(46, 60, 30)
    if subject.grad:
        return _Sizes(76 if subject.order else 46, 110, 36)
    return _Sizes(60 if subject.order else 46, 110, 25)


def unit_scene(subject: Subject, columns: Sequence[Column]) -> Scene:
    """Return a circle for each unit, with the weights on the links."""
    if len(columns) > _MOST_COLUMNS:
        raise ValueError(
            f"{len(columns)} columns of units are too many to draw; the limit is {_MOST_COLUMNS}. "
            "Use level='layers'."
        )
    scene = Scene("units", dict(PINNED))
    most = min(WIDEST, math.isqrt(_MOST_LINKS // len(columns)))
    # A layer's further inputs stand under the units that feed it.
    stacks = [a.circles + b.extras for a, b in pairwise(columns)] + [columns[-1].circles]
    # Of a stack that is too tall, a few circles are kept, and a stub under them counts the rest.
    kept = [stack if len(stack) <= most else stack[: min(most, 10)] for stack in stacks]
    slots = [len(circles) if circles is stack else len(circles) + 1 for circles, stack in zip(kept, stacks)]
    # Between two columns, labels stand near the larger, where each circle has this many links.
    fans = [min(len(a), len(b)) for a, b in pairwise(kept)]
    has_few_links = all(len(a) * len(b) <= _MOST_LABELLED_LINKS for a, b in pairwise(kept))
    labelled = has_few_links and max(map(len, kept)) <= _MOST_LABELLED_CIRCLES

    # These lengths are in points. Names that are longer than usual widen their circles and labels.
    diameter, label_width, label_height = _sizes(subject)
    gap = diameter + 10.0  # between the centres of a column's circles
    if labelled:  # There must be room for a bias, and for the labels of one circle's links.
        gap = max(diameter + label_height + 16, label_height * (max(fans, default=0) + 1))
    top = -(max(slots) - 1) / 2 * gap - diameter / 2 - 18  # where the columns' titles go
    widths = [max(diameter, *(10 * len(circle.name) + 10 for circle in circles)) for circles in kept]
    weights = [w for circles in kept for circle in circles for w in circle.weights] if labelled else []
    label_width += 7 * max([0, *(len(subject.short[w]) - 6 for w in weights)])
    if subject.changed:
        label_width += 70  # for "now 0.123"

    where: dict[Circle, tuple[str, float, float]] = {}
    x = 0.0
    for k, (column, circles) in enumerate(zip(columns, kept)):
        has_labels = labelled and column.use == 1  # Shared weights are written once.
        if k:
            if has_labels:
                # Labels stand 1 / (fan + 1) of the way along the links, where they are evenly spread.
                x += label_width * max(fans[k - 1] + 1, 2.3)  # With one link, leave room beside its label.
            else:
                x += max(190, 0.22 * gap * max(slots))  # Tall columns stand further apart.
            x += widths[k - 1] + widths[k] - 2 * diameter
        use = f"use {column.use}" if column.uses > 1 else ""
        title = " · ".join(filter(None, [column.title, column.activation, use]))
        scene.shape(text(title, "muted", 14 if labelled or use else 18), pos=at(x, top))
        ys = [(j - (slots[k] - 1) / 2) * gap for j in range(slots[k])]
        for circle, y in zip(circles, ys):
            key = _add_circle(scene, subject, circle, widths[k], diameter, at(x, y))
            where[circle] = key, x, y
            if circle.original in where:
                scene.originals[key] = where[circle.original][0]
            if has_labels and circle.bias is not None:
                _add_weight(scene, subject, circle.bias, x, y + (diameter + label_height) / 2 + 2)
        hidden = stacks[k][len(circles) :]
        if hidden:
            stub = add_stub(scene, f"{len(hidden):,} more", pos=at(x, ys[-1]))
            for circle in hidden:
                _note_shape(scene, circle, stub)
        if column.layer:
            along = 0.0
            if k:
                along = min(1 / (fans[k - 1] + 1), 0.46)  # always a little short of half way
                if len(circles) >= len(kept[k - 1]):
                    along = 1 - along
            _add_weights(scene, subject, circles, where, along if has_labels else None)
        for node in column.within:
            scene.shape_of.setdefault(node, where[circles[0]][0])
    headings = loss_headings(scene, subject)
    box_width = max([130, *(_LETTER * len(heading) + 20 for heading in headings.values())])
    x += widths[-1] / 2 + 34 + box_width / 2
    add_loss(scene, subject, headings, lambda k: (x, 110 * k - 55 * (len(headings) - 1)))
    parameters = {p for c in columns for circle in c.circles for p in circle.parameters}
    link_the_rest(scene, subject, parameters, {node for column in columns for node in column.within})
    _add_caption(scene, subject, columns, hidden=sum(map(len, stacks)) - sum(map(len, kept)))
    return scene


def _add_caption(scene: Scene, subject: Subject, columns: Sequence[Column], hidden: int) -> None:
    """Add the legend, and notes on what is left out. `hidden` is how many circles are."""
    if subject.has_numbers:
        scene.legend = [*subject.legend(), ("━ positive weight", "plus"), ("━ negative weight", "minus")]
    if subject.order and subject.grad:
        symbol = subject.symbols.letter
        scene.legend.insert(2, (f"{symbol('delta')}: the gradient at a unit's {symbol('z')}", "grad"))
    if scene.originals:
        scene.notes.append("A dotted circle repeats an earlier one, whose links would skip a column.")
    if any(column.uses > 1 for column in columns):
        scene.notes.append("A layer's uses share one set of weights, whose gradients add up over them all.")
    if hidden:
        scene.notes.append(f"{hidden:,} more units and inputs are hidden, with their weights.")
    drawn = {node for pair in scene.readouts.values() for node in pair}
    folded = sum(node.op is not None and node not in drawn for node in subject.shown)
    if folded:
        scene.notes.append(f"Folded into the shapes that they lead to: {counted(folded, 'more op')}.")


def _add_circle(scene: Scene, subject: Subject, circle: Circle, width: float, height: float, pos: str) -> str:
    lines = [text(circle.name, size=15, bold=True)]
    tip = printable(circle.name)
    out = circle.out
    if isinstance(out, Value):
        signal = out if circle.z is None else circle.z  # the node whose gradient is shown
        if subject.has_numbers:
            lines.append(number_text(subject.printed(out, "value", 3), "value"))
        if subject.grad:
            delta = "" if circle.z is None else f"{subject.symbols.letter('delta')} "
            lines.append(number_text(delta + subject.printed(signal, "grad", 3), "grad", 12))
        tip = "\n".join(map(subject.tip, dict.fromkeys([out, signal])))
    elif out is not None and subject.has_numbers:
        lines.append(text(figure(out, 3), "muted"))
    if circle.bias is not None:
        tip += "\n" + subject.tip(circle.bias)
    is_root = isinstance(out, Value) and out in subject.roots
    style = "filled"
    if circle.original:
        style += ",dotted"
    elif isinstance(out, Value) and out in subject.changed:
        style += ",dashed"
    look = {
        "shape": "ellipse",
        "fixedsize": "shape",
        "pos": pos,
        "width": f"{width / 72:.3f}",  # in inches
        "height": f"{height / 72:.3f}",
        "style": style,
        "fillcolor": COLOURS[fill_of(is_root, bool(circle.parameters))],
        "color": COLOURS["muted"],
    }
    key = scene.shape(table(map(cell, lines), padding=0), tip, **look)
    _note_shape(scene, circle, key)
    if isinstance(out, Value):
        scene.readouts[key] = out, signal
    return key


def _note_shape(scene: Scene, circle: Circle, key: str) -> None:
    """Note that a circle's nodes and parameters are drawn in this shape."""
    for node in circle.nodes:
        scene.shape_of.setdefault(node, key)


def _add_weight(scene: Scene, subject: Subject, weight: Value, x: float, y: float) -> None:
    add_weight(scene, subject, weight, pos=at(x, y), penwidth="0.6")


def _add_weights(
    scene: Scene,
    subject: Subject,
    units: Sequence[Circle],
    where: dict[Circle, tuple[str, float, float]],
    along: float | None,
) -> None:
    """Link each unit to its sources, and write the weights this far `along` the links."""
    sizes = (abs(subject.value(w)) for unit in units for w in unit.weights)
    largest = max(filter(math.isfinite, sizes), default=0) or 1
    for unit in units:
        head, x1, y1 = where[unit]
        for w, source in zip(unit.weights, unit.sources):
            if source not in where:
                continue
            tail, x0, y0 = where[source]
            strength = min(1, abs(subject.value(w)) / largest)
            look = {"arrowhead": "none"} if along is None else {"arrowsize": "0.6"}
            if subject.has_numbers:
                thickness = 0.3 + 2.2 * strength**2 if along is None else 1 + 2.2 * strength
                look["penwidth"] = f"{thickness:.2f}"
                look["color"] = COLOURS["minus" if subject.value(w) < 0 else "plus"]
            if along is not None:
                _add_weight(scene, subject, w, x0 + along * (x1 - x0), y0 + along * (y1 - y0))
            scene.weight_links.setdefault(w, {})[head] = scene.link(tail, head, "", subject.tip(w), **look)
