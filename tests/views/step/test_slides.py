"""The stepper saved as slides, and read back."""

import re
import shutil
import subprocess

import pytest
from PIL import Image

import nn
from autograd import Stepper, Value
from autograd.views.record import Record
from autograd.views.step.slides.captions import Captions
from autograd.views.step.slides.timeline import Timeline
from tests.views.pictures import AWKWARD_LABELS, worked_loss

pytest.importorskip("typst")


@pytest.fixture
def slides(tmp_path):
    """Save a PDF, and return each page's text in the order that it was written."""
    if not shutil.which("pdftotext"):
        pytest.skip("Poppler's pdftotext is not installed")

    def read(steps, **options):
        path = steps.save(tmp_path / "slides.pdf", **options)
        text = subprocess.check_output(["pdftotext", "-raw", path, "-"], encoding="utf-8")
        return [" ".join(page.split()) for page in text.split("\f")[:-1]]

    return read


@pytest.mark.parametrize(("by", "count"), [("edge", 29), ("node", 17), ("layer", 9)])
def test_there_is_a_page_for_each_step(slides, by, count):
    pages = slides(Stepper(worked_loss()), by=by)
    assert len(pages) == count
    assert "−0.4688 × 0.525 = −0.2461" in " ".join(pages)  # δ_out × h, from the lectures' worked network
    assert "∂loss/∂x₁ = −0.1462" in pages[-1]


def test_a_slide_of_a_batch_draws_the_example_that_it_works_out(slides):
    neuron = nn.Neuron(1, "tanh", seed=0)
    inputs = ["0.111", "0.222", "0.333", "0.444"]
    loss = sum(nn.squared_error(neuron([float(x)]), 1) for x in inputs)
    pages = slides(Stepper(loss, "ops"))
    for x in inputs:
        (page,) = [page for page in pages if re.search(rf"upstream.* × {x} =", page)]
        assert [other for other in inputs if other in page] == [x]


def test_the_steppers_own_size_of_step_is_the_default(slides):
    assert len(slides(Stepper(worked_loss(), by="layer"))) == 9


def test_pages_are_16_by_9_and_hold_no_bitmap(tmp_path):
    pdf = Stepper(Value(2.0) * 3).save(tmp_path / "slides.PDF").read_bytes()
    assert set(re.findall(rb"/MediaBox ?\[([^\]]+)\]", pdf)) == {b"0 0 960 540"}
    assert not re.search(rb"/Subtype ?/Image", pdf)


def test_a_number_shows_from_the_step_that_finds_it(slides):
    x = Value(11.0)
    h = x * 7
    y = h * h
    pages = slides(Stepper(y))

    def showing(number):
        return [k for k, page in enumerate(pages) if re.search(rf"\b{number}\b", page)]

    assert showing(5929) == [2, 3, 4, 5, 6, 7]  # y
    assert showing(154) == [5, 6, 7]  # ∂y/∂h, after both of its edges
    assert showing(1078) == [6, 7]  # ∂y/∂x
    assert "∂y/∂h so far" in pages[4]


def test_a_blocked_edge_and_a_nan_are_told(slides):
    assert "blocked" in slides(Stepper(Value(-2.0).relu()))[-2]
    x = Value(0.0)
    assert "backward() would raise an error" in slides(Stepper(x.sqrt() * x.sqrt()))[-1]


def test_a_wide_layer_counts_the_edges_that_it_cannot_list(slides):
    pages = slides(Stepper(nn.MLP(10, [10, 1], "tanh")([0.5] * 10), by="layer"))
    assert "and 109 more" in pages[-2]  # Each of 10 units has an activation, 10 weights and a bias.


def test_labels_stay_text(slides):
    labels = [*AWKWARD_LABELS[:-2], '#panic("x")', "*b* _c_ @d", "// e"]
    text = " ".join(slides(Stepper(sum(Value(2.0, label) for label in labels), by="node")))
    assert [label for label in labels if label not in text] == []


def places(path, word):
    """Return, for each page, the boxes in which a word stands."""
    pages = subprocess.check_output(["pdftotext", "-bbox", path, "-"], encoding="utf-8").split("<page ")[1:]
    boxes = [re.findall(rf"<word ([^>]*)>{word}</word>", page) for page in pages]
    return [[tuple(map(float, re.findall(r"[\d.]+", box))) for box in page] for page in boxes]


@pytest.mark.parametrize("by", ["edge", "node", "layer"])
def test_a_small_networks_picture_stays_in_one_place(slides, tmp_path, by):
    slides(Stepper(worked_loss()), by=by)
    first, *others = places(tmp_path / "slides.pdf", "input")  # the title of its first column
    assert len(first) == 1
    assert all(page == first for page in others)


def test_the_first_and_last_slides_give_a_tall_picture_all_their_room(slides, tmp_path):
    model = nn.MLP(3, [4, 1], "sigmoid", "sigmoid")
    pages = slides(Stepper(nn.binary_cross_entropy(model([1.0, 2.0, 3.0]), 1)))
    for k in 0, -1:
        assert pages[k].count("w") == 16
        ((_, top, _, bottom),) = places(tmp_path / "slides.pdf", "input")[k]
        assert bottom - top >= 14 * 9 / 12  # A title is 14 pt where the smallest type is 12.


def test_a_close_up_crops_no_name(slides):
    node = Value(1.0, "start")
    for letter in "ABCDEFGH":
        node = node.tanh()
        node.label = f"quite{letter}long"
    pages = slides(Stepper(node))
    assert any("start" not in page for page in pages)
    pieces = {
        piece for page in pages for piece in re.findall(r"[a-z]*(?<=[a-z])[A-H][a-z]*|qu\w*|\w*ng\b", page)
    }
    assert pieces == {f"quite{letter}long" for letter in "ABCDEFGH"}


def test_a_gif_has_a_frame_for_each_step(tmp_path):
    with Image.open(Stepper(Value(2.0) * 3).save(tmp_path / "steps.gif")) as gif:
        assert (gif.format, gif.size, gif.n_frames, gif.info["loop"]) == ("GIF", (1280, 720), 5, 0)


@pytest.mark.parametrize("name", ["slides.pdf", "slides.gif"])
def test_too_many_slides_are_refused_and_the_old_file_is_kept(tmp_path, name):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=r'up to 200 slides.*by="layer"'):
        Stepper(nn.MLP(10, [20, 1])([1.0] * 10)).save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(("inputs", "is_cut"), [(3, False), (6, False), (40, True)])
def test_a_slide_writes_every_term_that_fits(inputs, is_cut):
    record = Record(nn.Neuron(inputs, "linear", seed=0)([1] * inputs))
    caption = Captions(record, Timeline(record, "edge")).caption(1)
    words = "".join(words for line in caption.lines for words, _ in line)
    assert ("…" in words) == is_cut
    assert words.count("×") >= min(inputs, 5)
