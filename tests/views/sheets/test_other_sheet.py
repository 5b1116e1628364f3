"""Answers to another sheet get no score, and wrong answers do."""

import random

import pytest

import nn
from tests.views.sheets.students import UNITS, three_figures, work


@pytest.mark.parametrize("lr", [None, 0.1])
@pytest.mark.parametrize("activation", UNITS)
def test_right_answers_to_another_sheet_get_no_score_and_no_slips(activation, lr):
    for seed in range(10):
        own = nn.homework([2, 2, 1], activation, seed=seed, lr=lr, secret="week 3")
        answers = work(own, activation, r=three_figures)
        marks = nn.homework([2, 2, 1], activation, seed=seed, lr=lr).mark(answers)
        assert (marks.score, marks.first_slip) == (None, None)
        assert "another sheet" in marks.note and str(marks) == f"No score. {marks.note}"
        assert not any(mark.cause for mark in marks.blanks.values())


@pytest.mark.parametrize("output", ["linear", "sigmoid"])
@pytest.mark.parametrize("sizes", [[2, 1], [2, 2, 1], [3, 2, 2], [2, 2, 2, 1]], ids=str)
def test_a_name_without_its_accents_gets_no_score(sizes, output):
    answers = nn.homework(sizes, seed="José García", output=output).answers
    assert nn.homework(sizes, seed="Jose Garcia", output=output).mark(answers).score is None


def test_a_slip_does_not_hide_that_the_sheet_is_another():
    own = nn.homework([2, 2, 1], seed="José García", lr=0.1)
    answers = work(own, slips={"δ": lambda x: x + 0.7})
    assert nn.homework([2, 2, 1], seed="Jose Garcia", lr=0.1).mark(answers).score is None


@pytest.mark.parametrize("activation", UNITS)
def test_guesses_zeros_and_blanks_are_scored(activation):
    generator = random.Random(0)
    for seed in range(10):
        sheet = nn.homework([2, 2, 1], activation, seed=seed, lr=0.1)
        assert sheet.mark({name: generator.uniform(-3, 3) for name in sheet.answers}).score < 0.1
        for nothing in 0, "", None:
            assert sheet.mark(dict.fromkeys(sheet.answers, nothing)).score == 0
        assert sheet.mark({}).score == 0


def test_many_slips_are_scored():
    sheet = nn.homework([2, 2, 1], "tanh", seed=1)
    slips = dict.fromkeys(["z₁₁", "z₁₂", "z", "E", "δ"], lambda x: x + 0.3)
    assert sheet.mark(work(sheet, "tanh", slips)).score == 13 / 18


def test_answers_under_no_known_name_get_no_score():
    marks = nn.homework([2, 1], seed=1).mark({"Q1": 1, "Q2": 2})
    assert marks.score is None and str(marks).endswith("Not on this sheet: Q1 and Q2.")
