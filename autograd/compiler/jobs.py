"""The two jobs on one example's trace and many rows: to evaluate it, and to descend on its mean.

This file says what each does. many_rows.py does them in the kernels, and arrays/jobs.py with NumPy.

The trace's inputs are a row of x, then a row of y, then its random draws. Row i's are those of
`Stream(key, i)`, and in training i goes on counting from one epoch to the next.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from autograd.compiler.passes.graph import Ids, capture
from autograd.compiler.runtime.program import Floats
from autograd.compiler.tracing import CompileError, Trace
from autograd.engine import Value
from autograd.graphs import bulk
from autograd.graphs.bulk import uncollected

NO_TARGETS = np.empty((0, 0))

#: Takes a step on these rows, and returns its share of the epoch's loss and its squared gradients.
Rescue = Callable[[list[int]], tuple[float, Floats | None]]


class Evaluator(ABC):
    """Computes a trace's outputs for each row. It is laid out for this many `rows`, and takes any number."""

    def __init__(self, trace: Trace, rows: int) -> None:
        self._graph = capture(trace)
        self.draws = trace.draws
        self.leaves = self._graph.leaves
        #: Whether a NaN may stand for an error that the engine would raise.
        self.checks = bool(trace.checked)
        self._lay_out(rows)

    def __call__(
        self, x: Floats, y: Floats = NO_TARGETS, leaves: Floats | None = None, key: float = 0.0
    ) -> Floats:
        """Return one row of outputs for each row. `leaves` stands in for the leaves' own numbers."""
        out = np.empty((len(x), len(self._graph.outputs)))
        self._fill(out, x, y, bulk.read(self.leaves) if leaves is None else leaves, key)
        return out

    @abstractmethod
    def _lay_out(self, rows: int) -> None:
        """Make the graph's program."""

    @abstractmethod
    def _fill(self, out: Floats, x: Floats, y: Floats, leaves: Floats | Sequence[float], key: float) -> None:
        """Run the program, and write each row's outputs."""


class UpdateRule(NamedTuple):
    """How a gradient becomes a step. See training/update_rules.py."""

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


class Learner(ABC):
    """Descends on the mean of a trace's one output. It works on its own copy of the weights.

    `is_weight` is 1 for each parameter that L1 and L2 apply to. With `groups`, which numbers the
    parameters, each group's squared gradient is added up on the first batch of each epoch.
    """

    _evaluator_type: type[Evaluator]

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
        self._graph = graph
        if any(leaf.op is not None for leaf in graph.leaves):
            raise CompileError("The code uses a Value that was computed from others before it was called.")
        self.trace = trace
        self._parameters = list(parameters)
        node_of = dict(zip(graph.leaves, graph.leaf_ids.tolist()))
        #: Each parameter's node, or −1 if the graph does not use it.
        self._trained = np.array([node_of.pop(p, -1) for p in parameters])
        #: The leaves that are not trained, and which of the graph's leaves they are.
        self._fixed = list(node_of)
        self._is_fixed = np.isin(graph.leaf_ids, list(node_of.values()))
        #: The trace for which `mean_loss` last made an evaluator.
        self._evaluated: Trace | None = None
        self._lay_out(rows, batch, is_weight, groups)

    @abstractmethod
    def _lay_out(self, rows: int, batch: int, is_weight: Floats | None, groups: Ids | None) -> None:
        """Make the graph's program."""

    @abstractmethod
    def load(self, state: State) -> None:
        """Go on from this state, and read the leaves that are not trained again."""

    @abstractmethod
    def save(self) -> State:
        """Return a copy of the state."""

    @abstractmethod
    def _weights(self) -> Floats:
        """Return the parameters' numbers."""

    @abstractmethod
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
        """Run an epoch for each eight bytes of seed. Yield the losses and squared gradients as they come.

        A batch whose loss or gradient is not finite goes to `rescue(rows)`. That either raises, or takes
        the step, loads the new state, and returns the batch's part of the loss and its squared gradients.
        `key` chooses the random draws, and `runs` is how many examples have had theirs already.
        """

    @abstractmethod
    def last_gradient(self) -> Floats:
        """Return the gradient that the last step went against, with its penalties and its clipping."""

    @abstractmethod
    def gradient(self, x: Floats, y: Floats, key: float = 0.0, runs: int = 0) -> Floats:
        """Return the gradient of the mean loss over these rows, without taking a step."""

    @abstractmethod
    def let_go_of_data(self) -> None:
        """Keep no hold on the rows that it was last given."""

    def mean_loss(self, trace: Trace, x: Floats, y: Floats, key: float = 0.0) -> float:
        """Return the mean over these rows of its own trace or another, at the weights that it holds."""
        if trace is not self._evaluated:
            self._evaluator = self._evaluator_type(trace, len(x))
            place = {parameter: i for i, parameter in enumerate(self._parameters)}
            leaves = self._evaluator.leaves
            self._evaluated_places = np.array([place.get(leaf, -1) for leaf in leaves], dtype=int)
            self._untrained = [leaf for leaf in leaves if leaf not in place]
            self._evaluated = trace
        numbers = self._weights()[self._evaluated_places]
        numbers[self._evaluated_places < 0] = bulk.read(self._untrained)
        with np.errstate(all="ignore"):
            return float(self._evaluator(x, y, numbers, key).mean())
