"""`Module`, the base class of every model: it lists the parameters and clears their gradients.

The search through a model's attributes is in nn/support/search.py, which you can skip.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Self

from autograd import Value
from nn.support.modes import is_evaluating
from nn.support.search import ModuleBase, modules_of, parameters_of


class Module(ModuleBase):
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
    classes_: list[Hashable] | None = None
    #: For a single output, the number above which `classify` answers with the second label.
    cut_: float | None = None
    #: The column names that `fit` saw. Later tables are matched to them by name.
    columns_: list[Hashable] | None = None

    def __call__(self, x: Any) -> Any:  # Each subclass says what it takes and returns.
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x), for one example.")

    def parameters(self) -> list[Value]:
        """Return each leaf Value that it holds, once: in containers, Modules, helpers and closures too."""
        return parameters_of(self)

    _default_parameters = parameters  # By this the search tells whether a subclass has written its own.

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
        mode: bool = self.__dict__.get("training", True)  # what the setter below stored, if anything
        if mode is True and is_evaluating.get():  # A subclass may keep something else under this name.
            return False
        return mode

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
        return Module.train(self, False)  # A subclass's own `train` may mean training on data.
