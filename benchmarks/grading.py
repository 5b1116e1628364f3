"""`buthow review` on 100 engines, of which four hang, and `buthow mark` on 300 students' answers."""

import json
import subprocess
import sys
import tempfile
import time
import zipfile
from itertools import cycle, product
from pathlib import Path

from benchmarks.timing import under
from nn.commands.class_record import read_class_record
from tests.checks.review.learners import DESIGNS, NAMES, NETWORK, edited, renamed
from tests.nn.commands.test_mark import answer_file


def hand_in(folder):
    """Write the submissions, and return the names of those that should pass."""
    right = set()
    for number, (design, names) in zip(range(100), cycle(product(DESIGNS, NAMES[:2]))):
        source = DESIGNS[design] + NETWORK * (design != "functions")
        path = Path(folder, f"{number:03}{'.py' if number % 4 else '.ipynb'}")
        if number % 24 == 5:
            source += "\nwhile True: pass"
        elif number % 3 == 0:
            source = edited(source, r"1 - t \* t", "1 - t")
        else:
            right.add(str(path))
        source = renamed(source, names)
        path.write_text(
            source if number % 4 else json.dumps({"cells": [{"cell_type": "code", "source": source}]})
        )
    return right


def buthow(*arguments):
    """Run the command in a new process, and return what it prints and the seconds that it takes."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "nn.commands", *arguments], capture_output=True)
    return done.stdout, time.perf_counter() - start


def reviewing(folder):
    right = hand_in(folder)
    printed, seconds = buthow("review", "--json", folder)
    assert {result["file"] for result in json.loads(printed) if result["passed"]} == right
    return under("buthow review of 100 submissions, of which 4 hang", seconds, 30)


def marking(folder):
    """Time a Canvas download, with all the outputs. Two students in three make a slip."""
    roster = folder / "roster.csv"
    students = [f"Student {number},{1000 + number},\n" for number in range(300)]
    roster.write_text("".join(["Student,ID,Week 3\nPoints Possible,,20\n", *students]))
    sheets = folder / "sheets"
    network = ["2-2-1", "--activation", "tanh", "--lr", "0.1", "--secret", "fixed"]
    buthow("homework", *network, "--students", roster, "--format", "tex", "--out", sheets)
    download = folder / "download.zip"
    with zipfile.ZipFile(download, "w") as archive:
        for number, entry in enumerate(read_class_record(sheets).entries):
            blank, answer = list(entry.answers.items())[number % len(entry.answers)]
            slips = {blank: str(answer + 1)} if number % 3 else {}
            archive.writestr(f"student{number}_{1000 + number}_1_answers.json", answer_file(entry, **slips))
    printed, seconds = buthow(
        "mark", sheets, download, "--json", "--out", folder / "out", "--gradebook", roster
    )
    assert [result["score"] == 1 for result in json.loads(printed)] == [k % 3 == 0 for k in range(300)]
    return under("buthow mark of 300 students' answers", seconds, 10)


def rows():
    for measure in (marking, reviewing):
        with tempfile.TemporaryDirectory() as folder:
            yield measure(Path(folder))
