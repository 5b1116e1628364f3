"""A copy of a learner's graph, made of our Values. Their nodes are only read.

Each copy has their number, and the true local derivatives there. One that cannot be known is NaN, so a
backward pass leaves NaN in just those nodes whose gradient depends on it. audit.py reads the copies.
"""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import redirect_stdout
from enum import Enum, auto
from typing import TypeGuard, cast

from autograd import ops
from autograd.engine import Value
from autograd.graphs.traversal import topological_order
from autograd.learners.identifying import Conventions, OpMatch
from autograd.learners.nodes import Node, is_engine, layout_of
from autograd.support.micrograd_ops import ClosureOp


class Reason(Enum):
    """Why the local derivatives of a node are not known."""

    UNKNOWN_OP = auto()  # Its op has a name that we do not know.
    NO_OP_FITS = auto()  # Its op has no name, and none of ours gives its value.
    WRONG_VALUE = auto()  # We know its op, which gives another value from these inputs.
    NO_INPUTS = auto()  # It names an op, but records no input.
    ZERO_PRODUCT = auto()  # It is 0 × w, and w may have changed since.
    ZERO_IN_A_SET = auto()  # It is a sum whose terms are in a set, so a 0 may have been added twice.
    SEVERAL_FIT = auto()  # Several ops, or orders of its inputs, give its value with different slopes.
    AT_A_KINK = auto()  # Their engine took the slope of neither side.


class Mirrored(Value):
    """Our copy of one of their nodes."""

    __slots__ = ()
    original: Node  # their node
    held: float  # the gradient that it holds
    op_name: str  # what their engine calls its op, or ""
    matches: Sequence[OpMatch] = ()  # the ways in which its inputs could give its value
    why_unknown: Reason | None = None  # None if its local derivatives are known


def is_foreign(thing: object) -> TypeGuard[Node]:
    """Say whether this could be a node of an engine other than ours."""
    return not isinstance(thing, Value) and is_engine(type(thing))


class Mirror:
    """The graph behind one of their nodes.

    `find_variables` is given the class of their nodes, and returns the variables that name them.
    `used` are ops that the program is known to use.
    """

    def __init__(
        self, root: Node, find_variables: Callable[[type], Mapping[str, Node]], used: Collection[ops.Op] = ()
    ) -> None:
        try:
            with redirect_stdout(io.StringIO()):  # Their ops may print, and we try a few.
                self.layout = layout_of(root)
                self.conventions = Conventions(self.layout)
        except Exception as error:
            raise TypeError(
                f"Expected a Value, or a node of an engine like micrograd, but a {type(root).__name__} "
                f"is neither: its class must make a node from one number. ({error!r:.200})"
            ) from error
        self._used = used
        self._names: dict[int, str] = {}
        # As for our own Values, a result is `loss` rather than `losses[9]`, and a leaf keeps its first name.
        for name, node in find_variables(self.layout.family).items():
            known = self._names.setdefault(id(node), name)
            if name.isidentifier() and not known.isidentifier() and self.layout.inputs_of(node):
                self._names[id(node)] = name
        self._ranks = {key: rank for rank, key in enumerate(self._names)}  # the order of their variables
        self.root = self._copy_graph(root)
        #: Every copy, each after its inputs.
        self.order = cast(list[Mirrored], topological_order(self.root))
        misfits = [copy for copy in self.order if copy.why_unknown in (Reason.WRONG_VALUE, Reason.NO_OP_FITS)]
        if any(x.op is None for copy in misfits for x in copy.inputs):
            self._distrust_leaves()  # The leaves seem to have changed since the forward pass.

    def holds_a_node(self, copy: Mirrored) -> bool:
        """Say whether their gradient is itself a node, as when a rule forgets `.data`."""
        return isinstance(getattr(copy.original, self.layout.gradient or "", None), self.layout.family)

    def _distrust_leaves(self) -> None:
        """After a weight update 0 × w is still 0, so it does not show that w is what it was."""
        for copy in self.order:
            if copy._data == 0 and len(copy.inputs) == 2 and copy.op in (ops.multiply, ops.divide):
                # Each input's slope comes from the other, so it is unknown if the other is such a leaf.
                slopes = []
                for local, other in zip(copy.given_slopes, reversed(copy.inputs)):
                    may_have_changed = other.op is None and other._data != 0
                    slopes.append(math.nan if may_have_changed else local)
                copy.given_slopes = tuple(slopes)
                copy.why_unknown = Reason.ZERO_PRODUCT if any(map(math.isnan, copy.given_slopes)) else None

    def _copy_graph(self, root: Node) -> Mirrored:
        """Make each node's copy after its inputs', with a stack in place of recursion."""
        copies: dict[int, Mirrored] = {}  # By id, since their == may compare numbers.
        started: dict[int, list[Node]] = {}
        stack = [root]
        while stack:
            node = stack[-1]
            key = id(node)
            if key in copies:
                stack.pop()
            elif key in started:
                copies[key] = self._copy_node(node, [copies[id(x)] for x in started.pop(key)])
            else:
                inputs = self._inputs(node)
                started[key] = inputs
                again = [x for x in inputs if id(x) in started]
                if again:
                    name = self._name(again[0]) or f"the node that holds {self.layout.number_of(again[0]):g}"
                    raise ValueError(
                        f"This graph has a cycle: {name:.60} is computed from itself. "
                        "Each op, even +=, must make a new node and leave its inputs as they are."
                    )
                stack += reversed(inputs)
        return copies[id(root)]

    def _inputs(self, node: Node) -> list[Node]:
        """Return a node's inputs. Those from a set are sorted, so that the picture is the same every time."""
        layout = self.layout
        inputs = layout.inputs_of(node)
        if len(inputs) > 1 and not self.conventions.repeats:
            # Results come before leaves. Then come named nodes in their variables' order, and then by number.
            inputs.sort(
                key=lambda x: (not layout.inputs_of(x), self._ranks.get(id(x), math.inf), layout.number_of(x))
            )
        return inputs

    def _name(self, node: Node) -> str:
        return self.layout.label_of(node) or self._names.get(id(node), "")

    def _copy_node(self, node: Node, inputs: Sequence[Mirrored]) -> Mirrored:
        try:
            copy = Mirrored(self.layout.number_of(node), label=self._name(node))
            copy.held = self.layout.gradient_of(node)
        except (TypeError, ValueError) as error:
            which = self._name(node)[:60] or "a node"
            raise TypeError(
                f"The value and gradient of {which} must each be one real number. ({error})"
            ) from None
        copy.original = node
        copy.op_name = self.layout.op_of(node)
        if inputs:
            self._identify(copy, inputs)
        elif self.conventions.knows(copy.op_name):
            copy.why_unknown = Reason.NO_INPUTS
        return copy

    def _identify(self, copy: Mirrored, inputs: Sequence[Mirrored]) -> None:
        """Give a copy its op, and the local derivatives on which all the matches agree."""
        name = copy.op_name
        places = {x: i for i, x in enumerate(dict.fromkeys(inputs))}
        distinct = list(places)
        matches = self.conventions.matches(
            copy.original, name, [places[x] for x in inputs], [x._data for x in distinct]
        )
        matches = [match for match in matches if match.op in self._used] or matches
        copy.matches = matches
        if not matches:
            if self.conventions.knows(name):
                copy.why_unknown = Reason.WRONG_VALUE
            else:
                copy.why_unknown = Reason.UNKNOWN_OP if name else Reason.NO_OP_FITS
            _link(copy, ClosureOp(name or "op"), distinct, [math.nan] * len(distinct))
            return

        op, sources, numbers = matches[0]
        each_match = [_slopes(match, copy._data, len(distinct)) for match in matches]
        slopes = [self._agreed(candidates) for candidates in zip(*each_match)]
        if op is ops.total and not self.conventions.repeats and 0 in numbers:
            slopes = [slope if x._data else math.nan for x, slope in zip(distinct, slopes)]
            copy.why_unknown = Reason.ZERO_IN_A_SET
        elif len(matches) > 1 and any(map(math.isnan, slopes)):
            copy.why_unknown = Reason.SEVERAL_FIT

        # At z > 0 a leaky relu's slope is known, but its constant is not.
        constants = {match.numbers for match in matches if match.op is op and None in match.sources}
        if copy.why_unknown or len(constants) > 1:
            _link(copy, ClosureOp(name or "op"), distinct, slopes)  # an op with a name and no rule
        else:
            operands = [number if i is None else distinct[i] for i, number in zip(sources, numbers)]
            if op is ops.power and _is_wrapped_number(operands[1], operands[0]):
                operands[1] = numbers[1]
            wanted = [k for k, x in enumerate(operands) if isinstance(x, Value)]
            _link(copy, op, operands, op.locals(numbers, copy._data, wanted))

    def _agreed(self, slopes: Sequence[float]) -> float:
        """Return the slope if all of these are alike, and otherwise NaN."""
        rounding = self.conventions.rounding
        are_alike = all(math.isclose(slope, slopes[0], rel_tol=1e-5, abs_tol=rounding) for slope in slopes)
        return slopes[0] if are_alike else math.nan


def _slopes(match: OpMatch, out: float, count: int) -> list[float]:
    """Return the slope for each input. One that is used twice gets the sum."""
    slopes = [0.0] * count
    edges = {place: i for place, i in enumerate(match.sources) if i is not None}
    for i, local in zip(edges.values(), match.op.locals(match.numbers, out, list(edges))):
        slopes[i] += local
    return slopes


def _is_wrapped_number(exponent: Value | float, base: Value | float) -> bool:
    """Some engines make a node of the 2 in x ** 2, and rightly give it no gradient."""
    if not isinstance(exponent, Mirrored) or exponent.op or exponent.label or exponent is base:
        return False
    # The slope by the exponent has ln(base) in it, so a base of 0 or less gives none to check.
    return isinstance(base, Mirrored) and (exponent.held == 0 or base._data <= 0)


def _link(copy: Mirrored, op: ops.Op, operands: Sequence[Value | float], locals: Sequence[float]) -> None:
    """Make a copy the result of this op, with these local derivatives in place of the op's own rule."""
    copy.op = op
    copy.operands = tuple(operands)
    copy.given_slopes = tuple(locals)
    copy.numbers = tuple([x._data if isinstance(x, Value) else x for x in operands])
