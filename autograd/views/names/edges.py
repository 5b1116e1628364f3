"""Telling one edge's own derivative from the whole derivative, where the two differ.

In f = x·y + x, the whole ∂f/∂x is y + 1, while the edge from x straight into the sum has the derivative 1.
So that edge is written ∂f/∂x (direct). An edge that is the only way from its input to its node needs no
note, and the lectures' ∂E/∂a · ∂a/∂z · ∂z/∂w has none. Every view gets its notes here, through `Names`.

>>> from autograd import topological_order
>>> x = Value(3.0)
>>> square = x * x
>>> f = square + x
>>> notes = EdgeNotes(topological_order(f))
>>> notes.note(f, square), notes.note(f, x), notes.note(square, x, 0), notes.note(square, x, 1)
('', 'direct', 'left use', 'right use')
"""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable

from autograd.engine import Value


class EdgeNotes:
    """The notes for one graph's edges. A node's are worked out when one of them is first asked for."""

    def __init__(self, nodes: Iterable[Value]) -> None:
        #: For each node, the age of the oldest node that uses it. An age counts up as nodes are made.
        self._first_use: dict[Value, float] = {}
        for node in sorted(nodes, key=lambda node: node.age):
            for input in node.inputs:
                self._first_use.setdefault(input, node.age)
        self._noted: dict[Value, dict[Value, list[int]]] = {}

    def note(self, node: Value, input: Value, position: int | None = None) -> str:
        """Return the words that single out the edge from `input` to `node`, or "" if it is the only way.

        `position` is the input's place among the operands, which tells the two edges of x·x apart.
        """
        if node not in self._noted:
            self._noted[node] = self._inputs_with_several_ways(node)
        positions = self._noted[node].get(input)
        if positions is None:
            return ""
        if len(positions) == 1:
            return "direct"
        if position is None:
            return "one use"
        if len(node.operands) == 2:
            return "left use" if position == 0 else "right use"
        return f"direct use {bisect_left(positions, position) + 1}"

    def _inputs_with_several_ways(self, node: Value) -> dict[Value, list[int]]:
        """Return each input that reaches the node in more than one way, with its places as an operand."""
        positions: dict[Value, list[int]] = {}
        for position, operand in enumerate(node.operands):
            if isinstance(operand, Value):
                positions.setdefault(operand, []).append(position)
        indirect = self._indirect_inputs(node)
        return {x: places for x, places in positions.items() if len(places) > 1 or x in indirect}

    def _indirect_inputs(self, node: Value) -> set[Value]:
        """Return the inputs from which another of the node's inputs was computed."""
        # Another way must start at an earlier use. That rules out most inputs, and limits the search.
        candidates = {x for x in node.inputs if self._first_use[x] < node.age}
        oldest = min((self._first_use[x] for x in candidates), default=node.age)
        found: set[Value] = set()
        seen = set(node.inputs)
        queue = deque(seen)
        while queue and len(found) < len(candidates):
            for input in queue.popleft().inputs:
                if input in candidates:
                    found.add(input)
                if input not in seen and input.age >= oldest:
                    seen.add(input)
                    queue.append(input)
        return found
