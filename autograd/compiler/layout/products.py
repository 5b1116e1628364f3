"""The steps that run a matrix product and its gradients, for lanes.py.

A step has room for only four addresses, so a matrix step points to a longer description, in the task's
`matrices`. In each method, `i` is the matrix's place in the program's list.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from autograd.compiler.layout.placement import SharedNumbers
from autograd.compiler.machine import BACK, GATHER, MULADD, OUTER, PRODUCT, WIDE
from autograd.compiler.passes.graph import NOTHING, ONE, ZERO, Ids, Mask
from autograd.compiler.passes.matrices import Matrix
from autograd.compiler.passes.steps import INSTRUCTION, no_steps, steps


class Products:
    """Matrix steps on lanes, as kernels/tiles.py runs them.

    `row` and `number` give the address of a node or gradient, `grad_of` says where each node's gradient is,
    and `scratch` is where free space begins. The steps point into `descriptions`, which they add to.
    """

    def __init__(
        self,
        numbers: SharedNumbers,
        number: Ids,
        row: Ids,
        grad_of: Ids,
        active: Mask,
        scratch: int,
        lanes: int,
        descriptions: list[int],
    ) -> None:
        self.numbers = numbers
        self.number = number
        self.row = row
        self.grad_of = grad_of
        self.active = active
        self.scratch = scratch
        self.lanes = lanes
        #: The steps of the program's deferred section. See machine.Task.
        self.deferred = [no_steps()]
        self.descriptions = descriptions

    def _describe(self, *parts: ArrayLike) -> list[int]:
        """Add a description, and return its place as the `out` column of one step."""
        place = len(self.descriptions)
        for part in parts:
            self.descriptions += np.ravel(part).tolist()
        return [place]

    def _describe_product(self, out: Ids, a: Ids, bias: ArrayLike, step: int, sources: Ids) -> list[int]:
        """Describe a product as `multiply` in kernels/tiles.py reads it.

        Row j of the matrix starts at the address a[j], and its entries are `step` apart.
        """
        rows = np.column_stack(np.broadcast_arrays(out, a, bias))
        return self._describe([len(out), step], rows, sources)

    def gathers(self, level: int, out: Ids, a: ArrayLike, b: ArrayLike) -> Ids:
        """Return the steps that add Σ a·b over the examples to the numbers `out`."""
        return steps(level, GATHER, out, a, b)

    def _weights(self, i: int, matrix: Matrix) -> tuple[Ids, Ids]:
        """Return the addresses of the weights and of their gradients. A stack's may be in the rows."""
        block = self.numbers.blocks[i]
        if block is not None:
            return block, block + self.numbers.size
        return self.row[matrix.weights], self.row[self.grad_of[matrix.weights]]

    def forward(self, i: int, matrix: Matrix) -> Ids:
        outputs = self.row[matrix.outputs]
        inputs = self.row[matrix.inputs]
        biases = self.number[matrix.biases]
        weights, _ = self._weights(i, matrix)
        at = self._describe_product(outputs, weights[:, 0], biases, 1, inputs)
        return steps(matrix.level, PRODUCT + WIDE * matrix.lanes, at, len(inputs), c=False)

    def backward(self, i: int, matrix: Matrix, outer: bool, adds: bool) -> Ids:
        """Return the steps for the three gradients: by the biases, the weights and the inputs.

        With `outer`, the weights' is one matrix product. With `adds`, the inputs' is added to what is there.
        """
        upstream = self.row[self.grad_of[matrix.outputs]]
        biases = self.number[matrix.biases] + self.numbers.size
        parts = [self.gathers(-matrix.level, biases, upstream, self.row[ONE])[self.active[matrix.biases]]]
        if self.active[matrix.weights].any():
            parts.append(self._by_weights(i, matrix, upstream, outer))
        if self.active[matrix.inputs].any():
            parts.append(self._by_inputs(i, matrix, upstream, adds))
        rows = np.concatenate(parts)
        rows[:, INSTRUCTION] += WIDE * matrix.lanes
        return rows

    def _by_weights(self, i: int, matrix: Matrix, upstream: Ids, outer: bool) -> Ids:
        gradients = self._weights(i, matrix)[1]
        inputs = self.row[matrix.inputs]
        if not outer:
            j, k = np.nonzero(self.active[matrix.weights])
            return self.gathers(-matrix.level, gradients[j, k], upstream[j], inputs[k])
        columns = self.numbers.strides[i]
        # The kernel first transposes the inputs into the scratch space, a row for each example.
        transposed = self.scratch + columns * np.arange(matrix.lanes or self.lanes)
        at = self._describe_product(gradients[:, 0], upstream, self.number[ZERO], 1, transposed)
        padded = self._describe(inputs, np.full(columns - len(inputs), self.row[ZERO]))
        adds = self.numbers.blocks[i] is not None  # Shared weights add up their gradient over the blocks.
        return steps(-matrix.level, OUTER, at, padded, columns, adds)

    def _by_inputs(self, i: int, matrix: Matrix, upstream: Ids, adds: bool) -> Ids:
        """Multiply by the transposed matrix, which is the same weights read down their columns."""
        wanted = self.active[matrix.inputs]
        out = self.row[self.grad_of[matrix.inputs[wanted]]]
        columns = self._weights(i, matrix)[0][0, wanted]
        at = self._describe_product(out, columns, self.number[ZERO], self.numbers.strides[i], upstream)
        return steps(-matrix.level, PRODUCT, at, len(upstream), c=adds)


class SingleProducts(Products):
    """The same for a batch of one, as kernels/one_example.py runs them."""

    def gathers(self, level: int, out: Ids, a: ArrayLike, b: ArrayLike) -> Ids:
        return steps(level, MULADD, out, a, b, out)

    def _step(self, level: int, instruction: int, i: int, matrix: Matrix, adds: bool = False) -> Ids:
        row = self.row
        grad_of = self.grad_of
        block = self._weights(i, matrix)[0]
        # The gradients that nobody needs are written just past the row that the kernel works in.
        unwanted = self.scratch + self.numbers.strides[i]
        inputs = row[matrix.inputs]
        stride = self.numbers.strides[i]
        inputs_are_whole_vectors = np.array_equal(inputs, inputs[0] + np.arange(stride))
        at = self._describe(
            [*block.shape, stride, block[0, 0], inputs_are_whole_vectors],
            inputs,
            np.where(self.active[matrix.inputs], row[grad_of[matrix.inputs]], unwanted),
            row[matrix.outputs],
            row[grad_of[matrix.outputs]],
            self.number[matrix.biases],
        )
        return steps(level, instruction, at, NOTHING, NOTHING, adds)

    def forward(self, i: int, matrix: Matrix) -> Ids:
        return self._step(matrix.level, PRODUCT, i, matrix)

    def _by_weights(self, i: int, matrix: Matrix, upstream: Ids, outer: bool) -> Ids:
        step = self._step(-matrix.level, OUTER, i, matrix)
        if self._weights(i, matrix)[0][0, 0] >= self.numbers.exclusive:
            return step
        # An exclusive matrix's step may change the weights, so it waits for the backward pass to end.
        self.deferred.append(step)
        return no_steps()

    def _by_inputs(self, i: int, matrix: Matrix, upstream: Ids, adds: bool) -> Ids:
        return self._step(-matrix.level, BACK, i, matrix, adds)
