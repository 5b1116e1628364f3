"""Finding the logit z behind a probability, and the logits that a graph turns into probabilities.

A cross-entropy is exact only if it starts from the logits. The losses go back to them, and the views
have to say so.
"""

from __future__ import annotations

from collections.abc import Iterable

from autograd import ops
from autograd.engine import Value


def logit_behind(p: Value) -> Value | None:
    """Return z, if p is σ(z) or has the form of one of a softmax's outputs, exp(z) over something.

    >>> z = Value(1.0)
    >>> logit_behind(z.sigmoid()) is logit_behind(ops.softmax([z, 2.0])[0]) is z
    True
    """
    if p.op is ops.sigmoid:
        return p.inputs[0]
    if p.op is not ops.divide or [x.op for x in p.inputs[:-1]] != [ops.exp]:
        return None
    (power,) = p.inputs[0].inputs
    return power.inputs[0] if _is_shifted(power) else power


def logits_in(order: Iterable[Value]) -> dict[Value, str]:
    """Return the nodes that go into a "softmax", or into the "sigmoid" that is inside a loss."""
    found = {}
    for node in order:
        if node.op is ops.logsumexp:
            found.update(dict.fromkeys(node.inputs, "softmax"))
            if all(x.op is ops.subtract for x in node.inputs):  # Huge logits arrive as z − z[y].
                found.update({x.inputs[0]: "softmax" for x in node.inputs})
        elif node.op is ops.subtract and _is_shifted(node):
            found[node.inputs[0]] = "softmax"
        elif node.op is not None and node.op.name == "bce_of_logit":
            found[node.inputs[0]] = "sigmoid"
    return found


def _is_shifted(node: Value) -> bool:
    """Recognise z − largest, by which `ops.softmax` keeps exp from overflowing."""
    if node.op is not ops.subtract or len(node.inputs) != 2:
        return False
    largest = node.inputs[1]
    return largest.op is ops.clip and [x.op for x in largest.inputs] == [ops.detach]
