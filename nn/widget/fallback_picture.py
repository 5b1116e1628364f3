"""The picture that stands in for the playground where no kernel answers."""

from __future__ import annotations

import base64
import io
from itertools import pairwise
from typing import Any

import numpy as np

from autograd.support.extras import require
from autograd.views.text.notation import printable
from nn.data.tables import Floats
from nn.plots import COLOURS, MARKERS
from nn.widget.heat_maps import SIDE, Look, Maps

_MINUS, _PLUS = COLOURS[:2]
_INK = "#1c2433"
_CAPTION = "A picture of the playground. Run the cell to play with it."


def still(maps: Maps) -> str:
    """Return an <img> of the network, its output and its loss. An untrusted notebook shows it too."""
    figure = require("matplotlib.figure", "nn.playground").Figure(figsize=(9, 4), facecolor="white")
    shade = require("matplotlib.colors", "nn.playground").LinearSegmentedColormap.from_list(
        "signs", [_MINUS, "white", _PLUS]
    )
    look = maps.look()
    _network(figure.add_axes((0.01, 0.08, 0.6, 0.9)), maps, look, shade)
    _output(figure.add_axes((0.67, 0.34, 0.28, 0.63)), maps, look, shade)
    _losses(figure.add_axes((0.67, 0.07, 0.28, 0.14)), maps)
    figure.text(0.02, 0.03, _CAPTION, color="#5d6778", fontsize=10)
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=100)
    encoded = base64.b64encode(file.getvalue()).decode()
    return f'<img src="data:image/png;base64,{encoded}" alt="{_CAPTION}" style="max-width:100%">'


def _network(ax: Any, maps: Maps, look: Look, shade: Any) -> None:
    run = maps.run
    inputs = maps.features[[run.offered.index(feature) for feature in run.features]]
    hidden = np.split(look.hidden, np.cumsum(run.settings.hidden, dtype=int))[:-1]
    columns = [inputs, *hidden, np.tanh(look.outputs / 2) if run.source.classes else look.outputs]
    xs = np.linspace(1.3, 5.6, len(columns))
    pitches = [min(0.55, 3.9 / len(column)) for column in columns]
    ys = [
        2 + pitch * ((len(column) - 1) / 2 - np.arange(len(column)))
        for column, pitch in zip(columns, pitches)
    ]

    edges, weights = [], np.concatenate([layer.weights.ravel() for layer in run.layers])
    for (x0, starts), (x1, ends) in pairwise(zip(xs, ys)):
        edges += [[(x0, start), (x1, end)] for end in ends for start in starts]
    widths, colours = 0.2 + 2.5 * np.tanh(abs(weights) / 3), np.where(weights < 0, _MINUS, _PLUS)
    lines = require("matplotlib.collections", "nn.playground").LineCollection
    ax.add_collection(lines(edges, linewidths=widths, colors=colours, alpha=0.6))
    for x, heights, column, pitch in zip(xs, ys, columns, pitches):
        r = 0.4 * pitch
        for y, unit in zip(heights, column):
            size = abs(unit).max() or 1
            extent = x - r, x + r, y - r, y + r
            ax.imshow(_square(unit), shade, vmin=-size, vmax=size, extent=extent, zorder=3)
            ax.fill(
                x + r * np.array([-1, 1, 1, -1]),
                y + r * np.array([-1, -1, 1, 1]),
                fill=False,
                lw=0.6,
                zorder=4,
            )
    if len(inputs) <= 20:
        for y, feature in zip(ys[0], run.features):
            ax.text(1, y, printable(feature.label, 14), ha="right", va="center", **_text(9))
    ax.set(xlim=(0, 6), ylim=(0, 4))
    ax.set_axis_off()


def _output(ax: Any, maps: Maps, look: Look, shade: Any) -> None:
    run, classes = maps.run, maps.run.source.classes
    across, up = np.linspace(maps.low, maps.high, SIDE).T
    spots, targets = maps.low + maps.spots * (maps.high - maps.low), run.targets[maps.shown]
    style = {"s": 14 if len(spots) > 20 else 70, "edgecolors": "white", "linewidths": 0.4}
    if classes:
        logits = look.outputs if len(classes) > 2 else np.vstack([0 * look.outputs, look.outputs])
        for k in range(len(classes)):
            lead = _square(logits[k] - np.delete(logits, k, axis=0).max(axis=0))
            ax.contourf(across, up[::-1], lead, [0, np.inf], colors=[COLOURS[k % 8]], alpha=0.25)
            ax.scatter(
                *spots[targets == k].T, color=COLOURS[k % 8], marker=MARKERS[k % 11], zorder=2, **style
            )
    else:
        if len(maps.axes) == 2:
            extent = across[0], across[-1], up[0], up[-1]
            ax.imshow(
                _square(look.outputs[0]), shade, vmin=-1, vmax=1, extent=extent, aspect="auto", alpha=0.7
            )
        else:
            ax.plot(across, np.mean(maps.range) + look.outputs[0, :SIDE] * np.ptp(maps.range) / 2, color=_INK)
        ax.scatter(
            *spots.T, c=maps.level(targets), cmap=shade, vmin=-1, vmax=1, **style | {"edgecolors": _INK}
        )
    names = [*(run.offered[axis].label for axis in maps.axes), run.source.target]
    ax.set(xlim=across[[0, -1]], ylim=up[[0, -1]], xticks=[], yticks=[])
    ax.set_xlabel(printable(names[0], 40), **_text(9))
    ax.set_ylabel(printable(names[1], 40), **_text(9))


def _losses(ax: Any, maps: Maps) -> None:
    run = maps.run
    epochs, train, test = run.curve.T
    ax.plot(epochs, train, color=_PLUS)
    ax.plot(epochs, test, "--", color=_MINUS)
    ax.set(xlim=(0, max(run.epoch, 1)), ylim=(0, None), xticks=[], yticks=[], facecolor="white")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_xlabel(f"training loss {run.losses[0]:.3g} after {run.epoch:,} epochs", **_text(9))


def _square(flat: Floats) -> Floats:
    return np.nan_to_num(flat).reshape(SIDE, SIDE)


def _text(size: int) -> dict[str, Any]:
    return {"fontsize": size, "color": _INK, "parse_math": False}
