"""The innermost loops, written on whole vectors.

Numba's own loops only vectorise when they are long, and ours are a few vectors long. So each
function here is an intrinsic: Python that runs while Numba compiles, and writes the loop for LLVM.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler
from numba.extending import intrinsic

from autograd.compiler.kernels.rows import FUNCTIONS
from autograd.compiler.machine import VECTOR

_VECTOR = ir.VectorType(ir.DoubleType(), VECTOR)
_INT, _LANE = ir.IntType(64), ir.IntType(32)
FLOATS, INTS, LONGS = (types.CPointer(kind) for kind in (types.float64, types.int32, types.int64))


class _Writer:
    """LLVM's builder, in the words that the loops below need."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.b = context, builder

    def at(self, pointer: Any, *offsets: Any) -> Any:
        for offset in offsets:
            pointer = self.b.gep(pointer, [_INT(offset) if isinstance(offset, int) else offset])
        return pointer

    def index(self, table: Any, *offsets: Any) -> Any:
        return self.b.sext(self.b.load(self.at(table, *offsets)), _INT)

    def load(self, pointer: Any) -> Any:
        return self.b.load(self.b.bitcast(pointer, _VECTOR.as_pointer()), align=8)

    def store(self, vector: Any, pointer: Any) -> None:
        self.b.store(vector, self.b.bitcast(pointer, _VECTOR.as_pointer()), align=8)

    def pack(self, numbers: list[Any]) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane, number in enumerate(numbers):
            vector = self.b.insert_element(vector, number, _LANE(lane))
        return vector

    def unpack(self, vector: Any) -> list[Any]:
        return [self.b.extract_element(vector, _LANE(lane)) for lane in range(VECTOR)]

    def shuffle(self, a: Any, b: Any, lanes: list[int]) -> Any:
        return self.b.shuffle_vector(a, b, ir.VectorType(_LANE, VECTOR)(lanes))

    def spread(self, pointer: Any) -> Any:
        first = self.pack([self.b.load(pointer)])
        return self.shuffle(first, first, [0] * VECTOR)

    def add_product(self, sum: Any, a: Any, b: Any) -> None:
        product = self.b.fmul(a, b, flags=["contract"])
        self.b.store(self.b.fadd(self.b.load(sum), product, flags=["contract"]), sum)

    def variable(self, start: Any) -> Any:
        return cgutils.alloca_once_value(self.b, start)

    def loop(self, stop: Any, step: int = 1) -> Any:
        return cgutils.for_range_slice(self.b, _INT(0), stop, _INT(step))

    def function(self, function: Callable[..., float]) -> Callable[..., Any]:
        """Compile a function of floats, and return what writes a call to it."""
        signature = types.float64(*[types.float64] * function.__code__.co_argcount)
        if function not in _compiled:
            flags = compiler.Flags()
            flags.error_model, flags.forceinline, flags.nrt = "numpy", True, False
            _compiled[function] = self.context._compile_subroutine_no_cache(
                self.b, function, signature, flags=flags
            )
        self.context.add_linking_libs([_compiled[function].library])
        described = _compiled[function].fndesc
        return lambda *args: self.context.call_internal(self.b, described, signature, args)


_compiled: dict[Any, Any] = {}


def _written(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of these types from a function of a _Writer and the arguments."""

    def decorate(write: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            value = write(_Writer(context, builder), *cgutils.unpack_tuple(builder, args[0]))
            return context.get_dummy_value() if value is None else value

        def typer(context: Any, *args: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        return intrinsic(typer)

    return decorate


def _pointer_to(kind: Any) -> Any:
    """Return the function from an address and an offset to a pointer."""

    def write(w: _Writer, address: Any, offset: Any) -> Any:
        return w.at(w.b.inttoptr(address, w.context.get_value_type(kind)), offset)

    return _written(kind, types.int64, types.int64)(write)


floats, ints, longs = map(_pointer_to, (FLOATS, INTS, LONGS))


def _each_row(
    w: _Writer, instruction: Any, memory: Any, rows: Any, count: Any, body: Callable[..., None]
) -> None:
    """Write a switch on the instruction. Each case loops over the rows: `body(function, out, operands)`."""
    done = w.b.append_basic_block()
    switch = w.b.switch(instruction, done)
    for code, function in FUNCTIONS.items():
        case = w.b.append_basic_block()
        switch.add_case(_INT(code), case)
        w.b.position_at_end(case)
        call = w.function(function)
        with w.loop(w.b.mul(count, _INT(4)), 4) as (row, _):
            used = range(function.__code__.co_argcount + 1)
            out, *operands = (w.at(memory, w.index(rows, row, column)) for column in used)
            body(call, out, operands)
        w.b.branch(done)
    w.b.position_at_end(done)


@_written(types.void, types.int64, FLOATS, INTS, types.int64)
def on_numbers(w: _Writer, instruction: Any, memory: Any, rows: Any, count: Any) -> None:
    """Run an elementwise instruction on single numbers."""

    def body(call: Any, out: Any, operands: list[Any]) -> None:
        w.b.store(call(*map(w.b.load, operands)), out)

    _each_row(w, instruction, memory, rows, count, body)


@_written(types.void, types.int64, FLOATS, INTS, types.int64, types.int64)
def on_lanes(w: _Writer, instruction: Any, memory: Any, rows: Any, count: Any, width: Any) -> None:
    """Run an elementwise instruction on rows of lanes. LLVM merges the eight calls into one on vectors."""

    def body(call: Any, out: Any, operands: list[Any]) -> None:
        with w.loop(width, VECTOR) as (lane, _):
            columns = [w.unpack(w.load(w.at(operand, lane))) for operand in operands]
            w.store(w.pack([call(*numbers) for numbers in zip(*columns)]), w.at(out, lane))

    _each_row(w, instruction, memory, rows, count, body)


@_written(types.float64, FLOATS, FLOATS, types.int64)
def inner(w: _Writer, a: Any, b: Any, width: Any) -> Any:
    """Return Σ a·b over a whole number of vectors."""
    sum = w.variable(_VECTOR(0.0))
    with w.loop(width, VECTOR) as (lane, _):
        w.add_product(sum, w.load(w.at(a, lane)), w.load(w.at(b, lane)))
    vector = w.b.load(sum)
    for distance in 4, 2, 1:
        vector = w.b.fadd(vector, w.shuffle(vector, vector, [lane ^ distance for lane in range(VECTOR)]))
    return w.unpack(vector)[0]


@_written(types.void, FLOATS, LONGS, FLOATS, types.int64)
def transpose_square(w: _Writer, source: Any, offsets: Any, target: Any, stride: Any) -> None:
    """Write eight vectors, found at `offsets` from the source, as the columns of eight rows."""
    rows = [w.load(w.at(source, w.b.load(w.at(offsets, i)))) for i in range(VECTOR)]
    for size in 1, 2, 4:  # Swap the off-diagonal squares of each size.
        upper = [lane - size + VECTOR if lane & size else lane for lane in range(VECTOR)]
        lower = [lane + VECTOR if lane & size else lane + size for lane in range(VECTOR)]
        rows = [
            w.shuffle(rows[i & ~size], rows[i | size], lower if i & size else upper) for i in range(VECTOR)
        ]
    for i, row in enumerate(rows):
        w.store(row, w.at(target, w.b.mul(stride, _INT(i))))


def tile(height: int, vectors: int) -> Any:
    """Return the function that computes `height` rows by `vectors` vectors of a matrix product, in registers.

    Row i is described by (out, a, bias) in `rows`, and is bias + Σₚ memory[a + p·step] · (the row at
    sources[p]). Only `left` of the rows exist.
    """

    @_written(types.void, FLOATS, INTS, types.int64, INTS, *[types.int64] * 4)
    def write(
        w: _Writer,
        memory: Any,
        rows: Any,
        left: Any,
        sources: Any,
        depth: Any,
        step: Any,
        lane: Any,
        adds: Any,
    ) -> None:
        b = w.b
        exists = [b.icmp_signed("<", _INT(i), left) for i in range(height)]
        described = [w.at(rows, b.select(exists[i], _INT(3 * i), _INT(0))) for i in range(height)]
        factors = [w.at(memory, w.index(row, 1)) for row in described]
        biases = [w.spread(w.at(memory, w.index(row, 2))) for row in described]
        sums = [[w.variable(bias) for _ in range(vectors)] for bias in biases]
        with w.loop(depth) as (p, _):
            source = w.at(memory, lane, w.index(sources, p))
            loaded = [w.load(w.at(source, v * VECTOR)) for v in range(vectors)]
            for factor, row_sums in zip(factors, sums):
                spread = w.spread(w.at(factor, b.mul(p, step)))
                for sum, vector in zip(row_sums, loaded):
                    w.add_product(sum, spread, vector)
        for row, row_sums, is_real in zip(described, sums, exists):
            with b.if_then(is_real):
                out = w.at(memory, lane, w.index(row, 0))
                with b.if_then(b.icmp_signed("!=", adds, _INT(0))):
                    for v, sum in enumerate(row_sums):
                        b.store(b.fadd(b.load(sum), w.load(w.at(out, v * VECTOR))), sum)
                for v, sum in enumerate(row_sums):
                    w.store(b.load(sum), w.at(out, v * VECTOR))

    return write
