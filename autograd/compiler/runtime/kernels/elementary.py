"""exp, log and tanh with no branch and no call, so that LLVM can run eight at once.

The C library's take one number at a time, ten to twenty times slower. These stay within 4 ulp of
them, with the same zeros, infinities and NaNs. LLVM may fuse a multiply and an add, but not reorder.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing import Context, Signature
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

from autograd.compiler.runtime.kernels.loops import F, kernel

# ln 2 in two parts. The first has only 32 bits, so its product with an exponent is exact.
LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32
LN2_LOW = 1.9082149292705877e-10
ROUNDER = 1.5 * 2**52  # Adding this rounds to a whole number, which then sits in the lowest bits.
ATANH = tuple(2 / (2 * n + 1) for n in range(12))  # the coefficients of s, s³, s⁵ … in 2·atanh(s)
ROOT_HALF_BITS = 0x3FE6A09E667F3BCD  # the bits of the float √½


def inlined(function: F) -> F:
    """Mark a kernel to be inlined, and allow LLVM to fuse a multiply and an add."""
    return kernel(function, forceinline=True, fastmath={"contract"})


def _exp_series() -> tuple[float, ...]:
    """Return ten terms for (eʳ − 1 − r)/r². Two more of Taylor's are folded in, by Chebyshev's method."""
    taylor = [1 / math.factorial(n) for n in range(2, 14)]
    last = Polynomial([0] * 10 + taylor[10:]).convert([-math.log(2) / 2, math.log(2) / 2], Chebyshev)
    folded = last.cutdeg(9).convert(kind=Polynomial) + Polynomial(taylor[:10])
    return tuple(np.asarray(folded.coef, float).tolist())


SERIES = _exp_series()


def _reinterpreter(source: types.Type, target: types.Type) -> Any:
    """Return an intrinsic that reads the bits of one type as another."""

    def typer(context: Context, x: types.Type) -> tuple[Signature, Callable[..., ir.Value]]:
        return target(source), lambda c, builder, _, args: builder.bitcast(args[0], c.get_value_type(target))

    return intrinsic(typer)


bits: Callable[[float], int] = _reinterpreter(types.float64, types.int64)
from_bits: Callable[[int], float] = _reinterpreter(types.int64, types.float64)


@inlined
def _reduce(x: float) -> tuple[int, float]:
    """Return k and p such that eˣ = 2ᵏ(1 + p), with |p| under 0.42."""
    shifted = x * (1 / math.log(2.0)) + ROUNDER
    k = shifted - ROUNDER
    r = x - k * LN2_HIGH - k * LN2_LOW
    c = SERIES
    r2 = r * r
    # The series in two halves, which do not wait for each other.
    even = c[0] + r2 * (c[2] + r2 * (c[4] + r2 * (c[6] + r2 * c[8])))
    odd = c[1] + r2 * (c[3] + r2 * (c[5] + r2 * (c[7] + r2 * c[9])))
    return bits(shifted) - bits(ROUNDER), r + r2 * (even + r * odd)


@inlined
def _two_to(k: int) -> float:
    """Return 2ᵏ. A float holds its exponent plus 1023, above 52 bits of fraction."""
    return from_bits((k + 1023) << 52)


@inlined
def exp(x: float) -> float:
    # Beyond these bounds the result is already infinite, or 0.
    x = 710.0 if x > 710.0 else x
    x = -746.0 if x < -746.0 else x
    k, p = _reduce(x)
    half = k >> 1  # 2ᵏ itself may be out of range when the result is not.
    scale = _two_to(half)
    return (scale * p + scale) * _two_to(k - half)


@inlined
def tanh(x: float) -> float:
    size = abs(x)
    # From 20 on, tanh rounds to 1.
    k, p = _reduce(2 * (20.0 if size > 20.0 else size))
    scale = _two_to(k)
    grown = scale * p + (scale - 1)  # e²ˣ − 1
    return math.copysign(grown / (grown + 2), x)


@inlined
def log(x: float) -> float:
    # A subnormal number has no exponent to read, so it is scaled up by 2⁵⁴, and the 54 is taken off below.
    tiny = x < 2.0**-1022
    raw = bits(x * (2.0**54 if tiny else 1.0))
    k = (raw - ROOT_HALF_BITS) >> 52
    f = from_bits(raw - (k << 52)) - 1  # x = 2ᵏ(1 + f), with 1 + f between √½ and √2
    # This is k as a float, by ROUNDER's trick in reverse. Not every processor can convert a vector of ints.
    power = from_bits(bits(ROUNDER) + k) - (ROUNDER + 54 if tiny else ROUNDER)
    s = f / (2 + f)  # log(1 + f) = 2 atanh(s) = f − s·(f − rest)
    c = ATANH
    z = s * s
    z2 = z * z
    z4 = z2 * z2
    low = c[1] + c[2] * z + z2 * (c[3] + c[4] * z)
    middle = c[5] + c[6] * z + z2 * (c[7] + c[8] * z)
    rest = z * (low + z4 * (middle + z4 * (c[9] + c[10] * z + z2 * c[11])))
    result = power * LN2_HIGH + (f - (s * (f - rest) - power * LN2_LOW))
    result = result if x < math.inf else x
    result = -math.inf if x == 0 else result
    return math.nan if x < 0 else result


@inlined
def log1p(x: float) -> float:
    """log(1 + x), plus what was lost in rounding 1 + x."""
    u = 1 + x
    lost = (x - (u - 1)) / u
    result = log(u) + (lost if abs(lost) < 1 else 0.0)
    return x if x == 0 else result
