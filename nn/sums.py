"""A whole layer's z = w·x + b. It makes the nodes that `dot` would, but looks x over only once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from autograd import Value
from autograd.ops import dot


def weighted_sums(neurons: Iterable[Any], x: Sequence[Any]) -> list[Value]:
    """Return each neuron's z. Anything unusual, such as a missing connection, is left to the neuron."""
    kinds, size = set(map(type, x)), len(x)
    plain = kinds <= {float, int}
    if not plain and kinds != {Value}:
        return [neuron.weighted_sum(x) for neuron in neurons]
    xs = list(map(float, x)) if plain else [input._data for input in x]
    forward, partials = dot.forward, dot.partials[0]

    zs = []
    for neuron in neurons:
        w, b = neuron.w, neuron.b
        try:
            numbers = [weight._data for weight in w]
        except AttributeError:
            numbers = []
        if len(numbers) == size:
            numbers += xs
            numbers.append(b._data)
            out = forward(*numbers)
            if out == out:
                z = Value(out)
                z.op = dot
                slopes = partials(numbers, out)
                if plain:  # A plain number needs no gradient.
                    del slopes[size:-1]
                    z._many = (*w, b), tuple(slopes), (*w, *xs, b)
                else:
                    operands = (*w, *x, b)
                    z._many = operands, tuple(slopes), operands
                zs.append(z)
                continue
        zs.append(neuron.weighted_sum(x))
    return zs
