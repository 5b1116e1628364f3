"""Driving the compiler's Evaluators and Learners directly, and the same descent on the engine."""

import numpy as np

from autograd.compiler import State, UpdateRule
from autograd.compiler.arrays.jobs import ArrayEvaluator, ArrayLearner
from autograd.compiler.many_rows import KernelEvaluator, KernelLearner
from autograd.compiler.tracing import Trace

EVALUATORS = KernelEvaluator, ArrayEvaluator
LEARNERS = KernelLearner, ArrayLearner


def agreed(in_kernels, with_numpy):
    """Return the kernels' numbers, once NumPy's are the same. So one reference checks them both."""
    np.testing.assert_allclose(with_numpy, in_kernels, rtol=1e-9, atol=1e-13)
    return in_kernels


def evaluate(trace, X, key=0.0):
    return agreed(*(kind(trace, len(X))(X, key=key) for kind in EVALUATORS))


def learner_for(loss, weights, X, batch, kind=KernelLearner):
    """Return a Learner of `loss(row)`, loaded with the weights as they are."""
    learner = kind(Trace(lambda x: [loss(x)], X[0].tolist()), weights, len(X), batch)
    learner.load(State(np.array([w.data for w in weights]), np.zeros((2, len(weights))), 0))
    return learner


def mean_gradient(loss, weights, X, batch):
    return agreed(*(learner_for(loss, weights, X, batch, kind).gradient(X, X[:, :0]) for kind in LEARNERS))


def descend(learner, X, epochs, rate, momentum=0.0):
    list(
        learner.epochs(X, X[:, :0], UpdateRule(False, rate, momentum), bytes(8 * epochs), False, rescue=None)
    )
    return learner.save().weights.tolist()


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
