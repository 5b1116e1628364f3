"""The parts from which `nn.plots` and the playground's picture are drawn.

A "field" has a number for each point of a `Plane`.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from autograd.system.imports import require
from nn.data.tables import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Colormap

COLOURS = ["#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999"]
ORANGE, BLUE = COLOURS[:2]
MARKERS = "os^DvP<X>*h"


def colour_of(k: int) -> str:
    """Return the colour of class k or unit k. The colours repeat when they run out."""
    return COLOURS[k % len(COLOURS)]


class Plane:
    """A box a little larger than some points, and an even grid over it, row by row from the top left."""

    def __init__(self, points: Floats, side: int = 2, spare: float = 0.12) -> None:
        low = points.min(axis=0)
        high = points.max(axis=0)
        margin = np.where(high > low, (high - low) * spare, np.maximum(1, abs(low)))
        self.side = side
        self.low = low - margin
        self.high = high + margin
        self.extent = self.low[0], self.high[0], self.low[1], self.high[1]
        self.across, up = np.linspace(self.low, self.high, side).T
        self.down = up[::-1]
        self.grid = np.dstack(np.meshgrid(self.across, self.down)).reshape(-1, 2)

    def square(self, field: Floats) -> Floats:
        """Return a field as the rows of a picture."""
        return np.nan_to_num(field).reshape(self.side, self.side)

    def fractions(self, points: Floats) -> Floats:
        """Return where the points lie in the box: from 0 to 1, rightwards and upwards."""
        return (points - self.low) / (self.high - self.low)  # type: ignore[no-any-return]


def scatter(
    ax: Axes,
    plane: Plane,
    points: Floats,
    names: Sequence[Hashable],
    targets: NDArray[np.number],
    classes: Sequence[Hashable] | None,
) -> None:
    """Mark the points by class, with a legend, or colour them by height, with a colour bar."""
    size = float(np.clip(400 / len(points) ** 0.5, 4, 110))  # a mark's area: less for more points
    style: dict[str, Any] = {"s": size, "edgecolors": ax.get_facecolor(), "linewidths": min(size / 50, 1)}
    if classes is None:
        colour_bar(ax, ax.scatter(points[:, 0], points[:, 1], c=targets, cmap="viridis", **style), "y")
    else:
        marks = [
            ax.scatter(*points[targets == k].T, color=colour_of(k), marker=MARKERS[k % len(MARKERS)], **style)
            for k in range(len(classes))
        ]
        legend = ax.legend(
            marks, ["class"] * len(marks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False,
            markerscale=(40 / size) ** 0.5, handletextpad=0, ncols=1 + len(marks) // 16,
        )  # fmt: skip
        for text, label in zip(legend.get_texts(), classes):  # As typed, even with a $ or a leading _.
            text.set(text=f"{label:g}" if isinstance(label, float) else str(label), parse_math=False)
    ax.axis(plane.extent)
    ax.set_xlabel(str(names[0]), parse_math=False)
    ax.set_ylabel(str(names[1]), parse_math=False)


def shade_class(ax: Axes, plane: Plane, lead: Floats, k: int | None) -> None:
    """Outline the region where the field `lead` is above 0, and fill it with the colour of class k."""
    field = plane.across, plane.down, plane.square(lead)
    if k is not None:
        ax.contourf(*field, [0, np.inf], colors=[colour_of(k)], alpha=0.25, zorder=0)
    if lead.min() < 0 < lead.max():
        ax.contour(*field, [0], colors=[ax.xaxis.label.get_color()], linewidths=0.8, zorder=0.5)


def shade_heights(ax: Axes, plane: Plane, heights: Floats) -> None:
    """Colour the plane behind a `scatter` of heights, on its scale."""
    scale: Any = ax.collections[-1].norm
    ax.imshow(plane.square(heights), "viridis", scale, extent=plane.extent, aspect="auto")


def gradient(*colours: str) -> Colormap:
    """Return a colour map that runs through these colours."""
    colors = require("matplotlib.colors", "nn.plots")
    colour_map: Colormap = colors.LinearSegmentedColormap.from_list("", colours)
    return colour_map


def colour_bar(ax: Axes, coloured: ScalarMappable, meaning: str) -> None:
    ax.figure.colorbar(coloured, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=meaning)
