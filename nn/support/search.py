"""Finding the parameters and the Modules that a model holds, for `Module` in nn/module.py and for saving.

A `reach` says how far to look. NEAR is into containers and models' own attributes. CLOSURES is also into
classes, helper objects and what functions close over.
"""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from autograd import Value
from autograd.graphs.holders import CLOSURES, NEAR, contents, is_table
from autograd.graphs.module_calls import mark_calls
from nn.support.arguments import by_name

# The parts that are being asked for their parameters. One of them may be reached again from its own parts.
_asked: ContextVar[tuple[int, ...]] = ContextVar("asked", default=())


class ModuleBase:
    """The base class of Module, by which a search knows one. It also marks each call, for pictures."""

    parameters: Any
    _default_parameters: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__ not in ("nn.module", "nn.layers"):  # Pictures know layers by their units.
            mark_calls(cls, by_name)


def parameters_of(model: ModuleBase) -> list[Value]:
    """Return what `Module.parameters` promises."""
    # A subclass that adds a helper's Values to super().parameters() must not get them twice.
    return leaves_of(model, NEAR if lists_its_own(model) else CLOSURES)


def leaves_of(model: ModuleBase, reach: int = CLOSURES) -> list[Value]:
    """Return the leaf Values within reach. A part that lists its own parameters is believed."""
    leaves: list[Value] = []

    def take_whole(item: Any) -> bool:
        """Note this item's leaves and return True, or return False if it has to be opened."""
        is_bare = getattr(type(item), "_is_bare", None)  # a neuron's
        if is_bare and is_bare(item):
            leaves.extend([x for x in (*item.w, item.b) if isinstance(x, Value) and x.op is None])
        elif isinstance(item, Value):
            if item.op is None:
                leaves.append(item)
        elif is_row(item):
            leaves.extend([value for value in item if value.op is None])
        elif lists_its_own(item):
            leaves.extend(_own_parameters(item))
        else:
            return holds_no_parts(item)
        return True

    for _ in contents(model, ModuleBase, take_whole, reach):
        pass  # The search calls `take_whole` on each item, and that fills `leaves`.
    return list(dict.fromkeys(leaves))


def _own_parameters(part: ModuleBase) -> list[Value]:
    """Ask a part for its parameters, unless it is being asked already."""
    if id(part) in _asked.get():
        return []
    token = _asked.set((*_asked.get(), id(part)))
    try:
        return list(part.parameters())
    finally:
        _asked.reset(token)


def modules_of(model: ModuleBase, reach: int = CLOSURES) -> list[Any]:
    """Return the model and the Modules within reach."""
    return [
        model,
        *(x for _, _, x in contents(model, ModuleBase, holds_no_parts, reach) if isinstance(x, ModuleBase)),
    ]


def is_row(item: Any) -> bool:
    """Say whether this is a list of nothing but Values, such as a neuron's weights, to be taken whole."""
    return type(item) is list and bool(item) and type(item[0]) is Value and set(map(type, item)) == {Value}


def holds_no_parts(item: Any) -> bool:
    """Say whether a search need not open this: a Value, a row of them, or a data set."""
    return isinstance(item, Value) or (type(item) in (list, tuple, dict) and (is_row(item) or is_table(item)))


def lists_its_own(item: Any) -> bool:
    """Say whether this is a Module that defines `parameters()`."""
    return isinstance(item, ModuleBase) and type(item).parameters is not type(item)._default_parameters
