"""Cutting the data into batches, in the same order that `fit` uses."""

from __future__ import annotations

import math
import random
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

from autograd.support.floats import whole_number
from autograd.training import update_rules
from autograd.training.draws import Stream, mix
from nn.support.arguments import Seed


class Schedule:
    """Which rows go into which batch, epoch after epoch, and the random draws that each row gets."""

    def __init__(self, rows: int, batch_size: int | None, shuffle: bool, seed: Seed) -> None:
        self.rows = rows
        self.batch_size = rows if batch_size is None else min(whole_number("batch_size", batch_size), rows)
        self.shuffles = bool(shuffle) and self.batch_size < rows  # One batch has the same mean in any order.
        if not (seed is None or isinstance(seed, random.Random) or hasattr(seed, "__index__")):
            raise TypeError(f"seed must be a whole number, a random.Random or None, but got {seed!r:.60}.")
        self._random = seed if seed is None or isinstance(seed, random.Random) else random.Random(int(seed))
        self._seed = seed
        #: How many times the finished epochs ran the model on a row. Each such run has its own draws.
        self.runs = 0

    def __len__(self) -> int:
        return math.ceil(self.rows / self.batch_size)

    def seeds(self, epochs: int) -> bytes:
        """Draw eight bytes for each of the next epochs."""
        return (self._random or random).randbytes(8 * epochs) if self.shuffles else bytes(8 * epochs)

    @cached_property
    def _key(self) -> float:
        if self._seed is None or isinstance(self._seed, random.Random):
            return (self._random or random).random()
        # A generator of its own leaves the shuffles as `batches` makes them from this seed.
        return random.Random(f"draws {self._seed}").random()

    def key(self) -> float:
        """Return what fixes the draws of training. It is drawn when it is first asked for."""
        return self._key

    def measuring_key(self) -> float:
        """Return the same for measuring a loss. Every epoch is measured on the same draws."""
        # Training mixes the key with whole numbers, so mixing it with ½ gives draws that training never has.
        return mix(self._key, 0.5)

    def draws(self, row: int) -> Stream:
        """Return a row's draws in this epoch."""
        return Stream(self.key, self.runs + row)

    def epoch(self) -> list[list[int]]:
        """Return the row numbers of each batch of the next epoch."""
        order = list(range(self.rows))
        if self.shuffles:
            update_rules.shuffle(order, self.rows, int.from_bytes(self.seeds(1), "little"))
        return [order[start : start + self.batch_size] for start in range(0, self.rows, self.batch_size)]


class Batches:
    """What `batches` returns. Each loop over it is one more epoch."""

    def __init__(self, X: Any, y: Any, schedule: Schedule) -> None:
        self._data = [part.to_numpy() if hasattr(part, "to_numpy") else part for part in (X, y)]
        self._schedule = schedule

    def __len__(self) -> int:
        return len(self._schedule)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        for rows in self._schedule.epoch():
            X, y = (part[rows] if hasattr(part, "shape") else [part[i] for i in rows] for part in self._data)
            yield X, y


def batches(
    X: Any,
    y: Any,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: Seed = None,
) -> Batches:
    """Return the data as (X, y) batches. Each loop over the result is one epoch, shuffled anew.

    The batches are those of `fit` with the same arguments. A short last batch is kept.

    >>> list(batches([[0], [1], [2]], [5, 6, 7], batch_size=2, shuffle=False))
    [([[0], [1]], [5, 6]), ([[2]], [7])]
    """
    check_lengths(len(X), len(y))
    check_order(X, y)
    return Batches(X, y, Schedule(len(X), batch_size, shuffle, seed))


def check_lengths(rows: int, labels: int) -> None:
    """Raise unless there is one label for each row, and at least one row."""
    if rows != labels or not rows:
        raise ValueError(
            f"X has {rows} rows and y has {labels}. They must have the same number, and at least 1."
        )


def check_order(X: Any, y: Any) -> None:
    """Raise if pandas's indexes say that the rows of X and y do not go together."""
    if not (hasattr(X, "iloc") and hasattr(y, "iloc")) or X.index.equals(y.index):
        return
    rows = X.index.tolist()
    labels = y.index.tolist()
    if set(rows) == set(labels):
        what = "the same index in different orders"
    elif list(range(len(rows))) in (rows, labels) or type(rows[0]) is not type(labels[0]):
        return  # One of the two indexes says nothing about the other's rows.
    elif _lags(rows, labels) or _lags(labels, rows):
        return  # as in predicting each day from the day before
    else:
        what = "different indexes"
    raise ValueError(
        f"X and y have {what}, so it is unclear which label goes with which row. "
        "Pass y.loc[X.index] to pair them by index, or y.to_numpy() to pair them by position."
    )


def _lags(early: list[Hashable], late: list[Hashable]) -> bool:
    """Say whether one index is the other, moved along by less than half its length."""
    if late[0] not in early[: len(early) // 2]:
        return False
    lag = early.index(late[0])
    return early[lag:] == late[:-lag]
