import operator

import numpy as np
import pandas as pd
import pytest

from nn import datasets

CLOUDS = [datasets.quadrants, datasets.moons, datasets.circles, datasets.blobs, datasets.spirals]
SURFACES = [datasets.plane, datasets.hills]


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("and", operator.and_),
        ("OR", operator.or_),
        ("xor", operator.xor),
        ("xnor", operator.eq),
        ("nand", lambda a, b: not (a and b)),
        ("nor", lambda a, b: not (a or b)),
        ("not", operator.not_),
    ],
)
def test_a_gate_is_its_whole_truth_table(name, rule):
    X, y = datasets.gates(name)
    assert len(np.unique(X, axis=0)) == 2 ** X.shape[1]
    assert y.tolist() == [rule(*row) for row in X.astype(int).tolist()]


@pytest.mark.parametrize("make", CLOUDS + SURFACES)
def test_the_seed_decides_the_data(make):
    X, y = make(50, seed=1)
    assert (X.shape, y.shape) == ((50, 2), (50,))
    assert np.array_equal(X, make(50, seed=1)[0]) and np.array_equal(y, make(50, seed=1)[1])
    assert not np.array_equal(X, make(50, seed=2)[0])


@pytest.mark.parametrize("make", CLOUDS + SURFACES)
def test_features_are_centred_and_of_about_unit_size(make):
    X, _ = make(1000)
    assert abs(X.mean(axis=0)).max() < 0.15
    assert 0.4 < X.std(axis=0).min() <= X.std(axis=0).max() < 1.1


@pytest.mark.parametrize("make", CLOUDS)
def test_classes_are_even(make):
    assert np.bincount(make(101)[1]).tolist() == [51, 50]


@pytest.mark.parametrize("make", [datasets.blobs, datasets.spirals])
def test_there_can_be_more_classes(make):
    assert np.bincount(make(90, classes=3)[1]).tolist() == [30, 30, 30]


def test_without_noise_each_set_has_its_shape():
    X, y = datasets.quadrants(noise=0)
    assert np.array_equal(y, X.prod(axis=1) < 0)
    X, y = datasets.circles(noise=0)
    assert np.hypot(*X.T) == pytest.approx(1.3 - 0.8 * y)
    X, y = datasets.moons(noise=0)
    assert np.hypot(*(X - np.outer(2 * y - 1, [0.5, 0.25])).T) == pytest.approx(1)
    X, y = datasets.spirals(noise=0, turns=1.5)
    assert np.cos(np.arctan2(X[:, 1], X[:, 0]) - 2 * np.pi * np.hypot(*X.T)) == pytest.approx(1 - 2 * y)
    X, y = datasets.plane(noise=0)
    assert y == pytest.approx(X @ [1 / 3, 1 / 3])
    X, y = datasets.hills(noise=0)
    assert y == pytest.approx(np.sin(2 * X[:, 0]) * np.sin(2 * X[:, 1]))


@pytest.mark.parametrize("make", CLOUDS + SURFACES)
def test_noise_is_a_standard_deviation_around_the_same_points(make):
    part = int(make in SURFACES)
    assert (make(5000, noise=0.2)[part] - make(5000, noise=0)[part]).std() == pytest.approx(0.2, rel=0.05)


def test_split_shares_out_every_row_with_its_label():
    X_train, X_test, y_train, y_test = datasets.split([[i, -i] for i in range(20)], list(range(20)), 0.3)
    assert len(y_test) == 6 and sorted([*y_train, *y_test]) == list(range(20))
    assert np.array_equal(X_train[:, 0], y_train) and np.array_equal(X_test[:, 0], y_test)


def test_split_keeps_a_table_a_table():
    table = pd.DataFrame({"a": range(8), "kind": list("abababab")}, index=range(100, 108))
    X_train, _, y_train, _ = datasets.split(table[["a"]], table["kind"])
    assert list(X_train.columns) == ["a"] and X_train.index.equals(y_train.index)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: datasets.gates("maybe"), "Choose from and, or"),
        (lambda: datasets.moons(0), "n must be"),
        (lambda: datasets.moons(2.5), "n must be"),
        (lambda: datasets.moons(10**12), "10,000,000"),
        (lambda: datasets.moons(noise=-1), "noise must be"),
        (lambda: datasets.blobs(classes=1), "classes must be"),
        (lambda: datasets.split([[1], [2]], [1]), "2 rows but y has 1"),
        (lambda: datasets.split([[1], [2]], [1, 2], test=25), "under 1"),
        (lambda: datasets.split([[1], [2]], [1, 2], test=0.1), "empty"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
