"""The inputs that a network can be given: the data's columns, and a few functions of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nn.data.tables import Floats
from nn.widget.training_data import Source

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Feature(NamedTuple):
    name: str  # in the settings
    label: str  # on the page
    code: str  # the Python for `compute`
    compute: Callable[[Floats], Floats]


def offered(source: Source) -> list[Feature]:
    """Return each column, and for one or two columns their squares, their product and their sines."""
    count = source.rows.shape[1]
    names = [str(name) for name in source.columns or ()]
    labels = names or [f"x{i + 1}".translate(_LOWERED) for i in range(count)]
    if len(set(names)) < count:
        names = [f"x{i + 1}" for i in range(count)]

    def each(name: str, label: str, code: str, f: Callable[[Floats], Floats]) -> list[Feature]:
        def of(i: int) -> Feature:
            texts = name.format(names[i]), label.format(labels[i]), code.format(f"rows[:, {i}]")
            return Feature(*texts, lambda rows: f(rows[:, i]))

        return [of(i) for i in range(count)]

    features = each("{}", "{}", "{}", lambda x: x)
    if count <= 2:
        features += each("{}^2", "{}²", "{} ** 2", lambda x: x**2)
    if count == 2:
        product = "*".join(names), "·".join(labels), "rows[:, 0] * rows[:, 1]"
        features.append(Feature(*product, lambda rows: rows[:, 0] * rows[:, 1]))
    if count <= 2 and not source.needs_scaling:  # Three, so that a whole wave fits in the picture.
        features += each("sin(3*{})", "sin 3{}", "np.sin(3 * {})", lambda x: np.sin(3 * x))
    return features


def chosen(features: list[Feature], names: Sequence[str]) -> list[Feature]:
    """Return the named features, in the order in which they are offered."""
    known = [feature.name for feature in features]
    if not names:
        raise ValueError("The network needs at least one input.")
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"This data has no feature {unknown[0]!r:.60}. Choose from {known!r:.400}.")
    return [feature for feature in features if feature.name in names]


def tabulate(features: list[Feature], rows: Floats) -> Floats:
    """Return one column for each feature."""
    return np.column_stack([feature.compute(rows) for feature in features])
