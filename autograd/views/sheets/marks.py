"""The result of marking one student's sheet, and the feedback that it prints. `marking.py` makes it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from autograd.views.text.expressions import exact_figure
from autograd.views.text.notation import listed

_MOST_CREDITED = 4  # names that feedback lists, before it only counts them
_MOST_LISTED = 8


class Mark(NamedTuple):
    """What became of one blank. It "follows" if it is wrong only through an earlier slip.

    A "filler" is a number that takes no work, such as a 0, where the sheet shows none. Every number is
    "unmarked" on a sheet that has no score. A `cause` holds none of the student's numbers, except that of
    an "unreadable" entry, so a class's slips can be counted by it.
    """

    verdict: Literal["right", "follows", "wrong", "filler", "empty", "unreadable", "unmarked"]
    given: float | None = None
    cause: str = ""

    @property
    def credited(self) -> bool:
        """Whether the blank earns its marks."""
        return self.verdict in ("right", "follows")


class Marks:
    """What `sheet.mark` returns. It prints as feedback for the student, which gives no answer away."""

    def __init__(
        self, blanks: dict[str, Mark], worth: Mapping[str, float], unknown: list[str], note: str = ""
    ) -> None:
        #: Each blank's `.verdict`, the number that was `.given`, and the `.cause` of a slip.
        self.blanks = blanks
        #: The names among the answers that are not a blank's.
        self.unknown = unknown
        #: Why there is no score, for the teacher. It is empty if there is one.
        self.note = note
        self._earned = sum(worth[name] for name, mark in blanks.items() if mark.credited)
        self._possible = sum(worth[name] for name in blanks)
        #: The share of the marks earned, from 0 to 1, or None if the answers cannot be judged.
        self.score: float | None = None if note else self._earned / self._possible
        #: The name of the first blank that holds a wrong number, or None.
        self.first_slip = next(iter(self._with("wrong")), None)

    def _with(self, verdict: str) -> list[str]:
        return [name for name, mark in self.blanks.items() if mark.verdict == verdict]

    def __repr__(self) -> str:
        if self.score is None:
            lines = [f"No score. {self.note}"]
        else:
            lines = [f"{self._earned:g} of {self._possible:g} ({self.score:.0%})", *self._feedback()]
        if self.unknown:
            lines.append(f"Not on this sheet: {listed(self.unknown, 30)}.")
        return "\n".join(lines)

    def _feedback(self) -> list[str]:
        lines = []
        for name in self._with("wrong"):
            mark = self.blanks[name]
            which = "First slip" if name == self.first_slip else "Slip"
            lines.append(f"{which}: {name} is not {exact_figure(mark.given or 0.0)}. {mark.cause}".rstrip())
        for name in self._with("unreadable"):
            lines.append(f"Unreadable: {name}. {self.blanks[name].cause}")

        following = self._with("follows")
        if following:
            names = listed(following, _MOST_CREDITED)
            if len(following) > _MOST_CREDITED:
                names = f"{len(following)} later answers"
            lines.append(f"Credited, as following from your own earlier numbers: {names}.")

        fillers: dict[str, list[str]] = {}
        for name in self._with("filler"):
            fillers.setdefault(self.blanks[name].cause, []).append(name)
        for cause, blanks in fillers.items():
            lines.append(f"Not credited: {listed(blanks, _MOST_LISTED)}. {cause}")

        empty = self._with("empty")
        if empty:
            lines.append(f"Empty: {listed(empty, _MOST_LISTED)}.")
        return lines
