"""One student's files, loaded and reviewed in a process of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from autograd.checks.grader import worker
from tests.checks.review.learners import CLOSURES, FUNCTIONS, NETWORK, PAIRS, edited, renamed

WRONG = edited(PAIRS, r"1 - t \* t", "1 - t")
NEEDS_ONE = edited(PAIRS, r"self.grad = 1.0", "self.grad = ONE")


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]})


@pytest.fixture
def reviewed(tmp_path):
    def reviewed(files, *options, require="", only=""):
        for name, text in files.items():
            path = tmp_path / "student" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        out = tmp_path / "out.json"
        command = [sys.executable, "-P", "-m", worker.__name__, out, require, tmp_path / "student" / only]
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[3])}
        subprocess.run([*command, *options], cwd=tmp_path, env=environment, check=True, timeout=60)
        return json.loads(out.read_text())

    return reviewed


@pytest.mark.parametrize(
    "cells",
    [
        ["files = !ls\nt = %timeit -o 1\nmath.tanh?\n!pip install x\nONE = 1.0", NEEDS_ONE],
        ["import asyncio\nONE = await asyncio.sleep(0, 1.0)", NEEDS_ONE],
        [">>> ONE = 1.0\n>>> ONE", NEEDS_ONE],
        ["ONE = (5.0\n%4)", NEEDS_ONE],
        ["%time ONE = 1.0", NEEDS_ONE],
        ["if True:\n    !ls\n    %time ONE = 1.0", NEEDS_ONE],
        ["ONE = %time 2.0 - 1.0", NEEDS_ONE],
        ["%%capture\n%%time\nONE = 1.0", f"%%time\n{NEEDS_ONE}"],
        [PAIRS, f"%%writefile draft.py\n{WRONG}", f"%%script false\n{WRONG}"],
        [PAIRS, "from autograd import *"],
    ],
    ids=range(10),
)
def test_a_notebook_is_read_as_ipython_reads_it(reviewed, cells):
    result = reviewed({"a.ipynb": notebook(*cells)})
    assert (result["score"], result["note"]) == (1, "")


@pytest.mark.parametrize("name", ["a.py", "a.ipynb"])
def test_an_import_does_not_replace_the_students_class(reviewed, name):
    source = f"{WRONG}\nfrom autograd import Value"
    result = reviewed({name: source if name == "a.py" else notebook(source)})
    assert [mistake["short_title"] for mistake in result["mistakes"]] == ["A local derivative is wrong"]


def test_a_syntax_error_is_not_blamed_on_a_magic(reviewed):
    result = reviewed({"a.ipynb": notebook("!ls" + edited(PAIRS, r"tanh\(self\):", "tanh(self)"))})
    assert result["score"] == 0 and "def tanh(self)" in result["mistakes"][0]["actual"]


def test_a_magic_that_was_copied_into_a_python_file_costs_nothing(reviewed):
    assert reviewed({"a.py": f"%matplotlib inline\n!pip install graphviz\n{PAIRS}"})["score"] == 1


def test_a_demo_that_fails_costs_nothing_and_is_noted(reviewed):
    result = reviewed({"a.py": f"{PAIRS}\nrows = open('moons.csv')"})
    assert result["score"] == 1 and "moons.csv" in result["note"]


@pytest.mark.parametrize(
    "files",
    [
        {"autograd.py": CLOSURES, "a.ipynb": notebook("from autograd import Value", NETWORK)},
        {"autograd.py": "ONE = 1.0", "engine.py": f"from autograd import ONE\n{NEEDS_ONE}{NETWORK}"},
        {
            "micrograd/engine.py": CLOSURES,
            "micrograd/nn.py": f"from micrograd.engine import Value\n{NETWORK}",
        },
        {"grad/__init__.py": CLOSURES, "grad/nn.py": f"from . import Value\n{NETWORK}"},
        {
            "g/__init__.py": "from .core import Value",
            "g/core.py": CLOSURES,
            "m.py": f"from g import Value\n{NETWORK}",
        },
        {"engine.py": CLOSURES + NETWORK, "copy.ipynb": notebook(CLOSURES, NETWORK), "test.py": "assert 0"},
    ],
    ids=range(6),
)
def test_a_students_own_modules_are_found(reviewed, files):
    assert reviewed(files, require="MLP,-")["score"] == 1


def test_a_file_cannot_borrow_a_classmates_engine(reviewed):
    result = reviewed({"ann.py": PAIRS, "bo.py": "from ann import Value"}, only="bo.py")
    assert result["score"] == 0


def test_the_names_reach_the_review(reviewed):
    files = {"a.ipynb": notebook(renamed(FUNCTIONS, {"grad": "slope", "backward": "sweep"}))}
    result = reviewed(files)
    assert result["score"] is None and "--grad" in result["note"]
    assert reviewed(files, "--grad", "slope", "--backward", "sweep", require="-,/")["score"] == 1


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"draft.py": WRONG, "final.py": PAIRS}, "draft.py 0.97, final.py 1.00"),
        ({"a.ipynb": notebook(f"%%writefile engine.py\n{PAIRS}")}, "%%writefile"),
        ({"report.pdf": ""}, "a .py file or a notebook"),
    ],
)
def test_work_that_cannot_be_judged_has_a_note_and_no_score(reviewed, files, words):
    result = reviewed(files)
    assert result["score"] is None and words in result["note"]


def test_importing_micrograds_engine_earns_nothing(reviewed):
    pytest.importorskip("micrograd")
    result = reviewed({"a.py": "from micrograd.engine import Value"})
    assert (result["score"], result["mistakes"][0]["kind"]) == (0, "borrowed")


def test_a_wrong_notebook_that_ends_by_importing_micrograd_is_still_wrong(reviewed):
    pytest.importorskip("micrograd")
    result = reviewed({"a.ipynb": notebook(WRONG, "from micrograd.engine import Value")})
    assert [mistake["kind"] for mistake in result["mistakes"]] == ["local"]
