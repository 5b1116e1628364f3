"""Reading a number as a student types it, such as 0,25 or 1/4 or "≈ 0.076 (3 dp)".

`marking.py` reads a sheet's answers with this. A quiz's script is given the same patterns, so the two agree.
"""

from __future__ import annotations

import math
import re
import unicodedata
from decimal import Decimal
from numbers import Real
from types import EllipsisType
from typing import SupportsFloat

from autograd.engine import Value
from autograd.views.sheets.slips import NOISE

#: What a student may put in a blank. None and ... leave it empty.
Answer = str | SupportsFloat | EllipsisType | None

SPELLINGS = str.maketrans("−–—‐‑⁻－⁄÷×·⁰¹²³⁴⁵⁶⁷⁸⁹", "-------//**0123456789")
# What stands around a number without changing it: "~0.076", "$-1.46$", "0.076..." and "0.076 (3 dp)".
_BEFORE = re.compile(r"^(?:[~∼$ ]|approx\w*\.?|about)+")
_AFTER = re.compile(r"(?:[.$ ]|\(?(?:to )?(?<![\d.,])\d ?(?:d\.? ?p|s\.? ?f)\.?\)?)+$")
_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)"
# A sign, the whole part of a mixed number such as "1 1/2", the digits, and a power of ten or a denominator.
NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?P<whole>\d+) (?=\d+ ?/))?(?P<above>{_DECIMAL})"
    rf"(?:(?: ?e| ?[*x] ?10 ?\^)(?P<power>[-+]?\d+)| ?/ ?(?P<below>[-+]?{_DECIMAL}))?"
)


def read_number(entry: Answer, near: float = 0.0) -> float | None:
    """Return the number that a student wrote, or None for an empty entry. Otherwise raise ValueError.

    A comma is a decimal point, unless it could mark thousands and that is closer to `near`.

    >>> [read_number(entry) for entry in ("0,25", "1/4", "−.5", "1½", "2×10⁻³", " ")]
    [0.25, 0.25, -0.5, 1.5, 0.002, None]
    """
    entry = entry.data if isinstance(entry, Value) else entry
    text = "".join(c for c in str(entry)[:100] if unicodedata.category(c) != "Cf")  # These are invisible.
    if entry is None or entry is ... or text.strip().lower() in ("", "nan", "<na>"):
        return None  # pandas has the last two for an empty cell
    try:
        is_number = isinstance(entry, Real | Decimal) and not isinstance(entry, bool)
        number = float(entry) if is_number else _parse(text, near)
    except (OverflowError, ZeroDivisionError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{entry!r:.40} is not a number.")
    return number


def _parse(text: str, near: float) -> float:
    """Return the number that the text spells, or NaN."""
    # 1½ becomes 1 1/2, and 10⁻³ becomes 10^-3.
    text = re.sub("[¼-¾⅐-⅞]", lambda half: " " + unicodedata.normalize("NFKC", half[0]), text)
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text).translate(SPELLINGS)
    text = unicodedata.normalize("NFKC", text)  # This makes full-width digits plain, and … three dots.
    text = " ".join(re.split("[=≈]", text)[-1].lower().split())  # A name or some working may come first.
    text = _AFTER.sub("", _BEFORE.sub("", text))
    text = re.sub(r"^\((-.*)\)$", r"\1", text)  # (−2) is −2, but (2) could be either sign, so it is refused.
    readings = [text]
    if re.fullmatch(r"[-+]?[1-9]\d*(,\d{3})+(\.\d*)?", text):
        readings.append(text.replace(",", ""))
    numbers = []
    for reading in readings:
        found = NUMBER.fullmatch(reading.replace(",", "."))
        if found:
            size = float(f"{found['above']}e{found['power'] or 0}") / float(found["below"] or 1)
            size += float(found["whole"] or 0)
            numbers.append(-size if found["sign"] == "-" else size)
    return min(numbers, key=lambda number: abs(number - near), default=math.nan)


def rule_for_script() -> dict[str, object]:
    """Return the patterns and constants with which a quiz's script reads and judges a number."""
    return {
        "spellings": {chr(written): chr(plain) for written, plain in SPELLINGS.items()},
        "before": _BEFORE.pattern,
        "after": _AFTER.pattern,
        "number": NUMBER.pattern.replace("(?P<", "(?<"),
        "noise": NOISE,
    }
