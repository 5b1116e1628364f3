"""The checks behind the notebooks' exercises. Reading them gives answers away.

Each check is a function that takes the answer and returns a hint, or None if the answer is right.
"""

from __future__ import annotations

import ast
import inspect
import itertools
import math
import sys
import textwrap
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from checker import (
    Hint,
    Malformed,
    Unanswered,
    as_function,
    as_number,
    as_numbers,
    check,
    described,
    exercise,
    raised,
    returned,
)

import nn
from autograd import CompileError, Value, dot, exp, gradcheck, jit, review, worksheet

__all__ = ["check"]

# What several exercises share


def _mistaken(
    answer: float, right: float, slips: dict[float, str], advice: str, within: float = 1e-6
) -> Hint:
    """Return the hint for the known slip that gives this number, or else the general advice."""
    if abs(answer - right) <= within:
        return None
    return next((hint for number, hint in slips.items() if abs(answer - number) <= within), advice)


def _step_unit(weights: Any, bias: Any, inputs: int, fires: Callable[..., Any], advice: str) -> Hint:
    weights, bias = as_numbers(weights, inputs, "The weights"), as_number(bias, "The bias")
    for row in itertools.product([0, 1], repeat=inputs):
        z = weights @ row + bias
        if (z > 0) != bool(fires(*row)):
            does = "fires, and it should not" if z > 0 else "does not fire, which takes z > 0"
            return f"On {row}, z = {z:g}, so the unit {does}.\n{advice}"
    return None


# The exercises


@exercise("1.1", "two weights and a bias")
def _nand(weights: Any, bias: Any) -> Hint:
    return _step_unit(weights, bias, 2, lambda p, q: not (p and q), "NAND fires just where AND does not.")


@exercise("1.2", "three weights and a bias")
def _vote(weights: Any, bias: Any) -> Hint:
    advice = "The first vote must count for more than each of the others."
    return _step_unit(weights, bias, 3, lambda p, q, r: p and (q or r), advice)


@exercise("1.3", "two rows of weights and two biases")
def _xor(weights: Any, biases: Any) -> Hint:
    weights = as_numbers(
        weights, 2, "The weights", lambda row, what: as_numbers(row, 2, "Each row of weights")
    )
    biases = as_numbers(biases, 2, "The biases")
    for p, q in itertools.product([0, 1], repeat=2):
        first, second = (np.dot(weights, [p, q]) + biases > 0).tolist()
        if (first and second) != (p != q):
            return (
                f"On {p, q} the hidden units give {first:d} and {second:d}, "
                f"and their AND should be {p ^ q}.\n"
                'XOR means "at least one, and not both".'
            )
    return None


def _marked(sheet: Any, blank: str, answer: float, advice: str) -> Hint:
    """Mark one blank of a worksheet. The hint is the slip's cause, or else the general advice."""
    mark = sheet.mark({blank: answer}).blanks[blank]
    return None if mark.verdict == "right" else mark.cause or advice


def _worked_slope(slope: Any, blank: str, advice: str) -> Hint:
    """Judge a slope of notebook 2's network, which the student may have changed."""
    model = nn.MLP(2, [2, 1], "sigmoid", "sigmoid", seed=0)
    hidden, output = model.layers
    hidden.weights, hidden.biases = [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2]
    output.weights, output.biases = [[1.5, -2]], [0.3]
    E = nn.binary_cross_entropy(model([Value(1.0), Value(0.5)]), 1)
    sheet = worksheet(E, "ops")
    if (hint := _marked(sheet, blank, as_number(slope), advice)) is None:
        return None
    notebook, values = vars(sys.modules["__main__"]), sheet.answers
    firsts = {"a11": values["a₁₁"], "a12": values["a₁₂"], "a": values["a"], "y": 1, "E": values["E"]}
    for name, first in firsts.items():
        now = notebook[name].data if isinstance(notebook.get(name), Value) else notebook.get(name)
        if isinstance(now, Real) and abs(now - first) > 1e-9:
            return (
                f"The network has changed: {name} is now {now:.4g}, where it was {first:.4g}.\n"
                "Put back the numbers that you changed, and run the cells above again."
            )
    return hint


@exercise("2.1", "a number")
def _by_weight(slope: Any) -> Hint:
    advice = "Follow the one path from E to the weight, through a, z, a₁₂ and z₁₂, and multiply as you go."
    return _worked_slope(slope, "∂E/∂w₂₂⁽¹⁾", advice)


@exercise("2.2", "a number")
def _by_input(slope: Any) -> Hint:
    advice = "Take the two paths for x₁, and change the last factor of each to the weight that leaves x₂."
    return _worked_slope(slope, "∂E/∂x₂", advice)


@exercise("2.3", "a whole number")
def _path_count(count: Any) -> Hint:
    slips = {
        3 * 4 * 5: "That is the count for an input. A weight feeds only one unit of the first layer.",
        4 + 5: "Each choice in one layer goes with every choice in the next, so multiply.",
    }
    return _mistaken(
        as_number(count), 4 * 5, slips, "A path picks one unit in each layer. Count the choices."
    )


def _local_derivatives(engine: Any, method: str, *numbers: float) -> list[float]:
    """Return the local derivatives that one of the student's ops records."""
    if not isinstance(engine, type) or not hasattr(engine, method) or not hasattr(engine(1.0), "edges"):
        raise Malformed(f"check needs your subclass of Node itself, with its {method} method.")
    not_a_number = "A local derivative is a plain number, so work it out from .data, not from the nodes."
    try:
        result = getattr(engine, method)(*map(engine, numbers))
    except (RecursionError, TypeError) as error:
        # Arithmetic on the nodes calls this very op, or one that Node lacks.
        if isinstance(error, RecursionError) or engine.__name__ in str(error):
            raise Malformed(f"{not_a_number}\n{raised(error)}") from None
        raise
    if len(getattr(result, "edges", ())) != len(numbers):
        raise Malformed(
            f"{method} must return a new node, with an (input, local derivative) pair for each input."
        )
    if any(hasattr(local, "edges") for _, local in result.edges):
        raise Malformed(not_a_number)
    return [as_number(local, "A local derivative") for _, local in result.edges]


def _reviewed(engine: type) -> Hint:
    """Look for a mistake in the rest of the class."""
    for mistake in review(engine).mistakes:
        return f"The derivative is right, but run review({engine.__name__}). It says: {mistake.title}."
    return None


@exercise("3.1", "the local derivative of tanh")
def _tanh(engine: Any) -> Hint:
    for x in 0.5, -1.5:
        (local,), t = _local_derivatives(engine, "tanh", x), math.tanh(x)
        slips = {
            t * (1 - t): "That is the sigmoid's slope. The slope of tanh is 1 at 0, where t is 0.",
            1 - x * x: "That uses the input, self.data, where it needs the output, t.",
            t * t - 1: "The sign is wrong: tanh rises everywhere.",
        }
        advice = f"At {x:g} it gives {local:.4g}. Use the quotient rule on (eˣ − e⁻ˣ) / (eˣ + e⁻ˣ)."
        if hint := _mistaken(local, 1 - t * t, slips, advice):
            return hint
    return _reviewed(engine)


@exercise("3.2", "the two local derivatives of a quotient")
def _division(engine: Any) -> Hint:
    for a, b in (3.0, 2.0), (-1.5, 0.4):
        by_top, by_bottom = _local_derivatives(engine, "__truediv__", a, b)
        where = f"For {a:g} / {b:g}, by_top is {by_top:.4g} and by_bottom is {by_bottom:.4g}."
        swapped = {-a / b**2: "The two are swapped. self is the top, and other is the bottom."}
        unsigned = {a / b**2: "The sign of by_bottom is wrong: 3 / b falls as b grows."}
        if hint := (
            _mistaken(by_top, 1 / b, swapped, f"{where}\nThe first is wrong. Treat the bottom as a constant.")
            or _mistaken(
                by_bottom, -a / b**2, unsigned, f"{where}\nThe second is wrong. Write a / b as a · b⁻¹."
            )
        ):
            return hint
    return _reviewed(engine)


@exercise("3.3", "slope_of_product to return a slope")
def _product_rule(slope_of_product: Any) -> Hint:
    as_function(slope_of_product, "a, a_slope, b, b_slope")
    for a, da, b, db in (2.0, 3.0, 5.0, 7.0), (-1.5, 0.5, 4.0, -2.0):
        slips = {
            da * db: "Slopes do not multiply. If a moves and b stays still, how fast does ab move?",
            a * da + b * db: "Each slope is scaled by the other number.",
            **dict.fromkeys([da * b, a * db], "That is one term. Both a and b are moving."),
        }
        advice = f"With a = {a:g} moving at {da:g}, and b = {b:g} at {db:g}, ab moves at {da * b + a * db:g}."
        if hint := _mistaken(returned(slope_of_product(a, da, b, db)), da * b + a * db, slips, advice):
            return hint
    return None


@exercise("4.1", "hidden_delta to return a signal")
def _hidden_delta(hidden_delta: Any) -> Hint:
    as_function(hidden_delta, "h, w1, delta1, w2, delta2")
    for h, w1, delta1, w2, delta2 in (0.6, 2.0, 0.3, -1.5, 0.9), (-0.2, 0.5, -1.0, 3.0, 0.4):
        z = Value(math.atanh(h))
        unit = z.tanh()
        first, second = w1 * unit, w2 * unit
        unit.label, first.label, second.label = "h", "output 1", "output 2"
        loss = dot([first, second], [delta1, delta2])
        advice = "Bring each output's signal back through its weight, add them, and multiply by the slope."
        answer = returned(hidden_delta(h, w1, delta1, w2, delta2))
        if math.isclose(answer, (delta1 + delta2) * (1 - h * h)) or math.isclose(answer, delta1 + delta2):
            return f"The weights w1 and w2 are missing. {advice}"
        if hint := _marked(worksheet(loss), "∂loss/∂z", answer, advice):
            return hint
    return None


def _blank(model: Any, x: Any, y: Any, rate: Any) -> None: ...


class _Watched(nn.Neuron):
    """A unit that keeps its last output, whose gradient shows whether backward was called."""

    output: Value | None = None

    def __call__(self, x: Any) -> Value:
        _Watched.output = super().__call__(x)
        return _Watched.output


@exercise("4.2", "descend to change the model's weights")
def _descend(descend: Any) -> Hint:
    code = getattr(as_function(descend, "model, x, y, rate"), "__code__", None)
    if code and (code.co_code, code.co_consts) == (_blank.__code__.co_code, _blank.__code__.co_consts):
        raise Unanswered
    model, rate = _Watched(2, "linear", weights=[0.5, -1], bias=0.25), 0.1
    for call, (x, y) in enumerate([([1.0, 2.0], 3.0), ([-2.0, 0.5], 1.0)]):
        before = np.array([p.data for p in model.parameters()])
        step = -rate * (before @ [*x, 1] - y) * np.array([*x, 1])
        _Watched.output = None
        try:
            descend(model, x, y, rate)
        except (TypeError, ValueError, IndexError) as error:
            return f"{raised(error)}\nx and y are one example, here {x} and {y}, and model(x) is one Value."
        moved = np.array([p.data for p in model.parameters()]) - before
        if np.allclose(moved, step):
            continue
        if not moved.any():
            return _why_unmoved(model)
        if call:
            return "The first step is right and the second is not. backward adds to .grad, so clear it."
        if np.allclose(moved, -step):
            return "That goes uphill. Move against the gradient."
        if np.allclose(moved, 2 * step):
            return "The step is twice too long. The squared error has a ½ in front."
        if np.allclose(moved, step / rate):
            return "The step is the whole gradient. Scale it by the rate."
        if np.allclose(moved, [*step[:-1], 0]):
            return "The weights moved, and the bias did not. It is a parameter too."
        return f"The parameters moved by {moved.round(4)}, and should have moved by {step.round(4)}."
    return None


def _why_unmoved(model: _Watched) -> str:
    if any(p.grad for p in model.parameters()):
        return (
            "The gradients are there, but no weight moved. After backward(), change each parameter's .data."
        )
    if model.output is None:
        return "No weight moved, and model(x) was never called. Begin with the loss on this one example."
    if not model.output.grad:
        return "No weight moved, because no gradient reached the model. Call backward() on the loss."
    return (
        "No weight moved: backward() found the gradients, but they were cleared before they were used.\n"
        "Clear them before backward(), or after the weights have moved."
    )


def _model(answer: Any) -> Any:
    if not isinstance(answer, nn.Module):
        advice = " fit trains the model in place, and returns its history." if hasattr(answer, "loss") else ""
        raise Malformed(f"check needs a model, such as an nn.MLP, but got {described(answer)}.{advice}")
    return answer


def _scored(model: Any, X: Any, y: Any, advice: str) -> Hint:
    if (right := nn.accuracy(model, X, y)) >= 0.95:
        return None
    if isinstance(model, nn.MLP) and not any(np.any(layer.biases) for layer in model.layers):
        advice = "Its biases are all still 0, so it has not been trained. Call nn.fit on it."
    return f"It gets {right:.1%} right. {advice}"


@exercise("4.3", "a trained model")
def _spirals(model: Any) -> Hint:
    widths = [len(layer.neurons) for layer in getattr(_model(model), "layers", [])[:-1]]
    if len(widths) < 2 or min(widths) < 16:
        advice = "Try two hidden layers of 16 tanh units, and a few thousand epochs."
    else:
        advice = (
            "It is large enough. Train it for a few thousand epochs, with tanh units and a sigmoid output."
        )
    return _scored(model, *nn.datasets.spirals(), advice)


@exercise("5.1", "three weights")
def _tent(v: Any) -> Hint:
    v = as_numbers(v, 3, "The weights")
    for x, height in (1, 1), (2, 0), (3, 0):
        found = np.dot(v, np.maximum(0, x - np.arange(3)))
        if abs(found - height) > 1e-6:
            return (
                f"At x = {x} it is {found:g}, not {height}. Each weight is the change of slope at its bend."
            )
    return None


@exercise("5.2", "four weights and a bias")
def _one_row(weights: Any, bias: Any) -> Hint:
    advice = "Make that row score highest, and put the threshold just under its score."
    return _step_unit(weights, bias, 4, lambda *row: row == (1, 0, 1, 1), advice)


@exercise("5.3", "a trained model")
def _small_reader(model: Any, X_test: Any, y_test: Any) -> Hint:
    if (count := len(_model(model).parameters())) > 1000:
        return f"It has {count:,} parameters. Each hidden unit costs 64 weights in, 10 out and a bias."
    return _scored(
        model, X_test, y_test, "Use as many hidden units as fit, and train for longer, in mini-batches."
    )


@exercise("6.1", "newton_step to return the next x")
def _newton(newton_step: Any) -> Hint:
    def f(x: Any) -> Any:
        return exp(2 * x) - x

    as_function(newton_step, "f, x")
    for x in 0.5, -1.0:
        value, slope, curve = f(x), 2 * exp(2 * x) - 1, 4 * exp(2 * x)
        slips = {
            x - value / slope: "That looks for a zero of f. At a lowest point, it is f′ that is zero.",
            x + slope / curve: "The step goes the wrong way.",
            -slope / curve: "That is the step. Add it to x.",
        }
        advice = "With one input, the gradient is f′ and the Hessian is f″. grad can be applied twice."
        try:
            answer = returned(newton_step(f, x))
        except np.linalg.LinAlgError:
            return (
                "np.linalg.solve takes a matrix. With one input, H is one number, and to solve is to divide."
            )
        if hint := _mistaken(answer, x - slope / curve, slips, advice):
            return hint
    return None


@exercise("6.2", "squash_slope to return a slope")
def _squash(squash: Any) -> Hint:
    if len(getattr(squash, "partials", ())) != 1:
        return f"check needs the op that defop returns, but got {described(squash)}."
    for x in 0.5, -2.0:
        if abs(returned(squash(x)) - x / math.sqrt(1 + x * x)) > 1e-9:
            return "The op's value must stay x / √(1 + x²)."
        returned(squash.partials[0](x, squash(x)))
        if not (report := gradcheck(squash, x)):
            return f"{report.inputs[0].reason}\nWrite it as x · (1 + x²)^(−1/2), and use the product rule."
    return None


@exercise("6.3", "huber to return a loss")
def _huber(huber: Any) -> Hint:
    returned(as_function(huber, "r")(Value(0.5)))
    fast = jit(huber)
    for r, loss, slope in (0.5, 0.125, 0.5), (3, 2.5, 1), (-0.8, 0.32, -0.8), (-1.5, 1, -1):
        try:
            found = fast.value_and_grad(r)
        except CompileError as error:
            return _why_uncompiled(huber, error)
        if not np.allclose(found, (loss, slope)):
            hint = (
                f"At r = {r:g} it is {found[0]:g} with slope {found[1]:g}, not {loss:g} with slope {slope:g}."
            )
            if inspect.isfunction(huber) and "data" in huber.__code__.co_names:
                hint += "\nNo gradient passes through .data, so use the Value itself."
            return hint
    return None


@exercise("7.1", "convolve to return a list")
def _convolve(convolve: Any) -> Hint:
    for weights, xs in ([1, -1], [5, 3, 4, 9]), ([1, 2, 4], [1, 0, 0, 1, 3]):
        right = np.correlate(xs, weights)
        result = as_function(convolve, "weights xs")(weights.copy(), xs.copy())
        found = as_numbers(
            result, len(right), f"What it returns for {len(weights)} weights and {len(xs)} numbers"
        )
        if np.allclose(found, np.convolve(xs, weights, "valid")):
            return "The weights are back to front. Mathematicians turn them round, but networks do not."
        if not np.allclose(found, right):
            return f"For {weights} and {xs}, the sums are {right.tolist()}, not {found.tolist()}."
    return None


@exercise("7.2", "a number")
def _fading(slope: Any) -> Hint:
    slips = {0.5**11: "x₁ enters h₁ with a slope of 1, so count the steps from h₁ to h₁₁."}
    return _mistaken(as_number(slope), 0.5**10, slips, "Each step back multiplies δ by the weight.", 3e-5)


def _why_uncompiled(huber: Any, error: CompileError) -> str:
    """Name the piece of Python that looks at r's number, which a recording cannot do."""
    try:
        parts = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(huber)))))
    except (OSError, SyntaxError, TypeError):
        parts = []
    if any(isinstance(part, ast.If | ast.IfExp) for part in parts):
        return "jit cannot record a Python if. Choose with autograd's where(condition, a, b)."
    if any(isinstance(part, ast.Compare) and len(part.ops) > 1 for part in parts):
        return (
            "Python reads a chained comparison, a <= r <= b, as an `and`, which jit cannot record.\n"
            "Join the two with &, each in its own brackets, or find one comparison that says it all."
        )
    if any(isinstance(part, ast.BoolOp | ast.Not) for part in parts):
        return "jit cannot record Python's and, or and not. Join comparisons with & and |, each in brackets."
    return raised(error)
