"""Going from an activation, as a user gives it, to its name in nn/activations.py."""

from __future__ import annotations

import autograd
from nn.activations import NAMED, Activation, softmax


def resolve(activation: Activation) -> Activation:
    """Return an activation's name if it is one of ours, and otherwise the function itself."""
    if isinstance(activation, str) and (activation in NAMED or activation == "softmax"):
        return activation
    for name, method in {**NAMED, "softmax": softmax}.items():
        function = vars(autograd).get(name, method)  # autograd.tanh means what Value.tanh does.
        if activation is method or activation is function:
            return name
    if callable(activation):
        return activation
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
