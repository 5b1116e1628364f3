"""What a new process waits for: the import, the first build of the kernels, and a whole script."""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.options import digits
from benchmarks.timing import faster, medians, under

SCRIPTS = {"ours": "with_buthow", "scikit-learn": "with_sklearn", "PyTorch": "with_torch", "JAX": "with_jax"}

TIMED_IMPORT = """
import sys, time
before, start = set(sys.modules), time.perf_counter()
import autograd, nn
print(time.perf_counter() - start)
loaded = {name.partition(".")[0] for name in sys.modules.keys() - before}
assert loaded <= {"autograd", "nn", *sys.stdlib_module_names}, loaded
"""
FIRST_FIT = "import nn; nn.fit(nn.MLP(2, [4, 1]), *nn.datasets.xor(), progress=False)"


def python(*arguments, **variables):
    """Run a new interpreter, which may cache its bytecode as an installed package does."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **variables}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def importing():
    seconds = statistics.median(float(python("-c", TIMED_IMPORT).stdout) for _ in range(11))
    yield under("import autograd, nn", seconds, 0.05)


def first_build():
    def run():
        with tempfile.TemporaryDirectory() as empty:
            assert "Building" in python("-c", FIRST_FIT, BUTHOW_CACHE=empty).stderr

    yield under("The first fit on a machine, building the kernels", medians({"ours": run}, 1)["ours"], 15)


def whole_script():
    """Each runs for the fewest epochs, of those tried, that get it to 96%. JAX has its disk cache too."""
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "digits.npz")
        np.savez(data, **dict(zip(["X", "y", "held_X", "held_y"], digits())))
        cache = {"JAX_COMPILATION_CACHE_DIR": folder, "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
        runs = {}
        for name, script in SCRIPTS.items():
            for epochs in 5, 10, 20, 40:
                runs[name] = partial(
                    python, Path(__file__).parent / "scripts" / f"{script}.py", data, epochs, **cache
                )
                if float(runs[name]().stdout) >= 0.96:
                    break
            else:
                raise AssertionError(f"{script}.py does not reach 96%.")
        times = medians(runs)
    ours, peer = times.pop("ours"), min(times, key=times.get)
    yield faster("A whole script, from process start to 96% on digits", ours, peer, times[peer], 2)


def rows():
    yield from importing()
    yield from first_build()
    yield from whole_script()
