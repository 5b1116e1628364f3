"""The two jobs of jobs.py, done in the kernels, on one core or several.

Each lays out a LaneProgram, fills in its task (see machine.Task), and calls the kernels until it is done.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from autograd.compiler import machine
from autograd.compiler.jobs import Evaluator, Learner, Rescue, State, UpdateRule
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
#: A typical processor's speed, to turn an estimate in cycles into one in seconds.
CYCLES_A_SECOND = 3e9
#: A step takes about this many cycles for each weight, and this many more whatever its size.
CYCLES_A_WEIGHT = 3
CYCLES_A_STEP = 500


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
        # The threads all take their shares of the rows from one iterator.
        size = min(len(x) // workers, SLICE // program.cost) + 1
        shares = iter([slice(start, start + size) for start in range(0, len(x), size)])

        def work(program: LaneProgram) -> None:
            for share in shares:
                program.point_at(x[share], y[share])
                program.attach("out", out[share])
                program.task.key = key
                program.task.runs = share.start
                program.run()
            program.let_go_of_data()

        copies = [program.copy_for_thread() for _ in range(workers - 1)]
        try:
            threads = [start_thread(partial(work, copy)) for copy in copies]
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
        program = _program(self._graph, self.trace.draws, batch, self._trained)
        self._program = program
        self._places = program.trained_places
        self._fixed_places = program.leaf_places[self._is_fixed]

        task = program.task
        task.job = machine.TRAIN
        task.batch = batch
        # A portion is as many blocks for one side as for the other, and takes about a tenth of a slice.
        blocks_a_side = max(1, SLICE // 10 // (2 * program.lanes * program.cost))
        task.portion = 2 * blocks_a_side * program.lanes
        update_cost = CYCLES_A_WEIGHT * task.trained
        self._step_cost = batch * program.cost + update_cost + CYCLES_A_STEP
        portion_cost = min(self._step_cost, task.portion * program.cost + update_cost)
        task.budget = max(1, SLICE // portion_cost)
        self._memory = [program.attach(name, aligned_zeros(task.trained)) for name in ("first", "second")]
        self._order = program.attach("order", np.arange(rows))
        if is_weight is not None:
            program.attach("is_weight", aligned_zeros(task.trained))[self._places] = is_weight
        if groups is not None:
            program.attach("group", np.zeros(task.trained, np.int32))[self._places] = groups
            task.groups = int(groups.max()) + 1

        self._sides = [program]
        if program.splits:
            self._sides.append(program.copy_for_thread())
            other = self._sides[1].task
            task.partner = self._sides[1].address
            other.partner = program.address
            other.job = machine.SERVE
            other.side = 1
            # The second thread comes back to Python more often, to check that it has a core to itself.
            other.budget = task.budget // 2 + 1
            if task.trained >= STEPPED_BY_TWO:
                task.high = machine.whole_vectors(task.trained // 2)
                other.low = task.high
            self._second_thread = SecondThread(self._sides[1], program)

    def load(self, state: State) -> None:
        fixed = bulk.read(self._fixed)
        for side in self._sides:
            side.memory[self._places] = state.weights
            side.memory[self._fixed_places] = fixed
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
        rule: UpdateRule,
        seeds: bytes,
        shuffles: bool,
        rescue: Rescue,
        key: float = 0.0,
        runs: int = 0,
    ) -> Iterator[tuple[list[float], Floats]]:
        program = self._program
        task = program.task
        count = len(seeds) // 8
        program.attach("seeds", np.frombuffer(seeds, np.int64))
        losses = program.attach("losses", np.zeros(count))
        squares = np.zeros((count, task.groups))
        for side in self._sides:
            side.point_at(x, y)
            if task.groups:
                side.attach("norms", squares)
            for field, setting in rule._asdict().items():
                setattr(side.task, field, setting)
            side.task.shuffles = shuffles
            side.task.key = key
            side.task.runs = runs
        task.epochs = count
        reported = 0
        while reported < count:
            if program.splits:
                steps = (count - task.epoch) * task.rows / task.batch
                self._second_thread.expect(steps * self._step_cost / CYCLES_A_SECOND)
            status = program.run()
            if task.epoch > reported:
                yield losses[reported : task.epoch].tolist(), squares[reported : task.epoch]
                reported = task.epoch
            if status == machine.NOT_FINITE:
                # The kernels stopped at the end of the batch that failed.
                batch_start = (task.done - 1) // task.batch * task.batch
                rows = range(batch_start, task.done)
                share, squared = rescue(self._order[rows].tolist() if shuffles else list(rows))
                losses[task.epoch] += share
                if task.groups and batch_start == 0:
                    squares[task.epoch] = squared
                if task.done == task.rows:
                    task.epoch += 1
                    task.done = 0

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
        # A copy has its own task and memory, so training stays where it is.
        program = self._program.copy_for_thread()
        program.point_at(x, y)
        task = program.task
        task.job = machine.GRADIENT
        task.batch = len(x)
        task.epochs = 1
        task.shuffles = False
        task.partner = 0
        task.budget = max(1, SLICE // (task.portion * program.cost))
        task.key = key
        task.runs = runs
        while not task.epoch:
            program.run()
        gradient: Floats = program.memory[task.gradient + self._places]
        return gradient + 0.0  # An unreached one is −0.
