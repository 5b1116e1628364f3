"""A neuron, a layer of neurons, and a stack of layers."""

from __future__ import annotations

import operator
import random
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import lru_cache
from itertools import repeat
from typing import TYPE_CHECKING, Any

from autograd import Value
from autograd.engine import apply
from autograd.ops import dot
from autograd.support import bulk
from autograd.support.base import watcher
from autograd.support.floats import is_number
from autograd.support.model_plans import LayerPlan, UnitPlan
from nn.activations import NAMED, Activation, name_of, resolve, softmax, starting_variance
from nn.module import Module
from nn.sums import weighted_sums

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

#: A parameter takes about 250 bytes, and as much again while a model is traced.
MAX_PARAMETERS = 10_000_000

Seed = int | random.Random | None

#: While `signals` runs, this is told of each call: the neuron or layer, its input, each z and each a.
listener: ContextVar[Callable[[Module, Any, list[Value], list[Value]], None] | None] = ContextVar(
    "listener", default=None
)


class Neuron(Module):
    """One unit: a = activation(w·x + b).

    It starts from small random weights, or from the `weights` and `bias` that you give. `sources`
    lists the inputs that it is connected to, if not all. `nonlin=False` means a linear activation.
    Numbers assigned to `.w` and `.b` become Values.

    >>> both = Neuron(2, "step", weights=[1, 1], bias=-1.5)
    >>> both([1, 1]).data, both([1, 0]).data
    (1.0, 0.0)
    """

    def __init__(
        self,
        nin: int,
        activation: Activation = "relu",
        *,
        weights: Sequence[float] | None = None,
        bias: float = 0.0,
        sources: Sequence[int] | None = None,
        nonlin: bool = True,
        seed: Seed = None,
        place: tuple[int, int] = (1, 1),
    ) -> None:
        self.nin = _size(nin, "A neuron's number of inputs")
        _check_limit(self.nin + 1)
        if isinstance(activation, bool):  # micrograd's second argument is `nonlin`.
            activation, nonlin = "relu", activation
        activation = resolve(activation) if nonlin else "linear"
        self.place = place
        self.sources = range(self.nin) if sources is None else tuple(map(operator.index, sources))
        if sources is not None and sorted({i for i in self.sources if 0 <= i < nin}) != list(self.sources):
            raise ValueError(f"sources must rise, from 0 to at most {nin - 1}, but got {self.sources!r:.60}.")
        if weights is None:
            draw = _generator(seed).random
            width = (12 * starting_variance(activation, len(self.sources))) ** 0.5
            weights = [width * (draw() - 0.5) for _ in self.sources]
        self.w: list[Value] = weights  # type: ignore[assignment]
        self.b: Value = bias  # type: ignore[assignment]
        self.activation = activation

    def __setattr__(self, name: str, held: Any) -> None:
        if name == "activation" and (held := resolve(held)) == "softmax":
            raise ValueError("softmax acts on a whole layer. For a single unit, use sigmoid.")
        # A subclass that skips __init__ has no place, and keeps what it likes in these names.
        if name == "b" and hasattr(self, "place"):
            (held,) = _placed([held], self.place, (-1,))
        elif name == "w" and hasattr(self, "place"):
            if len(held) != len(self.sources):
                raise ValueError(f"This neuron takes {len(self.sources)} weights but got {len(held)}.")
            held = _placed(held, self.place, self.sources)
        super().__setattr__(name, held)

    @property
    def nonlin(self) -> bool:
        """False for a linear unit, as in micrograd."""
        return self.activation != "linear"

    @nonlin.setter
    def nonlin(self, nonlin: bool) -> None:
        if not nonlin or getattr(self, "activation", "linear") == "linear":
            self.activation = "relu" if nonlin else "linear"

    def __call__(self, x: Any) -> Value:
        z = self.weighted_sum(_example(x, self.nin, "neuron", self.columns_))
        a = self.activate(z)
        if listen := listener.get():
            listen(self, x, [z], [a])
        return a

    def weighted_sum(self, x: Sequence[Value | float]) -> Value:
        """Return z = w·x + b."""
        if len(self.sources) != len(x):
            x = [x[i] for i in self.sources]
        if len(self.w) != len(x):
            raise ValueError(f"This neuron has {len(x)} inputs but its .w holds {len(self.w)} weights.")
        return apply(dot, (*self.w, *x, self.b))

    def activate(self, z: Value) -> Value:
        """Return a = activation(z)."""
        activation = self.activation
        if isinstance(activation, str):
            return NAMED[activation](z)
        a = activation(z)
        return a if isinstance(a, Value) else Value(a)  # max(0, z) can be a plain 0.

    def describe(self) -> list[LayerPlan]:
        return [LayerPlan(self.nin, name_of(self.activation), [UnitPlan(self.sources, self.w, self.b)])]

    def __repr__(self) -> str:
        return f"Neuron({self.nin}, {name_of(self.activation)!r})"


class Layer(Module):
    """Units side by side: h = activation(Wx + b). One unit gives a Value, several give a list.

    `connections` has W's shape, one row for each unit, with 0 or False where a connection is missing.
    `number` is the layer's place in its network, from 1, by which pictures name its weights.

    >>> layer = Layer(2, 2, "linear")
    >>> layer.weights, layer.biases = [[1, 2], [3, 4]], [0, 10]
    >>> [h.data for h in layer([1, 1])]
    [3.0, 17.0]
    """

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: Activation = "relu",
        *,
        connections: Any = None,
        nonlin: bool = True,
        seed: Seed = None,
        number: int = 1,
    ) -> None:
        self.nin = _size(nin, "A layer's number of inputs")
        nout = _size(nout, "A layer's number of units")
        _check_limit((self.nin + 1) * nout)
        if isinstance(activation, bool):
            activation, nonlin = "relu", activation
        activation = resolve(activation) if nonlin else "linear"
        each = "linear" if activation == "softmax" else activation
        sources: list[Any] = [None] * nout
        if connections is not None:
            sources = [row.nonzero()[0].tolist() for row in _array(connections, (nout, nin), "connections")]
        generator = _generator(seed)
        self.neurons = [
            Neuron(nin, each, sources=sources[j], seed=generator, place=(number, j + 1)) for j in range(nout)
        ]
        self.activation = activation

    @property
    def activation(self) -> Activation:
        """The units' activation. Assign one to change them all."""
        return "softmax" if self._softmax else self.neurons[0].activation

    @activation.setter
    def activation(self, activation: Activation) -> None:
        activation = resolve(activation)
        if activation == "softmax" and len(self.neurons) == 1:
            raise ValueError("The softmax of one unit is always 1. Use sigmoid, or one unit for each class.")
        self._softmax = activation == "softmax"
        for neuron in self.neurons:
            neuron.activation = "linear" if self._softmax else activation

    def __call__(self, x: Any) -> Any:
        x = _example(x, self.nin, "layer", self.columns_)
        if set(map(type, self.neurons)) != {Neuron}:  # A unit of the user's own decides what it computes.
            h = [neuron(x) for neuron in self.neurons]
            return softmax(h) if self._softmax else h[0] if len(h) == 1 else h
        zs = weighted_sums(self.neurons, x)
        h = softmax(zs) if self._softmax else list(map(Neuron.activate, self.neurons, zs))
        if listen := listener.get():
            listen(self, x, zs, h)
        return h[0] if len(h) == 1 else h

    @property
    def weights(self) -> NDArray[Any]:
        """W, with one row for each unit and 0 for a missing connection. Assign a whole matrix to set it."""
        return self._matrix([_read(neuron.w) for neuron in self.neurons], float)

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        present = self.connections
        matrix = _array(weights, present.shape, "weights")
        for j, i in zip(*((matrix != 0) & ~present).nonzero()):
            raise ValueError(f"Unit {j} is not connected to input {i}, so weights[{j}][{i}] must be 0.")
        bulk.write([w for neuron in self.neurons for w in neuron.w], matrix[present].tolist())

    @property
    def biases(self) -> NDArray[Any]:
        """b, with one number for each unit. Assign a whole list to set it."""
        biases = _array(_read([neuron.b for neuron in self.neurons]), None, "biases")
        biases.flags.writeable = False
        return biases

    @biases.setter
    def biases(self, biases: ArrayLike) -> None:
        bulk.write([n.b for n in self.neurons], _array(biases, (len(self.neurons),), "biases").tolist())

    @property
    def connections(self) -> NDArray[Any]:
        """True where W has a weight."""
        return self._matrix([True] * len(self.neurons), bool)

    def _matrix(self, rows: Sequence[Any], dtype: type) -> NDArray[Any]:
        import numpy as np

        matrix: NDArray[Any] = np.zeros((len(self.neurons), self.nin), dtype)
        for j, (neuron, row) in enumerate(zip(self.neurons, rows)):
            matrix[j, slice(None) if len(neuron.sources) == self.nin else list(neuron.sources)] = row
        matrix.flags.writeable = False  # It is a copy, so writing into it would change nothing.
        return matrix

    def describe(self) -> list[LayerPlan]:
        units = [UnitPlan(neuron.sources, neuron.w, neuron.b) for neuron in self.neurons]
        return [LayerPlan(self.nin, name_of(self.activation), units)]

    def __repr__(self) -> str:
        return f"Layer({self.nin}, {len(self.neurons)}, {name_of(self.activation)!r})"


class MLP(Module):
    """A stack of layers, with `nin` inputs and `nouts[k]` units in layer k.

    `activation` is for the hidden layers and `output` (linear, unless given) for the last. Or make
    `activation` a list, with one for each hidden layer or for every layer. `connections` has one
    entry for each layer: None, or a matrix as for `Layer`.

    >>> model = MLP(2, [4, 1], activation="tanh", output="sigmoid", seed=0)
    >>> len(model.parameters()), model([0, 0]).data
    (17, 0.5)
    """

    def __init__(
        self,
        nin: int,
        nouts: Sequence[int],
        activation: Activation | Sequence[Activation] = "relu",
        output: Activation | None = None,
        *,
        connections: Sequence[Any] | None = None,
        seed: Seed = None,
    ) -> None:
        if not hasattr(nouts, "__len__") or not len(nouts):
            raise ValueError(f"An MLP takes a list of layer sizes, as in MLP(2, [4, 1]), but got {nouts!r}.")
        sizes = [_size(nin, "The number of inputs"), *(_size(n, "A layer's size") for n in nouts)]
        depth = len(nouts)
        _check_limit(sum((sizes[k] + 1) * sizes[k + 1] for k in range(depth)))
        one_for_all = isinstance(activation, str) or not isinstance(activation, Sequence)
        each: list[Any] = [resolve(activation)] * (depth - 1) if one_for_all else list(activation)  # type: ignore[arg-type]
        if len(each) == depth - 1:
            each.append("linear" if output is None else output)
        elif len(each) != depth or output is not None:
            raise ValueError(
                f"For {depth} layers, give {depth - 1} hidden activations and an output, "
                f"or {depth} activations and no output; got {len(each)}."
            )
        masks = [None] * depth if connections is None else connections
        if len(masks) != depth:
            raise ValueError(f"connections needs one entry for each of {depth} layers, but has {len(masks)}.")
        generator = _generator(seed)
        self.layers = [
            Layer(sizes[k], sizes[k + 1], each[k], connections=masks[k], seed=generator, number=k + 1)
            for k in range(depth)
        ]

    def __call__(self, x: Any) -> Any:
        x = _example(x, self.layers[0].nin, "network", self.columns_)
        for layer in self.layers:
            x = layer(x)
        return x

    def describe(self) -> list[LayerPlan]:
        return [plan for layer in self.layers for plan in layer.describe()]

    def __repr__(self) -> str:
        sizes = [len(layer.neurons) for layer in self.layers]
        *hidden, last = (name_of(layer.activation) for layer in self.layers)
        shown = f"activation={hidden[0] if len(set(hidden)) == 1 else hidden!r}, " if hidden else ""
        return f"MLP({self.layers[0].nin}, {sizes}, {shown}output={last!r})"


def layers_of(model: Module) -> list[Layer]:
    """Return the layers that a model holds. A lone neuron counts as a layer of one."""
    if isinstance(model, Neuron):
        layer = Layer(model.nin, 1, seed=0)
        layer.neurons = [model]
        return [layer]
    return [module for module in model.modules() if isinstance(module, Layer)]


def _placed(numbers: Sequence[Any], place: tuple[int, int], sources: Sequence[int]) -> list[Value]:
    """Return the numbers as Values that know their place in a network, by which the views name them."""
    values = [number if isinstance(number, Value) else Value(number) for number in numbers]
    for value, at in zip(values, zip(repeat(place[0]), repeat(place[1]), _from_one(sources))):
        value.place = value.place or at
    return values


@lru_cache(maxsize=2)
def _from_one(sources: Sequence[int]) -> list[int]:
    """The units of a wide layer share these ints, which saves a tenth of its memory."""
    return [i + 1 for i in sources]


def _read(values: Sequence[Value]) -> list[float]:
    if (tracer := watcher.get()) is not None:
        tracer.refuse("reads a layer's .weights or .biases")
    try:
        return bulk.read(values)
    except AttributeError:
        raise TypeError(
            "One of these weights is not a Value. To set a single weight, use w[i].data = …."
        ) from None


def _example(x: Any, size: int, taker: str, columns: list[Any] | None = None) -> Sequence[Value | float]:
    """Return one example as a list of `size` numbers or Values."""
    if type(x) is not list:
        if isinstance(x, Value) or is_number(x):
            x = [x]
        elif getattr(x, "ndim", 1) > 1:
            x = [()] * len(x)  # Only the number of rows matters, for the error below.
        elif columns and hasattr(x, "keys") and (names := list(x.keys())) != list(range(len(names))):
            if missing := [name for name in columns if name not in names]:
                raise ValueError(
                    f"This example lacks the column(s) {missing}, which the {taker} was trained on."
                )
            x = [x[name] for name in columns]
        elif isinstance(x, str | Mapping | set) or not hasattr(x, "__iter__"):
            raise TypeError(f"This {taker} takes a list of {size} numbers, but got {x!r:.60}.")
        else:
            x = x.tolist() if hasattr(x, "tolist") else list(x)
    if x and hasattr(x[0], "__len__") and not isinstance(x[0], str) and not is_number(x[0]):
        raise ValueError(
            f"This {taker} takes one example of {size} inputs, but got {len(x)} rows. "
            "For a batch, use nn.predict(model, rows)."
        )
    if len(x) != size:
        raise ValueError(f"This {taker} takes {size} inputs but got {len(x)}.")
    return x  # type: ignore[no-any-return]


def _size(n: Any, what: str) -> int:
    if not hasattr(n, "__index__") or n < 1:
        raise ValueError(f"{what} must be a whole number, 1 or more, but got {n!r}.")
    return operator.index(n)


def _check_limit(parameters: int) -> None:
    if parameters > MAX_PARAMETERS:
        raise ValueError(f"This model would have {parameters:,} parameters; the limit is {MAX_PARAMETERS:,}.")


def _generator(seed: Seed) -> random.Random:
    """With no seed, draw one from `random`, so that `random.seed` makes a run repeatable."""
    if isinstance(seed, random.Random):
        return seed
    return random.Random(random.getrandbits(64) if seed is None else operator.index(seed))


def _array(numbers: Any, shape: tuple[int, ...] | None, name: str) -> NDArray[Any]:
    import numpy as np

    array = np.array(numbers, dtype=float)
    if shape is not None and array.shape != shape:
        raise ValueError(
            f"{name} must have shape {shape}, one row for each unit, but has shape {array.shape}."
        )
    if shape is not None and not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds {array[~np.isfinite(array)][0]}.")
    return array
