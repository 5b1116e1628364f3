"""The playground without a browser: from a cell, and through the messages that its page sends."""

import json
import math
import random

import numpy as np
import pandas as pd
import pytest

import nn
from autograd import draw, explain
from nn.train.trainer import DivergenceError
from nn.widget import controller, experiment, heat_maps, settings, training_data
from tests.views.pictures import texts

X4, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


class Page:
    """Stands where the browser would, and keeps the last message that it was sent."""

    def __init__(self, demo):
        self.demo, demo.send = demo, self.receive
        self.ask("open")

    def receive(self, message, buffers=()):
        self.message = message = json.loads(json.dumps(message, allow_nan=False))
        self.scene = message.get("scene") or self.scene
        if buffers:
            floats = (np.frombuffer(buffer, "<f4") for buffer in buffers[:4])
            self.weights, self.gradients, self.outputs, self.curve = floats
            self.hidden, self.wrong = np.frombuffer(buffers[4], np.int8), np.frombuffer(buffers[5], bool)

    def ask(self, do, **more):
        self.message = None
        self.demo._handle_custom_msg({"do": do, "from": 7, **more}, [])
        assert self.message["to"] == 7  # or the page would wait for ever
        return self.message

    def grid(self):
        (left, bottom), (right, top), side = self.scene["low"], self.scene["high"], self.scene["side"]
        return [[x, y] for y in np.linspace(top, bottom, side) for x in np.linspace(left, right, side)]


def weights(model):
    return [p.data for p in model.parameters()]


def assert_repeats(demo, **given):
    """Run the shown code, and return what it made."""
    exec(demo.code, given)
    assert weights(given["model"]) == pytest.approx(weights(demo.model), rel=1e-9, abs=1e-9)
    return given


def flowers(count=60):
    """Three named classes, in four columns of very different sizes."""
    rng, kind = np.random.default_rng(0), np.arange(count) % 3
    columns = {
        "noise": rng.normal(size=count),
        "height": 500 + 100 * kind + rng.normal(0, 10, count),
        "year": rng.integers(1990, 2020, count),
        "width": 0.01 * (kind == 1) + rng.normal(0, 0.001, count),
    }
    return pd.DataFrame(columns), pd.Series(np.array(["iris", "rose", "tulip"])[kind], name="kind")


# Settings


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"rate": 1}, TypeError, "no setting 'rate'.*lr"),
        ({"data": "spiral"}, ValueError, "'spirals'.*but got 'spiral'"),
        ({"data": "yours"}, ValueError, "data must be one of"),
        ({"hidden": 4}, TypeError, r"hidden must be a list, such as \[4, 2\]"),
        ({"hidden": [0]}, ValueError, "from 1 to 16, but got 0"),
        ({"hidden": [2.5]}, ValueError, "whole number"),
        ({"hidden": [2] * 7}, ValueError, "up to 6 hidden layers, but got 7"),
        ({"features": []}, ValueError, "at least one input"),
        ({"features": "x1"}, TypeError, "features must be a list"),
        ({"features": ["x3"]}, ValueError, r"no feature 'x3'.*x1\*x2"),
        ({"activation": "swish"}, ValueError, "'tanh'.*but got 'swish'"),
        ({"optimizer": nn.Adam}, ValueError, "'sgd', 'momentum', 'adam'"),
        ({"lr": -1}, ValueError, "lr.*-1"),
        ({"l2": math.nan}, ValueError, "l2.*nan"),
        ({"test": 30}, ValueError, "test.*30"),
        ({"batch_size": 0}, ValueError, "batch_size.*got 0"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(changes, error, words):
    demo = nn.playground(hidden=[2])
    demo.train(2)
    before = demo.settings, weights(demo.model)
    with pytest.raises(error, match=words):
        demo.set(**{"l1": 0.1, **changes})
    assert (demo.settings, weights(demo.model), demo.epoch) == (*before, 2)
    with pytest.raises(error, match=words):
        nn.playground(**changes)


@pytest.mark.parametrize(
    ("changes", "epoch"),
    [
        *[({name: 1}, 2) for name in ("lr", "batch_size", "l1", "l2")],
        ({"optimizer": "SGD", "speed": 3}, 2),
        ({"hidden": [2]}, 2),  # as it was
        *[({name: 0.5}, 0) for name in ("noise", "test")],
        *[({name: 1}, 0) for name in ("seed", "data_seed", "scale")],
        ({"hidden": [3]}, 0),
        ({"activation": "relu"}, 0),
        ({"features": ["x1"]}, 0),
        ({"data": "moons"}, 0),
    ],
)
def test_only_a_change_of_data_or_network_starts_again(changes, epoch):
    demo = nn.playground(hidden=[2])
    demo.train(2)
    model = demo.model
    demo.set(**changes)
    assert (demo.epoch, demo.model is model) == (epoch, epoch > 0)


def test_the_test_share_is_held_out():
    X_train, X_test, y_train, y_test = nn.playground("moons", test=0.25).data
    assert [len(part) for part in (X_train, X_test, y_train, y_test)] == [300, 100, 300, 100]
    assert len(np.unique(np.vstack([X_train, X_test]), axis=0)) == 400
    assert nn.playground("moons", test=0).losses[1] is None


def test_features_are_the_functions_that_they_name():
    demo = nn.playground(features=["sin(3*x2)", "x1*x2", "x2^2", "x1^2", "x2", "x1", "sin(3*x1)"])
    assert demo.inputs([[2, 5]]).tolist() == [pytest.approx([2, 5, 4, 25, 10, math.sin(6), math.sin(15)])]
    with pytest.raises(ValueError, match=r"2 column.*X has 3"):
        demo.inputs([[1, 2, 3]])


def test_one_unit_learns_circles_from_squares_but_not_from_the_columns():
    plain, squares = (nn.playground(hidden=[], features=f) for f in (["x1", "x2"], ["x1^2", "x2^2"]))
    plain.train(200)
    squares.train(200)
    assert plain.accuracy[0] < 0.75 and squares.accuracy[0] > 0.97


# Training


def test_a_step_of_sgd_is_the_textbook_one():
    demo = nn.playground("xor", hidden=[], optimizer="sgd", lr=0.5, l1=0.01, l2=0.1)
    *w, b = weights(demo.model)
    X, w = np.array(X4), np.array(w)
    error = 1 / (1 + np.exp(-X @ w - b)) - XOR
    demo.train()
    expected = [*(w - 0.5 * (X.T @ error / 4 + 0.01 * np.sign(w) + 0.2 * w)), b - 0.5 * error.mean()]
    assert weights(demo.model) == pytest.approx(expected)


@pytest.mark.parametrize("name", training_data.BUILT_IN)
def test_the_default_network_learns_every_data_set(name):
    demo = nn.playground(name)
    start = demo.losses[0]
    demo.train(200)
    assert Page(demo).message["notice"] is None
    if name in ("plane", "hills"):
        assert demo.losses[0] < start / 10 and demo.accuracy == (None, None)
    else:
        assert demo.accuracy[0] >= 0.93
    assert_repeats(demo)


def test_losses_and_accuracy_are_those_of_the_model():
    demo = nn.playground("spirals")
    demo.train(5)
    X_train, X_test, y_train, y_test = demo.data
    for k, (X, y) in enumerate([(X_train, y_train), (X_test, y_test)]):
        p = np.array([demo.model(x).data for x in X])
        assert demo.losses[k] == pytest.approx(-np.log(np.where(y, p, 1 - p)).mean())
        assert demo.accuracy[k] == pytest.approx(((p > 0.5) == y).mean())


def test_reset_goes_back_to_the_same_run():
    demo = nn.playground()
    start = weights(demo.model)
    demo.train(3)
    end = weights(demo.model)
    demo.reset()
    assert (demo.epoch, weights(demo.model)) == (0, start)
    for _ in range(3):
        demo.train()
    assert weights(demo.model) == end != start


def test_a_long_run_keeps_a_short_curve_from_start_to_end():
    demo = nn.playground("xor", hidden=[2])
    start = demo.losses[0]
    demo.train(3001)
    epochs, train, _ = Page(demo).curve.reshape(-1, 3).T
    assert experiment.CURVE_POINTS / 2 <= len(epochs) <= experiment.CURVE_POINTS
    assert (epochs[0], epochs[-1]) == (0, 3001) and (np.diff(epochs) >= 0).all()
    assert [train[0], train[-1]] == pytest.approx([start, demo.losses[0]])


# The live model


def test_the_model_can_be_drawn_explained_and_saved(tmp_path):
    demo = nn.playground("xor", hidden=[2])
    demo.train(20)
    loss, unit = demo.loss(2), demo.model.layers[1].neurons[0]
    a = demo.model([1, 0]).data
    assert loss.data == pytest.approx(-math.log(a))
    assert explain(loss, unit.b).total == pytest.approx(a - 1)
    assert "w₂₁⁽²⁾" in texts(draw(loss)) and "x₂" in texts(draw(demo.model))
    nn.save(demo.model, tmp_path / "xor.safetensors")
    assert weights(nn.load(tmp_path / "xor.safetensors")) == weights(demo.model)
    with pytest.raises(ValueError, match="from 0 to 3, but got 4"):
        demo.loss(4)


def test_weights_set_in_a_cell_are_taken_up():
    demo = nn.playground("xor", hidden=[2])
    page = Page(demo)
    for p in demo.model.parameters():
        p.data = 0.0
    assert demo.losses[0] == pytest.approx(math.log(2))
    page.ask("tick")
    assert not page.weights.any() and not page.outputs.any()


def test_a_weight_set_to_nan_is_reported_and_reset_cures_it():
    demo = nn.playground("xor")
    page = Page(demo)
    demo.model.parameters()[0].data = math.nan
    assert "NaN in another cell" in page.ask("step")["notice"]["text"]
    assert page.ask("reset", changes={})["notice"] is None
    assert page.ask("step")["frame"]["epoch"] == 1


# The code that repeats a run


@pytest.mark.parametrize("seed", range(8))
def test_the_code_repeats_any_session(seed):
    rng = random.Random(seed)
    demo = nn.playground(
        rng.choice(list(training_data.BUILT_IN)),
        hidden=rng.choice([[], [1], [3, 2]]),
        features=rng.choice([["x1", "x2"], ["x2"], ["x1", "x1*x2", "sin(3*x2)", "x2^2"]]),
        activation=rng.choice(settings.ACTIVATIONS),
        scale=seed % 2,
        test=rng.choice([0, 0.2]),
        seed=seed,
        data_seed=seed + 1,
    )
    page = Page(demo)
    choices = {
        "optimizer": settings.OPTIMIZERS,
        "lr": [0.001, 0.01],
        "batch_size": [7, 50, None],
        "l1": [0, 0.001],
        "l2": [0, 0.01],
        "speed": [1, 3],
    }
    for _ in range(12):
        name = rng.choice(list(choices))
        demo.set(**{name: rng.choice(choices[name])})
        if rng.random() < 0.3:
            page.ask("edit", index=rng.randrange(len(page.weights)), number=rng.uniform(-1, 1))
        demo.train(rng.randrange(4))
    assert_repeats(demo)


def test_the_code_repeats_training_done_in_another_cell():
    demo = nn.playground("moons")
    demo.train(2)
    X, _, y, _ = demo.data
    nn.fit(demo.model, X, y, epochs=3, progress=False)
    demo.train(2)
    assert_repeats(demo)


def test_the_code_of_a_plain_run_is_one_fit():
    demo = nn.playground("xor", hidden=[4], lr=0.1)
    page = Page(demo)
    page.ask("play", on=True)
    for _ in range(5):
        page.ask("tick")
    reply = page.ask("code")
    assert not reply["playing"] and reply["code"] == demo.code
    assert demo.code.count("nn.fit(") == 1 and "epochs=5," in demo.code


# Your own data


def test_a_table_with_named_classes_and_columns_of_any_size():
    X, y = flowers()
    demo = nn.playground(X, y)
    demo.train(40)
    assert demo.settings["scale"] and demo.settings["features"] == tuple(X)
    assert (nn.classify(demo.model, X[X.columns[::-1]]) == y).all()
    scene = Page(demo).scene
    assert [scene["columns"][k] for k in scene["axes"]] == ["height", "width"]
    assert scene["classes"] == ["iris", "rose", "tulip"]
    assert (nn.classify(assert_repeats(demo, X=X, y=y)["model"], X) == y).all()


def test_regression_answers_in_the_units_of_y():
    x = np.linspace(1900, 2000, 50)
    y = 1e5 + 300 * (x - 1950)
    demo = nn.playground(x, y, hidden=[])
    demo.train(300)
    assert nn.predict(demo.model, [[1950], [1960]]) == pytest.approx([100_000, 103_000], abs=10)
    assert_repeats(demo, x=x, y=y)


@pytest.mark.parametrize(
    ("y", "task", "classes"),
    [
        (XOR, None, [0, 1]),
        ([-1, 1, 1, -1], None, [-1, 1]),
        ([False, True, True, False], None, [False, True]),
        (["no", "yes", "yes", "no"], None, ["no", "yes"]),
        (np.array(XOR, float)[:, None], None, [0.0, 1.0]),
        (np.eye(3)[[0, 1, 1, 2]], None, [0, 1, 2]),
        (pd.get_dummies(["a", "b", "b", "c"]), None, ["a", "b", "c"]),
        ([0.5, 1.5, 1.5, 0.5], None, None),
        ([1, 2, 3, 4], None, None),
        ([1, 2, 3, 4], "classification", [1, 2, 3, 4]),
        (XOR, "regression", None),
    ],
)
def test_labels_in_any_form(y, task, classes):
    demo = nn.playground(X4, y, task=task)
    demo.train(3)
    assert Page(demo).scene["classes"] == (classes and list(map(str, classes)))
    assert demo.losses[1] is None
    assert_repeats(demo, X4=X4, y=y)


@pytest.mark.parametrize(
    ("X", "y", "task", "error", "words"),
    [
        (X4, None, None, TypeError, "both the rows and their labels"),
        (X4, [0, 1, 1], None, ValueError, "4.*3"),
        ([[0, 1], [math.nan, 1]], [0, 1], None, ValueError, "[Rr]ow 1"),
        (X4, ["a"] * 4, None, ValueError, "2 to .* classes apart, but y has 1"),
        (X4, list("abab"), "regression", ValueError, "needs numbers in y"),
        (X4, XOR, "clustering", ValueError, "task must be one of"),
        (X4, np.full((4, 2), 0.3), None, ValueError, r"shape \(4, 2\)"),
        (np.zeros((2, 101)), [0, 1], None, ValueError, "100 columns, but X has 101"),
        (np.zeros(100_001), np.zeros(100_001), None, ValueError, "100,000 rows, but X has 100,001"),
        ([[1e200], [0]], [0, 1], None, ValueError, r"holds 1e\+200"),
        ("moons", None, "regression", TypeError, "task is for your own data"),
    ],
)
def test_bad_data_is_named(X, y, task, error, words):
    with pytest.raises(error, match=words):
        nn.playground(X, y, task=task)


def test_own_data_is_copied_and_outlasts_a_visit_to_another_set():
    X, y = (np.array(part) for part in flowers())
    demo = nn.playground(X, y)
    before = demo.losses
    X[:], y[:] = 0, "iris"
    demo.set(data="moons")
    assert (demo.settings["features"], demo.settings["scale"]) == (("x1", "x2"), False)
    demo.set(data="yours")
    assert demo.losses == before


def test_many_rows_are_all_trained_on_and_some_drawn():
    scene = Page(nn.playground(*nn.datasets.moons(3000), test=0.1)).scene
    assert scene["counts"] == [2700, 300] and len(scene["points"]["row"]) == heat_maps.MAX_POINTS


# Messages


def test_a_frame_holds_the_weights_their_gradients_and_every_unit():
    demo = nn.playground("moons", hidden=[3])
    demo.train(2)
    page, model = Page(demo), demo.model
    X, _, y, _ = demo.data
    (sum(nn.binary_cross_entropy(model(x), label) for x, label in zip(X, y)) / len(X)).backward()
    assert page.weights == pytest.approx(weights(model))
    assert page.gradients == pytest.approx([p.grad for p in model.parameters()])
    first, last = model.layers
    hidden = np.tanh(page.grid() @ first.weights.T + first.biases)
    assert page.hidden / 127 == pytest.approx(hidden.T.ravel(), abs=1 / 127)
    assert page.outputs == pytest.approx((hidden @ last.weights.T + last.biases).ravel(), abs=1e-5)


def test_points_are_drawn_where_they_are_and_the_wrong_ones_marked():
    X, y = nn.datasets.moons(50)
    demo = nn.playground(X, y)
    page = Page(demo)
    low, high = np.array([page.scene["low"], page.scene["high"]])
    assert low + page.scene["points"]["spot"] * (high - low) == pytest.approx(X, abs=1e-3)
    assert sorted(X[page.scene["points"]["test"]].tolist()) == sorted(demo.data[1].tolist())
    assert (page.wrong == (nn.classify(demo.model, X) != y)).all()


def test_it_trains_only_while_playing_and_only_when_asked_for_a_frame():
    demo = nn.playground("xor")
    page = Page(demo)
    assert page.ask("tick")["frame"]["epoch"] == 0
    demo.play()
    assert page.message["playing"] and demo.epoch == 0
    assert [page.ask("tick")["frame"]["epoch"] for _ in range(2)] == [1, 2]
    assert "scene" not in page.message
    assert not page.ask("step")["playing"]
    assert page.ask("tick")["frame"]["epoch"] == 3


def test_one_request_brings_several_frames_and_one_answer():
    demo = nn.playground("xor")
    page, sent = Page(demo), []

    def receive(message, buffers):
        sent.append((message["frame"]["epoch"], message.get("to")))
        page.receive(message, buffers)
        if len(sent) == 3:
            demo.pause()

    demo.play()
    demo.send = receive
    page.ask("tick", seconds=60)
    assert sent == [(1, None), (2, None), (3, None), (3, None), (3, 7)]  # The fourth is from `pause`.


def test_interrupting_the_kernel_pauses_it(monkeypatch):
    def interrupt(seconds):
        raise KeyboardInterrupt

    demo = nn.playground("xor")
    page = Page(demo)
    demo.play()
    monkeypatch.setattr("time.sleep", interrupt)
    assert page.ask("tick", seconds=60) == {"to": 7, "playing": False, "notice": None}
    assert page.ask("step")["frame"]["epoch"] == 2


def test_an_edit_counts_only_the_weights_that_are_drawn():
    demo = nn.playground("moons", scale=True, hidden=[2])
    Page(demo).ask("edit", index=4, number=-3)
    assert demo.model.layers[1].weights[1, 1] == -3


@pytest.mark.parametrize(
    ("do", "more", "words"),
    [
        ("edit", {"index": 0, "number": 1e9}, "1,000,000"),
        ("edit", {"index": 99, "number": 1}, "from 0 to 8, but got 99"),
        ("set", {"changes": {"features": []}}, "at least one input"),
    ],
)
def test_a_request_that_fails_is_answered_with_the_cause(do, more, words):
    demo = nn.playground("xor", hidden=[2])
    before = weights(demo.model)
    assert words in Page(demo).ask(do, **more)["notice"]["text"]
    assert weights(demo.model) == before


@pytest.mark.parametrize("name", ["xor", "three classes", "hills"])
def test_a_saved_notebook_gets_a_picture_beside_the_widget(name, monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, **_: shown.append(bundle))
    nn.playground(name)._ipython_display_()
    picture, widget = shown
    assert '<img src="data:image/png;base64,iVBOR' in picture["text/html"]
    assert "application/vnd.jupyter.widget-view+json" in widget


@pytest.mark.parametrize("sanitise", [True, False])
def test_an_export_never_prints_the_pictures_source(sanitise, monkeypatch):
    from nbconvert import HTMLExporter
    from nbformat import v4

    cell = v4.new_code_cell()
    keep = cell.outputs.append
    monkeypatch.setattr(
        "IPython.display.display", lambda data, **_: keep(v4.new_output("display_data", data))
    )
    nn.playground("xor")._ipython_display_()
    page, _ = HTMLExporter(sanitize_html=sanitise).from_notebook_node(v4.new_notebook(cells=[cell]))
    assert "&lt;img" not in page and (sanitise or "base64,iVBOR" in page)


# Trouble


@pytest.mark.parametrize(
    ("data", "changes", "words"),
    [
        (["plane"], {"lr": 10, "activation": "linear"}, "learning rate of 10, a step jumped"),
        (["moons"], {"lr": 1, "l2": 3}, "1 − 2 × rate × L2 = −5"),
        ([np.arange(1e3, 2e3, 50), np.arange(20) * 1.5], {"scale": False, "hidden": []}, "as large as 1950"),
    ],
)
def test_divergence_is_explained_and_its_remedy_works(data, changes, words):
    demo = nn.playground(*data, optimizer="sgd", **changes)
    page = Page(demo)
    page.ask("play", on=True)
    for _ in range(50):
        before, notice = weights(demo.model), page.ask("tick")["notice"]
        if not page.message["playing"]:
            break
    assert "diverged" in notice["title"] and words in notice["text"]
    assert weights(demo.model) == before
    assert demo.losses[0] <= 1e6 * max(1, page.curve[1])
    assert np.isfinite([*page.weights, *page.gradients, *page.outputs]).all()
    assert_repeats(demo, **dict(zip("Xy", data)))

    page.ask("reset", changes=notice["changes"])
    start = demo.losses[0]
    demo.train(50)
    assert page.message["notice"] is None and demo.losses[0] < start


def test_a_slow_explosion_is_caught_and_playing_on_does_not_continue_it():
    # Each step multiplies the weights by about −1.2.
    demo = nn.playground("xor", hidden=[], optimizer="sgd", lr=1, l2=1.1)
    for _ in range(3):
        with pytest.raises(DivergenceError):
            demo.train(200)
        assert 1e5 < demo.losses[0] <= 1e6
    assert_repeats(demo)


def test_divergence_in_a_cell_raises_and_a_smaller_rate_carries_on():
    demo = nn.playground("plane", activation="linear", optimizer="momentum", lr=0.01)
    demo.train(2)
    demo.set(lr=10)
    with pytest.raises(DivergenceError, match=r"after epoch 2.*learning rate of 10"):
        demo.train(10)
    demo.set(lr=0.01)
    demo.train(2)
    assert demo.epoch == 4
    assert_repeats(demo)


def test_a_run_that_is_stuck_says_why():
    demo = nn.playground(activation="step", hidden=[2])
    page = Page(demo)
    assert "slope of step is 0" in page.ask("step")["notice"]["text"]

    demo.set(activation="relu")
    demo.model.layers[0].biases = [-5, -5]
    assert "All 2 units of layer 1 are off" in page.ask("step")["notice"]["text"]


@pytest.mark.parametrize(
    ("data", "start", "epochs", "then", "words", "cure"),
    [
        ("spirals", {}, 200, {"lr": 1}, "rate of 1 the loss rose", {"lr": 0.03}),
        ("spirals", {}, 200, {"l2": 1}, "penalty is too strong", {"l1": 0, "l2": 0}),
        *[
            ("circles", {"activation": "relu", "seed": s}, 0, {"lr": 10}, "rate of 10", {"lr": 0.03})
            for s in (0, 1)
        ],
        ("circles", {}, 0, {"lr": 1e-5}, "rate is too low", {"lr": 0.03}),
        ("circles", {}, 0, {"hidden": []}, "linear", {"activation": "tanh", "hidden": [8]}),
    ],
)
def test_a_ruined_run_names_the_setting_until_the_user_acts(data, start, epochs, then, words, cure):
    demo = nn.playground(data, **start)
    demo.train(epochs)
    demo.set(**then)
    page = Page(demo)
    notices = [page.ask("step")["notice"] for _ in range(40)]
    notice = next(filter(None, notices))
    assert words in notice["title"] + notice["text"] and notice["changes"] == cure
    assert all(later == notice for later in notices[notices.index(notice) :])
    assert page.ask("play", on=False)["notice"] == notice
    assert page.ask("dismiss")["notice"] is page.ask("step")["notice"] is None
    page.ask("reset", changes=cure)
    demo.train(40)
    assert page.message["notice"] is None


@pytest.mark.parametrize("in_a_cell", [False, True])
def test_a_harmful_edit_is_blamed_and_can_be_undone_even_after_training(in_a_cell):
    demo = nn.playground("moons")
    demo.train(30)
    page, before = Page(demo), weights(demo.model)
    assert page.ask("edit", index=0, number=before[0] + 0.01)["notice"] is None
    if in_a_cell:
        demo.model.layers[-1].biases = [1000]
    else:
        page.ask("edit", index=len(before) - 1, number=1000)
    for request in "tick", "step", "step":
        notice = page.ask(request)["notice"]
        assert notice["remedy"] == ("Undo the edit" if demo.epoch == 30 else "Go back to epoch 30")
        assert "rate" not in notice["text"]
    assert page.ask("undo")["notice"] is None and weights(demo.model) == before
    assert demo.epoch == page.curve.reshape(-1, 3)[:, 0].max() == 30
    assert_repeats(demo)
    demo.train(5)
    assert_repeats(demo)


@pytest.mark.parametrize("epochs", [0, 185])
@pytest.mark.parametrize("changes", [{"speed": 10}, {"lr": 0.01}, {"optimizer": "sgd"}])
def test_the_offer_to_undo_outlives_a_change_of_settings(changes, epochs):
    demo = nn.playground("moons")
    demo.train(30)
    page = Page(demo)
    before = weights(demo.model)
    page.ask("edit", index=0, number=1000)
    demo.train(epochs)
    offer = page.message["notice"]
    assert ("takes back the training" in offer["text"]) == bool(epochs)
    assert page.ask("set", changes=changes)["notice"] == offer
    page.ask("undo")
    assert (demo.epoch, weights(demo.model)) == (30, before)
    demo.train(3)
    assert_repeats(demo)


def notices_in(demo, epochs):
    page = Page(demo)
    seen = []
    while demo.epoch < epochs:
        demo.train(100)
        if page.message["notice"]:
            seen.append(page.message["notice"])
    return seen


@pytest.mark.parametrize(("data", "hidden"), [("spirals", [4]), ("circles", [2]), ("xor", [1])])
def test_a_network_that_is_too_small_is_told_so_and_the_cure_works(data, hidden):
    demo = nn.playground(data, hidden=hidden)
    notice = notices_in(demo, 2000)[-1]
    assert "too small" in notice["title"]
    assert_repeats(demo)
    demo.set(**notice["changes"])
    demo.train(500)
    assert demo.accuracy[0] > 0.97


def test_it_plays_by_a_clock_too_coarse_to_time_an_epoch(monkeypatch):
    monkeypatch.setattr(controller.time, "perf_counter", lambda: 0.0)
    demo = nn.playground("xor", speed=3)
    page = Page(demo)
    demo.play()
    for _ in range(3):
        page.ask("tick")
    assert demo.epoch == 1 + 3 + 3


def test_the_trials_of_other_networks_are_spread_over_frames(monkeypatch):
    monkeypatch.setattr(controller, "TRIALS_BUDGET", 0)
    demo = nn.playground("xor", hidden=[1])
    page = Page(demo)
    train = experiment.Experiment.train
    trained = []

    def counted(run, epochs):
        trained[-1] += epochs
        train(run, epochs)

    monkeypatch.setattr(experiment.Experiment, "train", counted)
    demo.play()
    for _ in range(1100):
        trained.append(0)
        page.ask("tick")
    assert (demo.epoch, max(trained)) == (1100, 3)  # one epoch of the run, and two of a trial
    demo.train(1)  # A cell waits for the rest.
    assert "too small" in page.message["notice"]["title"]


@pytest.mark.parametrize(
    "start",
    [
        {"data": "spirals", "lr": 0.001},
        {"data": "spirals", "hidden": [16], "activation": "sigmoid", "lr": 0.003},
        {"data": "spirals", "l2": 0.01},
        {"data": "moons", "hidden": [3], "noise": 0.4},
        {"data": "moons", "hidden": [3], "noise": 0.4, "test": 0},
    ],
)
def test_a_slow_run_or_noisy_data_is_not_blamed_on_the_size(start):
    assert not any("too small" in notice["title"] for notice in notices_in(nn.playground(**start), 2000))


def test_cancelling_takes_back_only_what_that_editor_did():
    demo = nn.playground("xor", hidden=[])
    page, (_, w2, b) = Page(demo), weights(demo.model)
    for editor, index, number in (1, 0, 5), (2, 1, 6), (2, 1, 7), (2, 2, 8):
        page.ask("edit", index=index, number=number, editor=editor)
    page.ask("cancel", editor=3)
    assert weights(demo.model) == [5, 7, 8]
    page.ask("cancel", editor=2)
    assert weights(demo.model) == [5, w2, b]


def test_the_code_uses_the_callers_names_and_checks_the_data():
    X_train, y_train = flowers()
    demo = nn.playground(X_train[["height", "width"]], y=y_train)
    demo.train(2)
    for _ in range(2):  # It leaves those names as they were.
        made = assert_repeats(demo, X_train=X_train, y_train=y_train, X=X4, y=XOR)
        assert made["X_train"] is X_train and made["y_train"] is y_train
    for other in {"X_train": X_train + 1}, {"y_train": y_train[::-1]}:
        with pytest.raises(AssertionError, match="other data"):
            exec(demo.code, made | other)
    pair = X_train, y_train
    assert "np.array(X_train, dtype=float), np.ravel(y_train)" in nn.playground(*pair).code


def test_a_regression_shows_its_error_in_the_units_of_y():
    x = np.linspace(0, 1, 50)
    demo = nn.playground(x, 1e4 * x**2)
    X_train, X_test, y_train, y_test = demo.data
    errors = [abs(nn.predict(demo.model, X) - y).mean() for X, y in [(X_train, y_train), (X_test, y_test)]]
    assert list(map(float, Page(demo).message["frame"]["errors"])) == pytest.approx(errors, rel=0.01)
