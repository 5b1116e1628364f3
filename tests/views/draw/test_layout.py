"""Running Graphviz on machines where it is missing, broken or disturbed."""

import os
import sys
from pathlib import Path

import pytest

from autograd import Value, draw
from autograd.views.draw import layout


@pytest.fixture(autouse=True)
def no_dot_of_the_systems(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for dot is a shell script")
@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        ("echo No space left >&2; exit 1", RuntimeError, "Graphviz failed: No space left$"),
        ("exit 0", RuntimeError, "gave no picture"),
        ("while :; do :; done", TimeoutError, "max_nodes"),
    ],
)
def test_a_graphviz_that_fails_or_hangs_gives_advice(monkeypatch, tmp_path, script, error, message):
    (tmp_path / "dot").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "dot").chmod(0o755)
    monkeypatch.setattr(layout, "TIME_LIMIT", 0.3 if error is TimeoutError else 30)
    with pytest.raises(error, match=message):
        draw(Value(1.0)).save(tmp_path / "g.svg")


def test_with_no_glib_it_says_what_to_install(monkeypatch, tmp_path):
    (tmp_path / "pygraphviz.py").write_text(
        "raise ImportError('libglib-2.0.so.0: cannot open shared object')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(RuntimeError, match=r"libglib.*apt install graphviz"):
        draw(Value(1.0)).save(tmp_path / "g.svg")


def test_where_no_process_starts_dot_can_still_be_saved(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    with pytest.raises(RuntimeError, match="Graphviz, which cannot be started"):
        draw(Value(1.0)).save(tmp_path / "g.svg")
    assert draw(Value(1.0)).save(tmp_path / "g.dot").read_text("utf-8").startswith("digraph")


def test_what_is_on_the_path_does_not_spoil_a_picture(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome to the lab')")
    (tmp_path / "tempfile.py").write_text("raise SyntaxError('a namesake')")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path, Path("..")])
    assert layout.render("digraph { a }", "png").startswith(b"\x89PNG")
