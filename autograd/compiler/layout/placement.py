"""Deciding where the numbers that all examples share live in a LaneProgram's memory."""

from __future__ import annotations

from itertools import compress

import numpy as np

from autograd.compiler.machine import whole_vectors
from autograd.compiler.passes.graph import PER_EXAMPLE, Graph, Ids, Mask
from autograd.compiler.passes.matrices import Matrix


def _key(matrix: Matrix, stride: int) -> tuple[int, int, bytes]:
    return len(matrix.weights), stride, matrix.weights.tobytes()


class Numbers:
    """Where each shared number lives: the trained ones first, and each matrix in one piece.

    The rows of a `padded` matrix are whole vectors. Trained, padded matrices whose weights have no
    other use come first of all, and fill the first `exclusive` places.
    """

    def __init__(self, graph: Graph, matrices: list[Matrix], padded: list[bool], trained: Ids) -> None:
        self.address = np.full(len(graph.kind), -1)
        self.size = 0
        self.copies: list[tuple[Ids, Ids]] = []  # (addresses, nodes) of the weights that live elsewhere
        self._blocks: dict[tuple[int, int, bytes], Ids] = {}
        self.strides = [
            whole_vectors(len(m.inputs)) if p else len(m.inputs) for m, p in zip(matrices, padded)
        ]
        is_trained = np.zeros(len(graph.kind), bool)
        is_trained[trained[trained >= 0]] = True
        shared = [graph.level[m.weights[0, 0]] < PER_EXAMPLE for m in matrices]
        sized = list(compress(zip(matrices, self.strides), shared))

        # A product w·x that several sums share is one operand, but is in each of their matrices.
        uses = np.bincount(np.concatenate([graph.operands, graph.outputs]), minlength=len(graph.kind))
        cells = np.bincount(
            np.concatenate([[0], *(m.weights.ravel() for m in matrices)]), minlength=len(uses)
        )
        used_once = is_trained & (uses == 1) & (cells == 1)
        for matrix in matrices:
            used_once[matrix.weights] &= not matrix.lanes
        self._give_homes(list(compress(sized, compress(padded, shared))), used_once)
        self.exclusive = self.size

        self._give_homes(sized, is_trained)
        self.trained = np.where(trained >= 0, self.address[trained], -1)
        self.trained[self.trained < 0] = self._take(int((self.trained < 0).sum()))
        self.address[trained[trained >= 0]] = self.trained[trained >= 0]
        self.trained_size = self.size

        self._give_homes(sized, np.ones_like(is_trained))
        for matrix, stride in sized:
            if _key(matrix, stride) not in self._blocks:
                self.copies.append((self._block(matrix, stride).ravel(), matrix.weights.ravel()))
        rest = np.flatnonzero((graph.level < PER_EXAMPLE) & (self.address < 0))
        self.address[rest] = self._take(len(rest))
        #: The address of each weight of each matrix, or None if they vary.
        self.blocks = [self._blocks.get(_key(*pair)) for pair in zip(matrices, self.strides)]

    def _give_homes(self, sized: list[tuple[Matrix, int]], allowed: Mask) -> None:
        """Give a block to each matrix whose weights are all allowed, different and still without a home."""
        for matrix, stride in sized:
            weights = matrix.weights
            homeless = (allowed[weights] & (self.address[weights] < 0)).all()
            if homeless and np.bincount(weights.ravel() - weights.min()).max() == 1:
                self.address[weights] = self._block(matrix, stride)

    def _take(self, count: int) -> Ids:
        start, self.size = self.size, self.size + whole_vectors(count)
        return np.arange(start, start + count)

    def _block(self, matrix: Matrix, stride: int) -> Ids:
        height, depth = matrix.weights.shape
        block = self._take(height * stride).reshape(height, stride)[:, :depth]
        self._blocks[_key(matrix, stride)] = block
        return block
