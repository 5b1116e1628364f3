"""Write the files that stand for what users saved with release 0.2.0 (commit 53a9116).

They were made once, with `python -c "from tests.released.v0_2_0.make import main; main()"` at that commit.
Never make them again with later code: that they still open is what they are for.
"""

import json
import math
import pickle
from pathlib import Path

import numpy as np

import autograd
import nn
from autograd import Value, defop, dot, grad, jit, pick, sqrt, topological_order, total, where

HERE = Path(__file__).parent
X = [[0.1 * i - 0.5, (0.37 * i) % 1] for i in range(12)]
TOKENS = [[i % 4, (i * i) % 3] for i in range(12)]
TWO = ["low", "high", "high"] * 4
THREE = [i % 3 for i in range(12)]

hypot = defop("hypot", lambda a, b: sqrt(a * a + b * b), lambda a, b, out: a / out, lambda a, b, out: b / out)

#: The arguments of `nn.homework` for each pinned sheet.
SHEETS = [
    {"sizes": [2, 2, 1], "seed": 1},
    {"sizes": [2, 2, 1], "seed": "José García", "lr": 0.1},
    {"sizes": [2, 2, 1], "seed": "ada LOVELACE", "secret": "week 3"},
    {"sizes": [2, 2, 1], "seed": 3, "activation": "tanh"},
    {"sizes": [3, 2, 1], "seed": "O’Neil, Pat", "activation": "sigmoid", "output": "sigmoid", "lr": 0.5},
    {"sizes": [2, 3, 2], "seed": "007", "activation": "linear", "notation": "hamilton"},
    {"sizes": [2, 2, 2, 1], "seed": 12},
    {"sizes": [2, 1], "seed": 0, "output": "sigmoid"},
]


def bowl(x):
    return x[0] ** 2 + 3 * x[1] ** 2


class Scaled(nn.Module):
    """A model of one's own, which holds data besides its weights."""

    def __init__(self, seed):
        self.hidden = nn.Layer(2, 3, autograd.elu, connections=[[1, 0], [1, 1], [0, 1]], seed=seed)
        self.last = nn.Neuron(3, "linear", seed=seed + 1, place=(2, 1))
        self.gain = Value(0.5 + seed, label="gain")
        self.squash = autograd.leaky_relu
        self.means = np.array([0.25, 0.5]) * seed
        self.notes = {"seed": seed, "units": ["cm", "kg"]}

    def __call__(self, x):
        centred = [number - mean for number, mean in zip(x, self.means.tolist())]
        return self.gain * self.squash(self.last(self.hidden(centred)))


def letters(seed):
    return nn.Sequential(
        nn.Embedding(4, 2, seed=seed), nn.Dropout(0.25), nn.Layer(4, 3, "softmax", seed=seed)
    )


#: What each model is trained on.
DATA = {
    "neuron": (X, TWO),
    "layer": (X, THREE),
    "mlp": (X, THREE),
    "letters": (TOKENS, THREE),
    "own": (X, [0.5 * k for k in THREE]),
}


def train(name, model, optimizer, seed):
    rows, targets = DATA[name]
    options = {"optimizer": optimizer, "epochs": 4, "batch_size": 4, "seed": seed}
    return nn.fit(model, rows, targets, progress=False, record_gradients=True, **options)


def runs():
    models = {
        "neuron": nn.Neuron(2, "sigmoid", seed=0),
        "layer": nn.Layer(2, 3, "softmax", seed=1),
        "mlp": nn.MLP(2, [4, 3, 3], activation=["tanh", "relu"], seed=2),
        "letters": letters(3),
        "own": Scaled(1),
    }
    paused = {}
    for k, (name, model) in enumerate(models.items()):
        weights = model.parameters()
        optimizer = nn.SGD(weights, 0.1, 0.9) if k % 2 else nn.Adam(weights, 0.05)
        paused[name] = model, optimizer, train(name, model, optimizer, seed=0)
    return paused


def cube(x):
    out = Value(x.data**3, (x,), "cube")

    def _backward():
        x.grad += 3 * x.data**2 * out.grad

    out._backward = _backward
    return out


def graph():
    """Every way to make a node, with a blocked edge, an edited leaf and an attribute of the user's own."""
    a, b, c = Value(3.0, "a"), Value(-1.0, "b"), Value(0.5, "c")
    a.unit = "cm"
    model = Scaled(2)
    compiled = jit(lambda x: [c * x[0] + b, c * c * x[1]])([2.0, 4.0])
    terms = [
        dot([a, b], [2.0, c], c),
        hypot(a, 4),
        cube(b) * c,
        pick([a, b * c, 7.0], 1),
        compiled[0] * compiled[1],
        2 / a - b**2 + (-c).exp(),
        where(b > 0, sqrt(b), a) + b.relu(),
        nn.cross_entropy(nn.softmax([a, b, 0.5]), 1),
        nn.squared_error(model([1.0, 2.0]), 1),
    ]
    root = total(terms)
    root.backward()
    a.data = 5.0
    return root, [a, b, c, *model.parameters()]


def carry_on(saved):
    """Return the numbers that a user gets from what was pickled."""
    numbers = {}
    for name, (model, optimizer, history) in saved["runs"].items():
        numbers[name] = [*history.loss, *history.gradient_norms.flat, *resume(name, model, optimizer)]
    root, leaves = saved["graph"]
    kept = sorted(node.grad for node in topological_order(root))
    root.backward()
    numbers["graph"] = [root.data, *kept, *(leaf.data for leaf in leaves), *(leaf.grad for leaf in leaves)]
    numbers["functions"] = [saved["jit"]([1, 2]), *saved["grad"]([1, 2]), *saved["both"]([1, 2])]
    assert all(math.isfinite(x) for row in numbers.values() for x in row)
    return numbers


def resume(name, model, optimizer):
    """Return a model's outputs, its losses as it trains on, and its outputs after that."""
    rows, _ = DATA[name]
    before = nn.predict(model, rows)
    more = train(name, model, optimizer, seed=1)
    return [*before.flat, *more.loss, optimizer.steps, *nn.predict(model, rows).flat]


def from_files():
    """Return the numbers that a user gets from the saved files."""
    own = Scaled(5)
    adam = nn.Adam(own.parameters())
    nn.load(HERE / "own.safetensors", into=own, optimizer=adam)
    chain = nn.load(HERE / "letters.safetensors")
    sgd = nn.SGD(chain.parameters(), 0.5, 0.5)
    nn.load(HERE / "letters.safetensors", into=chain, optimizer=sgd)
    return {
        "own": [*own.means, own.notes["seed"], *resume("own", own, adam)],
        "letters": resume("letters", chain, sgd),
    }


def main():
    paused = runs()
    for name in "own", "letters":
        model, optimizer, _ = paused[name]
        nn.save(model, HERE / f"{name}.safetensors", optimizer)
    saved = {"runs": paused, "graph": graph(), "jit": jit(bowl), "grad": grad(bowl), "both": jit(grad(bowl))}
    pickled = pickle.dumps(saved)
    (HERE / "paused.pickle").write_bytes(pickled)
    numbers = {
        "pickle": carry_on(pickle.loads(pickled)),
        "files": from_files(),
        "sheets": [nn.homework(**options).answers for options in SHEETS],
    }
    (HERE / "numbers.json").write_text(json.dumps(numbers, ensure_ascii=False) + "\n", encoding="utf-8")
