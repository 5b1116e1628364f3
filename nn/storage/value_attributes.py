"""What a user keeps for each Value: on it, as in `p.m`, or in an optimiser's dict, as in `self.m[p]`.

A Value has no name in a file, so each is known by its place among the file's Values. `saving` calls the
functions that end in `_of`, and `loading` those that begin with `plan_`.
"""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from autograd import Value
from nn.optim import Optimizer
from nn.storage.plain_data import NotPlainError, from_json, to_json
from nn.storage.tensor_file import Changes, Header

#: The attributes that buthow itself sets on a Value.
_OURS = "label", "z", "_calls"


def attributes_of(values: Iterable[Value]) -> Header:
    """Return, for each name, a dict from the place of each Value that has it to what it holds."""
    held: dict[str, dict[int, object]] = defaultdict(dict)
    for place, value in enumerate(values):
        for name, item in vars(value).items():
            if name not in _OURS:
                held[name][place] = item
    saved: Header = {}
    for name, items in held.items():
        try:
            saved[name] = to_json(items)
        except NotPlainError as error:
            message = f"A file cannot hold {error.args[0]!r:.60}, so the Values' {name} is not saved."
            warnings.warn(message, stacklevel=3)
    return saved


def plan_attributes(saved: Header, values: Sequence[Value]) -> Changes:
    """Return the changes that put them back."""
    return [
        partial(vars(values[place]).__setitem__, name, item)
        for name, items in saved.items()
        for place, item in from_json(items, {}).items()
    ]


def tables_of(optimizer: Optimizer) -> Header:
    """Return the dicts whose keys are its parameters, or their ids, with a parameter's place for each key."""
    saved: Header = {}
    for name, table in vars(optimizer).items():
        if isinstance(table, dict) and table:
            by_id = type(next(iter(table))) is int
            places = {id(p) if by_id else p: k for k, p in enumerate(optimizer.parameters)}
            with suppress(KeyError, NotPlainError):  # It is left to the records, as any other dict is.
                saved[name] = {"by_id": by_id, "data": to_json({places[key]: x for key, x in table.items()})}
    return saved


def plan_tables(saved: Header, optimizer: Optimizer, trained: Sequence[Value]) -> Changes:
    """Return the changes that fill those dicts again. Each keeps its type, as a defaultdict must."""
    changes: Changes = []
    for name, record in saved.items():
        keys = list(map(id, trained)) if record["by_id"] else trained
        items = {keys[k]: item for k, item in from_json(record["data"], {}).items()}
        table = vars(optimizer).get(name)
        if not isinstance(table, dict):
            table = {}
        changes += [table.clear, partial(table.update, items), partial(setattr, optimizer, name, table)]
    return changes
