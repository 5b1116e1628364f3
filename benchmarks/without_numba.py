"""The NumPy runner against the engine, in CPython and in the site's Pyodide, which Node runs."""

import json
import subprocess
import sys

from benchmarks.timing import faster, show
from tests.web.site import IS_BUILT, NOT_BUILT, WEB

CHECKOUT = WEB.parent


def rows():
    """Yield (what, measured, target, met) for each target."""
    yield from _rows_of("CPython", [sys.executable, "-m", "benchmarks.scripts.with_numpy_alone"])
    if not IS_BUILT:
        yield "Pyodide", f"not measured: {NOT_BUILT}", "≥ 20x", False
        return
    node = ["node", "benchmarks/scripts/in_pyodide.mjs", CHECKOUT, "benchmarks/scripts/with_numpy_alone.py"]
    yield from _rows_of("Pyodide", node)


def _rows_of(python, command):
    seconds = json.loads(subprocess.check_output(command, cwd=CHECKOUT))
    for activation, (ours, engine) in seconds["steps"].items():
        yield faster(f"{python}: a step of 2-8-6-1 {activation}, batch 30, Adam", ours, "engine", engine, 20)
    yield f"{python}: its outputs again, on a grid of 50 × 50", show(seconds["grid"]), "", None
