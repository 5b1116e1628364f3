"""On each kind of machine, pip is asked only for releases that have a wheel there."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from autograd.compiler.runtime import native

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
EVERYWHERE = {"graphviz", "numpy", "tqdm"}
BOTH = {"pygraphviz", "safetensors"}

# The system, the processor and Python; the newest Numba with a wheel there; what else has one.
MACHINES = [
    ("linux", "x86_64", "3.11", "0.68.1", BOTH),
    ("linux", "aarch64", "3.15", "0.68.1", BOTH),
    ("linux", "x86_64", "3.16", None, BOTH),
    ("darwin", "arm64", "3.14", "0.68.1", BOTH),
    ("darwin", "x86_64", "3.13", "0.62.1", BOTH),
    ("darwin", "x86_64", "3.14", None, BOTH),
    ("win32", "AMD64", "3.13", "0.68.1", BOTH),
    ("win32", "ARM64", "3.11", None, {"safetensors"}),
    ("win32", "ARM64", "3.12", "0.68.1", {"safetensors"}),
    ("win32", "ARM64", "3.14", "0.68.1", {"safetensors"}),
    ("win32", "ARM64", "3.15", None, {"safetensors"}),
    ("emscripten", "wasm32", "3.14", None, set()),
]


@pytest.mark.parametrize(("system", "processor", "python", "numba", "others"), MACHINES)
def test_a_machine_gets_what_has_wheels_there(system, processor, python, numba, others):
    machine = {"sys_platform": system, "platform_machine": processor, "python_version": python}
    wanted = [
        r for r in map(Requirement, PROJECT["dependencies"]) if not r.marker or r.marker.evaluate(machine)
    ]
    ipython = set() if system == "emscripten" else {"ipython"}
    assert {r.name for r in wanted} - {"numba"} == EVERYWHERE | ipython | others
    # pip takes the newest release that is allowed, and builds it from source if it has no wheel.
    releases = ["0.62.1", "0.63.0", "0.68.1", "0.69.0"]
    taken = [max(r.specifier.filter(releases)) for r in wanted if r.name == "numba"]
    assert taken == ([numba] if numba else [])


def test_the_advice_to_install_numba_has_the_same_cap():
    caps = re.findall(r"numba[^<;]*(<[\d.]+)", " ".join(PROJECT["dependencies"]))
    assert f'pip install "numba{max(caps)}"' in Path(native.__file__).read_text("utf-8")
