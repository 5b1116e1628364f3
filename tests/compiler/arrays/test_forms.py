"""Each op's array form gives what its row gives, at ordinary numbers and at the edges."""

import itertools
import math

import numpy as np
import pytest

from autograd.compiler.arrays.forms import FORMS
from autograd.compiler.machine import KERNEL_OPS, SLOPES

SIZES = 0.0, 5e-324, 1e-9, 0.5, 1.0, 2.0, 3.0, 40.0, 720.0, 1e308, math.inf
NUMBERS = [math.nan, *SIZES, *(-size for size in SIZES)]


@pytest.mark.parametrize(("op", "form"), list(zip(KERNEL_OPS, FORMS)), ids=[op.name for op in KERNEL_OPS])
def test_a_form_matches_its_row(op, form):
    points = list(itertools.product(NUMBERS, repeat=len(op.partials)))
    is_slope = any(op in slopes for slopes in SLOPES.values())
    expected = [op.forward(*point, None) if is_slope else op.result(point) for point in points]
    with np.errstate(all="ignore"):
        found = form(*np.array(points).T)
    np.testing.assert_allclose(found, expected, rtol=1e-14, atol=1e-320)
