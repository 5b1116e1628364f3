"""Review each student's engine, and print a table of marks with feedback for each.

This runs the students' code with your rights. It is no sandbox.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any

from autograd.checks.grader import worker
from autograd.checks.grader.submissions import Submission, left_out, submissions
from autograd.checks.review.reviewer import required_ops
from autograd.checks.review.timed_calls import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="a .py file, a notebook or a folder"
    )
    parser.add_argument(
        "--require", action="append", default=[], metavar="OPS", help="ops to have, as tanh,exp"
    )
    parser.add_argument("--json", action="store_true", help="print a list of {file, passed, score, mistakes}")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each (default: 10)")


def run(options: argparse.Namespace) -> int:
    """Return the exit status: 1 if any submission fails. Bad arguments raise ValueError."""
    from tqdm import tqdm

    require, found = ",".join(required_ops(",".join(options.require))), submissions(options.files)
    if not options.timeout > 0:
        raise ValueError(f"--timeout must be above 0, but is {options.timeout:g}.")

    # Twice as many at once as there are cores, so that a few which hang do not hold up the rest.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool, stop = ThreadPoolExecutor(2 * cores), Event()
    try:
        jobs = [pool.submit(_grade, submission, require, options.timeout, stop) for submission in found]
        for _ in tqdm(as_completed(jobs), "Reviewing", len(jobs), leave=False, unit="file", disable=None):
            pass
    finally:  # After Ctrl-C, too, no student's process is left running.
        stop.set()
        pool.shutdown(cancel_futures=True)

    results = [{"file": str(submission.file), **job.result()} for submission, job in zip(found, jobs)]
    if options.json:
        print(
            json.dumps([{k: v for k, v in result.items() if k != "feedback"} for result in results], indent=2)
        )
    else:
        print(_report(results))
    if others := left_out(options.files):
        names = ", ".join(printable(str(path)) for path in others)
        print(f"\nNot reviewed, for want of a .py file or notebook: {names}", file=sys.stderr)
    return int(not all(result["passed"] for result in results))


def _grade(submission: Submission, require: str, seconds: float, stop: Event) -> dict[str, Any]:
    """Review one submission in a new process, which starts in an empty folder."""
    path = [str(Path(__file__).parents[3]), *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    settings = {"PYTHONPATH": os.pathsep.join(path), "MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory(prefix="buthow-", ignore_cleanup_errors=True) as folder:
        out = Path(folder, "review.json")
        files = [file.absolute() for file in (submission.file, *submission.others)]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", worker.__name__, out, require, *files],
            cwd=folder,
            env={**os.environ, **settings},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        deadline = monotonic() + seconds
        while (status := process.poll()) is None and monotonic() < deadline and not stop.wait(0.01):
            pass
        with suppress(AttributeError, OSError):  # Whatever it started ends with it, where the system can.
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
        with suppress(OSError, ValueError):
            return dict(json.loads(out.read_bytes()))
    if status is None:
        return worker.result_of(worker.not_loaded(f"no answer after {seconds:g} seconds", "slow"), [])
    return worker.result_of(worker.not_loaded(f"Python stopped, with exit status {status}"), [])


def _report(results: list[dict[str, Any]]) -> str:
    """Return the table, and then each student's feedback."""
    names = [printable(result["file"], limit=None) for result in results]
    width = max(map(len, ["File", *names]))
    lines = [f"{'File':{width}}  Score  Result"]
    for name, result in zip(names, results):
        first, *rest = [mistake["title"] for mistake in result["mistakes"]] or ["Passes"]
        score = "" if result["score"] is None else f"{result['score']:.2f}"
        lines.append(f"{name:{width}}  {score:>5}  {first}" + f" (and {len(rest)} more)" * bool(rest))
    lines.append(f"\n{sum(result['passed'] for result in results)} of {len(results)} passed.")
    lines += [f"\n\n==== {name}\n\n{result['feedback']}" for name, result in zip(names, results)]
    return "\n".join(lines)
