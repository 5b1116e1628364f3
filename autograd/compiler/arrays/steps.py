"""The steps of a NumPy program. Each does like work on many nodes at once, for a block of examples.

program.py chooses the nodes. A step is given their addresses, and returns a function of a `BlockMemory`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from autograd.compiler.arrays.forms import FORMS
from autograd.compiler.machine import FUSED_CHAIN, GATE
from autograd.compiler.passes.graph import Ids, Mask
from autograd.compiler.runtime.program import Floats

#: The gradient of a node that nothing has reached, as in the kernels. Adding it changes no number.
UNREACHED = -0.0

_FUSED_OPS = {instruction: op for op, instruction in FUSED_CHAIN.items()}


class BlockMemory(NamedTuple):
    """The memory for a block of examples. The rows are views of the end of the flat arrays."""

    flat: Floats  # one number for each node that all examples share, and then the rows
    flat_grads: Floats
    rows: Floats  # a row for each node, and a column for each example
    grads: Floats
    is_careful: bool  # whether to pass over blocked edges, which matters only where a number is not finite


ArrayStep = Callable[[BlockMemory], None]


def index_for(addresses: Ids) -> slice | Ids:
    """Return a flat index for these addresses: a slice if they are consecutive, as that copies nothing."""
    flat = addresses.ravel()
    if len(flat) and (np.diff(flat) == 1).all():
        return slice(int(flat[0]), int(flat[-1]) + 1)
    return flat.astype(np.intp)  # In a browser this is 32 bits, and NumPy would convert at every use.


def _adder(addresses: Ids) -> Callable[[Floats, Floats], None]:
    """Return a function that adds amounts to an array at these addresses, which may repeat."""
    index = index_for(addresses)

    def add(array: Floats, amounts: Floats) -> None:
        array[index] += amounts

    def add_with_repeats(array: Floats, amounts: Floats) -> None:
        np.add.at(array, addresses.ravel(), amounts)

    return add if len(np.unique(addresses)) == addresses.size else add_with_repeats


def _totals(parts: Floats, count: int) -> Floats:
    """Add up `count` equal stretches of rows."""
    if count == 1:
        return parts
    totals: Floats = np.add.reduce(parts.reshape(count, -1, parts.shape[1]), initial=UNREACHED)
    return totals


def apply_op(kind: int, nodes: Ids, operands: list[Ids]) -> ArrayStep:
    """node = op(operands)"""
    form = FORMS[kind]
    out = index_for(nodes)
    indexes = [index_for(operand) for operand in operands]

    def step(block: BlockMemory) -> None:
        rows = block.rows
        rows[out] = form(*[rows[index] for index in indexes])

    return step


def sum_products(nodes: Ids, a: Ids, b: Ids, is_begun: bool) -> ArrayStep:
    """node = Σ a·b, down a column of a and b. A sum that a matrix has begun is added to."""
    out, left, right = map(index_for, (nodes, a, b))
    count = len(a)

    def step(block: BlockMemory) -> None:
        rows = block.rows
        totals = _totals(rows[left] * rows[right], count)
        if is_begun:
            rows[out] += totals
        else:
            rows[out] = totals

    return step


def pass_back(instruction: int, inputs: Ids, nodes: Ids, locals: Ids) -> ArrayStep:
    """input.grad += Σ node.grad · local, down a column of edges. The instruction is that of `Graph.edges`."""
    targets, sources, slopes = map(index_for, (inputs, nodes, locals))
    count = len(nodes)
    fused = _FUSED_OPS.get(instruction)
    selects = fused.selects if fused else instruction == GATE

    def step(block: BlockMemory) -> None:
        upstream = block.grads[sources]
        local = block.rows[slopes]
        if fused:  # What is stored is the one argument that the op's partial reads.
            local = fused.partials[0](local, local)
        flow = upstream * local
        if block.is_careful:
            flow += 0.0  # A true contribution of −0 must not look unreached.
            flow[(upstream == 0) & np.signbit(upstream)] = UNREACHED
            if selects:
                flow[local == 0] = UNREACHED
        block.grads[targets] += _totals(flow, count)

    return step


class Product:
    """outputs = weights · inputs + biases. The inputs and outputs are rows, and the others are shared."""

    def __init__(self, outputs: Ids, weights: Ids, inputs: Ids, biases: Ids) -> None:
        self._shape = weights.shape
        self._outputs = index_for(outputs)
        self._weights = index_for(weights)
        self._inputs = index_for(inputs)
        self._biases = index_for(biases)
        self._add_to_weights = _adder(weights)
        self._add_to_inputs = _adder(inputs)
        self._add_to_biases = _adder(biases)

    def forward(self, block: BlockMemory) -> None:
        weights = block.flat[self._weights].reshape(self._shape)
        sums = weights.dot(block.rows[self._inputs])
        sums += block.flat[self._biases, None]
        block.rows[self._outputs] = sums

    def back_to_weights(self, block: BlockMemory) -> None:
        upstream = block.grads[self._outputs]
        self._add_to_weights(block.flat_grads, upstream.dot(block.rows[self._inputs].T).ravel())
        self._add_to_biases(block.flat_grads, np.add.reduce(upstream, 1))

    def back_to_inputs(self, block: BlockMemory) -> None:
        weights = block.flat[self._weights].reshape(self._shape)
        flow = weights.T.dot(block.grads[self._outputs])
        if block.is_careful:
            flow += 0.0  # A matrix blocks nothing, so its inputs count as reached.
        self._add_to_inputs(block.grads, flow)


class Picks:
    """node = items[index], for lists of one length. A bad index takes its list's last item, which is NaN.

    An item that `varies` is addressed by its row, and any other by its place among the shared numbers.
    """

    def __init__(self, nodes: Ids, indexes: Ids, items: Ids, varies: Mask) -> None:
        self._nodes = index_for(nodes)
        self._indexes = index_for(indexes)
        self._items = items
        self._varies = varies

    def _places(self, block: BlockMemory) -> Ids:
        """Return where in the flat arrays each example's chosen items are."""
        index = block.rows[self._indexes]
        lists, length = self._items.shape
        is_good = (index >= 0) & (index < length) & (index == np.floor(index))
        chosen = np.arange(lists)[:, None], np.where(is_good, index, length - 1).astype(int)
        items = self._items[chosen]
        width = index.shape[1]
        first_row = len(block.flat) - block.rows.size
        places: Ids = np.where(self._varies[chosen], first_row + items * width + np.arange(width), items)
        return places

    def forward(self, block: BlockMemory) -> None:
        block.rows[self._nodes] = block.flat[self._places(block)]

    def backward(self, block: BlockMemory) -> None:
        np.add.at(block.flat_grads, self._places(block).ravel(), block.grads[self._nodes].flatten())
