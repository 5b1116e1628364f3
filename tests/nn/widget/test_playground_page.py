"""The playground in Chromium, inside a real JupyterLab. All the tests share one notebook and its kernel."""

import ast
import math
import re

import pytest

import nn
from tests import browser
from tests.views.pictures import AWKWARD_LABELS

# Run code in the notebook's second cell, and return what it printed.
RUN = """async (code) => {
    const notebook = jupyterapp.shell.currentWidget.content, { model } = notebook.widgets[1];
    model.sharedModel.setSource(code);
    notebook.activeCellIndex = 1;
    await jupyterapp.commands.execute("notebook:run-cell");
    return model.outputs.toJSON().map((output) => output.text ?? output.evalue).join("");
}"""

# The mean colour of a canvas's painted pixels, in a box given as shares of its size.
COLOUR = """(canvas, [x, y, width, height]) => {
    const box = [x * canvas.width, y * canvas.height, width * canvas.width, height * canvas.height];
    const { data } = canvas.getContext("2d").getImageData(...box), total = [0, 0, 0, 0];
    data.forEach((byte, i) => (total[i % 4] += i % 4 === 3 ? byte : byte * data[i | 3]));
    return total.slice(0, 3).map((part) => part / total[3]);
}"""


class Notebook:
    def __init__(self, lab, page):
        from playwright.sync_api import expect

        self.lab, self.page = lab, page
        self.expect = lambda found: expect(self[found] if isinstance(found, str) else found)
        expect.set_options(timeout=60_000)

    def __getitem__(self, name):
        return self.page.locator(f".buthow-playground [data-is={name}]")

    def show(self, arguments=""):
        """Make the first cell show a new playground, called `demo`."""
        self.page.evaluate(
            """(code) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.widgets[0].model.sharedModel.setSource(code);
                notebook.activeCellIndex = 0;
            }""",
            f"import nn, pandas as pd\ndemo = nn.playground({arguments})\ndemo",
        )
        self.lab.command(self.page, "notebook:run-cell")
        self.expect("epoch").to_have_text("0")

    def run(self, code):
        return self.page.evaluate(RUN, code)

    def value(self, expression):
        return ast.literal_eval(self.run(f"print(repr({expression}))"))

    def button(self, name):
        return self.page.locator(".buthow-playground").get_by_role("button", name=name, exact=True)

    def field(self, name):
        return self.page.locator(f".buthow-playground [name={name}]")

    def epoch(self):
        return int(self["epoch"].inner_text().replace(",", ""))

    def wait_for_epoch(self, least):
        self.page.wait_for_function(
            "least => document.querySelector('[data-is=epoch]').textContent.replaceAll(',', '') >= least",
            arg=least,
        )

    def step(self):
        """Step, which also waits for every request before it."""
        self["step"].click()
        self.expect("epoch").not_to_have_text("0")

    def colour(self, name, box):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return self[name].evaluate(COLOUR, box)

    def click_point(self, x, y):
        size = self["points"].bounding_box()["width"]
        self["points"].click(position={"x": x * size, "y": y * size})


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with (
        browser.chromium() as chromium,
        browser.jupyterlab(tmp_path_factory.mktemp("lab")) as lab,
        browser.tab(chromium, viewport={"width": 1400, "height": 1900}, color_scheme="null") as tab,
    ):
        lab.open(tab.page, "playground.ipynb", ["", ""])
        yield Notebook(lab, tab.page), tab


@pytest.fixture
def book(opened):
    notebook, tab = opened
    yield notebook
    errors, tab.errors[:] = tab.errors[:], []
    assert errors == []
    assert tab.requests == []


# XOR's picture runs from −0.3 to 1.3, so its points are this far in from the sides.
NEAR, FAR = 0.3 / 1.6, 1.3 / 1.6


def test_play_pause_step_and_reset(book):
    book.show()
    start = book["loss-0"].inner_text()
    book.button("Play").click()
    book.wait_for_epoch(30)
    book.button("Pause").click()
    book.expect("verb").to_have_text("Play")
    epoch = book.epoch()
    book.page.wait_for_timeout(300)
    assert book.value("demo.epoch") == book.epoch() == epoch
    shown = [float(book[f"loss-{k}"].inner_text().replace("−", "-")) for k in range(2)]
    assert shown == pytest.approx(book.value("demo.losses"), rel=0.01)
    assert shown[0] < float(start) / 2

    book["step"].click()
    book.expect("epoch").to_have_text(f"{epoch + 1:,}")
    book.button("Reset").click()
    book.expect("epoch").to_have_text("0")
    assert book["loss-0"].inner_text() == start


def test_other_cells_run_while_it_plays(book):
    book.show()
    book["play"].click()
    book.wait_for_epoch(3)
    first = book.value("demo.epoch")
    book.wait_for_epoch(first + 10)
    assert book.value("demo.epoch") >= first + 10
    assert book["verb"].inner_text() == "Pause"
    book.run("demo.pause(); demo.set(lr=0.007)")
    book.expect("verb").to_have_text("Play")
    book.expect(book.field("lr")).to_have_value("0.007")
    book.run("demo.set(noise=0.8, test=0.333)")
    book.expect("noise").to_have_text("0.8")
    assert (book.field("noise").input_value(), book["test"].inner_text()) == ("0.8", "33.3%")


def test_layers_units_and_inputs_come_and_go(book):
    book.show("hidden=[2]")
    for name in ["Add a layer", "Add a unit to layer 2", "Add a unit to layer 2", "x₁·x₂", "x₂", "x₁²"]:
        book.button(name).click()
    book.button("Remove a unit from layer 1").click()
    book.expect(book.button("Remove a unit from layer 1")).to_be_disabled()
    assert book.value("[layer.weights.shape for layer in demo.model.layers]") == [(1, 3), (4, 1), (1, 4)]
    assert book["units"].locator(".unit").count() == 7 + 1 + 4 + 1
    assert book["units"].locator("[aria-pressed=true]").all_inner_texts() == ["x₁", "x₁²", "x₁·x₂"]
    book.button("Remove a layer").dblclick()
    book.expect("depth").to_have_text("0 hidden layers")
    assert book.button("Remove a layer").is_disabled()


def test_every_control_reaches_the_kernel(book):
    book.show()
    chosen = {"activation": "relu", "optimizer": "Momentum", "lr": "0.1", "batch_size": "all"}
    for name, label in (chosen | {"l1": "0.001", "l2": "0.01", "speed": "3×"}).items():
        book.field(name).select_option(label=label)
    book.field("noise").fill("0.2")
    book.field("test").fill("0.5")
    for name in ["hills", "New weights", "New sample"]:
        book.button(name).click()
    book.step()
    assert book.value("demo.settings") == {
        **{"data": "hills", "noise": 0.2, "test": 0.5, "data_seed": 1, "features": ("x1", "x2")},
        **{"scale": False, "hidden": (8, 6), "activation": "relu", "seed": 1, "optimizer": "momentum"},
        **{"lr": 0.1, "batch_size": None, "l1": 0.001, "l2": 0.01, "speed": 3},
    }


def test_a_weight_and_a_bias_are_edited(book):
    book.show("'xor', hidden=[]")
    book.button("output").click()
    for key in ["2", "Tab", "0", "Enter"]:
        book.page.keyboard.press(key)
    book.expect("editor").to_be_hidden()
    book.button("output").click()
    for key in ["7", "Tab", "8", "Escape"]:
        book.page.keyboard.press(key)
    book.expect("editor").to_be_hidden()
    # This edit comes last, so the loss below shows that the kernel has had every request before it.
    a, b = (book.button(name).bounding_box() for name in ("x₂", "output"))
    book.page.mouse.click((a["x"] + a["width"] + b["x"]) / 2, (a["y"] + a["height"] + b["y"]) / 2)
    assert book["editor"].locator("b").inner_text() == "x₂ → output"
    book.page.keyboard.type("-4\n")
    book.expect("editor").to_be_hidden()
    # z is 2 in the bottom row and −2 in the top one, and each row has one point of each class.
    book.expect("loss-0").to_have_text(f"{math.log(1 + math.exp(2)) - 1:.3g}")
    assert book.value("[p.data for p in demo.model.parameters()]") == [0, -4, 2]
    (red, _, blue), (top_red, _, top_blue) = (book.colour("field", [0, y, 1, 0.2]) for y in (0.8, 0))
    assert blue > red and top_red > top_blue  # class 1 is blue, and class 0 orange


def test_edges_show_weights_or_gradients(book):
    book.show("'xor', hidden=[]")
    between = [0.3, 0, 0.4, 1]
    book.run("demo.model.layers[0].weights = [[3, 3]]; demo.train(0)")
    red, green, blue = book.colour("edges", between)
    assert blue > green > red  # positive weights
    book.run("demo.model.layers[0].weights = [[-3, -3]]; demo.train(0)")
    red, green, blue = book.colour("edges", between)
    assert red > green > blue  # negative weights
    book.button("gradient").click()
    red, green, blue = book.colour("edges", between)
    assert green > blue > red  # negative gradients: the outputs are too low


def test_a_click_on_a_point_opens_its_stepper(book):
    book.show("'xor', hidden=[2]")
    book["play"].click()
    book.wait_for_epoch(3)
    book.click_point(FAR, FAR)  # x₁ = 1, x₂ = 0
    book.expect("heading").to_contain_text("Row 2 (training), class 1")
    book.expect("verb").to_have_text("Play")
    stepper = book["content"].locator("iframe").content_frame
    stepper.locator("#last").click()
    loss = stepper.locator("#order .row").first.locator("span").all_text_contents()
    assert float(loss[2].replace("−", "-")) == pytest.approx(
        -math.log(book.value("demo.model([1, 0]).data")), rel=1e-3
    )
    book.run("demo.model.layers[0].biases = [1, 1]; demo.train(0)")
    book.expect("old").to_contain_text("Out of date")
    book.button("Refresh").click()
    book.expect("old").to_be_empty()
    book.button("Close").click()
    assert book["content"].locator("iframe").count() == 0


def test_the_python_on_the_page_gives_the_same_weights(book):
    book.show("'moons'")
    book["play"].click()
    book.wait_for_epoch(3)
    book.field("optimizer").select_option(label="SGD")
    book.wait_for_epoch(book.epoch() + 10)
    book.button("Show Python").click()
    made = {}
    exec(book["content"].locator("pre").inner_text(), made)
    assert isinstance(made["optimizer"], nn.SGD)
    expected = book.value("[p.data for p in demo.model.parameters()]")
    assert [p.data for p in made["model"].parameters()] == pytest.approx(expected, abs=1e-9)
    book.expect("old").to_be_empty()
    book.button("circles").click()
    book.expect("old").to_contain_text("Out of date")


def test_divergence_is_explained_and_cured_with_a_click(book):
    book.show("'plane', activation='linear', optimizer='sgd', lr=10")
    book["play"].click()
    book.expect("notice").to_contain_text("At a learning rate of 10")
    assert book["verb"].inner_text() == "Play"
    assert not re.search("NaN|Infinity", book.page.inner_text(".buthow-playground"))
    book["remedy"].click()
    book.expect("notice").to_be_hidden()
    book.step()
    assert book.field("lr").input_value() == "0.03" and book["notice"].is_hidden()


def test_a_notice_stays_through_a_pause_and_moves_nothing(book):
    book.show("lr=10")
    place = book["wiring"].bounding_box()
    book["play"].click()
    book.wait_for_epoch(20)
    book["play"].click()
    book.expect("verb").to_have_text("Play")
    assert "rate of 10" in book["text"].inner_text() and book["remedy"].is_visible()
    assert book["wiring"].bounding_box() == place
    book.button("Dismiss").click()
    book.expect("notice").to_be_hidden()


def test_many_columns_and_layers_stay_readable_in_a_small_window(book):
    size = book.page.viewport_size
    book.page.set_viewport_size({"width": 1024, "height": 1900})
    try:
        table = "pd.DataFrame([range(30), range(1, 31)]).add_prefix('column ')"
        book.show(f"{table}, [0, 1], hidden=[3] * 6")
        names = (
            book["units"]
            .locator(".unit span")
            .evaluate_all("all => all.map((x) => x.scrollWidth - x.clientWidth)")
        )
        assert names == [0] * 30
        first, second = (book.button(f"Add a unit to layer {k}").bounding_box() for k in (1, 2))
        assert first["width"] >= 22 and first["x"] + first["width"] <= second["x"]
    finally:
        book.page.set_viewport_size(size)


def test_awkward_labels_stay_text(book):
    names, classes = AWKWARD_LABELS, sorted(AWKWARD_LABELS[-9:])
    rows = f"[[(i * (j + 2)) % 23 for j in range({len(names)})] for i in range(18)]"
    book.show(f"pd.DataFrame({rows}, columns={names!r}), {classes!r} * 2")
    assert book["units"].locator(".unit span").all_text_contents() == [*names, *classes]
    assert book["legend"].locator("span").all_text_contents() == [*classes, "wrong"]
    assert book["axes"].locator("select").first.locator("option").all_text_contents() == names
    book.button(names[-1]).first.hover()
    book.expect("tip").to_contain_text(names[-1])
    book.button("unit 1 of layer 1").click()
    assert book["editor"].locator("label").all_text_contents()[1:] == [f"from {name}" for name in names]
    book["python"].click()
    book.expect("content").to_contain_text(repr(names))
    assert book.page.locator(".buthow-playground :is(img, script, w)").count() == 0


def test_it_follows_the_theme(book):
    book.show("'xor', hidden=[]")
    book.run("demo.model.layers[0].weights = [[0, 0]]; demo.model.layers[0].biases = [0]; demo.train(0)")
    assert min(book.colour("field", [0, 0, 1, 1])) > 250
    book.lab.command(book.page, "apputils:change-theme", theme="JupyterLab Dark")
    book.expect(book.page.locator(".buthow-playground")).to_have_css("background-color", "rgb(20, 24, 31)")
    book.expect(book.page.locator("#jupyterlab-splash")).to_have_count(0)
    assert book.colour("field", [0, 0, 1, 1]) == pytest.approx([20, 24, 31], abs=2)
    book.click_point(NEAR, NEAR)
    stepper = book["content"].locator("iframe").content_frame
    book.expect(stepper.locator("body")).to_have_css("background-color", "rgb(20, 24, 31)")
    book.lab.command(book.page, "apputils:change-theme", theme="JupyterLab Light")
    book.expect(book.page.locator(".buthow-playground")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_the_saved_picture_follows_the_run_after_a_reload(book):
    book.show("'xor'")
    book.lab.command(book.page, "docmanager:save")
    book.lab.visit(book.page, "playground.ipynb")
    book.step()
    picture = book.page.locator(".buthow-still img")
    book.expect(picture).to_have_attribute("alt", re.compile("at epoch 1\\."))
    assert picture.is_hidden()
    book.lab.command(book.page, "docmanager:save")
    saved = (book.lab.folder / "playground.ipynb").read_text(encoding="utf-8")
    assert set(re.findall(r"playground at epoch (\d+)", saved)) == {"1"}


def test_a_saved_notebook_shows_the_run_as_last_paused_and_a_restart_is_noticed(book):
    book.show()
    picture = book.page.locator(".buthow-still img")
    book["play"].click()
    book.wait_for_epoch(3)
    book["play"].click()
    book.expect("verb").to_have_text("Play")
    caption = re.compile(f"at epoch {book.epoch():,}\\.")
    book.expect(picture).to_have_attribute("alt", caption)
    assert picture.is_hidden()
    book.lab.command(book.page, "docmanager:save")
    book.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    book["play"].click()
    book.expect("notice").to_contain_text("Run this cell again")

    saved = (book.lab.folder / "playground.ipynb").read_text(encoding="utf-8")
    (book.lab.folder / "copy.ipynb").write_text(saved, encoding="utf-8")
    book.lab.visit(book.page, "copy.ipynb")
    book.expect(picture).to_be_visible()
    book.expect(picture).to_have_attribute("alt", caption)
    book.show()
    assert picture.is_hidden()
