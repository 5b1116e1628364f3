"""Recognising a batch: a sum of like terms that share their parameters and nothing else."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from autograd import ops
from autograd.engine import Value


class Batch(NamedTuple):
    """A graph with all its examples but one folded away."""

    size: int
    example: int
    total: Value  # where the examples meet
    kept: list[Value]  # what feeds `total`, once the others are gone
    shown: list[Value]  # the nodes that remain, in order


def fold_batch(
    order: Sequence[Value], shared: Sequence[Value], example: int | None, wanted: Value | None
) -> Batch | None:
    """Keep one example: the one given, or else the one that holds `wanted`, or else the first.

    Examples are told by their use of the same leaf of `shared`.
    """
    sums, terms = _sums(order)
    groups = _like_parts(_parts(order, terms), shared) if len(terms) > 1 else []
    if not groups:
        return None
    size = len(groups[0])
    if example is None:
        example = next((k for group in groups for k, part in enumerate(group) if wanted in part), 0)
    if not -size <= example < size:
        raise ValueError(f"This batch has {size} examples, counted from 0, but got example={example}.")
    example %= size

    # Mark the terms that belong to an example, and then the sums over them.
    own = {term for group in groups for term in terms & group[example]}
    other = {term for group in groups for part in group for term in part if term in terms} - own
    for node in sums:
        for marked in (own, other):
            if not marked.isdisjoint(node.inputs):
                marked.add(node)
    total = order[-1]
    while len(inputs := [x for x in total.inputs if x in own or x in other]) == 1:
        total = inputs[0]
    kept, below = [], list(total.inputs)
    for node in below:
        starts_a_sum = node.op is ops.add and type(node.operands[0]) is float and node.operands[0] == 0
        if node not in other and (node in terms or not starts_a_sum):
            kept.append(node)
        elif node not in terms:
            below += node.inputs
    kept = sorted(dict.fromkeys(kept), key=lambda node: node not in own)
    shown = {order[-1]}
    for node in reversed(order):
        if node in shown:
            shown.update(kept if node is total else node.inputs)
    return Batch(size, example, total, kept, [node for node in order if node in shown])


def _sums(order: Sequence[Value]) -> tuple[list[Value], set[Value]]:
    """Return the sums and scalings that lead to the root, in order, and the terms that they add up."""
    if not _is_linear(order[-1]):
        return [], set()
    uses = Counter(chain.from_iterable(node.inputs for node in order))
    sums, terms = [order[-1]], set()
    for node in sums:
        for input in node.inputs:
            if uses[input] == 1 and _is_linear(input):
                sums.append(input)
            elif input.op is not None:
                terms.add(input)
    return sums[::-1], terms


def _is_linear(node: Value) -> bool:
    if node.op is ops.multiply or node.op is ops.divide:
        return len(node.inputs) == 1 and (node.op is ops.multiply or node.operands[0] is node.inputs[0])
    return node.op in (ops.add, ops.total, ops.negative)


def _parts(order: Sequence[Value], terms: Collection[Value]) -> list[set[Value]]:
    """Return the nodes behind the terms, in sets that overlap only in leaves."""
    leader = {term: term for term in terms}

    def find(node: Value) -> Value:
        while leader[node] is not node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    for node in reversed(order):
        if node in leader:
            head = find(node)
            for input in node.inputs:
                if input.op is not None and leader.setdefault(input, head) is not head:
                    leader[find(input)] = head
    parts: dict[Value, set[Value]] = {}
    for node in order:
        if node in leader:
            parts.setdefault(find(node), set()).update((node, *node.inputs))
    return list(parts.values())


def _like_parts(parts: Sequence[set[Value]], shared: Sequence[Value]) -> list[list[set[Value]]]:
    """Group the parts by their most widely shared leaf, and return the groups that look like a batch.

    There is usually one. A single layer with several outputs has one for each output.
    """
    sharing = Counter(chain.from_iterable(parts))
    age = {leaf: k for k, leaf in enumerate(shared)}
    by_leaf: dict[Value, list[set[Value]]] = {}
    for part in parts:
        leaves = (node for node in part if node in age)
        anchor = max(leaves, key=lambda leaf: (sharing[leaf], -age[leaf]), default=None)
        if anchor is not None:
            by_leaf.setdefault(anchor, []).append(part)
    groups = []
    for group in by_leaf.values():
        largest = max(map(len, group))
        if len(alike := [part for part in group if len(part) >= 0.7 * largest]) > 1:
            groups.append(alike)
    groups.sort(key=lambda group: -sum(map(len, group)))
    return [g for g in groups if len(g) == len(groups[0]) and len(g[0]) >= 0.7 * len(groups[0][0])]
