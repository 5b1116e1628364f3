"""Time training where there is no Numba, and print the seconds as JSON. It runs in Pyodide too."""

import json
import sys

sys.modules["numba"] = sys.modules["llvmlite"] = None  # Importing either now fails.

import numpy as np  # noqa: E402

import nn  # noqa: E402
from benchmarks.timing import per_call  # noqa: E402
from nn.train.epochs import EagerRun  # noqa: E402
from nn.train.inference import Predictor  # noqa: E402
from nn.train.setup import Problem  # noqa: E402
from nn.train.trainer import Trainer  # noqa: E402

ROWS, BATCH, EPOCHS = 150, 30, 10


def problem(activation):
    model = nn.MLP(2, [8, 6, 1], activation=activation, output="sigmoid", seed=0)
    return Problem(model, *nn.datasets.circles(ROWS), batch_size=BATCH, seed=0)


def steps(activation):
    """Return the seconds that a step takes with NumPy and on the engine, once their losses have agreed."""
    arrays, engine = Trainer(problem(activation)).run, EagerRun(problem(activation))
    arrays.load(EagerRun.save(arrays))
    np.testing.assert_allclose(*([loss for loss, _ in run.epochs(2)] for run in (arrays, engine)), rtol=1e-9)
    seconds = per_call(
        {"ours": lambda: list(arrays.epochs(EPOCHS)), "engine": lambda: list(engine.epochs(1))}
    )
    return seconds["ours"] / EPOCHS * BATCH / ROWS, seconds["engine"] * BATCH / ROWS


def grid():
    predictor = Predictor(problem("tanh").model, np.mgrid[-1:1:50j, -1:1:50j].reshape(2, -1).T)
    return per_call({"ours": predictor})["ours"]


print(json.dumps({"steps": {name: steps(name) for name in ("tanh", "relu")}, "grid": grid()}))
