"""Who is in a class, and which of them a typed name means. A student's *place* is their index in the list."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograd.classes.tables import Table, find_table, no_names, read_text, single_spaced, without_accents

MAX_STUDENTS = 2000

# Patterns for the headings of columns, as `tables.plain_heading` writes them.
ID = (
    "(your )?(sis |student )?(user |login )?id( number)?|(your )?(student|sheet) (number|no)|sheet|user ?name"
    "|identifi(er|ant|cador)"
)
EMAIL = "(your |student )?e ?mail( address| adresse)?"

# Canvas lists these among the students.
POINTS_POSSIBLE = "Points Possible"
_NOT_STUDENTS = ("", POINTS_POSSIBLE, "Student, Test")

# Unicode does not take these letters apart into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("'’‘ʼ`", "")
)


@dataclass(frozen=True)
class Student:
    name: str  # as the roster spells it
    ids: tuple[str, ...] = ()  # those that the roster gives, in the order of its columns
    email: str = ""

    @property
    def identifiers(self) -> list[str]:
        """Whatever can tell this student from a namesake."""
        return [id for id in (*self.ids, self.email) if id]


def read_roster(path: str | Path) -> list[Student]:
    """Return the students in a platform's CSV export, or in a file with a name on each line.

    Namesakes are all returned. Bad input raises ValueError.
    """
    path = Path(path).expanduser()
    text = read_text(path)
    table = find_table(path, text)
    if table is None:
        students = _one_on_each_line(path, text)
    else:
        students = [student for student, _ in student_rows(table)]
    if not 1 <= len(students) <= MAX_STUDENTS:
        raise ValueError(
            f"The number of names in {path} must be from 1 to {MAX_STUDENTS:,}, but is {len(students):,}."
        )
    return students


def student_rows(table: Table) -> list[tuple[Student, list[str]]]:
    """Return each student in a table, with their row."""
    return [(student_in(table, row), row) for row in table.rows if table.name_in(row) not in _NOT_STUDENTS]


def student_in(table: Table, row: list[str]) -> Student:
    columns = table.columns(ID)
    if table.columns("completion time"):  # In Microsoft Forms, "ID" only counts the responses.
        columns = [k for k in columns if k not in table.columns("id")]
    ids = [single_spaced(row[k]) for k in columns]
    emails = [single_spaced(row[k]) for k in table.columns(EMAIL)]
    return Student(table.name_in(row), tuple(filter(None, ids)), next(filter(None, emails), ""))


def _one_on_each_line(path: Path, text: str) -> list[Student]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    # "Last, First" is a name. A semicolon, or a number or an address in a cell of its own, is a table's.
    has_cells = [re.search(r';|,.*,|",|,"|[,\t]\s*(\d|\S+@)|^\d+[,\t]', line) for line in lines]
    # If half the lines have cells, this is a table that lacks a heading for its names.
    if 2 * sum(map(bool, has_cells)) >= max(len(lines), 2):
        raise no_names(path)
    # A spreadsheet puts quotes around a name that has a comma in it.
    return [Student(single_spaced(re.sub(r'^"([^"]*,[^"]*)"$', r"\1", line))) for line in lines]


def name_words(name: str) -> list[str]:
    """Return a name's words, in small letters and without accents."""
    return words_in(without_accents(name).translate(_PLAIN_LETTERS))


def words_in(text: str) -> list[str]:
    """Return each run of letters, marks and numbers, in any script."""
    return "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in text).split()


def name_key(name: str) -> str:
    """Return what the ways to type a name have in common, whatever their case, accents or order.

    >>> name_key("José O'Neil"), name_key("ONEIL, jose")
    ('jose oneil', 'jose oneil')
    """
    return " ".join(sorted(name_words(name)))


class Roster:
    """Finds the students whom a name, an id or an email address could mean."""

    def __init__(self, students: Sequence[Student]) -> None:
        self.students = students
        self._by_name: dict[str, set[int]] = defaultdict(set)
        self._by_id: dict[str, set[int]] = defaultdict(set)
        for place, student in enumerate(students):
            words = name_words(student.name)
            # Canvas joins the words of a name, and starts from the family name.
            joined = ["".join(words[k:] + words[:k]) for k in range(len(words))]
            with_id = [f"{student.name} {id}" for id in student.identifiers]
            for name in [student.name, *joined, *with_id]:
                self._by_name[name_key(name)].add(place)
            for key in _id_keys(student):
                self._by_id[key].add(place)
        self._by_name.pop("", None)

    def places(self, given: Student) -> list[int]:
        """Return the place in the roster of each student who fits. Only a single one is a match."""
        named = self._by_name.get(name_key(given.name), set())
        numbered = self._with_an_id_of(given)
        if not numbered:
            # Wei Li and Li Wei may both be in the class.
            same = {k for k in named if self.students[k].name.casefold() == given.name.casefold()}
            return sorted(same or named)
        # If the name is one student's and the id another's, it could be either.
        return sorted((named & numbered) or (named | numbered))

    def places_of_all(self, listed: Sequence[Student]) -> list[list[int]]:
        """Return the `places` of each student in a platform's list, whose ids have no typing errors.

        If some of its ids are in the roster, the two use the same ids. Then someone with a student's name
        but another id is a different person, and matches only a student for whom the roster has no id.
        """
        ids_fit = any(self._with_an_id_of(Student("", given.ids)) for given in listed)
        found = []
        for given in listed:
            places = self.places(given)
            if ids_fit and given.ids and not self._with_an_id_of(given):
                places = [place for place in places if not self.students[place].ids]
            found.append(places)
        return found

    def _with_an_id_of(self, given: Student) -> set[int]:
        return {place for key in _id_keys(given) for place in self._by_id.get(key, ())}


def _id_keys(student: Student) -> set[str]:
    """Return what singles a student out. An id or an address may have been typed in place of the name."""
    ids = student.identifiers
    if re.search(r"[\d@]", student.name):
        ids.append(student.name)
    # A spreadsheet may write 007 as 7, or as 7.0.
    return {id.casefold().lstrip("0").removesuffix(".0") for id in ids} - {""}


def no_match(places: list[int]) -> str:
    """Return the note for work that does not fit just one student."""
    if places:
        return f"This could be any of {len(places)} students in the class."
    return "This name matches nobody in the class."
