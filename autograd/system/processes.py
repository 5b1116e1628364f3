"""Our processes: what a command prints in, and how a child Python finds the same packages."""

from __future__ import annotations

import io
import os
import sys
import sysconfig
from pathlib import Path


def search_path() -> str:
    """Return the child's PYTHONPATH, which has any folder that a notebook has put on ours.

    The standard library comes first, so that no namesake hides a part of it. Next is this copy of buthow.
    """
    first = sysconfig.get_path("stdlib"), str(Path(__file__).parents[2])
    # Like `import`, pass over entries that are not text, such as a Path.
    return os.pathsep.join(folder for folder in (*first, *sys.path) if folder and isinstance(folder, str))


def write_utf8() -> None:
    """Print in UTF-8 from here on. Into a pipe or a file, Windows would use a code page that has no ∂."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
