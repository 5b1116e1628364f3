"""Rough costs in processor cycles, and the choices of layout that follow. None depends on the machine."""

from __future__ import annotations

from autograd.compiler.machine import VECTOR, whole_vectors
from autograd.compiler.passes.matrices import Matrix


def cycles(steps: int, matrices: list[Matrix], learns: bool) -> int:
    """Estimate one example's share of a block's work."""
    return steps + sum(matrix.weights.size for matrix in matrices) * (3 if learns else 1) // VECTOR + 2


def pays_to_split(batch: int, cost: int, weights: int) -> bool:
    """Say whether half a batch's work outweighs passing a gradient and the weights between two cores."""
    return batch > VECTOR and batch * cost > 18_000 + 16 * weights


def outer_pays(matrix: Matrix, examples: int) -> bool:
    """Compare the cycles that a weight gradient takes by one matrix product, and one weight at a time."""
    height, depth = matrix.weights.shape
    vectors, columns = whole_vectors(examples) // VECTOR, whole_vectors(depth)
    outer = height * columns // VECTOR * (examples + 4) + 5 * columns * vectors + 60
    return bool(outer < height * depth * (2 * vectors + 4))


def block_size(batch: int, rows: int, numbers: int) -> int:
    """Choose a block's lanes: few enough for the rows to stay in cache, enough to repay the weights."""
    most = 128
    while most > VECTOR and rows * most > max(32_768, 2 * numbers) and not (most <= 32 and rows < 8192):
        most //= 2
    return min(most, whole_vectors(batch))


def pitch_for(lanes: int) -> int:
    """Return the distance between rows. At a large power of two, they would fight for one cache set."""
    return lanes + VECTOR if lanes % 64 == 0 else lanes
