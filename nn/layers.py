"""A neuron, a layer of neurons, and a stack of layers."""

from __future__ import annotations

import operator
import random
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from autograd import Value, nodes
from autograd.engine import apply
from autograd.floats import is_number
from autograd.network import LayerPlan, UnitPlan
from autograd.ops import dot
from nn.activations import NAMED, Activation, name_of, resolve, softmax, starting_variance
from nn.module import Module

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

#: A parameter takes about 250 bytes, and as much again while a model is traced.
MAX_PARAMETERS = 10_000_000

Seed = int | random.Random | None


class Neuron(Module):
    """One unit: a = activation(w·x + b).

    It starts from small random weights, or from the `weights` and `bias` that you give. `sources`
    lists the inputs that it is connected to, if not all. `nonlin=False` means a linear activation.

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
        self.activation = resolve(activation) if nonlin else "linear"
        if self.activation == "softmax":
            raise ValueError("softmax acts on a whole layer. For a single unit, use sigmoid.")
        self.sources = range(self.nin) if sources is None else tuple(map(operator.index, sources))
        if sources is not None and sorted({i for i in self.sources if 0 <= i < nin}) != list(self.sources):
            raise ValueError(f"sources must rise, from 0 to at most {nin - 1}, but got {self.sources!r:.60}.")
        if weights is None:
            draw = _generator(seed).random
            width = (12 * starting_variance(self.activation, len(self.sources))) ** 0.5
            weights = [width * (draw() - 0.5) for _ in self.sources]
        elif len(weights) != len(self.sources):
            raise ValueError(f"This neuron takes {len(self.sources)} weights but got {len(weights)}.")
        self.w = list(map(Value, weights))
        self.b = Value(bias)
        layer, unit = place
        self.b.place = layer, unit, 0
        for w, source in zip(self.w, self.sources):
            w.place = layer, unit, source + 1

    def __call__(self, x: Any) -> Value:
        return self.activate(self.weighted_sum(_example(x, self.nin, "neuron")))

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
        return NAMED[activation](z) if isinstance(activation, str) else activation(z)

    def parameters(self) -> list[Value]:
        return _with_others(self, [*self.w, self.b], ("w", "b", "sources"))

    def describe(self) -> list[LayerPlan]:
        return [LayerPlan(self.nin, name_of(self.activation), [UnitPlan(self.sources, self.w, self.b)])]

    def __repr__(self) -> str:
        return f"Neuron({self.nin}, {name_of(self.activation)!r})"


class Layer(Module):
    """Units side by side: h = activation(Wx + b). One unit gives a Value, several give a list.

    `connections` has W's shape, one row for each unit, with 0 or False where a connection is missing.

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
        self.activation = resolve(activation) if nonlin else "linear"
        if self.activation == "softmax" and nout == 1:
            raise ValueError("The softmax of one unit is always 1. Use sigmoid, or one unit for each class.")
        each = "linear" if self.activation == "softmax" else self.activation
        sources: list[Any] = [None] * nout
        if connections is not None:
            sources = [row.nonzero()[0].tolist() for row in _array(connections, (nout, nin), "connections")]
        generator = _generator(seed)
        self.neurons = [
            Neuron(nin, each, sources=sources[j], seed=generator, place=(number, j + 1)) for j in range(nout)
        ]

    def __call__(self, x: Any) -> Any:
        h = self.activate(self.weighted_sums(x))
        return h[0] if len(h) == 1 else h

    def weighted_sums(self, x: Any) -> list[Value]:
        """Return each unit's z."""
        x = _example(x, self.nin, "layer")
        return [neuron.weighted_sum(x) for neuron in self.neurons]

    def activate(self, zs: Sequence[Value]) -> list[Value]:
        """Return each unit's a, given each unit's z."""
        h = [neuron.activate(z) for neuron, z in zip(self.neurons, zs)]
        return softmax(h) if self.activation == "softmax" else h

    @property
    def weights(self) -> NDArray[Any]:
        """W, with one row for each unit and 0 for a missing connection. Assign a whole matrix to set it."""
        return self._matrix([nodes.read(neuron.w) for neuron in self.neurons], float)

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        present = self.connections
        matrix = _array(weights, present.shape, "weights")
        for j, i in zip(*((matrix != 0) & ~present).nonzero()):
            raise ValueError(f"Unit {j} is not connected to input {i}, so weights[{j}][{i}] must be 0.")
        nodes.write([w for neuron in self.neurons for w in neuron.w], matrix[present].tolist())

    @property
    def biases(self) -> NDArray[Any]:
        """b, with one number for each unit. Assign a whole list to set it."""
        biases = _array(nodes.read(neuron.b for neuron in self.neurons), None, "biases")
        biases.flags.writeable = False
        return biases

    @biases.setter
    def biases(self, biases: ArrayLike) -> None:
        nodes.write([n.b for n in self.neurons], _array(biases, (len(self.neurons),), "biases").tolist())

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

    def parameters(self) -> list[Value]:
        return _with_others(self, [p for neuron in self.neurons for p in neuron.parameters()], ("neurons",))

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

    def parameters(self) -> list[Value]:
        found = [p for layer in dict.fromkeys(self.layers) for p in layer.parameters()]
        return _with_others(self, found, ("layers",))

    def describe(self) -> list[LayerPlan]:
        return [plan for layer in self.layers for plan in layer.describe()]

    def __repr__(self) -> str:
        sizes = [len(layer.neurons) for layer in self.layers]
        *hidden, last = (name_of(layer.activation) for layer in self.layers)
        shown = f"activation={hidden[0] if len(set(hidden)) == 1 else hidden!r}, " if hidden else ""
        return f"MLP({self.layers[0].nin}, {sizes}, {shown}output={last!r})"


def _with_others(module: Module, found: list[Value], covered: tuple[str, ...]) -> list[Value]:
    """Add the parameters in the module's other attributes: a subclass's own, or a learnt activation's."""
    others = Module()
    vars(others).update(
        (name, held)
        for name, held in vars(module).items()
        if name not in covered and type(held) not in (str, int)
    )
    extra = others.parameters() if vars(others) else []
    return list(dict.fromkeys(found + extra)) if extra else found


def _example(x: Any, size: int, taker: str, columns: list[Any] | None = None) -> Sequence[Value | float]:
    """Return one example as a list of `size` numbers or Values."""
    if type(x) is not list:
        if columns and (isinstance(x, Mapping) or hasattr(x, "iloc")) and set(x.keys()) == set(columns):
            x = [x[name] for name in columns]
        elif isinstance(x, str | Mapping) or x is None:
            raise TypeError(f"This {taker} takes a list of {size} numbers, but got {x!r:.60}.")
        else:
            x = (
                [x]
                if isinstance(x, Value) or is_number(x)
                else x.tolist()
                if hasattr(x, "tolist")
                else list(x)
            )
    if hasattr(x[0] if x else None, "__len__") and not isinstance(x[0], str):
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
