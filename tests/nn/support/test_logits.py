"""Probabilities are known by their numbers, however their graph is spelt."""

import math

import numpy as np
import pytest

import nn
from autograd import Value, clip, logsumexp

LOGITS = [0.5, 4.5, -1.0]


def exps(zs):
    es = [z.exp() for z in zs]
    return es, sum(es, Value(0))


def with_constants_made_first(zs):
    whole, one, epsilon = Value(0), Value(1), Value(1e-10)
    for z in zs:
        whole += z.exp()
    return [z.exp() * one / (whole + epsilon) for z in zs]


SPELLINGS = {
    "constants first": with_constants_made_first,
    "power": lambda zs: [e * exps(zs)[1] ** -1 for e in exps(zs)[0]],
    "reciprocal": lambda zs: [e * (Value(1) / exps(zs)[1]) for e in exps(zs)[0]],
    "base e": lambda zs: [np.e**z / sum(np.e**z for z in zs) for z in zs],
    "logsumexp": lambda zs: [(z - logsumexp(zs)).exp() for z in zs],
    "epsilon": lambda zs: [p + 1e-9 for p in nn.softmax(zs)],
    "clipped": lambda zs: [clip(p, 1e-7, 1 - 1e-7) for p in nn.softmax(zs)],
    "mean of two": lambda zs: [(p + q) / 2 for p, q in zip(nn.softmax(zs), nn.softmax([z + 1 for z in zs]))],
}


@pytest.mark.parametrize("logits", [LOGITS, [0.0, 0.0, 0.0]])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_softmax_of_ones_own_is_not_softmaxed_again(spelling, logits):
    zs, p = [Value(z) for z in logits], np.exp(logits) / np.exp(logits).sum()
    loss = nn.cross_entropy(SPELLINGS[spelling](zs), 1)
    loss.backward()
    assert loss.data == pytest.approx(-math.log(p[1]), abs=1e-8)
    assert [z.grad for z in zs] == pytest.approx(p - [0, 1, 0], abs=1e-8)


@pytest.mark.parametrize(
    "outputs",
    [
        lambda: [1, 0],
        lambda: [Value(1), Value(0)],
        lambda: [Value(z).relu() for z in (1, 0)],
        lambda: [w * 2 + b for w, b in [(Value(0), 1), (Value(0), 0)]],
        lambda: [nn.Neuron(1, "linear", weights=[0], bias=bias)(3) for bias in (1, 0)],
    ],
)
def test_logits_that_happen_to_add_up_to_one_are_logits(outputs):
    assert nn.cross_entropy(outputs(), 0).data == pytest.approx(math.log(1 + math.exp(-1)))
