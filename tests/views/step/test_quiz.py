"""The stepper as a quiz, taken in a real browser."""

import base64
import random
import re

import pytest

import nn
from autograd import Stepper, Value
from autograd.views.sheets.slips import agrees
from autograd.views.sheets.typed_numbers import read_number
from autograd.views.step.page.builder import embed
from tests.views.pictures import AWKWARD_LABELS, worked_loss


def diamond(**options):
    """Return a quiz on y = h·g + h, where h = 3x. Its answers are 1, 1, 7, 8, 6, 6, 3 and 24."""
    x, g = Value(2.0), Value(7.0)
    h = x * 3
    p = h * g
    y = p + h
    return Stepper(y, quiz=True, **options)


def answer(page, words):
    """Answer the next question by keyboard alone, and return the feedback."""
    while not page.is_visible("#answer"):
        page.keyboard.press("ArrowRight")
    page.keyboard.type(words)
    page.keyboard.press("Enter")
    return page.inner_text("#feedback")


def finish(page):
    page.keyboard.press("Enter")
    return page.inner_text("#headline")


def everything(page):
    """Return all the text in the page, with every tooltip."""
    return page.evaluate("""() => {
        for (const g of document.querySelectorAll(".target")) g.dispatchEvent(new Event("pointermove"));
        const parts = [...document.querySelectorAll("main, footer, aside")].map((part) => part.textContent);
        return [...parts, ...[...document.querySelectorAll("[title]")].map((part) => part.title)].join(" ");
    }""")


@pytest.mark.parametrize("by", ["edge", "node"])
def test_right_answers_score_in_full(page, show, by):
    show(diamond(by=by))
    for words in "1", "1", "7", "8", "6", "6", "3", "24":
        assert answer(page, words).startswith("✓")
    assert finish(page) == "You scored 8 of 8 (100%)."


def test_a_slip_gets_its_cause_and_costs_once(page, show):
    show(diamond())
    assert answer(page, "-1") == "✗ ∂y/∂p is not -1. The sign is wrong. Try again."
    assert "is not a number" in answer(page, "one")
    answer(page, "1")
    assert "Write one such as" in answer(page, "")
    answer(page, "1")
    assert "The wrong input of a product" in answer(page, "6")
    answer(page, "7")
    assert "A path is forgotten: h also reaches the root through y." in answer(page, "7")
    page.click("#reveal")
    assert page.inner_text("#feedback") == "The answer was ∂y/∂h = 8."
    for words in "6", "6", "3":
        answer(page, words)
    assert "The upstream factor is missing" in answer(page, "3")
    answer(page, "24")
    assert finish(page) == "You scored 4 of 8 (50%)."
    assert page.locator(".slip").count() == 4
    page.click("#again")
    page.click("#erase")
    assert "24" not in everything(page)
    answer(page, "1")
    assert page.inner_text("#feedback").startswith("✓")


@pytest.mark.parametrize("level", ["ops", "units", "layers"])
def test_no_way_of_moving_on_shows_an_answer_early(page, show, level):
    show(Stepper(worked_loss(), level, quiz=True))
    secrets = ["1.88", "0.249", "0.468", "0.469", "0.175", "0.146"]  # from the lectures' worked network
    for move in "Home", "End", "PageDown":
        page.keyboard.press(move)
    page.locator("#order .row").last.click()
    page.locator("#slider").fill("28")
    assert page.inner_text("#counter") == "Question 1 of 35"
    assert [secret for secret in secrets if secret in everything(page)] == []
    answer(page, "-1.88")
    assert "That uses a itself" in answer(page, "0.531")
    answer(page, "0.249")
    assert [secret for secret in secrets if secret in everything(page)] == ["1.88", "0.249"]


def test_a_blocked_edge_looks_like_any_other_until_it_is_answered(page, show):
    x = Value(-2.0)
    y = x.relu()
    show(Stepper(y, quiz=True))
    page.keyboard.press("ArrowRight")
    assert page.locator(".blocked, [stroke-dasharray]").count() == 0
    assert "locked" not in everything(page)
    answer(page, "0")
    assert page.locator(".edge.blocked").count() == 1


def test_the_still_picture_in_a_notebook_has_no_answers(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda thing, **_: shown.append(thing))
    Stepper(worked_loss(), quiz=True)._ipython_display_()
    svg = base64.b64decode(re.search(r"base64,([^\"]+)", shown[0].html)[1]).decode()
    words = " ".join(re.findall(">([^<]+)<", svg))
    assert "0.5312" in words
    assert [secret for secret in ("1.88", "0.249", "0.468", "0.175", "grad") if secret in words] == []


def typed_number(rng):
    """Return a number as a student might type it, or something that only looks like one."""
    before = ["", "", "", "~", "$", "about ", "approx. ", "z = ", "z = 1 − 3 ≈ ", "(", "\u200b", "x"]
    sign = ["", "", "-", "−", "+", "- ", "–"]
    x = rng.random() * 10 ** rng.randint(-2, 4)
    size = [f"{x:.3f}", f"{x:.2E}", f"{x:,.0f}", f"{x:,.1f}", f"{x:.3f}".replace(".", ","), f"{x:.1f}×10⁻³"]
    size += [".5", "1/4", "1 1/2", "1½", "1/-2", "1,5/3", "１２", "1/0", "1e999", "0x10", "1..2", "one"]
    after = ["", "", "", ".", "…", "$", " (3 dp)", " to 3 s.f.", ")", " ", "%"]
    return "".join(map(rng.choice, [before, sign, size, after]))


def test_the_script_reads_and_judges_a_number_as_a_worksheet_does(page):
    rng = random.Random(0)
    cases = []
    for _ in range(3000):
        right = rng.choice([-1, 1, 1, 0]) * rng.choice([1, rng.random()]) * 10.0 ** rng.randint(-17, 5)
        near = right * rng.choice([1, 1, -1]) + rng.choice([0, 1e-4, 1e-3, right / 200]) * rng.uniform(-1, 1)
        cases.append((typed_number(rng), right))
        cases.append((format(near, rng.choice([".2f", ".3f", ".2g", ".3g", ".5g"])), right))

    def verdict(typed, right):
        try:
            given = read_number(typed, right)
        except ValueError:
            return None
        return [given, agrees(given, right)]

    exposed = "Object.assign(window, { readNumber, agrees });"
    page.set_content(diamond().html.replace("show(guide.opening());", exposed))
    found = page.evaluate(
        """cases => cases.map(([typed, right]) => {
            const given = readNumber(typed, right);
            return given === undefined ? null : [given, agrees(given, right)];
        })""",
        [list(case) for case in cases],
    )
    assert [case for case, theirs in zip(cases, found) if theirs != verdict(*case)] == []
    assert {theirs and theirs[1] for theirs in found} == {None, True, False}


def test_a_number_that_rounds_to_zero_needs_its_sign_and_a_figure(page, show):
    show(Stepper(Value(1.0) * -1.22e-5, quiz=True))
    assert "more figures" in answer(page, "0")
    assert "more figures" in answer(page, "-0.0004")
    assert answer(page, "-1.2e-5").startswith("✓")
    assert finish(page) == "You scored 1 of 1 (100%)."
    show(Stepper(Value(2.0) * -1.22e-5, quiz=True))
    assert answer(page, "+0.0004").startswith("✗")


@pytest.mark.parametrize("by", ["edge", "layer"])
def test_a_product_of_accepted_answers_is_right_and_the_list_has_it(page, show, by):
    show(Stepper(worked_loss(), quiz=True, by=by))
    assert all(answer(page, words).startswith("✓") for words in ("-1.88", "0.249", "-0.468"))
    while not page.is_visible("#answer"):
        page.keyboard.press("ArrowRight")
    z = page.locator("#order .row", has=page.get_by_text("z", exact=True))
    assert z.locator(".grad").inner_text() == page.locator("#sum b").first.inner_text() == "−0.4688"


def test_a_score_outlives_extra_keys_and_a_reload_until_it_is_erased(page, show):
    show(diamond())
    for words in "-1", "1", "1", "7":
        answer(page, words)
    page.reload()
    assert page.inner_text("#counter") == "Question 4 of 8"
    for words in "8", "6", "6", "3", "24":
        answer(page, words)
    for _ in range(4):
        assert finish(page) == "You scored 7 of 8 (88%)."
    page.dblclick("#again")
    for _ in range(4):
        page.keyboard.press("Enter")
    page.reload()
    assert page.inner_text("#headline") == "You scored 7 of 8 (88%)."
    assert "The sign is wrong" in page.inner_text(".slip")
    page.click("#again")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.reload()
    assert page.inner_text("#counter") == "Quiz"


def test_a_double_click_shows_one_answer(page, show):
    show(diamond())
    answer(page, "1")
    answer(page, "1")
    page.click("#onward")
    page.dblclick("#reveal")
    assert page.inner_text("#counter") == "Question 4 of 8"
    assert page.inner_text("#feedback").startswith("The answer was")


def test_only_the_same_quiz_shares_answers_even_between_tabs(page, show):
    show(diamond())
    other = page.context.new_page()
    other.goto(page.url)
    answer(page, "1")
    other.get_by_text("Question 2 of 8").wait_for()
    show(Stepper(Value(2.0) * 3, quiz=True))  # in the same file
    assert page.inner_text("#counter") == "Quiz"


def test_a_quiz_runs_in_a_frame_with_no_storage(page):
    page.set_content(embed(diamond().html))
    frame = page.locator("iframe").content_frame
    frame.locator("#onward").click()
    frame.locator("#answer").fill("1")
    frame.locator("#check").click()
    assert frame.locator("#feedback").inner_text().startswith("✓")


def test_working_from_rounded_numbers_is_right_but_two_places_are_too_few(page, show):
    x = Value(1.0)
    h = x / 3
    y = h * 900
    show(Stepper(y, quiz=True))
    answer(page, "900")
    assert "keep three decimal places" in answer(page, "0.33")
    assert answer(page, "0.333").startswith("✓")
    assert answer(page, "299.7").startswith("✓")


def test_an_input_that_a_node_uses_twice_is_asked_about_one_use_at_a_time(page, show):
    x = Value(3.0)
    show(Stepper(x * x, quiz=True))
    assert "That counts every use" in answer(page, "6")
    assert all(answer(page, words).startswith("✓") for words in ("3", "3", "6"))


def test_a_derivative_that_is_not_finite_is_shown_and_not_asked(page, show):
    x = Value(0.0)
    y = x.sqrt() * 2
    show(Stepper(y, quiz=True))
    answer(page, "2")
    page.keyboard.press("End")
    assert page.inner_text("#headline") == "You scored 1 of 1 (100%)."


def test_labels_stay_text(page, show):
    leaves = [Value(k + 2.0, label) for k, label in enumerate(AWKWARD_LABELS)]
    show(Stepper(sum(x * 2 for x in leaves), quiz=True))
    missed = page.evaluate("""() => {
        while (counter.textContent !== "Done") (onward.hidden ? reveal : onward).click();
        return ledger.textContent;
    }""")
    assert [label for label in AWKWARD_LABELS if label not in missed] == []


def test_on_a_phone_the_question_and_its_feedback_are_in_view(page, show):
    page.set_viewport_size({"width": 360, "height": 720})
    show(Stepper(worked_loss(), quiz=True))
    answer(page, "1.883")
    for part in "#headline", "#answer", "#check", "#reveal", "#feedback":
        box = page.locator(part).bounding_box()
        assert 0 <= box["x"] <= 360 - box["width"] and 0 <= box["y"] <= 720 - box["height"], part


def test_an_ordinary_page_carries_no_quiz():
    assert "tellQuestion" in diamond().html
    assert "tellQuestion" not in Stepper(worked_loss()).html


def test_a_learners_own_graph_is_not_a_quiz():
    class Theirs:
        def __init__(self, data, inputs=(), op=""):
            self.data, self.grad, self._prev, self._op = data, 0.0, inputs, op

        def __mul__(self, other):
            return Theirs(self.data * other.data, (self, other), "*")

    with pytest.raises(ValueError, match="your own engine"):
        Stepper(Theirs(2.0) * Theirs(3.0), quiz=True)


def test_a_quiz_that_is_too_long_or_empty_is_refused():
    for root in nn.MLP(10, [20, 1])([1.0] * 10), Value(1.0):
        with pytest.raises(ValueError, match="1 to 200 edges"):
            Stepper(root, quiz=True)


def test_a_question_on_a_loss_gives_its_formula(page, show):
    a = Value(3.0)
    E = nn.squared_error(a, 1)
    show(Stepper(E, quiz=True))
    answer(page, "4")
    assert "E = ½(a − 1)² = 2" in page.inner_text("body")
