"""Running a program's sections, for jobs.py and learning.py. compiler/machine.py describes the instructions.

Each run of the code is handed to the loop for its instruction. `rows` points to the run's part of the
table, so rows[4·i] to rows[4·i + 3] are the out, a, b and c of its step i.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd.compiler import machine
from autograd.compiler.machine import VECTOR, WIDE, Task, whole_vectors
from autograd.compiler.runtime.kernels.draws import draw_block
from autograd.compiler.runtime.kernels.lookups import look_up
from autograd.compiler.runtime.kernels.loops import Pointer, exact, floats, further, ints, kernel, longs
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

kernel(whole_vectors)  # so that kernels may call it


@exact
def read_run(task: Task, run: int) -> tuple[Any, Pointer[int], Any]:
    """Return its instruction, rows and count. Numba would compile each kernel again for narrower ints."""
    code = ints(task.code, 3 * run)
    return np.int64(code[0]), ints(task.table, 4 * code[1]), np.int64(code[2])


@kernel
def run_numbers(task: Task, first: int, last: int) -> int:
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
            # Take the instruction and its number of lanes apart again.
            run_on_lanes(task, instruction & (WIDE - 1), rows, count, instruction // WIDE)
        elif instruction == machine.OUTPUT:
            for i in range(count):
                number = memory[rows[4 * i + 1]] + memory[rows[4 * i + 3]]
                memory[rows[4 * i]] = number
                # Only a NaN differs from itself. Multiplying keeps a branch out of the loop.
                status |= machine.NOT_FINITE * (number != number)
        elif instruction in (machine.PICK, machine.SCATTER):
            look_up(task, instruction, rows, count, 1)
        else:
            for i in range(count):
                on_one_example(task, instruction, rows[4 * i], rows[4 * i + 3] != 0)
    return status


@kernel
def transpose(task: Task, source: int, count: int, width: int, target: int, stride: int) -> None:
    """Turn `count` rows of `width` numbers, at `task.offsets` from the address `source`, into columns."""
    whole = width - width % VECTOR
    # Squares of whole vectors go first, and then the numbers that are left at the end of each row.
    for i in range(0, count, VECTOR):
        for j in range(0, whole, VECTOR):
            square = floats(task.memory, target + j * stride + i)
            transpose_square(floats(source, j), longs(task.offsets, i), square, stride)
    offsets = longs(task.offsets, 0)
    for j in range(whole, width):
        column = floats(source, j)
        out = floats(task.memory, target + j * stride)
        for i in range(count):
            out[i] = column[offsets[i]]


@kernel
def run_matrix(task: Task, instruction: int, row: Pointer[int], examples: int) -> None:
    """Run PRODUCT, whose row is (place, depth, unused, adds), or OUTER: (place, inputs, columns, adds)."""
    described = ints(task.matrices, row[0])
    depth = row[1]
    width = whole_vectors(examples)
    adds = row[3] != 0
    if instruction == machine.OUTER:
        # With the inputs turned to one row for each example, this too is a matrix product.
        inputs = ints(task.matrices, row[1])
        columns = row[2]
        offsets = longs(task.offsets, 0)
        for j in range(columns):
            offsets[j] = inputs[j]
        transpose(task, task.memory, columns, width, task.scratch, columns)
        depth = examples
        width = columns
        # An exclusive weight's gradient is never cleared, so a batch's first block replaces it.
        # described[2] is the address of this matrix's first gradient.
        adds = adds and not (task.fresh and described[2] < task.gradient + task.exclusive)
    multiply(floats(task.memory, 0), described, depth, width, adds)


@kernel
def run_on_lanes(task: Task, instruction: int, rows: Pointer[int], count: int, examples: int) -> None:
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
def run_lanes(task: Task, first: int, last: int, examples: int) -> None:
    """Run a lanes section on a block of examples."""
    if task.lanes == 1:
        run_numbers(task, first, last)
        return
    for run in range(first, last):
        instruction, rows, count = read_run(task, run)
        run_on_lanes(task, instruction, rows, count, examples)


@kernel
def forward_block(task: Task, first: int, examples: int) -> None:
    """Put these examples in the lanes and run the forward pass. Spare lanes repeat the last one."""
    width = min(whole_vectors(examples), task.lanes)
    order = longs(task.order, first)
    offsets = longs(task.offsets, 0)
    shuffles = task.shuffles
    target = task.inputs
    for part in range(2):  # x, and then y
        source, columns = (task.y, task.y_width) if part else (task.x, task.x_width)
        for lane in range(width):
            i = min(lane, examples - 1)
            offsets[lane] = (order[i] if shuffles else first + i) * columns
        if width == 1:
            example = floats(source, offsets[0])
            out = floats(task.memory, target)
            for j in range(columns):
                out[j] = example[j]
        else:
            transpose(task, source, width, columns, target, task.pitch)
        target += columns * task.pitch
    if task.draws:
        draw_block(task, first, examples, width, target)
    run_lanes(task, task.forward, task.backward, examples)
