import io
import os
import shlex
import subprocess
import sys

import pytest

from autograd.__main__ import main

NEURON = '"sigmoid(w*x + b)" w=0.5 x=2 b=-1'


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder, and return its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            main(shlex.split(line))
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (NEURON, "f = 0.5|∂f/∂w = 0.5|∂f/∂x = 0.125|∂f/∂b = 0.25"),
        ("-x^2 x=3", "f = -9|∂f/∂x = -6"),
        ("-h*2 h=3", "f = -6|∂f/∂h = -2"),
        ("--x^2 x = −3", "f = 9|∂f/∂x = -6"),
        ("'y = x z' x=2, z=1/4", "y = 0.5|∂y/∂x = 0.25|∂y/∂z = 2"),
        ("'g(x, y) = x*y' 'x=2 y=3'", "g = 6|∂g/∂x = 3|∂g/∂y = 2"),
        ("2f f=1", "out = 2|∂out/∂f = 2"),
        ("x₁ x1=2 z=1", "f = 2|∂f/∂x1 = 1|∂f/∂z = 0  (f is not computed from z)"),
        ("'z = 2x; E = z^2' x=3", "E = 36|∂E/∂x = 24"),
        ("'bce(a, 1)' a=0.5", "f = 0.6931471806|∂f/∂a = -2"),
        ("'w = 0.5; z = w*x; E = z^2' x=2", "E = 1|∂E/∂x = 1|∂E/∂w = 4"),
        ("2pi", "f = 6.283185307"),
    ],
)
def test_the_value_and_the_gradients_are_printed(run, line, printed):
    assert run(line) == (0, printed.replace("|", "\n") + "\n", "")


def test_the_graph_and_the_stepper_are_saved(run, tmp_path):
    status, out, _ = run(f"--svg neuron.svg {NEURON} --html")
    assert status == 0
    assert "f = σ(v2)" in (tmp_path / "neuron.svg").read_text(encoding="utf-8")
    assert "σ(v2)" in (tmp_path / "formula.html").read_text(encoding="utf-8")
    assert str(tmp_path / "neuron.svg") in out and str(tmp_path / "formula.html") in out


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("x^2 --svg x=3", "formula.svg"),
        ("x^2 --html x = 3", "formula.html"),
        ("x^2 --svg x=3.svg x=3", "x=3.svg"),
    ],
)
def test_a_value_after_an_option_is_not_its_file(run, tmp_path, line, file):
    status, out, _ = run(line)
    assert status == 0 and "∂f/∂x = 6" in out
    assert [path.name for path in tmp_path.iterdir()] == [file]


def test_a_gradient_is_explained(run):
    _, out, _ = run(f"{NEURON} --explain w")
    assert "∂f/∂v2 · ∂v2/∂v1 · ∂v1/∂w" in out
    assert out.endswith("∂f/∂w = f(1−f)·x\n")


def test_the_steps_are_taken_at_a_prompt(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("break w\ncontinue\n"))
    status, out, _ = run(f"{NEURON} --step")
    assert status == 0
    assert "∂f/∂w: 0 → 0.5, complete" in out


def test_a_nan_is_an_error_but_can_still_be_looked_at(run, tmp_path):
    status, out, error = run("'2 ln(x)' x=-1 --explain x --svg --html")
    assert status == 2 and "log(x=-1)" in error
    assert "∂f/∂x = NaN" in out
    assert {path.name for path in tmp_path.iterdir()} == {"formula.svg", "formula.html"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("'y = x +' x=1", "x +▶"),
        ("x + y x=1 y=2", "in quotes"),
        ("x=3 x^2", "comes first"),
        ("x x=", "such as x=2"),
        ("x x=1 x=2", "given twice"),
        ("x x=0,5", "x must be a number"),
        ("x x=1 --explain y", "No node is called 'y'"),
        ("x x=1 --svg x.txt", "saved as .svg"),
        ("x x=1 --html missing/page.html", "page.html"),
        ("x x=1 --draw", "--draw"),
        ("x" * 100_000, "at most 1,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_gets_one_line(run, line, cause):
    status, _, error = run(line)
    assert status == 2 and cause in error and error.count("\n") == 1


@pytest.mark.parametrize("line", ["", "-h", "--help"])
def test_the_help_has_an_example_and_the_functions(run, line):
    status, out, _ = run(line)
    assert status == 0 and NEURON in out and "softplus" in out


@pytest.mark.parametrize(("formula", "expected"), [("x^2", "f = 9\n∂f/∂x = 6\n"), ("1/2x", "1/2▶x")])
def test_it_writes_utf8_whatever_the_code_page(formula, expected):
    command = [sys.executable, "-m", "autograd", formula, "x=3"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert expected in done.stdout + done.stderr
