"""Checking what the layers, optimisers and losses are given, and putting it in the one form that they use.

A type here says what a caller should pass. The checks are for the callers who pass something else.
"""

from __future__ import annotations

import operator
import random
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from math import inf, isnan, nan
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from autograd import Value, ops
from autograd.support.floats import is_number, number, whole_number
from nn.activations import Activation
from nn.support.activation_names import resolve

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

Part = TypeVar("Part", bound=Callable[..., object])

#: A parameter takes about 250 bytes, and as much again while a model is traced.
MAX_PARAMETERS = 10_000_000

Seed = int | random.Random | None
#: One example's inputs, outputs or targets: a list, an array or a table's row, or a single number.
Example = Iterable[Value | float] | Value | float
#: A matrix with a row for each unit and 0 for a missing connection, or None if none is missing.
Connections = Iterable[Iterable[float]] | None

_SCALARS = (Value, float, int)


def as_value(x: Value | float) -> Value:
    """Return Value(x), or x itself if it is a Value already."""
    return x if isinstance(x, Value) else Value(x)


# Layers


def input_count(nin: int) -> int:
    """Return the number of a neuron's inputs."""
    return sizes(nin, [1])[0]


def sizes(nin: int, nouts: Sequence[int]) -> list[int]:
    """Return the number of inputs, and then of each layer's units."""
    if not hasattr(nouts, "__len__") or not len(nouts):
        raise ValueError(f"An MLP takes a list of layer sizes, as in MLP(2, [4, 1]), but got {nouts!r}.")
    checked = [whole_number("The number of inputs", nin), *(whole_number("A layer's size", n) for n in nouts)]
    count = sum((inputs + 1) * units for inputs, units in pairwise(checked))
    if count > MAX_PARAMETERS:
        raise ValueError(f"This model would have {count:,} parameters; the limit is {MAX_PARAMETERS:,}.")
    return checked


def activation(given: Activation | bool, nonlin: bool) -> Activation:
    """micrograd's second argument is `nonlin`, so a bool there means that."""
    if isinstance(given, bool):
        return "relu" if given else "linear"
    return resolve(given) if nonlin else "linear"


def layer_activation(given: Activation, units: int) -> Activation:
    """Return the activation, if it suits a layer of this many units."""
    chosen = resolve(given)
    if chosen == "softmax" and units == 1:
        raise ValueError("The softmax of one unit is always 1. Use sigmoid, or one unit for each class.")
    return chosen


def sources(given: Sequence[int] | None, nin: int) -> Sequence[int]:
    """Return the numbers of the inputs that a neuron is connected to."""
    if given is None:
        return range(nin)
    checked = tuple(map(operator.index, given))
    rises = all(i < j for i, j in pairwise(checked))
    if not rises or not all(0 <= i < nin for i in checked):
        raise ValueError(f"sources must rise, from 0 to at most {nin - 1}, but got {checked!r:.60}.")
    return checked


def sources_of_each(connections: Connections, nout: int, nin: int) -> list[Sequence[int] | None]:
    """Return the `sources` of each of a layer's units."""
    if connections is None:
        return [None] * nout
    return [row.nonzero()[0].tolist() for row in array(connections, (nout, nin), "connections")]


def one_for_each_layer(
    depth: int,
    given: Activation | Sequence[Activation],
    output: Activation | None,
    connections: Sequence[Connections] | None,
) -> tuple[list[Activation], list[Connections]]:
    """Return an MLP's activations and connections."""
    if isinstance(given, str) or not isinstance(given, Sequence):
        each = [resolve(given)] * (depth - 1)
    else:
        each = list(given)
    if len(each) == depth - 1:
        each.append("linear" if output is None else output)
    elif len(each) != depth or output is not None:
        raise ValueError(
            f"For {depth} layers, give {depth - 1} hidden activations and an output, "
            f"or {depth} activations and no output; got {len(each)}."
        )
    masks: list[Connections] = [None] * depth if connections is None else list(connections)
    if len(masks) != depth:
        raise ValueError(f"connections needs one entry for each of {depth} layers, but has {len(masks)}.")
    return each, masks


def table_shape(count: int, size: int) -> tuple[int, int]:
    """Return an Embedding's number of rows, and the size of each."""
    count = whole_number("The number of rows", count)
    size = whole_number("A row's size", size)
    if count * size > MAX_PARAMETERS:
        raise ValueError(
            f"This table would have {count * size:,} parameters; the limit is {MAX_PARAMETERS:,}."
        )
    return count, size


def probability(p: float) -> float:
    """Return Dropout's p."""
    if not 0 <= number(p) <= 1:
        raise ValueError(f"p is the share of inputs to drop, from 0 to 1, but got {p!r}.")
    return number(p)


def parts(given: Sequence[Part]) -> list[Part]:
    """Return a Sequential's parts."""
    expected = "Sequential takes modules or functions, as in Sequential(Layer(2, 4), Layer(4, 1))"
    if not given:
        raise TypeError(f"{expected}, but got ().")
    for part in given:
        if not callable(part) or isinstance(part, type):
            raise TypeError(f"{expected}, but got {part!r:.60}.")
    return list(given)


def generator(seed: Seed) -> random.Random:
    """With no seed, draw one from `random`, so that `random.seed` makes a run repeatable."""
    if isinstance(seed, random.Random):
        return seed
    return random.Random(random.getrandbits(64) if seed is None else operator.index(seed))


def array(numbers: Any, shape: tuple[int, ...], name: str) -> NDArray[float64]:
    """Return a layer's weights, biases or connections as an array of this shape."""
    import numpy as np

    checked = np.array(numbers, dtype=float)
    if checked.shape != shape:
        raise ValueError(
            f"{name} must have shape {shape}, one row for each unit, but has shape {checked.shape}."
        )
    if not np.isfinite(checked).all():
        raise ValueError(f"{name} must be finite, but holds {checked[~np.isfinite(checked)][0]}.")
    return checked


class KnowsColumns(Protocol):
    """Any Module: it remembers the column names that `fit` saw."""

    @property
    def columns_(self) -> Sequence[Hashable] | None: ...


class TakesInputs(KnowsColumns, Protocol):
    """A neuron, a layer or a network. `_noun` is what an error calls it."""

    @property
    def _noun(self) -> str: ...


def by_name(x: Any, model: KnowsColumns) -> Any:
    """If one example names its inputs, as a table's row does, put them in the order that `fit` saw."""
    columns = model.columns_
    if not columns or not hasattr(x, "keys") or getattr(x, "ndim", 1) > 1:
        return x
    names = list(x.keys())
    if names == list(range(len(names))):  # These are positions, which pandas gives to a row with no names.
        return x
    missing = [name for name in columns if name not in names]
    if missing:
        raise ValueError(f"This example lacks the column(s) {missing}, which the model was trained on.")
    import numpy as np

    return np.array([x[name] for name in columns])


def as_list(x: Any, size: int, model: TakesInputs) -> list[Any]:
    """Return one example as a list of `size` inputs. It may come as a number, an array or a table's row."""
    if type(x) is list and len(x) == size and isinstance(x[0], _SCALARS):
        return x
    taker = model._noun
    x = by_name(x, model)
    if isinstance(x, Value) or is_number(x):
        x = [x]
    elif getattr(x, "ndim", 1) > 1:
        x = [()] * len(x)  # Only the number of rows matters, for the error below.
    elif isinstance(x, str | Mapping | set) or not hasattr(x, "__iter__"):
        raise TypeError(f"This {taker} takes a list of {size} numbers, but got {x!r:.60}.")
    row: list[Any] = x.tolist() if hasattr(x, "tolist") else list(x)
    if row and hasattr(row[0], "__len__") and not isinstance(row[0], str) and not is_number(row[0]):
        raise ValueError(
            f"This {taker} takes one example of {size} inputs, but got {len(row)} rows. "
            "For a batch, use nn.predict(model, rows)."
        )
    if len(row) != size:
        raise ValueError(f"This {taker} takes {size} inputs but got {len(row)}.")
    return row


# Optimisers


def in_range(name: str, x: float, below: float) -> float:
    """Return a setting as a float, if it is at least 0 and under `below`."""
    if not is_number(x) or not 0 <= x < below:
        limit = f" and under {below:g}" if below < inf else ""
        raise ValueError(f"{name} must be a number that is 0 or more{limit}, but got {x!r}.")
    return float(x)


def parameters(given: Iterable[Value]) -> list[Value]:
    """Return an optimiser's parameters, each once."""
    if hasattr(given, "parameters"):
        raise TypeError("An optimiser takes model.parameters(), but got the model itself.")
    listed = list(given)
    for p in listed:
        if not isinstance(p, Value) or p.op is not None:
            raise TypeError(f"An optimiser takes leaf Values, as from model.parameters(), but got {p!r:.60}.")
    if not listed:
        raise ValueError("An optimiser needs at least one parameter, but got none.")
    return list(dict.fromkeys(listed))


# Losses


def checked(x: Value | float, valid: Value | float, expected: str, given: Example | None = None) -> Any:
    """Return x if it is valid. Otherwise raise, and show x or else what was `given` in its place.

    While a loss is being compiled, `valid` is a node with no number yet. A failure then makes x NaN
    instead, which sends that batch back here to be run with real numbers.
    """
    if isinstance(valid, Value):
        return ops.where(valid, x, nan)
    # A NaN output is the network's fault, and backward() will name the op that made it.
    if valid or (isinstance(x, Value) and isnan(x.data)):
        return x
    shown = x if given is None else given
    raise ValueError(f"{expected}, but got {shown.data if isinstance(shown, Value) else shown!s:.200}.")


def one_or_several(x: Any) -> list[Value | float]:
    """Return the items of a list or an array, or a list of one number."""
    return list(x) if hasattr(x, "__iter__") and not is_number(x) and not isinstance(x, str) else [x]


def outputs(output: Example) -> list[Value]:
    """Return what a model gave for one example as a list of Values."""
    each = one_or_several(output)
    if each and isinstance(each[0], list):
        raise ValueError(
            "A loss takes one example's output, but got a batch. Add up the loss of each example."
        )
    return [as_value(a) for a in each]


def pairs(output: Example, target: Example, loss: str) -> list[tuple[Value, Value | float]]:
    """Return each of a model's outputs with its target."""
    each = outputs(output)
    targets = one_or_several(target)
    if len(each) != len(targets) or not each:
        raise ValueError(f"{loss} takes one target for each output, but got {len(each)} and {len(targets)}.")
    return [(a, y if isinstance(y, Value) else number(y)) for a, y in zip(each, targets)]


def pairs_from_0_to_1(output: Example, target: Example) -> list[tuple[Value, Value | float]]:
    """Return the `pairs` for binary_cross_entropy, whose targets are probabilities."""
    advice = "binary_cross_entropy takes a target from 0 to 1"
    return [
        (a, checked(y, (y >= 0) & (y <= 1), advice)) for a, y in pairs(output, target, "binary_cross_entropy")
    ]


def pairs_with_signs(output: Example, target: Example) -> list[tuple[Value, Value | float]]:
    """Return the `pairs` for hinge, whose targets are −1 or +1."""
    advice = "hinge takes a target of -1 or +1"
    return [(score, checked(y, abs(y) == 1, advice)) for score, y in pairs(output, target, "hinge")]


def checked_probability(a: Value) -> Value:
    """Return an output for binary_cross_entropy, if it is from 0 to 1."""
    advice = "binary_cross_entropy takes a probability from 0 to 1 (try output='sigmoid')"
    return as_value(checked(a, (a >= 0) & (a <= 1), advice))


def one_hot(target: Example, output: list[Value]) -> list[Value | float]:
    """Return a class, or a row of probabilities, as a row.

    A check on the whole row goes through its first item, because one NaN is enough to make the loss NaN.
    """
    count = len(output)
    given = one_or_several(target)
    if count < 2:
        raise ValueError(
            "cross_entropy takes one output for each class. For one output, use binary_cross_entropy."
        )
    if len(given) == 1:  # The one item may itself be the row, as in [[0, 1, 0]].
        given = one_or_several(given[0])
    if len(given) == 1:
        label = given[0] if isinstance(given[0], Value) else number(given[0])
        row = [label == k for k in range(count)]
        advice = f"cross_entropy on {count} outputs takes a class from 0 to {count - 1}"
        return [checked(row[0], ops.total(*row) == 1, advice, given[0]), *row[1:]]
    advice = "cross_entropy takes a row of probabilities that add up to 1, such as a one-hot row"
    row = [checked(y, y >= 0, advice) for _, y in pairs(output, given, "cross_entropy")]
    whole = ops.total(*row)
    return [checked(row[0], abs(whole - 1) < 1e-4, advice, given), *row[1:]]
