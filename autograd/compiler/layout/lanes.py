"""The program for a function of many examples, which `fit` and `predict` run.

A node that is the same for all examples is one number. Any other is a row of lanes, one for each
example in a block. Memory holds the numbers, their gradients, the rows, and some scratch space.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from autograd.compiler.layout.costs import block_size, cycles, outer_pays, pays_to_split, pitch_for
from autograd.compiler.layout.placement import Numbers
from autograd.compiler.layout.products import Products, SingleProducts
from autograd.compiler.layout.stretches import Places, Widener, long_groups
from autograd.compiler.machine import MULADD, SPREAD, VECTOR, WIDE, whole_vectors
from autograd.compiler.passes import lookups
from autograd.compiler.passes.graph import NOTHING, ONE, PER_EXAMPLE, ZERO, Graph, Ids, Mask
from autograd.compiler.passes.matrices import find_matrices
from autograd.compiler.passes.stacks import Blocks, find_stacks, in_stages
from autograd.compiler.passes.steps import (
    LEVEL,
    LONG_SUM,
    LONG_SUM_OF_LANES,
    OUT,
    all_edges,
    backward,
    forward,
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
        learns, terms = len(trained) > 0, form_sums(graph)
        self._single = single = learns and batch == 1
        self._long = LONG_SUM if single else LONG_SUM_OF_LANES
        if single:
            graph = in_stages(graph, terms)
            graph, terms, self.matrices, self._blocks = find_stacks(graph, *find_matrices(graph, terms))
        else:
            (self.matrices, terms), self._blocks = find_matrices(graph, terms), Blocks([], [])
        self.graph, size = graph, len(graph.kind)
        self._varies = varies = graph.level >= PER_EXAMPLE
        outer = [
            single or (bool(graph.active[m.weights].any()) and outer_pays(m, min(batch, 64)))
            for m in self.matrices
        ]
        numbers = Numbers(graph, self.matrices, outer, np.asarray(trained, np.int64))
        number = np.concatenate([numbers.address, numbers.address + numbers.size])

        # Schedule the elementwise work on node numbers.
        opening = forward(graph, terms, ~varies)
        begun = self._mask([*self._blocks.results, *(m.outputs for m in self.matrices)])[:size]
        ahead = forward(graph, terms, varies, begun, self._long)
        back, closing, home, accumulates = self._backward(terms, learns)

        # Turn those into addresses.
        has_row, slot, rows, constant_rows = self._assign_rows(ahead, back, home)
        #: Roughly how many cycles one example takes.
        self.cost = cycles(len(ahead) + len(back), self.matrices, learns)
        #: Whether two threads should take half of each batch.
        self.splits = learns and pays_to_split(batch, self.cost, numbers.trained_size)
        self.lanes = 1 if single else block_size(-(-batch // (1 + self.splits)), rows, numbers.size)
        pitch = pitch_for(self.lanes)
        widest = max((stride for stride, padded in zip(numbers.strides, outer) if padded), default=0)
        row = 2 * numbers.size + slot * pitch
        scratch = 2 * numbers.size + whole_vectors(rows * pitch) + widest * single
        for section, address in (opening, number), (ahead, row), (back, row), (closing, number):
            section[:, OUT:] = address[section[:, OUT:]]

        most = max([self.lanes, *(whole_vectors(m.lanes) for m in self.matrices)])
        widen = Widener(
            scratch + widest * most + VECTOR, row[np.flatnonzero(has_row[:size] & (graph.level == 0))]
        )
        if single:
            ahead, back = widen(ahead), widen(back)

        descriptions = [0]
        where = numbers, number, row, home, graph.active, scratch, self.lanes, descriptions
        on_lanes = Products(*where)
        products = SingleProducts(*where) if single else on_lanes
        each = [(i, m, on_lanes if m.lanes else products) for i, m in enumerate(self.matrices)]
        ahead = _merge([kind.forward(i, m) for i, m, kind in each], ahead)
        passes = [kind.backward(i, m, outer[i], adds) for (i, m, kind), adds in zip(each, accumulates)]

        # Shared numbers cross into the lanes by being spread over a row, and their gradients cross back.
        spread = np.flatnonzero(has_row[:size] & ~varies & (graph.level > 0))
        crossing = np.flatnonzero(~varies & graph.active & has_row[home] & (home != NOTHING))
        gathers = products.gathers(0, number[size + crossing], row[home[crossing]], row[ONE])
        if single:
            copying = steps(0, MULADD, row[spread], number[spread], number[ONE], number[NOTHING])
            spreading, gathers = widen(copying), widen(gathers)
        else:
            spreading = steps(0, SPREAD + WIDE * self.lanes, row[spread], number[spread])
        copies, returns = _copying(numbers, number, graph.active)
        sections = [
            [opening, spreading, *copies],
            [ahead],
            [_merge(passes, back), gathers],
            products.deferred,
            [*returns, closing],
        ]
        super().__init__([*map(np.concatenate, sections)], widen.size)

        self.attach("matrices", np.array(descriptions, np.int32))
        self.attach("lists", lookups.descriptions(graph, np.where(np.tile(varies, 2), row, number)))
        self.attach("results", row[graph.outputs].astype(np.int32))
        self.attach("offsets", np.zeros(max(widest, most), np.int64))
        task = self.task
        task.lanes, task.pitch, task.result_count = self.lanes, pitch, len(graph.outputs)
        task.inputs, task.seed = row[graph.inputs[0]], row[size + graph.outputs[0]]
        task.varying, task.scratch = 2 * numbers.size + constant_rows * pitch, scratch
        task.gradient, task.exclusive = numbers.size, numbers.exclusive
        task.trained = task.high = numbers.trained_size
        self.set_constants(graph, number)
        constants = np.flatnonzero(has_row[:size] & (graph.level == 0))
        lanes = np.add.outer(row[constants], np.arange(self.lanes))
        self.memory[lanes] = self.memory[number[constants], None]
        self.memory[row[ONE] :][:most] = 1.0
        widen.fill(self.memory)
        self.leaf_places, self.trained_places = number[graph.leaf_ids], numbers.trained

    def point_at(self, x: Floats, y: Floats) -> None:
        """Begin on these rows."""
        if (width := x.shape[1] + y.shape[1]) != (columns := len(self.graph.inputs) - self.task.draws):
            raise ValueError(f"This was compiled for {columns} columns but got {width}.")
        self.attach("x", x)
        self.attach("y", y)
        task = self.task
        task.x_width, task.y_width, task.rows, task.done, task.epoch = x.shape[1], y.shape[1], len(x), 0, 0

    def let_go_of_data(self) -> None:
        for field in "x", "y", "out":
            self._held.pop(field, None)

    def _mask(self, groups: Iterable[Any]) -> Mask:
        """Mark these nodes and gradients."""
        mask = np.zeros(2 * len(self.graph.kind), bool)
        for nodes in groups:
            mask[nodes] = True
        return mask

    def _backward(self, terms: Terms, learns: bool) -> tuple[Ids, Ids, Ids, list[bool]]:
        """Return the steps on lanes and on numbers, each gradient's home, and which matrices add."""
        graph, varies, size = self.graph, self._varies, len(self.graph.kind)
        if not learns:
            return steps(0, 0, []), steps(0, 0, []), np.arange(size), []
        edges = all_edges(graph, terms)
        in_lanes = varies[edges[:, 0]]
        closing = lookups.with_scatters(graph, *backward(graph, edges[~in_lanes], ~varies, ~varies), ~varies)
        fed = [m.inputs[graph.active[m.inputs]] for m in self.matrices]
        writers = np.bincount(np.concatenate([edges[in_lanes, 1], *fed]), minlength=size)
        items = lookups.receivers(graph) & varies
        accumulates = [bool(((writers[inputs] > 1) | items[inputs]).any()) for inputs in fed]
        started = self._mask(inputs for inputs, adds in zip(fed, accumulates) if adds)[:size] | items
        pinned = self._mask(chain(*self._blocks))[:size]
        sources = self._mask([graph.outputs, *fed, *self._blocks.operands])[:size]
        back, home = backward(graph, edges[in_lanes], started, sources, pinned, self._long)
        back = lookups.with_scatters(graph, back, home, varies)
        return np.concatenate([lookups.clearing(home[started]), back]), closing, home, accumulates

    def _assign_rows(self, ahead: Ids, back: Ids, home: Ids) -> tuple[Mask, Ids, int, int]:
        """Return what has a row, its number, how many there are, and how many come first as constants."""
        graph, size = self.graph, len(self.graph.kind)
        used = [
            [ZERO, NOTHING, ONE, size + graph.outputs[0]],
            graph.inputs,
            graph.outputs,
            ahead[:, OUT:],
            back[:, OUT:],
            *chain(*self._blocks),
        ]
        for m in self.matrices:
            used += [m.inputs, m.outputs, home[m.outputs], home[m.inputs[graph.active[m.inputs]]]]
        has_row = self._mask(used)
        constants = np.flatnonzero(has_row[:size] & (graph.level == 0))
        if self._single:
            return has_row, *self._side_by_side(has_row, constants, ahead)

        # Constants, inputs, and then level by level, which is the order of their use.
        last = 2 * PER_EXAMPLE
        rank = np.append(np.where(self._varies | (graph.level == 0), graph.level, last), np.full(size, last))
        owners = np.flatnonzero(has_row)
        slot = np.zeros(2 * size, np.int64)
        slot[owners[np.argsort(rank[owners], kind="stable")]] = np.arange(len(owners))
        return has_row, slot, len(owners), len(constants)

    def _side_by_side(self, has_row: Mask, constants: Ids, ahead: Ids) -> tuple[Ids, int, int]:
        """Place one example's numbers so that they fill vectors. Their gradients follow in the same order."""
        graph, size = self.graph, len(self.graph.kind)
        laid, most = Places(size), max([1, *(block.shape[1] for block in self._blocks.results)])
        laid.address[[ZERO, ONE]], laid.size = (0, most), 2 * most  # A stack needs a whole row of each.
        laid.give(constants)
        laid.size = first = whole_vectors(laid.size)
        alone = [nodes for m in self.matrices for nodes in (m.inputs, m.outputs)]
        for nodes in graph.inputs, *map(np.ravel, chain(*self._blocks)), *alone:
            laid.give(nodes)
        groups = long_groups(ahead, graph.level)
        laid.order_results(groups)  # What follows from a matrix keeps the order of its outputs.
        laid.order_operands(groups)
        laid.give(np.flatnonzero(has_row[:size] | has_row[size:]))
        half = whole_vectors(laid.size)
        return np.concatenate([laid.address, half + laid.address]), 2 * half, first


def _copying(numbers: Numbers, number: Ids, active: Mask) -> tuple[list[Ids], list[Ids]]:
    """Return the steps that copy weights into a second matrix, and those that bring their gradients back."""
    there, back = [], []
    for places, nodes in numbers.copies:
        there.append(steps(0, MULADD, places, number[nodes], number[ONE], number[NOTHING]))
        sums = number[nodes] + numbers.size
        back.append(steps(0, MULADD, sums, places + numbers.size, number[ONE], sums)[active[nodes]])
    return there, back


def _merge(matrix_steps: list[Ids], others: Ids) -> Ids:
    """Put the matrix steps among the others, each at the start of its level."""
    rows = np.concatenate([*matrix_steps, others])
    return rows[np.argsort(rows[:, LEVEL], kind="stable")]
