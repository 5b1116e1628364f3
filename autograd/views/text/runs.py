"""A line of text as runs, each upright or slanted and with its scripts, for pictures and sheets to set."""

from __future__ import annotations

import re
from typing import NamedTuple

from autograd.views.names.mathematics import LOWERED, RAISED, RAISED_BRACKETS
from autograd.views.names.naming import typed
from autograd.views.text.notation import printable

_LOW, _HIGH = ("".join(sorted(set(script.values()) - set(",*′"))) for script in (LOWERED, RAISED))
_LETTER = "[A-Za-zα-ωŷ][\u0300-\u036f\u20d7]?"
_IN_WORD = rf"[^\W\d_{_LOW}{_HIGH}]"
_RUN = re.compile(
    rf"(?:((?<!{_IN_WORD}){_LETTER}(?!{_IN_WORD}))|(\d[\d.]*e−?\d+|.[\u0300-\u036f\u20d7]?))"
    rf"([{_LOW}]+(?:,[{_LOW}]+)*)?({RAISED_BRACKETS}|[{_HIGH}]*)"
)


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
        if other and runs and not any(runs[-1][1:]):
            other = runs.pop().text + other
        runs.append(Run(letter or other, bool(letter), typed(low), typed(high).removeprefix("^")))
    return runs
