"""The slips that students make in a network are given their own cause, or none."""

import math

import pytest

import nn
from tests.views.sheets.students import given, three_places, work


def transposed(seed):
    sheet = nn.homework([2, 2, 1], seed=seed)
    n = given(sheet)
    return sheet.mark(work(sheet, misread={"w₁₂⁽¹⁾": n["w₂₁⁽¹⁾"], "w₂₁⁽¹⁾": n["w₁₂⁽¹⁾"]}))


def transposed_gradients(seed):
    sheet = nn.homework([2, 2, 1], "tanh", seed=seed)
    first = "∂E/∂w₁₂⁽¹⁾"
    second = "∂E/∂w₂₁⁽¹⁾"
    return sheet.mark(sheet.answers | {first: sheet.answers[second], second: sheet.answers[first]})


def updated(seed):
    sheet = nn.homework([2, 2, 1], seed=seed, lr=0.1)
    n = given(sheet)
    ratios = {j: sheet.answers[f"new w{j}₁⁽²⁾"] / n[f"w{j}₁⁽²⁾"] for j in "₁₂"}
    return sheet.mark(work(sheet, slips={f"δ₁{j}": lambda x, j=j: x * ratios[j] for j in "₁₂"}))


def mirrored_sigmoid(seed):
    sheet = nn.homework([2, 2, 1], "sigmoid", seed=seed)
    return sheet.mark(work(sheet, "sigmoid", {"a₁₁": lambda a: 1 - a}, three_places))


def base_ten(seed):
    sheet = nn.homework([2, 2, 1], output="sigmoid", seed=seed)
    return sheet.mark(sheet.answers | {"E": round(sheet.answers["E"] / math.log(10), 3)})


def extra_slope(seed):
    sheet = nn.homework([2, 2, 1], output="sigmoid", seed=seed)
    a = sheet.answers["a"]
    return sheet.mark(sheet.answers | {"δ": round(sheet.answers["δ"] * a * (1 - a), 3)})


@pytest.mark.parametrize(
    ("student", "words"),
    [
        (transposed, "The weights are transposed"),
        (transposed_gradients, "The weights are transposed"),
        (updated, "That uses updated weights"),
        (mirrored_sigmoid, "That is σ(−z)"),
        (base_ten, "That uses the logarithm to base 10"),
        (extra_slope, "There is an extra factor a(1−a)"),
    ],
)
def test_a_slip_gets_its_own_cause_in_the_same_words_or_none(student, words):
    marks = [mark for seed in range(40) for mark in student(seed).blanks.values()]
    causes = [mark.cause for mark in marks if mark.verdict == "wrong" and mark.cause]
    assert len(causes) > 30 and len(set(causes)) == 1 and causes[0].startswith(words)
