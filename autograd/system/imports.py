"""Packages and their imports: optional extras, names that load on first use, and whose code a module is."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

OURS = {"autograd", "nn"}


def package_of(module: object) -> str:
    """Return the package that a module of this name belongs to."""
    package = str(module).partition(".")[0]
    return "collections" if package.startswith("namedtuple_") else package  # It writes their __new__.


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


def lazy_names(package: str, homes: dict[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a package's `__getattr__` and `__dir__`, given each module's names, separated by spaces."""
    home_of = {name: module for module, names in homes.items() for name in names.split()}
    namespace = vars(sys.modules[package])

    def load(name: str) -> Any:
        if name not in home_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{home_of[name]}")
        namespace[name] = module if name == home_of[name] else getattr(module, name)
        return namespace[name]

    return load, lambda: sorted({*namespace, *home_of})
