"""What the playground does with each request from its page. It needs no notebook.

A host, such as `notebook_widget` or the site's tab, passes each request to `do`, and sends back the result
with a `frame`.
"""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from autograd import Stepper, Value
from autograd.graphs import bulk
from autograd.support.floats import is_number, whole_number
from nn.widget import features, notices, page_messages, training_data
from nn.widget.experiment import Experiment
from nn.widget.heat_maps import Maps, telling_axes
from nn.widget.page_messages import Json, Message
from nn.widget.settings import MID_RUN, Settings, one_of
from nn.widget.show_python import python_for_run

if TYPE_CHECKING:
    from nn.data.forms import Inputs, Labels

#: A frame trains for about this many seconds at most, whatever the speed, but for at least one epoch.
FRAME_BUDGET = 0.015
#: While the loss has stalled, it spends about this long on the trials in `capacity` too.
TRIALS_BUDGET = 0.008
#: A browser's clock may be this coarse, so that a quick epoch seems to take no time.
CLOCK_TICK = 0.001
MAX_WEIGHT = 1e6


class Controller:
    """The current run, its maps and its notices. The arguments are those of `nn.playground`."""

    def __init__(
        self,
        X: Inputs | str | None,
        y: Labels | None,
        task: str | None,
        changes: Mapping[str, Any],
        spelling: tuple[str, str],
    ) -> None:
        self._own: training_data.Source | None = None
        if isinstance(X, str) and y is None:
            changes = {"data": X, **changes}
        elif X is not None or y is not None:
            self._own = training_data.own(X, y, task, spelling)
            small = {"test": 0} if len(self._own.rows) < training_data.FEWEST_TO_SPLIT else {}
            changes = {"data": training_data.OWN, **small, **changes}
        if task is not None and self._own is None:
            raise TypeError('task is for your own data. For regression, choose the data "plane" or "hills".')
        self.playing = False
        self.epoch_seconds = FRAME_BUDGET
        self.run: Experiment
        self.watch: notices.Watch
        # Each opening of the page's box for editing weights has an id, so that Escape undoes only that one.
        self._editor: Json = None
        self._overwritten: dict[Value, float] = {}  # the weights that it changed, with their earlier numbers
        self._start(*self._settle(Settings(), changes))

    def do(self, request: dict[str, Any]) -> Message:
        """Do what the page asks, and return whatever it needs besides the next frame."""
        match request:
            case {"do": "open"}:
                self._new_scene = True
            case {"do": "tick"} if self.playing:
                affordable = max(1, int(FRAME_BUDGET / self.epoch_seconds))
                self.train(min(self.run.settings.speed, affordable), TRIALS_BUDGET)
            case {"do": "step"}:
                self.playing = False
                self.train(1, TRIALS_BUDGET)
            case {"do": "play", "on": on}:
                self.playing = bool(on)
            case {"do": "set", "changes": changes}:
                self.set(changes)
            case {"do": "reset", "changes": changes}:
                self.reset(changes)
            case {"do": "edit", "index": index, "number": number}:
                self._edit(index, number, request.get("editor"))
            case {"do": "cancel", "editor": editor} if editor == self._editor:
                bulk.write(list(self._overwritten), list(self._overwritten.values()))
            case {"do": "undo"} if self.watch.before_edit:
                self.run.go_back(self.watch.before_edit)
                self.watch = notices.Watch(self.run)
            case {"do": "dismiss"}:
                self.watch.notice = None
            case {"do": "axes", "axes": axes}:
                self.maps = Maps(self.run, tuple(axes))
                self._new_scene = True
            case {"do": "code"}:
                self.playing = False
                return {"code": python_for_run(self.current())}
            case {"do": "stepper", "row": row}:
                self.playing = False
                return {"stepper": Stepper(self.loss(row)).html, "row": row}
        return {}

    def frame(self) -> tuple[Message, list[bytes]]:
        """Return the message and the arrays from which the page draws the run as it is now."""
        self.current()
        readouts, buffers = page_messages.frame(self.maps, self.maps.measure())
        notice = self.watch.shown()
        message: Message = {
            "frame": readouts,
            "playing": self.playing,
            "notice": notice._asdict() if notice else None,
        }
        if self._new_scene:
            self._new_scene = False
            message["scene"] = page_messages.scene(self.maps, self._own)
            buffers.append(page_messages.shades(self.maps.features))
        return message, buffers

    def failed(self, error: BaseException) -> Message:
        """Stop playing, and return the message for a request that raised this. Ctrl-C needs no notice."""
        self.playing = False
        notice = notices.Notice("That could not be done.", str(error))._asdict()
        return {"playing": False, "notice": notice if isinstance(error, Exception) else None}

    def current(self) -> Experiment:
        """Return the run, having taken up what was done to its model from outside."""
        before = self.run.take_up_edits()
        if before:
            earlier = self.watch.before_edit
            if earlier and earlier.epoch == before.epoch:
                before = earlier  # Edits with no training between them are undone together.
            self.watch = notices.Watch(self.run, before)
        if self.maps.parameters is not self.run.parameters:  # A cell put new Values in the model.
            self.maps = Maps(self.run, self.maps.axes)
        return self.run

    def loss(self, row: int) -> Value:
        """Return the graph of the loss on one row of the data."""
        return self.run.example_loss(whole_number("row", row, 0, len(self.run.inputs) - 1))

    def reset(self, changes: Mapping[str, Any]) -> None:
        """Start again, with these changes to the settings."""
        self._start(*self._settle(self.run.settings, changes), self.maps.axes)

    def _settle(self, old: Settings, changes: Mapping[str, Any]) -> tuple[training_data.Source, Settings]:
        """Return the data and the settings after these changes. Other columns bring their own features."""
        new = old.changed(changes)
        choices = [training_data.OWN, *training_data.BUILT_IN] if self._own else training_data.BUILT_IN
        name = one_of("data", new.data, choices)
        own = self._own if name == training_data.OWN else None
        source = own or training_data.built_in(name, new.noise, new.data_seed)
        was_own = old.data == training_data.OWN
        is_own = name == training_data.OWN
        if is_own != was_own:
            columns = [feature.name for feature in features.offered(source)[: source.rows.shape[1]]]
            new = old.changed({"features": columns, "scale": source.needs_scaling, **changes})
        return source, new._replace(data=name)

    def set(self, changes: Mapping[str, Any]) -> None:
        """Change settings. Some can change in the middle of a run, and the others start it again."""
        old = self.run.settings
        source, new = self._settle(old, changes)
        if all(name in MID_RUN for name, was, now in zip(old._fields, old, new) if was != now):
            self.current().adjust(new)
            self._new_scene = True
            if new._replace(speed=old.speed) != old:  # The speed makes no difference to the training.
                self.watch = self.watch.after_new_settings()
        else:
            self._start(source, new, self.maps.axes if new.data == old.data else None)

    def _start(
        self, source: training_data.Source, settings: Settings, axes: tuple[int, ...] | None = None
    ) -> None:
        run = Experiment(source, settings)
        self.maps = Maps(run, axes or telling_axes(run))
        self.run = run
        self.watch = notices.Watch(run)
        self._new_scene = True

    def train(self, epochs: int, trial_seconds: float = math.inf) -> notices.Notice | None:
        """Run some epochs, and return the notice if they diverge."""
        self.current()
        begun = time.perf_counter()
        try:
            self.watch.train(epochs)
        except FloatingPointError:
            self.playing = False
            return self.watch.notice
        seconds = max(time.perf_counter() - begun, CLOCK_TICK)
        self.epoch_seconds = seconds / max(epochs, 1)
        self.watch.try_other_networks(trial_seconds)
        return None

    def _edit(self, index: int, number: float, editor: Json) -> None:
        if not is_number(number) or not abs(number) <= MAX_WEIGHT:
            raise ValueError(f"A weight must be a number from −{MAX_WEIGHT:,.0f} to {MAX_WEIGHT:,.0f}.")
        parameters = self.run.optimizer.parameters
        weight = parameters[whole_number("The weight's position", index, 0, len(parameters) - 1)]
        if editor != self._editor:
            self._editor = editor
            self._overwritten = {}
        self._overwritten.setdefault(weight, weight.data)
        weight.data = float(number)
