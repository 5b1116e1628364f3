"""`python -m nn`."""

import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from nn.__main__ import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run it in an empty folder, and return its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def table(printed):
    rows = re.findall(r"^ +([01]) +([01]) \| +([01]) +\| (\S+)$", printed, re.M)
    return [(int(x1), int(x2), int(label), float(prediction)) for x1, x2, label, prediction in rows]


@pytest.mark.parametrize("seed", range(20))
def test_it_learns_xor_and_says_where_the_picture_is(seed, run, tmp_path):
    status, printed, _ = run("--seed", seed)
    assert status == 0
    assert [row[:2] for row in table(printed)] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    for x1, x2, label, prediction in table(printed):
        assert label == x1 ^ x2
        assert abs(prediction - label) < 0.1
    assert printed.endswith(f" {tmp_path.resolve() / 'xor.svg'}\n")
    words = " ".join(ElementTree.parse("xor.svg").getroot().itertext())
    assert all(word in words for word in ["x₁", "x₂", "tanh", "loss", "grad"])


def test_the_seed_decides_the_picture(run, tmp_path):
    for name, seed in [("a.svg", 1), ("b.svg", 1), ("c.svg", 2)]:
        run("--seed", seed, "--out", name)
    a, b, c = (path.read_bytes() for path in sorted(tmp_path.iterdir()))
    assert a == b != c


@pytest.mark.parametrize(
    ("name", "start"), [("g.png", b"\x89PNG"), ("g.pdf", b"%PDF"), ("g.dot", b"digraph")]
)
def test_out_chooses_the_file_and_its_format(name, start, run, tmp_path):
    assert run("--out", name)[0] == 0
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--seed", "one"], "invalid int value: 'one'"),
        (["--out", "graph.txt"], ".svg"),
        (["--out", "missing/graph.svg"], "missing"),
        (["--out", "."], "Could not write"),
    ],
)
def test_a_bad_option_is_named(arguments, cause, run, tmp_path):
    status, _, errors = run(*arguments)
    assert status != 0 and cause in errors
    assert list(tmp_path.iterdir()) == []


def test_help_lists_the_options():
    printed = subprocess.check_output([sys.executable, "-m", "nn", "--help"], text=True)
    assert printed.startswith("usage: python -m nn [-h] [--seed SEED] [--out OUT]")


def test_it_writes_utf8_whatever_the_code_page(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "nn", "--out", "∂.dot"]
    printed = subprocess.check_output(command, env=environment, cwd=tmp_path, encoding="utf-8")
    assert len(table(printed)) == 4 and printed.endswith("∂.dot\n")
