"""What dropout adds to a step of `fit`, and an embedding against the one-hot rows that it replaces."""

from functools import partial
from itertools import pairwise

import numpy as np

import nn
from benchmarks.timing import per_call, within

STEPS = 200


class OneHot(nn.Module):
    """An embedding as a linear layer, applied to each token's one-hot row."""

    def __init__(self, table):
        self.layer = nn.Layer(len(table.rows), len(table.rows[0]), "linear")
        self.layer.weights = np.array([[w.data for w in row] for row in table.rows]).T

    def __call__(self, x):
        count = self.layer.nin
        return [h for start in range(0, len(x), count) for h in self.layer(x[start : start + count])]


def steps(model, X, y, batch, epochs):
    assert nn.fit(model, X, y, epochs=epochs, batch_size=batch, seed=0, progress=False).compiled


def step_times(jobs, y, batch, epochs=60):
    """Return the seconds a step of each (model, X). A call of one epoch is taken off, and tracing with it."""
    runs = {(k, n): partial(steps, *job, y, batch, n) for k, job in enumerate(jobs) for n in (1, epochs + 1)}
    times = per_call(runs)
    return [(times[k, epochs + 1] - times[k, 1]) / (epochs * STEPS) for k in range(len(jobs))]


def dropout(sizes, batch):
    def network(p):
        hidden = [nn.Layer(*pair, seed=k) for k, pair in enumerate(pairwise(sizes[:-1]))]
        parts = [part for layer in hidden for part in (layer, nn.Dropout(p))]
        return nn.Sequential(*parts, nn.Layer(*sizes[-2:], "softmax", seed=9))

    random = np.random.default_rng(0)
    X = random.normal(size=(STEPS * batch, sizes[0]))
    y = X[:, : sizes[-1]].argmax(axis=1)  # It must be learnt, or `fit` would spend time on saying why not.
    times = step_times([(network(0.3), X), (network(0), X)], y, batch)
    what = f"{'-'.join(map(str, sizes))}, batch {batch}: dropout after each hidden layer, against none"
    return within(what, *times, 1.3)


def embedding(count, size, tokens, batch):
    def network(first):
        return nn.Sequential(first, nn.MLP(tokens * size, [32, 10], "tanh", "softmax", seed=0))

    random, table = np.random.default_rng(0), nn.Embedding(count, size, seed=0)
    X = random.integers(count, size=(STEPS * batch, tokens))
    y = X[:, 0] % 10
    jobs = [(network(table), X), (network(OneHot(table)), np.eye(count)[X].reshape(len(X), -1))]
    np.testing.assert_allclose(*(nn.predict(*job) for job in jobs))
    what = f"{tokens} token(s) in a table of {count} × {size}, batch {batch}, against one-hot rows"
    return within(what, *step_times(jobs, y, batch), 1)


def rows():
    for job in ([64, 32, 10], 32), ([64, 32, 10], 1), ([2, 16, 16, 2], 32), ([30, 100, 50, 3], 64):
        yield dropout(*job)
    for job in (27, 8, 3, 32), (27, 8, 3, 1), (10, 16, 4, 32), (300, 16, 2, 32):
        yield embedding(*job)
