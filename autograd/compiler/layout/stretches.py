"""Filling vectors when there is no batch: like steps on neighbouring numbers become one step on lanes.

For example, the 16 tanh steps of a layer become one if their inputs lie side by side, and their results too.
The Allocator tries to place numbers so, and the Widener finds where it succeeded. scalar.py uses both,
and so does lanes.py for a batch of one.
"""

from __future__ import annotations

import numpy as np

from autograd.compiler.layout.costs import pitch_for
from autograd.compiler.machine import SPREAD, SUM, VECTOR, WIDE, whole_vectors
from autograd.compiler.passes.graph import Ids
from autograd.compiler.passes.steps import INSTRUCTION, LEVEL, OUT, A, B, C, no_steps
from autograd.compiler.runtime.program import Floats

#: The most lanes in one such step.
WIDEST = 128


def _groups(rows: Ids) -> Ids:
    """Number the groups of steps that are alike. Within one, no step waits for another."""
    kind = rows[:, :OUT]  # the level, turn and instruction
    starts_a_group = np.diff(kind, axis=0, prepend=kind[:1]).any(axis=1)
    return np.cumsum(starts_a_group)


def long_groups(rows: Ids, level: Ids) -> list[Ids]:
    """Return the groups of like steps that could fill a vector, in the order in which they run."""
    group = _groups(rows)
    counts = np.bincount(group)
    chosen = (counts[group] >= VECTOR) & (rows[:, INSTRUCTION] != SUM)
    rows = rows[chosen]
    group = group[chosen]
    # Within a group, bring together the steps that play one part in a formula, by their operands' levels.
    order = np.lexsort((*level[rows[:, A:]].T, group))
    return np.split(rows[order], np.flatnonzero(np.diff(group)) + 1)


def _count_distinct(addresses: Ids) -> int:
    return len(set(addresses.tolist()))


class Allocator:
    """Gives out addresses, each to the first who asks. A node with none has −1."""

    def __init__(self, nodes: int) -> None:
        self.address = np.full(nodes, -1)
        self.size = 0

    def give(self, nodes: Ids) -> None:
        """Put those that have no address yet side by side."""
        new = nodes[self.address[nodes] < 0]
        if len(new):
            _, first_places = np.unique(new, return_index=True)
            new = new[np.sort(first_places)]  # each of them once, in the order given
            start = whole_vectors(self.size) if len(new) >= VECTOR else self.size
            self.size = start + len(new)
            self.address[new] = np.arange(start, self.size)

    def order_results(self, groups: list[Ids]) -> None:
        """Working forward, put each group's results in the order of an operand that has its addresses.

        That operand must differ for most of the steps. One that many of them share says little about order.
        """
        for alike in groups:
            addresses = max(self.address[alike[:, A:]].T, key=_count_distinct)
            if 2 * _count_distinct(addresses) > len(alike):
                self.give(alike[np.argsort(addresses, kind="stable"), OUT])

    def order_operands(self, groups: list[Ids]) -> None:
        """Working back from the last group, put the operands of each in its results' order."""
        for alike in reversed(groups):
            self.give(alike[:, OUT])
            for operands in alike[np.argsort(self.address[alike[:, OUT]]), A:].T:
                self.give(operands)


class Widener:
    """Turns each stretch of steps whose addresses count up by one, or stay put, into steps on lanes.

    An operand that stays put is spread over a row past `size`, which grows. A constant's is filled once.
    """

    def __init__(self, size: int, constants: Ids) -> None:
        self.size = whole_vectors(size)
        self._constants = set(constants.tolist())
        self._rows: dict[int, int] = {}

    def fill(self, memory: Floats) -> None:
        """Spread the constants, once they are in memory."""
        for address, row in self._rows.items():
            memory[row : row + WIDEST] = memory[address]

    def __call__(self, rows: Ids) -> Ids:
        """Return steps that do the same as these, which hold addresses."""
        group = _groups(rows)
        rows = rows[np.lexsort((rows[:, OUT], group))]
        moves = np.diff(rows[:, OUT:], axis=0)
        # joined[i] says that step i + 1 carries on the stretch of step i.
        moves_by_0_or_1 = ((moves == 0) | (moves == 1)).all(axis=1)
        joined = (moves[:, 0] == 1) & moves_by_0_or_1 & (np.diff(group) == 0)
        joined &= rows[1:, INSTRUCTION] < SUM  # Only elementwise instructions can be widened.
        repeats = (moves[1:] == moves[:-1]).all(axis=1)
        # A move unlike those on both sides of it lies between two stretches, and belongs to neither.
        joined &= np.append(repeats, False) | np.append(False, repeats)
        # Within a stretch, every move must be the same.
        joined[1:] &= ~joined[:-1] | repeats
        starts = np.flatnonzero(np.append(True, ~joined))
        lengths = np.diff(starts, append=len(rows))
        long = lengths >= VECTOR

        wide = []
        order = []  # for each wide step, twice its group's number, plus 1 unless it is a SPREAD
        left = np.ones(len(rows), bool)  # the steps that stay as they are
        for start, length in zip(starts[long].tolist(), lengths[long].tolist()):
            still = [column for column in (A, B, C) if not moves[start, column - OUT]]
            left[start : start + length] = False
            for first in range(start, start + length, WIDEST):
                row = rows[first].tolist()
                width = WIDE * min(WIDEST, start + length - first)
                for column in still:
                    number = row[column]
                    row[column] = self._row_for(number)
                    if first == start and number not in self._constants:
                        wide.append([row[LEVEL], 0, SPREAD + width, row[column], number, number, number])
                        order.append(2 * group[start])
                row[INSTRUCTION] += width
                wide.append(row)
                order.append(2 * group[start] + 1)
        # In each group, the spreading comes first, then the wide steps, and then the rest.
        rows = np.concatenate([np.array(wide or no_steps()), rows[left]])
        return rows[np.argsort(np.concatenate([order, 2 * group[left] + 1]), kind="stable")]

    def _row_for(self, address: int) -> int:
        """Return the row over which the number at this address is spread."""
        if address not in self._rows:
            self._rows[address] = self.size
            self.size += pitch_for(WIDEST)
        return self._rows[address]
