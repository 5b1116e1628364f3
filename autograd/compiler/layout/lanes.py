"""The program for a function of many examples, which `fit` and `predict` run.

A node that is the same for all examples is one number. Any other is a row of lanes, one for each
example in a block. Memory holds the numbers, their gradients, the rows, and some scratch space.
The code has the five sections that machine.Task describes. many_rows.py runs it.

Training on a batch of one is called `single` here. A row is then one number, and the vectors are filled
within the example, by stretches.py and passes/stacks.py.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from autograd.compiler.layout.costs import block_size, cycles, outer_pays, pays_to_split, pitch_for
from autograd.compiler.layout.placement import SharedNumbers
from autograd.compiler.layout.products import Products, SingleProducts
from autograd.compiler.layout.stretches import Allocator, Widener, long_groups
from autograd.compiler.machine import MULADD, SPREAD, VECTOR, WIDE, whole_vectors
from autograd.compiler.passes import lookups
from autograd.compiler.passes.graph import NOTHING, ONE, PER_EXAMPLE, ZERO, Graph, Ids, Mask
from autograd.compiler.passes.matrices import find_matrices
from autograd.compiler.passes.stacks import StackRows, find_stacks, in_stages
from autograd.compiler.passes.steps import (
    LONG_SUM,
    LONG_SUM_OF_LANES,
    OUT,
    all_edges,
    backward,
    forward,
    in_level_order,
    no_steps,
    steps,
)
from autograd.compiler.passes.sums import Terms, form_sums
from autograd.compiler.runtime.program import Floats, Program


class LaneProgram(Program):
    """A graph laid out for blocks of up to `batch` examples.

    `trained` lists the nodes that training changes, with −1 for a parameter that the graph does not
    use. With none, the program has no backward pass.
    """

    def __init__(self, graph: Graph, batch: int, trained: Sequence[int] | Ids = ()) -> None:
        learns = len(trained) > 0
        single = learns and batch == 1
        self._single = single
        self._long = LONG_SUM if single else LONG_SUM_OF_LANES
        terms = self._find_products(graph)
        graph = self.graph
        size = len(graph.kind)
        varies = graph.varies()
        self._varies = varies

        # For each matrix, whether its weights' gradient is taken as one outer product.
        # The size of a block is not known yet, so this goes by a typical one.
        typical_block = min(batch, 64)
        outer = [
            single or (bool(graph.active[m.weights].any()) and outer_pays(m, typical_block))
            for m in self.matrices
        ]
        numbers = SharedNumbers(graph, self.matrices, outer, np.asarray(trained, np.int64))
        # The address of each shared node, and then of each one's gradient.
        number = np.concatenate([numbers.address, numbers.address + numbers.size])

        # Schedule the elementwise work on node numbers. A matrix product starts the sums of its outputs.
        opening = forward(graph, terms, ~varies)
        started = self._mask([*self._stack_rows.results, *(m.outputs for m in self.matrices)])[:size]
        ahead = forward(graph, terms, varies, started, self._long)
        back, closing, grad_of, accumulates = self._backward(terms, learns)

        # Turn those into addresses.
        has_row, slot, rows, constant_rows = self._assign_rows(ahead, back, grad_of)
        #: Roughly how many cycles one example takes.
        self.cost = cycles(len(ahead) + len(back), self.matrices, learns)
        #: Whether two threads should take half of each batch.
        self.splits = learns and pays_to_split(batch, self.cost, numbers.trained_size)
        examples_a_side = math.ceil(batch / 2) if self.splits else batch
        self.lanes = 1 if single else block_size(examples_a_side, rows, numbers.size)
        pitch = pitch_for(self.lanes)
        # The most inputs, with their padding, of any matrix that has an outer product.
        widest = max((stride for stride, padded in zip(numbers.strides, outer) if padded), default=0)
        # The address of each node's row, and then of each gradient's.
        row = 2 * numbers.size + slot * pitch
        scratch = 2 * numbers.size + whole_vectors(rows * pitch)
        if single:
            scratch += widest  # kernels/one_example.py needs a row of zeros before the scratch space.
        for section, address in (opening, number), (ahead, row), (back, row), (closing, number):
            section[:, OUT:] = address[section[:, OUT:]]

        # The scratch space has room for any matrix's inputs, transposed.
        most_lanes = max([self.lanes, *(whole_vectors(m.lanes) for m in self.matrices)])
        constants = np.flatnonzero(has_row[:size] & (graph.level == 0))
        widen = Widener(scratch + widest * most_lanes + VECTOR, row[constants])
        if single:
            ahead = widen(ahead)
            back = widen(back)

        # Add the matrix steps, each at the start of its level. A stack runs on lanes even in a batch of one.
        descriptions: list[int] = []
        layout = numbers, number, row, grad_of, graph.active, scratch, self.lanes, descriptions
        on_lanes = Products(*layout)
        products = SingleProducts(*layout) if single else on_lanes
        writers = [on_lanes if m.lanes else products for m in self.matrices]
        products_ahead = [writers[i].forward(i, m) for i, m in enumerate(self.matrices)]
        products_back = [
            writers[i].backward(i, self.matrices[i], outer[i], adds) for i, adds in enumerate(accumulates)
        ]

        # Shared numbers cross into the lanes by being spread over a row, and their gradients cross back.
        spread = np.flatnonzero(has_row[:size] & ~varies & (graph.level > 0))
        crossing = np.flatnonzero(~varies & graph.active & has_row[grad_of] & (grad_of != NOTHING))
        gathers = products.gathers(0, number[size + crossing], row[grad_of[crossing]], row[ONE])
        if single:
            copying = steps(0, MULADD, row[spread], number[spread], number[ONE], number[NOTHING])
            spreading = widen(copying)
            gathers = widen(gathers)
        else:
            spreading = steps(0, SPREAD + WIDE * self.lanes, row[spread], number[spread])
        copies, returns = _copying(numbers, number, graph.active)
        sections = [
            [opening, spreading, *copies],
            [in_level_order(*products_ahead, ahead)],
            [in_level_order(*products_back, back), gathers],
            products.deferred,
            [*returns, closing],
        ]
        super().__init__([*map(np.concatenate, sections)], widen.size)

        self.attach("matrices", np.array(descriptions, np.int32))
        self.attach("lists", lookups.descriptions(graph, np.where(np.tile(varies, 2), row, number)))
        self.attach("results", row[graph.outputs].astype(np.int32))
        self.attach("offsets", np.zeros(max(widest, most_lanes), np.int64))
        task = self.task
        task.lanes = self.lanes
        task.pitch = pitch
        task.result_count = len(graph.outputs)
        task.inputs = row[graph.inputs[0]]
        task.seed = row[size + graph.outputs[0]]
        task.varying = 2 * numbers.size + constant_rows * pitch
        task.scratch = scratch
        task.gradient = numbers.size
        task.exclusive = numbers.exclusive
        task.trained = numbers.trained_size
        task.high = numbers.trained_size

        # Write the constants, as numbers and across their rows.
        self.set_constants(graph, number)
        lanes = np.add.outer(row[constants], np.arange(self.lanes))
        self.memory[lanes] = self.memory[number[constants], None]
        self.memory[row[ONE] :][:most_lanes] = 1.0  # A stack may read more lanes of it than a block has.
        widen.fill(self.memory)
        #: Where in memory each of the graph's leaves is, and each of the `trained` nodes.
        self.leaf_places = number[graph.leaf_ids]
        self.trained_places = numbers.trained

    def point_at(self, x: Floats, y: Floats) -> None:
        """Begin on these rows."""
        width = x.shape[1] + y.shape[1]
        columns = len(self.graph.inputs) - self.task.draws
        if width != columns:
            raise ValueError(f"This was compiled for {columns} columns but got {width}.")
        self.attach("x", x)
        self.attach("y", y)
        task = self.task
        task.x_width = x.shape[1]
        task.y_width = y.shape[1]
        task.rows = len(x)
        task.done = 0
        task.epoch = 0

    def let_go_of_data(self) -> None:
        for field in "x", "y", "out":
            self._held.pop(field, None)

    def _find_products(self, graph: Graph) -> Terms:
        """Find the matrices and stacks, keep them and their graph, and return the other terms."""
        terms = form_sums(graph)
        if self._single:
            graph = in_stages(graph, terms)
        self.matrices, terms = find_matrices(graph, terms)
        self._stack_rows = StackRows([], [])
        if self._single:
            graph, terms, self.matrices, self._stack_rows = find_stacks(graph, self.matrices, terms)
        self.graph = graph
        return terms

    def _mask(self, groups: Iterable[Ids | list[int]]) -> Mask:
        """Mark these nodes and gradients."""
        mask = np.zeros(2 * len(self.graph.kind), bool)
        for nodes in groups:
            mask[nodes] = True
        return mask

    def _backward(self, terms: Terms, learns: bool) -> tuple[Ids, Ids, Ids, list[bool]]:
        """Return the backward section's steps, the closing section's, and the `grad_of` of steps.backward.

        The last result says, for each matrix, whether it must add to its inputs' gradients, not set them.
        """
        graph = self.graph
        varies = self._varies
        size = len(graph.kind)
        if not learns:
            return no_steps(), no_steps(), np.arange(size), []
        edges = all_edges(graph, terms)
        in_lanes = varies[edges[:, 0]]
        closing, shared_grad_of = backward(graph, edges[~in_lanes], started=~varies, sources=~varies)
        closing = lookups.with_scatters(graph, closing, shared_grad_of, ~varies)

        # Each matrix passes a gradient to these inputs. It must add if anything else does so too.
        fed = [m.inputs[graph.active[m.inputs]] for m in self.matrices]
        writers = np.bincount(np.concatenate([edges[in_lanes, 1], *fed]), minlength=size)
        items = lookups.receivers(graph) & varies
        accumulates = [bool(((writers[inputs] > 1) | items[inputs]).any()) for inputs in fed]
        started = self._mask(inputs for inputs, adds in zip(fed, accumulates) if adds)[:size] | items
        # A stack finds its gradients by their places in a row, so they cannot be shared with other nodes.
        pinned = self._mask(chain(*self._stack_rows))[:size]
        sources = self._mask([graph.outputs, *fed, *self._stack_rows.operands])[:size]
        back, grad_of = backward(graph, edges[in_lanes], started, sources, pinned, self._long)
        back = lookups.with_scatters(graph, back, grad_of, varies)
        return np.concatenate([lookups.clearing(grad_of[started]), back]), closing, grad_of, accumulates

    def _assign_rows(self, ahead: Ids, back: Ids, grad_of: Ids) -> tuple[Mask, Ids, int, int]:
        """Give a row to each node and gradient that a step on lanes uses.

        Return which have one, each one's row number, the count of rows, and the count of constant rows.
        """
        graph = self.graph
        size = len(graph.kind)
        used: list[Ids | list[int]] = [
            [ZERO, NOTHING, ONE, size + graph.outputs[0]],
            graph.inputs,
            graph.outputs,
            ahead[:, OUT:],
            back[:, OUT:],
            *chain(*self._stack_rows),
        ]
        for m in self.matrices:
            used += [m.inputs, m.outputs, grad_of[m.outputs], grad_of[m.inputs[graph.active[m.inputs]]]]
        has_row = self._mask(used)
        constants = np.flatnonzero(has_row[:size] & (graph.level == 0))
        if self._single:
            return has_row, *self._side_by_side(has_row, constants, ahead)

        # Constants, inputs, and then level by level, which is the order of their use.
        # The rows of the other shared numbers, and of the gradients, come last.
        last = 2 * PER_EXAMPLE
        rank = np.append(np.where(self._varies | (graph.level == 0), graph.level, last), np.full(size, last))
        owners = np.flatnonzero(has_row)
        slot = np.zeros(2 * size, np.int64)
        slot[owners[np.argsort(rank[owners], kind="stable")]] = np.arange(len(owners))
        return has_row, slot, len(owners), len(constants)

    def _side_by_side(self, has_row: Mask, constants: Ids, ahead: Ids) -> tuple[Ids, int, int]:
        """Place one example's numbers so that they fill vectors. Their gradients follow in the same order."""
        graph = self.graph
        size = len(graph.kind)
        laid = Allocator(size)
        most = max([1, *(block.shape[1] for block in self._stack_rows.results)])
        # A stack needs a whole row of zeros, and one of ones.
        laid.address[[ZERO, ONE]] = 0, most
        laid.size = 2 * most
        laid.give(constants)
        constants_end = whole_vectors(laid.size)
        laid.size = constants_end
        alone = [nodes for m in self.matrices for nodes in (m.inputs, m.outputs)]
        for nodes in graph.inputs, *map(np.ravel, chain(*self._stack_rows)), *alone:
            laid.give(nodes)
        groups = long_groups(ahead, graph.level)
        laid.order_results(groups)  # What follows from a matrix keeps the order of its outputs.
        laid.order_operands(groups)
        laid.give(np.flatnonzero(has_row[:size] | has_row[size:]))
        half = whole_vectors(laid.size)
        return np.concatenate([laid.address, half + laid.address]), 2 * half, constants_end


def _copying(numbers: SharedNumbers, number: Ids, active: Mask) -> tuple[list[Ids], list[Ids]]:
    """Return the steps that fill `numbers.copies`, and those that add their gradients to the originals'."""
    there = []
    back = []
    for places, nodes in numbers.copies:
        there.append(steps(0, MULADD, places, number[nodes], number[ONE], number[NOTHING]))
        sums = number[nodes] + numbers.size
        back.append(steps(0, MULADD, sums, places + numbers.size, number[ONE], sums)[active[nodes]])
    return there, back
