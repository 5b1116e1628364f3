"""A sheet's blanks, and its key."""

import math
import re

import pytest

import nn
from autograd import Value, defop, log, ops, total, worksheet
from autograd.views.text.expressions import Expr, in_symbols, local_expression
from tests.views.sheets.examples import lecture, neuron


def test_each_value_but_a_leafs_and_each_gradient_but_the_roots_is_a_blank():
    assert list(worksheet(neuron()).answers.items()) == [
        *zip("pzadE", [3, 0, 0.5, -0.5, 0.25]),
        *zip((f"∂E/∂{name}" for name in "dazpwxb"), [-1, -1, -0.25, -0.25, -0.5, -0.375, -0.25]),
    ]


def test_a_network_has_the_lectures_blanks():
    answers = worksheet(lecture()).answers
    assert list(answers)[:11] == ["z₁₁", "a₁₁", "z₁₂", "a₁₂", "z", "a", "E", "δ", "δ₁₁", "δ₁₂", "∂E/∂w₁₁⁽¹⁾"]
    assert len(answers) == 19
    from_pytorch = {"E": 0.6326219065133277, "δ": -0.468802775881089, "∂E/∂w₁₁⁽¹⁾": -0.17536226982099268}
    assert {name: answers[name] for name in from_pytorch} == pytest.approx(from_pytorch)
    assert worksheet(lecture(), "ops").answers["∂E/∂x₁"] == pytest.approx(-0.14619915235248288)


def test_with_a_rate_both_end_in_the_update():
    sheet = worksheet(neuron(), lr=0.1, weights=["w", "b"])
    assert list(sheet.answers.items())[-2:] == [("new w", 1.55), ("new b", -2.975)]
    assert str(sheet.key).endswith("new b = b − η · ∂E/∂b = −3 − 0.1 × (−0.25) = −2.975")
    assert sum(name.startswith("new") for name in worksheet(lecture(), lr=1).answers) == 9


def test_a_line_of_the_key_is_formula_numbers_and_result():
    assert "∂E/∂z = ∂E/∂a · a · (1 − a) = (−1) × 0.5 × (1 − 0.5) = −0.25" in str(worksheet(neuron()).key)
    assert "δ₁₁ = δ · w₁₁⁽²⁾ · a₁₁ · (1 − a₁₁) = " in str(worksheet(lecture()).key)


def own_loss():
    error = nn.MLP(2, [2, 1], "tanh", seed=1)([1, 2]) - 3
    return error * error / 2


def batch():
    model = nn.MLP(2, [2, 1], seed=0)
    return total([nn.squared_error(model(x), 1) for x in ([1, 2], [3, -1])]) / 2


GRAPHS = {
    "neuron": neuron,
    "lecture": lecture,
    "own loss": own_loss,
    "batch": batch,
    "softmax": lambda: nn.cross_entropy(nn.MLP(2, [2, 3], "tanh", "softmax", seed=0)([1, 2]), 1),
    "softmax written out": lambda: -log(nn.MLP(2, [2], output="softmax", seed=0)([1, 2])[0]),
    "own activation": lambda: nn.MLP(1, [2, 1], lambda z: z * z.sigmoid(), seed=0)([2]) ** 2,
    "quotient": lambda: ((x := Value(2.0)) / (Value(3.0) - x * x)).exp() - x.sqrt() ** 3,
}


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_the_numbers_on_each_line_of_a_key_come_to_its_result(graph, tmp_path):
    sheet = worksheet(graph(), lr=0.5)
    known = {"σ": lambda z: 1 / (1 + math.exp(-z)), "ln": math.log, "relu": lambda z: max(z, 0), **vars(math)}
    python = {"−": "-", "×": "*", "²": "**2", "³": "**3", "½": "0.5*", "[": "(", "]": ")"}
    for line, (name, answer) in zip(str(sheet.key).split("\n"), sheet.answers.items(), strict=True):
        left, *steps = re.sub(r"√([\d.]+)", r"sqrt(\1)", line).split(" = ")
        assert left == name
        for text in steps[1:] or steps:
            assert eval(text.translate(str.maketrans(python)), known) == pytest.approx(answer, abs=1e-3), line
    assert sheet.mark(sheet.answers).score == 1
    assert sheet.save(tmp_path / "sheet.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("op", "formula"),
    [
        (ops.relu, "[u > 0]"),
        (ops.tanh, "1 − v · v"),
        (ops.log, "1/u"),
        (ops.sin, "cos(u)"),
        (defop("opaque", math.exp, lambda x, out: out), "v"),
    ],
    ids=str,
)
def test_a_slope_is_written_from_its_row(op, formula):
    u, v = Expr(0.5, "u"), Expr(op(0.5), "v")
    otherwise = Expr(op.locals([0.5], v.number, [0])[0], "?")
    assert in_symbols(local_expression(op, [u], v, 0, otherwise)) == formula


def test_an_op_with_a_closure_keeps_its_recorded_numbers():
    x = Value(3.0, label="x")
    y = Value(9.0, (x,), "square", label="y")

    def backward():
        x.grad += 2 * x.data * y.grad

    y._backward = backward
    sheet = worksheet(y)
    assert str(sheet.key) == "y = square(x) = square(3) = 9\n∂y/∂x = 6"
    assert sheet.mark({"y": 9, "dy/dx": 5}).first_slip == "∂y/∂x"


def test_a_sheet_ignores_grads_and_outlives_training():
    w = Value(3.0, label="w")
    E = w * w
    E.backward(), E.backward()
    sheet = worksheet(E, lr=0.5)
    before = sheet.key._repr_html_()
    assert (sheet.answers, w.grad) == ({"E": 9, "∂E/∂w": 6, "new w": 0}, 12)
    w.data = 100
    assert sheet.key._repr_html_() == before and sheet.mark(sheet.answers).score == 1
    with pytest.raises(ValueError, match="w has changed since the loss was computed"):
        worksheet(E)


def test_a_label_cannot_take_another_blanks_name():
    w = Value(3.0, label="w")
    E = w * 2
    E.label = "new w"
    assert list(worksheet(E, lr=1).answers.values()) == [6, 2, 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: worksheet(Value(1.0)), "is a leaf"),
        (lambda: worksheet(Value(0.0).sqrt()), "needs finite numbers"),
        (lambda: worksheet(neuron(), "units"), "has no units"),
        (lambda: worksheet(neuron(), "layers"), '"ops" or "units"'),
        (lambda: worksheet(neuron(), lr=0), "a positive number"),
        (lambda: worksheet(neuron(), lr=1, weights=["z"]), "takes leaves"),
        (lambda: worksheet(neuron()).save("sheet.docx"), ".pdf, .html or .tex"),
        (lambda: worksheet(neuron()).save("sheet.pdf", "a5"), '"a4" or "letter"'),
    ],
)
def test_bad_input_is_refused_with_its_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_key_for_a_sigmoid_with_cross_entropy_has_the_lectures_delta():
    assert "δ = a − 1 = 0.5312 − 1 = −0.4688\n" in str(worksheet(lecture()).key)
    assert "δ = a − y = " in str(nn.homework([2, 2, 1], output="sigmoid", seed=1).key)


@pytest.mark.parametrize(("notation", "rate"), [(None, "η"), ("li", "α"), ("hamilton", "α")])
def test_the_rate_has_the_lectures_letter(notation, rate):
    w = Value(3.0)
    assert f"new w = w − {rate} · " in repr(worksheet(w * w, lr=0.1, notation=notation).key)


def test_a_sheets_id_depends_on_its_numbers_and_not_on_our_wording():
    def id_of(number, target, **options):
        w = Value(number, label="w")
        E = (w - target) ** 2
        return worksheet(E, **options)._document().id

    assert id_of(3, 1) == "62a9c58964deb06e"  # Answer files carry this, so it must never change.
    others = [id_of(2, 1), id_of(3, 2), id_of(3, 1, lr=0.1), id_of(3, 1, student="A"), id_of(3, 1, ask=["E"])]
    assert len({id_of(3, 1), *others}) == 6
