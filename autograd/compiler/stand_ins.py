"""The Values that take the place of plain numbers while tracing.py runs a function.

They do what a float does. Where that would take the number out of the graph, they tell the trace.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from autograd import ops
from autograd.compiler.callers import is_our_frame
from autograd.engine import Value, apply
from autograd.support.base import watcher


def _arithmetic(op: ops.Op, reflected: bool = False) -> Callable[[Value, Value | float], Value]:
    """Return an operator's method. Its result is a stand-in too, if the other operand is a plain number."""
    can_raise = op in (ops.divide, ops.power)

    def method(self: Value, other: Value | float) -> Value:
        node = apply(op, other, self) if reflected else apply(op, self, other)
        kind = type(other)
        is_usual = kind is StandIn or kind is int or kind is float  # This only saves time.
        both_plain = is_usual or (kind is not Value and node is not NotImplemented and is_plain(other))
        if both_plain:
            trace = watcher.get()
            if trace is not None and trace.is_running:
                trace.add_stand_in(node)
                if kind is float:
                    trace.with_floats.append(node)
                if can_raise:
                    trace.note_that_python_could_raise(node)
        return node

    return method


def _converting(convert: Callable[..., Any], action: str) -> Any:
    """Return a method that gives a plain number. The trace allows that only within a printed message."""

    def method(self: StandIn, *args: int | None) -> Any:
        tracer = watcher.get()
        if tracer is not None:
            tracer.let_out(action)
        return convert(self._data, *args)

    return method


def _refused(action: str) -> Callable[..., NoReturn]:
    """Return a method that refuses the trace."""

    def method(self: StandIn, *_: Value | float) -> NoReturn:
        self._uncompilable(action)
        raise TypeError("This Value stands for an input of compiled code.")

    return method


class StandIn(Value):
    """Stands for what would be a plain number: an input, a `.data`, or anything computed from those alone."""

    __slots__ = ()

    __add__ = _arithmetic(ops.add)
    __sub__ = _arithmetic(ops.subtract)
    __mul__ = _arithmetic(ops.multiply)
    __truediv__ = _arithmetic(ops.divide)
    __pow__ = _arithmetic(ops.power)
    __radd__ = _arithmetic(ops.add, reflected=True)
    __rsub__ = _arithmetic(ops.subtract, reflected=True)
    __rmul__ = _arithmetic(ops.multiply, reflected=True)
    __rtruediv__ = _arithmetic(ops.divide, reflected=True)
    __rpow__ = _arithmetic(ops.power, reflected=True)

    def __neg__(self) -> Value:
        return as_stand_in(apply(ops.negative, self))

    def __abs__(self) -> Any:
        return as_stand_in(apply(ops.absolute, self))

    def _unary(self, op: ops.Op) -> Any:
        return apply(op, self)  # Only a Value has such methods, so the result is no plain number.

    def _apply(self, op: ops.Op, operands: Sequence[Value | float]) -> Value:
        node = apply(op, *operands)
        return as_stand_in(node) if node is not NotImplemented and all(map(is_plain, operands)) else node

    def __hash__(self) -> int:
        if not is_our_frame(sys._getframe(1)):
            self._uncompilable("looks up an input in a set or a dict")
        return object.__hash__(self)

    def __repr__(self) -> str:
        tracer = watcher.get()
        if tracer is not None and not is_our_frame(sys._getframe(1)):
            tracer.let_out("turns an input into text")
        return f"<{self._data!r}>"

    __float__ = _converting(float, "uses an input or a .data as a plain number")
    __floor__ = _converting(math.floor, "rounds an input, to use it as a plain number")
    __ceil__ = _converting(math.ceil, "rounds an input, to use it as a plain number")
    __round__ = _converting(round, "rounds an input, to use it as a plain number")
    __trunc__ = _converting(math.trunc, "rounds an input, to use it as a plain number")
    __int__ = _converting(int, "rounds an input, as if for an index")
    __index__ = _refused("uses an input as an index or a count")
    __mod__ = _refused("uses an input as a plain number, with % or //")
    __rmod__ = __mod__
    __floordiv__ = __mod__
    __rfloordiv__ = __mod__
    __divmod__ = __mod__


class Condition(StandIn):
    """A comparison, as a node that is 1 or 0. Like a bool, it combines with & and |."""

    __slots__ = ()

    def __and__(self, other: Value | bool) -> Value | bool:
        if isinstance(other, Value):
            return condition(ops.minimum, self, other)
        return self if other else False

    def __or__(self, other: Value | bool) -> Value | bool:
        if isinstance(other, Value):
            return condition(ops.maximum, self, other)
        return True if other else self

    __rand__ = __and__
    __ror__ = __or__
    # ~True is False in NumPy and −2 in Python, and a trace cannot tell which of the two this stands for.
    __invert__ = _refused("applies ~ to a comparison")


def is_plain(x: Value | float) -> bool:
    """Say whether x would be a plain number if the function were run eagerly."""
    return isinstance(x, StandIn) or not isinstance(x, Value)


def as_stand_in(node: Value) -> Value:
    """Make the node a stand-in, if a trace is running. It turns back into a Value when that ends."""
    trace = watcher.get()
    if trace is not None and trace.is_running:
        trace.add_stand_in(node)
    return node


def condition(op: ops.Op, a: Value | float, b: Value | float) -> Value:
    """Return the node for a comparison."""
    node = apply(op, a, b)
    trace = watcher.get()
    if trace is not None:
        node.__class__ = Condition
        trace.stand_ins.append(node)
    return node
