"""`fit`: the loop over epochs, with its reasons to stop.

`setup` checks the arguments, and `trainer` runs the epochs.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from autograd.support.floats import whole_number
from nn.data.forms import Inputs, Labels, Model
from nn.history import History
from nn.losses import Loss
from nn.optim import Optimizer
from nn.support.arguments import in_range
from nn.train.diagnosis.reports import verdict
from nn.train.setup import Problem
from nn.train.trainer import Callback, Trainer

#: The loss has converged when it stays within `tolerance` for this many epochs.
STEADY_EPOCHS = 10
#: With nothing to look at between epochs, they are asked for this many at a time.
AT_ONCE = 1 << 16


def fit(
    model: Model,
    X: Inputs,
    y: Labels,
    loss: Loss | None = None,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    progress: bool = True,
    *,
    l1: float = 0.0,
    l2: float = 0.0,
    clip: float | None = None,
    validation: tuple[Inputs, Labels] | None = None,
    patience: int | None = None,
    tolerance: float | None = None,
    callback: Callback | None = None,
    record_gradients: bool = False,
) -> History:
    """Train the model by gradient descent on each batch's mean loss, compiled.

    - `loss` defaults to the one that suits the outputs, and `optimizer` to Adam at 0.01.
    - `batch_size` None is the whole set. `seed` fixes the shuffling; with none, `random` gives it.
    - `l1` and `l2` add λΣ|w| and λΣw², over weights but not biases. `clip` caps the gradient's length.
    - `validation` is a pair (X, y) whose loss is recorded after each epoch.
    - `patience` stops after that many epochs with no new best loss, and keeps the best weights.
      `tolerance` stops once the loss has stayed within that much for ten epochs. Both watch the
      validation loss if there is one.
    - `callback(history)` runs after each epoch, and stops training by returning True. In it, each
      trained parameter's `.grad` is the last batch's. Edits to X or y do not reach this `fit`.
    - `record_gradients` keeps each layer's gradient size in `history.gradient_norms`.

    If training diverges it raises, and leaves the weights and the optimiser as they were.

    >>> from nn import MLP, classify
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> model = MLP(2, [4, 1], activation="tanh", output="sigmoid", seed=0)
    >>> history = fit(model, X, y, epochs=500, progress=False)
    >>> history.loss_name, classify(model, X).tolist()
    ('binary_cross_entropy', [0, 1, 1, 0])
    """
    epochs = whole_number("epochs", epochs, 0)
    patience = None if patience is None else whole_number("patience", patience)
    tolerance = None if tolerance is None else in_range("tolerance", tolerance, math.inf)
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the history, but got {callback!r:.60}.")
    problem = Problem(
        model, X, y, loss, optimizer, batch_size, shuffle, seed, l1, l2, clip, validation, record_gradients
    )
    if callback is not None:  # It could edit them. With no callback, a large X need not be held twice.
        problem.copy_data()
    trainer = Trainer(problem)
    history = trainer.history
    held_out = problem.validation
    watched = history.loss if held_out is None else history.validation_loss
    one_by_one = any(given is not None for given in (held_out, patience, tolerance, callback))
    # A whole-set epoch's loss is measured before its one step, so it belongs to the weights before it.
    looks_back = patience is not None and held_out is None and len(problem.schedule) == 1
    lowest = math.inf
    best = None

    with _progress_bar(epochs) if progress else nullcontext() as show, trainer.attempt():
        while history.epochs < epochs and not history.stopped:
            before = trainer.run.save() if looks_back else None
            trainer.advance(1 if one_by_one else min(epochs - history.epochs, AT_ONCE), show)
            if held_out is not None:
                history.validation_loss.append(trainer.validate(held_out))
            if patience is not None:
                if watched[-1] < lowest:
                    lowest = watched[-1]
                    best = before or trainer.run.save()
                    history.best_epoch = history.epochs
                elif history.epochs - (history.best_epoch or 0) >= patience:
                    wait = "1 epoch" if patience == 1 else f"{patience} epochs"
                    history.stopped = f"no better loss in {wait}"
            if tolerance is not None and _has_converged(watched, tolerance):
                history.stopped = "the loss converged"
            answer = None if callback is None else trainer.call_back(callback)
            if answer is True or answer is np.True_:
                history.stopped = "the callback asked"
        if best is not None and history.best_epoch != history.epochs:
            trainer.go_to(best)
    trainer.keep_program()
    history.verdict = verdict(problem, history)
    return history


def _has_converged(losses: list[float], tolerance: float) -> bool:
    recent = losses[-STEADY_EPOCHS:]
    return len(recent) == STEADY_EPOCHS and max(recent) - min(recent) <= tolerance


@contextmanager
def _progress_bar(epochs: int) -> Iterator[Callback]:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # tqdm would start a thread, and warn where there are none.

    # A notebook paints standard error red.
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    with Bar(total=epochs, miniters=1, unit=" epochs", file=sys.stdout if in_notebook else None) as bar:

        def show(history: History) -> None:
            bar.set_postfix_str(f"loss {history.loss[-1]:.4g}", refresh=False)
            bar.update(history.epochs - bar.n)

        yield show
