"""What Python asks of the kernels: run a function, evaluate many rows, or train on them."""

from __future__ import annotations

import math
from typing import Any

from autograd import descent
from autograd.compiler.kernels.interpreter import forward_block, kernel, run_lanes, run_numbers
from autograd.compiler.kernels.rows import exact
from autograd.compiler.kernels.vectors import floats, inner, ints, longs
from autograd.compiler.machine import ADAM, EVALUATE, FINE, NOT_FINITE, RUN, TRAIN, VECTOR

for rule in (
    descent.fade,
    descent.sgd,
    descent.adam,
    descent.unbias,
    descent.penalty_slope,
    descent.clip_factor,
):
    exact(rule)
kernel(descent.shuffle)


@kernel
def update(task: Any) -> int:
    """Take one step down the gradient and clear it. If it is not finite, leave the weights alone."""
    count = task.trained
    w, g = floats(task.memory, 0), floats(task.memory, task.gradient)
    if task.groups and task.done <= task.batch:
        group, norms = ints(task.group, 0), floats(task.norms, task.epoch * task.groups)
        for i in range(count):
            norms[group[i]] += g[i] * g[i]
    l1, l2 = task.l1, task.l2
    if l1 or l2:
        is_weight = floats(task.is_weight, 0)
        for i in range(count):
            g[i] += is_weight[i] * descent.penalty_slope(w[i], l1, l2)
    norm = math.sqrt(inner(g, g, count))
    if not abs(norm + task.batch_loss) < math.inf:
        return NOT_FINITE
    scale = descent.clip_factor(norm, task.clip)

    task.steps += 1
    first, second = floats(task.first, 0), floats(task.second, 0)
    rate, beta1, beta2 = task.rate, task.beta1, task.beta2
    if task.rule == ADAM:
        rate, eps = descent.unbias(rate, beta1, beta2, task.eps, float(task.steps))
        for i in range(count):
            w[i], first[i], second[i] = descent.adam(
                w[i], scale * g[i], first[i], second[i], rate, beta1, beta2, eps
            )
            g[i] = 0.0
    elif beta1:
        for i in range(count):
            w[i], first[i], _ = descent.sgd(w[i], scale * g[i], first[i], 0.0, rate, beta1)
            g[i] = 0.0
    else:
        for i in range(count):
            w[i] = descent.sgd(w[i], scale * g[i], 0.0, 0.0, rate, 0.0)[0]
            g[i] = 0.0
    return FINE


@kernel
def train_block(task: Any, examples: int, batch: int) -> None:
    """Add a block's share of the batch's mean loss, and of its gradient."""
    seed, loss = floats(task.memory, task.seed), floats(task.memory, ints(task.results, 0)[0])
    width = (examples + VECTOR - 1) & -VECTOR
    for lane in range(width):
        seed[lane] = 1 / batch if lane < examples else 0.0
    task.batch_loss += inner(seed, loss, width)
    run_lanes(task, task.backward, task.closing, examples)


@kernel
def store_block(task: Any, examples: int) -> None:
    """Copy a block's results out, one row for each example."""
    count = task.result_count
    for j in range(count):
        result, out = floats(task.memory, ints(task.results, 0)[j]), floats(task.out, task.done * count + j)
        for lane in range(examples):
            out[lane * count] = result[lane]


def main(task: Any) -> int:
    """Do the task, or as much as its budget allows. Evaluating is training's loop without the learning."""
    if task.job == RUN:
        return run_numbers(task, 0, task.end)  # type: ignore[no-any-return]
    for _ in range(task.budget):
        if task.epoch == task.epochs:
            break
        if task.done == 0 and task.shuffles:
            descent.shuffle(longs(task.order, 0), task.rows, longs(task.seeds, 0)[task.epoch])
        start = task.done - task.done % task.batch
        stop = min(start + task.batch, task.rows)
        if task.done == start:
            run_numbers(task, 0, task.forward)
            task.batch_loss = 0.0
            gradient = floats(task.memory, task.gradient)
            for i in range(task.trained, task.uniform if task.job != EVALUATE else 0):
                gradient[i] = -0.0  # unreached

        examples = min(task.lanes, stop - task.done)
        forward_block(task, examples)
        if task.job == EVALUATE:
            store_block(task, examples)
        else:
            train_block(task, examples, stop - start)
        task.done += examples

        if task.done == stop and task.job != EVALUATE:
            run_numbers(task, task.closing, task.end)
            if task.job == TRAIN and update(task) == NOT_FINITE:
                return NOT_FINITE
            floats(task.losses, 0)[task.epoch] += task.batch_loss * (stop - start) / task.rows
        if task.done == task.rows:
            task.epoch, task.done = task.epoch + 1, 0
    return FINE
