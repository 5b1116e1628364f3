"""The two jobs of jobs.py, done in the kernels, on one core or several."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from autograd.compiler import machine
from autograd.compiler.jobs import Evaluator, Learner, Rescue, Rule, State
from autograd.compiler.layout.lanes import LaneProgram
from autograd.compiler.passes.graph import Graph, Ids
from autograd.compiler.runtime.program import Floats, aligned_zeros
from autograd.compiler.runtime.second_thread import SecondThread, cores, start_thread
from autograd.graphs import bulk
from autograd.training.draws import salt

#: A call into the kernels lasts about this many cycles, so that Ctrl-C is heard between calls.
SLICE = 100_000_000
#: A thread pays for itself on a job of this many cycles.
CYCLES_WORTH_A_THREAD = 2_000_000
#: From this many weights on, both sides of a split batch take part in the step.
STEPPED_BY_TWO = 2048
CYCLES_A_SECOND = 3e9


def _program(graph: Graph, draws: int, batch: int, trained: Sequence[int] | Ids = ()) -> LaneProgram:
    program = LaneProgram(graph, batch, trained)
    program.task.draws = draws
    program.attach("salts", np.array([salt(k) for k in range(draws)], float))
    return program


class KernelEvaluator(Evaluator):
    def _lay_out(self, rows: int) -> None:
        self._program = _program(self._graph, self.draws, rows)
        self._program.task.job = machine.EVALUATE

    def _fill(self, out: Floats, x: Floats, y: Floats, leaves: Floats | Sequence[float], key: float) -> None:
        program = self._program
        program.memory[program.leaf_places] = leaves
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


class KernelLearner(Learner):
    """Where it pays, each batch is split between two programs.

    That depends on the job and never on the machine's cores, so the same seed always gives the same weights.
    """

    _evaluator_type = KernelEvaluator

    def _lay_out(self, rows: int, batch: int, is_weight: Floats | None, groups: Ids | None) -> None:
        self._program = program = _program(self._graph, self.trace.draws, batch, self._trained)
        self._places = program.trained_places
        self._fixed_places = program.leaf_places[self._is_fixed]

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
        fixed = bulk.read(self._fixed)
        for side in self._sides:
            side.memory[self._places], side.memory[self._fixed_places] = state.weights, fixed
        self._memory[0][self._places], self._memory[1][self._places] = state.memory
        self._program.task.steps = state.steps

    def save(self) -> State:
        memory = np.array([row[self._places] for row in self._memory])
        return State(self._weights(), memory, self._program.task.steps)

    def _weights(self) -> Floats:
        return self._program.memory[self._places]

    def epochs(
        self,
        x: Floats,
        y: Floats,
        rule: Rule,
        seeds: bytes,
        shuffles: bool,
        rescue: Rescue,
        key: float = 0.0,
        runs: int = 0,
    ) -> Iterator[tuple[list[float], Floats]]:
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
        program = self._program.twin()
        program.point_at(x, y)
        task = program.task
        task.job, task.batch, task.epochs, task.shuffles, task.partner = machine.GRADIENT, len(x), 1, False, 0
        task.budget, task.key, task.runs = max(1, SLICE // (task.portion * program.cost)), key, runs
        while not task.epoch:
            program.run()
        gradient: Floats = program.memory[task.gradient + self._places]
        return gradient + 0.0  # An unreached one is −0.
