"""A batch: separate runs of one model, which meet only by being added up. A picture keeps one of them.

Nothing marks an example in a graph. We find the examples as the groups of nodes that use the same neurons
or modules and do not feed one another. drawing.py calls `fold_batch` when a graph is too large to draw.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from autograd import ops
from autograd.engine import Value
from autograd.graphs.traversal import computed_from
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
    total = _follow_examples(order, owner) if owner else None
    if total is None:
        return None
    sums = [node for node in order if owner.get(node) == _SEVERAL and node.age <= total.age]
    if not all(map(_is_linear, sums)):
        return None
    if example is None and _are_alike(owner):  # One model run twice on the same numbers is no batch.
        return None
    terms = list(dict.fromkeys(x for node in sums for x in node.inputs if owner.get(x) != _SEVERAL))
    size = max(owner.values()) + 1
    why = ""
    if example is None:
        example, why = _example_to_keep(order, {x: owner[x] for x in terms if x in owner}, wanted, grad)
    if not -size <= example < size:
        raise ValueError(f"This batch has {size} examples, counted from 0, but got example={example}.")
    example %= size

    kept = [term for term in terms if owner.get(term) == example]
    kept = [term.inputs[0] if _starts_a_sum(term) else term for term in kept]
    kept += [term for term in terms if term not in owner]  # such as a regulariser
    shown = {order[-1]}
    for node in reversed(order):
        if node in shown:
            shown.update(kept if node is total else node.inputs)
    is_weighted = any(node.op not in (ops.add, ops.total) for node in sums)
    return Batch(size, example, total, is_weighted, kept, [node for node in order if node in shown], why)


def _follow_examples(order: Sequence[Value], owner: dict[Value, int]) -> Value | None:
    """Add to `owner` the nodes that follow the model. Return the last at which examples meet, if any."""
    total = None
    for node in order:
        if node in owner:
            continue
        examples = [owner[x] for x in node.inputs if x in owner]
        if examples:
            owner[node] = examples[0] if len(set(examples)) == 1 else _SEVERAL
            if owner[node] == _SEVERAL and len(examples) > 1:
                total = node
    return total


def _example_to_keep(
    order: Sequence[Value],
    terms: Mapping[Value, int],
    wanted: Value | None,
    grad: Callable[[Value], float] | None,
) -> tuple[int, str]:
    """Return the example that `wanted` feeds, or else the one that went wrong and why, or else the first."""
    why = ""
    if wanted is None:
        wanted, why = _culprit(order, list(terms), grad)
    if wanted is not None:
        affected = computed_from(wanted, order)
        for term, example in terms.items():
            if term in affected:
                return example, why
    return 0, ""


def _examples(order: Sequence[Value], uses: Sequence[PartUse]) -> dict[Value, int]:
    """Return the number of the example for each node of a model that ran several times apart."""
    count = Counter(part for part, _ in uses)
    uses = [use for use in uses if count[use[0]] > 1]
    runs = _Groups()  # nodes of the model that feed one another
    for _, outputs in uses:
        runs.join(outputs)
    inside = set(ancestors(node for _, outputs in uses for node in outputs))
    for node in order:
        if node in inside:
            fed = [x for x in node.inputs if x in runs]
            if fed:
                runs.join([*fed, node])
    models = _Groups()  # runs that use the same parts
    for part, outputs in uses:
        models.join([(part,), runs.find(outputs[0])])  # The tuple keeps a part distinct from any node.
    # A lone layer's outputs do not feed one another, so each counts as a model.
    numbers: dict[Hashable, dict[Hashable, int]] = {}  # for each model, the number of each of its runs
    owner = {}
    for node in order:
        if node in runs:
            run = runs.find(node)
            of_model = numbers.setdefault(models.find(run), {})
            owner[node] = of_model.setdefault(run, len(of_model))
    run_counts = set(map(len, numbers.values()))
    return owner if len(run_counts) == 1 else {}  # In a batch, every model runs once for each example.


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
    cause = cause_in_pass(order[-1], leaves, order, grad or (lambda node: 0.0))
    if cause:
        return cause.node, "The NaN starts in it."
    return next((term for term in terms if math.isinf(term.data)), None), "It gives an infinity."


def _starts_a_sum(node: Value) -> bool:
    """Say whether it adds a term to the plain 0 that `sum` starts from."""
    return node.op is ops.add and type(node.operands[0]) is float and node.operands[0] == 0


def _is_linear(node: Value) -> bool:
    """Say whether a node only adds its inputs, or scales one by a plain number."""
    if node.op is ops.multiply:
        return len(node.inputs) == 1
    if node.op is ops.divide:
        return len(node.inputs) == 1 and node.operands[0] is node.inputs[0]
    return node.op in (ops.add, ops.total, ops.negative)
