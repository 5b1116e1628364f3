"""A document as HTML that needs no script, no other file and no network."""

from __future__ import annotations

from html import escape
from importlib.resources import files

from autograd.views.sheets.document import Block, Document, Figure, Grid, Heading, Line, Paragraph

_BLANK = '<span class="blank"></span>'


def write(document: Document, paper: str) -> bytes:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(document.title)}</title><style>@page {{ size: {paper}; margin: 2cm }}</style>\n"
        f"{fragment(document)}</html>\n"
    ).encode()


def fragment(document: Document) -> str:
    """Return the part that a notebook shows. Its classes ask MathJax to leave dollar signs alone."""
    style = (files(__package__) / "sheet.css").read_text("utf-8")
    name = "" if document.student is None else f"Name: {escape(document.student) or _BLANK}"
    return (
        f'<div class="buthow-sheet tex2jax_ignore mathjax_ignore"><style>{style}</style>\n'
        f'<div class="title">{escape(document.title)}</div>\n'
        f'<div class="byline"><span>{name}</span><span>{escape(document.note)}</span></div>\n'
        + "\n".join(map(_block, document.blocks))
        + "</div>"
    )


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f'<div class="heading" role="heading" aria-level="2">{escape(text)}</div>'
        case Paragraph(line):
            return f"<p>{_line(line)}</p>"
        case Figure(svg, width, _):
            return f'<div class="figure" style="max-width:{width * 1.15:.0f}pt">{svg}</div>'
        case Grid(cells, columns, blanks):
            items = "".join(f"<div>{_line(cell)}{('&nbsp;' + _BLANK) * blanks}</div>" for cell in cells)
            kind = "grid" + " blanks" * blanks + " ranged" * (blanks and columns > 1)
            return f'<div class="{kind}" style="--columns:{columns}">{items}</div>'
    rows = (
        f"<span>{_line(name)}</span>"
        + "".join(f"<span>{'= ' * bool(line)}{_line(line)}</span>" for line in middle)
        + f"<span>= <b>{_line(result)}</b></span>"
        for name, *middle, result in block.rows
    )
    return f'<div class="solution">{"".join(f"<div>{row}</div>" for row in rows)}</div>'


def _line(line: Line) -> str:
    html = ""
    for text, italic, low, high in line:
        html += f"<i>{escape(text)}</i>" if italic else escape(text)
        scripts = f"<sub>{low}</sub>" * bool(low) + f"<sup>{high}</sup>" * bool(high)
        html += f'<span class="both">{scripts}</span>' if low and high else scripts
    return html
