"""Data that could be read in two ways is matched by name, or refused."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nn
from tests.nn.models import Formula, fit, plane

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=["a", "b", "p", "q"])
X, Y = FRAME[["a", "b"]], FRAME["p"]


@pytest.mark.parametrize("use", [nn.datasets.split, nn.batches, lambda X, y: fit(nn.MLP(2, [1]), X, y)])
@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (X, Y.sample(frac=1, random_state=0)),
        (X.sample(20, random_state=0), Y.sample(20, random_state=1)),
        (X.sample(20, random_state=0).sort_index(), Y.sample(20, random_state=1).sort_index()),
        (X.set_axis([0, 1] * 20), Y.set_axis([0] * 20 + [1] * 20)),
    ],
)
def test_rows_and_labels_whose_indexes_disagree_are_refused(use, rows, labels):
    with pytest.raises(ValueError, match="which label goes with which row"):
        use(rows, labels)


@pytest.mark.parametrize(
    ("rows", "labels"),
    [(X[1:-2], Y[3:]), (X.sample(20, random_state=0), Y[20:].reset_index(drop=True))],
    ids=["lagged", "no index of its own"],
)
def test_indexes_that_differ_for_a_plain_reason_go_by_position(rows, labels):
    losses = (fit(nn.MLP(2, [1], seed=0), rows, y, epochs=2).loss for y in (labels, labels.to_numpy()))
    assert next(losses) == next(losses)


@pytest.mark.parametrize("loss", [nn.squared_error, lambda a, y: (a[0] - y[0]) ** 2 + abs(a[1] - y[1])])
def test_validation_targets_are_matched_by_name(loss):
    histories = [
        fit(nn.MLP(2, [2], seed=0), X, FRAME[["p", "q"]], loss, epochs=2, validation=(X, FRAME[columns]))
        for columns in (["p", "q"], ["q", "p"])
    ]
    assert histories[0].validation_loss == histories[1].validation_loss


def test_a_named_row_is_matched_by_name_for_a_model_of_ones_own():
    model = Formula(plane)
    fit(model, X, Y, epochs=2)
    assert model(FRAME[["q", "b", "a"]].iloc[3]).data == pytest.approx(nn.predict(model, X)[3])


DAYS = [datetime.date(2020, 1, day) for day in (1, 2, 3)]


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (pl.DataFrame({"day": DAYS, "size": [1.0, 2, 3]}), [1, 2, 3]),
        (np.eye(3, 2), pl.Series(DAYS)),
        (np.eye(3, 2), np.array(DAYS, dtype="datetime64[ns]")),
        (np.eye(3, 2), pd.Series(pd.to_timedelta([1, 2, 3], "D"))),
    ],
)
def test_dates_are_not_numbers(rows, labels):
    with pytest.raises(ValueError, match="row 0, column"):
        fit(nn.MLP(2, [1]), rows, labels)


def test_polars_numbers_train_as_an_array_does():
    frames = pl.DataFrame({"a": [1, 2, 3], "b": [0.5, 0.0, 2.0]}), [[1, 0.5], [2, 0], [3, 2]]
    first, second = (fit(nn.MLP(2, [1], seed=0), rows, [1, 2, 4], epochs=2).loss for rows in frames)
    assert first == second


def test_one_word_in_two_cases_is_two_classes_only_if_the_user_says_so():
    model, labels = nn.MLP(2, [3], seed=0), ["Cat", "cat", "dog"]
    with pytest.raises(ValueError, match="both 'Cat' and 'cat'"):
        fit(model, np.eye(3, 2), labels)
    model.classes_ = labels
    fit(model, np.eye(3, 2), labels, epochs=300)
    assert nn.classify(model, np.eye(3, 2)).tolist() == labels


def test_a_list_of_named_rows_is_matched_by_name():
    model = nn.Neuron(2, "linear", weights=[1, 10])
    model.columns_ = ["a", "b"]
    assert nn.predict(model, [pd.Series({"b": 2, "a": 1}), pd.Series({"a": 3, "b": 4})]).tolist() == [21, 43]
