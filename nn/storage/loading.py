"""`load`: from a file to a model. A failure changes nothing.

Everything is checked before a number is set. Only `nests` acts sooner, and its steps are undone on a failure.

A ValueError raised on the way completes the sentence "Cannot load the file: …".
"""

from __future__ import annotations

import json
import os
import warnings
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from autograd import Value
from autograd.graphs import bulk
from nn.module import Module
from nn.optim import Optimizer
from nn.storage import format1
from nn.storage.building import build
from nn.storage.inventory import Inventory, first_places
from nn.storage.layer_tensors import layer_values, numbers_for
from nn.storage.nests import Reshaping
from nn.storage.records import Restoration
from nn.storage.tensor_file import Changes, Header, Tensors, floats, read
from nn.storage.value_attributes import plan_attributes, plan_tables

_SHOWN = 5  # how many things a message lists


def load(path: str | os.PathLike[str], into: Module | None = None, optimizer: Optimizer | None = None) -> Any:
    """Return the model in a file that `save` wrote.

    A file holds no code. So for a Module or an activation of your own, build the model as before and
    pass it as `into`: it is filled and returned, or left as it was if it does not match the file.
    To resume a run, pass an `optimizer` made from that model's parameters, which is filled too.
    """
    if into is not None and not isinstance(into, Module):
        raise TypeError(f"into takes a model to fill, such as MyModel(), but got {into!r:.60}.")
    if optimizer is not None and (into is None or not isinstance(optimizer, Optimizer)):
        raise TypeError(
            "To resume a run, build the model and optimizer = nn.Adam(model.parameters()) or its like, "
            "then call nn.load(path, into=model, optimizer=optimizer)."
        )
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError(f"load takes a path first, but got {path!r:.60}.")
    with ExitStack() as undo:
        model, changes, caveats = _prepare(path, into, optimizer, undo)
        if caveats:
            message = f"{path} may not predict as it did. {' '.join(caveats[:_SHOWN])}"
            if len(caveats) > _SHOWN:
                message += f" There are {len(caveats) - _SHOWN:,} more."
            warnings.warn(message, stacklevel=2)
        for change in changes:
            change()
        undo.pop_all()  # All went well, so nothing is undone.
    return model


def _prepare(
    path: str | os.PathLike[str], into: Module | None, optimizer: Optimizer | None, undo: ExitStack
) -> tuple[Module, Changes, list[str]]:
    """Return the model, the changes that fill it, and a sentence for each thing that cannot be put back."""
    try:
        header, tensors = read(Path(path).expanduser())
        if optimizer is not None and header.get("optimizer") is None:
            raise ValueError("it holds no optimiser. One is saved by nn.save(model, path, optimizer)")
        if header["format"] == 1:
            format1.check(header, tensors)
        model = build(header, tensors) if into is None else into
        if header["format"] == 1:
            changes, caveats = format1.plan(model, header, tensors)
        else:
            changes, caveats = _plan(model, optimizer, header, tensors, undo)
    except (json.JSONDecodeError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"Cannot load {path}: its description is damaged ({error!r:.100}).") from error
    except ValueError as error:
        raise ValueError(f"Cannot load {path}: {str(error).rstrip('.'):.400}.") from None
    return model, changes, caveats


def _plan(
    model: Module, optimizer: Optimizer | None, header: Header, tensors: Tensors, undo: ExitStack
) -> tuple[Changes, list[str]]:
    """Return the changes and the caveats for a file of format 2."""
    inventory = Inventory(model)
    nests = Reshaping(inventory, header, undo)
    if nests.has_changed:
        inventory = Inventory(model)
    values, numbers = _match(inventory, header, tensors)
    rest = Restoration(inventory, header["records"], tensors, "model")
    caveats = nests.caveats + rest.caveats
    changes: Changes = [partial(bulk.write, values, numbers), rest.apply, partial(nests.keep_leaves, values)]
    changes += plan_attributes(header.get("attributes", {}), values)
    if optimizer is None:
        return changes, caveats
    saved = header["optimizer"]
    if saved["kind"] != type(optimizer).__name__:
        raise ValueError(f"its optimiser is {saved['kind']}, not {type(optimizer).__name__}")
    trained = [values[place] for place in tensors["optimizer:parameters"].tolist()]
    if set(trained) != set(optimizer.parameters):
        raise ValueError(
            f"its optimiser trains {len(trained):,} of the model's parameters, and the one given trains "
            "others. Make it as before, from the model that is passed as `into`"
        )
    tables = saved.get("tables", {})
    changes += plan_tables(tables, optimizer, trained)
    state = Restoration(Inventory(optimizer).without(tables), saved["records"], tensors, "optimiser")
    # Its memory is in the order of its parameters, so they take the order that they had.
    changes += [partial(setattr, optimizer, "parameters", trained), state.apply]
    return changes, caveats + state.caveats


def _match(inventory: Inventory, header: Header, tensors: Tensors) -> tuple[list[Value], list[float]]:
    """Return the model's Values in the file's order, and the file's number for each."""
    # Release 0.2.0 saved no numbers for inner nodes. Where its file has one, the model keeps what it has.
    nodes = [path for path, record in header["records"].items() if record.get("kind") == "Value"]
    their_containers = [header["records"][path]["in"] for path in nodes if path.endswith("]")]
    unsaved = {*nodes, *their_containers}
    to_fill = [path for path in inventory.values if path in header["values"] or path not in unsaved]
    _same_paths("layer", [layer["path"] for layer in header["layers"]], list(inventory.layers))
    _same_paths("Value", list(header["values"]), to_fill)
    rows = []
    numbers = []
    for k, saved in enumerate(header["layers"], start=1):
        layer = inventory.layers[saved["path"]]
        rows.append(layer_values(layer))
        name = str(k) if saved["tensors"].isdigit() else saved["path"]
        numbers.append(numbers_for(layer, saved, tensors, name))
    for path, (name, start, count) in header["values"].items():
        if count != len(inventory.values[path]):
            raise ValueError(
                f"it has {count:,} Value(s) in {path}, but the model has {len(inventory.values[path]):,}"
            )
        rows.append(inventory.values[path])
        tensor = floats(tensors, name, [tensors[name].size])
        numbers.append(tensor[start : start + count].reshape(count))
    values = list(chain(*rows))
    flat = np.concatenate(numbers) if numbers else np.empty(0)
    if inventory.shares_weights and not np.array_equal(flat, flat[first_places(values)], equal_nan=True):
        raise ValueError("the model shares weights that differ in the file")
    return values, flat.tolist()


def _same_paths(what: str, saved: list[str], found: list[str]) -> None:
    """Raise if the file has a path that the model lacks, or the other way round."""
    only_saved = set(saved) - set(found)
    if only_saved:
        raise ValueError(f"it has a {what} at {_listed(only_saved)}, and the model has none there")
    only_found = set(found) - set(saved)
    if only_found:
        raise ValueError(f"the model has a {what} at {_listed(only_found)}, and the file has none there")


def _listed(paths: set[str]) -> str:
    names = [path or "its root" for path in sorted(paths)[:_SHOWN]]
    if len(paths) > _SHOWN:
        names.append("…")
    return ", ".join(names)
