"""Each figure that docs/limits.md lists as refused is the true one: one more fails, and the error says it."""

import math
import re
import zipfile
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

import nn
from autograd import Stepper, Value, draw, explain, jit, total, worksheet
from autograd.__main__ import main
from autograd.classes.downloads import hand_ins_in
from autograd.classes.roster import read_roster
from autograd.compiler import tracing
from autograd.compiler.runtime import program
from nn.commands import homework as homework_command
from tests.manual.pages import ROOT

REFUSED = (ROOT / "docs/limits.md").read_text("utf-8").partition("## Refused")[2].partition("##")[0]
LIMITS = {what: int(n.replace(",", "")) for what, n in re.findall(r"^\| (.*) \| ([\d,]+) \|$", REFUSED, re.M)}


def chain(length):
    x = Value(1.0, label="x")
    return reduce(lambda node, _: node + 1, range(length), x), x


def product(length):
    xs = [Value(1.0, label=f"x{i}") for i in range(length + 1)]
    return math.prod(xs), xs[0]


def playground(rows, columns):
    return nn.playground(np.zeros((rows, columns)), np.arange(rows) % 2)


def roster(size):
    with open("roster.csv", "wb") as file:
        file.truncate(size)
    return read_roster("roster.csv")


def download(files, stated_size):
    with zipfile.ZipFile("download.zip", "w") as archive:
        for k in range(files):
            archive.writestr(str(k), "")
        archive.getinfo("0").file_size = stated_size
    return hand_ins_in(Path("download.zip"), Path())


ASK_FOR = {
    "Parameters of a model, built or loaded": lambda n: nn.MLP(n - 1, [1]),
    "Rows of a built-in data set": nn.datasets.moons,
    "Numbers from `example_gradients`": lambda n: nn.example_gradients(
        nn.MLP(1, [3333, 1]), np.zeros((n // 10_000 + 1, 1)), np.zeros(n // 10_000 + 1)
    ),
    "Inputs of an `and`, `or`, `nand` or `nor` gate": lambda n: nn.gate("nand", n),
    "Inputs of an `xor` or `xnor` gate": lambda n: nn.gate("xor", n),
    "Rows for `from_truth_table`": lambda n: nn.from_truth_table([0] * n),
    "Units that `approximate` may use": lambda n: nn.approximate(math.sin, 0, 100, within=1e-9),
    "Faces of `indicator`'s boxes": lambda n: nn.indicator([0] * (n // 2 + 1), [1] * (n // 2 + 1)),
    "Classes in a plot or the playground": lambda n: nn.plots.data(np.eye(n, 2), list(map(str, range(n)))),
    "Rows in the playground": lambda n: playground(n, 2),
    "Columns in the playground": lambda n: playground(10, n),
    "Hidden layers in the playground": lambda n: nn.playground(hidden=[2] * n),
    "Units of a layer in the playground": lambda n: nn.playground(hidden=[n]),
    "`max_nodes` of a picture": lambda n: draw(Value(1.0), max_nodes=n),
    "Columns of a picture of units, the inputs' included": lambda n: draw(nn.MLP(1, [1] * (n - 1)), "units"),
    "Steps in a saved stepper page": lambda n: Stepper(total([Value(1.0)] * n)).html,
    "Edges in a quiz": lambda n: Stepper(total([Value(1.0)] * n), quiz=True),
    "Slides in a PDF or a GIF": lambda n: Stepper(total([Value(1.0)] * (n - 4))).save("slides.pdf"),
    "Nodes of a worksheet": lambda n: worksheet(chain(n - 1)[0]),
    "Students for `buthow homework`": lambda n: homework_command._students(str(n)),
    "Bytes in a roster, a gradebook or a form's table": roster,
    "Files in a zip of students' work": lambda n: download(n, 0),
    "Bytes in that zip, once unpacked": lambda n: download(1, n),
    "Paths that `explain` lists": lambda n: explain(*chain(1), top=n),
    "Edges on the paths of a `.formula()`": lambda n: explain(*chain(n)).formula(),
    "Symbols in a `.formula()`": lambda n: explain(*product(n)).formula(),
}
AT_THE_SHELL = {
    "Characters in a formula at the shell": lambda n: "x" * n,
    "Depth of a formula at the shell": lambda n: "(" * n + "1" + ")" * n,
}
#: Reaching these takes gigabytes, so the test lowers them.
IN_THE_COMPILER = {
    "Nodes that the compiler traces, for one example": (tracing, "MAX_NODES"),
    "Numbers in a compiled program's memory": (program, "MAX_MEMORY"),
}


def stated(limit):
    return rf"(?<![\d,]){limit:,}(?!,?\d)"


def test_every_row_is_tried():
    assert set(LIMITS) == {*ASK_FOR, *AT_THE_SHELL, *IN_THE_COMPILER}


@pytest.mark.parametrize("what", ASK_FOR)
def test_one_more_is_refused(what, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=stated(LIMITS[what])):
        ASK_FOR[what](LIMITS[what] + 1)


@pytest.mark.parametrize("what", AT_THE_SHELL)
def test_one_more_is_refused_at_the_shell(what, capsys):
    with pytest.raises(SystemExit):
        main([AT_THE_SHELL[what](LIMITS[what] + 1)])
    assert re.search(stated(LIMITS[what]), capsys.readouterr().err)


@pytest.mark.parametrize("what", IN_THE_COMPILER)
def test_the_compiler_keeps_to_its_limits(what, monkeypatch):
    assert getattr(*IN_THE_COMPILER[what]) == LIMITS[what]
    monkeypatch.setattr(*IN_THE_COMPILER[what], 50)
    with pytest.raises(ValueError, match=stated(50)):
        jit(lambda xs: total(x.sin() for x in xs))(list(range(100)))
