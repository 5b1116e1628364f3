"""Tracing a model on its first example, or deciding that it has to run eagerly."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from autograd import Value
from autograd.compiler import CompileError, Surroundings
from autograd.support.base import differentiating
from autograd.support.shapes import flatten
from nn.data.tables import Table

Model = Callable[[Any], Any]


class EagerWarning(UserWarning):
    """A model or a loss could not be compiled, so it runs on the engine."""


def call(function: Callable[..., Any], *rows: Any) -> Any:
    """Call a model or a loss eagerly. A `grad` inside it stays in the graph, as it does when traced."""
    token = differentiating.set(True)
    try:
        return function(*rows)
    finally:
        differentiating.reset(token)


def as_outputs(result: Any) -> list[Value]:
    """Return what a model gave for one example as a list of Values."""
    items, shape = flatten(result, "The model's output")
    if len(shape) > 1 or not items:
        raise ValueError(f"A model must return a Value or a flat list of them, but returned shape {shape}.")
    return [item if isinstance(item, Value) else Value(item) for item in items]


def first_result(model: Model, table: Table) -> Any:
    """Run the model on the first row, which shows what kind of model it is and that X suits it."""
    if not callable(model) or isinstance(model, type):
        raise TypeError(
            f"The first argument must be a model, such as nn.MLP(2, [4, 1]), but got {model!r:.60}."
        )
    try:
        return call(model, table.row(0))
    except (TypeError, ValueError) as error:
        if table.form == "number":
            error.add_note(
                f"X was read as {len(table.numbers)} rows of one number. For a single example, pass [x]."
            )
        elif table.columns:
            error.add_note(f"X has the columns {table.columns!r:.300}.")
        raise


def trace_example(
    function: Callable[..., Any],
    tables: Sequence[Table],
    surroundings: Surroundings,
    expected: Sequence[Value],
) -> Any:
    """Trace `function(row, …)` on a row of each table. `expected` is what it gave eagerly on the first."""

    def run(inputs: list[Value]) -> list[Any]:
        cells = iter(inputs)
        rows = [table.shape_row([next(cells) for _ in range(table.numbers.shape[1])]) for table in tables]
        return flatten(function(*rows), "The result")[0]

    samples = [cell for table in tables for cell in table.numbers[0].tolist()]
    return surroundings.trace_example(run, samples, [value.data for value in expected])


def warn_eager(cause: CompileError) -> None:
    """Say why this will be slow, at the user's own line. Python shows each such warning once."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("nn", "autograd"):
        level, frame = level + 1, frame.f_back
    warnings.warn(
        f"Running eagerly, which is hundreds of times slower. {cause}", EagerWarning, stacklevel=level
    )
