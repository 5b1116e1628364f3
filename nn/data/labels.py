"""Reading y: choosing the loss, and turning labels into the targets that it expects.

`outputs` is always the list of Values from one call of the model: their ops say what kind of model
it is. A model remembers two things from here, and a saved file keeps both: `classes_`, its labels,
and `cut_`, the output above which a single output means the second label.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd import Value, ops
from autograd.support.floats import is_number, number
from nn.data.forms import Inputs, Labels, Model
from nn.data.shuffling import check_lengths, check_order
from nn.data.tables import (
    Cells,
    Floats,
    NumberTable,
    as_python,
    cells,
    column_names,
    is_empty,
    read_numbers,
    spells_a_number,
    to_floats,
    where_is,
)
from nn.losses import Loss, binary_cross_entropy, cross_entropy, hinge, squared_error
from nn.support.logits import are_probabilities

_LINEAR = (None, ops.dot, ops.total, ops.add, ops.subtract, ops.multiply, ops.divide, ops.negative)
OUR_LOSSES = (squared_error, binary_cross_entropy, cross_entropy, hinge)

#: A picture tells no more classes than this apart.
MAX_CLASSES = 20


def output_kind(outputs: Sequence[Value]) -> str:
    """Return "softmax", "sigmoid", "step", "linear" or "other"."""
    if len(outputs) > 1 and are_probabilities(outputs):
        return "softmax"
    for kind, its_ops in ("sigmoid", [ops.sigmoid]), ("step", [ops.step]), ("linear", _LINEAR):
        if all(output.op in its_ops for output in outputs):
            return kind
    return "other"


def read_pair(X: Inputs, y: Labels, columns: list[Hashable] | None) -> tuple[NumberTable, Cells]:
    """Return X as a NumberTable and y as its `label_cells`, if they have the same rows."""
    table = read_numbers(X, columns)
    labels = label_cells(y)
    check_lengths(len(table.numbers), len(labels))
    check_order(X, y)
    return table, labels


def label_cells(y: Labels) -> Cells:
    """Return y as an array with no empty cell. A single column becomes one dimension."""
    array = cells(y, "y")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 1 and array.dtype.kind not in "biufmM":  # neither numbers nor times
        array = _plain_labels(array.tolist(), y)
    if array.ndim == 2 or array.dtype.kind in "fmM":  # `to_floats` refuses a date or a NaN.
        return to_floats(array if array.ndim == 2 else array[:, None], "y", y).reshape(array.shape)
    return array


def _plain_labels(labels: list[Hashable], y: Labels) -> Cells:
    """Return the labels as numbers if they all are, else as objects. Only the distinct ones are looked at."""
    try:
        distinct = {label: as_python(label) for label in dict.fromkeys(labels)}
    except TypeError:
        row = next(i for i, label in enumerate(labels) if not isinstance(label, Hashable))
        raise ValueError(f"{where_is(y, 'y', row)} is {labels[row]!r:.60}, which is not one label.") from None
    if any(map(is_empty, distinct)):
        row = next(i for i, cell in enumerate(labels) if is_empty(cell))
        raise ValueError(f"{where_is(y, 'y', row)} is empty (NaN). Fill it in or drop the row.")
    if any(label is not simple for label, simple in distinct.items()):
        labels = list(map(distinct.__getitem__, labels))
    if all(isinstance(label, int) for label in distinct.values()):
        return np.array(labels)
    if all(map(is_number, distinct.values())):
        return np.array(labels, dtype=float)
    spellings: dict[str, Hashable] = {}
    for label in distinct.values():
        first = spellings.setdefault(str(label).strip(), label)
        if first is not label:
            raise ValueError(
                f"{where_is(y, 'y', labels.index(label))} is {label!r:.60}, but row {labels.index(first)} is "
                f"{first!r:.60}. If they are one class, spell them alike, as y.astype(str).str.strip() does."
            )
    return np.fromiter(labels, object, len(labels))


def known_classes(model: Model | None) -> list[Hashable] | None:
    """Return the classes that the model remembers, or that the user gave it, as a plain list."""
    classes = getattr(model, "classes_", None)
    return None if classes is None else list(map(as_python, classes))


def check_classes(classes: list[Hashable] | None, count: int) -> None:
    """Raise unless a model with this many outputs can tell these classes apart."""
    if classes is not None and len(classes) != max(count, 2):
        raise ValueError(f"The model has {count} output(s), but its classes_ lists {len(classes)}.")


def is_one_hot(array: Cells) -> bool:
    """Say whether each row is all zeros but for a single 1."""
    return array.ndim == 2 and bool(((array == 0) | (array == 1)).all() and (array.sum(axis=1) == 1).all())


def are_classes(labels: Cells, outputs: int | None = None) -> bool:
    """Say whether labels name classes rather than quantities, for a model with this many outputs or for none.

    Words and one-hot rows do. So does a column of numbers for several outputs, and one of two different
    numbers for a single output. With no model to say, whole numbers do if they are few and repeated.
    """
    if labels.ndim == 2:
        return is_one_hot(labels)
    if labels.dtype == object or outputs not in (None, 1):
        return True
    distinct = np.unique(labels)
    if outputs == 1:
        return len(distinct) <= 2
    return len(distinct) <= max(2, min(MAX_CLASSES, len(labels) // 2)) and not (distinct % 1).any()


def classes_in(
    labels: Cells,
    y: Labels,
    model: Model | None = None,
    outputs: int | None = None,
    classify: bool | None = None,
) -> tuple[Cells, list[Hashable] | None]:
    """From y's `label_cells`, return one label for each row to be drawn, and the classes if there are any.

    The model's own classes come first. `classify` overrules `are_classes`.
    """
    known = known_classes(model) or []
    if classify is None:
        classify = are_classes(labels, outputs) or set(labels.flat) <= set(known)
    if is_one_hot(labels):
        names = column_names(y) or known or range(labels.shape[1])
        labels = label_cells(np.fromiter(names, object)[labels.argmax(axis=1)])
    elif labels.ndim > 1:
        raise ValueError(
            f"y must have one label for each row, or one-hot rows, but has shape {labels.shape}."
        )
    if not classify:
        if labels.dtype == object:
            raise ValueError(f"Regression needs numbers in y, but it holds {labels[0]!r:.60}.")
        return labels, None
    classes = known + [label for label in _distinct(labels) if label not in known]
    if classes != known:
        _refuse_one_word_in_two_cases(classes)
    if len(classes) > max(MAX_CLASSES, len(known)):
        raise ValueError(f"y has {len(classes):,} classes, and a picture tells at most {MAX_CLASSES} apart.")
    if known or outputs is None or outputs == 1:
        return labels, classes
    return labels, find_classes(labels, outputs, None)  # one for each output, even if y lacks some


def _distinct(labels: Cells) -> list[Hashable]:
    if labels.dtype != object:
        return list(np.unique(labels).tolist())
    return sorted(set(labels.tolist()), key=lambda label: (str(type(label)), label))


def _refuse_one_word_in_two_cases(classes: list[Hashable]) -> None:
    spellings: dict[str, str] = {}
    for name in classes:
        if not isinstance(name, str):
            continue
        first = spellings.setdefault(name.strip().casefold(), name)
        if first != name:
            raise ValueError(
                f"y has both {first!r:.60} and {name!r:.60}. If they are one class, spell them alike, "
                "as y.str.lower() does. If they are two, list every class in model.classes_ first."
            )


def default_loss(outputs: Sequence[Value], y: Labels) -> Loss:
    """Return the loss that goes with these outputs and labels, or raise and name the choices."""
    kind = output_kind(outputs)
    labels = label_cells(y)
    count = len(outputs)
    if kind == "sigmoid":
        return binary_cross_entropy
    if kind == "softmax" or (kind == "linear" and count > 1 and are_classes(labels, count)):
        return cross_entropy
    if labels.dtype != object and labels.shape[1:] == ((count,) if count > 1 else ()):
        return squared_error
    _refuse_a_quantity_read_as_text(labels, count)
    given = "class names" if labels.dtype == object else f"shape {labels.shape}"
    raise ValueError(
        f"Cannot choose a loss for a model with {count} output(s) and y with {given}. "
        "Pass loss=nn.squared_error, nn.binary_cross_entropy (for sigmoid outputs), "
        "nn.cross_entropy (one output for each class) or nn.hinge."
    )


def _refuse_a_quantity_read_as_text(labels: Cells, count: int) -> None:
    """One "?" in a column of numbers makes a reader keep them all as text. Name that cell."""
    distinct = set(labels.tolist()) if labels.dtype == object and count == 1 else ()
    if len(distinct) > 2 and sum(is_number(c) or spells_a_number(c) for c in distinct) > len(distinct) / 2:
        to_floats(labels[:, None], "y", labels)  # It raises at the cell that is not a number.


def encode_labels(
    y: Labels, outputs: Sequence[Value], loss: Loss | None, classes: list[Hashable] | None = None
) -> tuple[Floats, list[Hashable] | None]:
    """Return the targets for this loss, shaped (n,) or (n, k), and the classes that they stand for.

    `classes` are the ones that the model already knows, whose places are kept.
    """
    labels = label_cells(y)
    count = len(outputs)
    ours = loss in OUR_LOSSES
    check_classes(classes, count)
    if labels.ndim == 2:
        return _encode_rows(y, np.asarray(labels, float), count, loss, classes)
    if count == 1 and _are_targets(labels, output_kind(outputs), loss, classes):
        seen = np.unique(labels).tolist()
        if classes is not None and all(label in classes for label in seen):
            return labels.astype(float), classes
        if len(seen) == 2 and loss is not binary_cross_entropy:  # `classify` will answer with these two.
            return labels.astype(float), seen
        return labels.astype(float), None
    if not ours and labels.dtype != object and not (classes and set(_distinct(labels)) <= set(classes)):
        return labels.astype(float), classes  # Only the user's own loss knows what these numbers mean.

    classes = classes or find_classes(labels, count, loss)
    index = class_numbers(labels, classes)
    if (index < 0).any():
        row = int(index.argmin())
        raise ValueError(
            f"In y, row {row}, column 0 is {as_python(labels[row])!r:.60}, but this model's classes are "
            f"{classes!r:.200}. To train it on other classes, set model.classes_ = None."
        )
    if count > 1 and ours and loss is not cross_entropy:
        targets = (index[:, None] == np.arange(count)).astype(float)  # one-hot rows
    else:
        targets = index.astype(float)
    if loss is hinge:
        targets = 2 * targets - 1
    return targets, classes


def cut_between(targets: Floats, loss: Loss) -> float | None:
    """Return the point half way between the targets, if they take just two values."""
    if loss is hinge:
        return 0.0
    low = targets.min()
    high = targets.max()
    two_labels = ((targets == low) | (targets == high)).all()
    return float(low + high) / 2 if two_labels and low < high and loss is not cross_entropy else None


def class_numbers(labels: Cells, classes: list[Hashable] | None) -> NDArray[Any]:
    """Return each label's place among the classes, or −1. With no classes, labels are their own numbers."""
    if classes is None:
        return labels.astype(float)
    place = {label: i for i, label in enumerate(classes)}
    if labels.dtype == object:
        return np.fromiter(map(place.get, labels.tolist(), repeat(-1)), int, len(labels))
    distinct = np.unique(labels)
    return np.array([place.get(label, -1) for label in distinct.tolist()])[distinct.searchsorted(labels)]


def _are_targets(labels: Cells, kind: str, loss: Loss | None, classes: list[Hashable] | None) -> bool:
    """For a single output: are these numbers to be fitted as they are, rather than names of two classes?"""
    if labels.dtype == object or loss is hinge:
        return False
    numbers = labels.astype(float)
    probabilities = bool(((numbers >= 0) & (numbers <= 1)).all())
    if loss is binary_cross_entropy:  # Only 0s and 1s are classes. With a 0.3 among them, they are targets.
        return probabilities and not np.isin(labels, [0, 1]).all() and classes in (None, [0, 1])
    if loss is squared_error and kind in ("sigmoid", "step"):  # The output cannot leave 0 to 1.
        named = classes is not None and not all(is_number(c) and 0 <= number(c) <= 1 for c in classes)
        return probabilities and not named
    return True


def find_classes(labels: Cells, count: int, loss: Loss | None) -> list[Hashable]:
    """Return the classes of a model with `count` outputs, in order, from a column of labels."""
    wanted = max(count, 2)
    distinct = _distinct(labels)
    # Labels such as 0 and 2 are the outputs' own numbers, and then a class that y lacks still has its place.
    expected = [-1, 1] if count == 1 and loss is hinge and labels.dtype != bool else range(wanted)
    numbered = labels.dtype != object and (labels.dtype != bool or wanted == 2)
    if numbered and all(label in expected for label in distinct):
        label_type = type(distinct[0])  # bool, int or float
        return list(np.array(expected, label_type).tolist())
    if len(distinct) <= wanted:
        _refuse_one_word_in_two_cases(distinct)
    if len(distinct) == wanted:
        return distinct
    _refuse_a_quantity_read_as_text(labels, count)
    found = (
        f"y has {len(distinct)} different label(s), {distinct[:100]!r:.200}, "
        f"but a model with {count} output(s) tells {wanted} classes apart."
    )
    if len(distinct) < wanted:
        raise ValueError(f"{found} Give it one output for each class, or set model.classes_ to all {wanted}.")
    # The rarest label is the likeliest slip.
    index = class_numbers(labels, distinct)
    frequency = np.bincount(index)[index]  # for each row, how many rows have its label
    row = int(frequency.argmin())
    raise ValueError(
        f"{found} The rarest is {as_python(labels[row])!r:.60}, in row {row}, column 0. "
        "Give the model one output for each class; to predict a quantity, use one linear output."
    )


def _encode_rows(
    y: Labels, rows: Floats, count: int, loss: Loss | None, classes: list[Hashable] | None
) -> tuple[Floats, list[Hashable] | None]:
    if loss not in OUR_LOSSES:
        return rows, classes
    if count == 1 and rows.shape[1] == 2 and is_one_hot(rows) and loss is not squared_error:
        raise ValueError(
            "y has 2 one-hot columns but the model has 1 output. Pass one column, or use 2 outputs."
        )
    if rows.shape[1] != count:
        raise ValueError(f"y has {rows.shape[1]} columns but the model has {count} output(s).")
    names = column_names(y)
    if names is not None:  # Named columns, as from get_dummies, name the outputs.
        rows = read_numbers(y, classes, "y").numbers
        classes = classes or names
    if loss is hinge and ((rows == 0) | (rows == 1)).all():
        rows = 2 * rows - 1
    if loss is not squared_error:
        bad = abs(rows) != 1 if loss is hinge else (rows < 0) | (rows > 1)
        if bad.any():
            i, j = np.argwhere(bad)[0]
            takes = "-1 or +1" if loss is hinge else "numbers from 0 to 1"
            raise ValueError(f"In y, row {i}, column {j} is {rows[i, j]:g}, but this loss takes {takes}.")
    if loss is cross_entropy:
        off_one = abs(rows.sum(axis=1) - 1) >= 1e-4
        if off_one.any():
            i = off_one.argmax()
            raise ValueError(
                f"In y, row {i} adds up to {rows[i].sum():g}, but cross_entropy needs it to add up to 1."
            )
    return rows, classes
