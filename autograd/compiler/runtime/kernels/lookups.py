"""The two instructions of `pick`. passes/lookups.py describes the lists that they read."""

from __future__ import annotations

from typing import Any

from autograd.compiler.runtime.kernels.elementwise import chain
from autograd.compiler.runtime.kernels.loops import floats, ints, kernel, longs
from autograd.compiler.runtime.machine import PICK


@kernel
def look_up(task: Any, instruction: int, rows: Any, count: int, width: int) -> None:
    """Run PICK or SCATTER on `width` lanes. A bad index takes a list's last item, which is NaN."""
    memory, chosen = floats(task.memory, 0), longs(task.offsets, 0)
    lanes_from = 2 * task.gradient  # An item below this address is one number for all the lanes.
    index_at = length = -1
    for i in range(count):
        place = int(memory[rows[4 * i + 2]])
        if (
            rows[4 * i + 1] != index_at or ints(task.lists, place)[0] != length
        ):  # The rest of a row skips this.
            index_at, length = rows[4 * i + 1], ints(task.lists, place)[0]
            for lane in range(width):
                index = memory[index_at + lane]
                whole = int(index if 0 <= index < length else 0.0)
                chosen[lane] = whole if whole == index else length - 1
        own = floats(task.memory, rows[4 * i])
        if instruction == PICK:
            items = ints(task.lists, place + 1)
            for lane in range(width):
                at = items[chosen[lane]]
                own[lane] = memory[at + lane * (at >= lanes_from)]
        else:
            gradients = ints(task.lists, place + 1 + length)
            for lane in range(width):
                at = gradients[chosen[lane]]
                if at >= 0:
                    at += lane * (at >= lanes_from)
                    memory[at] = chain(own[lane], 1.0, memory[at])
