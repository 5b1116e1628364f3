"""The data to learn from, built in or the student's own, with the code that `show_python` prints for it."""

from __future__ import annotations

import zlib
from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nn import datasets
from nn.data.forms import Inputs, Labels
from nn.data.labels import MAX_CLASSES, are_classes, classes_in, read_pair
from nn.data.tables import Floats, column_names
from nn.widget.settings import one_of

MAX_ROWS = 100_000
MAX_COLUMNS = 100
#: Past this, a square's variance would overflow.
MAX_SIZE = 1e50

#: Fewer rows than this are all used for training, unless the user says otherwise.
FEWEST_TO_SPLIT = 20

OWN = "yours"
#: All but "three classes" are functions of nn.datasets.
BUILT_IN = ["xor", "quadrants", "blobs", "circles", "moons", "spirals", "three classes", "plane", "hills"]
_ROWS = 400
_CHECKSUM = "zlib.crc32(rows.tobytes() + ' '.join(map(str, labels)).encode())"


class Source(NamedTuple):
    rows: Floats
    labels: NDArray[Any]
    classes: list[Any] | None  # None for regression
    code: list[str]  # the Python that makes `rows` and `labels`
    columns: list[Any] | None = None  # a DataFrame's
    target: str = "y"

    @property
    def needs_scaling(self) -> bool:
        """Is some column so far from unit size that the usual weights and rates would not suit it?"""
        table = self.rows if self.classes else np.column_stack([self.rows, self.labels])
        spread = table.std(axis=0)
        is_off_centre = abs(table.mean(axis=0)) > 2
        is_wide = spread > 3
        is_narrow = (spread < 0.1) & (np.ptp(table, axis=0) > 0)  # A constant column cannot be scaled.
        return bool((is_off_centre | is_wide | is_narrow).any())


def built_in(name: str, noise: float, seed: int) -> Source:
    """Return one of the data sets in BUILT_IN."""
    function, more = ("blobs", {"classes": 3}) if name == "three classes" else (name, {})
    if function == "blobs":  # A blob is nothing but noise, so it needs some to be seen at all.
        noise = round(noise + 0.25, 12)
    arguments = {} if function == "xor" else {"n": _ROWS, "noise": noise, "seed": seed, **more}
    rows, labels = getattr(datasets, function)(**arguments)
    call = ", ".join(f"{key}={number!r}" for key, number in arguments.items())
    classes = np.unique(labels).tolist() if are_classes(labels) else None
    return Source(rows, labels, classes, [f"rows, labels = nn.datasets.{function}({call})"])


def own(X: Inputs | str | None, y: Labels | None, task: str | None, spelling: tuple[str, str]) -> Source:
    """Check the student's data, and return a copy of it. `spelling` is their Python for X and y."""
    if X is None or y is None or isinstance(X, str):
        raise TypeError("For your own data, pass both the rows and their labels: nn.playground(X, y).")
    if isinstance(X, Sized) and len(X) > MAX_ROWS:
        raise ValueError(
            f"The playground takes up to {MAX_ROWS:,} rows, but X has {len(X):,}. "
            "Pass a sample, or use nn.fit."
        )
    task = None if task is None else one_of("task", task, ["classification", "regression"])
    table, cells = read_pair(X, y, None)
    labels, classes = classes_in(cells, y, classify=None if task is None else task == "classification")
    # Python that gives one label for each row. {y} and {X} stand for what the student calls their data.
    labels_code = "np.ravel({y})"
    if cells.ndim == 2:  # one column for each class
        labels_code = "np.argmax({y}, axis=1)"
        if column_names(y):
            labels_code = "np.array(list({y}))[np.argmax({y}, axis=1)]"
    elif labels.dtype == object and set(map(type, labels)) != {str}:  # dates, say, or numbers among words
        labels_code = "[str(label) for label in np.ravel({y})]"
        labels, classes = classes_in(np.array([str(label) for label in np.asarray(y).ravel()], object), y)
    if classes and len(classes) < 2:
        raise ValueError(
            f"The playground tells 2 to {MAX_CLASSES} classes apart, but y has 1: {classes!r:.100}."
        )
    rows = table.numbers.copy()
    if rows.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"The playground takes up to {MAX_COLUMNS} columns, but X has {rows.shape[1]:,}. "
            "Pass fewer, or use nn.fit."
        )
    largest = max(abs(rows).max(), 0 if classes else abs(labels.astype(float)).max())
    if largest > MAX_SIZE:
        raise ValueError(
            f"The playground takes numbers up to {MAX_SIZE:g}, but the data holds {largest:.3g}."
        )
    rows_code = "np.array({X}, dtype=float)"
    if table.form == "number":
        rows_code += ".reshape(-1, 1)"
    reading = f"{rows_code}, {labels_code}"
    # Show Python checks that it is given the same data. So run its very lines, to get the sum that it will.
    its_rows, its_labels = eval(reading.format(X="X", y="y"), {"np": np, "X": X, "y": y})
    checksum = eval(_CHECKSUM, {"zlib": zlib, "rows": its_rows, "labels": its_labels})
    code = [
        f"rows, labels = {reading.format(X=spelling[0], y=spelling[1])}",
        f"checksum = {_CHECKSUM}",
        f"assert checksum == {checksum}, 'The playground was given other data.'",
    ]
    name = (column_names(y) or [None])[0] if np.asarray(y).shape[1:] == (1,) else getattr(y, "name", None)
    return Source(rows, labels.copy(), classes, code, table.columns, "y" if name is None else str(name))
