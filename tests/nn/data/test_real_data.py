"""Data as people hold, save and load it gives the result of clean arrays, or an error with the cause."""

import io
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.datasets import load_iris

import nn
from autograd import Value
from tests.nn.models import THREE, TWO, close, fit, weights

X = np.random.default_rng(0).integers(0, [9, 2], (11, 2))
NAMES = np.array(["ant", "bee", "cat"])[THREE]
FRAME = pd.DataFrame(X, columns=["legs", "wings"])
CSV = FRAME.assign(kind=NAMES).to_csv(index=False)
SHUFFLED = np.random.default_rng(1).permutation(11)


def trained(X, y, outputs=3, output="linear", **options):
    model = nn.MLP(2, [3, outputs], "tanh", output, seed=0)
    fit(model, X, y, epochs=5, batch_size=4, seed=0, **options)
    return model


def read(text, **options):
    table = pd.read_csv(io.StringIO(text), **options)
    return table.iloc[:, :-1], table.iloc[:, -1]


FORMS_OF_X = {
    "lists": X.tolist(),
    "tuples": tuple(map(tuple, X)),
    "list of arrays": list(X),
    "dict values": dict(enumerate(X.tolist())).values(),
    "Values": [[Value(cell) for cell in row] for row in X],
    "Decimals": [[Decimal(cell) for cell in row] for row in X.tolist()],
    **{str(dtype): X.astype(dtype) for dtype in ["uint8", "float16", "float32", ">f8", "longdouble", "O"]},
    "Fortran order": np.asfortranarray(X, float),
    "strided": X.astype(float).repeat(2, axis=1)[:, ::2],
    "read-only": np.broadcast_to(X.astype(float), X.shape),
    "masked": np.ma.masked_less(X, 0),
    "structured": np.genfromtxt(io.StringIO(CSV), delimiter=",", names=True, usecols=[0, 1]),
    "frame": FRAME,
    "nullable": FRAME.convert_dtypes(),
    "mixed": FRAME.astype({"legs": "Float64", "wings": "boolean"}),
    "bools": FRAME.astype({"wings": bool}),
    "categories": FRAME.astype("category"),
    "objects": FRAME.astype({"legs": object}),
    "sparse columns": FRAME.astype(pd.SparseDtype(float, 0)),
    "shuffled index": FRAME.set_index(SHUFFLED),
    "semicolons": read(CSV.replace(",", ";"), sep=";")[0],
    "padded": read(CSV.replace(",", " , ").replace("\n", "\r\n"))[0],
    "no header": read(CSV, header=None, skiprows=1)[0],
}


@pytest.mark.parametrize("form", FORMS_OF_X)
def test_any_form_of_x_gives_the_result_of_a_clean_array(form):
    model, clean = trained(FORMS_OF_X[form], THREE), trained(X.astype(float), THREE)
    assert weights(model) == weights(clean)
    assert np.array_equal(nn.predict(model, FORMS_OF_X[form]), nn.predict(clean, X))


FORMS_OF_Y = {
    "list": (THREE.tolist(), [0, 1, 2]),
    "column": (THREE[:, None], [0, 1, 2]),
    "floats": (THREE.astype("float32"), [0.0, 1.0, 2.0]),
    "from 1": (THREE + 1, [1, 2, 3]),
    "signed": ((THREE - 1).astype("int8"), [-1, 0, 1]),
    "huge": (THREE + 2**60, [2**60, 2**60 + 1, 2**60 + 2]),
    "one-hot": (np.eye(3)[THREE], [0, 1, 2]),
    "dummies": (pd.get_dummies(NAMES), ["ant", "bee", "cat"]),
    "names": (NAMES, ["ant", "bee", "cat"]),
    "list of names": (list(NAMES), ["ant", "bee", "cat"]),
    "column of names": (pd.DataFrame({"kind": NAMES}), ["ant", "bee", "cat"]),
    "bytes": (NAMES.astype("S"), [b"ant", b"bee", b"cat"]),
    "digits as text": (THREE.astype(str), ["0", "1", "2"]),
    "series": (pd.Series(NAMES, SHUFFLED), ["ant", "bee", "cat"]),
    "nullable": (pd.Series(THREE, dtype="Int64"), [0, 1, 2]),
    "nullable text": (pd.Series(NAMES, dtype="string"), ["ant", "bee", "cat"]),
    "categories": (pd.Categorical(NAMES, ["cat", "dog", "bee", "ant"]), ["ant", "bee", "cat"]),
    "numeric categories": (pd.Series(THREE * 5, dtype="category"), [0, 5, 10]),
    "bins": (pd.cut(THREE, [-1, 0, 1, 2]), list(pd.interval_range(-1, 2))),
}


@pytest.mark.parametrize("form", FORMS_OF_Y)
def test_any_form_of_y_gives_the_same_weights_and_answers_in_its_labels(form):
    y, classes = FORMS_OF_Y[form]
    model, clean = trained(X, y), trained(X, THREE)
    assert weights(model) == close(weights(clean))
    chosen = nn.predict(clean, X).argmax(axis=1)
    assert repr(nn.classify(model, X).tolist()) == repr([classes[k] for k in chosen])
    assert nn.accuracy(model, X, y) == (chosen == THREE).mean()


@pytest.mark.parametrize("loss", [nn.binary_cross_entropy, nn.squared_error, nn.hinge])
@pytest.mark.parametrize("pair", [[False, True], [-1, 1], [1, 2], [3, 7], ["no", "yes"]])
def test_two_labels_of_any_kind_are_two_classes(pair, loss):
    output = "linear" if loss is nn.hinge else "sigmoid"
    model = trained(X, pd.Series(pair).convert_dtypes()[TWO], 1, output, loss=loss)
    clean = trained(X, 2 * TWO - 1 if loss is nn.hinge else TWO, 1, output, loss=loss)
    assert weights(model) == weights(clean)
    cut = 0 if loss is nn.hinge else 0.5
    assert repr(nn.classify(model, X).tolist()) == repr([pair[int(a > cut)] for a in nn.predict(clean, X)])


def test_iterators_are_read_once():
    assert weights(trained(zip(*X.T), iter(NAMES))) == weights(trained(X, THREE))


@pytest.mark.parametrize(
    ("labels", "index", "shape"),
    [(NAMES, THREE, (3,)), (THREE + 1, THREE, (3,)), (TWO + 1, TWO, (1, "sigmoid"))],
)
@pytest.mark.parametrize("only", [0, 1])
def test_a_later_fit_on_some_of_the_classes_keeps_their_places(labels, index, shape, only):
    model, clean = trained(X, labels, *shape), trained(X, index, *shape)
    fit(model, X[index == only], labels[index == only], epochs=3)
    fit(clean, X[index == only], index[index == only], epochs=3)
    assert weights(model) == weights(clean) and model.classes_ == sorted(set(labels.tolist()))


def test_classes_can_be_set_beforehand_and_cleared():
    model = nn.MLP(2, [3], seed=0)
    model.classes_ = np.array(["cat", "bee", "ant"])
    fit(model, X[:2], ["ant", "ant"], optimizer=nn.Adam(model.parameters(), 0.5))
    assert nn.predict(model, X[:2]).argmax(axis=1).tolist() == [2, 2]
    with pytest.raises(ValueError, match=r"row 0, column 0 is 0, but .*model.classes_ = None"):
        fit(model, X, THREE)
    model.classes_ = ["a", "b", "c", "d"]
    with pytest.raises(ValueError, match=r"3 output\(s\), but its classes_ lists 4"):
        fit(model, X[:2], ["a", "d"], nn.squared_error)
    model.classes_ = None
    fit(model, X, THREE)
    assert model.classes_ == [0, 1, 2]


def test_columns_are_matched_by_name():
    swapped = FRAME.assign(kind=NAMES)[["kind", "wings", "legs"]]
    model, clean = trained(FRAME, NAMES), trained(X, NAMES)
    ours = fit(model, swapped, NAMES, epochs=2, validation=(swapped, NAMES))
    assert ours.validation_loss == fit(clean, X, NAMES, epochs=2, validation=(X, NAMES)).validation_loss
    for unnamed in X, pd.DataFrame(X):  # These go by position, and the names are not forgotten.
        fit(model, unnamed, NAMES, epochs=0)
        assert np.array_equal(nn.predict(model, swapped), nn.predict(clean, X))
    assert np.array_equal(nn.predict(model, FRAME[["wings", "legs"]].to_records()), nn.predict(clean, X))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME[["legs"]], r"lacks the column\(s\) \['wings'\]"),
        (FRAME.rename(columns={"wings": " wings"}), r"lacks.*\['legs', ' wings'\]"),
        (FRAME[["legs", "wings", "legs"]], "two columns of one name"),
    ],
)
def test_other_columns_than_in_training_are_refused(frame, message):
    with pytest.raises(ValueError, match=message):
        nn.predict(trained(FRAME, NAMES), frame)


def test_one_hot_columns_are_matched_by_name():
    model, clean = trained(X, NAMES), trained(X, NAMES)
    reordered = pd.get_dummies(NAMES)[["cat", "ant", "bee"]]
    assert fit(model, X, reordered).loss == close(fit(clean, X, NAMES).loss)
    assert nn.accuracy(model, X, reordered) == nn.accuracy(clean, X, NAMES)


def test_rows_shuffled_together_are_fine_and_rows_shuffled_apart_are_refused():
    frame, y = FRAME.iloc[SHUFFLED], pd.Series(NAMES)
    model = trained(frame, y.loc[frame.index])
    assert weights(model) == weights(trained(X[SHUFFLED], NAMES[SHUFFLED]))
    for use in fit, nn.accuracy, lambda _, X, y: nn.batches(X, y):
        with pytest.raises(ValueError, match="same index in different orders"):
            use(model, frame, y)


def spoilt(row, column, text):
    lines = [line.split(",") for line in CSV.splitlines()]
    lines[row + 1][column] = text
    return "\n".join(map(",".join, lines))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (read(spoilt(4, 1, "")), "X, row 4, column 'wings' is empty"),
        (read(spoilt(4, 1, ""), dtype_backend="numpy_nullable"), "X, row 4, column 'wings' is empty"),
        (read(spoilt(4, 1, ""), dtype={"wings": "category"}), "X, row 4, column 'wings' is empty"),
        (read(spoilt(4, 1, " ")), "X, row 4, column 'wings' is empty"),
        (read(spoilt(4, 0, "?")), r"X, row 4, column 'legs' is the text '\?'"),
        (read(spoilt(4, 0, '"1,5"')), "X, row 4, column 'legs' is the text '1,5'"),
        (read(spoilt(4, 0, "inf")), "X, row 4, column 'legs' is inf"),
        (read(CSV + ",,\n"), "X, row 11, column 'legs' is empty"),
        (read(CSV, header=None), "X, row 0, column 0 is the text 'legs'"),
        (read(CSV.replace(",", ";")), "11 rows but 0 columns"),
        (read(FRAME.assign(kind=NAMES).to_csv()), r"(?s)takes 2 inputs but got 3.*Unnamed: 0"),
        ([part[::-1] for part in read(spoilt(4, 1, ""))], r"X, row 6 \(index 4\), column 'wings' is empty"),
        (read(spoilt(4, 2, "")), "y, row 4, column 0 is empty"),
        (read(spoilt(4, 2, ""), dtype_backend="numpy_nullable"), "y, row 4, column 0 is empty"),
        (read(spoilt(4, 2, "bee ")), "y, row 4, column 0 is 'bee ', but row 1 is 'bee'"),
        (read(spoilt(4, 2, "Bee")), "4 different label.*rarest is 'Bee', in row 4, column 0"),
        ((X, [*THREE[:-1], "1"]), "y, row 10, column 0 is '1', but row 1 is 1"),
        ((X, [*THREE[:-1], 3]), "4 different label.*row 10, column 0"),
        ((X, [*THREE[:-1], None]), "y, row 10, column 0 is empty"),
        ((X, pd.Series([*THREE[:-1], None], dtype="Int64")), "y, row 10, column 0 is empty"),
        ((X, pd.Series([[0, 1]] * 11)), "y, row 0, column 0 is .*not one label"),
        ((X, NAMES[TWO]), "2 different label.*model.classes_"),
        ((np.ma.masked_equal([[1, 2], [3, -9]], -9), [0, 1]), "X, row 1, column 1 is empty"),
        (([[1, 2], [3, None]], [0, 1]), "X, row 1, column 1 is empty"),
        (([[1, 2], [3, "4"]], [0, 1]), "X, row 1, column 1 is the text '4'"),
        (([[1, 2], [3]], [0, 1]), "row 0 has 2 numbers and row 1 has 1"),
        ((X + 1j, THREE), "X, row 0, column 0 is .*not a finite real number"),
        ((FRAME.assign(wings=pd.Timestamp("2020-01-02").as_unit("ns")), THREE), "column 'wings' is .*2020"),
        ((np.ones((11, 2, 2)), THREE), r"reshape\(11, -1\)"),
    ],
)
def test_bad_data_is_named_before_any_weight_changes(data, message):
    model = nn.MLP(2, [3], seed=0)
    with pytest.raises(ValueError, match=message):
        fit(model, *data)
    assert weights(model) == weights(nn.MLP(2, [3], seed=0)) and model.classes_ is model.columns_ is None


@pytest.mark.parametrize("loss", [None, nn.squared_error])
def test_one_word_in_a_column_of_amounts_is_named(loss):
    with pytest.raises(ValueError, match=r"y, row 2, column 0 is the text 'n\.a\.'"):
        fit(nn.MLP(1, [1]), [1, 2, 3, 4], pd.Series(["1.5", "2", "n.a.", "4"]), loss)


@pytest.mark.parametrize("given", ["data.csv", None, 3, {"a": [1]}, scipy.sparse.eye(2), load_iris()])
def test_what_is_no_table_is_refused(given):
    with pytest.raises(TypeError, match=f"X must be a list.*got {type(given).__name__}"):
        fit(nn.MLP(2, [1]), given, [0, 1])


def test_iris_from_scikit_learn_is_learnt_by_name():
    iris = load_iris(as_frame=True)
    species = pd.Series(iris.target_names[iris.target], dtype="category")
    model = nn.MLP(4, [8, 3], "tanh", seed=0)
    fit(model, iris.data, species, epochs=300)
    assert (nn.classify(model, iris.data.iloc[:, ::-1]) == species).mean() >= 0.97


def test_arrays_need_no_pandas():
    code = "import nn, sys; nn.fit(nn.MLP(1, [2]), [1, 2], ['a', 'b']); print('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
