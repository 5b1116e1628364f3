"""A line of text as runs, each upright or slanted and with its scripts, for pictures and sheets to set.

The views write w₁⁽²⁾ in Unicode. Print needs to know that this is a slanted w with a subscript and a
superscript, which `maths` works out. runs_as_tex.py writes the runs as LaTeX.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from autograd.views.names.mathematics import LOWERED, RAISED, RAISED_BRACKETS
from autograd.views.names.naming import typed
from autograd.views.text.notation import printable

# Commas, stars and primes look the same on the line, so they do not show that a script has begun.
_LOW = "".join(sorted(set(LOWERED.values()) - {","}))
_HIGH = "".join(sorted(set(RAISED.values()) - {"*", "′"}))
#: One optional accent, which Unicode writes after its letter.
ACCENT = "[\u0300-\u036f\u20d7]?"
_IN_WORD = rf"[^\W\d_{_LOW}{_HIGH}]"
_LONE_LETTER = rf"(?<!{_IN_WORD})[A-Za-zα-ωŷ]{ACCENT}(?!{_IN_WORD})"
_OTHER = rf"\d[\d.]*e−?\d+|.{ACCENT}"  # A number such as 1e−9 is taken whole, so that its e stays upright.
_SUBSCRIPT = rf"[{_LOW}]+(?:,[{_LOW}]+)*"
_SUPERSCRIPT = rf"{RAISED_BRACKETS}|[{_HIGH}]*"
_RUN = re.compile(rf"(?:({_LONE_LETTER})|({_OTHER}))({_SUBSCRIPT})?({_SUPERSCRIPT})")


class Run(NamedTuple):
    """Text in one style, with a subscript and a superscript after it."""

    text: str
    italic: bool = False
    low: str = ""
    high: str = ""


Line = list[Run]


def words(text: str) -> Line:
    """Return text as it stands."""
    return [Run(printable(text))]


def maths(text: str) -> Line:
    """Return a formula, in which a lone letter slants.

    >>> maths("relu(w₁⁽²⁾)")[1]
    Run(text='w', italic=True, low='1', high='(2)')
    """
    runs: Line = []
    for letter, other, low, high in _RUN.findall(printable(text, len(text))):
        if other and runs and runs[-1] == Run(runs[-1].text):  # Upright text with no scripts runs on.
            other = runs.pop().text + other
        runs.append(Run(letter or other, bool(letter), typed(low), typed(high).removeprefix("^")))
    return runs


def prose_runs(text: str) -> Line:
    """Return a sentence, in which a lone letter such as "a" is a word, and slants only if it has a script."""
    return [run if run.low or run.high else Run(run.text) for run in maths(text)]
