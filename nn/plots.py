"""Plots of data, of what a network has learnt, and of its training.

Each draws on the matplotlib Axes `ax`, or on a new one, and returns it. Classes differ in marker as
well as in colour, and the colours are Okabe and Ito's, which colour-blind readers can tell apart.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd.system.imports import require
from nn.data.forms import Inputs, Labels, Model
from nn.data.labels import class_numbers, classes_in, known_classes, read_pair
from nn.data.tables import Floats, read_numbers
from nn.history import History
from nn.layers import MLP, Layer
from nn.support.activation_names import name_of
from nn.support.plot_parts import (
    BLUE,
    COLOURS,
    ORANGE,
    Plane,
    colour_bar,
    colour_of,
    gradient,
    scatter,
    shade_class,
    shade_heights,
)
from nn.train.diagnosis.own_loop import read_losses
from nn.train.inference import classify, predict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from autograd import Value

#: `unit_responses` shows no more than this many units.
MAX_UNITS = 64


def loss_curves(
    history: History | Iterable[float | Value], *, log: bool = False, ax: Axes | None = None
) -> Axes:
    """Plot each epoch's training loss, and its validation loss if there is one.

    `history` is what `fit` returned, or the losses that your own loop recorded, as numbers or Values.
    """
    if isinstance(history, History):
        training = history.loss
        validation = history.validation_loss
        xlabel = "epoch"
        ylabel = history.loss_name.replace("_", " ")
    else:
        training = read_losses(history)
        validation = []
        xlabel = "step"
        ylabel = "loss"
    ax = _axes(ax)
    curves = [("training", training, "-"), ("validation", validation, "--")]
    for (name, losses, style), colour in zip(curves, [BLUE, ORANGE]):
        if losses:
            marker = "o" if len(losses) == 1 else ""
            ax.plot(range(1, len(losses) + 1), losses, style, marker=marker, color=colour, label=name)
    ax.set(xlabel=xlabel, yscale="log" if log else "linear")
    ax.set_ylabel(ylabel, parse_math=False)
    ax.locator_params("x", integer=True)
    if validation:
        ax.legend()
    return ax


def gradient_sizes(history: History, *, ax: Axes | None = None) -> Axes:
    """Plot the length of each layer's gradient on a log scale, in the first epoch and in the last."""
    norms = history.gradient_norms
    if norms is None or not len(norms):
        raise ValueError(
            "This history holds no gradient sizes. Train with nn.fit(..., record_gradients=True)."
        )
    ax = _axes(ax)
    layers = np.arange(1, norms.shape[1] + 1)
    for epoch, style, colour in zip(sorted({1, len(norms)}), ["o--", "s-"], COLOURS):
        ax.plot(layers, norms[epoch - 1], style, color=colour, markersize=4, label=f"epoch {epoch}")
    ax.set(xlabel="layer (1 is next to the input)", ylabel="gradient size")
    if norms[[0, -1]].any():  # Through a step every gradient is 0, which a log scale cannot show.
        ax.set_yscale("log")
    ax.locator_params("x", integer=True)
    ax.legend()
    return ax


def data(X: Inputs, y: Labels, *, ax: Axes | None = None) -> Axes:
    """Plot examples of two features, marked by class or coloured by height."""
    return _examples(ax, X, y)[0]


def decision_boundary(model: Model, X: Inputs, y: Labels, *, ax: Axes | None = None) -> Axes:
    """Plot the class that a model of two inputs gives to each point, with the data on top.

    If y holds heights rather than classes, the colour is the model's output.
    """
    ax, plane, classes = _examples(ax, X, y, model)
    if classes is None:
        shade_heights(ax, plane, predict(model, plane.grid))
        return ax
    answers = classify(model, plane.grid)
    # A model that was never fitted answers 0, 1, … or −1 and 1, whatever the classes are called.
    places = class_numbers(answers, classes) if known_classes(model) else np.maximum(answers, 0)
    for k in np.unique(places).tolist():
        shade_class(ax, plane, np.where(places == k, 0.5, -0.5), k)
    return ax


def hidden_space(
    model: MLP,
    X: Inputs,
    y: Labels,
    *,
    layer: int = 1,
    units: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
) -> Axes:
    """Plot the data as two units of a layer see it. Layers and units count from 1.

    If these two are all that a single output unit gets, the line that it draws between classes is shown.
    """
    chosen = _layer(model, layer)
    size = len(chosen.neurons)
    rest = model.layers[layer:]
    if len(units) != 2 or size < 2 or not all(unit in range(1, size + 1) for unit in units):
        raise ValueError(f"units must be two of layer {layer}'s {size} unit(s), from 1, but got {units!r}.")
    table, cells = read_pair(X, y, model.columns_)
    # Several outputs say nothing about y here: those of an autoencoder are not its classes.
    labels, classes = classes_in(cells, y, model, 1 if len(model.layers[-1].neurons) == 1 else None)
    points = predict(_part(model, 0, layer), table.numbers)[:, [unit - 1 for unit in units]]
    ax = _axes(ax)
    plane = Plane(points, 200)
    names = [f"layer {layer}, unit {unit}" for unit in units]
    scatter(ax, plane, points, names, class_numbers(labels, classes), classes)
    if classes and [later.weights.shape for later in rest] == [(1, 2)]:
        inputs = plane.grid[:, np.argsort(units)]  # in the layer's order, even if units is (2, 1)
        answers = classify(_part(model, layer, None), inputs)
        # Only the line is drawn, so it does not matter which side counts as above 0.
        shade_class(ax, plane, np.where(answers == answers[0], 0.5, -0.5), None)
    return ax


def unit_responses(model: MLP, X: Inputs | None = None, *, layer: int = 1, ax: Axes | None = None) -> Axes:
    """Plot what each unit of a layer responds to, for up to 64 units.

    With one input, that is a curve for each unit, and with two a heat map, over the range of X
    (−2 to 2 without it). With more, it is each first-layer unit's weights, as a picture if their
    number is a square.
    """
    chosen = _layer(model, layer)
    inputs = model.layers[0].nin
    count = min(len(chosen.neurons), MAX_UNITS)
    if X is None:
        X = [[-2] * inputs, [2] * inputs]
    points = read_numbers(X, model.columns_).numbers
    if points.shape[1] != inputs or not len(points):
        raise ValueError(f"This model takes rows of {inputs} input(s), but X has shape {points.shape}.")
    if inputs > 2 and layer > 1:
        raise ValueError(f"With {inputs} inputs, only layer 1 can be shown, but got layer={layer}.")
    ax = _axes(ax)
    part = f", first {count} of {len(chosen.neurons)} units" if count < len(chosen.neurons) else ""
    ax.set_title(f"layer {layer} ({name_of(chosen.activation)}){part}", parse_math=False)

    side = math.isqrt(inputs)
    if inputs == 1:
        xs = np.linspace(points.min(), points.max(), 400)
        curves = predict(_part(model, 0, layer), xs[:, None]).reshape(len(xs), -1).T
        for j, curve in enumerate(curves[:count]):
            ax.plot(xs, curve, color=colour_of(j), dashes=(6, j % 3 * 2), label=f"unit {j + 1}")
        ax.set(xlabel="x", ylabel="output")
        if count <= len(COLOURS):
            ax.legend()
    elif inputs == 2:
        plane = Plane(points, 60, spare=0)
        maps = predict(_part(model, 0, layer), plane.grid).T.reshape(-1, plane.side, plane.side)
        _tile(ax, maps[:count], "output")
        spans = "x₁ → {:.3g} to {:.3g},  x₂ ↑ {:.3g} to {:.3g}".format(*plane.extent)
        ax.set_xlabel(spans.replace("-", "−"))
    elif side**2 == inputs and side > 3:
        _tile(ax, chosen.weights[:count].reshape(count, side, side), "weight")
    else:
        extent = 0.5, inputs + 0.5, count + 0.5, 0.5
        _heat(ax, chosen.weights[:count], "weight", aspect="auto", extent=extent)
        ax.set(xlabel="input", ylabel="unit")
        ax.locator_params(integer=True)
    return ax


def _axes(ax: Axes | None) -> Axes:
    """A new figure is opaque, so that its text can be read whatever the colour of the page."""
    if ax is None:
        _, ax = require("matplotlib.pyplot", "nn.plots").subplots(figsize=(5.6, 4.2), layout="constrained")
        ax.figure.set_facecolor(ax.get_facecolor())
    return ax


def _examples(
    ax: Axes | None, X: Inputs, y: Labels, model: Model | None = None
) -> tuple[Axes, Plane, list[Hashable] | None]:
    """Plot examples of two features. Return the Axes, the plane that it shows, and the classes."""
    columns = getattr(model, "columns_", None)
    table, cells = read_pair(X, y, columns)
    points = table.numbers
    if points.shape[1] != 2:
        raise ValueError(f"This plot takes rows of 2 features, but X has {points.shape[1]}.")
    outputs = None if model is None else predict(model, points[:1]).size
    labels, classes = classes_in(cells, y, model, outputs)
    ax = _axes(ax)
    plane = Plane(points, 300)
    names = table.columns or columns or ["x₁", "x₂"]
    scatter(ax, plane, points, names, class_numbers(labels, classes), classes)
    return ax, plane, classes


def _layer(model: MLP, layer: int) -> Layer:
    if not isinstance(model, MLP):
        raise TypeError(f"This plot takes an MLP, but got {model!r:.60}.")
    if layer not in range(1, len(model.layers) + 1):
        raise ValueError(f"layer must be from 1 to {len(model.layers)}, but got {layer!r}.")
    return model.layers[layer - 1]


def _part(model: MLP, start: int, stop: int | None) -> MLP:
    """Return a network that shares some of the model's layers, and its classes."""
    part = MLP(1, [1], seed=0)  # Any MLP will do, since its layers are replaced.
    part.layers = model.layers[start:stop]
    part.classes_ = model.classes_
    part.cut_ = model.cut_
    return part


def _tile(ax: Axes, pictures: Floats, meaning: str) -> None:
    """Lay the pictures out as one image, each under its unit's number."""
    count, side, _ = pictures.shape
    columns = min(count, math.ceil(math.sqrt(1.5 * count)))  # about three across for every two down
    # The numbers go in the gaps, so smaller pictures need wider gaps for their size.
    if count <= 6:
        gap = side // 4
    elif count <= 32:
        gap = side // 3
    else:
        gap = side // 2
    gap = max(gap, 3)
    pitch = side + gap
    sheet = np.full((math.ceil(count / columns) * pitch, columns * pitch - gap), np.nan)
    for j, picture in enumerate(pictures):
        top = j // columns * pitch + gap
        left = j % columns * pitch
        sheet[top : top + side, left : left + side] = picture
        name, size = (f"unit {j + 1}", 9) if count <= 16 else (str(j + 1), 6)
        ax.text(left + side / 2 - 0.5, top - 0.5, name, ha="center", va="bottom", size=size)
    _heat(ax, sheet, meaning)
    ax.set(xticks=[], yticks=[], frame_on=False)


def _heat(ax: Axes, numbers: Floats, meaning: str, **options: Any) -> None:
    """Orange is below 0 and blue above, on one scale for all the units."""
    limit = np.nanmax(abs(numbers)) or 1.0
    low, shades = (-limit, [ORANGE, "#EEEEEE", BLUE]) if np.nanmin(numbers) < 0 else (0, ["#EEEEEE", BLUE])
    image = ax.imshow(numbers, gradient(*shades), vmin=low, vmax=limit, interpolation="nearest", **options)
    colour_bar(ax, image, meaning)
