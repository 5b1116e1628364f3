"""For each exercise, a right answer, and wrong ones with words that their hints must hold.

An answer is what goes in place of each `...` in the exercise's cell.
"""

from typing import NamedTuple


class Answers(NamedTuple):
    right: list[str]
    wrong: dict[str, list[str]]


def descent(clear="model.zero_grad()", move="-=", backward=".backward()", between="pass"):
    return [
        f"\n    {clear}"
        f"\n    nn.squared_error(model(x), y){backward}\n    {between}"
        f"\n    for w in model.parameters():\n        w.data {move} rate * w.grad"
    ]


def trained(inputs, layers, output, data, options):
    return [
        f'nn.MLP({inputs}, {layers}, activation="tanh", output="{output}", seed=0)'
        f"\nnn.fit(model, {data}, {options}, seed=0, progress=False)"
    ]


def reader(hidden, epochs):
    return trained(64, [hidden, 10], "softmax", "X_train, y_train", f"epochs={epochs}, batch_size=32")


ANSWERS = {
    "1.1": Answers(
        ["-1", "-1", "1.5"],
        {
            "On (0, 1), z = 0, so the unit does not fire": ["-1", "-1", "1"],
            "The bias should be one number, but it is a list of 1": ["-1", "-1", "[-1.5]"],
        },
    ),
    "1.2": Answers(["2", "1", "1", "-2.5"], {"On (0, 1, 1), z = 0.5": ["1", "1", "1", "-1.5"]}),
    "1.3": Answers(
        ["1", "1", "-1", "-1", "-0.5", "1.5"],
        {"On (0, 1) the hidden units give 0 and 1": ["1", "-1", "-1", "1", "-0.5", "-0.5"]},
    ),
    "2.1": Answers(
        ["(a - y) * -2 * a12 * (1 - a12) * x2"],
        {
            "∂a₁₂/∂z₁₂ is left out": ["(a - y) * -2 * 0.5"],
            "Follow the one path": ["1"],
            "keep three decimal places": ["0.12"],
            "The network has changed: a12 is now 0.6": [
                '(a - y) * -2 * 0.24 * x2\nkept, a12 = a12, 0.6\ncheck("2.1", slope)\na12 = kept'
            ],
        },
    ),
    "2.2": Answers(
        ["(a - y) * (1.5 * a11 * (1 - a11) * -1 + -2 * a12 * (1 - a12) * 0.75)"],
        {
            "A path is forgotten": ["(a - y) * 1.5 * a11 * (1 - a11) * -1"],
            "is an Explanation. Its numbers are in .total": ["explain(E, x2)"],
        },
    ),
    "2.3": Answers(
        ['explain(nn.MLP(2, [3, 4, 5, 1], "tanh")([1, 1]), "w11(1)").path_count'],
        {"the count for an input": ["3 * 4 * 5"]},
    ),
    "3.1": Answers(
        ["1 - t * t"], {"the sigmoid's slope": ["t * (1 - t)"], "from .data": ["1 + -1 * self * self"]}
    ),
    "3.2": Answers(
        ["1 / other.data", "-self.data / other.data**2"],
        {
            "swapped": ["-self.data / other.data**2", "1 / other.data"],
            "from .data": ["1 / other", "-1 * self / (other * other)"],
            "from .data, not": ["1 / other.data", "-self / other**2"],
            "sign of by_bottom": ["1 / other.data", "self.data / other.data**2"],
        },
    ),
    "3.3": Answers(
        ["a_slope * b + a * b_slope"],
        {
            "Slopes do not multiply": ["a_slope * b_slope"],
            "it is a tuple of 2": ["a * b, a_slope * b + a * b_slope"],
            "NameError": ["da * b"],
        },
    ),
    "4.1": Answers(
        ["(w1 * delta1 + w2 * delta2) * (1 - h * h)"],
        {
            "the slope of σ": ["(w1 * delta1 + w2 * delta2) * h * (1 - h)"],
            "weights w1 and w2 are missing": ["(delta1 + delta2) * (1 - h * h)"],
        },
    ),
    "4.2": Answers(
        descent(),
        {
            "clear it": descent(clear="pass"),
            "uphill": descent(move="+="),
            "Call backward()": descent(backward=""),
            "cleared before they were used": descent(between="model.zero_grad()"),
            "x and y are one example": descent(clear="list(zip(x, y))"),
            "gradients are there": descent(move="-"),
        },
    ),
    "4.3": Answers(
        trained(2, [16, 16, 1], "sigmoid", "X, y", "epochs=2000"),
        {
            "Try two hidden layers": trained(2, [1], "sigmoid", "X, y", "epochs=100"),
            "has not been trained": ['nn.MLP(2, [16, 16, 1], "tanh", "sigmoid")'],
            "large enough": trained(2, [16, 16, 1], "sigmoid", "X, y", "epochs=2"),
            "returns its history": ["nn.fit(nn.MLP(2, [1]), X, y, epochs=1, progress=False)"],
        },
    ),
    "5.1": Answers(["1", "-2", "1"], {"At x = 3 it is -1, not 0": ["1", "-2", "0"]}),
    "5.2": Answers(["1", "-1", "1", "1", "-2.5"], {"On (1, 1, 1, 1)": ["1", "0", "1", "1", "-2.5"]}),
    "5.3": Answers(reader(13, 60), {"1,060 parameters": reader(14, 1), "train for longer": reader(2, 1)}),
    "6.1": Answers(
        ["x - grad(f)(x) / grad(grad(f))(x)"],
        {
            "a zero of f": ["x - f(x) / grad(f)(x)"],
            "to solve is to divide": ["x - np.linalg.solve(hessian(f)(x), grad(f)(x))"],
        },
    ),
    "6.2": Answers(["(1 + x * x) ** -1.5"], {"The derivative of squash is wrong": ["1 / sqrt(1 + x * x)"]}),
    "6.3": Answers(
        ['__import__("autograd").where(abs(r) <= 1, r * r / 2, abs(r) - 0.5)'],
        {
            "Choose with autograd's where": ["r * r / 2 if abs(r) <= 1 else abs(r) - 0.5"],
            "chained comparison": ['__import__("autograd").where(-1 <= r <= 1, r * r / 2, abs(r) - 0.5)'],
            "branches on a Value": ['__import__("numpy").where(abs(r) <= 1, r * r / 2, abs(r) - 0.5)'],
            ".data": ["r * r.data / 2"],
            "At r = 3 it is 4.5": ["r * r / 2"],
        },
    ),
    "7.1": Answers(
        ["[dot(weights, xs[i : i + len(weights)]) for i in range(len(xs) - len(weights) + 1)]"],
        {
            "back to front": ['np.convolve(xs, weights, "valid")'],
            "a list of 3": [
                "[dot(weights, xs[i : i + len(weights)]) for i in range(len(xs) - len(weights))]"
            ],
            "the sums are [2, -1, -5]": ["xs[1:]"],
        },
    ),
    "7.2": Answers(["0.5**10"], {"count the steps": ["0.5**11"], "multiplies δ": ["0.5"]}),
}
