"""Finding the blank that a column's heading names."""

import pytest

import nn

SHEET = nn.homework([2, 2, 1], seed=1, lr=0.1)
HEADINGS = {
    "z₁₁": ["1. z11", "Q1. z11", "Q1 z11", "z11 (3 d.p.)", "Question 2b: z_11 [2 marks]", "(a) Z11 = ?"],
    "δ": ["dE_dz", "7) delta", "dEdz"],
    "∂E/∂w₁₂⁽¹⁾": ["dE/dw12 (1)", "13. dE_dw12_1", "dE/dw12(1) (3 dp)"],
    "new b₁⁽²⁾": ["Q27: new b1(2)"],
    None: ["Timestamp", "Name", "Q1", "1.", "z13", "dE/dw12 (3)", "Score (out of 10)", ""],
}


@pytest.mark.parametrize(("heading", "blank"), [(h, blank) for blank, hs in HEADINGS.items() for h in hs])
def test_a_heading_names_its_blank_or_none(heading, blank):
    assert SHEET.blank_named(heading) == blank
    if blank:
        assert SHEET.mark(SHEET.answers | {blank: None, heading: SHEET.answers[blank]}).score == 1
