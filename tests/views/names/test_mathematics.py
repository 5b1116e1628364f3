"""Labels between dollar signs."""

import random
import re

import pytest

from autograd import Stepper, Value, draw, explain
from autograd.views.names.mathematics import Symbol, typeset


@pytest.mark.parametrize(
    ("label", "text", "latex"),
    [
        (r"$\hat{y}$", "ŷ", r"\hat{y}"),
        ("$ŷ$", "ŷ", r"\hat{y}"),
        ("$w_{12}^{(3)}$", "w₁₂⁽³⁾", "w_{12}^{(3)}"),
        (r"$\delta_{\text{out}}$", "δₒᵤₜ", r"\delta_{\text{out}}"),
        ("$θx$", "θx", r"\theta x"),
        (r"$\mathcal L$", "ℒ", r"\mathcal{L}"),
        ("$h_{t-1}$", "hₜ₋₁", "h_{t-1}"),
        ("$W_{hy}$", "W_hy", "W_{hy}"),
        ("$x^{q+1}$", "x^(q+1)", "x^{q+1}"),
        (r"$\frac{a+b}{2c}$", "(a+b)/(2c)", r"\frac{a+b}{2c}"),
        (r"$\sqrt{x}$", "√x", r"\sqrt{x}"),
    ],
)
def test_mathematics_is_written_in_unicode_and_in_latex(label, text, latex):
    assert (typeset(label), typeset(label).latex) == (text, latex)


@pytest.mark.parametrize(
    "label",
    [
        *(r"$\input{x}$", r"$\href{x}{y}$", r"$\text{\input{x}}$", "$5 and $6", "$a$ or $b$", "$ 5 $", "$$"),
        *("$", "${$", "$}$", "$}{$", "$x^$", "$_1$", "$x_1_2$", "$a%b$", "$a&b$", "$<b>$", "$a\\$", "${}$"),
        *("$^^5cinput$", "$a\nb$", r"\alpha", "x_1", "$\ue000$", f"${'{' * 5000}x{'}' * 5000}$"),
    ],
    ids=lambda label: ascii(label[:20]),
)
def test_anything_else_stays_text(label):
    assert typeset(label) == label and not isinstance(typeset(label), Symbol)


def test_what_is_written_is_balanced_and_reads_back_the_same():
    pieces = [*"xy1_^{}{}'-( ", r"\hat", r"\frac", r"\alpha", r"\text", r"\mathbf", r"\input", "\\", "%", "é"]
    generator = random.Random(0)
    labels = (f"${''.join(generator.choices(pieces, k=generator.randint(1, 7)))}$" for _ in range(5000))
    names = [name for name in map(typeset, labels) if isinstance(name, Symbol)]
    assert len(names) > 200
    for name in names:
        assert name.latex.count("{") == name.latex.count("}") and not re.search("input|%", name.latex)
        assert typeset(f"${name.latex}$") == name


def test_every_view_typesets_a_label():
    w, price = Value(2.0, label="$W_{hy}$"), Value(3.0, label="$5 and $6")
    out = w * price
    out.label = r"$\hat{y}$"
    assert "ŷ = W_hy · $5 and $6" in draw(out).svg
    assert '"ŷ"' in Stepper(out).html and r"\\hat" not in Stepper(out).html
    assert repr(explain(out, w)).startswith("∂ŷ/∂W_hy = 3")
    assert r"\dfrac{\partial \hat{y}}{\partial W_{hy}}" in explain(out, w)._repr_latex_()
    assert r"\text{exp}\!\left(W_{hy}\right)" in explain(w.exp() * 2, w)._repr_latex_()
    assert explain(out, price).formula().latex == "W_{hy}"


@pytest.mark.parametrize("name", ["ŷ", "yhat", "y_hat", r"$\hat{y}$"])
def test_a_typeset_name_can_be_typed(name):
    assert explain(Value(2.0, label=r"$\hat y$") * 3, name).total == 3


def test_a_script_letter_in_a_sentence_is_set_as_mathematics():
    latex = explain(Value(2.0, label=r"$\mathcal L$").step() * 3, "L")._repr_latex_()
    assert r"\mathcal{L}" in latex and "ℒ" not in latex
