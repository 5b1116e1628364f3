"""A network as columns of circles, from a model's own description or from the units found in a graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from autograd.engine import Value
from autograd.support.model_plans import LayerPlan
from autograd.views.draw.boxes import Subject
from autograd.views.names.logits import logits_in
from autograd.views.names.naming import parameter_name, source_of, subscript
from autograd.views.names.units import Unit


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


@dataclass
class Column:
    """A layer's units, or the inputs of the next layer that are not units."""

    title: str
    circles: list[Circle] = field(default_factory=list)
    layer: int = 0  # 0 for inputs
    activation: str = ""
    logits: bool = False  # whether the circles stop at z, short of the activation


def wire_model(plans: Sequence[LayerPlan]) -> list[Column]:
    """Return the columns of a model."""
    columns = [Column("input", [Circle(f"x{subscript(i + 1)}") for i in range(plans[0].inputs)])]
    for layer, plan in enumerate(plans, 1):
        before = columns[-1].circles
        if plan.inputs != len(before):
            raise ValueError(
                f"Layer {layer} takes {plan.inputs} inputs, but the one before gives {len(before)}."
            )
        column = Column(f"layer {layer}", [], layer, plan.activation)
        for j, unit in enumerate(plan.units, 1):
            name = "a" if layer == len(plans) and len(plan.units) == 1 else f"a{subscript(layer, j)}"
            sources = before if len(unit.sources) == len(before) else [before[i] for i in unit.sources]
            column.circles.append(Circle(name, None, None, unit.bias, unit.weights, sources, j))
        columns.append(column)
    return columns


def name_parameters(plans: Sequence[LayerPlan]) -> dict[Value, str]:
    """Return the names of a model's parameters: their labels, or else the lectures'."""
    return {
        p: p.label or parameter_name(source + 1, j, layer if len(plans) > 1 else None)
        for layer, plan in enumerate(plans, 1)
        for j, unit in enumerate(plan.units, 1)
        for source, p in [*zip(unit.sources, unit.weights), (-1, unit.bias)]
    }


def wire_graph(subject: Subject) -> list[Column]:
    """Return the columns of the units in a graph."""
    shown = set(subject.shown)
    layers: dict[int, list[Unit]] = {}
    for unit in subject.units:
        if unit.z in shown:
            layers.setdefault(unit.layer, []).append(unit)
    columns: list[Column] = []
    logits = logits_in(subject.shown)
    circles: dict[object, Circle] = {}  # by Value; a plain number goes by its place and itself
    for layer, units in sorted(layers.items()):
        inputs = Column("input" if not columns else f"into layer {layer}")
        short = {unit: logits[unit.z] for unit in units if unit.a is unit.z and unit.z in logits}
        kinds = {short.get(unit) or _activation(unit) for unit in units}
        column = Column(f"layer {layer}", [], layer, kinds.pop() if len(kinds) == 1 else "mixed", bool(short))
        for unit in sorted(units, key=lambda unit: unit.number):
            sources = []
            for k, (w, x) in enumerate(zip(unit.weights, unit.inputs)):
                key = x if isinstance(x, Value) else (layer, source_of(w, k), x)
                if key not in circles:
                    number = source_of(w, k)
                    name = subject.names[x] if isinstance(x, Value) else f"x{subscript(number)}"
                    circles[key] = Circle(name, x, number=number)
                    inputs.circles.append(circles[key])
                sources.append(circles[key])
            name = subject.names[unit.a]
            circle = Circle(name, unit.a, unit.z, unit.bias, unit.weights, sources, unit.number)
            circles[unit.z] = circles[unit.a] = circle
            column.circles.append(circle)
        inputs.circles.sort(key=lambda circle: circle.number)
        columns += [inputs, column] if inputs.circles else [column]
    return columns


def _activation(unit: Unit) -> str:
    if unit.a is unit.z:
        return "linear"
    one_op = all(x is unit.z or x.op is None for x in unit.a.inputs)
    return str(unit.a.op) if one_op and str(unit.a.op)[0].isalpha() else "custom"
