"""The process that reviews one student's work, and writes the result to a file as JSON.

    python -m autograd.checks.grader.worker OUT REQUIRE PATH... [--grad NAME] [--backward NAME]

REQUIRE is names with commas between them, and may be empty. Each PATH is a file or folder of that student's.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from autograd.checks.grader.loading import has_engine, load_submission, text_of
from autograd.checks.grader.submissions import code_in, engines_among
from autograd.checks.review.findings import Finding, Review
from autograd.checks.review.reviewer import review
from autograd.checks.review.timed_calls import describe_error, terminal_safe

_MEMORY = 4 * 2**30  # bytes, so that a list which grows for ever does not take the machine with it


class Mistake(TypedDict):
    """A Finding, as JSON."""

    kind: str
    title: str
    short_title: str
    ops: Sequence[str]
    cause: str
    code: str
    expected: str
    actual: str


class Reviewed(TypedDict):
    """What this process writes, for `command` to read."""

    passed: bool
    score: float | None
    note: str
    mistakes: list[Mistake]
    feedback: str


def _as_json(finding: Finding) -> Mistake:
    return Mistake(
        kind=finding.kind,
        title=finding.title,
        short_title=finding.short_title,
        ops=finding.ops,
        cause=finding.cause,
        code=finding.code,
        expected=finding.expected,
        actual=finding.actual,
    )


def result_of(report: Review, notes: list[str]) -> Reviewed:
    """Return the JSON for a review. `notes` are the errors of statements that could not be run."""
    skipped = [f"Could not run {note}" for note in notes[:3]]
    first_skipped = skipped[0].partition("\n")[0] if skipped else ""
    return {
        "passed": bool(report),
        "score": report.score,
        "note": report.note or first_skipped,
        "mistakes": [_as_json(finding) for finding in report.mistakes],
        "feedback": "\n\n".join([str(report), *skipped]),
    }


def not_loaded(error: str, kind: str = "load") -> Review:
    return Review.stopped_by(Finding(kind, "", "no error", error), "The file")


def _review_file(file: Path, others: Sequence[Path], options: argparse.Namespace) -> Reviewed:
    notes: list[str] = []
    sys.argv = [str(file)]
    try:
        module = load_submission(file, others, notes, options.backward)
        report = review(module, options.require, grad=options.grad, backward=options.backward)
    except BaseException as error:
        return result_of(not_loaded(describe_error(error)), notes)
    # The module has no engine. Before saying that none was written, see whether it just did not load.
    if not report and report.mistakes[0].kind == "absent":
        if has_engine(text_of(file)):
            actual = "one in code that is not run, as under %%writefile"
            report = Review.stopped_by(
                report.mistakes[0]._replace(kind="interface", actual=actual), "The file"
            )
        elif notes:
            report = not_loaded(notes.pop(0))
    return result_of(report, notes)


def _review_student(options: argparse.Namespace) -> Reviewed:
    """Review each file that has an engine. If they earn different scores, we cannot say which one counts."""
    files = [file for path in options.paths for file in code_in(path.absolute())]
    if not files:
        finding = Finding("interface", "", "a .py file or a notebook", "none")
        return result_of(Review.stopped_by(finding, "The folder"), [])
    engines = engines_among(files) or [max(files, key=lambda file: file.stat().st_size)]
    others = [file for file in files if file not in engines]
    results = [_review_file(file, others, options) for file in engines]
    scored = {file: result for file, result in zip(engines, results) if result["score"] is not None}
    if len({result["score"] for result in scored.values()}) > 1:
        scores = ", ".join(
            f"{terminal_safe(file.name)} {result['score']:.2f}" for file, result in scored.items()
        )
        note = f"There are several engines, with different scores: {scores}. Review the one that counts."
        return {"passed": False, "score": None, "note": note, "mistakes": [], "feedback": note}
    return next(iter(scored.values()), results[0])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("require")
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--grad")
    parser.add_argument("--backward")
    # A REQUIRE such as "-,/" would be taken for an option, but not with a space before it.
    out, require, *rest = sys.argv[1:]
    options = parser.parse_args([out, f" {require}", *rest])
    with suppress(ImportError, OSError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    sys.dont_write_bytecode = True
    try:
        result = _review_student(options)
    except OSError as error:
        result = result_of(not_loaded(describe_error(error)), [])
    options.out.write_text(json.dumps(result), "ascii")
    os._exit(0)  # A thread that the student started must not keep the process alive.


if __name__ == "__main__":
    main()
