"""The Playground tab: the notebook's `Controller`, with its settings in a link such as `spirals&hidden=8,6`.

This runs in a worker of its own, so no program in the Python tab can end the run.
"""

from __future__ import annotations

from base64 import b64encode
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

import nn
from nn.losses import Loss
from nn.widget import features, training_data
from nn.widget.controller import Controller
from nn.widget.settings import Settings, one_of

#: The words that a link has for Python's constants.
_WORDS: dict[str, dict[str, bool | None]] = {"batch_size": {"all": None}, "scale": {"yes": True, "no": False}}

_controller: Controller | None = None


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """Do what the page asks, and return its next message. A request's `text` is the link."""
    global _controller
    reply = {"to": request["from"]}
    if _controller is None or request["do"] == "open":
        settings, refused = read(request["text"])
        reply["refused"] = refused
        # The site has only built-in data, so there is no X, y or task, and the names for them go unused.
        _controller = Controller(None, None, None, settings._asdict(), ("X", "y"))
    try:
        reply |= _controller.do(request)
        message, buffers = _controller.frame()
    except Exception as error:
        return reply | _controller.failed(error)
    if "code" in reply:
        reply["code"] += _last_lines(_controller.run.loss)
    reply["link"] = write(_controller.run.settings)
    reply["buffers"] = [b64encode(buffer).decode() for buffer in buffers]
    return reply | message


def _last_lines(loss: Loss) -> str:
    """Return an ending for the run's code that gives the Python tab a Value to step through."""
    # A regression that is standardised has a loss of its own, which the code has already named.
    name = f"nn.{loss.__name__}" if hasattr(nn, loss.__name__) else "loss"
    return (
        "\n# The trained model's loss on one example, to step through.\n"
        f"E = {name}(model(train_rows[0]), train_labels[0])\n"
    )


def read(link: str) -> tuple[Settings, list[str]]:
    """Return the settings in a link, and a sentence for each part that had to be left out."""
    settings = Settings()
    refused = []
    parts = link.split("&")
    if parts[0]:
        parts[0] = f"data={parts[0]}"
    for part in map(unquote, filter(None, parts)):
        name, _, text = part.partition("=")
        try:
            settings = _checked(settings.changed({name: _value(name, text.strip())}))
        except (TypeError, ValueError) as error:
            refused.append(f"The link's “{part:.60}” was left out: {error}")
    return settings, refused


def write(settings: Settings) -> str:
    """Return the link that names the data, and each other setting that is not the default."""
    parts = [quote(settings.data)]
    for name, value in settings._asdict().items():
        if name != "data" and value != Settings._field_defaults[name]:
            parts.append(f"{name}={quote(_text(name, value), safe=',^*()')}")
    return "&".join(parts)


def _checked(settings: Settings) -> Settings:
    """Check the names of the data and of its features, which `Settings` does not know."""
    name = one_of("data", settings.data, training_data.BUILT_IN)
    source = training_data.built_in(name, settings.noise, settings.data_seed)
    features.chosen(features.offered(source), settings.features)
    return settings._replace(data=name)


def _value(name: str, text: str) -> int | float | str | list[int | float | str] | None:
    """Return what a setting's text in a link stands for."""
    if name in ("hidden", "features"):
        return [_number(item.strip()) for item in text.split(",") if item.strip()]
    words = _WORDS.get(name, {})
    if name == "scale":
        text = one_of(name, text, words)
    return words.get(text, _number(text))


def _number(text: str) -> int | float | str:
    """Return the number that this spells. Other text stays as it is, for `Settings` to take or refuse."""
    for kind in int, float:
        with suppress(ValueError):
            return kind(text)
    return text


def _text(name: str, value: float | str | tuple[int | str, ...] | None) -> str:
    """Return how a link writes a setting's value."""
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    for word, meaning in _WORDS.get(name, {}).items():
        if value is meaning:
            return word
    return str(value).removesuffix(".0")
