"""The two jobs of compiler/jobs.py, done with NumPy: the loops over blocks, batches and epochs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from autograd.compiler.arrays.program import ArrayProgram
from autograd.compiler.jobs import Evaluator, Learner, Rescue, State, UpdateRule
from autograd.compiler.passes.graph import Ids
from autograd.compiler.runtime.program import Floats
from autograd.graphs import bulk
from autograd.training import update_rules


class ArrayEvaluator(Evaluator):
    def _lay_out(self, rows: int) -> None:
        self._program = ArrayProgram(self._graph, self.draws, rows)

    @np.errstate(all="ignore")
    def _fill(self, out: Floats, x: Floats, y: Floats, leaves: Floats | Sequence[float], key: float) -> None:
        program = self._program
        program.numbers[program.leaf_places] = leaves
        program.begin()
        for start in range(0, len(x), program.width):
            stop = min(start + program.width, len(x))
            block = program.block(stop - start)
            runs = np.arange(start, stop, dtype=float)
            out[start:stop] = program.forward(block, x[start:stop], y[start:stop], key, runs).T


class ArrayLearner(Learner):
    _evaluator_type = ArrayEvaluator
    #: The weights, the optimiser's two memories and its count of steps. A step replaces all four at once,
    #: so Ctrl-C never finds half of one.
    _state: tuple[Floats, Floats, Floats, int]

    def _lay_out(self, rows: int, batch: int, is_weight: Floats | None, groups: Ids | None) -> None:
        program = ArrayProgram(self._graph, self.trace.draws, rows)
        self._program = program
        self._batch = batch
        self._is_weight = is_weight
        self._groups = groups
        place_of = dict(zip(self._graph.leaf_ids.tolist(), program.leaf_places.tolist()))
        self._places = np.array([place_of.get(node, program.spare_place) for node in self._trained.tolist()])
        self._is_careful = False  # See BlockMemory, and `_differentiate` below.

    def load(self, state: State) -> None:
        program = self._program
        program.numbers[program.leaf_places[self._is_fixed]] = bulk.read(self._fixed)
        first, second = state.memory.copy()
        self._state = state.weights.copy(), first, second, state.steps

    def save(self) -> State:
        weights, first, second, steps = self._state
        return State(weights.copy(), np.array([first, second]), steps)

    def _weights(self) -> Floats:
        return self._state[0]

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
        order = np.arange(len(x))
        for epoch, seed in enumerate(np.frombuffer(seeds, np.int64).tolist()):
            if shuffles:
                update_rules.shuffle(order.data, len(x), seed)  # Python is quicker on a memoryview.
            total = 0.0
            first_squares: Floats = np.zeros(0)
            for start in range(0, len(x), self._batch):
                rows = order[start : start + self._batch]
                taken = self._descend(x, y, rows, rule, key, runs + epoch * len(x))
                share, squares = taken or rescue(rows.tolist())
                total += share
                if start == 0 and squares is not None:
                    first_squares = squares
            yield [total], first_squares[None]

    @np.errstate(all="ignore")
    def _descend(
        self, x: Floats, y: Floats, rows: Ids, rule: UpdateRule, key: float, runs: int
    ) -> tuple[float, Floats | None] | None:
        """Take a step, and return what a `Rescue` does. If the loss or gradient is not finite, do neither."""
        weights, first, second, steps = self._state
        loss, gradient = self._differentiate(x, y, rows, key, runs)
        squares = None
        if self._groups is not None:
            squares = np.bincount(self._groups, gradient * gradient).astype(float)
        if self._is_weight is not None:
            gradient += self._is_weight * update_rules.penalty_slope(weights, rule.l1, rule.l2)
        norm = math.sqrt(gradient.dot(gradient))
        if not math.isfinite(norm + loss):
            return None
        if norm > rule.clip:
            gradient *= update_rules.clip_factor(norm, rule.clip)

        if rule.adam:
            rate, eps = update_rules.unbias(rule.rate, rule.beta1, rule.beta2, rule.eps, steps + 1)
            moved = update_rules.adam(weights, gradient, first, second, rate, rule.beta1, rule.beta2, eps)
        elif rule.beta1:
            moved = update_rules.sgd(weights, gradient, first, second, rule.rate, rule.beta1)
        else:  # With no momentum, the optimiser remembers nothing.
            moved = update_rules.sgd(weights, gradient, 0.0, 0.0, rule.rate, 0.0)[0], first, second
        self._state = *moved, steps + 1
        self._last_gradient = gradient
        return loss * len(rows) / len(x), squares

    def _differentiate(self, x: Floats, y: Floats, rows: Ids, key: float, runs: int) -> tuple[float, Floats]:
        """Return the mean loss of these rows, and its gradient."""
        program = self._program
        program.numbers[self._places] = self._state[0]
        program.begin()
        total = 0.0
        for start in range(0, len(rows), program.width):
            some = rows[start : start + program.width]
            block = program.block(len(some), self._is_careful)
            targets = y.take(some, 0) if y.size else y
            losses = program.forward(block, x.take(some, 0), targets, key, np.add(some, float(runs)))
            total += float(np.add.reduce(losses, None))
            program.backward(block, 1 / len(rows))
        program.finish(self._is_careful)
        gradient = program.number_grads[self._places]
        # While all numbers are finite, a blocked edge carries 0 by itself. So care is taken only once needed.
        if not self._is_careful and math.isnan(gradient.dot(gradient)):
            self._is_careful = True
            return self._differentiate(x, y, rows, key, runs)
        return total / len(rows), gradient

    def last_gradient(self) -> Floats:
        return self._last_gradient + 0.0  # An unreached one is −0.

    @np.errstate(all="ignore")
    def gradient(self, x: Floats, y: Floats, key: float = 0.0, runs: int = 0) -> Floats:
        return self._differentiate(x, y, np.arange(len(x)), key, runs)[1] + 0.0

    def let_go_of_data(self) -> None:
        """It holds the rows only while it works on them."""
