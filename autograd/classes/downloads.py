"""Sorts what was handed in by student: a plain folder, or the zip that Canvas or Moodle gives."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from autograd.classes.outputs import LIST_OF_OUTPUTS
from autograd.classes.roster import Student
from autograd.classes.tables import single_spaced

MAX_ZIP_FILES = 50_000
MAX_ZIP_BYTES = 2_000_000_000
ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")

_CANVAS = re.compile(r"(?P<name>[^_]*)(_LATE|_late)?_(?P<id>\d+)_(?P<upload>\d+)_(?P<file>.+)")
_MOODLE = re.compile(r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_(file|onlinetext)_?(?P<file>.*)")
_REPEAT = re.compile(r"-(\d+|[0-9a-f-]{36})(?=\.\w+$)")  # what Canvas adds to a name that it has seen


class _Upload(NamedTuple):
    """A file or folder that a platform has named after a student."""

    number: int  # Canvas gives a later upload a higher one. From Moodle it is 0.
    name: str  # as the student gave it
    path: Path
    shown: Path


class HandIn(NamedTuple):
    """One student's work."""

    student: Student  # as the platform names them, with an id, or else the name of the file or folder
    path: Path  # a file or a folder, which may be a copy
    shown: Path  # where the teacher finds it

    @classmethod
    def at(cls, path: Path, shown: Path) -> HandIn:
        return cls(Student(single_spaced(path.absolute().name if path.is_dir() else path.stem)), path, shown)

    def shown_as(self, file: Path) -> str:
        """Return where the teacher finds one of its files."""
        if self.student.ids:  # The platform gave the file another name.
            return str(self.shown)
        return str(self.shown / file.relative_to(self.path))


def hand_ins_in(path: Path, scratch: Path) -> list[HandIn]:
    """Return each file and folder in a folder, or in a zip, which is unpacked in `scratch`."""
    folder = path if path.is_dir() else _unpacked(path, scratch)
    return [HandIn.at(entry, path / entry.name) for entry in _entries(folder)]


def by_student(entries: list[HandIn], scratch: Path) -> list[HandIn]:
    """Return the entries, with those that a platform names after one student gathered in `scratch`."""
    found = []
    uploads: dict[Student, list[_Upload]] = defaultdict(list)
    # Canvas gives each upload its own number. So if two names share their start, as lab_1_2_ann.py and
    # lab_1_2_bo.py do, they only look like Canvas's.
    starts = Counter(_CANVAS.sub(r"\g<name>_\g<id>_\g<upload>", entry.path.name) for entry in entries)
    for entry in entries:
        canvas = _CANVAS.fullmatch(entry.path.name)
        moodle = _MOODLE.fullmatch(entry.path.name)
        if moodle:
            # The number is the one in the grading worksheet, and no other id of the student's.
            student = Student(single_spaced(moodle["name"]), (f"Participant {moodle['id']}",))
            uploads[student].append(_Upload(0, moodle["file"], entry.path, entry.shown))
        elif canvas and starts[f"{canvas['name']}_{canvas['id']}_{canvas['upload']}"] == 1:
            student = Student(canvas["name"], (canvas["id"],))
            uploads[student].append(_Upload(int(canvas["upload"]), canvas["file"], entry.path, entry.shown))
        else:
            found.append(entry)
    for student, files in uploads.items():
        copy = Path(tempfile.mkdtemp(dir=scratch))
        latest_first = sorted(files, reverse=True)
        for upload in latest_first:
            _restore(upload.path, upload.name, copy, is_canvas=upload.number > 0)
        found.append(HandIn(student, copy, latest_first[0].shown))
    return found


def is_upload(path: Path) -> bool:
    """Say whether a platform named this file or folder after a student."""
    return bool(_MOODLE.fullmatch(path.name) or _CANVAS.fullmatch(path.name))


def files_in(path: Path) -> Iterator[Path]:
    """Yield a file, or those under a folder, less what is hidden or belongs to a virtual environment."""
    if path.is_file():
        yield path
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if _is_work(Path(parent, name)))
        files = (Path(parent, name) for name in sorted(names))
        yield from (file for file in files if _is_work(file) and file.is_file())


def has_archive(hand_in: HandIn) -> bool:
    return any(file.suffix.lower() in ARCHIVES for file in files_in(hand_in.path))


def nothing_to_mark(hand_in: HandIn, wanted: str) -> str:
    """Return the note for work that has no file of the `wanted` kind."""
    if has_archive(hand_in):
        return "The work is in an archive of its own, which is not opened. Unpack it, and run this again."
    return f"There is no {wanted} in what was handed in."


def _entries(folder: Path) -> list[Path]:
    return sorted(filter(_is_work, folder.iterdir()))


def _is_work(path: Path) -> bool:
    if path.name.startswith(".") or path.name in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"):
        return False
    return not any(os.path.exists(path / sign) for sign in ("pyvenv.cfg", LIST_OF_OUTPUTS))


def _restore(entry: Path, name: str, folder: Path, is_canvas: bool) -> None:
    """Copy an upload under the name that the student gave it, so that their imports work."""
    if entry.is_dir():
        shutil.copytree(entry, folder, symlinks=True, dirs_exist_ok=True)
        return
    # Canvas renames a second engine.py as engine-1.py, so the name without that ending is tried first.
    names = [_REPEAT.sub("", name), name] if is_canvas else [name]
    free = [each for each in names if not (folder / each).exists()]
    if free:  # If not, a later upload has taken its place.
        shutil.copyfile(entry, folder / free[0])


def _unpacked(path: Path, scratch: Path) -> Path:
    """Unpack a zip, and return the folder in which the students' work lies."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        with zipfile.ZipFile(path) as archive:
            _check(archive.infolist())
            archive.extractall(folder)
    except Exception as error:  # Each kind of compression raises errors of its own.
        raise ValueError(f"{path} cannot be unpacked: {str(error).rstrip('.'):.200}.") from None
    entries = _entries(folder)
    if len(entries) == 1 and entries[0].is_dir() and not _MOODLE.fullmatch(entries[0].name):
        return entries[0]  # The teacher zipped the folder itself.
    return folder


def _check(members: list[zipfile.ZipInfo]) -> None:
    if len(members) > MAX_ZIP_FILES:
        raise ValueError(f"it holds more than {MAX_ZIP_FILES:,} files")
    # zipfile never unpacks more than the size that a member states.
    if sum(member.file_size for member in members) > MAX_ZIP_BYTES:
        raise ValueError(f"it holds more than {MAX_ZIP_BYTES:,} bytes")
    for member in members:
        place = PureWindowsPath(member.filename)  # It knows both kinds of slash.
        if place.anchor or ".." in place.parts:
            raise ValueError(f"the path {member.filename!r:.100} leads out of its folder")
        if member.flag_bits & 1:  # the zip format's flag for encryption
            raise ValueError("it needs a password")
