"""The tab "Your engine": run a learner's code, and write what `review` makes of it as a page."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from html import escape

from autograd import review
from autograd.checks.grader.loading import definitions_kept
from autograd.checks.review.findings import Finding, Review
from autograd.checks.review.illustrated import as_html, audits_of
from autograd.checks.review.op_forms import OP_NAMES, OPERATORS
from autograd.learners.identifying import folded_name
from autograd.views.text.notation import counted
from glue.messages import Reply, Request
from glue.running import execute, failure, new_module, statements
from glue.sheet import sheet

_OPS_OF_METHODS = {
    **{f"__{word}__": op for op, word in OPERATORS.items()},
    "__pow__": "**",
    "__neg__": "neg",
    "__abs__": "abs",
}


def answer(request: Request) -> Reply:
    module = new_module("your_code")  # So what is under `if __name__ == "__main__"` is left out.
    failures: list[Reply] = []
    reply: Reply = {"faulty": []}
    try:
        for statement in statements(request["text"]):
            try:
                with definitions_kept(statement, module):
                    execute([statement], vars(module))
            except BaseException as error:  # A demo that the engine breaks is when a review is most wanted.
                if isinstance(statement, ast.ClassDef):  # An earlier draft must not be reviewed in its place.
                    raise
                failures.append(failure(error))
        report = review(module)
        reply["page"] = sheet("".join(_report(report, len(failures))))
        reply["faulty"] = _lines_of(report, request["text"])
    except BaseException as error:
        failures.append(failure(error))
    if failures:
        reply["error"] = "\n\n".join(each["error"] for each in failures)
    for each in failures:
        reply["faulty"] += each["faulty"]
    return reply


def _lines_of(report: Review, source: str) -> list[int]:
    """Return the lines of each function or class in which the report places a mistake."""
    places = {place for mistake in report.mistakes if mistake.kind != "missing" for place in mistake.ops}
    # A later definition replaces an earlier one, so a draft that was left above is not lit.
    definitions = {}
    for statement in statements(source):
        members = [statement]
        if isinstance(statement, ast.ClassDef) and statement.name == report.name:
            members = statement.body
        for member in members:
            if isinstance(member, ast.FunctionDef | ast.ClassDef):
                definitions[member.name] = range(member.lineno, (member.end_lineno or member.lineno) + 1)
    faulty = [lines for name, lines in definitions.items() if _is_at(name, places)]
    return sorted(line for lines in faulty for line in lines)


def _is_at(name: str, places: set[str]) -> bool:
    """Say whether a definition of this name is one of the places, such as *, __rsub__, tanh or MLP."""
    if name.startswith("__"):
        return name in places or _OPS_OF_METHODS.get(name) in places
    return name in places or OP_NAMES.get(folded_name(name)) in places


def _report(report: Review, failed: int) -> Iterator[str]:
    """Yield the report's HTML. `failed` is the count of statements that raised."""
    name = escape(report.name)
    checked = escape(" ".join(report.ops + report.models) or "nothing")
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
    picture = as_html(audits_of(finding.code, finding.nodes()))
    if picture:
        yield f"<figure>{picture}</figure>"
