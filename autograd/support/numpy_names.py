"""Values among other people's code: NumPy's functions, and micrograd's private names."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from autograd import ops
from autograd.engine import Value, propagate

# On an array of objects, np.arcsin calls each one's .arcsin(), so these become methods too.
_NUMPY_NAMES: dict[str, Callable[..., Any]] = {
    "arcsin": lambda x: ops.asin(x),
    "arccos": lambda x: ops.acos(x),
    "arctan": lambda x: ops.atan(x),
    "arctan2": lambda y, x: ops.atan2(y, x),
    "conjugate": lambda x: x,
    "exp2": lambda x: ops.power(2.0, x),
    "fabs": lambda x: ops.absolute(x),
    "log2": lambda x: ops.log(x) / math.log(2),
    "log10": lambda x: ops.log(x) / math.log(10),
}

_UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: row for name, row in vars(ops).items() if isinstance(row, ops.Op)},
    **_NUMPY_NAMES,
    # The operators are several times quicker than calling their rows.
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    # NumPy's sign is 0 at 0. Ours is the perceptron's, which is −1 there.
    "sign": lambda x: (ops.sign(x) - ops.sign(-x)) / 2,
    "isnan": lambda x: math.isnan(x.data),
    "isinf": lambda x: math.isinf(x.data),
    "isfinite": lambda x: math.isfinite(x.data),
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


def _array_ufunc(self: Value, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
    import numpy as np

    function = _UFUNCS.get(ufunc.__name__)
    if function is None:
        raise TypeError(
            f"{ufunc.__name__} has no derivative here. Use .data for the number, or add it with defop."
        )
    if out is not None and out[0].dtype.kind not in "Ob":
        raise TypeError(f"An array of {out[0].dtype} cannot hold Values. Write a = a + v, not a += v.")
    if method != "__call__" or options:  # np.sum(v), np.add.outer(v, w), where=: NumPy's loop over objects
        boxed = (np.asarray(x) if isinstance(x, Value) else x for x in inputs)
        return getattr(ufunc, method)(*boxed, out=out, **options)
    if out is None and type(inputs[0]) is np.float64 and inputs[-1] is self:  # x[i] * w, the usual case
        return function(float(inputs[0]), self)
    operands = [x.item() if isinstance(x, np.generic | np.ndarray) and x.ndim == 0 else x for x in inputs]
    if out is None and not any(isinstance(x, np.ndarray | list | tuple) for x in operands):
        return function(*operands)
    arrays = (np.asarray(x, dtype=object) for x in operands)
    result = np.frompyfunc(function, len(operands), 1)(*arrays, out=out, casting="unsafe")
    return result.astype(bool) if result.size and isinstance(result.flat[0], bool) else result


def install() -> None:
    """Give Value these methods."""
    methods = {
        "__array_ufunc__": _array_ufunc,
        **_NUMPY_NAMES,
        "_prev": property(lambda self: set(self.inputs)),
        "_op": property(lambda self: self.op.name if self.op else ""),
        "_backward": lambda self: propagate([self]),
    }
    for name, method in methods.items():
        setattr(Value, name, method)
