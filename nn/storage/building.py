"""The models that a file describes whole, so that `load` can build them: our own parts, and no more.

`saving` records what `why_not_buildable` says of a model. `loading` calls `build` if given no model to fill.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, pairwise, takewhile

import numpy as np
from numpy.typing import NDArray

from nn.layers import MLP, Layer, Neuron
from nn.module import Module
from nn.parts import Dropout, Embedding, Sequential
from nn.storage.inventory import Inventory
from nn.storage.layer_tensors import matrices
from nn.storage.tensor_file import Header, Tensors, check_count
from nn.support.activation_names import name_of

#: Our own parts, and the list that each is made of.
_LISTS = {MLP: "layers", Sequential: "parts", Embedding: "rows", Layer: "", Neuron: "", Dropout: ""}


def why_not_buildable(inventory: Inventory) -> str | None:
    """Say what keeps `load` from building this model from the file alone, if anything does."""
    for held in inventory.held.values():
        item = held.item
        if isinstance(item, Module) and type(item) not in _LISTS:
            return f"the class {type(item).__name__}"
        if isinstance(item, Neuron) and not isinstance(item.activation, str):
            return f"the activation {name_of(item.activation)}"
    if any(len({neuron.activation for neuron in layer.neurons}) > 1 for layer in inventory.layers.values()):
        return "several activations in one layer"
    expected = dict(_tree(inventory.root, ""))
    for part in expected.values():
        if not isinstance(part, Module | list):
            return f"the function {name_of(part)}" if callable(part) else f"the {type(part).__name__}"
    layers = [path for path, part in expected.items() if type(part) in (Layer, Neuron)]
    # An Embedding's rows are the only lists that are items of a list.
    rows = {path: part for path, part in expected.items() if type(part) is list and path.endswith("]")}
    missing = expected.keys() - inventory.held.keys() - rows.keys()
    has_more = set(inventory.layers) != set(layers) or inventory.values != rows
    if inventory.shares_weights or missing or has_more:
        return "added or shared parts"
    for path, held in inventory.held.items():
        if held.role == "holder" and not inventory.is_routine(path) and path not in expected:
            return f"the {type(held.item).__name__} in {path}"
    return None


def _tree(part: object, path: str) -> Iterator[tuple[str, object]]:
    """Yield this part with its path, and then each part that `build` would make inside it."""
    yield path, part
    name = _LISTS.get(type(part))
    if name:
        list_path = _inside(path, name)
        items = getattr(part, name)
        yield list_path, items
        for k, item in enumerate(items):
            yield from _tree(item, f"{list_path}[{k}]")


def _inside(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def build(header: Header, tensors: Tensors) -> Module:
    """Return a model of the shape that the file describes. Seeds are fixed, so `random` is left alone."""
    if header["needs"]:
        raise ValueError(
            f"the model in it uses {header['needs']!s:.80}, which a file cannot hold. "
            "Build the model as before, then call nn.load(path, into=model)"
        )
    in_layers = sum(matrix.size for layer in header["layers"] for matrix in matrices(layer, tensors))
    if header["model"] in ("MLP", "Layer", "Neuron"):  # all that format 1 builds
        check_count(in_layers)
        return _stack(header["model"], header["layers"])
    records = header["records"]
    row_sizes = {path: size for path, (_, _, size) in header["values"].items()}
    layers = {layer["path"]: layer for layer in header["layers"]}
    check_count(in_layers + sum(row_sizes.values()))

    def listed(path: str, name: str) -> list[str]:
        """Return the paths of the items that the file has in this list."""
        paths = (f"{_inside(path, name)}[{k}]" for k in count())
        return [*takewhile(lambda path: path in records or path in layers or path in row_sizes, paths)]

    def part(path: str) -> Module:
        if not path:
            kind = header["model"]
        elif path in records:
            kind = records[path]["kind"]
        else:
            kind = "Neuron"  # the only part that gets no record
        if kind == "Sequential":
            return Sequential(*map(part, listed(path, "parts")))
        if kind == "Embedding":
            sizes = [row_sizes[row] for row in listed(path, "rows")]
            return Embedding(len(sizes), min(sizes), seed=0)
        if kind == "Dropout":
            return Dropout(records[_inside(path, "p")]["data"])
        if kind == "MLP":
            return _stack(kind, [layers[each] for each in listed(path, "layers")])
        return _stack(kind, [layers[path]])

    return part("")


def _stack(kind: str, layers: list[Header]) -> Module:
    """Return an MLP of these layers, or its only Layer or Neuron, as `kind` says."""
    for before, after in pairwise(layers):
        if after["inputs"] != before["units"]:
            raise ValueError(f"a layer of {before['units']} units feeds one of {after['inputs']} inputs")
    sizes = [layer["units"] for layer in layers]
    activations = [layer["activation"] for layer in layers]
    masks = [_mask(layer) for layer in layers]
    model = MLP(layers[0]["inputs"], sizes, activations, connections=masks, seed=0)
    built: dict[str, Module] = {"MLP": model, "Layer": model.layers[0], "Neuron": model.layers[0].neurons[0]}
    return built[kind]


def _mask(layer: Header) -> NDArray[np.uint8] | None:
    if layer["connections"] is None:
        return None
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(layer["connections"]), np.uint8))
    return bits[: layer["units"] * layer["inputs"]].reshape(layer["units"], layer["inputs"])
