"""What an assignment requires, and the score that an engine earns for it.

Half of the score is for the chain rule. The other half is shared equally by the assignment's parts, which
are ops, models and `numbers`. docs/review-rules.md gives the rule with an example.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

from autograd.checks.review.op_forms import OpForm
from autograd.checks.review.trials import TimedOut, TrialRunner

MODELS = ("Neuron", "Layer", "MLP")
NUMBERS = "numbers"  # mixing plain numbers with nodes, as in 3 * a


def is_required(form: OpForm, required: Collection[str]) -> bool:
    """Say whether the assignment asks for this way of writing an op."""
    if form.optional or form.name == "__rpow__" or (form.takes_a_number and NUMBERS not in required):
        return False
    return form.op in ("+", "*", *required)


def credit_for_ops(
    runner: TrialRunner, forms: Sequence[OpForm], right: Collection[OpForm], required: Collection[str]
) -> dict[str, float]:
    """Return the fraction of its share that each op earns, which is that of its worst form."""
    credit: dict[str, float] = {}
    for form in forms:
        part = NUMBERS if form.takes_a_number and required else form.op
        if required and not is_required(form, required):
            earned = 1.0  # An extra that is wrong must not cost more than one that is left out.
        elif form in right:
            earned = 1.0
        elif _has_right_values(runner, form):
            earned = 0.5
        else:
            earned = 0.0
        credit[part] = min(earned, credit.get(part, 1.0))
    return credit


def _has_right_values(runner: TrialRunner, form: OpForm) -> bool:
    forward_only = replace(runner, backward="{}", sets_root=False)  # It names the root, and calls nothing.
    with suppress(TimedOut):
        trials = (forward_only.run(f"y = {form.expression}", point, form.spelling) for point in form.points)
        return all(trial.right_value for trial in trials)
    return False


def score(chain_rule_is_right: bool, credit: dict[str, float], required: Collection[str]) -> float:
    """Return the score, from 0 to 1. A required part that has no credit is missing, and earns nothing.

    >>> score(True, {"+": 1, "*": 1, "tanh": 0.5}, required=["tanh", "exp"])
    0.812
    """
    parts = {"+", "*", *required} if required else credit.keys()
    for_parts = fmean(credit.get(part, 0.0) for part in parts)
    for_chain_rule = 1.0 if chain_rule_is_right else 0.0
    return round((for_chain_rule + for_parts) / 2, 3)
