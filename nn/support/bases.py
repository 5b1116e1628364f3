"""What Neuron, Layer and MLP offer besides their arithmetic: matrices, assignment, and a description.

These are the base classes of those in nn/layers.py. `describe` gives `draw` a model's wiring, and `_noun`
is what an error message calls the model.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from autograd import Value
from autograd.graphs import bulk
from autograd.graphs.model_plans import LayerPlan, UnitPlan
from autograd.support.base import watcher
from nn.activations import Activation
from nn.module import Module
from nn.support import arguments
from nn.support.activation_names import name_of, resolve

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from nn.data.tables import Floats

Scalar = TypeVar("Scalar", bound="np.generic")

#: A parameter's place ends with its input's number, from 1. This source gives a bias the number 0.
_BIAS_SOURCE = -1
#: How many attributes `Neuron.__init__` sets: nin, place, sources, w, b and activation.
_NEURON_ATTRIBUTES = 6


class NeuronBase(Module):
    """The base class of Neuron."""

    _noun = "neuron"
    nin: int
    place: tuple[int, int]
    sources: Sequence[int]
    activation: Activation
    w: list[Value] | Any  # They read as Values, and numbers may be assigned.
    b: Value | Any

    def __setattr__(self, name: str, held: Any) -> None:
        if name == "activation":
            held = resolve(held)
            if held == "softmax":
                raise ValueError("softmax acts on a whole layer. For a single unit, use sigmoid.")
        # A subclass that skips __init__ has no place, and keeps what it likes in these names.
        if name == "b" and hasattr(self, "place"):
            (held,) = _placed([held], self.place, (_BIAS_SOURCE,))
        elif name == "w" and hasattr(self, "place"):
            if len(held) != len(self.sources):
                raise ValueError(f"This neuron takes {len(self.sources)} weights but got {len(held)}.")
            held = _placed(held, self.place, self.sources)
        super().__setattr__(name, held)

    def _is_bare(self) -> bool:
        """Say whether it holds only what `Neuron` gave it, so that a search need not open it."""
        held = vars(self)
        return (
            type(self).__module__ == "nn.layers"
            and len(held) == _NEURON_ATTRIBUTES
            and type(held.get("activation")) is str
        )

    @property
    def nonlin(self) -> bool:
        """False for a linear unit, as in micrograd."""
        return self.activation != "linear"

    @nonlin.setter
    def nonlin(self, nonlin: bool) -> None:
        if not nonlin or getattr(self, "activation", "linear") == "linear":
            self.activation = "relu" if nonlin else "linear"

    def describe(self) -> list[LayerPlan]:
        return layers_of(self)[0].describe()

    def __repr__(self) -> str:
        return f"Neuron({self.nin}, {name_of(self.activation)!r})"


class LayerBase(Module):
    """The base class of Layer."""

    _noun = "layer"
    nin: int
    neurons: list[Any]
    activation: Activation

    @property
    def weights(self) -> Floats:
        """W, with one row for each unit and 0 for a missing connection. Assign a whole matrix to set it."""
        return _read_only(self._matrix([_read(neuron.w) for neuron in self.neurons]))

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        present = self.connections
        matrix = arguments.array(weights, present.shape, "weights")
        units, inputs = ((matrix != 0) & ~present).nonzero()
        if len(units):
            j = units[0]
            i = inputs[0]
            raise ValueError(f"Unit {j} is not connected to input {i}, so weights[{j}][{i}] must be 0.")
        bulk.write([w for neuron in self.neurons for w in neuron.w], matrix[present].tolist())

    @property
    def biases(self) -> Floats:
        """b, with one number for each unit. Assign a whole list to set it."""
        import numpy as np

        return _read_only(np.array(_read([neuron.b for neuron in self.neurons])))

    @biases.setter
    def biases(self, biases: ArrayLike) -> None:
        numbers = arguments.array(biases, (len(self.neurons),), "biases")
        bulk.write([neuron.b for neuron in self.neurons], numbers.tolist())

    @property
    def connections(self) -> NDArray[np.bool_]:
        """True where W has a weight."""
        return _read_only(self._matrix([1.0] * len(self.neurons)).astype(bool))

    def _matrix(self, rows: Sequence[list[float] | float]) -> Floats:
        """Return a matrix of W's shape, with each unit's numbers under the inputs that it is connected to."""
        import numpy as np

        matrix = np.zeros((len(self.neurons), self.nin))
        for j, (neuron, row) in enumerate(zip(self.neurons, rows)):
            if len(neuron.sources) == self.nin:  # The usual case needs no slow list of columns.
                matrix[j] = row
            else:
                matrix[j, list(neuron.sources)] = row
        return matrix

    def describe(self) -> list[LayerPlan]:
        units = [UnitPlan(neuron.sources, neuron.w, neuron.b) for neuron in self.neurons]
        return [LayerPlan(self.nin, name_of(self.activation), units)]

    def __repr__(self) -> str:
        return f"Layer({self.nin}, {len(self.neurons)}, {name_of(self.activation)!r})"


class NetworkBase(Module):
    """The base class of MLP."""

    _noun = "network"
    layers: list[Any]

    def describe(self) -> list[LayerPlan]:
        return [plan for layer in self.layers for plan in layer.describe()]

    def __repr__(self) -> str:
        sizes = [len(layer.neurons) for layer in self.layers]
        *hidden, last = (name_of(layer.activation) for layer in self.layers)
        shown = f"activation={hidden[0] if len(set(hidden)) == 1 else hidden!r}, " if hidden else ""
        return f"MLP({self.layers[0].nin}, {sizes}, {shown}output={last!r})"


class LayerOfOne(LayerBase):
    """A lone neuron, seen as a layer."""

    def __init__(self, neuron: NeuronBase) -> None:
        self.nin = neuron.nin
        self.neurons = [neuron]
        self.activation = neuron.activation


def mark_for_pictures(a: Value, z: Value) -> None:
    """Note on a unit's output which weighted sum it came from, so that a picture can draw them as one."""
    if a.age > z.age and a.op:  # A linear activation makes no node of its own.
        a.z = z


def layers_of(model: Module) -> list[LayerBase]:
    """Return the layers that a model holds. A lone neuron counts as a layer of one."""
    if isinstance(model, NeuronBase):
        return [LayerOfOne(model)]
    return [module for module in model.modules() if isinstance(module, LayerBase)]


def _placed(numbers: Sequence[Value | float], place: tuple[int, int], sources: Sequence[int]) -> list[Value]:
    """Return the numbers as Values that know their place in a network, by which the views name them."""
    layer, unit = place
    values = [number if isinstance(number, Value) else Value(number) for number in numbers]
    for value, source in zip(values, _from_one(sources)):
        if not value.place:  # A weight that two units share keeps its first place.
            value.place = layer, unit, source
    return values


@lru_cache(maxsize=2)
def _from_one(sources: Sequence[int]) -> list[int]:
    """The units of a wide layer share these ints, which saves a tenth of its memory."""
    return [i + 1 for i in sources]


def _read(values: Sequence[Value]) -> list[float]:
    tracer = watcher.get()
    if tracer is not None:  # The numbers would stay in the program after the weights had changed.
        tracer.refuse("reads a layer's .weights or .biases")
    try:
        return bulk.read(values)
    except AttributeError:
        raise TypeError(
            "One of these weights is not a Value. To set a single weight, use w[i].data = …."
        ) from None


def _read_only(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """It is a copy, so writing into it would change nothing."""
    array.flags.writeable = False
    return array
