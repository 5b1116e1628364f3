"""A student who works a homework sheet of two layers by the lectures' formulas, and not with the engine."""

import math
import re

from autograd.views.sheets.working import Working

UNITS = {
    "relu": (lambda z: max(z, 0.0), lambda z, a: float(z > 0)),
    "linear": (lambda z: z, lambda z, a: 1.0),
    "sigmoid": (lambda z: 1 / (1 + math.exp(-z)), lambda z, a: a * (1 - a)),
    "tanh": (math.tanh, lambda z, a: 1 - a * a),
}


def three_figures(x):
    return float(f"{x:.3g}")


def three_places(x):
    return round(x, 3)


def given(sheet):
    """Return the numbers that are printed on a sheet, by name."""
    return Working(sheet._exercise).given()


def copied_weights(sheet):
    return {name: given(sheet)[name[4:]] for name in sheet.answers if name.startswith("new ")}


def part(sheet, kind):
    """Return the names of the blanks in the "forward" or the "backward" pass."""
    pattern = {"forward": "[zaE]", "backward": "[δ∂]"}[kind]
    return [name for name in sheet.answers if re.match(pattern, name)]


def work(sheet, activation="relu", slips=(), r=float, lr=0.1, misread=()):
    """Work a 2-2-1 sheet with a linear output. `slips` change answers, and `r` rounds every step."""
    n = given(sheet) | dict(misread)
    slips = dict(slips)
    function, slope = UNITS[activation]
    s = {}

    def put(name, number):
        s[name] = r(slips[name](number) if name in slips else number)
        return s[name]

    z = {}
    a = {}
    for j in "₁₂":
        z[j] = put(f"z₁{j}", sum(r(n[f"w{i}{j}⁽¹⁾"] * n[f"x{i}"]) for i in "₁₂") + n[f"b{j}⁽¹⁾"])
        a[j] = z[j] if activation == "linear" else put(f"a₁{j}", function(z[j]))
    error = r(put("z", sum(r(n[f"w{j}₁⁽²⁾"] * a[j]) for j in "₁₂") + n["b₁⁽²⁾"]) - n["y"])
    put("E", r(error**2) / 2)
    delta = put("δ", error)
    put("∂E/∂b₁⁽²⁾", delta)
    for j in "₁₂":
        put(f"∂E/∂w{j}₁⁽²⁾", delta * a[j])
        hidden = put(f"δ₁{j}", r(delta * n[f"w{j}₁⁽²⁾"]) * r(slope(z[j], a[j])))
        put(f"∂E/∂b{j}⁽¹⁾", hidden)
        for i in "₁₂":
            put(f"∂E/∂w{i}{j}⁽¹⁾", hidden * n[f"x{i}"])
    for name in [name for name in n if name[0] in "wb"]:
        put(f"new {name}", n[name] - r(lr * s[f"∂E/∂{name}"]))
    return {name: s[name] for name in sheet.answers}
