"""What Python and the kernels agree on: the instructions, and the record that describes a task.

passes/ and layout/ write programs in these instructions, and runtime/kernels/ runs them.

A program works on one array of floats, `memory`. Its `code` is a list of runs (instruction, first,
count), and a run applies one instruction to `count` rows of `table`. A row holds four addresses:
(out, a, b, c). In a scalar section an address is one number. In a lanes section it is the start of
a row of numbers, one for each example in the block. A lane is one place in such a row, and a block is
the examples that are worked on together. So a row here is one of `table`, of lanes, or of the user's
data. An op's row in ops.py is a fourth thing.

A gradient that nothing has reached, such as that of the branch that `where` did not take, is −0.0.
It passes nothing on, even where the local derivative is infinite.
"""

from __future__ import annotations

import ctypes
from typing import get_type_hints

from autograd import ops

#: How many numbers one vector holds. Rows of lanes are a whole number of vectors.
VECTOR = 8


def whole_vectors(count: int) -> int:
    """Round a count up to a multiple of VECTOR, which is a power of two."""
    return (count + VECTOR - 1) & -VECTOR


#: Ops that only add and multiply. They all become MULADD.
LINEAR = (ops.add, ops.subtract, ops.multiply, ops.negative, ops.identity, ops.total, ops.dot)

#: Partials that would take several steps if written out, each as an op of the row's inputs.
SLOPES = {
    op: [ops.Op(f"{op.name}_slope{i}", rule, ops.zero, ops.zero) for i, rule in enumerate(op.partials)]
    for op in (ops.maximum, ops.minimum)
}

#: Ops with a kernel of their own, built from the row's `forward`. The instruction is the place in this list.
#: Any other row, like a `defop`, is written out in these, so adding one cannot break the kernels.
KERNEL_OPS = [
    *(ops.divide, ops.power, ops.exp, ops.expm1, ops.log, ops.log1p, ops.sqrt, ops.erf, ops.erfc),
    *(ops.sin, ops.cos, ops.tan, ops.asin, ops.acos, ops.atan, ops.atan2, ops.sinh, ops.cosh, ops.tanh),
    *(ops.sigmoid, ops.silu, ops.softplus, ops.gelu, ops.elu, ops.leaky_relu, ops.relu),
    *(ops.absolute, ops.step, ops.sign, ops.detach, ops.maximum, ops.minimum, ops.clip, ops.where),
    *(ops.less, ops.at_most, ops.equal, ops.unequal),
    *(slope for slopes in SLOPES.values() for slope in slopes),
]

MULADD = len(KERNEL_OPS)  # out = a·b + c
CHAIN = MULADD + 1  # the same for a gradient a and a local derivative b, but just c if a is unreached
GATE = MULADD + 2  # CHAIN for an op that selects, such as relu: also just c if b is 0


def _sole_argument(op: ops.Op) -> int | None:
    """Return 0 or 1 if the op's one partial is plain arithmetic on only its input, or only its result."""
    partial, *others = op.partials
    uses_functions = bool(partial.__code__.co_names)  # These are the global names that it reads.
    if others or partial is ops.zero or uses_functions:
        return None
    # Arithmetic on None raises, so a call that succeeds has read only the other argument.
    for place, arguments in enumerate([(0.5, None), (None, 0.5)]):
        try:
            float(partial(*arguments))
        except TypeError:
            continue
        return place
    return None


#: Ops whose local derivative is cheaper to work out again than to store.
#: Each has 0 if that is done from its input, and 1 if from its result.
FUSED = {op: _sole_argument(op) for op in KERNEL_OPS if _sole_argument(op) is not None}
#: For each of them, an instruction like CHAIN or GATE whose b is that argument, not the derivative.
FUSED_CHAIN = {op: instruction for instruction, op in enumerate(FUSED, GATE + 1)}

# Every instruction before these is elementwise. For those on matrices, `out` points into `matrices`.
(
    SUM,  # out = c + Σ a·b over the whole run
    OUTPUT,  # scalar: out = a + c, noting a NaN
    SPREAD,  # lanes: fill the row `out` with the number a
    GATHER,  # lanes: the number `out` += Σ a·b over the lanes
    PICK,  # out = item number a of the list that b points to
    SCATTER,  # that item's gradient += out
    PRODUCT,  # a matrix times its inputs
    OUTER,  # the gradient of such a matrix
    BACK,  # scalar: the gradient of its inputs. On lanes that is one more PRODUCT.
) = range(GATE + 1 + len(FUSED), GATE + 10 + len(FUSED))

#: In a scalar section, an instruction plus n·WIDE works on n lanes.
WIDE = 256

#: The jobs: run a scalar program, evaluate many rows, find their gradient, train, or be the second thread.
RUN, EVALUATE, GRADIENT, TRAIN, SERVE = range(5)
#: What a call of the kernels returns. UNEMPLOYED means that the second thread was given no work.
FINE, NOT_FINITE, UNEMPLOYED = range(3)

#: The fields of a Task that say where one section of the code ends and the next begins.
SECTIONS = "forward", "backward", "deferred", "closing", "end"


class Task(ctypes.Structure):
    """Everything that a kernel needs. Arrays go in as addresses, so their owner must keep them alive."""

    # What changes with every step. It comes first, so that two threads exchange just one cache line.
    signal: int  # see kernels/handover.py
    done: int  # how many rows of this epoch have been seen
    epoch: int
    steps: int  # how many steps the optimiser has taken
    batch_loss: float
    squares: float  # the squared length of the gradient
    scale: float  # what clipping multiplies the gradient by
    fresh: int  # whether this is the batch's first block, which sets gradients where later ones add

    # The program. `matrices` and `lists` are arrays that describe its matrix products and its picks.
    job: int
    memory: int
    code: int
    table: int
    matrices: int
    lists: int

    # Where each section of `code` starts. At 0 is the opening one, which computes what all examples share.
    forward: int
    backward: int
    deferred: int  # with one lane, the gradients of the `exclusive` weights
    closing: int  # the opening section's backward pass
    end: int

    # The rows of lanes.
    lanes: int  # the most examples in a block
    pitch: int  # the distance from one row to the next
    inputs: int  # where in memory the first input's row is
    results: int  # an array of where each output's row is
    result_count: int
    seed: int  # where the row of the loss's own gradient is
    varying: int  # where the rows of constants end
    scratch: int  # where all the rows end, and free space begins
    offsets: int  # an array to work in, with room for one whole number for each lane

    # Memory starts with the numbers that all examples share, and then their gradients in the same order.
    gradient: int  # where the gradients start
    trained: int  # how many of the numbers, from the first on, are trained
    exclusive: int  # how many of those are weights with one use, whose gradients need no clearing
    direct: int  # whether the deferred section moves those weights itself, and stores no gradient

    # The data, and the array that EVALUATE fills.
    x: int
    x_width: int
    y: int
    y_width: int
    rows: int
    out: int

    # Random inputs. See training/draws.py.
    draws: int  # how many there are for each example
    salts: int  # an array with a number for each, which makes it differ from the others
    key: float
    runs: int  # the first example's number, from which the count goes on over all epochs

    # The epochs. A call returns after `budget` portions of `portion` rows, so that Python hears Ctrl-C.
    budget: int
    portion: int
    batch: int
    order: int  # an array of the rows in their shuffled order
    seeds: int  # an array of each epoch's seed for shuffling
    shuffles: int
    epochs: int
    losses: int  # an array for each epoch's mean loss

    # The optimiser. See UpdateRule and Learner in jobs.py.
    adam: int
    first: int  # this and `second` are the arrays of its memory
    second: int
    is_weight: int  # an array with 1 for each trained number that L1 and L2 apply to
    group: int  # an array of each trained number's group
    groups: int
    norms: int  # an array for each group's squared gradient, in each epoch
    rate: float
    beta1: float
    beta2: float
    eps: float
    l1: float
    l2: float
    clip: float

    # Splitting each portion between two tasks.
    partner: int  # the other task's address, or 0
    side: int  # 0 takes the first half of the rows, and 1 the second
    low: int  # this task steps the weights from `low` up to `high`
    high: int


Task._fields_ = [
    (name, ctypes.c_double if kind is float else ctypes.c_int64)
    for name, kind in get_type_hints(Task).items()
]
