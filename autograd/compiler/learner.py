"""Running one example's trace over many rows: to evaluate it, or to descend on its mean."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.layout.lanes import LaneProgram
from autograd.compiler.passes.graph import Ids, capture
from autograd.compiler.runtime import machine
from autograd.compiler.runtime.program import Floats, aligned_zeros
from autograd.compiler.runtime.second_thread import Helper, cores
from autograd.compiler.tracing import CompileError, Trace
from autograd.engine import Value
from autograd.support import bulk

#: A call into the kernels lasts about this many cycles, so that Ctrl-C is heard between calls.
SLICE = 100_000_000
#: A thread pays for itself on a job of this many cycles.
CYCLES_WORTH_A_THREAD = 2_000_000
#: From this many weights on, both sides of a split batch take part in the step.
STEPPED_BY_TWO = 2048
CYCLES_A_SECOND = 3e9

_NO_TARGETS = np.empty((0, 0))


def _point_at(program: LaneProgram, x: Floats, y: Floats) -> None:
    if x.shape[1] + y.shape[1] != len(program.graph.inputs):
        raise ValueError(
            f"This was compiled for {len(program.graph.inputs)} columns but got {x.shape[1] + y.shape[1]}."
        )
    program.attach("x", x)
    program.attach("y", y)
    task = program.task
    task.x_width, task.y_width, task.rows, task.batch = x.shape[1], y.shape[1], len(x), len(x)
    task.done, task.epoch, task.epochs, task.budget = 0, 0, 1, 10
    task.stint = 2 * program.lanes * max(1, SLICE // (20 * program.lanes * program.cost))


def _finish(program: LaneProgram, cancelled: threading.Event | None = None) -> None:
    while program.task.epoch < program.task.epochs and not (cancelled and cancelled.is_set()):
        program.run()


class Evaluator:
    """Computes a trace's outputs for each row. The trace's inputs are a row of x, then a row of y."""

    def __init__(self, trace: Trace, rows: int) -> None:
        self.program = LaneProgram(capture(trace), rows)
        self.program.task.job = machine.EVALUATE
        self.leaves = self.program.graph.leaves

    def __call__(self, x: Floats, y: Floats = _NO_TARGETS, leaves: Floats | None = None) -> Floats:
        """Return one row of outputs for each row. `leaves` stands in for the leaves' own numbers."""
        program = self.program
        program.memory[program.leaf_places] = bulk.read(self.leaves) if leaves is None else leaves
        out = np.empty((len(x), program.task.result_count))
        shares = max(1, min(cores(), len(x) * program.cost // CYCLES_WORTH_A_THREAD, len(x)))
        programs = [program, *(program.twin() for _ in range(shares - 1))]
        for i, each in enumerate(programs):
            share = slice(i * len(x) // shares, (i + 1) * len(x) // shares)
            _point_at(each, x[share], y[share])
            each.attach("out", out[share])
        if shares == 1:
            _finish(program)
            return out
        cancelled = threading.Event()
        threads = [threading.Thread(target=_finish, args=(each, cancelled)) for each in programs[1:]]
        try:
            for thread in threads:
                thread.start()
            _finish(program)
            for thread in threads:
                thread.join()
        finally:
            cancelled.set()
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


class Learner:
    """Descends on the mean of a trace's one output. It works on its own copy of the weights.

    Where it pays, each batch is split between two programs. That depends on the job and never on the
    machine's cores, so the same seed always gives the same weights.
    """

    def __init__(self, trace: Trace, parameters: Sequence[Value], x: Floats, y: Floats, batch: int) -> None:
        graph = capture(trace, parameters, fuse=True)
        if any(leaf.op is not None for leaf in graph.leaves):
            raise CompileError("The code uses a Value that was computed from others before it was called.")
        node_of = dict(zip(graph.leaves, graph.leaf_ids.tolist()))
        trained = np.array([node_of.pop(p, -1) for p in parameters])
        self.program = program = LaneProgram(graph, batch, trained)
        self.places = program.trained_places
        self._fixed = list(node_of)
        self._fixed_places = program.leaf_places[np.isin(graph.leaf_ids, list(node_of.values()))]

        _point_at(program, x, y)
        self.task = task = program.task
        task.job, task.batch, task.epochs = machine.TRAIN, batch, 0
        self._memory = [program.attach(name, aligned_zeros(task.trained)) for name in ("first", "second")]
        self._order = program.attach("order", np.arange(len(x)))
        self._step_cost = batch * program.cost + 3 * task.trained + 500
        task.budget = max(1, SLICE // min(self._step_cost, task.stint * program.cost + 3 * task.trained))
        self._sides = [program]
        self._helper: Helper | None = None
        if program.splits:
            self._add_partner()

    def _add_partner(self) -> None:
        partner, task = self.program.twin(), self.task
        self._sides.append(partner)
        other = partner.task
        task.partner, other.partner = partner.address, self.program.address
        other.job, other.side, other.budget = machine.SERVE, 1, task.budget // 2 + 1
        if task.trained >= STEPPED_BY_TWO:
            task.high = other.low = machine.whole_vectors(task.trained // 2)
        self._helper = Helper(partner, self.program)

    def _attach(self, field: str, array: NDArray[Any]) -> NDArray[Any]:
        for side in self._sides:
            array = side.attach(field, array)
        return array

    def use(self, x: Floats, y: Floats) -> None:
        """Take other data of the same shape. Empty arrays let go of the last."""
        self._attach("x", x)
        self._attach("y", y)

    def load(self, weights: Floats, memory: Floats, steps: int) -> None:
        """Take the parameters' numbers and the optimiser's state, and read the other leaves again."""
        fixed = bulk.read(self._fixed)
        for side in self._sides:
            side.memory[self.places], side.memory[self._fixed_places] = weights, fixed
        self._memory[0][self.places], self._memory[1][self.places] = memory
        self.task.steps = steps

    def weights(self) -> Floats:
        return self.program.memory[self.places]

    def memory(self) -> Floats:
        return np.array([self._memory[0][self.places], self._memory[1][self.places]])

    def follow(self, rule: Rule) -> None:
        for side in self._sides:
            task = side.task
            task.rule = machine.ADAM if rule.adam else machine.SGD
            task.rate, task.beta1, task.beta2, task.eps, task.l1, task.l2, task.clip = rule[1:]

    def penalise(self, is_weight: Floats) -> None:
        """Say which parameters L1 and L2 apply to, with 1 or 0."""
        self._attach("is_weight", aligned_zeros(self.task.trained))[self.places] = is_weight

    def record_norms(self, groups: Ids) -> None:
        """From now on, add up each group's squared gradient on the first batch of each epoch."""
        self._attach("group", np.zeros(self.task.trained, np.int32))[self.places] = groups
        for side in self._sides:
            side.task.groups = int(groups.max()) + 1

    def plan(self, seeds: bytes, shuffles: bool) -> None:
        """Begin one epoch for each eight bytes of seed. Their results will be in `losses` and `norms`."""
        task, epochs = self.task, len(seeds) // 8
        self.program.attach("seeds", np.frombuffer(seeds, np.int64))
        self.losses = self.program.attach("losses", np.zeros(epochs))
        if task.groups:
            self.norms = self._attach("norms", np.zeros((epochs, task.groups)))
        task.epoch, task.epochs, task.done = 0, epochs, 0
        for side in self._sides:
            side.task.shuffles = shuffles

    def advance(self) -> list[int] | None:
        """Train for a moment. At a batch that is not finite, stop before its step and return its rows."""
        task = self.task
        if self._helper:
            steps = (task.epochs - task.epoch) * task.rows / task.batch
            self._helper.expect(steps * self._step_cost / CYCLES_A_SECOND)
        if self.program.run() == machine.FINE:
            return None
        start = (task.done - 1) // task.batch * task.batch
        rows = range(start, task.done)
        return self._order[start : rows.stop].tolist() if task.shuffles else list(rows)

    def resume(self, loss_share: float) -> None:
        """Go on after such a batch, whose step the caller has taken and loaded."""
        task = self.task
        self.losses[task.epoch] += loss_share
        if task.done == task.rows:
            task.epoch, task.done = task.epoch + 1, 0

    def gradient(self) -> Floats:
        """Return the gradient of the mean loss over all the rows, without taking a step."""
        program = self.program.twin()
        task = program.task
        task.job, task.batch, task.shuffles, task.partner = machine.GRADIENT, task.rows, False, 0
        task.epoch, task.epochs, task.done = 0, 1, 0
        task.budget = max(1, SLICE // (task.stint * program.cost))
        _finish(program)
        gradient: Floats = program.memory[task.gradient + self.places]
        return gradient + 0.0  # An unreached one is −0.
