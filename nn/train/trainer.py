"""Training a problem some epochs at a time, and going back if it diverges.

`fit` and the playground drive a `Trainer`. It leaves the arithmetic to a run from `epochs`.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import numpy as np

from autograd.compiler import CompileError, State
from autograd.graphs import bulk
from autograd.support.nan_causes import nan_in_value
from nn.data.forms import Model
from nn.data.tables import Floats
from nn.history import History
from nn.train import program_cache
from nn.train.epochs import HIDDEN_NAN, CompiledRun, EagerRun, own_part, set_state, state_of
from nn.train.model_calls import warn_eager
from nn.train.setup import DataAttribute, Examples, Problem

#: Training has diverged when the loss passes this many times max(1, its start).
DIVERGED = 1e6
#: The weights have leapt when the largest is this many times max(1, the largest at the start).
LEAPT = 30

Callback = Callable[[History], object]


class DivergenceError(FloatingPointError):
    """A number stopped being finite, or the loss exploded. The weights are as they were before."""


class Trainer:
    """A problem, compiled once. `fit` drives it through one `attempt`; the playground calls `train`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.optimizer = problem.optimizer
        name = getattr(problem.loss, "__name__", None) or repr(problem.loss)
        self.history = History(name, repr(self.optimizer), compiled=True)
        self._starting_loss: float | None = None
        self._compile()

    def _compile(self) -> None:
        problem = self.problem
        optimizer = self.optimizer
        shapes = [table.numbers.shape for table in problem.data]
        options = problem.schedule.batch_size, bool(problem.l1 or problem.l2), problem.record_gradients
        # A program that an earlier `fit` kept will do, if all of this and the parameters are the same.
        self._job = problem.loss, problem.probabilities, *shapes, *options
        trained, kept = problem.programs.pop(self._job, (None, None))
        try:
            self.run: EagerRun = CompiledRun(problem, kept if trained == optimizer.parameters else None)
        except CompileError as cause:
            problem.reads.undo()
            warn_eager(cause)
            self.run = EagerRun(problem)
            self.history.compiled = False

    def keep_program(self) -> None:
        """Leave the program for the next `fit`. This Trainer must not be used again."""
        problem = self.problem
        if isinstance(self.run, CompiledRun):
            self.run.learner.let_go_of_data()
            programs = dict(list(problem.programs.items())[-1:])  # Keep the newest of the others too.
            programs[self._job] = self.optimizer.parameters.copy(), self.run.learner
            program_cache.keep(problem.model, "fit", problem.reads, programs)

    def gradient(self) -> Floats:
        """Return the gradient of the mean training loss, by each of the optimiser's parameters."""
        self.run.load(state_of(self.optimizer))
        return self.run.gradient()

    def losses(self) -> tuple[float, float | None]:
        """Return the mean training loss and the mean validation loss, at the weights as they are."""
        run = self.run
        held_out = self.problem.validation
        run.load(state_of(self.optimizer))
        return run.mean_loss(self.problem.data), None if held_out is None else run.mean_loss(held_out)

    def train(self, epochs: int, starting_loss: float) -> tuple[float, float | None]:
        """Run more epochs and return the `losses`. If they diverge or are interrupted, nothing changes."""
        held_out = self.problem.validation
        self._starting_loss = starting_loss
        self.history.loss.clear()  # It may be called for hours.
        with self.attempt(undone_by=BaseException):
            self.advance(epochs)
            loss = self.run.mean_loss(self.problem.data)
            self._check(loss, epochs)
            return loss, None if held_out is None else self.validate(held_out)

    @contextmanager
    def attempt(self, undone_by: type[BaseException] = Exception) -> Iterator[None]:
        """Train from the model as it is, and leave the new weights in it. Such an error undoes it all."""
        model = self.problem.model
        optimizer = self.optimizer
        attributes = self.problem.data_attributes()
        remembered = {name: getattr(model, name, None) for name in attributes}
        self._in_callback = False
        self._mark_start()
        self.run.load(self._start)
        try:
            _set_attributes(model, attributes)
            yield
            self._check_last_step()
            self.run.store()
            if self.run.was_slowed:  # Only now is it known that the cause was not divergence.
                warn_eager(CompileError(HIDDEN_NAN))
        except BaseException as error:
            if self._in_callback:  # A slip in a callback should not cost the training so far.
                raise
            if isinstance(error, undone_by):
                optimizer.__dict__ = {**self._attributes, "parameters": optimizer.parameters}
                set_state(optimizer, self._start)
                _set_attributes(model, remembered)
            else:
                self.run.store()
            raise

    def _mark_start(self) -> None:
        """Note the weights and everything about the optimiser, to go back to."""
        self._start = state_of(self.optimizer)
        attributes = vars(self.optimizer).items()
        self._attributes = {name: copy.copy(held) for name, held in attributes if name != "parameters"}

    def go_to(self, state: State) -> None:
        set_state(self.optimizer, state)
        self.run.load(state)

    def advance(self, epochs: int, show: Callback | None = None) -> None:
        """Run this many epochs, and add them to the history."""
        history = self.history
        try:
            for losses, squares in self.run.epochs(epochs):
                if max(losses) > DIVERGED:  # The limit is never below this, so most epochs need no check.
                    for epoch, loss in enumerate(losses, history.epochs + 1):
                        self._check(loss, epoch)
                history.loss += losses
                if self.problem.record_gradients:
                    history._norms += np.sqrt(squares).tolist()
                if show is not None:
                    show(history)
        except DivergenceError:
            raise
        except FloatingPointError as error:
            what = " ".join([str(error), *getattr(error, "__notes__", ())])
            raise self._diverged(history.epochs + 1, what) from None

    def validate(self, held_out: Examples) -> float:
        """Return the mean loss on these data. If it is NaN, raise with the cause."""
        loss = self.run.mean_loss(held_out)
        if not math.isnan(loss):
            return loss
        for row in range(len(held_out[0].numbers)):
            node = self.problem.measured_loss(held_out, row)
            if math.isnan(node.data):
                what = f"{nan_in_value(node)} This was on row {row} of the validation data."
                raise self._diverged(self.history.epochs, what)
        return loss

    def _check(self, loss: float, epoch: int) -> None:
        """Raise if this loss means divergence."""
        if loss <= DIVERGED:
            return
        if self._starting_loss is None:  # It takes a pass over the data, so it is measured only now.
            reached = self.run.save()
            self.go_to(self._start)
            self._starting_loss = self.run.mean_loss(self.problem.data)
            self.go_to(reached)
        if not loss <= DIVERGED * max(1, abs(self._starting_loss)):
            raise self._diverged(epoch, f"The loss reached {loss:.3g}.")

    def _check_last_step(self) -> None:
        """No epoch's loss shows what the last step did. If the weights have leapt, look at the loss again."""
        largest = abs(self.run.save().weights).max()
        if not math.isfinite(largest):
            raise self._diverged(self.history.epochs, "A weight is no longer finite.")
        if largest > LEAPT * max(1, abs(self._start.weights).max()):
            self._check(self.run.mean_loss(self.problem.data), self.history.epochs)

    def _diverged(self, epoch: int, what: str) -> DivergenceError:
        largest = max(float(abs(table.numbers).max()) for table in self.problem.data)
        rate = self.optimizer.lr
        cause = f"The learning rate, {rate:g}, is probably too large: try a tenth of it, or clip=1."
        if np.array_equal(self.run.save().weights, self._start.weights, equal_nan=True):
            cause = "No weight had moved, so look for the cause in the model, the loss or the data."
        if largest > 100:
            cause += f" The data holds numbers as large as {largest:.3g}; scale it to about 1."
        return DivergenceError(
            f"Training diverged in epoch {epoch}. {what} {cause} "
            "The weights and the optimiser are as they were."
        )

    def call_back(self, callback: Callback) -> object:
        """Show the callback the model as it is, take up whatever it changes, and return its answer."""
        problem = self.problem
        optimizer = self.optimizer
        self.run.store()
        self._in_callback = True
        parameters = optimizer.parameters.copy()
        earlier = [p.grad for p in parameters]
        try:
            bulk.write_grads(parameters, self.run.last_gradient())
            answer = callback(self.history)
        finally:
            bulk.write_grads(parameters, earlier)
        regrouped = optimizer.parameters != parameters
        if self.history.compiled and (regrouped or problem.reads.changes() or own_part(optimizer)):
            problem.reread_code()
            self._compile()
        if regrouped:  # Earlier weights no longer line up with these, so there is no going back past here.
            problem.forget_parameters()
            self._mark_start()
        self.run.load(state_of(optimizer))
        self._in_callback = False
        return answer


def _set_attributes(model: Model, attributes: Mapping[str, DataAttribute]) -> None:
    for name, new in attributes.items():
        if repr(new) != repr(getattr(model, name, None)):  # A change would cost the next call a trace.
            with suppress(AttributeError):  # A bound method, say, takes no attributes.
                setattr(model, name, new)
