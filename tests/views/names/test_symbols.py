"""`notation=`: the lectures' symbols and a teacher's own, in every view."""

import io
from xml.etree import ElementTree

import pytest

import nn
from autograd import Stepper, Value, debug, draw, explain, worksheet


def names(sizes, notation, output="linear", loss=nn.squared_error):
    model = nn.MLP(sizes[0], sizes[1:], "sigmoid", output, seed=0)
    root = loss(model([Value(1.0) for _ in range(sizes[0])]), [1] + [0] * (sizes[-1] - 1))
    return model, Stepper(root, notation=notation).names


def test_hamiltons_symbols():
    model, found = names([2, 2, 1], "hamilton")
    assert set(found.values()) == {
        *("x₁", "x₂", "w₁₁", "w₁₂", "w₂₁", "w₂₂", "b₁", "b₂", "z₁", "z₂", "h₁", "h₂"),
        *("wₒᵤₜ,₁", "wₒᵤₜ,₂", "bₒᵤₜ", "ŷ", "J"),
    }
    assert found[model.layers[0].neurons[0].w[1]] == "w₁₂"  # Row first, as in W.


def test_lis_symbols():
    model, found = names([2, 2, 1], "li", "sigmoid", nn.binary_cross_entropy)
    assert {"a₁₁", "a₁₂", "z", "a", "E", "w₂₁⁽²⁾"} < set(found.values())
    assert found[model.layers[0].neurons[0].w[1]] == "w₂₁⁽¹⁾"  # From input 2 to unit 1.


def test_a_logit_is_not_called_the_prediction():
    _, found = names([2, 2, 2], "hamilton", loss=nn.cross_entropy)
    assert "zₒᵤₜ,₂" in found.values() and "ŷ₂" not in found.values()


@pytest.mark.parametrize("notation", ["hamilton", "li", {"a": "h", "w": "θ", "z": "u_j", "b_out": "c"}])
@pytest.mark.parametrize("sizes", [[1, 1], [2, 3], [12, 12, 2], [2, 2, 2, 1], [1, *[2] * 12]])
def test_indices_are_added_until_no_two_parts_share_a_name(notation, sizes):
    assert not [name for name in names(sizes, notation)[1].values() if "#" in name]


def test_a_teachers_own():
    own = {"loss": r"$\mathcal{L}$", "w": r"\theta_{ji}^{(l)}", "a": "a_{hid,j}", "a_out": "o"}
    _, found = names([2, 2, 1], own, "sigmoid")
    assert {"ℒ", "θ₁₂⁽²⁾", "a_hid,2", "o", "z₁₂"} < set(found.values())


def test_every_view_takes_it_and_only_a_label_comes_first(monkeypatch, capsys):
    model = nn.MLP(2, [2, 1], "sigmoid", seed=0)
    model.layers[1].neurons[0].b.label = "$c_0$"
    prediction = model([1, 2])
    loss = nn.squared_error(prediction, 1)
    for picture in draw(loss, "units", notation="hamilton"), draw(model, notation="hamilton"):
        assert all(name in picture.source for name in ("ŷ", "h₂", "wₒᵤₜ,₂", "c₀"))
    assert '"h₂"' in Stepper(loss, notation="hamilton").html
    assert repr(explain(loss, "w_out,1", notation="hamilton").formula()) == "∂J/∂wₒᵤₜ,₁ = (ŷ−y)·h₁"
    assert "u₂" in str(explain(loss, "w21(1)", notation={"x": "u"}).formula())
    assert explain(loss, "prediction", notation="hamilton").wrt is prediction
    monkeypatch.setattr("sys.stdin", io.StringIO("step\nquit\n"))
    debug(loss, notation="hamilton")
    assert "∂J/∂ŷ" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("notation", "message"),
    [
        ("bishop", '"hamilton", "li" or a dict'),
        ({"cost": "C"}, "keys are loss, x"),
        ({"loss": r"\input{x}"}, r"input is not among"),
        ({"a": 3}, "should be a symbol"),
    ],
)
def test_a_bad_notation_is_refused(notation, message):
    for subject in Value(1.0) * 2, nn.MLP(2, [1]):
        with pytest.raises(ValueError, match=message):
            draw(subject, notation=notation)


def test_homework_keeps_its_numbers_in_any_notation():
    li, hamilton = (nn.homework([2, 2, 1], seed=3, lr=0.1, notation=n) for n in (None, "hamilton"))
    assert list(hamilton.answers.values()) == list(li.answers.values())
    assert list(hamilton.answers)[:8] == ["z₁", "h₁", "z₂", "h₂", "ŷ", "J", "δₒᵤₜ", "δ₁"]
    typed = {"yhat": "z", "delta_out": "δ", "dJ/dw_out,2": "∂E/∂w₂₁⁽²⁾", "dJ/dw12": "∂E/∂w₂₁⁽¹⁾"}
    marks = hamilton.mark({name: li.answers[same] for name, same in typed.items()})
    assert [mark.verdict for mark in marks.blanks.values()].count("right") == 4


def test_a_sheet_typesets_labels(tmp_path):
    loss = Value(2.0, label=r"$\bar{x}_{t-1}$") * Value(3.0, label=r"$\Theta$")
    sheet = worksheet(loss, notation={"loss": r"\mathcal{L}"})
    tex = sheet.save(tmp_path / "sheet.tex").read_text("utf-8").partition(r"\begin{document}")[2]
    assert all(part in tex for part in (r"\bar{x}", "_{t-1}", r"\Theta", r"\mathcal{L}"))
    assert r"\letter" not in tex and "<sub>t−1</sub>" in sheet._repr_html_()


def test_a_layers_number_in_square_brackets_is_raised(tmp_path):
    notation = {"z": "z_j^{[l]}", "w": "w_{ji}^{[l]}"}
    E = nn.squared_error(nn.MLP(1, [1, 1], seed=0)([1]), 1)
    shown = "".join(
        ElementTree.fromstring(draw(E, "ops", notation=notation).svg).find(".//{*}tspan").itertext()
    )
    assert shown in ("[1]", "[2]")
    sheet = worksheet(E, notation=notation)
    assert "<sup>[1]</sup>" in sheet._repr_html_()
    assert "^[" not in sheet.save(tmp_path / "sheet.tex").read_text(encoding="utf-8")
    assert "∂loss/∂(w₁₁^[1])" in sheet.answers  # as in 0.2.0
