"""One function of plain numbers for each elementwise instruction. The ops' come from the table."""

from __future__ import annotations

import math
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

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
def gate(upstream: float, local: float, before: float) -> float:
    return before + (-0.0 if (bits(upstream) == UNREACHED_BITS) | (local == 0) else upstream * local + 0.0)


_math = ModuleType("math")
vars(_math).update(vars(math), exp=exp, log=log, log1p=log1p, tanh=tanh)
_namespace = {**vars(ops), "math": _math}


def _rebound(function: Any) -> Any:
    """Return a function of ops.py as it reads, but calling our exp and log."""
    return FunctionType(function.__code__, _namespace, function.__name__)


_namespace.update({f.__name__: exact(_rebound(f)) for f in (ops.logistic, ops.larger, ops.smaller)})


def _forward(op: ops.Op) -> Callable[..., float]:
    if any(op in slopes for slopes in machine.SLOPES.values()):
        partial = exact(_rebound(op.forward))
        return lambda a, b: partial(a, b, 0.0)
    if isinstance(op.forward, FunctionType):
        return _rebound(op.forward)  # type: ignore[no-any-return]
    builtin = getattr(_math, op.forward.__name__) if op.forward.__module__ == "math" else op.forward
    return (lambda a: builtin(a)) if len(op.partials) == 1 else (lambda a, b: builtin(a, b))


def _fused(op: ops.Op) -> Callable[..., float]:
    """Return CHAIN or GATE with the op's partial inside. The partial reads only one of its two arguments."""
    partial, apply = exact(_rebound(op.partials[0])), gate if op.selects else chain
    return lambda upstream, argument, before: apply(upstream, partial(argument, argument), before)


FUNCTIONS: dict[int, Callable[..., float]] = {
    **{code: _forward(op) for code, op in enumerate(machine.KERNEL_OPS)},
    machine.MULADD: muladd,
    machine.CHAIN: chain,
    machine.GATE: gate,
    **{code: _fused(op) for op, code in machine.FUSED_CHAIN.items()},
}

#: The instructions that are mostly elementary.py's long formulas.
LONG = {
    machine.KERNEL_OPS.index(op) for op in (ops.exp, ops.log, ops.tanh, ops.sigmoid, ops.softplus, ops.silu)
}
