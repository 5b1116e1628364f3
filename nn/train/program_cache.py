"""Keeping the last few compiled programs, so that `fit` or `predict` in a loop does not compile each time.

Only a program made wholly from our own code is kept. A model of the user's is traced and checked against
the data of each call.
"""

from __future__ import annotations

import weakref
from collections.abc import Hashable
from typing import Any

from autograd.compiler import Dependencies
from nn.module import Module

#: How many programs are kept, over all models. A model's programs also go when it does.
KEPT = 4

_kept: dict[Hashable, tuple[Any, Dependencies, Any]] = {}


def take(model: Any, job: Hashable) -> tuple[Dependencies, Any] | None:
    """Return the program for this job and what it depends on, if it still holds. No other thread gets it."""
    owner, reads, program = _kept.pop((id(model), job), None) or (lambda: None, None, None)
    return (reads, program) if reads and owner() is model and not reads.changes() else None


def keep(model: Any, job: Hashable, reads: Dependencies, program: Any) -> None:
    """Keep a program that holds neither the model nor its data."""
    key, kept = (id(model), job), _kept
    if reads.has_users_code or not isinstance(model, Module):
        return
    reads.finish()
    kept[key] = weakref.ref(model, lambda _: kept.pop(key, None)), reads, program
    for oldest in list(kept)[:-KEPT]:
        kept.pop(oldest, None)
