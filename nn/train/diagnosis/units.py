"""Running any model on a sample of its data, and noting what each of its units does.

A unit is a weighted sum z of some parameters. Its output a is the last node that is computed from z alone,
so an activation that is written out by hand is measured like any other.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from autograd import Value, ops
from autograd.graphs import bulk
from autograd.graphs.traversal import leaves_and_nodes, one_root, own_pass
from nn.data.forms import Model
from nn.data.tables import Floats
from nn.module import Module
from nn.support.modes import evaluating
from nn.train.model_calls import as_outputs, call
from nn.train.setup import Problem

#: However large the model, this many rows are run.
FEWEST_ROWS = 12

_ADDING = (ops.add, ops.subtract, ops.total)
_WEIGHING = (ops.dot, ops.multiply)

#: What tells that two rows used the same unit: its depth, its first parameter's id and its number of inputs.
_UnitKey = tuple[int, int, int]


@dataclass
class MeasuredUnit:
    """The lists have an entry for each time that the unit was used."""

    parameters: list[Value]
    is_output: bool
    op: ops.Op | None  # what made a from z
    z: list[float] = field(default_factory=list)
    a: list[float] = field(default_factory=list)
    slope: list[float] = field(default_factory=list)  # ∂a/∂z
    delta: list[float] = field(default_factory=list)  # ∂loss/∂z
    inputs: list[list[float]] = field(default_factory=list)  # what the weights multiply, in the first layer


class Sample(NamedTuple):
    """What a model did on some of the rows."""

    rows: list[int]
    losses: Floats  # for each of the rows
    outputs: Floats  # for each row and output
    scores: Floats  # the outputs before their own activation
    layers: dict[int, list[MeasuredUnit]]  # by depth, from 1
    unreached: int  # how many parameters play no part, if they are the same ones for every row
    silent: int  # how many parameters have a gradient of 0 for every row
    step: ops.Op | None  # an op in the model that is flat everywhere
    agreement: float  # |mean gradient|² / mean |gradient|²: 0 at a minimum, and 1 if all rows pull one way


class _Sum(NamedTuple):
    """A weighted sum: its own parameters, the numbers that they multiply, and its layer."""

    parameters: list[Value]
    inputs: list[float]
    depth: int


def run_sample(problem: Problem, most_rows: int, most_edges: int) -> Sample:
    """Run rows in a fixed random order, until there have been enough of them or of their edges."""
    X, y = problem.data
    count = len(X.numbers)
    parameters = set(problem.optimizer.parameters)
    units: dict[_UnitKey, MeasuredUnit] = {}
    rows: list[int] = []
    losses = []
    outputs = []
    scores = []
    edges = 0
    unreached = set()
    gradient_sum = np.zeros(len(parameters))
    square_sum = np.zeros(len(parameters))
    step = None
    with left_as_it_was(problem.model):
        for row in random.Random(0).sample(range(count), min(count, most_rows)):
            if edges > most_edges and len(rows) >= FEWEST_ROWS:
                break
            result = call(problem.model, X.row(row))
            ends = as_outputs(result)
            (loss,) = as_outputs(call(problem.loss, result, y.row(row)))
            leaves, nodes = leaves_and_nodes(one_root([loss, *ends]))
            newest = max(end.age for end in ends)
            in_model = [node for node in nodes if node.age <= newest]  # The later ones are the loss's.
            with own_pass(loss, [*leaves, *parameters], nodes[:-1]):  # The last node is `one_root`'s.
                scores.append(_note_units(in_model, ends, parameters, units))
                gradient = np.array([p.grad for p in parameters])
            gradient_sum += gradient
            square_sum += gradient**2
            step = step or next((n.op for n in in_model if has_no_slope(n.op)), None)
            rows.append(row)
            losses.append(loss.data)
            outputs.append(bulk.read(ends))
            unreached.add(frozenset(parameters.difference(leaves)))
            edges += len(parameters) + sum(len(n.inputs) + 10 for n in nodes)  # A node costs as much as ten.
    layers = defaultdict(list)
    for (depth, *_), unit in sorted(units.items(), key=lambda item: item[0][0]):
        if 2 * len(unit.z) >= len(rows):  # Too little is known of one that few rows use.
            layers[depth].append(unit)
    agreement = float(gradient_sum @ gradient_sum / (len(rows) * square_sum.sum() or 1))
    lost = len(unreached.pop()) if len(unreached) == 1 else 0
    arrays = np.array(losses), np.array(outputs), np.array(scores)
    return Sample(rows, *arrays, dict(layers), lost, int((square_sum == 0).sum()), step, agreement)


def has_no_slope(op: ops.Op) -> bool:
    """Say whether the table gives this op no slope anywhere, as for a step."""
    return set(op.partials) == {ops.zero}


def _note_units(
    nodes: list[Value], ends: list[Value], parameters: set[Value], units: dict[_UnitKey, MeasuredUnit]
) -> list[float]:
    """Add one row to `units`, and return its scores. The nodes hold their gradients."""
    sums, depths = _weighted_sums(nodes, ends, parameters)
    # For each node that is computed from one z alone: that z, and the slope from it.
    sources: dict[Value, tuple[Value, float]] = {}
    for node in nodes:
        if node in sums:
            sources[node] = node, 1.0
        elif depths[node] and parameters.isdisjoint(node.inputs):
            paths = [(sources.get(x), local) for x, local in node.edges() if depths.get(x)]
            known = [(source[0], source[1] * local) for source, local in paths if source]
            if len(known) == len(paths) and len({z for z, _ in known}) == 1:
                sources[node] = known[0][0], sum(slope for _, slope in known)
    last = {z: a for a, (z, _) in sources.items()}
    outputs = set(ends)
    for z, (own, inputs, depth) in sums.items():
        a = last[z]
        key = (depth, id(own[0]), len(inputs))
        if key not in units:
            units[key] = MeasuredUnit(own, a in outputs, None if a is z else a.op)
        unit = units[key]
        unit.z.append(z.data)
        unit.a.append(a.data)
        unit.slope.append(sources[a][1])
        unit.delta.append(z.grad)
        if depth == 1:
            unit.inputs.append(inputs)
    return [sources[end][0].data if end in sources else end.data for end in ends]


def _weighted_sums(
    nodes: list[Value], ends: list[Value], parameters: set[Value]
) -> tuple[dict[Value, _Sum], dict[Value, int]]:
    """Return the whole sums, and for every node the most layers of them on a path to it."""
    uses = Counter(ends)
    sums: dict[Value, _Sum] = {}
    depths: dict[Value, int] = {}
    for node in nodes:
        uses.update(node.inputs)
    for node in nodes:
        depth = max([depths.get(x, 0) for x in node.inputs], default=0)
        own = [x for x in node.inputs if x in parameters]
        inputs = []
        if node.op in _WEIGHING and own:
            inputs = [local for x, local in node.edges() if x in parameters]
            if node.op is ops.dot and node.operands[-1] is own[-1]:
                inputs.pop()  # The bias multiplies nothing.
            if 2 * len(inputs) > len(node.operands):  # Parameters multiply each other, as with an embedding.
                inputs = []
            depth += 1
        elif node.op in _ADDING:  # A sum that is written term by term takes in the sums of its terms.
            # Each term's lists are extended in place, so that a long chain of + copies little.
            # Taking the last term first leaves the parameters in the order in which they were written.
            for term in [sums.pop(x) for x in node.inputs if x in sums and uses[x] == 1][::-1]:
                term.parameters.extend(own)
                term.inputs.extend(inputs)
                own = term.parameters
                inputs = term.inputs
        depths[node] = max(depth, bool(own))
        if own and node.op in (*_WEIGHING, *_ADDING):
            sums[node] = _Sum(own, inputs, depths[node])
    return sums, depths


@contextmanager
def left_as_it_was(model: Model) -> Iterator[None]:
    """Evaluate the model within this. Afterwards, undo its draws from `random` and what it stored."""
    modules = model.modules() if isinstance(model, Module) else []
    state = random.getstate()
    attributes = [dict(vars(module)) for module in modules]
    try:
        with evaluating():
            yield
    finally:
        random.setstate(state)
        for module, held in zip(modules, attributes):
            for name in vars(module).keys() - held.keys():
                del vars(module)[name]
            vars(module).update(held)
