"""The record of one call to `fit`. train/trainer.py fills it in, and `plots` and `diagnose` read it."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nn.data.tables import Floats


class History:
    """What `fit` returns. Its lists have one entry for each epoch that ran.

    - `loss`: the mean loss over the epoch's examples, without L1 and L2.
    - `validation_loss`: the same on the validation data, after the epoch.
    - `gradient_norms`: the length of each layer's gradient, if `fit` was asked to record it.
    - `loss_name`, `optimizer`: what ran. `compiled`: whether it ran compiled, in the kernels or with NumPy.
    - `stopped`: why it ended early, if it did. `best_epoch`: whose weights were kept, with `patience`.
    - `verdict`: if it ended no better than guessing, a line that says so, with `diagnose`'s first cause.
    """

    verdict: str | None = None  # Set here, so that a History pickled without one still prints.

    def __init__(self, loss_name: str, optimizer: str, compiled: bool) -> None:
        self.loss_name = loss_name
        self.optimizer = optimizer
        self.compiled = compiled
        self.loss: list[float] = []
        self.validation_loss: list[float] = []
        self.stopped: str | None = None
        self.best_epoch: int | None = None
        self._norms: list[list[float]] = []

    @property
    def epochs(self) -> int:
        """How many epochs have finished."""
        return len(self.loss)

    @property
    def gradient_norms(self) -> Floats | None:
        """An array of epochs × layers, measured on each epoch's first batch before L1, L2 and clipping."""
        import numpy as np

        return np.array(self._norms) if self._norms else None

    def __repr__(self) -> str:
        how = "compiled" if self.compiled else "eager"
        epochs = "1 epoch" if self.epochs == 1 else f"{self.epochs:,} epochs"
        lines = [f"{epochs} of {self.optimizer} on {self.loss_name}, {how}"]
        for name, losses in ("loss", self.loss), ("validation loss", self.validation_loss):
            if losses:
                lines.append(f"  {name}: {losses[0]:.4g} -> {losses[-1]:.4g}")
        if self._norms:
            first = self._norms[-1][0]
            last = self._norms[-1][-1]
            lines.append(f"  gradient size: {first:.2g} in the first layer, {last:.2g} in the last")
        if self.stopped:
            lines.append(f"  stopped early: {self.stopped}")
        if self.best_epoch:
            lines.append(f"  kept the weights of epoch {self.best_epoch:,}")
        if self.verdict:
            lines += textwrap.wrap(self.verdict, 100, initial_indent="  ", subsequent_indent="    ")
        return "\n".join(lines)
