"""Whether a network is too small for its data, for `notices`.

A loss that has stalled cannot tell us: the rate may be low, the start unlucky, or the data noisy. So other
networks are trained, of the same size and larger, and the run itself is not touched. That takes
thousands of epochs, so it is done a little at a time, between the run's frames.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nn.data.tables import Floats
from nn.train.diagnosis.causes import LEARNT
from nn.widget.experiment import Experiment
from nn.widget.settings import MAX_UNITS, Settings
from nn.widget.training_data import FEWEST_TO_SPLIT

#: How many networks of the same size are tried, and for how many epochs.
STARTS = 5
_EPOCHS = 1000
#: The larger network is measured this often, because it may go on to overfit.
_EPOCHS_BETWEEN_TESTS = 50
_EPOCHS_AT_A_TIME = 2
_MOST_ROWS = 400


class Shortfall(NamedTuple):
    """The evidence that a network is too small."""

    losses: list[float]  # the training loss at which each network of its size ended
    larger: tuple[int, ...]  # the hidden layers of one that did far better
    larger_loss: float


def shortfall(run: Experiment) -> Iterator[Shortfall | None]:
    """Yield None after each short piece of work, and then the evidence if there is any.

    There is, if no network of this size learns the data and a larger one does.
    """
    hidden = run.settings.hidden
    larger = tuple(min(max(2 * size, 8), MAX_UNITS) for size in hidden)
    while len(larger) < 2:
        larger += (8,)
    if larger == hidden:
        return

    same_size = []
    for seed in range(STARTS):
        trial = _trial(run, hidden, seed)
        yield from _train(trial, _EPOCHS)
        if trial.losses[0] < LEARNT * trial.guessing:
            return
        same_size.append(trial)

    # A larger network can learn noise by heart, so it has to do better on the test data too.
    best = min(_test_curve(trial).min() for trial in same_size)
    trial = _trial(run, larger, seed=0)
    while trial.epoch < _EPOCHS:
        yield from _train(trial, _EPOCHS_BETWEEN_TESTS)
        if _test_curve(trial)[-1] < best / 2:
            yield Shortfall([each.losses[0] for each in same_size], larger, trial.losses[0])
            return


def _train(trial: Experiment, epochs: int) -> Iterator[None]:
    for _ in range(0, epochs, _EPOCHS_AT_A_TIME):
        yield None
        trial.train(_EPOCHS_AT_A_TIME)


def _trial(run: Experiment, hidden: tuple[int, ...], seed: int) -> Experiment:
    """Return a new run on the same data and inputs, with the default optimiser and no penalty."""
    source = run.source
    if len(source.rows) > _MOST_ROWS:
        some = np.random.default_rng(0).choice(len(source.rows), _MOST_ROWS, replace=False)
        source = source._replace(rows=source.rows[some], labels=source.labels[some])
    usual = Settings()
    settings = run.settings._replace(
        hidden=hidden,
        seed=seed,
        optimizer=usual.optimizer,
        lr=usual.lr,
        batch_size=usual.batch_size,
        l1=0.0,
        l2=0.0,
    )
    if len(source.rows) >= FEWEST_TO_SPLIT:
        settings = settings._replace(test=usual.test)
    return Experiment(source, settings)


def _test_curve(trial: Experiment) -> Floats:
    """Return the test losses so far, or the training losses where there is no test data."""
    _, train, test = trial.curve.T
    losses: Floats = test if trial.splits else train
    return losses
