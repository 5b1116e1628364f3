"""What Python asks of the kernels: run a function, evaluate many rows, train on them, or help to."""

from __future__ import annotations

import math
from typing import Any

from autograd.compiler.machine import EVALUATE, FINE, NOT_FINITE, RUN, SERVE, TRAIN, UNEMPLOYED
from autograd.compiler.runtime.kernels.handover import IDLE, claim, pause, task_at, tell
from autograd.compiler.runtime.kernels.interpreter import forward_block, run_numbers
from autograd.compiler.runtime.kernels.learning import LEARN, MEASURE, STEP, bounds, records_norms, work
from autograd.compiler.runtime.kernels.loops import floats, ints, kernel, longs
from autograd.training import update_rules

#: How many times a helper looks for work before it reports back to Python.
PATIENCE = 20_000


@kernel
def evaluate(task: Any) -> None:
    """Write one row of results for each row of data."""
    run_numbers(task, 0, task.forward)
    count = task.result_count
    while task.done < task.rows:
        examples = min(task.lanes, task.rows - task.done)
        forward_block(task, task.done, examples)
        for j in range(count):
            result = floats(task.memory, ints(task.results, 0)[j])
            out = floats(task.out, task.done * count + j)
            for lane in range(examples):
                out[lane * count] = result[lane]
        task.done += examples


@kernel
def on_both_sides(task: Any, phase: int) -> None:
    """Do a phase of the step. If there is a partner, offer its side to the helper thread."""
    if not task.partner or (phase != LEARN and task.high == task.trained):
        work(task, phase)
        return
    partner = task_at(task.partner, 0)
    partner.done, partner.epoch, partner.steps, partner.scale = task.done, task.epoch, task.steps, task.scale
    if phase == MEASURE and records_norms(task):  # Both sides add to the same sums, so they take turns.
        work(task, phase)
        work(partner, phase)
        return
    tell(task.partner, phase)
    work(task, phase)
    state = claim(task.partner)
    while state < IDLE:
        pause(0)
        state = claim(task.partner)
    if state != IDLE:
        work(partner, phase)
        tell(task.partner, IDLE)


@kernel
def serve(task: Any) -> int:
    """Be the helper thread: do what is posted to this task."""
    address, jobs, waited = task_at(task.partner, 0).partner, 0, 0
    while jobs < task.budget:
        phase = claim(address)
        if phase > IDLE:
            work(task, phase)
            tell(address, IDLE)
            jobs, waited = jobs + 1, 0
        elif waited == PATIENCE:
            return FINE if jobs else UNEMPLOYED
        else:
            pause(0)
            waited += 1
    return FINE


@kernel
def descend(task: Any, share: float) -> bool:
    """Take a step. If the loss or the gradient is not finite, leave the weights alone and return False."""
    on_both_sides(task, MEASURE)
    loss, squares = task.batch_loss, task.squares
    if task.partner:
        partner = task_at(task.partner, 0)
        loss, squares = loss + partner.batch_loss, squares + partner.squares
    norm = math.sqrt(squares)
    if not abs(norm + loss) < math.inf:
        return False
    task.scale = update_rules.clip_factor(norm, task.clip)
    task.steps += 1
    on_both_sides(task, STEP)
    floats(task.losses, 0)[task.epoch] += loss * share
    return True


@kernel
def train(task: Any) -> int:
    """Go through the epochs, as far as the budget allows."""
    for _ in range(task.budget):
        if task.epoch == task.epochs:
            break
        if task.done == 0 and task.shuffles:
            update_rules.shuffle(longs(task.order, 0), task.rows, longs(task.seeds, 0)[task.epoch])
        start, end, stop = bounds(task)
        on_both_sides(task, LEARN)
        if end == stop:
            task.done = start
            if task.job == TRAIN and not descend(task, (stop - start) / task.rows):
                task.done = stop
                return NOT_FINITE
        task.done = end
        if end == task.rows:
            task.epoch, task.done = task.epoch + 1, 0
    if task.direct:  # Such a step stores no gradient, and Python may ask for the last one.
        task.direct = False
        task.fresh = True
        run_numbers(task, task.deferred, task.closing)
    return FINE


def main(task: Any) -> Any:
    """Do the task, or as much as its budget allows."""
    if task.job == RUN:
        return run_numbers(task, 0, task.end)
    if task.job == EVALUATE:
        evaluate(task)
        return FINE
    return serve(task) if task.job == SERVE else train(task)
