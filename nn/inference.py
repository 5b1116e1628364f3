"""Using a model on many rows: its outputs, its classes, and how many of them are right."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd import nodes, ops
from autograd.compiler.batched import Evaluator
from autograd.compiler.surroundings import Surroundings
from autograd.compiler.tracing import CompileError
from nn.examples import Model, as_outputs, call, first_outputs, trace_example, warn_eager
from nn.labels import class_numbers, encode, is_one_hot, label_cells, output_kind
from nn.losses import cross_entropy, hinge
from nn.shuffling import check_lengths
from nn.tables import Floats, Table, column_names, read_table


class Predictor:
    """A model compiled once for one X. Each call gives an (n, k) array, from the weights as they are then."""

    def __init__(self, model: Model, X: Any) -> None:
        self.model = model
        self.table: Table = read_table(X, getattr(model, "columns_", None))
        if not len(self.table.numbers):
            raise ValueError("X has 0 rows, but at least 1 is needed.")
        surroundings = Surroundings(model)
        rewind = surroundings.rewinder()
        self.outputs = first_outputs(model, self.table)
        self._evaluator: Evaluator | None = None
        try:
            if len(self.table.numbers) > 1:  # One row has just been computed.
                traced = trace_example(model, [self.table], surroundings, self.outputs)
                self._evaluator = Evaluator(traced, len(self.table.numbers))
        except CompileError as cause:
            rewind()
            warn_eager(cause)

    def __call__(self) -> Floats:
        if self._evaluator is not None:
            return self._evaluator(self.table.numbers)
        rows = map(self.table.row, range(len(self.table.numbers)))
        return np.array([nodes.read(as_outputs(call(self.model, row))) for row in rows])


def predict(model: Model, X: Any) -> Floats:
    """Return the model's outputs for each row of X: shape (n,) for one output, else (n, k).

    >>> from nn import Neuron
    >>> predict(Neuron(2, "linear", weights=[1, 10]), [[1, 2], [3, 4]])
    array([21., 43.])
    """
    outputs = Predictor(model, X)()
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def classify(model: Model, X: Any, multilabel: bool = False) -> NDArray[Any]:
    """Return each row's class, in the labels that `fit` was given.

    Of several outputs it takes the largest. One sigmoid is cut at ½, and any other single output half
    way between the two labels that `fit` saw: with none, at ½ for a step and otherwise at 0.
    `multilabel` cuts each output, and gives rows of 0 and 1.

    >>> from nn import Neuron
    >>> classify(Neuron(2, "step", weights=[1, 1], bias=-1.5), [[1, 0], [1, 1]])
    array([0, 1])
    """
    predictor = Predictor(model, X)
    chosen = _choose(predictor, multilabel)
    if multilabel:
        return chosen
    classes = _classes(predictor)
    kinds = set(map(type, classes))
    return np.array(classes, dtype=None if len(kinds) == 1 else object)[chosen]


def accuracy(model: Model, X: Any, y: Any, multilabel: bool = False) -> float:
    """Return the share of rows that `classify` gets right. With several labels a row, all must be right.

    >>> from nn import Neuron
    >>> accuracy(Neuron(1, "sign", weights=[1]), [-2, -1, 1, 2], [-1, 1, 1, 1])
    0.75
    """
    predictor, labels = Predictor(model, X), label_cells(y)
    check_lengths(len(predictor.table.numbers), len(labels))
    count, classes = len(predictor.outputs), getattr(model, "classes_", None)
    if labels.ndim == 2:
        rows = encode(y, predictor.outputs, hinge, classes if column_names(y) else None)[0] > 0
        if multilabel or not is_one_hot(rows):
            return float((_choose(predictor, True) == rows).all(axis=1).mean())
        right = rows.argmax(axis=1)
    elif classes is None:  # Read the labels as `fit` would have.
        signed = count == 1 and labels.dtype != object and (labels < 0).any()
        right = encode(labels, predictor.outputs, hinge if signed else cross_entropy)[0].clip(0)
    else:
        right = class_numbers(labels, classes)
        if (right < 0).all():
            raise ValueError(
                f"None of y's labels, such as {labels[:1].tolist()[0]!r}, is a class of {classes!r:.200}."
            )
    return float((_choose(predictor, False) == right).mean())


def _choose(predictor: Predictor, multilabel: bool) -> NDArray[Any]:
    """Return the number of each row's class, or for `multilabel` a 0 or 1 for each output."""
    outputs = predictor()
    for row in np.flatnonzero(np.isnan(outputs).any(axis=1))[:1]:
        raise FloatingPointError(f"The model's output for row {row} is NaN, so it has no class.")
    if outputs.shape[1] > 1 and not multilabel:
        return outputs.argmax(axis=1)  # type: ignore[no-any-return]
    kind, cut = output_kind(predictor.outputs), getattr(predictor.model, "cut_", None)
    above = outputs > (0.5 if kind in ("sigmoid", "softmax", "step") else cut or 0.0)
    return above.astype(int) if multilabel else above[:, 0].astype(int)


def _classes(predictor: Predictor) -> list[Any]:
    outputs = predictor.outputs
    known: list[Any] | None = getattr(predictor.model, "classes_", None)
    if known is not None and len(known) != max(len(outputs), 2):
        raise ValueError(f"The model has {len(outputs)} output(s), but its classes_ lists {len(known)}.")
    cut_at_zero = len(outputs) == 1 and outputs[0].op not in (ops.sigmoid, ops.step)
    return known or ([-1, 1] if cut_at_zero else list(range(max(len(outputs), 2))))
