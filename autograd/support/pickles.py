"""Making a node again from a pickle or a deep copy, in today's form and in those of earlier releases.

A pickle names the function that opens it, so each function here must keep its arguments for ever, and
stay where pickles look for it: release 0.1.0's in autograd/pickling.py, and release 0.2.0's in base.py.
An argument called `_ancestors` is there only to be unpickled first (see copying.py).
"""

from __future__ import annotations

from typing import Any, TypeVar

from autograd.support.ancestry import clock
from autograd.support.nodes import GraphNode, ValueT

Side = TypeVar("Side")  # an operand or its slope


def rebuild(_ancestors: object, kind: type[ValueT], *parts: Any) -> ValueT:
    """Return a node of this class from what `Base.__reduce__` lists."""
    node = object.__new__(kind)
    node._data, node.grad, node.reached, node.op, node.operands, node.numbers, node._out, node._place = parts
    node.age = next(clock)
    return node


def _old_leaf(
    kind: type[ValueT], data: float, grad: float | None, place: tuple[int, int, int] | None
) -> ValueT:
    """Both releases wrote None for the gradient of a node that no backward pass had reached."""
    if grad is None:
        return rebuild(None, kind, data, 0.0, None, None, (), (), data, place)
    return rebuild(None, kind, data, grad, True, None, (), (), data, place)


def _present(left: Side | None, right: Side | None) -> tuple[Side, ...]:
    return tuple(side for side in (left, right) if side is not None)


# Release 0.2.0 kept a left and a right operand, each with its number and its slope.


def node_of_0_2(
    _ancestors: object, kind: type[ValueT], data: float, grad: float | None, op: Any, *sides: Any
) -> ValueT:
    left, right, left_slope, right_slope, left_number, right_number = sides
    if op is None:
        return _old_leaf(kind, data, grad, place=right)  # A leaf kept its place in that spare slot.
    node = _old_leaf(kind, data, grad, place=None)
    node.op = op
    node.operands = _present(left, right)
    node.numbers = (left_number, right_number)[: len(node.operands)]
    # The slopes cannot be worked out again: the op's result was not kept, and `data` may have been set.
    node.given_slopes = _present(left_slope, right_slope)
    return node


def take_attributes(node: GraphNode, attributes: dict[str, Any]) -> None:
    """Give a node its label and the like. In 0.2.0, a node with many operands kept those here too."""
    attributes = dict(attributes)
    if "inputs" in attributes and "locals" in attributes:
        del attributes["inputs"]
        node.operands = tuple(attributes.pop("operands"))
        node.numbers = attributes.pop("numbers")
        node.given_slopes = attributes.pop("locals")
    vars(node).update(attributes)


# Release 0.1.0 also kept a left and a right operand with their slopes, but not their numbers.


def leaf_of_0_1(
    kind: type[ValueT], data: float, grad: float | None, label: str, place: tuple[int, int, int] | None
) -> ValueT:
    node = _old_leaf(kind, data, grad, place)
    node.label = label
    return node


def node_of_0_1(
    kind: type[ValueT],
    _ancestors: object,
    data: float,
    grad: float | None,
    label: str,
    op: Any,
    *sides: Any,
) -> ValueT:
    left, right, left_slope, right_slope, many = sides
    node = leaf_of_0_1(kind, data, grad, label, place=None)
    node.op = op
    if many:
        node.operands = tuple(many[2])  # For an op such as dot, `many` is (inputs, slopes, operands).
        node.given_slopes = many[1]
    else:
        node.operands = _present(left, right)
        node.given_slopes = _present(left_slope, right_slope)
    node.numbers = tuple(getattr(x, "_data", x) for x in node.operands)
    return node
