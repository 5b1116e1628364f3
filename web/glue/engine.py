"""A learner's own engine, and what `review` makes of it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from autograd import review
from autograd.checks.grader.loading import definitions_kept
from autograd.checks.review.findings import Finding, Review
from autograd.checks.review.illustrated import as_html, audits_of
from autograd.views.text.notation import counted
from glue.running import execute, failure, new_module, statements
from glue.sheet import sheet


def answer(request: Mapping[str, Any]) -> dict[str, Any]:
    module = new_module("your_code")  # So what is under `if __name__ == "__main__"` is left out.
    failures: list[dict[str, Any]] = []
    reply = {}
    try:
        for statement in _without_magics(request["text"]):
            try:
                with definitions_kept(statement, module):
                    execute([statement], vars(module))
            except BaseException as error:  # A demo that the engine breaks is when a review is most wanted.
                if isinstance(statement, ast.ClassDef):  # An earlier draft must not be reviewed in its place.
                    raise
                failures.append(failure(error))
        reply["page"] = sheet("".join(_report(review(module), len(failures))))
    except BaseException as error:
        failures.append(failure(error))
    if failures:
        return reply | failures[0] | {"error": "\n\n".join(each["error"] for each in failures)}
    return reply


def _without_magics(source: str) -> list[ast.stmt]:
    """Parse code from a notebook, less each line such as `%matplotlib inline`. This page has no IPython."""
    lines = source.split("\n")
    while True:
        try:
            return statements("\n".join(lines))
        except SyntaxError as error:
            if not error.lineno or not (error.text or "").startswith(("%", "!")):
                raise
            if lines[error.lineno - 1] == "":
                raise
            lines[error.lineno - 1] = ""


def _report(report: Review, failed: int) -> Iterator[str]:
    name, checked = escape(report.name), escape(" ".join(report.ops + report.models) or "nothing")
    if report:
        yield f'<h1 class="passes">{name} passes.</h1><p>Checked: {checked}</p>'
    elif report.score is None:
        yield f"<h1>{name} cannot be judged.</h1>"
        yield "<p>On this page, call the gradient <code>grad</code> and the pass <code>backward</code>.</p>"
    else:
        yield f"<h1>{name} has {counted(len(report.mistakes), 'mistake')}.</h1>"
        yield f"<p>One can hide another, so run it again after each fix. Checked: {checked}</p>"
    if failed:
        yield f"<p>It was reviewed without {counted(failed, 'statement')} that failed: see under Run.</p>"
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
