"""Random graphs with shared nodes, as recipes that run on Values, on floats and on mpmath.

@given(recipes())
def test_something(recipe):
    assert grad(recipe)(recipe.point) == close(recipe.exact_gradient())
"""

import operator
from dataclasses import dataclass
from functools import reduce

import pytest
from hypothesis import strategies as st
from mpmath import mp

from autograd import ops
from tests.samples import DIGITS, SAMPLES, differentiate

ROOM = 0.1  # the least distance to a kink or a pole
LARGEST = 12.0  # bounds each node and each local derivative, so that rounding errors stay small
FLAT = {"step", "relu", "<", "<=", "==", "!="}  # where these give 0, they also do nearby
COMMON = ["+", "-", "*", "*", "/", "tanh", "dot"]


def close(expected):
    """Return what equals any number, or list, within 1e-9·max(1, |expected|)."""
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


@dataclass(frozen=True)
class Recipe:
    """A function of a list. Each step is an op's name and its operands, and makes one more node.

    An int operand is the position of an earlier node, counting the inputs first; a float is itself.
    The result is the sum of the nodes that no step used. It is smooth and tame around `point`.
    """

    point: tuple[float, ...]
    steps: tuple[tuple[str, tuple[int | float, ...]], ...]

    def __call__(self, xs):
        nodes = list(xs)
        for name, operands in self.steps:
            nodes.append(_run(name, [nodes[x] if type(x) is int else x for x in operands]))
        return self._result(nodes)

    def _result(self, nodes):
        used = {x for _, operands in self.steps for x in operands if type(x) is int}
        first, *rest = (node for i, node in enumerate(nodes) if i not in used)
        return reduce(operator.add, rest, first)

    def _exact_nodes(self, xs, held=None):
        nodes = list(map(mp.mpf, xs))
        for name, operands in self.steps:
            source = held if held and name == "detach" else nodes
            nodes.append(SAMPLES[name].exact(*_look_up(operands, source)))
        return nodes

    def exact(self, *by, at=None):
        """Return the value, or the derivative by the inputs at the positions `by`, from mpmath."""
        at = self.point if at is None else at
        with mp.workdps(DIGITS):
            held = self._exact_nodes(at)
        return differentiate(lambda *xs: self._result(self._exact_nodes(xs, held)), at, by)

    def exact_gradient(self, at=None):
        return [self.exact(i, at=at) for i in range(len(self.point))]

    def exact_hessian(self, at=None):
        positions = range(len(self.point))
        return [[self.exact(i, j, at=at) for j in positions] for i in positions]

    def is_tame_at(self, point):
        """Say whether another point is as good for testing as the recipe's own."""
        nodes, names = list(map(mp.mpf, point)), [""] * len(point)
        return all(_extend(nodes, names, *step) for step in self.steps)


_OPERATORS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "**": lambda a, b: a**b,
    "neg": lambda x: -x,
    "abs": abs,
}


def _run(name, operands):
    """Apply an op as a user would: by operator or method where there is one."""
    if name in _OPERATORS:
        return _OPERATORS[name](*operands)
    if len(operands) == 1 and hasattr(operands[0], name):
        return getattr(operands[0], name)()
    return ops.TABLE[name](*operands)


def _look_up(operands, nodes):
    return [nodes[x] if type(x) is int else mp.mpf(x) for x in operands]


def _extend(nodes, names, name, operands):
    """Append the step's value and name if it is tame there, and say whether it was."""
    sample, xs = SAMPLES[name], _look_up(operands, nodes)
    steady = name == "where" and type(operands[0]) is int and names[operands[0]] in FLAT
    if not steady and sample.room(*xs) < ROOM:
        return False
    out = sample.exact(*xs)
    moved = (
        sample.exact(*xs[:i], x + 1e-6, *xs[i + 1 :]) for i, x in enumerate(xs) if i not in sample.frozen
    )
    if abs(out) > LARGEST or any(abs(y - out) > LARGEST * 1e-6 for y in moved):
        return False
    nodes.append(out)
    names.append(name)
    return True


@st.composite
def recipes(draw, max_inputs=4, max_steps=25, without=()):
    """Draw a Recipe made of any of the table's ops, except those named in `without`."""
    numbers = st.integers(-128, 128).map(lambda n: n / 50 + 0.013)
    choices = st.sampled_from([name for name in [*COMMON * 3, *SAMPLES] if name not in without])
    point = tuple(draw(st.lists(numbers, min_size=1, max_size=max_inputs)))
    nodes, names, steps = list(map(mp.mpf, point)), [""] * len(point), []
    for _ in range(draw(st.integers(1, max_steps))):
        name = draw(choices)
        size = len(draw(st.sampled_from(SAMPLES[name].points)))
        last = len(nodes) - 1
        node = st.integers(0, last).map(lambda back, last=last: last - back)
        operands = [draw(node if draw(st.integers(0, 3)) < 3 else numbers) for _ in range(size)]
        if not any(type(x) is int for x in operands):
            operands[0] = last
        if _extend(nodes, names, name, operands):
            steps.append((name, tuple(operands)))
    return Recipe(point, tuple(steps))
