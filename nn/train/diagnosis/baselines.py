"""What can be had from the data with no network: by guessing, and by a straight line.

`causes` compares a model with these.
"""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from autograd import Value
from nn.data.labels import OUR_LOSSES
from nn.data.tables import Floats
from nn.losses import binary_cross_entropy, cross_entropy, hinge
from nn.train.diagnosis.units import Sample
from nn.train.model_calls import as_outputs, call
from nn.train.setup import Problem

_MOST_ROWS = 1000


def guessing(problem: Problem, sample: Sample | None = None) -> float:
    """Return the mean loss of the best answer that ignores X, on the sample's rows or else on all.

    A loss of the user's own needs the sample. It is tried on the mean output and on the mean target.
    """
    table = problem.data[1]
    loss = problem.loss
    y = table.numbers if sample is None else table.numbers[sample.rows]
    if loss not in OUR_LOSSES:
        assert sample is not None
        losses = [math.inf]
        for answer in sample.outputs.mean(axis=0), y.mean(axis=0):
            outputs = [Value(number) for number in answer.tolist()]
            with suppress(ArithmeticError, ValueError, TypeError, LookupError):  # It may take no such answer.
                output = outputs[0] if len(outputs) == 1 else outputs
                each = [as_outputs(call(loss, output, table.row(row)))[0].data for row in sample.rows]
                losses.append(sum(each) / len(each))
        return min(losses)
    answer = table.numbers.mean(axis=0)  # The guess is the mean target of all the rows.
    mean = y.mean(axis=0)  # It is scored on these rows, and most losses need only their mean.
    if loss is hinge:
        return float((1 - np.sign(answer) * mean).sum())
    if loss is binary_cross_entropy:
        return _surprise(answer, mean) + _surprise(1 - answer, 1 - mean)
    if loss is cross_entropy and len(mean) == 1:
        answer, mean = (np.bincount(part[:, 0].astype(int)) / len(part) for part in (table.numbers, y))
    if loss is cross_entropy:
        return _surprise(answer, mean)
    return float(((y - answer) ** 2).sum() / (2 * len(y)))


def _surprise(answer: Floats, shares: Floats) -> float:
    return -sum(share * math.log(p) for p, share in zip(answer.tolist(), shares.tolist()) if share > 0)


def left_by_a_line(problem: Problem) -> float | None:
    """Return the share of y's variance that the best linear model leaves, if a curve would do much better.

    It would if neighbouring rows are wrong in the same way, or if the data is a whole truth table.
    """
    count = len(problem.data[0].numbers)
    rows = np.random.default_rng(0).choice(count, min(count, _MOST_ROWS), replace=False)
    X, y = (table.numbers[rows] for table in problem.data)
    X = X[:, np.ptp(X, axis=0) > 0]
    if not X.size or not np.ptp(y, axis=0).any():
        return None
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    directions, sizes, _ = np.linalg.svd(np.column_stack([X, np.ones(len(X))]), full_matrices=False)
    basis = directions[:, sizes > 1e-9 * sizes[0]]  # at right angles, so that any fit is quick
    if y.shape[1] == 1 and (problem.classes or problem.loss is cross_entropy or len(np.unique(y)) == 2):
        y = 1.0 * (y == np.unique(y))  # one-hot rows
        errors = _errors_of_softmax(basis, y)
    elif problem.loss is cross_entropy:
        errors = _errors_of_softmax(basis, y)
    else:
        errors = y - basis @ (basis.T @ y)
    left = float((errors**2).sum() / ((y - y.mean(axis=0)) ** 2).sum())
    if left < 0.05:
        return None
    # A truth table has every combination of two-valued inputs, and one answer for each.
    cases = len(np.unique(X, axis=0))
    is_table = all(len(np.unique(column)) == 2 for column in X.T) and cases == 2 ** X.shape[1]
    if is_table and cases == len(np.unique(np.column_stack([X, y]), axis=0)):
        return left
    # Take from each row's error the mean of its neighbours'. Much goes if it is a pattern, but not if noise.
    lengths = (X**2).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * X @ X.T
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argsort(axis=1)[:, : int(np.clip(len(X) // 20, 2, 8))]
    remaining = ((errors - errors[nearest].mean(axis=1)) ** 2).sum() / (errors**2).sum()
    return left if remaining < 0.75 else None


def _errors_of_softmax(basis: Floats, y: Floats) -> Floats:
    """Fit softmax regression by descent with momentum, and return y − p."""
    logits = np.zeros_like(y)
    step = np.zeros_like(y)
    for _ in range(300):
        p = np.exp(logits - logits.max(axis=1, keepdims=True))
        errors: Floats = y - p / p.sum(axis=1, keepdims=True)
        step = 0.9 * step + 2 * basis @ (basis.T @ errors)
        logits += step
    return errors
