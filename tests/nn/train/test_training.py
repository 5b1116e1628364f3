"""`fit`: its defaults, its arithmetic, its options, and what happens when it goes wrong."""

import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_moons
from sklearn.linear_model import Lasso, Ridge

import nn
from autograd import Value, total
from nn.train.setup import Problem
from nn.train.trainer import Trainer
from tests.nn.models import (
    AMOUNTS,
    CORNERS,
    THREE,
    TWO,
    XOR,
    Formula,
    PlainDescent,
    X,
    by_hand,
    close,
    fit,
    plane,
    weights,
)

allow_eager = pytest.mark.filterwarnings("ignore::autograd.compiler.EagerWarning")
both_ways = pytest.mark.parametrize("SGD", [nn.SGD, pytest.param(PlainDescent, marks=allow_eager)])


def line(w=0.0, b=0.0):
    return nn.Neuron(1, "linear", weights=[w], bias=b)


# Defaults


def test_the_defaults_are_a_hundred_whole_set_steps_of_adam_at_a_hundredth():
    model = nn.Neuron(2, "linear", weights=[0, 0])
    history = fit(model, X, AMOUNTS)
    A, w, mean, square, losses = np.c_[X, np.ones(len(X))], np.zeros(3), 0, 0, []
    for t in range(1, 101):
        error = A @ w - AMOUNTS
        losses.append((error**2 / 2).mean())
        g = error @ A / len(A)
        mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g * g
        w = w - 0.01 * mean / (1 - 0.9**t) / (np.sqrt(square / (1 - 0.999**t)) + 1e-8)
    assert weights(model) == close(w) and history.loss == close(losses)
    assert repr(history) == (
        f"100 epochs of Adam(lr=0.01) on squared_error, compiled\n  loss: {losses[0]:.4g} -> {losses[-1]:.4g}"
    )


def test_shuffling_is_seeded_from_random_unless_a_seed_is_given():
    def run(global_seed, **options):
        random.seed(global_seed)
        return fit(Formula(plane), X, AMOUNTS, epochs=3, batch_size=2, **options).loss

    assert run(1) == run(1) != run(2)
    assert run(1, seed=5) == run(2, seed=np.int64(5)) != run(1, seed=6)
    assert run(1, shuffle=False) == run(2, shuffle=False)


@pytest.mark.parametrize(
    ("output", "k", "y", "name"),
    [
        ("sigmoid", 1, TWO, "binary_cross_entropy"),
        ("sigmoid", 2, X > 0, "binary_cross_entropy"),
        ("softmax", 3, THREE, "cross_entropy"),
        ("softmax", 3, np.eye(3)[THREE], "cross_entropy"),
        ("linear", 3, THREE, "cross_entropy"),
        ("linear", 3, np.eye(3)[THREE], "cross_entropy"),
        ("linear", 1, AMOUNTS, "squared_error"),
        ("linear", 2, X, "squared_error"),
        ("tanh", 1, 2 * TWO - 1, "squared_error"),
    ],
)
def test_the_loss_is_chosen_to_suit_the_outputs(output, k, y, name):
    model, twin = (nn.MLP(2, [3, k], "tanh", output, seed=0) for _ in range(2))
    history = fit(model, X, y, epochs=3)
    assert history.loss_name == name and history.compiled
    assert history.loss == close(by_hand(twin, X, y, getattr(nn, name), nn.Adam(twin.parameters()), 3))


@pytest.mark.parametrize(
    ("output", "k", "y"), [("tanh", 3, THREE), ("linear", 1, np.array(["a", "b"])[TWO]), ("linear", 3, X)]
)
def test_with_no_obvious_loss_the_choices_are_named(output, k, y):
    with pytest.raises(ValueError, match=r"squared_error.*binary_cross_entropy.*cross_entropy.*hinge"):
        fit(nn.MLP(2, [k], output=output), X, y)


@pytest.mark.parametrize(
    ("last", "name"),
    [
        (lambda zs: [z.exp() / sum(z.exp() for z in zs) for z in zs], "cross_entropy"),
        (lambda zs: [z.exp() / (1 + z.exp()) for z in zs], "squared_error"),
    ],
)
def test_a_softmax_written_out_is_told_from_sigmoids_written_out(last, name):
    model, y = Formula(lambda w, x: last([w[0] * x[0], w[1] * x[1]])), np.eye(2)[TWO]
    a = nn.predict(model, X)
    if name == "cross_entropy":
        assert fit(model, X, y, epochs=1).loss == close([-np.log(a[y == 1]).mean()])
    else:  # They are not a softmax, so cross_entropy may not reach behind them.
        assert nn.cross_entropy(model(X[0]), 0).data == close(np.log(np.exp(a[0]).sum()) - a[0, 0])


# Arithmetic


@both_ways
def test_a_short_last_batch_is_used_with_its_own_mean(SGD):
    unit = line()
    history = fit(unit, [0, 0, 0], [2, 4, 10], None, SGD([unit.b], 0.5), 1, batch_size=2, shuffle=False)
    assert unit.b.data == 5.75  # 0 + ½·3, then 1.5 + ½·8.5
    assert history.loss == close([(2 + 8 + 8.5**2 / 2) / 3])


@pytest.mark.parametrize("batch_size", [None, 1, 4, 50])
@pytest.mark.parametrize("make", [nn.SGD, lambda p, lr: nn.SGD(p, lr, momentum=0.9), nn.Adam])
@pytest.mark.parametrize(
    ("output", "k", "y", "loss"),
    [
        ("linear", 1, AMOUNTS, nn.squared_error),
        ("sigmoid", 1, TWO, nn.binary_cross_entropy),
        ("softmax", 3, THREE, nn.cross_entropy),
        ("linear", 1, 2 * TWO - 1, nn.hinge),
    ],
)
def test_a_loop_by_hand_gives_the_same_weights(output, k, y, loss, make, batch_size):
    model, twin = (nn.MLP(2, [4, 3, k], ["relu", "tanh"], output, seed=1) for _ in range(2))
    history = fit(model, X, y, loss, make(model.parameters(), 0.05), 4, batch_size, seed=7)
    expected = by_hand(twin, X, y, loss, make(twin.parameters(), 0.05), 4, batch_size, seed=7)
    assert history.compiled and history.loss == close(expected) and weights(model) == close(weights(twin))


@both_ways
@pytest.mark.parametrize(
    "make", [lambda: nn.Neuron(2, "linear", weights=[0.3, -0.2], bias=0.1), lambda: Formula(plane)]
)
def test_penalties_act_on_weights_but_not_biases_and_stay_out_of_the_history(make, SGD):
    model, twin = make(), make()
    history = fit(model, X, AMOUNTS, None, SGD(model.parameters(), 0.1), 5, 4, seed=0, l1=0.3, l2=0.2)

    def penalty():
        return total(0.3 * abs(w) + 0.2 * w * w for w in twin.parameters()[:2])

    expected = by_hand(twin, X, AMOUNTS, nn.squared_error, nn.SGD(twin.parameters(), 0.1), 5, 4, 0, penalty)
    assert history.loss == close(expected) and weights(model) == close(weights(twin))


@both_ways
def test_clipping_caps_the_whole_gradients_length(SGD):
    model, twin = Formula(plane), Formula(plane)
    fit(model, X, AMOUNTS, None, SGD(model.parameters(), 0.3), 6, 4, seed=0, clip=1)
    by_hand(twin, X, AMOUNTS, nn.squared_error, nn.SGD(twin.parameters(), 0.3), 6, 4, clip=1)
    assert weights(model) == close(weights(twin))


@both_ways
def test_only_the_optimisers_parameters_change(SGD):
    model, twin = (nn.MLP(2, [3, 1], "tanh", seed=0) for _ in range(2))
    before = weights(model)
    for p in model.layers[1].parameters():
        p.grad = 7.0
    fit(model, X, AMOUNTS, optimizer=SGD(model.layers[1].parameters()), epochs=5)
    by_hand(twin, X, AMOUNTS, nn.squared_error, nn.SGD(twin.layers[1].parameters()), 5)
    assert weights(model)[:9] == before[:9] and weights(model) == close(weights(twin)) != before
    assert [p.grad for p in model.layers[1].parameters()] == [7.0] * 4


def test_an_edit_between_two_fits_is_used_and_the_optimiser_carries_on():
    runs = []
    for train in fit, by_hand:
        model = nn.MLP(2, [3, 1], "tanh", seed=0)
        optimizer = nn.Adam(model.parameters(), 0.1)
        train(model, X, AMOUNTS, nn.squared_error, optimizer, 3)
        model.parameters()[0].data, optimizer.lr = 2.0, 0.05
        train(model, X, AMOUNTS, nn.squared_error, optimizer, 3)
        runs.append([*weights(model), optimizer.steps, *optimizer.memory.flat])
    assert runs[0] == close(runs[1])


def test_a_trainer_goes_on_from_where_it_stopped():
    model, twin = Formula(plane), Formula(plane)
    trainer = Trainer(Problem(model, X, AMOUNTS, batch_size=4, seed=0, validation=(X[:3], AMOUNTS[:3])))
    trainer.train(2, starting_loss=1)
    assert trainer.train(3, starting_loss=1) == trainer.losses()
    fit(twin, X, AMOUNTS, epochs=5, batch_size=4, seed=0)
    assert weights(model) == weights(twin)
    errors = (nn.predict(model, X) - AMOUNTS) ** 2 / 2
    assert trainer.losses() == close((errors.mean(), errors[:3].mean()))
    assert trainer.gradient() == close(nn.example_gradients(model, X, AMOUNTS).mean(axis=0))


# Options


@both_ways
def test_the_validation_loss_is_measured_after_each_epoch(SGD):
    unit = line()
    history = fit(unit, [0], [4], None, SGD([unit.b], 0.5), 3, validation=([0, 0], [0, 2]))
    assert history.validation_loss == close([(b**2 + (b - 2) ** 2) / 4 for b in (2, 3, 3.5)])


@both_ways
def test_patience_stops_and_keeps_the_best_weights(SGD):
    unit = line()
    history = fit(unit, [0], [4], None, SGD([unit.b], 0.5), 50, validation=([0], [3]), patience=4)
    assert (unit.b.data, history.best_epoch, history.epochs) == (3, 2, 6)
    assert "no better loss in 4 epochs" in repr(history) and "weights of epoch 2" in repr(history)


@both_ways
def test_patience_without_validation_keeps_the_weights_that_had_the_best_loss(SGD):
    unit = line(b=1)
    history = fit(unit, [0], [0], None, SGD([unit.b], 2.5), 50, patience=2)  # b goes 1, −1.5, 2.25
    assert history.loss == [0.5, 1.125, 2.53125] and unit.b.data == 1


def test_patience_that_never_runs_out_changes_nothing():
    model, twin = Formula(plane), Formula(plane)
    assert fit(model, X, AMOUNTS, epochs=9, patience=3).loss == fit(twin, X, AMOUNTS, epochs=9).loss
    assert weights(model) == weights(twin)


def test_tolerance_stops_when_the_loss_converges():
    unit = line()
    history = fit(unit, [0], [1], None, nn.SGD([unit.b], 0.5), 1000, tolerance=1e-6)
    assert history.stopped == "the loss converged"
    assert history.epochs == 20  # Epoch 11's loss, ½·4⁻¹⁰, is the first under the tolerance.


@both_ways
def test_a_callback_sees_the_model_and_may_change_it_the_rate_or_stop(SGD):
    unit, seen = line(), []
    optimizer = SGD([unit.b], 0.5)

    def callback(history):
        seen.append(unit.b.data)
        if history.epochs == 1:
            optimizer.lr = 0.25
        if history.epochs == 2:
            unit.b.data = -4
        return history.epochs == 3

    assert fit(unit, [0], [4], None, optimizer, callback=callback).stopped == "the callback asked"
    assert seen == [2, 2.5, -2]


def test_a_callback_may_change_a_number_that_the_model_holds():
    class Scaled(nn.Module):
        def __init__(self):
            self.w, self.scale = Value(1.0), 1.0

        def __call__(self, x):
            return self.scale * self.w

    model = Scaled()
    history = fit(
        model,
        [0],
        [0],
        None,
        nn.SGD([model.w], 0),
        3,
        callback=lambda h: setattr(model, "scale", h.epochs + 1),
    )
    assert history.compiled and history.loss == [0.5, 2, 4.5]


def test_an_error_in_a_callback_keeps_the_training_so_far():
    unit = line()
    with pytest.raises(ZeroDivisionError):
        fit(unit, [0], [4], None, nn.SGD([unit.b], 0.5), callback=lambda history: 1 / (2 - history.epochs))
    assert unit.b.data == 3


@both_ways
def test_each_layers_gradient_size_is_recorded(SGD):
    model = nn.MLP(2, [3, 1], "tanh", seed=0)
    g = nn.example_gradients(model, X, AMOUNTS).mean(axis=0)
    history = fit(model, X, AMOUNTS, None, SGD(model.parameters()), 4, record_gradients=True, clip=0.01, l2=1)
    assert history.gradient_norms.shape == (4, 2)
    assert history.gradient_norms[0] == close([np.linalg.norm(g[:9]), np.linalg.norm(g[9:])])


def test_a_progress_bar_is_shown_unless_it_is_turned_off(capsys):
    fit(line(), [0], [1], epochs=7)
    assert capsys.readouterr() == ("", "")
    nn.fit(line(), [0], [1], epochs=7)
    assert "7/7" in capsys.readouterr().err


def test_no_epochs_change_nothing():
    unit = line(1, 2)
    assert fit(unit, [1], [0], epochs=0).loss == [] and weights(unit) == [1, 2]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"X": CORNERS[:3]}, ValueError, "X has 3 rows and y has 4"),
        ({"X": [], "y": []}, ValueError, "X has 0 rows and y has 0"),
        ({"X": np.ones((4, 3))}, ValueError, "takes 2 inputs but got 3"),
        ({"model": nn.MLP}, TypeError, "must be a model"),
        ({"model": lambda x: x[0]}, TypeError, "no parameters"),
        ({"epochs": -1}, ValueError, "epochs must be a whole number"),
        ({"epochs": 1e3}, ValueError, "epochs must be a whole number"),
        ({"batch_size": 0}, ValueError, "batch_size must be"),
        ({"seed": 0.5}, TypeError, "seed must be"),
        ({"loss": "mse"}, TypeError, "loss must be a function"),
        ({"loss": lambda a, y: [a, a]}, TypeError, "must return one Value"),
        ({"optimizer": nn.Adam}, TypeError, "optimizer must be"),
        ({"optimizer": nn.SGD([Value(1.0)])}, ValueError, "None of the optimiser's parameters"),
        ({"l2": -1}, ValueError, "l2 must be"),
        ({"clip": 0}, ValueError, "must be above 0"),
        ({"patience": 0}, ValueError, "patience must be"),
        ({"callback": 3}, TypeError, "callback must be"),
        ({"validation": 0.2}, TypeError, "must be a pair"),
        ({"validation": ([[1, 2, 3]], [0])}, ValueError, r"validation.*3 column\(s\), but has 2"),
        ({"validation": ([[1, 2]], [5])}, ValueError, r"validation.*row 0, column 0 is 5"),
    ],
)
def test_a_bad_argument_is_named_before_anything_changes(options, error, message):
    model = nn.MLP(2, [2, 1], output="sigmoid", seed=0)
    before = weights(model)
    with pytest.raises(error, match=message):
        fit(**{"model": model, "X": CORNERS, "y": XOR, **options})
    assert weights(model) == before and model.classes_ is None


# Going wrong


@both_ways
def test_an_exploding_loss_raises_and_rolls_back_so_that_a_smaller_rate_works(SGD):
    unit = line(b=1)
    optimizer = SGD([unit.b], 11)  # Each step multiplies b by −10, so the loss is ½·100^(epoch − 1).
    before = dict(vars(optimizer))
    with pytest.raises(
        FloatingPointError, match=r"epoch 5\. The loss reached 5e\+07\. The learning rate, 11,"
    ):
        fit(unit, [0, 0], [-1, 1], None, optimizer, 1000)
    assert (unit.b.data, optimizer.steps, unit.classes_) == (1, 0, None)
    assert vars(optimizer).keys() == before.keys()
    optimizer.lr = 0.5
    assert fit(unit, [0], [0], None, optimizer).loss[-1] < 1e-9


def test_a_large_loss_is_no_divergence_if_it_started_large():
    unit = line()
    assert fit(unit, [0], [1e9], None, nn.SGD([unit.b], 0.5), 3).loss == [5e17, 1.25e17, 3.125e16]


def test_a_slow_explosion_over_many_calls_of_a_trainer_is_caught():
    unit = line(b=1)
    trainer = Trainer(Problem(unit, [0], [0], optimizer=nn.SGD([unit.b], 11)))
    with pytest.raises(FloatingPointError, match=r"reached 5e\+07"):  # Each step multiplies b by −10.
        for _ in range(9):
            trainer.train(1, starting_loss=0.5)
    assert (unit.b.data, trainer.optimizer.steps) == (-1000, 3)


def test_a_nan_names_the_epoch_the_op_and_the_row_and_restores_adams_memory():
    model = Formula(lambda w, x: (w[0] * x).sqrt(), [1])
    optimizer = nn.Adam(model.parameters(), 0.01)
    fit(model, [1], [0], nn.squared_error, optimizer, 2)
    before, optimizer.lr = [*weights(model), *optimizer.memory.flat], 0.4
    with pytest.raises(FloatingPointError, match=r"epoch 4\. .*sqrt.*row 0.*learning rate"):
        fit(model, [1], [0], nn.squared_error, optimizer)
    assert [*weights(model), *optimizer.memory.flat] == before and optimizer.steps == 2


def test_a_nan_before_the_first_step_is_not_blamed_on_the_rate():
    with pytest.raises(FloatingPointError, match=r"epoch 1\. .*log.*row 1.*No weight had moved"):
        fit(Formula(lambda w, x: (w[0] * x).log(), [1]), [1, -1], [0, 0], nn.squared_error)


def test_a_weight_that_overflows_in_the_last_step_is_caught():
    unit = line(b=100)
    with pytest.raises(FloatingPointError, match="epoch 1"):
        fit(unit, [0], [0], None, nn.SGD([unit.b], 1e308), 1)
    assert unit.b.data == 100


def test_unscaled_data_is_named_as_a_cause():
    unit = line()
    with pytest.raises(FloatingPointError, match=r"as large as 5e\+04"):
        fit(unit, [50_000, 1], [1, 2], None, nn.SGD(unit.parameters()))


INTERRUPTED = """
import signal, sys, warnings
import numpy as np
import nn
from autograd import Value

signal.signal(signal.SIGINT, signal.default_int_handler)
warnings.simplefilter("ignore")
ws = [Value(0.0) for _ in range(200)]
# Each step moves every weight by exactly 1, so they count the steps.
loss = {"compiled": lambda a, y: -a, "eager": lambda a, y: -a if a >= 0 else a}[sys.argv[1]]
optimizer, X = nn.SGD(ws, 1), np.ones((64, 200))
def train(epochs):
    return nn.fit(lambda x: sum(ws * x), X, np.zeros(64), loss, optimizer, epochs, 2, progress=False)
train(1)
try:
    print("ready", flush=True)
    train(10**12)
except KeyboardInterrupt:
    steps = optimizer.steps
    print("stopped", flush=True)
    assert steps > 32 and {w.data for w in ws} == {steps}
    assert train(1).compiled == (sys.argv[1] == "compiled") and {w.data for w in ws} == {steps + 32}
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["compiled", "eager"])
def test_ctrl_c_leaves_a_whole_steps_weights_that_train_on(how):
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED, how], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[0] == "stopped\n" and child.returncode == 0
        finally:
            child.kill()


# Real tasks


@pytest.mark.parametrize("batch_size", [1, 4, None])
def test_stochastic_mini_batch_and_batch_descent_converge_to_the_same_plane(batch_size):
    unit = nn.Neuron(2, "linear", seed=0)
    optimizer = nn.SGD(unit.parameters(), 0.1)
    history = fit(unit, X, AMOUNTS, None, optimizer, 100_000, batch_size, seed=0, tolerance=1e-14)
    assert history.epochs < 1000 and weights(unit) == pytest.approx([1.5, -2, 0.5], abs=1e-5)


def test_l2_gives_ridge_regression_and_l1_gives_the_lasso():
    for options, exact in ({"l2": 0.1}, Ridge(2 * 0.1 * len(X))), ({"l1": 0.1}, Lasso(0.1, tol=1e-12)):
        unit = nn.Neuron(2, "linear", seed=0)
        fit(unit, X, AMOUNTS, None, nn.SGD(unit.parameters(), 0.1), 2000, **options)
        exact.fit(X, AMOUNTS)
        assert weights(unit) == pytest.approx([*exact.coef_, exact.intercept_], abs=1e-8)


def test_a_layer_of_two_thousand_units_trains():
    model = nn.MLP(2, [2000, 1], output="sigmoid", seed=0)
    assert fit(model, CORNERS, XOR).compiled and nn.classify(model, CORNERS).tolist() == XOR


def test_digits_reach_96_percent_on_rows_that_were_held_out():
    images, digits = load_digits(return_X_y=True)
    train, test = np.split(np.random.default_rng(0).permutation(len(digits)), [1400])
    model = nn.MLP(64, [32, 10], seed=0)
    fit(model, images[train] / 16, digits[train], epochs=30, batch_size=32, seed=0)
    assert nn.accuracy(model, images[test] / 16, digits[test]) >= 0.96


@pytest.mark.parametrize("seed", range(5))
def test_fifty_tanh_layers_learn_the_two_moons(seed):
    points, moons = make_moons(200, noise=0.1, random_state=seed)
    model = nn.MLP(2, [16] * 50 + [1], "tanh", "sigmoid", seed=seed)
    fit(model, points, moons, optimizer=nn.Adam(model.parameters(), 0.0001), epochs=1500)
    assert nn.accuracy(model, points, moons) >= 0.95


def test_gradients_vanish_through_fifty_sigmoid_layers_and_survive_tanh():
    def first_over_last(activation):
        model = nn.MLP(2, [16] * 50 + [1], activation, "sigmoid", seed=0)
        (sizes,) = fit(model, X, TWO, epochs=1, record_gradients=True).gradient_norms
        assert len(sizes) == 51
        return sizes[0] / sizes[-1]

    assert first_over_last("sigmoid") < 1e-20 and first_over_last("tanh") > 0.01
