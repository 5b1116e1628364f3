"""The checks behind the notebooks' exercises. Reading them gives answers away.

Each check is a function that takes the answer and returns a hint, or None if the answer is right.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import nn
from autograd import CompileError, Value, exp, gradcheck, jit, review

Hint = str | None

_CHECKS: dict[str, tuple[str, Callable[..., Hint]]] = {}


class _Unanswered(Exception):
    """The answer still has a `...` in it."""


def check(number: str, *answer: Any) -> None:
    """Say whether an answer to this exercise is right, is wrong and why, or is still to be given."""
    if number not in _CHECKS:
        raise ValueError(f"There is no exercise {number!r}. Choose from {', '.join(map(repr, _CHECKS))}.")
    wanted, judge = _CHECKS[number]
    try:
        hint = judge(*_given(answer))
    except _Unanswered:
        print(f"Exercise {number} is waiting for {wanted}.")
    else:
        print(f"✓ Exercise {number} is right." if hint is None else f"✗ Exercise {number}, not yet. {hint}")


def _exercise(number: str, wanted: str) -> Callable[[Callable[..., Hint]], Callable[..., Hint]]:
    def register(judge: Callable[..., Hint]) -> Callable[..., Hint]:
        _CHECKS[number] = wanted, judge
        return judge

    return register


def _given(answer: Any) -> Any:
    """Return the answer, unless some of it is still blank."""
    if answer is ... or answer is None:
        raise _Unanswered
    if isinstance(answer, list | tuple):
        for part in answer:
            _given(part)
    return answer


def _near(answer: Any, expected: float, within: float = 1e-6) -> bool:
    return math.isclose(answer.data if isinstance(answer, Value) else answer, expected, abs_tol=within)


def _mistaken(answer: Any, right: float, slips: dict[float, str], advice: str, within: float = 1e-6) -> Hint:
    """Return the hint for the known slip that gives this number, or else the general advice."""
    if _near(_given(answer), right, within):
        return None
    return next((hint for number, hint in slips.items() if _near(answer, number, within)), advice)


def _step_unit(
    weights: Sequence[float], bias: float, inputs: int, fires: Callable[..., Any], advice: str
) -> Hint:
    if np.shape(weights) != (inputs,):
        return f"The unit has {inputs} inputs, so it needs a list of {inputs} weights."
    for row in itertools.product([0, 1], repeat=inputs):
        z = np.dot(weights, row) + bias
        if (z > 0) != bool(fires(*row)):
            does = "fires, and it should not" if z > 0 else "does not fire, which takes z > 0"
            return f"On {row}, z = {z:g}, so the unit {does}.\n{advice}"
    return None


@_exercise("1.1", "two weights and a bias")
def _nand(weights: Sequence[float], bias: float) -> Hint:
    return _step_unit(weights, bias, 2, lambda p, q: not (p and q), "NAND fires just where AND does not.")


@_exercise("1.2", "three weights and a bias")
def _vote(weights: Sequence[float], bias: float) -> Hint:
    advice = "The first vote must count for more than each of the others."
    return _step_unit(weights, bias, 3, lambda p, q, r: p and (q or r), advice)


@_exercise("1.3", "two rows of weights and two biases")
def _xor(weights: Sequence[Sequence[float]], biases: Sequence[float]) -> Hint:
    if np.shape(weights) != (2, 2) or np.shape(biases) != (2,):
        return "Each of the two hidden units needs a row of two weights, and a bias."
    for p, q in itertools.product([0, 1], repeat=2):
        first, second = (np.dot(weights, [p, q]) + biases > 0).tolist()
        if (first and second) != (p != q):
            return (
                f"On {p, q} the hidden units give {first:d} and {second:d}, "
                f"and their AND should be {p ^ q}.\n"
                'XOR means "at least one, and not both".'
            )
    return None


def _worked_network() -> tuple[float, float, float]:
    """Return a − y and the two hidden units' slopes, for the network of notebook 2."""
    a11, a12 = 1 / (1 + math.exp(-0.1)), 1 / (1 + math.exp(0.075))
    return 1 / (1 + math.exp(-(1.5 * a11 - 2 * a12 + 0.3))) - 1, a11 * (1 - a11), a12 * (1 - a12)


@_exercise("2.1", "a number")
def _by_weight(slope: float) -> Hint:
    error, _, bend = _worked_network()
    right = error * -2 * bend * 0.5
    slips = {
        -right: "The sign is wrong. The first factor is a − y, and the weight to the output is −2.",
        right / 0.5: "One factor is missing: z₁₂ changes with this weight at the rate x₂.",
        right / bend: "One factor is missing: the hidden sigmoid's slope.",
        right / -2: "One factor is missing: the weight from the hidden unit to the output.",
    }
    advice = "Follow the one path from E to the weight, through a, z, a₁₂ and z₁₂, and multiply as you go."
    return _mistaken(slope, right, slips, advice, within=5e-4)


@_exercise("2.2", "a number")
def _by_input(slope: float) -> Hint:
    error, first, second = _worked_network()
    paths = error * 1.5 * first * -1, error * -2 * second * 0.75
    slips = dict.fromkeys(paths, "That is one path. x₂ reaches E through both hidden units.")
    advice = "Take the two paths for x₁, and change the last factor of each to the weight that leaves x₂."
    return _mistaken(slope, sum(paths), slips, advice, within=5e-4)


@_exercise("2.3", "a whole number")
def _path_count(count: int) -> Hint:
    slips = {
        3 * 4 * 5: "That is the count for an input. A weight feeds only one unit of the first layer.",
        4 + 5: "Each choice in one layer goes with every choice in the next, so multiply.",
    }
    return _mistaken(count, 4 * 5, slips, "A path picks one unit in each layer. Count the choices.")


def _reviewed(engine: type, result: Any) -> Hint:
    _given([local for _, local in result.edges])
    report = review(engine)
    return None if report else f"review says:\n\n{report}"


@_exercise("3.1", "the local derivative of tanh")
def _tanh(engine: type) -> Hint:
    return _reviewed(engine, engine(0.5).tanh())


@_exercise("3.2", "the two local derivatives of a quotient")
def _division(engine: type) -> Hint:
    return _reviewed(engine, engine(3.0) / engine(2.0))


@_exercise("3.3", "slope_of_product to return a slope")
def _product_rule(slope_of_product: Callable[..., float]) -> Hint:
    for a, da, b, db in (2.0, 3.0, 5.0, 7.0), (-1.5, 0.5, 4.0, -2.0):
        slips = {
            da * db: "Slopes do not multiply. If a moves and b stays still, how fast does ab move?",
            a * da + b * db: "Each slope is scaled by the other number.",
            **dict.fromkeys([da * b, a * db], "That is one term. Both a and b are moving."),
        }
        advice = f"With a = {a:g} moving at {da:g}, and b = {b:g} at {db:g}, ab moves at {da * b + a * db:g}."
        if hint := _mistaken(slope_of_product(a, da, b, db), da * b + a * db, slips, advice):
            return hint
    return None


@_exercise("4.1", "hidden_delta to return a signal")
def _hidden_delta(hidden_delta: Callable[..., float]) -> Hint:
    for h, w1, delta1, w2, delta2 in (0.6, 2.0, 0.3, -1.5, 0.7), (-0.2, 0.5, -1.0, 3.0, 0.4):
        first, second, slope = w1 * delta1, w2 * delta2, 1 - h * h
        slips = {
            first + second: "That is ∂loss/∂h. One more factor takes it through tanh to z.",
            (first + second) * h * (1 - h): "That is the sigmoid's slope, and this unit uses tanh.",
            **dict.fromkeys([first * slope, second * slope], "That is one path. The unit feeds two."),
        }
        advice = "Bring each output's signal back through its weight, add them, and multiply by the slope."
        answer = hidden_delta(h, w1, delta1, w2, delta2)
        if hint := _mistaken(answer, (first + second) * slope, slips, advice):
            return hint
    return None


@_exercise("4.2", "descend to change the model's weights")
def _descend(descend: Callable[..., Any]) -> Hint:
    model, rate = nn.Neuron(2, "linear", weights=[0.5, -1], bias=0.25), 0.1
    for call, (x, y) in enumerate([([1.0, 2.0], 3.0), ([-2.0, 0.5], 1.0)]):
        before = np.array([p.data for p in model.parameters()])
        step = -rate * (before @ [*x, 1] - y) * np.array([*x, 1])
        descend(model, x, y, rate)
        moved = np.array([p.data for p in model.parameters()]) - before
        if np.allclose(moved, step):
            continue
        if not moved.any() and not any(p.grad for p in model.parameters()):
            raise _Unanswered
        if call:
            return "The first step is right and the second is not. backward adds to .grad, so clear it."
        if np.allclose(moved, -step):
            return "That goes uphill. Move against the gradient."
        if np.allclose(moved, 2 * step):
            return "The step is twice too long. The squared error has a ½ in front."
        return f"The parameters moved by {moved.round(4)}, and should move by −rate × .grad, {step.round(4)}."
    return None


def _scored(model: nn.MLP, X: Any, y: Any, advice: str) -> Hint:
    right = nn.accuracy(model, X, y)
    return None if right >= 0.95 else f"It gets {right:.1%} right. {advice}"


@_exercise("4.3", "a trained model")
def _spirals(model: nn.MLP) -> Hint:
    advice = "Try two hidden layers of 16 tanh units, and a few thousand epochs."
    return _scored(model, *nn.datasets.spirals(), advice)


@_exercise("5.1", "three weights")
def _tent(v: Sequence[float]) -> Hint:
    if np.shape(v) != (3,):
        return "There are three relu units, so it takes a list of three weights."
    for x, height in (1, 1), (2, 0), (3, 0):
        found = np.dot(v, np.maximum(0, x - np.arange(3)))
        if not _near(found, height):
            return (
                f"At x = {x} it is {found:g}, not {height}. Each weight is the change of slope at its bend."
            )
    return None


@_exercise("5.2", "four weights and a bias")
def _one_row(weights: Sequence[float], bias: float) -> Hint:
    advice = "Make that row score highest, and put the threshold just under its score."
    return _step_unit(weights, bias, 4, lambda *row: row == (1, 0, 1, 1), advice)


@_exercise("5.3", "a trained model")
def _small_reader(model: nn.MLP, X: Any, y: Any) -> Hint:
    if (count := len(model.parameters())) > 1000:
        return f"It has {count:,} parameters. Each hidden unit costs 64 weights in, 10 out and a bias."
    return _scored(model, X, y, "Use as many hidden units as fit, and train for longer, in mini-batches.")


@_exercise("6.1", "newton_step to return the next x")
def _newton(newton_step: Callable[..., float]) -> Hint:
    def f(x: Any) -> Any:
        return exp(2 * x) - x

    for x in 0.5, -1.0:
        value, slope, curve = f(x), 2 * exp(2 * x) - 1, 4 * exp(2 * x)
        slips = {
            x - value / slope: "That looks for a zero of f. At a lowest point, it is f′ that is zero.",
            x + slope / curve: "The step goes the wrong way.",
            -slope / curve: "That is the step. Add it to x.",
        }
        advice = "With one input, the Hessian is just f″, which is grad(grad(f))."
        if hint := _mistaken(newton_step(f, x), x - slope / curve, slips, advice):
            return hint
    return None


@_exercise("6.2", "squash_slope to return a slope")
def _squash(squash: Any) -> Hint:
    _given(squash.partials[0](0.5, squash(0.5)))
    for x in 0.5, -2.0:
        if not (report := gradcheck(squash, x)):
            return f"{report.inputs[0].reason}\nWrite it as x · (1 + x²)^(−1/2), and use the product rule."
    return None


@_exercise("6.3", "huber to return a loss")
def _huber(huber: Callable[[Any], Any]) -> Hint:
    _given(huber(Value(0.5)))
    fast = jit(huber)
    for r, loss, slope in (0.5, 0.125, 0.5), (3, 2.5, 1), (-0.8, 0.32, -0.8), (-1.5, 1, -1):
        try:
            found = fast.value_and_grad(r)
        except CompileError:
            return "jit cannot record a Python if, or .data. Choose with autograd's where(condition, a, b)."
        if not np.allclose(found, (loss, slope)):
            return (
                f"At r = {r:g} it is {found[0]:g} with slope {found[1]:g}, not {loss:g} with slope {slope:g}."
            )
    return None
