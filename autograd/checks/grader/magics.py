"""Parsing code that was copied out of a notebook. loading.py and the site both do this."""

from __future__ import annotations

import ast
import re

_MAGIC = re.compile(r"(?P<indent>\s*)(%%?[A-Za-z]|!(?!=))")


def parse_without_magics(source: str, name: str) -> ast.Module:
    """Parse a program, less each line such as `%matplotlib inline`, which only a notebook can run.

    A line goes only if Python refuses it, so a string or a remainder that looks like one stays.

    >>> ast.unparse(parse_without_magics("%matplotlib inline\\nodd = (7\\n%n)", "engine.py"))
    'pass\\nodd = 7 % n'
    """
    lines = source.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), name)
        except SyntaxError as error:
            if not error.lineno or error.lineno > len(lines):
                raise
            magic = _MAGIC.match(lines[error.lineno - 1])
            if not magic:
                raise
            lines[error.lineno - 1] = magic["indent"] + "pass"
