"""One run: its data, its network, and a log of what was done to it, from which the run can be repeated.

`controller` drives it, and `show_python` writes its log as code.
"""

from __future__ import annotations

import copy
import math
import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd import Value
from autograd.graphs import bulk
from nn import datasets
from nn.data.labels import class_numbers
from nn.data.tables import Floats
from nn.layers import MLP
from nn.losses import Loss, binary_cross_entropy, cross_entropy, squared_error
from nn.optim import SGD, Adam, Optimizer
from nn.train.diagnosis.causes import QUICK, examine
from nn.train.setup import Problem
from nn.train.trainer import Trainer
from nn.widget import features
from nn.widget.settings import MOMENTUM, Settings
from nn.widget.training_data import Source

#: The loss curve keeps at most this many points, however long the run.
CURVE_POINTS = 400


@dataclass
class Fit:
    """Some epochs with the same settings: one call of `nn.fit`."""

    settings: Settings
    epochs: int = 0


@dataclass
class Edit:
    """New numbers for some of `model.parameters()`, by position."""

    numbers: dict[int, float]


@dataclass
class NewOptimizer:
    kind: str


class Checkpoint(NamedTuple):
    """Where a run stood, with all that is needed to go back there."""

    epoch: int
    loss: float
    numbers: list[float]  # in `model.parameters()`
    log: list[Fit | Edit | NewOptimizer]
    curve: list[tuple[int, float, float]]
    gap: int  # epochs between the curve's points


class Experiment:
    """A network and its training.

    With `scale`, the model's first layer standardises the inputs, and for regression its last layer
    restores the target's units. Neither is trained. So the model always works on the data as it was given.
    """

    def __init__(self, source: Source, settings: Settings) -> None:
        self.source = source
        self.settings = settings
        self.offered = features.offered(source)
        self.features = features.chosen(self.offered, settings.features)
        self.inputs = features.tabulate(self.features, source.rows)
        #: Each row's place among the classes, or its height.
        self.targets = class_numbers(source.labels, source.classes)

        count = len(self.inputs)
        # xor has only four rows, and cannot be learnt without all of them.
        self.splits = settings.data != "xor" and 0 < round(count * settings.test) < count
        self.train_rows = np.arange(count)
        self.test_rows = np.arange(0)
        if self.splits:
            parts = datasets.split(self.train_rows, self.train_rows, settings.test, settings.data_seed)
            self.train_rows, self.test_rows = parts[:2]

        self._build()
        self.epoch = 0
        self.log: list[Fit | Edit | NewOptimizer] = []
        self.parameters = self.model.parameters()
        self.numbers = bulk.read(self.parameters)
        self._new_optimizer()
        self._curve: list[tuple[int, float, float]] = []
        self._gap = 1  # epochs between the curve's points
        self._measure_afresh()

    def _build(self) -> None:
        settings = self.settings
        classes = self.source.classes
        width = len(self.features)
        self.loss: Loss
        if not classes:
            outputs = 1
            output = "linear"
            self.loss = squared_error
        elif len(classes) <= 2:
            outputs = 1
            output = "sigmoid"
            self.loss = binary_cross_entropy
        else:
            outputs = len(classes)
            output = "softmax"
            self.loss = cross_entropy
        self.sizes = [*settings.hidden, outputs]
        self.activations = [settings.activation] * len(settings.hidden) + [output]
        first_trained = 1 if settings.scale else 0
        #: Which of the model's layers are trained.
        self.trained = slice(first_trained, first_trained + len(self.sizes))
        connections: list[Floats | None] | None = None
        if settings.scale:
            self.sizes.insert(0, width)
            self.activations.insert(0, "linear")
            if not classes:
                self.sizes.append(1)
                self.activations.append("linear")
            connections = [np.eye(width)] + [None] * (len(self.sizes) - 1)
        model = MLP(width, self.sizes, self.activations, connections=connections, seed=settings.seed)
        self.model = model
        self.layers = model.layers[self.trained]
        model.classes_ = classes
        columns = self.source.columns
        if columns:
            named = {feature.name: column for feature, column in zip(self.offered, columns)}
            model.columns_ = [named.get(feature.name, feature.name) for feature in self.features]
        if settings.scale:
            self._standardise()

    def _standardise(self) -> None:
        first = self.model.layers[0]
        X = self.inputs[self.train_rows]
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        first.weights = np.diag(1 / spread)
        first.biases = -X.mean(axis=0) / spread
        if not self.source.classes:
            last = self.model.layers[-1]
            y = self.targets[self.train_rows]
            size = float(y.std()) if np.ptp(y) else 1.0
            last.weights = [[size]]
            last.biases = [y.mean()]
            self.loss = lambda output, target: squared_error(output, target) / size**2

    def _new_optimizer(self) -> None:
        kind = self.settings.optimizer
        parameters = [p for layer in self.layers for p in layer.parameters()]
        self.optimizer: Optimizer
        if kind == "adam":
            self.optimizer = Adam(parameters)
        else:
            self.optimizer = SGD(parameters, momentum=MOMENTUM if kind == "momentum" else 0.0)
        if self.log and isinstance(self.log[-1], NewOptimizer):  # That one was never used.
            self.log.pop()
        self.log.append(NewOptimizer(kind))
        self._new_trainer()

    def _new_trainer(self) -> None:
        """Begin what the script will write as another call of `fit`, which shuffles from the seed again."""
        settings = self.settings
        self.optimizer.lr = settings.lr
        self._fit = Fit(settings)
        self.problem = Problem(
            self.model, *self.part(self.train_rows), self.loss, self.optimizer, settings.batch_size,
            seed=settings.seed, l1=settings.l1, l2=settings.l2,
            validation=self.part(self.test_rows) if self.splits else None,
        )  # fmt: skip
        self._trainer = Trainer(self.problem)

    def part(self, rows: NDArray[np.int_]) -> tuple[Floats, NDArray[Any]]:
        """Return the model's inputs and the labels, for these row numbers."""
        return self.inputs[rows], self.source.labels[rows]

    def adjust(self, settings: Settings) -> None:
        """Carry on from the weights as they are, with other settings for the training."""
        before = self.settings
        self.settings = settings
        if settings.optimizer != before.optimizer:
            self._new_optimizer()
        elif settings._replace(speed=before.speed) != before:
            self._new_trainer()

    def checkpoint(self) -> Checkpoint:
        """Return where the run stands, before any edits that it has yet to take up."""
        log = copy.deepcopy(self.log)
        return Checkpoint(self.epoch, self.losses[0], self.numbers, log, self._curve.copy(), self._gap)

    def go_back(self, checkpoint: Checkpoint) -> None:
        """Restore the weights. Any epochs since then leave the counter, the curve and the log too."""
        bulk.write(self.parameters, checkpoint.numbers)
        if checkpoint.epoch == self.epoch:
            self.take_up_edits()
            return
        self.epoch = checkpoint.epoch
        self.numbers = checkpoint.numbers
        self.log = copy.deepcopy(checkpoint.log)
        self._curve = checkpoint.curve.copy()
        self._gap = checkpoint.gap
        self._new_optimizer()  # The old one's momentum comes from the epochs that were taken back.
        self._measure_afresh()

    @cached_property
    def guessing(self) -> float:
        """The loss of the best answer that ignores the inputs."""
        return examine(self.problem, QUICK).guessing

    def take_up_edits(self) -> Checkpoint | None:
        """Log any weight that was set on the page or in a cell. If one was, return the run before that."""
        parameters = self.model.parameters()
        if len(parameters) != len(self.parameters):
            raise ValueError("The model's layers were changed in another cell. Reset the playground.")
        numbers = bulk.read(parameters)
        edits = {i: new for i, (old, new) in enumerate(zip(self.numbers, numbers)) if new != old}
        replaced = not all(map(operator.is_, parameters, self.parameters))
        if not edits and not replaced:
            return None
        if not all(map(math.isfinite, edits.values())):
            raise ValueError("A weight was set to infinity or NaN in another cell. Reset the playground.")
        before = self.checkpoint()
        last = self.log[-1]
        if isinstance(last, Edit):
            last.numbers |= edits
        else:
            self.log.append(Edit(edits))
        self.numbers = numbers
        if replaced:
            self.parameters = parameters
            self.layers = self.model.layers[self.trained]
            self._new_optimizer()
        else:
            self._new_trainer()
        self._measure_afresh()
        return before

    def train(self, epochs: int) -> None:
        """Run more epochs. If they diverge or are interrupted, the run stays at the curve's last point."""
        while epochs:
            now = min(epochs, self._gap)
            try:
                losses = self._trainer.train(now, self._starting_loss)
            except (FloatingPointError, KeyboardInterrupt):
                self._new_trainer()  # The shuffles that it drew are not in the log.
                raise
            if not self._fit.epochs:
                self.log.append(self._fit)
            self._fit.epochs += now
            self.epoch += now
            epochs -= now
            self.numbers = bulk.read(self.parameters)
            self._record(losses)

    def _measure_afresh(self) -> None:
        """Record the loss at weights that training did not make, and judge divergence against it."""
        self._record(self._trainer.losses())
        self._starting_loss = self.losses[0]

    def _record(self, losses: tuple[float, float | None]) -> None:
        self.losses = losses
        train, test = losses
        self._latest = self.epoch, train, math.nan if test is None else test
        if not self._curve or self.epoch >= self._curve[-1][0] + self._gap:
            self._curve.append(self._latest)
        if len(self._curve) >= CURVE_POINTS:
            self._curve = self._curve[::2]
            self._gap *= 2

    @property
    def curve(self) -> Floats:
        """Rows of epoch, training loss and test loss, from the start until now."""
        return np.array([*self._curve, self._latest])

    def gradient(self) -> Floats:
        """Return the gradient of the mean training loss, by each trained parameter."""
        return self._trainer.gradient()

    def example_loss(self, row: int) -> Value:
        """Return the graph of one row's loss."""
        x = [Value(number, label=f.label) for f, number in zip(self.features, self.inputs[row].tolist())]
        loss: Value = self.loss(self.model(x), self.targets[row].item())
        loss.label = "loss"
        return loss
