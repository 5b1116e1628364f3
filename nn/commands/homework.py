"""Write a worksheet and its key for each student, each with numbers of their own.

The folder also gets one file to hand out, and a record of the class, from which buthow mark works.
"""

from __future__ import annotations

import argparse
import re
import secrets
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from autograd.classes.roster import MAX_STUDENTS, Student, name_key, read_roster, words_in
from autograd.classes.tables import find_table, read_text
from autograd.support.floats import whole_number
from autograd.system.files import replace_file
from nn.commands.class_record import FILE_NAME, ClassRecord, IssuedSheet

_HAND_OUT = {
    "pdf": "Hand out: {path}, which has every sheet, to print.",
    "html": "Hand out: {path}, on which each student opens their own sheet.",
    "tex": "Hand out: each student's sheet, once LaTeX has set it.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sizes", help="the inputs and then each layer's units, such as 2-2-1")
    add(
        "--students",
        default="1",
        metavar="N|FILE",
        help="how many, a CSV roster, or a file with a name on each line",
    )
    add("--out", default="sheets", metavar="FOLDER", help="where to write (default: sheets)")
    add("--activation", default="relu", help="relu (the default), linear, sigmoid or tanh")
    add("--output", default="linear", help="linear (the default), or sigmoid with the cross-entropy")
    add("--lr", type=float, help="end in a weight update at this learning rate")
    add("--title", help="the heading of each sheet")
    add(
        "--secret",
        help="any text: it changes the numbers, so students cannot make the key (a roster gets a random one)",
    )
    add(
        "--notation",
        default="li",
        choices=["li", "hamilton"],
        help="whose lecture's symbols to use (default: li)",
    )
    add("--format", default="pdf", choices=["pdf", "html", "tex"])
    add("--paper", default="a4", choices=["a4", "letter"])


def run(options: argparse.Namespace) -> int:
    from autograd.views.sheets.formats import as_pdf
    from nn.commands import handout
    from nn.lessons.homework_sheets import homework

    if not re.fullmatch(r"\d+(-\d+)+", options.sizes):
        raise ValueError(f"Give the sizes as in 2-2-1, but got {options.sizes!r:.60}.")
    students, seeds = _students(options.students)
    chosen = _homework_options(options)
    sheets = [homework(seed=seed, **chosen) for seed in seeds]
    folder = Path(options.out).expanduser()
    try:
        _check_unused(folder)
        folder.mkdir(parents=True, exist_ok=True)
        # A run that fails half way must leave no sheets, or the next run would be refused.
        with TemporaryDirectory(prefix=".draft-", dir=folder) as temporary:
            draft = Path(temporary)
            documents = [sheet._document() for sheet in sheets]
            entries = [
                IssuedSheet(student, seed, document.id, sheet.answers)
                for student, seed, document, sheet in zip(students, seeds, documents, sheets)
            ]
            ClassRecord(chosen, entries).save(draft)
            if options.format == "pdf":
                replace_file(draft / "handout.pdf", as_pdf.write_all(documents, options.paper))
            elif options.format == "html":
                replace_file(draft / "handout.html", handout.page(students, documents, options.paper))
            digits = max(2, len(str(len(seeds))))
            for number, (seed, sheet) in enumerate(zip(seeds, sheets), 1):
                words = words_in(seed[:48]) if isinstance(seed, str) else []
                name = "-".join([f"{number:0{digits}}", *words])
                sheet.save(draft / f"sheet-{name}.{options.format}", options.paper)
                sheet.key.save(draft / f"key-{name}.{options.format}", options.paper)
            for file in sorted(draft.iterdir()):
                file.rename(folder / file.name)
    except (OSError, ModuleNotFoundError, RuntimeError) as error:  # a folder, Typst or Graphviz
        raise ValueError(error) from None
    print(f"Wrote {len(seeds)} {'sheet' if len(seeds) == 1 else 'sheets'}, each with its key, in {folder}.")
    print(_HAND_OUT[options.format].format(path=folder / f"handout.{options.format}"))
    print(f"Keep private: the keys, and {folder / FILE_NAME}, which has the answers and is needed to mark.")
    return 0


def _homework_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return each argument of `nn.homework` but the seed, so that the record depends on no default."""
    from autograd.views.sheets.worksheet import TITLE

    secret = options.secret
    if secret is None:
        # A count or a plain list of names has no secret, so the same command makes the same sheets again.
        secret = secrets.token_hex(16) if _is_roster(options.students) else ""
    return {
        "sizes": list(map(int, options.sizes.split("-"))),
        "activation": options.activation,
        "output": options.output,
        "lr": options.lr,
        "title": TITLE if options.title is None else options.title,
        "notation": options.notation,
        "secret": secret,
    }


def _is_count(given: str) -> bool:
    return bool(re.fullmatch(r"-?\d+", given))


def _is_roster(given: str) -> bool:
    path = Path(given).expanduser()
    return not _is_count(given) and find_table(path, read_text(path)) is not None


def _students(given: str) -> tuple[list[Student], list[int | str]]:
    """Return the students that --students gives, and the seed of each."""
    from nn.lessons.homework_sheets import plain_seed

    if _is_count(given):
        numbers = range(1, whole_number("--students", int(given), most=MAX_STUDENTS) + 1)
        return [Student(str(number)) for number in numbers], [*numbers]
    students = read_roster(given)
    bearers = Counter(name_key(student.name) for student in students)
    seeds = []
    for student in students:
        ids = student.identifiers
        has_namesake = bearers[name_key(student.name)] > 1
        seeds.append(f"{student.name} ({ids[0]})" if has_namesake and ids else student.name)
    for seed, count in Counter(map(plain_seed, seeds)).items():
        if count > 1:
            raise ValueError(
                f"{seed!r:.60} is listed twice, and would get the same sheet. "
                'Tell the two apart, as with a column "ID".'
            )
    return students, [*seeds]


def _check_unused(folder: Path) -> None:
    for pattern in (FILE_NAME, "handout.*", "sheet-[0-9]*", "key-[0-9]*"):
        for file in folder.glob(pattern):
            raise ValueError(
                f"{folder} already holds homework, such as {file.name}, and nothing was changed. "
                "Give a new folder with --out."
            )
