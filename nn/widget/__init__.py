"""The playground: a network that learns before your eyes, in a notebook or on the site.

settings, training_data, features            what can be chosen
experiment, notices, capacity                one run, and what went wrong with it
show_python, caller_names                    the Python that repeats it
heat_maps, page_messages, fallback_picture   what is shown of it
controller, page/, page_source               what each request does, and the page that makes them
notebook_widget                              the only part that needs a notebook

The page offers every activation in `nn.activations.NAMED`. A new setting goes in `settings`, is used in
`experiment`, is written out in `show_python`, and gets its control in page/.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Unpack

from autograd.system.imports import require

if TYPE_CHECKING:
    from nn.data.forms import Inputs, Labels
    from nn.widget.notebook_widget import Playground
    from nn.widget.settings import Changes


def playground(
    X: Inputs | str | None = None,
    y: Labels | None = None,
    *,
    task: str | None = None,
    **settings: Unpack[Changes],
) -> Playground:
    """Return a widget in which a network learns live, from a built-in data set or from your `X` and `y`.

    `X` may also name a data set, such as "spirals". `task` is "classification" or "regression", where
    y leaves it in doubt. The settings are where the controls start: `hidden`, `activation`, `features`,
    `optimizer`, `lr`, `batch_size`, `l1`, `l2`, `noise`, `test`, `scale`, `speed`, `seed` and `data_seed`.

    >>> demo = playground("xor", hidden=[4], lr=0.1)
    >>> demo.train(100)
    >>> demo.model, demo.accuracy
    (MLP(2, [4, 1], activation='tanh', output='sigmoid'), (1.0, None))
    """
    require("anywidget", "nn.playground")
    from nn.widget.caller_names import code_for_data
    from nn.widget.notebook_widget import Playground

    return Playground(X, y, task, settings, code_for_data(sys._getframe(1), X, y))
