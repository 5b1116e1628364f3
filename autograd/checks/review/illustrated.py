"""A report as a notebook shows it: its text, with a picture of each graph that goes wrong."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from autograd.checks.review.timed_calls import contained
from autograd.learners.identifying import ROWS, folded_name
from autograd.learners.nodes import Node
from autograd.system.imports import require

if TYPE_CHECKING:  # The views load on first use, since each of the grader's processes would pay for them.
    from autograd.views.draw.drawing import Picture
    from autograd.views.text.audit_report import AuditReport

Parts: TypeAlias = "Iterable[str | AuditReport]"


def audits_of(code: str, nodes: Mapping[str, Node]) -> list[AuditReport]:
    """Return the audit of a program's nodes, whose root is y, or none if they make no graph."""
    from autograd.learners.mirror import Mirror
    from autograd.views.text.audit_report import AuditReport

    used = {ROWS[word] for word in map(folded_name, re.findall(r"\w+|\*\*|[-+*/]", code)) if word in ROWS}
    # Mirroring tries each of their operators, and one of those may be what hangs.
    mirror = contained(lambda: Mirror(nodes["y"], lambda family: nodes, used)).result
    return [AuditReport(mirror, has_run=True)] if mirror else []


def as_html(parts: Parts) -> str:
    return "".join(f"<pre>{html.escape(x)}</pre>" if isinstance(x, str) else x.html for x in _drawn(parts))


def show(parts: Parts) -> None:
    """Display each part by itself, since an export that sanitises keeps text and images but not HTML."""
    display = require("IPython.display", "Displaying a review").display
    for part in _drawn(parts):
        if isinstance(part, str):
            display({"text/plain": part}, raw=True)
        else:
            display(part)


def _drawn(parts: Parts) -> Iterator[str | Picture]:
    for part in parts:
        if isinstance(part, str):
            yield part
            continue
        with suppress(ImportError, RuntimeError, TimeoutError):  # Without Graphviz, the text says it all.
            from autograd.views.draw.drawing import Picture, audited_scene  # slow to load

            picture = Picture(audited_scene(part, quiet=True))
            if picture.svg:
                yield picture
