"""The playground in a notebook: it carries messages between the page and a `Controller`.

The page asks for a few frames at a time and the kernel answers, so no thread is needed.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Unpack

import anywidget
from numpy.typing import NDArray

from autograd import Value
from autograd.support.floats import whole_number
from autograd.system.imports import require
from autograd.views.step.page.builder import exportable
from nn.data.forms import Inputs, Labels
from nn.data.tables import Floats, read_numbers
from nn.layers import MLP
from nn.train.trainer import DivergenceError
from nn.widget import features, page_source
from nn.widget.controller import Controller
from nn.widget.experiment import Experiment
from nn.widget.fallback_picture import picture
from nn.widget.page_messages import Message
from nn.widget.settings import Changes
from nn.widget.show_python import python_for_run

#: The least seconds between frames.
FRAME_GAP = 0.02


class Playground(anywidget.AnyWidget):  # type: ignore[misc]
    """What `nn.playground` returns. Whatever the page can do, a cell can do too."""

    _esm = page_source.script()
    _css = page_source.style()

    def __init__(
        self,
        X: Inputs | str | None,
        y: Labels | None,
        task: str | None,
        changes: Changes,
        spelling: tuple[str, str],
    ) -> None:
        self._controller = Controller(X, y, task, changes, spelling)
        # JupyterLab may deliver the page's requests on another of the kernel's threads than a cell's.
        self._lock = threading.RLock()
        self._watched = False  # No frame is made until a page has asked for one.
        super().__init__()
        self.on_msg(self._answer)

    @property
    def model(self) -> MLP:
        """The live network. A reset, or a change of data or of shape, makes a new one."""
        return self._controller.run.model

    @property
    def settings(self) -> dict[str, Any]:
        """What the controls hold."""
        return self._controller.run.settings._asdict()

    @property
    def epoch(self) -> int:
        """The number of epochs since the last reset."""
        return self._controller.run.epoch

    @property
    def losses(self) -> tuple[float, float | None]:
        """The mean loss on the training data and on the test data."""
        with self._current() as run:
            return run.losses

    @property
    def accuracy(self) -> tuple[float | None, float | None]:
        """The share of the training data and of the test data that is classified rightly."""
        with self._current():
            return self._controller.maps.measure().accuracy

    @property
    def data(self) -> tuple[Floats, Floats, NDArray[Any], NDArray[Any]]:
        """`X_train, X_test, y_train, y_test`, with one column of X for each of the model's inputs."""
        run = self._controller.run
        X_train, y_train = run.part(run.train_rows)
        X_test, y_test = run.part(run.test_rows)
        return X_train, X_test, y_train, y_test

    @property
    def code(self) -> str:
        """The Python that repeats this run, and arrives at the same weights."""
        with self._current() as run:
            return python_for_run(run)

    def inputs(self, X: Inputs) -> Floats:
        """Return the chosen features of these rows, which is what the model takes."""
        source = self._controller.run.source
        rows = read_numbers(X, source.columns).numbers
        if rows.shape[1] != source.rows.shape[1]:
            raise ValueError(f"The data has {source.rows.shape[1]} column(s), but X has {rows.shape[1]}.")
        return features.tabulate(self._controller.run.features, rows)

    def loss(self, row: int) -> Value:
        """Return the loss on one row of the data, for `draw`, `explain` or `Stepper`."""
        with self._lock:
            return self._controller.loss(row)

    def set(self, **changes: Unpack[Changes]) -> None:
        """Change settings, as the controls do."""
        with self._showing():
            self._controller.set(changes)

    def train(self, epochs: int = 1) -> None:
        """Run some epochs now. If they diverge it raises, with the explanation."""
        with self._showing():
            notice = self._controller.train(whole_number("epochs", epochs, 0))
            if notice:
                raise DivergenceError(f"{notice.title} {notice.text}")

    def reset(self) -> None:
        """Go back to the starting weights."""
        with self._showing():
            self._controller.reset({})

    def play(self) -> None:
        """Train for as long as the page is open."""
        with self._showing():
            self._controller.playing = True

    def pause(self) -> None:
        """Stop playing, so that the weights hold still."""
        with self._showing():
            self._controller.playing = False

    @contextmanager
    def _current(self) -> Iterator[Experiment]:
        """Hold the run, having taken up what other cells did to its model."""
        with self._lock:
            yield self._controller.current()

    @contextmanager
    def _showing(self) -> Iterator[None]:
        """Show on the page what a cell does."""
        with self._lock:
            try:
                yield
            finally:
                if self._watched:
                    self._send_frame({})

    def _answer(self, _: object, request: dict[str, Any], buffers: object) -> None:
        """Do what the page asks. It waits for the answer, so there is always one."""
        reply: Message = {"to": request.get("from")}
        if request.get("do") == "open":
            reply["still"] = self._still_name
        self._watched = True
        try:
            self._stream(request.get("seconds", 0))
            with self._lock:
                if request["do"] == "still":
                    self.send(reply | {"picture": self._show_still(update=True)})
                else:
                    self._send_frame(reply | self._controller.do(request))
        except (Exception, KeyboardInterrupt) as error:
            self.send(reply | self._controller.failed(error))

    def _stream(self, seconds: float) -> None:
        """Play for a moment before answering.

        JupyterLab redraws its toolbar, status bar and icon for each request, which costs more than a frame.
        """
        end = time.perf_counter() + seconds
        while self._controller.playing:
            begun = time.perf_counter()
            if begun + max(FRAME_GAP, self._controller.epoch_seconds) >= end:
                return
            with self._lock:
                self._send_frame(self._controller.do({"do": "tick"}))
            time.sleep(max(0, begun + FRAME_GAP - time.perf_counter()))

    def _send_frame(self, reply: Message) -> None:
        message, buffers = self._controller.frame()
        self.send(reply | message, buffers)

    @property
    def _still_name(self) -> str:
        """The picture's display id, which is also its class in the HTML."""
        return f"still-{self.model_id}"

    def _ipython_display_(self) -> None:
        """Show a picture and then the widget, which hides the picture once the kernel has answered it.

        In one output, a trusted notebook with no kernel would choose the widget and show only an error.
        """
        self._show_still(update=False)
        bundle, metadata = self._repr_mimebundle_()
        require("IPython.display", "nn.playground").display(bundle, metadata=metadata, raw=True)

    def _show_still(self, update: bool) -> dict[str, str]:
        """Display the *still*, the picture that stands in for the widget, or update the one displayed.

        The page asks for an update whenever it has come to rest, so a saved notebook has that picture.
        """
        name = self._still_name
        style = f"<style>{page_source.asset('still.css')}</style>"
        with self._current():
            page = f'<div class="buthow-still {name}">{style}{picture(self._controller.maps)}</div>'
        bundle = {**exportable(page), "text/plain": "A picture of the playground."}
        require("IPython.display", "nn.playground").display(bundle, raw=True, display_id=name, update=update)
        return bundle

    def __repr__(self) -> str:
        return f"<Playground on {self._controller.run.settings.data}: {self.model!r}, epoch {self.epoch:,}>"
