"""A program: scheduled steps with their memory, ready for the kernels.

layout/scalar.py and layout/lanes.py build its two kinds. This base class keeps the arrays that the
Task of machine.py points to.
"""

from __future__ import annotations

import copy
import ctypes
from collections.abc import Sequence
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.machine import SECTIONS, VECTOR, Task
from autograd.compiler.passes.graph import Graph, Ids
from autograd.compiler.passes.steps import OUT, runs
from autograd.compiler.runtime import native

Floats = NDArray[np.float64]
Element = TypeVar("Element", bound=np.generic)

#: Addresses are 32-bit, so a program's memory holds at most this many numbers (16 GiB).
MAX_MEMORY = 2**31


def aligned_zeros(size: int) -> Floats:
    """Return zeros that start on a vector's boundary, where loads and stores are fastest."""
    spare = np.zeros(size + VECTOR)
    start = (-spare.ctypes.data // spare.itemsize) % VECTOR  # how many numbers lie before the next boundary
    return spare[start : start + size]


class Program:
    """Sections of steps, whose node numbers have been replaced by addresses.

    A scalar program has one section. A program on lanes has the five that Task describes.
    """

    def __init__(self, sections: Sequence[Ids], size: int) -> None:
        if size > MAX_MEMORY:
            raise ValueError(
                f"This graph needs room for {size:,} numbers; the compiler's limit is {MAX_MEMORY:,}."
            )
        self._new_task(Task())
        self._held: dict[str, NDArray[np.generic]] = {}
        starts = np.cumsum([0, *map(len, sections)])
        code = [runs(section, start) for section, start in zip(sections, starts)]
        # Each section ends where the next one starts, and the last or only one ends at `end`.
        for name, end in zip(SECTIONS[-len(code) :], np.cumsum([*map(len, code)])):
            setattr(self.task, name, end)
        self.memory = self.attach("memory", aligned_zeros(size))
        self.code = self.attach("code", np.concatenate(code).astype(np.int32))
        self.table = self.attach("table", np.concatenate(sections)[:, OUT:].astype(np.int32, order="C"))
        self._kernels = native.kernels()

    def _new_task(self, like: Task) -> None:
        """Copy a task to cache lines of its own, so that a thread that watches it disturbs nothing else."""
        self.task = Task.from_buffer(aligned_zeros(ctypes.sizeof(Task) // 8 + VECTOR).data)
        self.address = ctypes.addressof(self.task)
        ctypes.memmove(self.address, ctypes.byref(like), ctypes.sizeof(Task))

    def attach(self, field: str, array: NDArray[Element]) -> NDArray[Element]:
        """Point a field of the task at an array, and keep the array alive."""
        if self._held.get(field) is not array:  # Asking for an address is slow beside a short epoch.
            array = np.ascontiguousarray(array)
            self._held[field] = array
            setattr(self.task, field, array.ctypes.data)
        return array

    def copy_for_thread(self) -> Self:
        """Return the same program with memory of its own, for another thread."""
        other = copy.copy(self)
        other._new_task(self.task)
        other._held = dict(self._held)
        other.memory = other.attach("memory", aligned_zeros(len(self.memory)))
        other.memory[:] = self.memory
        other.attach("offsets", aligned_zeros(len(self._held["offsets"])))
        return other

    def set_constants(self, graph: Graph, address: Ids) -> None:
        """Write the graph's constants into memory, given each node's address."""
        self.memory[address[list(graph.constants)]] = list(graph.constants.values())

    def run(self) -> int:
        """Do the task, and return the kernels' status."""
        return self._kernels(self.address)
