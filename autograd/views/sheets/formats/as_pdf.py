"""A document as PDF, set by Typst. The template gets it as data, and imports nothing."""

from __future__ import annotations

import json
from functools import cache
from importlib.resources import files
from typing import Any

from autograd.support.extras import require
from autograd.views.sheets.document import Document


def write(document: Document, paper: str) -> bytes:
    blocks = [{"kind": type(block).__name__, **vars(block)} for block in document.blocks]
    data = {**vars(document), "blocks": blocks, "paper": {"letter": "us-letter"}.get(paper, paper)}
    template = (files(__package__) / "sheet.typ").read_bytes()
    typst = require("typst", "A worksheet's PDF")
    return bytes(typst.compile(template, font_paths=_fonts(), sys_inputs={"document": json.dumps(data)}))


@cache
def _fonts() -> Any:
    """Typst's own fonts set the page. The machine's are for letters that those lack, as in a name."""
    return require("typst", "A worksheet's PDF").Fonts()
