"""The innermost loops: elementwise instructions, sums and transposes, on whole vectors.

interpreter.py calls them, and they are written with the Writer of loops.py. `rows` points to `count`
rows of the program's table, each of four addresses, so a loop over them counts in fours.
"""

from __future__ import annotations

from collections.abc import Callable

from llvmlite import ir
from numba import types

from autograd.compiler.machine import VECTOR
from autograd.compiler.runtime.kernels.elementwise import FUNCTIONS, LONG
from autograd.compiler.runtime.kernels.loops import FLOATS, INT, INTS, LONGS, ZEROS, Writer, llvm_intrinsic

#: How many vectors of a long formula are worked on together. See Writer.each_lane.
AT_ONCE = 4


def _each_row(
    w: Writer,
    instruction: ir.Value,
    memory: ir.Value,
    rows: ir.Value,
    count: ir.Value,
    body: Callable[..., None],
) -> None:
    """Write a switch on the instruction. Each case loops over the rows: `body(code, call, out, operands)`."""
    done = w.builder.append_basic_block()
    switch = w.builder.switch(instruction, done)
    for code, function in FUNCTIONS.items():
        case = w.builder.append_basic_block()
        switch.add_case(INT(code), case)
        w.builder.position_at_end(case)
        call = w.function(function)
        with w.loop(w.builder.mul(count, INT(4)), 4) as row:
            used = range(function.__code__.co_argcount + 1)
            out, *operands = (w.at(memory, w.index(rows, row, column)) for column in used)
            body(code, call, out, operands)
        w.builder.branch(done)
    w.builder.position_at_end(done)


@llvm_intrinsic(types.void, types.int64, FLOATS, INTS, types.int64)
def on_numbers(w: Writer, instruction: ir.Value, memory: ir.Value, rows: ir.Value, count: ir.Value) -> None:
    """Run an elementwise instruction on single numbers."""

    def body(code: int, call: Callable[..., ir.Value], out: ir.Value, operands: list[ir.Value]) -> None:
        w.builder.store(call(*map(w.builder.load, operands)), out)

    _each_row(w, instruction, memory, rows, count, body)


@llvm_intrinsic(types.void, types.int64, FLOATS, INTS, types.int64, types.int64)
def on_lanes(
    w: Writer, instruction: ir.Value, memory: ir.Value, rows: ir.Value, count: ir.Value, width: ir.Value
) -> None:
    """Run an elementwise instruction on rows of lanes."""

    def body(code: int, call: Callable[..., ir.Value], out: ir.Value, operands: list[ir.Value]) -> None:
        w.each_lane(width, call, out, operands, AT_ONCE if code in LONG else 1)

    _each_row(w, instruction, memory, rows, count, body)


@llvm_intrinsic(types.void, FLOATS, INTS, types.int64, types.int64)
def sum_lanes(w: Writer, memory: ir.Value, rows: ir.Value, count: ir.Value, width: ir.Value) -> None:
    """Run SUM. It rounds as a chain of MULADDs does."""
    done = w.variable(INT(0))
    for vectors in 4, 2, 1:  # Take four vectors at a time while they last, then two, then one.
        with w.loop(width, vectors * VECTOR, done) as lane:
            starts = [w.at(memory, lane, v * VECTOR) for v in range(vectors)]
            sums = [w.variable(w.load(w.at(start, w.index(rows, 3)))) for start in starts]
            with w.loop(w.builder.mul(count, INT(4)), 4) as row:
                p = w.index(rows, row, 1)
                q = w.index(rows, row, 2)
                for sum, start in zip(sums, starts):
                    before = w.builder.load(sum)
                    product = w.builder.fmul(w.load(w.at(start, p)), w.load(w.at(start, q)))
                    w.builder.store(w.builder.fadd(before, product), sum)
            for sum, start in zip(sums, starts):
                w.store(w.builder.load(sum), w.at(start, w.index(rows, 0)))


@llvm_intrinsic(types.void, FLOATS, INTS, types.int64, types.int64)
def spread(w: Writer, memory: ir.Value, rows: ir.Value, count: ir.Value, width: ir.Value) -> None:
    """Run SPREAD."""
    with w.loop(w.builder.mul(count, INT(4)), 4) as row:
        out, number = (w.at(memory, w.index(rows, row, column)) for column in range(2))
        vector = w.spread(w.builder.load(number))
        with w.loop(width, VECTOR) as lane:
            w.store(vector, w.at(out, lane))


def _swapped(w: Writer, a: ir.Value, b: ir.Value, size: int) -> tuple[ir.Value, ir.Value]:
    """Cut two vectors into pieces of this size, and exchange a's odd pieces with b's even ones.

    With size 1, (a₀ a₁ a₂ a₃ …) and (b₀ b₁ b₂ b₃ …) become (a₀ b₀ a₂ b₂ …) and (a₁ b₁ a₃ b₃ …).
    Doing so with sizes 1, 2 and 4 transposes eight vectors.
    """
    upper = [lane - size + VECTOR if lane & size else lane for lane in range(VECTOR)]
    lower = [lane + VECTOR if lane & size else lane + size for lane in range(VECTOR)]
    return w.shuffle(a, b, upper), w.shuffle(a, b, lower)


def inner_products(w: Writer, pairs: list[tuple[ir.Value, ir.Value]], width: ir.Value) -> list[ir.Value]:
    """Write Σ a·b for one, two or four pairs of rows. Several at once do not wait for each other."""
    sums = [w.variable(ZEROS) for _ in pairs]
    with w.loop(width, VECTOR) as lane:
        for sum, (a, b) in zip(sums, pairs):
            w.add_product(sum, w.load(w.at(a, lane)), w.load(w.at(b, lane)))
    vectors = [w.builder.load(sum) for sum in sums]
    for size in 1, 2, 4:
        # Each round adds neighbouring pieces and packs two vectors into one, until lane i holds sum i.
        partners = vectors[1::2] or vectors  # The last vector is paired with itself.
        vectors = [w.builder.fadd(*_swapped(w, a, b, size)) for a, b in zip(vectors[::2], partners)]
    return [w.lane(vectors[0], i) for i in range(len(pairs))]


@llvm_intrinsic(types.float64, FLOATS, FLOATS, types.int64)
def inner(w: Writer, a: ir.Value, b: ir.Value, width: ir.Value) -> ir.Value:
    """Return Σ a·b over a whole number of vectors."""
    lane = w.variable(INT(0))
    sums = [w.variable(ZEROS) for _ in range(4)]
    for count in 4, 1:
        with w.loop(width, count * VECTOR, lane) as i:
            for v, sum in enumerate(sums[:count]):
                w.add_product(sum, w.load(w.at(a, i, v * VECTOR)), w.load(w.at(b, i, v * VECTOR)))
    p, q, r, s = map(w.builder.load, sums)
    vector = w.builder.fadd(w.builder.fadd(p, q), w.builder.fadd(r, s))
    for size in 4, 2, 1:
        vector = w.builder.fadd(*_swapped(w, vector, vector, size))
    return w.lane(vector, 0)


@llvm_intrinsic(types.void, FLOATS, INTS, types.int64, types.int64)
def gather(w: Writer, memory: ir.Value, rows: ir.Value, count: ir.Value, width: ir.Value) -> None:
    """Run GATHER."""
    done = w.variable(INT(0))
    for height in 4, 1:
        with w.loop(w.builder.mul(count, INT(4)), 4 * height, done) as row:
            outs, a, b = (
                [w.at(memory, w.index(rows, row, 4 * i + column)) for i in range(height)]
                for column in range(3)
            )
            for out, sum in zip(outs, inner_products(w, list(zip(a, b)), width)):
                w.builder.store(w.builder.fadd(w.builder.load(out), sum), out)


@llvm_intrinsic(types.void, FLOATS, LONGS, FLOATS, types.int64)
def transpose_square(
    w: Writer, source: ir.Value, offsets: ir.Value, target: ir.Value, stride: ir.Value
) -> None:
    """Write eight vectors, found at `offsets` from the source, as the columns of eight rows."""
    rows = [w.load(w.at(source, w.builder.load(w.at(offsets, i)))) for i in range(VECTOR)]
    for size in 1, 2, 4:
        for i in range(VECTOR):
            if not i & size:
                rows[i], rows[i | size] = _swapped(w, rows[i], rows[i | size], size)
    for i, row in enumerate(rows):
        w.store(row, w.at(target, w.builder.mul(stride, INT(i))))
