"""Values that come and go as a model is used come back with their numbers."""

import collections
from types import SimpleNamespace

import numpy as np
import pytest

import nn
from autograd import Value
from nn.storage import saving

pytestmark = pytest.mark.filterwarnings("error:.*safetensors")
Pair = collections.namedtuple("Pair", "part w")

# Each way to hold a weight, and how to read it.
HOLDERS = {
    "attribute": (lambda w: w, lambda held: held),
    "list": (lambda w: [Value(1.0), w], lambda held: held[1]),
    "matrix": (lambda w: [[w], [Value(1.0)]], lambda held: held[0][0]),
    "dict": (lambda w: {"a": w, "b": 1}, lambda held: held["a"]),
    "array": (lambda w: np.array([[w]], object), lambda held: held[0, 0]),
    "helper": (lambda w: SimpleNamespace(w=w), lambda held: held.w),
    "named tuple": (lambda w: Pair(nn.Layer(1, 1), w), lambda held: held.w),
    "closure": (lambda w: lambda: w, lambda held: held()),
    "neuron": (lambda w: nn.Neuron(1, weights=[w]), lambda held: held.w[0]),
}


def inner(number):
    return Value(number / 2) * 2


class Holder(nn.Module):
    def __init__(self, read=None, **kept):
        self.b = Value(1.0)
        self.read = read
        vars(self).update(kept)

    def __call__(self, x):
        return self.read(self.held) * x[0] + self.b


class Listing(Holder):
    def parameters(self):
        return [self.read(self.held), self.b]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def through(path, model, into):
    nn.save(model, path)
    return nn.load(path, into)


@pytest.mark.parametrize("kind", [Holder, Listing])
@pytest.mark.parametrize(("saved", "fresh"), [(inner, Value), (inner, inner), (Value, inner)])
@pytest.mark.parametrize("holder", HOLDERS)
def test_a_weight_that_is_an_inner_node_comes_back(holder, saved, fresh, kind, path):
    hold, read = HOLDERS[holder]
    weight = fresh(7.0)
    loaded = through(path, kind(read, held=hold(saved(3.0))), kind(read, held=hold(weight)))
    assert loaded([2.0]).data == 7.0  # 3 · 2 + 1
    if fresh is Value:
        assert read(loaded.held) is weight


def test_predict_uses_the_loaded_number_of_an_inner_node(path):
    for hold, read in HOLDERS["attribute"], HOLDERS["neuron"]:
        loaded = through(path, Holder(read, held=hold(inner(3.0))), Holder(read, held=hold(inner(7.0))))
        assert np.ravel(nn.predict(loaded, [[2.0]] * 500))[0] == 7.0


class Recurrent(nn.Module):
    def __init__(self, seed, keep, start):
        self.cell = nn.Layer(3, 2, "tanh", seed=seed)
        self.h0 = [Value(seed), Value(0.5)]
        self.h = start(self)
        self._keep = keep

    def __call__(self, x):
        (h,) = self.h or [self.h0]
        out = self.cell([x, *h])
        self.h = ([self._keep(v) for v in out],)
        return out[0]


@pytest.mark.parametrize("keep", [lambda v: Value(v.data), lambda v: v])
@pytest.mark.parametrize("start", [lambda m: None, lambda m: [], lambda m: ([0.0, 0.0],)])
@pytest.mark.parametrize(("saved_steps", "fresh_steps"), [(2, 0), (0, 2), (2, 1)])
def test_a_recurrent_model_carries_on_from_its_saved_state(keep, start, saved_steps, fresh_steps, path):
    model = Recurrent(0, keep, start)
    fresh = Recurrent(1, keep, start)
    for each, steps in (model, saved_steps), (fresh, fresh_steps):
        for _ in range(steps):
            each(1.0)
    assert through(path, model, fresh)(0.5).data == model(0.5).data


def test_a_state_does_not_overwrite_the_parameter_that_it_starts_as(path):
    model = Holder(h0=[Value(1.0)], h=[inner(2.0)])
    start = [Value(5.0)]
    loaded = through(path, model, Holder(h0=start, h=start))
    assert (loaded.h0[0].data, loaded.h[0].data) == (1.0, 2.0)


def test_a_container_with_two_names_comes_back_under_both(path):
    saved = {"w": inner(2.0)}
    fresh = {"w": inner(5.0)}
    loaded = through(path, Holder(one=saved, two=saved), Holder(one=fresh, two=fresh))
    assert loaded.one is loaded.two and loaded.two["w"].data == 2.0


def test_last_activations_do_not_become_parameters_or_change_an_earlier_output(path):
    earlier = inner(5.0)
    loaded = through(path, Holder(last=inner(2.0), more=[inner(3.0)]), Holder(last=earlier))
    assert (loaded.last.data, loaded.more[0].data, earlier.data) == (2.0, 3.0, 5.0)
    assert loaded.parameters() == [loaded.b]


def test_a_failed_load_leaves_the_state_as_it_was(path):
    fresh = Holder(h=None, layer=nn.Layer(2, 1))
    before = dict(vars(fresh))
    with pytest.raises(ValueError, match="inputs"):
        through(path, Holder(h=[Value(1.0)], last=inner(2.0), layer=nn.Layer(1, 1)), fresh)
    assert vars(fresh) == before


def test_an_inner_node_that_cannot_be_put_back_is_named(path, monkeypatch):
    with pytest.warns(UserWarning, match=r"no place for the file's state\.h"):
        through(path, Holder(state=SimpleNamespace(h=inner(1.0))), Holder(state=None))
    with pytest.warns(UserWarning, match="The file has no h"):
        through(path, Holder(), Holder(h=inner(1.0)))
    monkeypatch.setattr(saving, "nests_of", lambda inventory: {})  # as release 0.2.0 wrote it
    with pytest.warns(UserWarning, match="inner nodes in w"):
        through(path, Holder(w=inner(1.0)), Holder(w=Value(2.0)))


def test_an_attribute_may_have_the_name_that_safetensors_reserves(path):
    loaded = through(path, Holder(__metadata__=Value(2.0)), Holder(__metadata__=Value(0.0)))
    assert loaded.__metadata__.data == 2.0
    assert through(path, Holder(__metadata__=np.ones(2)), Holder()).__metadata__.tolist() == [1, 1]


class OneWeight(nn.Module):
    def __init__(self, w):
        self.w = Value(w)


def test_a_model_whose_every_weight_was_updated_by_hand_loads(tmp_path):
    model = OneWeight(2.0)
    model.w -= 0.5
    nn.save(model, tmp_path / "model")
    fresh = nn.load(tmp_path / "model", into=OneWeight(7.0))
    assert [p.data for p in fresh.parameters()] == [1.5]


class StartsFromOneZero(nn.Module):
    def __init__(self):
        self.w = Value(2.0)
        self.h = [Value(0.0)] * 2


def test_a_state_of_one_repeated_leaf_takes_a_number_for_each_place(tmp_path):
    used = StartsFromOneZero()
    used.h = [Value(3.0), Value(4.0)]
    nn.save(used, tmp_path / "model")
    fresh = nn.load(tmp_path / "model", into=StartsFromOneZero())
    assert [h.data for h in fresh.h] == [3.0, 4.0]


@pytest.mark.parametrize("state", [None, [Value(3.0) * 1, Value(4.0) * 1]])
def test_a_saved_state_of_one_repeated_leaf_loads(tmp_path, state):
    nn.save(StartsFromOneZero(), tmp_path / "model")
    used = StartsFromOneZero()
    used.h = state
    nn.load(tmp_path / "model", into=used)
    assert [h.data for h in used.h] == [0.0, 0.0]
