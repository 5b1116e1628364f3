"""Deciding where the numbers that all examples share, such as weights, are in a LaneProgram's memory.

A matrix's weights must lie in one block, row after row, and the optimiser needs the trained numbers together.
"""

from __future__ import annotations

import numpy as np

from autograd.compiler.machine import whole_vectors
from autograd.compiler.passes.graph import PER_EXAMPLE, Graph, Ids, Mask
from autograd.compiler.passes.matrices import Matrix


def _key(matrix: Matrix, stride: int) -> tuple[int, int, bytes]:
    """Return what is equal for two matrices that can use one block."""
    return len(matrix.weights), stride, matrix.weights.tobytes()


class SharedNumbers:
    """Where each shared number lives: the trained ones first, and each matrix in one piece.

    The rows of a `padded` matrix are whole vectors. Trained, padded matrices whose weights have no
    other use come first of all, and fill the first `exclusive` places.
    """

    def __init__(self, graph: Graph, matrices: list[Matrix], padded: list[bool], trained: Ids) -> None:
        self.address = np.full(len(graph.kind), -1)
        self.size = 0
        #: The (addresses, nodes) of each matrix whose weights have other addresses, and are copied into it.
        self.copies: list[tuple[Ids, Ids]] = []
        self._blocks: dict[tuple[int, int, bytes], Ids] = {}
        #: The distance between the rows of each matrix.
        self.strides = [
            whole_vectors(len(matrix.inputs)) if is_padded else len(matrix.inputs)
            for matrix, is_padded in zip(matrices, padded)
        ]
        is_trained = np.zeros(len(graph.kind), bool)
        is_trained[trained[trained >= 0]] = True
        shared = []  # each matrix whose weights are shared, with its stride
        shared_and_padded = []
        for matrix, stride, is_padded in zip(matrices, self.strides, padded):
            if graph.level[matrix.weights[0, 0]] < PER_EXAMPLE:
                shared.append((matrix, stride))
                if is_padded:
                    shared_and_padded.append((matrix, stride))

        # Count each node's uses as an operand, and the cells of matrices that it fills. Both are needed:
        # in a product w·x that several sums share, w is an operand once, but fills a cell for each sum.
        uses = np.bincount(np.concatenate([graph.operands, graph.outputs]), minlength=len(graph.kind))
        cells = np.bincount(
            np.concatenate([[0], *(m.weights.ravel() for m in matrices)]), minlength=len(uses)
        )
        used_once = is_trained & (uses == 1) & (cells == 1)
        for matrix in matrices:
            if matrix.lanes:  # A stack uses its weights at every position.
                used_once[matrix.weights] = False
        self._place_matrices(shared_and_padded, used_once)
        self.exclusive = self.size

        # Next come the other trained matrices, and then the trained numbers that are in none.
        self._place_matrices(shared, is_trained)
        #: The address of each parameter. Even one that the graph does not use gets one.
        self.trained = np.where(trained >= 0, self.address[trained], -1)
        self.trained[self.trained < 0] = self._take(int((self.trained < 0).sum()))
        self.address[trained[trained >= 0]] = self.trained[trained >= 0]
        self.trained_size = self.size

        # Last comes all that is not trained.
        self._place_matrices(shared, np.ones_like(is_trained))
        for matrix, stride in shared:
            if _key(matrix, stride) not in self._blocks:
                self.copies.append((self._block(matrix, stride).ravel(), matrix.weights.ravel()))
        rest = np.flatnonzero((graph.level < PER_EXAMPLE) & (self.address < 0))
        self.address[rest] = self._take(len(rest))
        #: The address of each weight of each matrix, or None if they vary.
        self.blocks = [self._blocks.get(_key(*pair)) for pair in zip(matrices, self.strides)]

    def _place_matrices(self, candidates: list[tuple[Matrix, int]], allowed: Mask) -> None:
        """Give a block to each matrix whose weights are all allowed, different and not yet placed."""
        for matrix, stride in candidates:
            weights = matrix.weights
            is_free = (allowed[weights] & (self.address[weights] < 0)).all()
            repeats = np.bincount(weights.ravel() - weights.min())
            if is_free and repeats.max() == 1:
                self.address[weights] = self._block(matrix, stride)

    def _take(self, count: int) -> Ids:
        """Return this many new addresses, starting at a vector's boundary."""
        start = self.size
        self.size += whole_vectors(count)
        return np.arange(start, start + count)

    def _block(self, matrix: Matrix, stride: int) -> Ids:
        height, depth = matrix.weights.shape
        block = self._take(height * stride).reshape(height, stride)[:, :depth]
        self._blocks[_key(matrix, stride)] = block
        return block
