"""`fit`: the loop over epochs, with its reasons to stop."""

from __future__ import annotations

import copy
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import nodes
from autograd.compiler.surroundings import Surroundings
from autograd.compiler.tracing import CompileError
from nn.examples import Model, warn_eager
from nn.history import History
from nn.losses import Loss
from nn.module import Module
from nn.optim import Optimizer, in_range
from nn.problem import Problem
from nn.runs import CompiledRun, EagerRun, State
from nn.shuffling import Schedule
from nn.tables import Floats

#: Training has diverged when the loss passes this many times max(1, its start).
DIVERGED = 1e6
#: The loss has converged when it stays within `tolerance` for this many epochs.
STEADY_EPOCHS = 10

Callback = Callable[[History], object]


class DivergenceError(FloatingPointError):
    """A number stopped being finite, or the loss exploded. The weights are as they were before."""


def fit(
    model: Model,
    X: Any,
    y: Any,
    loss: Loss | None = None,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    progress: bool = True,
    *,
    l1: float = 0.0,
    l2: float = 0.0,
    clip: float | None = None,
    validation: tuple[Any, Any] | None = None,
    patience: int | None = None,
    tolerance: float | None = None,
    callback: Callback | None = None,
    record_gradients: bool = False,
) -> History:
    """Train the model by gradient descent on each batch's mean loss, compiled.

    - `loss` defaults to the one that suits the outputs, and `optimizer` to Adam at 0.01.
    - `batch_size` None is the whole set. `seed` fixes the shuffling; with none, `random` gives it.
    - `l1` and `l2` add λΣ|w| and λΣw², over weights but not biases. `clip` caps the gradient's length.
    - `validation` is a pair (X, y) whose loss is recorded after each epoch.
    - `patience` stops after that many epochs with no new best loss, and keeps the best weights.
      `tolerance` stops once the loss has stayed within that much for ten epochs. Both watch the
      validation loss if there is one.
    - `callback(history)` runs after each epoch, and stops training by returning True.
    - `record_gradients` keeps each layer's gradient size in `history.gradient_norms`.

    If training diverges it raises, and leaves the weights and the optimiser as they were.

    >>> from nn import MLP, classify
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> model = MLP(2, [4, 1], activation="tanh", output="sigmoid", seed=0)
    >>> history = fit(model, X, y, epochs=500, progress=False)
    >>> history.loss_name, classify(model, X).tolist()
    ('binary_cross_entropy', [0, 1, 1, 0])
    """
    epochs = _count("epochs", epochs, 0)
    stopping = Stopping(patience, tolerance, callback)
    trainer = Trainer(
        model, X, y, loss, optimizer, batch_size, shuffle, seed,
        l1=l1, l2=l2, clip=clip, validation=validation, record_gradients=record_gradients,
    )  # fmt: skip
    if not progress:
        return trainer.train(epochs, stopping)

    from tqdm import tqdm

    # A notebook paints standard error red.
    with tqdm(total=epochs, unit=" epochs", file=sys.stdout if "ipykernel" in sys.modules else None) as bar:

        def show(history: History) -> None:
            bar.set_postfix_str(f"loss {history.loss[-1]:.4g}", refresh=False)
            bar.update(history.epochs - bar.n)

        return trainer.train(epochs, stopping, show)


class Stopping:
    """What is looked at after every epoch."""

    def __init__(
        self, patience: int | None = None, tolerance: float | None = None, callback: Callback | None = None
    ):
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function of the history, but got {callback!r:.60}.")
        self.patience = None if patience is None else _count("patience", patience, 1)
        self.tolerance = None if tolerance is None else in_range("tolerance", tolerance, math.inf)
        self.callback = callback
        self.watches = any(given is not None for given in (patience, tolerance, callback))


class Trainer:
    """A training problem, compiled once. `train` can be called again and again, as the playground does."""

    def __init__(
        self,
        model: Model,
        X: Any,
        y: Any,
        loss: Loss | None = None,
        optimizer: Optimizer | None = None,
        batch_size: int | None = None,
        shuffle: bool = True,
        seed: int | None = None,
        *,
        l1: float = 0.0,
        l2: float = 0.0,
        clip: float | None = None,
        validation: tuple[Any, Any] | None = None,
        record_gradients: bool = False,
    ) -> None:
        self.problem = problem = Problem(model, X, y, loss, optimizer, validation, l1, l2, clip)
        self.optimizer = problem.optimizer
        self._schedule = Schedule(len(problem.data[0].numbers), batch_size, shuffle, seed)
        self._record_gradients = record_gradients
        name = getattr(problem.loss, "__name__", None) or repr(problem.loss)
        self.history = History(name, repr(self.optimizer), compiled=True)
        self._compile()
        self._loss_limit: float | None = None

    def _compile(self) -> None:
        arguments = self.problem, self._schedule, self._record_gradients
        try:
            self._run: EagerRun = CompiledRun(*arguments)
        except CompileError as cause:
            self.problem.rewind()
            warn_eager(cause)
            self._run, self.history.compiled = EagerRun(*arguments), False

    def gradient(self) -> Floats:
        """Return the gradient of the mean training loss, by each of the optimiser's parameters."""
        self._run.load()
        return self._run.gradient()

    def losses(self) -> tuple[float, float | None]:
        """Return the mean training loss and the mean validation loss, at the weights as they are."""
        self._run.load()
        held_out = self.problem.validation
        return self._run.mean_loss(self.problem.data), None if held_out is None else self._run.mean_loss(
            held_out
        )

    def train(self, epochs: int, stopping: Stopping | None = None, show: Callback | None = None) -> History:
        """Run more epochs, from the weights and the optimiser as they are now."""
        history, model = self.history, self.problem.model
        memories = self.problem.memories() if isinstance(model, Module) else {}
        remembered = {name: getattr(model, name, None) for name in memories}
        self._start = start = _Checkpoint(self.optimizer)
        self._in_callback, begun = False, history.epochs
        self._run.load(start.state)
        try:
            for name, memory in memories.items():
                setattr(model, name, memory)
            self._loop(begun + epochs, stopping or Stopping(), show)
        except KeyboardInterrupt:
            if not self._in_callback:
                self._run.store()
            raise
        except Exception:
            if not self._in_callback:  # A slip in a callback should not cost the training so far.
                start.restore()
                for name, memory in remembered.items():
                    setattr(model, name, memory)
                del history.loss[begun:], history.validation_loss[begun:], history._norms[begun:]
            raise
        return history

    def _loop(self, end: int, stopping: Stopping, show: Callback | None) -> None:
        history, held_out = self.history, self.problem.validation
        watched = history.loss if held_out is None else history.validation_loss
        one_by_one = stopping.watches or held_out is not None
        best: tuple[float, State] | None = None
        self._unchanged = self.problem.surroundings.snapshot() if stopping.callback else None
        while history.epochs < end and not history.stopped:
            if not self._advance(1 if one_by_one else end - history.epochs):
                continue
            if held_out is not None:
                history.validation_loss.append(self._run.mean_loss(held_out))
            if show is not None:
                show(history)
            if stopping.patience is not None:
                if best is None or watched[-1] < best[0]:
                    best, history.best_epoch = (watched[-1], self._run.save()), history.epochs
                elif history.epochs - (history.best_epoch or 0) >= stopping.patience:
                    history.stopped = f"no better loss in {stopping.patience} epochs"
            recent = watched[-STEADY_EPOCHS:]
            if (
                stopping.tolerance is not None
                and len(recent) == STEADY_EPOCHS
                and max(recent) - min(recent) <= stopping.tolerance
            ):
                history.stopped = "the loss converged"
            if stopping.callback is not None:
                self._call_back(stopping.callback)
        if best is not None:
            self._run.go_back_to(best[1])
        self._run.store()
        if not np.isfinite(self._run.save().weights).all():
            raise self._diverged(history.epochs, "A weight is no longer finite.")

    def _advance(self, epochs: int) -> bool:
        """Train for a while, and say whether any epoch finished."""
        try:
            losses, norms = self._run.advance(epochs)
        except FloatingPointError as error:
            self._record(getattr(error, "losses", []))
            what = " ".join([str(error), *getattr(error, "__notes__", ())])
            raise self._diverged(self.history.epochs + 1, what) from None
        self._record(losses)
        self.history._norms += norms
        return bool(losses)

    def _record(self, losses: list[float]) -> None:
        if losses and max(losses) > DIVERGED:
            if self._loss_limit is None:  # Only now is the starting loss worth a pass over the data.
                reached = self._run.save()
                self._run.go_back_to(self._start.state)
                self._loss_limit = DIVERGED * max(1, abs(self._run.mean_loss(self.problem.data)))
                self._run.go_back_to(reached)
            for epoch, loss in enumerate(losses, self.history.epochs + 1):
                if loss > self._loss_limit:
                    raise self._diverged(epoch, f"The loss reached {loss:.3g}.")
        self.history.loss += losses

    def _diverged(self, epoch: int, what: str) -> DivergenceError:
        largest = max(float(abs(table.numbers).max()) for table in self.problem.data)
        cause = (
            f"The learning rate, {self.optimizer.lr:g}, is probably too large: try a tenth of it, or clip=1."
        )
        if self._run.save().steps == self._start.state.steps:
            cause = "No step had been taken, so the cause is in the model, the loss or the data, and not the rate."
        if largest > 100:
            cause += f" The data holds numbers as large as {largest:.3g}; scale it to about 1."
        return DivergenceError(
            f"Training diverged in epoch {epoch}. {what} {cause} The weights and the optimiser are as they were."
        )

    def _call_back(self, callback: Callback) -> None:
        """Show the callback the model as it is, and take up whatever it changes."""
        problem, optimizer = self.problem, self.optimizer
        self._run.store()
        self._in_callback, time, memory = True, nodes.now(), optimizer.memory
        answer = callback(self.history)
        touched = nodes.now() > time + 1 or optimizer.memory is not memory  # No Value was made or set.
        if self.history.compiled and self._unchanged and not self._unchanged():
            problem.surroundings = Surroundings(problem.model, problem.loss)
            problem.rewind = problem.surroundings.rewinder()
            problem.first_loss = problem.eager_loss(problem.data, 0)
            self._compile()
            self._unchanged, touched = problem.surroundings.snapshot(), True
        if touched:
            self._run.load()
        self._in_callback = False
        if answer is True or answer is np.True_:
            self.history.stopped = "the callback asked"


class _Checkpoint:
    """The weights and everything about the optimiser, to go back to."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer
        self._attributes = {
            name: copy.copy(held) for name, held in vars(optimizer).items() if name != "parameters"
        }
        self.state = State(
            np.array(nodes.read(optimizer.parameters)), self._attributes["memory"], optimizer.steps
        )

    def restore(self) -> None:
        vars(self._optimizer).update(self._attributes)
        nodes.write(self._optimizer.parameters, self.state.weights.tolist())


def _count(name: str, given: Any, least: int) -> int:
    if not hasattr(given, "__index__") or given < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, but got {given!r}.")
    return operator.index(given)
