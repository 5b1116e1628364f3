"""A document as one LaTeX file for a teacher to edit. Its picture is drawn in TikZ."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from importlib.resources import files
from xml.etree import ElementTree

from autograd.views.names.mathematics import Symbol, typeset
from autograd.views.sheets.document import Block, Document, Figure, Grid, Heading, Line, Paragraph, maths

_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_MATHS = {
    **{letter: "\\" + name for letter, name in _GREEK.items()},
    **{"λ": r"\lambda", "∂": r"\partial", "−": "-", "×": r"\times", "·": r"\cdot", "√": r"\surd", "′": "'"},
    **{"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "<": "<", ">": ">", "|": "|", "ŷ": r"\hat{y}"},
}
_ESCAPES = {
    **{character: rf"\ensuremath{{{command}}}" for character, command in _MATHS.items()},
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # which `\\` would take as its own
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "-": "-{}"},
    **{"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", '"': r"\textquotedbl{}", "’": "'"},
}


def write(document: Document, paper: str) -> bytes:
    name = "" if document.student is None else "Name: " + (_text(document.student) or r"\blank{7cm}")
    parts = [
        rf"\documentclass[11pt,{paper}paper]{{article}}",
        (files(__package__) / "preamble.tex").read_text("utf-8") + r"\begin{document}",
        rf"{{\LARGE\bfseries {_text(document.title)}\par}}",
        rf"\mbox{{}}{name}\hfill {_text(document.note)}\par\medskip\hrule\smallskip",
        *map(_block, document.blocks),
        "\\end{document}\n",
    ]
    return "\n\n".join(parts).encode()


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\sheetpart{{{_text(text)}}}"
        case Paragraph(line):
            return _line(line) + r"\par\nopagebreak"
        case Figure(svg, width, _):
            drawing = "\n".join([r"\begin{tikzpicture}[x=1pt,y=-1pt]", *_tikz(svg), r"\end{tikzpicture}"])
            return rf"\centerline{{\resizebox{{{width:.0f}pt}}{{!}}{{{drawing}}}}}"
        case Grid(cells, columns, blanks):
            ending = r"~\blank{2.2cm}" if blanks else ""
            items = [_line(cell) + ending for cell in cells]
            column = f"{'R' if blanks and columns > 1 else 'L'}{{{0.996 / columns:.3f}}}"
            return _table(column * columns, [items[k : k + columns] for k in range(0, len(items), columns)])
    rows = [
        [_line(name), *("= " * bool(line) + _line(line) for line in middle), rf"=~\textbf{{{_line(result)}}}"]
        for name, *middle, result in block.rows
    ]
    return r"{\small" + _table("R{0.15}L{0.33}L{0.37}L{0.14}", rows) + "}"


def _table(columns: str, rows: Sequence[Sequence[str]]) -> str:
    body = "".join(" & ".join(row) + " \\\\\n" for row in rows)
    return f"\\begin{{longtable}}[l]{{{columns}}}\n{body}\\end{{longtable}}"


def _line(line: Line) -> str:
    tex = ""
    for text, italic, low, high in line:
        scripts = f"_{{{low}}}" * bool(low) + f"^{{{high}}}" * bool(high)
        scripts = scripts.replace("−", "-")
        if italic and (text.isascii() or text in _MATHS):
            tex += rf"\({_MATHS.get(text, text)}{scripts}\)"
        else:
            tex += _text(text) + rf"\({{}}{scripts}\)" * bool(scripts)
    return tex


def _text(text: str) -> str:
    return "".join(
        map(_letter, re.findall("(?s).[\u0300-\u036f\u20d7]?", unicodedata.normalize("NFC", text)))
    )


def _letter(letter: str) -> str:
    """Return one character, with the accent that follows it if there is one."""
    if letter in _ESCAPES or letter.isascii():
        return _ESCAPES.get(letter, letter)
    if max(letter) >= "\u0300" and isinstance(
        sign := typeset(f"${letter}$"), Symbol
    ):  # past the Latin letters
        return rf"\ensuremath{{{sign.latex}}}"
    return "".join(map(_letter, letter)) if letter[1:] else rf"\letter{{{ord(letter):04X}}}{{{letter}}}"


def _tikz(svg: str) -> Iterator[str]:
    """Yield a command for each shape in Graphviz's SVG."""
    for element in ElementTree.fromstring(svg).iter():
        tag = element.tag.rpartition("}")[2]
        get = element.attrib.get
        points = [f"({point})" for point in re.findall(r"[-\d.]+,[-\d.]+", get("d") or get("points") or "")]
        paint = ",".join(
            f"{option}=black!{100 - int(colour[1:3], 16) * 100 // 255}"
            for option, colour in (("draw", get("stroke", "")), ("fill", get("fill", "")))
            if colour.startswith("#")
        )
        if tag == "path":
            curves = (f" .. controls {a} and {b} .. {c}" for a, b, c in zip(*[iter(points[1:])] * 3))
            yield rf"\path[thick,{paint}] {points[0]}{''.join(curves)};"
        elif tag == "polygon":
            yield rf"\path[{paint}] {' -- '.join(points)} -- cycle;"
        elif tag == "ellipse":
            radii = f"{get('rx')}pt and {get('ry')}pt"
            yield rf"\path[thick,{paint}] ({get('cx')},{get('cy')}) ellipse ({radii});"
        elif tag == "text" and (words := (element.text or "").rstrip()):
            size = float(get("font-size", 14)) * 0.87  # Latin Modern is wide.
            anchor = "base" if get("text-anchor") == "middle" else "base west"
            body = r"\blank{3em}" if set(words) == {"_"} else _line(maths(words)).replace(" ", r"\ ")
            font = rf"\fontsize{{{size:.1f}}}{{0}}\selectfont"
            yield rf"\node[anchor={anchor},inner sep=0,font={font}] at ({get('x')},{get('y')}) {{{body}}};"
