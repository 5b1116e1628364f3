"""Running a program's sections. machine.py describes the instructions."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.compiler import machine
from autograd.compiler.machine import VECTOR, WIDE, whole_vectors
from autograd.compiler.runtime.kernels.draws import draw_block
from autograd.compiler.runtime.kernels.lookups import look_up
from autograd.compiler.runtime.kernels.loops import exact, floats, further, ints, kernel, longs
from autograd.compiler.runtime.kernels.one_example import on_one_example
from autograd.compiler.runtime.kernels.tiles import multiply
from autograd.compiler.runtime.kernels.vectors import (
    gather,
    on_lanes,
    on_numbers,
    spread,
    sum_lanes,
    transpose_square,
)

kernel(whole_vectors)


@exact
def read_run(task: Any, run: int) -> tuple[Any, Any, Any]:
    """Return its instruction, rows and count. Numba would compile each kernel again for narrower ints."""
    code = ints(task.code, 3 * run)
    return np.int64(code[0]), ints(task.table, 4 * code[1]), np.int64(code[2])


@kernel
def run_numbers(task: Any, first: int, last: int) -> int:
    """Run a scalar section."""
    memory = floats(task.memory, 0)
    status = machine.FINE
    for run in range(first, last):
        instruction, rows, count = read_run(task, run)
        if instruction < machine.SUM:
            on_numbers(instruction, memory, rows, count)
        elif instruction == machine.SUM:
            total = memory[rows[3]]
            for i in range(count):
                total += memory[rows[4 * i + 1]] * memory[rows[4 * i + 2]]
            memory[rows[0]] = total
        elif instruction >= WIDE:
            run_on_lanes(task, instruction & (WIDE - 1), rows, count, instruction // WIDE)
        elif instruction == machine.OUTPUT:
            for i in range(count):
                memory[rows[4 * i]] = number = memory[rows[4 * i + 1]] + memory[rows[4 * i + 3]]
                status |= machine.NOT_FINITE * (number != number)
        elif instruction in (machine.PICK, machine.SCATTER):
            look_up(task, instruction, rows, count, 1)
        else:
            for i in range(count):
                on_one_example(task, instruction, rows[4 * i], rows[4 * i + 3] != 0)
    return status


@kernel
def transpose(task: Any, source: int, count: int, width: int, target: int, stride: int) -> None:
    """Turn `count` rows of `width` numbers, at `task.offsets` from the address `source`, into columns."""
    whole = width - width % VECTOR
    for i in range(0, count, VECTOR):
        for j in range(0, whole, VECTOR):
            square = floats(task.memory, target + j * stride + i)
            transpose_square(floats(source, j), longs(task.offsets, i), square, stride)
    offsets = longs(task.offsets, 0)
    for j in range(whole, width):
        column, out = floats(source, j), floats(task.memory, target + j * stride)
        for i in range(count):
            out[i] = column[offsets[i]]


@kernel
def run_matrix(task: Any, instruction: int, row: Any, examples: int) -> None:
    """Run PRODUCT, whose row is (place, depth, unused, adds), or OUTER: (place, inputs, columns, adds)."""
    described, depth, width, adds = ints(task.matrices, row[0]), row[1], whole_vectors(examples), row[3] != 0
    if instruction == machine.OUTER:
        # With the inputs turned to one row for each example, this too is a matrix product.
        inputs, columns, offsets = ints(task.matrices, row[1]), row[2], longs(task.offsets, 0)
        for j in range(columns):
            offsets[j] = inputs[j]
        transpose(task, task.memory, columns, width, task.scratch, columns)
        depth, width = examples, columns
        adds = adds and not (task.fresh and described[2] < task.gradient + task.exclusive)
    multiply(floats(task.memory, 0), described, depth, width, adds)


@kernel
def run_on_lanes(task: Any, instruction: int, rows: Any, count: int, examples: int) -> None:
    """Run one instruction on `count` rows of the table."""
    memory = floats(task.memory, 0)
    width = whole_vectors(examples)
    if instruction < machine.SUM:
        # A batch's rows have spare lanes. Within one example, other numbers follow at once.
        on_lanes(instruction, memory, rows, count, width if task.lanes > 1 else examples)
    elif instruction == machine.SUM:
        sum_lanes(memory, rows, count, width)
    elif instruction == machine.GATHER:
        gather(memory, rows, count, width)
    elif instruction in (machine.PICK, machine.SCATTER):
        look_up(task, instruction, rows, count, width)
    elif instruction == machine.SPREAD:
        spread(memory, rows, count, width)
    else:
        for i in range(count):
            run_matrix(task, instruction, further(rows, 4 * i), examples)


@kernel
def run_lanes(task: Any, first: int, last: int, examples: int) -> None:
    """Run a lanes section on a block of examples."""
    if task.lanes == 1:
        run_numbers(task, first, last)
        return
    for run in range(first, last):
        instruction, rows, count = read_run(task, run)
        run_on_lanes(task, instruction, rows, count, examples)


@kernel
def forward_block(task: Any, first: int, examples: int) -> None:
    """Put these examples in the lanes and run the forward pass. Spare lanes repeat the last one."""
    width = min(whole_vectors(examples), task.lanes)
    order, offsets, shuffles = longs(task.order, first), longs(task.offsets, 0), task.shuffles
    target = task.inputs
    for part in range(2):
        source, columns = (task.y, task.y_width) if part else (task.x, task.x_width)
        for lane in range(width):
            i = min(lane, examples - 1)
            offsets[lane] = (order[i] if shuffles else first + i) * columns
        if width == 1:
            example, out = floats(source, offsets[0]), floats(task.memory, target)
            for j in range(columns):
                out[j] = example[j]
        else:
            transpose(task, source, width, columns, target, task.pitch)
        target += columns * task.pitch
    if task.draws:
        draw_block(task, first, examples, width, target)
    run_lanes(task, task.forward, task.backward, examples)
