"""Weights that a model uses but does not hold, which would be neither trained nor saved."""

from __future__ import annotations

import dis
import gc
from collections.abc import Iterator
from inspect import unwrap
from types import FunctionType
from typing import Any

from autograd import Value
from autograd.graphs.holders import attributes, contents, entries, is_ours
from autograd.support.ancestry import ancestors
from nn.module import Module
from nn.support.search import is_flat, is_row, lists_its_own

ADVICE = "Keep them in an attribute of the model, or in a list or a dict there."


def stray_places(model: Module) -> list[str]:
    """Name the global variables, and the objects that are not searched, in which such weights lie."""
    held = [(key, item) for _, key, item in contents(model, Module, is_flat)]
    items = [model, *(item for _, item in held)]
    suspects = [(str(key), item) for key, item in held if _is_closed(item)] + [*_globals_read(items)]
    found = [(name, weights) for name, thing in suspects if (weights := _weights_near(thing))]
    if not found:
        return []
    items += [*model.parameters(), *(value for _, row in held if is_row(row) for value in row)]
    known = set(map(id, items))
    return [*dict.fromkeys(name for name, weights in found if not known.issuperset(map(id, weights)))]


def check_for_strays(model: Module, outputs: list[Value], trained: list[Value]) -> None:
    """Raise if all of `parameters()` is to be trained, and a layer behind the outputs is not in it."""
    if any(map(lists_its_own, model.modules())) or (known := set(trained)) != set(model.parameters()):
        return  # The user has said what to train.
    if count := sum(node.place is not None and node not in known for node in ancestors(outputs)):
        where = "".join(f", in {place}" for place in stray_places(model))
        raise ValueError(
            f"The model uses {count:,} weight(s) of a layer that it does not hold{where}. "
            f"They would not be trained or saved. {ADVICE} To leave them fixed, define parameters()."
        )


def _is_closed(item: Any) -> bool:
    return gc.is_tracked(item) and not (
        isinstance(item, Module)
        or is_ours(type(item))
        or entries(item) is not None
        or attributes(item) is not None
    )


def _globals_read(items: list[Any]) -> Iterator[tuple[str, Any]]:
    kinds = dict.fromkeys(kind for item in items if isinstance(item, Module) for kind in type(item).__mro__)
    methods = [
        f for kind in kinds if not is_ours(kind) for name, f in vars(kind).items() if name != "__init__"
    ]
    for function in dict.fromkeys(unwrap(f) for f in (*items, *methods) if isinstance(f, FunctionType)):
        codes = [function.__code__] if isinstance(function, FunctionType) else []
        for code in codes:  # with those of its lambdas and comprehensions
            codes += [constant for constant in code.co_consts if isinstance(constant, type(code))]
            for step in dis.get_instructions(code):
                thing = function.__globals__.get(step.argval) if step.opname == "LOAD_GLOBAL" else None
                if isinstance(thing, (Module, Value, list, tuple, dict)):
                    yield f"the global variable {step.argval}", thing


def _weights_near(thing: Any) -> list[Any]:
    """Return the thing if it is a Module or a leaf, or else those that it refers to."""
    nearby = [thing] if isinstance(thing, (Module, Value, type)) else gc.get_referents(thing)
    if (
        hasattr(type(thing), "iloc") and (cells := thing.to_numpy()).dtype == object
    ):  # a Series or a DataFrame
        nearby += cells.flat
    nearby += gc.get_referents(*(x for x in nearby if type(x) in (dict, list)))
    return [x for x in nearby if isinstance(x, Module) or (isinstance(x, Value) and x.op is None)]
