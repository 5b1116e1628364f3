"""Running Graphviz, and tidying the SVG that it returns.

It runs in a child process, because a layout can take for ever and ignores Ctrl-C while it does.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from xml.etree import ElementTree

from autograd.system.processes import search_path
from autograd.views.draw.scene import COLOURS, kind_in
from autograd.views.names.mathematics import RAISED_BRACKETS

TIME_LIMIT = 30  # seconds

#: Where no process can start, as in a browser, set this to a function that does what `render` does.
renderer: Callable[[str, str], bytes] | None = None

# A rim of paper round an edge's label, so that the edge does not strike it through.
_HALO = {"stroke": COLOURS["paper"], "stroke-width": "5", "stroke-linejoin": "round", "paint-order": "stroke"}

_NOT_INSTALLED = 77  # the child's exit status
# The child's program where there is no `dot`. pygraphviz comes with a Graphviz of its own.
_BUNDLED = f"""
import sys
try:
    import pygraphviz
except ImportError as error:
    print(error, file=sys.stderr)
    sys.exit({_NOT_INSTALLED})
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""


def render(source: str, format: str) -> bytes:
    """Return DOT as svg, png or pdf: from the system's `dot` if there is one, or else from pygraphviz's."""
    if renderer:
        return renderer(source, format)
    dot = shutil.which("dot")
    # With -S, no start-up script runs that could print into the picture.
    command = [dot, f"-T{format}"] if dot else [sys.executable, "-P", "-S", "-c", _BUNDLED, format]
    environment = {**os.environ, "PYTHONPATH": search_path()}
    try:
        done = subprocess.run(
            command, input=source.encode(), capture_output=True, timeout=TIME_LIMIT, env=environment
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(
            f"Graphviz found no layout in {TIME_LIMIT} s. Try a lower max_nodes or a coarser level."
        ) from None
    except OSError as error:
        raise RuntimeError(
            f"Pictures need Graphviz, which cannot be started here ({error}). A .dot file can still be saved."
        ) from None
    reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if done.returncode == _NOT_INSTALLED:
        raise RuntimeError(
            f"Pictures need Graphviz ({reason}). Install it with `sudo apt install graphviz` or "
            "`brew install graphviz`, or on Windows from graphviz.org, and have its `dot` on the PATH."
        )
    if done.returncode or not done.stdout:
        raise RuntimeError(f"Graphviz failed: {reason or f'{command[0]} gave no picture'}")
    return done.stdout


def finish_svg(svg: bytes, tips: Mapping[str, str], recolour: Mapping[str, str]) -> str:
    """Return Graphviz's SVG with our tooltips, and with no ids to clash with another picture's.

    Each shape and link has its id in the scene as `data-mark`, and each number has its kind as `data-kind`.
    """
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for label in root.iterfind(".//g[@class='edge']/text"):
        label.attrib.update(_HALO)
    for element in root.iter():
        for paint in ("fill", "stroke"):
            if element.get(paint) in recolour:
                element.set(paint, recolour[element.attrib[paint]])
        fonts = element.attrib.pop("font-family", "")
        if kind_in(fonts):
            element.set("data-kind", kind_in(fonts))
        if fonts:
            element.text = (element.text or "").replace("\xa0", " ")
            element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    for group in root.iter("g"):
        key = group.attrib.pop("id", "")
        for title in group.findall("title"):
            title.text = tips.get(key)
            if not title.text:
                group.remove(title)
        if key in tips:
            group.set("data-mark", key)
        # Graphviz centres text by its own idea of the width. In a circle, let the viewer do it.
        circle = group.find("ellipse")
        if circle is not None:
            for line in group.iter("text"):
                line.attrib.update({"x": circle.attrib["cx"], "text-anchor": "middle"})
    for text in list(root.iter("text")):
        _raise_brackets(text)
    root.set("xmlns", "http://www.w3.org/2000/svg")
    root.set("font-family", "Helvetica, Arial, 'Liberation Sans', sans-serif")
    return ElementTree.tostring(root, encoding="unicode")


def _raise_brackets(text: ElementTree.Element) -> None:
    """Set the [1] of z^[1] as a superscript. `data-words` keeps the text for those who set it themselves."""
    words = text.text or ""
    first, *pieces = re.split(f"({RAISED_BRACKETS})", words)
    if not pieces:
        return
    text.set("data-words", words)
    text.text = first
    size = float(text.attrib["font-size"])
    for raised, after in zip(pieces[::2], pieces[1::2]):
        up = {"dy": f"{-0.4 * size:.1f}", "font-size": f"{0.7 * size:.1f}"}
        ElementTree.SubElement(text, "tspan", up).text = raised.removeprefix("^")
        ElementTree.SubElement(text, "tspan", dy=f"{0.4 * size:.1f}").text = after
