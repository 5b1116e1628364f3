"""The compiled path. docs/architecture.md follows a function through it.

Code outside this package uses only the names below. `Dependencies` knows what some code reads, and
`faithful_trace` traces that code. An `Evaluator` runs a trace over many rows, and a `Learner` descends on it.
`evaluator_type` and `learner_type` give the kinds that suit this machine.

To follow a call of `jit`, read function.py, and then what it uses in this order:

1. arguments.py and whole_numbers.py decide which of the call's numbers are the program's inputs.
2. tracing.py runs the function on stand_ins.py's Values. callers.py and refusals.py serve its errors.
3. watching/ checks that the trace does what the function does, and stored.py marks what it left behind.
4. passes/, layout/ and runtime/ turn the trace into a program, in the ops that machine.py lists.
5. big_op.py runs the program, and joins its results to the engine's graph.

For many rows at once, read jobs.py, choice.py, and then many_rows.py or arrays/.
"""

from autograd.compiler.choice import evaluator_type, learner_type
from autograd.compiler.function import EagerWarning, jit
from autograd.compiler.jobs import Evaluator, Learner, State, UpdateRule
from autograd.compiler.tracing import CompileError, Trace
from autograd.compiler.watching.dependencies import Dependencies
from autograd.compiler.watching.faithful import faithful_trace

__all__ = [
    "CompileError",
    "Dependencies",
    "EagerWarning",
    "Evaluator",
    "Learner",
    "State",
    "Trace",
    "UpdateRule",
    "evaluator_type",
    "faithful_trace",
    "jit",
    "learner_type",
]
