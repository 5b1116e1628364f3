"""The base class of every model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from autograd import Value
from autograd.support.module_calls import mark_calls
from autograd.support.walks import entries


class Module:
    """A model: define `__call__` for one example, and keep the parameters in attributes.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.height = Value(2.0), Value(1.0)
    ...     def __call__(self, x):
    ...         return self.slope * x[0] + self.height
    >>> Line()([3.0]).data, len(Line().parameters())
    (7.0, 2)
    """

    #: The labels that `fit` saw, in the order of the outputs. `classify` answers in them.
    classes_: list[Any] | None = None
    #: For a single output, the number above which `classify` answers with the second label.
    cut_: float | None = None
    #: The column names that `fit` saw. Later tables are matched to them by name.
    columns_: list[Any] | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__ != "nn.layers":  # Pictures know those by their units.
            mark_calls(cls)

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x), for one example.")

    def parameters(self) -> list[Value]:
        """Return each leaf Value held in an attribute, once: in lists, dicts, arrays and Modules too."""
        leaves: list[Value] = []
        _search(vars(self).values(), leaves, {id(self): self})
        return list(dict.fromkeys(leaves))

    def modules(self) -> list[Module]:
        """Return this Module and each one that it holds, at any depth, once."""
        seen = {id(self): self}
        _search(vars(self).values(), None, seen)
        return [holder for holder in seen.values() if isinstance(holder, Module)]

    def zero_grad(self) -> None:
        """Set every parameter's gradient to 0, ready for the next backward pass."""
        for parameter in self.parameters():
            parameter.grad = 0.0


def _search(items: Iterable[Any], leaves: list[Value] | None, seen: dict[int, Any]) -> None:
    """Add each leaf Value to `leaves`, if they are wanted, and each Module or container to `seen`."""
    for item in items:
        if isinstance(item, Value):
            if item.op is None and leaves is not None:
                leaves.append(item)
        elif isinstance(item, (int, str, float, range)) or id(item) in seen:
            continue
        elif isinstance(item, Module):
            seen[id(item)] = item
            if leaves is None or type(item).parameters is Module.parameters:
                _search(vars(item).values(), leaves, seen)
            else:
                leaves += item.parameters()
        elif type(item) is list and set(map(type, item)) == {Value}:  # a neuron's weights, quickly
            if leaves is not None:
                leaves += [value for value in item if value.op is None]
        elif (held := entries(item)) is not None:
            seen[id(item)] = item
            _search([part for _, part in held], leaves, seen)
