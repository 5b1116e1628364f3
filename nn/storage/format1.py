"""Reading format 1, which has no paths: layers and other parameters are matched by their order.

Release 0.1.0 wrote it. `loading` calls `check` and then `plan`, in place of its own steps for format 2.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from autograd import Value
from autograd.graphs import bulk
from autograd.graphs.holders import NEAR
from nn.module import Module
from nn.storage.layer_tensors import layer_values, numbers_for
from nn.storage.tensor_file import Changes, Header, Tensors, check_count
from nn.support.bases import LayerBase, NeuronBase, layers_of
from nn.support.search import leaves_of, modules_of


def check(header: Header, tensors: Tensors) -> None:
    """Name each layer's tensors, as format 2 does, and look for the damage that shows without a checksum."""
    for k, layer in enumerate(header["layers"]):
        layer["tensors"] = str(2 * k)
    check_count(sum(tensor.size for tensor in tensors.values()))
    for name, tensor in tensors.items():
        if not np.isfinite(tensor).all():
            raise ValueError(f"its {name} holds inf or NaN")
    labels = [*(header["classes"] or ()), *(header["columns"] or ())]
    if any(type(label) not in (str, int, float, bool) for label in labels):
        raise ValueError("its names of classes or columns are damaged")


def plan(model: Module, header: Header, tensors: Tensors) -> tuple[Changes, list[str]]:
    """Return the changes that fill the model, and a sentence about any parameters that the file lacks."""
    near = [part for part in modules_of(model, NEAR) if isinstance(part, LayerBase)]
    layers = layers_of(model) if isinstance(model, NeuronBase) else near
    if len(layers) != len(header["layers"]):
        raise ValueError(f"it has {len(header['layers'])} layer(s), but the model has {len(layers)}")
    values = [value for layer in layers for value in layer_values(layer)]
    numbers = tensors.get("others", np.empty(0)).astype(float).ravel().tolist()
    in_layers = set(values)
    outside_layers = [p for p in model.parameters() if p not in in_layers]
    others = _saved_among(outside_layers, model, len(numbers))
    if len(others) != len(numbers):
        raise ValueError(
            f"it has {len(numbers)} parameter(s) outside layers, but the model has {len(others)}"
        )
    for k, (layer, saved) in enumerate(zip(layers, header["layers"]), start=1):
        numbers += numbers_for(layer, saved, tensors, str(k)).tolist()
    cut = None if header["cut"] is None else float(header["cut"])
    labels = {"classes_": header["classes"], "columns_": header["columns"], "cut_": cut}
    changes: Changes = [partial(bulk.write, others + values, numbers), partial(vars(model).update, labels)]
    lacking = len(set(outside_layers) - set(others))
    if not lacking:
        return changes, []
    caveat = (
        f"It has format 1, and lacks {lacking:,} parameter(s) that are held by helpers, closures or classes."
    )
    return changes, [caveat]


def _saved_among(parameters: list[Value], model: Module, count: int) -> list[Value]:
    """Return those of the parameters that release 0.1.0 would have saved, given that it saved `count`."""
    if len(parameters) == count:
        return parameters
    without_repeats = list(dict.fromkeys(parameters))
    if len(without_repeats) == count:
        return without_repeats
    # That release did not search helper objects, closures or classes.
    unsearched = set(leaves_of(model)) - set(leaves_of(model, NEAR))
    return [p for p in parameters if p not in unsearched]
