"""The compiled path. docs/architecture.md follows a function through it.

Code outside this package uses only the names below. `Surroundings` traces a function and notices when
it has changed. An `Evaluator` runs that trace over many rows, and a `Learner` descends on it.
"""

from autograd.compiler.function import jit
from autograd.compiler.many_rows import Evaluator, Learner, Rule, State
from autograd.compiler.reachable import Surroundings
from autograd.compiler.tracing import CompileError

__all__ = ["CompileError", "Evaluator", "Learner", "Rule", "State", "Surroundings", "jit"]
