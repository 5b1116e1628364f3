"""The coarsest picture: a box for each use of a layer, or for each call of a module of the user's own."""

from __future__ import annotations

import math
from bisect import bisect
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from autograd.engine import Value
from autograd.graphs.module_calls import Call, calls_in
from autograd.views.draw.boxes import Subject, add_stub
from autograd.views.draw.pinning import PINNED, add_loss, at, link_the_rest, loss_headings
from autograd.views.draw.scene import Kind, Scene, box, cell, number_text, table, text
from autograd.views.draw.wiring import Column
from autograd.views.text.notation import counted, figure, printable

_MOST_BOXES = 60


@dataclass
class LayerBox:
    """What one box stands for."""

    title: str
    what: str
    outputs: Sequence[Value | float]
    nodes: Sequence[Value]
    parameters: Sequence[Value] = ()
    weights: Sequence[Value] = ()
    signals: Sequence[Value] = ()  # where its δ is read
    is_input: bool = False


def module_calls(subject: Subject) -> dict[Call, list[Value]]:
    """Return the outermost calls that deserve a box, with their outputs.

    One that holds the whole network is looked into, and one that is only a unit is left to its layer.
    """
    calls, shown = calls_in(subject.shown), set(subject.shown)
    units = [unit for unit in subject.units if unit.z in shown]
    zs, outputs = [unit.z.age for unit in units], {unit.a for unit in units}
    boxed: dict[Call, list[Value]] = {}
    end = -math.inf
    for k, (call, results) in enumerate(calls.items(), 1):
        held = bisect(zs, call.end) - bisect(zs, call.start)
        is_whole = (
            held == len(zs) if zs else not boxed and k < len(calls) and call.end >= next(reversed(calls)).end
        )
        if call.start > end and not is_whole and not (held < 2 and outputs.issuperset(results)):
            boxed[call], end = results, call.end
    return boxed


def layer_scene(subject: Subject, columns: Sequence[Column]) -> Scene:
    """Return the boxes in rows that turn back at each end."""
    scene = Scene("layers", PINNED | {"splines": "true", "esep": "+8"})  # Links go round the boxes.
    calls = module_calls(subject)
    blocks = _blocks(subject, columns, calls)
    uses = Counter(block.title for block in blocks)
    ends = _MOST_BOXES // 2 - 2
    middle = blocks[ends:-ends] if len(blocks) > _MOST_BOXES else []
    across = 6 if len(blocks) > 5 else 8

    def spot(k: int) -> tuple[float, float]:
        row, place = divmod(k, across)
        return 245 * (across - 1 - place if row % 2 else place), 200 * row

    keys: list[str] = []
    seen: Counter[str] = Counter()
    for k, block in enumerate(blocks):
        pos = at(*spot(len(keys)))
        seen[block.title] += 1
        if not middle or not ends <= k < len(blocks) - ends:
            keys.append(_add_block(scene, subject, block, seen[block.title], uses[block.title], pos))
        elif k == ends:
            what = "more layer" if max(uses.values()) == 1 and not calls else "more call"
            keys.append(add_stub(scene, counted(len(middle), what), pos=pos))
            scene.notes.append(f"{len(middle):,} boxes in the middle are hidden.")
        for node in (*block.nodes, *block.parameters):
            scene.shape_of.setdefault(node, keys[-1])
    for tail, head in pairwise(range(len(keys))):  # A model has no edges to follow, nor has a plain number.
        if not subject.order or (tail < ends and blocks[tail].is_input):
            scene.link(keys[tail], keys[head])
    add_loss(scene, subject, loss_headings(scene, subject), lambda k: spot(len(keys) + k))
    link_the_rest(scene, subject, {p for block in blocks for p in block.parameters}, ())
    scene.legend = subject.legend()
    each = "a call of a module or a layer, with its ops" if calls else "a layer, with its units"
    rms = " rms is the root mean square." if subject.has_numbers else ""
    scene.notes.append(f"Each box is {each} hidden.{rms}")
    if any(uses[block.title] > 1 and block.parameters for block in blocks):
        scene.notes.append("Shared parameters are shown once, at their first use.")
        if subject.grad:
            where = "a module's outputs or a layer's z" if calls else "its units' z"
            delta = subject.symbols.letter("delta")
            scene.notes.append(
                f"Their gradient adds up all the uses. A use's {delta} is the gradient at {where}."
            )
    return scene


def _blocks(subject: Subject, columns: Sequence[Column], calls: dict[Call, list[Value]]) -> list[LayerBox]:
    """Return a block for each call, and for each column that is in none, in the order that they ran."""
    blocks = list(_of_calls(subject, calls))
    starts = [call.start for call in calls]
    timed = list(zip(starts, blocks))
    inside = {node: start for start, block in timed for node in block.nodes}
    for k, column in enumerate(columns):
        z = (column if column.layer else columns[k + 1]).circles[0].z
        block = _of_column(column, inside)
        # A call's box stands for the columns inside it, and for their inputs but the very first.
        if z is None or ((z not in inside or k == 0) and any(x not in inside for x in block.outputs)):
            timed.append((k if z is None else inside.get(z, z.age) - 0.5 * block.is_input, block))
    return [block for _, block in sorted(timed, key=lambda pair: pair[0])]


def _of_column(column: Column, taken: Container[Value]) -> LayerBox:
    circles = column.circles
    outputs = [c.out for c in circles if c.out is not None]
    nodes = [
        *(node for c in (*circles, *column.extras) for node in c.nodes if node not in taken),
        *column.within,
    ]
    if not column.layer:
        what, entries = counted(len(circles), "number"), [w for row in column.table for w in row]
        return LayerBox(column.title, what, outputs, nodes, entries, entries, is_input=True)
    what = counted(len(circles), f"{printable(column.activation, 16)} unit".strip())
    parameters = list(dict.fromkeys(p for circle in circles for p in circle.parameters))
    weights = [w for circle in circles for w in circle.weights]
    return LayerBox(
        column.title, what, outputs, nodes, parameters, weights, [c.z for c in circles if c.z is not None]
    )


def _of_calls(subject: Subject, calls: dict[Call, list[Value]]) -> Iterator[LayerBox]:
    inner = [node for node in subject.shown if node.op]
    ages = [node.age for node in inner]
    count: Counter[str] = Counter()  # of each class's modules
    modules: dict[int, tuple[int, set[Value]]] = {}  # each one's number and parameters
    for call in calls:
        if id(call.module) not in modules:
            count[call.name] += 1
            module = call.module()
            modules[id(call.module)] = count[call.name], set(() if module is None else module.parameters())
    for call, outputs in calls.items():
        which, own = modules[id(call.module)]
        title = call.name + f" {which}" * (count[call.name] > 1)
        nodes = inner[bisect(ages, call.start) : bisect(ages, call.end)]
        parameters = list(dict.fromkeys(x for node in nodes for x in node.inputs if x.place or x in own))
        yield LayerBox(
            title, counted(len(outputs), "output"), outputs, nodes, parameters, parameters, outputs
        )


def _add_block(scene: Scene, subject: Subject, block: LayerBox, use: int, uses: int, pos: str) -> str:
    shared = uses > 1 and not block.is_input
    first = use == 1 or not shared
    rows = [cell(text(printable(block.title, 24), size=15, bold=True), colspan=2, width=160, height=28)]
    rows.append(cell(text(block.what, size=14), colspan=2))
    remarks = [f"use {use:,} of {uses:,}"] * shared
    if block.parameters and first:
        remarks.append(counted(len(block.parameters), "shared " * shared + "parameter"))
    rows += [cell(text(f" {remark} ", "muted", 12), colspan=2) for remark in remarks]
    weights = block.weights if first else ()
    outputs = [subject.value(x) if isinstance(x, Value) else x for x in block.outputs]
    summaries: list[tuple[str, Kind, list[float]]] = [
        ("value" if block.is_input else "output", "value", outputs),
        ("weight", "value", list(map(subject.value, weights))),
    ]
    if subject.grad:
        summaries.append(("grad", "grad", list(map(subject.grad, weights))))
    if subject.grad and shared:
        summaries.append((subject.symbols.letter("delta"), "grad", list(map(subject.grad, block.signals))))
    for words, kind, numbers in summaries:
        if numbers and subject.has_numbers:
            rms = math.hypot(*numbers) / math.sqrt(len(numbers))
            row = cell(text(f" {words} rms  ", "muted", 11), align="right")
            rows.append(row + cell(number_text(figure(rms, 3), kind), align="left"))
    rows.append(cell("", colspan=2, height=5))
    fill = "leaf" if block.is_input else "card" if set(subject.roots).isdisjoint(block.nodes) else "root"
    return scene.shape(table(rows, padding=1), "", **box(fill, pos=pos))
