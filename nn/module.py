"""The base class of every model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from autograd import Value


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
    #: The column names that `fit` saw. Later tables are matched to them by name.
    columns_: list[Any] | None = None

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x), for one example.")

    def parameters(self) -> list[Value]:
        """Return each leaf Value held in an attribute, once: in lists, dicts, arrays and Modules too."""
        return list(dict.fromkeys(_leaves(vars(self), {id(self)})))

    def zero_grad(self) -> None:
        """Set every parameter's gradient to 0, ready for the next backward pass."""
        for parameter in self.parameters():
            parameter.grad = 0.0


def _leaves(holder: Any, seen: set[int]) -> Iterator[Value]:
    items = holder.values() if isinstance(holder, Mapping) else getattr(holder, "flat", holder)
    for item in items:
        if isinstance(item, Value):
            if item.op is None:
                yield item
        elif isinstance(item, float | int | str) or id(item) in seen:
            continue
        elif isinstance(item, Module):
            seen.add(id(item))
            finds_its_own = type(item).parameters is not Module.parameters
            yield from item.parameters() if finds_its_own else _leaves(vars(item), seen)
        elif isinstance(item, list | tuple | Mapping) or (hasattr(item, "flat") and item.dtype == object):
            seen.add(id(item))
            yield from _leaves(item, seen)
