"""A document as one LaTeX file for a teacher to edit. Its picture is drawn in TikZ."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files

from autograd.views.draw.tikz import tikz
from autograd.views.sheets.document import Block, Document, Figure, Grid, Heading, Paragraph
from autograd.views.text.runs_as_tex import LETTER_OR_CODE, tex_line, tex_text

_TYPE_SCALE = 0.87  # The picture's type is sized for a narrower font than Latin Modern.


def write(document: Document, paper: str) -> bytes:
    name = "" if document.student is None else "Name: " + (tex_text(document.student) or r"\blank{7cm}")
    parts = [
        rf"\documentclass[11pt,{paper}paper]{{article}}",
        (files(__package__) / "preamble.tex").read_text("utf-8") + LETTER_OR_CODE,
        r"\begin{document}",
        rf"{{\LARGE\bfseries {tex_text(document.title)}\par}}",
        rf"\mbox{{}}{name}\hfill {tex_text(document.note)}\par\medskip\hrule\smallskip",
        *map(_block, document.blocks),
        "\\end{document}\n",
    ]
    return "\n\n".join(parts).encode()


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\sheetpart{{{tex_text(text)}}}"
        case Paragraph(line):
            return tex_line(line) + r"\par\nopagebreak"
        case Figure(svg, width, _):
            return f"\\centerline{{%\n{tikz(svg, width, type_scale=_TYPE_SCALE)}}}"
        case Grid(cells, columns, blanks):
            ending = r"~\blank{2.2cm}" if blanks else ""
            items = [tex_line(cell) + ending for cell in cells]
            # preamble.tex defines the columns L and R, which take a share of the page's width.
            alignment = "R" if blanks and columns > 1 else "L"
            column = f"{alignment}{{{0.996 / columns:.3f}}}"  # Rounded up, the shares still fit.
            return _table(column * columns, [items[k : k + columns] for k in range(0, len(items), columns)])
    rows = []
    for name, *working, result in block.rows:
        middle = [f"= {tex_line(line)}" if line else "" for line in working]
        rows.append([tex_line(name), *middle, rf"=~\textbf{{{tex_line(result)}}}"])
    return r"{\small" + _table("R{0.15}L{0.33}L{0.37}L{0.14}", rows) + "}"


def _table(columns: str, rows: Sequence[Sequence[str]]) -> str:
    body = "".join(" & ".join(row) + " \\\\\n" for row in rows)
    return f"\\begin{{longtable}}[l]{{{columns}}}\n{body}\\end{{longtable}}"
