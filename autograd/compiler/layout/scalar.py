"""The program for a function of one point, which `jit` runs. A given node's address is its number."""

from __future__ import annotations

import numpy as np

from autograd.compiler.layout.stretches import Places, Widener, long_groups
from autograd.compiler.machine import OUTPUT, RUN, whole_vectors
from autograd.compiler.passes import lookups, steps
from autograd.compiler.passes.graph import CONSTANT, GIVEN, NOTHING, ZERO, Graph, Ids
from autograd.compiler.passes.sums import form_sums
from autograd.compiler.runtime.program import Program


class ScalarProgram(Program):
    """Fill `inputs`, run, and read `results`: the outputs, then the gradient by these `variables`."""

    def __init__(self, graph: Graph, variables: Ids, marks: bool = False) -> None:
        size = len(graph.kind)
        terms = form_sums(graph)
        parts = [steps.forward(graph, terms, np.ones(size, bool))]
        results = graph.outputs
        if len(variables):
            is_root = np.arange(size) == results[0]
            items = lookups.receivers(graph)
            backward, home = steps.backward(graph, steps.all_edges(graph, terms), is_root | items, is_root)
            parts += [
                lookups.clearing(home[items]),
                lookups.with_scatters(graph, backward, home, graph.active),
            ]
            results = np.concatenate([results, home[variables]])

        # Most of a Hessian is constant zeros, which are written once. A NaN must be seen on every run.
        is_constant = np.append(graph.kind == CONSTANT, np.zeros(size, bool))[results]
        places = 2 * size + np.arange(len(results))
        copied = ~is_constant | np.isin(results, [node for node, x in graph.constants.items() if x != x])
        # Adding 0 turns the −0 of a gradient that nothing reached into a plain 0, unless it `marks` those.
        plus = np.where(marks | (np.arange(len(results)) < len(graph.outputs)), NOTHING, ZERO)
        parts.append(steps.steps(0, OUTPUT, places[copied], results[copied], c=plus[copied]))

        #: The steps on node numbers, for a listing.
        self.graph, self.steps = graph, np.concatenate(parts).astype(np.int32)

        laid = Places(size)
        given = np.flatnonzero(graph.kind == GIVEN)
        laid.address[given], laid.size = given, int(given.max(initial=4)) + 1
        laid.order_operands(long_groups(parts[0], graph.level))
        used = np.zeros(2 * size + len(results), bool)
        used[self.steps[:, steps.OUT :]] = used[[*graph.constants, graph.outputs[0]]] = True
        laid.give(np.flatnonzero(used[:size] | used[size : 2 * size]))
        half = whole_vectors(laid.size)
        address = np.concatenate([laid.address, half + laid.address, 2 * half + np.arange(len(results))])
        rows = np.concatenate(parts)
        rows[:, steps.OUT :] = address[rows[:, steps.OUT :]]
        widen = Widener(2 * half + len(results), address[list(graph.constants)])
        rows = widen(rows)

        super().__init__([rows], widen.size)
        self.task.job = RUN
        self.attach("lists", lookups.descriptions(graph, address))
        self.attach("offsets", np.zeros(1, np.int64))
        self.set_constants(graph, address)
        widen.fill(self.memory)
        self.inputs = self.memory[4 : 4 + len(graph.inputs)]
        self.results = self.memory[2 * half :][: len(results)]
        numbers = self.memory[address]
        self.results[is_constant] = numbers[results[is_constant]] + numbers[plus[is_constant]]
        if len(variables):
            self.memory[address[size + graph.outputs[0]]] = 1.0
