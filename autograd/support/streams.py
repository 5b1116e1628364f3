"""The encoding of what our commands print."""

import io
import sys


def write_utf8() -> None:
    """Print in UTF-8 from here on. Into a pipe or a file, Windows would use a code page that has no ∂."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
