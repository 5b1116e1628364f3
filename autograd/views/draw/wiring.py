"""A network as columns of circles, from a model's own description or from the units found in a graph.

The columns say what is joined to what. unit_scene.py and layer_scene.py decide where each thing goes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from autograd import ops
from autograd.engine import Value
from autograd.graphs.model_plans import LayerPlan
from autograd.support.ancestry import ancestors
from autograd.views.draw.subject import Subject
from autograd.views.names.mathematics import typeset
from autograd.views.names.naming import source_of
from autograd.views.names.symbols import Symbols
from autograd.views.names.units import Unit, by_layer, logits_in


@dataclass(eq=False)
class Circle:
    """A unit, or an input to one. In a model, which has not been run, it has no `out` and no `z`."""

    name: str
    out: Value | float | None = None
    z: Value | None = None
    bias: Value | None = None
    weights: Sequence[Value] = ()
    sources: Sequence[Circle] = ()
    number: int = 0
    original: Circle | None = None  # if this repeats a circle of an earlier column

    @property
    def parameters(self) -> list[Value]:
        return [*self.weights] if self.bias is None else [*self.weights, self.bias]

    @property
    def nodes(self) -> list[Value]:
        """All that it stands for."""
        return [*(node for node in (self.out, self.z) if isinstance(node, Value)), *self.parameters]


@dataclass
class Column:
    """A layer's units, or the inputs of the next layer that are not units."""

    title: str
    circles: list[Circle] = field(default_factory=list)
    layer: int = 0  # 0 for inputs
    activation: str = ""
    logits: bool = False  # whether the circles stop at z, short of the activation
    use: int = 1  # which use of its weights this is
    uses: int = 1
    extras: list[Circle] = field(default_factory=list)  # what it takes besides the column before it
    within: set[Value] = field(default_factory=set)  # the nodes inside its softmax
    table: Sequence[Sequence[Value]] = ()  # for an embedding, the rows that its inputs are taken from


def wire_model(plans: Sequence[LayerPlan], symbols: Symbols) -> list[Column]:
    """Return the columns of a model."""
    columns = [Column("input", [Circle(symbols.one("x", input=i + 1)) for i in range(plans[0].inputs)])]
    if plans[0].table:
        columns[0].title = "embedding"
        columns[0].table = plans[0].table
    for layer, plan in enumerate(plans, 1):
        before = columns[-1].circles
        if plan.inputs != len(before):
            raise ValueError(
                f"Layer {layer} takes {plan.inputs} inputs, but the one before gives {len(before)}."
            )
        column = Column(f"layer {layer}", [], layer, plan.activation)
        for j, unit in enumerate(plan.units, 1):
            name = symbols.one(symbols.linear(layer) if plan.activation == "linear" else "a", layer, j)
            sources = before if len(unit.sources) == len(before) else [before[i] for i in unit.sources]
            column.circles.append(Circle(name, None, None, unit.bias, unit.weights, sources, j))
        columns.append(column)
    return columns


def name_parameters(plans: Sequence[LayerPlan], symbols: Symbols) -> dict[Value, str]:
    """Return the names of a model's parameters: their labels, or else the lectures'."""
    names: dict[Value, str] = {}
    for layer, plan in enumerate(plans, 1):
        for j, unit in enumerate(plan.units, 1):
            for source, w in zip(unit.sources, unit.weights):
                names[w] = symbols.one("w", layer, j, source + 1)
            names[unit.bias] = symbols.one("b", layer, j)
    return names | {p: typeset(str(p.label)) for p in names if p.label}


def wire_graph(subject: Subject, apart: bool = False) -> list[Column]:
    """Return a column for each use of each layer in a graph, and for the inputs.

    Layers that stand side by side share a column, unless they are to be kept `apart`.
    """
    shown = set(subject.shown)
    shown_units = [unit for unit in subject.units if unit.z in shown]
    layers = by_layer(shown_units, apart)
    parts: dict[int, dict[int, int]] = {}  # for each layer, how many inputs each part takes
    for unit in shown_units:
        widths = parts.setdefault(unit.layer, {})
        taken = [source_of(w, k) for k, w in enumerate(unit.weights)]
        widths[unit.part] = max([widths.get(unit.part, 0), *taken])
    uses = Counter((layer, part) for layer, part, _ in layers)
    columns: list[Column] = []
    logits = logits_in(subject.shown)
    softmax_of = {node.operands[0]: node for node in subject.shown if node.op is ops.share}
    # The circle for each node. A plain number has no identity, so its key says which input of what it is.
    circles: dict[Hashable, Circle] = {}
    for (layer, part, use), units in layers.items():
        # These units end at a logit. Their activation is applied later, by a softmax or inside a loss.
        deferred = {unit: logits[unit.z] for unit in units if unit.a is unit.z and unit.z in logits}
        kinds = {deferred.get(unit) or _activation(unit) for unit in units}
        kind = kinds.pop() if len(kinds) == 1 else "mixed"
        title = f"layer {layer}"
        if apart and len(parts[layer]) > 1:
            title += f", part {list(parts[layer]).index(part) + 1}"
        column = Column(title, [], layer, kind, bool(deferred), use, uses[layer, part])
        if kind == "softmax" and all(unit.z in softmax_of for unit in units):
            outputs = [softmax_of[unit.z] for unit in units]
            column.within = {x for x in ancestors(outputs, stop=logits.__contains__) if x not in logits}
            column.logits = False
        inputs: list[Circle] = []
        for unit in sorted(units, key=lambda unit: unit.number):
            sources = []
            for k, (w, x) in enumerate(zip(unit.weights, unit.inputs)):
                number = source_of(w, k)
                key = x if isinstance(x, Value) else (title, use, parts[layer][unit.part], number, x)
                if key not in circles:
                    name = (
                        subject.short[x] if isinstance(x, Value) else subject.symbols.one("x", input=number)
                    )
                    circles[key] = Circle(name, x, number=number)
                    inputs.append(circles[key])
                sources.append(circles[key])
            a = softmax_of[unit.z] if column.within else unit.a
            circle = Circle(subject.short[a], a, unit.z, unit.bias, unit.weights, sources, unit.number)
            circles[unit.z] = circle
            circles[a] = circle
            column.circles.append(circle)
        inputs.sort(key=lambda circle: circle.number)
        is_data = not any(isinstance(x.out, Value) and x.out.op for x in inputs)
        takes_units = any(x.z is not None for circle in column.circles for x in circle.sources)
        if is_data and takes_units:  # as at a later step of a recurrent network
            column.extras = inputs
        elif inputs:
            columns.append(Column("input" if is_data or not columns else f"into layer {layer}", inputs))
        columns.append(column)
    for before, column in pairwise(columns):
        _repeat_far_sources(before, column)
    return columns


def _repeat_far_sources(before: Column, column: Column) -> None:
    """A link that skips a column would pass through its circles, so repeat its source nearby."""
    near = {x: x for x in (*before.circles, *column.extras)}
    for circle in column.circles:
        for x in circle.sources:
            if x not in near:
                near[x] = Circle(x.name, x.out, x.z, original=x)
                column.extras.append(near[x])
        circle.sources = [near[x] for x in circle.sources]


def _activation(unit: Unit) -> str:
    """Return the name of a unit's activation, or "" if it is not known."""
    if unit.a is unit.z:
        # By hand, the ops that follow could be an activation as well as a loss.
        return "linear" if unit.bias is not None and unit.bias.place else ""
    one_op = all(x is unit.z or x.op is None for x in unit.a.inputs)
    return str(unit.a.op) if one_op and str(unit.a.op)[0].isalpha() else "custom"
