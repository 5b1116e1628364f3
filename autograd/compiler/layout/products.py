"""The steps that run a matrix product and its gradients, and the descriptions that they point to."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.compiler.layout.placement import Numbers
from autograd.compiler.machine import BACK, GATHER, MULADD, OUTER, PRODUCT, WIDE
from autograd.compiler.passes.graph import NOTHING, ONE, ZERO, Ids, Mask
from autograd.compiler.passes.matrices import Matrix
from autograd.compiler.passes.steps import INSTRUCTION, OUT, steps


class Products:
    """Matrix steps on lanes, as kernels/tiles.py runs them.

    `row` and `number` give the address of a node or gradient, `home` says where each node's gradient is,
    and `scratch` is where free space begins. The steps point into `descriptions`, which they add to.
    """

    def __init__(
        self,
        numbers: Numbers,
        number: Ids,
        row: Ids,
        home: Ids,
        active: Mask,
        scratch: int,
        lanes: int,
        descriptions: list[int],
    ) -> None:
        self.numbers, self.number, self.row, self.home, self.active = numbers, number, row, home, active
        self.scratch, self.lanes = scratch, lanes
        self.deferred = [steps(0, 0, [])]
        self.descriptions = descriptions

    def _describe(self, *parts: Any) -> list[int]:
        place = len(self.descriptions)
        for part in parts:
            self.descriptions += np.ravel(part).tolist()
        return [place]

    def _describe_product(self, out: Ids, a: Ids, bias: Any, step: int, sources: Ids) -> list[int]:
        return self._describe([len(out), step], steps(0, 0, out, a, bias)[:, OUT : OUT + 3], sources)

    def gathers(self, level: int, out: Ids, a: Any, b: Any) -> Ids:
        """Return the steps that add Σ a·b over the examples to the numbers `out`."""
        return steps(level, GATHER, out, a, b)

    def _weights(self, i: int, matrix: Matrix) -> tuple[Ids, Ids]:
        """Return the addresses of the weights and of their gradients. A stack's may be in the rows."""
        if (block := self.numbers.blocks[i]) is not None:
            return block, block + self.numbers.size
        return self.row[matrix.weights], self.row[self.home[matrix.weights]]

    def forward(self, i: int, matrix: Matrix) -> Ids:
        outputs, inputs, biases = (
            self.row[matrix.outputs],
            self.row[matrix.inputs],
            self.number[matrix.biases],
        )
        at = self._describe_product(outputs, self._weights(i, matrix)[0][:, 0], biases, 1, inputs)
        return steps(matrix.level, PRODUCT + WIDE * matrix.lanes, at, len(inputs), c=False)

    def backward(self, i: int, matrix: Matrix, outer: bool, adds: bool) -> Ids:
        """Return the steps for the three gradients: by the biases, the weights and the inputs."""
        upstream, biases = self.row[self.home[matrix.outputs]], self.number[matrix.biases] + self.numbers.size
        parts = [self.gathers(-matrix.level, biases, upstream, self.row[ONE])[self.active[matrix.biases]]]
        if self.active[matrix.weights].any():
            parts.append(self._by_weights(i, matrix, upstream, outer))
        if self.active[matrix.inputs].any():
            parts.append(self._by_inputs(i, matrix, upstream, adds))
        rows = np.concatenate(parts)
        rows[:, INSTRUCTION] += WIDE * matrix.lanes
        return rows

    def _by_weights(self, i: int, matrix: Matrix, upstream: Ids, outer: bool) -> Ids:
        gradients, inputs = self._weights(i, matrix)[1], self.row[matrix.inputs]
        if not outer:
            j, k = np.nonzero(self.active[matrix.weights])
            return self.gathers(-matrix.level, gradients[j, k], upstream[j], inputs[k])
        columns = self.numbers.strides[i]
        turned = self.scratch + columns * np.arange(matrix.lanes or self.lanes)
        at = self._describe_product(gradients[:, 0], upstream, self.number[ZERO], 1, turned)
        padded = self._describe(inputs, np.full(columns - len(inputs), self.row[ZERO]))
        return steps(-matrix.level, OUTER, at, padded, columns, self.numbers.blocks[i] is not None)

    def _by_inputs(self, i: int, matrix: Matrix, upstream: Ids, adds: bool) -> Ids:
        fed = self.active[matrix.inputs]
        out, columns = self.row[self.home[matrix.inputs[fed]]], self._weights(i, matrix)[0][0, fed]
        at = self._describe_product(out, columns, self.number[ZERO], self.numbers.strides[i], upstream)
        return steps(-matrix.level, PRODUCT, at, len(upstream), c=adds)


class SingleProducts(Products):
    """The same for a batch of one, as kernels/one_example.py runs them."""

    def gathers(self, level: int, out: Ids, a: Any, b: Any) -> Ids:
        return steps(level, MULADD, out, a, b, out)

    def _step(self, level: int, instruction: int, i: int, matrix: Matrix, adds: bool = False) -> Ids:
        row, home, block = self.row, self.home, self._weights(i, matrix)[0]
        unwanted = self.scratch + self.numbers.strides[i]  # just past the row that the kernel works in
        inputs, stride = row[matrix.inputs], self.numbers.strides[i]
        at = self._describe(
            [*block.shape, stride, block[0, 0], np.array_equal(inputs, inputs[0] + np.arange(stride))],
            inputs,
            np.where(self.active[matrix.inputs], row[home[matrix.inputs]], unwanted),
            row[matrix.outputs],
            row[home[matrix.outputs]],
            self.number[matrix.biases],
        )
        return steps(level, instruction, at, NOTHING, NOTHING, adds)

    def forward(self, i: int, matrix: Matrix) -> Ids:
        return self._step(matrix.level, PRODUCT, i, matrix)

    def _by_weights(self, i: int, matrix: Matrix, upstream: Ids, outer: bool) -> Ids:
        step = self._step(-matrix.level, OUTER, i, matrix)
        if self._weights(i, matrix)[0][0, 0] >= self.numbers.exclusive:
            return step
        self.deferred.append(step)
        return step[:0]

    def _by_inputs(self, i: int, matrix: Matrix, upstream: Ids, adds: bool) -> Ids:
        return self._step(-matrix.level, BACK, i, matrix, adds)
