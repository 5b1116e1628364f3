"""Filling in a block's random draws, which are the last of a program's inputs. See support/draws.py."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from numba import types

from autograd.compiler.runtime.kernels.elementary import bits, from_bits
from autograd.compiler.runtime.kernels.loops import FLOATS, Writer, exact, floats, kernel, longs, written
from autograd.support import draws

mix = exact(FunctionType(draws.mix.__code__, {"__name__": __name__, "bits": bits, "from_bits": from_bits}))


@written(types.void, FLOATS, FLOATS, types.float64, types.int64)
def _mix_lanes(w: Writer, out: Any, keys: Any, k: Any, width: Any) -> None:
    call = w.function(mix)
    w.each_lane(width, lambda key: call(key, k), out, [keys], 2)


@kernel
def draw_block(task: Any, first: int, examples: int, width: int, target: int) -> None:
    """Give each lane the draws of its row in this epoch."""
    keys, order = floats(task.offsets, 0), longs(task.order, first)
    for lane in range(width):
        i = min(lane, examples - 1)
        row = order[i] if task.shuffles else first + i
        keys[lane] = mix(task.key, float(task.runs + task.epoch * task.rows + row))
    if width == 1:
        out, key = floats(task.memory, target), keys[0]
        for k in range(task.draws):
            out[k] = mix(key, float(k))
    else:
        for k in range(task.draws):
            _mix_lanes(floats(task.memory, target + k * task.pitch), keys, float(k), width)
