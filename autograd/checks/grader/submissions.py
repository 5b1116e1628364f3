"""Which files and folders on the command line are one student's. Nothing here runs a student's code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from autograd.checks.grader.loading import has_engine, text_of
from autograd.classes.downloads import HandIn, by_student, files_in, hand_ins_in, is_upload
from autograd.classes.roster import Student

WANTED = ".py file or notebook"


def submissions(paths: Iterable[Path], scratch: Path) -> list[HandIn]:
    """Return each file, and what each folder or zip holds: a student's work in every file and subfolder."""
    entries = []
    for path in dict.fromkeys(paths):
        if is_upload(path) or (path.is_file() and path.suffix.lower() != ".zip"):
            entries.append(HandIn.at(path, path))
            continue
        inside = hand_ins_in(path, scratch)
        code = [file for entry in inside for file in code_in(entry.path)]
        if not code and not any(is_upload(entry.path) for entry in inside):
            raise ValueError(f"There is no {WANTED} in {str(path)!r}. A zip inside it is not opened.")
        if _is_one_project(inside, code):
            entries.append(HandIn(HandIn.at(path, path).student, inside[0].path.parent, path))
        else:
            entries += [entry for entry in inside if entry.path.name != "__init__.py"]
    return _told_apart(by_student(entries, scratch))


def code_in(path: Path) -> list[Path]:
    return [file for file in files_in(path) if file.suffix.lower() in (".py", ".ipynb")]


def engines_among(files: list[Path]) -> list[Path]:
    return [file for file in files if has_engine(text_of(file))]


def _is_one_project(entries: list[HandIn], files: list[Path]) -> bool:
    """Say whether several entries hold code, all of which imports one engine or is imported by it."""
    if sum(bool(code_in(entry.path)) for entry in entries) < 2:
        return False
    engines = engines_among(files)
    if len(engines) != 1 or any(is_upload(entry.path) for entry in entries):
        return False
    engine = engines[0]
    others = [file for file in files if file != engine and file.stem != "__init__"]
    return all(_imports(file, engine.stem) or _imports(engine, file.stem) for file in others)


def _imports(file: Path, name: str) -> bool:
    """Say whether the name is in one of the file's imports."""
    return re.search(rf"""(?m)^[ \t"]*(from|import) .*\b{re.escape(name)}\b""", text_of(file)) is not None


def _told_apart(found: list[HandIn]) -> list[HandIn]:
    """Name by their paths those that have the same name, as ann/engine.py and bo/engine.py do."""
    count = Counter(each.student for each in found)
    return [
        each._replace(student=Student(str(each.shown))) if count[each.student] > 1 else each for each in found
    ]
