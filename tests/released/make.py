"""Write the files that stand for what users saved with release 0.1.0 (commit da26fe7).

They were made once, with `python -c "from tests.released.make import main; main()"` at that commit.
Never make them again with later code: that they still open is what they are for.
"""

import json
import pickle
from pathlib import Path

import nn
from autograd import Value, defop, grad, jit, sqrt, tanh, topological_order, total, where

HERE = Path(__file__).parent
X = [[0.1 * i - 0.5, (0.37 * i) % 1] for i in range(12)]
TWO = ["low", "high", "high"] * 4
THREE = [i % 3 for i in range(12)]

hypot = defop("hypot", lambda a, b: sqrt(a * a + b * b), lambda a, b, out: a / out, lambda a, b, out: b / out)


def swish(z):
    return z * z.sigmoid()


def bowl(x):
    return x[0] ** 2 + 3 * x[1] ** 2


class Residual(nn.Module):
    def __init__(self, seed):
        self.hidden = nn.Layer(2, 2, swish, connections=[[1, 0], [1, 1]], seed=seed)
        self.last = nn.Layer(2, 1, "linear", seed=seed + 1, number=2)
        self.scale, self.shifts = Value(0.1, label="scale"), {"a": Value(0.2), "b": Value(-0.3)}

    def __call__(self, x):
        inner = [xi + self.scale * h for xi, h in zip(x, self.hidden(x))]
        return tanh(self.last(inner) + self.shifts["a"]) + 2 * self.shifts["b"]


def paused(model, y, optimizer, loss):
    history = nn.fit(model, X, y, None, optimizer, 5, 4, seed=0, progress=False, record_gradients=True)
    root = total(loss(model(x), target) for x, target in zip(X, THREE)) / len(X)
    root.backward()
    return model, optimizer, history, root


def runs():
    two = nn.MLP(2, [3, 1], activation="tanh", output="sigmoid", seed=0)
    three = nn.MLP(2, [3, 3], activation="relu", output="softmax", seed=1)
    own = Residual(2)
    return {
        "two": paused(
            two, TWO, nn.Adam(two.parameters(), 0.05), lambda a, k: nn.binary_cross_entropy(a, k > 0)
        ),
        "three": paused(three, THREE, nn.SGD(three.parameters(), 0.1, 0.9), nn.cross_entropy),
        "own": paused(own, THREE, nn.Adam(own.parameters()), nn.squared_error),
    }


def graph():
    """Every layout of node: a number on either side, one input, several, a blocked edge, an edited leaf."""
    a, b, z = Value(3.0, "a"), Value(-1.0, "b"), Value(40.0, "z")
    p = nn.softmax([a, b, 0.5])
    root = 2 / a + b**2 + hypot(a, 4) + where(b > 0, sqrt(b), a) + b.relu() - p[0].log()
    root = root + nn.binary_cross_entropy(z.sigmoid(), 0) + nn.hinge(b, 1)
    a.data = 5.0
    return root, [a, b, z]


def carry_on(saved):
    """Return the numbers that a user gets from what was saved."""
    numbers = {}
    for name, (model, optimizer, history, root) in saved["runs"].items():
        kept = [root.data, *(node.grad for node in topological_order(root) if node.op is None)]
        root.backward()
        again = [p.grad for p in model.parameters()]
        more = nn.fit(
            model, X, TWO if name == "two" else THREE, None, optimizer, 3, 4, seed=1, progress=False
        )
        numbers[name] = [
            *sorted(kept), *again, *history.loss, *history.gradient_norms.flat, *more.loss, optimizer.steps,
            *nn.predict(model, X).flat,
        ]  # fmt: skip
    root, leaves = saved["graph"]
    root.backward()
    numbers["graph"] = [root.data, *(leaf.data for leaf in leaves), *(leaf.grad for leaf in leaves)]
    numbers["functions"] = [saved["jit"]([1, 2]), *saved["grad"]([1, 2])]
    return numbers


def main():
    saved = {"runs": runs(), "graph": graph(), "jit": jit(bowl), "grad": grad(bowl)}
    (HERE / "paused.pickle").write_bytes(pickled := pickle.dumps(saved))
    own = saved["runs"]["own"][0]
    nn.save(own, HERE / "own_model.safetensors")
    numbers = {"own_model": nn.predict(own, X).tolist(), **carry_on(pickle.loads(pickled))}
    (HERE / "numbers.json").write_text(json.dumps(numbers) + "\n")
