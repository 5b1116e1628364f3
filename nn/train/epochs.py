"""The two ways to run epochs: on the engine, or compiled. Both give the same weights.

`Trainer` holds one of them. Read `EagerRun` first: `CompiledRun` does the same, and falls back on it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd import Value
from autograd.compiler import CompileError, Dependencies, Learner, State, UpdateRule, learner_type
from autograd.graphs import bulk
from autograd.graphs.traversal import own_pass
from autograd.training import update_rules
from nn import optim
from nn.data.tables import Floats
from nn.optim import Adam, Optimizer
from nn.support.modes import evaluating
from nn.train.model_calls import trace_example, warn_eager
from nn.train.setup import Examples, Problem

if TYPE_CHECKING:
    from autograd.compiler import Trace

#: Some finished epochs' mean losses, and their squared gradients by layer if those are recorded.
Progress = Iterator[tuple[list[float], Any]]

HIDDEN_NAN = (
    "Some batches hold a NaN or a huge number that compiled layers cannot pass over. If `where` hides one, "
    "keep it out of the layer: log(where(x > 0, x, 1))."
)


def state_of(optimizer: Optimizer) -> State:
    return State(np.array(bulk.read(optimizer.parameters)), optimizer.memory.copy(), optimizer.steps)


def set_state(optimizer: Optimizer, state: State) -> None:
    optimizer.memory = state.memory
    optimizer.steps = state.steps
    bulk.write(optimizer.parameters, state.weights.data)  # An array's .data gives Python floats.


def own_part(optimizer: Optimizer) -> str | None:
    """Return the name of something in a step that is the user's own code, which a `Learner` cannot run."""
    if not isinstance(optimizer, optim.SGD | Adam):
        return "step"
    for name in "step", "_update", "zero_grad", "lr", "_lr", "momentum", "betas", "eps", "steps":
        held = getattr(type(optimizer), name, None)
        is_code = hasattr(held, "__get__")  # a method or a property, and not a plain number
        function = getattr(held, "fget", held)  # a property's getter
        is_ours = getattr(function, "__globals__", None) is vars(optim)  # It was defined in nn/optim.py.
        is_assigned = callable(vars(optimizer).get(name))  # as by `optimizer.step = …`
        if (is_code and not is_ours) or is_assigned:
            return name
    return None


class EagerRun:
    """The textbook loop. The weights stay in the model."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.optimizer = problem.optimizer
        #: The gradients of the last step, which an optimiser's own `zero_grad` may build on.
        self._grads: dict[Value, float] = {}
        #: Whether a compiled run had to take some step on the engine.
        self.was_slowed = False

    def load(self, state: State) -> None:
        """Take up the state that the model and the optimiser are now in."""

    def save(self) -> State:
        return state_of(self.optimizer)

    def store(self) -> None:
        """Put the weights into the model and the state into the optimiser."""

    def epochs(self, count: int) -> Progress:
        for _ in range(count):
            steps = [self.step(rows) for rows in self.problem.schedule.epoch()]
            self.problem.schedule.runs += self.problem.schedule.rows
            _, first_squares = steps[0]
            yield [sum(share for share, _ in steps)], [first_squares]

    def step(self, rows: list[int]) -> tuple[float, Floats | None]:
        """Descend on one batch. Return its share of the epoch's loss, and each layer's squared gradient."""
        problem = self.problem
        parameters = self.optimizer.parameters
        earlier = [p.grad for p in parameters]
        try:
            for p, grad in self._grads.items():
                p.grad = grad
            total, gradient = self._differentiate(rows)
            squares = None
            if problem.record_gradients:
                squares = np.bincount(problem.layer_numbers, gradient**2).astype(float)
            if problem.l1 or problem.l2:
                weights = np.array(bulk.read(parameters))
                gradient += problem.is_weight * update_rules.penalty_slope(weights, problem.l1, problem.l2)
            scale = update_rules.clip_factor(math.hypot(*gradient), problem.clip)
            for p, slope in zip(parameters, gradient.tolist()):
                p.grad = scale * slope
            self.optimizer.step()
            self._grads = {p: p.grad for p in parameters}
        finally:
            for p, grad in zip(parameters, earlier):
                p.grad = grad
        return total / problem.schedule.rows, squares

    def last_gradient(self) -> list[float]:
        """Return the gradient that the last step went against, by each of the optimiser's parameters."""
        return [self._grads[p] for p in self.optimizer.parameters]

    def _differentiate(self, rows: list[int] | range) -> tuple[float, Floats]:
        total = 0.0
        self.optimizer.zero_grad()
        for row in rows:
            try:
                loss = self.problem.eager_loss(self.problem.data, row, self.problem.schedule.draws(row))
                if math.isinf(loss.data):
                    raise FloatingPointError("The loss is infinite.")
                (loss / len(rows)).backward()
            except (FloatingPointError, IndexError, ValueError) as error:
                error.add_note(f"This was on row {row} of the data.")
                raise
            total += loss.data
        return total, np.array([p.grad for p in self.optimizer.parameters])

    def gradient(self) -> Floats:
        """Return the gradient of the mean loss over all the data."""
        with own_pass(None, self.optimizer.parameters):
            return self._differentiate(range(self.problem.schedule.rows))[1]

    def mean_loss(self, data: Examples) -> float:
        rows = len(data[0].numbers)
        return sum(self.problem.measured_loss(data, row).data for row in range(rows)) / rows


class CompiledRun(EagerRun):
    """Batches, gradients and steps all in a `Learner`, which holds the weights between `load` and `store`.

    The engine has the last word on a NaN: it names the cause, or finds that a blocked edge hid it.
    """

    def __init__(self, problem: Problem, kept: Learner | None) -> None:
        super().__init__(problem)
        own = own_part(self.optimizer)
        if own:
            raise CompileError(f"The optimiser {type(self.optimizer).__name__} has a {own} of its own.")
        self.learner = kept or self._compile()
        self._x, self._y = (table.numbers for table in problem.data)
        #: What the loss reads when dropout is off, and its trace then, if it has one.
        self._measured: tuple[Dependencies, Trace | None] | None = None
        self._last_eager_step: int | None = None

    def _compile(self) -> Learner:
        problem = self.problem
        if problem.reads.reads(self.optimizer, "steps") or problem.reads.reads(self.optimizer, "memory"):
            raise CompileError(
                "The code reads the optimiser's count of steps, or its memory. Use a callback for a schedule."
            )
        return learner_type()(
            trace_example(problem.example_loss, problem.data, problem.reads, [problem.first_loss]),
            self.optimizer.parameters,
            problem.schedule.rows,
            problem.schedule.batch_size,
            problem.is_weight if problem.l1 or problem.l2 else None,
            problem.layer_numbers if problem.record_gradients else None,
        )

    def load(self, state: State) -> None:
        self.learner.load(state)

    def save(self) -> State:
        return self.learner.save()

    def store(self) -> None:
        set_state(self.optimizer, self.save())

    def epochs(self, count: int) -> Progress:
        optimizer = self.optimizer
        schedule = self.problem.schedule
        self._last_eager_step = None
        if isinstance(optimizer, Adam):
            beta1, beta2 = optimizer.betas
            rule = UpdateRule(adam=True, rate=optimizer.lr, beta1=beta1, beta2=beta2, eps=optimizer.eps)
        else:
            rule = UpdateRule(adam=False, rate=optimizer.lr, beta1=optimizer.momentum)  # type: ignore[attr-defined]
        rule = rule._replace(l1=self.problem.l1, l2=self.problem.l2, clip=self.problem.clip)
        seeds = schedule.seeds(count)
        draws = (self._key(), schedule.runs)
        for done in self.learner.epochs(self._x, self._y, rule, seeds, schedule.shuffles, self.step, *draws):
            schedule.runs += len(done[0]) * schedule.rows
            yield done

    def _key(self) -> float:
        return self.problem.schedule.key() if self.learner.trace.draws else 0.0

    def step(self, rows: list[int]) -> tuple[float, Floats | None]:
        """Take, on the engine, a step that the `Learner` could not."""
        self.store()
        results = super().step(rows)
        self.load(state_of(self.optimizer))
        self.was_slowed = True
        self._last_eager_step = self.optimizer.steps
        return results

    def last_gradient(self) -> list[float]:
        if self._last_eager_step == self.optimizer.steps:
            return super().last_gradient()
        return self.learner.last_gradient().tolist()  # type: ignore[no-any-return]

    def gradient(self) -> Floats:
        gradient = self.learner.gradient(self._x, self._y, self._key(), self.problem.schedule.runs)
        return super().gradient() if np.isnan(gradient).any() else gradient

    def mean_loss(self, data: Examples) -> float:
        mean = math.nan
        trace = self._measuring_trace()
        if trace is not None:
            key = self.problem.schedule.measuring_key() if trace.draws else 0.0
            mean = self.learner.mean_loss(trace, data[0].numbers, data[1].numbers, key)
        if math.isnan(mean):
            self.store()
            return super().mean_loss(data)
        return mean

    def _measuring_trace(self) -> Trace | None:
        """Return the trace of the loss as validation sees it, or None if that cannot be compiled."""
        problem = self.problem
        with evaluating():
            if self._measured is None and not problem.reads.changes():  # The code never asks for its mode.
                self._measured = Dependencies(), self.learner.trace  # Empty Dependencies never change.
            if self._measured is None or self._measured[0].changes():
                reads = Dependencies(problem.model, problem.own_loss)
                with reads.listening():
                    first = problem.eager_loss(problem.data, 0, reads.sample_draws())
                try:
                    self._measured = reads, trace_example(problem.example_loss, problem.data, reads, [first])
                except CompileError as cause:
                    reads.undo()
                    warn_eager(cause)
                    self._measured = Dependencies(), None
        return self._measured[1]
