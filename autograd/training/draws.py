"""Where `uniform` gets its numbers: from `random`, or from a stream that can be played again.

A stream's k-th draw depends only on its key and on k. So the kernels can make an example's draws in any
order and on either core, and the engine can make the same ones.
"""

from __future__ import annotations

import random
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import chain

source: ContextVar[Callable[[], float]] = ContextVar("source", default=random.random)


@contextmanager
def drawing_from(draw: Callable[[], float]) -> Iterator[None]:
    """Within this, `uniform` gets its numbers by calling `draw`."""
    token = source.set(draw)
    try:
        yield
    finally:
        source.reset(token)


def replay(drawn: list[float]) -> Callable[[], float]:
    """Return a source that gives these draws again, and then new ones."""
    new_draws = iter(source.get(), None)  # This calls the source each time that it is asked for an item.
    return chain(drawn, new_draws).__next__


def bits(x: float) -> int:
    """Return the 64 bits of a float as a whole number."""
    return int.from_bytes(struct.pack("<d", x), "little")


def from_bits(n: int) -> float:
    """Return the float that has these bits. The bits 0x3FF followed by any 52 make a number from 1 to 2."""
    x: float = struct.unpack("<d", n.to_bytes(8, "little"))[0]
    return x


def mix(key: float, k: float) -> float:
    """Scramble two numbers ≥ 0 into one from 0 up to 1, by SplitMix64's rounds on 63 bits."""
    z = bits(key) ^ bits(k)
    z = ((z ^ (z >> 30)) * 0x3F58476D1CE4E5B9) & 0x7FFFFFFFFFFFFFFF
    z = ((z ^ (z >> 27)) * 0x14D049BB133111EB) & 0x7FFFFFFFFFFFFFFF
    return from_bits((z >> 11) | 0x3FF0000000000000) - 1.0  # The top 52 bits, as a fraction.


def stir(key: float, salt: float) -> float:
    """Do the same for two numbers that are random already. Its small multiplications suit every processor."""
    z = bits(key) ^ bits(salt)
    z = ((z & 0xFFFFFFFF) * 0x52511F53) ^ (z >> 32)
    z = ((z & 0xFFFFFFFF) * 0x4D9E8D57) ^ (z >> 32)
    z = ((z & 0xFFFFFFFF) * 0x7FEB352D) ^ (z >> 32)
    z = ((z & 0xFFFFFFFF) * 0x46CA68B5) ^ (z >> 32)
    return from_bits((z & 0xFFFFFFFFFFFFF) | 0x3FF0000000000000) - 1.0


@lru_cache(maxsize=1 << 14)
def salt(k: int) -> float:
    """Return what sets the k-th draw of any stream apart."""
    return mix(0.1, float(k))


class Stream:
    """The draws of one run of some code. `key()` is asked only if there are any."""

    def __init__(self, key: Callable[[], float], run: int = 0) -> None:
        self._key = key
        self._run = run
        self.count = 0

    def __call__(self) -> float:
        if not self.count:
            self._own_key = mix(self._key(), float(self._run))
        self.count += 1
        return stir(self._own_key, salt(self.count - 1))
