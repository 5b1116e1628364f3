"""One student's result, and the forms in which a class's results are shown. `reporting` chooses those."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from statistics import mode
from string import Template
from typing import NamedTuple

from autograd.classes.roster import Student, name_words
from autograd.classes.tables import as_csv

ABSENT = "Nothing was handed in."
_SLIPS_SHOWN = 5


class Result(NamedTuple):
    student: Student
    score: float | None = None  # from 0 to 1, or None where a teacher must look
    note: str = ""  # why a teacher should look
    file: str = ""  # where the work is
    outcome: str = ""  # in a few words, for a table
    feedback: str = ""  # for the student
    # Each slip and where it was made. Its words are the same for every student, so that they can be counted.
    slips: Sequence[tuple[str, str]] = ()
    answers: Sequence[tuple[str, str, str]] = ()  # each blank, what was typed in it, and its verdict
    details: Mapping[str, object] = {}  # what else --json gives

    def as_json(self) -> dict[str, object]:
        start = {"student": self.student.name, "score": self.score, "note": self.note, "file": self.file}
        return {**start, **self.details}


def grades_csv(results: list[Result]) -> bytes:
    rows = [["student", "score", "note", "id", "email", "file", "feedback"]]
    for result, page in zip(results, page_names(results)):
        student = result.student
        score = "" if result.score is None else f"{round(result.score, 4):g}"
        id = student.ids[0] if student.ids else ""
        rows.append([student.name, score, result.note, id, student.email, result.file, page])
    # Without the byte order mark, Excel garbles accents.
    return as_csv(rows).encode("utf-8-sig", "replace")


def page_names(results: list[Result]) -> list[str]:
    """Return the name of each student's page, in letters that any file system takes."""
    digits = max(2, len(str(len(results))))
    return [
        "-".join([f"feedback/{number:0{digits}}", *name_words(result.student.name[:48])])[:60] + ".html"
        for number, result in enumerate(results, 1)
    ]


def feedback_page(result: Result, title: str) -> bytes:
    rows = [
        f'<tr data-verdict="{escape(verdict)}"><td>{escape(blank)}<td>{escape(typed)}<td>{escape(verdict)}'
        for blank, typed, verdict in result.answers
    ]
    page = Template(Path(__file__).with_name("feedback.html").read_text("utf-8")).substitute(
        title=escape(title),
        student=escape(result.student.name),
        score="No score yet" if result.score is None else f"{result.score:.0%}",
        note=escape(result.note) if result.score is None else "",
        feedback=escape(result.feedback),
        answers="\n".join(rows),
    )
    return page.encode("utf-8", "replace")


def score_table(results: list[Result]) -> str:
    names = [_one_line(result.student.name, 40) for result in results]
    width = max(map(len, ["Student", *names]))
    lines = [f"{'Student':{width}}  Score  Result"]
    for name, result in zip(names, results):
        score = "" if result.score is None else f"{result.score:.2f}"
        outcome = "Needs a look" if result.score is None else result.outcome
        lines.append(f"{name:{width}}  {score:>5}  {_one_line(outcome)}".rstrip())
    return "\n".join(lines)


def each_feedback(results: list[Result]) -> list[str]:
    return [
        f"==== {_one_line(result.student.name)}\n\n{result.feedback}" for result in results if result.feedback
    ]


def summary(results: list[Result]) -> list[str]:
    """Return paragraphs on how the class did, who needs a look, and the slips that most of them made."""
    scores = [result.score for result in results if result.score is not None]
    paragraphs = [f"Scored: {len(scores)} of {len(results)}."]
    if scores:
        paragraphs[0] += f" Mean: {sum(scores) / len(scores):.2f}. Full marks: {scores.count(1)}."
    notes = [_note_line(result) for result in results if result.note]
    if notes:
        paragraphs.append("\n".join(["Needs a look:", *notes]))
    slips = _commonest_slips([result for result in results if result.score is not None])
    if slips:
        paragraphs.append("\n".join(["Commonest slips, by the number of students:", *slips]))
    return paragraphs


def _commonest_slips(results: list[Result]) -> list[str]:
    # A student counts once for a slip, in however many places they made it.
    students = Counter(slip for result in results for slip in dict(result.slips))
    lines = []
    for slip, count in students.most_common(_SLIPS_SHOWN):
        places = [place for result in results for made, place in result.slips if made == slip and place]
        where = f" Most often in {mode(places)}." if places else ""
        lines.append(_one_line(f"{count:5}  {slip.rstrip('.')}.{where}"))
    return lines


def _note_line(result: Result) -> str:
    where = f" ({result.file})" if result.file else ""
    return _one_line(f"  {result.student.name:.60}{where}: {result.note}", 1000)


def _one_line(text: str, limit: int = 200) -> str:
    """Return a student's text with nothing in it that a terminal would obey."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text[:limit])
