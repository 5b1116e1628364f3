"""Importing a package that comes with an optional extra."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def require(module: str, feature: str) -> Any:
    """Import a module of the `notebook` extra, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{feature} needs {module.partition('.')[0]}, which comes with buthow's notebook extra. "
            'In the buthow folder, run: pip install ".[notebook]"',
            name=error.name,
        ) from error
