"""A roster gives one student for each person in it, however it was exported."""

import pytest

from autograd.classes.roster import Roster, Student, name_key, read_roster

CANVAS = """\
Student,ID,SIS User ID,Section,Week 3 (77)
,,,,Manual Posting
    Points Possible,,,,20.00
"Example, Zoë",101,s1,A,
"Sample, Bo",102,,A,
"Student, Test",999,,A,
"""


def roster(tmp_path, text, name="roster.csv"):
    (tmp_path / name).write_text(text, "utf-8")
    return read_roster(tmp_path / name)


def test_canvas_rows_that_are_not_students_are_left_out(tmp_path):
    assert roster(tmp_path, CANVAS) == [
        Student("Example, Zoë", ("101", "s1")),
        Student("Sample, Bo", ("102",)),
    ]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("start", ["", "\ufeff", "Week 3\n\n"])
def test_first_and_last_names_are_joined(tmp_path, separator, start):
    text = "Surname,First name,ID number,Email address\r\nExample,Zoë,7,z@example.org\r\n,,,\r\n"
    found = roster(tmp_path, start + text.replace(",", separator))
    assert found == [Student("Zoë Example", ("7",), "z@example.org")]


@pytest.mark.parametrize("name", ["names.txt", "names.csv", "names"])
def test_a_name_on_each_line_is_read_whole(tmp_path, name):
    found = roster(tmp_path, 'Example,  Zoë\n\nSample, Bo, Jr.\n"Other, Al"\n李 雷\n', name)
    assert [student.name for student in found] == ["Example, Zoë", "Sample, Bo, Jr.", "Other, Al", "李 雷"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.csv", "who,mark\nZoë,3\n", "no column of names"),
        ("r.csv", "Name,ID\n", "from 1 to 2,000"),
        ("r.txt", "Zoë\n" * 2001, "from 1 to 2,000"),
        ("r.xlsx", "PK", "Save it as CSV"),
        ("r.csv", "N\0a\0m\0e\0", "not UTF-8"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        roster(tmp_path, text, name)


def test_names_match_whatever_their_case_accents_or_order():
    assert name_key("Łucja Søren-Weiß") == name_key("weiss soren, LUCJA")
    assert name_key("राम") != name_key("रमा")


CLASS = [
    Student("Example, Zoë", ("007",), "z@example.org"),
    Student("Bo Sample", ("102",)),
    Student("Bo Sample", ("103",)),
    Student("Wei Li"),
    Student("Li Wei"),
]


@pytest.mark.parametrize(
    ("given", "places"),
    [
        (Student("zoe  EXAMPLE"), [0]),
        (Student("examplezoe"), [0]),
        (Student("Z@example.org"), [0]),
        (Student("Zozo", ("7",)), [0]),
        (Student("Bo Sample"), [1, 2]),
        (Student("Bo Sample", ("103",)), [2]),
        (Student("Bo Sample (103)"), [2]),
        (Student("Zoë Example", ("102",)), [0, 1]),
        (Student("li wei"), [4]),
        (Student("Li, Wei"), [3, 4]),
        (Student("Zoë"), []),
        (Student(""), []),
    ],
)
def test_a_name_or_an_id_gives_each_student_it_could_mean(given, places):
    assert Roster(CLASS).places(given) == places


def test_another_id_means_another_student_only_if_both_lists_use_the_same_ids():
    namesake = Student("Zoë Example", ("999",))
    assert Roster(CLASS).places_of_all([namesake, Student("Bo Sample", ("102",))]) == [[], [1]]
    assert Roster(CLASS).places_of_all([namesake, Student("Wei Li", ("998",))]) == [[0], [3]]
