"""One task's part in a step of descent: its examples' gradient, and then its range of the weights.

A step has three phases. When a batch is split between two tasks, jobs.py lets both finish each phase
before either starts the next. The arithmetic of the optimisers is that of training/update_rules.py.
"""

from __future__ import annotations

import math

from autograd.compiler.machine import TRAIN, Task, whole_vectors
from autograd.compiler.runtime.kernels.handover import task_at
from autograd.compiler.runtime.kernels.interpreter import forward_block, run_lanes, run_numbers
from autograd.compiler.runtime.kernels.loops import Pointer, exact, floats, ints, kernel
from autograd.compiler.runtime.kernels.vectors import inner
from autograd.training import update_rules

LEARN = 1  # Run the examples forward and back.
COMPLETE = 2  # Add the partner's gradient and the penalties.
STEP = 3  # Move the weights.

# Let the kernels call these functions.
for rule in "fade", "sgd", "adam", "unbias", "penalty_slope", "clip_factor", "shuffle":
    exact(getattr(update_rules, rule))


@kernel
def bounds(task: Task) -> tuple[int, int, int]:
    """Return where this batch starts, where this portion ends, and where the batch ends."""
    start = task.done - task.done % task.batch
    stop = min(start + task.batch, task.rows)
    return start, min(task.done + task.portion, stop), stop


@kernel
def can_step_directly(task: Task) -> bool:
    """Say whether the step is just −rate·upstream·input, from one example whose numbers are all finite."""
    if task.lanes > 1 or task.job != TRAIN or task.adam:
        return False
    if task.beta1 != 0 or task.l1 != 0 or task.l2 != 0 or task.groups != 0 or task.clip < math.inf:
        return False
    numbers = floats(task.memory, task.varying)
    # The sum of their squares is finite only if every one of them is.
    return bool(inner(numbers, numbers, task.scratch - task.varying) < math.inf)


@kernel
def learn(task: Task) -> None:
    """Add this side's examples to the batch's mean loss and to its gradient."""
    start, end, stop = bounds(task)
    # The first side takes half of the portion, rounded up to whole vectors.
    middle = min(end, task.done + whole_vectors((end - task.done + 1) // 2)) if task.partner else end
    first, last = (middle, end) if task.side else (task.done, middle)
    task.fresh = task.done == start
    if task.fresh:
        run_numbers(task, 0, task.forward)
        task.batch_loss = 0.0
        # The first block replaces the exclusive weights' gradients, so they need clearing only with no block.
        kept = task.exclusive if first < last else 0
        gradient = floats(task.memory, task.gradient + kept)
        for i in range(task.gradient - kept):
            gradient[i] = -0.0  # unreached

    seed = floats(task.memory, task.seed)
    loss = floats(task.memory, ints(task.results, 0)[0])
    share = 1 / (stop - start)
    while first < last:
        examples = min(task.lanes, last - first)
        forward_block(task, first, examples)
        width = min(whole_vectors(examples), task.lanes)
        for lane in range(width):
            seed[lane] = share if lane < examples else 0.0
        task.batch_loss += inner(seed, loss, width) if width > 1 else share * loss[0]
        task.direct = False
        run_lanes(task, task.backward, task.deferred, examples)
        # Only now are the gradients there to be checked. If it is direct, `step` runs the deferred section.
        task.direct = can_step_directly(task)
        if not task.direct:
            run_numbers(task, task.deferred, task.closing)
        task.fresh = False
        first += examples
    if end == stop:
        run_numbers(task, task.closing, task.end)


@kernel
def own_range(task: Task) -> tuple[int, int]:
    """Return the first weight that this task steps by its stored gradient, and how many."""
    low = task.exclusive if task.direct else task.low
    return low, task.high - low


@kernel
def records_norms(task: Task) -> bool:
    """Say whether each group's squared gradient is wanted, as it is on an epoch's first batch."""
    return bool(task.groups != 0 and task.done < task.batch)


@kernel
def complete_gradient(task: Task) -> None:
    """Complete the gradient with the partner's share and the penalties, and find its squared length."""
    low, count = own_range(task)
    w = floats(task.memory, low)
    g = floats(task.memory, task.gradient + low)
    if task.partner:
        other = floats(task_at(task.partner, 0).memory, task.gradient + low)
        for i in range(count):
            g[i] += other[i]
    if records_norms(task):
        group = ints(task.group, low)
        norms = floats(task.norms, task.epoch * task.groups)
        for i in range(count):
            norms[group[i]] += g[i] * g[i]
    l1 = task.l1
    l2 = task.l2
    if l1 or l2:
        is_weight = floats(task.is_weight, low)
        for i in range(count):
            g[i] += is_weight[i] * update_rules.penalty_slope(w[i], l1, l2)
    task.squares = inner(g, g, count)


@exact
def set_weight(number: float, i: int, here: Pointer[float], there: Pointer[float], shared: bool) -> None:
    here[i] = number
    if shared:
        there[i] = number


@kernel
def step(task: Task) -> None:
    """Move the weights, here and in the partner's memory."""
    low, count = own_range(task)
    w = floats(task.memory, low)
    g = floats(task.memory, task.gradient + low)
    first = floats(task.first, low)
    second = floats(task.second, low)
    scale = task.scale
    rate = task.rate
    beta1 = task.beta1
    beta2 = task.beta2
    # The other core's memory is slow to reach, so it is written while the arithmetic goes on.
    shared = task.partner != 0
    copy = floats(task_at(task.partner, 0).memory if shared else task.memory, low)
    if task.adam:
        rate, eps = update_rules.unbias(rate, beta1, beta2, task.eps, float(task.steps))
        for i in range(count):
            moved, first[i], second[i] = update_rules.adam(
                w[i], scale * g[i], first[i], second[i], rate, beta1, beta2, eps
            )
            set_weight(moved, i, w, copy, shared)
    elif beta1:
        for i in range(count):
            moved, first[i], _ = update_rules.sgd(w[i], scale * g[i], first[i], 0.0, rate, beta1)
            set_weight(moved, i, w, copy, shared)
    else:
        for i in range(count):
            set_weight(update_rules.sgd(w[i], scale * g[i], 0.0, 0.0, rate, 0.0)[0], i, w, copy, shared)
    if task.direct:
        run_numbers(task, task.deferred, task.closing)


@kernel
def work(task: Task, phase: int) -> None:
    """Do one phase of a step."""
    if phase == LEARN:
        learn(task)
    elif phase == COMPLETE:
        complete_gradient(task)
    else:
        step(task)
