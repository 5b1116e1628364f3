"""What users saved or handed out with release 0.2.0 gives the numbers that it gave then."""

import copy
import json
import pickle

import pytest

import nn
from autograd import Value, draw, explain, topological_order
from tests.released.v0_2_0.make import HERE, SHEETS, carry_on, from_files

THEN = json.loads((HERE / "numbers.json").read_text(encoding="utf-8"))


@pytest.fixture
def saved():
    return pickle.loads((HERE / "paused.pickle").read_bytes())


def assert_same(now, then):
    assert now.keys() == then.keys()
    for name, numbers in now.items():
        assert numbers == pytest.approx(then[name], rel=1e-9, abs=1e-12), name


@pytest.mark.parametrize("again", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_pickle_carries_on_with_the_same_numbers(saved, again):
    assert_same(carry_on(again(saved)), THEN["pickle"])


def test_a_pickled_graph_is_made_of_ordinary_nodes(saved):
    root, (a, b, *_) = saved["graph"]
    assert all(isinstance(node, Value) for node in topological_order(root))
    assert (a.label, a.unit) == ("a", "cm")
    assert explain(root, b).total == pytest.approx(b.grad)
    assert "<svg" in draw(root).svg


def test_a_pickled_model_keeps_its_names_and_its_shape(saved):
    assert saved["runs"]["neuron"][0].classes_ == ["high", "low"]
    assert saved["runs"]["layer"][0].activation == "softmax"
    assert saved["runs"]["mlp"][0].layers[1].neurons[2].w[0].place == (2, 3, 1)
    assert (
        repr(saved["runs"]["letters"][0])
        == "Sequential(Embedding(4, 2), Dropout(0.25), Layer(4, 3, 'softmax'))"
    )


def test_saved_files_carry_on_with_the_same_numbers():
    assert_same(from_files(), THEN["files"])


@pytest.mark.parametrize(("options", "answers"), list(zip(SHEETS, THEN["sheets"], strict=True)))
def test_a_sheet_that_was_handed_out_has_the_same_answers(options, answers):
    sheet = nn.homework(**options)
    assert list(sheet.answers) == list(answers)
    assert sheet.answers == pytest.approx(answers, rel=1e-12)
    assert sheet.mark(answers)
