"""Filling in a block's random draws, which are the last of a program's inputs. See support/draws.py."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from numba import types

from autograd.compiler.runtime.kernels.elementary import bits, from_bits
from autograd.compiler.runtime.kernels.loops import FLOATS, Writer, exact, floats, kernel, longs, written
from autograd.training import draws

_scope = {"__name__": __name__, "bits": bits, "from_bits": from_bits}
mix, stir = (exact(FunctionType(function.__code__, _scope)) for function in (draws.mix, draws.stir))


@exact
def toss(key: float, salt: float, p: float, a: float, b: float) -> float:
    """Return a or b by a draw, or the draw itself if p is NaN."""
    draw: float = stir(key, salt)
    return a if draw < p else b if draw >= p else draw


@written(types.void, FLOATS, FLOATS, FLOATS, types.int64)
def _toss_lanes(w: Writer, out: Any, keys: Any, coin: Any, width: Any) -> None:
    call, numbers = w.function(toss), [w.b.load(w.at(coin, i)) for i in range(4)]
    w.each_lane(width, lambda key: call(key, *numbers), out, [keys], 2)


@kernel
def draw_block(task: Any, first: int, examples: int, width: int, target: int) -> None:
    """Give each lane the draws of its row in this epoch."""
    keys, order = floats(task.offsets, 0), longs(task.order, first)
    for lane in range(width):
        i = min(lane, examples - 1)
        row = order[i] if task.shuffles else first + i
        keys[lane] = mix(task.key, float(task.runs + task.epoch * task.rows + row))
    if width == 1:
        out, key, coins = floats(task.memory, target), keys[0], floats(task.coins, 0)
        for k in range(task.draws):
            out[k] = toss(key, coins[4 * k], coins[4 * k + 1], coins[4 * k + 2], coins[4 * k + 3])
    else:
        for k in range(task.draws):
            out = floats(task.memory, target + k * task.pitch)
            _toss_lanes(out, keys, floats(task.coins, 4 * k), width)
