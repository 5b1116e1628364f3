"""What a picture calls a batch, a unit, a shared layer or a module."""

import copy
import gc
import math
import pickle
import weakref
from itertools import pairwise

import pytest

import nn
from autograd import Stepper, Value, draw, topological_order
from autograd.views.names.units import find_units
from autograd.views.text.notation import figure
from tests.views.pictures import circles, lines_of, marks, shape, texts, worked_network


def boxes(picture):
    return [lines_of(group) for group in marks(picture, "node")]


def titles(picture):
    return [lines[0] for lines in boxes(picture)]


def leaves(count):
    return [Value(math.sin(k + 1)) for k in range(count)]


def losses(model, xs):
    return [nn.squared_error(model([x, 1.0]), 0) for x in xs]


class Scale(nn.Module):
    def __init__(self, size):
        self.gains = leaves(size)

    def __call__(self, x):
        return [gain * v for gain, v in zip(self.gains, x)]


class Block(nn.Module):
    def __init__(self):
        self.inner = nn.MLP(3, [4, 3], "tanh", seed=0)

    def __call__(self, x):
        return [v + change for v, change in zip(x, self.inner(x))]


class Chain(nn.Module):
    def __init__(self, *parts):
        self.parts = parts

    def __call__(self, x):
        for part in self.parts:
            x = part(x)
        return x


# Batches


def taylor():
    x = Value(0.5)
    return sum(x**k / math.factorial(k) for k in range(14))


def rosenbrock():
    x = leaves(6)
    return sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(x))


def fourier():
    t = Value(0.3)
    return sum(a * (k * t).sin() + b * (k * t).cos() for k, (a, b) in enumerate(zip(leaves(6), leaves(6))))


def horner():
    x, y = Value(0.5), Value(1.0)
    for c in leaves(15):
        y = y * x + c
    return y


@pytest.mark.parametrize("formula", [taylor, rosenbrock, fourier, horner])
def test_a_formula_is_drawn_whole(formula):
    root = formula()
    picture = draw(root)
    assert (picture.level, picture.notes) == ("ops", [])
    assert texts(picture).count("value") == len(topological_order(root))


def test_a_sum_of_formulas_is_a_batch_if_we_are_told_so():
    w, b = leaves(2)
    loss = sum((w * x + b - 1) ** 2 for x in range(12)) / 12
    assert draw(loss).notes == []
    assert draw(loss, example=4).notes[0].startswith("Example 5 of 12")


@pytest.mark.parametrize(
    "combine",
    [
        lambda terms: (sum(terms) / 4).sqrt(),
        lambda terms: (1 + sum(term / 4 for term in terms)).log() * 2,
        lambda terms: (sum(terms[:2]) / 2 + sum(terms[2:]) / 2).exp(),
    ],
)
def test_a_batch_is_found_inside_other_ops(combine):
    picture = draw(combine(losses(worked_network(), range(4))), "units")
    assert len(circles(picture)) == 2 + 2 + 1 and "3 more examples" in texts(picture)


def test_runs_that_do_not_meet_in_a_sum_are_uses_of_one_set_of_weights():
    first, second = losses(nn.MLP(2, [6, 1]), [1, 2])
    picture = draw(first * second)
    assert titles(picture).count("layer 1") == 2 and not any("xample" in note for note in picture.notes)
    assert texts(picture).count("18 shared parameters") == 1


def test_runs_on_the_same_data_are_not_examples():
    model = nn.MLP(2, [2, 1], seed=0)
    assert not any("Example" in note for note in draw(sum(losses(model, [3, 3]))).notes)
    assert "Example 1 of 3" in draw(sum(losses(model, [3, 3, 4]))).notes[0]


def test_a_sum_of_means_is_not_called_the_sum_of_its_examples():
    a, b, c, d = losses(nn.MLP(2, [2, 1], seed=0), range(4))
    assert "loss = weighted sum over 4 examples" in titles(draw((a + b) / 2 + (c + d) / 2))
    assert "loss = sum over 4 examples" in titles(draw((a + b) + (c + d)))


def test_two_models_are_not_two_examples():
    loss = sum(losses(nn.MLP(2, [2, 1]), [1]) + losses(nn.MLP(2, [2, 1]), [2]))
    assert not any("xample" in note for note in draw(loss).notes)


def test_sequences_of_different_lengths_are_a_batch():
    cell = nn.Layer(2, 2, "tanh")
    loss = sum(nn.squared_error(Chain(*[cell] * length)([length, 1]), [0, 0]) for length in (2, 3, 4))
    picture = draw(loss, "layers", example=1)
    assert "2 more examples" in texts(picture) and "use 3 of 3" in texts(picture)


@pytest.mark.parametrize(
    ("bad", "why"), [(math.nan, "The NaN starts in it."), (math.inf, "It gives an infinity.")]
)
def test_the_example_that_went_wrong_is_the_one_kept(bad, why):
    loss = sum(losses(nn.Neuron(2, "linear", weights=[1, 1]), [bad if k == 17 else k for k in range(32)]))
    (note,) = draw(loss).notes
    assert note.startswith("Example 18 of 32") and note.endswith(why)
    assert draw(loss, example=0).notes[0].startswith("Example 1 of 32")


def test_the_example_whose_gradient_is_nan_is_the_one_stepped():
    unit = nn.Neuron(1, "linear", weights=[1])
    loss = sum((unit(x) ** 2).sqrt() for x in (1, 2, 0, 3))
    assert "Example 3 of 4" in Stepper(loss).html


# Networks by hand


@pytest.mark.parametrize("biases", ["each", "layer", "none"])
@pytest.mark.parametrize("flips", range(0, 64, 7))
def test_a_network_by_hand_is_read_whichever_factor_comes_first(biases, flips):
    x, w, b = leaves(2), leaves(6), leaves(3)
    b = {"each": b, "layer": [b[0], b[0], b[2]], "none": [0, 0, 0]}[biases]

    def unit(j, inputs):
        first, second = (v * w[k] if flips >> k & 1 else w[k] * v for k, v in enumerate(inputs, 2 * j))
        return (first + second + b[j]).tanh()

    hidden = [unit(0, x), unit(1, x)]
    out = unit(2, hidden)
    found = [(u.layer, u.weights, u.inputs, u.a) for u in find_units(topological_order(out))]
    assert found == [(1, w[:2], x, hidden[0]), (1, w[2:4], x, hidden[1]), (2, w[4:], hidden, out)]


def test_a_network_by_hand_whose_weights_could_be_its_inputs_has_no_units():
    a, b, c, d, e, f, g, h, v, w = leaves(10)
    out = v * (a * b + c * d).tanh() + w * (e * f + g * h).tanh()
    assert find_units(topological_order(out)) == []


# Shared weights and modules


def test_a_recurrent_layer_is_one_set_of_weights_with_a_delta_for_each_use():
    cell = nn.Layer(2, 2, "linear")
    cell.weights = [[0.5, 0], [0, 0.5]]
    loss = sum(Chain(*[cell] * 20)([1, 1]))
    loss.backward()
    picture = draw(loss)
    uses = [lines for lines in boxes(picture) if lines[0] == "layer 1"]
    assert [lines[2] for lines in uses] == [f"use {t} of 20" for t in range(1, 21)]
    assert [lines[-1] for lines in uses] == [figure(0.5 ** (20 - t), 3) for t in range(1, 21)]
    assert [words for words in texts(picture) if words.endswith("parameters")] == ["6 shared parameters"]
    assert texts(draw(loss, "units")).count("w₁₁") == 1


def test_the_layer_after_a_recurrent_one_is_the_second():
    cell, head = nn.Layer(2, 2, "tanh"), nn.Layer(2, 1)
    assert titles(draw(Chain(cell, cell, cell, head)([1, 2]), "layers"))[1:] == [*["layer 1"] * 3, "layer 2"]


def test_layers_side_by_side_have_a_box_each():
    of_x, of_h = nn.Layer(1, 3, "linear"), nn.Layer(3, 3, "linear")
    root = sum((p + q).tanh() for p, q in zip(of_x([0]), of_h([0, 0, 0])))
    assert shape(draw(root, "layers"), "layer 1, part 1")[1:3] == ["3 linear units", "6 parameters"]
    assert shape(draw(root, "layers"), "layer 1, part 2")[1:3] == ["3 linear units", "12 parameters"]
    assert len(circles(draw(root, "units"))) == 1 + 3 + 6


def test_a_users_own_modules_are_the_boxes():
    twice = Block()
    model = Chain(nn.Layer(2, 3, "tanh"), twice, Scale(3), twice, Block())
    picture = draw(sum(nn.cross_entropy(model([k, 1]), k) for k in range(3)))
    assert titles(picture)[:6] == ["input", "layer 1", "Block 1", "Scale", "Block 1", "Block 2"]
    assert shape(picture, "Scale")[1:3] == ["3 outputs", "3 parameters"]
    assert {"31 shared parameters", "31 parameters", "2 more examples"} <= set(texts(picture))


def test_a_module_with_no_units_makes_a_batch_too():
    scale = Scale(3)
    assert "9 more examples" in texts(draw(sum(sum(scale([k, 1, 2])) ** 2 for k in range(10))))


def test_a_module_that_is_an_activation_stays_inside_its_unit():
    class Swish(nn.Module):
        def __call__(self, z):
            return z * z.sigmoid()

    out = nn.MLP(2, [8, 1], Swish())([1, 2])
    assert draw(out).level == "units" and titles(draw(out, "layers")) == ["input", "layer 1", "layer 2"]


def test_marks_keep_no_model_alive_and_make_no_cycle():
    while gc.collect():  # What earlier tests left can take more than one collection to go.
        pass
    gc.disable()
    try:
        model = Chain(nn.Layer(2, 3, "tanh"), Block(), Scale(3))
        out, alive = model([1, 2]), weakref.ref(model)
        del model
        assert alive() is None
        del out
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))])
def test_a_copy_of_a_graph_holds_no_module_and_keeps_its_units(duplicate):
    out = Chain(nn.Layer(2, 3, "tanh"), Block(), nn.Layer(3, 1))([1, 2])
    assert b"Block" not in pickle.dumps(out)
    assert len(circles(draw(duplicate(out), "units"))) == 2 + 3 + 4 + 3 + 3 + 1


def test_a_link_that_would_skip_a_column_starts_from_a_repeat_of_its_source():
    x = leaves(1)
    out = nn.Layer(3, 1)(nn.Layer(1, 2, "tanh")(x) + x)
    picture = draw(out, "units", highlight=x[0])
    assert titles(picture).count("x[0]") == 2 and len(marks(picture, "edge")) == 2 + 3
