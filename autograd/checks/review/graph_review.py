"""`review` of one node: which gradients in the graph behind it are wrong.

`learners/audit.py` works that out, and this is the report of it.
"""

from __future__ import annotations

import textwrap
from typing import NamedTuple

from autograd.checks.review import illustrated
from autograd.learners.nodes import Node
from autograd.views.names.variables import named_mirror
from autograd.views.text.audit_report import AuditReport
from autograd.views.text.notation import TEXT

_LISTED = 8  # wrong gradients


class WrongGradient(NamedTuple):
    """One of the learner's nodes, with the gradient that it should hold and the one that it does."""

    node: Node
    name: str
    expected: float
    actual: float


class GraphReview:
    """The result of `review(node)`. It is true when every gradient in the graph was checked, and is right."""

    def __init__(self, root: Node) -> None:
        audit = AuditReport(named_mirror(root))
        self._audit = audit
        wrong = sorted(audit.wrong, key=lambda node: node is not audit.first)
        #: The wrong gradients. The first is where they start.
        self.mistakes = tuple(WrongGradient(x.original, audit.names[x], audit.true[x], x.held) for x in wrong)
        #: The names of the nodes whose gradient is called neither right nor wrong.
        self.unchecked = tuple(audit.names[x] for x in (audit.unchecked if audit.has_run else audit.order))
        self._wrong = wrong[:_LISTED]
        self._has_edges = len(audit.order) > 1

    def __bool__(self) -> bool:
        return self._audit.is_right and self._has_edges

    def __repr__(self) -> str:
        audit = self._audit
        if not self._has_edges and not audit.unknown:
            return (
                f"Nothing was checked, because {audit.name(audit.root)} records no inputs. "
                "To test the engine, pass its class to review."
            )
        paragraphs = [f"The graph of {audit.name(audit.root)}: {audit.verdict[0].lower()}{audit.verdict[1:]}"]
        paragraphs += [audit.fault, *audit.caveats]
        paragraphs = [textwrap.fill(paragraph, 88) for paragraph in paragraphs if paragraph]
        if len(self.mistakes) > 1:
            rows = [(audit.name(node), *audit.figures(node)) for node in self._wrong]
            more = len(self.mistakes) - len(rows)
            lines = TEXT.columns(("node", " yours ", " true "), *rows)
            if more:
                lines.append(f"  and {more:,} more")
            paragraphs.append("\n".join(lines))
        return "\n\n".join(paragraphs)

    def _parts(self) -> illustrated.Parts:
        return [repr(self), self._audit] if self._audit.has_run and not self else [repr(self)]

    def _repr_html_(self) -> str:
        return illustrated.as_html(self._parts())

    def _ipython_display_(self) -> None:
        illustrated.show(self._parts())
