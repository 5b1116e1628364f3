"""Weights that a model uses but does not hold, which would be neither trained nor saved.

These are called *strays*. A layer in a global variable is the usual one. `fit` calls `check_for_strays`,
and `save` warns of the `stray_places`.
"""

from __future__ import annotations

import dis
import gc
from collections.abc import Iterator
from inspect import unwrap
from types import CodeType, FunctionType
from typing import Any

from autograd import Value
from autograd.graphs.holders import attributes, contents, entries, is_our_class
from autograd.support.ancestry import ancestors
from nn.module import Module
from nn.support.search import holds_no_parts, is_row, lists_its_own

ADVICE = "Keep them in an attribute of the model, or in a list or a dict there."


def stray_places(model: Module) -> list[str]:
    """Name the global variables, and the objects that are not searched, in which such weights lie."""
    held = [(key, item) for _, key, item in contents(model, Module, holds_no_parts)]
    items = [model, *(item for _, item in held)]
    suspects = [(str(key), item) for key, item in held if _is_closed(item)]
    suspects += _globals_read(items)
    found = [(name, _weights_near(thing)) for name, thing in suspects]
    if not any(weights for _, weights in found):
        return []
    items += model.parameters()
    items += [value for _, row in held if is_row(row) for value in row]
    known = set(map(id, items))
    places = [name for name, weights in found if not known.issuperset(map(id, weights))]
    return list(dict.fromkeys(places))


def check_for_strays(model: Module, outputs: list[Value], trained: list[Value]) -> None:
    """Raise if all of `parameters()` is to be trained, and a layer behind the outputs is not in it."""
    known = set(trained)
    if any(map(lists_its_own, model.modules())) or known != set(model.parameters()):
        return  # The user has said what to train.
    count = sum(node.place is not None and node not in known for node in ancestors(outputs))
    if count:
        where = "".join(f", in {place}" for place in stray_places(model))
        raise ValueError(
            f"The model uses {count:,} weight(s) of a layer that it does not hold{where}. "
            f"They would not be trained or saved. {ADVICE} To leave them fixed, define parameters()."
        )


def _is_closed(item: object) -> bool:
    """Say whether this can refer to other objects, and `parameters()` does not look inside it."""
    return gc.is_tracked(item) and not (
        isinstance(item, Module)
        or is_our_class(type(item))
        or entries(item) is not None
        or attributes(item) is not None
    )


def _globals_read(items: list[object]) -> Iterator[tuple[str, object]]:
    """Yield each global that could hold weights and is read by these functions or these Modules' methods."""
    classes = dict.fromkeys(kind for item in items if isinstance(item, Module) for kind in type(item).__mro__)
    candidates = list(items)
    for kind in classes:
        if not is_our_class(kind):
            candidates += [method for name, method in vars(kind).items() if name != "__init__"]
    functions = dict.fromkeys(unwrap(item) for item in candidates if isinstance(item, FunctionType))
    for function in functions:
        if isinstance(function, FunctionType):  # A decorator may have wrapped some other callable.
            for name in _global_names(function.__code__):
                thing = function.__globals__.get(name)
                if isinstance(thing, (Module, Value, list, tuple, dict)):
                    yield f"the global variable {name}", thing


def _global_names(code: CodeType) -> Iterator[str]:
    """Yield the name of each global that the code reads, in its lambdas and comprehensions too."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _weights_near(thing: Any) -> list[Module | Value]:
    """Return the thing if it is a Module or a leaf, or else those that it refers to. A class gives none."""
    nearby = [thing] if isinstance(thing, (Module, Value, type)) else gc.get_referents(thing)
    if hasattr(type(thing), "iloc"):  # a Series or a DataFrame
        cells = thing.to_numpy()
        if cells.dtype == object:
            nearby += cells.flat
    containers = [x for x in nearby if type(x) in (dict, list)]
    nearby += gc.get_referents(*containers)
    return [x for x in nearby if isinstance(x, Module) or (isinstance(x, Value) and x.op is None)]
