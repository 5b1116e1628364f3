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
    earlier = sys.getprofile()
    sys.setprofile(listen)
    try:
        yield
    finally:
        sys.setprofile(earlier if callable(earlier) else None)
        # In Python 3.11 a running cProfile is such a hook too, and must be started again in its own way.
        if earlier is not None and hasattr(earlier, "enable"):
            earlier.enable()
