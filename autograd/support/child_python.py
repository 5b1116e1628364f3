"""Starting a second Python that finds the same packages as this one."""

from __future__ import annotations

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
