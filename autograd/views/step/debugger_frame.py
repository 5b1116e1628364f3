"""`break_at` has stopped the backward pass, just after one edge. Continue to go on with it."""

from collections.abc import Callable

from autograd.support.steps import Step


def at_edge(step: Step, stop: Callable[[], object]) -> object:
    node = step.node  # The gradient flows from here
    input = step.input  # to here.
    upstream = step.upstream  # ∂root/∂node
    local = step.local  # ∂node/∂input
    contribution = step.contribution  # upstream × local, or 0 if step.blocked
    before = step.before  # input.grad, before this edge
    after = step.after
    stop()
    return node, input, upstream, local, contribution, before, after
