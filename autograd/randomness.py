"""`uniform` and `normal`: random numbers that compiled code draws afresh too. See training/draws.py."""

from __future__ import annotations

import math

from autograd import ops
from autograd.training.draws import source


def uniform() -> float:
    """Return a random number from 0 up to 1. `random.seed` fixes it, and so does `fit`'s seed.

    Unlike `random.random()`, it is drawn afresh in compiled code: for each call, example and step.

    >>> 0 <= uniform() < 1
    True
    """
    return source.get()()


def normal() -> float:
    """Return a random number of mean 0 and standard deviation 1. It is made of two `uniform` ones.

    >>> abs(normal()) < 9
    True
    """
    return ops.sqrt(-2 * ops.log(1 - uniform())) * ops.cos(2 * math.pi * uniform())  # Box and Muller's way
