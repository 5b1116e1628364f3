"""A neuron, a layer of neurons, and a stack of layers. Each is a function of one example.

A weight is a Value, so calling a model builds a graph, and `backward()` gives every weight its gradient.
Checks on the arguments, and conveniences such as `layer.weights`, are in nn/support.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from autograd import Value, dot
from nn.activations import NAMED, Activation, softmax, starting_weights
from nn.support import arguments
from nn.support.arguments import Seed
from nn.support.bases import LayerBase, NetworkBase, NeuronBase


class Neuron(NeuronBase):
    """One unit: a = activation(w·x + b).

    It starts from small random weights, or from the `weights` and `bias` that you give. Numbers assigned
    to `.w` and `.b` become Values. `sources` lists the inputs that it is connected to, if not all.
    `nonlin=False` means a linear activation. `place` is its layer and its number there, for pictures.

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
        self.nin, _ = arguments.sizes(nin, [1])  # checked, as for a layer of one unit
        self.place = place
        self.sources = arguments.sources(sources, self.nin)
        activation = arguments.activation(activation, nonlin)
        if weights is None:
            weights = starting_weights(activation, len(self.sources), arguments.generator(seed))
        self.w, self.b, self.activation = weights, bias, activation

    def __call__(self, x: Any) -> Value:
        z = self.weighted_sum(as_list(x, self.nin, self))
        a = self.activate(z)
        if a.age > z.age and a.op:  # If the activation made a node, tell pictures whose output it is.
            a.z = z
        return a

    def weighted_sum(self, x: Sequence[Value | float]) -> Any:
        """Return z = w·x + b."""
        if len(self.sources) != len(x):  # Some connections are missing.
            x = [x[i] for i in self.sources]
        return dot(self.w, x, self.b)

    def activate(self, z: Value) -> Value:
        """Return a = activation(z)."""
        function = NAMED[self.activation] if isinstance(self.activation, str) else self.activation
        a = function(z)
        return a if isinstance(a, Value) else Value(a)  # max(0, z) can be a plain 0.


class Layer(LayerBase):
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
        self.nin, nout = arguments.sizes(nin, [nout])
        activation = arguments.activation(activation, nonlin)
        each = "linear" if activation == "softmax" else activation  # Softmax acts on the whole layer.
        generator = arguments.generator(seed)  # one for all, or the units would start alike
        self.neurons = [
            Neuron(self.nin, each, sources=sources, seed=generator, place=(number, j))
            for j, sources in enumerate(arguments.sources_of_each(connections, nout, self.nin), start=1)
        ]
        self.activation = activation

    def __call__(self, x: Any) -> Any:
        x = as_list(x, self.nin, self)
        h = [neuron(x) for neuron in self.neurons]
        if self._softmax:  # set along with `activation`
            h = softmax(h)
        return h[0] if len(h) == 1 else h


class MLP(NetworkBase):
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
        sizes = arguments.sizes(nin, nouts)  # [nin, *nouts]
        activations, masks = arguments.one_for_each_layer(len(nouts), activation, output, connections)
        generator = arguments.generator(seed)
        self.layers = [
            Layer(sizes[k], sizes[k + 1], activations[k], connections=masks[k], seed=generator, number=k + 1)
            for k in range(len(nouts))
        ]

    def __call__(self, x: Any) -> Any:
        x = as_list(x, self.layers[0].nin, self)
        for layer in self.layers:
            x = layer(x)
        return x


def as_list(x: Any, size: int, model: Any) -> list[Any]:
    """Return one example as a list of `size` inputs. It may come as a number, an array or a table's row."""
    is_ready = type(x) is list and len(x) == size and isinstance(x[0], (Value, float, int))
    return x if is_ready else arguments.example(x, size, model)
