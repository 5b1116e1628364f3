"""Whole numbers as inputs. A program holds them as floats, which neither wrap round nor grow without end."""

from __future__ import annotations

from math import nan
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.tracing import Condition
from autograd.engine import Value

#: Below this, a float holds every whole number.
EXACT = 2**53

Limits = tuple[int, int]
_WIDE, _BOOL = (1 - EXACT, EXACT - 1), (0, 1)

#: The ops that give a whole number of whole numbers, in Python or in NumPy.
_CLOSED = {ops.add, ops.subtract, ops.multiply, ops.power, ops.negative, ops.absolute}
_CLOSED |= {ops.maximum, ops.minimum, ops.clip}


def limits_of(kind: Any) -> Limits:
    """Return the range within which arithmetic on this type is the same as on floats."""
    if kind is np.bool_:
        return _BOOL
    if not issubclass(kind, np.integer):
        return _WIDE
    return max(int(np.iinfo(kind).min), _WIDE[0]), min(int(np.iinfo(kind).max), _WIDE[1])


def guard_overflow(trace: Any, inputs: dict[int, Limits]) -> None:
    """Leave a call to the code itself if a whole number that it computes would pass its type's limits."""
    limits = {trace.inputs[i]: pair for i, pair in inputs.items()}
    large = [x for x, (_, high) in limits.items() if high == _WIDE[1]]  # These may have been rounded.
    computed, floats = [], set(trace.with_floats)
    for node in trace.stand_ins:
        if type(node) is Condition:
            limits[node] = _BOOL
        elif node.op in _CLOSED and node not in floats:
            found: list[Any] = [
                limits.get(x) if isinstance(x, Value) else _WIDE if x.is_integer() else None
                for x in node.operands
            ]
            if None not in found:
                # A bool takes the other operand's type. Python's own, as from a comparison, add up as ints.
                are_conditions = all(type(x) is Condition for x in node.operands)
                lows, highs = zip(*[x for x in found if x != _BOOL] or [_WIDE if are_conditions else _BOOL])
                limits[node] = max(lows), min(highs)
                computed.append(node)
    beyond = [ops.less(limits[x][1], x) + ops.less(x, limits[x][0]) for x in computed]
    if large:
        beyond.append(ops.at_most(EXACT**2, ops.dot(*large, *large, 0.0)))
    if beyond:
        trace.must_be_a_number(ops.where(ops.total(*beyond), nan, 0.0))
