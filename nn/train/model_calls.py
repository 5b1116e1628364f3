"""Tracing a model on its first example, or deciding that it has to run eagerly."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from autograd import Value, topological_order, total
from autograd.compiler.reachable import Surroundings
from autograd.compiler.tracing import CompileError, Trace, trace
from autograd.support.base import differentiating
from autograd.support.bulk import now
from autograd.support.floats import number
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
) -> Trace:
    """Trace `function(row, …)` on a row of each table. `expected` is what it gave eagerly on the first."""

    def run(inputs: list[Value]) -> list[Any]:
        cells = iter(inputs)
        rows = [table.shape_row([next(cells) for _ in range(table.numbers.shape[1])]) for table in tables]
        return flatten(function(*rows), "The result")[0]

    samples = [cell for table in tables for cell in table.numbers[0].tolist()]
    since, contents = now(), surroundings.contents()
    try:
        traced = trace(run, samples, surroundings)
        if surroundings.hold_values_made(since):  # That is fine, unless the next call uses them.
            if _uses_nodes_of(traced, Trace(run, samples)):
                raise CompileError("The code keeps a number from one example for the next.")
            surroundings.forget_values_made(since, contents)
        if len(traced.outputs) != len(expected) or not all(map(_agree, traced.outputs, expected)):
            raise CompileError("The code gave two different answers for one example, so it may be random.")
    except Exception as error:
        surroundings.forget_values_made(since, surroundings.at_first)
        if isinstance(error, CompileError):
            raise
        # It ran on plain numbers a moment ago, so the stand-ins are the cause.
        raise CompileError(
            f"The code needs its inputs as plain numbers ({type(error).__name__}: {error})"
        ) from error
    return traced


def _uses_nodes_of(earlier: Trace, later: Trace) -> bool:
    order = topological_order(total([Value(0.0), *later.outputs]), later.since)
    return any(earlier.since < node.age < later.since for node in order)


def _agree(traced: Any, eager: Value) -> bool:
    a, b = traced._data if isinstance(traced, Value) else number(traced), eager._data
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9) or (a != a and b != b)


def warn_eager(cause: CompileError) -> None:
    """Say why this will be slow, at the user's own line. Python shows each such warning once."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "nn":
        level, frame = level + 1, frame.f_back
    warnings.warn(
        f"Running eagerly, which is hundreds of times slower. {cause}", EagerWarning, stacklevel=level
    )
