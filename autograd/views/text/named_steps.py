"""A formula in named steps, as the shell and the site take it. parsing.py reads each step.

A step is computed once, however often it is used, and its node has its name.

>>> w = Value(3.0)
>>> root = named_root("z = 2w; E = z*z", {"w": w})
>>> root.label, root.data
('E', 36.0)
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from autograd import ops
from autograd.engine import Value
from autograd.views.text.parsing import NAME, Mistake, as_typed, check_length, names_in_formula, parse

# The y = or f(x) = before a step.
_HEAD = re.compile(rf"\s*(?P<name>{NAME})\s*(?P<arguments>\([\w\s,]*\)\s*)?=\s*")
_OPERATORS = tuple("+-−–*×·⋅∙∗/÷^<>≤≥=,")


class FormulaStep(NamedTuple):
    """One step of a formula, such as z = 2w. A column counts from the start of the whole formula."""

    name: str  # "" if it has none
    name_column: int
    body: str
    body_column: int
    has_arguments: bool  # as f(x) = … has


def named_root(formula: str, variables: Mapping[str, Value]) -> Value:
    """Return the node of the last step, which is called f unless it begins with a name and =."""
    steps = steps_of(formula)
    if len(steps) > 1:
        _check_names(formula, steps, variables)
    known = dict(variables)
    for step in steps:
        node = _node(formula, step, known)
        name = step.name or "f"
        node.label = "out" if name in known else name  # In f = f + 1, the variable keeps the name f.
        known[name] = node
    return node


def steps_of(formula: str) -> list[FormulaStep]:
    """Return the steps, of which there is at least one.

    >>> [(step.name, step.body) for step in steps_of("z = 2x\\n  + 1; z^2")]
    [('z', '2x\\n  + 1'), ('', 'z^2')]
    """
    check_length(_step(formula, 0, len(formula)).body)
    steps: list[FormulaStep] = []
    for part in re.finditer(r"[^;\s][^;]*", formula):
        start = part.start()
        for line_break in _line_breaks(formula, part.start(), part.end()):
            above = _step(formula, start, line_break)
            line = formula[line_break : part.end()].lstrip().partition("\n")[0]
            if _begins_a_step(line, [*steps, above]):
                steps.append(above)
                start = line_break
        steps.append(_step(formula, start, part.end()))
    return steps or [_step(formula, 0, len(formula))]


def _line_breaks(formula: str, start: int, end: int) -> Iterator[int]:
    """Yield the column at which each line ends, if another line with text follows."""
    for match in re.finditer(r"\n\s*", formula[start:end].rstrip()):
        yield start + match.start()


def _begins_a_step(line: str, earlier: list[FormulaStep]) -> bool:
    """Say whether a line is a step of its own, and not the rest of a long one.

    It is if it has a name. It is also if it uses an earlier step, and no operator or open bracket joins it
    to the line above.
    """
    if _HEAD.match(line):
        return True
    above = earlier[-1].body
    in_brackets = sum(map(above.count, "([{")) > sum(map(above.count, ")]}"))
    if not above or in_brackets or above.endswith(_OPERATORS) or line.startswith(_OPERATORS):
        return False
    defined = {step.name for step in earlier}
    return any(name in defined for name, _ in names_in_formula(line))


def _step(formula: str, start: int, end: int) -> FormulaStep:
    head = _HEAD.match(formula, start, end)
    if head:
        body = formula[head.end() : end].rstrip()
        return FormulaStep(
            as_typed(head["name"]), head.start("name"), body, head.end(), bool(head["arguments"])
        )
    text = formula[start:end].lstrip()
    column = end - len(text)
    return FormulaStep("", column, text.rstrip(), column, False)


def _check_names(formula: str, steps: list[FormulaStep], variables: Mapping[str, Value]) -> None:
    """Raise unless each name has one meaning, which it gets before it is used."""
    defined = set()
    for step in steps:
        cause = ""
        if step.name in defined:
            cause = f"{step.name:.20} is defined twice. Give each step a name of its own."
        elif step.name in variables:
            cause = f"{step.name:.20} is a step, so it cannot be given a number too."
        elif step is not steps[-1] and not step.name:
            cause = "Each step but the last needs a name, as in z = w*x + b."
        elif step is not steps[-1] and step.has_arguments:
            cause = f"A step is a number, and not a function. Write {step.name:.20} = without the brackets."
        if cause:
            raise Mistake.at(formula, step.name_column, step.name or step.body, cause)
        defined.add(step.name)

    to_come = set(defined)
    for step in steps:
        for name, column in names_in_formula(step.body):
            if name in to_come:
                cause = f"{name:.20} is used before it is defined. A step can use only the steps before it."
                raise Mistake.at(formula, step.body_column + column, name, cause)
        to_come.remove(step.name)


def _node(formula: str, step: FormulaStep, known: Mapping[str, Value]) -> Value:
    """Return a new node for the step, so that naming it renames no other."""
    try:
        result = parse(step.body, known)
    except Mistake as mistake:
        raise Mistake.at(formula, step.body_column + mistake.column, mistake.token, mistake.cause) from None
    if not isinstance(result, Value):
        return Value(result)
    if any(result is node for node in known.values()):
        return ops.identity(result)
    return result
