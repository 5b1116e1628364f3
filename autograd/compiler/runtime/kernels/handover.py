"""Handing work to another thread, which may not be there.

A task's `signal` is IDLE, TAKEN, or the phase of work that waits. Whoever claims it first does the
work: the second thread, or the thread that posted it, once it has finished its own. Either way the
same sums are taken in the same order. jobs.py has the loops of both threads.

The signal is a task's first field, so the task's address is also the signal's.
"""

from __future__ import annotations

from collections.abc import Callable

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types

from autograd.compiler.machine import Task
from autograd.compiler.runtime.kernels.loops import (
    INT,
    LONGS,
    Writer,
    kernel,
    llvm_intrinsic,
    longs,
    pointer_to,
)

TASK = numba.from_dtype(np.dtype(Task))
TAKEN = -1
IDLE = 0

task_at: Callable[[int, int], Task] = pointer_to(TASK)


@llvm_intrinsic(types.int64, LONGS)
def _read_signal(w: Writer, signal: ir.Value) -> ir.Value:
    return w.builder.load_atomic(signal, "acquire", 8)


@llvm_intrinsic(types.void, types.int64, types.int64)
def tell(w: Writer, address: ir.Value, state: ir.Value) -> None:
    """Post a phase to the task at this address, or say that it is IDLE again."""
    w.builder.store_atomic(state, w.builder.inttoptr(address, INT.as_pointer()), "release", 8)


@llvm_intrinsic(types.boolean, LONGS, types.int64)
def _take(w: Writer, signal: ir.Value, phase: ir.Value) -> ir.Value:
    """Change the signal from this phase to TAKEN, and say whether this thread was the one to do so."""
    return w.builder.extract_value(w.builder.cmpxchg(signal, phase, INT(TAKEN), "acq_rel", "acquire"), 1)


@llvm_intrinsic(types.void, types.int64)
def pause(w: Writer, _: ir.Value) -> None:
    """Tell the processor that this thread is only waiting. The argument is not used."""
    if binding.get_process_triple().startswith("x86"):
        w.builder.call(
            w.builder.module.declare_intrinsic("llvm.x86.sse2.pause", (), ir.FunctionType(ir.VoidType(), ())),
            (),
        )


@kernel
def claim(address: int) -> int:
    """Return the phase that this thread must now do, or else TAKEN or IDLE."""
    state: int = _read_signal(longs(address, 0))
    if state > IDLE and not _take(longs(address, 0), state):
        return TAKEN
    return state
