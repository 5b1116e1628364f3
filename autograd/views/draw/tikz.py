"""A picture as TikZ, for `Picture.save` and for worksheets: a command for each shape of Graphviz's SVG."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from autograd.views.draw.scene import COLOURS
from autograd.views.names.mathematics import Symbol
from autograd.views.text.runs import maths, prose_runs
from autograd.views.text.runs_as_tex import LETTER_OR_CODE, tex_line

_PAGE_WIDTH = 455  # TeX's points, or 16 cm
_PAGE_HEIGHT = 520  # which leaves room for a caption
_LARGEST = 0.75  # This takes a picture's 13 pt to about the 10 pt of a page's text.
_COLOUR_NAMES = {colour: name for name, colour in COLOURS.items()}
_DASHES = {"5,2": "dashed", "1,5": "dotted"}


def tex_file(svg: str, names: Iterable[str]) -> str:
    r"""Return a file to \input: the picture at a size that fits a page, and never wider than the line."""
    width, height = _size(ElementTree.fromstring(svg))
    drawing = tikz(svg, width * min(_LARGEST, _PAGE_WIDTH / width, _PAGE_HEIGHT / height), names)
    lines = [
        r"% To \input in a document that has \usepackage{amsmath,amssymb,tikz}.",
        *([LETTER_OR_CODE] if r"\letterorcode" in drawing else []),
        r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        drawing + "}%",
    ]
    return "\n".join(lines) + "\n"


def tikz(svg: str, width: float, names: Iterable[str] = (), type_scale: float = 1) -> str:
    """Return a tikzpicture that is `width` points wide. Any of `names` that is mathematics is set as such.

    `type_scale` multiplies the size of the text alone, for a font that is wider than Graphviz assumed.
    """
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    writer = _Writer(width / _size(root)[0], type_scale, names)
    commands = list(writer.commands(root[0]))
    return "\n".join(
        [
            r"\begin{tikzpicture}[x=1pt,y=-1pt,inner sep=0,font=\fontsize{10}{12}\selectfont]",
            *(rf"\definecolor{{{name}}}{{HTML}}{{{code}}}" for name, code in writer.colours.items()),
            *commands,
            r"\end{tikzpicture}",
        ]
    )


def _size(svg: Element) -> tuple[float, float]:
    width, height = map(float, svg.attrib["viewBox"].split()[2:])
    return width, height


class _Writer:
    """Writes SVG's elements as TikZ. It scales each length itself, since TeX's stop at 16,384 points."""

    def __init__(self, scale: float, type_scale: float, names: Iterable[str]) -> None:
        self.scale = scale
        self.type_scale = type_scale
        self.colours: dict[str, str] = {}  # each name that is used, with its hexadecimal code
        self.latex = {str(name): name.latex for name in names if isinstance(name, Symbol)}

    def commands(self, graph: Element) -> Iterator[str]:
        """Yield the commands in order. The graph holds its background, its caption and a group per mark."""
        for child in graph:
            if child.tag == "polygon":
                yield rf"\useasboundingbox {self.outline(child)};"
            elif child.tag == "text":
                yield from self.text(child, is_prose=True)
            else:
                for element in child:
                    if element.tag == "text":
                        yield from self.text(element)
                    elif element.tag != "title":
                        yield rf"\path[{self.pen(element)}] {self.outline(element)};"

    def length(self, length: str) -> str:
        return f"{float(length) * self.scale:.2f}"

    def point(self, x: str, y: str) -> str:
        return f"({self.length(x)},{self.length(y)})"

    def colour(self, colour: str) -> str:
        code = colour.removeprefix("#").upper()
        name = _COLOUR_NAMES.get(colour, f"colour{code}")
        self.colours[name] = code
        return name

    def pen(self, shape: Element) -> str:
        options = [f"line width={self.length(shape.get('stroke-width', '1'))}pt"]
        for option, attribute in ("draw", "stroke"), ("fill", "fill"):
            if shape.get(attribute, "").startswith("#"):
                options.append(f"{option}={self.colour(shape.attrib[attribute])}")
        if "stroke-dasharray" in shape.attrib:
            options.append(_DASHES[shape.attrib["stroke-dasharray"]])
        return ",".join(options)

    def outline(self, shape: Element) -> str:
        at = shape.attrib
        if shape.tag == "ellipse":
            radii = f"{self.length(at['rx'])}pt and {self.length(at['ry'])}pt"
            return f"{self.point(at['cx'], at['cy'])} ellipse ({radii})"
        pairs = re.findall(r"([-\d.]+),([-\d.]+)", at.get("d") or at["points"])
        points = [self.point(x, y) for x, y in pairs]
        if shape.tag == "path":
            curves = zip(points[1::3], points[2::3], points[3::3])
            return points[0] + "".join(f" .. controls {a} and {b} .. {end}" for a, b, end in curves)
        return " -- ".join(points) + (" -- cycle" if shape.tag == "polygon" else "")

    def text(self, text: Element, is_prose: bool = False) -> Iterator[str]:
        words = text.get("data-words", text.text or "").rstrip()
        if not words:
            return
        size = float(text.attrib["font-size"]) * self.scale * self.type_scale
        options = [
            "anchor=base" if text.get("text-anchor") == "middle" else "anchor=base west",
            f"scale={size / 10:.3f}",  # LaTeX's own fonts come in only a few sizes.
            f"text={self.colour(text.get('fill', '#000000'))}",
        ]
        if "paint-order" in text.attrib:  # It stands on a link, which must not strike it through.
            options.append("fill=white")
        body = self.words(words, is_prose)
        yield rf"\node[{','.join(options)}] at {self.point(text.attrib['x'], text.attrib['y'])} {{{body}}};"

    def words(self, words: str, is_prose: bool) -> str:
        """Return a line of text as LaTeX. In prose, a lone letter such as "a" is a word, and is upright."""
        if set(words) == {"_"} and len(words) > 3:  # a blank on a worksheet
            return r"\rule[-0.25em]{3em}{0.4pt}"
        names = [name for name in self.latex if name in words and not (is_prose and name.isalpha())]
        any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        # A name counts only as a whole: after a space, ( or −, and before a space, ) or punctuation.
        pieces = re.split(rf"(?<![^\s(−])({any_name})(?![^\s),.])", words) if names else [words]
        tex = ""
        for piece in pieces:
            if piece in names:
                tex += rf"\({self.latex[piece]}\)"
                continue
            runs = prose_runs(piece.replace("'s", "’s")) if is_prose else maths(piece)
            tex += tex_line(runs).replace(" ", r"\ ")
        return tex
