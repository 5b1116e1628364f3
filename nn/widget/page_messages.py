"""What the kernel tells the page: a scene when the settings change, and a frame when the weights do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np

from autograd.graphs import bulk
from autograd.views.text.notation import figure, printable
from nn.data.labels import class_numbers
from nn.data.tables import Floats
from nn.support.plot_parts import COLOURS
from nn.widget import settings, training_data
from nn.widget.heat_maps import SIDE, Maps, Readings, sample

Json: TypeAlias = "Mapping[str, Json] | Sequence[Json] | str | float | None"
Message: TypeAlias = dict[str, Json]

_THUMBNAIL_POINTS = 200
_LARGEST = 1e30  # It fits in 32 bits.


def scene(maps: Maps, own: training_data.Source | None) -> Message:
    """Return the controls, the shape of the network, and the examples."""
    run = maps.run
    source = run.source
    columns = [printable(feature.label, 60) for feature in run.offered[: source.rows.shape[1]]]
    yours = [_thumbnail(training_data.OWN, own, maps.axes if source is own else (0, 1))] if own else []
    return {
        "settings": run.settings._asdict(),
        "choices": {"activation": settings.ACTIVATIONS, "optimizer": settings.OPTIMIZERS},
        "limits": {"layers": settings.MAX_LAYERS, "units": settings.MAX_UNITS},
        "sets": yours + _built_in_thumbnails(),
        "features": [
            {"name": f.name, "label": printable(f.label, 60), "on": f in run.features} for f in run.offered
        ],
        "sizes": [len(layer.neurons) for layer in run.layers],
        "classes": source.classes and [printable(str(label), 60) for label in source.classes],
        "colours": COLOURS,
        "target": printable(source.target, 60),
        "range": [float(run.targets.min()), float(run.targets.max())],
        "columns": columns,
        "axes": maps.axes,
        "low": maps.plane.low.tolist(),
        "high": maps.plane.high.tolist(),
        "side": SIDE,
        "counts": [len(run.train_rows), len(run.test_rows)],
        "points": {
            "row": maps.shown.tolist(),
            "spot": maps.plane.fractions(maps.points).round(4).tolist(),
            "target": run.targets[maps.shown].tolist(),
            "test": np.isin(maps.shown, run.test_rows).tolist(),
        },
    }


def frame(maps: Maps, readings: Readings) -> tuple[Message, list[bytes]]:
    """Return the readouts, and the arrays in the order in which page/main.js unpacks them."""
    run = maps.run
    # The speed is left out, since it changes nothing about the run.
    state = repr(run.settings._replace(speed=1)), run.epoch, np.array(run.numbers).tobytes()
    readouts: Message = {
        "epoch": run.epoch,
        "losses": [None if loss is None else figure(loss, 3) for loss in run.losses],
        "accuracy": readings.accuracy,
        "errors": [None if error is None else figure(error, 3) for error in readings.errors],
        # It changes with anything that a stepper, the code or a picture would show.
        "version": str(hash(state)),
    }
    # An activation under 1 is drawn pale, as it is; a larger one is scaled to fit.
    hidden = b"".join(shades(layer, least=1) for layer in readings.hidden)
    outputs = readings.outputs if run.source.classes else _level(readings.outputs, run.targets)
    weights = np.array(bulk.read(run.optimizer.parameters))
    floats = [_floats(numbers) for numbers in (weights, run.gradient(), outputs, run.curve)]
    return readouts, [*floats, hidden, readings.wrong[maps.shown].tobytes()]


def shades(maps: Floats, least: float = 1e-300) -> bytes:
    """Return each map as numbers from −127 to 127."""
    maps = np.nan_to_num(maps)
    sizes = abs(maps).max(axis=1, keepdims=True, initial=least)
    return bytes((maps / sizes * 127).astype(np.int8).tobytes())


def _level(heights: Floats, targets: Floats) -> Floats:
    """Put heights on the scale where the targets run from −1 to 1."""
    low = float(targets.min())
    high = float(targets.max())
    return (2 * heights - low - high) / (high - low or 1)


def _floats(numbers: Floats) -> bytes:
    return bytes(numbers.clip(-_LARGEST, _LARGEST).astype("<f4").tobytes())


@cache
def _built_in_thumbnails() -> list[Message]:
    return [
        _thumbnail(name, training_data.built_in(name, 0.03, 0), (0, 1)) for name in training_data.BUILT_IN
    ]


def _thumbnail(name: str, source: training_data.Source, axes: tuple[int, ...]) -> Message:
    targets = class_numbers(source.labels, source.classes)
    some, points, plane = sample(source.rows, targets, axes[: source.rows.shape[1]], _THUMBNAIL_POINTS)
    return {
        "name": name,
        "regression": not source.classes,
        "spot": plane.fractions(points).round(2).tolist(),
        "target": (targets if source.classes else _level(targets, targets))[some].round(2).tolist(),
    }
