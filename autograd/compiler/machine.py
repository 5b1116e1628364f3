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


def whole_vectors(count: int) -> int:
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
CHAIN = MULADD + 1  # the same for a gradient a and a local derivative b, unless nothing reached a
GATE = MULADD + 2  # the same, unless nothing reached a or b is 0


def _sole_argument(op: ops.Op) -> int | None:
    """Return 0 or 1 if the op's one partial is plain arithmetic on only its input, or only its result."""
    partial, *others = op.partials
    if not others and partial is not ops.zero and not partial.__code__.co_names:
        for place, arguments in enumerate([(0.5, None), (None, 0.5)]):
            try:
                float(partial(*arguments))
            except TypeError:
                continue
            return place
    return None


#: Ops whose local derivative is cheaper to work out again than to store, and the argument that it needs.
FUSED = {op: place for op in KERNEL_OPS if (place := _sole_argument(op)) is not None}
#: For each, a CHAIN or GATE whose b is that argument.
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

RUN, EVALUATE, GRADIENT, TRAIN, SERVE = range(5)
FINE, NOT_FINITE, UNEMPLOYED = range(3)

SECTIONS = "forward", "backward", "deferred", "closing", "end"

_FIELDS = """
    signal done epoch steps batch_loss: squares: scale: fresh
    job memory code table matrices lists forward backward deferred closing end
    lanes pitch inputs results result_count seed varying scratch offsets
    gradient trained exclusive direct
    x x_width y y_width rows out draws salts key: runs
    budget portion batch order seeds shuffles epochs losses
    adam first second is_weight group groups norms rate: beta1: beta2: eps: l1: l2: clip:
    partner side low high
"""


class Task(ctypes.Structure):
    """Everything that a kernel needs. Arrays go in as addresses, so their owner must keep them alive.

    A colon in the list above marks a float. The first line is what changes with every step.

    - `forward` … `end`: where each section of `code` starts. The opening section starts at 0. It and
      the closing one are scalar. Those between work on `lanes` examples, in rows `pitch` apart.
    - `inputs`, `seed`, `varying`, `scratch`: places in memory. `results` lists the outputs' rows.
    - The numbers that all examples share fill memory up to `gradient`, the `trained` ones
      first of all, and their gradients follow in the same order. The first `exclusive` are
      weights with one use, so a `fresh` batch sets their gradients with no clearing. With one lane that
      is the deferred section's work, and a `direct` step takes it straight into the weights.
    - `x`, `y`, `rows`: the data. `done` rows of this `epoch` have been seen. A call does at most
      `budget` more portions of `portion` rows, so that Python can hear Ctrl-C.
    - `draws`: how many further inputs are random. They come from the `key`, and from the example's number
      counted over all epochs, starting at `runs`. Each draw has its own number in `salts`.
    - `adam` and its line: the optimiser and its memory.
    - `partner`: the task that takes the other `side` of each portion. Each steps the weights from its
      `low` to its `high`. kernels/handover.py explains `signal`.
    """

    _fields_ = [
        (name.rstrip(":"), ctypes.c_double if ":" in name else ctypes.c_int64) for name in _FIELDS.split()
    ]
