"""How a model describes its wiring, so that the views can draw it without importing `nn`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from autograd.engine import Value


class UnitPlan(NamedTuple):
    """One unit: `weights[k]` multiplies input `sources[k]` of its layer, counting from 0."""

    sources: Sequence[int]
    weights: Sequence[Value]
    bias: Value


class LayerPlan(NamedTuple):
    """One layer, fed by the one before it. The first may be fed by rows that are looked up in a `table`."""

    inputs: int
    activation: str
    units: Sequence[UnitPlan]
    table: Sequence[Sequence[Value]] = ()


@runtime_checkable
class Network(Protocol):
    """A model that `draw` can draw."""

    def describe(self) -> Sequence[LayerPlan]: ...
