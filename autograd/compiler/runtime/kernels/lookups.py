"""The two instructions of `pick`. passes/lookups.py describes the lists that they read."""

from __future__ import annotations

from autograd.compiler.machine import PICK, Task
from autograd.compiler.runtime.kernels.loops import Pointer, exact, floats, further, ints, kernel, longs


@kernel
def look_up(task: Task, instruction: int, rows: Pointer[int], count: int, width: int) -> None:
    """Run PICK or SCATTER on `width` lanes. A bad index takes a list's last item, which is NaN."""
    memory = floats(task.memory, 0)
    chosen = longs(task.offsets, 0)
    lanes_from = 2 * task.gradient  # An item below this address is one number for all the lanes.
    index_at = -1
    length = -1
    for i in range(count):
        header = ints(task.lists, int(memory[rows[4 * i + 2]]))
        # Picks that follow each other with one index, as in a row of an embedding, choose only once.
        if rows[4 * i + 1] != index_at or header[0] != length:
            index_at = rows[4 * i + 1]
            length = header[0]
            for lane in range(width):
                index = memory[index_at + lane]
                whole = int(index if 0 <= index < length else 0.0)
                chosen[lane] = whole if whole == index else length - 1
        own = floats(task.memory, rows[4 * i])
        # After two entries come the items' addresses, for PICK, and then their gradients', for SCATTER.
        addresses = further(header, 2 if instruction == PICK else 2 + length)
        list_varies = header[1]
        if list_varies:
            _move(instruction, memory, own, addresses, chosen, width, lanes_from, 1)
        else:
            _move(instruction, memory, own, addresses, chosen, width, lanes_from, 0)


@exact
def _move(
    instruction: int,
    memory: Pointer[float],
    own: Pointer[float],
    addresses: Pointer[int],
    chosen: Pointer[int],
    width: int,
    lanes_from: int,
    varies: int,
) -> None:
    """Copy each lane's chosen item to `own`, or add `own` to that item's gradient.

    It is inlined twice, so that a list that is the same for all lanes gets simpler loops. The lane is added
    only to the address of an item that has a row, by multiplying, which keeps a branch out of the loop.
    """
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
