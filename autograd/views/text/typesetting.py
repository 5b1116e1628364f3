"""Setting pages with Typst, which needs no LaTeX and no browser. Each caller brings its template."""

from __future__ import annotations

import json
from functools import cache
from importlib.resources.abc import Traversable
from types import ModuleType
from typing import Any

from autograd.system.imports import require


def compile_typst(template: Traversable, document: object, feature: str, **options: object) -> Any:
    """Return a PDF, or what `typst.compile` makes with these options.

    The template gets the document as JSON, so a user's text is shown and never evaluated.
    `feature` is what the error names if Typst is not installed.
    """
    typst = require("typst", feature)
    inputs = {"document": json.dumps(document)}
    return typst.compile(template.read_bytes(), font_paths=_fonts(typst), sys_inputs=inputs, **options)


@cache
def _fonts(typst: ModuleType) -> Any:
    """Return Typst's own fonts and the machine's, which have the letters that those lack."""
    return typst.Fonts()
