"""Plots of data, of what a network has learnt, and of its training.

Each draws on the matplotlib Axes `ax`, or on a new one, and returns it. Classes differ in marker as
well as in colour, and the colours are Okabe and Ito's, which colour-blind readers can tell apart.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd.support.extras import require
from nn.activations import name_of
from nn.data.labels import is_one_hot, label_cells
from nn.data.shuffling import check_lengths
from nn.data.tables import Floats, column_names, read_table
from nn.layers import MLP, Layer, layers_of
from nn.train.inference import classify, predict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from nn.history import History

COLOURS = ["#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999"]
MARKERS = "os^DvP<X>*h"

#: More different numbers than this in y are heights, not classes.
MAX_CLASSES = 20
#: `unit_responses` shows no more than this many units.
MAX_UNITS = 64


def loss_curves(history: History, *, log: bool = False, ax: Axes | None = None) -> Axes:
    """Plot each epoch's training loss, and its validation loss if there is one."""
    ax = _axes(ax)
    curves = [("training", history.loss, "-"), ("validation", history.validation_loss, "--")]
    for (name, losses, style), colour in zip(curves, [COLOURS[1], COLOURS[0]]):
        if losses:
            marker = "o" if len(losses) == 1 else ""
            ax.plot(range(1, len(losses) + 1), losses, style, marker=marker, color=colour, label=name)
    ax.set(xlabel="epoch", yscale="log" if log else "linear")
    ax.set_ylabel(history.loss_name.replace("_", " "), parse_math=False)
    ax.locator_params("x", integer=True)
    if history.validation_loss:
        ax.legend()
    return ax


def gradient_sizes(history: History, *, ax: Axes | None = None) -> Axes:
    """Plot the length of each layer's gradient on a log scale, in the first epoch and in the last."""
    norms = history.gradient_norms
    if norms is None or not len(norms):
        raise ValueError(
            "This history holds no gradient sizes. Train with nn.fit(..., record_gradients=True)."
        )
    ax, layers = _axes(ax), np.arange(1, norms.shape[1] + 1)
    for epoch, style, colour in zip(sorted({1, len(norms)}), ["o--", "s-"], COLOURS):
        ax.plot(layers, norms[epoch - 1], style, color=colour, markersize=4, label=f"epoch {epoch}")
    ax.set(xlabel="layer (1 is next to the input)", ylabel="gradient size")
    if norms[[0, -1]].any():  # Through a step every gradient is 0, which a log scale cannot show.
        ax.set_yscale("log")
    ax.locator_params("x", integer=True)
    ax.legend()
    return ax


def data(X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """Plot examples of two features, marked by class or coloured by height."""
    points, names = _plane(X, None, "data")
    return _scatter(ax, points, names, *_groups(y, len(points)))


def decision_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the class that a model of two inputs gives to each point, with the data on top.

    If y holds heights rather than classes, the colour is the model's output.
    """
    points, names = _plane(X, model, "decision_boundary")
    groups, classes = _groups(y, len(points), model)
    across, up, grid = _grid(points, 300)
    if classes is None:
        heights = predict(model, grid)
        if heights.ndim > 1:
            raise ValueError(
                f"y holds one height for each row, but the model has {heights.shape[1]} outputs."
            )
        heights = heights.reshape(len(up), len(across))
        ax = _scatter(ax, points, names, groups, None)
        scale: Any = ax.collections[-1].norm
        ax.imshow(heights, "viridis", scale, origin="lower", extent=_extent(across, up), aspect="auto")
        return ax

    answers, which = np.unique(classify(model, grid), return_inverse=True)
    regions = which.reshape(len(up), len(across))
    ax = _scatter(ax, points, names, groups, classes)
    # A model that was never fitted answers 0, 1, … or −1 and 1, whatever the classes are called.
    by_name = all(answer in classes for answer in answers.tolist())
    for k, answer in enumerate(answers.tolist()):
        place = classes.index(answer) if by_name else k if isinstance(answer, str) else max(int(answer), 0)
        inside = (regions == k).astype(float)
        ax.contourf(across, up, inside, [0.5, 1.5], colors=[COLOURS[place % 8]], alpha=0.25, zorder=0)
        if len(answers) > 1:
            ax.contour(across, up, inside, [0.5], colors=[_ink(ax)], linewidths=0.8, zorder=0.5)
    return ax


def hidden_space(
    model: MLP, X: Any, y: Any, *, layer: int = 1, units: tuple[int, int] = (1, 2), ax: Axes | None = None
) -> Axes:
    """Plot the data as two units of a layer see it. Layers and units count from 1.

    If these two are all that a single output unit gets, the line that it draws between classes is shown.
    """
    chosen, outputs = _up_to(model, layer)
    size = len(chosen.neurons)
    if len(units) != 2 or size < 2 or not all(unit in range(1, size + 1) for unit in units):
        raise ValueError(f"units must be two of layer {layer}'s {size} unit(s), from 1, but got {units!r}.")
    points = predict(outputs, read_table(X, model.columns_).numbers)[:, [unit - 1 for unit in units]]
    groups, classes = _groups(y, len(points), model)
    ax = _scatter(ax, points, [f"layer {layer}, unit {unit}" for unit in units], groups, classes)

    last, *more = layers_of(model)[layer:] or [chosen]
    if classes and last is not chosen and not more and last.weights.shape == (1, 2):
        across, up, grid = _grid(points, 200)
        ends = MLP(2, [1], seed=0)
        ends.layers, ends.classes_, ends.cut_ = [last], model.classes_, model.cut_
        _, side = np.unique(classify(ends, grid[:, [units.index(1), units.index(2)]]), return_inverse=True)
        if side.any():
            ax.contour(across, up, side.reshape(len(up), -1), [0.5], colors=[_ink(ax)], linewidths=1)
    return ax


def unit_responses(model: MLP, X: Any = None, *, layer: int = 1, ax: Axes | None = None) -> Axes:
    """Plot what each unit of a layer responds to, for up to 64 units.

    With one input, that is a curve for each unit, and with two a heat map, over the range of X
    (−2 to 2 without it). With more, it is each first-layer unit's weights, as a picture if their
    number is a square.
    """
    chosen, outputs = _up_to(model, layer)
    inputs, count = layers_of(model)[0].nin, min(len(chosen.neurons), MAX_UNITS)
    points = np.full((2, inputs), 2.0) * [[-1], [1]] if X is None else read_table(X, model.columns_).numbers
    if points.shape[1] != inputs or not len(points):
        raise ValueError(f"This model takes rows of {inputs} input(s), but X has shape {points.shape}.")
    if inputs > 2 and layer > 1:
        raise ValueError(f"With {inputs} inputs, only layer 1 can be shown, but got layer={layer}.")
    ax = _axes(ax)
    part = f", first {count} of {len(chosen.neurons)} units" if count < len(chosen.neurons) else ""
    ax.set_title(f"layer {layer} ({name_of(chosen.activation)}){part}", parse_math=False)

    if inputs == 1:
        xs = np.linspace(points.min(), points.max(), 400)
        for j, curve in enumerate(predict(outputs, xs[:, None]).reshape(len(xs), -1).T[:count]):
            ax.plot(xs, curve, color=COLOURS[j % 8], dashes=(6, j % 3 * 2), label=f"unit {j + 1}")
        ax.set(xlabel="x", ylabel="output")
        if count <= len(COLOURS):
            ax.legend()
    elif inputs == 2:
        across, up, grid = _grid(points, 60, spare=0)
        maps = predict(outputs, grid).reshape(len(up), len(across), -1)[::-1]
        _tile(ax, np.moveaxis(maps, 2, 0)[:count], "output")
        spans = f"x₁ → {across[0]:.3g} to {across[-1]:.3g},  x₂ ↑ {up[0]:.3g} to {up[-1]:.3g}"
        ax.set_xlabel(spans.replace("-", "−"))
    elif (side := round(inputs**0.5)) ** 2 == inputs and side > 3:
        _tile(ax, chosen.weights[:count].reshape(count, side, side), "weight")
    else:
        _heat(
            ax, chosen.weights[:count], "weight", aspect="auto", extent=(0.5, inputs + 0.5, count + 0.5, 0.5)
        )
        ax.set(xlabel="input", ylabel="unit")
        ax.locator_params(integer=True)
    return ax


def _axes(ax: Axes | None) -> Axes:
    """A new figure is opaque, so that its text can be read whatever the colour of the page."""
    if ax is None:
        _, ax = require("matplotlib.pyplot", "nn.plots").subplots(figsize=(5.6, 4.2), layout="constrained")
        ax.figure.set_facecolor(ax.get_facecolor())
    return ax


def _ink(ax: Axes) -> Any:
    return ax.xaxis.label.get_color()


def _plane(X: Any, model: Any, plot: str) -> tuple[Floats, list[Any]]:
    columns = getattr(model, "columns_", None)
    table = read_table(X, columns)
    if table.numbers.shape[1] != 2:
        raise ValueError(f"{plot} takes rows of 2 features, but X has {table.numbers.shape[1]}.")
    return table.numbers, table.columns or columns or ["x₁", "x₂"]


def _groups(y: Any, rows: int, model: Any = None) -> tuple[Any, list[Any] | None]:
    """Return each row's place among the classes, and the classes; or its height, and None."""
    labels, known = label_cells(y), list(getattr(model, "classes_", None) or [])
    check_lengths(rows, len(labels))
    if is_one_hot(labels):
        names = column_names(y) or known or range(labels.shape[1])
        cells = [names[k] for k in labels.argmax(axis=1)]
    elif labels.ndim > 1:
        raise ValueError(
            f"A plot takes one label for each row, or one-hot rows, but y has shape {labels.shape}."
        )
    else:
        cells = labels.tolist()
    distinct = sorted(set(cells) - set(known), key=lambda label: (str(type(label)), label))
    if labels.dtype != object and distinct:
        whole = len(distinct) <= MAX_CLASSES and all(isinstance(c, str) or c == int(c) for c in distinct)
        if labels.ndim == 1 and (not whole or (len(distinct) > 2 and _has_one_output(model))):
            return labels, None
    if len(classes := known + distinct) > max(MAX_CLASSES, len(known)):
        raise ValueError(f"y has {len(classes):,} classes, and a plot tells at most {MAX_CLASSES} apart.")
    place = {label: k for k, label in enumerate(classes)}
    return np.array([place[label] for label in cells]), classes


def _has_one_output(model: Any) -> bool:
    return isinstance(model, MLP) and len(model.layers[-1].neurons) == 1


def _scatter(
    ax: Axes | None, points: Floats, names: list[Any], groups: Any, classes: list[Any] | None
) -> Axes:
    ax = _axes(ax)
    size = float(np.clip(400 / len(points) ** 0.5, 4, 110))
    style: dict[str, Any] = {"s": size, "edgecolors": ax.get_facecolor(), "linewidths": min(size / 50, 1)}
    if classes is None:
        _colour_bar(ax, ax.scatter(points[:, 0], points[:, 1], c=groups, cmap="viridis", **style), "y")
    else:
        marks = [
            ax.scatter(*points[groups == k].T, color=COLOURS[k % 8], marker=MARKERS[k % 11], **style)
            for k in range(len(classes))
        ]
        texts = [f"{label:g}" if isinstance(label, float) else str(label) for label in classes]
        legend = ax.legend(
            marks, ["class"] * len(marks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False,
            markerscale=(40 / size) ** 0.5, handletextpad=0, ncols=1 + len(marks) // 16,
        )  # fmt: skip
        for text, label in zip(legend.get_texts(), texts):  # As typed, even with a $ or a leading _.
            text.set(text=label, parse_math=False)
    left, right, bottom, top = _extent(*_grid(points, 2)[:2])
    ax.set(xlim=(left, right), ylim=(bottom, top))
    ax.set_xlabel(str(names[0]), parse_math=False)
    ax.set_ylabel(str(names[1]), parse_math=False)
    return ax


def _grid(points: Floats, side: int, spare: float = 0.12) -> tuple[Floats, Floats, Floats]:
    """Return even steps along each axis, a little past the points, and every pair of them, row by row."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high > low, (high - low) * spare, 1.0)
    across, up = np.linspace(low - margin, high + margin, side).T
    return across, up, np.dstack(np.meshgrid(across, up)).reshape(-1, 2)


def _extent(across: Floats, up: Floats) -> tuple[float, float, float, float]:
    return across[0], across[-1], up[0], up[-1]


def _up_to(model: MLP, layer: int) -> tuple[Layer, Callable[[Any], Any]]:
    """Return a layer, and the function from the model's input to that layer's outputs."""
    if not isinstance(model, MLP):
        raise TypeError(f"This plot takes an MLP, but got {model!r:.60}.")
    if layer not in range(1, len(model.layers) + 1):
        raise ValueError(f"layer must be from 1 to {len(model.layers)}, but got {layer!r}.")
    front = MLP(1, [1], seed=0)
    front.layers = model.layers[:layer]
    return model.layers[layer - 1], front


def _tile(ax: Axes, pictures: Floats, meaning: str) -> None:
    """Lay the pictures out as one image, each under its unit's number."""
    count, side, _ = pictures.shape
    columns, gap = (
        min(count, int((1.5 * count) ** 0.5 + 0.99)),
        max(side // (4 if count <= 6 else 3 if count <= 32 else 2), 3),
    )
    pitch = side + gap
    sheet = np.full((-(-count // columns) * pitch, columns * pitch - gap), np.nan)
    for j, picture in enumerate(pictures):
        top, left = j // columns * pitch + gap, j % columns * pitch
        sheet[top : top + side, left : left + side] = picture
        name = f"unit {j + 1}" if count <= 16 else str(j + 1)
        ax.text(
            left + side / 2 - 0.5, top - 0.5, name, ha="center", va="bottom", size=9 if count <= 16 else 6
        )
    _heat(ax, sheet, meaning)
    ax.set(xticks=[], yticks=[], frame_on=False)


def _heat(ax: Axes, numbers: Floats, meaning: str, **options: Any) -> None:
    """Orange is below 0 and blue above, on one scale for all the units."""
    colours = require("matplotlib.colors", "nn.plots").LinearSegmentedColormap.from_list
    limit = np.nanmax(abs(numbers)) or 1.0
    shades = [COLOURS[0], "#EEEEEE", COLOURS[1]][int(np.nanmin(numbers) >= 0) :]
    low = -limit if len(shades) == 3 else 0
    image = ax.imshow(numbers, colours("", shades), vmin=low, vmax=limit, interpolation="nearest", **options)
    _colour_bar(ax, image, meaning)


def _colour_bar(ax: Axes, coloured: Any, meaning: str) -> None:
    ax.figure.colorbar(coloured, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=meaning)
