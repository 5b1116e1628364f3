"""The base class of every model."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Self

from autograd import Value
from autograd.graphs.holders import CLOSURES, NEAR, contents, is_table
from autograd.graphs.module_calls import mark_calls
from nn.support.arguments import by_name
from nn.support.modes import is_evaluating

# The parts that are being asked for their parameters. One of them may be reached again from its own parts.
_asked: ContextVar[tuple[int, ...]] = ContextVar("asked", default=())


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
            mark_calls(cls, by_name)

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x), for one example.")

    def parameters(self) -> list[Value]:
        """Return each leaf Value that it holds, once: in containers, Modules, helpers and closures too."""
        # A subclass that adds a helper's Values to super().parameters() must not get them twice.
        return leaves_of(self, NEAR if lists_its_own(self) else CLOSURES)

    def modules(self) -> list[Module]:
        """Return this Module and each one that it holds, at any depth, once."""
        return modules_of(self)

    def zero_grad(self) -> None:
        """Set every parameter's gradient to 0, ready for the next backward pass."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    @property
    def training(self) -> bool:
        """True until `eval()`. It is False inside `predict`, `classify`, `accuracy` and validation."""
        mode: bool = self.__dict__.get("training", True)
        return False if mode is True and is_evaluating.get() else mode

    @training.setter
    def training(self, mode: bool) -> None:
        self.__dict__["training"] = mode

    def train(self, mode: bool = True) -> Self:
        """Set `training` in this Module and in each one that it holds, and return it."""
        if not isinstance(mode, bool):
            raise TypeError(f"train takes True or False, but got {mode!r:.60}. To train on data, use nn.fit.")
        for module in self.modules():
            if module.__dict__.get("training", True) != mode:
                module.training = mode
        return self

    def eval(self) -> Self:
        """Do `train(False)`, which turns dropout off."""
        return Module.train(self, False)


def leaves_of(model: Module, reach: int = CLOSURES) -> list[Value]:
    """Return the leaf Values within reach. A part that lists its own parameters is believed."""
    leaves: list[Value] = []
    for _, _, item in contents(model, Module, _is_taken_whole, reach):
        if getattr(type(item), "_is_bare", None) and item._is_bare():
            leaves += [value for value in (*item.w, item.b) if isinstance(value, Value) and value.op is None]
        elif isinstance(item, Value):
            if item.op is None:
                leaves.append(item)
        elif is_row(item):
            leaves += [value for value in item if value.op is None]
        elif lists_its_own(item) and id(item) not in _asked.get():
            token = _asked.set((*_asked.get(), id(item)))
            try:
                leaves += item.parameters()
            finally:
                _asked.reset(token)
    return list(dict.fromkeys(leaves))


def _is_taken_whole(item: Any) -> bool:
    is_bare = getattr(type(item), "_is_bare", None)  # a neuron's
    return bool(is_bare and is_bare(item)) or lists_its_own(item) or is_flat(item)


def modules_of(model: Module, reach: int = CLOSURES) -> list[Module]:
    """Return the model and the Modules within reach."""
    return [model, *(x for _, _, x in contents(model, Module, is_flat, reach) if isinstance(x, Module))]


def is_row(item: Any) -> bool:
    """Say whether this is a list of nothing but Values, such as a neuron's weights, to be taken whole."""
    return type(item) is list and bool(item) and type(item[0]) is Value and set(map(type, item)) == {Value}


def is_flat(item: Any) -> bool:
    """Say whether a search need not open this: a Value, a row of them, or a data set."""
    return isinstance(item, Value) or (type(item) in (list, tuple, dict) and (is_row(item) or is_table(item)))


def lists_its_own(item: Any) -> bool:
    """Say whether this is a Module that defines `parameters()`."""
    return isinstance(item, Module) and type(item).parameters is not Module.parameters
