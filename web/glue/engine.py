"""A learner's own engine, and what `review` makes of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from autograd import review
from autograd.checks.review.findings import Finding, Review
from autograd.checks.review.illustrated import as_html, audits_of
from autograd.views.text.notation import counted
from glue.running import failure, new_module, run
from glue.sheet import sheet


def answer(request: Mapping[str, Any]) -> dict[str, Any]:
    module = new_module(
        "your_code"
    )  # It is imported, so what is under `if __name__ == "__main__"` is left out.
    try:
        run(request["text"], vars(module))
        return {"page": sheet("".join(_report(review(module))))}
    except BaseException as error:
        return failure(error)


def _report(report: Review) -> Iterator[str]:
    name, checked = escape(report.name), escape(" ".join(report.ops + report.models) or "nothing")
    if report:
        yield f'<h1 class="passes">{name} passes.</h1><p>Checked: {checked}</p>'
    else:
        yield f"<h1>{name} has {counted(len(report.mistakes), 'mistake')}.</h1>"
        yield f"<p>One can hide another, so run it again after each fix. Checked: {checked}</p>"
    for number, mistake in enumerate(report.mistakes, 1):
        yield from _finding(f"{number}.", mistake)
    for weakness in report.advice:
        yield from _finding("Advice:", weakness)


def _finding(lead: str, finding: Finding) -> Iterator[str]:
    yield f"<h2>{lead} {escape(finding.title)}</h2><p>{escape(finding.cause)}</p>"
    if finding.code:
        yield f"<pre>{escape(finding.code)}</pre>"
    yield f"<dl><dt>expected<dd>{escape(finding.expected)}<dt>got<dd>{escape(finding.actual)}</dl>"
    if picture := as_html(audits_of(finding.code, finding.nodes())):
        yield f"<figure>{picture}</figure>"
