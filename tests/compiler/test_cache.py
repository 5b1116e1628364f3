"""The kernels on disk: built once, by many at a time, and again when a row of the table changes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import autograd
from autograd.compiler.runtime import native

SCRIPT = "from autograd import jit; import sys; print(jit(lambda x: x.relu())(-1), 'numba' in sys.modules)"


def start(cache, folder=None):
    environment = {**os.environ, "BUTHOW_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", SCRIPT], env=environment, cwd=folder, **pipes)


def test_processes_mend_a_damaged_cache_at_once_and_later_ones_only_read_it(tmp_path):
    damaged = tmp_path / native.cache_file().name
    damaged.write_bytes(b"half a file" * 10)
    outputs = [process.communicate() for process in [start(tmp_path), start(tmp_path)]]
    assert [out for out, _ in outputs] == ["0.0 False\n"] * 2
    assert any("Building buthow's kernels" in said for _, said in outputs)
    assert list(tmp_path.iterdir()) == [damaged]
    assert start(tmp_path).communicate() == ("0.0 False\n", "")


def test_a_changed_row_is_built_anew_and_nothing_is_written_beside_the_source(tmp_path):
    native.kernels()
    cache, source = tmp_path / "cache", tmp_path / "source"
    cache.mkdir()
    shutil.copy(native.cache_file(), cache)
    shutil.copytree(Path(autograd.__file__).parent, source / "autograd")
    table = source / "autograd" / "ops.py"
    table.write_text(
        table.read_text("utf-8").replace("0.0 if z <= 0 else z, l", "7.0 if z <= 0 else z, l"), "utf-8"
    )
    before = sorted(source.rglob("*"))
    assert start(cache, source).communicate()[0] == "7.0 False\n"
    assert sorted(source.rglob("*")) == before


def test_a_cache_that_cannot_be_written_is_reported_and_not_fatal(tmp_path, capsys):
    (tmp_path / "file").touch()
    native._write(tmp_path / "file" / "kernels.bin", b"code")
    assert "BUTHOW_CACHE" in capsys.readouterr().err
