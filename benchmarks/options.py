"""Learning digits, what each of `fit`'s options adds to that, and a large model's file."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import nn
from benchmarks.jobs import weights_of
from benchmarks.timing import medians, show, under, within

RATE = 0.01

OPTIONS = {
    "clipping": {"clip": 0.5},
    "L1": {"l1": 1e-5},
    "L2": {"l2": 1e-4},
    "a callback": {"callback": lambda history: history.loss[-1] < 0},
    "recorded gradient sizes": {"record_gradients": True},
}


def digits():
    """Return X and y for training, and then for the quarter that is held out."""
    X, y = load_digits(return_X_y=True)
    held, kept = np.split(np.random.default_rng(0).permutation(len(X)), [len(X) // 4])
    return X[kept] / 16, y[kept], X[held] / 16, y[held]


def fit_digits(models, X, y, epochs, batch, **options):
    """Each call takes a new model, so it pays for tracing too."""
    model = models.pop()
    optimizer = nn.Adam(model.parameters(), RATE)
    history = nn.fit(model, X, y, None, optimizer, epochs, batch, seed=0, progress=False, **options)
    assert history.compiled and history.epochs == epochs
    return model


def learning(epochs, batch, rounds=25):
    X, y, *held_out = digits()
    runs = {
        name: partial(
            fit_digits,
            [nn.MLP(64, [32, 10], seed=0) for _ in range(rounds + 1)],
            X,
            y,
            epochs,
            batch,
            **options,
        )
        for name, options in {"plain": {}, **OPTIONS}.items()
    }
    trained = {name: run() for name, run in runs.items()}
    plain = trained["plain"].layers[0].weights
    for name in OPTIONS:  # An option that only watches leaves the weights alone, and the others must not.
        watches = name in ("a callback", "recorded gradient sizes")
        assert np.allclose(trained[name].layers[0].weights, plain) == watches, name
    times = medians(runs, rounds)
    batching = f"batches of {batch}" if batch else "the whole set"
    right = nn.accuracy(trained["plain"], *held_out)
    yield (
        f"Digits, 64-32-10, a quarter held out: {epochs} epochs of {batching}",
        f"{right:.1%} in {show(times['plain'])}",
        "≥ 96% in < 1 s",
        right >= 0.96 and times["plain"] < 1,
    )
    for name in OPTIONS:
        yield within(f"The same with {name}", times[name], times["plain"], 1.3)


def large_model():
    models = [nn.MLP(784, [1000, 10], seed=0)]  # All are kept, so that freeing one is not timed.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.safetensors")
        runs = {
            "Building": lambda: models.append(nn.MLP(784, [1000, 10], seed=0)),
            "Saving": lambda: nn.save(models[0], path),
            "Loading": lambda: models.append(nn.load(path)),
        }
        rounds = []
        for _ in range(3):
            rounds.append(medians(runs, 1))
            np.testing.assert_equal(weights_of(models[-1]), weights_of(models[0]))
            del models[1:]
    for name in runs:
        yield under(f"{name} 784-1000-10", float(np.median([times[name] for times in rounds])), 2)


def rows():
    yield from learning(30, 32)
    yield from learning(100, None)
    yield from large_model()
