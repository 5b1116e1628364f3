"""Saving a model as a safetensors file, and loading it again. A file holds numbers and text, never code.

Layer k's tensors are `{2k}.weight` and `{2k}.bias`, as in a torch.nn.Sequential that has an activation
after each Linear. Any other parameters are in `others`. The rest is JSON, in the metadata's "buthow".
"""

from __future__ import annotations

import json
import math
import os
from itertools import pairwise
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as to_bytes

from autograd import Value
from autograd.support import bulk
from autograd.support.files import replace_file
from nn.activations import name_of
from nn.arguments import MAX_PARAMETERS
from nn.bases import LayerBase, layers_of
from nn.data.tables import Floats, plain
from nn.layers import MLP, Layer, Neuron
from nn.module import Module

FORMAT = 1


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write a model's architecture, weights, class names and column names to one file.

    If anything goes wrong, a file that was already there stays whole.
    """
    if not isinstance(model, Module):
        raise TypeError(f"save takes a model and then a path, but its first argument is {model!r:.60}.")
    layers = layers_of(model)
    others = _others(model, layers)
    tensors = {"others": np.array(bulk.read(others))} if others else {}
    for k, layer in enumerate(layers):
        tensors[f"{2 * k}.weight"], tensors[f"{2 * k}.bias"] = layer.weights, layer.biases
    if not tensors:
        raise ValueError(f"Cannot save {path}: this {type(model).__name__} has no parameters.")
    if problem := _too_many([t.shape for t in tensors.values()]) or _not_finite(tensors):
        raise ValueError(f"Cannot save {path}: {problem}.")
    header = {
        "format": FORMAT,
        "model": type(model).__name__,
        "needs": _own_code(model, layers, others),
        "layers": [_describe(layer) for layer in layers],
        "classes": _labels(model.classes_, "classes_"),
        "columns": _labels(model.columns_, "columns_"),
        "cut": None if model.cut_ is None else float(model.cut_),
    }
    replace_file(path, to_bytes(tensors, {"buthow": json.dumps(header)}))


def load(path: str | os.PathLike[str], into: Module | None = None) -> Any:
    """Return the model in a file that `save` wrote.

    A file holds no code. So for a Module or an activation of your own, build the model as before and
    pass it as `into`: it is filled and returned, or left as it was if it does not match the file.
    """
    if into is not None and not isinstance(into, Module):
        raise TypeError(f"into takes a model to fill, such as MyModel(), but got {into!r:.60}.")
    with open(path, "rb"):  # Python's errors name the file, and safetensors's do not.
        pass
    try:
        header, tensors = _read(path)
        model = _build(header) if into is None else into
        _fill(model, header, tensors)
    except SafetensorError as error:
        raise ValueError(
            f"Cannot load {path}: it is cut short, or is not a safetensors file ({error})."
        ) from None
    except (json.JSONDecodeError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"Cannot load {path}: its description is damaged ({error!r:.100}).") from error
    except ValueError as error:
        raise ValueError(f"Cannot load {path}: {str(error).rstrip('.'):.400}.") from None
    return model


# Saving


def _others(model: Module, layers: list[LayerBase]) -> list[Value]:
    """Return the parameters that are not a layer's weights or biases."""
    in_layers = {p for layer in layers for neuron in layer.neurons for p in (*neuron.w, neuron.b)}
    return [p for p in model.parameters() if p not in in_layers]


def _describe(layer: LayerBase) -> dict[str, Any]:
    """Missing connections are W's mask, row by row, as bits. An activation with no name of ours is None."""
    present = layer.connections
    named = isinstance(layer.activation, str) and len({str(n.activation) for n in layer.neurons}) == 1
    return {
        "inputs": layer.nin,
        "units": len(layer.neurons),
        "activation": layer.activation if named else None,
        "connections": None if present.all() else np.packbits(present).tobytes().hex(),
    }


def _own_code(model: Module, layers: list[LayerBase], others: list[Value]) -> str | None:
    """Say what keeps `load` from building this model from the file alone, if anything does."""
    for part in model.modules():
        if type(part) not in (MLP, Layer, Neuron):
            return f"the class {type(part).__name__}"
        if isinstance(part, Neuron) and not isinstance(part.activation, str):
            return f"the activation {name_of(part.activation)}"
    if any(len({neuron.activation for neuron in layer.neurons}) > 1 for layer in layers):
        return "several activations in one layer"
    weights = [p for layer in layers for neuron in layer.neurons for p in (*neuron.w, neuron.b)]
    if others or len(set(weights)) < len(weights) or getattr(model, "layers", layers) != layers:
        return "added or shared parts"
    return None


def _labels(labels: Any, name: str) -> list[Any] | None:
    if labels is None:
        return None
    names = [plain(label) for label in labels]
    if odd := [label for label in names if type(label) not in (str, int, float, bool)]:
        raise TypeError(f"A saved model's {name} are text, numbers or booleans, but one is {odd[0]!r:.60}.")
    return names


# Loading. A ValueError here completes the sentence "Cannot load the file: …".


def _read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, Floats]]:
    """Check the header against itself and the limit, and only then read the tensors."""
    with safe_open(path, "numpy") as file:
        text = (file.metadata() or {}).get("buthow")
        if text is None:
            raise ValueError("it is a safetensors file, but nn.save did not write it")
        header = json.loads(text)
        if header["format"] != FORMAT:
            raise ValueError(
                f"it has format {header['format']!r:.20}, and this version reads format {FORMAT}. "
                "A newer buthow may open it"
            )
        expected: dict[str, list[int]] = {}
        for k, layer in enumerate(header["layers"]):
            expected[f"{2 * k}.weight"] = [layer["units"], layer["inputs"]]
            expected[f"{2 * k}.bias"] = [layer["units"]]
        stored = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118 (it is not a dict)
        shapes = {name: tensor.get_shape() for name, tensor in stored.items()}
        if "others" in shapes:
            expected["others"] = [math.prod(shapes["others"])]
        for name in sorted(expected | shapes):
            if shapes.get(name) != expected.get(name) or 0 in shapes[name]:
                raise ValueError(f"its tensor {name} has shape {shapes.get(name)}, not {expected.get(name)}")
            if stored[name].get_dtype() != "F64":
                raise ValueError(f"its tensor {name} holds {stored[name].get_dtype()}, not F64")
        if problem := _too_many(list(shapes.values())):
            raise ValueError(problem)
        tensors = {name: file.get_tensor(name) for name in shapes}
    if problem := _not_finite(tensors):
        raise ValueError(problem)
    return header, tensors


def _too_many(shapes: list[Any]) -> str | None:
    count = sum(map(math.prod, shapes))
    return f"it has {count:,} parameters; the limit is {MAX_PARAMETERS:,}" if count > MAX_PARAMETERS else None


def _not_finite(tensors: dict[str, Floats]) -> str | None:
    bad = [name for name, tensor in tensors.items() if not np.isfinite(tensor).all()]
    return f"its {bad[0]} holds inf or NaN" if bad else None


def _mask(layer: dict[str, Any]) -> Any:
    if layer["connections"] is None:
        return None
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(layer["connections"]), np.uint8))
    return bits[: layer["units"] * layer["inputs"]].reshape(layer["units"], layer["inputs"])


def _build(header: dict[str, Any]) -> Module:
    if header["needs"]:
        raise ValueError(
            f"the model in it uses {header['needs']!s:.80}, which a file cannot hold. "
            "Build the model as before, then call nn.load(path, into=model)"
        )
    layers = header["layers"]
    for before, after in pairwise(layers):
        if after["inputs"] != before["units"]:
            raise ValueError(f"a layer of {before['units']} units feeds one of {after['inputs']} inputs")
    sizes, activations = ([layer[key] for layer in layers] for key in ("units", "activation"))
    # The seed is fixed so that loading draws nothing from `random`.
    model = MLP(layers[0]["inputs"], sizes, activations, connections=[*map(_mask, layers)], seed=0)
    built: dict[str, Module] = {"MLP": model, "Layer": model.layers[0], "Neuron": model.layers[0].neurons[0]}
    return built[header["model"]]


def _fill(model: Module, header: dict[str, Any], tensors: dict[str, Floats]) -> None:
    """Check everything first, so that a model which does not match is left as it was."""
    layers = layers_of(model)
    parameters, numbers = _others(model, layers), tensors.get("others", np.empty(0)).tolist()
    if len(layers) != len(header["layers"]):
        raise ValueError(f"it has {len(header['layers'])} layer(s), but the model has {len(layers)}")
    if len(parameters) != len(numbers):
        raise ValueError(
            f"it has {len(numbers)} parameter(s) outside layers, but the model has {len(parameters)}"
        )
    for k, (layer, saved) in enumerate(zip(layers, header["layers"])):
        for key, found in _describe(layer).items():
            if found != saved[key]:
                detail = (
                    "" if key == "connections" else f": {saved[key] or 'its own'}, not {found or 'its own'}"
                )
                raise ValueError(f"its layer {k + 1} differs from the model's in its {key}{detail}")
        parameters += [w for neuron in layer.neurons for w in neuron.w] + [n.b for n in layer.neurons]
        numbers += tensors[f"{2 * k}.weight"][layer.connections].tolist() + tensors[f"{2 * k}.bias"].tolist()
    classes, columns = _labels(header["classes"], "classes_"), _labels(header["columns"], "columns_")
    cut = None if header["cut"] is None else float(header["cut"])
    bulk.write(parameters, numbers)
    model.classes_, model.columns_, model.cut_ = classes, columns, cut
