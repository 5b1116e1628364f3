"""Values among other people's code: NumPy's functions, and micrograd's private names."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from autograd import ops
from autograd.engine import Value, propagate

_NUMPY_NAMES = {"arcsin": ops.asin, "arccos": ops.acos, "arctan": ops.atan, "arctan2": ops.atan2}

_UFUNCS: dict[str, Callable[..., Any]] = {
    # NumPy's sign is 0 at 0. Ours is the perceptron's, which is −1 there.
    **{name: row for name, row in vars(ops).items() if isinstance(row, ops.Op)},
    **_NUMPY_NAMES,
    "sign": lambda x: (ops.sign(x) - ops.sign(-x)) / 2,
    "fabs": ops.absolute,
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
    if function is None or method != "__call__" or options:
        raise TypeError(
            f"{ufunc.__name__} has no derivative here. Use .data for the number, or add it with defop."
        )
    operands = [x.item() if isinstance(x, np.generic | np.ndarray) and x.ndim == 0 else x for x in inputs]
    if out is None and not any(isinstance(x, np.ndarray | list | tuple) for x in operands):
        return function(*operands)
    arrays = (np.asarray(x, dtype=object) for x in operands)
    result = np.frompyfunc(function, len(operands), 1)(*arrays, out=out)
    return result.astype(bool) if result.size and isinstance(result.flat[0], bool) else result


def install() -> None:
    """Give Value these methods."""
    methods = {
        "__array_ufunc__": _array_ufunc,
        # On an array of objects, np.arcsin calls each one's .arcsin().
        **{name: getattr(Value, row.name) for name, row in _NUMPY_NAMES.items()},
        "conjugate": Value.__pos__,
        "_prev": property(lambda self: set(self.inputs)),
        "_op": property(lambda self: self.op.name if self.op else ""),
        "_backward": lambda self: propagate([self]),
    }
    for name, method in methods.items():
        setattr(Value, name, method)
