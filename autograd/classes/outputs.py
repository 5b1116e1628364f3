"""The folder of results. A second run replaces what the first wrote, and never anything else."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path

from autograd.system.files import replace_file

#: A file with a line for each output: the digest of its bytes, and its name.
LIST_OF_OUTPUTS = ".buthow-outputs"


class Outputs:
    """Writes into one folder. A file there may be replaced only if it is just as an earlier run left it."""

    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        self.folder = folder
        self._inputs = {path.resolve() for path in inputs}
        if folder.resolve() in self._inputs:
            raise ValueError(f"{folder} is one of the inputs. Give --out a folder of its own.")
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"{folder} is a file. Give --out a folder.")
        listing = folder / LIST_OF_OUTPUTS
        self._lines = listing.read_text("utf-8", "replace").splitlines() if listing.exists() else []

    def check(self, names: Iterable[str]) -> None:
        """Raise a ValueError if writing a file of one of these names would lose something."""
        for name in names:
            path = self.folder / name
            if path.resolve() in self._inputs:
                raise ValueError(f"{path} is an input, and would be replaced. Give --out another folder.")
            if path.exists() and not self._is_as_we_left_it(name):
                raise ValueError(
                    f"{path} was edited, or not written by buthow. Move it, or give --out another folder."
                )

    def write(self, files: dict[str, bytes]) -> None:
        """Write the files, and remove those of an earlier run that they outdate."""
        self.check(files)
        earlier = {line.partition(" ")[2] for line in self._lines}
        present = [path.relative_to(self.folder).as_posix() for path in self.folder.glob("feedback/*")]
        # Only names that we could have written are removed, whatever the list has been edited to say.
        removable = earlier & {*present, "gradebook.csv"}
        for name in removable - files.keys():
            if self._is_as_we_left_it(name) and (self.folder / name).resolve() not in self._inputs:
                (self.folder / name).unlink()
        (self.folder / "feedback").mkdir(parents=True, exist_ok=True)
        lines = [_line(name, content) for name, content in files.items()]
        # The old files stay on the list for now, so that a run which is cut short can be repeated.
        self._list(self._lines + lines)
        for name, content in files.items():
            replace_file(self.folder / name, content)
        self._list(lines)

    def _is_as_we_left_it(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and _line(name, path.read_bytes()) in self._lines

    def _list(self, lines: list[str]) -> None:
        replace_file(self.folder / LIST_OF_OUTPUTS, "\n".join(lines).encode())


def _line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()} {name}"
