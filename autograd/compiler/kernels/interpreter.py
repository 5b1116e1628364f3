"""Running a program's sections. machine.py describes the instructions."""

from __future__ import annotations

from typing import Any

from llvmlite import binding
from numba.extending import register_jitable

from autograd.compiler.kernels.vectors import (
    floats,
    inner,
    ints,
    longs,
    on_lanes,
    on_numbers,
    tile,
    transpose_square,
)
from autograd.compiler.machine import FINE, GATHER, NOT_FINITE, OUTER, OUTPUT, PRODUCT, SPREAD, SUM, VECTOR

kernel: Any = register_jitable(error_model="numpy", _nrt=False)

# A tile's sums must fit in registers. Only AVX-512 has room for more than four vectors of eight.
ROOMY = bool(binding.get_host_cpu_features().get("avx512f"))
NARROW_HEIGHT = 8 if ROOMY else 4
wide_tile, medium_tile, narrow_tile, flat_tile = tile(4, 4), tile(4, 2), tile(NARROW_HEIGHT, 1), tile(1, 4)


@kernel
def run_numbers(task: Any, first: int, last: int) -> int:
    """Run a scalar section."""
    memory, code = floats(task.memory, 0), ints(task.code, 0)
    status = FINE
    for run in range(first, last):
        instruction, rows, count = code[3 * run], ints(task.table, 4 * code[3 * run + 1]), code[3 * run + 2]
        if instruction < SUM:
            on_numbers(instruction, memory, rows, count)
        elif instruction == SUM:
            total = memory[rows[3]]
            for i in range(count):
                total += memory[rows[4 * i + 1]] * memory[rows[4 * i + 2]]
            memory[rows[0]] = total
        elif instruction == OUTPUT:
            for i in range(count):
                memory[rows[4 * i]] = number = memory[rows[4 * i + 1]] + memory[rows[4 * i + 3]]
                status |= NOT_FINITE * (number != number)
        elif instruction == SPREAD:
            for i in range(count):
                out, number = floats(task.memory, rows[4 * i]), memory[rows[4 * i + 1]]
                for lane in range(task.lanes):
                    out[lane] = number
    return status


@kernel
def multiply(task: Any, at: int, depth: int, width: int) -> None:
    """Run the matrix product described at `matrices[at]`: height, depth, step, adds, rows, sources."""
    memory, header = floats(task.memory, 0), ints(task.matrices, at)
    height, step, adds = header[0], header[2], header[3]
    sources = ints(task.matrices, at + 4 + 3 * height)
    lane = 0
    while lane < width:
        room = (width - lane) // VECTOR
        vectors = 4 if room >= 4 and (ROOMY or height == 1) else 2 if room >= 2 and ROOMY else 1
        i = 0
        while i < height:
            rows, left = ints(task.matrices, at + 4 + 3 * i), height - i
            if vectors == 1:
                narrow_tile(memory, rows, left, sources, depth, step, lane, adds)
                i += NARROW_HEIGHT
            elif vectors == 2:
                medium_tile(memory, rows, left, sources, depth, step, lane, adds)
                i += 4
            elif left == 1:
                flat_tile(memory, rows, left, sources, depth, step, lane, adds)
                i += 1
            else:
                wide_tile(memory, rows, left, sources, depth, step, lane, adds)
                i += 4
        lane += vectors * VECTOR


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
def run_lanes(task: Any, first: int, last: int, examples: int) -> None:
    """Run a lanes section on a block of examples."""
    memory, code = floats(task.memory, 0), ints(task.code, 0)
    width = (examples + VECTOR - 1) & -VECTOR
    for run in range(first, last):
        instruction, rows, count = code[3 * run], ints(task.table, 4 * code[3 * run + 1]), code[3 * run + 2]
        if instruction < SUM:
            on_lanes(instruction, memory, rows, count, width)
        elif instruction == GATHER:
            for i in range(count):
                a, b = floats(task.memory, rows[4 * i + 1]), floats(task.memory, rows[4 * i + 2])
                memory[rows[4 * i]] += inner(a, b, width)
        else:
            for i in range(count):
                at = rows[4 * i]
                if instruction == PRODUCT:
                    multiply(task, at, ints(task.matrices, at)[1], width)
                elif instruction == OUTER:
                    # With the inputs turned to one row for each example, this too is a matrix product.
                    inputs, columns = ints(task.matrices, rows[4 * i + 1]), rows[4 * i + 2]
                    offsets = longs(task.offsets, 0)
                    for j in range(columns):
                        offsets[j] = inputs[j]
                    transpose(task, task.memory, columns, width, task.scratch, rows[4 * i + 3])
                    multiply(task, at, examples, columns)


@kernel
def forward_block(task: Any, examples: int) -> None:
    """Put the next examples in the lanes and run the forward pass. Spare lanes repeat the last one."""
    width = (examples + VECTOR - 1) & -VECTOR
    order, offsets = longs(task.order, task.done), longs(task.offsets, 0)
    target = task.inputs
    for part in range(2):
        source, columns = (task.y, task.y_width) if part else (task.x, task.x_width)
        for lane in range(width):
            i = min(lane, examples - 1)
            offsets[lane] = (order[i] if task.shuffles else task.done + i) * columns
        transpose(task, source, width, columns, target, task.lanes)
        target += columns * task.lanes
    run_lanes(task, task.forward, task.backward, examples)
