"""What each unit computes over a plane through the data, and how well the network does on the data.

`page_messages` sends these readings to the page, and `fallback_picture` draws them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd import Value
from nn.data.tables import Floats
from nn.layers import Layer
from nn.module import Module
from nn.support.plot_parts import Plane
from nn.train.inference import Predictor
from nn.widget.experiment import Experiment
from nn.widget.features import tabulate

#: A map has this many points along each side.
SIDE = 50
#: No more examples than this are drawn. All are trained on.
MAX_POINTS = 1000


class Readings(NamedTuple):
    """The network as it is now. A map is a row of SIDE × SIDE numbers, from the top left."""

    hidden: list[Floats]  # for each hidden layer, each unit's map of activations
    outputs: Floats  # each output's map of logits, or of heights
    wrong: NDArray[np.bool_]  # for each row of the data
    accuracy: tuple[float | None, float | None] = None, None  # on the training data and the test data
    errors: tuple[float | None, float | None] = None, None  # for regression: the mean of |ŷ − y|


class _Probe(Module):
    """Gives every unit's activation, and for the last layer z, in which a boundary is smooth."""

    def __init__(self, layers: list[Layer]) -> None:
        self.layers = layers

    def __call__(self, x: Sequence[Value]) -> list[Value]:
        seen: list[Value] = []
        for layer in self.layers[:-1]:
            outputs = layer(x)
            x = outputs if isinstance(outputs, list) else [outputs]
            seen += x
        return seen + [neuron.weighted_sum(list(x)) for neuron in self.layers[-1].neurons]


class Maps:
    """A view of a run along two of its columns. With a single column, the second axis is the target."""

    def __init__(self, run: Experiment, axes: tuple[int, ...]) -> None:
        self.run = run
        self.axes = axes
        self.parameters = run.parameters
        rows = run.source.rows
        #: The rows that are drawn, and their points.
        self.shown, self.points, self.plane = sample(rows, run.targets, axes, MAX_POINTS)
        grid = _fill_in(rows, axes, self.plane.grid[:, : len(axes)])
        #: Each offered feature's map, about its mean if the network sees it so.
        self.features = tabulate(run.offered, grid).T
        if run.settings.scale:
            self.features = self.features - tabulate(run.offered, rows).mean(axis=0)[:, None]
        self._units = Predictor(_Probe(run.model.layers), tabulate(run.features, grid))
        self._answers = Predictor(run.model, run.inputs)

    def measure(self) -> Readings:
        run = self.run
        maps = self._units().T
        first = len(run.features) if run.settings.scale else 0  # The standardising layer is not shown.
        hidden = np.split(maps[first:], np.cumsum(run.settings.hidden, dtype=int))[:-1]
        outputs = maps[-run.sizes[-1] :]
        answers = self._answers()
        if not run.source.classes:
            errors = self._means(abs(answers[:, 0] - run.targets))
            return Readings(hidden, outputs, np.zeros(len(run.inputs), bool), errors=errors)
        predicted = answers.argmax(axis=1) if answers.shape[1] > 1 else answers[:, 0] > 0.5
        wrong = predicted != run.targets
        return Readings(hidden, outputs, wrong, self._means(~wrong))

    def _means(self, each: Floats | NDArray[np.bool_]) -> tuple[float | None, float | None]:
        """Return the mean over the training rows, and over the test rows if there are any."""
        train = float(each[self.run.train_rows].mean())
        test = float(each[self.run.test_rows].mean()) if self.run.splits else None
        return train, test


def sample(
    rows: Floats, targets: Floats, axes: tuple[int, ...], count: int
) -> tuple[NDArray[np.int_], Floats, Plane]:
    """Return the numbers of up to `count` rows, their points along the axes, and a plane around them all."""
    points = rows[:, axes] if len(axes) == 2 else np.column_stack([rows, targets])
    chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[:count])
    return chosen, points[chosen], Plane(points, SIDE, spare=0.08 if len(rows) > 8 else 0.3)


def telling_axes(run: Experiment) -> tuple[int, ...]:
    """Return the two columns that, each alone, explain most of the target."""
    rows = run.source.rows
    classes = run.source.classes
    if rows.shape[1] <= 2:
        return tuple(range(rows.shape[1]))
    wanted = np.eye(len(classes))[run.targets] if classes else run.targets
    with np.errstate(all="ignore"):  # A constant column has no correlation, and counts for nothing.
        correlations = np.corrcoef(rows, wanted, rowvar=False)[: rows.shape[1], rows.shape[1] :]
    explained = np.nansum(correlations**2, axis=1)
    best = np.argsort(-explained, kind="stable")[:2]
    return tuple(sorted(best.tolist()))


def _fill_in(rows: Floats, axes: tuple[int, ...], grid: Floats) -> Floats:
    """Give each point of the grid the other columns too, by least squares.

    This plane passes through the data. One with the other columns at their means would miss most of it.
    """
    mean = rows.mean(axis=0)
    slopes = np.linalg.lstsq((rows - mean)[:, axes], rows - mean)[0]
    whole: Floats = mean + (grid - mean[list(axes)]) @ slopes
    whole[:, axes] = grid
    return whole
