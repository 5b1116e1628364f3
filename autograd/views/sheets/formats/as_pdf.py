"""A document as PDF, set by Typst. The template gets it as data, and imports nothing."""

from __future__ import annotations

from importlib.resources import files

from autograd.views.sheets.document import Document
from autograd.views.text.typesetting import typeset


def write(document: Document, paper: str) -> bytes:
    blocks = [{"kind": type(block).__name__, **vars(block)} for block in document.blocks]
    data = {**vars(document), "blocks": blocks, "paper": {"letter": "us-letter"}.get(paper, paper)}
    return bytes(typeset(files(__package__) / "sheet.typ", data, "A worksheet's PDF"))
