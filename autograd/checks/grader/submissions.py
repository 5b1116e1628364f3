"""Which files are submissions. Nothing here runs a student's code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

SUFFIXES = (".py", ".ipynb")


class Submission(NamedTuple):
    file: Path  # where the engine should be
    others: tuple[Path, ...] = ()  # the same student's other Python files


def submissions(paths: Iterable[Path]) -> list[Submission]:
    """Return each file, and what each folder holds: a submission in every file and in every subfolder."""
    found: list[Submission] = []
    for path in paths:
        if not path.exists():
            raise ValueError(f"There is no file or folder {str(path)!r}.")
        if not path.is_dir():
            found.append(Submission(path))
        elif not (files := list(_files(path))):
            raise ValueError(f"There is no .py file or notebook in {str(path)!r}.")
        elif _is_one_project(files):
            found += _of_one_student(files)
        else:
            students: dict[str, list[Path]] = {}
            for file in files:
                students.setdefault(file.relative_to(path).parts[0], []).append(file)
            students.pop("__init__.py", None)
            found += [each for name in sorted(students) for each in _of_one_student(students[name])]
    return list(dict.fromkeys(found))


def left_out(paths: Iterable[Path]) -> list[Path]:
    """Return what lies in these folders and holds no code, such as a student's .zip or an empty folder."""
    return [
        entry
        for path in paths
        if path.is_dir()
        for entry in sorted(path.iterdir())
        if not entry.name.startswith((".", "__"))
        if not (any(_files(entry)) if entry.is_dir() else entry.name.lower().endswith(SUFFIXES))
    ]


def _files(folder: Path) -> Iterator[Path]:
    """Yield the code under a folder, less what is hidden or belongs to a virtual environment."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and not Path(parent, f, "pyvenv.cfg").exists())
        yield from (Path(parent, n) for n in sorted(names) if n[0] != "." and n.lower().endswith(SUFFIXES))


def _of_one_student(files: list[Path]) -> list[Submission]:
    """Return each file that has an engine. If none seems to, the longest is tried."""
    engines = _engines(files) or [max(files, key=lambda file: len(text_of(file)))]
    modules = [file for file in files if file.suffix == ".py"]
    others = tuple(file for file in modules if file not in engines)
    is_only_one = len(modules) - len(others) == 1  # With two engines, we cannot tell whose the models are.
    return [Submission(file, others if is_only_one and file in modules else ()) for file in engines]


def _is_one_project(files: list[Path]) -> bool:
    """Say whether there is one engine, which each of the other files imports or is imported by."""
    engines = _engines(files)
    return len(engines) == 1 and all(
        file in engines
        or file.stem == "__init__"
        or imports(file, engines[0].stem)
        or imports(engines[0], file.stem)
        for file in files
    )


def _engines(files: list[Path]) -> list[Path]:
    return [file for file in files if has_engine(text_of(file))]


def has_engine(text: str) -> bool:
    return re.search(r"def\s+__(add|mul)__", text) is not None


def imports(file: Path, name: str) -> bool:
    """Say whether the name is in one of the file's imports."""
    return re.search(rf"""(?m)^[ \t"]*(from|import) .*\b{re.escape(name)}\b""", text_of(file)) is not None


def text_of(file: Path) -> str:
    """Return enough of a file's text to search. If it cannot be read, loading it will say why."""
    try:
        return file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
    except OSError:
        return ""
