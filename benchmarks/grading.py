"""`buthow review` on a class of 100: right and wrong engines with networks, and four that hang."""

import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle, product
from pathlib import Path

from benchmarks.timing import under
from tests.checks.review.learners import DESIGNS, NAMES, NETWORK, edited, renamed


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


def rows():
    with tempfile.TemporaryDirectory() as folder:
        right, start = hand_in(folder), time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "nn.commands", "review", "--json", folder], capture_output=True
        )
        seconds = time.perf_counter() - start
    assert {result["file"] for result in json.loads(done.stdout) if result["passed"]} == right
    yield under("buthow review of 100 submissions, of which 4 hang", seconds, 30)
