"""What made a NaN, in the views' names. support/nan_causes.py finds the cause, as for `backward()`."""

from __future__ import annotations

import math
from collections.abc import Mapping

from autograd.engine import Value
from autograd.support.figures import digits_for, number_in
from autograd.support.nan_causes import BadEdge, BadValue
from autograd.support.steps import Step
from autograd.views.text.captions import written_out
from autograd.views.text.notation import TEXT, figure, op_name


def report(cause: BadValue[Value] | BadEdge[Value], names: Mapping[Value, str]) -> str:
    """Say which op or edge made the NaN, with its numbers."""
    node = cause.node
    if node.op is None:
        return f"The leaf {TEXT.words(names[node])} is NaN."
    call = _call(node, names)
    if isinstance(cause, BadEdge):
        input = TEXT.words(names[cause.input])
        number = figure(number_in(node, cause.input))
        if math.isnan(cause.local):
            why = f"{op_name(node.op)} has no slope at {input} = {number}"
        elif math.isnan(cause.upstream * cause.local):
            why = f"{figure(cause.upstream)} × {figure(cause.local)} has no value"
        else:
            why = "it adds an infinity to the opposite infinity"
        return f"The gradient becomes NaN on the edge from {call} to {input}: {why}.{_source(cause, names)}"
    if cause.given is None:
        return f"The first op to make a NaN was {call}."
    if isinstance(cause.given, Value):
        return f"The leaf {TEXT.words(names[cause.given])} is NaN and went into {call}."
    return f"A plain number is NaN and went into {call}."


def _call(node: Value, names: Mapping[Value, str]) -> str:
    """Return "y = ln(x) = ln(−1)". If the op has no names in it, the two forms are one."""
    forms = dict.fromkeys([written_out(node, names), written_out(node, None, digits_for(node))])
    return " = ".join([TEXT.words(names[node]), *forms])


def _source(cause: BadEdge[Value], names: Mapping[Value, str]) -> str:
    """Return a further sentence if another op made the infinity on this edge."""
    if cause.infinity is None:
        return ""
    node, input = cause.infinity
    if input is None:
        return f" The ∞ is the result of {_call(node, names)}."
    at = f"{TEXT.words(names[input])} = {figure(number_in(node, input))}"
    return f" The ∞ is the slope of {op_name(node.op)} at {at}, in {_call(node, names)}."


def remark(step: Step, cause: BadValue[Value] | BadEdge[Value] | None) -> str:
    """Return what a NaN at this step means, given the cause in its whole pass. The report can follow it."""
    if not math.isnan(step.after):
        return ""
    if cause is None:
        return "This NaN is blocked before it reaches a leaf, so backward() succeeds."
    if isinstance(cause, BadValue):
        return "This gradient is NaN, like the result, so backward() would raise an error."
    if cause.node is step.node and cause.input is step.input:
        return "This is the edge for which backward() would raise an error."
    return "This gradient is NaN. backward() would raise an error for another edge."
