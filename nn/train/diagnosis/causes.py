"""A function for each reason why a model may not learn. `reports` tells the user what they find.

`find_causes` tries them in order, on a `Sample` from `units`. A loss is judged by its *share*: what it is
over the loss of guessing, which `baselines` works out.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.graphs import bulk
from nn.data.labels import output_kind
from nn.data.tables import Floats
from nn.losses import squared_error
from nn.train.diagnosis.baselines import guessing, left_by_a_line
from nn.train.diagnosis.units import MeasuredUnit, Sample, has_no_slope, run_sample
from nn.train.setup import Problem

# The loss as a share of guessing's. A model that has learnt may well have flat units or large inputs,
# so those are faults only above LEARNT. Below SOLVED, nothing is.
GUESSING = 0.95
LEARNT = 0.2
SOLVED = 0.03

#: The most rows and edges that are run for the checks that `fit` and the playground make.
QUICK = (64, 150_000)

_FLAT = 0.02  # tanh has this slope at 2.6, and the sigmoid at 3.9
_SETTLED = 0.05  # for the rows' agreement, near a minimum
_LARGE = 20  # for an input
_SMALL = 0.02  # for an input
_VANISHED = 3e-4  # about what six sigmoid layers leave of a gradient
_FADED = 1e-2  # and what three do
_ENOUGH_EPOCHS = 20  # to tell that a loss is falling slowly, or not at all
_REVIVE = "Start again with a lower rate, with biases at 0, or with leaky_relu."
_SMOOTH = "Use a smooth activation, such as tanh or sigmoid."


class Cause(NamedTuple):
    """One reason: its `kind`, the `finding` with its numbers, and `advice`."""

    kind: str
    finding: str
    advice: str

    def __str__(self) -> str:
        return f"{self.finding} {self.advice}"


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `diagnose` returns. It is true when `causes`, which has the likeliest first, is empty.

    `loss` and `guessing` are the mean losses, on the rows that were run, of the model and of the best answer
    that ignores X.
    """

    causes: list[Cause]
    loss: float
    guessing: float
    _rows: str
    _conclusion: str = "Nothing was found that stops it learning."  # It is shown if there is no cause.

    def __bool__(self) -> bool:
        return not self.causes

    def __repr__(self) -> str:
        how = "no better than guessing, at" if self.loss >= GUESSING * self.guessing else "and guessing gives"
        lines = [f"The loss on {self._rows} is {self.loss:.3g}, {how} {self.guessing:.3g}."]
        lines += [textwrap.fill(f"{c.kind}: {c}", 100, subsequent_indent="  ") for c in self.causes]
        return "\n".join(lines if self.causes else [*lines, textwrap.fill(self._conclusion, 100)])


def examine(
    problem: Problem, effort: tuple[int, int], losses: Sequence[float] = (), optimizer: str = ""
) -> Diagnosis:
    """Diagnose the optimiser's parameters. `losses` are those of the epochs that it has run."""
    with np.errstate(all="ignore"):
        return find_causes(problem, run_sample(problem, *effort), losses, optimizer)


def find_causes(problem: Problem, sample: Sample, losses: Sequence[float], optimizer: str) -> Diagnosis:
    """Look for each cause in turn. The last few are tried only if no other explains the loss."""
    loss = float(sample.losses.mean())
    guess = guessing(problem, sample)
    share = loss / guess if 0 < guess < np.inf else float(loss != 0)
    learnt = share < LEARNT
    causes = [] if learnt else [*_scale(problem, sample)]
    if not learnt and not causes:
        causes += too_fast(losses, guess, optimizer)
    if not share < SOLVED:  # A NaN counts as unsolved.
        stuck = [*_blocked(problem, sample, learnt), *_symmetric(sample)]
        # Chance may leave a new layer 7 dead units of 8, and long training leaves most units flat.
        unsettled = share >= GUESSING or sample.agreement > 2 * _SETTLED
        if not learnt:
            stuck += _flat(sample, most_dead=0.85 if losses else 0.9, most_flat=0.7 if unsettled else 0.9)
        causes += stuck or _linear(problem, sample)
    if not learnt and not causes:
        has_stalled = len(losses) >= _ENOUGH_EPOCHS and share >= GUESSING
        causes += [*_vanishing(sample, _VANISHED)] or _too_slow(losses, sample, share, optimizer)
        if has_stalled and not causes:
            causes += _vanishing(sample, _FADED)
    run = len(sample.rows)
    count = len(problem.data[0].numbers)
    return Diagnosis(causes, loss, guess, f"{run} of {count:,} rows" if run < count else "the data")


def _scale(problem: Problem, sample: Sample) -> Iterator[Cause]:
    """Look at what the first weights multiply, since a model may scale X for itself."""
    X, y = problem.data
    first = [unit for unit in sample.layers.get(1, []) if unit.inputs[0]]
    advice = "Standardise it: take away its mean and divide by its standard deviation."
    # Linear units whose sums have a mean near 0 and a spread near 1 are the model's own scaling of X.
    standardises = all(abs(np.mean(u.z)) < 0.5 and 0.7 < np.std(u.z) < 1.4 and not u.op for u in first)
    for unit in [] if standardises else first:
        inputs = np.array(unit.inputs)
        sizes = np.sqrt((inputs**2).mean(axis=0))
        varies = np.ptp(inputs, axis=0) > 0
        # Among larger ones, an input that is mostly 0, like a pixel at a picture's edge, is not too small.
        small = varies & (sizes < _SMALL) & (((inputs != 0).mean(axis=0) > 0.5) | (sizes.max() < _SMALL))
        if sizes.max() > _LARGE or small.any():
            k = sizes.argmax() if sizes.max() > _LARGE else small.argmax()
            same = [j for j, x in enumerate(X.numbers[sample.rows].T) if np.array_equal(x, inputs[:, k])]
            name = "An input"
            if same:
                column = problem.columns[same[0]] if problem.columns else same[0]
                name = f"Column {column!r:.60}"
            finding = f"{name} has numbers of about {_round(sizes[k])}, but weights and rates suit about 1."
            yield Cause("scale", finding, advice)
            return
    size = np.sqrt((y.numbers[sample.rows] ** 2).mean())
    given = abs(sample.outputs).mean()
    if problem.loss is squared_error and size > 5 * _LARGE and given < size / 2:
        finding = f"y has numbers of about {_round(size)}, but the outputs are about {_round(given)}."
        yield Cause("scale", finding, advice.replace(" it:", " y:"))


def _is_step(unit: MeasuredUnit) -> bool:
    """Say whether the unit's activation is a step.

    Its row of the table may say so. One written by hand shows it by an output that varies with no slope, even
    near z = 0, where a saturated tanh would still have one.
    """
    if unit.op is None or any(unit.slope):
        return False
    return has_no_slope(unit.op) or (len(set(unit.a)) > 1 and min(map(abs, unit.z)) < 0.5)


def _blocked(problem: Problem, sample: Sample, learnt: bool) -> Iterator[Cause]:
    for number, layer in sample.layers.items():
        steps = [unit for unit in layer if _is_step(unit)]
        if steps:
            finding = (
                f"The slope of {steps[0].op} is 0 in {_some(len(steps), layer, number)}, "
                "so no gradient gets through, and the weights before it cannot learn."
            )
            yield Cause("blocked", finding, _SMOOTH)
            return
    lost = sample.unreached
    count = len(problem.optimizer.parameters)
    if sample.step and not learnt and 3 * sample.silent >= count:
        finding = (
            f"The slope of {sample.step} is 0, and {sample.silent:,} of {count:,} parameters get no gradient."
        )
        yield Cause("blocked", finding, _SMOOTH)
    elif not learnt and 3 * lost >= count:  # Python's own `if` and `max` leave no node to measure.
        finding = f"No row's loss has a path to {lost:,} of the {count:,} parameters"
        if np.ptp(sample.outputs, axis=0).any():
            advice = "Look for an `if`, a comparison or a `.data` that turns a Value into a plain number."
            yield Cause("blocked", f"{finding}, though the output varies.", advice)
        else:
            advice = "Look for units that are always off, as max(0, z) is when z stays below 0."
            yield Cause("dead", f"{finding}, and the output is the same for every row.", advice)


def _symmetric(sample: Sample) -> Iterator[Cause]:
    for number, layer in sample.layers.items():
        if len(layer) < 2 or number == max(sample.layers):
            continue
        # Units count as alike if their first weights and first sums agree to nine digits.
        kinds = {tuple(f"{x:z.8e}" for x in [*bulk.read(u.parameters[:50]), *u.z[:10]]) for u in layer}
        if 2 * len(kinds) <= len(layer):
            finding = (
                f"The {len(layer)} units of layer {number} do the work of {len(kinds)}: they have the same "
                "weights, and stay alike for as long as their outgoing weights match too."
            )
            yield Cause("symmetric", finding, "Start each weight from a random number of its own.")
            return


def _flat(sample: Sample, most_dead: float, most_flat: float) -> Iterator[Cause]:
    """Find the first layer with `most_dead` of its units dead, or flat for `most_flat` of the time."""
    for number, layer in sample.layers.items():
        if any(map(_is_step, layer)):
            continue
        z, a, slope, delta = (abs(_joined(layer, name)) for name in ("z", "a", "slope", "delta"))
        if layer[0].is_output and delta.mean() > _FLAT:  # Cross-entropy undoes a sigmoid's flatness.
            continue
        dead = sum(unit.op is not None and not any(unit.a) and not any(unit.slope) for unit in layer)
        if dead >= most_dead * len(layer):
            units = _some(dead, layer, number)
            be = "is" if dead == 1 else "are"
            them = "it" if dead == 1 else "them"
            finding = f"{units.capitalize()} {be} off for every row, so no gradient gets through {them}."
            yield Cause("dead", finding, _REVIVE)
            return
        flat = (slope < _FLAT) & (z > 1)
        on = a > _FLAT  # A relu that is often off is not saturated.
        share = flat.sum() / max(np.count_nonzero(z), 1)  # A row of zeros gives z = 0 at any size of weight.
        if share >= most_flat and flat[on].sum() >= most_flat * on.sum():
            finding = (
                f"Layer {number} is on the flat part of its activation {share:.0%} of the time, with "
                f"|z| about {np.median(z):.3g}, so little gradient gets through."
            )
            yield Cause("saturated", finding, "Start again with smaller weights or a lower rate.")
            return


def _linear(problem: Problem, sample: Sample) -> Iterator[Cause]:
    hidden = [unit for layer in sample.layers.values() for unit in layer if not unit.is_output]
    if any(unit.op not in (None, ops.add, ops.multiply, ops.divide, ops.identity) for unit in hidden):
        return
    scores = sample.scores
    if output_kind(problem.outputs) == "softmax":
        scores = np.log(sample.outputs / sample.outputs[:, :1])
    X = np.column_stack([problem.data[0].numbers[sample.rows], np.ones(len(scores))])
    if not np.isfinite(scores).all() or not np.allclose(X @ np.linalg.lstsq(X, scores)[0], scores, 1e-9):
        return
    left = left_by_a_line(problem)
    if left:
        finding = (
            "The model is linear in its inputs, and the data is not: the best linear model leaves "
            f"{left:.0%} of y's variance unexplained."
        )
        yield Cause("linear", finding, "Put an activation, such as tanh or relu, on a hidden layer.")


def _vanishing(sample: Sample, least: float) -> Iterator[Cause]:
    sizes = {k: float(np.linalg.norm(_joined(layer, "delta"))) for k, layer in sample.layers.items()}
    if sizes and 0 < sizes[min(sizes)] < least * sizes[max(sizes)]:
        (first, small), *_, (last, large) = sizes.items()
        cut = next(_off_where_wrong(sample), None)
        if cut:
            yield cut
            return
        finding = f"The gradient at layer {first} is {small / large:.1g} of that at layer {last}."
        advice = "Use fewer layers, tanh or relu in place of sigmoid, or larger starting weights."
        yield Cause("vanishing", finding, advice)


def _off_where_wrong(sample: Sample) -> Iterator[Cause]:
    """Find a layer that passes little back only because it is all off for the rows that have the error."""
    *hidden, (_, last) = sample.layers.items()
    for number, layer in hidden:
        if all(len(unit.z) == len(sample.rows) for unit in layer + last):
            off = ~np.any([unit.a for unit in layer] + [unit.slope for unit in layer], axis=0)
            error = np.square([unit.delta for unit in last]).sum(axis=0)
            if error[off].sum() > 0.9 * error.sum():
                finding = (
                    f"Layer {number} is all off for {off.sum()} of {len(off)} rows, and those have nearly "
                    "all of the error, so no gradient gets through to mend it."
                )
                yield Cause("dead", finding, _REVIVE)


def too_fast(losses: Sequence[float], guess: float, optimizer: str) -> list[Cause]:
    """Find a loss that has risen, or that keeps jumping, by much of what guessing gives."""
    if len(losses) < 2 or not guess > 0:
        return []
    curve = np.array(losses)
    lows = np.minimum.accumulate(curve)  # the best loss so far, at each epoch
    now = curve[1:][-3:].min()  # the best of the last three, so that one bad epoch does not count
    rises = np.diff(curve[len(curve) // 2 :]).clip(0)  # how much each epoch of the second half went up
    peak = int((curve - lows).argmax())  # the epoch that was furthest above the best before it
    if now > 1.2 * lows[-1] + 0.4 * guess:
        what = f"rose from {lows[-1]:.3g} to {curve[-1]:.3g}"
    elif now > 0.4 * guess and curve[peak] > 1.5 * lows[peak] + 0.6 * guess:
        what = f"leapt from {lows[peak]:.3g} to {curve[peak]:.3g} and stayed high"
    elif len(rises) >= 5 and now > 0.5 * guess and rises.mean() > 0.04 * max(guess, now):
        what = f"jumps about between {curve[-len(rises) :].min():.3g} and {curve[-len(rises) :].max():.3g}"
    else:
        return []
    finding = f"With {optimizer} the loss {what}: the learning rate is too high, so steps overshoot."
    return [Cause("rate", finding, "Start again at a tenth of the rate.")]


def _too_slow(losses: Sequence[float], sample: Sample, share: float, optimizer: str) -> Iterator[Cause]:
    """Find a loss that falls as steadily as at the start, but would take a thousand epochs to halve."""
    is_near_a_minimum = share < 0.7 and sample.agreement < _SETTLED  # There any rate is slow.
    if len(losses) < _ENOUGH_EPOCHS or is_near_a_minimum:
        return
    start = losses[0]
    middle = losses[len(losses) // 2]
    end = losses[-1]
    steady = 0 < 0.6 * (start - middle) < middle - end < 1.5 * (start - middle)
    fall = (1 - end / start) / len(losses) if start > 0 else 1
    if steady and fall < 1 / 2000 and (np.diff(losses) <= 0).mean() > 0.8:
        finding = (
            f"With {optimizer} the loss falls steadily, but by only {100 * fall:.1g}% an epoch: "
            "the learning rate is too low."
        )
        yield Cause("rate", finding, "Try ten times the rate, or more.")


def _round(size: float) -> str:
    return f"{float(f'{size:.2g}'):,g}"


def _joined(layer: list[MeasuredUnit], name: str) -> Floats:
    return np.concatenate([getattr(unit, name) for unit in layer])


def _some(count: int, layer: list[MeasuredUnit], number: int) -> str:
    if len(layer) == 1:
        return f"the unit of layer {number}"
    how_many = "all" if count == len(layer) else f"{count} of the"
    return f"{how_many} {len(layer)} units of layer {number}"
