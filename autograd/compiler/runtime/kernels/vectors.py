"""The innermost loops: elementwise instructions, sums and transposes, on whole vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numba import types

from autograd.compiler.machine import VECTOR
from autograd.compiler.runtime.kernels.elementwise import FUNCTIONS, LONG
from autograd.compiler.runtime.kernels.loops import FLOATS, INT, INTS, LONGS, ZEROS, Writer, written

AT_ONCE = 4


def _each_row(
    w: Writer, instruction: Any, memory: Any, rows: Any, count: Any, body: Callable[..., None]
) -> None:
    """Write a switch on the instruction. Each case loops over the rows: `body(code, call, out, operands)`."""
    done = w.b.append_basic_block()
    switch = w.b.switch(instruction, done)
    for code, function in FUNCTIONS.items():
        case = w.b.append_basic_block()
        switch.add_case(INT(code), case)
        w.b.position_at_end(case)
        call = w.function(function)
        with w.loop(w.b.mul(count, INT(4)), 4) as row:
            used = range(function.__code__.co_argcount + 1)
            out, *operands = (w.at(memory, w.index(rows, row, column)) for column in used)
            body(code, call, out, operands)
        w.b.branch(done)
    w.b.position_at_end(done)


@written(types.void, types.int64, FLOATS, INTS, types.int64)
def on_numbers(w: Writer, instruction: Any, memory: Any, rows: Any, count: Any) -> None:
    """Run an elementwise instruction on single numbers."""

    def body(code: int, call: Any, out: Any, operands: list[Any]) -> None:
        w.b.store(call(*map(w.b.load, operands)), out)

    _each_row(w, instruction, memory, rows, count, body)


@written(types.void, types.int64, FLOATS, INTS, types.int64, types.int64)
def on_lanes(w: Writer, instruction: Any, memory: Any, rows: Any, count: Any, width: Any) -> None:
    """Run an elementwise instruction on rows of lanes."""

    def body(code: int, call: Any, out: Any, operands: list[Any]) -> None:
        w.each_lane(width, call, out, operands, AT_ONCE if code in LONG else 1)

    _each_row(w, instruction, memory, rows, count, body)


@written(types.void, FLOATS, INTS, types.int64, types.int64)
def sum_lanes(w: Writer, memory: Any, rows: Any, count: Any, width: Any) -> None:
    """Run SUM. It rounds as a chain of MULADDs does."""
    b, done = w.b, w.variable(INT(0))
    for vectors in 4, 2, 1:
        with w.loop(width, vectors * VECTOR, done) as lane:
            starts = [w.at(memory, lane, v * VECTOR) for v in range(vectors)]
            sums = [w.variable(w.load(w.at(start, w.index(rows, 3)))) for start in starts]
            with w.loop(b.mul(count, INT(4)), 4) as row:
                p, q = w.index(rows, row, 1), w.index(rows, row, 2)
                for sum, start in zip(sums, starts):
                    b.store(b.fadd(b.load(sum), b.fmul(w.load(w.at(start, p)), w.load(w.at(start, q)))), sum)
            for sum, start in zip(sums, starts):
                w.store(b.load(sum), w.at(start, w.index(rows, 0)))


@written(types.void, FLOATS, INTS, types.int64, types.int64)
def spread(w: Writer, memory: Any, rows: Any, count: Any, width: Any) -> None:
    """Run SPREAD."""
    with w.loop(w.b.mul(count, INT(4)), 4) as row:
        out, number = (w.at(memory, w.index(rows, row, column)) for column in range(2))
        vector = w.spread(w.b.load(number))
        with w.loop(width, VECTOR) as lane:
            w.store(vector, w.at(out, lane))


def _swapped(w: Writer, a: Any, b: Any, size: int) -> tuple[Any, Any]:
    """Return two vectors with their off-diagonal squares of this size swapped."""
    upper = [lane - size + VECTOR if lane & size else lane for lane in range(VECTOR)]
    lower = [lane + VECTOR if lane & size else lane + size for lane in range(VECTOR)]
    return w.shuffle(a, b, upper), w.shuffle(a, b, lower)


def inner_products(w: Writer, pairs: list[tuple[Any, Any]], width: Any) -> list[Any]:
    """Write Σ a·b for one, two or four pairs of rows. Several at once do not wait for each other."""
    sums = [w.variable(ZEROS) for _ in pairs]
    with w.loop(width, VECTOR) as lane:
        for sum, (a, b) in zip(sums, pairs):
            w.add_product(sum, w.load(w.at(a, lane)), w.load(w.at(b, lane)))
    vectors = [w.b.load(sum) for sum in sums]
    for size in 1, 2, 4:
        vectors = [w.b.fadd(*_swapped(w, a, b, size)) for a, b in zip(vectors[::2], vectors[1::2] or vectors)]
    return [w.lane(vectors[0], i) for i in range(len(pairs))]


@written(types.float64, FLOATS, FLOATS, types.int64)
def inner(w: Writer, a: Any, b: Any, width: Any) -> Any:
    """Return Σ a·b over a whole number of vectors."""
    lane, sums = w.variable(INT(0)), [w.variable(ZEROS) for _ in range(4)]
    for count in 4, 1:
        with w.loop(width, count * VECTOR, lane) as i:
            for v, sum in enumerate(sums[:count]):
                w.add_product(sum, w.load(w.at(a, i, v * VECTOR)), w.load(w.at(b, i, v * VECTOR)))
    p, q, r, s = map(w.b.load, sums)
    vector = w.b.fadd(w.b.fadd(p, q), w.b.fadd(r, s))
    for size in 4, 2, 1:
        vector = w.b.fadd(*_swapped(w, vector, vector, size))
    return w.lane(vector, 0)


@written(types.void, FLOATS, INTS, types.int64, types.int64)
def gather(w: Writer, memory: Any, rows: Any, count: Any, width: Any) -> None:
    """Run GATHER."""
    done = w.variable(INT(0))
    for height in 4, 1:
        with w.loop(w.b.mul(count, INT(4)), 4 * height, done) as row:
            outs, a, b = (
                [w.at(memory, w.index(rows, row, 4 * i + column)) for i in range(height)]
                for column in range(3)
            )
            for out, sum in zip(outs, inner_products(w, list(zip(a, b)), width)):
                w.b.store(w.b.fadd(w.b.load(out), sum), out)


@written(types.void, FLOATS, LONGS, FLOATS, types.int64)
def transpose_square(w: Writer, source: Any, offsets: Any, target: Any, stride: Any) -> None:
    """Write eight vectors, found at `offsets` from the source, as the columns of eight rows."""
    rows = [w.load(w.at(source, w.b.load(w.at(offsets, i)))) for i in range(VECTOR)]
    for size in 1, 2, 4:
        for i in range(VECTOR):
            if not i & size:
                rows[i], rows[i | size] = _swapped(w, rows[i], rows[i | size], size)
    for i, row in enumerate(rows):
        w.store(row, w.at(target, w.b.mul(stride, INT(i))))
