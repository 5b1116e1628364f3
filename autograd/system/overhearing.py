"""Hearing of each call that some code makes, at no cost to that code the rest of the time."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def overhearing(listen: Callable[[FrameType, str, Any], object]) -> Iterator[None]:
    """Within this, `listen` is told of this thread's calls and returns, as for `sys.setprofile`."""
    earlier: Any = sys.getprofile()
    sys.setprofile(listen)
    try:
        yield
    finally:
        sys.setprofile(earlier if callable(earlier) else None)
        if hasattr(earlier, "enable"):  # cProfile, in Python 3.11
            earlier.enable()
