"""The trials of a learner's Neuron, Layer and MLP. They look at which nodes a model holds, lists and uses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_forms import takes
from autograd.checks.review.timed_calls import LINES, contained
from autograd.checks.review.trials import Bench
from autograd.learners.identifying import plain
from autograd.learners.nodes import Layout, nodes_in

_X = (0.5, 1.0, 2.0)
_LINES = 10 * LINES
_DEPTH = 9  # from an MLP down to a weight, with room to spare

# For each model, the usual ways to ask for one of three inputs, and the number of weights that it then needs.
_SIZES: dict[str, tuple[list[tuple[Any, ...]], int]] = {
    "neuron": ([(3,)], 3),
    "layer": ([(3, 3)], 9),
    "mlp": ([(3, [4, 4, 2]), ([3, 4, 4, 2],), (3, [4, 4], 2)], 36),
}


class Model(NamedTuple):
    name: str
    kind: type
    arguments: tuple[Any, ...]
    weights: int

    def make(self) -> Any:
        return self.kind(*deepcopy(self.arguments))


def models_in(module: ModuleType, layout: Layout) -> Iterator[Model]:
    """Yield the module's Neuron, Layer and MLP, if each is made in a way that we know, and on this engine."""

    def is_on_this_engine(model: Model) -> bool:
        made = model.make()
        if any(True for _ in nodes_in(made, layout.family, _DEPTH)):
            return True
        return hasattr(made, "parameters") and all(isinstance(p, float) for p in made.parameters())

    kinds = {plain(name): (name, kind) for name, kind in vars(module).items() if isinstance(kind, type)}
    for word, (ways, weights) in _SIZES.items():
        if word in kinds:
            name, kind = kinds[word]
            models = [Model(name, kind, way, weights) for way in ways if takes(kind, len(way))]
            tries = [(model, contained(partial(is_on_this_engine, model), _LINES)) for model in models]
            # A refusal, TypeError or ValueError may only say that its arguments mean something else.
            broken = [
                m for m, t in tries if t.error and not t.refused and not t.error.startswith(("Type", "Value"))
            ]
            yield from ([model for model, tried in tries if tried.result] or broken)[:1]


def mistake_in(model: Model, bench: Bench, engine_is_right: bool) -> Finding | None:
    """Return the model's first mistake. It is only called on inputs if its engine is right."""
    lines = [f"model = {model.name}({', '.join(map(repr, model.arguments))})"]
    outcome = contained(lambda: next(_mistakes(model, bench.layout, engine_is_right, lines), None), _LINES)
    if outcome.error:
        outcome.result = "hangs" if outcome.hung else "raises", "no error", outcome.error
    if outcome.result is None:
        return None
    kind, expected, actual = outcome.result
    return Finding(kind, "\n".join(dict.fromkeys([lines[0], lines[-1]])), expected, actual, (model.name,))


def _mistakes(model: Model, layout: Layout, call: bool, lines: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield a kind, what was expected and what came. Each line that is about to run is added to `lines`."""
    made = model.make()
    places = list(nodes_in(made, layout.family, _DEPTH))
    held = {id(node): node for node in places}
    if len(held) < min(model.weights, len(places)):
        yield "repeated", f"at least {model.weights} different weights", f"{len(held)} nodes, with the biases"

    used = None
    if call:
        for node in places:  # With every unit on, a relu that returns a new 0 hides no weight.
            with suppress(AttributeError):
                setattr(node, layout.number, 0.1)
        lines.append(f"model([{', '.join(map(layout.written, _X))}])")
        used = _leaves_used(made, layout)
    if not hasattr(made, "parameters"):
        return

    lines.append("model.parameters()")
    listed = list(made.parameters() if callable(made.parameters) else made.parameters)
    if strays := [x for x in listed if not isinstance(x, layout.family)]:
        yield "parameters", "a flat list of nodes", f"an item of type {type(strays[0]).__name__}"
    ids = set(map(id, listed))
    needed = held.keys() & used if used else set()
    if len(ids) < len(listed) or needed - ids:
        repeats = f", of which {len(ids)} differ" * (len(ids) < len(listed))
        yield "parameters", f"{len(needed | ids)} parameters", f"{len(listed)}{repeats}"
    if used and ids - used:
        lines.append(lines[1])
        yield "unused", f"an output made from all {len(ids)} parameters", f"one made from {len(ids & used)}"

    if hasattr(made, "zero_grad") and layout.gradient:
        lines.append(f"for p in model.parameters():\n    p.{layout.gradient} = 1.0\nmodel.zero_grad()")
        for node in listed:
            setattr(node, layout.gradient, 1.0)
        made.zero_grad()
        if left := sum(layout.gradient_of(node) != 0 for node in listed):
            yield "zero_grad", f"all {len(listed)} gradients are 0", f"{left} of them are not"


def _leaves_used(model: Any, layout: Layout) -> set[int] | None:
    """Return the ids of the nodes behind the model's outputs, or None if we cannot call it or see them."""
    forward = model if callable(model) else getattr(model, "forward", None)
    if forward is None or layout.inputs is None:
        return None
    try:
        outputs = forward([layout.new(x) for x in _X])
    except Exception:  # It may wrap plain inputs itself.
        outputs = forward(list(_X))
    return set(map(id, layout.graph(*nodes_in(outputs, layout.family)))) or {id(outputs)}
