"""Filling in a block's random draws, which are the last of a program's inputs. See training/draws.py."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from numba import types

from autograd.compiler.runtime.kernels.elementary import bits, from_bits
from autograd.compiler.runtime.kernels.loops import FLOATS, Writer, exact, floats, kernel, longs, written
from autograd.training import draws

_scope = {"__name__": __name__, "bits": bits, "from_bits": from_bits}
mix, stir = (exact(FunctionType(function.__code__, _scope)) for function in (draws.mix, draws.stir))


@written(types.void, FLOATS, FLOATS, types.float64, types.int64)
def _stir_lanes(w: Writer, out: Any, keys: Any, salt: Any, width: Any) -> None:
    call = w.function(stir)
    w.each_lane(width, lambda key: call(key, salt), out, [keys], 2)


@kernel
def draw_block(task: Any, first: int, examples: int, width: int, target: int) -> None:
    """Give each lane the draws of its row in this epoch."""
    keys, order = floats(task.offsets, 0), longs(task.order, first)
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
