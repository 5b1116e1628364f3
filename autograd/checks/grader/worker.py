"""The process that reviews one submission, and writes the result to a file as JSON."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograd.checks.grader.loading import load
from autograd.checks.grader.submissions import Submission
from autograd.checks.review.findings import Finding, Review
from autograd.checks.review.reviewer import review
from autograd.checks.review.timed_calls import describe

_MEMORY = 4 * 2**30  # bytes, so that a list which grows for ever does not take the machine with it


def result_of(report: Review, notes: list[str]) -> dict[str, Any]:
    fields = "kind", "title", "ops", "cause", "code", "expected", "actual"
    return {
        "passed": bool(report),
        "score": report.score,
        "mistakes": [{field: getattr(mistake, field) for field in fields} for mistake in report.mistakes],
        "feedback": "\n".join([str(report), *(f"\nCould not run {note}" for note in notes[:3])]),
    }


def not_loaded(error: str, kind: str = "load") -> Review:
    return Review("The file", (), (Finding(kind, "", "no error", error),))


def main(out: str, require: str, file: str, *others: str) -> None:
    with suppress(ImportError, OSError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    sys.dont_write_bytecode, sys.argv = True, [file]
    notes: list[str] = []
    try:
        report = review(load(Submission(Path(file), tuple(map(Path, others))), notes), require)
    except BaseException as error:
        report = not_loaded(describe(error))
    Path(out).write_text(json.dumps(result_of(report, notes)), "ascii")
    os._exit(0)  # A thread that the student started must not keep the process alive.


if __name__ == "__main__":
    main(*sys.argv[1:])
