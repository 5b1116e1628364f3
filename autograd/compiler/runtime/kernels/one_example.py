"""Matrix instructions for one vector. With no batch or stack to fill the lanes, they run along its rows.

A matrix is described by (height, depth, stride, the weights' address, whether its inputs already lie
as whole vectors), then five lists of addresses: inputs and their gradients, outputs and their
gradients, and biases. SingleProducts, in layout/products.py, writes these descriptions.
"""

from __future__ import annotations

from collections.abc import Iterator

from llvmlite import ir
from numba import types

from autograd.compiler.machine import BACK, PRODUCT, VECTOR, Task
from autograd.compiler.runtime.kernels.loops import (
    FLOATS,
    INT,
    INTS,
    Writer,
    floats,
    ints,
    kernel,
    llvm_intrinsic,
)
from autograd.compiler.runtime.kernels.vectors import inner_products


def _row_groups(
    w: Writer, matrix: ir.Value, height: ir.Value, stride: ir.Value
) -> Iterator[tuple[ir.Value, list[ir.Value]]]:
    """Open a loop over the rows four at a time, then one over the rest. Yield j, and the rows from j on."""
    done = w.variable(INT(0))
    for count in 4, 1:
        with w.loop(height, count, done) as j:
            yield j, [w.at(matrix, w.builder.mul(w.builder.add(j, INT(i)), stride)) for i in range(count)]


@llvm_intrinsic(types.void, FLOATS, FLOATS, FLOATS, INTS, INTS, types.int64, types.int64)
def _product(
    w: Writer,
    memory: ir.Value,
    weights: ir.Value,
    x: ir.Value,
    outputs: ir.Value,
    biases: ir.Value,
    height: ir.Value,
    stride: ir.Value,
) -> None:
    """outputs[j] = biases[j] + (row j of the weights)·x"""
    for j, rows in _row_groups(w, weights, height, stride):
        for i, sum in enumerate(inner_products(w, [(row, x) for row in rows], stride)):
            bias = w.builder.load(w.at(memory, w.index(biases, j, i)))
            w.builder.store(w.builder.fadd(bias, sum), w.at(memory, w.index(outputs, j, i)))


@llvm_intrinsic(types.void, FLOATS, FLOATS, types.float64, FLOATS, types.int64)
def _add_multiple(
    w: Writer, out: ir.Value, before: ir.Value, factor: ir.Value, row: ir.Value, width: ir.Value
) -> None:
    """out = before + factor·row"""
    spread = w.spread(factor)
    with w.loop(width, VECTOR) as i:
        w.store(w.muladd(spread, w.load(w.at(row, i)), w.load(w.at(before, i))), w.at(out, i))


@llvm_intrinsic(types.void, FLOATS, FLOATS, FLOATS, types.float64, INTS, types.int64, types.int64)
def _add_outer(
    w: Writer,
    memory: ir.Value,
    out: ir.Value,
    x: ir.Value,
    factor: ir.Value,
    upstream: ir.Value,
    height: ir.Value,
    stride: ir.Value,
) -> None:
    """Add factor·upstream[j]·x to each row j."""
    for j, rows in _row_groups(w, out, height, stride):
        numbers = [w.builder.load(w.at(memory, w.index(upstream, j, i))) for i in range(len(rows))]
        factors = [w.spread(w.builder.fmul(factor, number)) for number in numbers]
        with w.loop(stride, VECTOR) as k:
            vector = w.load(w.at(x, k))
            sums = [w.muladd(f, vector, w.load(w.at(row, k))) for f, row in zip(factors, rows)]
            for sum, row in zip(sums, rows):
                w.store(sum, w.at(row, k))


@kernel
def on_one_example(task: Task, instruction: int, at: int, adds: bool) -> None:
    """Run PRODUCT, BACK or OUTER. Before the scratch space is a row of zeros."""
    memory = floats(task.memory, 0)
    header = ints(task.matrices, at)
    height = header[0]
    depth = header[1]
    stride = header[2]
    weights = header[3]
    inputs = ints(task.matrices, at + 5)
    outputs = at + 5 + 2 * depth
    upstream = ints(task.matrices, outputs + height)
    zeros = floats(task.memory, task.scratch - stride)
    row = floats(task.memory, task.scratch)
    if instruction == BACK:
        # The inputs' gradient is Σ upstream[j]·(row j of the weights).
        for j in range(height):
            source = floats(task.memory, weights + j * stride)
            _add_multiple(row, row if j else zeros, memory[upstream[j]], source, stride)
        for k in range(depth):
            gradient = inputs[depth + k]
            memory[gradient] = memory[gradient] + row[k] if adds else row[k]
        return

    inputs_are_whole_vectors = header[4]
    if inputs_are_whole_vectors:
        row = floats(task.memory, inputs[0])
    else:
        # Copy the inputs into the scratch row. Its last vector is cleared first, so that the padding is 0.
        _add_multiple(floats(task.memory, task.scratch + stride - VECTOR), zeros, 0.0, zeros, VECTOR)
        for k in range(depth):
            row[k] = memory[inputs[k]]
    if instruction == PRODUCT:
        biases = ints(task.matrices, outputs + 2 * height)
        _product(
            memory, floats(task.memory, weights), row, ints(task.matrices, outputs), biases, height, stride
        )
        return

    # OUTER adds upstream·inputs to the weights' gradient, or else −rate times that to the weights themselves.
    is_exclusive = weights < task.exclusive
    moves_weights = is_exclusive and task.direct
    target, factor = (weights, -task.rate) if moves_weights else (weights + task.gradient, 1.0)
    if is_exclusive and task.fresh and not moves_weights:  # The gradient was not cleared, so it is replaced.
        for j in range(height):
            _add_multiple(floats(task.memory, target + j * stride), zeros, memory[upstream[j]], row, stride)
    else:
        _add_outer(memory, floats(task.memory, target), row, factor, upstream, height, stride)
