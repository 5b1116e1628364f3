"""The picture that stands in for the playground where no kernel answers. `notebook_widget` displays it."""

from __future__ import annotations

import base64
import io
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from autograd.system.imports import require
from autograd.views.text.notation import printable
from nn.support.plot_parts import BLUE, ORANGE, gradient, scatter, shade_class, shade_heights
from nn.widget.heat_maps import SIDE, Maps, Readings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STYLE = {"font.size": 9}


def picture(maps: Maps) -> str:
    """Return an <img> of the network, its output and its loss. An untrusted notebook shows it too."""
    readings = maps.measure()
    caption = f"A picture of the playground at epoch {maps.run.epoch:,}. Run the cell to play with it."
    with require("matplotlib.style", "nn.playground").context(["default", _STYLE]):
        figure = require("matplotlib.figure", "nn.playground").Figure(figsize=(9.6, 4))
        _network(figure.add_axes((0.01, 0.08, 0.56, 0.9)), maps, readings)
        _output(figure.add_axes((0.62, 0.34, 0.26, 0.63)), maps, readings)
        _losses(figure.add_axes((0.62, 0.07, 0.26, 0.14)), maps)
    figure.text(0.02, 0.03, caption, color="#5d6778", fontsize=10)
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=100, bbox_inches="tight")  # A legend may be wide.
    encoded = base64.b64encode(file.getvalue()).decode()
    return f'<img src="data:image/png;base64,{encoded}" alt="{caption}" style="max-width:100%">'


def _network(ax: Axes, maps: Maps, readings: Readings) -> None:
    """Draw each layer as a column of its units' maps, on a canvas 6 wide and 4 high."""
    run = maps.run
    inputs = maps.features[[run.offered.index(feature) for feature in run.features]]
    # Both are centred on 0. For a logit z, tanh(z / 2) is the probability on a scale from −1 to 1.
    outputs = np.tanh(readings.outputs / 2) if run.source.classes else readings.outputs - run.targets.mean()
    columns = [inputs, *readings.hidden, outputs]
    xs = np.linspace(1.3, 5.6, len(columns))
    pitches = [min(0.55, 3.9 / len(column)) for column in columns]  # from one unit's centre to the next's
    ys = [2 + pitch * ((n - 1) / 2 - np.arange(n)) for n, pitch in zip(map(len, columns), pitches)]

    edges = []
    for (x0, starts), (x1, ends) in pairwise(zip(xs, ys)):
        edges += [[(x0, start), (x1, end)] for end in ends for start in starts]
    weights = np.concatenate([layer.weights.ravel() for layer in run.layers])
    widths = 0.2 + 2.5 * np.tanh(abs(weights) / 3)
    colours = np.where(weights < 0, ORANGE, BLUE)
    lines = require("matplotlib.collections", "nn.playground").LineCollection
    ax.add_collection(lines(edges, linewidths=widths, colors=colours, alpha=0.6))

    shade = gradient(ORANGE, "white", BLUE)
    for x, heights, column, pitch in zip(xs, ys, columns, pitches):
        r = 0.4 * pitch  # half of a square's side
        for y, unit in zip(heights, column):
            size = abs(unit).max() or 1
            extent = x - r, x + r, y - r, y + r
            ax.imshow(maps.plane.square(unit), shade, vmin=-size, vmax=size, extent=extent, zorder=3)
        ax.bar(x, 2 * r, 2 * r, heights - r, fill=False, linewidth=0.6, zorder=4)  # the squares' frames
    if len(inputs) <= 20:
        for y, feature in zip(ys[0], run.features):
            ax.text(1, y, printable(feature.label, 14), ha="right", va="center", parse_math=False)
    ax.set(xlim=(0, 6), ylim=(0, 4))
    ax.set_axis_off()


def _output(ax: Axes, maps: Maps, readings: Readings) -> None:
    run = maps.run
    plane = maps.plane
    classes = run.source.classes
    names = [printable(name, 40) for name in (*(run.offered[k].label for k in maps.axes), run.source.target)]
    legend = classes and [printable(str(label), 24) for label in classes]
    scatter(ax, plane, maps.points, names, run.targets[maps.shown], legend)
    if classes:
        logits = readings.outputs
        if len(classes) == 2:  # One sigmoid is a softmax whose first logit is 0.
            logits = np.vstack([np.zeros_like(logits), logits])
        for k in range(len(classes)):
            shade_class(ax, plane, logits[k] - np.delete(logits, k, axis=0).max(axis=0), k)
    elif len(maps.axes) == 2:
        shade_heights(ax, plane, readings.outputs[0])
    else:
        ax.plot(plane.across, readings.outputs[0, :SIDE], color="black")
    ax.set(xticks=[], yticks=[])


def _losses(ax: Axes, maps: Maps) -> None:
    run = maps.run
    epochs, train, test = run.curve.T
    ax.plot(epochs, train, color=BLUE)
    ax.plot(epochs, test, "--", color=ORANGE)
    ax.set(xlim=(0, max(run.epoch, 1)), ylim=(0, None), xticks=[], yticks=[])
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_xlabel(f"training loss {run.losses[0]:.3g} after {run.epoch:,} epochs")
