"""The widget. The page asks for a few frames at a time and the kernel answers, so no thread is needed."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import anywidget

from autograd import Stepper, Value
from autograd.graphs import bulk
from autograd.support.floats import is_number, whole_number
from autograd.system.imports import require
from autograd.views.step.page.builder import exportable, palette
from nn.data.tables import Floats, read_table
from nn.layers import MLP
from nn.train.trainer import DivergenceError
from nn.widget import features, notices, page_messages, training_data
from nn.widget.experiment import Experiment
from nn.widget.fallback_picture import picture
from nn.widget.heat_maps import Maps, telling_axes
from nn.widget.settings import MID_RUN, Settings, one_of
from nn.widget.show_python import script

#: A frame trains for about this many seconds at most, whatever the speed, but for at least one epoch.
FRAME_BUDGET = 0.015
#: The least seconds between frames.
FRAME_GAP = 0.02
MAX_WEIGHT = 1e6

_SCRIPTS = ["paint.js", "network.js", "output.js", "controls.js", "main.js"]


def _asset(name: str) -> str:
    return files(__package__).joinpath("page", name).read_text(encoding="utf-8")


class Playground(anywidget.AnyWidget):  # type: ignore[misc]
    """What `nn.playground` returns. Whatever the page can do, a cell can do too."""

    _esm = "\n".join([f"const MARKUP = {json.dumps(_asset('page.html'))};", *map(_asset, _SCRIPTS)])
    _css = palette() + _asset("page.css")

    def __init__(
        self, X: Any, y: Any, task: str | None, changes: Mapping[str, Any], spelling: tuple[str, str]
    ) -> None:
        self._own: training_data.Source | None = None
        if isinstance(X, str) and y is None:
            changes = {"data": X, **changes}
        elif X is not None or y is not None:
            self._own = training_data.own(X, y, task, spelling)
            small = {"test": 0} if len(self._own.rows) < 20 else {}
            changes = {"data": training_data.OWN, **small, **changes}
        if task is not None and self._own is None:
            raise TypeError('task is for your own data. For regression, choose the data "plane" or "hills".')
        # JupyterLab may deliver the page's requests on another of the kernel's threads than a cell's.
        self._lock = threading.RLock()
        self._playing, self._epoch_seconds = False, FRAME_BUDGET
        self._editor: tuple[Any, dict[Value, float]] = None, {}  # the last one used, and what it overwrote
        self._watched = False  # No frame is made until a page has asked for one.
        self._start(*self._settle(Settings(), changes))
        super().__init__()
        self.on_msg(self._answer)

    @property
    def model(self) -> MLP:
        """The live network. A reset, or a change of data or of shape, makes a new one."""
        return self._run.model

    @property
    def settings(self) -> dict[str, Any]:
        """What the controls hold."""
        return self._run.settings._asdict()

    @property
    def epoch(self) -> int:
        """The number of epochs since the last reset."""
        return self._run.epoch

    @property
    def losses(self) -> tuple[float, float | None]:
        """The mean loss on the training data and on the test data."""
        with self._current() as run:
            return run.losses

    @property
    def accuracy(self) -> tuple[float | None, float | None]:
        """The share of the training data and of the test data that is classified rightly."""
        with self._current():
            return self._maps.look().accuracy

    @property
    def data(self) -> tuple[Any, Any, Any, Any]:
        """`X_train, X_test, y_train, y_test`, with one column of X for each of the model's inputs."""
        run = self._run
        (X_train, y_train), (X_test, y_test) = run.part(run.train_rows), run.part(run.test_rows)
        return X_train, X_test, y_train, y_test

    @property
    def code(self) -> str:
        """The Python that repeats this run, and arrives at the same weights."""
        with self._current() as run:
            return script(run)

    def inputs(self, X: Any) -> Floats:
        """Return the chosen features of these rows, which is what the model takes."""
        source = self._run.source
        rows = read_table(X, source.columns).numbers
        if rows.shape[1] != source.rows.shape[1]:
            raise ValueError(f"The data has {source.rows.shape[1]} column(s), but X has {rows.shape[1]}.")
        return features.tabulate(self._run.features, rows)

    def loss(self, row: int) -> Value:
        """Return the loss on one row of the data, for `draw`, `explain` or `Stepper`."""
        with self._lock:
            return self._run.example_loss(whole_number("row", row, 0, len(self._run.inputs) - 1))

    def set(self, **changes: Any) -> None:
        """Change settings, as the controls do."""
        with self._showing():
            self._set(changes)

    def train(self, epochs: int = 1) -> None:
        """Run some epochs now. If they diverge it raises, with the explanation."""
        with self._showing(), self._current():
            if notice := self._train(whole_number("epochs", epochs, 0)):
                raise DivergenceError(f"{notice.title} {notice.text}")

    def reset(self) -> None:
        """Go back to the starting weights."""
        with self._showing():
            self._start(self._run.source, self._run.settings, self._maps.axes)

    def play(self) -> None:
        """Train for as long as the page is open."""
        with self._showing():
            self._playing = True

    def pause(self) -> None:
        """Stop playing, so that the weights hold still."""
        with self._showing():
            self._playing = False

    def _settle(self, old: Settings, changes: Mapping[str, Any]) -> tuple[training_data.Source, Settings]:
        """Return the data and the settings after these changes. Other columns bring their own features."""
        new = old.changed(changes)
        name = one_of("data", new.data, [*[training_data.OWN] * bool(self._own), *training_data.BUILT_IN])
        own = self._own if name == training_data.OWN else None
        source = own or training_data.built_in(name, new.noise, new.data_seed)
        if (name == training_data.OWN) != (old.data == training_data.OWN):
            columns = [feature.name for feature in features.offered(source)[: source.rows.shape[1]]]
            new = old.changed({"features": columns, "scale": source.needs_scaling, **changes})
        return source, new._replace(data=name)

    def _set(self, changes: Mapping[str, Any]) -> None:
        old = self._run.settings
        source, new = self._settle(old, changes)
        if all(name in MID_RUN for name, was, now in zip(old._fields, old, new) if was != now):
            with self._current() as run:
                run.adjust(new)
            self._watch, self._new_scene = notices.Watch(run), True
        else:
            self._start(source, new, self._maps.axes if new.data == old.data else None)

    def _start(
        self, source: training_data.Source, settings: Settings, axes: tuple[int, ...] | None = None
    ) -> None:
        run = Experiment(source, settings)
        self._run, self._maps = run, Maps(run, axes or telling_axes(run))
        self._watch, self._new_scene = notices.Watch(run), True

    def _train(self, epochs: int) -> notices.Notice | None:
        """Run some epochs, and return the notice if they diverge."""
        begun = time.perf_counter()
        try:
            self._watch.train(epochs)
        except FloatingPointError:
            self._playing = False
            return self._watch.notice
        self._epoch_seconds = (time.perf_counter() - begun) / max(epochs, 1)
        return None

    def _edit(self, index: int, number: Any, editor: Any) -> None:
        if not is_number(number) or not abs(number) <= MAX_WEIGHT:
            raise ValueError(f"A weight must be a number from −{MAX_WEIGHT:,.0f} to {MAX_WEIGHT:,.0f}.")
        parameters = self._run.optimizer.parameters
        weight = parameters[whole_number("The weight's position", index, 0, len(parameters) - 1)]
        if editor != self._editor[0]:
            self._editor = editor, {}
        self._editor[1].setdefault(weight, weight.data)
        weight.data = float(number)

    @contextmanager
    def _current(self) -> Iterator[Experiment]:
        """Hold the run, having taken up what other cells did to its model."""
        with self._lock:
            before, earlier = self._run.moment(), self._watch.before_edit
            if self._run.take_up_edits():  # Edits with no training between them are undone together.
                together = earlier and earlier.epoch == before.epoch
                self._watch = notices.Watch(self._run, earlier if together else before)
            if self._maps.parameters is not self._run.parameters:
                self._maps = Maps(self._run, self._maps.axes)
            yield self._run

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
        reply = {"to": request.get("from")}
        self._watched = True
        try:
            self._stream(request.get("seconds", 0))
            with self._lock:
                if request["do"] == "still":
                    self._show_still(update=True)
                    self.send(reply)
                else:
                    self._send_frame(reply | self._do(request))
        except (Exception, KeyboardInterrupt) as error:
            self._playing = False
            notice = notices.Notice("That could not be done.", str(error))._asdict()
            self.send(reply | {"playing": False, "notice": notice if isinstance(error, Exception) else None})

    def _stream(self, seconds: float) -> None:
        """Play for a moment before answering.

        JupyterLab redraws its toolbar, status bar and icon for each request, which costs more than a frame.
        """
        end = time.perf_counter() + seconds
        while self._playing and (begun := time.perf_counter()) + max(FRAME_GAP, self._epoch_seconds) < end:
            with self._lock:
                self._send_frame(self._do({"do": "tick"}))
            time.sleep(max(0, begun + FRAME_GAP - time.perf_counter()))

    def _do(self, request: dict[str, Any]) -> dict[str, Any]:
        match request:
            case {"do": "open"}:
                self._new_scene = True
                return {"still": f"still-{self.model_id}"}
            case {"do": "tick"} if self._playing:
                with self._current() as run:
                    self._train(max(1, min(run.settings.speed, int(FRAME_BUDGET / self._epoch_seconds))))
            case {"do": "step"}:
                with self._current():
                    self._playing = False
                    self._train(1)
            case {"do": "play", "on": on}:
                self._playing = bool(on)
            case {"do": "set", "changes": changes}:
                self._set(changes)
            case {"do": "reset", "changes": changes}:
                self._start(*self._settle(self._run.settings, changes), self._maps.axes)
            case {"do": "edit", "index": index, "number": number}:
                self._edit(index, number, request.get("editor"))
            case {"do": "cancel", "editor": editor} if editor == self._editor[0]:
                bulk.write(list(self._editor[1]), list(self._editor[1].values()))
            case {"do": "undo"} if before := self._watch.before_edit:
                bulk.write(self._run.parameters, before.numbers)
                self._run.take_up_edits()
                self._watch = notices.Watch(self._run)
            case {"do": "dismiss"}:
                self._watch.notice = None
            case {"do": "axes", "axes": axes}:
                self._maps, self._new_scene = Maps(self._run, tuple(axes)), True
            case {"do": "code"}:
                self._playing = False
                return {"code": self.code}
            case {"do": "stepper", "row": row}:
                self._playing = False
                return {"stepper": Stepper(self.loss(row)).html, "row": row}
        return {}

    def _send_frame(self, reply: dict[str, Any]) -> None:
        with self._current():
            readouts, buffers = page_messages.frame(self._maps, self._maps.look())
            notice = self._watch.notice
        reply |= {"frame": readouts, "playing": self._playing, "notice": notice and notice._asdict()}
        if self._new_scene:
            reply["scene"], self._new_scene = page_messages.scene(self._maps, self._own), False
            buffers.append(page_messages.shades(self._maps.features))
        self.send(reply, buffers)

    def _ipython_display_(self) -> None:
        """Show a picture and then the widget, which hides the picture once the kernel has answered it.

        In one output, a trusted notebook with no kernel would choose the widget and show only an error.
        """
        self._show_still(update=False)
        bundle, metadata = self._repr_mimebundle_()
        require("IPython.display", "nn.playground").display(bundle, metadata=metadata, raw=True)

    def _show_still(self, update: bool) -> None:
        """The page asks for an update whenever it has come to rest, so a saved notebook has that picture."""
        name, style = f"still-{self.model_id}", f"<style>{_asset('still.css')}</style>"
        with self._current():
            page = f'<div class="buthow-still {name}">{style}{picture(self._maps)}</div>'
        bundle = {**exportable(page), "text/plain": "A picture of the playground."}
        require("IPython.display", "nn.playground").display(bundle, raw=True, display_id=name, update=update)

    def __repr__(self) -> str:
        return f"<Playground on {self._run.settings.data}: {self.model!r}, epoch {self.epoch:,}>"
