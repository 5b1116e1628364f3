"""Filling in a block's random draws, which are the last of a program's inputs. See training/draws.py."""

from __future__ import annotations

from types import FunctionType

from llvmlite import ir
from numba import types

from autograd.compiler.machine import Task
from autograd.compiler.runtime.kernels.elementary import bits, from_bits
from autograd.compiler.runtime.kernels.loops import (
    FLOATS,
    Writer,
    exact,
    floats,
    kernel,
    llvm_intrinsic,
    longs,
)
from autograd.training import draws

# The engine's own two functions, compiled with our way of reading a float's bits.
_scope = {"__name__": __name__, "bits": bits, "from_bits": from_bits}
mix, stir = (exact(FunctionType(function.__code__, _scope)) for function in (draws.mix, draws.stir))


@llvm_intrinsic(types.void, FLOATS, FLOATS, types.float64, types.int64)
def _stir_lanes(w: Writer, out: ir.Value, keys: ir.Value, salt: ir.Value, width: ir.Value) -> None:
    call = w.function(stir)
    w.each_lane(width, lambda key: call(key, salt), out, [keys], at_once=2)


@kernel
def draw_block(task: Task, first: int, examples: int, width: int, target: int) -> None:
    """Give each lane the draws of its row in this epoch."""
    keys = floats(task.offsets, 0)  # That array is free now, so it holds each lane's key.
    order = longs(task.order, first)
    for lane in range(width):
        i = min(lane, examples - 1)
        row = order[i] if task.shuffles else first + i
        keys[lane] = mix(task.key, float(task.runs + task.epoch * task.rows + row))
    salts = floats(task.salts, 0)
    if width == 1:
        out = floats(task.memory, target)
        for k in range(task.draws):
            out[k] = stir(keys[0], salts[k])
    else:
        for k in range(task.draws):
            _stir_lanes(floats(task.memory, target + k * task.pitch), keys, salts[k], width)
