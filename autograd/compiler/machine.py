"""What Python and the kernels agree on: the instructions, and the record that describes a task.

A program works on one array of floats, `memory`. Its `code` is a list of runs (instruction, first,
count), and a run applies one instruction to `count` rows of `table`. A row holds four addresses:
(out, a, b, c). In a scalar section an address is one number. In a lanes section it is the start of
a row of numbers, one for each example in the block.
"""

from __future__ import annotations

import ctypes

from autograd import ops

#: How many numbers one vector holds. Rows of lanes are a whole number of vectors.
VECTOR = 8

#: Ops that only add and multiply. They all become MULADD.
LINEAR = (ops.add, ops.subtract, ops.multiply, ops.negative, ops.identity, ops.total, ops.dot)

#: Ops with a kernel of their own, built from the row's `forward`. The instruction is the place in this list.
KERNEL_OPS = [op for op in ops.TABLE.values() if op not in LINEAR and not isinstance(op, ops.VariadicOp)]

(
    MULADD,  # out = a·b + c
    CHAIN,  # the same for a gradient a and a local derivative b, unless nothing reached a
    GATE,  # the same, unless nothing reached a or b is 0
    SUM,  # scalar: out = c + Σ a·b over the whole run
    OUTPUT,  # scalar: out = a + c, noting a NaN
    SPREAD,  # scalar: fill the row `out` with the number a
    GATHER,  # lanes: the number `out` += Σ a·b over the lanes
    PRODUCT,  # lanes: a matrix of numbers times rows; `out` points into `matrices`
    OUTER,  # lanes: the gradient of such a matrix
) = range(len(KERNEL_OPS), len(KERNEL_OPS) + 9)

RUN, EVALUATE, GRADIENT, TRAIN = range(4)
SGD, ADAM = range(2)
FINE, NOT_FINITE = range(2)

_WHOLE = """
    job memory code table matrices forward backward closing end
    lanes inputs results result_count seed scratch offsets gradient uniform trained
    x x_width y y_width rows done out
    budget batch order seeds shuffles epoch epochs losses
    rule steps first second is_weight group groups norms
"""
_REAL = "rate beta1 beta2 eps l1 l2 clip batch_loss"


class Task(ctypes.Structure):
    """Everything that a kernel needs. Arrays go in as addresses, so their owner must keep them alive.

    - `forward`, `backward`, `closing`, `end`: where each section of `code` starts. The opening section
      starts at 0. It and the closing one are scalar; the two between them work on lanes.
    - `inputs`, `seed`, `scratch`: places in memory. `results` lists the outputs' rows.
    - `uniform` numbers are the same for all examples. They come first in memory, the `trained` ones
      first of all, and their gradients are `gradient` places further on.
    - `x`, `y`, `rows`: the data. `done` rows of this `epoch` have been seen; a call does at most
      `budget` more blocks, so that Python can hear Ctrl-C.
    - `rule`, `steps`, `first`, `second` and the reals: the optimiser and its memory.
    """

    _fields_ = [(name, ctypes.c_int64) for name in _WHOLE.split()] + [
        (name, ctypes.c_double) for name in _REAL.split()
    ]
