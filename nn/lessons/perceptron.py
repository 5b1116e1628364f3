"""The perceptron's own learning rule, which needs no gradient."""

from __future__ import annotations

import math

from autograd import ops
from autograd.graphs import bulk
from autograd.support.floats import whole_number
from nn.data.forms import Inputs, Labels
from nn.data.labels import encode_labels, read_pair
from nn.layers import MLP, Layer, Neuron
from nn.losses import binary_cross_entropy, hinge
from nn.support.arguments import in_range
from nn.support.bases import layers_of


def perceptron_rule(
    model: Neuron | Layer | MLP, X: Inputs, y: Labels, *, lr: float = 1.0, epochs: int = 100
) -> list[int]:
    """Train one step or sign unit, and return the number of mistakes that it made in each epoch.

    It takes the examples in order. At each mistake, w ← w + lr·t·x and b ← b + lr·t, where t is +1 if
    the unit should have fired and −1 if not. It stops after an epoch with no mistakes, which given
    enough epochs comes if a line separates the classes, and otherwise never does.

    >>> unit = Neuron(2, "step", weights=[0, 0])
    >>> perceptron_rule(unit, [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1])
    [1, 2, 1, 0]
    """
    layers = layers_of(model) if isinstance(model, Neuron | Layer | MLP) else []
    units = [unit for layer in layers for unit in layer.neurons]
    if len(units) != 1 or units[0].activation not in ("step", "sign"):
        raise ValueError(
            "The perceptron rule trains one step or sign unit, such as Neuron(2, 'step'), "
            f"but got {model!r:.80}. For anything else, use nn.fit."
        )
    (unit,) = units
    lr = in_range("lr", lr, math.inf)
    epochs = whole_number("epochs", epochs, 0)
    table, labels = read_pair(X, y, model.columns_)
    coding = hinge if unit.activation == "sign" else binary_cross_entropy  # labels as ±1, or as 0 and 1
    targets, classes = encode_labels(labels, [unit(table.row(0))], coding, model.classes_)
    if classes is None:
        raise ValueError("The perceptron rule takes labels of two classes, but y holds fractions.")

    examples = list(zip(table.numbers[:, list(unit.sources)].tolist(), (targets > 0).tolist()))
    w = bulk.read(unit.w)
    b = unit.b.data
    mistakes: list[int] = []
    for _ in range(epochs):
        mistakes.append(0)
        for x, should_fire in examples:
            if (ops.dot.forward(*w, *x, b) > 0) != should_fire:
                move = lr if should_fire else -lr
                w = [weight + move * input for weight, input in zip(w, x)]
                b = b + move
                mistakes[-1] += 1
        if not mistakes[-1]:
            break
    if not all(map(math.isfinite, [*w, b])):
        raise FloatingPointError(
            "The weights overflowed, so none was changed. Scale X down, or use a smaller lr."
        )
    bulk.write([*unit.w, unit.b], [*w, b])
    model.classes_ = classes
    model.cut_ = None
    model.columns_ = model.columns_ or table.columns
    return mistakes
