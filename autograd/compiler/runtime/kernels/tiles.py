"""Matrix products on lanes, a tile at a time. layout/products.py writes the descriptions that this reads.

A tile is a few rows of the result, each a few vectors wide: few enough for its sums to stay in registers.
"""

from __future__ import annotations

from llvmlite import ir
from numba import types

from autograd.compiler.machine import VECTOR
from autograd.compiler.runtime import llvm
from autograd.compiler.runtime.kernels.loops import FLOATS, INT, INTS, Writer, llvm_intrinsic

#: For each width in vectors, the heights to try. Only AVX-512 has the registers for wide tiles.
SHAPES: dict[int, tuple[int, ...]] = {1: (6, 4, 2, 1)}
if "+avx512f" in llvm.features():
    SHAPES = {4: (4, 1), 3: (4, 1), 2: (4, 1), 1: (8, 4, 2, 1)}


@llvm_intrinsic(types.void, FLOATS, INTS, types.int64, types.int64, types.boolean)
def multiply(
    w: Writer, memory: ir.Value, described: ir.Value, depth: ir.Value, width: ir.Value, adds: ir.Value
) -> None:
    """Run a product described by (height, step), then (out, a, bias) for each row, then the sources.

    A row is bias + Σₚ memory[a + p·step] · (the row at sources[p]), which `adds` to `out` or replaces it.
    """
    entries = w.builder.mul(w.index(described, 0), INT(3))
    step = w.index(described, 1)
    rows = w.at(described, 2)
    sources = w.at(rows, entries)

    def tile(rows: list[ir.Value], lanes: ir.Value, vectors: range) -> None:
        factors = [w.at(memory, w.index(row, 1)) for row in rows]
        biases = [w.spread(w.builder.load(w.at(memory, w.index(row, 2)))) for row in rows]
        sums = [[w.variable(bias) for _ in vectors] for bias in biases]
        with w.loop(depth) as p:
            source = w.at(lanes, w.index(sources, p))
            loaded = [w.load(w.at(source, v)) for v in vectors]
            for factor, row_sums in zip(factors, sums):
                spread = w.spread(w.builder.load(w.at(factor, w.builder.mul(p, step))))
                for sum, vector in zip(row_sums, loaded):
                    w.add_product(sum, spread, vector)
        outs = [w.at(lanes, w.index(row, 0)) for row in rows]
        cells = []
        for out, row_sums in zip(outs, sums):
            cells += [(sum, w.at(out, v)) for sum, v in zip(row_sums, vectors)]
        with w.builder.if_else(adds) as (adding, replacing):
            with adding:  # One at a time, since an input used twice has two rows with one `out`.
                for sum, out in cells:
                    w.store(w.builder.fadd(w.builder.load(sum), w.load(out)), out)
            with replacing:
                for sum, out in cells:
                    w.store(w.builder.load(sum), out)

    # Cover the result with the largest tiles that fit, and what is left with smaller and smaller ones.
    lanes_done = w.variable(INT(0))
    for vectors, heights in SHAPES.items():
        with w.loop(width, vectors * VECTOR, lanes_done) as lane:
            rows_done = w.variable(INT(0))
            for height in heights:
                with w.loop(entries, 3 * height, rows_done) as first:
                    these = [w.at(rows, first, 3 * i) for i in range(height)]
                    tile(these, w.at(memory, lane), range(0, vectors * VECTOR, VECTOR))
