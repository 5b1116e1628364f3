import copy
import math
import pickle

import pytest

import nn
from autograd import Value

OPTIMISERS = [lambda ps: nn.SGD(ps, 0.1, momentum=0.9), lambda ps: nn.Adam(ps, 0.1)]


def descend(optimizer, loss, steps=1):
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


def test_one_adam_step_moves_by_the_rate():
    w = Value(1)
    descend(nn.Adam([w], lr=0.1), lambda: 5 * w)
    assert w.data == pytest.approx(0.9)


def test_adam_follows_its_published_equations():
    w, expected, m, v = Value(2), 2, 0, 0
    descend(nn.Adam([w], 0.1, betas=(0.8, 0.9), eps=1e-3), lambda: w**4, steps=20)
    for t in range(1, 21):
        g = 4 * expected**3
        m, v = 0.8 * m + 0.2 * g, 0.9 * v + 0.1 * g * g
        expected -= 0.1 * m / (1 - 0.8**t) / (math.sqrt(v / (1 - 0.9**t)) + 1e-3)
    assert w.data == pytest.approx(expected, rel=1e-12)


def test_momentum_adds_up_earlier_gradients():
    w = Value(0)
    descend(nn.SGD([w, w], lr=1, momentum=0.5), lambda: 1 * w, steps=3)
    assert w.data == -(1 + 1.5 + 1.75) and type(w.data) is float


@pytest.mark.parametrize("make", OPTIMISERS)
def test_a_step_that_would_break_a_weight_changes_nothing(make):
    a, b = Value(1), Value(0, "b")
    optimizer = make([a, b])
    with pytest.raises(FloatingPointError, match="parameter b"):
        descend(optimizer, lambda: a + b.sqrt())
    assert (a.data, b.data, optimizer.steps, optimizer.memory.any()) == (1, 0, 0, False)


@pytest.mark.parametrize("make", OPTIMISERS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda held: pickle.loads(pickle.dumps(held))])
def test_a_model_and_its_optimiser_copied_together_train_on_alike(make, duplicate):
    def train(model, optimizer):
        descend(optimizer, lambda: nn.cross_entropy(model([1, -2]), 1), steps=3)
        return [p.data for p in model.parameters()]

    model = nn.MLP(
        2, [2, 2, 2], ["tanh", Value.cos], "softmax", connections=[[[1, 0], [1, 1]], None, None], seed=0
    )
    model.classes_ = ["no", "yes"]
    optimizer = make(model.parameters())
    before = train(model, optimizer)
    twin, its_optimizer = duplicate((model, optimizer))
    after = train(twin, its_optimizer)
    assert [p.data for p in model.parameters()] == before != after
    assert train(model, optimizer) == after
    assert (repr(twin), twin.classes_) == (repr(model), ["no", "yes"])
    assert [p.place for p in twin.parameters()] == [p.place for p in model.parameters()]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.SGD(nn.Neuron(1)), TypeError, "the model itself"),
        (lambda: nn.SGD([Value(1) + 1]), TypeError, "leaf Values"),
        (lambda: nn.SGD([]), ValueError, "at least one"),
        (lambda: nn.SGD([Value(1)], lr=-1), ValueError, "lr must be"),
        (lambda: nn.SGD([Value(1)], momentum=1), ValueError, "under 1"),
        (lambda: nn.Adam([Value(1)], lr=math.nan), ValueError, "lr must be"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
