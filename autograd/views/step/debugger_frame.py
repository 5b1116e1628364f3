"""`break_at` has stopped the backward pass, just after one edge. Continue to go on with it."""

from collections.abc import Callable

from autograd.support.steps import Step


def at_edge(step: Step, stop: Callable[[], object]) -> object:
    node, input = step.node, step.input  # The gradient flows from node to input.
    upstream = step.upstream  # ∂root/∂node
    local = step.local  # ∂node/∂input
    contribution = step.contribution  # upstream × local, or 0 if step.blocked
    before, after = step.before, step.after  # input.grad
    stop()
    return node, input, upstream, local, contribution, before, after
