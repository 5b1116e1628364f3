"""Small data, models written by hand, and the textbook loop that `fit` is held against."""

import math
from functools import partial

import numpy as np
import pytest

import nn
from autograd import Value, total

fit = partial(nn.fit, progress=False)

CORNERS, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]

X = np.random.default_rng(0).normal(size=(11, 2)).round(3)
AMOUNTS = X @ [1.5, -2] + 0.5
TWO = (X[:, 0] > X[:, 1]).astype(int)
THREE = np.arange(11) % 3


def weights(model):
    return [p.data for p in model.parameters()]


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


class Formula(nn.Module):
    """A model whose output is `f(w, x)`."""

    def __init__(self, f, start=(0.3, -0.2, 0.1)):
        self.f, self.w = f, [Value(number) for number in start]

    def __call__(self, x):
        return self.f(self.w, x)


def plane(w, x):
    return w[0] * x[0] + w[1] * x[1] + w[2]


class PlainDescent(nn.SGD):
    """SGD as a student would write it. Having a step of its own, it makes `fit` run eagerly."""

    def step(self):
        self.last = [p.grad for p in self.parameters]
        for p in self.parameters:
            p.data -= self.lr * p.grad


def by_hand(model, X, y, loss, optimizer, epochs, batch_size=None, seed=0, penalty=None, clip=math.inf):
    """Train with the engine alone, and return each epoch's mean loss."""
    batches, means = nn.batches(X, y, batch_size, seed=seed), []
    for _ in range(epochs):
        means.append(0.0)
        for rows, targets in batches:
            mean = total(loss(model(x), target) for x, target in zip(rows, targets)) / len(rows)
            optimizer.zero_grad()
            (mean + penalty() if penalty else mean).backward()
            if (length := math.hypot(*(p.grad for p in optimizer.parameters))) > clip:
                for p in optimizer.parameters:
                    p.grad *= clip / length
            optimizer.step()
            means[-1] += mean.data * len(rows) / len(X)
    return means
