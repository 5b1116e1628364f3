"""Where the kernels cannot be had, `fit` and `predict` run on the engine and `jit` says why."""

import functools
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import nn
from autograd import CompileError, jit
from autograd.compiler.runtime import native, second_thread

# What Pyodide lacks.
BROWSER = """
import subprocess, sys, threading, time

def refuse(error):
    def refused(*args, **kwargs):
        raise error
    return refused

sys.modules["llvmlite"] = sys.modules["numba"] = sys.modules["safetensors"] = None
del time.thread_time
threading.Thread.start = refuse(RuntimeError("can't start new thread"))
subprocess.Popen.__init__ = refuse(OSError("emscripten does not support processes."))

from tests.compiler.runtime.test_unavailable import check_the_engine_takes_over
check_the_engine_takes_over("llvmlite.*pip install")
"""


def check_the_engine_takes_over(why):
    unit, X = nn.Neuron(1, "linear", weights=[3.0]), [[1.0], [-1.0]]
    with pytest.warns(UserWarning, match=why) as caught:
        history = nn.fit(
            unit, X, [1, -1], nn.squared_error, optimizer=nn.SGD(unit.parameters(), 0.5), epochs=1
        )
    assert len(caught) == 1
    assert not history.compiled and history.loss == [2]  # ½(3 − 1)², and then w = 3 − 0.5·2
    with pytest.warns(UserWarning, match=why):
        assert nn.predict(unit, X).tolist() == [2, -2]
    with pytest.warns(UserWarning, match=why):
        assert nn.accuracy(nn.Neuron(1, "sigmoid", weights=[3.0]), X, [1, 1]) == 0.5
    with pytest.raises(CompileError, match=why):
        jit(lambda x: x * x)(3.0)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, in a process that has not yet asked for the kernels."""
    monkeypatch.setattr(native, "_entry_or_reason", functools.cache(native._entry_or_reason.__wrapped__))
    monkeypatch.setenv("BUTHOW_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_with_no_llvmlite_threads_or_processes(request):
    done = subprocess.run([sys.executable, "-c", BROWSER], cwd=request.config.rootpath, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_with_no_numba(cache, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "numba", None)
    check_the_engine_takes_over("needs Numba.*pip install")
    assert "Building" not in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Python is a shell script")
@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("exit 0", "status 0 and left no machine code"),
        ("echo hello", "left no machine code"),
        ('echo "half of the code" > "$4"', "left no machine code"),
        ("echo Numba needs an older NumPy >&2; exit 1", "Numba needs an older NumPy"),
    ],
)
def test_a_build_that_fails_is_tried_once_and_leaves_nothing(script, why, cache, tmp_path, monkeypatch):
    python, starts = tmp_path / "python", tmp_path / "starts"
    python.write_text(f"#!/bin/sh\necho once >> '{starts}'\n{script}\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    check_the_engine_takes_over(why)
    assert starts.read_text() == "once\n" and not cache.exists()


def test_a_python_that_cannot_be_started(cache, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    check_the_engine_takes_over("could not be built")


def test_code_that_does_not_load_is_not_cached(cache, monkeypatch):
    from autograd.compiler.runtime import llvm  # BROWSER imports this file, and has no llvmlite.

    empty = llvm.target_machine().emit_object(llvm.binding.parse_assembly(""))
    monkeypatch.setattr(native, "_build", lambda: empty)
    check_the_engine_takes_over("no entry point")
    assert not cache.exists()


@pytest.mark.parametrize("missing", ["threads", "thread_time"])
def test_the_kernels_need_no_second_thread(missing, monkeypatch):
    def trained():
        X, y = nn.datasets.moons(4096)
        model = nn.MLP(2, [32, 32, 1], activation="tanh", output="sigmoid", seed=0)
        assert nn.fit(model, X, y, epochs=3, batch_size=512, seed=0, progress=False).compiled
        return nn.predict(model, X)

    def refuse(thread):
        refused.append(thread)
        raise RuntimeError("can't start new thread")

    expected, refused = trained(), []
    monkeypatch.setattr(threading.Thread, "start", refuse)
    if missing == "thread_time":
        monkeypatch.delattr(time, "thread_time")
    np.testing.assert_array_equal(trained(), expected)
    assert bool(refused) == (second_thread.cores() > 1)
