"""Which blank a name means, as a student types it or as a form heads its column.

`exercise.py` uses this for the blanks that a teacher asks for, and `marking.py` for a student's answers.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from autograd.views.names.naming import spelling_key

_LONGEST = 200  # letters of a name that are read
# As in "1. z", "Q1 z", "Question 2b: z" and "(a) z".
_QUESTION_NUMBER = re.compile(r"^(?:q(?:uestion)? ?\d+[a-z]?[.:) ]|\d+[a-z]?[.:) ]|\(?[a-z]\))[-–: ]*", re.I)
# As in "z (3 d.p.)" and "z [2 marks]". It holds a word, which the layer's number in "w12 (1)" does not.
_REMARK = re.compile(r"[(\[][^()\[\]]*[a-z]\.?[a-z][^()\[\]]*[)\]]", re.I)


class BlankNames:
    """The names of a sheet's blanks, each with the other names that it goes by.

    >>> names = BlankNames({"z₁₁": [], "δ": ["∂E/∂z"]})
    >>> names.matches("Q1. z11 (3 d.p.)"), names.matches("dE_dz"), names.matches("Timestamp")
    (['z₁₁'], ['δ'], [])
    """

    def __init__(self, aliases: Mapping[str, Iterable[str]]) -> None:
        self._names = set(aliases)
        self._spelt: dict[str, set[str]] = {}
        self._any_case: dict[str, set[str]] = {}
        for name, others in aliases.items():
            for key in map(_ascii, [name, *others]):
                self._spelt.setdefault(key, set()).add(name)
                self._any_case.setdefault(_loosely(key), set()).add(name)

    def matches(self, typed: object) -> list[str]:
        """Return the blanks that this could name. There are several if they differ only in their capitals."""
        whole = str(typed)
        if whole in self._names:
            return [whole]
        whole = " ".join(whole[:_LONGEST].split())
        bare = _REMARK.sub("", _QUESTION_NUMBER.sub("", whole)).partition("=")[0]
        for key in map(_ascii, (whole, bare)):
            found = self._spelt.get(key) or self._any_case.get(_loosely(key))
            if found:
                return sorted(found)
        return []


def _loosely(key: str) -> str:
    """Drop the capitals, and the slash of a derivative, which a column such as dE_dz cannot hold."""
    return key.lower().replace("/d", "d")


@lru_cache(maxsize=2048)  # A class's sheets share their names.
def _ascii(name: str) -> str:
    """Return what all the ways to type a blank's name have in common.

    >>> _ascii("∂E/∂ŷ") == _ascii("dE / dy_hat"), _ascii("δ₁₂") == _ascii("delta_12")
    (True, True)
    """
    name = name.replace("\\partial", "∂").rstrip("=:? ")
    name = re.sub(r"['′’](?![\]\w])", " prime", name)  # w′, but not the apostrophe inside a word
    name = unicodedata.normalize("NFKD", name)  # This parts ŷ into y and its hat, which is \u0302.
    # Spell out Greek letters: the Unicode name of δ is GREEK SMALL LETTER DELTA.
    name = re.sub("[α-ω]", lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), name)
    name = name.replace("lamda", "lambda")  # Unicode spells λ without its b.
    return spelling_key(name.replace("∂", "d").replace("\u0302", "hat"))
