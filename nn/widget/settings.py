"""What the controls hold, and the limits on each. `controller` checks every change here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict, TypeVar

from autograd.support.floats import whole_number
from nn.activations import NAMED
from nn.support.arguments import in_range

T = TypeVar("T")

MAX_LAYERS = 6
MAX_UNITS = 16

ACTIVATIONS = list(NAMED)
OPTIMIZERS = ["sgd", "momentum", "adam"]
MOMENTUM = 0.9

#: These can change in the middle of a run. A change to any other starts it again.
MID_RUN = {"optimizer", "lr", "batch_size", "l1", "l2", "speed"}


class Changes(TypedDict, total=False):
    """Some of the Settings, as a caller gives them."""

    data: str
    noise: float
    test: float
    data_seed: int
    features: Sequence[str]
    scale: bool
    hidden: Sequence[int]
    activation: str
    seed: int
    optimizer: str
    lr: float
    batch_size: int | None
    l1: float
    l2: float
    speed: int


class Settings(NamedTuple):
    data: str = "circles"
    noise: float = 0.05
    test: float = 0.3
    data_seed: int = 0
    features: tuple[str, ...] = ("x1", "x2")
    scale: bool = False
    hidden: tuple[int, ...] = (8, 6)
    activation: str = "tanh"
    seed: int = 0
    optimizer: str = "adam"
    lr: float = 0.03
    batch_size: int | None = 30
    l1: float = 0.0
    l2: float = 0.0
    speed: int = 1  # epochs a frame

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """Return these settings with the changes, each checked. Names of data and features are not."""
        return self._replace(**{name: _checked(name, given) for name, given in changes.items()})


def one_of(name: str, given: str, choices: Iterable[str]) -> str:
    """Return the choice that was named, in any case."""
    if not isinstance(given, str) or given.lower() not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, but got {given!r:.60}.")
    return given.lower()


def _checked(name: str, given: Any) -> Any:
    match name:
        case "data":
            return given
        case "noise" | "test":
            return in_range(name, given, 1)
        case "lr" | "l1" | "l2":
            return in_range(name, given, 1e6)
        case "seed" | "data_seed":
            return whole_number(name, given, 0, 2**32)
        case "speed":
            return whole_number(name, given, 1, 1000)
        case "batch_size":
            return None if given is None else whole_number(name, given)
        case "scale":
            return bool(given)
        case "activation":
            return one_of(name, given, ACTIVATIONS)
        case "optimizer":
            return one_of(name, given, OPTIMIZERS)
        case "features":
            return tuple(map(str, _listed(name, given, '["x1", "x2"]')))
        case "hidden":
            sizes = _listed(name, given, "[4, 2]")
            if len(sizes) > MAX_LAYERS:
                raise ValueError(
                    f"The playground shows up to {MAX_LAYERS} hidden layers, but got {len(sizes)}."
                )
            return tuple(whole_number("A hidden layer's size", size, 1, MAX_UNITS) for size in sizes)
    raise TypeError(f"The playground has no setting {name!r:.60}. It has {', '.join(Settings._fields)}.")


def _listed(name: str, given: Iterable[T], example: str) -> list[T]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"{name} must be a list, such as {example}, but got {given!r:.60}.")
    return list(given)
