"""Figures for lecture notes: names alone, type that can be read on a page, and TikZ."""

import re
from itertools import combinations
from xml.etree import ElementTree

import pytest

import nn
from autograd import Value, draw, total
from tests.learners.engines import engine
from tests.views.pictures import AWKWARD_LABELS, SVG, circles, marks, texts, tooltips, worked_loss
from tests.views.programs import run

PAGE = 16 / 2.54 * 72  # points
X = [1.0, 0.5, -2.0]
LOSSES = {
    "cross-entropy": lambda model: nn.binary_cross_entropy(model([Value(x) for x in X]), 1),
    "squared error": lambda model: nn.squared_error(model(X), 0.75),
    "by hand": lambda model: 0.5 * (model(X) - Value(1.0, "y")) ** 2,
    "batch": lambda model: sum(nn.squared_error(model([k, *X[1:]]), 1) for k in range(4)),
}


def lecture_loss(kind="cross-entropy", sizes=(4, 1)):
    loss = LOSSES[kind](nn.MLP(3, sizes, "sigmoid", "sigmoid", seed=1))
    loss.backward()
    return loss


@pytest.mark.parametrize("notation", [None, "hamilton"])
@pytest.mark.parametrize("kind", LOSSES)
@pytest.mark.parametrize(("numbers", "least"), [(False, 8), (True, 5)])
def test_a_3_4_1_network_can_be_read_at_a_width_of_16_cm(kind, notation, numbers, least):
    loss = lecture_loss(kind)
    picture = draw(loss, "units", numbers=numbers, notation=notation)
    svg = ElementTree.fromstring(picture.svg)
    smallest = min(float(text.get("font-size")) for text in svg.iter(SVG + "text"))
    assert smallest * PAGE / float(svg.get("viewBox").split()[2]) >= least
    assert sum(words.startswith("w") for words in texts(picture)) == 16


def outline(group):
    if (circle := group.find(SVG + "ellipse")) is not None:
        x, y, across, down = (float(circle.get(name)) for name in ("cx", "cy", "rx", "ry"))
        return x - across, y - down, x + across, y + down
    if (box := group.find(SVG + "path")) is not None:
        numbers = [float(number) for number in re.findall(r"[-\d.]+", box.get("d"))]
        return min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2])
    return None


@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize("sizes", [(1,), (2, 1), (4, 1), (4, 4, 1), (8, 1)])
def test_no_two_shapes_of_a_network_overlap(sizes, numbers):
    picture = draw(lecture_loss("squared error", sizes), "units", numbers=numbers)
    for a, b in combinations(filter(None, map(outline, marks(picture, "node"))), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@pytest.mark.parametrize("level", ["ops", "units", "layers"])
def test_names_alone_are_the_same_whatever_the_numbers(level):
    def picture(seed):
        model = nn.MLP(2, [2, 1], "relu", seed=seed)
        loss = nn.squared_error(model([Value(seed), Value(-0.5)]), Value(seed, "y"))
        if seed == 1:
            loss.backward()
            model.parameters()[0].data = 7.0
        return draw(loss, level, numbers=False)

    assert picture(1).svg == picture(2).svg
    assert not re.search(r"\d\.\d|value|grad", " ".join(texts(picture(1)) + tooltips(picture(1))))


def test_a_model_is_drawn_with_names_alone():
    picture = draw(nn.MLP(2, [1], output="tanh"), numbers=False)
    assert sorted(circles(picture)) == [["a"], ["x₁"], ["x₂"]]
    assert {"w₁₁", "w₂₁", "b₁"} <= set(texts(picture))
    assert "data-kind" not in picture.svg


def test_a_learners_graph_is_drawn_with_names_alone():
    x = engine()(3.0)
    y = x * x
    y.backward()
    assert texts(draw(y, numbers=False)) == ["x", "y = x · x"]


@pytest.fixture
def compiled(tmp_path):
    """Input pictures in a document with the manual's preamble, and return its text with no spaces."""

    def compiled(*pictures, options=""):
        body = ""
        for k, picture in enumerate(pictures):
            picture.save(tmp_path / f"figure{k}.tex")
            body += f"\\input{{figure{k}}}\n\n"
        preamble = rf"\documentclass[{options}]{{article}}\usepackage{{amsmath,amssymb,tikz}}"
        (tmp_path / "notes.tex").write_text(preamble + r"\begin{document}" + body + r"\end{document}")
        log = run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "notes.tex", folder=tmp_path)
        assert "Overfull" not in log
        assert "Warning" not in log
        return re.sub(r"\s", "", run("pdftotext", "-raw", "-enc", "UTF-8", "notes.pdf", "-", folder=tmp_path))

    return compiled


def test_each_level_compiles_and_fits_a_narrow_column(compiled):
    loss = worked_loss()
    loss.backward()
    pictures = [draw(loss, level) for level in ("ops", "units", "layers")]
    text = compiled(*pictures, draw(nn.MLP(2, [2, 1]), highlight="w11(1)"), options="twocolumn")
    assert text.count("0.632") == 3  # the worked network's loss
    assert "pathsfrom" in text


def test_a_picture_that_is_wider_than_tex_can_measure_compiles(compiled):
    picture = draw(nn.MLP(1, [1] * 80), "units")
    assert float(ElementTree.fromstring(picture.svg).get("viewBox").split()[2]) > 16384
    assert "layer80" in compiled(picture)


def test_labels_stay_text_in_tikz(compiled):
    labels = [*AWKWARD_LABELS, r"$\input{x}$", "5%#1", "a--b", "Zoë\x07"]
    text = compiled(draw(total([Value(1.0, label) for label in labels])))
    for label in filter(str.isascii, labels):
        assert label.replace(" ", "") in text
    assert "[U+91CD]" in text  # 重, which pdfLaTeX has no font for


def test_a_label_between_dollar_signs_is_mathematics_in_tikz(compiled, tmp_path):
    out = Value(1.0, r"$\frac{a}{b}$") * Value(2.0, r"$\mathbf{w}_y$") + Value(3.0, "b_y")
    compiled(draw(out))
    tex = (tmp_path / "figure0.tex").read_text("utf-8")
    assert (
        tex.count(r"\(\frac{a}{b}\)") == tex.count(r"\(\mathbf{w}_{y}\)") == 2
    )  # its box, and the product's
    assert r"\(b\)\_\(y\)" in tex
