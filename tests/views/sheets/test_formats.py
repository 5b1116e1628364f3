"""The saved pages: what they say, what they keep back, and that a user's text stays text."""

import html
import re

import pytest

import nn
from autograd import Value, total, worksheet
from tests.views.programs import run
from tests.views.sheets.examples import lecture

LABELS = ["<w><b>", "a|{b}", "R&D5%", "\\N", '#read("x")\\', "</script>", "$x", "[*q]", "\\input{x}", "a--b"]
STUDENT = "Zoë_<i>#1$\\"


@pytest.fixture(params=["html", "pdf", "tex"])
def read(request, tmp_path):
    """Return what a reader sees of a saved page, without its spaces."""

    def read(page):
        path = page.save(tmp_path / f"page.{request.param}")
        if request.param == "html":
            text = html.unescape(
                re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", "", path.read_text("utf-8"), flags=re.S)
            )
        else:
            if request.param == "tex":
                run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", path.name, folder=tmp_path)
            text = run("pdftotext", "-raw", "-enc", "UTF-8", "page.pdf", "-", folder=tmp_path)
        return re.sub(r"\s", "", text)

    return read


@pytest.mark.parametrize("level", ["units", "ops"])
def test_a_sheet_gives_the_leaves_and_only_its_key_the_answers(read, level):
    sheet = worksheet(lecture(), level, lr=0.1)
    questions, key = read(sheet), read(sheet.key)
    assert all(text in questions for text in ("=−0.25", "=0.75", "Backwardpass", "Update", "η=0.1", "∂E/∂w"))
    for digits in "0.525", "0.632", "0.468", "0.175":  # a₁₁, E, δ and ∂E/∂w₁₁
        assert digits in key and digits not in questions
    assert "0.249" not in questions  # a local derivative


def test_labels_and_names_stay_text(read):
    loss = total([Value(1.0, label=label) for label in LABELS])
    sheet = worksheet(loss, student=STUDENT, title="*A*&_B_", note="<hr>%")
    for text in read(sheet), read(sheet.key):
        assert all(text.count(label) >= 3 for label in LABELS)  # in the picture, the givens and the sum
        assert all(words in text for words in (STUDENT, "*A*&_B_", "<hr>%"))


def test_a_letter_that_no_font_has_does_not_stop_the_page(read):
    assert "Ada" in read(worksheet(Value(1.0, label="李\x07") * 2, student="李雷 Ada 🙂"))


def test_a_notebook_gets_a_page_that_needs_nothing_else():
    for page in (sheet := worksheet(lecture())), sheet.key:
        shown = page._repr_html_()
        assert "<svg" in shown and not re.search(r"<script|src=|href=|url\(|@import", shown)


def test_letter_paper(tmp_path):
    worksheet(lecture()).save(tmp_path / "page.pdf", paper="letter")
    assert "612 x 792" in run("pdfinfo", "page.pdf", folder=tmp_path)


def test_a_page_of_a_tex_key_does_not_end_in_a_heading(tmp_path):
    nn.homework([2, 2, 1], seed=1, lr=0.1).key.save(tmp_path / "page.tex", paper="letter")
    run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex", folder=tmp_path)
    first, second, _ = run("pdftotext", "-raw", "page.pdf", "-", folder=tmp_path).split("\f")
    assert "Update" not in first and second.startswith("3. Update")


def test_an_italic_j_is_not_libertinus_swash(tmp_path):
    nn.homework([2, 1], seed=1, notation="hamilton").save(tmp_path / "page.pdf")
    assert "NewCM10-Italic" in run("pdffonts", "page.pdf", folder=tmp_path)
