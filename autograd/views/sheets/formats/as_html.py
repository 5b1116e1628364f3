"""A document as HTML that needs no other file and no network.

A saved sheet has boxes to type in, which boxes.js runs. A key, and whatever a notebook shows, has no script.
"""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from importlib.resources.abc import Traversable

from autograd.views.sheets.document import Block, Document, Figure, Grid, Heading, Paragraph
from autograd.views.text.runs import Line

#: The styles and the script that a sheet with boxes needs.
WITH_BOXES = [files(__package__) / name for name in ("sheet.css", "boxes.css", "boxes.js")]

_ENLARGED = 1.15  # A picture may be this much wider here than in the PDF.
_BLANK = '<span class="blank"></span>'
_TYPING = 'maxlength="200" autocomplete="off" autocapitalize="off" spellcheck="false"'
_HAND_IN = '<div class="hand-in"><button>Save my answers</button><span role="status"></span></div>'


def write(document: Document, paper: str) -> bytes:
    if any(isinstance(block, Grid) and block.blanks for block in document.blocks):
        return page(document.title, paper, sheet(document, boxes=True), WITH_BOXES)
    return page(document.title, paper, fragment(document), [])


def page(title: str, paper: str, body: str, assets: Sequence[Traversable]) -> bytes:
    """Return a whole page, with these .css and .js files written into it."""
    styles = "".join(file.read_text("utf-8") for file in assets if file.name.endswith(".css"))
    scripts = "".join(file.read_text("utf-8") for file in assets if file.name.endswith(".js"))
    if scripts:
        body += f"\n<script>{scripts}</script>"
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>@page {{ size: {paper}; margin: 2cm }}\n{styles}</style>\n"
        f"{body}</html>\n"
    ).encode()


def fragment(document: Document) -> str:
    """Return the part that a notebook shows."""
    style = (files(__package__) / "sheet.css").read_text("utf-8")
    return f"<div><style>{style}</style>{sheet(document, boxes=False)}</div>"


def sheet(document: Document, boxes: bool) -> str:
    """Return the document without its styles. Its classes ask MathJax to leave dollar signs alone."""
    if document.student is None:
        name = ""
    elif document.student:
        name = f"Name: {escape(document.student)}"
    else:
        name = f"<label>Name: <input {_TYPING}></label>" if boxes else f"Name: {_BLANK}"
    parts = [
        f'<div class="title">{escape(document.title)}</div>',
        f'<div class="byline"><span>{name}</span><span>{escape(document.note)}</span></div>',
        *(_block(block, boxes) for block in document.blocks),
    ]
    data = ""
    if boxes:
        parts.append(_HAND_IN)
        data = f' data-sheet="{document.id}" data-student="{escape(document.student or "")}"'
    return f'<div class="buthow-sheet tex2jax_ignore mathjax_ignore"{data}>' + "\n".join(parts) + "</div>"


def _grid(grid: Grid, boxes: bool) -> str:
    items = list(map(_line, grid.cells))
    kind = "grid"
    if grid.blanks:
        kind = "grid blanks flush-right" if grid.columns > 1 else "grid blanks"
        items = [_question(item, blank, boxes) for item, blank in zip(items, grid.blanks)]
    cells = "".join(f"<div>{item}</div>" for item in items)
    return f'<div class="{kind}" style="--columns:{grid.columns}">{cells}</div>'


def _question(html: str, blank: str, boxes: bool) -> str:
    if boxes:
        return f'<label><span>{html}</span><input data-blank="{escape(blank)}" {_TYPING}></label>'
    return f"{html}&nbsp;{_BLANK}"


def _block(block: Block, boxes: bool) -> str:
    match block:
        case Heading(text):
            return f'<div class="heading" role="heading" aria-level="2">{escape(text)}</div>'
        case Paragraph(line):
            return f"<p>{_line(line)}</p>"
        case Figure(svg, width, _):
            return f'<div class="figure" style="max-width:{width * _ENLARGED:.0f}pt">{svg}</div>'
        case Grid():
            return _grid(block, boxes)
    rows = ""
    for name, formula, numbers, result in block.rows:
        cells = [_line(name), _equal_to(formula), _equal_to(numbers), f"= <b>{_line(result)}</b>"]
        spans = "".join(f"<span>{cell}</span>" for cell in cells)
        rows += f"<div>{spans}</div>"
    return f'<div class="solution">{rows}</div>'


def _equal_to(line: Line) -> str:
    return f"= {_line(line)}" if line else ""


def _line(line: Line) -> str:
    html = ""
    for text, italic, low, high in line:
        html += f"<i>{escape(text)}</i>" if italic else escape(text)
        scripts = f"<sub>{low}</sub>" if low else ""
        if high:
            scripts += f"<sup>{high}</sup>"
        html += f'<span class="both">{scripts}</span>' if low and high else scripts
    return html
