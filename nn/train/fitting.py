"""`fit`: the loop over epochs, with its reasons to stop."""

from __future__ import annotations

import copy
import math
import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from autograd.compiler.tracing import CompileError
from autograd.support import bulk
from autograd.support.nan_causes import nan_in_value
from nn.data.shuffling import Schedule
from nn.data.tables import Floats
from nn.history import History
from nn.losses import Loss
from nn.optim import SGD, Adam, Optimizer, in_range
from nn.train.epochs import CompiledRun, EagerRun, State
from nn.train.model_calls import Model, warn_eager
from nn.train.program_cache import Place, let_go_of_data
from nn.train.setup import Data, Problem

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
    history = _train_with_a_bar(trainer, epochs, stopping) if progress else trainer.train(epochs, stopping)
    trainer._shelve()
    return history


def _train_with_a_bar(trainer: Trainer, epochs: int, stopping: Stopping) -> History:
    from tqdm import tqdm

    # A notebook paints standard error red.
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    with tqdm(total=epochs, unit=" epochs", file=sys.stdout if in_notebook else None) as bar:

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

    def has_converged(self, losses: list[float]) -> bool:
        """Say whether the latest losses all lie within the tolerance of each other."""
        if self.tolerance is None or len(losses) < STEADY_EPOCHS:
            return False
        recent = losses[-STEADY_EPOCHS:]
        return max(recent) - min(recent) <= self.tolerance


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
        problem, schedule = self.problem, self._schedule
        self._place = self._find_place()
        kept: CompiledRun | None = None if self._place is None else self._place.take()
        if kept is not None:
            kept.problem, kept.schedule = problem, schedule
            kept.learner.use(*(table.numbers for table in problem.data))
            self._run: EagerRun = kept
            return
        try:
            self._run = CompiledRun(problem, schedule, self._record_gradients)
        except CompileError as cause:
            problem.rewind()
            warn_eager(cause)
            self._run, self.history.compiled = EagerRun(problem, schedule, self._record_gradients), False

    def _find_place(self) -> Place | None:
        """Return where an earlier `fit` would have left a program for the same job."""
        problem, schedule, optimizer = self.problem, self._schedule, self.optimizer
        if problem.parts is None or type(optimizer) not in (SGD, Adam):
            return None
        shapes = [table.numbers.shape for table in problem.data]
        options = (
            schedule.batch_size,
            schedule.shuffles,
            bool(problem.l1 or problem.l2),
            self._record_gradients,
        )
        return Place(
            problem.model, (problem.loss, *shapes, *options), [*problem.parts, *optimizer.parameters]
        )

    def _shelve(self) -> None:
        """Leave the program for the next `fit`. This Trainer cannot be used again."""
        run = self._run
        if self._place is not None and isinstance(run, CompiledRun):
            del run.problem, self._run
            run.learner.use(np.empty(0), np.empty(0))
            if run._evaluator is not None:
                let_go_of_data(run._evaluator.program)
            self._place.put(run)

    def gradient(self) -> Floats:
        """Return the gradient of the mean training loss, by each of the optimiser's parameters."""
        self._run.load()
        return self._run.gradient()

    def losses(self) -> tuple[float, float | None]:
        """Return the mean training loss and the mean validation loss, at the weights as they are."""
        self._run.load()
        run, held_out = self._run, self.problem.validation
        return run.mean_loss(self.problem.data), None if held_out is None else run.mean_loss(held_out)

    def train(self, epochs: int, stopping: Stopping | None = None, show: Callback | None = None) -> History:
        """Run more epochs, from the weights and the optimiser as they are now."""
        history, model, memories = self.history, self.problem.model, self.problem.memories()
        remembered = {name: getattr(model, name, None) for name in memories}
        self._start = start = _Checkpoint(self.optimizer)
        self._in_callback, begun = False, history.epochs
        history.stopped = history.best_epoch = None
        if not begun:
            self._origin, self._loss_limit = start.state, None
        self._run.load(start.state)
        try:
            _tell(model, memories)
            self._loop(begun + epochs, stopping or Stopping(), show)
        except KeyboardInterrupt:
            if not self._in_callback:
                self._run.store()
            raise
        except Exception:
            if not self._in_callback:  # A slip in a callback should not cost the training so far.
                self._start.restore()
                _tell(model, remembered)
                del history.loss[begun:], history.validation_loss[begun:], history._norms[begun:]
                history.best_epoch = None
            raise
        return history

    def _loop(self, end: int, stopping: Stopping, show: Callback | None) -> None:
        history, held_out, patience = self.history, self.problem.validation, stopping.patience
        watched = history.loss if held_out is None else history.validation_loss
        one_by_one = stopping.watches or held_out is not None
        # A whole-set epoch's loss is measured before its one step, so it belongs to the weights before it.
        looks_back = patience is not None and held_out is None and len(self._schedule) == 1
        lowest, best, best_epoch = math.inf, None, history.epochs
        self._unchanged = self.problem.surroundings.snapshot() if stopping.callback else None
        while history.epochs < end and not history.stopped:
            before = self._run.save() if looks_back else None
            while not self._advance(1 if one_by_one else end - history.epochs):
                pass
            if held_out is not None:
                history.validation_loss.append(self._validate(held_out))
            if show is not None:
                show(history)
            if patience is not None:
                if watched[-1] < lowest:
                    lowest, best = watched[-1], before or self._run.save()
                    history.best_epoch = best_epoch = history.epochs
                elif history.epochs - best_epoch >= patience:
                    history.stopped = f"no better loss in {patience} epoch{'s' * (patience != 1)}"
            if stopping.has_converged(watched):
                history.stopped = "the loss converged"
            if stopping.callback is not None:
                self._call_back(stopping.callback)
        if best is not None and best_epoch < history.epochs:
            self._run.go_back_to(best)
        self._check_last_step()
        self._run.store()

    def _validate(self, held_out: Data) -> float:
        loss = self._run.mean_loss(held_out)
        if not math.isnan(loss):
            return loss
        for row in range(len(held_out[0].numbers)):
            if math.isnan((node := self.problem.eager_loss(held_out, row)).data):
                what = f"{nan_in_value(node)} This was on row {row} of the validation data."
                raise self._diverged(self.history.epochs, what)
        return loss

    def _check_last_step(self) -> None:
        """No epoch's loss shows what the last step did. If the weights have leapt, look at the loss again."""
        largest = abs(self._run.save().weights).max()
        if not math.isfinite(largest):
            raise self._diverged(self.history.epochs, "A weight is no longer finite.")
        if largest > 30 * max(1, abs(self._start.state.weights).max()):
            loss = self._run.mean_loss(self.problem.data)
            if not loss <= DIVERGED and not loss <= self._limit():
                raise self._diverged(self.history.epochs, f"The loss reached {loss:.3g}.")

    def _limit(self) -> float:
        """Return the loss that means divergence. It takes a pass over the data, so ask only when needed."""
        if self._loss_limit is None:
            reached = self._run.save()
            self._run.go_back_to(self._origin)
            self._loss_limit = DIVERGED * max(1, abs(self._run.mean_loss(self.problem.data)))
            self._run.go_back_to(reached)
        return self._loss_limit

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
            for epoch, loss in enumerate(losses, self.history.epochs + 1):
                if loss > self._limit():
                    raise self._diverged(epoch, f"The loss reached {loss:.3g}.")
        self.history.loss += losses

    def _diverged(self, epoch: int, what: str) -> DivergenceError:
        largest = max(float(abs(table.numbers).max()) for table in self.problem.data)
        rate = self.optimizer.lr
        cause = f"The learning rate, {rate:g}, is probably too large: try a tenth of it, or clip=1."
        if np.array_equal(self._run.save().weights, self._start.state.weights, equal_nan=True):
            cause = "No weight had moved, so look for the cause in the model, the loss or the data."
        if largest > 100:
            cause += f" The data holds numbers as large as {largest:.3g}; scale it to about 1."
        return DivergenceError(
            f"Training diverged in epoch {epoch}. {what} {cause} "
            "The weights and the optimiser are as they were."
        )

    def _call_back(self, callback: Callback) -> None:
        """Show the callback the model as it is, and take up whatever it changes."""
        problem, optimizer = self.problem, self.optimizer
        self._run.store()
        self._in_callback, time, parameters = True, bulk.now(), optimizer.parameters.copy()
        remembered = optimizer.steps, optimizer.memory.tobytes()
        answer = callback(self.history)
        # The clock ticks whenever a Value is made or set.
        touched = bulk.now() > time + 1 or remembered != (optimizer.steps, optimizer.memory.tobytes())
        regrouped = optimizer.parameters != parameters
        if regrouped or (self.history.compiled and self._unchanged and not self._unchanged()):
            problem.look_again()
            self._compile()
            self._unchanged, touched = problem.surroundings.snapshot(), True
        if regrouped:  # Earlier weights no longer line up with these, so there is no going back past here.
            self._start = _Checkpoint(optimizer)
            self._origin = self._start.state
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
            np.array(bulk.read(optimizer.parameters)), self._attributes["memory"], optimizer.steps
        )

    def restore(self) -> None:
        self._optimizer.__dict__ = {**self._attributes, "parameters": self._optimizer.parameters}
        bulk.write(self._optimizer.parameters, self.state.weights.tolist())


def _tell(model: Model, memories: dict[str, Any]) -> None:
    for name, memory in memories.items():
        if memory is not None or hasattr(model, name):
            with suppress(AttributeError):  # A bound method, say, takes no attributes.
                setattr(model, name, memory)


def _count(name: str, given: Any, least: int) -> int:
    if not hasattr(given, "__index__") or given < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, but got {given!r}.")
    return operator.index(given)
