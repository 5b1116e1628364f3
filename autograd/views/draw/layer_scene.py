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
from autograd.views.draw.boxes import add_stub, fill_of
from autograd.views.draw.pinning import PINNED, add_loss, at, link_the_rest, loss_headings
from autograd.views.draw.scene import Kind, Scene, box, cell, number_text, table, text
from autograd.views.draw.subject import Subject
from autograd.views.draw.wiring import Column
from autograd.views.text.notation import counted, figure, printable

_MOST_BOXES = 60
_ENDS = 28  # Of more boxes than that, this many are drawn at each end.
_ACROSS = 245  # points from one box to the next in a row
_DOWN = 200  # and from one row to the next


@dataclass
class Block:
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
    calls = calls_in(subject.shown)
    shown = set(subject.shown)
    units = [unit for unit in subject.units if unit.z in shown]
    unit_ages = [unit.z.age for unit in units]
    unit_outputs = {unit.a for unit in units}
    boxed: dict[Call, list[Value]] = {}
    end = -math.inf  # of the last call that got a box
    for call, results in calls.items():
        # A call's nodes are those whose ages lie between its start and its end.
        units_held = bisect(unit_ages, call.end) - bisect(unit_ages, call.start)
        if units:
            holds_everything = units_held == len(units)
        else:  # With no units to count, it holds everything if it is the first and the last runs inside it.
            last = next(reversed(calls))
            holds_everything = not boxed and call is not last and call.end >= last.end
        is_only_a_unit = units_held < 2 and unit_outputs.issuperset(results)
        if call.start > end and not holds_everything and not is_only_a_unit:
            boxed[call] = results
            end = call.end
    return boxed


def layer_scene(subject: Subject, columns: Sequence[Column]) -> Scene:
    """Return the boxes in rows that turn back at each end."""
    scene = Scene("layers", PINNED | {"splines": "true", "esep": "+8"})  # Links go round the boxes.
    calls = module_calls(subject)
    blocks = _blocks(subject, columns, calls)
    uses = Counter(block.title for block in blocks)
    middle = blocks[_ENDS:-_ENDS] if len(blocks) > _MOST_BOXES else []
    per_row = 6 if len(blocks) > 5 else 8  # A short network keeps its loss in the same row.

    def spot(k: int) -> tuple[float, float]:
        row, place = divmod(k, per_row)
        if row % 2:
            place = per_row - 1 - place
        return _ACROSS * place, _DOWN * row

    keys: list[str] = []
    seen: Counter[str] = Counter()
    for k, block in enumerate(blocks):
        pos = at(*spot(len(keys)))
        seen[block.title] += 1
        if not middle or not _ENDS <= k < len(blocks) - _ENDS:
            keys.append(_add_block(scene, subject, block, seen[block.title], uses[block.title], pos))
        elif k == _ENDS:
            what = "more layer" if max(uses.values()) == 1 and not calls else "more call"
            keys.append(add_stub(scene, counted(len(middle), what), pos=pos))
            scene.notes.append(f"{len(middle):,} boxes in the middle are hidden.")
        for node in (*block.nodes, *block.parameters):
            scene.shape_of.setdefault(node, keys[-1])
    # `link_the_rest` follows the graph's edges. A model has none, and nor do inputs that are plain numbers.
    for tail, head in pairwise(range(len(keys))):
        if not subject.order or (tail < _ENDS and blocks[tail].is_input):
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


def _blocks(subject: Subject, columns: Sequence[Column], calls: dict[Call, list[Value]]) -> list[Block]:
    """Return a block for each call, and for each column that is in none, in the order that they ran."""
    blocks = list(_of_calls(subject, calls))
    starts = [call.start for call in calls]
    timed = list(zip(starts, blocks))  # each block, after the age by which it is sorted
    inside = {node: start for start, block in timed for node in block.nodes}
    for k, column in enumerate(columns):
        # A column of inputs has no z, so it goes by that of the layer which it feeds.
        z = (column if column.layer else columns[k + 1]).circles[0].z
        block = _of_column(column, inside)
        if z is None:  # A model has not run, so its columns keep their order.
            timed.append((k, block))
        # A call's box stands for the columns inside it, and for their inputs but the very first.
        elif (z not in inside or k == 0) and any(x not in inside for x in block.outputs):
            age = inside.get(z, z.age)
            timed.append((age - 0.5 if block.is_input else age, block))  # Inputs go just before their layer.
    return [block for _, block in sorted(timed, key=lambda pair: pair[0])]


def _of_column(column: Column, taken: Container[Value]) -> Block:
    circles = column.circles
    outputs = [c.out for c in circles if c.out is not None]
    nodes = [node for c in (*circles, *column.extras) for node in c.nodes if node not in taken]
    nodes += column.within
    if not column.layer:
        what = counted(len(circles), "number")
        entries = [w for row in column.table for w in row]
        return Block(column.title, what, outputs, nodes, entries, entries, is_input=True)
    what = counted(len(circles), f"{printable(column.activation, 16)} unit".strip())
    parameters = list(dict.fromkeys(p for circle in circles for p in circle.parameters))
    weights = [w for circle in circles for w in circle.weights]
    zs = [circle.z for circle in circles if circle.z is not None]
    return Block(column.title, what, outputs, nodes, parameters, weights, zs)


def _of_calls(subject: Subject, calls: dict[Call, list[Value]]) -> Iterator[Block]:
    inner = [node for node in subject.shown if node.op]
    ages = [node.age for node in inner]
    count: Counter[str] = Counter()  # of each class's modules
    modules: dict[int, tuple[int, set[Value]]] = {}  # each one's number and parameters
    for call in calls:
        if id(call.module) not in modules:
            count[call.name] += 1
            module = call.module()  # This is a weak reference, so the module may be gone.
            modules[id(call.module)] = count[call.name], set(() if module is None else module.parameters())
    for call, outputs in calls.items():
        which, own = modules[id(call.module)]
        title = f"{call.name} {which}" if count[call.name] > 1 else call.name
        nodes = inner[bisect(ages, call.start) : bisect(ages, call.end)]
        parameters = list(dict.fromkeys(x for node in nodes for x in node.inputs if x.place or x in own))
        yield Block(title, counted(len(outputs), "output"), outputs, nodes, parameters, parameters, outputs)


def _add_block(scene: Scene, subject: Subject, block: Block, use: int, uses: int, pos: str) -> str:
    shared = uses > 1 and not block.is_input
    first = use == 1 or not shared
    rows = [cell(text(printable(block.title, 24), size=15, bold=True), colspan=2, width=160, height=28)]
    rows.append(cell(text(block.what, size=14), colspan=2))
    remarks = [f"use {use:,} of {uses:,}"] if shared else []
    if block.parameters and first:
        remarks.append(counted(len(block.parameters), "shared parameter" if shared else "parameter"))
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
    is_root = not set(subject.roots).isdisjoint(block.nodes)
    fill = "leaf" if block.is_input else fill_of(is_root, is_computed=True)
    return scene.shape(table(rows, padding=1), "", **box(fill, pos=pos))
