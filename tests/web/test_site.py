"""The built site in Chromium, used as a student would. Nothing may be fetched from another host."""

import json
import re
import tomllib
from urllib.parse import quote

import pytest

from tests import browser
from tests.web.site import IS_BUILT, NOT_BUILT, WEB, served

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)

EXAMPLES = tomllib.loads((WEB / "examples.toml").read_text("utf-8"))["examples"]
ENGINE = next(example["engine"] for example in EXAMPLES if "engine" in example)
MARKUP = "<img src=x onerror=alert(1)></script>"


@pytest.fixture(scope="module")
def server():
    if not IS_BUILT:
        browser.unavailable(NOT_BUILT)
    with served() as server:
        yield server


@pytest.fixture(scope="module")
def chromium(server):
    with browser.chromium() as chromium:
        yield chromium


@pytest.fixture(scope="module")
def shared(chromium, server):
    """One tab for most tests, because Python takes seconds to start."""
    with browser.tab(chromium, viewport={"width": 1600, "height": 900}) as tab:
        tab.page.set_default_timeout(30_000)
        tab.page.on("dialog", lambda dialog: (tab.errors.append("A dialog opened."), dialog.dismiss()))
        tab.page.goto(server[0])
        yield tab


@pytest.fixture
def visit(shared, server):
    def visit(link):
        shared.page.goto(f"{server[0]}#formula=0")
        shared.page.goto(f"{server[0]}#{link}")
        return settled(shared.page)

    yield visit
    assert (shared.errors, shared.requests) == ([], [])


def settled(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    page.wait_for_selector("body[data-python=idle]")
    return page


def stepper(page, selector):
    return page.frame_locator("iframe").locator(selector)


def gradients(page):
    return page.locator("td.grad")


def box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def run(visit, code, way="python"):
    page = visit(f"{way}={quote(code)}")
    page.click("#run")
    return settled(page)


def test_the_opening_example_can_be_stepped_before_python_comes(chromium, server):
    with browser.tab(chromium) as (page, errors, _):
        held = []
        page.context.route("**/packages.zip", lambda route: held.append(route))
        page.goto(server[0])
        expect(page.locator("#value")).to_have_text("E = 0.403186")  # −ln σ(0.7)
        for name in "w", "E":
            expect(stepper(page, f'.node[aria-label="{name}"]')).to_be_in_viewport(ratio=0.99)
        stepper(page, "#next").click()
        expect(stepper(page, "#counter")).to_have_text("Backward 1 of 7")
        expect(page.locator("#progress")).to_be_visible()
        box(page, "b").fill("-1")
        while not held:
            page.wait_for_timeout(50)
        held[0].continue_()
        expect(page.locator("#value")).to_have_text("E = 0.693147")  # What was typed meanwhile counts.
        expect(page.locator("#progress")).to_be_hidden()
        assert not errors


def test_a_python_that_does_not_load_says_so_and_can_be_tried_again(chromium, server):
    with browser.tab(chromium) as (page, *_):
        page.context.route("**/packages.zip", lambda route: route.fulfill(status=404), times=1)
        page.goto(server[0])
        expect(page.locator("#mistake")).to_contain_text("Python could not be loaded")
        box(page, "b").fill("-1")
        expect(page.locator("#value")).to_have_text("E = 0.693147")


# A formula


def test_everything_follows_a_number_and_the_stepper_keeps_its_place(visit):
    page = visit("formula=x^3*y&x=7&y=11")
    expect(page.locator("#value")).to_have_text("f = 3773")
    expect(gradients(page)).to_have_text(["1617", "343"])
    stepper(page, "#next").click(click_count=3)
    expect(stepper(page, "#sum b")).to_have_text(["11", "147", "1617", "0 → 1617"])
    stepper(page, "#zoom-in").click()
    scale = re.search(r"scale\(.*\)", stepper(page, "#stage > svg").get_attribute("style"))[0]

    box(page, "x").fill("4/2")
    expect(gradients(page)).to_have_text(["132", "8"])
    expect(stepper(page, "#sum b")).to_have_text(["11", "12", "132", "0 → 132"])
    assert scale in stepper(page, "#stage > svg").get_attribute("style")
    expect(page.locator(".path b")).to_have_text(["11", "·", "12", "= 132"])

    page.get_by_label("Slider for x").press("ArrowRight")
    expect(box(page, "x")).to_have_value("2.05")
    page.select_option("#wrt", "y")
    expect(page.locator("#chain")).to_contain_text("∂f/∂y = 8.6151")  # 2.05³
    expect(page).to_have_url(re.compile(r"#formula=x\^3\*y&x=2.05&y=11&chain-rule=y&at-step=3$"))
    stepper(page, "#back").press("ArrowLeft")  # One press is one step, however many pages came before.
    expect(stepper(page, "#counter")).to_have_text("Backward 2 of 3")


def test_retyping_a_formula_keeps_the_numbers_and_the_place(visit):
    page = visit("formula=x*y+x&x=3&y=5&at-step=3")
    page.fill("#formula", "")
    page.locator("#formula").press_sequentially("x*y+sin(x)*z", delay=30)
    expect(page).to_have_url(re.compile(r"#formula=x\*y\+sin\(x\)\*z&x=3&y=5&z=1&at-step=3$"))
    expect(stepper(page, "#counter")).to_have_text("Backward 3 of 7")


def test_each_press_is_one_step_of_descent_on_the_variables_that_learn(visit):
    page = visit("formula=(w-y)^2&w=9&y=1&keep-fixed=y&learning-rate=0.25")
    page.evaluate("descend.click(), descend.click(), descend.click()")  # Each halves w − y.
    expect(page.locator("#descent")).to_have_text("f was 4, and is now 1.")
    assert (box(page, "w").input_value(), box(page, "y").input_value()) == ("2", "1")
    page.get_by_label("w learns").uncheck()
    expect(page.locator("#descent")).to_have_text("No variable is set to learn.")


def test_descent_lists_its_losses_says_when_the_rate_is_too_high_and_can_be_reset(visit):
    page = visit("formula=(w-3)^2&w=1&learning-rate=0.25")
    page.evaluate("descend.click(), descend.click()")
    expect(page.locator("#loss-list li")).to_have_text(["step 04", "step 11", "step 20.25"])
    assert "too high" not in page.inner_text("#descent")
    page.fill("#rate", "1")  # This jumps to the same height on the other side.
    page.click("#descend")
    expect(page.locator("#descent")).to_contain_text("is now 0.25. The rate is too high")
    page.click("#reset")
    expect(page.locator("#value")).to_have_text("f = 4")
    expect(page.locator("#losses")).to_be_hidden()

    page.fill("#rate", "100")
    page.evaluate("for (let k = 0; k < 7; k++) descend.click()")
    expect(page.locator("td.number span")).to_have_text(re.compile(r"^2\.472e\+?16$"))  # 2·199⁷


def test_a_new_formula_has_settings_of_its_own_but_an_edited_one_keeps_them(visit):
    page = visit("formula=(w*x-1)^2&w=1&x=3&keep-fixed=x&learning-rate=1")
    page.fill("#formula", "(w*x-2)^2")
    expect(page).to_have_url(re.compile("-2.*keep-fixed=x&learning-rate=1$"))
    page.fill("#formula", "x^2")
    expect(page).to_have_url(re.compile(r"#formula=x\^2&x=3$"))
    page.click("#descend")
    expect(box(page, "x")).to_have_value("2.4")


def test_a_new_formula_does_not_inherit_numbers_that_descent_ran_off_with(visit):
    page = visit("formula=(w-3)^2&w=1&learning-rate=100")
    page.click("#descend")
    expect(box(page, "w")).to_have_value("401")
    page.fill("#formula", "5w")
    expect(page.locator("#value")).to_have_text("f = 5")


def test_each_part_of_a_link_that_is_left_out_is_named(visit):
    page = visit("formula=x*y&x=2&Y=3&as-quiz=true&learning-rat=1&at-step=last&chain-rule=y")
    expect(page.locator("#refusal")).to_contain_text("no variable “Y”")
    named = re.findall("“(.*?)”", page.inner_text("#refusal"))
    assert named == ["as-quiz=true", "learning-rat=1", "at-step=last", "Y"]
    expect(page.locator("#value")).to_have_text("f = 2")


def test_named_steps_are_typed_on_separate_lines_and_have_no_numbers(visit):
    page = visit("formula=1")
    page.fill("#formula", "")
    page.locator("#formula").press_sequentially("z = 3x\nE = z^2")
    expect(gradients(page)).to_have_text(["18"])
    page = visit("formula=z=3x;E=z^2&x=2&z=5")
    expect(page.locator("#refusal")).to_contain_text("z is a step, so it cannot be given a number too")
    expect(page.locator("#value")).to_have_text("E = 36")


@pytest.mark.parametrize(
    ("link", "value"),
    [
        (
            "formula=E=(sigmoid(w*x+b)-y)^2&w=0.5&x=2&b=-0.3&y=1&keep-fixed=x,y&learning-rate=1",
            "E = 0.110099",
        ),
        ("formula=y=2y&y=4", "out = 8"),
        ("formula=2*bce&bce=4", "f = 8"),
        ("formula=f(x)=x*y%0A+x&x=3&y=2", "f = 9"),
    ],
)
def test_a_link_from_version_0_2_opens_the_same_exercise(visit, link, value):
    expect(visit(link).locator("#value")).to_have_text(value)


@pytest.mark.parametrize(
    ("formula", "marked", "message"),
    [
        ("y = 2*sigmod(x) ", "sigmod", "Did you mean sigmoid?"),
        ("𝑥 * (x + 1", "(", "never closed"),
        ("x = y = 2", "=", "Put ; between named steps."),
        ("E = z^2\nz = 2x", "z", "used before it is defined"),
        ("z = x; z = 2x; z", "z", "defined twice"),
        ("z = x;\nE = (z", "(", "never closed"),
        ("frob(x)", "frob", "What can I write?"),
        ("__import__('os').getcwd()", "'", "A formula has no"),
        (MARKUP, "=", "A formula has no"),
        ("x+" * 600, None, "at most 1,000 characters"),
    ],
    ids=lambda part: str(part)[:20],
)
def test_a_mistake_is_marked_where_it_is(visit, formula, marked, message):
    page = visit(f"formula={quote(formula)}")
    expect(page.locator("#mistake")).to_contain_text(message)
    assert page.locator("mark").all_text_contents() == ([marked] if marked else [])
    assert page.text_content("#marked") == page.input_value("#formula") == formula


def test_a_number_that_cannot_be_read_is_marked_and_kept(visit):
    page = visit(f"formula=x*y&x=2&y={quote(MARKUP)}")
    expect(page.locator("#mistake")).to_contain_text("y must be a number")
    expect(box(page, "y")).to_have_attribute("aria-invalid", "true")
    assert box(page, "y").input_value() == MARKUP
    box(page, "y").fill("−3")
    expect(page.locator("#value")).to_have_text("f = −6")


def test_a_variable_may_have_any_name(visit):
    page = visit("formula=formula*__proto__+python+e&formula=2&__proto__=3&python=4&e=5")
    expect(page.locator("#value")).to_have_text("f = 15")


@pytest.mark.parametrize(
    ("link", "message"),
    [("python=" + "x" * 100_000, "at most 100,000 characters"), ("top", "holds no exercise")],
    ids=["long", "other"],
)
def test_a_bad_link_is_refused(visit, link, message):
    expect(visit(link).locator("#refusal")).to_contain_text(message)


# Python


def test_the_line_that_made_the_node_is_lit(visit):
    lines = ["from autograd import Value", "def square(v):", "    return v * v", "x = Value(3.0)"]
    page = run(visit, "\n".join([*lines, "y = square(x) + 1", "z = y.log()", "unused = Value(1.0)"]))
    stepper(page, "#first").click()
    forward = ["return v * v", "y = square(x) + 1", "z = y.log()"]
    for line in [*forward, forward[-1], *reversed(forward)]:
        stepper(page, "#next").click()
        expect(page.locator(".cm-line.lit")).to_have_text(line)
    stepper(page, "#last").click()
    expect(stepper(page, "#sum .tile")).to_have_text("0.6∂z/∂x")
    page.locator(".cm-content").press("#")
    expect(page.locator("#keys")).to_contain_text("The code has changed", use_inner_text=True)


def test_an_error_is_text_and_its_line_is_marked(visit):
    page = run(visit, f"print({MARKUP!r})\nraise ValueError({MARKUP!r})\nx = 1")
    expect(page.locator("#printed")).to_have_text(MARKUP)
    expect(page.locator("#error")).to_contain_text(f"ValueError: {MARKUP}")
    expect(page.locator(".cm-line.failed")).to_contain_text("raise")
    assert "glue" not in page.inner_text("#error")


def test_a_label_is_text(visit):
    page = run(visit, f"from autograd import Value\nValue(2.0, label={MARKUP!r}) * 3")
    expect(stepper(page, "#order .name").last).to_have_text(MARKUP)


def test_code_in_a_link_waits_for_run_and_an_endless_loop_can_be_stopped(visit):
    code = "print('begun')\nwhile True: print('again')"
    page = visit(f"python={quote(code)}")
    page.reload()
    expect(settled(page).locator("#note")).to_contain_text("press Run")
    assert page.text_content("#printed") == ""
    page.locator(".cm-content").press("Control+Enter")
    expect(page.locator("#printed")).to_contain_text("begun")
    page.click("#stop")
    expect(page.locator("#error")).to_have_text("Stopped.")
    expect(page.locator("#error")).to_be_in_viewport()
    assert page.locator(".cm-line").all_text_contents() == code.split("\n")
    expect(visit("formula=x^2&x=3").locator("#value")).to_have_text("f = 9")


def test_a_flood_of_output_keeps_its_two_ends(visit):
    printed = run(visit, "for k in range(50_000): print(k)").text_content("#printed")
    assert printed.startswith("0\n1\n") and printed.endswith("49999\n") and len(printed) < 60_000


def test_a_deep_graph_is_freed_whole_without_crashing_python(visit):
    code = """
from autograd import Value
class Witness:
    def __del__(self): print("freed")
x = Value(2.0)
x.witness = Witness()
total = sum(x * k for k in range(20_000))
total.backward()
print(x.grad)
del x, total
print("after")
"""
    assert run(visit, code).text_content("#printed").split() == [str(19_999 * 10_000.0), "freed", "after"]


@pytest.mark.parametrize("wrap", ["{'next': x}", "(lambda x: lambda: x)(x)", "[x]", "Table(next=x)"])
def test_deeply_nested_objects_are_freed(visit, wrap):
    code = f"class Table(dict): pass\nx = None\nfor _ in range(20_000): x = {wrap}\ndel x\nprint('freed')"
    assert run(visit, code).inner_text("#output").strip() == "freed"


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("import buthow", "from autograd import Value"),
        ("from micrograd.engine import Value", "from autograd import Value"),
        ("nn.MLP(2, [1])", "Begin with: import nn"),
        ("if True:\n    %matplotlib inline\nMLP(2, [1])", "from nn import MLP"),
    ],
)
def test_a_wrong_or_missing_import_is_given(visit, code, advice):
    assert run(visit, code).inner_text("#error").endswith(advice)


def test_a_new_program_opens_at_its_start(visit):
    page = run(visit, "from autograd import Value\nValue(2.0) * 3")
    stepper(page, "#last").click()
    expect(page).to_have_url(re.compile("at-step=end$"))
    page.locator(".cm-content").fill("from autograd import Value\nValue(5.0).exp()")
    page.click("#run")
    expect(stepper(settled(page), "#counter")).to_have_text("Backward")


def test_a_run_does_not_change_the_package_for_the_next(visit):
    run(visit, "from autograd import ops\nops.multiply.forward = max")
    expect(visit("formula=x*y&x=3&y=5").locator("#value")).to_have_text("f = 15")


def test_code_reaches_only_the_sites_own_files(visit, server):
    code = """
from js import XMLHttpRequest
for path in "dist/style.css", "package.json":
    request = XMLHttpRequest.new()
    request.open("GET", ROOT + path, False)
    try:
        request.send()
        print(request.status)
    except Exception:
        print("refused")
"""
    page = run(visit, code.replace("ROOT", repr(server[0].removesuffix("dist/"))))
    assert page.text_content("#printed").split() == ["200", "refused"] and "/package.json" not in server[1]


def test_numpy_comes_when_it_is_needed_and_the_rest_is_explained(visit, server):
    assert "/dist/numpy.tar.xz" not in server[1]
    code = "import nn\nX, y = [[0], [1]], [1, 3]\nline = nn.MLP(1, [1])\n"
    page = run(
        visit, code + "nn.fit(line, X, y, epochs=500, optimizer=nn.SGD(line.parameters(), 0.3))\nline([10])"
    )
    expect(stepper(page, "#order .value").first).to_have_text(re.compile(r"^≈?21(\.0+)?$"))
    assert "/dist/numpy.tar.xz" in server[1]
    expect(page.locator("#printed")).to_contain_text("500/500 epochs, loss")
    assert page.locator("#output").evaluate("box => box.scrollWidth === box.clientWidth")
    expect(run(visit, "import sympy").locator("#error")).to_contain_text(
        "install buthow on your own computer"
    )


# Your own engine


def test_an_engine_is_reviewed(visit):
    page = run(visit, ENGINE, "engine")
    expect(stepper(page, "h2")).to_have_text(["1. A gradient is overwritten, in *"])
    lit = page.locator(".cm-line.failed")
    expect(lit.first).to_contain_text("def __mul__")
    expect(lit).to_have_count(11)
    assert stepper(page, "img").evaluate("image => image.decode().then(() => image.width)") > 100
    page = run(visit, re.sub(r"grad = (\w+\.data)", r"grad += \1", ENGINE), "engine")
    expect(stepper(page, "h1")).to_have_text("Value passes.")


def test_an_engine_is_reviewed_though_the_code_around_it_fails(visit):
    page = run(
        visit, f"%matplotlib inline\nimport matplotlib\n{ENGINE}\nValue(2.0) - 1\nprint('after')", "engine"
    )
    expect(stepper(page, "h2")).to_have_text(["1. A gradient is overwritten, in *"])
    expect(stepper(page, "body")).to_contain_text("without 2 statements")
    expect(page.locator("#error")).to_contain_text(re.compile("ModuleNotFoundError.*TypeError", re.S))
    expect(page.locator("#printed")).to_have_text("after")


def test_an_earlier_draft_is_not_reviewed_in_place_of_a_class_that_fails(visit):
    page = run(visit, f"{ENGINE}\nclass Value(Missing): pass", "engine")
    expect(page.locator("#error")).to_contain_text("NameError")
    expect(page.locator("iframe")).to_be_hidden()


def test_an_engine_that_hangs_is_reported_with_no_threads_to_help(visit):
    page = run(visit, ENGINE.replace("visit(self)", "while True: pass"), "engine")
    expect(stepper(page, "h2").first).to_contain_text("never finishes")


# The menu, the link and the layout


@pytest.mark.parametrize(
    ("title", "by_formula", "by_python"),
    [
        ("The neuron, op by op", "∂E/∂w = −0.663624", "∂E/∂w = −0.663624"),  # (a − y)x at a = σ(0.7)
        ("A value used twice", "∂f/∂x = 3, the sum over 2 paths", "∂f/∂x = 3"),
        ("A dead relu", "∂E/∂w = 0", "∂E/∂w = 0"),
        ("The 2-2-1 network", "∂J/∂x1 = −0.27289", "∂J/∂x1 = −0.27289"),  # from PyTorch
    ],
)
def test_the_menu_has_the_lectures_examples(visit, title, by_formula, by_python):
    page = visit("formula=1")
    page.select_option("#examples", title)
    expect(page.locator("#chain")).to_contain_text(by_formula)
    page = visit("python=")
    page.select_option("#examples", title)
    expect(page.locator("#printed")).to_contain_text(by_python)
    expect(stepper(page, "#counter")).to_have_text("Backward")


def test_a_quiz_hides_the_gradients_and_outlasts_a_reload(visit):
    page = visit("formula=x*y&x=3&y=5")
    page.check("#quiz")
    stepper(page, "#onward").click()
    expect(gradients(page).first).to_be_hidden()
    expect(page.locator("#chain")).to_be_hidden()
    stepper(page, "#answer").fill("5")
    stepper(page, "#answer").press("Enter")
    expect(stepper(page, "#feedback")).to_contain_text("Right: ∂f/∂x = 5")
    stepper(page, "#onward").click()
    second = stepper(page, "#counter").text_content()
    page.wait_for_function("() => history.state.drafts.formula.position === 2")
    page.reload()
    expect(stepper(page, "#counter")).to_have_text(second)
    assert second.startswith("Question 2") and page.url.endswith("#formula=x*y&x=3&y=5&as-quiz=yes")
    link = page.url
    page.click("#to-python")
    page.click("#to-formula")
    expect(stepper(page, "#counter")).to_have_text(second)
    box(page, "x").fill("4")  # This is another quiz.
    expect(stepper(page, "#counter")).to_have_text("Quiz")
    page.go_back()
    expect(stepper(page, "#counter")).to_have_text(second)
    other = page.context.new_page()
    other.goto(link)
    expect(stepper(other, "#counter")).to_have_text(second, timeout=120_000)
    stepper(other, "#reveal").click()
    expect(stepper(page, "#counter")).to_have_text("Done")
    other.close()


def test_a_program_can_be_a_quiz(visit):
    page = visit("python=&as-quiz=yes")
    page.select_option("#examples", "The 2-2-1 network")
    expect(stepper(page, "#headline")).to_have_text("Find the gradient of J at every node.")
    expect(page.locator("#printed")).to_be_visible()
    assert "∂J/∂x" not in page.inner_text("#printed")
    page.uncheck("#quiz")
    expect(page.locator("#printed")).to_contain_text("∂J/∂x")


def test_back_and_reload_lose_nothing(visit):
    visit("python=")
    page = visit("formula=x^2&x=3")
    box(page, "x").fill("5")
    expect(stepper(page, "#stage")).to_contain_text("25")
    stepper(page, "#last").click()
    expect(page).to_have_url(re.compile("x=5&at-step=end$"))
    page.click("#to-python")
    page.locator(".cm-content").fill("a = '1 + 1 & 100% #é'")
    expect(page).to_have_url(re.compile("%C3%A9'$"))
    page.click("#to-formula")
    page.reload()
    expect(page.locator("#value")).to_have_text("f = 25")
    expect(stepper(page, "#counter")).to_have_text("Done")
    page.click("#to-python")
    expect(page.locator(".cm-content")).to_have_text("a = '1 + 1 & 100% #é'")
    for _ in range(5):
        page.go_back()
    expect(page.locator("#value")).to_have_text("f = 9")
    box(page, "x").fill("4")  # Now Forward leads nowhere, but the program is still kept.
    page.click("#to-python")
    expect(page.locator(".cm-content")).to_have_text("a = '1 + 1 & 100% #é'")


def test_typed_text_can_always_be_got_back(chromium, server):
    with browser.tab(chromium) as (page, errors, _):
        editor = page.locator(".cm-content")
        page.goto(f"{server[0]}#python=")
        editor.fill("first = 1")
        expect(page).to_have_url(re.compile("first"))
        page.go_back()
        expect(editor).to_have_text("")
        page.click("#to-formula")
        page.click("#to-python")
        expect(editor).to_have_text("first = 1")

        for text in "second = 2", "third = 3":
            editor.fill(text)
            expect(page.locator("#yours")).to_contain_text(text)
        page.select_option("#examples", "A dead relu")
        page.goto(f"{server[0]}#python=handed_out")
        page.goto("about:blank")
        page.goto(f"{server[0]}#python=another")
        titles = [re.compile(f"{text}$") for text in ("third = 3", "second = 2", "first = 1")]
        expect(page.locator("#yours option")).to_have_text(["Your work", *titles, "Forget all my work…"])
        page.select_option("#yours", index=2)
        expect(editor).to_have_text("second = 2")

        page.on("dialog", lambda dialog: dialog.accept())
        page.select_option("#yours", "forget")
        expect(page.locator("#yours")).to_be_hidden()
        assert (page.evaluate("localStorage.length"), errors) == (0, [])


def test_code_too_long_for_a_link_is_kept(visit):
    page = visit("python=")
    page.click(".cm-content")
    page.keyboard.insert_text("#" * 40_000 + "\nprint('kept')")
    expect(page.locator("#too-long")).to_be_visible()
    page.reload()
    page.click("#run")
    expect(page.locator("#printed")).to_have_text("kept")


def test_it_fits_a_phone_and_follows_the_theme(chromium, server):
    with browser.tab(chromium, viewport={"width": 360, "height": 700}, color_scheme="dark") as (page, *_):
        page.goto(server[0])
        expect(stepper(page, "#next")).to_be_visible()
        for body in page.locator("body"), stepper(page, "body"):
            expect(body).to_have_css("background-color", "rgb(20, 24, 31)")
        expect(page.locator("#purpose")).to_be_in_viewport()
        expect(stepper(page, "#stage")).to_be_in_viewport(ratio=0.95)
        for way in "formula", "python", "engine":
            page.locator(f"#to-{way}").press("Enter")
            assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_keyboard_can_leave_the_editor(visit):
    page = visit("python=")
    page.focus(".cm-content")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(page.locator("#run")).to_be_focused()


def test_the_frame_takes_no_page_outside_a_sandbox(chromium, server):
    with browser.tab(chromium) as (page, *_):
        page.goto(f"{server[0]}frame.html")
        page.evaluate(
            "postMessage({page: '<p>taken'}, '*'), new Promise(done => onmessage = () => setTimeout(done))"
        )
        assert page.inner_text("body") == ""


def test_the_lock_file_names_no_registry():
    packages = json.loads((WEB / "package-lock.json").read_text("utf-8"))["packages"]
    assert [name for name, package in packages.items() if "resolved" in package] == []
