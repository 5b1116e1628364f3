"""From a trace's Values to arrays of node numbers. Constants are folded and repeated work is merged.

The local derivative of each op that is not linear is looked up in the table here. It becomes more
nodes of the same graph, so the kernels need only each op's `forward`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from math import copysign, nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd import ops
from autograd.compiler.machine import FUSED, FUSED_CHAIN, GATE, KERNEL_OPS, LINEAR, SLOPES
from autograd.compiler.tracing import CompileError, Trace
from autograd.engine import Value
from autograd.graphs.bulk import now
from autograd.graphs.traversal import one_root, topological_order
from autograd.lookup import picked
from autograd.support.floats import evaluate

Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]

#: A node's kind is the place of its op in this list, or one of the three below.
KINDS = [*KERNEL_OPS, *LINEAR]
KIND = {op: kind for kind, op in enumerate(KINDS)}
GIVEN, CONSTANT, PICKED = range(len(KINDS), len(KINDS) + 3)

#: Every graph starts with these four constants. Adding NOTHING, which is −0.0, changes no number.
ZERO, NOTHING, ONE, MINUS_ONE = range(4)

#: The level of the inputs. A node below it is the same for every example.
PER_EXAMPLE = 1 << 30

_MULTIPLY, _POWER, _COPY = KIND[ops.multiply], KIND[ops.power], KIND[ops.detach]
_UNEQUAL = KIND[ops.unequal]
_COMPARISONS = {KIND[op] for op in (ops.less, ops.at_most, ops.equal, ops.unequal)}
_FIRST_LINEAR = len(KERNEL_OPS)
_FLAT = {ops.largest, *(op for op in KERNEL_OPS if all(partial is ops.zero for partial in op.partials))}


class Graph(NamedTuple):
    """Nodes, numbered so that each comes after its operands."""

    kind: Ids
    arity: Ids
    operands: Ids  # of all the nodes, one node after another
    level: Ids  # more than that of any operand
    active: Mask  # depends on something that we differentiate by
    edges: Ids  # rows of (node, input, local derivative, its instruction or 0), for active nonlinear nodes
    constants: dict[int, float]
    lists: list[Ids]  # the items that picks choose among, each list ending in a NaN
    inputs: Ids
    leaves: list[Value]  # the other Values that it starts from, such as parameters
    leaf_ids: Ids
    outputs: Ids
    traced: int  # how many ops the trace had


class _Nodes(dict[Any, int]):
    """The number of each Value, and of each constant."""

    def __init__(self) -> None:
        super().__init__({1.0: ONE, -1.0: MINUS_ONE})
        self.constants = {ZERO: 0.0, NOTHING: -0.0, ONE: 1.0, MINUS_ONE: -1.0}
        self.kinds = [CONSTANT] * 4
        self.operands: list[tuple[int, ...]] = [()] * 4
        self.levels = [0] * 4
        self.active: set[int] = set()
        self.known: dict[Any, int] = {}
        self.leaves: list[Value] = []
        self.lists: dict[tuple[int, ...], int] = {}  # where each is described
        self.described = 0
        self.rules: dict[Any, tuple[list[Any], list[Value], Sequence[Any]]] = {}
        self.pending: list[tuple[Value, int]] = []

    def __missing__(self, constant: float) -> int:
        if constant == 0:  # The two zeros are equal as keys, so neither is stored.
            return ZERO if copysign(1, constant) > 0 else NOTHING
        self[constant] = node = self.append(CONSTANT, (), 0)
        self.constants[node] = constant
        return node

    def append(self, kind: int, operands: tuple[int, ...], level: int) -> int:
        self.kinds.append(kind)
        self.operands.append(operands)
        self.levels.append(level)
        return len(self.levels) - 1

    def given(self, values: Sequence[Value], level: int) -> None:
        self.update(zip(values, range(len(self.levels), len(self.levels) + len(values))))
        self.kinds += [GIVEN] * len(values)
        self.operands += [()] * len(values)
        self.levels += [level] * len(values)

    def computed(self, kind: int, operands: tuple[int, ...]) -> int:
        """Return the node for this op on these operands, which is new only if there is none yet."""
        key = kind, operands
        node = self.known.get(key)
        if node is None:
            self.known[key] = node = self.append(
                kind, operands, max(map(self.levels.__getitem__, operands)) + 1
            )
        return node

    def collect(self, roots: Sequence[Any], since: float) -> list[Value]:
        """Number the new leaves behind the roots, and return the nodes between that have no number yet."""
        order = topological_order(one_root(roots), since)[:-1]
        leaves = [node for node in order if (node.op is None or node.age < since) and node not in self]
        self.given(leaves, 1)
        self.leaves += leaves
        return [node for node in order if node not in self]

    def number(self, nodes: list[Value], differentiate: bool) -> None:
        """Give each node a number. This loop is most of the time that compiling takes."""
        levels, active, known, lookup = self.levels, self.active, self.known, self.__getitem__
        add_kind, add_operands, add_level = self.kinds.append, self.operands.append, levels.append
        for node in nodes:
            kind = KIND.get(node.op)
            operands: tuple[int, ...]
            if len(given := node.operands) == 2:
                operands = a, b = lookup(given[0]), lookup(given[1])
                level = levels[a] if levels[a] > levels[b] else levels[b]
                if kind == _POWER and self.constants.get(b) == 2:
                    kind, operands = _MULTIPLY, (a, a)
                elif kind == _MULTIPLY and ONE in operands:
                    self[node] = a + b - ONE
                    continue
                elif kind == _UNEQUAL and b == ZERO and self.kinds[a] in _COMPARISONS:
                    self[node] = a
                    continue
            else:
                operands = tuple(map(lookup, given))
                level = max(map(levels.__getitem__, operands), default=0)
            if not level:
                self[node] = self[node._data]
                continue

            if node.op is picked:
                self[node] = self.pick(operands[0], operands[1:], differentiate)
                continue
            if kind is None or kind == _POWER:
                number = self.expanded(node, operands, differentiate)
            else:
                number = known.setdefault((kind, operands), len(levels))
                if number == len(levels):
                    add_kind(kind)
                    add_operands(operands)
                    add_level(level + 1)
            self[node] = number
            if (
                differentiate
                and number not in active
                and node.op not in _FLAT
                and not active.isdisjoint(operands)
            ):
                active.add(number)
                if kind is None or kind < _FIRST_LINEAR:
                    self.pending.append((node, number))

    def pick(self, index: int, items: tuple[int, ...], differentiate: bool) -> int:
        """Return the node of a pick. It has no edges: see lookups.py."""
        items = (*items, self[nan])
        if (place := self.lists.setdefault(items, self.described)) == self.described:
            self.described += 2 + 2 * len(items)
        node = self.computed(PICKED, (index, self[float(place)], *items))
        if differentiate and not self.active.isdisjoint(items):
            self.active.add(node)
        return node

    def expanded(self, node: Value, operands: tuple[int, ...], differentiate: bool) -> int:
        """Write out an op that has no kernel, or a slow one, in ops that do.

        To `differentiate` it by its own rules, a copy of the result carries its edges.
        """
        key = node.op, operands
        if key not in self.known:
            if node.op is ops.power:
                exponent = self.constants.get(operands[1], 0.5)
                if not (exponent.is_integer() and abs(exponent) <= 16):
                    return self.computed(_POWER, operands)
                value = self.whole_power(operands[0], int(exponent))
            else:
                (value,) = self.by_the_table(node, None)
            if not differentiate:
                return value
            level = max(self.levels[x] for x in (value, *operands)) + 1
            self.known[key] = self.append(_COPY, (value,), level)
        return self.known[key]

    def whole_power(self, base: int, exponent: int) -> int:
        if exponent < 0:
            base, exponent = self.computed(KIND[ops.divide], (ONE, base)), -exponent
        if exponent < 2:
            return base if exponent else ONE
        half = self.whole_power(base, exponent // 2)
        square = self.computed(_MULTIPLY, (half, half))
        return self.computed(_MULTIPLY, (square, base)) if exponent % 2 else square

    def by_the_table(self, node: Any, wanted: tuple[int, ...] | None) -> list[int]:
        """Number the nodes that an op's own rules make: its `forward`, or the partials that are wanted.

        The rules run once for each pattern of constants and repeats, on blanks that stand for the operands.
        """
        if wanted is not None and node.op in SLOPES:
            inputs = tuple(self[x] for x in node.operands)
            return [self.computed(KIND[SLOPES[node.op][i]], inputs) for i in wanted]
        given = node.operands if wanted is None else (*node.operands, node)
        numbers, first = [self[x] for x in given], dict[Value, int]()
        pattern = [
            (first.setdefault(x, i), not self.levels[n] and n + 1) if isinstance(x, Value) else n
            for i, (x, n) in enumerate(zip(given, numbers))
        ]
        if (key := (node.op, wanted, *pattern)) not in self.rules:
            blanks = {x: Value(x._data) for x in first}
            operands, since = [blanks.get(x, x) for x in given], now()
            self.update(zip(blanks.values(), map(self.__getitem__, first)))
            results = _run_rules(node.op, operands, wanted)
            self.rules[key] = operands, self.collect(results, since), results
        operands, nodes, results = self.rules[key]
        self.update((x, n) for x, n in zip(operands, numbers) if isinstance(x, Value))
        self.number(nodes, differentiate=False)
        return [self[result] for result in results]

    def edges(self, fuse: bool) -> Iterator[tuple[int, int, int, int]]:
        """Yield the edges of the active nodes that are not linear."""
        for node, number in self.pending:
            inputs = [self[x] for x in node.operands]
            if fuse and node.op in FUSED:
                yield number, inputs[0], number if FUSED[node.op] else inputs[0], FUSED_CHAIN[node.op]
                continue
            wanted = tuple([i for i, input in enumerate(inputs) if input in self.active])
            for i, local in zip(wanted, self.by_the_table(node, wanted)):
                if not (node.op.selects and local in (ZERO, NOTHING)):
                    yield (
                        number,
                        inputs[i],
                        local,
                        GATE if node.op.selects and local not in self.constants else 0,
                    )


def _run_rules(op: ops.Op, operands: list[Any], wanted: Sequence[int] | None) -> Sequence[Any]:
    """Run an op's `forward` on Values, or else the wanted partials, for which the result comes last."""
    try:
        if wanted is not None:
            return op.locals(operands[:-1], operands[-1], wanted)
        result = evaluate(op.forward, *operands)
        if getattr(result, "op", None) is op:  # NumPy hands a function of the row's name back to the row.
            raise TypeError("It is defined by itself.")
        return [result]
    except Exception as error:  # They ran on plain numbers, so it is the Values that they cannot take.
        raise CompileError(
            f"The op {op.name} cannot be compiled. Write its rules with arithmetic, where and "
            f"autograd's functions, not with if, math or SciPy. ({error})"
        ) from error


def capture(trace: Trace, variables: Collection[Value] = (), fuse: bool = False) -> Graph:
    """Return the trace's graph, with the local derivatives that a gradient by `variables` needs.

    With `fuse`, the cheap ones are left to the backward instructions. That saves memory, at more runs.
    """
    nodes = _Nodes()
    nodes.given(trace.inputs, PER_EXAMPLE)
    traced = nodes.collect(trace.outputs, trace.since)
    nodes.active.update(filter(None, map(nodes.get, variables)))
    with trace.watching():
        nodes.number(traced, differentiate=bool(variables))
        edges = [*nodes.edges(fuse)]

    def ids(numbers: Any) -> Ids:
        return np.fromiter(numbers, np.int64)

    outputs = ids(map(nodes.__getitem__, trace.outputs))
    active = np.zeros(len(nodes.kinds), bool)
    active[ids(nodes.active)] = True
    return Graph(
        kind=ids(nodes.kinds),
        arity=ids(map(len, nodes.operands)),
        operands=ids(chain.from_iterable(nodes.operands)),
        level=ids(nodes.levels),
        active=active,
        edges=ids(chain.from_iterable(edges)).reshape(-1, 4),
        constants=nodes.constants,
        lists=[*map(ids, nodes.lists)],
        inputs=np.arange(4, 4 + len(trace.inputs)),
        leaves=nodes.leaves,
        leaf_ids=ids(map(nodes.__getitem__, nodes.leaves)),
        outputs=outputs,
        traced=len(traced),
    )
