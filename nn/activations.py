"""The activations that have a name, and the size of starting weights that suits each.

The formula and the derivative of each are a row of the table in autograd/ops.py.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable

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


NAMED: dict[str, Callable[[Value], Value]] = {
    "linear": linear,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "elu": Value.elu,
    "gelu": Value.gelu,
    "silu": Value.silu,
    "softplus": Value.softplus,
    "tanh": Value.tanh,
    "sigmoid": Value.sigmoid,
    "step": Value.step,
    "sign": Value.sign,
    "sin": Value.sin,
}

# These pass a positive z on, and give about 0 for a negative one.
RECTIFIERS = ("relu", "leaky_relu", "elu", "gelu", "silu", "softplus")


def starting_weights(activation: Activation, inputs: int, generator: random.Random) -> list[float]:
    """Return random weights, with the variance that keeps a signal the same size from layer to layer.

    That is 1/inputs, and twice as much for a rectifier, which drops half of what it gets. tanh
    shrinks what it gets too: with 1/inputs, 50 layers of it fade to a nearly linear map and often stall.
    """
    if activation in RECTIFIERS:
        gain = 2.0
    elif activation == "tanh":
        gain = 1.6
    else:
        gain = 1.0
    variance = gain / max(inputs, 1)
    width = (12 * variance) ** 0.5  # Numbers spread evenly over a width have the variance width²/12.
    return [width * (generator.random() - 0.5) for _ in range(inputs)]
