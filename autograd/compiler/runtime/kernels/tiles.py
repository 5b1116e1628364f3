"""Matrix products on lanes, a tile at a time. A tile's sums stay in registers."""

from __future__ import annotations

from typing import Any

from numba import types

from autograd.compiler.machine import VECTOR
from autograd.compiler.runtime import llvm
from autograd.compiler.runtime.kernels.loops import FLOATS, INT, INTS, Writer, written

#: For each width in vectors, the heights to try. Only AVX-512 has the registers for wide tiles.
SHAPES: dict[int, tuple[int, ...]] = {1: (6, 4, 2, 1)}
if "+avx512f" in llvm.features():
    SHAPES = {4: (4, 1), 3: (4, 1), 2: (4, 1), 1: (8, 4, 2, 1)}


@written(types.void, FLOATS, INTS, types.int64, types.int64, types.boolean)
def multiply(w: Writer, memory: Any, described: Any, depth: Any, width: Any, adds: Any) -> None:
    """Run a product described by (height, step), then (out, a, bias) for each row, then the sources.

    A row is bias + Σₚ memory[a + p·step] · (the row at sources[p]), which `adds` to `out` or replaces it.
    """
    b = w.b
    entries, step = b.mul(w.index(described, 0), INT(3)), w.index(described, 1)
    rows = w.at(described, 2)
    sources = w.at(rows, entries)

    def tile(rows: list[Any], lanes: Any, vectors: range) -> None:
        factors = [w.at(memory, w.index(row, 1)) for row in rows]
        biases = [w.spread(b.load(w.at(memory, w.index(row, 2)))) for row in rows]
        sums = [[w.variable(bias) for _ in vectors] for bias in biases]
        with w.loop(depth) as p:
            source = w.at(lanes, w.index(sources, p))
            loaded = [w.load(w.at(source, v)) for v in vectors]
            for factor, row_sums in zip(factors, sums):
                spread = w.spread(b.load(w.at(factor, b.mul(p, step))))
                for sum, vector in zip(row_sums, loaded):
                    w.add_product(sum, spread, vector)
        outs = [w.at(lanes, w.index(row, 0)) for row in rows]
        cells = [(sum, w.at(out, v)) for out, its in zip(outs, sums) for sum, v in zip(its, vectors)]
        with b.if_else(adds) as (adding, replacing):
            with adding:  # One at a time, since an input used twice has two rows with one `out`.
                for sum, out in cells:
                    w.store(b.fadd(b.load(sum), w.load(out)), out)
            with replacing:
                for sum, out in cells:
                    w.store(b.load(sum), out)

    lanes_done = w.variable(INT(0))
    for vectors, heights in SHAPES.items():
        with w.loop(width, vectors * VECTOR, lanes_done) as lane:
            rows_done = w.variable(INT(0))
            for height in heights:
                with w.loop(entries, 3 * height, rows_done) as first:
                    these = [w.at(rows, first, 3 * i) for i in range(height)]
                    tile(these, w.at(memory, lane), range(0, vectors * VECTOR, VECTOR))
