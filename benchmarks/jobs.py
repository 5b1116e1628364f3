"""What is timed: a function, the training jobs, and the same networks written by hand."""

from itertools import pairwise

import numpy as np

import nn
from autograd import Value


def rosenbrock(x):
    return sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(x))


class Job:
    """A network, its data and its optimiser. Shuffling is off, so that every contender does the same work."""

    def __init__(self, sizes, activation, batch, loss, optimizer, batches=1):
        self.sizes, self.activation, self.batch, self.loss = sizes, activation, batch, loss
        self.adam, self.rate = optimizer == "Adam", 0.001
        shape = (
            "-".join(map(str, sizes))
            if len(sizes) < 7
            else f"{sizes[0]}-{len(sizes) - 2}×{sizes[1]}-{sizes[-1]}"
        )
        self.name = f"{shape} {activation}, batch {batch}, {optimizer}"
        random = np.random.default_rng(0)
        self.X = random.normal(size=(batch * batches, sizes[0]))
        side = np.sin(2 * self.X[:, 0]) > self.X[:, -1] / 2
        self.y = {
            "binary_cross_entropy": 1.0 * side,
            "hinge": 2.0 * side - 1,
            "squared_error": np.sin(2 * self.X[:, 0]),
            "cross_entropy": (self.X @ random.normal(size=(sizes[0], sizes[-1]))).argmax(axis=1),
        }[loss]
        self.weights = weights_of(self.model())
        self.steps = batches

    def model(self):
        output = "sigmoid" if self.loss == "binary_cross_entropy" else "linear"
        return nn.MLP(self.sizes[0], self.sizes[1:], self.activation, output, seed=0)

    def fit(self, model, epochs):
        optimizer = (nn.Adam if self.adam else nn.SGD)(model.parameters(), lr=self.rate)
        history = nn.fit(
            model,
            self.X,
            self.y,
            getattr(nn, self.loss),
            optimizer,
            epochs,
            self.batch,
            False,
            progress=False,
        )
        assert history.compiled
        return model


def weights_of(model):
    return [np.array(part) for layer in model.layers for part in (layer.weights, layer.biases)]


def small_networks():
    return [
        Job([2, 4, 1], "tanh", 4, "binary_cross_entropy", "SGD"),
        Job([2, 16, 16, 1], "relu", 100, "hinge", "SGD"),
        Job([2, 16, 16, 1], "tanh", 100, "binary_cross_entropy", "Adam"),
        Job([64, 32, 10], "relu", 32, "cross_entropy", "Adam", 40),
        Job([64, 32, 10], "relu", 1, "cross_entropy", "SGD", 500),
        Job([1, 32, 1], "sigmoid", 256, "squared_error", "Adam"),
        Job([4, 8, 3], "tanh", 16, "cross_entropy", "Adam", 10),
        Job([2, *[16] * 10, 1], "tanh", 64, "binary_cross_entropy", "Adam", 4),
    ]


def other_shapes():
    """Shapes near those, with sizes that fit no vector or tile."""
    return [
        Job([3, 7, 5, 1], "tanh", 10, "squared_error", "SGD", 5),
        Job([13, 21, 6], "sigmoid", 50, "cross_entropy", "Adam", 4),
        Job([30, 50, 30, 1], "relu", 75, "binary_cross_entropy", "SGD", 8),
        Job([100, 25, 5], "tanh", 3, "cross_entropy", "Adam", 50),
    ]


class ByHand(nn.Module):
    """A job's network from bare Values, as `sum(w * x ...)` or as a loop with `+=`."""

    def __init__(self, job, loop=False):
        self.job_loss, self.activation, self.loop = job.loss, job.activation, loop
        self.W = [[[Value(w) for w in row] for row in matrix] for matrix in job.weights[::2]]
        self.b = [[Value(b) for b in biases] for biases in job.weights[1::2]]

    def unit(self, weights, bias, x):
        if not self.loop:
            return sum(w * xi for w, xi in zip(weights, x)) + bias
        z = bias
        for w, xi in zip(weights, x):
            z += w * xi
        return z

    def __call__(self, x):
        for k, (matrix, biases) in enumerate(zip(self.W, self.b)):
            x = [getattr(z, self.activation)() for z in x] if k else x
            x = [self.unit(weights, bias, x) for weights, bias in zip(matrix, biases)]
        return x if len(x) > 1 else x[0].sigmoid() if self.job_loss == "binary_cross_entropy" else x[0]


def shared(job, transposed):
    """The same, with the third layer using the second one's weights."""
    model = ByHand(job)
    model.W[2] = [list(column) for column in zip(*model.W[1])] if transposed else model.W[1]
    return model
