"""What a model keeps comes back, or is compared, or is named. A paused run carries on."""

import collections
import datetime
import enum
import fractions
import math
import random
import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import nn
from autograd import Value, jit
from nn.storage import tensor_file

pytestmark = pytest.mark.filterwarnings("error:.*safetensors")
X = np.random.default_rng(0).normal(3, 2, (12, 2))
Y = np.sin(X[:, 0])
Pair = collections.namedtuple("Pair", "part mask")
Colour = enum.Enum("Colour", "RED BLUE", module=__name__)
GLOBAL = nn.Layer(2, 1, seed=0)


class Own(nn.Module):
    def __init__(self, seed=0, **kept):
        self.net = nn.MLP(2, [3, 1], "tanh", seed=seed)
        vars(self).update(kept)

    def __call__(self, x):
        return self.net(x)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def through(path, model, into=None):
    nn.save(model, path)
    return nn.load(path, into)


def numbers(model):
    return [p.data for p in model.parameters()]


FRAME = pd.DataFrame(
    {"a": [1.5, math.nan], "b": ["x", None], "c": pd.array([1, None]), "d": pd.cut([1, 5], 2)}, index=[7, 7]
).assign(e=pd.to_datetime(["2020-01-01", None], utc=True))
DATA = [
    None, True, 2**70, -math.inf, "σ", b"\0", 1j, fractions.Fraction(1, 3), range(3), slice(1, None),
    [1, [2.0, (3,)], {}], {(1, "a"): {2: None}}, {1, 2}, collections.deque([1], 3),
    collections.Counter("aab"), collections.defaultdict(list, a=[1]), datetime.date(2020, 1, 2), Colour.RED,
    np.float32(0.1), np.str_("a"), np.bool_(True), np.array(2.0), np.empty((0, 2)), X.T, X.astype(">f4"),
    np.array([0, -np.inf]), X > 3, X * 1j, np.array(["a", "bc"]), np.array([1, "a", None]),
    np.array(["2020"], "M8[D]"), np.zeros(2, "i2,f8"), np.ma.masked_less(X, 3),
    pd.Series([1.0, 2.0], ["a", "b"], name="mean"), FRAME, FRAME.columns,
    pd.Timestamp("2020-01-01", tz="Europe/Paris"), pd.Timestamp("2020-01-01"), pd.Period("2020-01"),
    pd.MultiIndex.from_tuples([("a", 1), ("b", 2)]),
]  # fmt: skip


@pytest.mark.parametrize("data", DATA, ids=lambda data: type(data).__name__)
def test_data_comes_back_with_its_type(data, path):
    stack = nn.MLP(2, [1])
    stack.kept = data
    for loaded in through(path, Own(kept=data), Own(kept=0)), through(path, stack):
        assert type(loaded.kept) is type(data) and repr(loaded.kept) == repr(data)
    assert set(load_file(path)) == {"0.weight", "0.bias"}


def test_data_beside_layers_and_in_helpers_closures_and_classes_comes_back(path):
    def build(seed):
        def layer():
            return nn.Layer(2, 2, "tanh", seed=rng.integers(99))

        rng = np.random.default_rng(seed)
        hidden, shift = layer(), rng.normal(size=2)

        class Model(nn.Module):
            shared, gain = layer(), rng.normal()

            def __init__(self):
                self.first = lambda x: hidden(x - shift)
                self.helper = SimpleNamespace(pair=Pair(layer(), rng.normal(size=2)))
                self.frozen = [Value(rng.normal()), rng.normal(), Value(-math.inf)]

            def parameters(self):
                return self.helper.pair.part.parameters()

            def __call__(self, x):
                part, mask = self.helper.pair
                return part(self.shared(self.first(x))) @ mask * self.gain + sum(self.frozen[:2])

        return Model()

    model, fresh = build(0), build(1)
    assert fresh(X[0]).data != model(X[0]).data == through(path, model, fresh)(X[0]).data


def test_a_fitted_scaler_comes_back_into_an_unfitted_one(path):
    def scaler():
        return make_pipeline(StandardScaler(), MinMaxScaler())

    model = Own(scaler=scaler().fit(X))
    loaded = through(path, model, Own(scaler=scaler()))
    assert (loaded.scaler.transform(X) == model.scaler.transform(X)).all()
    with pytest.raises(ValueError, match="scaler is a Pipeline in the file, but not in the model"):
        nn.load(path, Own(scaler=None))


def test_parameters_in_a_dict_come_back_under_their_own_keys(path):
    def build(keys):
        table = {key: Value(random.random()) for key in keys}
        layers = {key: nn.Layer(1, 1) for key in keys}
        return Own(all=[*table.values(), *layers.values()], table=table, units=layers)

    model = build("abc")
    loaded = through(path, model, build("cab"))
    assert [(k, v.data) for k, v in loaded.table.items()] == [(k, v.data) for k, v in model.table.items()]
    assert all(numbers(loaded.units[key]) == numbers(model.units[key]) for key in "abc")
    with pytest.raises(ValueError, match=r"units\['c'\]"):
        nn.load(path, build("abd"))


def test_a_dict_whose_keys_are_values_is_matched_by_position(path):
    key = Value(0.0)
    loaded = through(path, Own(a=1, rates={Value(0.0): 0.5}), Own(rates={key: 0.1}))
    assert loaded.rates == {key: 0.5}


def test_functions_and_generators_are_left_to_the_model_and_inner_nodes_come_back(path):
    model = Own(rng=random.Random(0), f=np.tanh, state=Value(1.0) * 2, last={"h": [Value(1.0) * 2], "x": 1.0})
    model.history, model.fast = nn.fit(model, X, Y, epochs=1, progress=False), jit(model.net)
    fresh = Own(1, rng=(rng := random.Random(1)), f=np.tanh, state=Value(0.0), last=None)
    model.seen, fresh.seen, fresh.fast = [model(X[0])], [], jit(fresh.net)
    assert through(path, model, fresh)(X[0]).data == model(X[0]).data
    assert fresh.rng is rng and fresh.state.data == 2 and fresh.last["h"][0].data == 2


def leaky(slope):
    return lambda z: z.leaky_relu(slope)


@pytest.mark.parametrize(
    ("saved", "other", "cause"),
    [
        (np.tanh, np.sin, "part is tanh, but the model's is sin"),
        (partial(max, 0), partial(max, 1), r"part.args is \(0,\)"),
        (nn.Layer(1, 1, leaky(0.1)), nn.Layer(1, 1, leaky(0.2)), "slope is 0.1, but the model's is 0.2"),
        (nn.Neuron(1, "tanh"), nn.Neuron(1, "relu"), "layer part .* tanh, not relu"),
        ([Value(1)] * 2, [Value(1), Value(2)], r"1 Value\(s\) in part, but the model has 2"),
    ],
)
def test_what_is_compared_is_named_and_a_failed_load_changes_nothing(saved, other, cause, path):
    model, fresh = Own(0, a=1, part=saved), Own(1, a=2, part=other)
    optimizer, before = nn.Adam(fresh.parameters(), 0.5), numbers(fresh)
    nn.save(model, path, nn.Adam(model.parameters()))
    with pytest.raises(ValueError, match=cause):
        nn.load(path, fresh, optimizer)
    assert (numbers(fresh), fresh.a, optimizer.lr) == (before, 2, 0.5)


def test_weights_that_differ_do_not_go_into_a_model_that_shares_them(path):
    tied = nn.Layer(2, 2)
    tied.neurons[1].w = tied.neurons[0].w
    with pytest.raises(ValueError, match="shares weights"):
        through(path, nn.Layer(2, 2), tied)


def test_what_a_file_cannot_hold_is_named(path):
    through(path, Own(odd=bytearray(1)), Own(odd=bytearray(1)))
    with pytest.warns(UserWarning, match="cannot hold odd, a bytearray.* has no added"):
        nn.load(path, Own(odd=bytearray(2), added=1))
    for parts in {nn.Layer(1, 1)}, pd.Series([Value(1.0)]):
        with pytest.warns(UserWarning, match="weights in parts are not in"):
            nn.save(Own(parts=parts), path)
    with pytest.warns(UserWarning, match="weights in the global variable GLOBAL"):
        nn.save(Own(f=lambda x: GLOBAL(x)), path)


def test_labels_from_cut_and_columns_of_several_levels_come_back(path):
    frame = pd.DataFrame(X, columns=pd.MultiIndex.from_tuples([("size", "a"), ("size", "b")]))
    model = nn.MLP(2, [3], seed=0)
    nn.fit(model, frame, pd.cut(pd.Series(Y), 3), epochs=2, progress=False)
    loaded = through(path, model)
    assert (loaded.classes_, loaded.columns_) == (model.classes_, model.columns_)
    assert list(nn.classify(loaded, frame.iloc[:, ::-1])) == list(nn.classify(model, frame))
    assert through(path, nn.MLP(2, [3]), loaded).classes_ is None


def test_a_description_too_long_for_the_metadata_still_saves(path, monkeypatch):
    monkeypatch.setattr(tensor_file, "_LONGEST", 4000)
    assert through(path, Own(rows=[0.5] * 5000), Own()).rows == [0.5] * 5000


@pytest.mark.parametrize("make", [partial(nn.Adam, betas=(0.8, 0.9)), partial(nn.SGD, momentum=0.9)])
def test_a_run_paused_through_a_file_gives_the_same_numbers(make, path):
    def train(model, optimizer, seed):
        return nn.fit(model, X, Y, None, optimizer, 3, 4, seed=seed, progress=False).loss

    model, fresh = Own(0), Own(1)
    optimizer, other = make(model.parameters(), 0.05), make.func(fresh.parameters()[::-1])
    train(model, optimizer, 0)
    nn.save(model, path, optimizer)
    nn.load(path, fresh, other)
    assert train(fresh, other, 1) == train(model, optimizer, 1) and numbers(fresh) == numbers(model)


def test_an_optimiser_that_does_not_belong_is_refused(path):
    model = Own()
    adam = nn.Adam(model.parameters())
    with pytest.raises(ValueError, match="13 of the optimiser's 13 parameters are not this model's"):
        nn.save(Own(), path, adam)
    nn.save(model, path)
    with pytest.raises(ValueError, match="holds no optimiser"):
        nn.load(path, model, adam)
    nn.save(model, path, adam)
    with pytest.raises(TypeError, match="into=model"):
        nn.load(path, optimizer=adam)
    with pytest.raises(ValueError, match="is Adam, not SGD"):
        nn.load(path, model, nn.SGD(model.parameters()))
    with pytest.raises(ValueError, match="trains others"):
        nn.load(path, Own(), adam)


def test_format_1_opens_into_a_model_with_a_layer_that_it_did_not_hold(request):
    file = request.path.with_name("format1.safetensors")
    with warnings.catch_warnings(action="error"):
        model = nn.load(file)
    model.helper = SimpleNamespace(layer=nn.Layer(1, 1))
    with pytest.warns(UserWarning, match="lacks 2 parameter"):
        nn.load(file, model)


def test_attributes_set_on_values_come_back(path):
    model = nn.MLP(2, [1])
    model.parameters()[0].m, model.parameters()[2].m, model.parameters()[2].frozen = 0.25, -1.0, True
    again = through(path, model).parameters()
    assert [getattr(p, "m", None) for p in again] == [0.25, None, -1.0] and again[2].frozen is True
    assert sorted(load_file(path)) == ["0.bias", "0.weight"]
    model.parameters()[0].hook = print
    with pytest.warns(UserWarning, match="hook is not saved"):
        nn.save(model, path)


def test_an_attribute_behind_a_read_only_property_is_filled(path):
    assert through(path, Own(curve=np.poly1d([2, 1])), Own(curve=np.poly1d([5, 0]))).curve(3) == 7


@pytest.mark.filterwarnings("ignore:Running eagerly")
@pytest.mark.parametrize("key", [id, lambda p: p])
def test_an_optimisers_dict_by_parameter_carries_on(path, key):
    class Adagrad(nn.SGD):
        def __init__(self, parameters):
            super().__init__(parameters, lr=0.1)
            self.squares = collections.defaultdict(lambda: 1e-8)

        def step(self):
            for p in self.parameters:
                self.squares[key(p)] += p.grad**2
                p.data -= self.lr * p.grad / self.squares[key(p)] ** 0.5

    first, later = Own(), Own(1)
    paused, resumed = Adagrad(first.parameters()), Adagrad(later.parameters())
    nn.fit(first, X, Y, optimizer=paused, epochs=3, progress=False)
    nn.save(first, path, paused)
    nn.load(path, later, resumed)
    losses = [
        nn.fit(m, X, Y, optimizer=o, epochs=3, progress=False).loss
        for m, o in [(first, paused), (later, resumed)]
    ]
    assert losses[0] == losses[1]
