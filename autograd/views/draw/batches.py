"""A batch: separate runs of one model, which meet only by being added up. A picture keeps one of them."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from autograd import ops
from autograd.engine import Value
from autograd.support.ancestry import ancestors
from autograd.support.nan_causes import cause_in_pass

#: A neuron or a module, and the nodes that one use of it gave.
PartUse = tuple[Hashable, Sequence[Value]]

_SEVERAL = -1  # in place of an example's number


class Batch(NamedTuple):
    """A graph with all its examples but one folded away."""

    size: int
    example: int
    total: Value  # where the examples meet
    is_weighted: bool  # whether some were scaled on the way there
    kept: list[Value]  # what feeds `total`, once the others are gone
    shown: list[Value]  # the nodes that remain, in order
    why: str  # what is wrong in this example, if that is why it was kept


def fold_batch(
    order: Sequence[Value],
    uses: Sequence[PartUse],
    example: int | None,
    wanted: Value | None,
    grad: Callable[[Value], float] | None,
) -> Batch | None:
    """Keep one example: the one given, or else that of `wanted`, or else the first that went wrong."""
    owner = _examples(order, uses)
    sums = []
    for node in order if owner else ():
        if node not in owner and (fed := [owner[x] for x in node.inputs if x in owner]):
            owner[node] = fed[0] if len(set(fed)) == 1 else _SEVERAL
            if owner[node] == _SEVERAL and len(fed) > 1:
                sums.append(node)
    if not sums:
        return None
    total = sums[-1]
    sums = [node for node in order if owner.get(node) == _SEVERAL and node.age <= total.age]
    if not all(map(_is_linear, sums)) or (example is None and _are_alike(owner)):
        return None
    terms = list(dict.fromkeys(x for node in sums for x in node.inputs if owner.get(x) != _SEVERAL))
    size, why = max(owner.values()) + 1, ""
    if example is None and wanted is None:
        wanted, why = _culprit(order, [term for term in terms if term in owner], grad)
    if example is None:
        after = {wanted}
        after.update(node for node in order if not after.isdisjoint(node.inputs))
        theirs = [owner[term] for term in terms if term in after and term in owner]
        example, why = (theirs[0], why) if theirs else (0, "")
    if not -size <= example < size:
        raise ValueError(f"This batch has {size} examples, counted from 0, but got example={example}.")
    example %= size

    kept = [term for term in terms if owner.get(term) == example]
    kept = [term.inputs[0] if _starts_a_sum(term) else term for term in kept]
    kept += [term for term in terms if term not in owner]
    shown = {order[-1]}
    for node in reversed(order):
        if node in shown:
            shown.update(kept if node is total else node.inputs)
    is_weighted = any(node.op not in (ops.add, ops.total) for node in sums)
    return Batch(size, example, total, is_weighted, kept, [node for node in order if node in shown], why)


def _examples(order: Sequence[Value], uses: Sequence[PartUse]) -> dict[Value, int]:
    """Return the number of the example for each node of a model that ran several times apart."""
    count = Counter(part for part, _ in uses)
    uses = [use for use in uses if count[use[0]] > 1]
    runs = _Groups()  # nodes of the model that feed one another
    for _, outputs in uses:
        runs.join(outputs)
    inside = set(ancestors(list(runs)))
    for node in order:
        if node in inside and (fed := [x for x in node.inputs if x in runs]):
            runs.join([*fed, node])
    models = _Groups()  # runs that use the same parts
    for part, outputs in uses:
        models.join([(part,), runs.find(outputs[0])])
    # A lone layer's outputs do not feed one another, so each counts as a model.
    numbers: dict[Hashable, dict[Hashable, int]] = {}
    owner = {}
    for node in filter(runs.__contains__, order):
        theirs = numbers.setdefault(models.find(run := runs.find(node)), {})
        owner[node] = theirs.setdefault(run, len(theirs))
    return owner if len(set(map(len, numbers.values()))) == 1 else {}


def _are_alike(owner: Mapping[Value, int]) -> bool:
    """Say whether every run was given the same numbers throughout."""
    given = defaultdict(set)
    for node, run in owner.items():
        if run != _SEVERAL and not _starts_a_sum(node):
            given[run].add(tuple(node.numbers))
    return all(numbers == given[0] for numbers in given.values())


class _Groups(dict[Hashable, Hashable]):
    """Sets that can be merged. Each member points towards its set's leader."""

    def find(self, member: Hashable) -> Hashable:
        parent = self.setdefault(member, member)
        while parent is not self[parent]:
            grandparent = self[parent]
            self[member] = grandparent  # The next search is then shorter.
            member = grandparent
            parent = self[member]
        return parent

    def join(self, members: Sequence[Hashable]) -> None:
        leader = self.find(members[0])
        for member in members[1:]:
            self[self.find(member)] = leader


def _culprit(
    order: Sequence[Value], terms: Sequence[Value], grad: Callable[[Value], float] | None
) -> tuple[Value | None, str]:
    """Return the node that `backward()` would blame for a NaN, or else the first infinite term, and why."""
    leaves = [node for node in order if node.op is None]
    if cause := cause_in_pass(order[-1], leaves, order, grad or (lambda node: 0.0)):
        return cause.node, "The NaN starts in it."
    return next((term for term in terms if math.isinf(term.data)), None), "It gives an infinity."


def _starts_a_sum(node: Value) -> bool:
    """Say whether it adds a term to the plain 0 that `sum` starts from."""
    return node.op is ops.add and type(node.operands[0]) is float and node.operands[0] == 0


def _is_linear(node: Value) -> bool:
    if node.op is ops.multiply or node.op is ops.divide:
        return len(node.inputs) == 1 and (node.op is ops.multiply or node.operands[0] is node.inputs[0])
    return node.op in (ops.add, ops.total, ops.negative)
