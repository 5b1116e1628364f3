"""What NumPy's functions do with a Value.

For np.exp(v) or array * v, NumPy calls `v.__array_ufunc__`, which base.py takes from here. A *ufunc* is
NumPy's word for a function that acts on each number of an array.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from typing import Any

from autograd import ops
from autograd.support.nodes import GraphNode
from autograd.support.rows import NodeT


# fmt: off
def exp2(x: NodeT) -> NodeT: return ops.power(2.0, x)
def log2(x: NodeT) -> NodeT: return ops.divide(ops.log(x), math.log(2))
def log10(x: NodeT) -> NodeT: return ops.divide(ops.log(x), math.log(10))
# fmt: on


def hypot(x: Any, y: Any) -> Any:
    """Return √(x² + y²). Both are first divided by the larger, so that their squares cannot overflow."""
    larger = ops.detach(ops.maximum(abs(x), abs(y)))
    scale = ops.clip(larger, sys.float_info.min, sys.float_info.max)
    return scale * ops.sqrt((x / scale) ** 2 + (y / scale) ** 2)


_UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: row for name, row in vars(ops).items() if isinstance(row, ops.Op)},
    "arcsin": ops.asin,
    "arccos": ops.acos,
    "arctan": ops.atan,
    "arctan2": ops.atan2,
    "fabs": ops.absolute,
    "exp2": exp2,
    "log2": log2,
    "log10": log10,
    "conjugate": operator.pos,
    # The operators are several times quicker than calling their rows.
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    # NumPy's sign is 0 at 0. Ours is the perceptron's, which is −1 there.
    "sign": lambda x: (ops.sign(x) - ops.sign(-x)) / 2,
    # These are comparisons, so that they compile.
    "isnan": lambda x: x.data != x.data,
    "isinf": lambda x: abs(x.data) == math.inf,
    "isfinite": lambda x: abs(x.data) < math.inf,
    "logical_not": lambda x: x == 0,
    "logical_and": lambda a, b: (a != 0) & (b != 0),
    "logical_or": lambda a, b: (a != 0) | (b != 0),
    "hypot": hypot,
    "expit": ops.sigmoid,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "positive": operator.pos,
    "logaddexp": ops.logsumexp,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
}


def array_ufunc(
    self: GraphNode, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any
) -> Any:
    """Apply our own version of NumPy's function, to single numbers or to each item of the arrays."""
    import numpy as np

    function = _UFUNCS.get(ufunc.__name__)
    if function is None:
        self._uncompilable(f"calls {ufunc.__name__}, a function that fails on Values")
        raise TypeError(
            f"{ufunc.__name__} has no derivative here. Use .data for the number, or add it with defop."
        )
    if out is not None and out[0].dtype.kind not in "Ob":  # neither objects nor bools
        raise TypeError(f"An array of {out[0].dtype} cannot hold Values. Write a = a + v, not a += v.")
    if method != "__call__" or options:  # np.sum(v), np.add.outer(v, w), where=: NumPy's loop over objects
        boxed = (np.asarray(x) if hasattr(x, "_apply") else x for x in inputs)
        return getattr(ufunc, method)(*boxed, out=out, **options)
    if out is None and type(inputs[0]) is np.float64 and inputs[-1] is self:  # x[i] * w, the usual case
        return function(float(inputs[0]), self)
    operands = [x.item() if isinstance(x, np.generic | np.ndarray) and x.ndim == 0 else x for x in inputs]
    if out is None and not any(hasattr(x, "__len__") for x in operands):
        return function(*operands)
    arrays = (np.asarray(x, dtype=object) for x in operands)
    result = np.frompyfunc(function, len(operands), 1)(*arrays, out=out, casting="unsafe")
    return result.astype(bool) if result.size and isinstance(result.flat[0], bool) else result
