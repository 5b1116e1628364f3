import errno
import os

import pytest

import nn
from autograd import Stepper, Value, draw

SAVES = {
    "model.safetensors": lambda path: nn.save(nn.Neuron(1), path),
    "graph.svg": lambda path: draw(Value(1.0) * 2).save(path),
    "steps.html": lambda path: Stepper(Value(1.0) * 2).save(path),
}


@pytest.mark.parametrize("name", SAVES)
def test_a_full_disk_is_named_and_the_old_file_stays_whole(name, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / name).write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"No space.*{name}"):
        SAVES[name](path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", SAVES)
def test_a_tilde_is_the_home_folder(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    SAVES[name](f"~/{name}")
    assert (tmp_path / name).stat().st_size > 0
