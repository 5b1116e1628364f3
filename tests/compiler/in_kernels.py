"""A check that `jit` answered from its program. One call may go to the engine with no warning."""

from contextlib import contextmanager
from unittest import mock

from autograd.compiler.big_op import Runner


@contextmanager
def in_kernels(every_call=True):
    """Fail unless a compiled program runs, and gives the answer each time. It also decorates a test.

    A test of NaNs or of huge whole numbers, which the engine is meant to take, passes `every_call=False`.
    """
    run = Runner.run
    answered = []

    def noting(*arguments):
        results, numbers = run(*arguments)
        answered.append(results is not None)
        return results, numbers

    with mock.patch.object(Runner, "run", noting):
        yield
    assert answered, "No compiled program ran."
    if every_call:
        assert all(answered), "A call was left to the engine."
