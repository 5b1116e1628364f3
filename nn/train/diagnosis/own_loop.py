"""Measuring a training loop that the user wrote: did its losses fall, and could descent lower them?

`causes` puts the results into words. `nn.plots` reads a list of losses in the same way.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from autograd import Value
from autograd.graphs import bulk
from autograd.graphs.traversal import leaves_and_nodes, own_pass
from autograd.support.floats import is_number
from nn.data.tables import Floats
from nn.train.diagnosis.units import left_as_it_was
from nn.train.model_calls import as_outputs, call
from nn.train.setup import Problem

#: Trial descent ends after this many attempts at a step, or when the loss is this share of its start.
_MOST_ATTEMPTS = 30
CLEARLY_LOWER = 0.8


class Descent(NamedTuple):
    """How many steps were taken, and the mean loss before and after them."""

    steps: int
    before: float
    after: float


def read_losses(given: object) -> list[float]:
    """Return the numbers in a list or an array of losses, each of which is a number or a Value."""
    if not isinstance(given, Iterable) or isinstance(given, str | Mapping) or is_number(given):
        raise TypeError(f"history must be what fit returned, or a list of losses, but got {given!r:.60}.")
    losses = []
    for loss in given:
        if isinstance(loss, Value):
            losses.append(loss.data)
        elif is_number(loss):
            losses.append(float(loss))
        else:
            raise TypeError(f"Each loss must be one number or Value, but one is {loss!r:.60}.")
    if not losses:
        raise ValueError("The list of losses is empty. Append to it in your loop: losses.append(loss.data).")
    return losses


def first_and_last(losses: list[float]) -> tuple[float, float]:
    """Return the mean of the first tenth of the losses, and that of the last tenth."""
    count = _tenth(losses)
    return sum(losses[:count]) / count, sum(losses[-count:]) / count


def fell(losses: list[float]) -> bool:
    """Say whether the losses fell by enough to matter, and by more than the noise of batches explains."""
    first, last = first_and_last(losses)
    least_share = min(0.01, 0.0001 * len(losses))  # 1%, or less for a loop of under 100 steps
    return first - last > max(least_share * abs(first), _noise(losses))


def is_noisy(losses: list[float]) -> bool:
    """Say whether noise could hide a fall of 5%."""
    first, _ = first_and_last(losses)
    return _noise(losses) > 0.05 * abs(first)


def _noise(losses: list[float]) -> float:
    """Return three standard errors of the difference between the first tenth's mean and the last's."""
    # Noise moves a loss up as often as down, so the rises measure it without counting the fall itself.
    rises = np.diff(losses).clip(0)
    return 3 * math.sqrt(2 * np.mean(rises**2) / _tenth(losses))


def rose(losses: list[float]) -> bool:
    """Say whether the losses ended over 10% above where they began, or stopped being finite."""
    if not math.isfinite(losses[-1]):
        return True
    first, last = first_and_last(losses)
    return last - first > 0.1 * abs(first) and fell(losses[::-1])


def _tenth(losses: list[float]) -> int:
    return math.ceil(len(losses) / 10)


def try_descent(problem: Problem, rows: list[int]) -> Descent:
    """Descend on these rows from a copy of the weights. The model gets its own numbers back afterwards."""
    parameters = problem.optimizer.parameters
    original = bulk.read(parameters)
    try:
        weights = np.array(original)
        before, gradient = _loss_and_gradient(problem, rows, weights)
        loss = before
        steps = 0
        length = 0.1  # It adapts, so that the result does not hang on a lucky rate.
        for _ in range(_MOST_ATTEMPTS):
            if not gradient.any() or loss < CLEARLY_LOWER * before:
                break
            moved = weights - length * gradient / np.linalg.norm(gradient)
            new_loss, new_gradient = _loss_and_gradient(problem, rows, moved)
            if new_loss < loss:
                weights = moved
                loss = new_loss
                gradient = new_gradient
                steps += 1
                length *= 1.5
            else:
                length /= 2
        return Descent(steps, before, loss)
    finally:
        bulk.write(parameters, original)


def _loss_and_gradient(problem: Problem, rows: list[int], weights: Floats) -> tuple[float, Floats]:
    """Return the mean loss and its gradient at these weights. No `.grad` changes."""
    X, y = problem.data
    parameters = problem.optimizer.parameters
    bulk.write(parameters, weights.tolist())
    total = 0.0
    gradient = np.zeros(len(parameters))
    with left_as_it_was(problem.model):
        for row in rows:
            try:
                (loss,) = as_outputs(call(problem.example_loss, X.row(row), y.row(row)))
            except (ArithmeticError, ValueError):  # The step left the domain of a log or a root.
                return math.inf, gradient
            leaves, nodes = leaves_and_nodes(loss)
            with own_pass(loss, [*leaves, *parameters], nodes):
                gradient += [p.grad for p in parameters]
            total += loss.data
    return total / len(rows), gradient / len(rows)
