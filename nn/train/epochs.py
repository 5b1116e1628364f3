"""The two ways to run epochs: in the kernels, or on the engine. Both give the same weights."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.learner import Evaluator, Learner, Rule
from autograd.compiler.tracing import CompileError
from autograd.support import bulk, update_rules
from nn.data.shuffling import Schedule
from nn.data.tables import Floats
from nn.optim import SGD, Adam
from nn.train.model_calls import trace_example, warn_eager
from nn.train.setup import Data, Problem

#: The finished epochs' mean losses, and their gradient sizes by layer if those are recorded.
Progress = tuple[list[float], list[list[float]]]

_HIDDEN_NAN = (
    "Some batches hold a NaN or a huge number that compiled layers cannot pass over. If `where` hides one, "
    "keep it out of the layer: log(where(x > 0, x, 1))."
)


class State(NamedTuple):
    """Where training stands."""

    weights: Floats
    memory: Floats
    steps: int


class EagerRun:
    """The textbook loop. The weights stay in the model."""

    def __init__(self, problem: Problem, schedule: Schedule, record_gradients: bool) -> None:
        self.problem, self.schedule = problem, schedule
        self.is_weight = problem.is_weight() if problem.l1 or problem.l2 else None
        self.layers = problem.layer_numbers() if record_gradients else None

    def load(self, state: State | None = None) -> None:
        """Take up the model's `state`, reading it if it is not given, and drop any half-done epoch."""

    def save(self) -> State:
        optimizer = self.problem.optimizer
        return State(np.array(bulk.read(optimizer.parameters)), optimizer.memory, optimizer.steps)

    def go_back_to(self, state: State) -> None:
        optimizer = self.problem.optimizer
        optimizer.memory, optimizer.steps = state.memory, state.steps
        bulk.write(optimizer.parameters, state.weights.data)

    def store(self) -> None:
        """Put the weights into the model and the state into the optimiser."""

    def advance(self, epochs: int) -> Progress:
        """Work for a while, on at most this many epochs."""
        steps = [self.step(rows) for rows in self.schedule.epoch(self.schedule.seeds(1))]
        norms = [] if self.layers is None else [np.sqrt(steps[0][1]).tolist()]
        return [sum(share for share, _ in steps)], norms

    def step(self, rows: list[int]) -> tuple[float, Any]:
        """Descend on one batch. Return its share of the epoch's loss, and each layer's squared gradient."""
        problem, parameters = self.problem, self.problem.optimizer.parameters
        earlier = [p.grad for p in parameters]
        try:
            total, gradient = self._differentiate(rows)
            squares = None if self.layers is None else np.bincount(self.layers, gradient**2)
            if self.is_weight is not None:
                weights = np.array(bulk.read(parameters))
                gradient += self.is_weight * update_rules.penalty_slope(weights, problem.l1, problem.l2)
            scale = update_rules.clip_factor(math.hypot(*gradient), problem.clip)
            for p, slope in zip(parameters, gradient.tolist()):
                p.grad = scale * slope
            problem.optimizer.step()
        finally:
            for p, grad in zip(parameters, earlier):
                p.grad = grad
        return total / self.schedule.rows, squares

    def _differentiate(self, rows: list[int] | range) -> tuple[float, Floats]:
        optimizer, total = self.problem.optimizer, 0.0
        optimizer.zero_grad()
        for row in rows:
            try:
                loss = self.problem.eager_loss(self.problem.data, row)
                if math.isinf(loss.data):
                    raise FloatingPointError("The loss is infinite.")
                (loss / len(rows)).backward()
            except (FloatingPointError, ValueError) as error:
                error.add_note(f"This was on row {row} of the data.")
                raise
            total += loss.data
        return total, np.array([p.grad for p in optimizer.parameters])

    def gradient(self) -> Floats:
        """Return the gradient of the mean loss over all the data."""
        with bulk.borrowed_grads(self.problem.optimizer.parameters):
            return self._differentiate(range(self.schedule.rows))[1]

    def mean_loss(self, data: Data) -> float:
        rows = len(data[0].numbers)
        return sum(self.problem.eager_loss(data, row).data for row in range(rows)) / rows


class CompiledRun(EagerRun):
    """Batches, gradients and steps all in the kernels, which hold the weights between `load` and `store`."""

    def __init__(self, problem: Problem, schedule: Schedule, record_gradients: bool) -> None:
        super().__init__(problem, schedule, record_gradients)
        optimizer, kind = problem.optimizer, type(problem.optimizer)
        if not any(kind.step is ours.step and kind._update is ours._update for ours in (SGD, Adam)):
            raise CompileError(f"The optimiser {kind.__name__} has a step of its own.")
        if problem.reads_steps():
            raise CompileError(
                "The code reads the optimiser's count of steps. Use a callback for a schedule."
            )
        self.trace = trace_example(
            problem.example_loss, problem.data, problem.surroundings, [problem.first_loss]
        )
        x, y = (table.numbers for table in problem.data)
        self.learner = Learner(self.trace, optimizer.parameters, x, y, schedule.batch_size)
        if self.is_weight is not None:
            self.learner.penalise(self.is_weight)
        if self.layers is not None:
            self.learner.record_norms(self.layers)
        self._evaluator: Evaluator | None = None

    def load(self, state: State | None = None) -> None:
        self.go_back_to(state or super().save())
        self.learner.task.epoch = self.learner.task.epochs

    def save(self) -> State:
        return State(self.learner.weights(), self.learner.memory(), self.learner.task.steps)

    def go_back_to(self, state: State) -> None:
        self.learner.load(*state)

    def store(self) -> None:
        super().go_back_to(self.save())

    def _rule(self) -> Rule:
        problem, optimizer = self.problem, self.problem.optimizer
        shaping = problem.l1, problem.l2, problem.clip
        if isinstance(optimizer, Adam):
            return Rule(True, optimizer.lr, *optimizer.betas, optimizer.eps, *shaping)
        return Rule(False, optimizer.lr, optimizer.momentum, 0.0, 0.0, *shaping)  # type: ignore[attr-defined]

    def advance(self, epochs: int) -> Progress:
        learner, task = self.learner, self.learner.task
        if task.epoch == task.epochs:
            learner.follow(self._rule())
            learner.plan(self.schedule.seeds(min(epochs, 1 << 16)), self.schedule.shuffles)
        first = task.epoch
        rows = learner.advance()
        if rows is not None:
            # The engine has the last word: it names the cause, or finds that a blocked edge hid the NaN.
            self.store()
            try:
                share, squares = self.step(rows)
            except FloatingPointError as error:
                error.losses = learner.losses[first : task.epoch].tolist()  # type: ignore[attr-defined]
                raise
            if squares is not None and task.done <= task.batch:
                learner.norms[task.epoch] = squares
            self.go_back_to(super().save())
            learner.resume(share)
            warn_eager(CompileError(_HIDDEN_NAN))
        finished = slice(first, task.epoch)
        norms = np.sqrt(learner.norms[finished]).tolist() if task.groups else []
        return learner.losses[finished].tolist(), norms

    def gradient(self) -> Floats:
        gradient = self.learner.gradient()
        return super().gradient() if np.isnan(gradient).any() else gradient

    def mean_loss(self, data: Data) -> float:
        if self._evaluator is None:
            self._evaluator = Evaluator(self.trace, len(data[0].numbers))
            program = self.learner.program
            place = dict(zip(program.graph.leaves, program.leaf_places.tolist()))
            self._places = np.array([place[leaf] for leaf in self._evaluator.leaves], dtype=int)
        losses = self._evaluator(data[0].numbers, data[1].numbers, self.learner.program.memory[self._places])
        with np.errstate(all="ignore"):
            mean = float(losses.mean())
        if math.isnan(mean):
            self.store()
            return super().mean_loss(data)
        return mean
