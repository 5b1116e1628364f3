import errno
import json
import math
import os
import pickle
import random
import re
import stat
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import nn
from autograd import Value

pytestmark = pytest.mark.filterwarnings("error:.*safetensors")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def numbers(model):
    return [p.data for p in (model if isinstance(model, list) else model.parameters())]


def refused(path, cause, **options):
    with pytest.raises(ValueError, match=f"Cannot load {re.escape(str(path))}: .*{cause}"):
        nn.load(path, **options)


class Scaled(nn.Module):
    def __init__(self, seed, shape=(3, 2)):
        self.scale, self.layer = Value(seed + 2), nn.Layer(*shape, "tanh", seed=seed)

    def __call__(self, x):
        return self.scale * sum(self.layer(x))


class Kept(nn.Module):
    def __init__(self, seed):
        self.layer = nn.Layer(2, 2, "tanh", connections=[[1, 0], [1, 1]], seed=seed)
        self.gains, self.shift = {"a": Value(seed), "b": Value(seed)}, [Value(seed)]
        self.mean, self.scale = np.zeros(2), 1.0

    def __call__(self, x):
        a, b = self.layer(x - self.mean)
        return self.scale * (self.gains["a"] * a + self.gains["b"] * b) + self.shift[0]


def test_a_file_of_format_1_opens():
    """Every later version must open this file. Never write it again."""
    model = nn.load(Path(__file__).with_name("format1.safetensors"))
    assert repr(model) == "MLP(2, [3, 2, 1], activation=['tanh', 'linear'], output='sigmoid')"
    assert (model.classes_, model.columns_, model.cut_) == (["no", "sí"], ["width", 7], 0.5)
    assert model.layers[0].connections.tolist() == [[True, False], [True, True], [False, True]]
    h = np.tanh(np.array([[0.5, 0], [-0.25, 0.75], [0, -1]]) @ [1, 0.5] + [0.1, -0.2, 0.3])
    z = (np.array([[1, 2, 3], [-1, 0, 0.5]]) @ h + [0, 1]) @ [1.5, -2] + 0.3
    assert model([1, 0.5]).data == pytest.approx(1 / (1 + math.exp(-z)), rel=1e-14)


@pytest.mark.parametrize(
    "model",
    [
        nn.Neuron(3, "sign", sources=[0, 2], bias=0.1, seed=1),
        nn.Layer(3, 2, "softmax", connections=[[0, 0, 0], [1, 0, 1]], seed=1),
        nn.MLP(3, [2] * 11 + [1], "elu", "sigmoid", seed=1),
    ],
    ids=repr,
)
def test_a_model_comes_back_bit_for_bit(model, path):
    state = random.getstate()
    nn.save(model, str(path))
    loaded = nn.load(str(path))
    assert (type(loaded), repr(loaded), numbers(loaded)) == (type(model), repr(model), numbers(model))
    assert [p.place for p in loaded.parameters()] == [p.place for p in model.parameters()]
    assert random.getstate() == state


@pytest.mark.parametrize("labels", [["1", 'σ\n"</'], [1, 2**70], [1.0, 0.1], [False, True], [1, "a"], None])
def test_labels_keep_their_types(labels, path):
    model = nn.Layer(2, 2)
    model.classes_ = model.columns_ = labels
    nn.save(model, path)
    loaded = nn.load(path)
    assert repr(loaded.classes_) == repr(loaded.columns_) == repr(labels)


def test_the_tensors_are_those_of_a_torch_sequential(path):
    model = nn.MLP(
        2, [3, 4, 1], ["tanh", "linear"], connections=[[[1, 0], [1, 1], [0, 1]], None, None], seed=0
    )
    model.layers[1].biases = [1, 2, 3, 4]
    nn.save(model, path)
    t = load_file(path)
    assert {name: tensor.shape for name, tensor in t.items()} == {
        "0.weight": (3, 2), "0.bias": (3,), "2.weight": (4, 3), "2.bias": (4,),
        "4.weight": (1, 4), "4.bias": (1,),
    }  # fmt: skip
    h = t["2.weight"] @ np.tanh(t["0.weight"] @ [1, 2] + t["0.bias"]) + t["2.bias"]
    assert t["4.weight"] @ h + t["4.bias"] == pytest.approx([model([1, 2]).data])


def mixed(seed):
    layer = nn.Layer(3, 2, seed=seed)
    layer.neurons[1].activation = "tanh"
    return layer


def tied(seed):
    layer = nn.Layer(3, 2, seed=seed)
    layer.neurons[1].w = layer.neurons[0].w
    return layer


def repeated(seed):
    model = nn.MLP(3, [3], seed=seed)
    model.layers *= 2
    return model


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (Scaled, "the class Scaled"),
        (lambda seed: nn.MLP(3, [2, 1], np.tanh, seed=seed), "the activation tanh"),
        (mixed, "several activations"),
        (tied, "shared"),
        (repeated, "shared"),
    ],
)
def test_a_model_with_code_of_its_own_loads_into_an_instance(make, cause, path):
    model, blank = make(0), make(1)
    model.classes_ = ["a", "b"]
    nn.save(model, path)
    refused(path, f"{cause}.*into=model")
    assert nn.load(path, into=blank) is blank
    assert (numbers(blank), blank.classes_) == (numbers(model), ["a", "b"])


@pytest.mark.parametrize(
    ("saved", "other", "cause"),
    [
        (Scaled(0), Scaled(1, (1, 4)), "inputs: 3, not 1"),
        (Scaled(0), nn.Layer(3, 2, "tanh"), "it has a layer at layer, and the model has none"),
        (nn.MLP(2, [2, 1]), nn.MLP(2, [2]), r"it has a layer at layers\[1\]"),
        (nn.MLP(2, [2, 1]), nn.MLP(2, [2, 1], output="tanh"), "layer 2 .* linear, not tanh"),
        (nn.Neuron(2, sources=[0]), nn.Neuron(2, sources=[1]), "connections"),
    ],
)
def test_an_instance_that_does_not_match_is_left_as_it_was(saved, other, cause, path):
    nn.save(saved, path)
    before = numbers(other)
    refused(path, cause, into=other)
    assert numbers(other) == before


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    nn.save(nn.Neuron(1), path)
    old, dated = path.read_bytes(), nn.Neuron(1)
    dated.classes_ = [object(), "b"]
    with pytest.raises(TypeError, match=r"cannot hold <object.* classes_"):
        nn.save(dated, path)
    with pytest.raises(ValueError, match="holds inf or NaN"):
        nn.save(nn.Neuron(1, weights=[math.nan]), path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model\.safetensors"):
        nn.save(nn.Neuron(2), path)
    assert path.read_bytes() == old and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")
def test_saving_again_keeps_a_link_and_the_files_permissions(path):
    path.touch(0o600)
    (link := path.with_name("latest")).symlink_to(path)
    nn.save(nn.Neuron(2), link)
    assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o600 and nn.load(path).nin == 2


def test_a_wrong_path_or_argument_is_named(path):
    with pytest.raises(FileNotFoundError, match=r"model\.safetensors"):
        nn.load(path)
    with pytest.raises(FileNotFoundError, match="deeper"):
        nn.save(nn.Neuron(1), path / "deeper")
    with pytest.raises(ValueError, match="not a regular file"):
        nn.save(nn.Neuron(1), path.parent)
    with pytest.raises(TypeError, match="a model and then a path"):
        nn.save(path, nn.Neuron(1))
    with pytest.raises(TypeError, match="a model to fill"):
        nn.load(path, into=Scaled)


def test_a_file_cut_anywhere_is_refused(path):
    nn.save(nn.Neuron(2), path)
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        refused(path, "cut short")


def test_a_change_to_any_digit_or_weight_is_refused(path):
    model = nn.MLP(2, [2, 1], seed=0)
    model.mean = 0.25
    nn.save(model, path)
    whole = path.read_bytes()
    numbers_start = 8 + int.from_bytes(whole[:8], "little")
    for at, byte in enumerate(whole):
        if at >= numbers_start or chr(byte).isdigit():
            path.write_bytes(whole[:at] + bytes([byte ^ 1]) + whole[at + 1 :])
            refused(path, "")
    path.write_bytes(whole.replace(b'format\\": 2', b'format\\": 1'))
    refused(path, "damaged.*checksum")


def test_a_file_of_format_2_opens():
    """Every later version must open this file. Never write it again."""
    model = Kept(seed=9)
    optimizer = nn.Adam(model.parameters())
    nn.load(Path(__file__).with_name("format2.safetensors"), model, optimizer)
    h = np.tanh(np.array([[0.5, 0], [-0.25, 0.75]]) @ (np.array([3.0, 1.0]) - [1, 2]) + [0.1, -0.2])
    assert model([3.0, 1.0]).data == pytest.approx(0.5 * (2 * h[0] - 3 * h[1]) + 4, rel=1e-14)
    assert (model.classes_, model.columns_, model.cut_) == (["no", "sí"], [("a", 1), ("a", 2)], 0.5)
    assert (optimizer.lr, optimizer.steps, optimizer.betas) == (0.05, 7, (0.8, 0.9))
    assert optimizer.memory[0].tolist() == numbers(optimizer.parameters)


def test_a_foreign_file_is_refused(path):
    path.write_bytes(pickle.dumps(nn.Neuron(2)))
    refused(path, "not a safetensors file")
    save_file({"0.weight": np.ones((1, 1))}, path)
    refused(path, "nn.save did not write it")
    save_file({"0.weight": np.ones((1, 1))}, path, {"buthow": "{"})
    refused(path, "damaged")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda h, t: h.update(format=3), "format 3.*newer buthow"),
        (lambda h, t: h["layers"][0].update(units=10**12), r"0.weight has shape \[3, 2\], not \[10+, 2\]"),
        (lambda h, t: h["layers"][0].update(activation="eval"), "Unknown activation 'eval'"),
        (lambda h, t: h["layers"][0].update(connections="ff" * 9), "connections"),
        (lambda h, t: h.update(layers=7), "damaged"),
        (lambda h, t: h.update(model="Popen"), "damaged"),
        (lambda h, t: h.update(classes=[[1]]), "damaged"),
        (lambda h, t: h.pop("columns"), "damaged"),
        (lambda h, t: t.pop("2.bias"), "2.bias has shape None"),
        (lambda h, t: t.update({"2.bias": np.array([math.inf])}), "2.bias holds inf"),
        (lambda h, t: t.update({"2.bias": np.zeros(1, int)}), "holds int64"),
        (
            lambda h, t: (h["layers"][1].update(inputs=1), t.update({"2.weight": np.ones((1, 1))})),
            "3 units feeds",
        ),
    ],
)
def test_a_newer_or_damaged_file_is_refused(edit, cause, path):
    """Format 1 has no checksum, so each kind of damage has to be seen for what it is."""
    layers = [
        {"inputs": n, "units": k, "activation": "relu", "connections": None} for n, k in [(2, 3), (3, 1)]
    ]
    header = {"format": 1, "model": "MLP", "layers": layers} | dict.fromkeys(
        ["needs", "classes", "columns", "cut"]
    )
    tensors = {
        "0.weight": np.ones((3, 2)),
        "0.bias": np.ones(3),
        "2.weight": np.ones((1, 3)),
        "2.bias": np.ones(1),
    }
    edit(header, tensors)
    save_file(tensors, path, {"buthow": json.dumps(header)})
    refused(path, cause)


@pytest.mark.parametrize(
    ("count", "present", "cause"), [(10**13, 1, "cut short"), (10**7 + 1, 10**7 + 1, "limit")]
)
def test_a_header_that_claims_a_huge_tensor_is_refused(count, present, cause, path):
    tensor = {"dtype": "F64", "shape": [count], "data_offsets": [0, 8 * count]}
    header = json.dumps(
        {"others": tensor, "__metadata__": {"buthow": '{"format": 1, "layers": []}'}}
    ).encode()
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        file.truncate(file.tell() + 8 * present)
    refused(path, cause)
