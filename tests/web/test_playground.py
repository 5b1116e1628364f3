"""The site's Playground tab: its links and lessons without a browser, and then the tab in Chromium."""

import re
import runpy
import tomllib

import numpy as np
import pytest

import nn
from nn.widget.settings import Settings
from tests import browser
from tests.web.site import IS_BUILT, NOT_BUILT, WEB, served

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)

GLUE = runpy.run_path(str(WEB / "glue/playground.py"))
read = GLUE["read"]
write = GLUE["write"]
EXAMPLES = tomllib.loads((WEB / "examples.toml").read_text("utf-8"))["examples"]
LESSONS = {example["title"]: example["playground"] for example in EXAMPLES if "playground" in example}


def test_a_link_holds_every_setting():
    features = ("x2", "x1^2", "x1*x2", "sin(3*x1)")
    settings = Settings(
        "three classes", 0.2, 0.5, 3, features, True, (), "relu", 4, "sgd", 1e-05, None, 0.1, 3.0, 10
    )
    assert all(given != usual for given, usual in zip(settings, Settings()))
    assert read(write(settings)) == (settings, [])
    assert write(Settings("spirals", hidden=(4, 2), lr=1.0)) == "spirals&hidden=4,2&lr=1"


@pytest.mark.parametrize(
    "bad", ["lr=fast", "lr=nan", "hidden=8,0", "hidden=2.5", "features=x3", "features=", "scale=2", "rate=1"]
)
def test_a_bad_setting_is_named_and_the_rest_are_taken(bad):
    settings, (reason,) = read(f"moons&noise=0.1&{bad}&seed=2")
    assert settings == Settings("moons", noise=0.1, seed=2)
    assert f"“{bad}”" in reason


def test_an_unknown_data_set_is_named_too():
    settings, (reason,) = read("spiral&lr=0.1")
    assert settings == Settings(lr=0.1)
    assert "'spirals'" in reason


@pytest.mark.parametrize("link", ["xor", "three classes&hidden=2", "hills&hidden=2", "plane&scale=yes"])
def test_show_python_ends_on_the_loss_of_one_example(link):
    answer = GLUE["answer"]
    answer({"do": "open", "from": 1, "text": link})
    variables = {}
    exec(answer({"do": "code", "from": 1, "text": link})["code"], variables)
    run = answer.__globals__["_controller"].run
    assert variables["E"].data == pytest.approx(run.example_loss(run.train_rows[0]).data)


def lesson(title, epochs, **changes):
    """Return a lesson after some training, and its notice's title."""
    settings, refused = read(LESSONS[title])
    assert (write(settings), refused) == (LESSONS[title], [])  # or the menu would lose its place
    demo = nn.playground(**settings._asdict() | changes)
    for _ in range(epochs):
        demo.train(1)
    notice = demo._controller.watch.notice
    return demo, notice.title if notice else ""


def test_xor_defeats_a_line_until_it_has_the_product():
    demo, notice = lesson("XOR with no hidden layer", 200)
    assert demo.losses[0] == pytest.approx(np.log(2), abs=1e-3)
    assert "No straight line" in notice
    demo, notice = lesson("XOR with no hidden layer", 200, features=["x1", "x2", "x1*x2"])
    assert (demo.accuracy[0], notice) == (1, "")


def test_a_hidden_layer_learns_xor():
    demo, notice = lesson("XOR with a hidden layer", 50)
    assert (demo.accuracy[0], notice) == (1, "")


def test_the_spirals_are_learnt_better_with_the_second_layer():
    two, notice = lesson("The spirals", 200)
    one, _ = lesson("The spirals", 200, hidden=[8])
    assert min(two.accuracy) > 0.95 and not notice
    assert one.losses[0] > 2 * two.losses[0]


def test_a_rate_too_high_makes_the_loss_jump_and_a_lower_one_learns():
    demo, notice = lesson("A rate too high", 100)
    assert "Steps are too long" in notice
    assert (np.diff(demo._controller.run.curve[:, 1]) > 0.1).sum() > 20
    assert lesson("A rate too high", 100, lr=0.03)[0].accuracy == (1, 1)


def test_the_gradient_vanishes_with_sigmoid_and_not_with_tanh():
    demo, notice = lesson("A vanishing gradient", 100)
    assert "The gradient vanishes" in notice
    assert demo.losses[0] == pytest.approx(np.log(2), abs=0.01)
    assert lesson("A vanishing gradient", 100, activation="tanh")[0].accuracy == (1, 1)


@pytest.fixture(scope="module")
def site():
    """One tab for all, because Python takes seconds to start. It begins on a formula."""
    if not IS_BUILT:
        browser.unavailable(NOT_BUILT)
    with served() as (address, asked), browser.chromium() as chromium, browser.tab(chromium) as tab:
        tab.page.set_default_timeout(120_000)
        tab.page.goto(address)
        tab.page.wait_for_selector("body[data-python=idle]")
        yield tab, address, asked.copy()


@pytest.fixture
def visit(site):
    tab, address, _ = site

    def visit(link):
        tab.page.goto(f"{address}#playground={link}")
        data = link.partition("&")[0]
        tab.page.wait_for_selector(f"#playground [aria-label={data}][aria-pressed=true]")
        expect(part(tab.page, "epoch")).to_have_text("0")
        return tab.page

    yield visit
    assert (tab.errors, tab.requests) == ([], [])


def part(page, name):
    return page.locator(f"[data-is={name}]")


def test_a_formula_fetches_nothing_of_the_playground(site):
    *_, asked = site
    assert "/dist/packages.zip" in asked
    assert not [path for path in asked if "playground" in path or "numpy" in path]


def test_a_link_opens_without_its_bad_setting_and_follows_the_controls(visit):
    page = visit("moons&hidden=3,2&lr=<b>fast")
    expect(page.locator("#refusal")).to_contain_text("“lr=<b>fast” was left out")
    expect(part(page, "depth")).to_have_text("2 hidden layers")
    page.select_option("[name=activation]", label="relu")
    page.get_by_label("Add a unit to layer 2").click()
    expect(page).to_have_url(re.compile("#playground=moons&hidden=3,3&activation=relu$"))


def test_a_lesson_says_what_to_try_and_its_notice_has_a_cure(visit):
    page = visit("blobs")
    page.select_option("#examples", "XOR with no hidden layer")
    expect(page.locator("#lesson")).to_contain_text("no straight line")
    expect(part(page, "depth")).to_have_text("0 hidden layers")
    part(page, "play").click()
    expect(part(page, "title")).to_contain_text("No straight line will do.")
    part(page, "remedy").click()
    expect(part(page, "right-0")).to_have_text("100% right")
    expect(page.locator("#lesson")).to_contain_text("no straight line")


def test_a_weight_can_be_edited_and_a_point_stepped_through(visit):
    page = visit("xor&hidden=&seed=1")
    page.get_by_label("output", exact=True).click()
    for field, number in zip(part(page, "editor").locator("input").all(), "200", strict=True):
        field.fill(number)
        field.press("Tab")
    expect(part(page, "loss-0")).to_have_text("1.13")  # the mean of −ln σ(2) and −ln σ(−2)
    part(page, "gradients").click()
    expect(part(page, "edge-key")).to_contain_text("0.19")  # (σ(2) − 1 + σ(2)) / 4

    side = part(page, "points").bounding_box()["width"]
    spare = 0.3 / 1.6 * side  # The picture runs from −0.3 to 1.3.
    part(page, "points").click(position={"x": spare, "y": side - spare})
    stepper = page.frame_locator("#playground iframe")
    stepper.locator("#next").click()
    expect(stepper.locator("#counter")).to_contain_text("Backward 1 of")


def test_the_run_outlasts_its_code_being_run_and_a_program_being_stopped(visit):
    page = visit("spirals")
    for _ in range(3):
        part(page, "step").click()
    expect(part(page, "epoch")).to_have_text("3")
    right = int(part(page, "right-1").inner_text().partition("%")[0])
    part(page, "python").click()
    page.wait_for_selector("#printed:has-text('test accuracy')")
    assert float(page.inner_text("#printed").split()[-1]) == pytest.approx(right / 100, abs=0.01)
    expect(page.locator("#error")).to_be_empty()
    expect(page.frame_locator("#view iframe").locator("#headline")).to_contain_text("Start at the root: E")

    page.locator(".cm-content").fill("while True: pass")
    page.click("#run")
    page.click("#stop")
    page.click("#to-playground")
    part(page, "step").click()
    expect(part(page, "epoch")).to_have_text("4")


def test_on_a_phone_play_and_the_picture_are_in_sight_together(visit):
    page = visit("quadrants")
    page.set_viewport_size({"width": 390, "height": 844})
    expect(part(page, "play")).to_be_in_viewport(ratio=1)
    expect(part(page, "points")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size({"width": 1280, "height": 800})
