"""Tracing a model on its first example, or deciding that it has to run eagerly."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from autograd import Value
from autograd.compiler import CompileError, Dependencies, EagerWarning, faithful_trace
from autograd.derivatives.shapes import flatten
from autograd.support.base import differentiating
from autograd.system.imports import OURS, package_of
from autograd.training.draws import Stream, source
from nn.data.tables import NumberTable

Model = Callable[[Any], Any]


def call(function: Callable[..., Any], *rows: Any) -> Any:
    """Call a model or a loss eagerly. A `jit` inside it runs its own function, as it does when traced."""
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


def first_result(model: Model, table: NumberTable) -> tuple[Any, NumberTable]:
    """Run the model on the first row, which shows what kind of model it is and that X suits it.

    Return the table too: a flat X becomes rows of one number, if that is what the model takes.
    """
    if not callable(model) or isinstance(model, type):
        raise TypeError(
            f"The first argument must be a model, such as nn.MLP(2, [4, 1]), but got {model!r:.60}."
        )
    drawn = getattr(source.get(), "count", 0)
    try:
        return call(model, table.row(0)), table
    except (TypeError, ValueError) as error:
        if table.form == "number":
            if isinstance(draws := source.get(), Stream):
                draws.count = drawn
            with suppress(TypeError, ValueError, IndexError):
                return call(model, (rows := table._replace(form="list")).row(0)), rows
            error.add_note(
                f"X was read as {len(table.numbers)} rows of one number. For a single example, pass [x]."
            )
        elif table.columns:
            error.add_note(f"X has the columns {table.columns!r:.300}.")
        raise


def trace_example(
    function: Callable[..., Any],
    tables: Sequence[NumberTable],
    reads: Dependencies,
    expected: Sequence[Value],
) -> Any:
    """Trace `function(row, …)` on a row of each table. `expected` is what it gave eagerly on the first."""

    def run(inputs: list[Any]) -> list[Any]:
        cells, rows = iter(inputs), []
        for table in tables:
            row = [next(cells) for _ in range(table.numbers.shape[1])]
            rows.append(table.shape_row([*map(int, row)] if table.whole and type(row[0]) is float else row))
        return flatten(call(function, *rows), "The result")[0]

    def cells_of(i: int) -> list[float]:
        return [cell for table in tables for cell in table.numbers[i].tolist()]

    in_arrays = any(table.form == "array" for table in tables)
    try:
        return faithful_trace(
            reads,
            run,
            cells_of(0),
            expected,
            map(cells_of, _telling_rows(tables, reads.tests_types)),
            in_arrays,
        )
    except CompileError:
        raise
    except Exception as error:  # It ran on plain numbers a moment ago, so the stand-ins are the cause.
        raise CompileError(
            f"The code needs its inputs as plain numbers ({type(error).__name__}: {error})"
        ) from error


def _telling_rows(tables: Sequence[NumberTable], between: bool) -> Iterator[int]:
    """Yield the rows that hold each column's extremes and zeros, those with the most of them first.

    With `between`, go on to each column's other numbers: all of a few, as categories are, or a spread.
    """
    found = []
    for numbers in (table.numbers for table in tables):
        zeros = numbers == 0
        found += [zeros.argmax(axis=0), numbers.argmin(axis=0), numbers.argmax(axis=0)]
        found.append([zeros.sum(axis=1).argmax()])
    rows, counts = np.unique(np.concatenate(found), return_counts=True)
    yield from filter(None, rows[np.argsort(-counts, kind="stable")].tolist())
    for column in (column for table in tables if between for column in table.numbers.T):
        firsts = np.unique(column, return_index=True)[1]
        yield from firsts[1 : -1 : 1 + len(firsts) // 20].tolist()


def warn_eager(cause: CompileError) -> None:
    """Say why this will be slow, at the user's own line. Python shows each such warning once."""
    level, frame = 1, sys._getframe()
    while frame.f_back and package_of(frame.f_globals.get("__name__")) in OURS:
        level, frame = level + 1, frame.f_back
    warnings.warn(
        f"Running eagerly, which is hundreds of times slower. {cause}", EagerWarning, stacklevel=level
    )
