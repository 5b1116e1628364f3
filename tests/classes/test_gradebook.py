"""A copy of the export gets each score in its student's row, and nothing else changes."""

import pytest

from autograd.classes.gradebook import Gradebook
from autograd.classes.results import Result
from autograd.classes.roster import Student

CANVAS = """\
Student,ID,Section,Week 2 (76),Week 3 (77),Current Score
,,,,Manual Posting,
    Points Possible,,,5.00,20.00,(read only)
"Example, Zoë",101,A,4,,80
"Sample, Bo",102,A,-1,7,
"Sample, Bo",103,A,,,
"""
MOODLE = """\
\ufeffIdentifier;Full name;Grade;Maximum grade;Last modified (grade);Online text
Participant 7;Zoë Example;;10,00;-;=1+1
"""


def filled(tmp_path, text, column, *results):
    (tmp_path / "export.csv").write_text(text, "utf-8")
    gradebook = Gradebook(tmp_path / "export.csv", column)
    notes = [result.note for result in gradebook.fill_in(list(results))]
    return gradebook.content().decode().replace("\r\n", "\n"), notes


@pytest.mark.parametrize("column", ["week 3", "Week 3 (77)"])
def test_canvas_scores_are_scaled_and_a_missing_score_changes_nothing(tmp_path, column):
    results = [
        Result(Student("Zoe Example"), 2 / 3),
        Result(Student("Bo Sample", ("102",)), None),
        Result(Student("Bo Sample", ("103",)), 1.0),
    ]
    expected = CANVAS.replace("4,,80", "4,13.33,80").replace("103,A,,,", "103,A,,20,")
    assert filled(tmp_path, CANVAS, column, *results) == (expected, ["", "", ""])


def test_moodle_keeps_its_separator_and_decimal_mark_and_gets_no_formula(tmp_path):
    text, _ = filled(tmp_path, MOODLE, None, Result(Student("Participant", ("Participant 7",)), 0.75))
    assert text == MOODLE.replace(";;", ";7,5;").replace("=1+1", "'=1+1")


@pytest.mark.parametrize("names", [["Bo Sample"], ["Nobody"], ["Zoë Example", "Zoe Example"]])
def test_a_score_goes_in_no_row_that_may_be_someone_elses(tmp_path, names):
    text, notes = filled(tmp_path, CANVAS, "Week 3", *(Result(Student(name), 1.0) for name in names))
    assert text == CANVAS
    assert all("by hand" in note for note in notes)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (CANVAS, None, r"--column .*: 'Week 2 \(76\)', 'Week 3 \(77\)'\.$"),
        (CANVAS, "ID", "--column"),
        ("Name,Week 3\nZoë,\n", "Week 3", "how many points"),
    ],
)
def test_a_column_that_is_not_plain_is_asked_for(tmp_path, text, column, message):
    with pytest.raises(ValueError, match=message):
        filled(tmp_path, text, column)
