"""What a user has set on the Values themselves, such as `p.m` in an optimiser written by hand."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from autograd import Value
from nn.storage.plain_data import NotPlainError, decode, encode
from nn.storage.tensor_file import Header

_OURS = "label", "z", "_calls"


def attributes_of(values: Iterable[Value]) -> Header:
    """Return, for each name, a dict from the place of each Value that has it to what it holds."""
    held: dict[str, dict[int, Any]] = defaultdict(dict)
    for place, value in enumerate(values):
        for name, item in vars(value).items():
            if name not in _OURS:
                held[name][place] = item
    saved: Header = {}
    for name, items in held.items():
        try:
            saved[name] = encode(items)
        except NotPlainError as error:
            message = f"A file cannot hold {error.args[0]!r:.60}, so the Values' {name} is not saved."
            warnings.warn(message, stacklevel=3)
    return saved


def plan_attributes(saved: Header, values: Sequence[Value]) -> list[Callable[[], object]]:
    """Return the changes that put them back."""
    return [
        partial(vars(values[place]).__setitem__, name, item)
        for name, items in saved.items()
        for place, item in decode(items, {}).items()
    ]
