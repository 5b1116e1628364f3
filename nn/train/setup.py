"""What `fit` was asked to do, checked before any weight changes.

A `Problem` runs the model on the first example, to choose the loss and to read y for it. `trainer` and
`diagnosis` work from the Problem.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd import Value, ops, topological_order
from autograd.compiler import Dependencies, Learner
from autograd.graphs.bulk import now
from autograd.graphs.module_calls import output_values
from autograd.lookup import noting_tables
from autograd.support.ancestry import ancestors
from autograd.support.floats import is_number
from autograd.training.draws import Stream, drawing_from
from nn.data.forms import Inputs, Labels, Model
from nn.data.labels import OUR_LOSSES, cut_between, default_loss, encode_labels, known_classes, read_pair
from nn.data.shuffling import Schedule
from nn.data.tables import Cells, Floats, NumberTable, column_names, in_order, row_form
from nn.losses import Loss, cross_entropy
from nn.module import Module
from nn.optim import Adam, Optimizer
from nn.support.arguments import Example, in_range
from nn.support.logits import are_probabilities
from nn.support.modes import evaluating
from nn.support.strays import check_for_strays
from nn.train import program_cache
from nn.train.model_calls import as_outputs, call, first_result

#: X and the targets, row for row.
Examples = tuple[NumberTable, NumberTable]
#: What a model keeps in `classes_`, `columns_` or `cut_`.
DataAttribute = list[Hashable] | float | None


class Problem:
    """A model, a loss, an optimiser and data that suit each other."""

    def __init__(
        self,
        model: Model,
        X: Inputs,
        y: Labels,
        loss: Loss | None = None,
        optimizer: Optimizer | None = None,
        batch_size: int | None = None,
        shuffle: bool = True,
        seed: int | None = None,
        l1: float = 0.0,
        l2: float = 0.0,
        clip: float | None = None,
        validation: tuple[Inputs, Labels] | None = None,
        record_gradients: bool = False,
    ) -> None:
        if loss is not None and not callable(loss):
            raise TypeError(f"loss must be a function, such as nn.squared_error, but got {loss!r:.60}.")
        loss, probabilities = _without_option(loss)
        if optimizer is not None and not isinstance(optimizer, Optimizer):
            raise TypeError(
                f"optimizer must be one such as nn.Adam(model.parameters()), but got {optimizer!r:.60}."
            )
        self.l1 = in_range("l1", l1, math.inf)
        self.l2 = in_range("l2", l2, math.inf)
        if clip is not None and not (is_number(clip) and clip > 0):
            raise ValueError(
                f"clip is the longest that a gradient may be, so it must be above 0, but got {clip!r}."
            )
        self.clip = math.inf if clip is None else float(clip)
        self.record_gradients = record_gradients

        table, labels = read_pair(X, y, getattr(model, "columns_", None))
        self.model = model
        self.own_loss = None if loss in OUR_LOSSES else loss
        #: What earlier fits compiled for the model as it is: for each job, the parameters and their Learner.
        self.programs: dict[Hashable, tuple[list[Value], Learner]] = {}
        kept = None if self.own_loss else program_cache.take(model, "fit")
        if kept is None:
            #: What the model and the loss read. If any of that changes, they must be compiled again.
            self.reads = Dependencies(model, self.own_loss)
        else:
            self.reads, self.programs = kept
        since = now()
        draws = self.reads.sample_draws()
        self._tables: dict[int, Any] = {}  # that the model picks from
        with noting_tables(self._tables), self._listening(), drawing_from(draws):
            result, table = first_result(model, table)
        self.outputs = as_outputs(result)
        self.loss = loss or default_loss(self.outputs, labels)
        targets, self.classes = self._targets(y, labels, known_classes(model))
        self.data: Examples = table, targets
        self._y_columns = column_names(y)
        self.schedule = Schedule(len(table.numbers), batch_size, shuffle, seed)
        self.columns = table.columns or getattr(model, "columns_", None)
        self.validation = None if validation is None else self._validation(validation)
        #: What `cross_entropy` takes the outputs for. It is decided once, so it cannot change as they do.
        self.probabilities = probabilities
        if self.loss is cross_entropy and probabilities is None:
            self.probabilities = are_probabilities(self.outputs)
        with self._listening() if self.own_loss else nullcontext(), drawing_from(draws):
            self.first_loss = _one_value(call(self._loss_of, result, targets.row(0)))
        if draws.count:
            self.schedule.key()  # It is drawn before any shuffle, whichever way the epochs are run.
        #: How many nodes one example makes.
        self.nodes = now() - since

        if optimizer is None and not hasattr(model, "parameters"):
            raise TypeError("This model has no parameters(). Make it an nn.Module, or pass an optimizer.")
        self.optimizer = optimizer or Adam(model.parameters())  # type: ignore[attr-defined]
        if optimizer is not None and not self._is_for_this_model(set(optimizer.parameters)):
            raise ValueError(
                "None of the optimiser's parameters belongs to this model. "
                "If you made the model again, make the optimiser again from model.parameters()."
            )
        if self.reads.has_users_code and isinstance(model, Module):
            check_for_strays(model, self.outputs, self.optimizer.parameters)
        if self.reads.has_users_code and any(p.age > since for p in self.optimizer.parameters):
            self.reread_code()  # The first call made the parameters, and that must not be undone.

    def _listening(self) -> AbstractContextManager[None]:
        """Note what the code reads within this, unless that is known from an earlier fit."""
        return nullcontext() if self.programs else self.reads.listening()

    def reread_code(self) -> None:
        """Take up a model or a loss that has been changed."""
        self.reads = Dependencies(self.model, self.own_loss)
        self.programs = {}
        self.forget_parameters()
        self._tables = {}
        with noting_tables(self._tables), self.reads.listening():
            self.first_loss = self.eager_loss(self.data, 0, self.reads.sample_draws())

    def copy_data(self) -> None:
        """Stop sharing the user's arrays. Lists and DataFrames may be copied already, so all act alike."""
        self.data = _copied(self.data)
        if self.validation is not None:
            self.validation = _copied(self.validation)

    def forget_parameters(self) -> None:
        """Drop what was worked out for the optimiser's list of parameters."""
        for name in "is_weight", "layer_numbers":
            vars(self).pop(name, None)

    def _is_for_this_model(self, parameters: set[Value]) -> bool:
        # Walking back from the loss is quick, because it stops at the first of them that it meets.
        if not parameters.isdisjoint(ancestors([self.first_loss])):
            return True
        return hasattr(self.model, "parameters") and not parameters.isdisjoint(self.model.parameters())

    def _targets(
        self, y: Labels, labels: Cells, known: list[Hashable] | None
    ) -> tuple[NumberTable, list[Hashable] | None]:
        named = labels.ndim == 2 and column_names(y)
        targets, classes = encode_labels(y if named else labels, self.outputs, self.loss, known)
        # A loss may write output[y], so labels that were not floats must reach it as ints.
        may_index_by_target = self.loss is cross_entropy or self.loss not in OUR_LOSSES
        whole = may_index_by_target and labels.dtype.kind != "f"
        form = row_form(y, targets.ndim)
        numbers = np.ascontiguousarray(targets.reshape(len(targets), -1))
        return NumberTable(numbers, None, form, whole), classes

    def _validation(self, validation: tuple[Inputs, Labels]) -> Examples:
        if not isinstance(validation, tuple | list) or len(validation) != 2:
            raise TypeError(f"validation must be a pair (X, y), but got {validation!r:.60}.")
        try:
            X, y = validation
            if self._y_columns and len(self._y_columns) > 1 and column_names(y):
                y = in_order(y, self._y_columns, "y")
            table, labels = read_pair(X, y, self.columns)
            data = table, self._targets(y, labels, self.classes)[0]
            for name, held, trained in zip("Xy", data, self.data):
                width = trained.numbers.shape[1]
                if held.numbers.shape[1] != width:
                    raise ValueError(
                        f"{name} has {held.numbers.shape[1]} column(s), but has {width} for training."
                    )
        except ValueError as error:
            raise ValueError(f"The validation data cannot be used. {error}") from None
        table, targets = (held._replace(form=trained.form) for held, trained in zip(data, self.data))
        return table, targets

    def example_loss(self, x: Example, y: Example) -> Value:
        return self._loss_of(self.model(x), y)

    def _loss_of(self, output: Example, y: Example) -> Value:
        if self.loss is cross_entropy:
            return cross_entropy(output, y, self.probabilities)
        return self.loss(output, y)

    def eager_loss(self, data: Examples, row: int, draws: Stream) -> Value:
        with drawing_from(draws):
            return _one_value(call(self.example_loss, data[0].row(row), data[1].row(row)))

    def measured_loss(self, data: Examples, row: int) -> Value:
        """Return a row's loss as validation sees it."""
        with evaluating():
            return self.eager_loss(data, row, Stream(self.schedule.measuring_key, row))

    def data_attributes(self) -> dict[str, DataAttribute]:
        """Return what the model should remember about the data."""
        cut = cut_between(self.data[1].numbers, self.loss)
        if cut is None and self.classes == known_classes(self.model):
            cut = getattr(self.model, "cut_", None)
        return {"classes_": self.classes, "columns_": self.columns, "cut_": cut}

    @cached_property
    def is_weight(self) -> Floats:
        """Return 1 for each of the optimiser's weights, and 0 for a bias: one that is only ever added."""
        parameters = self.optimizer.parameters
        weighing: set[Value] = set()
        if any(p.place is None for p in parameters):
            used: set[Value] = set()
            for node in topological_order(self.first_loss):
                used.update(node.inputs)
                if node.op not in (ops.add, ops.subtract, ops.total):
                    operands = node.operands[:-1] if node.op is ops.dot else node.operands
                    weighing.update(x for x in operands if isinstance(x, Value))
            weighing.update(set(parameters) - used)  # The first example does not show these to be biases.
            weighing.update(*map(output_values, self._tables.values()))  # even where rows are added
        # A layer's parameter has a place, (layer, unit, input), in which a bias's input is 0.
        return np.array([p.place[2] > 0 if p.place else p in weighing for p in parameters], dtype=float)

    @cached_property
    def layer_numbers(self) -> NDArray[np.int64]:
        """Return the layer of each of the optimiser's parameters, from 0. Loose Values count as one layer."""
        numbers = []
        layer = -1
        last = (-1, 0)
        for p in self.optimizer.parameters:
            here = p.place[:2] if p.place else (0, 0)
            # Layers made one by one all have the same number, but their units start again from 1.
            if here[0] != last[0] or here[1] < last[1]:
                layer += 1
            numbers.append(layer)
            last = here
        return np.array(numbers)


def _copied(data: Examples) -> Examples:
    table, targets = (held._replace(numbers=held.numbers.copy()) for held in data)
    return table, targets


def _without_option(loss: Loss | None) -> tuple[Loss | None, bool | None]:
    """Split partial(cross_entropy, probabilities=…) into the two, so that it counts as our own loss."""
    if isinstance(loss, partial) and loss.func is cross_entropy and list(loss.keywords) == ["probabilities"]:
        return cross_entropy, loss.keywords["probabilities"]
    return loss, None


def _one_value(result: Value | float) -> Value:
    if not isinstance(result, Value) and not is_number(result):
        raise TypeError(f"A loss must return one Value for one example, but returned {result!r:.60}.")
    return result if isinstance(result, Value) else Value(result)
