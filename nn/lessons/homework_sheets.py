"""A worksheet on a small network, with numbers that are kind to a hand calculation.

This file picks the numbers, and autograd/views/sheets lays out the sheet. A seed must give the same sheet in
every release, so the choices below, and the order in which they are drawn, must never change.
"""

from __future__ import annotations

import random
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from autograd import Value, ops
from autograd.support.floats import whole_number
from autograd.views.names.symbols import Notation, Symbols
from autograd.views.sheets.exercise import MAX_NODES
from autograd.views.sheets.worksheet import TITLE, Worksheet, worksheet
from nn.activations import NAMED, Activation
from nn.layers import MLP
from nn.losses import binary_cross_entropy, squared_error
from nn.support.activation_names import resolve

T = TypeVar("T")

# Halves enter only once on any path, so relu and linear units give nothing finer than eighths.
# Past the first layer nothing is ±1, which would hide a factor that a student left out.
_INPUTS = (-2, -1, 2, 3, 1, -3)
_HALVES = (-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2)
_WHOLES = (-3, -2, 2, 3)
_ERRORS = (-3, -2.5, -2, -1.5, -0.5, 0.5, 1.5, 2, 2.5, 3)
_LARGEST_Z = {"relu": 8, "linear": 8, "sigmoid": 2.5, "tanh": 1.5}  # The last two stay off their flat ends.
_TRIES = 300
#: This many of the tries at a network are strict: see `_loss`.
_STRICT_TRIES = 40


def homework(
    sizes: Sequence[int],
    activation: str = "relu",
    *,
    seed: int | str | None = None,
    output: str = "linear",
    lr: float | None = None,
    title: str = TITLE,
    secret: str = "",
    notation: Notation = None,
) -> Worksheet:
    """Return a worksheet on a network with these `sizes`, the inputs' first, and friendly numbers.

    `activation` is "relu", "linear", "sigmoid" or "tanh". A "linear" `output` has the squared error, and a
    "sigmoid" one the cross-entropy. A `seed`, which may be a student's name, gives the same sheet on every
    machine. With a `secret` too, only those who know it can make the key. `notation` is as for `draw`.

    >>> sheet = homework([2, 2, 1], seed="Ada")
    >>> list(sheet.answers)[:8]
    ['z₁₁', 'a₁₁', 'z₁₂', 'a₁₂', 'z', 'E', 'δ', 'δ₁₁']
    """
    sizes, activation, output = _checked(sizes, resolve(activation), resolve(output))
    student = " ".join(unicodedata.normalize("NFC", seed).split()) if isinstance(seed, str) else None
    if student == "":
        raise ValueError("The seed is an empty name. Give a name or a whole number.")
    if student is None:
        seed = random.randrange(10**6) if seed is None else whole_number("A seed that is no name", seed, 0)
    # Of `random`, only seeding and random() are promised to stay the same from one Python to the next.
    generator = random.Random(f"{secret}\n{plain_seed(str(student or seed))}".encode(errors="replace"))
    notation = notation or "li"  # the notation that calls the loss E and the rate α
    symbols = Symbols(notation)
    for attempt in range(_TRIES):
        loss = _loss(sizes, activation, output, generator, symbols, strict=attempt < _STRICT_TRIES)
        if loss is not None:
            note = f"{'-'.join(map(str, sizes))} network, {activation}"
            if not student:
                note += f", sheet {seed}"
            return worksheet(loss, lr=lr, title=title, student=student, note=note, notation=notation)
    raise ValueError(f"Found no friendly numbers for {sizes} with {activation}. Try fewer layers.")


def plain_seed(seed: str) -> str:
    """Return what the ways to type a seed have in common, so that a student is marked on their own sheet.

    >>> plain_seed("ada LOVELACE"), plain_seed("07")
    ('Ada Lovelace', '7')
    """
    return re.sub(r"^0+(?=\d)", "", seed.replace("’", "'").title())


def _checked(given: Sequence[int], activation: Activation, output: Activation) -> tuple[list[int], str, str]:
    if isinstance(given, str) or not hasattr(given, "__len__") or len(given) < 2:
        raise ValueError(
            f"sizes lists the inputs and then each layer, as in [2, 2, 1], but got {given!r:.60}."
        )
    sizes = [whole_number("Each size", size) for size in given]
    if not isinstance(activation, str) or activation not in _LARGEST_Z:
        raise ValueError(f"Homework has {', '.join(_LARGEST_Z)} units, but got {activation!r:.60}.")
    if not isinstance(output, str) or output not in ("linear", "sigmoid"):
        raise ValueError(f'output is "linear" or "sigmoid", but got {output!r:.60}.')
    count = sum((inputs + 1) * units for inputs, units in pairwise(sizes))
    if count > MAX_NODES:
        raise ValueError(f"A worksheet holds up to {MAX_NODES} nodes, but this has {count:,} weights alone.")
    return sizes, activation, output


def _loss(
    sizes: list[int], activation: str, output: str, generator: random.Random, symbols: Symbols, strict: bool
) -> Value | None:
    """Draw one network and example. Return its loss, or None if the numbers are not friendly.

    A `strict` try has no weight of ±1 past the first layer, and no tiny gradient in it. A deep network
    fails those tries: it needs weights of ±1, and its sigmoids leave only small gradients.
    """

    def pick(choices: Sequence[T]) -> T:
        return choices[int(generator.random() * len(choices))]

    inputs: list[float] = []
    for _ in range(sizes[0]):  # They differ, so that using the wrong one shows.
        inputs.append(pick([x for x in _INPUTS if x not in inputs] or _INPUTS))
    model = MLP(sizes[0], sizes[1:], activation, output, seed=0)
    h = inputs
    for number, layer in enumerate(model.layers, 1):
        kind = output if layer is model.layers[-1] else activation
        units = layer.neurons
        # Every student meets one relu that is off in each layer, so that no sheet is easier than another.
        off = pick(units) if kind == "relu" and len(units) > 1 else None
        choices: Sequence[float]
        if number == 1 or activation in ("sigmoid", "tanh"):
            choices = _HALVES
        else:
            choices = _WHOLES if strict else (-1, 1)
        zs: list[float] = []
        for unit in units:
            for _ in range(_TRIES):
                weights = [pick(choices) for _ in h]
                bias = pick(_HALVES)
                z = ops.dot.forward(*weights, *h, bias)  # w·x + b, on plain numbers
                is_new = z not in zs[-2:]  # Neighbours differ, so that using the wrong one shows.
                has_the_right_sign = kind != "relu" or (z < 0) == (unit is off)
                if is_new and has_the_right_sign and 0.1 < abs(z) <= _LARGEST_Z[kind]:
                    break
            else:
                return None
            unit.w = weights
            unit.b = bias
            zs.append(z)
        h = [NAMED[kind](Value(z)).data for z in zs]

    targets = [pick((0, 1)) if output == "sigmoid" else round(2 * a) / 2 + pick(_ERRORS) for a in h]
    xs = [Value(x) for x in inputs]
    ys = [Value(y, label=symbols.one("y", unit=k if len(h) > 1 else 0)) for k, y in enumerate(targets, 1)]
    loss_function = binary_cross_entropy if output == "sigmoid" else squared_error
    loss = loss_function(model(xs), ys)
    loss.backward()
    # A gradient must reach every unit of the first layer, but for the relu that is off.
    least = 0.02 if strict else 0.0
    live = sum(abs(unit.b.grad) > least for unit in model.layers[0].neurons)
    wanted = sizes[1]
    if activation == "relu" and len(sizes) > 2 and sizes[1] > 1:
        wanted -= 1
    return loss if live >= wanted and all(abs(p.grad) <= 100 for p in model.parameters()) else None
