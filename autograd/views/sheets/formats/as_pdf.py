"""A document as PDF, set by Typst. The template gets it as data, and imports nothing."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files

from autograd.views.sheets.document import Document
from autograd.views.text.typesetting import compile_typst


def write(document: Document, paper: str) -> bytes:
    return write_all([document], paper)


def write_all(documents: Sequence[Document], paper: str) -> bytes:
    """Return one PDF, in which each document starts a page and numbers its own pages."""
    data = {"documents": list(map(_fields, documents)), "paper": {"letter": "us-letter"}.get(paper, paper)}
    return bytes(compile_typst(files(__package__) / "sheet.typ", data, "A worksheet's PDF"))


def _fields(document: Document) -> dict[str, object]:
    blocks = [{"kind": type(block).__name__, **vars(block)} for block in document.blocks]
    return {**vars(document), "blocks": blocks}
