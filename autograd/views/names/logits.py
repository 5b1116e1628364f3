"""The logit z behind a probability. A loss goes back to it to stay exact, and the views have to say so."""

from __future__ import annotations

from collections.abc import Iterable

from autograd import ops
from autograd.engine import Value


def logit_behind(p: Value) -> Value | None:
    """Return z, if p is σ(z) or z's share of a softmax."""
    z = p.operands[0] if p.op in (ops.sigmoid, ops.share) else None
    return z if isinstance(z, Value) else None


def logits_in(order: Iterable[Value]) -> dict[Value, str]:
    """Return the nodes that go into a "softmax", or into the "sigmoid" that is inside a loss."""
    found = {}
    for node in order:
        if node.op is ops.largest:
            found.update(dict.fromkeys(node.inputs, "softmax"))
        elif node.op in (ops.cross_entropy, ops.bce_of_logit):  # Their targets follow their logits.
            kind = "softmax" if node.op is ops.cross_entropy else "sigmoid"
            found.update({z: kind for z in node.operands[: len(node.operands) // 2] if isinstance(z, Value)})
    return found
