"""A graph as lists of NumPy steps, from the same passes that the kernels' programs come from.

A node that is the same for all examples is one number, computed once. Any other is a row, with a column
for each example in a block. Nodes of one level and one kind make one step of steps.py.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from autograd.compiler.arrays import steps
from autograd.compiler.arrays.forms import stream_draws
from autograd.compiler.arrays.steps import UNREACHED, ArrayStep, BlockMemory, index_for
from autograd.compiler.machine import KERNEL_OPS
from autograd.compiler.passes.graph import PICKED, Graph, Ids, Mask
from autograd.compiler.passes.matrices import find_matrices
from autograd.compiler.passes.steps import all_edges
from autograd.compiler.passes.sums import form_sums
from autograd.compiler.runtime.program import Floats
from autograd.training.draws import salt

#: A block holds about this many numbers, however long the data is, but at least so many examples.
BLOCK_NUMBERS = 1 << 18
FEWEST_EXAMPLES = 32


def _groups(*keys: Ids | Mask) -> list[Ids]:
    """Return the positions at which all the keys are alike, group by group, each in its first order."""
    order = np.lexsort(keys)
    changes = np.diff(np.stack(keys)[:, order]).any(axis=0)
    return np.split(order, np.flatnonzero(changes) + 1) if len(order) else []


def _columns(targets: Ids, *keys: Ids | Mask) -> Iterator[Ids]:
    """Yield 2-D arrays of positions, so that sums with equally many terms can be taken in one step.

    A column holds all of one target's positions within one of the `_groups`. For the targets
    [7, 7, 8, 8, 9] in one group, the arrays are [[4]] and [[0, 2], [1, 3]].
    """
    for group in _groups(*keys):
        by_target = group[np.argsort(targets[group], kind="stable")]
        _, starts, counts = np.unique(targets[by_target], return_index=True, return_counts=True)
        for count in np.unique(counts):
            yield by_target[np.add.outer(np.arange(count), starts[counts == count])]


class _Addresses:
    """Gives each node an address when it is first asked for, so that most steps get consecutive ones."""

    def __init__(self, nodes: int) -> None:
        self.given = np.full(nodes, -1)
        self.count = 0

    def __call__(self, nodes: Ids) -> Ids:
        new, firsts = np.unique(nodes[self.given[nodes] < 0], return_index=True)
        self.given[new[np.argsort(firsts)]] = self.count + np.arange(len(new))
        self.count += len(new)
        return self.given[nodes]


class ArrayProgram:
    """A graph laid out for blocks of up to `width` examples. Its last `draws` inputs are random.

    Set the leaves in `numbers`, and `begin`. Then go `forward` on each block. For a gradient, also
    go `backward` on each, `finish`, and read `number_grads`.
    """

    def __init__(self, graph: Graph, draws: int, examples: int) -> None:
        self._graph = graph
        self._salts = np.array([salt(k) for k in range(draws)])
        self._varies = graph.varies()
        self._first_operand = graph.first_operands()
        self._matrices, self._terms = find_matrices(graph, form_sums(graph))
        self._edges = all_edges(graph, self._terms)
        #: The sums that a matrix product begins, so that their other terms are added to it.
        self._is_begun = np.zeros(len(graph.kind), bool)
        number = _Addresses(len(graph.kind))
        row = _Addresses(len(graph.kind))
        self._number = number
        self._row = row

        # Asking for these addresses first puts the inputs, and each part of each matrix, in one piece.
        row(graph.inputs)
        for matrix in self._matrices:
            self._is_begun[matrix.outputs] = True
            row(matrix.outputs)
            number(matrix.weights)
            number(matrix.biases)
        number(np.flatnonzero(~self._varies))
        self._opening, self._closing = self._schedule(~self._varies, number)
        self._forward, self._backward = self._schedule(self._varies, row)
        self._outputs = index_for(row(graph.outputs))
        #: Where each of the graph's leaves is in `numbers`.
        self.leaf_places = number(graph.leaf_ids)

        # A shared number that a step on rows reads is spread over a row, and its gradient is gathered.
        spread = np.flatnonzero(~self._varies & (row.given >= 0))
        gathered = spread[graph.active[spread]]
        self._spread = index_for(row(spread)), index_for(number(spread))
        self._gathered = [index_for(row(gathered)), index_for(number(gathered))] if len(gathered) else None

        largest = max(row.count, len(self._terms.node), len(self._edges))
        self.width = min(examples, max(FEWEST_EXAMPLES, BLOCK_NUMBERS // largest))
        # One more number, which no step uses, is the place of any parameter that the graph does not have.
        self.spare_place = number.count
        size = number.count + 1
        self._flat = np.zeros(size + row.count * self.width)
        self._flat_grads = np.zeros(len(self._flat) if graph.active.any() else 0)
        self.numbers = self._flat[:size]
        self.number_grads = self._flat_grads[:size]
        self.numbers[number(np.array(list(graph.constants)))] = list(graph.constants.values())

    def _schedule(self, wanted: Mask, address: _Addresses) -> tuple[list[ArrayStep], list[ArrayStep]]:
        """Return the forward and the backward steps of the wanted nodes, in the order in which they run."""
        ahead: list[tuple[int, ArrayStep]] = []
        back: list[tuple[int, ArrayStep]] = []
        active = self._graph.active
        for matrix in self._matrices:
            if wanted[matrix.outputs[0]]:
                weights, biases = map(self._number, (matrix.weights, matrix.biases))
                product = steps.Product(address(matrix.outputs), weights, address(matrix.inputs), biases)
                ahead.append((matrix.level, product.forward))
                if active[matrix.weights].any() or active[matrix.biases].any():
                    back.append((matrix.level, product.back_to_weights))
                if active[matrix.inputs].any():
                    back.append((matrix.level, product.back_to_inputs))
        for level, picks, is_active in self._picks(wanted, address):
            ahead.append((level, picks.forward))
            if is_active:
                back.append((level, picks.backward))
        ahead += self._ops(wanted, address)
        ahead += self._sums(wanted, address)
        back += self._chain_rule(wanted, address)
        # The sort is stable, so a matrix comes before the terms that are added to its outputs.
        ahead.sort(key=lambda entry: entry[0])
        back.sort(key=lambda entry: -entry[0])
        return [step for _, step in ahead], [step for _, step in back]

    def _alike(self, wanted: Mask) -> Iterator[tuple[int, Ids, Ids]]:
        """Yield the level, the nodes and their rows of operands, for each group of one kind and level."""
        graph = self._graph
        chosen = np.flatnonzero(wanted)
        for group in _groups(graph.level[chosen], graph.kind[chosen], graph.arity[chosen]):
            nodes = chosen[group]
            places = np.add.outer(self._first_operand[nodes], np.arange(graph.arity[nodes[0]]))
            yield graph.level[nodes[0]], nodes, graph.operands[places]

    def _ops(self, wanted: Mask, address: _Addresses) -> Iterator[tuple[int, ArrayStep]]:
        kind = self._graph.kind
        for level, nodes, operands in self._alike(wanted & (kind < len(KERNEL_OPS))):
            yield level, steps.apply_op(kind[nodes[0]], address(nodes), list(address(operands.T)))

    def _picks(self, wanted: Mask, address: _Addresses) -> Iterator[tuple[int, steps.Picks, bool]]:
        for level, nodes, operands in self._alike(wanted & (self._graph.kind == PICKED)):
            items = operands[:, 2:]  # See passes/lookups.py.
            varies = self._varies[items]
            places = self._number.given[items]
            places[varies] = self._row(items[varies])
            picks = steps.Picks(address(nodes), address(operands[:, 0]), places, varies)
            yield level, picks, bool(self._graph.active[nodes].any())

    def _sums(self, wanted: Mask, address: _Addresses) -> Iterator[tuple[int, ArrayStep]]:
        node, a, b = self._terms.only(wanted[self._terms.node])
        level = self._graph.level[node]
        is_begun = self._is_begun[node]
        for terms in _columns(node, level, is_begun):
            first = terms[0, 0]
            step = steps.sum_products(
                address(node[terms[0]]), address(a[terms]), address(b[terms]), bool(is_begun[first])
            )
            yield level[first], step

    def _chain_rule(self, wanted: Mask, address: _Addresses) -> Iterator[tuple[int, ArrayStep]]:
        node, input, local, instruction = self._edges[wanted[self._edges[:, 0]]].T
        level = self._graph.level[node]
        for edges in _columns(input, level, instruction):
            first = edges[0, 0]
            step = steps.pass_back(
                int(instruction[first]), address(input[edges[0]]), address(node[edges]), address(local[edges])
            )
            yield level[first], step

    def _on_numbers(self, section: list[ArrayStep], is_careful: bool) -> None:
        """Run steps on the shared numbers, which are a block of one example."""
        if section:
            numbers = self.numbers
            grads = self.number_grads
            block = BlockMemory(numbers, grads, numbers[:, None], grads[:, None], is_careful)
            for step in section:
                step(block)

    def begin(self) -> None:
        """Compute what all the examples share, and clear its gradients."""
        self._on_numbers(self._opening, False)
        self.number_grads.fill(UNREACHED)

    def block(self, width: int, is_careful: bool = False) -> BlockMemory:
        """Return the memory for this many examples."""
        start = len(self.numbers)
        stop = start + self._row.count * width
        flat = self._flat[:stop]
        grads = self._flat_grads[:stop]
        rows = flat[start:].reshape(-1, width)
        return BlockMemory(flat, grads, rows, grads[start:].reshape(-1, width), is_careful)

    def forward(self, block: BlockMemory, x: Floats, y: Floats, key: float, runs: Floats) -> Floats:
        """Return a row for each output. Example i's draws are those of `Stream(key, runs[i])`."""
        rows = block.rows
        inputs = len(self._graph.inputs)
        columns = inputs - len(self._salts)
        if x.shape[1] + y.shape[1] != columns:
            raise ValueError(f"This was compiled for {columns} columns but got {x.shape[1] + y.shape[1]}.")
        rows[: x.shape[1]] = x.T
        if y.size:
            rows[x.shape[1] : columns] = y.T
        if columns < inputs:
            rows[columns:inputs] = stream_draws(key, runs, self._salts)
        spread_rows, spread_numbers = self._spread
        rows[spread_rows] = self.numbers[spread_numbers, None]
        for step in self._forward:
            step(block)
        return rows[self._outputs]

    def backward(self, block: BlockMemory, seed: float) -> None:
        """Add the gradient of `seed` times the sum of this block's outputs to the shared numbers'."""
        block.grads.fill(UNREACHED)
        block.grads[self._outputs] = seed
        for step in self._backward:
            step(block)
        if self._gathered:
            rows, numbers = self._gathered
            self.number_grads[numbers] += np.add.reduce(block.grads[rows], 1, initial=UNREACHED)

    def finish(self, is_careful: bool) -> None:
        """Pass the shared numbers' gradients back to the leaves."""
        self._on_numbers(self._closing, is_careful)
