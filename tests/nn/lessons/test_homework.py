"""nn.homework: friendly numbers, and the same sheet for the same seed."""

import re

import pytest

import nn

SHAPES = [[1, 1], [2, 1], [2, 2, 1], [3, 3, 2], [2, 2, 2, 1], [1, 1, 1, 1, 1], [4, 4, 4, 2]]


@pytest.mark.parametrize("activation", ["relu", "linear"])
@pytest.mark.parametrize("sizes", SHAPES, ids=str)
def test_answers_are_exact_off_any_kink_and_reach_the_first_layer(sizes, activation):
    for seed in range(12):
        answers = nn.homework(sizes, activation, seed=seed, lr=0.01).answers
        assert all(x == pytest.approx(round(x, 4), abs=1e-11) for x in answers.values())
        assert all(x for name, x in answers.items() if name.startswith("z"))
        assert any(x for name, x in answers.items() if re.fullmatch("∂E/∂w[₁-₉]+(⁽¹⁾)?", name))


@pytest.mark.parametrize("output", ["linear", "sigmoid"])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_a_smooth_units_gradient_shows_in_three_places(activation, output):
    for seed in range(12):
        answers = nn.homework([2, 2, 1], activation, output=output, seed=seed).answers
        assert min(abs(answers["δ₁₁"]), abs(answers["δ₁₂"])) >= 0.02


def test_a_name_gives_this_sheet_on_every_machine():
    """A teacher marks on another day and another machine, so these numbers must never change."""
    assert str(nn.homework([2, 2, 1], seed="Zoë").key).split("\n")[:6] == [
        "z₁₁ = w₁₁⁽¹⁾ · x₁ + w₂₁⁽¹⁾ · x₂ + b₁⁽¹⁾ = (−1) × 2 + (−2) × (−1) + (−2) = −2",
        "a₁₁ = relu(z₁₁) = relu(−2) = 0",
        "z₁₂ = w₁₂⁽¹⁾ · x₁ + w₂₂⁽¹⁾ · x₂ + b₂⁽¹⁾ = 2 × 2 + (−1) × (−1) + (−2) = 3",
        "a₁₂ = relu(z₁₂) = relu(3) = 3",
        "z = w₁₁⁽²⁾ · a₁₁ + w₂₁⁽²⁾ · a₁₂ + b₁⁽²⁾ = (−2) × 0 + 2 × 3 + 1.5 = 7.5",
        "E = ½(z − y)² = ½(7.5 − 9)² = 1.125",
    ]


def test_a_name_is_the_same_however_it_is_spaced_or_encoded():
    assert (
        nn.homework([2, 2, 1], seed=" Zoe\u0308  K").answers == nn.homework([2, 2, 1], seed="Zoë K").answers
    )


def test_a_class_gets_different_sheets_and_a_secret_changes_them():
    sheets = [nn.homework([2, 2, 1], seed=seed, secret=secret) for seed in range(30) for secret in ("", "w3")]
    assert len({tuple(sheet.answers.values()) for sheet in sheets}) == 60


def test_a_sheet_without_a_seed_prints_the_one_that_it_drew():
    sheet = nn.homework([2, 2, 1])
    seed = int(re.search(r"relu, sheet (\d+)", sheet._repr_html_())[1])
    assert nn.homework([2, 2, 1], seed=seed).answers == sheet.answers


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ([2], {}, "the inputs and then each layer"),
        ([2, 0], {}, "whole number"),
        ([784, 100, 10], {}, "up to 120 nodes"),
        ([2, 1], {"activation": "gelu"}, "relu, linear, sigmoid, tanh"),
        ([2, 1], {"output": "relu"}, '"linear" or "sigmoid"'),
        ([2, 1], {"seed": 0.5}, "whole number"),
        ([2, 1], {"seed": " "}, "empty"),
    ],
)
def test_bad_options_are_refused(sizes, options, message):
    with pytest.raises(ValueError, match=message):
        nn.homework(sizes, **options)


@pytest.mark.parametrize(("listed", "typed"), [("Seán O'Neil", " seán  o’neil"), (7, "07")])
def test_a_seed_as_a_student_types_it_gives_their_own_sheet(listed, typed):
    assert nn.homework([2, 2, 1], seed=typed).answers == nn.homework([2, 2, 1], seed=listed).answers
