"""The activations that have a name, and the size of starting weights that suits each."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from typing import Any

import autograd
from autograd import Value, ops

Activation = str | Callable[[Value], Value]


def linear(z: Value) -> Value:
    """Return z: no activation at all."""
    return z


def softmax(logits: Iterable[Value | float]) -> list[Value]:
    """Return eᶻ / Σeᶻ for each logit z: probabilities that add up to 1.

    >>> [p.data for p in softmax([1000, 1000])]
    [0.5, 0.5]
    """
    values = [z if isinstance(z, Value) else Value(z) for z in logits]
    if not values:
        raise ValueError("softmax needs at least one logit, but got none.")
    return ops.softmax(values)


_RECTIFIERS = ("relu", "leaky_relu", "elu", "gelu", "silu", "softplus")

NAMED: dict[str, Callable[[Value], Value]] = {
    "linear": linear,
    **{name: getattr(Value, name) for name in (*_RECTIFIERS, "tanh", "sigmoid", "step", "sign", "sin")},
}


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


def starting_weights(activation: Activation, inputs: int, generator: random.Random) -> list[float]:
    """Return random weights, with the variance that keeps a signal the same size from layer to layer.

    That is 1/inputs, and twice as much for a rectifier, which drops half of what it gets. tanh
    shrinks what it gets too: with 1/inputs, 50 layers of it fade to a nearly linear map and often stall.
    """
    variance = (2 if activation in _RECTIFIERS else 1.6 if activation == "tanh" else 1) / max(inputs, 1)
    width, draw = (12 * variance) ** 0.5, generator.random
    return [width * (draw() - 0.5) for _ in range(inputs)]
