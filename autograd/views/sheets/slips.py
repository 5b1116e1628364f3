"""Reading a student's number, and naming the slip that would give it. Sheets and quizzes share this.

A blank's slips are listed ahead of any answer, as (wrong number, cause) pairs, so a page can carry them.

>>> from autograd import Stepper
>>> x = Value(3.0)
>>> y = x * x + x
>>> steps = Stepper(y)
>>> slips = gradient_slips([[step] for step in steps if step.input is x], steps.names)
>>> cause_of(read_number("6,0"), slips)
'A path is forgotten: x also reaches the root through y.'
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from numbers import Real
from operator import attrgetter
from typing import Any, NamedTuple

from autograd import ops
from autograd.engine import Value
from autograd.support.floats import evaluate
from autograd.support.steps import Step
from autograd.views.names.naming import Names
from autograd.views.text.captions import local_formula
from autograd.views.text.notation import TEXT, listed, op_name

Numbers = Callable[[Value], float]  # each node's value: the true one, or the student's own

_DATA: Numbers = attrgetter("data")
_SIGN = "The sign is wrong."
_NOISE = 1e-15  # what floating point leaves of a 0, with either sign

SPELLINGS = str.maketrans("−–—‐‑⁻－⁄÷×·⁰¹²³⁴⁵⁶⁷⁸⁹", "-------//**0123456789")
# What stands around a number without changing it: "~0.076", "$-1.46$", "0.076..." and "0.076 (3 dp)".
_BEFORE = re.compile(r"^(?:[~∼$ ]|approx\w*\.?|about)+")
_AFTER = re.compile(r"(?:[.$ ]|\(?(?:to )?(?<![\d.,])\d ?(?:d\.? ?p|s\.? ?f)\.?\)?)+$")
_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)"
NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?P<whole>\d+) (?=\d+ ?/))?(?P<above>{_DECIMAL})"
    rf"(?:(?: ?e| ?[*x] ?10 ?\^)(?P<power>[-+]?\d+)| ?/ ?(?P<below>[-+]?{_DECIMAL}))?"
)


class Slip(NamedTuple):
    """A wrong answer, and a sentence that says how one comes to it."""

    number: float
    cause: str


def read_number(entry: Any, near: float = 0.0) -> float | None:
    """Return the number that a student wrote, or None for an empty entry. Otherwise raise ValueError.

    A comma is a decimal point, unless it could mark thousands and that is closer to `near`.

    >>> [read_number(entry) for entry in ("0,25", "1/4", "−.5", "1½", "2×10⁻³", " ")]
    [0.25, 0.25, -0.5, 1.5, 0.002, None]
    """
    entry = entry.data if isinstance(entry, Value) else entry
    text = "".join(c for c in str(entry)[:100] if unicodedata.category(c) != "Cf")  # These are invisible.
    if entry is None or entry is ... or text.strip().lower() in ("", "nan", "<na>"):
        return None  # pandas has the last two for an empty cell
    try:
        is_number = isinstance(entry, Real | Decimal) and not isinstance(entry, bool)
        number = float(entry) if is_number else _parse(text, near)
    except (OverflowError, ZeroDivisionError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{entry!r:.40} is not a number.")
    return number


def _parse(text: str, near: float) -> float:
    text = re.sub("[¼-¾⅐-⅞]", lambda half: " " + unicodedata.normalize("NFKC", half[0]), text)
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text).translate(SPELLINGS)
    text = unicodedata.normalize("NFKC", text)  # This makes full-width digits plain, and … three dots.
    text = " ".join(re.split("[=≈]", text)[-1].lower().split())  # A name or some working may come first.
    text = _AFTER.sub("", _BEFORE.sub("", text))
    text = re.sub(r"^\((-.*)\)$", r"\1", text)  # A key writes (−2). To an accountant, (2) is that too.
    readings = [text]
    if re.fullmatch(r"[-+]?[1-9]\d*(,\d{3})+(\.\d*)?", text):
        readings.append(text.replace(",", ""))
    numbers = []
    for found in filter(None, map(NUMBER.fullmatch, (reading.replace(",", ".") for reading in readings))):
        size = float(f"{found['above']}e{found['power'] or 0}") / float(found["below"] or 1)
        numbers.append((float(found["whole"] or 0) + size) * (-1 if found["sign"] == "-" else 1))
    return min(numbers, key=lambda number: abs(number - near), default=math.nan)


def rule_for_script() -> dict[str, object]:
    """Return the patterns and constants with which a quiz's script reads and judges a number."""
    return {
        "spellings": {chr(written): chr(plain) for written, plain in SPELLINGS.items()},
        "before": _BEFORE.pattern,
        "after": _AFTER.pattern,
        "number": NUMBER.pattern.replace("(?P<", "(?<"),
        "noise": _NOISE,
    }


def tolerance(right: float) -> float:
    """Return how far rounding to three decimal places, or to three significant figures, can move a number."""
    place = math.floor(math.log10(abs(right))) - 2 if 1 <= abs(right) < math.inf else -3
    return 0.500001 * 10.0**place


def agrees(given: float, right: float, slack: float = 0.0) -> bool:
    """Say whether `given` could be `right`, rounded, allowing `slack` for rounding on the way.

    This is the whole rule for one number. No rounding changes a sign, however small the number.

    >>> agrees(0.123, 0.1234), agrees(12.3, 12.34), agrees(0.12, 0.1234), agrees(-0.0002, 0.0002)
    (True, True, False, False)
    """
    if given * right < 0 and abs(right) > _NOISE:
        return False
    return abs(given - right) <= tolerance(right) + slack


def cause_of(given: float, slips: Iterable[Slip], slack: float = 0.0) -> str:
    """Return the cause of the slip that agrees with this number, or "" unless just one does."""
    near = [slip for slip in slips if agrees(given, slip.number, slack)]
    exact = [slip for slip in near if agrees(given, slip.number)]
    causes = {slip.cause for slip in exact or near}
    return causes.pop() if len(causes) == 1 else ""


def distinct(right: float, slips: Iterable[Slip]) -> list[Slip]:
    """Return one slip for each wrong number. Where two give one number, its cause offers both."""
    causes: dict[float, dict[str, None]] = {}
    for number, cause in slips:
        if math.isfinite(number) and not agrees(number, right):
            causes.setdefault(float(f"{number:.10g}"), {})[cause] = None
    return [
        Slip(number, " Or ".join([first, *(cause[0].lower() + cause[1:] for cause in others[:2])]))
        for number, (first, *others) in causes.items()
    ]


def operand_numbers(node: Value, value: Numbers = _DATA) -> list[float]:
    """Return the number in each of a node's operands."""
    return [value(x) if isinstance(x, Value) else x for x in node.operands]


def value_slips(node: Value, right: float, names: Names, value: Numbers = _DATA) -> list[Slip]:
    """Return the slips in working out a node's value."""
    numbers = operand_numbers(node, value)
    slips = [Slip(-right, _SIGN)]
    if node.op is ops.dot:
        slips.append(Slip(right - numbers[-1], "The bias is left out."))
    elif node.op is ops.squared_error:
        slips.append(Slip(2 * right, "The ½ in front of the square is left out."))
    elif len(numbers) == 1 and node.op is not ops.negative:
        slips.append(
            Slip(numbers[0], f"That is {names[node.inputs[0]]}, before {op_name(node.op)} is applied.")
        )
    if node.op is ops.sigmoid:
        slips.append(Slip(1 - right, "That is σ(−z). The exponent in σ(z) = 1/(1 + exp(−z)) is negative."))
    if node.op in (ops.log, ops.bce, ops.bce_of_logit, ops.cross_entropy):
        slips.append(
            Slip(right / math.log(10), "That uses the logarithm to base 10. Use the natural one, ln.")
        )
    return distinct(right, slips)


def rounding_slips(right: float) -> list[Slip]:
    """Return the right number with too few digits."""
    short = (round(right, places) for places in range(2, -3, -1))
    close = "It is close: keep three decimal places or three significant figures."
    return distinct(right, [Slip(x, close) for x in short if x and abs(x - right) <= 10 * tolerance(right)])


def local_slips(step: Step, names: Names, value: Numbers = _DATA) -> list[Slip]:
    """Return the slips in working out one edge's local derivative."""
    return distinct(step.local, [Slip(-step.local, _SIGN), *_wrong_locals(step, names, value)])


def gradient_slips(paths: Sequence[Sequence[Step]], names: Names, value: Numbers = _DATA) -> list[Slip]:
    """Return the slips in working out a gradient, which is a sum over `paths`.

    A path is the steps from a node whose gradient is known down to this one. Often it is a single step.
    """
    terms = [product(path) for path in paths]
    right = sum(terms)
    slips = [Slip(-right, _SIGN)]
    bare = [_from(path[0].node, path) for path in paths]
    uppers = listed(list(dict.fromkeys(names[path[0].node] for path in paths)), 3)
    missing = "The upstream factor is missing: multiply by the gradient at {}."
    slips.append(Slip(sum(map(product, bare)), missing.format(uppers)))
    for node in dict.fromkeys(step.node for path in paths for step in path):
        shortened = dict.fromkeys(_from(node, path) for path in paths)
        slips.append(Slip(sum(map(product, shortened)), missing.format(names[node])))
    if len(paths) > 1:
        forgotten = f"A path is forgotten: {names[paths[0][-1].input]} also reaches the root through {{}}."
        # What tells the paths apart is the last node that they do not all share.
        shared = set.intersection(*({step.node for step in path} for path in paths))
        ways = [names[next((s.node for s in p[::-1] if s.node not in shared), p[-1].node)] for p in paths]
        for k, term in enumerate(terms):
            others = list(dict.fromkeys(ways[:k] + ways[k + 1 :]))
            slips += [
                Slip(right - term, forgotten.format(ways[k])),
                Slip(term, forgotten.format(listed(others, 3))),
                Slip(right - 2 * term, f"The sign is wrong on the path through {ways[k]}."),
            ]
    for step in dict.fromkeys(step for path in paths for step in path):
        left_out = f"The factor {TEXT.local(names, step.node, step.input)} is left out."
        if step.node.op.blocks(step.local):
            left_out = f"The {op_name(step.node.op)} at {names[step.node]} lets no gradient through here."
        for local, cause in [*_wrong_locals(step, names, value), Slip(1.0, left_out)]:
            wrong = step._replace(local=local)
            number = sum(product([wrong if other is step else other for other in path]) for path in paths)
            slips.append(Slip(number, cause))
    return distinct(right, slips)


def product(path: Sequence[Step]) -> float:
    """Return what one path adds to a gradient: the upstream gradient times each local derivative."""
    if any(step.node.op.blocks(step.local) for step in path):
        return 0.0
    return math.prod((step.local for step in path), start=path[0].upstream)


def _from(node: Value, path: Sequence[Step]) -> tuple[Step, ...]:
    """Return a path as if it began at this node with a gradient of 1, or else whole."""
    for k, step in enumerate(path):
        if step.node is node:
            return step._replace(upstream=1.0), *path[k + 1 :]
    return tuple(path)


def _wrong_locals(step: Step, names: Names, value: Numbers) -> Iterator[Slip]:
    """Yield what students put in place of a local derivative. They misread the op's row, so we do too."""
    node = step.node
    input = step.input
    op = step.node.op
    operands = node.operands
    numbers = operand_numbers(node, value)
    place = next(i for i, x in enumerate(operands) if x is input)
    factor = TEXT.local(names, node, input)
    n = len(operands) // 2
    if op in (ops.multiply, ops.dot) and place < 2 * n:
        wrong = f"The wrong input of a product is used: {factor} is the number that multiplies {names[input]}"
        yield Slip(value(input), f"{wrong}, not {names[input]} itself.")
        for number in numbers[n : 2 * n] if place < n else numbers[:n]:
            yield Slip(number, f"{wrong}, not the one in another term.")
    elif len(operands) == 1 and op is not ops.negative:
        formula = local_formula(node, 0, names).replace(" · (", "(").replace(" − ", "−")
        slope = formula or f"the slope of {op_name(op)}"
        yield Slip(value(node), f"That uses {names[node]} itself, where {factor} is {slope}.")
        other = {ops.sigmoid: ops.tanh, ops.tanh: ops.sigmoid}.get(op)
        if other:
            mixed = evaluate(other.partials[0], numbers[0], value(node))
            yield Slip(mixed, f"That is the slope of {op_name(other)}, and {names[node]} uses {op_name(op)}.")
        if op in (ops.sigmoid, ops.tanh, ops.exp):  # Their slopes are written with their outputs.
            swapped = evaluate(op.partials[0], numbers[0], numbers[0])
            yield Slip(swapped, f"That puts the input {names[input]} into {slope}, which takes the output.")
