import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

import nn
from autograd import Value
from nn import plots
from nn.history import History

X, Y = nn.datasets.xor()


@pytest.fixture
def ax():
    return Figure().subplots()


def history(loss=(3, 2, 1), validation_loss=(), gradient_norms=None, loss_name="squared_error"):
    made = History(loss_name, "SGD", compiled=True)
    made.loss = list(loss)
    made.validation_loss = list(validation_loss)
    made._norms = [] if gradient_norms is None else list(gradient_norms)
    return made


@pytest.mark.parametrize("losses", [[3, 2.0, 1], np.array([3, 2, 1]), [Value(3.0), Value(1.0) * 2, 1]])
def test_the_losses_of_a_loop_are_plotted_by_step(losses, ax):
    (line,) = plots.loss_curves(losses, ax=ax).lines
    assert line.get_xydata().tolist() == [[1, 3], [2, 2], [3, 1]]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("step", "loss")


def linear(weights, biases, output="linear"):
    model = nn.MLP(len(weights[0]), [len(weights)], output=output)
    model.layers[0].weights, model.layers[0].biases = weights, biases
    return model


def boundary(ax):
    lines = [c for c in ax.collections if isinstance(c, ContourSet) and not c.filled]
    return np.vstack([path.vertices for line in lines for path in line.get_paths()])


def colours_at(ax, point):
    regions = [c for c in ax.collections if isinstance(c, ContourSet) and c.filled]
    return [tuple(c.get_facecolor()[0][:3]) for c in regions if c.get_paths()[0].contains_point(point)]


def test_loss_curves_count_epochs_from_one(ax):
    assert plots.loss_curves(history(validation_loss=[4, 3, 5]), log=True, ax=ax) is ax
    assert [line.get_xydata().T.tolist() for line in ax.lines] == [
        [[1, 2, 3], [3, 2, 1]],
        [[1, 2, 3], [4, 3, 5]],
    ]
    assert (ax.get_ylabel(), ax.get_yscale()) == ("squared error", "log")


def test_gradient_sizes_show_the_first_and_last_epochs_by_layer(ax):
    plots.gradient_sizes(history(gradient_norms=np.array([[1e-9, 1], [5, 5], [1e-3, 2]])), ax=ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[1e-9, 1], [1e-3, 2]]


def test_a_real_history_can_be_plotted(ax):
    found = nn.fit(nn.MLP(2, [2, 1], "tanh"), X, Y, epochs=3, record_gradients=True, progress=False)
    plots.gradient_sizes(found, ax=plots.loss_curves(found, ax=ax))
    assert [len(line.get_xdata()) for line in ax.lines] == [3, 2, 2]


@pytest.mark.parametrize("y", [Y, Y == 1, 2.0 * Y - 1, np.eye(2)[Y], pd.Series(list("abba"))])
def test_each_class_gets_its_own_points(y, ax):
    plots.data(X, y, ax=ax)
    assert [marks.get_offsets().tolist() for marks in ax.collections] == [[[0, 0], [1, 1]], [[0, 1], [1, 0]]]


def test_names_are_shown_as_typed(ax):
    plots.data(pd.DataFrame(X, columns=["$a^^$", "b"]), ["_x", "$^^$", "$^^$", "_x"], ax=ax)
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$^^$", "_x"]
    assert ax.get_xlabel() == "$a^^$"


@pytest.mark.parametrize("output", ["sigmoid", "step", "sign", "linear"])
@pytest.mark.parametrize("labels", [[0, 1], [-1, 1], [1, 2], ["no", "yes"]])
@pytest.mark.parametrize("fitted", [False, True])
def test_the_boundary_is_where_z_is_zero_and_each_side_has_its_classs_colour(output, labels, fitted, ax):
    model = linear([[1, 2]], [-2.5], output)
    model.classes_ = labels if fitted else None
    plots.decision_boundary(model, X, [labels[k] for k in (0, 0, 0, 1)], ax=ax)
    assert boundary(ax) @ [1, 2] == pytest.approx(2.5, abs=0.02)
    for point, marks in zip([(0, 0), (1, 1)], ax.collections):
        assert colours_at(ax, point) == [tuple(marks.get_facecolor()[0][:3])]


def test_for_heights_the_colour_is_the_output(ax):
    plots.decision_boundary(linear([[1, 10]], [0]), X, [0, 10, 1.5, 11], ax=ax)
    (image,) = ax.images
    left, right, bottom, top = image.get_extent()
    assert image.origin == "upper" and image.norm is ax.collections[0].norm
    assert image.get_array()[[-1, 0], [-1, 0]].tolist() == pytest.approx(
        [right + 10 * bottom, left + 10 * top]
    )


@pytest.mark.parametrize("units", [(1, 2), (2, 1)])
def test_hidden_space_shows_xor_cut_by_the_output_units_line(units, ax):
    model = nn.gate("xor")
    model.layers[1].weights = [[1, 0.75]]
    plots.hidden_space(model, X, Y, units=units, ax=ax)
    order = [unit - 1 for unit in units]
    assert ax.collections[0].get_offsets().tolist() == [[0, 0], [0, 0]]
    assert np.array_equal(ax.collections[1].get_offsets(), np.eye(2)[:, order])
    assert boundary(ax)[:, order] @ [1, 0.75] == pytest.approx(0.5, abs=0.02)


def test_a_units_map_has_x1_to_the_right_and_x2_up(ax):
    plots.unit_responses(linear([[1, 10]], [0]), ax=ax)
    picture = np.ma.compress_rows(ax.images[0].get_array())
    assert picture.argmax() == picture.shape[1] - 1 and picture[0, 0] > 0


def test_with_one_input_each_unit_is_a_curve(ax):
    plots.unit_responses(linear([[1], [-2]], [0, 1], "relu"), [-3, 3], ax=ax)
    xs, ys = ax.lines[1].get_data()
    assert (xs[0], xs[-1]) == (-3, 3) and ys == pytest.approx(np.maximum(1 - 2 * xs, 0))


@pytest.mark.parametrize(("inputs", "shape"), [(16, (4, 4)), (5, (1, 5))])
def test_with_many_inputs_a_unit_is_its_weights(inputs, shape, ax):
    plots.unit_responses(linear([range(inputs)], [0]), ax=ax)
    assert np.array_equal(np.ma.compress_rows(ax.images[0].get_array()), np.arange(inputs).reshape(shape))


def test_a_wide_layer_says_what_it_leaves_out(ax):
    plots.unit_responses(nn.MLP(16, [70]), ax=ax)
    assert len(ax.texts) == 64 and "first 64 of 70" in ax.get_title()


def test_a_new_figure_is_opaque():
    plt.switch_backend("agg")
    with plt.rc_context({"figure.facecolor": "none"}):
        figure = plots.data(X, Y).figure
    plt.close(figure)
    assert figure.get_facecolor() == (1, 1, 1, 1)


def test_without_matplotlib_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ModuleNotFoundError, match="notebook extra"):
        plots.data(X, Y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.data(np.eye(3), [0, 1, 2]), "2 features, but X has 3"),
        (lambda: plots.data(X, [0, 1]), "4 rows and y has 2"),
        (lambda: plots.data(X, X), "one label for each row"),
        (lambda: plots.data(np.ones((30, 2)), list(map(str, range(30)))), "at most 20"),
        (
            lambda: plots.decision_boundary(nn.MLP(2, [3]), X, [0.1, 0.2, 0.3, 0.4]),
            "4 different label.* 3 output",
        ),
        (lambda: plots.gradient_sizes(history()), "record_gradients=True"),
        (lambda: plots.hidden_space(nn.gate("xor"), X, Y, layer=0), "from 1 to 2"),
        (lambda: plots.hidden_space(nn.gate("xor"), X, Y, units=(0, 1)), "from 1"),
        (lambda: plots.unit_responses(nn.MLP(3, [2, 1]), layer=2), "only layer 1"),
    ],
)
def test_what_cannot_be_plotted_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
