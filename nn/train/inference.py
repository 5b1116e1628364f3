"""Using a model on many rows: its outputs, its classes, and how many of them are right.

All three go through a `Predictor`, which compiles the model with `model_calls`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd import ops
from autograd.compiler import CompileError, Dependencies, Evaluator, evaluator_type
from autograd.graphs import bulk
from autograd.support.base import watcher
from autograd.training.draws import Stream, drawing_from, source
from nn.data.forms import Inputs, Labels, Model
from nn.data.labels import (
    check_classes,
    class_numbers,
    encode_labels,
    find_classes,
    is_one_hot,
    known_classes,
    output_kind,
    read_pair,
)
from nn.data.tables import Cells, Floats, NumberTable, as_python, column_names, read_numbers, where_is
from nn.losses import hinge
from nn.support.modes import evaluating
from nn.train import program_cache
from nn.train.model_calls import as_outputs, call, first_result, trace_example, warn_eager


class Predictor:
    """A model compiled once for one X. Each call gives an (n, k) array, from the weights as they are then."""

    @evaluating()
    def __init__(self, model: Model, X: Inputs | NumberTable) -> None:
        tracer = watcher.get()
        if tracer is not None:  # The numbers would stay in the program after the weights had changed.
            tracer.refuse("calls predict, classify or accuracy")
        self.model = model
        self.table = X if isinstance(X, NumberTable) else read_numbers(X, getattr(model, "columns_", None))
        rows = len(self.table.numbers)
        if not rows:
            raise ValueError("X has 0 rows, but at least 1 is needed.")
        self._evaluator: Evaluator | None = None
        if rows == 1:  # Compiling would take longer than running it.
            self.outputs = as_outputs(first_result(model, self.table)[0])
            return
        self._job = "predict", self.table.numbers.shape
        kept = program_cache.take(model, self._job)
        if kept is not None:
            self._reads, (self._evaluator, self.outputs) = kept
            return
        reads = Dependencies(model)
        self._reads = reads
        with reads.listening(), drawing_from(reads.sample_draws()):
            result, self.table = first_result(model, self.table)
        self.outputs = as_outputs(result)
        try:
            self._evaluator = evaluator_type()(trace_example(model, [self.table], reads, self.outputs), rows)
        except CompileError as cause:
            reads.undo()
            warn_eager(cause)

    def __call__(self) -> Floats:
        key = cache(source.get())  # It fixes the random draws, and is itself drawn once, only if needed.
        if self._evaluator is None:
            return self._eagerly(range(len(self.table.numbers)), key)
        outputs = self._evaluator(self.table.numbers, key=key() if self._evaluator.draws else 0.0)
        # The code may deal with a NaN, or raise.
        if (self._reads.has_users_code or self._evaluator.checks) and not np.isfinite(outputs).all():
            rows = np.flatnonzero(~np.isfinite(outputs).all(axis=1))
            outputs[rows] = self._eagerly(rows.tolist(), key)
        return outputs

    @evaluating()
    def _eagerly(self, rows: Iterable[int], key: Callable[[], float]) -> Floats:
        outputs = []
        for i in rows:
            with drawing_from(Stream(key, i)):
                outputs.append(bulk.read(as_outputs(call(self.model, self.table.row(i)))))
        return np.array(outputs)

    def _once(self) -> Floats:
        """Return the outputs just after compiling, and leave the program for the next Predictor."""
        if len(self.table.numbers) == 1:
            return np.array([bulk.read(self.outputs)])
        outputs = self()
        if self._evaluator is not None:
            program_cache.keep(self.model, self._job, self._reads, (self._evaluator, self.outputs))
        return outputs


def predict(model: Model, X: Inputs) -> Floats:
    """Return the model's outputs for each row of X: shape (n,) for one output, else (n, k).

    >>> from nn import Neuron
    >>> predict(Neuron(2, "linear", weights=[1, 10]), [[1, 2], [3, 4]])
    array([21., 43.])
    """
    outputs = Predictor(model, X)._once()
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def classify(model: Model, X: Inputs, multilabel: bool = False) -> NDArray[Any]:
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
    simple = len(kinds) == 1 and kinds <= {bool, int, float, str, bytes}
    names: Cells = np.array(classes) if simple else np.fromiter(classes, object)
    return names.take(chosen)


def accuracy(model: Model, X: Inputs, y: Labels, multilabel: bool = False) -> float:
    """Return the share of rows that `classify` gets right. With several labels a row, all must be right.

    >>> from nn import Neuron
    >>> accuracy(Neuron(1, "sign", weights=[1]), [-2, -1, 1, 2], [-1, 1, 1, 1])
    0.75
    """
    table, labels = read_pair(X, y, getattr(model, "columns_", None))
    predictor = Predictor(model, table)
    classes = known_classes(model)
    count = len(predictor.outputs)
    check_classes(classes, count)
    if labels.ndim == 2:
        bad = ~np.isin(labels, (-1, 0, 1))
        if bad.any():
            i, j = np.argwhere(bad)[0]
            raise ValueError(
                f"{where_is(y, 'y', i, j)} is {labels[i, j]:g}, but accuracy takes rows of 0 and 1."
            )
        # Read y as for hinge, which takes rows of 0 and 1 or of −1 and 1, and gives the latter.
        rows = encode_labels(y if column_names(y) else labels, predictor.outputs, hinge, classes)[0] > 0
        if multilabel or not is_one_hot(rows):
            return float((_choose(predictor, True) == rows).all(axis=1).mean())
        right = rows.argmax(axis=1)
    else:
        if classes is None:  # Read the labels as `fit` would have.
            signed = labels.dtype != object and labels.astype(float).min() < 0
            classes = find_classes(labels, count, hinge if signed else None)
        right = class_numbers(labels, classes)
        _check_unknown_labels(y, labels, right < 0, classes)
    return float((_choose(predictor, False) == right).mean())


def _check_unknown_labels(
    y: Labels, labels: Cells, unknown: NDArray[np.bool_], classes: list[Hashable]
) -> None:
    """A class that the model never saw counts as a mistake, but not one that is only spelt another way."""
    if unknown.all():
        raise ValueError(
            f"None of y's labels, such as {as_python(labels[0])!r:.60}, is a class of {classes!r:.200}."
        )
    spellings = {_loosely(name): name for name in classes}
    for label in dict.fromkeys(labels[unknown].tolist()):
        name = spellings.get(_loosely(label))
        if name is not None:
            raise ValueError(
                f"{where_is(y, 'y', labels.tolist().index(label))} is {label!r:.60}, "
                f"but the model knows that class as {name!r:.60}. Spell them alike."
            )


def _loosely(label: Hashable) -> str:
    return str(label).strip().rstrip(".").casefold()


def _choose(predictor: Predictor, multilabel: bool) -> NDArray[np.intp]:
    """Return the number of each row's class, or for `multilabel` a 0 or 1 for each output."""
    outputs = predictor._once()
    if np.isnan(outputs).any():
        row = np.isnan(outputs).any(axis=1).argmax()
        raise FloatingPointError(f"The model's output for row {row} is NaN, so it has no class.")
    if outputs.shape[1] > 1 and not multilabel:
        return outputs.argmax(axis=1)  # type: ignore[no-any-return]
    kind = output_kind(predictor.outputs)
    cut = getattr(predictor.model, "cut_", None)
    if kind in ("sigmoid", "softmax", "step"):
        cut = 0.5
    above = outputs > (cut or 0.0)
    return above.astype(int) if multilabel else above[:, 0].astype(int)


def _classes(predictor: Predictor) -> list[Hashable]:
    outputs = predictor.outputs
    known = known_classes(predictor.model)
    check_classes(known, len(outputs))
    cut_at_zero = len(outputs) == 1 and outputs[0].op not in (ops.sigmoid, ops.step)
    if known:
        return known
    return [-1, 1] if cut_at_zero else list(range(max(len(outputs), 2)))
