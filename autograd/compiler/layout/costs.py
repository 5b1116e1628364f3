"""Rough costs in processor cycles, and the choices that lanes.py makes from them.

The numbers are estimates. None depends on the machine, because a layout decides the order of sums, and so
the last digits of a result.
"""

from __future__ import annotations

from autograd.compiler.machine import VECTOR, whole_vectors
from autograd.compiler.passes.matrices import Matrix

#: The cycles that a batch must take to be worth splitting: this many, and this many more for each weight.
SPLIT_CYCLES = 18_000
SPLIT_CYCLES_PER_WEIGHT = 16

#: The most lanes in a block.
MOST_LANES = 128
#: How many numbers a block's rows may hold, and still stay in the cache (256 KiB).
CACHED_NUMBERS = 32_768
#: A narrow block runs slowly, so one of this many lanes is narrowed only if it has very many rows.
NARROW_LANES = 32
VERY_MANY_ROWS = 8192


def cycles(steps: int, matrices: list[Matrix], learns: bool) -> int:
    """Estimate one example's share of a block's work."""
    weights = sum(matrix.weights.size for matrix in matrices)
    products = 3 if learns else 1  # Learning adds the gradients by the weights and by the inputs.
    return steps + weights * products // VECTOR + 2  # Even a program of no steps costs something.


def pays_to_split(batch: int, cost: int, weights: int) -> bool:
    """Say whether half a batch's work outweighs passing a gradient and the weights between two cores."""
    return batch > VECTOR and batch * cost > SPLIT_CYCLES + SPLIT_CYCLES_PER_WEIGHT * weights


def outer_pays(matrix: Matrix, examples: int) -> bool:
    """Compare the cycles that a weight gradient takes by one matrix product, and one weight at a time."""
    height, depth = matrix.weights.shape
    vectors = whole_vectors(examples) // VECTOR
    columns = whole_vectors(depth)
    # A vector's multiply and add counts as one cycle. The other numbers allow for loads, stores and set-up.
    multiplying = height * columns // VECTOR * (examples + 4)
    transposing = 5 * columns * vectors + 60
    one_at_a_time = height * depth * (2 * vectors + 4)
    return bool(multiplying + transposing < one_at_a_time)


def block_size(batch: int, rows: int, numbers: int) -> int:
    """Choose how many lanes a block has, so that this many `rows` of them stay in the cache.

    Every block also reads the shared `numbers` and their gradients. If those overflow the cache anyway,
    the rows may take as much room as they do, because wider blocks read them less often.
    """
    most = MOST_LANES
    narrowest = NARROW_LANES if rows < VERY_MANY_ROWS else VECTOR
    room = max(CACHED_NUMBERS, 2 * numbers)
    while most > narrowest and rows * most > room:
        most //= 2
    return min(most, whole_vectors(batch))


def pitch_for(lanes: int) -> int:
    """Return the distance between rows. At a large power of two, they would fight for one cache set."""
    return lanes + VECTOR if lanes % 64 == 0 else lanes
