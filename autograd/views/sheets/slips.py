"""Judging a student's number, and naming the slip that would give it. Sheets and quizzes share this.

A blank's slips are listed ahead of any answer, as (wrong number, cause) pairs, so a page can carry them.

>>> from autograd import Stepper
>>> x = Value(3.0)
>>> y = x * x + x
>>> steps = Stepper(y)
>>> slips = gradient_slips([[step] for step in steps if step.input is x], steps.names)
>>> cause_of(6.0, slips)
'A path is forgotten: x also reaches the root through y.'
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from autograd import ops
from autograd.engine import Value
from autograd.support.floats import evaluate
from autograd.support.steps import Step
from autograd.views.names.naming import Names
from autograd.views.text.captions import local_formula
from autograd.views.text.notation import TEXT, listed, op_name

ValueLookup = Callable[[Value], float]  # each node's value: the true one, or the student's own

NOISE = 1e-15  # what floating point leaves of a 0, with either sign

_DATA: ValueLookup = attrgetter("data")
_SIGN = "The sign is wrong."


class Slip(NamedTuple):
    """A wrong answer, and a sentence that says how one comes to it."""

    number: float
    cause: str


def tolerance(right: float) -> float:
    """Return how far rounding to three decimal places, or to three significant figures, can move a number."""
    last_place = -3  # as a power of ten
    if 1 <= abs(right) < math.inf:
        last_place = math.floor(math.log10(abs(right))) - 2
    return 0.500001 * 10.0**last_place  # A little over a half, so that a tie may go either way.


def agrees(given: float, right: float, slack: float = 0.0) -> bool:
    """Say whether `given` could be `right`, rounded, allowing `slack` for rounding on the way.

    This is the whole rule for one number. No rounding changes a sign, however small the number.

    >>> agrees(0.123, 0.1234), agrees(12.3, 12.34), agrees(0.12, 0.1234), agrees(-0.0002, 0.0002)
    (True, True, False, False)
    """
    if given * right < 0 and abs(right) > NOISE:
        return False
    return abs(given - right) <= tolerance(right) + slack


def cause_of(given: float, slips: Iterable[Slip], slack: float = 0.0) -> str:
    """Return the cause of the slip that agrees with this number, or "" unless just one does.

    More digits can tell two slips apart:

    >>> slips = [Slip(0.17536, "one"), Slip(0.17521, "another")]
    >>> cause_of(0.175, slips), cause_of(0.1754, slips)
    ('', 'one')
    """
    near = [slip for slip in slips if agrees(given, slip.number, slack)]
    nearer = [slip for slip in near if agrees(given, slip.number)]
    to_every_digit = [slip for slip in nearer if abs(given - slip.number) <= last_digit(given)]
    causes = {slip.cause for slip in to_every_digit or nearer or near}
    return causes.pop() if len(causes) == 1 else ""


def last_digit(given: float) -> float:
    """Return the worth of a number's last decimal place, such as 0.01 for 1.25. It counts up to nine."""
    decimals = len(f"{given:.9f}".rstrip("0").partition(".")[2])
    return 10.0**-decimals


def distinct(right: float, slips: Iterable[Slip]) -> list[Slip]:
    """Return one slip for each wrong number. Where two give one number, its cause offers both."""
    causes: dict[float, dict[str, None]] = {}
    for number, cause in slips:
        if math.isfinite(number) and not agrees(number, right):
            causes.setdefault(float(f"{number:.10g}"), {})[cause] = None
    merged = []
    for number, (first, *others) in causes.items():
        alternatives = [cause[0].lower() + cause[1:] for cause in others[:2]]
        merged.append(Slip(number, " Or ".join([first, *alternatives])))
    return merged


def operand_numbers(node: Value, value: ValueLookup = _DATA) -> list[float]:
    """Return the number in each of a node's operands."""
    return [value(x) if isinstance(x, Value) else x for x in node.operands]


def value_slips(node: Value, right: float, names: Names, value: ValueLookup = _DATA) -> list[Slip]:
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


def local_slips(step: Step, names: Names, value: ValueLookup = _DATA) -> list[Slip]:
    """Return the slips in working out one edge's local derivative."""
    return distinct(step.local, [Slip(-step.local, _SIGN), *_wrong_locals(step, names, value)])


def gradient_slips(paths: Sequence[Sequence[Step]], names: Names, value: ValueLookup = _DATA) -> list[Slip]:
    """Return the slips in working out a gradient, which is a sum over `paths`.

    A path is the steps from a node whose gradient is known down to this one. Often it is a single step.
    """
    terms = [product(path) for path in paths]
    right = sum(terms)
    slips = [
        Slip(-right, _SIGN),
        *_missing_upstream(paths, names),
        *_mishandled_paths(paths, terms, names),
        *_wrong_factors(paths, names, value),
    ]
    return distinct(right, slips)


def _missing_upstream(paths: Sequence[Sequence[Step]], names: Names) -> Iterator[Slip]:
    """Yield what comes of leaving out the gradient at the top of every path, or at one node on the way."""
    missing = "The upstream factor is missing: multiply by the gradient at {}."
    locals_alone = [_from(path[0].node, path) for path in paths]
    tops = list(dict.fromkeys(names[path[0].node] for path in paths))
    yield Slip(sum(map(product, locals_alone)), missing.format(listed(tops, 3)))
    for node in dict.fromkeys(step.node for path in paths for step in path):
        shortened = dict.fromkeys(_from(node, path) for path in paths)
        yield Slip(sum(map(product, shortened)), missing.format(names[node]))


def _mishandled_paths(paths: Sequence[Sequence[Step]], terms: list[float], names: Names) -> Iterator[Slip]:
    """Yield what comes of forgetting one path, of taking only one, or of changing the sign of one's term."""
    if len(paths) < 2:
        return
    right = sum(terms)
    forgotten = f"A path is forgotten: {names[paths[0][-1].input]} also reaches the root through {{}}."
    # A path is named for its last node that the paths do not all share.
    shared = set.intersection(*({step.node for step in path} for path in paths))
    path_names = []
    for path in paths:
        own = [step.node for step in path if step.node not in shared]
        path_names.append(names[own[-1] if own else path[-1].node])
    for k, term in enumerate(terms):
        others = list(dict.fromkeys(path_names[:k] + path_names[k + 1 :]))
        yield Slip(right - term, forgotten.format(path_names[k]))
        yield Slip(term, forgotten.format(listed(others, 3)))
        yield Slip(right - 2 * term, f"The sign is wrong on the path through {path_names[k]}.")


def _wrong_factors(paths: Sequence[Sequence[Step]], names: Names, value: ValueLookup) -> Iterator[Slip]:
    """Yield what comes of getting one local derivative wrong, or of leaving it out."""
    for step in dict.fromkeys(step for path in paths for step in path):
        left_out = f"The factor {TEXT.local(names, step.node, step.input)} is left out."
        if step.node.op.blocks(step.local):
            left_out = f"The {op_name(step.node.op)} at {names[step.node]} lets no gradient through here."
        for local, cause in [*_wrong_locals(step, names, value), Slip(1.0, left_out)]:
            wrong = step._replace(local=local)
            number = sum(product([wrong if other is step else other for other in path]) for path in paths)
            yield Slip(number, cause)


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


def _wrong_locals(step: Step, names: Names, value: ValueLookup) -> Iterator[Slip]:
    """Yield what students put in place of a local derivative, such as its rule on the wrong number."""
    node = step.node
    input = step.input
    op = step.node.op
    operands = node.operands
    numbers = operand_numbers(node, value)
    place = next(i for i, x in enumerate(operands) if x is input)
    factor = TEXT.local(names, node, input)
    n = len(operands) // 2  # A product's operands are n left factors, n right factors and, in a dot, a bias.
    if op in (ops.multiply, ops.dot) and place < 2 * n:
        wrong = f"The wrong input of a product is used: {factor} is the number that multiplies {names[input]}"
        yield Slip(value(input), f"{wrong}, not {names[input]} itself.")
        other_side = numbers[n : 2 * n] if place < n else numbers[:n]
        for number in other_side:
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
