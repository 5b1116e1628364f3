"""Optimisers: each `step()` moves the parameters against their gradients.

The simplest step is w ← w − lr·gradient, in `SGD._without_memory`. Momentum and Adam also remember earlier
gradients. Their formulas are in autograd/training/update_rules.py, where compiled training reads them too.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from autograd import Value
from autograd.graphs import bulk
from autograd.training import update_rules
from nn.support import arguments
from nn.support.arguments import in_range

if TYPE_CHECKING:
    from nn.data.tables import Floats


class Optimizer:
    """What SGD and Adam share: the parameters, the rate, and two numbers of memory for each parameter."""

    def __init__(self, parameters: Iterable[Value], lr: float) -> None:
        import numpy as np  # here, so that `import nn` stays quick

        self.parameters = arguments.parameters(parameters)
        self.lr = lr
        self.steps = 0
        self.memory = np.zeros((2, len(self.parameters)))

    @property
    def lr(self) -> float:
        """The learning rate. It can be changed between steps, or by `fit`'s callback."""
        return self._lr

    @lr.setter
    def lr(self, lr: float) -> None:
        self._lr = in_range("lr", lr, math.inf)

    def zero_grad(self) -> None:
        """Set every parameter's gradient to 0."""
        for parameter in self.parameters:
            parameter.grad = 0.0

    def step(self) -> None:
        """Move each parameter once. If any would stop being finite, raise and move none."""
        moved = self._without_memory()
        if moved is not None and _are_finite_floats(moved):
            self.steps += 1
            bulk.write(self.parameters, moved)  # sets each parameter's .data
        else:
            self._step_with_arrays()

    def _step_with_arrays(self) -> None:
        """Apply `_update` to all the parameters at once, as NumPy arrays."""
        import numpy as np

        weights = bulk.as_array(bulk.read(self.parameters))
        grads = bulk.as_array([p.grad for p in self.parameters])
        with np.errstate(all="ignore"):  # An overflow is reported below, with the parameter's name.
            # `after` has a column for each parameter: its new number, and then its two of memory.
            after = np.array(self._update(weights, grads, self.memory[0], self.memory[1]))
        is_finite = np.isfinite(after).all(axis=0)
        if not is_finite.all():
            i = int(np.flatnonzero(~is_finite)[0])
            raise FloatingPointError(
                f"This step would make parameter {self.parameters[i].label or i} infinite or NaN: "
                f"its gradient is {grads[i]:g}. No parameter was changed. Try a smaller lr."
            )
        self.memory = after[1:]
        self.steps += 1
        bulk.write(self.parameters, after[0].tolist())

    def _without_memory(self) -> list[float] | None:
        """Return the new weights, if the rule is so short that arrays would only slow it."""
        return None

    def _update(self, w: Floats, g: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the new weights and memory, from the weights w, their gradients g and the old memory.

        `first` is SGD's velocity or Adam's mean of g. `second` is Adam's mean of g².
        """
        raise NotImplementedError(f"{type(self).__name__} must define step().")

    def __repr__(self) -> str:
        return f"{type(self).__name__}(lr={self.lr:g})"


class SGD(Optimizer):
    """Gradient descent: w ← w − lr·v, where v ← momentum·v + gradient.

    >>> w = Value(1.0)
    >>> (w * w).backward()
    >>> SGD([w], lr=0.25).step()
    >>> w.data
    0.5
    """

    def __init__(self, parameters: Iterable[Value], lr: float = 0.01, momentum: float = 0.0) -> None:
        super().__init__(parameters, lr)
        self.momentum = in_range("momentum", momentum, 1)

    def _update(self, w: Floats, g: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
        w, velocity, _ = update_rules.sgd(w, g, first, second, self.lr, self.momentum)
        if not self.momentum:  # There is nothing to remember.
            return w, first, second
        return w, velocity, second

    def _without_memory(self) -> list[float] | None:
        has_own_rule = getattr(self._update, "__func__", None) is not SGD._update  # as a subclass may
        if self.momentum or has_own_rule:
            return None
        lr = self.lr
        return [p._data - lr * p.grad for p in self.parameters]  # _data is .data, and quicker to read

    def __repr__(self) -> str:
        momentum = f", momentum={self.momentum:g}" if self.momentum else ""
        return f"{type(self).__name__}(lr={self.lr:g}{momentum})"


class Adam(Optimizer):
    """Descent on each gradient's running mean over its running size, so that a step is about `lr` long.

    >>> w = Value(0.0)
    >>> (5 * w).backward()
    >>> Adam([w], lr=0.1).step()
    >>> round(w.data, 6)
    -0.1
    """

    def __init__(
        self,
        parameters: Iterable[Value],
        lr: float = 0.01,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        super().__init__(parameters, lr)
        self.betas = in_range("betas[0]", betas[0], 1), in_range("betas[1]", betas[1], 1)
        self.eps = in_range("eps", eps, math.inf)

    def _update(self, w: Floats, g: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
        beta1, beta2 = self.betas
        rate, eps = update_rules.unbias(self.lr, beta1, beta2, self.eps, self.steps + 1)
        return update_rules.adam(w, g, first, second, rate, beta1, beta2, eps)


def _are_finite_floats(numbers: list[float]) -> bool:
    whole = sum(numbers)  # One inf, NaN or NumPy number among them shows in the sum.
    return type(whole) is float and math.isfinite(whole)
