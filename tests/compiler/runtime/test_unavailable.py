"""Where the kernels cannot be had, `fit` and `predict` run on NumPy, and `jit` on the engine."""

import functools
import os
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import pytest

import nn
from autograd import CompileError, Value, jit
from autograd.compiler import EagerWarning, function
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

from tests.compiler.runtime.test_unavailable import check_all_still_runs
check_all_still_runs("llvmlite.*pip install")
"""


def check_all_still_runs(why):
    unit, X = nn.Neuron(1, "linear", weights=[3.0]), [[1.0], [-1.0]]
    with warnings.catch_warnings(action="error"):
        history = nn.fit(
            unit,
            X,
            [1, -1],
            nn.squared_error,
            optimizer=nn.SGD(unit.parameters(), 0.5),
            epochs=1,
            progress=False,
        )
        assert history.compiled and history.loss == [2]  # ½(3 − 1)², and then w = 3 − 0.5·2
        assert nn.predict(unit, X).tolist() == [2, -2]
        assert nn.accuracy(nn.Neuron(1, "sigmoid", weights=[3.0]), X, [1, 1]) == 0.5
    square = jit(lambda x: x * x)
    with pytest.warns(EagerWarning, match=why) as caught:
        assert [square(float(x)) for x in range(8)] == [0, 1, 4, 9, 16, 25, 36, 49]
        assert jit(lambda x: x**3).value_and_grad(2.0) == (8, 12)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(CompileError, match=why):
        square.program(3.0)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, in a process that has not yet asked for the kernels."""
    monkeypatch.setattr(native, "_entry_or_reason", functools.cache(native._entry_or_reason.__wrapped__))
    function._warn_once_of_the_engine.cache_clear()
    monkeypatch.setenv("BUTHOW_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_with_no_llvmlite_threads_or_processes(request):
    done = subprocess.run([sys.executable, "-c", BROWSER], cwd=request.config.rootpath, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_with_no_numba(cache, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "numba", None)
    check_all_still_runs("need Numba.*pip install")
    assert capsys.readouterr().err == ""


@pytest.mark.filterwarnings("ignore:jit runs functions on the engine")
def test_jit_on_the_engine_keeps_its_forms_and_its_refusals(cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    w = Value(3.0)
    assert repr(jit(lambda x: x.relu())(2)) == "2.0"
    assert repr(jit(lambda x: w * x, numbers=True)(2)) == "6.0"
    assert jit(lambda x: [x[1], x[0]])(np.array([1, 2])).tolist() == [2, 1]
    assert jit(lambda x: 1 / x)(0.0) == np.inf
    jit(lambda x: (w * x) ** 2)(2).backward()
    assert w.grad == 24  # 2wx²
    with pytest.raises(CompileError, match="branches"):
        jit(lambda x: x if x > w else -x)(1.0)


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
    check_all_still_runs(why)
    assert starts.read_text() == "once\n" and not cache.exists()


def test_a_python_that_cannot_be_started(cache, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    check_all_still_runs("could not be built")
    assert capsys.readouterr().err.count("Training will run on NumPy") == 1


def test_code_that_does_not_load_is_not_cached(cache, monkeypatch):
    from autograd.compiler.runtime import llvm  # BROWSER imports this file, and has no llvmlite.

    empty = llvm.target_machine().emit_object(llvm.binding.parse_assembly(""))
    monkeypatch.setattr(native, "_build", lambda: empty)
    check_all_still_runs("no entry point")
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
