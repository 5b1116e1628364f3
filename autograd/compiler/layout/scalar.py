"""The program for a function of one point, which `jit` runs. A node's address is its number."""

from __future__ import annotations

import numpy as np

from autograd.compiler.passes import lookups, steps
from autograd.compiler.passes.graph import CONSTANT, NOTHING, ZERO, Graph, Ids
from autograd.compiler.passes.sums import form_sums
from autograd.compiler.runtime.machine import OUTPUT, RUN
from autograd.compiler.runtime.program import Program


class ScalarProgram(Program):
    """Fill `inputs`, run, and read `results`: the outputs, then the gradient by these `variables`."""

    def __init__(self, graph: Graph, variables: Ids) -> None:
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
        # Adding 0 turns the −0 of a gradient that nothing reached into a plain 0.
        plus = np.where(np.arange(len(results)) < len(graph.outputs), NOTHING, ZERO)
        parts.append(steps.steps(0, OUTPUT, places[copied], results[copied], c=plus[copied]))

        super().__init__([np.concatenate(parts)], 2 * size + len(results))
        self.task.job = RUN
        self.attach("lists", lookups.descriptions(graph, np.arange(2 * size)))
        self.attach("offsets", np.zeros(1, np.int64))
        self.set_constants(graph, np.arange(size))
        self.inputs = self.memory[4 : 4 + len(graph.inputs)]
        self.results = self.memory[2 * size :]
        self.results[is_constant] = self.memory[results[is_constant]] + self.memory[plus[is_constant]]
        if len(variables):
            self.memory[size + graph.outputs[0]] = 1.0
        self.graph = graph
