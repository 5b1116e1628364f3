"""What Python asks of the kernels: run a function, evaluate many rows, train on them, or help to.

`main` is the only entry point. It reads the job from the Task, which many_rows.py or layout/scalar.py set.
"""

from __future__ import annotations

import math

from autograd.compiler.machine import EVALUATE, FINE, NOT_FINITE, RUN, SERVE, TRAIN, UNEMPLOYED, Task
from autograd.compiler.runtime.kernels.handover import IDLE, claim, pause, task_at, tell
from autograd.compiler.runtime.kernels.interpreter import forward_block, run_numbers
from autograd.compiler.runtime.kernels.learning import COMPLETE, LEARN, STEP, bounds, records_norms, work
from autograd.compiler.runtime.kernels.loops import floats, ints, kernel, longs
from autograd.training import update_rules

#: How many times the second thread looks for work before it reports back to Python.
PATIENCE = 20_000


@kernel
def evaluate_rows(task: Task) -> None:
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
def on_both_sides(task: Task, phase: int) -> None:
    """Do a phase of the step. If there is a partner, offer its side to the second thread."""
    # A task whose range is all of the weights needs its partner only to LEARN.
    if not task.partner or (phase != LEARN and task.high == task.trained):
        work(task, phase)
        return
    partner = task_at(task.partner, 0)
    partner.done = task.done
    partner.epoch = task.epoch
    partner.steps = task.steps
    partner.scale = task.scale
    if phase == COMPLETE and records_norms(task):  # Both sides add to the same sums, so they take turns.
        work(task, phase)
        work(partner, phase)
        return
    tell(task.partner, phase)
    work(task, phase)
    state = claim(task.partner)
    while state < IDLE:  # It is TAKEN, so the second thread is at work on it.
        pause(0)
        state = claim(task.partner)
    if state != IDLE:  # The second thread never came, so this one has claimed the work.
        work(partner, phase)
        tell(task.partner, IDLE)


@kernel
def serve(task: Task) -> int:
    """Be the second thread: do what is posted to this task."""
    # This task's own address is its partner's `partner`.
    address = task_at(task.partner, 0).partner
    jobs = 0
    waited = 0
    while jobs < task.budget:
        phase = claim(address)
        if phase > IDLE:
            work(task, phase)
            tell(address, IDLE)
            jobs = jobs + 1
            waited = 0
        elif waited == PATIENCE:
            return FINE if jobs else UNEMPLOYED
        else:
            pause(0)
            waited += 1
    return FINE


@kernel
def descend(task: Task, share: float) -> bool:
    """Take a step. If the loss or the gradient is not finite, leave the weights alone and return False."""
    on_both_sides(task, COMPLETE)
    loss = task.batch_loss
    squares = task.squares
    if task.partner:
        partner = task_at(task.partner, 0)
        loss = loss + partner.batch_loss
        squares = squares + partner.squares
    norm = math.sqrt(squares)
    if not abs(norm + loss) < math.inf:
        return False
    task.scale = update_rules.clip_factor(norm, task.clip)
    task.steps += 1
    on_both_sides(task, STEP)
    floats(task.losses, 0)[task.epoch] += loss * share
    return True


@kernel
def train(task: Task) -> int:
    """Go through the epochs, as far as the budget allows."""
    for _ in range(task.budget):
        if task.epoch == task.epochs:
            break
        if task.done == 0 and task.shuffles:
            update_rules.shuffle(longs(task.order, 0), task.rows, longs(task.seeds, 0)[task.epoch])
        start, end, stop = bounds(task)
        on_both_sides(task, LEARN)
        if end == stop:  # This portion was the batch's last.
            task.done = start  # From this, `records_norms` tells whether it is the epoch's first batch.
            if task.job == TRAIN and not descend(task, (stop - start) / task.rows):
                task.done = stop
                return NOT_FINITE
        task.done = end
        if end == task.rows:
            task.epoch = task.epoch + 1
            task.done = 0
    if task.direct:  # Such a step stores no gradient, and Python may ask for the last one.
        task.direct = False
        task.fresh = True
        run_numbers(task, task.deferred, task.closing)
    return FINE


def main(task: Task) -> int:
    """Do the task, or as much as its budget allows."""
    if task.job == RUN:
        return run_numbers(task, 0, task.end)
    if task.job == EVALUATE:
        evaluate_rows(task)
        return FINE
    return serve(task) if task.job == SERVE else train(task)
