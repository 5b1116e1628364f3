"""What does the jobs of jobs.py on this machine: the kernels where they can be had, and otherwise NumPy."""

from __future__ import annotations

from autograd.compiler.arrays.jobs import ArrayEvaluator, ArrayLearner
from autograd.compiler.jobs import Evaluator, Learner
from autograd.compiler.many_rows import KernelEvaluator, KernelLearner
from autograd.compiler.runtime import native


def evaluator_type() -> type[Evaluator]:
    return ArrayEvaluator if native.why_missing() else KernelEvaluator


def learner_type() -> type[Learner]:
    return ArrayLearner if native.why_missing() else KernelLearner
