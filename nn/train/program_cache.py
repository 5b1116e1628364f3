"""Keeping the last few compiled programs, so that `fit` or `predict` in a loop does not compile each time.

Only a program made wholly from our own code is kept. A model of the user's is traced and checked against
the data of each call.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from autograd.compiler import Dependencies
from nn.data.forms import Model
from nn.module import Module

#: How many programs are kept, over all models. A model's programs also go when it does.
KEPT = 4


class _Kept(NamedTuple):
    model: Callable[[], Module | None]  # a weak reference, since a new model may get a dead one's id
    reads: Dependencies
    compiled: Any  # `fit` and `predict` each keep their own kind of thing.


#: By the model's id and the job, with the oldest first.
_kept: dict[Hashable, _Kept] = {}


def take(model: Model, job: Hashable) -> tuple[Dependencies, Any] | None:
    """Return the program for this job and what it depends on, if it still holds. No other thread gets it."""
    kept = _kept.pop((id(model), job), None)
    if kept is None or kept.model() is not model or kept.reads.changes():
        return None
    return kept.reads, kept.compiled


def keep(model: Model, job: Hashable, reads: Dependencies, program: Any) -> None:
    """Keep a program that holds neither the model nor its data."""
    key = id(model), job
    kept = _kept  # The callback below may run at exit, when this module's globals are gone.
    if reads.has_users_code or not isinstance(model, Module):
        return
    reads.finish()
    kept[key] = _Kept(weakref.ref(model, lambda _: kept.pop(key, None)), reads, program)
    for oldest in list(kept)[:-KEPT]:
        kept.pop(oldest, None)
