"""The compiled path. docs/architecture.md follows a function through it.

Code outside this package uses only the names below. `Dependencies` knows what some code reads, and
`faithful_trace` traces that code. An `Evaluator` runs a trace over many rows, and a `Learner` descends on it.
`evaluator_type` and `learner_type` give the kinds that suit this machine.
"""

from autograd.compiler.choice import evaluator_type, learner_type
from autograd.compiler.function import EagerWarning, jit
from autograd.compiler.jobs import Evaluator, Learner, Rule, State
from autograd.compiler.tracing import CompileError
from autograd.compiler.watching.dependencies import Dependencies
from autograd.compiler.watching.faithful import faithful_trace

__all__ = [
    "CompileError",
    "Dependencies",
    "EagerWarning",
    "Evaluator",
    "Learner",
    "Rule",
    "State",
    "evaluator_type",
    "faithful_trace",
    "jit",
    "learner_type",
]
