"""What this folder needs to know of a Value. It cannot import the class, because engine.py imports it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, Self, TypeVar


class GraphNode(Protocol):
    """A Value, for the type checker. engine.py and base.py explain each part."""

    _data: float
    _out: float
    grad: float
    age: float
    reached: bool | None
    label: str
    op: Any  # a row of the table, or None for a leaf
    operands: tuple[Any, ...]  # Values and floats
    numbers: Sequence[float]
    given_slopes: Sequence[float] | Any
    _place: tuple[int, int, int] | None

    @property
    def inputs(self) -> tuple[Self, ...]: ...

    def edges(self) -> Sequence[tuple[Self, float]]: ...

    def _uncompilable(self, action: str) -> None: ...


ValueT = TypeVar("ValueT", bound=GraphNode)
