"""Answers that take no work earn nothing, and an honest slip still costs one mark."""

import random

import pytest

import nn
from autograd import Value, worksheet
from tests.views.sheets.students import UNITS, copied_weights, part, three_figures, three_places, work


def sheets(activation, count=8):
    return [nn.homework([2, 2, 1], activation, seed=seed, lr=0.1) for seed in range(count)]


def credited(marks):
    return {name for name, mark in marks.blanks.items() if mark.credited}


@pytest.mark.parametrize("activation", UNITS)
def test_zero_gradients_and_copied_weights_add_nothing_to_a_forward_pass(activation):
    for sheet in sheets(activation):
        forward = part(sheet, "forward")
        idle = dict.fromkeys(part(sheet, "backward"), 0) | copied_weights(sheet)
        assert credited(sheet.mark(sheet.answers | idle)) == set(forward)
        assert sheet.mark(dict.fromkeys(forward, 0) | idle).score == 0
        ones = sheet.mark(dict.fromkeys(forward, 1) | idle)
        assert credited(ones) == {name for name in forward if abs(sheet.answers[name] - 1) < 0.005}


@pytest.mark.parametrize("activation", UNITS)
def test_random_attempts_that_do_no_work_earn_nothing_after_the_forward_pass(activation):
    generator = random.Random(0)
    for sheet in sheets(activation, 30):
        forward = part(sheet, "forward")
        answers = {name: generator.choice([0, 1, -1, None, generator.random()]) for name in forward}
        answers |= {name: generator.choice([0, 0, 0, None]) for name in part(sheet, "backward")}
        marks = sheet.mark(answers | copied_weights(sheet))
        assert marks.score is not None and credited(marks) <= set(forward)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_a_number_next_to_zero_earns_no_more_than_zero(activation):
    generator = random.Random(0)
    for sheet in sheets(activation, 4):
        forward = part(sheet, "forward")
        tiny = {name: generator.uniform(1e-6, 1e-4) for name in sheet.answers} | copied_weights(sheet)
        assert sheet.mark(tiny).score == 0
        right = {name: sheet.answers[name] for name in forward}
        assert credited(sheet.mark(tiny | right)) == set(forward)
        thousandths = {name: generator.choice([-0.001, 0, 0.001]) for name in part(sheet, "backward")}
        assert credited(sheet.mark(tiny | right | thousandths)) == set(forward)


@pytest.mark.parametrize("activation", UNITS)
def test_every_single_slip_costs_one_mark_whether_or_not_it_is_carried_on(activation):
    for sheet in sheets(activation, 3):
        for name, right in sheet.answers.items():
            wrong = -right - 0.37 if right > 0 else 0.37 - right  # This switches a relu on or off.
            carried = work(sheet, activation, {name: lambda _, wrong=wrong: wrong}, three_places)
            for answers in carried, sheet.answers | {name: wrong}:
                assert sheet.answers.keys() - credited(sheet.mark(answers)) == {name}


@pytest.mark.parametrize("rounding", [three_figures, three_places])
@pytest.mark.parametrize("activation", UNITS)
def test_rounding_at_every_step_costs_nothing(activation, rounding):
    for sheet in sheets(activation, 25):
        assert sheet.mark(work(sheet, activation, r=rounding)).score == 1


def test_nothing_follows_from_a_gradient_wrongly_written_as_zero():
    sheet = nn.homework([2, 2, 1], "tanh", seed=1, lr=0.1)
    marks = sheet.mark(work(sheet, "tanh", {"δ₁₁": lambda _: 0}))
    weights = ["w₁₁⁽¹⁾", "w₂₁⁽¹⁾", "b₁⁽¹⁾"]
    lost = {"δ₁₁", *(f"∂E/∂{w}" for w in weights), *(f"new {w}" for w in weights)}
    assert sheet.answers.keys() - credited(marks) == lost
    assert marks.first_slip == "δ₁₁" and "Slip:" not in str(marks)


def test_a_sheet_whose_gradients_are_all_zero_can_get_full_marks():
    sheet = worksheet((Value(2.0) * Value(-3.0)).relu(), lr=0.1)
    assert sheet.mark(sheet.answers).score == 1


def test_one_slip_in_every_update_costs_once():
    for sheet in sheets("sigmoid", 3):
        assert sheet.mark(work(sheet, "sigmoid", lr=-0.1)).score == 26 / 27


def test_a_repeated_number_is_credited_when_the_work_after_it_shows_that_it_was_meant():
    sheet = nn.homework([2, 2, 1], seed=20)
    answers = work(sheet, slips=dict.fromkeys(["z₁₁", "z₁₂"], lambda _: 0.5))
    assert list(answers.values())[:5] == [0.5] * 5
    assert sheet.mark(answers).score == 16 / 18
