"""Calling a model on one example, and tracing it for the compiler. `fit` and `predict` both start here.

To run "eagerly" is to run on the engine, one Value at a time, as code that cannot be compiled must.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from autograd import Value
from autograd.compiler import CompileError, Dependencies, EagerWarning, faithful_trace
from autograd.derivatives.shapes import flatten
from autograd.support.base import differentiating
from autograd.system.imports import OURS, package_of
from autograd.training.draws import Stream, source
from nn.data.forms import Model
from nn.data.tables import NumberTable
from nn.support.arguments import Example

if TYPE_CHECKING:
    from autograd.compiler import Trace

Returned = TypeVar("Returned")


def call(function: Callable[..., Returned], *rows: Example) -> Returned:
    """Call a model or a loss eagerly. A `jit` inside it runs its own function, as it does when traced."""
    token = differentiating.set(True)
    try:
        return function(*rows)
    finally:
        differentiating.reset(token)


def as_outputs(result: Example) -> list[Value]:
    """Return what a model gave for one example as a list of Values."""
    items, shape = flatten(result, "The model's output")
    if len(shape) > 1 or not items:
        raise ValueError(f"A model must return a Value or a flat list of them, but returned shape {shape}.")
    return [item if isinstance(item, Value) else Value(item) for item in items]


def first_result(model: Model, table: NumberTable) -> tuple[Example, NumberTable]:
    """Run the model on the first row, which shows what kind of model it is and that X suits it.

    Return the table too: a flat X becomes rows of one number, if that is what the model takes.
    """
    if not callable(model) or isinstance(model, type):
        raise TypeError(
            f"The first argument must be a model, such as nn.MLP(2, [4, 1]), but got {model!r:.60}."
        )
    draws = source.get()
    drawn = getattr(draws, "count", 0)
    try:
        return call(model, table.row(0)), table
    except (TypeError, ValueError) as error:
        if table.form == "number":
            if isinstance(draws, Stream):  # The second try gets the same random numbers as the first.
                draws.count = drawn
            as_lists = table._replace(form="list")
            with suppress(TypeError, ValueError, IndexError):
                return call(model, as_lists.row(0)), as_lists
            error.add_note(
                f"X was read as {len(table.numbers)} rows of one number. For a single example, pass [x]."
            )
        elif table.columns:
            error.add_note(f"X has the columns {table.columns!r:.300}.")
        raise


def trace_example(
    function: Callable[..., Example],
    tables: Sequence[NumberTable],
    reads: Dependencies,
    expected: Sequence[Value],
) -> Trace:
    """Trace `function(row, …)` on a row of each table. `expected` is what it gave eagerly on the first."""

    def run(inputs: list[Any]) -> list[Any]:
        cells = iter(inputs)
        rows = []
        for table in tables:
            row = [next(cells) for _ in range(table.numbers.shape[1])]
            if table.whole and type(row[0]) is float:  # The trace is being checked on real numbers.
                row = [int(cell) for cell in row]
            rows.append(table.shape_row(row))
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
            map(cells_of, _rows_to_check(tables, reads.tests_types)),
            in_arrays,
        )
    except CompileError:
        raise
    except Exception as error:  # It ran on plain numbers a moment ago, so the stand-ins are the cause.
        raise CompileError(
            f"The code needs its inputs as plain numbers ({type(error).__name__}: {error})"
        ) from error


def _rows_to_check(tables: Sequence[NumberTable], between: bool) -> Iterator[int]:
    """Yield the rows on which a trace is likeliest to differ from the code, to compare the two there.

    Those hold each column's extremes and zeros, and the rows with the most of them come first.

    With `between`, go on to each column's other numbers: all of a few, as categories are, or a spread.
    """
    found = []
    for numbers in (table.numbers for table in tables):
        zeros = numbers == 0
        found += [zeros.argmax(axis=0), numbers.argmin(axis=0), numbers.argmax(axis=0)]
        found.append([zeros.sum(axis=1).argmax()])
    rows, counts = np.unique(np.concatenate(found), return_counts=True)
    for row in rows[np.argsort(-counts, kind="stable")].tolist():
        if row != 0:  # The trace was made on row 0.
            yield row
    if not between:
        return
    for table in tables:
        for column in table.numbers.T:
            _, firsts = np.unique(column, return_index=True)
            stride = 1 + len(firsts) // 20  # for at most 20 rows of each column
            yield from firsts[1:-1:stride].tolist()


def warn_eager(cause: CompileError) -> None:
    """Say why this will be slow, at the user's own line. Python shows each such warning once."""
    level = 1
    frame = sys._getframe()
    while frame.f_back and package_of(frame.f_globals.get("__name__")) in OURS:
        level = level + 1
        frame = frame.f_back
    warnings.warn(
        f"Running eagerly, which is hundreds of times slower. {cause}", EagerWarning, stacklevel=level
    )
