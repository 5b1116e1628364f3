"""From a trace's Values to arrays of node numbers. Constants are folded and repeated work is merged.

The local derivative of each op that is not linear is looked up in the table here. It becomes more
nodes of the same graph, so the kernels need only each op's `forward`.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from math import copysign, nan
from typing import NamedTuple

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

#: What an op is applied to.
Operand = Value | float

#: A node's kind is the place of its op in this list. Or it is an input or leaf, a constant, or a `pick`.
KINDS = [*KERNEL_OPS, *LINEAR]
KIND = {op: kind for kind, op in enumerate(KINDS)}
GIVEN, CONSTANT, PICKED = range(len(KINDS), len(KINDS) + 3)

#: Every graph starts with these four constants. Adding NOTHING, which is −0.0, changes no number.
ZERO, NOTHING, ONE, MINUS_ONE = range(4)
#: The inputs come next.
FIRST_INPUT = 4

#: The level of the inputs. A node below it is the same for every example.
#: Constants have level 0, and leaves level 1.
PER_EXAMPLE = 1 << 30

#: A whole power up to this size is worked out by multiplying.
_LARGEST_MULTIPLIED_POWER = 16

_MULTIPLY = KIND[ops.multiply]
_POWER = KIND[ops.power]
_COPY = KIND[ops.detach]
_UNEQUAL = KIND[ops.unequal]
_COMPARISONS = {KIND[op] for op in (ops.less, ops.at_most, ops.equal, ops.unequal)}
_FIRST_LINEAR = len(KERNEL_OPS)
#: The ops that pass no gradient back.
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

    def varies(self) -> Mask:
        """Mark the nodes that differ from one example to the next."""
        return self.level >= PER_EXAMPLE

    def first_operands(self) -> Ids:
        """Return where each node's part of `operands` starts."""
        return np.cumsum(self.arity) - self.arity

    def is_linear(self) -> Mask:
        """Mark the nodes that only add and multiply."""
        return (self.kind >= _FIRST_LINEAR) & (self.kind < GIVEN)


class _Template(NamedTuple):
    """The small graph that an op's rules made, kept so that it can be numbered again for another node."""

    operands: list[Operand]
    nodes: list[Value]
    results: Sequence[Operand]


class _Nodes(dict[Operand, int]):
    """The number of each Value, and of each constant. It gathers the fields of a Graph, as lists."""

    def __init__(self) -> None:
        super().__init__({1.0: ONE, -1.0: MINUS_ONE})
        self.constants = {ZERO: 0.0, NOTHING: -0.0, ONE: 1.0, MINUS_ONE: -1.0}
        self.kinds = [CONSTANT] * FIRST_INPUT
        self.operands: list[tuple[int, ...]] = [()] * FIRST_INPUT
        self.levels = [0] * FIRST_INPUT
        self.active: set[int] = set()
        self.leaves: list[Value] = []
        #: The node for each kind or op and its operands, so that repeated work is merged.
        self.known: dict[tuple[int | ops.Op | None, tuple[int, ...]], int] = {}
        #: Where each list that is picked from starts in `lookups.descriptions`, and their length so far.
        self.lists: dict[tuple[int, ...], int] = {}
        self.described = 0
        self.templates: dict[Hashable, _Template] = {}
        #: The active nodes that are not linear, whose edges are still to be made.
        self.pending: list[tuple[Value, int]] = []

    def __missing__(self, constant: float) -> int:
        if constant == 0:  # The two zeros are equal as keys, so neither is stored.
            return ZERO if copysign(1, constant) > 0 else NOTHING
        node = self.append(CONSTANT, (), 0)
        self[constant] = node
        self.constants[node] = constant
        return node

    def append(self, kind: int, operands: tuple[int, ...], level: int) -> int:
        self.kinds.append(kind)
        self.operands.append(operands)
        self.levels.append(level)
        return len(self.levels) - 1

    def given(self, values: Sequence[Value], level: int) -> None:
        """Number these inputs or leaves."""
        self.update(zip(values, range(len(self.levels), len(self.levels) + len(values))))
        self.kinds += [GIVEN] * len(values)
        self.operands += [()] * len(values)
        self.levels += [level] * len(values)

    def computed(self, kind: int, operands: tuple[int, ...]) -> int:
        """Return the node for this op on these operands, which is new only if there is none yet."""
        key = kind, operands
        node = self.known.get(key)
        if node is None:
            level = max(map(self.levels.__getitem__, operands)) + 1
            node = self.append(kind, operands, level)
            self.known[key] = node
        return node

    def collect(self, roots: Sequence[Operand], since: float) -> list[Value]:
        """Number the new leaves behind the roots, and return the nodes between that have no number yet."""
        order = topological_order(one_root(roots), since)[:-1]  # The last is the root that joins them.
        leaves = [node for node in order if (node.op is None or node.age < since) and node not in self]
        self.given(leaves, 1)
        self.leaves += leaves
        return [node for node in order if node not in self]

    def number(self, nodes: list[Value], differentiate: bool) -> None:
        """Give each node a number. This loop is most of the time that compiling takes."""
        # That is why these are looked up once, and why `append` and `computed` are written out below.
        levels = self.levels
        active = self.active
        known = self.known
        lookup = self.__getitem__
        add_kind = self.kinds.append
        add_operands = self.operands.append
        add_level = levels.append
        for node in nodes:
            kind = KIND.get(node.op)
            operands: tuple[int, ...]
            given = node.operands
            if len(given) == 2:
                a = lookup(given[0])
                b = lookup(given[1])
                operands = a, b
                level = levels[a] if levels[a] > levels[b] else levels[b]
                if kind == _POWER and self.constants.get(b) == 2:  # a² is a·a.
                    kind = _MULTIPLY
                    operands = (a, a)
                elif kind == _MULTIPLY and ONE in operands:  # 1·x is x.
                    self[node] = b if a == ONE else a
                    continue
                elif kind == _UNEQUAL and b == ZERO and self.kinds[a] in _COMPARISONS:
                    self[node] = a  # A comparison is 1 or 0 already.
                    continue
            else:
                operands = tuple(map(lookup, given))
                level = max(map(levels.__getitem__, operands), default=0)
            if level == 0:  # Every operand is a constant, so the traced result is one too.
                self[node] = self[node._data]
                continue

            if node.op is picked:
                self[node] = self.pick(operands[0], operands[1:], differentiate)
                continue
            if kind is None or kind == _POWER:
                number = self.expanded(node, operands, differentiate)
            else:
                number = known.setdefault((kind, operands), len(levels))
                if number == len(levels):  # It is new.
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
        items = (*items, self[nan])  # A bad index takes this last item.
        if items not in self.lists:
            self.lists[items] = self.described
            self.described += 2 + 2 * len(items)  # a header of two, and two addresses for each item
        place = self.lists[items]
        node = self.computed(PICKED, (index, self[float(place)], *items))
        if differentiate and not self.active.isdisjoint(items):
            self.active.add(node)
        return node

    def expanded(self, node: Value, operands: tuple[int, ...], differentiate: bool) -> int:
        """Write out an op that has no kernel, or a slow one, in ops that do.

        Its gradient must come from its own partials, and not from those ops'. So to `differentiate` it,
        we end with a `detach`, which copies the result, and give that node the op's edges.
        """
        key = node.op, operands
        if key not in self.known:
            if node.op is ops.power:
                exponent = self.constants.get(operands[1], nan)
                if not (exponent.is_integer() and abs(exponent) <= _LARGEST_MULTIPLIED_POWER):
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
        """Return the node of a power, made by repeated squaring."""
        if exponent < 0:
            reciprocal = self.computed(KIND[ops.divide], (ONE, base))
            return self.whole_power(reciprocal, -exponent)
        if exponent < 2:
            return base if exponent else ONE
        half = self.whole_power(base, exponent // 2)
        square = self.computed(_MULTIPLY, (half, half))
        return self.computed(_MULTIPLY, (square, base)) if exponent % 2 else square

    def by_the_table(self, node: Value, wanted: tuple[int, ...] | None) -> list[int]:
        """Number the nodes that an op's own rules make: its `forward`, or the partials that are wanted.

        Running the rules is slow, so it is done once for each pattern of operands, on fresh Values.
        """
        op = node.op
        assert op is not None
        if wanted is not None and op in SLOPES:
            inputs = tuple(self[x] for x in node.operands)
            return [self.computed(KIND[SLOPES[op][i]], inputs) for i in wanted]
        given = node.operands if wanted is None else (*node.operands, node)
        numbers = [self[x] for x in given]

        # Two nodes share a template if their operands repeat in the same way and have the same constants.
        first_place: dict[Value, int] = {}
        pattern: list[Hashable] = []
        for place, (x, number) in enumerate(zip(given, numbers)):
            if isinstance(x, Value):
                constant = number if self.levels[number] == 0 else None
                pattern.append((first_place.setdefault(x, place), constant))
            else:
                pattern.append(number)
        key = (op, wanted, *pattern)
        if key not in self.templates:
            fresh = {x: Value(x._data) for x in first_place}
            operands = [fresh.get(x, x) for x in given]
            since = now()
            self.update((fresh[x], self[x]) for x in fresh)
            results = _run_rules(op, operands, wanted)
            self.templates[key] = _Template(operands, self.collect(results, since), results)

        # Point the template's operands at this node's, and number its nodes again.
        template = self.templates[key]
        self.update((x, number) for x, number in zip(template.operands, numbers) if isinstance(x, Value))
        self.number(template.nodes, differentiate=False)
        return [self[result] for result in template.results]

    def edges(self, fuse: bool) -> Iterator[tuple[int, int, int, int]]:
        """Yield the edges of the active nodes that are not linear."""
        for node, number in self.pending:
            inputs = [self[x] for x in node.operands]
            if fuse and node.op in FUSED:
                # In place of the local derivative goes what it is worked out from: the result or the input.
                argument = number if FUSED[node.op] == 1 else inputs[0]
                yield number, inputs[0], argument, FUSED_CHAIN[node.op]
                continue
            wanted = tuple([i for i, input in enumerate(inputs) if input in self.active])
            for i, local in zip(wanted, self.by_the_table(node, wanted)):
                if node.op.selects and local in (ZERO, NOTHING):
                    continue  # The op never uses this input.
                may_block = node.op.selects and local not in self.constants
                yield number, inputs[i], local, GATE if may_block else 0


def _run_rules(op: ops.Op, operands: list[Operand], wanted: Sequence[int] | None) -> Sequence[Operand]:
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

    With `fuse`, the cheap ones are not stored, but worked out by a backward instruction for each such op.
    That saves memory, but the backward pass has more kinds of step, and so more runs.
    """
    nodes = _Nodes()
    nodes.given(trace.inputs, PER_EXAMPLE)
    traced = nodes.collect(trace.outputs, trace.since)
    nodes.active.update(nodes[variable] for variable in variables if variable in nodes)
    with trace.watching():
        nodes.number(traced, differentiate=bool(variables))
        edges = [*nodes.edges(fuse)]

    def ids(numbers: Iterable[int]) -> Ids:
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
        inputs=FIRST_INPUT + np.arange(len(trace.inputs)),
        leaves=nodes.leaves,
        leaf_ids=ids(map(nodes.__getitem__, nodes.leaves)),
        outputs=outputs,
        traced=len(traced),
    )
