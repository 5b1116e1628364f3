"""The options that `buthow mark` and `buthow review` share, and what both do with their results."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from autograd.classes import results as forms
from autograd.classes.gradebook import Gradebook
from autograd.classes.outputs import Outputs
from autograd.classes.results import Result


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=user_path, metavar="FOLDER", help="where to write grades.csv and pages of feedback")
    add("--gradebook", type=user_path, metavar="CSV", help="a platform's export, to fill in a copy of")
    add("--column", metavar="NAME", help="the gradebook's column to fill in, if it has several")
    add("--json", action="store_true", help="print a list of {student, score, note, file, …}")


def user_path(text: str) -> Path:
    return Path(text).expanduser()


class Report:
    """Checks the options when it is made, so that bad ones are refused before any work is marked."""

    def __init__(self, options: argparse.Namespace, inputs: list[Path]) -> None:
        for path in inputs:
            if not path.exists():
                raise ValueError(f"There is no file or folder {str(path)!r}.")
        if options.column and not options.gradebook:
            raise ValueError("--column names a column of the gradebook, so give --gradebook too.")
        if options.gradebook and not options.out:
            raise ValueError("--gradebook needs --out, the folder in which to write the filled-in copy.")
        self._as_json = options.json
        self._outputs = None
        self.gradebook = None
        if options.gradebook:
            self.gradebook = Gradebook(options.gradebook, options.column)
            self._outputs = Outputs(options.out, [*inputs, options.gradebook])
            self._outputs.check(["grades.csv", "gradebook.csv"])
        elif options.out:
            self._outputs = Outputs(options.out, inputs)
            self._outputs.check(["grades.csv"])

    def give(self, results: list[Result], title: str) -> None:
        """Write the files, if they were asked for, and print the results."""
        if self.gradebook:
            results = self.gradebook.fill_in(results)
        paragraphs = forms.summary(results)
        if self._outputs:
            self._outputs.write(self._files(results, title))
            written = "grades.csv, gradebook.csv" if self.gradebook else "grades.csv"
            paragraphs.append(f"Wrote {written} and the pages of feedback in {self._outputs.folder}.")
        if self._as_json:
            print(json.dumps([result.as_json() for result in results], indent=2))
            print(*paragraphs, sep="\n\n", file=sys.stderr)
        elif self._outputs:
            print(*paragraphs, sep="\n\n")
        else:
            print(forms.score_table(results), *paragraphs, *forms.each_feedback(results), sep="\n\n")

    def _files(self, results: list[Result], title: str) -> dict[str, bytes]:
        files = {"grades.csv": forms.grades_csv(results)}
        if self.gradebook:
            files["gradebook.csv"] = self.gradebook.content()
        for name, result in zip(forms.page_names(results), results):
            files[name] = forms.feedback_page(result, title)
        return files
