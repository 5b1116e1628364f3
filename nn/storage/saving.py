"""`save`: from a model, and perhaps its optimiser, to a file of format 2.

It takes an `inventory` of the model, turns each part into tensors or JSON, and hands those to `tensor_file`.
A ValueError raised on the way completes the sentence "Cannot save the file: …".
"""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterator
from itertools import chain

import numpy as np

from autograd import Value
from autograd.graphs import bulk
from autograd.graphs.holders import NEAR
from autograd.system.files import replace_file
from nn.module import Module
from nn.optim import Optimizer
from nn.storage.building import why_not_buildable
from nn.storage.inventory import Inventory, first_places
from nn.storage.layer_tensors import layer_header, layer_values
from nn.storage.nests import nests_of
from nn.storage.plain_data import NotPlainError, to_json
from nn.storage.records import records_of
from nn.storage.tensor_file import RESERVED, Header, Tensors, check_count, to_bytes
from nn.storage.value_attributes import attributes_of, tables_of
from nn.support.bases import LayerBase, NetworkBase, NeuronBase
from nn.support.search import leaves_of, lists_its_own
from nn.support.strays import ADVICE, stray_places


def save(model: Module, path: str | os.PathLike[str], optimizer: Optimizer | None = None) -> None:
    """Write a model's weights, and the numbers, text and arrays that it keeps, to one file.

    Give the `optimizer` too, to pause a run. If anything goes wrong, a file that was there stays whole.
    """
    if not isinstance(model, Module):
        raise TypeError(f"save takes a model and then a path, but its first argument is {model!r:.60}.")
    if optimizer is not None and not isinstance(optimizer, Optimizer):
        raise TypeError(
            f"optimizer must be one such as nn.Adam(model.parameters()), but got {optimizer!r:.60}."
        )
    for name in "classes_", "columns_":
        try:
            to_json(getattr(model, name))
        except NotPlainError as error:
            raise TypeError(
                f"A file cannot hold {error.args[0]!r:.60}, in the model's {name}. Turn the labels into text."
            ) from None
    inventory = Inventory(model)
    try:
        header, tensors = _parameters(model, inventory)
        # An MLP's arrays go into the description, so that its tensors are those of a torch.nn.Sequential.
        is_stack = isinstance(model, (NetworkBase, LayerBase, NeuronBase))
        header["records"] = records_of(inventory, None if is_stack else tensors)
        header["nests"] = nests_of(inventory)
        # After `w -= step` every weight may be an inner node, and those are in the nests.
        if not (header["layers"] or header["values"] or header["nests"]):
            raise ValueError(f"this {type(model).__name__} has no parameters")
        header["attributes"] = attributes_of(_values(inventory))
        header["optimizer"] = None if optimizer is None else _optimizer(optimizer, inventory, tensors)
    except ValueError as error:
        raise ValueError(f"Cannot save {path}: {error}.") from None
    replace_file(path, to_bytes(header, tensors))
    places = stray_places(model)
    if places:
        warnings.warn(f"The weights in {', '.join(places)} are not in {path}. {ADVICE}", stacklevel=2)


def _parameters(model: Module, inventory: Inventory) -> tuple[Header, Tensors]:
    """Return the tensors of the layers and of the other leaves, and the description of those."""
    # torch.nn.Sequential numbers its activations too, so an MLP's layers are 0, 2, 4 and so on.
    stacked = getattr(model, "layers", ()) if isinstance(model, NetworkBase) else ()
    torch_names = {id(layer): str(2 * k) for k, layer in enumerate(stacked)}
    tensors: Tensors = {}
    layers = []
    for path, layer in inventory.layers.items():
        name = torch_names.get(id(layer), path or "0")
        tensors[f"{name}.weight"] = layer.weights
        tensors[f"{name}.bias"] = layer.biases
        layers.append({"path": path, "tensors": name, **layer_header(layer)})
    numbers: dict[str, list[float]] = {}  # The leaves in one attribute share a tensor.
    values = {}
    for path, row in inventory.values.items():
        name = inventory.attribute[path]
        if name in tensors or name == RESERVED:  # A layer may have an attribute called `weight` or `bias`.
            name += ":values"
        start = len(numbers.setdefault(name, []))
        values[path] = [name, start, len(row)]
        numbers[name] += bulk.read(row)
    tensors |= {name: np.array(row) for name, row in numbers.items()}
    check_count(sum(tensor.size for tensor in tensors.values()))
    bad = [name for name, tensor in tensors.items() if not np.isfinite(tensor).all()]
    if bad:
        # A Value that is not trained may be infinite, as in a mask.
        trained = model.parameters() if lists_its_own(model) else leaves_of(model, NEAR)
        if not all(map(math.isfinite, bulk.read(trained))):
            raise ValueError(f"its {bad[0]} holds inf or NaN")
    needs = why_not_buildable(inventory)
    return {"model": type(model).__name__, "needs": needs, "layers": layers, "values": values}, tensors


def _values(inventory: Inventory) -> Iterator[Value]:
    """Return the Values in the file's order."""
    return chain(*map(layer_values, inventory.layers.values()), *inventory.values.values())


def _optimizer(optimizer: Optimizer, inventory: Inventory, tensors: Tensors) -> Header:
    """Describe the optimiser. Each of its parameters is recorded as a place among the file's Values."""
    values = list(_values(inventory))
    places = first_places(chain(values, optimizer.parameters))[len(values) :]
    foreign = int((places >= len(values)).sum())
    if foreign:
        raise ValueError(
            f"{foreign:,} of the optimiser's {len(places):,} parameters are not this model's. Make the "
            "optimiser from model.parameters(), and keep every Value that it trains in the model"
        )
    tensors["optimizer:parameters"] = places.astype(np.int64)
    tables = tables_of(optimizer)
    return {
        "kind": type(optimizer).__name__,
        "records": records_of(Inventory(optimizer).without(tables), tensors, "optimizer:"),
        "tables": tables,
    }
