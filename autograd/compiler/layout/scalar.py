"""The program for a function of one point, which `jit` runs. lanes.py makes the one for many examples.

Memory holds the nodes, their gradients in the same order, the results, and the rows that stretches.py adds.
An input's or leaf's address is its node number, so that a call can fill them all with one copy.
"""

from __future__ import annotations

import math

import numpy as np

from autograd.compiler.layout.stretches import Allocator, Widener, long_groups
from autograd.compiler.machine import OUTPUT, RUN, whole_vectors
from autograd.compiler.passes import lookups, steps
from autograd.compiler.passes.graph import CONSTANT, FIRST_INPUT, GIVEN, NOTHING, ZERO, Graph, Ids
from autograd.compiler.passes.sums import form_sums
from autograd.compiler.runtime.program import Program


class ScalarProgram(Program):
    """Fill `inputs`, run, and read `results`: the outputs, then the gradient by these `variables`.

    With `marks`, a gradient that nothing reached comes out as −0.0, so that the caller can tell it from 0.
    """

    def __init__(self, graph: Graph, variables: Ids, marks: bool = False) -> None:
        size = len(graph.kind)
        terms = form_sums(graph)
        parts = [steps.forward(graph, terms, np.ones(size, bool))]
        results = graph.outputs
        if len(variables):
            is_root = np.arange(size) == results[0]
            items = lookups.receivers(graph)
            backward, grad_of = steps.backward(graph, steps.all_edges(graph, terms), is_root | items, is_root)
            parts += [
                lookups.clearing(grad_of[items]),
                lookups.with_scatters(graph, backward, grad_of, graph.active),
            ]
            results = np.concatenate([results, grad_of[variables]])

        # OUTPUT steps copy the results to the end of memory. Most of a Hessian is constant zeros, which are
        # written only once. A constant NaN is copied all the same, so that every run reports it.
        is_constant = np.append(graph.kind == CONSTANT, np.zeros(size, bool))[results]
        places = 2 * size + np.arange(len(results))
        nans = [node for node, number in graph.constants.items() if math.isnan(number)]
        copied = ~is_constant | np.isin(results, nans)
        # Adding 0 turns the −0 of a gradient that nothing reached into a plain 0. Adding NOTHING keeps it.
        is_output = np.arange(len(results)) < len(graph.outputs)
        plus = np.where(marks | is_output, NOTHING, ZERO)
        parts.append(steps.steps(0, OUTPUT, places[copied], results[copied], c=plus[copied]))

        self.graph = graph
        #: The steps on node numbers, for a listing.
        self.steps = np.concatenate(parts).astype(np.int32)

        # Give an address to each node that is used, and put those addresses in the steps.
        laid = Allocator(size)
        given = np.flatnonzero(graph.kind == GIVEN)
        laid.address[given] = given
        laid.size = int(given.max(initial=FIRST_INPUT)) + 1
        laid.order_operands(long_groups(parts[0], graph.level))
        used = np.zeros(2 * size + len(results), bool)
        used[self.steps[:, steps.OUT :]] = True
        used[[*graph.constants, graph.outputs[0]]] = True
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
        self.inputs = self.memory[FIRST_INPUT:][: len(graph.inputs)]
        self.results = self.memory[2 * half :][: len(results)]
        numbers = self.memory[address]
        self.results[is_constant] = numbers[results[is_constant]] + numbers[plus[is_constant]]
        if len(variables):
            self.memory[address[size + graph.outputs[0]]] = 1.0  # the root's own gradient
