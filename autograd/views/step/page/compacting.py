"""The page's files, made small for builder.py, because a notebook keeps a copy of them for every stepper.

This is not a parser. It relies on the layout that Biome gives, and on no string holding " // " or a
line break.
"""

from __future__ import annotations

import re
from importlib.resources.abc import Traversable


def compact(file: Traversable) -> str:
    """Return a script, a style sheet or some HTML with no comments, and less white space."""
    source = file.read_text(encoding="utf-8")
    if file.name.endswith(".js"):
        return _compact_script(source)
    if file.name.endswith(".css"):
        return _compact_style(source)
    return re.sub(r"\n\s+", "\n", source)


def _compact_script(source: str) -> str:
    source = re.sub(r"(?m)(^| )// .*|^//$", "", source)
    # Up to its first quote or slash, a line is certainly code, and is not inside a string or a pattern.
    source = re.sub(r"(?m)^[^\"'`/\n]*", lambda code: _without_spaces(code[0]), source)
    # Biome ends each statement with a semicolon, so line breaks mean nothing, unless they part two words.
    return re.sub(r"\s*\n\s*", "", re.sub(r"(?<=\w) *\n\s*(?=\w)", " ", source))


def _without_spaces(code: str) -> str:
    return re.sub(r" *([=,;:?(){}<>&|*]) *", r"\1", code)


def _compact_style(source: str) -> str:
    source = re.sub(r"(?s)/\*.*?\*/", "", source)
    source = re.sub(r"\s+", " ", source)
    return re.sub(r" ?([{};]) ?|([,:]) ", r"\1\2", source).strip()
