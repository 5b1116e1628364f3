"""Reading numbers as students write them, and naming a slip from its number."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from autograd import Stepper, Value, dot
from autograd.views.sheets.slips import agrees, cause_of, gradient_slips, local_slips
from autograd.views.sheets.typed_numbers import read_number

WRITTEN = {
    0.25: [
        "0,25",
        "1/4",
        " .25 ",
        "+0.25",
        "¼",
        "1 / 4",
        "2.5e-1",
        "2,5E−1",
        "= 0.25",
        "2.5 x 10^-1",
        "0,5/2",
    ],
    -0.5: ["−.5", "– 0,5", "-1/2", "1/-2", "−½", "-5×10⁻¹", Fraction(-1, 2), Decimal("-0.5"), Value(-0.5)],
    -1.5: ["-1 1/2", "−1½", "-1,500", np.float32(-1.5)],
    0.076: ["0.076.", "0.076...", "0.076…", "~0.076", "0.076 (3 dp)", "0,076 to 3 d.p.", "\u200b0.076"],
    -0.25: ["$-0.25$", "-2.5 e-1", "－0.25", "－０.２５", "approx. -.25", "-0.25 (2 s.f.)"],
    1234.5: ["1,234.5", "1234,5"],
    3: ["3", "3.", np.int64(3)],
}


@pytest.mark.parametrize(("entry", "number"), [(e, number) for number, es in WRITTEN.items() for e in es])
def test_a_number_is_read_as_written(entry, number):
    assert read_number(entry) == number


def test_a_comma_marks_thousands_only_where_thousands_are_expected():
    assert (read_number("1,250", near=1.3), read_number("1,250", near=1300)) == (1.25, 1250)


@pytest.mark.parametrize("entry", ["", " ", "\u200b", None, ..., math.nan, pd.NA])
def test_an_empty_entry_is_none(entry):
    assert read_number(entry) is None


@pytest.mark.parametrize(
    "entry", ["x", "1/0", "2²", "1 2", "1.2.3", "1e999", "--1", "0.13dp", ".", True, [1], math.inf, 9**999]
)
def test_anything_else_is_refused(entry):
    with pytest.raises(ValueError, match="is not a number"):
        read_number(entry)


def test_three_places_or_three_figures_are_enough():
    assert agrees(0.012, 0.01234) and agrees(12.3, 12.345) and agrees(0.063, 0.0625) and agrees(1230, 1234)
    assert not (agrees(0.12, 0.1234) or agrees(12, 12.345) or agrees(0.124, 0.1234) or agrees(1, math.nan))


def test_a_wrong_sign_is_never_right():
    assert agrees(0.0002, 0.000247) and agrees(0, 0.000247)
    assert not (agrees(-0.000247, 0.000247) or agrees(-0.000247, 0.000247, slack=1))


def cause(root, name, number):
    steps = Stepper(root)
    paths = [[step] for step in steps if steps.names[step.input] == name]
    return cause_of(number, gradient_slips(paths, steps.names))


def test_the_slips_of_a_sum_over_paths():
    x = Value(2.0)
    p, q = 3 * x, 5 * x
    E = 7 * p + 11 * q  # 21 + 55
    assert cause(E, "x", 21) == "A path is forgotten: x also reaches the root through q."
    assert cause(E, "x", -76) == "The sign is wrong."
    assert cause(E, "x", 55 - 21) == "The sign is wrong on the path through p."
    assert "upstream factor is missing" in cause(E, "x", 8)
    assert cause(E, "x", 76) == cause(E, "x", 40) == ""


def test_the_slips_of_a_sigmoid():
    z = Value(math.log(3))
    a = z.sigmoid()  # ¾
    E = 2 * a
    assert cause(E, "z", 1.5) == "That uses a itself, where ∂a/∂z is a(1−a)."
    assert "puts the input z into a(1−a)" in cause(E, "z", 2 * z.data * (1 - z.data))
    assert cause(E, "z", 2) == "The factor ∂a/∂z is left out."


def test_the_slips_of_a_product():
    w, v = Value(3.0), Value(5.0)
    steps = Stepper(dot([w, v], [7, 11]))
    slips = dict(local_slips(steps[0], steps.names))
    assert set(slips) == {-7, 3, 11}
    assert "wrong input of a product" in slips[3] and "another term" in slips[11]


def test_a_number_with_two_causes_offers_both():
    x = Value(2.0)
    h = 3 * x
    assert cause(-h, "x", 3).startswith("The sign is wrong. Or the upstream factor is missing")
