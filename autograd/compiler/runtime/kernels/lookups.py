"""The two instructions of `pick`. passes/lookups.py describes the lists that they read."""

from __future__ import annotations

from typing import Any

from autograd.compiler.machine import PICK
from autograd.compiler.runtime.kernels.loops import exact, floats, further, ints, kernel, longs


@kernel
def look_up(task: Any, instruction: int, rows: Any, count: int, width: int) -> None:
    """Run PICK or SCATTER on `width` lanes. A bad index takes a list's last item, which is NaN."""
    memory, chosen = floats(task.memory, 0), longs(task.offsets, 0)
    lanes_from = 2 * task.gradient  # An item below this address is one number for all the lanes.
    index_at = length = -1
    for i in range(count):
        header = ints(task.lists, int(memory[rows[4 * i + 2]]))
        if rows[4 * i + 1] != index_at or header[0] != length:  # The rest of a row skips this.
            index_at, length = rows[4 * i + 1], header[0]
            for lane in range(width):
                index = memory[index_at + lane]
                whole = int(index if 0 <= index < length else 0.0)
                chosen[lane] = whole if whole == index else length - 1
        own, addresses = floats(task.memory, rows[4 * i]), further(header, 2 + length * (instruction != PICK))
        if header[1]:
            _move(instruction, memory, own, addresses, chosen, width, lanes_from, 1)
        else:
            _move(instruction, memory, own, addresses, chosen, width, lanes_from, 0)


@exact
def _move(
    instruction: int,
    memory: Any,
    own: Any,
    addresses: Any,
    chosen: Any,
    width: int,
    lanes_from: int,
    varies: int,
) -> None:
    """It is inlined twice, so that a list that is the same for all lanes gets simpler loops."""
    if instruction == PICK:
        for lane in range(width):
            at = addresses[chosen[lane]]
            own[lane] = memory[at + varies * lane * (at >= lanes_from)]
    else:
        for lane in range(width):
            at = addresses[chosen[lane]]
            if at >= 0:
                place = at + varies * lane * (at >= lanes_from)
                memory[place] = memory[place] + own[lane]  # An unreached −0 changes nothing.
