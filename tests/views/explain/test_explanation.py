import math
import re
import subprocess
import sys
from decimal import Decimal

import pytest

import nn
from autograd import Value, dot, draw, explain, total, where
from tests.views.explain.derivations import doubled, random_graph


def every_product(node, end):
    """Walk every path, one by one."""
    if node is end:
        return [1.0]
    return [local * rest for input, local in node.edges() for rest in every_product(input, end)]


@pytest.mark.parametrize("seed", range(60))
def test_the_paths_are_all_found_largest_first_and_sum_to_the_gradient(seed):
    root, leaves = random_graph(seed, 6)
    root.backward()
    for leaf in leaves:
        expected = sorted(map(abs, every_product(root, leaf)), reverse=True)
        whole, few = explain(root, leaf, top=10_000), explain(root, leaf, top=3)
        assert whole.total == leaf.grad
        assert whole.path_count == len(expected)
        assert [abs(path.product) for path in whole.paths] == pytest.approx(expected)
        assert len({tuple(path._edges) for path in whole.paths}) == len(expected)
        assert math.fsum(path.product for path in whole.paths) == pytest.approx(leaf.grad)
        assert [abs(path.product) for path in few.paths] == pytest.approx(expected[:3])
        assert sum(path.product for path in few.paths) + few.rest == pytest.approx(leaf.grad)
        assert few.rest == pytest.approx(math.fsum(path.product for path in whole.paths[3:]))


def test_a_path_is_a_chain_of_named_factors():
    w, x, y = Value(0.5), Value(2.0), 1
    z = w * x - 1
    a = z.sigmoid()
    E = nn.binary_cross_entropy(a, y)
    (path,) = explain(E, z).paths
    assert path.factors == [(E, a, -2.0, "∂E/∂a"), (a, z, 0.25, "∂a/∂z")]
    assert str(explain(E, "w")).splitlines() == [
        "∂E/∂w = −1, along one path",
        "",
        "  ∂E/∂a · ∂a/∂z · ∂z/∂v1 · ∂v1/∂w",
        "    −2  ·  0.25 ·   1    ·   2    = −1",
        "",
        "where v1 = w · x",
    ]


def test_the_worked_network_has_two_paths_from_its_first_input():
    model = nn.MLP(2, [2, 1], activation="sigmoid", output="sigmoid")
    model.layers[0].weights, model.layers[0].biases = [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2]
    model.layers[1].weights, model.layers[1].biases = [[1.5, -2]], [0.3]
    answer = explain(nn.binary_cross_entropy(model([Value(1), Value(0.5)]), 1), "x1")
    assert answer.total == pytest.approx(-0.14619915235248288, rel=1e-12)
    products = [path.product for path in answer.paths]
    assert products == pytest.approx([-0.08768113491049634, -0.05851801744198654], rel=1e-12)
    names = [factor.name for factor in answer.paths[1].factors]
    assert names == ["∂loss/∂a", "∂a/∂z", "∂z/∂a₁₂", "∂a₁₂/∂z₁₂", "∂z₁₂/∂x₁"]


def test_it_starts_from_zero_and_leaves_every_grad_alone():
    x = Value(2.0)
    h = x * x
    y = h * x
    y.backward()
    y.backward()
    assert explain(y, x).total == 12
    assert explain(h, x).total == 4
    assert (x.grad, h.grad, y.grad) == (24, 2, 1)


def test_a_node_by_itself_has_one_empty_path():
    x = Value(2.0)
    answer = explain(x, x)
    assert (answer.total, answer.path_count, answer.paths[0].factors) == (1, 1, [])
    assert str(answer) == "∂x/∂x = 1"


def test_paths_are_counted_exactly_and_then_by_magnitude():
    x = Value(1.0)
    answer = explain(doubled(x, 100), x)
    assert (answer.path_count, answer.total, len(answer.paths)) == (2**100, 2.0**100, 5)
    assert "1.268e30 paths" in str(answer)
    assert "(90 more)" in str(answer)
    assert explain(doubled(x, 999) + x, x).path_count == 2**999 + 1
    assert type(explain(doubled(x, 1000), x).path_count) is int
    many = explain(doubled(x, 20_000), x)
    assert abs(many.path_count / Decimal(2) ** 20_000 - 1) < 1e-20
    assert "3.98e6020 paths" in str(many)


def test_the_unlisted_paths_are_summed():
    x = Value(1.0)
    answer = explain(total(k * x for k in range(1, 11)), x, top=2)
    assert [path.product for path in answer.paths] == [10, 9]
    assert "The other 8 paths add 36" in str(answer)


def test_a_blocked_path_counts_as_zero_even_against_infinity():
    x = Value(0.0)
    answer = explain(where(x > 0, x.log(), 3 * x), x)
    assert [(path.product, path.blocked) for path in answer.paths] == [(3, False), (0, True)]
    assert answer.reasons == []


@pytest.mark.parametrize(
    ("f", "reason"),
    [
        (lambda x: Value(x.data) * 2, "Zero, because no path leads from x"),
        (lambda x: (-x).relu(), "Zero, because out is a dead relu: its input, v1 = −2"),
        (lambda x: x.step() * 3, "Zero, because v1 is a step"),
        (lambda x: (30 * x).sigmoid(), "Zero, because out is a saturated sigmoid: at v1 = 60"),
        (lambda x: (5 * x).sigmoid(), "Nearly zero, because out is a saturated sigmoid"),
        (lambda x: x.detach() * 2, "detaches x"),
        (lambda x: x.maximum(5), "a max that did not select x = 2"),
        (lambda x: x * Value(-1).relu(), "multiplies x by v2 = 0, a dead relu"),
        (lambda x: (x - 2).cos(), "is 0: that is the slope of cos at v1 = 0"),
        (lambda x: x - x, "the paths cancel"),
        (lambda x: x * 1e-200 * 1e-200, "no float is as small as 1e−400"),
        (lambda x: total((k - x).relu() for k in range(-8, 2)), "the slope is 0 on 7 more edges"),
        (lambda x: (x - 2).sqrt(), "Infinite, because ∂out/∂v1 is ∞: that is the slope of sqrt at v1 = 0"),
        (lambda x: x * 1e200 * 1e200, "Infinite, because the largest path's product is about 1e400"),
        (lambda x: (x - 2).sqrt() ** 2, "v2 = √v1 = √0 to v1: 0 × ∞ has no value"),
        (lambda x: (x - 2).sqrt() - (x - 2).sqrt(), "adds an infinity to the opposite infinity"),
        (lambda x: (-x).log(), "out itself is NaN"),
    ],
)
def test_it_says_why_a_gradient_is_zero_or_not_finite(f, reason):
    x = Value(2.0)
    answer = explain(f(x), x)
    assert reason in answer.reasons[0]
    assert reason in " ".join(str(answer).split())


def test_it_points_out_the_usual_slips():
    w = Value(2.0, "w")
    loss = w * w
    assert "try explain(loss, w)" in explain(w, loss).reasons[1]
    assert "another Value called w" in explain(loss, Value(2.0, "w")).reasons[1]
    w.data = 5
    assert explain(loss, w).total == 4
    assert "w was changed after loss was computed" in explain(loss, w).reasons[0]


def test_a_loss_that_goes_back_to_a_sigmoids_logit_says_so():
    z = Value(-12.0)
    a = z.sigmoid()
    E = nn.binary_cross_entropy(a, 1)
    (reason,) = explain(E, a).reasons
    assert "uses z, the logit behind a. Ask for 'z' instead" in reason
    with pytest.raises(ValueError, match="uses z, the logit behind it"):
        explain(E, "a")
    assert "not computed from a" in explain(z * 2, a).reasons[0]


@pytest.mark.parametrize("size", [1, 1000])
def test_a_loss_that_goes_back_to_a_softmaxs_logits_says_so(size):
    p = nn.MLP(2, [2], output="softmax", seed=0)([size, 2 * size])
    L = nn.cross_entropy(p, 0)
    (reason,) = explain(L, p[1]).reasons
    assert "uses z₁₂, the logit behind p[1]. Ask for 'z12' instead" in reason
    assert explain(L, "z12").total == pytest.approx(p[1].data)
    assert "logit" not in " ".join(explain(p[0] * 2, p[1]).reasons)


def test_the_legend_defines_the_nodes_that_a_reason_cites():
    w, x, u, t = Value(0.5), Value(2.0), Value(-1.0), Value(3.0)
    text = str(explain((w * x) * (u * t).relu(), w))
    assert "by v3 = 0, a dead relu" in text
    assert text.endswith("where out = v1 · v3,  v1 = w · x,  v3 = relu(−3)")


def test_a_networks_plain_input_is_not_a_node_and_the_error_says_what_to_do():
    model = nn.MLP(2, [2, 1])
    E = nn.squared_error(model([1, 2]), 1)
    for ask in explain, lambda E, x: draw(E, highlight=x), lambda _, x: draw(model, highlight=x):
        with pytest.raises(ValueError, match=r"^x₂ .* Pass the inputs as Values"):
            ask(E, "x2")
        with pytest.raises(ValueError, match="No node is called 'x3'"):
            ask(E, "x3")


def test_bad_arguments_are_named():
    weight = Value(2.0)
    with pytest.raises(ValueError, match="nearest names are weight"):
        explain(weight * 2, "wieght")
    with pytest.raises(TypeError, match="from one Value"):
        explain([weight], weight)
    with pytest.raises(TypeError, match="a Value or a node's name"):
        explain(weight * 2, 2.0)
    with pytest.raises(ValueError, match="from 1 to 10,000"):
        explain(weight * 2, weight, top=10_001)
    with pytest.raises(ValueError, match="top must be a whole number, 1 or more"):
        explain(weight * 2, weight, top=0)


AWKWARD = ["<w> <b>", "a|{b}", "R&D", r"\N", "end\\", "</script>", "σ₁", "$x$ 5% #1 a_b^c~", r"}\input{x}"]
COMMANDS = {r"\backslash": "\\", r"{}^\wedge": "^", r"\sim": "~", r"\lt": "<", r"\gt": ">", r"\vert": "|"}


def as_read(latex):
    """Return the characters that LaTeX would show for the text in it."""
    pieces = re.findall(r"\\text(?:it)?\{([^{}\\$&%#_^~<>]*)\}|\{(\{\}\^\\wedge|\\[a-z]+|\\.)\}", latex)
    return "".join(text or COMMANDS.get(command, command[1:]) for text, command in pieces)


def test_a_variable_called_x1_is_typeset_with_a_subscript():
    x1 = Value(2.0)
    y = x1 * x1
    assert r"\dfrac{\partial y}{\partial x_{1}}" in explain(y, x1)._repr_latex_()
    assert "∂y/∂x1" in str(explain(y, x1))


@pytest.mark.parametrize("label", AWKWARD)
def test_a_label_stays_text(label):
    x = Value(-1.0, label)
    answer = explain(x.relu() * x, x)
    assert label in str(answer)
    assert label in repr(answer.formula())
    for latex in (answer._repr_latex_(), answer.formula()._repr_latex_()):
        assert (r"σ_{1}" in latex) if label == "σ₁" else (label in as_read(latex))
        bare = re.sub(r"\\.", "", latex)
        assert bare.count("{") == bare.count("}")
        assert bare.count("$") == 2
        assert not set("<>%#") & set(bare)


def test_a_control_character_is_replaced():
    x = Value(0.0, "a\x1b[2J\nb")
    answer = explain(x.relu(), x)
    for text in (str(answer), answer._repr_latex_(), repr(answer.formula())):
        assert "a�[2J�b" in text
        assert "\x1b" not in text


def test_only_the_formula_needs_sympy():
    program = (
        "import sys; sys.modules['sympy'] = None\n"
        "from autograd import Value, explain\n"
        "x = Value(3.0); answer = explain(x * x, x); print(answer.total); answer.formula()"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "6.0\n"
    assert "A formula needs sympy, which comes with buthow's notebook extra" in run.stderr


@pytest.mark.parametrize(
    ("f", "in_error", "in_reason"),
    [
        (lambda w: ((w * 2).log() - 1) ** 2, "log(*(…)=-1)", "v2 = ln(v1) = ln(−1)."),
        (lambda w: where(w > 0, w.log(), (w * 4).sqrt()), "sqrt(*(…)=-2)", "√(−2)."),
        (lambda w: (w - 0.5000000000001).asin(), "-1.0000000000001)", "asin(−1.0000000000001)."),
        (lambda w: (w * math.nan).tanh(), "A plain number is NaN", "A plain number is NaN and went into v1"),
        (lambda w: (w + Value(math.nan, "x")).exp(), "The leaf x is NaN", "The leaf x is NaN"),
        (lambda w: (-2) ** (w * 4), "(-2) ** (*(…)=-2)", "** has no slope at v1 = −2"),
    ],
)
def test_it_blames_the_nan_that_backward_blames(f, in_error, in_reason):
    w = Value(-0.5, "w")
    out = f(w)
    w.data = 7  # Both go by the forward pass.
    with pytest.raises(FloatingPointError) as raised:
        out.backward()
    assert in_error in str(raised.value)
    assert in_reason in explain(out, w).reasons[0]


def test_a_nan_that_is_blocked_does_no_harm():
    w = Value(-1.0)
    r = w.relu()
    out = (r * r).sqrt() + w
    assert (explain(out, w).total, explain(out, w).reasons) == (1, [])
    assert "backward() succeeds" in explain(out, r).reasons[0]


@pytest.mark.parametrize("depth", [2, 4])
def test_the_first_dead_layer_is_blamed_and_not_those_that_it_silences(depth):
    model = nn.MLP(2, [2] * depth + [1], "relu", seed=0)
    for layer in model.layers:
        layer.weights, layer.biases = [[1, 1]] * len(layer.biases), [0] * len(layer.biases)
    model.layers[0].biases = [-10, -10]
    (reason,) = explain(model([1, 2]), "w11(1)").reasons
    assert (
        reason == "Zero, because a₁₁ is a dead relu: its input, z₁₁ = −7, is not above 0, so its slope is 0."
    )


def test_a_weight_on_a_dead_unit_is_multiplied_by_0_even_if_nothing_reaches_it():
    w, dead = Value(3.0), Value(-1.0).relu()
    assert "multiplies w by dead = 0, a dead relu" in explain(dot([w], [dead]).relu(), w).reasons[0]


def test_it_says_when_another_factor_has_changed_since():
    a, b = Value(2.0), Value(3.0)
    y = a * b
    b.data = 9
    assert explain(y, a).reasons[0].startswith("b was changed after y")


def test_squared_error_is_the_lectures_one_factor():
    a = Value(10.0)
    (path,) = explain(nn.squared_error(a, 1), a).paths
    assert [factor.local for factor in path.factors] == [9]


def test_paths_that_nearly_cancel_get_the_digits_to_add_up():
    x = Value(1.0)
    text = str(explain(x / 3 - x * 0.33333333, x)).replace("−", "-")
    total, *products = map(
        float, re.findall(r"= (-?\d\S*?)(?:,|$)", text.partition("where")[0], re.MULTILINE)
    )
    assert len(products) == 2 and sum(products) == pytest.approx(total, rel=1e-3, abs=0)


@pytest.mark.parametrize("expand", [False, True])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
def test_after_an_optimisers_step_every_number_is_still_the_passes(activation, expand):
    model = nn.MLP(2, [2, 1], activation, "sigmoid", seed=1)
    loss = nn.squared_error(model([1, 2]), 1)
    loss.backward()
    answers = [explain(loss, p) for p in model.parameters()]
    before = [(answer.total, answer.reasons, answer.formula(expand=expand).values) for answer in answers]
    nn.SGD(model.parameters(), lr=50).step()
    for p, (gradient, reasons, values) in zip(model.parameters(), before):
        answer = explain(loss, p)
        assert answer.formula(expand=expand).evaluate() == pytest.approx(gradient)
        assert (answer.reasons[: len(reasons)], answer.formula(expand=expand).values) == (reasons, values)


def test_a_leaf_edited_between_two_uses_is_two_symbols():
    w, x = Value(2.0), Value(1.0)
    y = w * x
    w.data = 5
    formula = explain(y + w * x, x).formula()
    assert (str(formula), formula.evaluate()) == ("w+w′", 7)


def test_a_variable_that_looks_like_a_made_up_name_is_not_mistaken_for_one():
    x = Value(3.0)
    v1 = x * 2
    y = (v1 + 1).tanh()
    assert str(explain(y, x)).endswith("where v2 = v1 + 1")


def test_latex_spells_a_name_in_the_legend_as_in_the_paths():
    x = Value(2.0)
    f = (2**x).sqrt() + 1
    paths, legend = explain(f, x).latex.split("where")
    assert "v_{1}" in paths
    assert r"\sqrt{v_{1}}" in legend and "{2}^{x}" in legend.replace("{{2}}", "{2}")


def test_latex_writes_the_squared_error_out_as_the_text_does():
    x = Value(2.0)
    f = nn.squared_error(x, 3) + 1
    assert "½(x − 3)²" in repr(explain(f, x)).replace("\xa0", " ")
    assert r"\tfrac{1}{2}" in explain(f, x).latex
