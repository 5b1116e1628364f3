"""The one page of a class's sheets, and the boxes on a sheet, opened in Chromium from a file: address."""

import re
from datetime import UTC, datetime

import pytest

from autograd import Value, worksheet
from autograd.classes.roster import name_key
from autograd.views.sheets.answer_file import read_answer_file
from nn.commands import main
from nn.commands.class_record import read_class_record
from tests.browser import chromium, tab
from tests.nn.commands.test_homework import hand_out

MARKUP = '</script><b id="bold">&amp; Example'
ROSTER = f"""Name,ID,Email
"Placeholder, Zoë",101,
Sam Sample,102,first@example.org
Sam Sample,103,second@example.org
Søren O'Straße-Łąka,104,
李 雷,105,
Test Twin,,
Twin Test,,
{MARKUP},106,
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with tab(browser, offline=True) as opened:
        yield opened.page
    assert opened.errors == [] and opened.requests == []


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class") / "week"
    hand_out(folder, ROSTER, "--activation", "tanh", "--secret", "week3")
    return folder


def ask(page, folder, name, id=""):
    page.goto((folder / "handout.html").as_uri())
    page.evaluate("sessionStorage.clear()")
    page.reload()
    page.fill("#name", name)
    page.keyboard.press("Enter")
    if id:
        page.fill("#id", id)
        page.keyboard.press("Enter")


def box(page):
    return page.locator("[data-blank]").first


def saved(page):
    with page.expect_download() as download:
        page.click("text=Save my answers")
    return read_answer_file(download.value.path().read_bytes(), download.value.suggested_filename)


@pytest.mark.parametrize(
    ("name", "id", "position"),
    [
        (" zoe  PLACEHOLDER", "", 0),
        ("sample, sam", "102", 1),
        ("Sam Sample", "Second@example.org ", 2),
        ("soren o’strasse laka", "", 3),
        ("雷 李", "", 4),
        ("twin test", "", 6),
        (MARKUP, "", 7),
    ],
)
def test_a_student_opens_their_own_sheet_and_saves_what_they_typed(page, week, name, id, position):
    entry = read_class_record(week).entries[position]
    ask(page, week, name, id)
    box(page).fill('<i>"−0,5')
    file = saved(page)
    assert (file.sheet, file.student) == (entry.sheet, entry.seed)
    assert file.answers == dict.fromkeys(entry.answers, "") | {"z₁₁": '<i>"−0,5'}
    assert abs((datetime.now(UTC) - file.saved).total_seconds()) < 3600
    assert f"Name: {entry.seed}" in page.inner_text(".byline") and page.locator("#bold").count() == 0


@pytest.mark.parametrize(
    ("name", "id", "message"), [("Zoë", "", "No sheet has this name"), ("Sam Sample", "101", "Add your ID")]
)
def test_a_wrong_name_or_id_opens_nothing(page, week, name, id, message):
    ask(page, week, name, id)
    page.wait_for_selector(f"text={message}")
    assert box(page).count() == 0


def test_the_page_and_python_reduce_a_name_alike(page, week):
    page.goto((week / "handout.html").as_uri())
    scripts = [*range(0x20, 0x530), *range(0x600, 0x980), *range(0x1E00, 0x1F00), *range(0xFF01, 0xFF9E)]
    names = [f"b{chr(code)}c a{chr(code)}" for code in scripts if chr(code).isprintable()]
    assert page.evaluate("names => names.map(nameKey)", names) == list(map(name_key, names))


def test_no_source_lists_the_class_or_holds_an_answer(page, week):
    source = (week / "handout.html").read_text("utf-8")
    assert not re.search("placeholder|sample|example|李", source, re.IGNORECASE)
    ask(page, week, "Zoë Placeholder")
    box(page).wait_for()
    answers = read_class_record(week).entries[0].answers.values()
    digits = [f"{abs(x):.4g}" for x in answers if x != round(x, 3)]
    key = next(week.glob("key-01*")).read_text("utf-8")
    assert sum(number[:-1] in key for number in digits) > 10
    for text in page.content(), next(week.glob("sheet-01*")).read_text("utf-8"):
        assert [number for number in digits if len(number) > 5 and number[:-1] in text] == []


def test_typing_survives_a_reload_and_is_apart_for_each_student_and_week(page, week, tmp_path):
    ask(page, week, "Zoë Placeholder")
    box(page).fill("1/4")
    page.reload()
    assert box(page).input_value() == "1/4"
    ask(page, week, "李 雷")
    assert box(page).input_value() == ""
    box(page).fill("7")
    hand_out(tmp_path / "next", ROSTER)
    ask(page, tmp_path / "next", "Zoë Placeholder")
    assert box(page).input_value() == ""
    ask(page, week, "Zoë Placeholder")
    assert box(page).input_value() == "1/4"


def test_a_second_tab_follows_the_first(page, week):
    other = page.context.new_page()
    for each in page, other:
        ask(each, week, "Zoë Placeholder")
        box(each).wait_for()
    box(page).fill("3")
    other.wait_for_selector("text=1 of 18 answered")
    assert box(other).input_value() == "3"


def test_a_counted_class_opens_by_number_and_must_give_a_name_to_save(page, tmp_path):
    main(["homework", "2-1", "--students", "3", "--format", "html", "--out", str(tmp_path)])
    ask(page, tmp_path, "02")
    page.click("text=Save my answers")
    assert "Type your name" in page.inner_text(".hand-in")
    page.fill(".byline input", "Sam Sample")
    file = saved(page)
    assert (file.sheet, file.student) == (read_class_record(tmp_path).entries[1].sheet, "Sam Sample")


def test_a_sheet_with_no_name_keeps_each_names_answers(page, tmp_path):
    page.goto(worksheet(Value(2.0, label="x") ** 2).save(tmp_path / "sheet.html").as_uri())
    for name, answer in ("Sam", "4"), ("Zoë", "5"):
        page.fill(".byline input", name)
        box(page).fill(answer)
    page.reload()
    assert (page.input_value(".byline input"), box(page).input_value()) == ("Zoë", "5")
    page.fill(".byline input", "Sam")
    page.keyboard.press("Tab")
    assert box(page).input_value() == "4"


def test_with_no_storage_a_sheet_says_so_and_still_saves(page, week):
    page.add_init_script("Storage.prototype.getItem = Storage.prototype.setItem = () => { throw Error() }")
    ask(page, week, "Zoë Placeholder")
    box(page).fill("2")
    assert "cannot keep" in page.inner_text(".hand-in")
    assert saved(page).answers["z₁₁"] == "2"


@pytest.mark.parametrize("width", [320, 600, 1280])
def test_a_sheet_fits_the_screen(page, week, width):
    page.set_viewport_size({"width": width, "height": 700})
    ask(page, week, "Zoë Placeholder")
    box(page).wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == width
