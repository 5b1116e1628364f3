"""A network as on the slides: one circle for each unit, or one box for each layer.

Columns and straight lines need no search for a layout, so every position is worked out here.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from autograd.engine import Value
from autograd.views.draw.boxes import Subject, add_card, add_other_examples, add_pill, add_stub, fold_the_rest
from autograd.views.draw.scene import COLOURS, Scene, box, cell, table, text
from autograd.views.draw.wiring import Circle, Column
from autograd.views.text.notation import counted, figure, printable

WIDEST = 16  # the most circles in a column
_MOST_LINKS = 3000
_MOST_BOXES = 60
_PINNED = {"layout": "neato", "inputscale": "72", "splines": "line", "outputorder": "edgesfirst"}


def _at(x: float, y: float) -> str:
    return f"{x:.1f},{-y:.1f}!"


def unit_scene(subject: Subject, columns: Sequence[Column]) -> Scene:
    """Return a circle for each unit, with the weights on the links."""
    if len(columns) > 2 * _MOST_BOXES:
        raise ValueError(
            f"{len(columns)} columns of units are too many to draw; the limit is {2 * _MOST_BOXES}. "
            "Use level='layers'."
        )
    scene = Scene("units", _PINNED)
    most = min(WIDEST, math.isqrt(_MOST_LINKS // len(columns)))
    kept = [c.circles if len(c.circles) <= most else c.circles[: min(most, 10)] for c in columns]
    fans = [min(len(a), len(b)) for a, b in pairwise(kept)]
    written = all(len(a) * len(b) <= 24 for a, b in pairwise(kept)) and max(map(len, kept)) <= 8
    diameter = 76 if subject.order and subject.grad else 60 if subject.order else 46
    gap = diameter + 10.0
    if written:
        gap = max(diameter + 44, 25 * (max(fans, default=0) + 1), 4.6 * diameter / max(map(len, kept)))
    slots = [len(circles) + (circles is not c.circles) for circles, c in zip(kept, columns)]
    top = -(max(slots) - 1) / 2 * gap - diameter / 2 - 26
    reach = 178 if subject.grad else 116  # from a circle's centre to a weight's

    where: dict[Circle, tuple[str, float, float]] = {}
    x = 0.0
    for k, (column, circles) in enumerate(zip(columns, kept)):
        if k:
            x += max(reach * (fans[k - 1] + 1), 2.2 * reach) if written else max(190, 0.22 * gap * max(slots))
        title = " · ".join(filter(None, [column.title, column.activation]))
        scene.shape(text(title, "muted", 14 if written else 18), pos=_at(x, top))
        ys = [(j - (slots[k] - 1) / 2) * gap for j in range(slots[k])]
        for circle, y in zip(circles, ys):
            where[circle] = _add_circle(scene, subject, circle, diameter, _at(x, y)), x, y
            if written and circle.bias is not None:
                _add_weight(scene, subject, circle.bias, x, y + diameter / 2 + 14)
        if hidden := column.circles[len(circles) :]:
            stub = add_stub(scene, f"{len(hidden):,} more", pos=_at(x, ys[-1]))
            for circle in hidden:
                _house(scene, circle, stub)
        if column.layer:
            towards = bool(k) and len(circles) >= len(kept[k - 1])
            share = min(1 / (fans[k - 1] + 1), 0.46) if k else 0
            _add_weights(
                scene, subject, circles, where, (1 - share if towards else share) if written else None
            )
    _add_loss(scene, subject, [(x + diameter / 2 + 150 + 230 * k, 0) for k in range(2)])
    _link_the_rest(scene, subject)

    scene.legend = [*subject.legend(), ("━ positive weight", "plus"), ("━ negative weight", "minus")]
    if subject.order and subject.grad:
        scene.legend.insert(2, ("δ: the gradient at a unit's z", "grad"))
    if more := sum(len(c.circles) - len(circles) for c, circles in zip(columns, kept)):
        scene.notes.append(f"{more:,} more units and inputs are hidden, with their weights.")
    drawn = {node for pair in scene.readouts.values() for node in pair}
    if folded := sum(node.op is not None and node not in drawn for node in subject.shown):
        scene.notes.append(f"Folded into the shapes that they lead to: {counted(folded, 'more op')}.")
    if subject.changed and not written:
        scene.notes.append(f"Changed since they were used: {counted(len(subject.changed), 'value')}.")
    return scene


def _add_circle(scene: Scene, subject: Subject, circle: Circle, diameter: float, pos: str) -> str:
    lines = [text(printable(circle.name, 10), size=15, bold=True)]
    tip = printable(circle.name)
    out = circle.out
    if isinstance(out, Value):
        signal = out if circle.z is None else circle.z
        lines.append(text(figure(out.data, 3), "value"))
        if subject.grad:
            lines.append(text("δ " * (circle.z is not None) + figure(subject.grad(signal), 3), "grad", 12))
        tip = "\n".join(map(subject.tip, dict.fromkeys([out, signal])))
    elif out is not None:
        lines.append(text(figure(out, 3), "muted"))
    if circle.bias is not None:
        tip += "\n" + subject.tip(circle.bias)
    fill = "root" if subject.order and out is subject.order[-1] else "leaf" if circle.bias is None else "card"
    changed = isinstance(out, Value) and out in subject.changed
    look = {"shape": "circle", "fixedsize": "shape", "width": f"{diameter / 72:.3f}", "pos": pos}
    look |= {"style": "filled" + ",dashed" * changed, "fillcolor": COLOURS[fill], "color": COLOURS["muted"]}
    key = scene.shape(table(map(cell, lines), padding=0), tip, **look)
    _house(scene, circle, key)
    if isinstance(out, Value):
        scene.readouts[key] = out, signal
    return key


def _house(scene: Scene, circle: Circle, key: str) -> None:
    """Note that a circle's nodes and parameters are drawn in this shape."""
    members = circle.out, circle.z, circle.bias, *circle.weights
    scene.home.update((node, key) for node in members if isinstance(node, Value))


def _add_weight(scene: Scene, subject: Subject, weight: Value, x: float, y: float) -> None:
    add_pill(scene, subject, weight, subject.names[weight], 12, 3, pos=_at(x, y), penwidth="0.6")


def _add_weights(
    scene: Scene,
    subject: Subject,
    units: Sequence[Circle],
    where: dict[Circle, tuple[str, float, float]],
    along: float | None,
) -> None:
    """Link each unit to its sources, and write the weights this far `along` the links."""
    sizes = (abs(w.data) for unit in units for w in unit.weights)
    largest = max(filter(math.isfinite, sizes), default=0) or 1
    for unit in units:
        head, x1, y1 = where[unit]
        for w, source in zip(unit.weights, unit.sources):
            if source not in where:
                continue
            tail, x0, y0 = where[source]
            strength = min(1, abs(w.data) / largest)
            look = {"color": COLOURS["minus" if w.data < 0 else "plus"]}
            if along is None:
                look |= {"penwidth": f"{0.3 + 2.2 * strength**2:.2f}", "arrowhead": "none"}
            else:
                look |= {"penwidth": f"{1 + 2.2 * strength:.2f}", "arrowsize": "0.6"}
                _add_weight(scene, subject, w, x0 + along * (x1 - x0), y0 + along * (y1 - y0))
            scene.weight_links[w] = scene.link(tail, head, "", subject.tip(w), **look)


def layer_scene(subject: Subject, columns: Sequence[Column]) -> Scene:
    """Return a box for each layer, in rows that turn back at each end."""
    scene = Scene("layers", _PINNED)
    ends = _MOST_BOXES // 2 - 2
    middle = columns[ends:-ends] if len(columns) > _MOST_BOXES else []
    across = 6 if len(columns) > 5 else 8

    def spot(k: int) -> tuple[float, float]:
        row, place = divmod(k, across)
        return 235 * (across - 1 - place if row % 2 else place), 165 * row

    keys: list[str] = []
    for k, column in enumerate(columns):
        pos = _at(*spot(len(keys)))
        if not middle or not ends <= k < len(columns) - ends:
            keys.append(_add_layer(scene, subject, column, pos))
        elif k == ends:
            keys.append(add_stub(scene, counted(len(middle), "more layer"), pos=pos))
            scene.notes.append(f"{counted(len(middle), 'layer')} in the middle are hidden.")
        for circle in column.circles:
            _house(scene, circle, keys[-1])
    for tail, head in pairwise(range(len(keys))):
        if middle or columns[head].layer:  # The links into other boxes follow the graph.
            scene.link(keys[tail], keys[head])
    _add_loss(scene, subject, [spot(len(keys) + k) for k in range(2)])
    _link_the_rest(scene, subject)
    scene.legend = subject.legend()
    scene.notes.append("Each box is a layer, with its units hidden. rms is the root mean square.")
    if subject.changed:
        scene.notes.append(f"Changed since they were used: {counted(len(subject.changed), 'value')}.")
    return scene


def _add_layer(scene: Scene, subject: Subject, column: Column, pos: str) -> str:
    circles = column.circles
    weights = [w for circle in circles for w in circle.weights]
    what = counted(len(circles), f"{printable(column.activation, 16)} unit" if column.layer else "number")
    rows = [cell(text(column.title, size=15, bold=True), colspan=2, width=150, height=28)]
    rows.append(cell(text(what, size=14), colspan=2))
    if column.layer:
        rows.append(cell(text(counted(len(weights) + len(circles), "parameter"), "muted", 12), colspan=2))
    outputs = [x.data if isinstance(x, Value) else x for c in circles if (x := c.out) is not None]
    for words, colour, numbers in [
        ("output" if column.layer else "value", "value", outputs),
        ("weight", "value", [w.data for w in weights]),
        ("grad", "grad", list(map(subject.grad, weights)) if subject.grad else []),
    ]:
        if numbers:
            rms = math.hypot(*numbers) / math.sqrt(len(numbers))
            row = cell(text(f" {words} rms  ", "muted", 11), align="right")
            rows.append(row + cell(text(figure(rms, 3), colour), align="left"))
    rows.append(cell("", colspan=2, height=5))
    return scene.shape(table(rows, padding=1), "", **box("card" if column.layer else "leaf", pos=pos))


def _add_loss(scene: Scene, subject: Subject, spots: list[tuple[float, float]]) -> None:
    """Add boxes for what follows the network: a batch's one example's loss, and the root."""
    if not subject.order:
        return
    root = subject.order[-1]
    x, y = spots[0]
    for node in [*(subject.batch.kept[:1] if subject.batch else []), root]:
        if node not in scene.home:
            x, y = spots.pop(0)
            # A formula helps only if its operands are in the picture.
            plain = all(input in scene.home for input in subject.operands(node) if isinstance(input, Value))
            heading = "" if plain else printable(subject.names[node], 32)
            if subject.batch and node is not root:
                heading = f"example {subject.batch.example + 1}: {heading or subject.heading(node)}"
            add_card(scene, subject, node, heading=heading, pos=_at(x, y))
    add_other_examples(scene, subject, scene.home[root], pos=_at(x, y + 110))


def _link_the_rest(scene: Scene, subject: Subject) -> None:
    """Fold the nodes that are left into their users' shapes, and link the shapes that they connect."""
    home = scene.home
    fold_the_rest(scene, subject)
    parameters = {p for unit in subject.units if unit.z in home for p in (unit.bias, *unit.weights)}
    links = {mark.ends: key for key, mark in scene.marks.items() if mark.ends}
    for node in subject.shown:
        head, real = home[node], subject.batch is None or node is not subject.batch.total
        for i, x in enumerate(subject.operands(node)):
            if not isinstance(x, Value) or home[x] == head:
                continue
            if x in parameters:  # A regulariser uses a weight too, but not along its link.
                key = scene.weight_links.get(x)
                if key and (scene.marks[key].ends or "")[1] == head:
                    scene.link_of[node, i] = key
                continue
            if (ends := (home[x], head)) not in links:
                links[ends] = scene.link(*ends)
            if real:
                scene.link_of[node, i] = links[ends]
