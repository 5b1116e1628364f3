"""The README and the manual as data: their fenced blocks, links and headings."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]

_FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


class Block(NamedTuple):
    language: str
    text: str
    line: int  # how many lines of the page come before the text


def blocks(markdown):
    return [Block(m[1], m[2], markdown.count("\n", 0, m.start(2))) for m in _FENCE.finditer(markdown)]


def links(markdown):
    """Return the target of each link and image that has no scheme."""
    prose = re.sub(r"`[^`]*`", "code", _FENCE.sub("", markdown))
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", prose) if not re.match(r"\w+:", target)]


def anchors(markdown):
    """Return the names that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", _FENCE.sub("", markdown), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
