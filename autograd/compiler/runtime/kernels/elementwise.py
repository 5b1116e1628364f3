"""One function of plain numbers for each elementwise instruction. vectors.py writes a loop around each.

The ops' functions come from the table in ops.py, with the exp, log and tanh of elementary.py.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from types import FunctionType, ModuleType

from autograd import ops
from autograd.compiler import machine
from autograd.compiler.runtime.kernels.elementary import bits, exp, log, log1p, tanh
from autograd.compiler.runtime.kernels.loops import exact

# The engine marks a gradient that nothing reached with a special zero, and so do we: −0.0. It is the
# one number that changes no sum. Adding 0.0 to a real contribution makes sure that it is not −0.0.
UNREACHED_BITS = -(2**63)


def muladd(a: float, b: float, c: float) -> float:
    return a * b + c


@exact
def chain(upstream: float, local: float, before: float) -> float:
    return before + (-0.0 if bits(upstream) == UNREACHED_BITS else upstream * local + 0.0)


@exact
def chain_unless_blocked(upstream: float, local: float, before: float) -> float:
    return before + (-0.0 if (bits(upstream) == UNREACHED_BITS) | (local == 0) else upstream * local + 0.0)


# The global names that the functions of ops.py see here: their own, but with our version of `math`.
_math = ModuleType("math")
vars(_math).update(vars(math), exp=exp, log=log, log1p=log1p, tanh=tanh)
_namespace = {**vars(ops), "math": _math}


def _rebound(function: Callable[..., float]) -> Callable[..., float]:
    """Return a function of ops.py as it reads, but calling our exp and log."""
    return FunctionType(function.__code__, _namespace, function.__name__)


_namespace.update({f.__name__: exact(_rebound(f)) for f in (ops.logistic, ops.larger, ops.smaller)})


def _forward(op: ops.Op) -> Callable[..., float]:
    """Return the op's `forward` as a Python function, from whose code vectors.py counts the operands."""
    if any(op in slopes for slopes in machine.SLOPES.values()):
        partial = exact(_rebound(op.forward))
        return lambda a, b: partial(a, b, 0.0)
    if isinstance(op.forward, FunctionType):
        return _rebound(op.forward)
    builtin = getattr(_math, op.forward.__name__) if op.forward.__module__ == "math" else op.forward
    if len(op.partials) == 1:
        return lambda a: builtin(a)
    return lambda a, b: builtin(a, b)


def _fused(op: ops.Op) -> Callable[..., float]:
    """Return CHAIN or GATE with the op's partial inside. The partial reads only one of its two arguments."""
    partial = exact(_rebound(op.partials[0]))
    pass_back = chain_unless_blocked if op.selects else chain
    return lambda upstream, argument, before: pass_back(upstream, partial(argument, argument), before)


FUNCTIONS: dict[int, Callable[..., float]] = {
    **{code: _forward(op) for code, op in enumerate(machine.KERNEL_OPS)},
    machine.MULADD: muladd,
    machine.CHAIN: chain,
    machine.GATE: chain_unless_blocked,
    **{code: _fused(op) for op, code in machine.FUSED_CHAIN.items()},
}

#: The instructions that are mostly elementary.py's long formulas.
LONG = {
    machine.KERNEL_OPS.index(op) for op in (ops.exp, ops.log, ops.tanh, ops.sigmoid, ops.softplus, ops.silu)
}
