"""`buthow mark`, from the answers as they arrive to the files that go back."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from nn.commands import main
from nn.commands.class_record import read_class_record
from tests.classes.test_downloads import zipped

ROSTER = """\
Student,ID,Section,Week 3 (77)
    Points Possible,,,20.00
"Example, Zoë",101,A,
"Sample, Bo",102,A,
"Sample, Bo",103,A,
=1+1 <b>,104,A,
"""
NAMES = ["Example, Zoë", "Sample, Bo", "Sample, Bo", "=1+1 <b>"]


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    (folder / "roster.csv").write_text(ROSTER, "utf-8")
    options = ["--students", str(folder / "roster.csv"), "--secret", "s", "--format", "tex"]
    main(["homework", "2-2-1", *options, "--out", str(folder / "week3")])
    return folder


@pytest.fixture
def entries(week, tmp_path, monkeypatch):
    shutil.copytree(week, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return read_class_record(Path("week3")).entries


def answer_file(entry, saved="2031-01-02T10:00:00Z", **changes):
    answers = {blank: str(number) for blank, number in entry.answers.items()}
    content = {"sheet": entry.sheet, "title": "T", "student": entry.student.name, "saved": saved}
    return json.dumps({"format": "buthow answer file", "version": 1, **content, "answers": answers | changes})


def form(headings, *rows, entries):
    """Write a table. Each row ends in the place of the student whose right answers it gets, or in None."""
    blanks = list(entries[0].answers)
    with open("form.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*headings, *(f"Q{k}. {blank}" for k, blank in enumerate(blanks, 1))])
        for *cells, place in rows:
            writer.writerow(cells if place is None else [*cells, *entries[place].answers.values()])
    return "form.csv"


def marked(capsys, answers, *options):
    capsys.readouterr()
    assert main(["mark", "week3", str(answers), "--json", *options]) == 0
    results = json.loads(capsys.readouterr().out)
    assert [result["student"] for result in results[:4]] == NAMES
    return [result["score"] for result in results], [result["note"] for result in results]


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["mark", "week3", *arguments])
    return capsys.readouterr().err


def test_a_canvas_download_is_marked_and_the_gradebook_filled_in(entries, capsys):
    files = {
        "examplezoe_101_1_a.json": answer_file(entries[0], "2031-01-02T10:00:00Z"),
        "examplezoe_101_2_b.json": answer_file(entries[0], "2031-01-02T11:00:00+02:00", E=""),
        "samplebo_LATE_103_3_a.json": answer_file(entries[2], E=""),
        "b_104_4_a.json": answer_file(entries[3], E="<script>"),
    }
    scores, notes = marked(capsys, zipped("d.zip", files), "--out", "marked", "--gradebook", "roster.csv")
    assert scores == [1, None, 17 / 18, 17 / 18]
    assert notes == [
        "",
        "Nothing was handed in.",
        "",
        "No number could be read, and no mark was given, for E.",
    ]
    grades = list(csv.reader(Path("marked/grades.csv").read_text("utf-8-sig").splitlines()))
    assert [row[:2] for row in grades] == [
        ["student", "score"],
        ["Example, Zoë", "1"],
        ["Sample, Bo", ""],
        ["Sample, Bo", "0.9444"],
        ["'=1+1 <b>", "0.9444"],
    ]
    page = Path("marked", grades[4][-1]).read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script>" not in page and "<b>" not in page
    gradebook = csv.reader(Path("marked/gradebook.csv").read_text("utf-8").splitlines())
    assert [row[-1] for row in gradebook] == ["Week 3 (77)", "20.00", "20", "", "18.89", "18.89"]


def test_a_file_that_does_not_count_is_named_beside_the_score_of_one_that_does(entries, capsys):
    files = {
        "samplebo_102_1_own.json": answer_file(entries[1]),
        "samplebo_102_2_b.json": answer_file(entries[0]),
    }
    scores, notes = marked(capsys, zipped("d.zip", files))
    assert scores[1] == 1
    assert notes[1].endswith("b.json was set aside. These are answers to another student's sheet.")


def test_nobody_gets_the_mark_of_another_students_work(entries, capsys):
    files = {
        "samplebo_102_1_a.json": answer_file(entries[0]),
        "visitor_999_2_a.json": answer_file(entries[2]),
        "b_104_3_a.json": answer_file(entries[3]._replace(sheet="last week's")),
    }
    scores, notes = marked(capsys, zipped("d.zip", files))
    assert scores == [None] * 5
    words = ["Nothing", "another student's sheet", "Nothing", "another homework", "matches nobody"]
    assert all(word in note for word, note in zip(words, notes))


def test_with_blind_marking_the_sheet_says_whose_it_is(entries, capsys):
    Path("moodle.csv").write_text("Identifier,Grade,Maximum grade\nParticipant 1,,8\nParticipant 2,,8\n")
    uploads = enumerate([entries[0], entries[1], entries[1]], 1)
    files = {f"Participant_{n}_assignsubmission_file/a.json": answer_file(entry) for n, entry in uploads}
    scores, notes = marked(capsys, zipped("d.zip", files), "--out", "marked", "--gradebook", "moodle.csv")
    assert scores == [1, None, None, None] and "Several students" in notes[1]
    assert Path("marked/gradebook.csv").read_text().splitlines()[1:] == [
        "Participant 1,8,8",
        "Participant 2,,8",
    ]


def test_a_bad_file_is_a_note_on_that_student_alone(entries, capsys):
    files = {
        "answers-Zoe-Example (1).json": "{",
        "samplebo_102_1_work.zip": "",
        "samplebo_103_2_photo.jpg": "",
        "renamed.json": answer_file(entries[3]),
    }
    scores, notes = marked(capsys, zipped("d.zip", files))
    assert scores == [None, None, None, 1]
    assert all(word in note for word, note in zip(["(1).json", "archive", "no answer file"], notes))


def test_a_form_matches_names_as_they_are_typed_and_the_last_row_counts(entries, capsys):
    rows = [
        ("Zoë Example", "", None),
        (" zoe EXAMPLE", "", 0),
        ("Bo Sample", "103", 2),
        ("Bo Sample", "", 1),
        ("Zo Exampel", "", 0),
    ]
    scores, notes = marked(capsys, form(["Your name", "Student ID"], *rows, entries=entries))
    assert scores == [1, None, 1, None, None, None]
    assert "any of 2 students" in notes[4] and "matches nobody" in notes[5]


@pytest.mark.parametrize(
    ("first", "second", "score"),
    [
        ("2031/01/02 1:00:00 PM GMT+1", "2031/01/02 9:00:00 AM GMT+1", 1),
        ("2031-01-02T09:00:00Z", "2031-01-02T13:00:00Z", 0),
        ("01/02/2031 09:00", "31/01/2031 10:00", 1),
        ("2/1/31 9:00:00", "1/31/31 10:00:00", 1),
        ("1 February 2031  9:00 AM", "31 January 2031  9:00 AM", 1),
        ("01/02/2031", "02/01/2031", None),
        ("late", "early", None),
    ],
)
def test_a_forms_times_say_which_attempt_is_the_latest(entries, capsys, first, second, score):
    rows = [(first, "Zoë Example", 0), (second, "Zoë Example", None), ("Total", "", None)]
    assert marked(capsys, form(["Timestamp", "Name"], *rows, entries=entries))[0][0] == score


def test_a_blank_with_no_column_is_named_before_any_mark_is_given(entries, capsys):
    path = Path(form(["Name"], ("Zoë Example", 0), entries=entries))
    path.write_text(path.read_text("utf-8").replace("Q1. z₁₁", "first sum"), "utf-8")
    message = refusal(capsys, "form.csv", "--out", "marked")
    assert "no column for z₁₁" in message and "'first sum'" in message and not Path("marked").exists()


def test_the_commonest_slip_is_printed_with_the_number_of_students(entries, capsys):
    files = {f"{k}a.json": answer_file(each, E=str(-each.answers["E"])) for k, each in enumerate(entries[:3])}
    main(["mark", "week3", str(zipped("d.zip", files)), "--out", "marked"])
    printed = capsys.readouterr().out
    first = printed.partition("by the number of students:\n")[2].splitlines()[0]
    assert first.split()[0] == "3" and "sign" in first and first.endswith("Most often in E.")
    assert "Needs a look:\n  =1+1 <b>: Nothing was handed in." in printed


def test_a_second_run_replaces_its_own_outputs_and_nothing_else(entries, capsys):
    marked(
        capsys, form(["Name"], ("Nobody", 0), entries=entries), "--out", "marked", "--gradebook", "roster.csv"
    )
    assert "is an input" in refusal(
        capsys, "form.csv", "--out", "marked", "--gradebook", "marked/gradebook.csv"
    )
    Path("marked/feedback/mine.html").write_text("mine")
    marked(capsys, form(["Name"], ("Zoë Example", 0), entries=entries), "--out", "marked")
    pages = ["01-example-zoe.html", "02-sample-bo.html", "03-sample-bo.html", "04-1-1-b.html", "mine.html"]
    assert sorted(page.name for page in Path("marked/feedback").iterdir()) == pages
    assert not Path("marked/gradebook.csv").exists()
    Path("marked/grades.csv").write_text("marks entered by hand")
    assert "was edited" in refusal(capsys, "form.csv", "--out", "marked")
    assert Path("marked/grades.csv").read_text() == "marks entered by hand"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("absent.zip", "no file or folder 'absent.zip'"),
        ("form.xlsx", "Save it as CSV"),
        ("nameless.csv", "no column of names"),
        ("nested.zip", "inside it is not opened"),
        ("nested.zip --gradebook roster.csv", "needs --out"),
        ("nested.zip --column A", "give --gradebook"),
        ("nested.zip --out week3", "one of the inputs"),
        ("nested.zip --out roster.csv", "is a file"),
    ],
)
def test_bad_arguments_are_named(entries, capsys, arguments, words):
    Path("form.xlsx").write_bytes(b"PK")
    Path("nameless.csv").write_text("z11,a11\n1,1\n")
    zipped("nested.zip", {"inner.zip": ""})
    assert words in refusal(capsys, *arguments.split())
