"""Running one example's trace over many rows: to evaluate it, or to descend on its mean.

The trace's inputs are a row of x, then a row of y, then its random draws. Row i's are those of
`Stream(key, i)`, and in training i goes on counting from one epoch to the next.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler import machine
from autograd.compiler.layout.lanes import LaneProgram
from autograd.compiler.passes.graph import Graph, Ids, capture
from autograd.compiler.runtime.program import Floats, aligned_zeros
from autograd.compiler.runtime.second_thread import SecondThread, cores, start_thread
from autograd.compiler.tracing import CompileError, Trace
from autograd.engine import Value
from autograd.graphs import bulk
from autograd.graphs.bulk import uncollected
from autograd.training.draws import salt

#: A call into the kernels lasts about this many cycles, so that Ctrl-C is heard between calls.
SLICE = 100_000_000
#: A thread pays for itself on a job of this many cycles.
CYCLES_WORTH_A_THREAD = 2_000_000
#: From this many weights on, both sides of a split batch take part in the step.
STEPPED_BY_TWO = 2048
CYCLES_A_SECOND = 3e9

_NO_TARGETS = np.empty((0, 0))


def _program(graph: Graph, draws: int, batch: int, trained: Sequence[int] | Ids = ()) -> LaneProgram:
    program = LaneProgram(graph, batch, trained)
    program.task.draws = draws
    program.attach("salts", np.array([salt(k) for k in range(draws)], float))
    return program


class Evaluator:
    """Computes a trace's outputs for each row."""

    def __init__(self, trace: Trace, rows: int) -> None:
        self._program = _program(capture(trace), trace.draws, rows)
        self._program.task.job = machine.EVALUATE
        self.draws = trace.draws
        self.leaves = self._program.graph.leaves
        #: Whether a NaN may stand for an error that the engine would raise.
        self.checks = bool(trace.checked)

    def __call__(
        self, x: Floats, y: Floats = _NO_TARGETS, leaves: Floats | None = None, key: float = 0.0
    ) -> Floats:
        """Return one row of outputs for each row. `leaves` stands in for the leaves' own numbers."""
        program = self._program
        program.memory[program.leaf_places] = bulk.read(self.leaves) if leaves is None else leaves
        out = np.empty((len(x), program.task.result_count))
        workers = max(1, min(cores(), len(x) * program.cost // CYCLES_WORTH_A_THREAD))
        size = min(len(x) // workers, SLICE // program.cost) + 1
        shares = iter([slice(start, start + size) for start in range(0, len(x), size)])

        def work(program: LaneProgram) -> None:
            for share in shares:
                program.point_at(x[share], y[share])
                program.attach("out", out[share])
                program.task.key, program.task.runs = key, share.start
                program.run()
            program.let_go_of_data()

        twins = [program.twin() for _ in range(workers - 1)]
        try:
            threads = [start_thread(work, twin) for twin in twins]
            work(program)
        finally:
            list(shares)  # After Ctrl-C, this leaves the other threads nothing more to take.
        for thread in filter(None, threads):
            thread.join()
        return out


class Rule(NamedTuple):
    """How a gradient becomes a step. See support/update_rules.py."""

    adam: bool
    rate: float
    beta1: float  # for SGD, the momentum
    beta2: float = 0.0
    eps: float = 0.0
    l1: float = 0.0
    l2: float = 0.0
    clip: float = np.inf


class State(NamedTuple):
    """Where training stands: the parameters' numbers, and the optimiser's two rows of memory."""

    weights: Floats
    memory: Floats
    steps: int


class Learner:
    """Descends on the mean of a trace's one output. It works on its own copy of the weights.

    `is_weight` is 1 for each parameter that L1 and L2 apply to. With `groups`, which numbers the
    parameters, each group's squared gradient is added up on the first batch of each epoch.

    Where it pays, each batch is split between two programs. That depends on the job and never on the
    machine's cores, so the same seed always gives the same weights.
    """

    @uncollected()
    def __init__(
        self,
        trace: Trace,
        parameters: Sequence[Value],
        rows: int,
        batch: int,
        is_weight: Floats | None = None,
        groups: Ids | None = None,
    ) -> None:
        graph = capture(trace, parameters, fuse=True)
        if any(leaf.op is not None for leaf in graph.leaves):
            raise CompileError("The code uses a Value that was computed from others before it was called.")
        node_of = dict(zip(graph.leaves, graph.leaf_ids.tolist()))
        trained = np.array([node_of.pop(p, -1) for p in parameters])
        self._program = program = _program(graph, trace.draws, batch, trained)
        self._places = program.trained_places
        self._fixed = list(node_of)
        self._fixed_places = program.leaf_places[np.isin(graph.leaf_ids, list(node_of.values()))]
        self.trace, self._parameters = trace, list(parameters)
        self._evaluated: Trace | None = None

        task = program.task
        task.job, task.batch = machine.TRAIN, batch
        task.portion = 2 * program.lanes * max(1, SLICE // (20 * program.lanes * program.cost))
        self._step_cost = batch * program.cost + 3 * task.trained + 500
        task.budget = max(1, SLICE // min(self._step_cost, task.portion * program.cost + 3 * task.trained))
        self._memory = [program.attach(name, aligned_zeros(task.trained)) for name in ("first", "second")]
        self._order = program.attach("order", np.arange(rows))
        if is_weight is not None:
            program.attach("is_weight", aligned_zeros(task.trained))[self._places] = is_weight
        if groups is not None:
            program.attach("group", np.zeros(task.trained, np.int32))[self._places] = groups
            task.groups = int(groups.max()) + 1

        self._sides = [program, program.twin()] if program.splits else [program]
        if program.splits:
            other = self._sides[1].task
            task.partner, other.partner = self._sides[1].address, program.address
            other.job, other.side, other.budget = machine.SERVE, 1, task.budget // 2 + 1
            if task.trained >= STEPPED_BY_TWO:
                task.high = other.low = machine.whole_vectors(task.trained // 2)
            self._second_thread = SecondThread(self._sides[1], program)

    def load(self, state: State) -> None:
        """Go on from this state, and read the leaves that are not trained again."""
        fixed = bulk.read(self._fixed)
        for side in self._sides:
            side.memory[self._places], side.memory[self._fixed_places] = state.weights, fixed
        self._memory[0][self._places], self._memory[1][self._places] = state.memory
        self._program.task.steps = state.steps

    def save(self) -> State:
        memory = np.array([row[self._places] for row in self._memory])
        return State(self._program.memory[self._places], memory, self._program.task.steps)

    def epochs(
        self,
        x: Floats,
        y: Floats,
        rule: Rule,
        seeds: bytes,
        shuffles: bool,
        rescue: Callable[[list[int]], tuple[float, Any]],
        key: float = 0.0,
        runs: int = 0,
    ) -> Iterator[tuple[list[float], Floats]]:
        """Run an epoch for each eight bytes of seed. Yield the losses and squared gradients as they come.

        A batch whose loss or gradient is not finite goes to `rescue(rows)`. That either raises, or takes
        the step, loads the new state, and returns the batch's share of those two.
        """
        program, task, count = self._program, self._program.task, len(seeds) // 8
        program.attach("seeds", np.frombuffer(seeds, np.int64))
        losses, squares = program.attach("losses", np.zeros(count)), np.zeros((count, task.groups))
        for side in self._sides:
            side.point_at(x, y)
            if task.groups:
                side.attach("norms", squares)
            its = side.task
            its.adam, its.rate, its.beta1, its.beta2, its.eps, its.l1, its.l2, its.clip = rule
            its.shuffles, its.key, its.runs = shuffles, key, runs
        task.epochs, told = count, 0
        while told < count:
            if program.splits:
                steps = (count - task.epoch) * task.rows / task.batch
                self._second_thread.expect(steps * self._step_cost / CYCLES_A_SECOND)
            status = program.run()
            if task.epoch > told:
                yield losses[told : task.epoch].tolist(), squares[told : task.epoch]
                told = task.epoch
            if status == machine.NOT_FINITE:
                rows = range((task.done - 1) // task.batch * task.batch, task.done)
                share, squared = rescue(self._order[rows].tolist() if shuffles else list(rows))
                losses[task.epoch] += share
                if task.groups and not rows.start:
                    squares[task.epoch] = squared
                if task.done == task.rows:
                    task.epoch, task.done = task.epoch + 1, 0

    def last_gradient(self) -> Floats:
        """Return the gradient that the last step went against, with its penalties and its clipping."""
        task = self._program.task
        places = task.gradient + self._places
        # Each side has the whole gradient only of the weights that it steps.
        stepped_here = self._places < task.high
        gradient: Floats = np.where(
            stepped_here, self._program.memory[places], self._sides[-1].memory[places]
        )
        gradient *= task.scale
        return gradient + 0.0  # An unreached one is −0.

    def let_go_of_data(self) -> None:
        for side in self._sides:
            side.let_go_of_data()

    def gradient(self, x: Floats, y: Floats, key: float = 0.0, runs: int = 0) -> Floats:
        """Return the gradient of the mean loss over these rows, without taking a step."""
        program = self._program.twin()
        program.point_at(x, y)
        task = program.task
        task.job, task.batch, task.epochs, task.shuffles, task.partner = machine.GRADIENT, len(x), 1, False, 0
        task.budget, task.key, task.runs = max(1, SLICE // (task.portion * program.cost)), key, runs
        while not task.epoch:
            program.run()
        gradient: Floats = program.memory[task.gradient + self._places]
        return gradient + 0.0  # An unreached one is −0.

    def mean_loss(self, trace: Trace, x: Floats, y: Floats, key: float = 0.0) -> float:
        """Return the mean over these rows of its own trace or another, at the weights that it holds."""
        if trace is not self._evaluated:
            self._evaluator = Evaluator(trace, len(x))
            place, leaves = dict(zip(self._parameters, self._places.tolist())), self._evaluator.leaves
            self._evaluated_places = np.array([place.get(leaf, -1) for leaf in leaves], dtype=int)
            self._evaluated, self._untrained = trace, [leaf for leaf in leaves if leaf not in place]
        numbers = self._program.memory[self._evaluated_places]
        numbers[self._evaluated_places < 0] = bulk.read(self._untrained)
        with np.errstate(all="ignore"):
            return float(self._evaluator(x, y, numbers, key).mean())
