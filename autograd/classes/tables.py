"""Reads and writes a CSV table of students: a roster, a gradebook, a form's answers, or the grades."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

MAX_TABLE_BYTES = 20_000_000
SEPARATORS = ",;\t"
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")

# Patterns for headings, as `plain_heading` writes them. Platforms translate theirs.
FULL_NAME = (
    r"(\d+ )?(what is |what s )?(your |student s |students? )?(full )?name\d?|students?|learner|participant"
    "|vollstandiger name|nom complet|nombre completo|nome completo|volledige naam"
)
FIRST_NAME = "(your |student )?(first|given|fore) ?names?|first|vorname|prenom|nombre|nome|voornaam"
LAST_NAME = (
    "(your |student )?(last|family|sur) ?names?|last|nachname|nom( de famille)?|apellidos?( s)?|cognome"
)


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    headings: list[str]
    rows: list[list[str]]  # below the headings, each at least as long as they are

    def columns(self, pattern: str) -> list[int]:
        """Return the position of each column whose heading fits the pattern."""
        return [k for k, heading in enumerate(self.headings) if re.fullmatch(pattern, plain_heading(heading))]

    @cached_property
    def name_columns(self) -> list[int]:
        """The columns that together spell a student's name."""
        full = self._in_use(self.columns(FULL_NAME))
        first = self._in_use(self.columns(FIRST_NAME))
        last = self._in_use(self.columns(LAST_NAME))
        if first and last:
            return first + last
        if full:  # Beside "First name", a column "Name" holds the rest.
            return first + full + last
        return self.columns("identifier")[:1]  # With blind marking, Moodle gives no other name.

    def _in_use(self, columns: list[int]) -> list[int]:
        """Return the first of the columns that is not empty. A form may add a "Name" that it never fills."""
        filled = [k for k in columns if any(row[k].strip() for row in self.rows)]
        return (filled or columns)[:1]

    def name_in(self, row: list[str]) -> str:
        return single_spaced(" ".join(row[k] for k in self.name_columns))


def read_table(path: Path) -> Table:
    table = find_table(path, read_text(path))
    if table is None:
        raise no_names(path)
    return table


def find_table(path: Path, text: str) -> Table | None:
    """Return the table that starts at the first row with a heading for names, or None if no row has one."""
    found = []
    for separator in SEPARATORS:
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        except csv.Error as error:
            raise ValueError(f"{path} cannot be read as CSV: {error}.") from None
        for k, headings in enumerate(rows[:20]):  # A title may stand above the headings.
            if Table(path, separator, headings, []).name_columns:
                filled = [row for row in rows[k + 1 :] if "".join(row).strip()]
                below = [row + [""] * (len(headings) - len(row)) for row in filled]
                found.append(Table(path, separator, headings, below))
    return max(found, key=lambda table: len(table.headings), default=None)


def read_text(path: Path) -> str:
    if path.suffix.lower() in SPREADSHEETS:
        raise ValueError(f"{path} is a spreadsheet. Save it as CSV UTF-8, and give that file.")
    not_utf8 = ValueError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, and give that file.")
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise ValueError(f"{path} is over the limit of {MAX_TABLE_BYTES:,} bytes for a table.")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise not_utf8 from None
    if "\0" in text:  # UTF-16 can pass for UTF-8 with a zero between the letters.
        raise not_utf8
    return text


def as_csv(rows: list[list[str]], separator: str = ",") -> str:
    """Return a table's text, in which a spreadsheet will take no cell for a formula."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: str) -> str:
    is_number = re.fullmatch(r"[-+]?[\d.,]*", cell)
    if cell.lstrip().startswith(("=", "+", "-", "@")) and not is_number:
        return f"'{cell}"
    return cell


def no_names(path: Path) -> ValueError:
    return ValueError(
        f'{path} has no column of names. Head one column "Name", or two "First name" and "Last name".'
    )


def single_spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def without_accents(text: str) -> str:
    """Return the text in small letters, without its accents or invisible characters."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    # The marks of other scripts, such as Devanagari's vowels, are part of the spelling.
    return re.sub("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]", "", letters).casefold()


def plain_heading(heading: str) -> str:
    """Return a heading's words.

    >>> plain_heading(" Full_Name: ")
    'full name'
    """
    return " ".join(re.findall(r"[^\W_]+", without_accents(heading)))
