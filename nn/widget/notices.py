"""Saying why a run diverged or is stuck, and which settings would cure it."""

from __future__ import annotations

from typing import Any, NamedTuple

from autograd.views.text.notation import figure
from nn.widget.experiment import Experiment
from nn.widget.heat_maps import Look


class Notice(NamedTuple):
    title: str
    text: str
    remedy: str = ""  # on a button, which makes the changes and starts again
    changes: dict[str, Any] | None = None


def divergence(run: Experiment) -> Notice:
    """Explain the epoch that just failed. The run is as it was before that epoch."""
    settings = run.settings
    title = f"Training diverged {f'after epoch {run.epoch:,}' if run.epoch else 'in the first epoch'}."
    kept = "The weights shown are the last ones before that."
    if not settings.scale and run.source.needs_scaling:
        largest = figure(max(abs(run.inputs).max(), abs(run.targets).max()), 3)
        text = f"The data holds numbers as large as {largest}, so gradients are huge and steps overshoot."
        return Notice(title, f"{text} {kept}", "Standardise and start again", {"scale": True})
    if settings.optimizer != "adam" and settings.lr * settings.l2 > 1:
        factor = figure(1 - 2 * settings.lr * settings.l2)
        text = f"Each step multiplies every weight by 1 − 2 × rate × L2 = {factor}, so they flip and grow."
        l2 = float(f"{min(0.001, 0.01 / settings.lr):.1g}")
        return Notice(title, f"{text} {kept}", f"Start again with L2 at {l2:g}", {"l2": l2})
    text = (
        f"At a learning rate of {settings.lr:g}, a step jumped over the valley and landed higher on its "
        "far side, and the larger gradient there made the next step longer still. "
        f"The loss, {figure(run.curve[0, 1], 3)} at the start, exploded. {kept}"
    )
    return Notice(title, text, *_slower(run))


def warning(run: Experiment, look: Look) -> Notice | None:
    """Notice a run whose numbers are finite but which is getting nowhere."""
    start, now, settings = run.curve[0, 1], run.losses[0], run.settings
    if not run.epoch:
        return None
    if settings.hidden and settings.activation in ("step", "sign"):
        text = f"The slope of {settings.activation} is 0, so no gradient gets back through it."
        return Notice("Only the output layer is learning.", text, "Use tanh", {"activation": "tanh"})
    if settings.activation == "relu":
        for number, maps in enumerate(look.hidden, 1):
            if not maps.any():
                text = "Each gives 0 all over the picture. There relu is flat, so no gradient gets through."
                remedy = "Use leaky_relu and start again", {"activation": "leaky_relu"}
                return Notice(f"Every unit of hidden layer {number} is dead.", text, *remedy)
    if now > 3 * start:
        text = (
            f"It began at {figure(start, 3)}. Unless you set a weight by hand, steps at a learning rate of "
            f"{settings.lr:g} are overshooting the valley."
        )
        return Notice("The loss has gone up.", text, *_slower(run))
    return None


def _slower(run: Experiment) -> tuple[str, dict[str, Any]]:
    lr = min(float(f"{run.settings.lr / 10:.3g}"), 0.03)
    return f"Start again at {lr:g}", {"lr": lr}
