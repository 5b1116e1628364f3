"""What a sheet and its key say, as the blocks of `document.py`. The formulas come from `working.py`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from autograd import ops
from autograd.views.sheets.document import Block, Grid, Heading, Paragraph, Solution
from autograd.views.sheets.exercise import Blank, Exercise
from autograd.views.sheets.working import Working
from autograd.views.text.expressions import exact_figure, has_condition, in_numbers, in_symbols
from autograd.views.text.runs import Line, maths, words

_PARTS = {"value": "Forward pass", "grad": "Backward pass", "update": "Update"}
_DEFINITIONS = {
    ops.sigmoid: "σ(z) = 1/(1 + exp(−z))",
    ops.relu: "relu(z) = max(0, z)",
    ops.softplus: "softplus(z) = ln(1 + exp(z))",
    ops.silu: "silu(z) = z/(1 + exp(−z))",
}
_ROOM = 114  # letters across a page
_BLANK_WIDTH = 15  # letters that a blank takes after its question
_GAP = 3  # letters between two items that have no blank
_SCRIPT_WIDTH = 0.7  # of a subscript's letter, where an ordinary one is 1


def questions(exercise: Exercise) -> Iterator[Block]:
    """Yield what stands under the picture on a sheet."""
    working = Working(exercise)
    yield from _given(working)
    yield from _definitions(working)
    for title, kind, blanks in _parts(exercise.blanks):
        yield Heading(f"{title} ({_marks(sum(blank.marks for blank in blanks))})")
        yield Paragraph(_task(exercise, kind))
        grid = _grid([_question(working, blank) for blank in blanks], [blank.name for blank in blanks])
        if _is_weighted(exercise):  # The marks take more room than the count of their letters allows for.
            grid.columns = max(1, grid.columns - 1)
        yield grid


def _question(working: Working, blank: Blank) -> str:
    question = _equation(working, blank) if blank.kind == "value" else blank.name
    if _is_weighted(working.exercise):
        question = f"[{_marks(blank.marks)}] {question}"
    return f"{question} ="


def _equation(working: Working, blank: Blank) -> str:
    return f"{blank.name} = {in_symbols(working.formula(blank))}"


def _definitions(working: Working) -> Iterator[Block]:
    """Yield the formulas of the values that are not asked for, which the student needs all the same."""
    exercise = working.exercise
    asked = {blank.name for blank in exercise.blanks}
    unasked = [step for step in exercise.steps if step.kind == "value" and step.name not in asked]
    if unasked:
        yield _grid([_equation(working, step) for step in unasked], blanks=[])
    if not any(blank.kind == "value" for blank in exercise.blanks) and _activations(exercise):
        yield Paragraph(_activations(exercise))


def _activations(exercise: Exercise) -> Line:
    used = {node.op for node in exercise.record.order}
    definitions = [formula for op, formula in _DEFINITIONS.items() if op in used]
    return [*words(" Here "), *maths(", ".join(definitions) + ".")] if definitions else []


def _is_weighted(exercise: Exercise) -> bool:
    return any(blank.marks != 1 for blank in exercise.blanks)


def _marks(marks: float) -> str:
    return "1 mark" if marks == 1 else f"{marks:g} marks"


def solutions(exercise: Exercise) -> Iterator[Block]:
    """Yield what stands under the picture on a key."""
    working = Working(exercise)
    yield from _given(working)
    for title, _, blanks in _parts(exercise.steps):
        lines = [worked(working, blank) for blank in blanks]
        yield Heading(title)
        yield Solution([(maths(name), maths(how), maths(sum), maths(x)) for name, how, sum, x in lines])
        if any(has_condition(working.formula(blank)) for blank in blanks):
            yield Paragraph(words("A condition in square brackets counts as 1 if it holds, and as 0 if not."))


def worked(working: Working, blank: Blank) -> tuple[str, str, str, str]:
    """Return a blank's name, formula, numbers and result. What would only repeat the result is empty."""
    formula = working.formula(blank)
    result = exact_figure(blank.answer)
    symbols = in_symbols(formula)
    numbers = in_numbers(formula)
    return (
        blank.name,
        "" if symbols in (blank.name, result) else symbols,
        "" if numbers in (symbols, result) else numbers,
        result,
    )


def introduction(exercise: Exercise) -> Paragraph:
    """Return the instructions at the top of a sheet."""
    worth = "the marks shown" if _is_weighted(exercise) else "one mark"
    return Paragraph(
        words(
            f"Work through this {'network' if exercise.units else 'graph'} by hand, forwards and then "
            "backwards. Give three decimal places or three significant figures. Each blank is worth "
            f"{worth}. What follows rightly from your own earlier numbers is credited, except from a "
            "gradient that is wrongly given as 0."
        )
    )


def _parts(blanks: Sequence[Blank]) -> Iterator[tuple[str, str, list[Blank]]]:
    """Yield the title, the kind and the blanks of each numbered part of a sheet."""
    kinds = dict.fromkeys(blank.kind for blank in blanks)
    for number, kind in enumerate(kinds, 1):
        yield f"{number}. {_PARTS[kind]}", kind, [blank for blank in blanks if blank.kind == kind]


def _given(working: Working) -> Iterator[Block]:
    given = list(working.given().items())
    if working.exercise.lr:
        given.append((working.record.symbols.letter("rate"), working.exercise.lr))
    yield Heading("Given")
    yield _grid([f"{name} = {exact_figure(number)}" for name, number in given], blanks=[])


def _task(exercise: Exercise, kind: str) -> Line:
    root = exercise.names[exercise.record.root]
    w, z, delta, rate = map(exercise.record.symbols.letter, ("w", "z", "delta", "rate"))
    if kind == "value":
        return words("Find each value.") + _activations(exercise)
    if kind == "update":
        rule = maths(f"new {w} = {w} − {rate} · ∂{root}/∂{w}.")
        return words("Take one step of gradient descent. For each weight, ") + rule
    line = [*words("Find each gradient of "), *maths(root + ".")]
    if exercise.has_deltas:
        line += words(" A unit’s error signal is ")
        line += maths(f"{delta} = ∂{root}/∂{z}")
        line += words(", at its own ")
        line += maths(f"{z}.")
    relus = [node for node in exercise.record.order if node.op is ops.relu]
    if any(exercise.record.numbers[relu.inputs[0]] == 0 for relu in relus):
        line += words(" Take the slope of relu at 0 to be 0.")
    return line


def _grid(items: Sequence[str], blanks: Sequence[str]) -> Grid:
    """Return the items in as many columns as fit across a page."""
    cells = list(map(maths, items))
    column_width = max(map(_width, cells)) + (_BLANK_WIDTH if blanks else _GAP)
    most_columns = 3 if blanks else 6
    columns = min(int(_ROOM / column_width), most_columns)
    return Grid(cells, max(1, columns), blanks)


def _width(line: Line) -> float:
    """Return a line's width in letters. A superscript stands above a subscript, so only the longer counts."""
    return sum(len(text) + max(len(low), len(high)) * _SCRIPT_WIDTH for text, _, low, high in line)
