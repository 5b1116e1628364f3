"""The update rules of gradient descent, as plain arithmetic.

The optimisers in `nn` run them on NumPy arrays, and the compiler builds them into its kernels.
Each takes a weight, its gradient and two numbers of memory, and returns the new weight and memory.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

#: One number in the kernels, and an array with a number for each weight in `nn`.
Each = TypeVar("Each", float, "NDArray[np.float64]")


def fade(memory: Each) -> Each:
    """Round a memory that has decayed to nothing down to 0: some processors crawl on subnormal numbers."""
    return memory * (abs(memory) > 1e-290)


def sgd(
    w: Each, g: Each, velocity: Any, unused: Any, rate: float, momentum: float
) -> tuple[Each, Each, Each]:
    """v ← μv + g, then w ← w − ηv."""
    velocity = fade(momentum * velocity + g)
    return w - rate * velocity, velocity, unused


def adam(
    w: Each, g: Each, mean: Each, square: Each, rate: float, beta1: float, beta2: float, eps: float
) -> tuple[Each, Each, Each]:
    """Move by the gradient's running mean over its running size. `rate` and `eps` come from `unbias`."""
    mean = fade(beta1 * mean + (1 - beta1) * g)
    square = beta2 * square + (1 - beta2) * g * g
    return w - rate * mean / (square**0.5 + eps), mean, square


def unbias(rate: float, beta1: float, beta2: float, eps: float, steps: float) -> tuple[float, float]:
    """Return Adam's rate and eps at this step, corrected for the running means having started at 0."""
    root = (1 - beta2**steps) ** 0.5
    return rate * root / (1 - beta1**steps), eps * root


def penalty_slope(w: Each, l1: float, l2: float) -> Each:
    """Return the derivative of l1·|w| + l2·w²."""
    return l1 * (1.0 * (w > 0) - 1.0 * (w < 0)) + 2 * l2 * w


def clip_factor(norm: float, limit: float) -> float:
    """Return what scales a gradient of this length to at most `limit`."""
    return limit / norm if norm > limit else 1.0


class RowOrder(Protocol):
    """Row numbers that can be read and replaced: a list, a memoryview or a kernel's pointer."""

    def __getitem__(self, place: int, /) -> int: ...

    def __setitem__(self, place: int, row: int, /) -> None: ...


def shuffle(order: RowOrder, count: int, seed: int) -> None:
    """Fill `order` with 0 … count − 1 in an order that depends only on the seed (Fisher and Yates's way)."""
    for i in range(count):
        # The next number of Knuth's generator, on 63 bits. Its top 31 bits choose j from 0 to i.
        seed = (seed * 6364136223846793005 + 1442695040888963407) & 0x7FFFFFFFFFFFFFFF
        j = ((seed >> 32) * (i + 1)) >> 31
        order[i] = order[j]
        order[j] = i
