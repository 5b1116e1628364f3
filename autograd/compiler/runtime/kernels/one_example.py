"""Matrix instructions for one vector. With no batch or stack to fill the lanes, they run along its rows.

A matrix is described by (height, depth, stride, the weights' address, whether its inputs already lie
as whole vectors), then five lists of addresses: inputs and their gradients, outputs and their
gradients, and biases.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from numba import types

from autograd.compiler.machine import BACK, PRODUCT, VECTOR
from autograd.compiler.runtime.kernels.loops import FLOATS, INT, INTS, Writer, floats, ints, kernel, written
from autograd.compiler.runtime.kernels.vectors import inner_products


def _row_groups(w: Writer, matrix: Any, height: Any, stride: Any) -> Iterator[tuple[Any, list[Any]]]:
    """Open a loop over the rows four at a time, then one over the rest. Yield j, and the rows from j on."""
    done = w.variable(INT(0))
    for count in 4, 1:
        with w.loop(height, count, done) as j:
            yield j, [w.at(matrix, w.b.mul(w.b.add(j, INT(i)), stride)) for i in range(count)]


@written(types.void, FLOATS, FLOATS, FLOATS, INTS, INTS, types.int64, types.int64)
def _product(
    w: Writer, memory: Any, weights: Any, x: Any, outputs: Any, biases: Any, height: Any, stride: Any
) -> None:
    for j, rows in _row_groups(w, weights, height, stride):
        for i, sum in enumerate(inner_products(w, [(row, x) for row in rows], stride)):
            bias = w.b.load(w.at(memory, w.index(biases, j, i)))
            w.b.store(w.b.fadd(bias, sum), w.at(memory, w.index(outputs, j, i)))


@written(types.void, FLOATS, FLOATS, types.float64, FLOATS, types.int64)
def _add_multiple(w: Writer, out: Any, before: Any, factor: Any, row: Any, width: Any) -> None:
    """out = before + factor·row"""
    spread = w.spread(factor)
    with w.loop(width, VECTOR) as i:
        w.store(w.muladd(spread, w.load(w.at(row, i)), w.load(w.at(before, i))), w.at(out, i))


@written(types.void, FLOATS, FLOATS, FLOATS, types.float64, INTS, types.int64, types.int64)
def _add_outer(
    w: Writer, memory: Any, out: Any, x: Any, factor: Any, upstream: Any, height: Any, stride: Any
) -> None:
    """Add factor·upstream[j]·x to each row j."""
    for j, rows in _row_groups(w, out, height, stride):
        numbers = [w.b.load(w.at(memory, w.index(upstream, j, i))) for i in range(len(rows))]
        factors = [w.spread(w.b.fmul(factor, number)) for number in numbers]
        with w.loop(stride, VECTOR) as k:
            vector = w.load(w.at(x, k))
            sums = [w.muladd(f, vector, w.load(w.at(row, k))) for f, row in zip(factors, rows)]
            for sum, row in zip(sums, rows):
                w.store(sum, w.at(row, k))


@kernel
def on_one_example(task: Any, instruction: int, at: int, adds: bool) -> None:
    """Run PRODUCT, BACK or OUTER. Before the scratch space is a row of zeros."""
    memory, header = floats(task.memory, 0), ints(task.matrices, at)
    height, depth, stride, weights = header[0], header[1], header[2], header[3]
    inputs, outputs = ints(task.matrices, at + 5), at + 5 + 2 * depth
    upstream = ints(task.matrices, outputs + height)
    zeros, row = floats(task.memory, task.scratch - stride), floats(task.memory, task.scratch)
    if instruction == BACK:
        for j in range(height):
            source = floats(task.memory, weights + j * stride)
            _add_multiple(row, row if j else zeros, memory[upstream[j]], source, stride)
        for k in range(depth):
            gradient = inputs[depth + k]
            memory[gradient] = memory[gradient] + row[k] if adds else row[k]
        return

    if header[4]:
        row = floats(task.memory, inputs[0])
    else:
        _add_multiple(floats(task.memory, task.scratch + stride - VECTOR), zeros, 0.0, zeros, VECTOR)
        for k in range(depth):
            row[k] = memory[inputs[k]]
    if instruction == PRODUCT:
        biases = ints(task.matrices, outputs + 2 * height)
        _product(
            memory, floats(task.memory, weights), row, ints(task.matrices, outputs), biases, height, stride
        )
        return

    is_exclusive = weights < task.exclusive
    steps = is_exclusive and task.direct
    target, factor = (weights, -task.rate) if steps else (weights + task.gradient, 1.0)
    if is_exclusive and task.fresh and not steps:
        for j in range(height):
            _add_multiple(floats(task.memory, target + j * stride), zeros, memory[upstream[j]], row, stride)
    else:
        _add_outer(memory, floats(task.memory, target), row, factor, upstream, height, stride)
