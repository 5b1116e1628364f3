"""`diagnose` after a training loop that was written by hand, with each of the usual slips."""

import math
import pickle
import random

import numpy as np
import pytest

import nn
from autograd import Value
from nn.train.diagnosis import own_loop

X, Y = nn.datasets.moons(30, seed=0)


def network(activation="tanh", seed=0):
    return nn.MLP(2, [4, 1], activation, "sigmoid", seed=seed)


def loop(model, rate=0.5, steps=40, data=(X, Y)):
    """Return the losses as Values. A negative rate is the wrong sign, and 0 never moves a weight."""
    losses = []
    for _ in range(steps):
        loss = sum(nn.binary_cross_entropy(model(x), y) for x, y in zip(*data)) / len(data[0])
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= rate * p.grad
        losses.append(loss)
    return losses


def words(report):
    return " ".join(repr(report).split())


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
@pytest.mark.parametrize("rate", [-0.1, -1, 0, 1e-7])
def test_a_loop_that_does_not_descend_is_the_first_cause(rate, activation):
    model = network(activation)
    report = nn.diagnose(model, X, Y, loop(model, rate))
    assert not report and report.causes[0].kind == "loop"
    for part in "The model can learn", "sign", ".data", "zero_grad", "rate":
        assert part in words(report)


@pytest.mark.parametrize("seed", range(5))
def test_a_loop_that_moves_nothing_is_found_on_the_plateau_of_xor(seed):
    model = network(seed=seed)
    data = nn.datasets.xor()
    assert nn.diagnose(model, *data, loop(model, 0, data=data)).causes[0].kind == "loop"


def test_floats_an_array_and_values_give_one_report():
    model = network()
    values = loop(model, -0.1)
    floats = [loss.data for loss in values]
    assert len({repr(nn.diagnose(model, X, Y, given)) for given in (values, floats, np.array(floats))}) == 1


def test_without_losses_it_cannot_know_that_a_loop_ran():
    model = network()
    loop(model, -0.1)
    report = nn.diagnose(model, X, Y)
    assert report and "The model can learn" in words(report)
    assert "cannot know whether a loop has run" in words(report)


def test_a_right_loop_is_not_blamed_early_or_late():
    model = network()
    assert nn.diagnose(model, X, Y, loop(model, steps=3))
    assert nn.diagnose(model, X, Y, loop(model, steps=100))
    assert nn.diagnose(model, X, Y, loop(model, steps=3))


@pytest.mark.parametrize("seed", range(4))
def test_a_right_loop_with_one_example_to_a_step_is_not_blamed(seed):
    model = network(seed=seed)
    rows = random.Random(seed).choices(range(len(X)), k=150)
    losses = [loop(model, 0.1, steps=1, data=([X[row]], [Y[row]]))[0] for row in rows]
    assert nn.diagnose(model, X, Y, losses)


def test_starting_weights_that_beat_guessing_by_luck_are_not_taken_for_training():
    report = nn.diagnose(network(), X, Y)
    assert 0.8 < report.loss / report.guessing < 0.95
    assert "cannot know whether a loop has run" in words(report)


def test_a_dead_model_is_to_blame_for_its_level_losses():
    model = network("relu")
    model.layers[0].biases = [-10] * 4
    assert [cause.kind for cause in nn.diagnose(model, X, Y, loop(model, 0)).causes] == ["dead"]


def test_a_model_at_its_minimum_is_not_said_to_learn():
    model = nn.MLP(1, [1], output="sigmoid")
    model.layers[0].weights = [[0]]
    model.layers[0].biases = [0]
    report = nn.diagnose(model, [[0], [0], [1], [1]], [0, 1, 0, 1], [math.log(2)] * 9)
    assert report and "hardly lowered" in words(report)


def test_the_model_is_left_exactly_as_it_was_even_if_interrupted():
    class Interrupted(nn.Module):
        def __init__(self):
            self.net = network()

        def __call__(self, x):
            if interrupts and self.net.parameters()[0].data != start:
                raise KeyboardInterrupt
            return self.net(x)

    def state():
        return pickle.dumps(model.net), [(p, p.data, p.grad) for p in model.parameters()], random.getstate()

    model = Interrupted()
    interrupts = False
    losses = loop(model, -0.1)
    start = model.parameters()[0].data
    before = state()
    assert not nn.diagnose(model, X, Y, losses)
    assert state() == before
    interrupts = True
    with pytest.raises(KeyboardInterrupt):
        nn.diagnose(model, X, Y, losses)
    assert state() == before


@pytest.mark.parametrize("seed", range(10))
def test_the_noise_of_batches_is_neither_a_fall_nor_a_rise(seed):
    noise = np.random.default_rng(seed).uniform(0.2, 1.2, 300)
    assert not own_loop.fell(noise.tolist()) and not own_loop.rose(noise.tolist())
    assert own_loop.fell((noise * np.linspace(1, 0.2, 300)).tolist())


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ([], ValueError, "empty"),
        (Value(1.0), TypeError, "list of losses"),
        ("0.5", TypeError, "list of losses"),
        ([(0, 0.5)], TypeError, "one number or Value"),
    ],
)
def test_what_is_not_a_list_of_losses_is_refused(given, error, message):
    with pytest.raises(error, match=message):
        nn.diagnose(network(), X, Y, given)
