"""Print each measurement beside its target, if it has one. Run it from the checkout, on a quiet machine."""

import argparse
import gc
import os
import subprocess
import sys
import time
from importlib import import_module

SECTIONS = [
    "training",
    "shapes",
    "options",
    "functions",
    "generated",
    "eager",
    "startup",
    "wide",
    "views",
    "explanations",
    "playground",
    "grading",
]
VERDICTS = {True: "met", False: "**missed**", None: ""}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of: {', '.join(SECTIONS)}")
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if len(sections) > 1:
        # A process each, so that one section's imports and garbage do not slow the next.
        # Settings that hold OpenBLAS to an older processor would hobble the peers.
        environment = {name: text for name, text in os.environ.items() if not name.startswith("OPENBLAS_")}
        runs = [
            subprocess.run([sys.executable, "-m", "benchmarks", name], env=environment) for name in sections
        ]
        sys.exit(max(run.returncode != 0 for run in runs))

    start = time.perf_counter()
    module = import_module(f"benchmarks.{sections[0]}")
    gc.freeze()  # No contender should pay for the collector's scan of the others' imports.
    print(f"\n### {sections[0].capitalize()}\n\n| What | Measured | Target | |\n|---|---|---|---|")
    for what, measured, target, met in module.rows():
        print(f"| {what} | {measured} | {target} | {VERDICTS[met]} |", flush=True)
    print(f"\nThis section took {time.perf_counter() - start:.0f} s.")


main()
