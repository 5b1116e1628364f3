"""`explain(loss, layer)`: its arrays against NumPy and differences, and each equation against its result."""

import random

import numpy as np
import pytest

import nn
from autograd import Value, explain, jit
from autograd.views.explain.matrices import Equation, term_value


def worked(output="linear"):
    model = nn.MLP(2, [2, 1], "sigmoid", output)
    first, last = model.layers
    first.weights, first.biases = [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2]
    last.weights, last.biases = [[1.5, -2]], [0.3]
    return model


def written(form):
    """Check that each right-hand side comes to its left, and return the equations in symbols."""
    equations = [part for part in form._working if isinstance(part, Equation) and part.term]
    for equation in equations:
        found = term_value(equation.term)
        assert found.shape == equation.result.numbers.shape
        np.testing.assert_allclose(found, equation.result.numbers, rtol=1e-7, atol=1e-12)
    return [line for line in repr(form).splitlines() if line.startswith(("δ", "∂")) and " = " in line]


def test_hamiltons_equations_on_the_worked_network():
    model = worked()
    loss = nn.squared_error(model([1, 0.5]), 1)
    hidden, out = (explain(loss, layer, notation="hamilton") for layer in model.layers)
    assert out.delta == pytest.approx([-0.8750487870245196])
    assert (out.total[0, 0], hidden.total[0, 0]) == pytest.approx((-0.4593824012165643, -0.3273243022256519))
    assert written(out)[:2] == ["δₒᵤₜ = ŷ − y", "∂J/∂wₒᵤₜ = (ŷ − y) · h"]
    assert repr(hidden).startswith(
        "δ = (wₒᵤₜ δₒᵤₜ) ⊙ φ′(z)\n"
        "  = ⎛⎡1.5⎤ [−0.875]⎞ ⊙ ⎡0.2494⎤ = ⎡−0.3273⎤\n"
        "    ⎝⎣ −2⎦         ⎠   ⎣0.2496⎦   ⎣ 0.4369⎦\n"
    )
    assert r"\dfrac{\partial J}{\partial W} = \delta \, {x}^{\top}" in hidden._repr_latex_()
    assert all(p.grad == 0 for p in model.parameters())


def test_the_arrays_are_numpys_backward_pass():
    model, x, y = nn.MLP(3, [4, 3], "tanh", seed=0), np.array([1, -2, 0.5]), np.eye(3)[1]
    (w1, b1), (w2, b2) = ((layer.weights, layer.biases) for layer in model.layers)
    h = np.tanh(w1 @ x + b1)
    last = np.exp(w2 @ h + b2) / np.exp(w2 @ h + b2).sum() - y
    first = (w2.T @ last) * (1 - h**2)
    loss = nn.cross_entropy(model(x), 1)
    for layer, delta, fed in zip(model.layers, (first, last), (x, h)):
        form = explain(loss, layer)
        np.testing.assert_allclose([form.delta, form.bias], [delta, delta])
        np.testing.assert_allclose(form.total, np.outer(delta, fed))
    assert written(explain(loss, model.layers[0]))[:2] == [
        "δ⁽¹⁾ = (W⁽²⁾ᵀ δ⁽²⁾) ⊙ g′(z⁽¹⁾)",
        "∂loss/∂W⁽¹⁾ = δ⁽¹⁾ xᵀ",
    ]


@pytest.mark.parametrize(
    ("output", "loss", "equation"),
    [
        ("linear", nn.squared_error, "δ = z − y"),
        ("sigmoid", nn.squared_error, "δ = (a − y) ⊙ g′(z)"),
        ("sigmoid", nn.binary_cross_entropy, "δ = a − y"),
        ("softmax", nn.cross_entropy, "δ = a − y"),
        ("linear", nn.cross_entropy, "δ = a − y"),
        ("softmax", nn.squared_error, "δ = a ⊙ (∂E/∂a − aᵀ ∂E/∂a)"),
        ("linear", lambda a, y: nn.squared_error(a, y) / 4, "δ = c · (z − y)"),
        ("tanh", lambda a, y: nn.hinge(a, [1, -1]), "δ = ∂E/∂a ⊙ g′(z)"),
    ],
)
@pytest.mark.parametrize("x", [0.5, 40])  # The second saturates a sigmoid.
def test_the_output_layers_equation_fits_its_loss(output, loss, equation, x):
    layer = nn.Layer(1, 2, output)
    layer.weights = [[0.1], [0.3]]
    assert written(explain(loss(layer([x]), [1, 0]), layer, notation="li"))[0] == equation


def test_a_batch_has_a_row_of_delta_for_each_example():
    model, rows = worked(), np.array([[1, 0.5], [0, 2], [0, 2]])
    losses = [nn.squared_error(model(x), 1) for x in rows]
    form = explain(sum(losses) / 3, model.layers[0])
    np.testing.assert_allclose(form.delta, [explain(each, model.layers[0]).delta / 3 for each in losses])
    np.testing.assert_allclose(form.total, form.delta.T @ rows)


def test_where_the_textbook_is_false_it_says_so_and_adds_the_term():
    one, two = nn.Layer(2, 2, "tanh", connections=[[1, 0], [1, 1]], seed=0), nn.Layer(2, 2, "tanh", seed=1)
    h = one([1, 2])
    loss = sum(two(h)) + 3 * h[0] + 0.5 * sum(w * w for neuron in one.neurons for w in neuron.w)
    form = explain(loss, one)
    assert written(form)[:2] == ["δ⁽¹⁾ = (W⁽²⁾ᵀ δ⁽²⁾ + r) ⊙ g′(z⁽¹⁾)", "∂loss/∂W⁽¹⁾ = M ⊙ (δ⁽¹⁾ xᵀ) + R"]
    assert " ".join(repr(form).split()).count("misses a term") == 2
    np.testing.assert_allclose(form.total, one.connections * np.outer(form.delta, [1, 2]) + one.weights)


def test_two_heads_do_not_share_a_name():
    trunk, left, right = (nn.Layer(2, 2, "tanh", seed=k) for k in range(3))
    h = trunk([1, 2])
    assert "W⁽²⁾ᵀ δ⁽²⁾ + W⁽²⁾′ᵀ δ⁽²⁾′" in written(explain(sum(left(h)) + sum(right(h)), trunk))[0]


@pytest.mark.parametrize("seed", range(60))
def test_every_equation_is_true_of_an_odd_network(seed):
    pick = random.Random(seed).choice
    kinds = ["tanh", "sigmoid", "linear", "softmax", "leaky_relu", lambda z: z * z.sigmoid() + 1]
    masks = [None, None, [[1, 0, 0], [1, 0, 1], [0, 0, 1]]]
    layers = [nn.Layer(3, 3, pick(kinds), connections=pick(masks), seed=seed + k) for k in range(3)]
    if pick([0, 0, 1]):
        layers[1].neurons[0].w[0] = pick(layers).neurons[pick([0, 1])].w[-1]  # tied weights
    joins = [
        *[lambda x, h: h] * 3,
        lambda x, h: [u + v for u, v in zip(x, h)],
        lambda x, h: [h[2], h[0], h[0]],
        lambda x, h: [h[0], 2 * h[1], x[0]],
    ]
    plan = [(pick(layers), pick(joins)) for _ in range(pick([1, 2, 4]))]
    ends = [lambda h: nn.squared_error(h, [0, 1, 0]), lambda h: h[1] * 2, lambda h: h[0] + sum(h)]
    end, rows, penalty = pick(ends), pick([1, 3]), pick([0, 0.1])

    def run():
        total = penalty and penalty * sum(p * p for p in layers[1].parameters())
        for row in range(rows):
            x = [Value(1.0), 0.5 * row, -1.0]
            for layer, join in plan:
                x = join(x, layer(x))
            total = total + end(x)
        return total

    for layer in layers:
        form = explain(run(), layer, notation=pick([None, "hamilton"]))
        written(form)
        for j, neuron in enumerate(layer.neurons):
            w = neuron.w[0]
            was, heights = w.data, []
            for w.data in was + 1e-6, was - 1e-6, was:
                heights.append(run().data)
            slope = (heights[0] - heights[1]) / 2e-6
            assert form.total[j, neuron.sources[0]] == pytest.approx(slope, rel=1e-5, abs=1e-6)


def test_a_penalty_on_z_is_a_term_of_its_own():
    layer = nn.Layer(1, 2, "tanh", seed=0)
    h = layer([1])
    assert written(explain(sum(h) + h[0].inputs[0] ** 2, layer, notation="li"))[0] == "δ = ∂E/∂a ⊙ g′(z) + s"


def test_the_numbers_are_those_of_the_forward_pass():
    model = worked()
    loss = nn.squared_error(model([1, 0.5]), 1)
    before = repr(explain(loss, model.layers[0]))
    model.layers[1].weights = [[7, 7]]
    after = repr(explain(loss, model.layers[0]))
    assert after.startswith(before) and "changed since" in after


def test_a_small_difference_gets_the_digits_that_show_it():
    layer = nn.Layer(1, 1, "linear")
    layer.weights = [[1 / 3]]
    assert "[0.3333333] − [0.3333]" in repr(explain(nn.squared_error(layer([1]), 0.3333), layer))


def test_a_wide_layer_is_cut():
    model = nn.MLP(300, [40, 10], seed=0)
    form = explain(nn.cross_entropy(model([0.5] * 300), 1), model.layers[0])
    lines = repr(form).splitlines()
    assert form.total.shape == (40, 300) and "40 × 300" in repr(form) and "⋱" in repr(form)
    assert len(lines) < 40 and max(map(len, lines)) < 100


def test_a_layer_that_is_not_in_the_graph():
    form = explain(nn.squared_error(worked()([1, 2]), 1), worked().layers[0])
    assert (form.delta.tolist(), form.total.tolist()) == ([0, 0], [[0, 0], [0, 0]])
    assert "not computed from this layer" in repr(form)


def test_a_compiled_layer_has_a_gradient_and_no_delta():
    model = worked()
    form = explain(jit(lambda x: nn.squared_error(model(x), 1))([1, 0.5]), model.layers[0])
    assert form.total[0, 0] == pytest.approx(-0.3273243022256519)
    assert form.delta.shape == (0, 2) and "there is no δ" in " ".join(repr(form).split())


def test_a_nan_is_announced():
    model = worked()
    assert "backward() would raise" in repr(explain((-model([1, 0.5])).log(), model.layers[0]))


def test_a_whole_model_is_refused():
    model = worked()
    with pytest.raises(ValueError, match=r"model.layers\[0\]"):
        explain(model([1, 2]), model)


@pytest.mark.parametrize("notation", [None, "li"])
def test_it_says_which_weight_an_entry_belongs_to(notation):
    model = nn.MLP(2, [2, 1], activation="sigmoid", seed=0)
    E = nn.squared_error(model([1, 0.5]), 1)
    form = explain(E, model.layers[0], notation=notation)
    assert "entry (1, 2) of its gradient is ∂E/∂w₂₁⁽¹⁾." in " ".join(repr(form).split())
    assert form.total[0, 1] == explain(E, "w21(1)").total


def test_hamiltons_output_weights_are_a_column():
    model = nn.MLP(2, [2, 1], activation="sigmoid", seed=0)
    J = nn.squared_error(model([1, 0.5]), 1)
    hidden, last = (repr(explain(J, layer, notation="hamilton")) for layer in model.layers)
    assert "∂J/∂wₒᵤₜ = (ŷ − y) · h\n" in last
    assert hidden.startswith("δ = (wₒᵤₜ δₒᵤₜ) ⊙ φ′(z)\n")
