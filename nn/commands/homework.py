"""Write a worksheet and its key for each student, each with numbers of their own.

To mark a sheet, make it again with nn.homework: its seed is the student's name, or the sheet's number.
"""

from __future__ import annotations

import argparse
import re
import unicodedata
from collections import Counter
from pathlib import Path

from autograd.support.floats import whole_number

MAX_STUDENTS = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sizes", help="the inputs and then each layer's units, such as 2-2-1")
    add(
        "--students", default="1", metavar="N|FILE", help="how many, or a UTF-8 file with a name on each line"
    )
    add("--out", default="sheets", metavar="FOLDER", help="where to write (default: sheets)")
    add("--activation", default="relu", help="relu (the default), linear, sigmoid or tanh")
    add("--output", default="linear", help="linear (the default), or sigmoid with the cross-entropy")
    add("--lr", type=float, help="end in a weight update at this learning rate")
    add("--title", help="the heading of each sheet")
    add("--secret", default="", help="any text: it changes the numbers, so students cannot make the key")
    add("--notation", choices=["li", "hamilton"], help="whose lecture's symbols to use (default: li)")
    add("--format", default="pdf", choices=["pdf", "html", "tex"])
    add("--paper", default="a4", choices=["a4", "letter"])


def run(options: argparse.Namespace) -> int:
    from nn.lessons.homework_sheets import homework

    if not re.fullmatch(r"\d+(-\d+)+", options.sizes):
        raise ValueError(f"Give the sizes as in 2-2-1, but got {options.sizes!r:.60}.")
    sizes = list(map(int, options.sizes.split("-")))
    chosen = {
        name: getattr(options, name) for name in ("activation", "output", "lr", "title", "secret", "notation")
    }
    chosen = {name: choice for name, choice in chosen.items() if choice is not None}
    folder = Path(options.out).expanduser()
    try:
        seeds = _seeds(options.students)
        sheets = [homework(sizes, seed=seed, **chosen) for seed in seeds]
        folder.mkdir(parents=True, exist_ok=True)
        for number, (seed, sheet) in enumerate(zip(seeds, sheets), 1):
            name = "-".join([f"{number:0{max(2, len(str(len(seeds))))}}", *_file_words(seed)])
            sheet.save(folder / f"sheet-{name}.{options.format}", options.paper)
            sheet.key.save(folder / f"key-{name}.{options.format}", options.paper)
    except (OSError, ModuleNotFoundError, RuntimeError) as error:  # a folder, Typst or Graphviz
        raise ValueError(error) from None
    print(f"Wrote {len(seeds)} {'sheet' if len(seeds) == 1 else 'sheets'}, each with its key, in {folder}.")
    return 0


def _seeds(students: str) -> list[int | str]:
    """Return the students' numbers or their names."""
    from nn.lessons.homework_sheets import plain_seed

    if re.fullmatch(r"-?\d+", students):
        return list(range(1, whole_number("--students", int(students), most=MAX_STUDENTS) + 1))
    try:
        text = unicodedata.normalize("NFC", Path(students).expanduser().read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(
            f"{students} is not UTF-8 text. Save it as that, with a name on each line."
        ) from None
    names = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    whole_number(f"The number of names in {students}", len(names), most=MAX_STUDENTS)
    if twice := [name for name, count in Counter(map(plain_seed, names)).items() if count > 1]:
        raise ValueError(
            f"{twice[0]!r:.60} is listed twice, and would get the same sheet. Tell the two apart."
        )
    return [*names]


def _file_words(seed: int | str) -> list[str]:
    """Return the words of a name, in letters that any file system takes."""
    name = seed[:48] if isinstance(seed, str) else ""
    return "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in name).split()
