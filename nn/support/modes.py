"""Evaluating a model without changing its mode. `predict` and validation do; `Module.training` obeys."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

is_evaluating = ContextVar("is_evaluating", default=False)


@contextmanager
def evaluating() -> Iterator[None]:
    """Within this, and in this thread only, every Module's `training` is False."""
    token = is_evaluating.set(True)
    try:
        yield
    finally:
        is_evaluating.reset(token)
