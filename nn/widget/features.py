"""The inputs that a network can be given: the data's columns, and a few functions of them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nn.data.tables import Floats
from nn.widget.training_data import Source

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Feature(NamedTuple):
    name: str  # in the settings
    label: str  # on the page
    code: str  # Python that computes it from `rows`. It runs here, and Show Python prints it.


def offered(source: Source) -> list[Feature]:
    """Return each column, and for one or two columns their squares, their product and their sines."""
    count = source.rows.shape[1]
    names = [str(name) for name in source.columns or ()]
    labels = names or [f"x{i + 1}".translate(_LOWERED) for i in range(count)]
    if len(set(names)) < count:
        names = [f"x{i + 1}" for i in range(count)]
    columns = [Feature(names[i], labels[i], f"rows[:, {i}]") for i in range(count)]
    if count > 2:
        return columns
    squares = [Feature(f"{x.name}^2", f"{x.label}²", f"{x.code} ** 2") for x in columns]
    products = [
        Feature(f"{x.name}*{y.name}", f"{x.label}·{y.label}", f"{x.code} * {y.code}")
        for x, y in combinations(columns, 2)
    ]
    # Three, so that a whole wave fits in the picture.
    sines = [Feature(f"sin(3*{x.name})", f"sin 3{x.label}", f"np.sin(3 * {x.code})") for x in columns]
    return columns + squares + products + ([] if source.needs_scaling else sines)


def chosen(features: list[Feature], names: Sequence[str]) -> list[Feature]:
    """Return the named features, in the order in which they are offered."""
    known = [feature.name for feature in features]
    if not names:
        raise ValueError("The network needs at least one input.")
    unknown = [name for name in names if name not in known]
    if unknown:
        raise ValueError(f"This data has no feature {unknown[0]!r:.60}. Choose from {known!r:.400}.")
    return [feature for feature in features if feature.name in names]


def tabulate(features: list[Feature], rows: Floats) -> Floats:
    """Return one column for each feature."""
    return np.column_stack([eval(feature.code, {"np": np, "rows": rows}) for feature in features])
