"""Handing work to another thread, which may not be there.

A task's `signal` is IDLE, TAKEN, or the phase of work that waits. Whoever claims it first does the
work: the helper thread, or the thread that posted it, once it has finished its own. Either way the
same sums are taken in the same order.
"""

from __future__ import annotations

from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types

from autograd.compiler.machine import Task
from autograd.compiler.runtime.kernels.loops import INT, LONGS, Writer, kernel, longs, pointer_to, written

TASK = numba.from_dtype(np.dtype(Task))
TAKEN, IDLE = -1, 0

task_at = pointer_to(TASK)


@written(types.int64, LONGS)
def _look(w: Writer, signal: Any) -> Any:
    return w.b.load_atomic(signal, "acquire", 8)


@written(types.void, types.int64, types.int64)
def tell(w: Writer, address: Any, state: Any) -> None:
    """Post a phase to the task at this address, or say that it is IDLE again."""
    w.b.store_atomic(state, w.b.inttoptr(address, INT.as_pointer()), "release", 8)


@written(types.boolean, LONGS, types.int64)
def _take(w: Writer, signal: Any, phase: Any) -> Any:
    return w.b.extract_value(w.b.cmpxchg(signal, phase, INT(TAKEN), "acq_rel", "acquire"), 1)


@written(types.void, types.int64)
def pause(w: Writer, _: Any) -> None:
    """Tell the processor that this thread is only waiting."""
    if binding.get_process_triple().startswith("x86"):
        w.b.call(
            w.b.module.declare_intrinsic("llvm.x86.sse2.pause", (), ir.FunctionType(ir.VoidType(), ())), ()
        )


@kernel
def claim(address: int) -> int:
    """Return the phase that this thread must now do, or else TAKEN or IDLE."""
    state: int = _look(longs(address, 0))
    if state > IDLE and not _take(longs(address, 0), state):
        return TAKEN
    return state
