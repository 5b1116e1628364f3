"""Whole numbers as inputs. A program holds them as floats, which neither wrap round nor grow without end.

NumPy's integers do wrap round, and Python's do grow. So `guard_overflow` adds nodes to a trace that make its
result NaN if a whole number leaves the range in which floats agree. function.py then runs the code itself.
"""

from __future__ import annotations

from math import nan

import numpy as np

from autograd import ops
from autograd.compiler.tracing import Condition, Trace
from autograd.engine import Value

#: Below this, a float holds every whole number.
EXACT = 2**53

Limits = tuple[int, int]
_WIDE = (1 - EXACT, EXACT - 1)
_BOOL = (0, 1)

#: The ops that give a whole number whenever their operands are whole, in Python or in NumPy.
_CLOSED = {ops.add, ops.subtract, ops.multiply, ops.power, ops.negative, ops.absolute}
_CLOSED |= {ops.maximum, ops.minimum, ops.clip}


def limits_of(kind: type) -> Limits:
    """Return the range within which arithmetic on this type is the same as on floats."""
    if kind is np.bool_:
        return _BOOL
    if not issubclass(kind, np.integer):
        return _WIDE
    return max(int(np.iinfo(kind).min), _WIDE[0]), min(int(np.iinfo(kind).max), _WIDE[1])


def _limits_of_result(node: Value, limits: dict[Value, Limits]) -> Limits | None:
    """Return the narrowest limits among the node's operands, or None if one of those is not whole."""
    found = []
    for x in node.operands:
        if isinstance(x, Value):
            if x not in limits:
                return None
            found.append(limits[x])
        elif x.is_integer():
            found.append(_WIDE)
        else:
            return None
    # A bool takes the other operand's type.
    not_bools = [pair for pair in found if pair != _BOOL]
    if not_bools:
        lows, highs = zip(*not_bools)
        return max(lows), min(highs)
    # Python's own bools, as from a comparison, add up as ints. NumPy's stay bools.
    return _WIDE if all(type(x) is Condition for x in node.operands) else _BOOL


def guard_overflow(trace: Trace, inputs: dict[int, Limits]) -> None:
    """Leave a call to the code itself if a whole number that it computes would pass its type's limits."""
    limits = {trace.inputs[i]: pair for i, pair in inputs.items()}
    large = [x for x, (_, high) in limits.items() if high == _WIDE[1]]  # These may have been rounded.
    computed = []
    floats = set(trace.with_floats)
    for node in trace.stand_ins:
        if type(node) is Condition:
            limits[node] = _BOOL
        elif node.op in _CLOSED and node not in floats:
            found = _limits_of_result(node, limits)
            if found is not None:
                limits[node] = found
                computed.append(node)
    beyond = [ops.less(limits[x][1], x) + ops.less(x, limits[x][0]) for x in computed]
    if large:  # One sum of squares tests them all at once.
        beyond.append(ops.at_most(EXACT**2, ops.dot(*large, *large, 0.0)))
    if beyond:
        trace.must_be_a_number(ops.where(ops.total(*beyond), nan, 0.0))
