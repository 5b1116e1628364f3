"""The stepper's page in a real browser: as a saved file, and inside JupyterLab."""

import math
import re

import pytest

import nn
from autograd import Stepper, Value
from tests import browser
from tests.views.pictures import AWKWARD_LABELS, worked_loss, written_network


def diamond():
    x = Value(2.0)
    h = x * 3
    square = h * h
    y = square + h
    return Stepper(y)


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def counter(page):
    return page.locator("#counter").inner_text()


def arithmetic(page):
    return page.locator("#sum b").all_text_contents()


def order(page):
    """Return each row's name, value, gradient and state."""
    cells = "rows => rows.map(row => [...row.children].slice(1).map(cell => cell.textContent))"
    return page.locator("#order .row").evaluate_all(cells)


def card(page, heading):
    return page.locator("#stage .node", has=page.get_by_text(heading, exact=True))


def gradient(page, heading):
    return card(page, heading).locator('text[fill="var(--grad)"]').text_content()


def test_the_forward_pass_plays_first(page, show):
    show(diamond())
    assert [row[1] for row in order(page)] == ["", "", "", "2"]
    press(page, "ArrowRight", 2)
    assert counter(page) == "Forward 2 of 3"
    assert arithmetic(page) == ["h · h", "6 × 6", "36"]
    assert "36" in card(page, "square = h · h").text_content()
    assert "42" not in page.locator("#stage").text_content()


def test_a_step_shows_its_edge_its_arithmetic_and_what_still_waits(page, show):
    show(diamond())
    page.click("#to-backward")
    press(page, "ArrowRight", 3)
    assert counter(page) == "Backward 3 of 5"
    assert arithmetic(page) == ["1", "6", "6", "1 → 7"]
    assert "∂square/∂h (left use) = h" in page.inner_text("#sum")
    assert page.locator(".edge.lit title").all_text_contents() == ["∂square/∂h (left use) = 6.0"]
    assert page.inner_text("#why").startswith("h passes nothing on yet: 2 of its 3 uses")
    assert gradient(page, "h = x · 3") == "7+…"
    assert order(page) == [
        ["y", "42", "1", "done"],
        ["square", "36", "1", "passing on"],
        ["h", "6", "7", "waits for 1"],
        ["x", "2", "0", "waits for 1"],
    ]
    press(page, "ArrowRight")
    assert "All 3 uses of h have reported" in page.inner_text("#why")
    assert gradient(page, "h = x · 3") == "13"


def test_buttons_keys_and_the_slider_move_both_ways(page, show):
    show(diamond())
    start = page.inner_html("#order"), page.text_content("#stage")
    page.click("#last")
    assert (counter(page), gradient(page, "x")) == ("Done", "39")
    page.click("#back")
    press(page, "ArrowLeft")
    assert counter(page) == "Backward 4 of 5"
    page.locator("#slider").fill("1")
    press(page, "ArrowRight")  # once, though the slider has the focus
    page.click("#next")
    assert counter(page) == "Forward 3 of 3"
    press(page, "Home")
    press(page, "ArrowLeft")
    assert (page.inner_html("#order"), page.text_content("#stage")) == start


def test_play_runs_to_the_end_and_pauses(page, show):
    page.clock.install()
    show(diamond())
    page.click("#play")
    press(page, " ")
    paused = counter(page)
    page.clock.run_for(60_000)
    assert counter(page) == paused != "Start"
    press(page, " ")
    page.clock.run_for(60_000)
    assert (counter(page), page.inner_text("#play")) == ("Done", "Play")


def test_a_click_on_a_node_or_its_row_runs_to_it(page, show):
    show(diamond())
    card(page, "x").click()
    assert arithmetic(page) == ["13", "3", "39", "0 → 39"]
    page.locator("#order .row").nth(2).click()
    assert counter(page) == "Backward 4 of 5"


def test_zoom_pan_and_fit(page, show):
    show(diamond())
    node = card(page, "h = x · 3")
    start = node.bounding_box()
    page.click("#zoom-in")
    zoomed = node.bounding_box()
    assert zoomed["width"] == pytest.approx(1.3 * start["width"], rel=0.01)
    page.mouse.move(zoomed["x"] + 20, zoomed["y"] + 20)
    page.mouse.down()
    page.mouse.move(zoomed["x"] + 80, zoomed["y"] + 20, steps=3)
    page.mouse.up()
    assert node.bounding_box()["x"] == pytest.approx(zoomed["x"] + 60, abs=1)
    assert counter(page) == "Start"  # a drag is not a click
    page.click("#fit")
    assert node.bounding_box() == pytest.approx(start, abs=1)


def test_the_view_follows_the_step_in_a_large_picture(page, show):
    show(Stepper(written_network([3, 4, 4, 1])([1, 2, 3]), "ops"))
    stage = page.locator("#stage").bounding_box()
    for frame in ("1", "60", "150"):
        page.locator("#slider").fill(frame)
        box = page.locator(".node.to").bounding_box()
        assert stage["x"] <= box["x"] <= stage["x"] + stage["width"] - box["width"]
        assert stage["y"] <= box["y"] <= stage["y"] + stage["height"] - box["height"]


def test_the_theme_follows_the_system_and_the_button(page, show):
    def colours():
        return page.evaluate(
            "[getComputedStyle(document.body).backgroundColor,"
            " getComputedStyle(document.querySelector('#stage .node text')).fill]"
        )

    show(diamond())
    light = colours()
    page.emulate_media(color_scheme="dark")
    assert light == ["rgb(255, 255, 255)", "rgb(28, 36, 51)"]
    assert colours() == ["rgb(20, 24, 31)", "rgb(233, 237, 244)"]
    page.click("#theme")
    assert colours() == light


def test_the_page_opens_where_the_stepper_is(page, show):
    steps = Stepper(worked_loss(), "units")
    steps.run(until="w11(2)")
    show(steps)
    assert arithmetic(page) == ["−0.4688", "0.525", "−0.2461", "0 → −0.2461"]
    assert page.locator(".edge.lit title").all_text_contents() == ["w₁₁⁽²⁾"]
    assert gradient(page, "a") == "δ −0.469"


def test_blocked_edges_nans_and_edits_are_explained(page, show):
    x = Value(-1.0)
    out = (x * 2).relu()
    x.data = 5
    show(Stepper(out))
    press(page, "ArrowRight")
    assert "before x changed" in page.inner_text("#why")
    assert (arithmetic(page), order(page)[-1][:2]) == (["x · 2", "(−1) × 2", "−2"], ["x", "−1"])
    press(page, "ArrowRight", 3)
    assert page.inner_text("#headline").startswith("Blocked")
    press(page, "ArrowRight")
    assert page.inner_text("#headline").startswith("No gradient reached v1")
    root = Value(0.0).sqrt()
    show(Stepper(root * root))
    press(page, "End")
    press(page, "ArrowLeft")
    assert "becomes NaN" in page.inner_text("#why")
    press(page, "Home")
    page.click("#to-nan")
    assert arithmetic(page) == ["0", "∞", "NaN", "0 → NaN"]


@pytest.mark.parametrize("level", ["ops", "units", "layers"])
def test_every_frame_of_a_folded_batch_shows(page, show, level):
    model = nn.MLP(2, [3, 3], seed=0)
    steps = Stepper(sum(nn.cross_entropy(model([k, 1]), k % 3) for k in range(12)) / 12, level)
    show(steps)
    seen = page.evaluate(
        """() => Array.from({length: slider.max - 1}, () => {
            next.click();
            const marked = document.querySelectorAll('.node.to, .row.from, .row.to');
            return marked.length > 1 && counter.textContent;
        })"""
    )
    assert all(seen) and seen[-1] == f"Backward {len(steps)} of {len(steps)}"
    assert "Example 1 of 12" in page.inner_text("#notes")


def four_examples():
    model = nn.MLP(2, [2, 1], "tanh", seed=1)
    rows = [[0.1, 0.5], [0.3, 1], [1, 0.2], [0.7, -1]]
    return sum(nn.squared_error(model(x), k % 2) for k, x in enumerate(rows))


def test_the_picture_has_the_example_that_the_text_works_out(page, show):
    show(Stepper(four_examples(), "ops"))
    reading = """[headline.innerText, notes.innerText, sum.querySelector('.local')?.innerText,
        stage.querySelector('.edge.lit text')?.textContent]"""
    labelled = 0
    for headline, notes, local, label in every_frame(page, reading):
        for example in re.findall(r"#(\d)", headline):
            assert notes.startswith(f"Example {example} of 4")
        if local and label:
            assert float(label.strip(" ×").replace("−", "-")) == pytest.approx(worked_out(local), rel=1e-3)
            labelled += 1
    assert labelled >= 4 * 14  # Each example has 9 parameters, 2 tanhs, 2 hidden outputs and 1 output.


def test_a_step_in_an_example_that_is_not_drawn_says_so(page, show):
    steps = Stepper(four_examples(), example=0)
    steps.position = 5
    show(steps)
    assert page.inner_text("#notes").startswith("This step is not in the example that is drawn.")
    assert page.locator(".edge.lit").count() == 0


def every_frame(page, reading):
    """Return what a JavaScript expression gives at each frame."""
    press(page, "Home")
    each = f"() => {{ const read = {reading}; next.click(); return read; }}"
    return page.evaluate(f"Array.from({{length: +slider.max + 1}}, {each})")


def batch(spoilt=None):
    model = nn.MLP(2, [3, 1], "relu", "sigmoid", seed=1)
    rows = [[math.sin(k), math.nan if k == spoilt else math.cos(3 * k)] for k in range(32)]
    return sum(nn.binary_cross_entropy(model(x), k % 2) for k, x in enumerate(rows)) / 32, model


def test_the_op_that_made_a_nan_is_named_wherever_the_nan_shows(page, show):
    w, x = Value(-0.5), Value(2.0)
    show(Stepper(((w * x).log() - 1) ** 2))
    for sums, why in every_frame(page, "[sum.innerText, why.innerText]"):
        assert "NaN" not in sums or "v2 = ln(v1) = ln(−1)" in why
    page.click("#to-nan")
    assert arithmetic(page) == ["ln(v1)", "ln(−1)", "NaN"]


def test_one_click_goes_to_a_batchs_first_nan_and_the_end_owns_up(page, show):
    show(Stepper(batch(spoilt=19)[0]))
    assert "Example 20 of 32" in page.inner_text("#notes")
    page.click("#to-nan")
    assert page.inner_text("#headline") == "Compute z₁₁#20."
    assert "NaN" in page.locator(".node.to").text_content()
    press(page, "End")
    assert "would raise" in page.inner_text("#headline")


def test_a_nan_that_is_blocked_raises_no_alarm(page, show):
    w = Value(-1.0)
    r = w.relu()
    show(Stepper((r * r).sqrt() + w))
    said = " ".join(every_frame(page, "why.innerText"))
    assert "backward() succeeds" in said and "raise" not in said
    assert arithmetic(page) == ["1"] and page.is_hidden("#to-nan")


def worked_out(text):
    """Return the value of arithmetic as the page writes it."""
    source = text.translate(str.maketrans({"−": "-", "×": "*", "·": "*", "²": "**2"}))
    return eval(source, {**vars(math), "ln": math.log, "σ": lambda z: 1 / (1 + math.exp(-z))})


@pytest.mark.parametrize(
    "f",
    [
        lambda x: (1 - (x * 33).sigmoid()).log(),
        lambda x: (1 - (x * 90).sigmoid()).log(),
        lambda x: x / 7 - x * 0.14285714 + (x * 1e4 + 1 / 7).sin(),
        lambda x: (x * 1000).exp() * (x**2 - 0.11111),
    ],
)
def test_no_equation_is_false_and_a_tooltip_has_every_digit(page, show, f):
    show(Stepper(root := f(Value(1 / 3))))
    reading = "[counter.innerText, [...sum.querySelectorAll('b')].map(b => b.innerText), ledger.innerText]"
    equations = []
    for heading, tiles, ledger in every_frame(page, reading):
        if heading.startswith("Forward"):
            equations.append(tiles[1:])
        elif heading.startswith("Backward "):
            before, after = tiles[3].split(" → ")
            equations += [(f"{tiles[0]} × {tiles[1]}", tiles[2]), (f"{before} + {tiles[2]}", after)]
            equations += [ledger.split(" = ")[1:]] * bool(ledger)
    assert len(equations) > 10
    for left, right in equations:
        assert worked_out(left) == pytest.approx(worked_out(right), rel=1.1e-3, abs=0), (left, right)
    page.click("#to-backward")
    page.locator(".node.to").hover()
    assert f"value {root.data!r}".replace("-", "−").replace("e+", "e") in page.text_content(".node.to title")
    press(page, "ArrowLeft")
    assert worked_out(page.locator("#sum .tile").last.get_attribute("title")) == root.data


@pytest.mark.parametrize("level", ["ops", "units"])
def test_a_click_on_a_weight_in_a_batch_lists_every_contribution(page, show, level):
    loss, model = batch()
    loss.backward()
    show(Stepper(loss, level))
    page.click("#fit")
    page.get_by_role("button", name="w₁₁⁽¹⁾", exact=True).click()
    name, total, terms = page.inner_text("#ledger").split(" = ")
    expected = pytest.approx(model.layers[0].parameters()[0].grad, rel=2e-3)
    assert (name, worked_out(total), worked_out(terms)) == ("∂loss/∂w₁₁⁽¹⁾", expected, expected)
    assert page.locator("#ledger button").count() == 32
    page.locator("#ledger button").first.click()
    assert page.inner_text("#headline").startswith("z₁₁#32 passes")


def long_names():
    hidden_weight_1, hidden_weight_2, x = Value(0.31234), Value(-0.7), Value(1 / 7)
    loss = (1 - (hidden_weight_1 * x + hidden_weight_2 * -20).sigmoid()).log() * hidden_weight_1
    return Stepper(loss)


MEASURES = """{
    isStep: /\\d/.test(counter.textContent),
    whole: [...stage.querySelectorAll('.node')].every(node => {
        const box = node.getBoundingClientRect(), room = stage.getBoundingClientRect();
        return box.x >= room.x && box.y >= room.y && box.right <= room.right && box.bottom <= room.bottom;
    }),
    inPicture: Math.min(...[...stage.querySelectorAll('.to text, .from text, .lit text')]
        .map(text => text.getAttribute('font-size') * text.getScreenCTM().a), 99),
    inWords: Math.min(...[...document.querySelectorAll('footer *')]
        .map(x => parseFloat(getComputedStyle(x).fontSize))),
    cut: [...document.querySelectorAll('#sum .tile, #sum b, .row > span')].filter(x => {
        const box = x.getBoundingClientRect();
        return x.scrollWidth > x.clientWidth + 1 || box.right > document.documentElement.clientWidth
            || (sum.contains(x) && box.bottom > innerHeight);
    }).map(x => x.innerText),
}"""


@pytest.mark.parametrize(("width", "height", "least"), [(360, 720, 12), (844, 390, 12), (1024, 768, 14)])
@pytest.mark.parametrize("make", [long_names, lambda: Stepper(worked_loss(), "units")])
def test_a_phone_and_a_projector_show_all_of_each_step_large_enough(page, show, make, width, height, least):
    page.set_viewport_size({"width": width, "height": height})
    show(make())
    for seen in every_frame(page, MEASURES):
        if not seen["whole"]:
            assert seen["inPicture"] >= least
        elif seen["isStep"]:  # The first and the last frame may be an overview.
            assert seen["inPicture"] >= 12
        assert seen["inWords"] >= least and seen["cut"] == []


def ten_nodes():
    x1, w1, x2, w2, b = Value(2.0), Value(-3.0), Value(0.0), Value(1.0), Value(6.88)
    x1w1 = x1 * w1
    x2w2 = x2 * w2
    both = x1w1 + x2w2
    n = both + b
    return Stepper(n.tanh())


@pytest.mark.parametrize("size", [(1024, 768), (1280, 800)])
def test_a_graph_that_reads_at_12_px_is_whole_at_every_step(page, show, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    show(ten_nodes())
    assert all(seen["whole"] and seen["inPicture"] >= 12 for seen in every_frame(page, MEASURES))


def test_fit_lasts_until_the_reader_zooms(page, show):
    show(Stepper(worked_loss(), "ops"))
    page.click("#fit")
    assert all(seen["whole"] for seen in every_frame(page, MEASURES))
    press(page, "+")
    assert not any(seen["whole"] for seen in every_frame(page, MEASURES))


def test_the_last_frame_of_a_2_2_1_has_every_gradient(page, show):
    show(Stepper(worked_loss()))
    press(page, "End")
    assert len(arithmetic(page)) == 9 + 2  # the parameters, and the inputs


@pytest.mark.parametrize("clicked", ["#next", "#fit", "#to-backward", "#order .row", ".node[aria-label=h]"])
def test_space_plays_whatever_was_clicked_last(page, show, clicked):
    show(diamond())
    page.locator(clicked).first.click()
    press(page, " ")
    assert page.inner_text("#play") == "Pause"


def test_a_phone_stays_with_the_use_of_a_shared_layer_and_shows_its_whole_caption(page, show):
    cell, h = nn.Layer(1, 1, "tanh", seed=0), 1.0
    for _ in range(14):
        h = cell([h])
    steps = Stepper(h, "layers")
    while steps.step().input.op:
        pass
    page.set_viewport_size({"width": 360, "height": 720})
    show(steps)
    box, stage = page.locator("#stage .node.from").bounding_box(), page.locator("#stage").bounding_box()
    for start, size in ("x", "width"), ("y", "height"):
        assert stage[start] <= box[start] <= stage[start] + stage[size] - box[size]
    assert page.evaluate("notes.scrollHeight <= notes.clientHeight")


def test_fingers_pinch_and_drag_and_fit_shows_it_all(chromium, tmp_path):
    phone = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}
    with browser.tab(chromium, reduced_motion="reduce", **phone) as (page, errors, _):
        page.goto(long_names().save(tmp_path / "page.html").as_uri())
        screen = page.context.new_cdp_session(page)

        def touch(*moments):
            for k, xs in enumerate([*moments, []]):
                kind = "touchStart" if k == 0 else "touchMove" if xs else "touchEnd"
                points = [{"x": x, "y": 200, "id": i} for i, x in enumerate(xs)]
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            return page.locator("#stage > svg").bounding_box()

        page.tap("#next")
        start = page.locator("#stage > svg").bounding_box()
        pinched = touch([80, 280], [110, 250], [130, 230])
        assert pinched["width"] == pytest.approx(start["width"] / 2, rel=0.02)
        assert touch([200], [170], [140])["x"] == pytest.approx(pinched["x"] - 60, abs=1)
        page.locator("#fit").dispatch_event("click")
        page.locator("#last").dispatch_event("click")
        page.locator("#back").dispatch_event("click")
        assert page.evaluate(f"({MEASURES})")["whole"]
        assert errors == []


def test_the_keyboard_reaches_buttons_nodes_and_rows(page, show):
    def tab_to(selector):
        for _ in range(30):
            press(page, "Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    show(diamond())
    tab_to("#next")
    press(page, " ")
    assert (counter(page), page.inner_text("#play")) == ("Forward 1 of 3", "Play")
    tab_to('.node[aria-label="x"]')
    press(page, " ")
    assert (counter(page), page.inner_text("#play")) == ("Backward 5 of 5", "Play")
    tab_to("#order .row:nth-child(3)")
    press(page, "Enter")
    assert page.inner_text("#ledger") == "∂y/∂h = 13 = 1 + 6 + 6"


def test_a_lone_leaf_has_a_page(page, show):
    show(Stepper(Value(2.0, "x")))
    press(page, "End")
    assert order(page) == [["x", "2", "1", "done"]]


def test_awkward_labels_stay_text(page, show):
    root = sum((Value(1.0, label) for label in AWKWARD_LABELS), Value(1.0, "bell\a"))
    root.label = "</title><script>"
    show(Stepper(root))
    expected = {*AWKWARD_LABELS, "bell�"}
    assert expected <= {row[0] for row in order(page)}
    assert expected <= {text.strip() for text in page.locator("#stage text").all_text_contents()}
    assert expected <= set(page.locator("#stage title").all_text_contents())
    assert "</title><script>" in page.title()
    page.click("#to-backward")
    press(page, "ArrowRight", 2)
    assert AWKWARD_LABELS[-1] in page.inner_text("#headline")
    assert page.locator("img").count() == 0


def test_two_steppers_and_a_picture_in_jupyterlab(page, tmp_path):
    from playwright.sync_api import expect

    cells = [
        "from autograd import Stepper, Value, draw\nx = Value(3.0)\ny = x * x\ny",
        "Stepper(y)",
        "Stepper(Value(5.0, label='</script>\"&\\'') * 7)",
        "draw(y)",
    ]
    page.set_viewport_size({"width": 1400, "height": 2400})
    with browser.jupyterlab(tmp_path) as lab:
        lab.open(page, "two.ipynb", cells)
        lab.command(page, "notebook:run-all-cells")
        first, second = (page.locator(".buthow-stepper iframe").nth(k).content_frame for k in range(2))
        first.locator("#next").click()
        press(page, "ArrowRight", 3)
        assert first.locator("#sum b").all_text_contents() == ["1", "3", "3", "3 → 6"]
        assert first.locator("#headline").inner_text() == "y passes its gradient back to x."
        assert counter(second) == "Start"
        second.locator("#last").click()
        assert second.locator("#order .row").last.locator("span").all_text_contents()[1:4] == [
            "</script>\"&'",
            "5",
            "7",
        ]
        assert counter(first) == "Backward 2 of 2"
        images = page.locator(".jp-OutputArea img:visible")
        assert images.count() == 1 and images.evaluate("image => image.naturalWidth") > 100

        page.emulate_media(color_scheme="null")  # Playwright's own choice would override the notebook's.
        lab.command(page, "apputils:change-theme", theme="JupyterLab Dark")
        expect(first.locator("body")).to_have_css("background-color", "rgb(20, 24, 31)", timeout=30_000)

        # Someone else's copy is not trusted: the frames go, and each stepper's picture stands in.
        lab.command(page, "docmanager:save")
        copy = (tmp_path / "two.ipynb").read_text(encoding="utf-8").replace("y = x * x", "y = x*x")
        (tmp_path / "copy.ipynb").write_text(copy, encoding="utf-8")
        lab.visit(page, "copy.ipynb")
        images.nth(2).wait_for()
        assert page.locator(".buthow-stepper iframe").count() == 0
        assert page.get_by_text("Run the cell to step through").count() == 2

        for sanitise, pictures, frames in ("true", 3, 0), ("false", 1, 2):
            export = f"{lab.address}nbconvert/html/two.ipynb?sanitize_html={sanitise}&token={lab.token}"
            (tmp_path / "export.html").write_bytes(page.request.get(export).body())
            with browser.tab(page.context.browser) as exported:  # Its own template asks for MathJax.
                exported.page.goto((tmp_path / "export.html").as_uri())
                assert exported.page.locator("img:visible").count() == pictures
                assert exported.page.locator("iframe").count() == frames
                assert len(exported.page.inner_text("body")) < 500  # no source
                if frames:
                    live = exported.page.locator("iframe").first.content_frame
                    live.locator("#last").click()
                    assert arithmetic(live) == ["6"]
