"""The kernels on disk: built once, by many at a time, and again when a row of the table changes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import autograd
from autograd.compiler.machine import KERNEL_OPS
from autograd.compiler.runtime import native

SCRIPT = "from autograd import jit; import sys; print(jit(lambda x: x.relu())(-1), 'numba' in sys.modules)"

NEW_ROWS = """
import scipy.special

def _cube(x):
    return x * x * x

cbrt = Op("cbrt", math.cbrt, lambda x, out: 1 / (3 * out * out))
gamma = Op("gamma", lambda x: scipy.special.gamma(x), lambda x, out: out * scipy.special.digamma(x))
cube = Op("cube", lambda x: _cube(x), lambda x, out: 3 * x * x)
cross = Op(
    "cross",
    lambda a, b, c, d: a * d - b * c,
    lambda a, b, c, d, out: d,
    lambda a, b, c, d, out: -c,
    lambda a, b, c, d, out: -b,
    lambda a, b, c, d, out: a,
)
product = VariadicOp("product", lambda *xs: math.prod(xs), lambda xs, out: [out / x for x in xs])

TABLE = """

USING_THEM = """
import pytest
import nn
from autograd import CompileError, jit, ops

assert jit(ops.cube).value_and_grad(2) == (8, 12)
assert jit(lambda x: ops.cross(*x)).value_and_grad([1, 2, 3, 4]) == (-2, [4, -3, -2, 1])
assert jit(lambda x: ops.product(*x)).value_and_grad([2, 3, 4]) == (24, [12, 8, 6])
for row in ops.cbrt, ops.gamma:
    with pytest.raises(CompileError, match=f"op {row.name} cannot be compiled"):
        jit(row)(8)

def fit(loss):
    unit = nn.Neuron(1, "linear", weights=[8.0])
    return nn.fit(unit, [1, 1], [0, 0], loss, epochs=1, progress=False)

assert fit(nn.squared_error).compiled and fit(lambda a, t: ops.cube(a)).compiled
with pytest.warns(UserWarning, match="op cbrt cannot be compiled"):
    assert fit(lambda a, t: ops.cbrt(a)).loss == [2]
"""


def start(cache, folder=None, script=SCRIPT):
    environment = {**os.environ, "BUTHOW_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", script], env=environment, cwd=folder, **pipes)


def test_processes_mend_a_damaged_cache_at_once_and_later_ones_only_read_it(tmp_path):
    damaged = tmp_path / native.cache_file().name
    damaged.write_bytes(b"half a file" * 10)
    outputs = [process.communicate() for process in [start(tmp_path), start(tmp_path)]]
    assert [out for out, _ in outputs] == ["0.0 False\n"] * 2
    assert any("Building buthow's kernels" in said for _, said in outputs)
    assert list(tmp_path.iterdir()) == [damaged]
    assert start(tmp_path).communicate() == ("0.0 False\n", "")


def test_a_changed_row_is_built_anew_and_added_rows_break_nothing(tmp_path):
    """One test for both, because each edited table costs a build."""
    native.kernels()
    cache, source = tmp_path / "cache", tmp_path / "source"
    cache.mkdir()
    shutil.copy(native.cache_file(), cache)
    shutil.copytree(Path(autograd.__file__).parent, source / "autograd")
    table = source / "autograd" / "ops.py"
    changed = table.read_text("utf-8").replace("0.0 if z <= 0 else z, l", "7.0 if z <= 0 else z, l")
    table.write_text(changed.replace("\nTABLE = ", NEW_ROWS), "utf-8")
    before = sorted(source.rglob("*"))
    out, said = start(cache, source, USING_THEM + SCRIPT).communicate()
    assert out == "7.0 False\n", said
    assert sorted(source.rglob("*")) == before  # Nothing is written beside the source.


def test_the_build_is_not_disturbed_by_what_else_is_installed(tmp_path):
    """buthow lies beside PyPI's old pathlib, as in site-packages, and Python prints as it starts."""
    site = tmp_path / "site"
    shutil.copytree(Path(autograd.__file__).parent, site / "autograd")
    (site / "pathlib.py").write_text("from collections import Sequence")
    (site / "sitecustomize.py").write_text("print('Welcome to the lab')")
    script = f"import sys, pathlib; sys.path[:0] = [{str(site)!r}, pathlib.Path('..')]\n{SCRIPT}"
    out, said = start(tmp_path / "cache", tmp_path, script).communicate()
    assert out == "0.0 False\n" and "Building" in said, said
    assert start(tmp_path / "cache", tmp_path, script).communicate() == ("0.0 False\n", "")


def test_the_kernels_call_pythons_maths_whatever_llvm_would_find():
    script = """
import ctypes
from llvmlite import binding
from autograd import jit, ops
from autograd.compiler.machine import KERNEL_OPS

wrong = ctypes.CFUNCTYPE(ctypes.c_double)(lambda: 42.0)
rows = [op for op in KERNEL_OPS if op.name in ops.TABLE]
for name in "pow", *(op.name for op in rows):
    binding.add_symbol(name, ctypes.cast(wrong, ctypes.c_void_p).value)
print(*(jit(lambda x: op(*x))([0.3, 0.7, 0.9][: len(op.partials)]) for op in rows))
"""
    native.kernels()
    out, said = start(native.cache_file().parent, script=script).communicate()
    expected = [
        op(*[0.3, 0.7, 0.9][: len(op.partials)]) for op in KERNEL_OPS if op.name in autograd.ops.TABLE
    ]
    assert [*map(float, out.split())] == pytest.approx(expected, rel=1e-14), said


def test_a_cache_that_cannot_be_written_is_reported_and_not_fatal(tmp_path, capsys):
    (tmp_path / "file").touch()
    native._write(tmp_path / "file" / "kernels.bin", b"code")
    assert "BUTHOW_CACHE" in capsys.readouterr().err
