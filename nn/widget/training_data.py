"""The data to learn from: a built-in set, or the student's own."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nn import datasets
from nn.data.labels import is_one_hot, label_cells
from nn.data.shuffling import check_lengths
from nn.data.tables import Floats, column_names, read_table
from nn.plots import MAX_CLASSES
from nn.widget.settings import one_of

MAX_ROWS = 100_000
MAX_COLUMNS = 100
#: Past this, a square's variance would overflow.
MAX_SIZE = 1e50

OWN = "yours"
#: For each name, a function of nn.datasets and its further arguments.
BUILT_IN: dict[str, tuple[str, dict[str, int]]] = {
    "xor": ("xor", {}),
    "quadrants": ("quadrants", {}),
    "blobs": ("blobs", {}),
    "circles": ("circles", {}),
    "moons": ("moons", {}),
    "spirals": ("spirals", {}),
    "three classes": ("blobs", {"classes": 3}),
    "plane": ("plane", {}),
    "hills": ("hills", {}),
}
_ROWS = 400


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
        mean, spread = table.mean(axis=0), table.std(axis=0)
        return bool(((abs(mean) > 2) | (spread > 3) | ((spread < 0.1) & (np.ptp(table, axis=0) > 0))).any())


def built_in(name: str, noise: float, seed: int) -> Source:
    """Return one of the data sets in BUILT_IN."""
    function, more = BUILT_IN[name]
    if function == "blobs":  # A blob is nothing but noise, so it needs some to be seen at all.
        noise = round(noise + 0.25, 12)
    arguments = {} if function == "xor" else {"n": _ROWS, "noise": noise, "seed": seed, **more}
    rows, labels = getattr(datasets, function)(**arguments)
    call = ", ".join(f"{key}={number!r}" for key, number in arguments.items())
    classes = None if labels.dtype.kind == "f" else np.unique(labels).tolist()
    return Source(rows, labels, classes, [f"rows, labels = nn.datasets.{function}({call})"])


def own(X: Any, y: Any, task: str | None) -> Source:
    """Check the student's data, and return a copy of it."""
    if X is None or y is None:
        raise TypeError("For your own data, pass both the rows and their labels: nn.playground(X, y).")
    if hasattr(X, "__len__") and len(X) > MAX_ROWS:
        raise ValueError(
            f"The playground takes up to {MAX_ROWS:,} rows, but X has {len(X):,}. "
            "Pass a sample, or use nn.fit."
        )
    table = read_table(X)
    rows = table.numbers.copy()
    if rows.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"The playground takes up to {MAX_COLUMNS} columns, but X has {rows.shape[1]:,}. "
            "Pass fewer, or use nn.fit."
        )
    labels, reading = _labels(y)
    check_lengths(len(rows), len(labels))
    one_hot = np.ndim(y) == 2 and np.shape(y)[1] > 1
    classes = _classes(labels, task or ("classification" if one_hot else None))
    if (largest := max(abs(rows).max(), 0 if classes else abs(labels).max())) > MAX_SIZE:
        raise ValueError(
            f"The playground takes numbers up to {MAX_SIZE:g}, but the data holds {largest:.3g}."
        )
    shape = ".reshape(-1, 1)" if table.form == "number" else ""
    code = [
        "# X and y are what you gave to the playground.",
        f"rows, labels = np.array(X, dtype=float){shape}, {reading}",
    ]
    name = (column_names(y) or [None])[0] if np.shape(y)[1:] == (1,) else getattr(y, "name", None)
    return Source(rows, labels.copy(), classes, code, table.columns, "y" if name is None else str(name))


def _labels(y: Any) -> tuple[NDArray[Any], str]:
    """Return one label for each row, and the Python that reads them from y."""
    labels = label_cells(y)
    if is_one_hot(labels):
        if names := column_names(y):
            return np.array(names)[labels.argmax(axis=1)], "np.array(list(y))[np.argmax(y, axis=1)]"
        return labels.argmax(axis=1), "np.argmax(y, axis=1)"
    if labels.ndim > 1:
        raise ValueError(
            f"The playground takes one label for each row, or one-hot rows, but y has shape {labels.shape}."
        )
    if labels.dtype == object and set(map(type, labels)) != {str}:  # dates, say, or numbers among words
        return np.array([str(label) for label in np.ravel(y)]), "[str(label) for label in np.ravel(y)]"
    return labels, "np.ravel(y)"


def _classes(labels: NDArray[Any], task: str | None) -> list[Any] | None:
    distinct = sorted(set(labels.tolist()))
    words = labels.dtype.kind in "OU"
    if task is None:
        # Whole numbers are classes if they are few and come up again and again.
        few = len(distinct) <= max(2, min(MAX_CLASSES, len(labels) // 2))
        classify = words or (few and all(label == int(label) for label in distinct))
    else:
        classify = one_of("task", task, ["classification", "regression"]) == "classification"
    if not classify:
        if words:
            raise ValueError(f"Regression needs numbers in y, but it holds {distinct[0]!r:.60}.")
        return None
    if not 2 <= len(distinct) <= MAX_CLASSES:
        raise ValueError(
            f"The playground tells 2 to {MAX_CLASSES} classes apart, "
            f"but y has {len(distinct):,}: {distinct!r:.100}."
        )
    return distinct
