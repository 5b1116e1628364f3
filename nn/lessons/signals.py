"""Looking inside a network, one example at a time. Nothing here changes a `.grad`."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from html import escape
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from autograd import Value, topological_order
from autograd.graphs.bulk import read
from autograd.graphs.traversal import own_pass
from autograd.system.overhearing import overhearing
from nn.data.forms import Inputs, Labels, SupportsArray
from nn.data.labels import default_loss, encode_labels
from nn.data.shuffling import check_lengths, check_order
from nn.data.tables import Floats, read_numbers
from nn.layers import Layer, Neuron
from nn.losses import Loss
from nn.module import Module
from nn.support.arguments import Example
from nn.train.model_calls import as_outputs, first_result

#: The most numbers that `example_gradients` returns: 800 MB of them.
MAX_GRADIENTS = 100_000_000

_SHOWN = 12  # units of a layer, in a table


@dataclass(frozen=True, repr=False, eq=False)
class Signals:
    """One example's signals: an array for each layer, so that unit j of layer l has `z[l-1][j-1]`."""

    z: list[Floats]  # w·x + b
    a: list[Floats]  # activation(z)
    delta: list[Floats]  # ∂loss/∂z, or no arrays if there was no label
    loss: float | None

    def _rows(self) -> list[list[str]]:
        columns = [self.z, self.a, self.delta] if self.delta else [self.z, self.a]
        rows = [["layer", "unit", "z", "a", "δ = ∂loss/∂z"][: 2 + len(columns)]]
        for layer, arrays in enumerate(zip(*columns), 1):
            units = len(arrays[0])
            for j in range(min(units, _SHOWN)):
                rows.append([str(layer), str(j + 1), *(_shown(array[j]) for array in arrays)])
            if units > _SHOWN:
                rows.append([str(layer), f"{units - _SHOWN} more", *"…" * len(columns)])
        return rows

    def _caption(self) -> str:
        return "" if self.loss is None else f"loss = {_shown(self.loss)}"

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join([*lines, self._caption()]).rstrip()

    def _repr_html_(self) -> str:
        titles, *rows = self._rows()
        head = _html_row(titles, "th")
        body = [_html_row(row, "td") for row in rows]
        return (
            '<table style="text-align:right;font-variant-numeric:tabular-nums">'
            f"<caption>{self._caption()}</caption><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
        )


class _LayerCall(NamedTuple):
    """One use of a layer: the list that its units were given, and each one's z and a."""

    x: Example
    z: list[Value]
    a: list[Value]


def signals(model: Module, x: Example, y: Example | Hashable = None, loss: Loss | None = None) -> Signals:
    """Run one example, and return each unit's z, a and, given the label y, δ = ∂loss/∂z.

    The loss defaults to the one that `fit` would choose. Any model made of Layers or Neurons will do.

    >>> import nn
    >>> signals(nn.Neuron(2, "sigmoid", weights=[1, -1]), [3, 3], 1)
    layer  unit       z       a  δ = ∂loss/∂z
        1     1  0.0000  0.5000       -0.5000
    loss = 0.6931
    """
    calls: list[_LayerCall] = []
    sums: list[Value] = []  # the z of each neuron that has not yet returned

    def listen(frame: FrameType, event: str, result: Any) -> None:
        """Note what neurons and layers return. Python's profiling hook calls this, so they need no hooks."""
        if event != "return" or result is None:
            return
        if frame.f_code is Neuron.weighted_sum.__code__:
            sums.append(result)
        elif frame.f_code is Neuron.__call__.__code__ and sums:
            if not calls or calls[-1].x is not frame.f_locals["x"]:  # A layer's units share one list.
                calls.append(_LayerCall(frame.f_locals["x"], [], []))
            calls[-1].z.append(sums.pop())
            calls[-1].a.append(result)
        elif frame.f_code is Layer.__call__.__code__ and calls and frame.f_locals["self"]._softmax:
            calls[-1].a[-len(result) :] = result  # The probabilities replace the units' own outputs.

    with overhearing(listen):
        output = model(x)
    if not calls:
        raise ValueError(
            f"signals reads the Layers and Neurons that a model calls, but this {type(model).__name__} calls "
            "none. To see every node of its graph, use autograd.draw."
        )
    z = [np.array(read(call.z)) for call in calls]
    a = [np.array(read(call.a)) for call in calls]
    if y is None:
        return Signals(z, a, [], None)
    loss, (target,) = _targets(model, output, [y], loss)
    root = loss(output, target)
    deltas = np.array(_gradient(root, [node for call in calls for node in call.z]))
    return Signals(z, a, np.split(deltas, np.cumsum([len(layer) for layer in z[:-1]], dtype=int)), root.data)


def example_gradients(
    model: Module, X: Inputs, y: Collection[Example | Hashable] | SupportsArray, loss: Loss | None = None
) -> Floats:
    """Return each example's own gradient: a row for each example, a column for each of `model.parameters()`.

    The mean of the rows is the gradient that batch descent follows.

    >>> import nn
    >>> example_gradients(nn.Neuron(1, "linear", weights=[1]), [[1], [2]], [0, 0]).tolist()
    [[1.0, 1.0], [4.0, 2.0]]
    """
    table = read_numbers(X, model.columns_)
    parameters = model.parameters()
    rows = len(table.numbers)
    check_lengths(rows, len(y))
    check_order(X, y)
    if rows * len(parameters) > MAX_GRADIENTS:
        raise ValueError(
            f"{rows:,} examples of {len(parameters):,} parameters are past the limit of {MAX_GRADIENTS:,} "
            "gradients. Pass fewer rows at a time."
        )
    first, table = first_result(model, table)
    loss, targets = _targets(model, first, y, loss)
    gradients = np.empty((rows, len(parameters)))
    for i, target in enumerate(targets):
        gradients[i] = _gradient(loss(model(table.row(i)), target), parameters)
    return gradients


def _targets(model: Module, output: Example, y: Labels, loss: Loss | None) -> tuple[Loss, list[Example]]:
    """Choose the loss and read the labels as `fit` does."""
    outputs = as_outputs(output)
    loss = loss or default_loss(outputs, y)
    return loss, encode_labels(y, outputs, loss, model.classes_)[0].tolist()


def _gradient(root: Value, nodes: Sequence[Value]) -> list[float]:
    order = topological_order(root)
    with own_pass(None, [*order, *nodes]):
        root.backward()
        return [node.grad for node in nodes]


def _html_row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _shown(number: float) -> str:
    """Four decimals, unless those would hide a vanishing or exploding signal."""
    return f"{number:z.4f}" if number == 0 or 1e-3 <= abs(number) < 1e5 else f"{number:.2e}"
