"""The program for a function of many examples, which `fit` and `predict` run.

A node that is the same for all examples is one number. Any other is a row of lanes, one for each
example in a block. Memory holds the numbers, their gradients, the rows, and some scratch space.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.compiler.graph import NOTHING, ONE, PER_EXAMPLE, ZERO, Graph, Ids, Mask
from autograd.compiler.machine import GATHER, MULADD, OUTER, PRODUCT, SPREAD, VECTOR
from autograd.compiler.matrices import Matrix, find_matrices
from autograd.compiler.program import Program
from autograd.compiler.steps import LEVEL, OUT, all_edges, backward, forward, steps
from autograd.compiler.sums import form_sums


def whole_vectors(count: int) -> int:
    return -(-count // VECTOR) * VECTOR


class _Numbers:
    """Where each shared number lives: the trained ones first, and each matrix in one piece."""

    def __init__(self, graph: Graph, matrices: list[Matrix], strides: list[int], trained: Ids) -> None:
        self.address = np.full(len(graph.kind), -1)
        self.size = 0
        self.blocks: dict[tuple[int, bytes], Ids] = {}
        self.copies: list[tuple[Ids, Ids]] = []  # (addresses, nodes) of the weights that live elsewhere
        is_trained = np.zeros(len(graph.kind), bool)
        is_trained[trained[trained >= 0]] = True

        for matrix, stride in zip(matrices, strides):
            if is_trained[matrix.weights].all() and self._are_new(matrix.weights):
                self.address[matrix.weights] = self._block(matrix, stride)
        self.trained = np.where(trained >= 0, self.address[trained], -1)
        self.trained[self.trained < 0] = self._take(int((self.trained < 0).sum()))
        self.address[trained[trained >= 0]] = self.trained[trained >= 0]
        self.trained_size = self.size

        for matrix, stride in zip(matrices, strides):
            if (stride, matrix.weights.tobytes()) not in self.blocks:
                if self._are_new(matrix.weights):
                    self.address[matrix.weights] = self._block(matrix, stride)
                else:
                    self.copies.append((self._block(matrix, stride).ravel(), matrix.weights.ravel()))
        rest = np.flatnonzero((graph.level < PER_EXAMPLE) & (self.address < 0))
        self.address[rest] = self._take(len(rest))

    def _are_new(self, weights: Ids) -> bool:
        return bool(
            (self.address[weights] < 0).all() and np.bincount(weights.ravel() - weights.min()).max() == 1
        )

    def _take(self, count: int) -> Ids:
        start, self.size = self.size, self.size + whole_vectors(count)
        return np.arange(start, start + count)

    def _block(self, matrix: Matrix, stride: int) -> Ids:
        height, depth = matrix.weights.shape
        block = self._take(height * stride).reshape(height, stride)[:, :depth]
        self.blocks[stride, matrix.weights.tobytes()] = block
        return block


def _outer_pays(matrix: Matrix, examples: int) -> bool:
    """Compare the cycles that a weight gradient takes by one matrix product, and one weight at a time."""
    height, depth = matrix.weights.shape
    vectors, columns = whole_vectors(examples) // VECTOR, whole_vectors(depth)
    outer = -(-height // 4) * 4 * columns // VECTOR * (examples + 4) * 0.6 + 2 * columns * vectors + 60
    return bool(outer < height * depth * (vectors + 5))


class LaneProgram(Program):
    """A graph laid out for blocks of up to `batch` examples.

    `trained` lists the nodes that training changes, with −1 for a parameter that the graph does not
    use. With none, the program has no backward pass.
    """

    def __init__(self, graph: Graph, batch: int, trained: Sequence[int] | Ids = ()) -> None:
        self.graph, size = graph, len(graph.kind)
        varies = graph.level >= PER_EXAMPLE
        self.matrices, terms = find_matrices(graph, form_sums(graph))
        self._outer = [
            graph.active[m.weights].any() and _outer_pays(m, min(batch, 64)) for m in self.matrices
        ]
        strides = [
            whole_vectors(len(m.inputs)) if o else len(m.inputs) for m, o in zip(self.matrices, self._outer)
        ]
        numbers = _Numbers(graph, self.matrices, strides, np.asarray(trained, np.int64))
        self._blocks = [
            numbers.blocks[stride, m.weights.tobytes()] for m, stride in zip(self.matrices, strides)
        ]
        self._gradient = numbers.size
        number = np.concatenate([numbers.address, numbers.address + numbers.size])

        from_matrix = self._mask(m.outputs for m in self.matrices)
        opening = forward(graph, terms, ~varies)
        ahead = forward(graph, terms, varies, from_matrix, scalar=False)
        closing = back = steps(0, 0, [])
        home, accumulates = np.arange(size), []
        if len(trained):
            edges = all_edges(graph, terms)
            in_lanes = varies[edges[:, 0]]
            back, home, accumulates = self._backward(edges[in_lanes])
            closing, _ = backward(graph, edges[~in_lanes], ~varies, ~varies)

        # Give a row to the inputs, and to each node or gradient that a step on lanes touches.
        has_row = np.zeros(2 * size, bool)
        has_row[[ZERO, NOTHING, ONE, size + graph.outputs[0]]] = True
        for used in (graph.inputs, graph.outputs, ahead[:, OUT:], back[:, OUT:]):
            has_row[used] = True
        for matrix in self.matrices:
            has_row[matrix.outputs] = has_row[matrix.inputs] = has_row[home[matrix.outputs]] = True
            has_row[home[matrix.inputs[graph.active[matrix.inputs]]]] = True
        rows = int(has_row.sum())
        self.lanes = _block_size(batch, rows, numbers.size)
        self._row = row = 2 * numbers.size + (np.cumsum(has_row) - 1) * self.lanes
        self._number, self._scratch = number, 2 * numbers.size + rows * self.lanes
        for section, address in (opening, number), (ahead, row), (back, row), (closing, number):
            section[:, OUT:] = address[section[:, OUT:]]

        # Shared numbers cross into the lanes by being spread over a row, and their gradients cross back.
        spread = np.flatnonzero(has_row[:size] & ~varies & (graph.level > 0))
        opening = np.concatenate([opening, steps(0, SPREAD, row[spread], number[spread])])
        crossing = spread[graph.active[spread] & has_row[home[spread]]]
        gathers = [steps(0, GATHER, number[size + crossing], row[home[crossing]], row[ONE])]
        for places, nodes in numbers.copies:
            opening = np.concatenate(
                [opening, steps(0, MULADD, places, number[nodes], number[ONE], number[NOTHING])]
            )
            sums, parts = number[size + nodes], places + numbers.size
            closing = np.concatenate(
                [steps(0, MULADD, sums, parts, number[ONE], sums)[graph.active[nodes]], closing]
            )

        self._described: list[Ids] = []
        self._described_size = 0
        ahead = _merge([self._product(i) for i in range(len(self.matrices))], ahead)
        passes = [self._passes_back(i, home, adds) for i, adds in enumerate(accumulates)]
        back = np.concatenate([_merge(passes, back), *gathers])

        widest = max([stride for stride, outer in zip(strides, self._outer) if outer], default=0)
        super().__init__([opening, ahead, back, closing], self._scratch + widest * self.lanes)
        self.attach("matrices", np.concatenate([*self._described, [0]]).astype(np.int32))
        self.attach("results", row[graph.outputs].astype(np.int32))
        self.attach("offsets", np.zeros(max(widest, self.lanes), np.int64))
        task = self.task
        task.lanes, task.inputs, task.result_count = self.lanes, row[graph.inputs[0]], len(graph.outputs)
        task.seed, task.scratch = row[size + graph.outputs[0]], self._scratch
        task.gradient, task.uniform, task.trained = numbers.size, numbers.size, numbers.trained_size
        self.set_constants(graph, number)
        constants = np.flatnonzero(has_row[:size] & (graph.level == 0))
        self.memory[np.add.outer(row[constants], np.arange(self.lanes))] = self.memory[
            number[constants], None
        ]
        self.leaf_places, self.trained_places = number[graph.leaf_ids], numbers.trained
        #: Roughly how many cycles one block takes.
        self.cost = self.lanes * (len(self.table) * 2 + sum(m.weights.size for m in self.matrices) // 4) + 200

    def _mask(self, groups: Any) -> Mask:
        mask = np.zeros(len(self.graph.kind), bool)
        for nodes in groups:
            mask[nodes] = True
        return mask

    def _backward(self, edges: Ids) -> tuple[Ids, Ids, list[bool]]:
        """Schedule the elementwise edges, and say which matrices must add to their inputs' gradients."""
        graph = self.graph
        fed = [m.inputs[graph.active[m.inputs]] for m in self.matrices]
        writers = np.bincount(np.concatenate([edges[:, 1], *fed]), minlength=len(graph.kind))
        accumulates = [bool((writers[inputs] > 1).any()) for inputs in fed]
        started = self._mask(inputs for inputs, adds in zip(fed, accumulates) if adds)
        back, home = backward(graph, edges, started, self._mask([graph.outputs, *fed]))
        clearing = steps(-2 * PER_EXAMPLE, MULADD, home[started], NOTHING, ONE, NOTHING)
        return np.concatenate([clearing, back]), home, accumulates

    def _describe(self, *parts: Any) -> int:
        """Add to the list that the matrix instructions point into, and return the place."""
        place = self._described_size
        self._described += [np.ravel(part) for part in parts]
        self._described_size += sum(np.size(part) for part in parts)
        return place

    def _describe_product(self, out: Ids, a: Ids, bias: Any, step: int, sources: Ids, adds: bool) -> int:
        rows = steps(0, 0, out, a, bias)[:, OUT : OUT + 3]
        return self._describe([len(out), len(sources), step, adds], rows, sources)

    def _product(self, i: int) -> Ids:
        matrix, row = self.matrices[i], self._row
        biases = self._number[matrix.biases]
        at = self._describe_product(
            row[matrix.outputs], self._blocks[i][:, 0], biases, 1, row[matrix.inputs], False
        )
        return steps(matrix.level, PRODUCT, [at])

    def _passes_back(self, i: int, home: Ids, adds: bool) -> Ids:
        """Return the steps for a matrix product's three gradients: by its biases, weights and inputs."""
        matrix, block, row, active = self.matrices[i], self._blocks[i], self._row, self.graph.active
        level, zero = -matrix.level, self._number[ZERO]
        upstream, inputs = row[home[matrix.outputs]], row[matrix.inputs]
        bias_gradients = self._number[matrix.biases] + self._gradient
        parts = [steps(level, GATHER, bias_gradients, upstream, row[ONE])[active[matrix.biases]]]
        if self._outer[i]:
            columns = whole_vectors(len(inputs))
            turned = self._scratch + columns * np.arange(self.lanes)
            at = self._describe_product(block[:, 0] + self._gradient, upstream, zero, 1, turned, True)
            padded = self._describe(inputs, np.full(columns - len(inputs), row[ZERO]))
            parts.append(steps(level, OUTER, [at], padded, columns, columns))
        else:
            j, k = np.nonzero(active[matrix.weights])
            parts.append(steps(level, GATHER, block[j, k] + self._gradient, upstream[j], inputs[k]))
        if (fed := active[matrix.inputs]).any():
            step = int(block[-1, 0] - block[0, 0]) // max(len(block) - 1, 1)
            at = self._describe_product(
                row[home[matrix.inputs[fed]]], block[0, fed], zero, step, upstream, adds
            )
            parts.append(steps(level, PRODUCT, [at]))
        return np.concatenate(parts)


def _merge(matrix_steps: list[Ids], others: Ids) -> Ids:
    """Put the matrix steps among the others, each at the start of its level."""
    rows = np.concatenate([*matrix_steps, others])
    return rows[np.argsort(rows[:, LEVEL], kind="stable")]


def _block_size(batch: int, rows: int, numbers: int) -> int:
    """Choose the lanes in a block: few enough for the rows to stay in cache, and enough to repay the weights."""
    import os

    most = 128
    while most > VECTOR and rows * most > max(32_768, 2 * numbers) and not (most <= 32 and rows < 8192):
        most //= 2
    most = int(os.environ.get("LANES", most))
    return min(most, whole_vectors(batch))
