"""Reading X, in whatever form the user holds it, into one array of floats. `labels` reads y with its help.

pandas, Polars and SciPy are never imported here, so each one's tables are known by an attribute: `iloc`,
`get_columns` and `toarray`. An array's `dtype.kind` is one letter: b, i, u and f are numbers, m and M are
times, and U and S are text.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd import Value
from autograd.support.floats import is_number
from nn.data.forms import Inputs, Labels

Floats = NDArray[np.float64]
#: An array of whatever the user's table held: numbers, text or other objects.
Cells = NDArray[np.generic]
RowForm = Literal["number", "list", "array"]


class NumberTable(NamedTuple):
    """Rows of numbers, and how to hand one to a model as the user would."""

    numbers: Floats
    columns: list[Hashable] | None = None
    form: RowForm = "list"
    whole: bool = False  # The user's numbers were ints, which a model may use as indices.

    def shape_row(self, cells: Sequence[Value | float]) -> Any:
        """Return numbers, or the Values that stand in for them, in the form of one row."""
        if self.form == "array":
            return np.array(cells, dtype=object if isinstance(cells[0], Value) else None)
        return cells[0] if self.form == "number" else list(cells)

    def row(self, i: int) -> Any:
        """Return one row, for running eagerly."""
        return self.shape_row((self.numbers[i].astype(int) if self.whole else self.numbers[i]).tolist())


def read_numbers(X: Inputs | Labels, columns: list[Hashable] | None = None, name: str = "X") -> NumberTable:
    """Check X and return it as a NumberTable. An error names the row and the column.

    `columns` are the names that a model was trained on, by which X's columns are put in order.
    """
    if columns and isinstance(X, list | tuple) and X and all(_has_names(row, columns) for row in X):
        X = sys.modules["pandas"].DataFrame(X)
    names = column_names(X)
    if names and columns is not None:
        columns = list(map(as_python, columns))
        if names != columns:
            X, names = _match(X, names, columns, name)
    array = cells(X, name)
    form = row_form(X, array.ndim)
    whole = array.dtype.kind in "iu"
    if array.ndim == 1:
        array = array[:, None]
    if len(array) and not array.shape[1]:
        raise ValueError(f"{name} has {len(array)} rows but 0 columns.")
    return NumberTable(to_floats(array, name, X), names, form, whole)


def row_form(data: Inputs | Labels, dimensions: int) -> RowForm:
    """Return the form that one row has in the user's own data."""
    if dimensions == 1:
        return "number"
    return "array" if hasattr(data, "shape") else "list"


def _has_names(row: Any, columns: list[Hashable]) -> bool:
    """Say whether this is a row that was taken out of a DataFrame with these columns."""
    return hasattr(row, "iloc") and row.ndim == 1 and set(columns) <= set(row.index)


def in_order(data: Labels, columns: list[Hashable], name: str) -> Labels:
    """Return a DataFrame with its columns in this order."""
    return _match(data, column_names(data) or [], columns, name)[0]


def column_names(X: Inputs | Labels) -> list[Hashable] | None:
    """Return the column names of a DataFrame or a structured array, as plain Python objects."""
    names = X.dtype.names if isinstance(X, np.ndarray) else getattr(X, "columns", None)
    return None if names is None else list(map(as_python, names))


def _match(
    X: Any, names: list[Hashable], columns: list[Hashable], name: str
) -> tuple[Labels, list[Hashable]]:
    """Return X, whose columns are `names`, with just these `columns` in this order, and its new names."""
    present = set(names)
    positions = list(range(len(names)))
    missing = [column for column in columns if column not in present]
    if not missing and len(set(columns)) == len(columns):
        chosen = X[columns]
        if len(column_names(chosen) or ()) == len(columns):  # A name that X has twice picks both columns.
            return chosen, columns
    if missing and len(names) == len(columns) and positions in (names, columns):  # 0, 1, 2, … are not names.
        return X, columns if names == positions else names
    problem = f"lacks the column(s) {missing!r:.300}" if missing else "has two columns of one name"
    raise ValueError(
        f"{name} {problem}. The model was trained on {columns!r:.300} and got {names!r:.300}. "
        f"To take the columns in the order given, pass {name} as an array."
    )


def where_is(data: Any, name: str, row: int, column: int = 0) -> str:
    """Name a cell by its row's position, and by its index too if pandas shows another."""
    row = int(row)
    label = as_python(data.index[row]) if hasattr(data, "iloc") else row
    index = "" if type(label) is int and label == row else f" (index {label!r:.60})"
    names = column_names(data)
    return f"In {name}, row {row}{index}, column {names[column] if names else int(column)!r}"


def cells(data: Any, name: str) -> Cells:
    """Return the data as an array of one or two dimensions: numeric if it can be, else of objects."""
    listed = isinstance(data, Iterable) and not isinstance(data, str | bytes | Mapping | set)
    if not listed or is_number(data) or hasattr(data, "toarray"):
        raise TypeError(
            f"{name} must be a list, a dense array or a DataFrame with one row for each example, "
            f"but got {type(data).__name__}."
        )
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _side_by_side([cells(data[field], name) for field in data.dtype.names])
    if hasattr(data, "iloc") and data.ndim == 2 and not _has_one_numpy_type(data):
        return _side_by_side([np.asarray(column) for _, column in data.items()])
    if hasattr(data, "get_columns"):  # Asked for all at once, Polars would turn a date into a number.
        return _side_by_side([np.asarray(column) for column in data.get_columns()])
    if hasattr(data, "filled") and isinstance(data, np.ma.MaskedArray):  # np.ma is slow to load.
        data = np.where(data.mask, np.array(None), data.data) if data.mask.any() else data.data
    elif not hasattr(data, "__getitem__"):  # a generator
        data = list(data)
    # A list of text goes straight to objects, or NumPy would first pad every cell to the longest.
    text = isinstance(data, list | tuple) and data and isinstance(data[0], str)
    try:
        array = np.asarray(data, dtype=object if text else None)
    except ValueError:
        sizes = [len(row) if hasattr(row, "__len__") else 1 for row in data]
        row = next((i for i, size in enumerate(sizes) if size != sizes[0]), 0)
        raise ValueError(
            f"The rows of {name} must be flat and of one length, but row 0 has {sizes[0]} numbers "
            f"and row {row} has {sizes[row]}."
        ) from None
    if array.ndim > 2:
        raise ValueError(
            f"{name} has shape {array.shape}, but each row must be flat. Try .reshape({len(array)}, -1)."
        )
    # NumPy turns [1, "a"] into two strings, so go back to the cells as they were given.
    return np.asarray(data, dtype=object) if array.dtype.kind in "US" else array


def _has_one_numpy_type(frame: Any) -> bool:
    types = set(frame.dtypes)
    return len(types) <= 1 and all(isinstance(dtype, np.dtype) for dtype in types)


def _side_by_side(columns: list[Cells]) -> Cells:
    """Join columns of several types. Asked for all at once, pandas would make each cell an object."""
    if any(column.dtype.kind not in "biuf" for column in columns):
        columns = [(c.astype(str) if c.dtype.kind in "mM" else c).astype(object) for c in columns]
    return np.column_stack(columns)


def as_python(cell: Any) -> Any:
    """Return a NumPy scalar or a Value as the Python object that it holds."""
    if isinstance(cell, Value):
        return cell.data
    return cell.item() if isinstance(cell, np.generic) else cell


def is_empty(cell: Hashable) -> bool:
    """Say whether a cell is None, NaN, blank text, or one of pandas's marks for a missing value."""
    if isinstance(cell, str):
        return not cell.strip()
    pandas = sys.modules.get("pandas")
    if pandas:
        return pandas.isna(cell) is True
    return cell is None or bool(cell != cell)


def to_floats(array: Cells, name: str, source: Inputs | Labels) -> Floats:
    """Return the rows of cells from `source` as floats, or name the first that is not a finite number."""
    if array.dtype.kind in "biuf" or set(map(type, array.flat)) <= {float, int, bool}:
        numbers = np.ascontiguousarray(array, dtype=float)
    else:
        flat: Iterable[Any] = map(as_python, array.flat) if array.dtype == object else [None] * array.size
        numbers = np.array([float(c) if is_number(c) else np.nan for c in flat]).reshape(array.shape)
    if np.isfinite(numbers).all():
        return numbers
    bad = np.argwhere(~np.isfinite(numbers))
    # One word makes a reader keep its whole column as text. The word is the cell to name.
    i, j = next((at for at in bad if not spells_a_number(array[at[0], at[1]])), bad[0])
    cell = array[i, j] if array.dtype.kind in "mM" else as_python(array[i, j])
    if is_empty(cell):
        problem = "is empty (NaN). Fill it in or drop the row."
    elif isinstance(cell, str):
        problem = f"is the text {cell!r:.60}. Convert the column to numbers first."
    else:
        problem = f"is {cell!r:.60}, which is not a finite real number."
    raise ValueError(f"{where_is(source, name, i, j)} {problem}")


def spells_a_number(cell: Hashable) -> bool:
    """Say whether a cell is text that `float` can read."""
    try:
        return isinstance(cell, str) and math.isfinite(float(cell))
    except ValueError:
        return False
