"""A picture before layout: its shapes and links, how they look, and which nodes each one stands for."""

from __future__ import annotations

import html
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import graphviz

from autograd.engine import Value
from autograd.views.draw.batches import Batch
from autograd.views.text.notation import printable

#: Each colour has one meaning. The stepper's page and the playground have them by these names.
COLOURS = {
    "paper": "#ffffff",
    "ink": "#1c2433",
    "muted": "#5d6778",
    "line": "#a3adbd",
    "rule": "#e1e5ec",
    "value": "#0b5cad",
    "grad": "#c2410c",
    "local": "#6d3fc7",
    "card": "#f7f8fb",
    "leaf": "#e9f2fd",
    "root": "#fff3e4",
    "path": "#efe8ff",
    "plus": "#79abe0",
    "minus": "#efab78",
    "wrong": "#c4123f",
}
#: The same, for a dark theme.
DARK = {
    "paper": "#14181f",
    "ink": "#e9edf4",
    "muted": "#9ba6b7",
    "line": "#626d80",
    "rule": "#2c3441",
    "value": "#7dbcff",
    "grad": "#ffa566",
    "local": "#c6adff",
    "card": "#1d232d",
    "leaf": "#1a2b42",
    "root": "#3a2917",
    "path": "#2e2450",
    "plus": "#4677ab",
    "minus": "#9c6538",
    "wrong": "#ff7d9b",
}
_FONT = "Helvetica,Arial,Liberation Sans"  # All three have the same widths.
_KIND_FONT = ",kind-"

#: What a number is: a node's value, its gradient, a local derivative, or the correction of a wrong gradient.
#: Each kind has the colour of the same name. In the SVG, it is the `data-kind` of the number's `<text>`.
Kind = Literal["value", "grad", "local", "wrong"]


def text(words: str, colour: str = "ink", size: float = 13, bold: bool = False) -> str:
    """Return words for a Graphviz table. Whatever they hold, they stay text."""
    return f'<font color="{COLOURS[colour]}" point-size="{size}">{_escaped(words, bold)}</font>'


def number_text(words: str, kind: Kind, size: float = 13, bold: bool = False) -> str:
    """Return a number for a Graphviz table, as `text` does, marked with its kind."""
    # Graphviz gives a piece of text no id or class, but it copies its list of fonts into the SVG.
    # So the kind travels as a last font, which is never needed, and `kind_in` reads it back.
    return f'<font face="{_FONT}{_KIND_FONT}{kind}">{text(words, kind, size, bold)}</font>'


def kind_in(fonts: str) -> str:
    """Return the kind that `number_text` put in a list of fonts, or "" for other text."""
    return fonts.partition(_KIND_FONT)[2]


def _escaped(words: str, bold: bool) -> str:
    words = printable(words, 120)
    # Fonts disagree most about the width of CJK, so leave it room.
    words += " " * (sum(unicodedata.east_asian_width(letter) == "W" for letter in words) // 2)
    # Older versions of Graphviz, such as Debian 12's, fail on a cell that holds only "]".
    escaped = html.escape(graphviz.escape(words)).replace("]", "&#93;") or " "
    return f"<b>{escaped}</b>" if bold else escaped


def cell(content: str, **attributes: object) -> str:
    """Return one cell of a table."""
    return "<td" + "".join(f' {name}="{value}"' for name, value in attributes.items()) + f">{content}</td>"


def table(rows: Iterable[str], padding: int = 2) -> str:
    """Return a borderless table. Each row is a run of cells."""
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellspacing="0" cellpadding="{padding}">{body}</table>'


def box(fill: str, dashed: bool = False, **attributes: str) -> dict[str, str]:
    """Return the attributes of a rounded box."""
    style = "rounded,filled,dashed" if dashed else "rounded,filled"
    return {"shape": "box", "style": style, "fillcolor": COLOURS[fill], **attributes}


class Graphic(NamedTuple):
    """A shape, or a link with its two `ends`. Each end is a shape's id and, after a colon, a port."""

    label: str
    tip: str
    attributes: dict[str, str]
    ends: tuple[str, str] | None = None


@dataclass
class Scene:
    """What to draw. Ids are generated, and never come from a label."""

    level: str
    attributes: dict[str, str]
    graphics: dict[str, Graphic] = field(default_factory=dict)
    #: The shape that shows each node, or that it is folded into.
    shape_of: dict[Value, str] = field(default_factory=dict)
    #: The link for a node's edge, given the node and the position of the operand.
    link_of: dict[tuple[Value, int], str] = field(default_factory=dict)
    #: For a shape that prints numbers: whose value, and whose gradient.
    readouts: dict[str, tuple[Value, Value]] = field(default_factory=dict)
    #: For a weight that is drawn as a link: the link into each shape that uses it.
    weight_links: dict[Value, dict[str, str]] = field(default_factory=dict)
    #: For a shape that repeats another, to keep a link short: that other.
    originals: dict[str, str] = field(default_factory=dict)
    #: The batch of which one example is drawn, and the shape that stands for the others.
    batch: Batch | None = None
    other_examples: str = ""
    legend: list[tuple[str, str]] = field(default_factory=list)  # words and their colour
    notes: list[str] = field(default_factory=list)  # what is hidden
    names: Iterable[str] = ()  # of the nodes, of which some are mathematics

    def shape(self, label: str, tip: str = "", **attributes: str) -> str:
        """Add a shape and return its id."""
        key = f"n{len(self.graphics)}"
        self.graphics[key] = Graphic(label, tip, attributes)
        return key

    def link(self, tail: str, head: str, label: str = "", tip: str = "", **attributes: str) -> str:
        """Add a link and return its id."""
        key = f"e{len(self.graphics)}"
        self.graphics[key] = Graphic(label, tip, attributes, (tail, head))
        return key

    def joins(self, link: str) -> tuple[str, str]:
        """Return the two shapes that a link joins."""
        tail, head = (end.partition(":")[0] for end in self.graphics[link].ends or ())
        return self.originals.get(tail, tail), head

    def highlight(self, start: Value, name: str, on_paths: Iterable[Value]) -> None:
        """Light the shapes of the nodes on the paths from `start`, and all that they lead to."""
        lit = {self.shape_of[node] for node in (start, *on_paths)}
        links = {key: self.joins(key) for key, graphic in self.graphics.items() if graphic.ends}
        own = set(self.weight_links.get(start, {}).values())
        while True:  # Follow the links until nothing new is lit.
            count = len(lit)
            for key, (tail, head) in links.items():
                if tail in lit or key in own:
                    lit |= {key, head}
            if len(lit) == count:
                break
        lit.update(key for key, original in self.originals.items() if original in lit)
        for key in lit:
            graphic = self.graphics[key]
            graphic.attributes.update(color=COLOURS["local"], penwidth="2.6")
            if not graphic.ends:
                graphic.attributes["fillcolor"] = COLOURS["path"]
        self.legend.append((f"━ paths from {printable(name, 32)}", "local"))

    def tips(self) -> Mapping[str, str]:
        """Return the tooltip of each shape and link."""
        return {key: graphic.tip for key, graphic in self.graphics.items()}

    def source(self, caption: bool = True) -> str:
        """Return the scene as DOT."""
        common = {"fontname": _FONT, "color": COLOURS["line"], "penwidth": "1.2"}
        graph = graphviz.Digraph(
            graph_attr={"fontname": _FONT, "bgcolor": COLOURS["paper"], "pad": "0.25", **self.attributes},
            node_attr={**common, "shape": "plain", "margin": "0", "width": "0", "height": "0"},
            edge_attr={**common, "arrowsize": "0.7"},
        )
        if caption:
            key = "".join(cell(text(f"  {words}  ", colour)) for words, colour in self.legend)
            rows = [cell("", height=10), *([cell(table([key]))] if key else [])]
            rows += [cell(text(line, "muted")) for note in self.notes for line in textwrap.wrap(note, 110)]
            graph.attr(label=f"<{table(rows, padding=1)}>")
        for key, graphic in self.graphics.items():
            label = f"<{graphic.label}>" if graphic.label else None
            if graphic.ends:
                graph.edge(*graphic.ends, label, id=key, **graphic.attributes)
            else:
                graph.node(key, label, id=key, **graphic.attributes)
        return str(graph.source)
