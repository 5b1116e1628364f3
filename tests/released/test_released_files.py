"""What users saved with a released version opens, and carries on with the numbers that it gave then."""

import copy
import json
import pickle

import pytest

import nn
from autograd import draw, explain
from tests.released.make import HERE, Residual, X, carry_on

THEN = json.loads((HERE / "numbers.json").read_text())


@pytest.fixture
def saved():
    return pickle.loads((HERE / "paused.pickle").read_bytes())


@pytest.mark.parametrize("again", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_paused_run_carries_on_with_the_same_numbers(saved, again):
    now = carry_on(again(saved))
    assert now.keys() == THEN.keys() - {"own_model"}
    for name, numbers in now.items():
        assert numbers == pytest.approx(THEN[name], rel=1e-9, abs=1e-12), name


def test_a_pickled_model_keeps_its_names_and_its_shape(saved):
    model, optimizer, history, _ = saved["runs"]["two"]
    assert set(nn.classify(model, X)) <= set(model.classes_) == {"high", "low"}
    assert repr(model) == "MLP(2, [3, 1], activation='tanh', output='sigmoid')"
    assert repr(history).startswith("5 epochs of Adam(lr=0.05) on binary_cross_entropy, compiled")
    assert optimizer.parameters == model.parameters()
    assert saved["runs"]["three"][0].layers[1].activation == "softmax"
    assert saved["runs"]["own"][0].hidden.connections.tolist() == [[True, False], [True, True]]


def test_a_pickled_graph_can_be_drawn_and_explained(saved):
    model, _, _, root = saved["runs"]["two"]
    weight = model.layers[0].neurons[0].w[0]
    assert explain(root, "w11(1)").total == pytest.approx(weight.grad)
    assert "<svg" in draw(root).svg


def test_a_saved_model_of_ones_own_predicts_the_same():
    model = nn.load(HERE / "own_model.safetensors", into=Residual(seed=9))
    assert nn.predict(model, X) == pytest.approx(THEN["own_model"], rel=1e-12)
