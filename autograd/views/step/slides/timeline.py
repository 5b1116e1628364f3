"""A recorded pass cut into slides, as record.js cuts it into a page's frames.

The first slide shows the leaves. Then come the forward pass, the turn at which the root's gradient is
set to 1, the backward pass, and a last slide with the leaves' gradients.
"""

from __future__ import annotations

from typing import NamedTuple

from autograd.engine import Value
from autograd.views.record import Edge, Record
from autograd.views.step.grouping import Group, group_nodes


class Slide(NamedTuple):
    """One slide's work: a group's nodes going forward, or some of their edges going back."""

    group: Group
    edges: list[Edge]


def count_slides(record: Record, by: str) -> int:
    """Return how many slides a pass has, with its start, its turn and its end."""
    forward = len(group_nodes(record.order, by))
    backward = len(record.steps) if by == "edge" else forward
    return forward + backward + 3


class Timeline:
    """The slides in order, and the one on which each number is first known."""

    def __init__(self, record: Record, by: str) -> None:
        groups = group_nodes(record.order, by)
        #: The slide on which the backward pass starts.
        self.turn = len(groups) + 1
        #: For each inner node, the slide that computes it.
        self.computed_on = {node: k for k, group in enumerate(groups, 1) for node in group.nodes}
        forward = [Slide(group, []) for group in groups]
        for edge in record.edges():
            forward[self.computed_on[edge.step.node] - 1].edges.append(edge)
        if by == "edge":
            backward = [Slide(Group([edge.step.node]), [edge]) for edge in record.edges()]
        else:
            backward = forward[::-1]
        idle = Slide(Group([]), [])
        self.slides = [idle, *forward, Slide(Group([record.root]), []), *backward, idle]
        # For each node, the slides that add to its gradient, and what that then is.
        self._arrivals: dict[Value, dict[int, float]] = {record.root: {self.turn: 1.0}}
        for k, slide in enumerate(backward, self.turn + 1):
            for step, _ in slide.edges:
                self._arrivals.setdefault(step.input, {})[k] = step.after

    def complete(self, node: Value) -> int:
        """Return the slide on which a node's gradient is complete."""
        return max(self._arrivals[node])

    def gradient(self, node: Value, now: int) -> float | None:
        """Return a node's gradient so far, or None if nothing has reached it."""
        return next((grad for k, grad in reversed(self._arrivals[node].items()) if k <= now), None)
