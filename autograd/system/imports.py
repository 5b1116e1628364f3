"""Packages and their imports: optional extras, names that load on first use, and whose code a module is."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

OURS = {"autograd", "nn"}
#: The bit of a class's `__flags__` that marks it as immutable, which only a class written in C is.
WRITTEN_IN_C = 1 << 8


def package_of(module: object) -> str:
    """Return the package that a module of this name belongs to."""
    package = str(module).partition(".")[0]
    if package.startswith("namedtuple_"):  # `collections` makes up such a module for a named tuple's code.
        return "collections"
    return package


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


def lazy_names(package: str, exports: dict[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a package's `__getattr__` and `__dir__`, given each module's names, separated by spaces."""
    module_of = {name: module for module, names in exports.items() for name in names.split()}
    namespace = vars(sys.modules[package])

    def load_name(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{module_of[name]}")
        namespace[name] = module if name == module_of[name] else getattr(module, name)
        return namespace[name]

    return load_name, lambda: sorted({*namespace, *module_of})
