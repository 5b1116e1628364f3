"""Telling answers to another sheet from wrong answers, so that `marking.py` can withhold the score.

We cannot know which sheet it was, as it may have had any name or secret. So we look for leaves that would
make the student's steps right. Slips seldom agree on such leaves: a wrong δ implies one target, and the
loss beside it another.
"""

from __future__ import annotations

import math

import numpy as np

from autograd.views.sheets.attempt import Attempt, BlankKey, givens
from autograd.views.sheets.exercise import Blank, Exercise
from autograd.views.sheets.fillers import takes_no_work
from autograd.views.sheets.marks import Mark

_FEWEST_SLIPS = 4  # that other leaves must explain. Fewer are as likely to be slips.
_FEWEST_CHECKS = 2  # worked answers beyond those that it takes to fix the leaves
_LEAST_ANSWERED = 0.75  # of the blanks
_BLANKS_PER_SLIP = 8  # A student with another sheet may slip too, once in this many blanks.
_ROUNDS = 5  # of the Gauss–Newton method
_NUDGE = 1e-6  # the step of the finite differences that give its slopes
# How far rounding can take a step from its answer: this much, and this share of the answer.
_ROUNDING = 0.003
_RELATIVE_ROUNDING = 0.012


def fits_another_sheet(exercise: Exercise, marks: dict[str, Mark]) -> bool:
    """Say whether these answers are the work of a sheet like this one, with other numbers in its leaves."""
    numbers = {blank: marks[blank.name].given for blank in exercise.blanks}
    answers = {blank: given for blank, given in numbers.items() if given is not None}
    wrong = {blank for blank in answers if marks[blank.name].verdict == "wrong"}
    fewest = _FEWEST_SLIPS if len(numbers) > 2 * _FEWEST_SLIPS else _FEWEST_SLIPS - 1  # on a short sheet
    if len(wrong) < fewest or len(answers) < _LEAST_ANSWERED * len(numbers):
        return False
    # Other leaves would show in the forward pass and after it. Zeros and copied weights show nothing.
    worked = {blank for blank, given in answers.items() if not takes_no_work(exercise, blank, given)}
    kinds = {blank.kind for blank in wrong & worked}
    if "value" not in kinds or kinds == {"value"}:
        return False
    if len({answers[blank] for blank in worked}) < fewest:
        return False  # A sheet of ones is nearly the work of some sheet, too.

    fit = _Fit(exercise, answers)
    allowed = len(answers) // _BLANKS_PER_SLIP
    if sum(not fit.leaves_of[blank] for blank in wrong) > allowed:
        return False  # These steps use no leaf, so they are wrong on every sheet.
    for _ in range(_ROUNDS):
        errors = fit.errors()
        slopes = fit.slopes(errors)
        if not (np.isfinite(errors).all() and np.isfinite(slopes).all()):
            return False
        misfits = {blank for blank, error in zip(answers, errors) if abs(error) > 1}
        if len(misfits) <= allowed and len(wrong - misfits) >= fewest + len(misfits):
            # Some leaves could be found for any few answers. The rank is how many the leaves can absorb.
            rows = [blank in worked and blank not in misfits for blank in answers]
            checks = sum(rows) - np.linalg.matrix_rank(slopes[rows], rtol=1e-5)
            return bool(checks >= _FEWEST_CHECKS)
        fit.improve(errors, slopes, allowed)
    return False


class _Fit:
    """Leaves that are moved, by the Gauss–Newton method, to suit a student's answers."""

    def __init__(self, exercise: Exercise, answers: dict[Blank, float]) -> None:
        self.exercise = exercise
        self.answers = answers
        self.written = givens(exercise)
        self.leaves = list(self.written)
        self.written |= {(blank.kind, blank.node): given for blank, given in answers.items()}
        #: The leaves that each blank's own step uses.
        self.leaves_of: dict[Blank, list[BlankKey]] = {}
        for blank in answers:
            attempt = Attempt(exercise, self.written)
            attempt.expected(blank.kind, blank.node)
            self.leaves_of[blank] = [leaf for leaf in self.leaves if leaf in attempt.used]

    def errors(self) -> np.ndarray:
        """Return how far each step is from its answer, where 1 is as much as rounding could explain."""
        return np.array([self._error(blank, self.written) for blank in self.answers])

    def _error(self, blank: Blank, written: dict[BlankKey, float]) -> float:
        given = self.answers[blank]
        expected = Attempt(self.exercise, written).expected(blank.kind, blank.node)
        error = (expected - given) / (_ROUNDING + _RELATIVE_ROUNDING * abs(given))
        return error if abs(error) < 1e12 else math.nan  # The fit has run away, and a NaN ends it.

    def slopes(self, errors: np.ndarray) -> np.ndarray:
        """Return the slope of each error with respect to each leaf."""
        slopes = np.zeros((len(self.answers), len(self.leaves)))
        for row, blank in enumerate(self.answers):
            for leaf in self.leaves_of[blank]:
                nudged = self.written | {leaf: self.written[leaf] + _NUDGE}
                slopes[row, self.leaves.index(leaf)] = (self._error(blank, nudged) - errors[row]) / _NUDGE
        return slopes

    def improve(self, errors: np.ndarray, slopes: np.ndarray, slips: int) -> None:
        """Move the leaves by least squares, leaving out up to this many answers that fit worst."""
        for _ in range(slips + 1):
            inverse = np.linalg.pinv(slopes, rcond=1e-7)
            moves = -inverse @ errors
            left = np.abs(errors + slopes @ moves)
            if left.max() <= 1:
                break
            # An answer pulls the fit towards itself by its leverage, which hides that much of its error.
            leverage = np.diag(slopes @ inverse)
            worst = np.argmax(left / np.sqrt(np.maximum(1 - leverage, 1e-9)))
            errors = np.delete(errors, worst)
            slopes = np.delete(slopes, worst, axis=0)
        for leaf, move in zip(self.leaves, moves):
            self.written[leaf] += float(move)
