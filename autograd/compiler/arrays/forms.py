"""The ops that have a kernel, and the random draws, as functions of whole arrays.

An op's form is NumPy's own function, or the row's `forward` with NumPy in place of `math`. The rows
that branch with `if` are written again here, and the tests hold every form to its row.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from types import FunctionType, SimpleNamespace

import numpy as np

from autograd import ops
from autograd.compiler.machine import KERNEL_OPS
from autograd.compiler.runtime.program import Floats
from autograd.training import draws

ArrayFunction = Callable[..., Floats]


def _rebound(function: Callable[..., float], **names: object) -> ArrayFunction:
    """Return the function as it reads, but with these meanings for its global names."""
    return FunctionType(function.__code__, {**function.__globals__, **names})


def _logistic(z: Floats) -> Floats:
    """Return 1 / (1 + e⁻ᶻ), with an exponent that is never positive and so cannot overflow."""
    small = np.exp(-np.abs(z))
    numerator = np.where(z >= 0, 1.0, small)
    result: Floats = numerator / (1 + small)
    return result


_NUMPYS_OWN: dict[ops.Op, ArrayFunction] = {
    ops.divide: np.divide,
    ops.power: np.power,
    ops.exp: np.exp,
    ops.expm1: np.expm1,
    ops.log: np.log,
    ops.log1p: np.log1p,
    ops.sqrt: np.sqrt,
    ops.sin: np.sin,
    ops.cos: np.cos,
    ops.tan: np.tan,
    ops.asin: np.arcsin,
    ops.acos: np.arccos,
    ops.atan: np.arctan,
    ops.atan2: np.arctan2,
    ops.sinh: np.sinh,
    ops.cosh: np.cosh,
    ops.tanh: np.tanh,
    ops.absolute: np.abs,
    ops.detach: np.positive,
    ops.maximum: np.maximum,
    ops.minimum: np.minimum,
    ops.where: np.where,
    ops.less: np.less,
    ops.at_most: np.less_equal,
    ops.equal: np.equal,
    ops.unequal: np.not_equal,
}

_BY_HAND: dict[ops.Op, ArrayFunction] = {
    ops.sigmoid: _logistic,
    ops.softplus: lambda z: np.logaddexp(z, 0.0),
    ops.relu: lambda z: np.maximum(z, 0.0) + 0.0,  # Adding 0 turns −0 into 0.
    ops.leaky_relu: lambda z, slope: np.where(z > 0, z, slope * z),
    ops.elu: lambda z, alpha: np.where(z > 0, z, alpha * np.expm1(z)),
    ops.step: lambda z: np.heaviside(z, 0.0),
    ops.sign: lambda z: 2 * np.heaviside(z, 0.0) - 1,
}


def _form(op: ops.Op) -> ArrayFunction:
    if op in _NUMPYS_OWN:
        return _NUMPYS_OWN[op]
    if op in _BY_HAND:
        return _BY_HAND[op]
    if op in (ops.erf, ops.erfc):  # NumPy has neither, so they take one number at a time.
        return np.vectorize(op.forward, otypes=[float])
    array_math = SimpleNamespace(sqrt=math.sqrt, erfc=_form(ops.erfc))
    forward = _rebound(op.forward, math=array_math, logistic=_logistic, larger=np.maximum, smaller=np.minimum)
    if op.name in ops.TABLE:
        return forward
    return lambda a, b: forward(a, b, None)  # One of machine.SLOPES: a partial, which has no use for `out`.


#: Each op's form, at the op's place in KERNEL_OPS.
FORMS = [_form(op) for op in KERNEL_OPS]

_BIT_CASTS = {"bits": lambda x: np.asarray(x).view(np.uint64), "from_bits": lambda n: n.view(np.float64)}
_mix = _rebound(draws.mix, **_BIT_CASTS)
_stir = _rebound(draws.stir, **_BIT_CASTS)


def stream_draws(key: float, runs: Floats, salts: Floats) -> Floats:
    """Return a row for each salt and a column for each example. Column i is from `Stream(key, runs[i])`."""
    return _stir(_mix(key, runs), salts[:, None])
