"""Fills in a copy of the teacher's own export from Canvas or Moodle, which that platform can import."""

from __future__ import annotations

import codecs
import re
from collections import Counter
from pathlib import Path

from autograd.classes.results import Result
from autograd.classes.roster import POINTS_POSSIBLE, Roster, student_rows
from autograd.classes.tables import as_csv, plain_heading, read_table

# Moodle's worksheet has this column just after the grade's.
_MAXIMUM = "maximum grade|bestwertung|note maximale|calificacion maxima|nota maxima"
_NUMBER = r"\d+([.,]\d+)?"


class Gradebook:
    """A platform's export, and the one column of it in which the scores go."""

    def __init__(self, path: Path, column: str | None) -> None:
        self._table = read_table(path)
        rows = student_rows(self._table)
        if not rows:
            raise ValueError(f"{path} has no students in it.")
        self.roster = Roster([student for student, _ in rows])
        self._rows = [row for _, row in rows]
        points = self._points_possible()
        self._column = self._choose(column, list(points))
        self._points = points[self._column]

    def _points_possible(self) -> dict[int, str]:
        """Return each column that takes grades, with its points as the table writes them."""
        table = self._table
        cells = {k - 1: self._rows[0][k] for k in table.columns(_MAXIMUM)}
        for row in table.rows:
            if table.name_in(row) == POINTS_POSSIBLE:
                cells = dict(enumerate(row[: len(table.headings)]))
        return {k: cell.strip() for k, cell in cells.items() if re.fullmatch(_NUMBER, cell.strip())}

    def _choose(self, wanted: str | None, columns: list[int]) -> int:
        table = self._table
        if not columns:
            raise ValueError(
                f"{table.path} does not say how many points are possible. Give Canvas's gradebook, with its "
                'row "Points Possible", or Moodle\'s grading worksheet, with its column "Maximum grade".'
            )
        fitting = columns
        if wanted is not None:
            fitting = [k for k in columns if plain_heading(wanted) in _spellings(table.headings[k])]
        if len(fitting) != 1:
            choices = ", ".join(repr(table.headings[k]) for k in columns)
            raise ValueError(f"Give --column one of the columns for grades in {table.path}: {choices}.")
        return fitting[0]

    def fill_in(self, results: list[Result]) -> list[Result]:
        """Enter the scores, and return the results with a note on each that could not be entered."""
        places = self.roster.places_of_all([result.student for result in results])
        claims = Counter(fits[0] for fits in places if len(fits) == 1)
        noted = []
        for result, fits in zip(results, places):
            if result.score is None:
                noted.append(result)
            elif len(fits) == 1 and claims[fits[0]] == 1:
                self._rows[fits[0]][self._column] = self._scaled(result.score)
                noted.append(result)
            else:
                note = "The gradebook has no row that is this student's alone, so enter the mark by hand."
                noted.append(result._replace(note=f"{result.note} {note}".strip()))
        return noted

    def _scaled(self, score: float) -> str:
        most = float(self._points.replace(",", "."))
        grade = f"{min(round(score * most, 2), most):.10g}"  # Moodle skips a grade above the maximum.
        return grade.replace(".", ",") if "," in self._points else grade

    def content(self) -> bytes:
        table = self._table
        start = codecs.BOM_UTF8 if table.path.read_bytes().startswith(codecs.BOM_UTF8) else b""
        return start + as_csv([table.headings, *table.rows], table.separator).encode()


def _spellings(heading: str) -> list[str]:
    """Return a heading with and without the number that Canvas adds, as in "Week 3 (4711)"."""
    return [plain_heading(heading), plain_heading(re.sub(r"\(\d+\)\s*$", "", heading))]
