"""The program for a function of many examples, which `fit` and `predict` run.

A node that is the same for all examples is one number. Any other is a row of lanes, one for each
example in a block. Memory holds the numbers, their gradients, the rows, and some scratch space.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from autograd.compiler.layout.costs import block_size, cycles, outer_pays, pays_to_split, pitch_for
from autograd.compiler.layout.placement import Numbers
from autograd.compiler.layout.products import Products, SingleProducts
from autograd.compiler.passes import lookups
from autograd.compiler.passes.graph import NOTHING, ONE, PER_EXAMPLE, ZERO, Graph, Ids, Mask
from autograd.compiler.passes.matrices import find_matrices
from autograd.compiler.passes.steps import LEVEL, OUT, all_edges, backward, forward, steps
from autograd.compiler.passes.sums import Terms, form_sums
from autograd.compiler.runtime.machine import MULADD, SPREAD, VECTOR, whole_vectors
from autograd.compiler.runtime.program import Floats, Program


class LaneProgram(Program):
    """A graph laid out for blocks of up to `batch` examples.

    `trained` lists the nodes that training changes, with −1 for a parameter that the graph does not
    use. With none, the program has no backward pass.
    """

    def __init__(self, graph: Graph, batch: int, trained: Sequence[int] | Ids = ()) -> None:
        self.graph, size, learns = graph, len(graph.kind), len(trained) > 0
        self._varies = varies = graph.level >= PER_EXAMPLE
        self._single = single = learns and batch == 1
        self.matrices, terms = find_matrices(graph, form_sums(graph))
        outer = [
            single or (bool(graph.active[m.weights].any()) and outer_pays(m, min(batch, 64)))
            for m in self.matrices
        ]
        numbers = Numbers(graph, self.matrices, outer, np.asarray(trained, np.int64))
        number = np.concatenate([numbers.address, numbers.address + numbers.size])

        # Schedule the elementwise work on node numbers.
        opening = forward(graph, terms, ~varies)
        ahead = forward(graph, terms, varies, self._mask(m.outputs for m in self.matrices)[:size], single)
        back, closing, home, accumulates = self._backward(terms, learns)

        # Turn those into addresses.
        has_row, slot, rows, constant_rows = self._assign_rows(np.concatenate([ahead, back]), home)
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

        kind = SingleProducts if single else Products
        products = kind(numbers, number, row, home, graph.active, scratch, self.lanes)
        ahead = _merge([products.forward(i, m) for i, m in enumerate(self.matrices)], ahead)
        passes = [
            products.backward(i, self.matrices[i], outer[i], adds) for i, adds in enumerate(accumulates)
        ]

        # Shared numbers cross into the lanes by being spread over a row, and their gradients cross back.
        spread = np.flatnonzero(has_row[:size] & ~varies & (graph.level > 0))
        crossing = np.flatnonzero(~varies & graph.active & has_row[home] & (home != NOTHING))
        gathers = products.gathers(0, number[size + crossing], row[home[crossing]], row[ONE])
        copies, returns = _copying(numbers, number, graph.active)
        sections = [
            [opening, steps(0, SPREAD, row[spread], number[spread]), *copies],
            [ahead],
            [_merge(passes, back), gathers],
            products.deferred,
            [*returns, closing],
        ]
        super().__init__([*map(np.concatenate, sections)], scratch + widest * self.lanes + VECTOR)

        self.attach("matrices", np.array(products.descriptions, np.int32))
        self.attach("lists", lookups.descriptions(graph, np.where(np.tile(varies, 2), row, number)))
        self.attach("results", row[graph.outputs].astype(np.int32))
        self.attach("offsets", np.zeros(max(widest, self.lanes), np.int64))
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
        self.leaf_places, self.trained_places = number[graph.leaf_ids], numbers.trained

    def point_at(self, x: Floats, y: Floats) -> None:
        """Begin on these rows."""
        if (width := x.shape[1] + y.shape[1]) != len(self.graph.inputs):
            raise ValueError(f"This was compiled for {len(self.graph.inputs)} columns but got {width}.")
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
        back, home = backward(graph, edges[in_lanes], started, self._mask([graph.outputs, *fed])[:size])
        back = lookups.with_scatters(graph, back, home, varies)
        return np.concatenate([lookups.clearing(home[started]), back]), closing, home, accumulates

    def _assign_rows(self, elementwise: Ids, home: Ids) -> tuple[Mask, Ids, int, int]:
        """Return what has a row, its number, how many there are, and how many come first as constants."""
        graph, size = self.graph, len(self.graph.kind)
        used = [
            [ZERO, NOTHING, ONE, size + graph.outputs[0]],
            graph.inputs,
            graph.outputs,
            elementwise[:, OUT:],
        ]
        for m in self.matrices:
            used += [m.inputs, m.outputs, home[m.outputs], home[m.inputs[graph.active[m.inputs]]]]
        has_row = self._mask(used)

        # Constants, inputs, and then level by level, so that one example's layer lies in whole vectors.
        last = 2 * PER_EXAMPLE
        rank = np.append(np.where(self._varies | (graph.level == 0), graph.level, last), np.full(size, last))
        owners = np.flatnonzero(has_row)
        owners = owners[np.argsort(rank[owners], kind="stable")]
        constants = int((rank[owners] == 0).sum())
        gap = whole_vectors(constants) - constants if self._single else 0
        slot = np.zeros(2 * size, np.int64)
        slot[owners] = np.arange(len(owners)) + gap * (rank[owners] > 0)
        return has_row, slot, len(owners) + gap, constants + gap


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
