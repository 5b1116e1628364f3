"""A layer in a file: its description, which is compared, and the tensors of its weights and biases.

`saving` writes these. `loading`, `format1` and `building` read them.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from autograd import Value
from nn.storage.tensor_file import Header, Tensors, floats
from nn.support.bases import LayerBase


def layer_header(layer: LayerBase) -> Header:
    """Return a layer's sizes, activation and connections.

    A user's own activation is None. If connections are missing, W's mask is given row by row, as bits.
    """
    present = layer.connections
    each = [n.activation if isinstance(n.activation, str) else None for n in layer.neurons]
    mixed = len(set(each)) > 1
    return {
        "inputs": layer.nin,
        "units": len(layer.neurons),
        "activation": None if mixed or each[0] is None else layer.activation,
        "activations": each if mixed else None,
        "connections": None if present.all() else np.packbits(present).tobytes().hex(),
    }


def layer_values(layer: LayerBase) -> list[Value]:
    """Return a layer's weights, unit by unit, and then its biases."""
    return [w for neuron in layer.neurons for w in neuron.w] + [neuron.b for neuron in layer.neurons]


def matrices(saved: Header, tensors: Tensors) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the W and b of a layer in the file."""
    weights = floats(tensors, f"{saved['tensors']}.weight", [saved["units"], saved["inputs"]])
    biases = floats(tensors, f"{saved['tensors']}.bias", [saved["units"]])
    return weights, biases


def numbers_for(layer: LayerBase, saved: Header, tensors: Tensors, name: str) -> NDArray[np.float64]:
    """Return the file's number for each of `layer_values(layer)`, or raise if its layer differs."""
    for key, found in layer_header(layer).items():
        if found != saved.get(key, found):
            detail = "" if key == "connections" else f": {saved[key] or 'its own'}, not {found or 'its own'}"
            raise ValueError(f"its layer {name} differs from the model's in its {key}{detail}")
    weights, biases = matrices(saved, tensors)
    rows = (
        row if neuron.sources == range(layer.nin) else row[list(neuron.sources)]
        for row, neuron in zip(weights, layer.neurons)
    )
    return np.concatenate([*rows, biases])
