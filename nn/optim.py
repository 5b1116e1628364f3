"""Optimisers: each `step()` moves the parameters against their gradients."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from autograd import Value
from autograd.graphs import bulk
from autograd.support.floats import is_number
from autograd.training import update_rules


class Optimizer:
    """What SGD and Adam share: the parameters, the rate, and two numbers of memory for each parameter."""

    def __init__(self, parameters: Iterable[Value], lr: float) -> None:
        import numpy as np

        if hasattr(parameters, "parameters"):
            raise TypeError("An optimiser takes model.parameters(), but got the model itself.")
        given = list(parameters)
        for p in given:
            if not isinstance(p, Value) or p.op is not None:
                raise TypeError(
                    f"An optimiser takes leaf Values, as from model.parameters(), but got {p!r:.60}."
                )
        if not given:
            raise ValueError("An optimiser needs at least one parameter, but got none.")
        self.parameters = list(dict.fromkeys(given))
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
        if moved and type(whole := sum(moved)) is float and math.isfinite(whole):
            self.steps += 1
            return bulk.write(self.parameters, moved)

        import numpy as np

        weights = bulk.as_array(bulk.read(self.parameters))
        grads = bulk.as_array([p.grad for p in self.parameters])
        with np.errstate(all="ignore"):
            after = np.array(self._update(weights, grads, self.memory[0], self.memory[1]))
        if not np.isfinite(after).all():
            i = int(np.isfinite(after).all(axis=0).argmin())
            raise FloatingPointError(
                f"This step would make parameter {self.parameters[i].label or i} infinite or NaN: "
                f"its gradient is {grads[i]:g}. No parameter was changed. Try a smaller lr."
            )
        self.memory, self.steps = after[1:], self.steps + 1
        bulk.write(self.parameters, after[0].tolist())

    def _without_memory(self) -> list[float] | None:
        """Return the new weights, if the rule is so short that arrays would only slow it."""
        return None

    def _update(self, w: Any, g: Any, first: Any, second: Any) -> tuple[Any, Any, Any]:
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

    def _update(self, w: Any, g: Any, first: Any, second: Any) -> tuple[Any, Any, Any]:
        # Without momentum there is nothing to remember.
        w, velocity, _ = update_rules.sgd(w, g, first, second, self.lr, self.momentum)
        return w, velocity if self.momentum else first, second

    def _without_memory(self) -> list[float] | None:
        if self.momentum or getattr(self._update, "__func__", None) is not SGD._update:
            return None
        lr = self.lr
        return [p._data - lr * p.grad for p in self.parameters]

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

    def _update(self, w: Any, g: Any, first: Any, second: Any) -> tuple[Any, Any, Any]:
        rate, eps = update_rules.unbias(self.lr, *self.betas, self.eps, self.steps + 1)
        return update_rules.adam(w, g, first, second, rate, *self.betas, eps)


def in_range(name: str, x: Any, below: float) -> float:
    """Return a setting as a float, if it is at least 0 and under `below`."""
    if not is_number(x) or not 0 <= x < below:
        limit = f" and under {below:g}" if below < math.inf else ""
        raise ValueError(f"{name} must be a number that is 0 or more{limit}, but got {x!r}.")
    return float(x)
