"""Writing a user's file, so that a failure loses nothing."""

from __future__ import annotations

import os
import shutil
from pathlib import Path


def replace_file(path: str | os.PathLike[str], content: bytes) -> Path:
    """Write a new file beside the old one, swap them in one step, and return the path, with `~` expanded."""
    path = Path(path).expanduser()
    target = path.resolve()  # A link stays a link.
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot save {path}: it is not a regular file. Give the name of a file.")
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:  # It names the draft, of which the user has not heard.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
    return path
