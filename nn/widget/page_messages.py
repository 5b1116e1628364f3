"""What the kernel tells the page: a scene when the settings change, and a frame when the weights do."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from autograd.support import bulk
from autograd.views.text.notation import figure, printable
from nn.data.tables import Floats
from nn.plots import COLOURS
from nn.widget import settings, training_data
from nn.widget.heat_maps import SIDE, Look, Maps, bounds

_THUMBNAIL_POINTS = 200
_LARGEST = 1e30  # It fits in 32 bits.


def scene(maps: Maps, own: training_data.Source | None) -> dict[str, Any]:
    """Return the controls, the shape of the network, and the examples."""
    run, source = maps.run, maps.run.source
    columns = [printable(feature.label, 60) for feature in run.offered[: source.rows.shape[1]]]
    targets = run.targets[maps.shown]
    return {
        "settings": run.settings._asdict(),
        "choices": {"activation": settings.ACTIVATIONS, "optimizer": settings.OPTIMIZERS},
        "limits": {"layers": settings.MAX_LAYERS, "units": settings.MAX_UNITS},
        "sets": [*([_thumbnail(training_data.OWN, own, maps)] if own else []), *_built_in_thumbnails()],
        "features": [
            {"name": f.name, "label": printable(f.label, 60), "on": f in run.features} for f in run.offered
        ],
        "sizes": [len(layer.neurons) for layer in run.layers],
        "classes": source.classes and [printable(str(label), 60) for label in source.classes],
        "colours": COLOURS,
        "target": printable(source.target, 60),
        "range": maps.range,
        "columns": columns,
        "axes": maps.axes,
        "low": maps.low.tolist(),
        "high": maps.high.tolist(),
        "side": SIDE,
        "counts": [len(run.train_rows), len(run.test_rows)],
        "points": {
            "row": maps.shown.tolist(),
            "spot": maps.spots.round(4).tolist(),
            "target": targets.tolist(),
            "test": np.isin(maps.shown, run.test_rows).tolist(),
        },
    }


def frame(maps: Maps, look: Look) -> tuple[dict[str, Any], list[bytes]]:
    """Return the readouts, and the arrays in the order in which page/main.js unpacks them."""
    run = maps.run
    readouts = {
        "epoch": run.epoch,
        "losses": [None if loss is None else figure(loss, 3) for loss in run.losses],
        "accuracy": look.accuracy,
    }
    # An activation under 1 is drawn pale, as it is; a larger one is scaled to fit.
    hidden = shades(look.hidden, least=1)
    weights = np.array(bulk.read(run.optimizer.parameters))
    floats = [_floats(numbers) for numbers in (weights, run.gradient(), look.outputs, run.curve)]
    return readouts, [*floats, hidden, look.wrong[maps.shown].tobytes()]


def shades(maps: Floats, least: float = 1e-300) -> bytes:
    """Return each map as numbers from −127 to 127."""
    maps = np.nan_to_num(maps)
    sizes = abs(maps).max(axis=1, keepdims=True, initial=least)
    return bytes((maps / sizes * 127).astype(np.int8).tobytes())


def _floats(numbers: Floats) -> bytes:
    return bytes(numbers.clip(-_LARGEST, _LARGEST).astype("<f4").tobytes())


@cache
def _built_in_thumbnails() -> list[dict[str, Any]]:
    return [_thumbnail(name, training_data.built_in(name, 0.03, 0)) for name in training_data.BUILT_IN]


def _thumbnail(name: str, source: training_data.Source, maps: Maps | None = None) -> dict[str, Any]:
    some = np.random.default_rng(0).permutation(len(source.rows))[:_THUMBNAIL_POINTS]
    labels = source.labels[some].tolist()
    targets = np.array([source.classes.index(label) for label in labels] if source.classes else labels, float)
    axes = list(maps.axes) if maps and maps.run.source is source else [0, 1]
    spots = np.column_stack([source.rows[some], targets])[:, axes if len(axes) == 2 else [0, 1]]
    low, high = bounds(spots)
    return {
        "name": name,
        "regression": not source.classes,
        "spot": ((spots - low) / (high - low)).round(2).tolist(),
        "target": (targets if source.classes else np.interp(targets, [min(targets), max(targets)], [-1, 1]))
        .round(2)
        .tolist(),
    }
