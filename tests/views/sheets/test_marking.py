"""Marking. The students here work from the lectures' formulas, and not with the engine."""

import math
import random

import pandas as pd
import pytest

import nn
from autograd import Value, worksheet
from tests.views.sheets.examples import lecture, neuron


def student(given, slips=(), written=float, carried=float):
    """Work a 2-2-1 sheet. `slips` change answers, `written` rounds them, `carried` what is reused."""
    answers, slips = {}, dict(slips)

    def put(name, number):
        number = slips[name](number) if name in slips else number
        answers[name] = written(number)
        return carried(number)

    x, W, b, v, c, y = given
    h = []
    for j in (0, 1):
        z = put(f"z1{j + 1}", W[j][0] * x[0] + W[j][1] * x[1] + b[j])
        h.append(put(f"a1{j + 1}", 1 / (1 + math.exp(-z))))
    a = put("a", 1 / (1 + math.exp(-put("z", carried(v[0] * h[0]) + carried(v[1] * h[1]) + c))))
    put("E", -math.log(a if y else 1 - a))
    delta = put("delta", a - y)
    put("dE/db1(2)", delta)
    for j in (0, 1):
        put(f"dE/dw{j + 1}1(2)", delta * h[j])
        hidden = put(f"delta_1{j + 1}", delta * v[j] * carried(h[j] * (1 - h[j])))
        put(f"dE/db{j + 1}^(1)", hidden)
        for i in (0, 1):
            put(f"dE/dw_{i + 1}{j + 1}^(1)", hidden * x[i])
    return answers


LECTURE = [1, 0.5], [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2], [1.5, -2], 0.3, 1
SHEET = worksheet(lecture())
ROUNDINGS = {"places": lambda x: round(x, 3), "figures": lambda x: float(f"{x:.3g}")}


@pytest.mark.parametrize("carries_rounded", [False, True])
@pytest.mark.parametrize("rounding", ROUNDINGS.values(), ids=ROUNDINGS)
def test_rounding_costs_nothing_and_a_slip_costs_once(rounding, carries_rounded):
    generator = random.Random(0)
    for _ in range(40):
        n = [generator.choice([-2, -1.5, -0.5, 0.25, 0.5, 1]) for _ in range(11)]
        given = x, W, b, v, c, y = n[:2], [n[2:4], n[4:6]], n[6:8], n[8:10], n[10], generator.choice([0, 1])
        model = nn.MLP(2, [2, 1], "sigmoid", "sigmoid")
        for layer, weights, biases in zip(model.layers, (W, [v]), (b, [c])):
            layer.weights, layer.biases = weights, biases
        E = nn.binary_cross_entropy(model(x), y)
        sheet, carried = worksheet(E), rounding if carries_rounded else float
        right = student(given, (), rounding, carried)
        assert str(sheet.mark(right)) == "19 of 19 (100%)"
        slip = {generator.choice(list(right)): lambda x: x - 0.3 if x > 0.5 else x + 0.3}
        marks = sheet.mark(student(given, slip, rounding, carried))
        assert marks.score == 18 / 19, (given, slip, marks)


A11 = 1 / (1 + math.exp(-0.1))


@pytest.mark.parametrize(
    ("typed", "slip", "name", "cause"),
    [
        ("delta", lambda x: -x, "δ", "The sign is wrong."),
        ("delta_11", lambda x: x / (1 - A11), "δ₁₁", "uses a₁₁ itself, where ∂a₁₁/∂z₁₁ is a₁₁(1−a₁₁)"),
        ("delta_11", lambda x: 1.5 * A11 * (1 - A11), "δ₁₁", "upstream factor is missing"),
        ("delta_11", lambda x: x / 1.5, "δ₁₁", "∂z/∂a₁₁ is left out"),
        ("dE/dw11(2)", lambda x: x / A11 * 1.5, "∂E/∂w₁₁⁽²⁾", "wrong input of a product"),
        ("z11", lambda x: x - 0.1, "z₁₁", "bias is left out"),
        ("a11", lambda x: 0.1, "a₁₁", "before σ is applied"),
        ("E", lambda x: round(x, 2), "E", "It is close"),
    ],
)
def test_the_first_slip_is_named_with_its_cause(typed, slip, name, cause):
    marks = SHEET.mark(student(LECTURE, {typed: slip}, ROUNDINGS["places"]))
    assert (marks.first_slip, marks.score) == (name, 18 / 19)
    assert cause in marks.blanks[name].cause and f"First slip: {name} is not " in str(marks)


def test_a_forgotten_path_is_found_even_with_the_blanks_before_it_empty():
    marks = worksheet(lecture(), "ops").mark({"dE/dx1": -0.0877})  # the first of its two paths
    assert marks.blanks["∂E/∂x₁"].cause == "A path is forgotten: x₁ also reaches the root through z₁₂."


def test_the_allowance_for_rounding_is_not_a_way_to_be_wrong():
    rounded = student(LECTURE, (), ROUNDINGS["places"])
    for typed, number in rounded.items():
        assert SHEET.mark(rounded | {typed: number + 0.005}).score == 18 / 19, typed


def test_a_number_with_no_known_cause_gets_none():
    assert SHEET.mark({"δ": 7}).blanks["δ"] == ("wrong", 7, "")


def test_a_wrong_z_switches_the_students_relu():
    x = Value(2.0, label="x")
    z = x - 3
    E = z.relu()
    marks = worksheet(E).mark({"z": 1, "E": 1, "dE/dz": 1, "dE/dx": 1})
    assert [mark.verdict for mark in marks.blanks.values()] == ["wrong", "follows", "follows", "follows"]
    assert "lets no gradient through" in str(worksheet(E).mark({"z": -1, "E": 0, "dE/dz": 1}))


def test_an_update_follows_from_the_students_gradient():
    sheet = worksheet(neuron(), lr=0.1)
    marks = sheet.mark(sheet.answers | {"∂E/∂w": 2, "new w": 1.3, "new b": -3.025})
    assert marks.blanks["new w"].verdict == "follows"
    assert "against its gradient" in marks.blanks["new b"].cause
    assert sheet.mark({"w'": 1.55, "b_new": "-2,975"}).score == 2 / 15


def test_empty_unreadable_and_unknown_entries_are_reported_and_the_rest_marked():
    row = pd.Series({"p": "3", "z": None, "a": "1/2", "d": "minus", "E": "0,25", "de/dz": "−.25", "q": 1})
    marks = worksheet(neuron()).mark(row)
    assert (marks.score, marks.first_slip, marks.unknown) == (4 / 12, None, ["q"])
    assert str(marks).split("\n") == [
        "4 of 12 (33%)",
        "Unreadable: d. 'minus' is not a number.",
        "Empty: z, ∂E/∂d, ∂E/∂a, ∂E/∂p, ∂E/∂w, ∂E/∂x and ∂E/∂b.",
        "Not on this sheet: q.",
    ]


def test_two_different_answers_to_one_blank_get_no_credit():
    sheet = worksheet(neuron())
    assert sheet.mark({"dE/dz": 1, "∂E/∂z": -0.25}).blanks["∂E/∂z"].verdict == "unreadable"
    assert sheet.mark({"dE/dz": "-1/4", "∂E/∂z": -0.25}).blanks["∂E/∂z"].verdict == "right"


@pytest.mark.parametrize("wild", [-5, 0, 1, 1e308, -1e308])
def test_wild_numbers_do_not_stop_the_marking(wild):
    assert SHEET.mark(dict.fromkeys(SHEET.answers, wild)).first_slip == "z₁₁"
    assert SHEET.mark(SHEET.answers | {"a": wild}).score == 18 / 19


@pytest.mark.parametrize("answers", [[1, 2], pd.DataFrame({"z": [1]})])
def test_mark_takes_one_students_answers(answers):
    with pytest.raises(TypeError, match="one student's answers"):
        SHEET.mark(answers)


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize("number", [0, 1])
def test_one_number_written_all_over_a_sheet_earns_nothing(activation, number):
    for seed in range(5):
        sheet = nn.homework([2, 2, 1], activation, seed=seed)
        marks = sheet.mark(dict.fromkeys(sheet.answers, number))
        assert marks.score == 0 and "one number fills most of the sheet" in str(marks)


def test_an_honest_slip_that_leads_to_zeros_costs_once():
    w, x = Value(2.0), Value(3.0)
    z = w * x
    E = z.relu()
    sheet = worksheet(E)
    assert sheet.mark(dict.fromkeys(sheet.answers, 0) | {"z": -6}).score == 4 / 5


def test_a_name_or_working_may_stand_before_a_number():
    answers = {"p =": "p = 1.5·2 = 3", r"\partial E/\partial z": "(−0,25)", "a": "(0.5)"}
    marks = worksheet(neuron()).mark(answers)
    assert [marks.blanks[name].verdict for name in ("p", "∂E/∂z", "a")] == ["right", "right", "unreadable"]


@pytest.mark.parametrize("figures", [4, 5])
def test_working_from_the_rounded_numbers_on_the_sheet_costs_nothing(figures):
    def sheet(w, x, b):
        z = Value(w, label="w") * Value(x, label="x") + Value(b, label="b")
        E = z.tanh()
        return worksheet(E, lr=0.5)

    generator = random.Random(0)
    for _ in range(100):
        leaves = [generator.uniform(-2, 2) for _ in "wxb"]
        own = sheet(*(float(f"{x:.{figures}g}") for x in leaves)).answers
        assert sheet(*leaves).mark({name: round(x, 3) for name, x in own.items()}).score == 1


def test_the_wrong_sign_on_a_tiny_gradient_is_wrong():
    w = Value(1.0, label="w")
    E = 0.000247 * w
    assert worksheet(E).mark({"dE/dw": -0.000247}).blanks["∂E/∂w"] == (
        "wrong",
        -0.000247,
        "The sign is wrong.",
    )


def test_feedback_opens_with_the_first_slip_and_counts_what_follows():
    marks = SHEET.mark(student(LECTURE, {"delta": lambda x: -x}) | {"E": "?"})
    assert str(marks).split("\n")[1].startswith("First slip: δ is not")
    assert str(marks).endswith("following from your own earlier numbers: 11 later answers.")


def test_ask_chooses_the_blanks_and_their_marks():
    sheet = worksheet(neuron(), ask={"dE/dw": 4, "z": 1})
    assert sheet.answers == {"z": 0, "∂E/∂w": -0.5}
    assert str(sheet.mark({"dE/dw": -0.5})) == "4 of 5 (80%)\nEmpty: z."
    assert "[4 marks]" in sheet._repr_html_() and "Backward pass (4 marks)" in sheet._repr_html_()
    assert str(sheet.key) == str(worksheet(neuron()).key)
    assert worksheet(neuron(), ask=["z", "dE/dw"]).mark({"z": 0}).score == 0.5


@pytest.mark.parametrize("rounding", ROUNDINGS.values(), ids=ROUNDINGS)
def test_a_slip_and_rounding_are_followed_through_steps_that_are_not_asked(rounding):
    ask = ["z11", "dE/dw_11^(1)", "dE/dw21(2)"]
    sheet = worksheet(lecture(), ask=ask)
    for slips, score in ({}, 1), ({"z11": lambda z: z + 1}, 2 / 3):
        answers = student(LECTURE, slips, rounding, rounding)
        assert sheet.mark(answers).score == score
        assert sheet.mark(answers | {ask[1]: answers[ask[1]] + 0.01}).score == pytest.approx(score - 1 / 3)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (["q"], "Choose from p, z, a"),
        ([], "no blank"),
        ("z", "a list of names"),
        ({"z": 0}, "positive number"),
        ({"z": "2"}, "positive number"),
        (["dE/dz", "∂E/∂z"], "twice"),
    ],
)
def test_a_bad_ask_is_refused(ask, message):
    with pytest.raises((ValueError, TypeError), match=message):
        worksheet(neuron(), ask=ask)
