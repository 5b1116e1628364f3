"""Reading format 1, which has no paths: layers and other parameters are matched by their order."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from autograd.graphs import bulk
from autograd.graphs.holders import NEAR
from nn.module import Module
from nn.storage.layer_tensors import numbers_for, values_in
from nn.storage.tensor_file import Header, Tensors, check_count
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


def plan(model: Module, header: Header, tensors: Tensors) -> tuple[list[Callable[[], object]], list[str]]:
    """Return the changes that fill the model, and a sentence about any parameters that the file lacks."""
    near = [part for part in modules_of(model, NEAR) if isinstance(part, LayerBase)]
    layers = layers_of(model) if isinstance(model, NeuronBase) else near
    if len(layers) != len(header["layers"]):
        raise ValueError(f"it has {len(header['layers'])} layer(s), but the model has {len(layers)}")
    values = [value for layer in layers for value in values_in(layer)]
    in_layers, numbers = set(values), tensors.get("others", np.empty(0)).astype(float).ravel().tolist()
    others = everything = [p for p in model.parameters() if p not in in_layers]
    if len(others) != len(numbers):  # Those in helpers, closures and classes were saved only if listed.
        far = set(leaves_of(model)) - set(leaves_of(model, NEAR))
        once = list(dict.fromkeys(others))
        others = once if len(once) == len(numbers) else [p for p in others if p not in far]
    if len(others) != len(numbers):
        raise ValueError(
            f"it has {len(numbers)} parameter(s) outside layers, but the model has {len(others)}"
        )
    for k, (layer, saved) in enumerate(zip(layers, header["layers"]), start=1):
        numbers += numbers_for(layer, saved, tensors, str(k)).tolist()
    cut = None if header["cut"] is None else float(header["cut"])
    labels = {"classes_": header["classes"], "columns_": header["columns"], "cut_": cut}
    changes = [partial(bulk.write, others + values, numbers), partial(vars(model).update, labels)]
    lacking = len(set(everything) - set(others))
    doubt = (
        f"It has format 1, and lacks {lacking:,} parameter(s) that are held by helpers, closures or classes."
    )
    return [*changes], [doubt] if lacking else []
