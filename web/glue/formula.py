"""The Formula tab: a formula's value, gradients, stepper and chain rule, and the next step of descent.

The text is only ever parsed, by the same parser as at the shell. page/formula.js shows the reply.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from autograd import Stepper, Value, explain
from autograd.views.text.named_steps import named_root, steps_of
from autograd.views.text.notation import TEXT, Text, figure, listed
from autograd.views.text.parsing import CONSTANTS, FUNCTIONS, NAME, Mistake, as_typed, names_in_formula, parse
from glue.messages import Reply, Request, Variable

# A name and then a bracket. Pasted maths may have a zero-width space or an invisible operator between them.
_CALL = re.compile(rf"(?:{NAME})[\s\u200b\u2061\u2062]*[(\[{{]")

# The parser's advice is for the shell.
_ADVICE = {
    " Give the values after the formula, as in x=2.": "",
    "--help lists them.": "They are listed under “What can I write?”.",
}


def answer(request: Request) -> Reply:
    text = request["text"]
    given = {as_typed(name): number for name, number in request["numbers"]}
    if not text.strip():
        return {"error": "Type a formula, such as x^3 * y."}
    try:
        typed = {name: given.get(name, "1") for name in _variables_of(text, given)}
        numbers = {name: _number(number) for name, number in typed.items()}
        variables = {name: Value(1.0 if x is None else x, name) for name, x in numbers.items()}
        root = named_root(text, variables)
    except Mistake as mistake:
        start = mistake.column
        end = start + len(mistake.token)
        cause = mistake.cause
        for shell, here in _ADVICE.items():
            cause = cause.replace(shell, here)
        return {"error": cause, "mark": (text[:start], text[start:end], text[end:])}
    except ValueError as error:
        return {"error": str(error)}

    rows: list[Variable] = [{"name": name, "typed": typed[name], "number": x} for name, x in numbers.items()]
    unreadable = [name for name, x in numbers.items() if x is None]
    if unreadable:
        return {"variables": rows, "error": f"{unreadable[0]} must be a number such as 2, −0.5 or pi/4."}

    try:
        steps = Stepper(root, quiz=request["quiz"])
    except ValueError as error:  # It is too large or too small for a quiz.
        return {"variables": rows, "error": str(error)}
    reply: Reply = {"root": root.label, "value": figure(root.data, 6), "variables": rows, "page": steps.html}
    reply["loss"] = json.dumps(root.data)  # as text, because JSON has no number for NaN or ∞
    reply["unused"] = [_why_unused(name, text) for name in given if name not in variables]
    steps.run()
    grads = {name: steps.grad(x) if x in steps.names else 0.0 for name, x in variables.items()}
    for row in rows:
        row["grad"] = figure(grads[row["name"]])
        row["rounded"] = figure(variables[row["name"]].data)
    if variables:
        wrt = as_typed(request["wrt"])
        if wrt not in variables:
            wrt = next(iter(variables))
        reply["wrt"] = wrt
        reply["chain"] = explain(root, variables[wrt])._write(_CELLS)
    fixed = set(map(as_typed, request["fixed"]))
    free = {name: (x.data, grads[name]) for name, x in variables.items() if name not in fixed}
    reply.update(_descent(free, _number(request["rate"])))
    return reply


def _why_unused(name: str, text: str) -> str:
    if name in _step_names(text):
        return f"{name} is a step, so it cannot be given a number too. The link's number is left out."
    return f"The formula has no variable “{name:.60}”, so the link's number for it is left out."


def _variables_of(text: str, given: Mapping[str, str]) -> list[str]:
    """Return the variables in order of appearance."""
    step_names = _step_names(text)
    variables = []
    for step in steps_of(text):
        for name, column in names_in_formula(step.body):
            if name not in step_names and _is_variable(name, bool(_CALL.match(step.body, column)), given):
                variables.append(name)
    return list(dict.fromkeys(variables))


def _is_variable(name: str, before_bracket: bool, given: Mapping[str, str]) -> bool:
    """Tell a variable from a function or a constant. A name that was given a number is a variable."""
    if name in FUNCTIONS:
        return name in given and not before_bracket
    if name in given:
        return True
    # a(1 − a) is a product, but sigmod(x) is meant as a function.
    is_word = not re.fullmatch(r".\d*", name)
    return name not in CONSTANTS and not (before_bracket and is_word)


def _step_names(text: str) -> list[str]:
    """Return the names that cannot be variables. A lone step's name can, as in y = 2y."""
    steps = steps_of(text)
    return [step.name for step in steps] if len(steps) > 1 else []


def _number(text: str) -> float | None:
    try:
        number = float(parse(text, {}))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _descent(free: Mapping[str, tuple[float, float]], rate: float | None) -> Reply:
    """Return where one step would take these variables, each given as its number and gradient, or why not."""
    if rate is None or rate <= 0:
        return {"stuck": "The learning rate must be a number above 0, such as 0.1."}
    if not free:
        return {"stuck": "No variable is set to learn."}
    after = {}
    for name, (x, grad) in free.items():
        typed = f"{x - rate * grad:.12g}"  # Twelve figures keep 0.1 + 0.2 from showing its rounding.
        if typed != f"{x:.12g}":
            after[name] = typed
    lost = [name for name, typed in after.items() if not math.isfinite(float(typed))]
    if lost:
        return {"stuck": f"A step would leave no finite number in {listed(lost, 3)}."}
    if not after:
        return {"stuck": "A step would change nothing: the gradients are 0, or too small to count."}
    fall = rate * sum(grad * grad for _, grad in free.values())  # if the slopes held for the whole step
    return {"descent": list(after.items()), "expectedFall": json.dumps(fall)}


class _Cells(Text):
    """Leaves an explanation as paragraphs of words and of cells, for the page to wrap at its own width."""

    def columns(self, *rows: Sequence[str]) -> Any:
        return list(zip(*rows))

    def page(self, paragraphs: Sequence[Sequence[Any]]) -> Any:
        # A paragraph's parts are either all lines of words, or all cells.
        return [" ".join(parts) if isinstance(parts[0], str) else parts for parts in paragraphs if parts]


_CELLS = _Cells(TEXT.times)
