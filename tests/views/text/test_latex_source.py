"""An explanation's `.latex` compiles with pdfLaTeX, and a label in it stays text."""

import shutil
import subprocess

import pytest

import nn
from autograd import Value, explain

LABELS = [r"\input{x}", "R&D 50% #1_a", "a<b>c ^~|", "naïve", "θ", "重み", r"$\mathbf{W}_{hy}$", "ŷ", "[x]"]


def explanations():
    for notation in None, "hamilton", {"z": "z_j^{[l]}"}:
        model = nn.MLP(3, [4, 1], activation="sigmoid", seed=0)
        loss = nn.squared_error(model([1, 0.5, -2]), 1)
        yield explain(loss, model.layers[0].parameters()[0], notation=notation)
        yield from (explain(loss, layer, notation=notation) for layer in model.layers)
    for label in LABELS:
        w = Value(-2.0, label=label)
        yield explain((w * w + w).sqrt() * w.relu() * 0, w)
    x = Value(0.0)
    yield explain((x * x).sqrt(), x)
    yield explain(x.sqrt().sigmoid(), x)


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdfLaTeX")
def test_every_kind_of_explanation_compiles(tmp_path):
    source = "\\bigskip\n".join(each.latex for each in explanations())
    (tmp_path / "working.tex").write_text(source, encoding="utf-8")
    (tmp_path / "notes.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb,graphicx}"
        r"\begin{document}\input{working}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "notes.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-800:]
    assert "Overfull \\hbox" not in run.stdout
    text = subprocess.check_output(["pdftotext", "notes.pdf", "-"], cwd=tmp_path).decode().replace(" ", "")
    assert all(words in text for words in ["\\input{x}", "R&D50%#1", "(direct)", "[U+91CD]"])


def test_only_a_name_is_typeset_in_a_sentence():
    dead = Value(-1.0, label=r"$\mathbf{a}$")
    shown = explain(dead.relu(), dead)._repr_latex_()
    assert r"\text{Zero, because out is a dead relu: its input, }{\mathbf{a}}" in shown
