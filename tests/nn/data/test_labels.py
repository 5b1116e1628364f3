"""`fit`, the plots and the playground tell classes from quantities by the same rules."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import nn
from tests.nn.models import fit

X = np.random.default_rng(0).normal(size=(6, 2))


def legend(plot, *arguments):
    shown = plot(*arguments, ax=Figure().subplots()).get_legend()
    return shown and [text.get_text() for text in shown.get_texts()]


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (list("abcdef"), list("abcdef")),
        (np.eye(6), list("012345")),
        (pd.get_dummies(list("bacbac"))[["c", "a", "b"]], list("abc")),
        ([3, 5, 7, 3, 5, 7], list("357")),
        ([True] + [False] * 5, ["False", "True"]),
        ([1, 2, 3, 4, 5, 6], None),
        ([0.5, 1.5] * 3, None),
    ],
)
def test_with_no_model_a_plot_and_the_playground_agree(y, classes):
    assert legend(nn.plots.data, X, y) == classes
    found = nn.playground(X, y).model.classes_
    assert (found and list(map(str, found))) == classes


@pytest.mark.parametrize(
    ("y", "outputs", "classes"),
    [
        ([0.5, 1.5] * 3, 1, [0.5, 1.5]),
        ([0, 1, 2] * 2, 1, None),
        ([0, 1, 2] * 2, 3, [0, 1, 2]),
        ([0, 2] * 3, 3, [0, 1, 2]),
        ([1, 2, 3, 4, 5, 6], 6, [1, 2, 3, 4, 5, 6]),
    ],
)
def test_with_a_model_a_plot_agrees_with_fit_before_and_after_it(y, outputs, classes):
    model, names = nn.MLP(2, [outputs], seed=0), classes and list(map(str, classes))
    assert legend(nn.plots.decision_boundary, model, X, y) == names
    fit(model, X, y, epochs=1)
    assert model.classes_ == classes
    assert legend(nn.plots.decision_boundary, model, X, y) == names


def test_a_plot_and_the_playground_refuse_rows_that_were_shuffled_apart():
    for use in nn.plots.data, nn.playground:
        with pytest.raises(ValueError, match="same index in different orders"):
            use(pd.DataFrame(X), pd.Series([0, 1] * 3)[::-1])
