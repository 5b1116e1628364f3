"""The trials of a learner's Neuron, Layer and MLP. They ask which nodes a model holds, lists and uses.

`reviewer` calls `check_models` once the engine itself has been tried.
"""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_forms import takes
from autograd.checks.review.timed_calls import LINES, contained
from autograd.checks.review.trials import Definitions
from autograd.learners.identifying import folded_name
from autograd.learners.nodes import Layout, attributes_and_properties, nodes_in

_X = (0.5, 1.0, 2.0)
_LINES = 10 * LINES
_DEPTH = 9  # from an MLP down to a weight, with room to spare

_Arguments = tuple[int | list[int], ...]
# For each model, the usual arguments that give it three inputs, and the number of weights that it then needs.
_SIZES: dict[str, tuple[list[_Arguments], int]] = {
    "Neuron": ([(3,)], 3),
    "Layer": ([(3, 3)], 9),
    "MLP": ([(3, [4, 4, 2]), ([3, 4, 4, 2],), (3, [4, 4], 2)], 36),
}


class ModelRecipe(NamedTuple):
    """One way to make a learner's model."""

    name: str
    kind: type
    arguments: _Arguments
    weights: int

    @property
    def call(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.arguments))})"

    def make(self) -> Any:
        return self.kind(*deepcopy(self.arguments))


class ModelCheck(NamedTuple):
    """The result for one model."""

    part: str  # our name for it: Neuron, Layer or MLP
    name: str  # theirs
    mistake: Finding | None
    credit: float  # the fraction of its share of the score that it earns


def check_models(
    layout: Layout,
    names: Definitions,
    wanted: Collection[str],
    required: Collection[str],
    graph_is_whole: bool,
) -> list[ModelCheck]:
    """Check each wanted model that is among the learner's names, and is built on this engine.

    `graph_is_whole` says that the engine records every input, so that we can follow an output to its weights.
    """
    classes = {folded_name(name): (name, thing) for name, thing in names.items() if isinstance(thing, type)}
    checks = []
    for part in wanted:
        if folded_name(part) not in classes:
            continue
        name, kind = classes[folded_name(part)]
        model = _model(part, name, kind, layout)
        if isinstance(model, ModelRecipe):
            mistake = _mistake_in(model, layout, graph_is_whole) or _lack_in(model, part in required)
        elif model and (model.kind == "empty" or part in required):
            mistake = model
        else:
            continue
        if mistake is None or (required and mistake.kind == "zero_grad"):  # It need not have zero_grad.
            credit = 1.0
        elif mistake.kind in ("empty", "missing", "raises", "hangs"):
            credit = 0.0
        else:
            credit = 0.5
        checks.append(ModelCheck(part, name, mistake, credit))
    return checks


def _model(part: str, name: str, kind: type, layout: Layout) -> ModelRecipe | Finding | None:
    """Return the way to make this model, or why there is none. One that holds no nodes of theirs is None."""

    def holds_nodes(made: Any) -> bool:
        if any(True for _ in nodes_in(made, layout.family, _DEPTH)):
            return True
        # Weights that were left as plain numbers are a mistake to report, so such a model counts too.
        return hasattr(made, "parameters") and all(isinstance(p, float) for p in made.parameters())

    ways, weights = _SIZES[part]
    models = [ModelRecipe(name, kind, way, weights) for way in ways]
    empty = Finding("empty", f"model = {models[0].call}", f"at least {weights} weights", "none", (name,))
    if inspect.getattr_static(kind, "__init__") is object.__init__:
        return empty
    tries = [(model, contained(model.make, _LINES)) for model in models if takes(kind, len(model.arguments))]
    for model, tried in tries:
        if not tried.error and contained(partial(holds_nodes, tried.result), _LINES).result:
            return model
    for model, tried in tries:
        if not tried.error:
            return None if attributes_and_properties(tried.result) else empty
        # An assertion, TypeError or ValueError may only say that its arguments mean something else.
        if not tried.error.startswith(("AssertionError", "TypeError", "ValueError")):
            return model
    actual = tries[0][1].error if tries else "a class that takes other arguments"
    return Finding("interface", empty.code, f"a model from {models[0].call}", actual, (name,))


def _lack_in(model: ModelRecipe, is_required: bool) -> Finding | None:
    """Find a required model that leaves out one of the methods that we would have checked."""
    members = dir(contained(model.make, _LINES).result)
    if not is_required or ("parameters" in members and ("__call__" in members or "forward" in members)):
        return None
    expected = "parameters(), and __call__ or forward"
    return Finding("missing", f"model = {model.call}", expected, "not both", (model.name,))


def _mistake_in(model: ModelRecipe, layout: Layout, graph_is_whole: bool) -> Finding | None:
    """Return the model's first mistake. Only a whole graph can show which weights it uses."""
    lines = [f"model = {model.call}"]
    outcome = contained(lambda: next(_mistakes(model, layout, graph_is_whole, lines), None), _LINES)
    if outcome.error:
        kind = "hangs" if outcome.hung else "raises"
        expected = "no error"
        actual = outcome.error
    elif outcome.result:
        kind, expected, actual = outcome.result
    else:
        return None
    # The finding shows the line that makes the model and the last one that ran, which may be the same.
    return Finding(kind, "\n".join(dict.fromkeys([lines[0], lines[-1]])), expected, actual, (model.name,))


def _mistakes(
    model: ModelRecipe, layout: Layout, graph_is_whole: bool, lines: list[str]
) -> Iterator[tuple[str, str, str]]:
    """Yield a kind, what was expected and what came. Each line that is about to run is added to `lines`."""
    made = model.make()
    places = list(nodes_in(made, layout.family, _DEPTH))
    held = {id(node): node for node in places}
    if len(held) < min(model.weights, len(places)):
        yield "repeated", f"at least {model.weights} different weights", f"{len(held)} nodes, with the biases"

    for node in places:  # With every unit on, a relu that returns a new 0 hides no weight.
        with suppress(AttributeError):
            setattr(node, layout.number, 0.1)
    call = f"model([{', '.join(map(layout.code_for, _X))}])"
    lines.append(call)
    used = _leaves_used(made, layout)
    if used is not None and not used:
        yield "empty", "an output made from its weights", "no node"
    if not graph_is_whole:
        used = None
    if not hasattr(made, "parameters"):
        return

    lines.append("model.parameters()")
    listed = list(made.parameters() if callable(made.parameters) else made.parameters)
    for item in listed:
        if not isinstance(item, layout.family):
            yield "parameters", "a flat list of nodes", f"an item of type {type(item).__name__}"
    ids = set(map(id, listed))
    needed = held.keys() & used if used else set()
    if len(ids) < len(listed) or needed - ids:
        repeats = f", of which {len(ids)} differ" if len(ids) < len(listed) else ""
        yield "parameters", f"{len(needed | ids)} parameters", f"{len(listed)}{repeats}"
    if len(ids) < model.weights:
        kind = "empty" if len(held) < model.weights else "parameters"
        yield kind, f"at least {model.weights} parameters", str(len(ids))
    if used and ids - used:
        lines.append(call)
        yield "unused", f"an output made from all {len(ids)} parameters", f"one made from {len(ids & used)}"

    gradient_is_a_method = callable(getattr(layout.leaf, layout.gradient or "", None))  # so we cannot set it
    if hasattr(made, "zero_grad") and layout.gradient and not gradient_is_a_method:
        lines.append(f"for p in model.parameters():\n    p.{layout.gradient} = 1.0\nmodel.zero_grad()")
        for node in listed:
            setattr(node, layout.gradient, 1.0)
        made.zero_grad()
        left = sum(layout.gradient_of(node) != 0 for node in listed)
        if left:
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
    return set(map(id, layout.graph(*nodes_in(outputs, layout.family))))
