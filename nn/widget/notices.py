"""Watching a run for trouble. `nn.diagnose` finds it, and this adds what the user did and a cure."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from autograd.graphs import bulk
from autograd.views.text.notation import figure
from nn.data.tables import Floats
from nn.train.diagnosis.causes import GUESSING, LEARNT, QUICK, Cause, examine, too_fast
from nn.widget import capacity
from nn.widget.experiment import Checkpoint, Experiment
from nn.widget.settings import Changes

_UNDO = "Undo the edit"
#: A run has stalled if it has had this many epochs, and their second half kept this share of the loss.
_STALLED_EPOCHS = 400
_STALLED_SHARE = 0.9
#: A penalty is too strong if nothing is learnt, and the weights are down to this share of their size.
_SHRUNK_SHARE = 0.6

_TITLES = {
    "blocked": "Only the output layer is learning.",
    "dead": "Units are dead.",
    "linear": "No straight line will do.",
    "saturated": "Units are saturated.",
    "scale": "The data is not to scale.",
    "symmetric": "Units are alike.",
    "vanishing": "The gradient vanishes.",
}


class Notice(NamedTuple):
    title: str
    text: str
    remedy: str = ""  # on a button
    changes: Changes | None = None  # The button starts again with these. With None, it undoes the edit.


class Watch:
    """Follows a run from the user's last change. A notice stays until the next, and says when it was true."""

    def __init__(self, run: Experiment, before_edit: Checkpoint | None = None) -> None:
        self.run = run
        self.before_edit = before_edit
        self.start = run.checkpoint()
        self._starting_size = self._weight_size()
        self._said: set[str] = set()  # the titles of the notices so far, each of which is given only once
        self._next_diagnosis = 1  # in epochs since the start
        self._at_start: set[str] | None = None  # the kinds of trouble that the run had before it trained
        self._trials: Iterator[capacity.Shortfall | None] | None = None  # They begin when the loss stalls.
        self._shortfall: capacity.Shortfall | None = None
        self._edit_notice = self._harmful_edit()
        self.notice = self._edit_notice

    def after_new_settings(self) -> Watch:
        """Return a Watch that judges the new settings afresh, and keeps any offer to undo an edit."""
        watch = Watch(self.run)
        if self.notice and self.notice.remedy == _UNDO:
            watch.before_edit = self.before_edit
            watch.notice = self.notice
        return watch

    def shown(self) -> Notice | None:
        """Return the notice for the page. An offer to undo an edit says what else it would take back."""
        notice = self.notice
        before = self.before_edit
        if not notice or notice.remedy != _UNDO or not before or before.epoch == self.run.epoch:
            return notice
        return notice._replace(
            text=f"{notice.text} Undoing it also takes back the training since.",
            remedy=f"Go back to epoch {before.epoch:,}",
        )

    def _harmful_edit(self) -> Notice | None:
        before = self.before_edit
        if before is None:
            return None
        trained = set(self.run.optimizer.parameters)  # The layers that only standardise do not count.
        is_trained = [p in trained for p in self.run.parameters]
        largest = abs(np.array(self.start.numbers))[is_trained].max()
        was = abs(np.array(before.numbers))[is_trained].max()
        text = f"It took the loss from {figure(before.loss, 3)} to {figure(self.start.loss, 3)}."
        if largest > 10 * max(was, 1):
            text += f" The largest weight is {figure(largest, 3)} in size, and was {figure(was, 3)}."
            return Notice("An edit made a weight very large.", text, _UNDO)
        if self.start.loss > 1.2 * before.loss + 0.2 * self.run.guessing:
            return Notice("An edit raised the loss.", text, _UNDO)
        return None

    def train(self, epochs: int) -> None:
        """Run more epochs, and look for trouble. If they diverge, explain that and raise."""
        if self._at_start is None:  # What is wrong already is not the rate's doing.
            self._at_start = {cause.kind for cause in examine(self.run.problem, QUICK).causes}
        try:
            self.run.train(epochs)
        except FloatingPointError:
            self.notice = self._divergence()
            raise
        if not self._edit_notice:
            self._say(self._trouble())

    def try_other_networks(self, seconds: float) -> None:
        """If the loss has stalled, spend about this long on finding out whether the network is too small."""
        end = time.perf_counter() + seconds
        with suppress(FloatingPointError):  # A trial that diverges shows nothing about size.
            for found in self._trials or ():
                if found:
                    self._shortfall = found
                    self._say(self._too_small())
                if time.perf_counter() > end:
                    return

    def _say(self, notice: Notice | None) -> None:
        if notice and notice.title not in self._said:
            self._said.add(notice.title)
            self.notice = notice._replace(title=f"Epoch {self.run.epoch:,}: {notice.title}")

    def _trouble(self) -> Notice | None:
        """Check the loss curve, and now and then diagnose the network too."""
        run = self.run
        since_start = run.curve[run.curve[:, 0] > self.start.epoch]
        epochs, rows = np.unique(since_start[:, 0], return_index=True)  # The curve may repeat an epoch.
        losses = [self.start.loss, *since_start[rows, 1]]
        rate = f"a rate of {run.settings.lr:g}"
        overshoot = too_fast(losses, run.guessing, rate)

        if self._penalty_is_too_strong(losses[-1], bool(overshoot)):
            text = f"It pulls the weights towards 0, and the loss has gone to {figure(losses[-1], 3)}."
            return Notice("The penalty is too strong.", text, "Start again with none", {"l1": 0, "l2": 0})

        age = run.epoch - self.start.epoch
        if age >= self._next_diagnosis:
            self._next_diagnosis = 2 * age  # A diagnosis costs as much as a few frames, so they grow rarer.
            loss_by_epoch = np.interp(range(age + 1), [0, *(epochs - self.start.epoch)], losses)
            return self._diagnosis(loss_by_epoch, rate)
        if "scale" in (self._at_start or ()):
            # Data that is out of scale makes any rate overshoot. The next diagnosis names the scale.
            return None
        return self._notice(overshoot, too_high=True) if overshoot else None

    def _diagnosis(self, losses: Floats, rate: str) -> Notice | None:
        """Look for a cause in the network. With none, a stalled loss begins the trials of other sizes."""
        run = self.run
        found = examine(run.problem, QUICK, losses.tolist(), rate)
        # Units that flatten as the loss falls are doing no harm.
        causes = [c for c in found.causes if c.kind != "saturated" or found.loss > 0.8 * run.guessing]
        if causes:
            return self._notice(causes, too_high=bool(too_fast(losses.tolist(), found.guessing, rate)))
        if _has_stalled(losses) and losses[-1] > LEARNT * run.guessing:
            self._trials = self._trials or capacity.shortfall(run)
            return self._too_small()
        return None

    def _penalty_is_too_strong(self, loss: float, looks_like_overshoot: bool) -> bool:
        if not (self.run.settings.l1 or self.run.settings.l2):
            return False
        if looks_like_overshoot:  # Steps that really overshoot make the weights grow.
            return self._weight_size() < self._starting_size
        has_learnt_nothing = loss >= GUESSING * self.run.guessing
        return has_learnt_nothing and self._weight_size() < _SHRUNK_SHARE * self._starting_size

    def _too_small(self) -> Notice | None:
        found = self._shortfall
        # A run that is well behind the others of its size is slow, whatever else it is.
        if found is None or self.run.losses[0] > 1.2 * max(found.losses):
            return None
        if self.run.losses[0] <= LEARNT * self.run.guessing:  # It got going again during the trials.
            return None
        units = " + ".join(map(str, found.larger))
        text = (
            f"The loss has stalled, and the best of {capacity.STARTS} other tries at this size got only to "
            f"{figure(min(found.losses), 2)}. "
            f"One with {units} units soon got to {figure(found.larger_loss, 2)}."
        )
        remedy = f"Start again with {units} units"
        return Notice("The network seems too small.", text, remedy, {"hidden": found.larger})

    def _notice(self, causes: list[Cause], too_high: bool) -> Notice:
        """Return the notice for the main cause, with a button that should cure it."""
        first = causes[0]
        settings = self.run.settings
        # Units that were sound at the start were killed or saturated by the training.
        new_kinds = {"dead", "saturated"} - (self._at_start or set())
        broken = [cause for cause in causes if cause.kind in new_kinds]
        if first.kind == "rate" and too_high:
            return Notice("Steps are too long.", first.finding, *self._slower())
        if broken and first.kind != "scale":
            text = f"Training at a learning rate of {settings.lr:g} did this. {broken[0].finding}"
            return Notice("Steps are too long.", text, *self._slower())
        if first.kind == "rate":
            lr = max(float(f"{settings.lr * 10:.3g}"), 0.03)
            return Notice("Steps are too short.", first.finding, f"Start again at {lr:g}", {"lr": lr})
        remedy = "Start again"
        changes: Changes = {}
        if first.kind == "scale":
            remedy = "Standardise and start again"
            changes = {"scale": True}
        elif first.kind in ("blocked", "linear", "vanishing"):
            hidden = settings.hidden[:2] if first.kind == "vanishing" else settings.hidden or [8]
            remedy = "Start again with tanh"
            changes = {"activation": "tanh", "hidden": hidden}
        elif first.kind == "dead":
            remedy = "Start again with leaky_relu"
            changes = {"activation": "leaky_relu"}
        return Notice(_TITLES[first.kind], first.finding, remedy, changes)

    def _divergence(self) -> Notice:
        """Explain the epoch that just failed. The run is as it was before that epoch."""
        run = self.run
        settings = run.settings
        when = f"after epoch {run.epoch:,}" if run.epoch else "in the first epoch"
        title = f"Training diverged {when}."
        kept = "The weights shown are the last ones before that."
        if self._edit_notice:
            edit = self._edit_notice
            return edit._replace(title=title, text=f"{edit.title} {edit.text}")
        if not settings.scale and run.source.needs_scaling:
            largest = figure(max(abs(run.inputs).max(), abs(run.targets).max()), 3)
            text = f"The data holds numbers as large as {largest}, so gradients are huge and steps overshoot."
            return Notice(title, f"{text} {kept}", "Standardise and start again", {"scale": True})
        if settings.optimizer != "adam" and settings.lr * settings.l2 > 1:
            factor = figure(1 - 2 * settings.lr * settings.l2)
            text = (
                f"Each step multiplies every weight by 1 − 2 × rate × L2 = {factor}, so they flip and grow."
            )
            l2 = float(f"{min(0.001, 0.01 / settings.lr):.1g}")
            return Notice(title, f"{text} {kept}", f"Start again with L2 at {l2:g}", {"l2": l2})
        text = (
            f"At a learning rate of {settings.lr:g}, a step jumped over the valley and landed higher, "
            "where the larger gradient made the next step longer still."
        )
        return Notice(title, f"{text} {kept}", *self._slower())

    def _slower(self) -> tuple[str, Changes]:
        lr = min(float(f"{self.run.settings.lr / 10:.3g}"), 0.03)
        return f"Start again at {lr:g}", {"lr": lr}

    def _weight_size(self) -> float:
        return float(np.linalg.norm(self.run.problem.is_weight * bulk.read(self.run.optimizer.parameters)))


def _has_stalled(losses: Floats) -> bool:
    """Say whether the second half of these epochs did little better than the first."""
    if len(losses) < _STALLED_EPOCHS:
        return False
    return bool(losses.min() > _STALLED_SHARE * losses[: len(losses) // 2].min())
