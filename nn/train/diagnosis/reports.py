"""What a user is told: `diagnose`, and the verdict of a fit that ended no better than guessing.

Both ask `causes` for faults in the model. `diagnose` also judges a user's own loop, by trial descent.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from autograd import Value
from autograd.support.nan_causes import nan_in_value
from nn.data.forms import Inputs, Labels, Model
from nn.data.labels import OUR_LOSSES
from nn.history import History
from nn.losses import Loss
from nn.train.diagnosis import own_loop
from nn.train.diagnosis.baselines import guessing
from nn.train.diagnosis.causes import GUESSING, LEARNT, QUICK, Cause, Diagnosis, examine, find_causes
from nn.train.diagnosis.units import Sample, left_as_it_was, run_sample
from nn.train.setup import Problem

#: The most rows and edges that `diagnose` runs.
THOROUGH = (200, 1_500_000)
#: A fit of fewer steps has not had its chance.
FEWEST_STEPS = 10
#: A loss of the user's own gives only a hint, too weak to run a larger example than this on the engine.
MOST_NODES = 5000

_LOWER = 0.995  # Trial descent has lowered a loss if it leaves less than this share of it.
_STAYS = (
    "No fault was found, but trial steps of descent hardly lowered the loss. The model may be on a plateau "
    "or too small, or X may say little about y."
)
_CHECK_THE_LOOP = (
    "Look at your loop for the usual slips. The sign: a step subtracts, as in p.data -= lr * p.grad. "
    "The .data: p = p - lr * p.grad makes a new Value, and leaves the weight as it was. "
    "zero_grad: call it before each backward(), and not between that and the step. "
    "The rate: try a tenth of it if the loss rises or jumps about, and ten times it if the loss crawls."
)


def diagnose(
    model: Model,
    X: Inputs,
    y: Labels,
    history: History | Iterable[float | Value] | None = None,
    *,
    loss: Loss | None = None,
) -> Diagnosis:
    """Say why a model does not learn, with the numbers and what to try. The model is left as it was.

    `history` is what `fit` returned, or the losses that your own loop recorded, as numbers or Values.
    `loss` defaults to the one that `fit` used or would choose; pass it if it is your own.

    Each of `.causes` has a `.kind`: "scale", "blocked", "symmetric", "dead", "saturated", "linear",
    "vanishing", "rate" (from the history of a fit) or "loop" (from your own losses).

    >>> import nn
    >>> model = nn.MLP(2, [8, 1], output="sigmoid", seed=0)
    >>> model.layers[0].biases = [-10] * 8
    >>> report = diagnose(model, [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    >>> bool(report), report.causes[0].kind, report.causes[0].finding
    (False, 'dead', 'All 8 units of layer 1 are off for every row, so no gradient gets through them.')
    """
    own_losses = []
    if history is not None and not isinstance(history, History):
        own_losses = own_loop.read_losses(history)
    if isinstance(history, History) and loss is None:
        loss = next((ours for ours in OUR_LOSSES if ours.__name__ == history.loss_name), None)
        if loss is None:
            raise ValueError(f"This history is of your own loss, {history.loss_name}. Pass it too, as loss=.")
    with left_as_it_was(model):
        problem = Problem(model, X, y, loss, seed=0)
    if math.isnan(problem.first_loss.data):
        raise nan_in_value(problem.first_loss)
    with np.errstate(all="ignore"):
        sample = run_sample(problem, *THOROUGH)
        if isinstance(history, History):
            found = find_causes(problem, sample, history.loss, history.optimizer)
            return _with_trial_descent(found, problem, sample, "It may need more epochs, or another rate.")
        found = find_causes(problem, sample, (), "")
        if len(own_losses) < 2:
            advice = (
                "Without the losses of two steps or more, diagnose cannot know whether a loop has run. "
                "If yours has, pass them: diagnose(model, X, y, losses)."
            )
        elif own_loop.fell(own_losses):
            advice = "Your losses fell too, so it may need more steps, or another rate."
        else:
            return _judge_loop(found, problem, sample, own_losses)
        return _with_trial_descent(found, problem, sample, advice)


def _with_trial_descent(found: Diagnosis, problem: Problem, sample: Sample, advice: str) -> Diagnosis:
    """If a model with no fault is not clearly better than guessing, add whether descent lowers its loss."""
    # Random starting weights can beat guessing by a little.
    if found.causes or found.loss < own_loop.CLEARLY_LOWER * found.guessing:
        return found
    descent = own_loop.try_descent(problem, sample.rows)
    if descent.after < _LOWER * descent.before:
        return replace(found, _conclusion=f"{_can_learn(descent)} {advice}")
    return replace(found, _conclusion=_STAYS)


def _judge_loop(found: Diagnosis, problem: Problem, sample: Sample, losses: list[float]) -> Diagnosis:
    """Add the user's loop to the causes if it is why these losses did not fall."""
    rose = own_loop.rose(losses)
    # A fault in the model explains a loss that stays level, but not one that climbs.
    if found.loss < LEARNT * found.guessing or (found.causes and not rose):
        return found
    descent = own_loop.try_descent(problem, sample.rows)
    # A model that beats guessing may have converged, and then descent still gains a little on a sample.
    is_guessing = found.loss >= GUESSING * found.guessing
    enough = _LOWER if is_guessing else own_loop.CLEARLY_LOWER
    can_learn = descent.after < enough * descent.before
    if not can_learn and not rose:
        return replace(found, _conclusion=_STAYS) if is_guessing else found

    first, last = own_loop.first_and_last(losses)
    # Noise can hide a real fall, and a model that clearly beats guessing has probably had one.
    if not rose and own_loop.is_noisy(losses) and found.loss < own_loop.CLEARLY_LOWER * found.guessing:
        conclusion = (
            f"{_can_learn(descent)} Your losses went from about {first:.3g} to about {last:.3g}, but they "
            "jump about too much to judge your loop by. Small batches do that, and so does a high rate. "
            "Record the loss on all the data instead."
        )
        return replace(found, _conclusion=conclusion)
    what = "rose" if rose else "did not clearly fall"
    finding = f"Your losses {what}: they began at about {first:.3g} and ended at about {last:.3g}."
    if can_learn:
        finding = f"{_can_learn(descent)} {finding}"
    # Data that is out of scale makes any loop overshoot. Other faults may well be the loop's doing.
    scale = [cause for cause in found.causes if cause.kind == "scale"]
    others = [cause for cause in found.causes if cause.kind != "scale"]
    return replace(found, causes=[*scale, Cause("loop", finding, _CHECK_THE_LOOP), *others])


def _can_learn(descent: own_loop.Descent) -> str:
    steps = "1 trial step" if descent.steps == 1 else f"{descent.steps} trial steps"
    return (
        f"The model can learn: {steps} of descent took the loss from {descent.before:.3g} "
        f"to {descent.after:.3g}. Its weights were left as they were."
    )


def verdict(problem: Problem, history: History) -> str | None:
    """Return a line for the history of a fit that ended no better than guessing, and otherwise None.

    Every fit ends here, so the recorded losses are read first, and the model is run only if they are bad.
    """
    if history.epochs * len(problem.schedule) < FEWEST_STEPS:
        return None
    ours = problem.loss in OUR_LOSSES
    last = history.loss[history.best_epoch - 1] if history.best_epoch else history.loss[-1]
    # The user's own loss would have to be run to know what guessing gives. Ask first if it failed to halve.
    guess = guessing(problem) if ours else history.loss[0] / 2
    if not 0 < GUESSING * guess <= last or (not ours and problem.nodes > MOST_NODES):
        return None
    found = examine(problem, QUICK, history.loss, history.optimizer)
    # An epoch's mean loss lags behind its last step, so check the weights as they are, on a sample.
    if not found.loss >= (0.9 if ours else GUESSING) * found.guessing > 0:
        return None
    why = found.causes[0] if found.causes else "No fault was found: it may need more epochs or more units."
    line = f"no better than guessing, which gives {guess if ours else found.guessing:.4g}. {why}"
    return line.encode("ascii", "backslashreplace").decode()  # A history prints anywhere.
