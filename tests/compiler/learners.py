"""Driving the compiler's Learner directly, and the same descent on the engine."""

import numpy as np

from autograd.compiler.learner import Learner, Rule
from autograd.compiler.tracing import Trace


def learner_for(loss, weights, X, batch):
    """Return a Learner of `loss(row)`, loaded with the weights as they are."""
    learner = Learner(Trace(lambda x: [loss(x)], X[0].tolist()), weights, X, np.empty((len(X), 0)), batch)
    learner.load(np.array([w.data for w in weights]), np.zeros((2, len(weights))), 0)
    return learner


def mean_gradient(loss, weights, X, batch):
    return learner_for(loss, weights, X, batch).gradient()


def descend(learner, epochs, rate, momentum=0.0):
    learner.follow(Rule(False, rate, momentum))
    learner.plan(bytes(8 * epochs), False)
    while learner.task.epoch < epochs:
        assert learner.advance() is None
    return learner.weights().tolist()


def descend_eagerly(loss, weights, X, batch, epochs, rate, momentum=0.0):
    velocity = [0.0] * len(weights)
    for _ in range(epochs):
        for start in range(0, len(X), batch):
            rows = X[start : start + batch].tolist()
            for w in weights:
                w.grad = 0.0
            (sum(map(loss, rows)) / len(rows)).backward()
            velocity = [momentum * v + w.grad for v, w in zip(velocity, weights)]
            for w, v in zip(weights, velocity):
                w.data -= rate * v
    return [w.data for w in weights]
