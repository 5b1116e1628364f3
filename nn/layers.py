"""A neuron, a layer of neurons, and a stack of layers. Each is a function of one example.

An *example* is one case from your data, such as one house's size and age. The type `Example` is one
number or a list of them, plain or as Values.

A neuron, or *unit*, multiplies each input by a *weight*, adds those up with a *bias*, and applies a
function such as tanh, its *activation*. The activation "linear" leaves the sum as it is.

A weight is a Value, so calling a model builds a graph, and `backward()` gives every weight its gradient.
*Training* moves each weight a little against its gradient, again and again, to make the output less wrong.

All three classes inherit `parameters()` from `Module` in module.py. It lists the Values that a model
holds, which here are each neuron's `w` and `b`.

Read each `__call__` first. You can skip nn/support: `arguments` checks what a caller passes, and the
base classes add conveniences, such as printing and `layer.weights`. What is "for pictures" only helps
to draw the network, and changes no number.
"""

from __future__ import annotations

from collections.abc import Sequence

from autograd import Value, dot
from nn.activations import NAMED, Activation, softmax, starting_weights
from nn.support import arguments
from nn.support.arguments import Connections, Example, Seed, as_list, as_value
from nn.support.bases import LayerBase, NetworkBase, NeuronBase, mark_for_pictures


class Neuron(NeuronBase):
    """One unit: a = activation(w·x + b).

    It takes `nin` inputs, and starts from small random weights or from the `weights` and `bias` that you
    give. `sources` lists the inputs that it is connected to, if not all. `nonlin=False` is micrograd's
    way to ask for a linear activation. `place` is its layer and its number there, for pictures.
    Numbers assigned to `.w` and `.b` become Values. The same `seed` gives the same random weights.

    >>> both = Neuron(2, "step", weights=[1, 1], bias=-1.5)  # step is 1 above 0, and otherwise 0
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
        self.nin = arguments.input_count(nin)
        self.place = place
        self.sources = arguments.sources(sources, self.nin)  # 0, 1, … nin − 1, unless given
        activation = arguments.activation(activation, nonlin)
        if weights is None:
            # Random, because units that start alike can get the same gradients and stay alike for ever.
            # Their size suits the activation, so that numbers neither fade nor blow up from layer to layer.
            weights = starting_weights(activation, len(self.sources), arguments.generator(seed))
        # The parameters are Values, so that each gets a gradient. NeuronBase notes their place for pictures.
        self.w = [as_value(weight) for weight in weights]
        self.b = as_value(bias)
        self.activation = activation

    def __call__(self, x: Example) -> Value:
        inputs = as_list(x, self.nin, self)  # x as a list, checked to suit this neuron
        z = self.weighted_sum(inputs)
        a = self.activate(z)
        mark_for_pictures(a, z)
        return a

    def weighted_sum(self, x: Sequence[Value | float]) -> Value:
        """Return z = w·x + b."""
        if len(self.sources) != len(x):  # Some connections are missing, so leave those inputs out.
            x = [x[i] for i in self.sources]
        z: Value = dot(self.w, x, self.b)  # w[0]*x[0] + w[1]*x[1] + … + b, as one node
        return z

    def activate(self, z: Value) -> Value:
        """Return a = activation(z)."""
        # The activation is a name, such as "tanh", or a function of your own.
        function = NAMED[self.activation] if isinstance(self.activation, str) else self.activation
        a = function(z)
        return a if isinstance(a, Value) else Value(a)  # Your own max(0, z) can give a plain 0.


class Layer(LayerBase):
    """Units side by side: h = activation(Wx + b). One unit gives a Value, several give a list.

    W has one row of weights for each unit. `connections` has W's shape, with 0 or False where one is missing.
    `number` is the layer's place in its network, from 1, by which pictures name its weights.

    >>> layer = Layer(2, 2, "linear")
    >>> layer.weights, layer.biases = [[1, 2], [3, 4]], [0, 10]
    >>> [h.data for h in layer([1, 1])]
    [3.0, 17.0]
    """

    neurons: list[Neuron]
    _softmax = False  # Does a softmax follow the units? `of_each_unit`, below, says what that is.

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: Activation = "relu",
        *,
        connections: Connections = None,
        nonlin: bool = True,
        seed: Seed = None,
        number: int = 1,
    ) -> None:
        self.nin, nout = arguments.sizes(nin, [nout])
        activation = arguments.activation(activation, nonlin)
        # The units draw in turn from one stream of random numbers. The same seed each would make them alike.
        generator = arguments.generator(seed)
        self.neurons = []
        for j, sources in enumerate(arguments.sources_of_each(connections, nout, self.nin), start=1):
            neuron = Neuron(
                self.nin, of_each_unit(activation), sources=sources, seed=generator, place=(number, j)
            )
            self.neurons.append(neuron)
        self.activation = activation  # This runs the setter below.

    def __call__(self, x: Example) -> Value | list[Value]:
        inputs = as_list(x, self.nin, self)
        h: list[Value] = [neuron(inputs) for neuron in self.neurons]
        if self._softmax:
            h = softmax(h)
        return h[0] if len(h) == 1 else h

    @property
    def activation(self) -> Activation:
        """The units' activation. Assign one to change them all."""
        return "softmax" if self._softmax else self.neurons[0].activation

    @activation.setter
    def activation(self, activation: Activation) -> None:
        activation = arguments.layer_activation(activation, len(self.neurons))
        self._softmax = activation == "softmax"
        for neuron in self.neurons:
            neuron.activation = of_each_unit(activation)


def of_each_unit(activation: Activation) -> Activation:
    """Return what each unit of a layer applies.

    A *softmax* turns the units' sums z into probabilities, eᶻ / Σeᶻ. It needs all the sums at once, so
    the units stay linear and the layer applies it.
    """
    return "linear" if activation == "softmax" else activation


class MLP(NetworkBase):
    """A multilayer perceptron: a stack of layers, with `nin` inputs and `nouts[k]` units in `layers[k]`.

    `output` is the last layer's activation (linear, unless given), and `activation` is for the others,
    the hidden layers. Or make `activation` a list, with one for each hidden layer or for every layer.
    `connections` has one entry for each layer: None, or a matrix as for `Layer`.

    >>> model = MLP(2, [4, 1], activation="tanh", output="sigmoid", seed=0)
    >>> len(model.parameters()), model([0, 0]).data
    (17, 0.5)
    """

    layers: list[Layer]

    def __init__(
        self,
        nin: int,
        nouts: Sequence[int],
        activation: Activation | Sequence[Activation] = "relu",
        output: Activation | None = None,
        *,
        connections: Sequence[Connections] | None = None,
        seed: Seed = None,
    ) -> None:
        sizes = arguments.sizes(nin, nouts)  # [nin, nouts[0], nouts[1], …]
        activations, connections = arguments.one_for_each_layer(len(nouts), activation, output, connections)
        generator = arguments.generator(seed)
        self.layers = [
            Layer(
                sizes[k],
                sizes[k + 1],
                activations[k],
                connections=connections[k],
                seed=generator,
                number=k + 1,
            )
            for k in range(len(nouts))
        ]

    def __call__(self, x: Example) -> Value | list[Value]:
        h: Value | list[Value] = as_list(x, self.layers[0].nin, self)
        for layer in self.layers:
            h = layer(h)  # Each layer's output is the next one's input.
        return h
