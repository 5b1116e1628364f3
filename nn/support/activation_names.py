"""Going from an activation, as a user gives it, to its name in nn/activations.py."""

from __future__ import annotations

from typing import Any

import autograd
from nn.activations import NAMED, Activation, softmax


def resolve(activation: Any) -> Activation:
    """Return an activation's name if it is one of ours, and otherwise the function itself."""
    if isinstance(activation, str) and (activation in NAMED or activation == "softmax"):
        return activation
    for name, method in {**NAMED, "softmax": softmax}.items():
        if activation is method or activation is vars(autograd).get(name, method):
            return name
    if callable(activation):
        return activation  # type: ignore[no-any-return]
    raise ValueError(
        f"Unknown activation {activation!r}. Choose from {', '.join(NAMED)} and softmax, "
        "or pass a function from a Value to a Value."
    )


def name_of(activation: Activation) -> str:
    """Return what to call an activation in a picture or a message."""
    if isinstance(activation, str):
        return activation
    return str(
        getattr(activation, "name", None) or getattr(activation, "__name__", type(activation).__name__)
    )
