"""Running one example's trace over many rows: to evaluate it, or to descend on its mean."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograd import nodes
from autograd.compiler import machine
from autograd.compiler.graph import Ids, capture
from autograd.compiler.lanes import LaneProgram
from autograd.compiler.program import Floats, aligned_zeros
from autograd.compiler.tracing import CompileError, Trace
from autograd.engine import Value

#: A call into the kernels lasts about this many cycles, so that Ctrl-C is heard between calls.
SLICE = 100_000_000
#: A thread pays for itself on a job of this many cycles.
WORTH_A_THREAD = 2_000_000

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
    task.done, task.epoch, task.epochs, task.budget = 0, 0, 1, max(1, SLICE // program.cost)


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
        program.memory[program.leaf_places] = nodes.read(self.leaves) if leaves is None else leaves
        out = np.empty((len(x), program.task.result_count))
        shares = max(1, min(_cores(), len(x) // program.lanes * program.cost // WORTH_A_THREAD, len(x)))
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


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Rule(NamedTuple):
    """How a gradient becomes a step. See autograd/descent.py."""

    adam: bool
    rate: float
    beta1: float  # for SGD, the momentum
    beta2: float = 0.0
    eps: float = 0.0
    l1: float = 0.0
    l2: float = 0.0
    clip: float = np.inf


class Learner:
    """Descends on the mean of a trace's one output. It works on its own copy of the weights."""

    def __init__(self, trace: Trace, parameters: Sequence[Value], x: Floats, y: Floats, batch: int) -> None:
        graph = capture(trace, parameters)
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
        self._gradient = program.memory[task.gradient : task.gradient + task.trained]
        self._order = program.attach("order", np.arange(len(x)))

    def load(self, weights: Floats, memory: Floats, steps: int) -> None:
        """Take the parameters' numbers and the optimiser's state, and read the other leaves again."""
        self.program.memory[self.places] = weights
        self.program.memory[self._fixed_places] = nodes.read(self._fixed)
        self._memory[0][self.places], self._memory[1][self.places] = memory
        self.task.steps = steps

    def weights(self) -> Floats:
        return self.program.memory[self.places]

    def memory(self) -> Floats:
        return np.array([self._memory[0][self.places], self._memory[1][self.places]])

    def follow(self, rule: Rule) -> None:
        task = self.task
        task.rule = machine.ADAM if rule.adam else machine.SGD
        task.rate, task.beta1, task.beta2, task.eps, task.l1, task.l2, task.clip = rule[1:]

    def penalise(self, is_weight: Floats) -> None:
        """Say which parameters L1 and L2 apply to, with 1 or 0."""
        self.program.attach("is_weight", aligned_zeros(self.task.trained))[self.places] = is_weight

    def record_norms(self, groups: Ids) -> None:
        """From now on, add up each group's squared gradient on the first batch of each epoch."""
        self.program.attach("group", np.zeros(self.task.trained, np.int32))[self.places] = groups
        self.task.groups = int(groups.max()) + 1

    def plan(self, seeds: bytes, shuffles: bool) -> None:
        """Begin one epoch for each eight bytes of seed. Their results will be in `losses` and `norms`."""
        task, epochs = self.task, len(seeds) // 8
        self.program.attach("seeds", np.frombuffer(seeds, np.int64))
        self.losses = self.program.attach("losses", np.zeros(epochs))
        self.norms = self.program.attach("norms", np.zeros((epochs, task.groups)))
        task.epoch, task.epochs, task.done, task.shuffles = 0, epochs, 0, shuffles
        self._gradient[:] = 0

    def advance(self) -> list[int] | None:
        """Train for a moment. If a batch's loss or gradient is not finite, stop before its step and return its rows."""
        if self.program.run() == machine.FINE:
            return None
        start = (self.task.done - 1) // self.task.batch * self.task.batch
        rows = range(start, self.task.done)
        return self._order[start : rows.stop].tolist() if self.task.shuffles else list(rows)

    def resume(self, loss_share: float) -> None:
        """Go on after such a batch, whose step the caller has taken and loaded."""
        task = self.task
        self._gradient[:] = 0
        self.losses[task.epoch] += loss_share
        if task.done == task.rows:
            task.epoch, task.done = task.epoch + 1, 0

    def gradient(self) -> Floats:
        """Return the gradient of the mean loss over all the rows, without taking a step."""
        program = self.program.twin()
        program.attach("losses", np.zeros(1))
        task = program.task
        task.job, task.batch, task.shuffles = machine.GRADIENT, task.rows, False
        task.epoch, task.epochs, task.done = 0, 1, 0
        program.memory[task.gradient : task.gradient + task.trained] = 0
        _finish(program)
        return program.memory[task.gradient + self.places]
