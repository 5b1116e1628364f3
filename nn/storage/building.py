"""The models that a file describes whole, so that `load` can build them: our own parts, and no more."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, pairwise, takewhile
from typing import Any

import numpy as np

from nn.layers import MLP, Layer, Neuron
from nn.module import Module
from nn.parts import Dropout, Embedding, Sequential
from nn.storage.inventory import Inventory
from nn.storage.layer_tensors import matrices
from nn.storage.tensor_file import Header, Tensors, check_count
from nn.support.activation_names import name_of

#: Our own parts, and the list that each is made of.
_LISTS = {MLP: "layers", Sequential: "parts", Embedding: "rows", Layer: "", Neuron: "", Dropout: ""}


def own_code(inventory: Inventory) -> str | None:
    """Say what keeps `load` from building this model from the file alone, if anything does."""
    for item, _, _, _ in inventory.held.values():
        if isinstance(item, Module) and type(item) not in _LISTS:
            return f"the class {type(item).__name__}"
        if isinstance(item, Neuron) and not isinstance(item.activation, str):
            return f"the activation {name_of(item.activation)}"
    if any(len({neuron.activation for neuron in layer.neurons}) > 1 for layer in inventory.layers.values()):
        return "several activations in one layer"
    expected = dict(_tree(inventory.root, ""))
    for part in expected.values():
        if not isinstance(part, Module | list):
            return f"the function {name_of(part)}"
    layers = [path for path, part in expected.items() if type(part) in (Layer, Neuron)]
    rows = {path: part for path, part in expected.items() if type(part) is list and path.endswith("]")}
    missing = expected.keys() - inventory.held.keys() - rows.keys()
    if inventory.shares_weights or missing or {*inventory.layers} != {*layers} or inventory.values != rows:
        return "added or shared parts"
    for path, (item, role, _, _) in inventory.held.items():
        if role == "holder" and not (inventory.is_routine(path) or path in expected):
            return f"the {type(item).__name__} in {path}"
    return None


def _tree(part: Any, path: str) -> Iterator[tuple[str, Any]]:
    yield path, part
    if name := _LISTS.get(type(part)):
        yield (path := _inside(path, name)), getattr(part, name)
        for k, item in enumerate(getattr(part, name)):
            yield from _tree(item, f"{path}[{k}]")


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
    records, rows, layers = header["records"], header["values"], {x["path"]: x for x in header["layers"]}
    check_count(in_layers + sum(size for _, _, size in rows.values()))

    def listed(path: str, name: str) -> list[str]:
        paths = (f"{_inside(path, name)}[{k}]" for k in count())
        return [*takewhile(lambda path: path in records or path in layers or path in rows, paths)]

    def part(path: str) -> Module:
        kind = records.get(path, {"kind": "Neuron"})["kind"] if path else header["model"]
        if kind == "Sequential":
            return Sequential(*map(part, listed(path, "parts")))
        if kind == "Embedding":
            sizes = [rows[row][2] for row in listed(path, "rows")]
            return Embedding(len(sizes), min(sizes), seed=0)
        if kind == "Dropout":
            return Dropout(records[_inside(path, "p")]["data"])
        return _stack(kind, [layers[each] for each in (listed(path, "layers") if kind == "MLP" else [path])])

    return part("")


def _stack(kind: str, layers: list[Header]) -> Module:
    for before, after in pairwise(layers):
        if after["inputs"] != before["units"]:
            raise ValueError(f"a layer of {before['units']} units feeds one of {after['inputs']} inputs")
    sizes, activations = ([layer[key] for layer in layers] for key in ("units", "activation"))
    model = MLP(layers[0]["inputs"], sizes, activations, connections=[*map(_mask, layers)], seed=0)
    built: dict[str, Module] = {"MLP": model, "Layer": model.layers[0], "Neuron": model.layers[0].neurons[0]}
    return built[kind]


def _mask(layer: Header) -> Any:
    if layer["connections"] is None:
        return None
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(layer["connections"]), np.uint8))
    return bits[: layer["units"] * layer["inputs"]].reshape(layer["units"], layer["inputs"])
