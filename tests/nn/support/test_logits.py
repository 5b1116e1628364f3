"""Probabilities are known by their numbers, however their graph is spelt."""

import math
from functools import partial

import numpy as np
import pytest

import nn
from autograd import Value, clip, jit, logsumexp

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
        lambda: [Value(z).relu() for z in (1, 0)],
        lambda: [w * 2 + b for w, b in [(Value(0), 1), (Value(0), 0)]],
        lambda: [nn.Neuron(1, "linear", weights=[0], bias=bias)(3) for bias in (1, 0)],
    ],
)
def test_logits_that_happen_to_add_up_to_one_are_logits(outputs):
    assert nn.cross_entropy(outputs(), 0).data == pytest.approx(math.log(1 + math.exp(-1)))


@pytest.mark.parametrize("wrap", [float, Value])
@pytest.mark.parametrize("numbers", [[1, 0], [0.7, 0.2, 0.1], [0.33] * 3, np.float32([1, 2, 4]) / 7])
def test_bare_numbers_that_add_up_to_one_must_be_named(numbers, wrap):
    outputs = [wrap(x) for x in numbers]
    with pytest.raises(ValueError, match="probabilities=True"):
        nn.cross_entropy(outputs, 0)
    assert nn.cross_entropy(outputs, 0, True).data == pytest.approx(-math.log(numbers[0]))
    assert nn.cross_entropy(outputs, 0, False).data == pytest.approx(
        np.log(np.exp(numbers).sum()) - numbers[0]
    )


def test_a_compiled_loss_asks_too_on_a_later_call():
    loss = jit(lambda outputs: nn.cross_entropy(outputs, 0))
    assert loss([2.0, 2.0]) == pytest.approx(math.log(2))
    with pytest.raises(ValueError, match="probabilities=True"):
        loss([0.75, 0.25])


NEARLY = [lambda p: clip(p, 0.001, 0.999), lambda p: p + 0.001, lambda p: p * 0.99]


@pytest.mark.parametrize("change", NEARLY)
@pytest.mark.parametrize("logits", [[9.0, 0.0, -1.0], [0.0] * 3, [60.0] + [-5.0] * 26])
def test_a_softmax_that_was_changed_a_little_is_still_probabilities(change, logits):
    def loss(zs):
        return nn.cross_entropy([change(p) for p in nn.softmax(zs)], 0)

    expected = -math.log(change(math.exp(logits[0]) / np.exp(logits).sum()))
    assert loss(logits).data == pytest.approx(expected)
    assert jit(loss)(logits) == pytest.approx(expected)


@pytest.mark.parametrize("last", [lambda z: z, Value.relu, Value.tanh])
def test_logits_by_hand_that_come_near_one_stay_logits(last):
    for a, b, x in np.random.default_rng(0).uniform(0.05, 0.95, (200, 3)):
        wanted = np.array([a, 1 - a])
        sums = np.arctanh(wanted) if last is Value.tanh else wanted
        weights = [(Value(b), Value(z - b * x)) for z in sums]
        loss = nn.cross_entropy([last(w * x + bias) for w, bias in weights], 0)
        assert loss.data == pytest.approx(np.log(np.exp(wanted).sum()) - a)


@pytest.mark.parametrize("told", [None, True, False])
def test_fit_can_be_told(told):
    model = nn.Sequential(nn.Layer(1, 3, "softmax", seed=0), lambda ps: [p + 0.001 for p in ps])
    X = [[1.0], [2.0], [3.0]]
    p = nn.predict(model, X)
    if told is False:
        p = np.exp(p) / np.exp(p).sum(axis=1, keepdims=True)
    loss = partial(nn.cross_entropy, probabilities=told)
    history = nn.fit(model, X, ["a", "b", "c"], loss, epochs=1, progress=False)
    assert history.compiled and history.loss_name == "cross_entropy"
    assert history.loss[0] == pytest.approx(-np.log(p.diagonal()).mean())


def test_two_sigmoids_near_a_half_are_not_one_distribution():
    with pytest.raises(ValueError, match="sigmoid outputs"):
        nn.cross_entropy([(Value(w) * 0.1).sigmoid() for w in (0.1, -0.2)], 0)


@pytest.mark.parametrize(
    "alter", [lambda p: p + 0.001, lambda p: p.clip(0.001, 0.999), lambda p: p.astype(np.float16)]
)
def test_plain_probabilities_that_are_slightly_off_are_not_taken_as_logits(alter):
    exponentials = np.exp([4.0, 0.0, -9.0])
    outputs = alter(exponentials / exponentials.sum()).tolist()
    compiled = jit(lambda row: nn.cross_entropy(row, 0))
    compiled(LOGITS)
    for loss in partial(nn.cross_entropy, target=0), compiled:
        with pytest.raises(ValueError, match="probabilities=True"):
            loss(outputs)
