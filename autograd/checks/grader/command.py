"""Review each student's engine, and give each a score and feedback.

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
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from threading import Event
from time import monotonic

from autograd.checks.grader import worker
from autograd.checks.grader.submissions import WANTED, code_in, engines_among, submissions
from autograd.checks.review.reviewer import required_ops
from autograd.classes.downloads import HandIn, has_archive, nothing_to_mark
from autograd.classes.reporting import Report, add_report_arguments, user_path
from autograd.classes.results import ABSENT, Result
from autograd.classes.roster import Roster, no_match

_NOT_REVIEWED = {"passed": False, "mistakes": []}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=user_path, metavar="FILE", help="a .py file, a notebook, a folder or a zip")
    add("--require", action="append", default=[], metavar="NAMES", help="what to have, as tanh,exp,MLP")
    add("--grad", metavar="NAME", help="what the students call the gradient, if that is unusual")
    add("--backward", metavar="NAME", help="what the students call the backward pass, if that is unusual")
    add("--timeout", type=float, default=10, metavar="SECONDS", help="for each (default: 10)")
    add_report_arguments(parser)


def run(options: argparse.Namespace) -> int:
    """Return the exit status: 1 unless every student passes. Bad arguments raise ValueError."""
    require = ",".join(required_ops(",".join(options.require)))
    if not options.timeout > 0:
        raise ValueError(f"--timeout must be above 0, but is {options.timeout:g}.")
    report = Report(options, options.files)
    with tempfile.TemporaryDirectory(prefix="buthow-", ignore_cleanup_errors=True) as scratch:
        results = _review_all(submissions(options.files, Path(scratch)), require, options)
    if report.gradebook:
        results = _in_roster_order(results, report.gradebook.roster)
    report.give(results, "Review of your engine")
    return int(not all(result.details["passed"] for result in results))


def _review_all(hand_ins: list[HandIn], require: str, options: argparse.Namespace) -> list[Result]:
    from tqdm import tqdm

    # Twice as many at once as there are cores, so that a few which hang do not hold up the rest.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(2 * cores)
    stop = Event()
    try:
        jobs = [pool.submit(_review, hand_in, require, options, stop) for hand_in in hand_ins]
        for _ in tqdm(as_completed(jobs), "Reviewing", len(jobs), leave=False, unit="student", disable=None):
            pass
    finally:  # After Ctrl-C, too, no student's process is left running.
        stop.set()
        pool.shutdown(cancel_futures=True)
    return [job.result() for job in jobs]


def _review(hand_in: HandIn, require: str, options: argparse.Namespace, stop: Event) -> Result:
    code = code_in(hand_in.path)
    engines = engines_among(code)
    candidates = engines or code
    file = hand_in.shown_as(candidates[0]) if len(candidates) == 1 else str(hand_in.shown)
    if not code or (not engines and has_archive(hand_in)):
        return Result(hand_in.student, None, nothing_to_mark(hand_in, WANTED), file, details=_NOT_REVIEWED)
    arguments = [require, str(hand_in.path.absolute())]
    if options.grad:
        arguments.append(f"--grad={options.grad}")
    if options.backward:
        arguments.append(f"--backward={options.backward}")
    found = _run_worker(arguments, options.timeout, stop)
    mistakes = found["mistakes"]
    outcome = mistakes[0]["title"] if mistakes else "Passes"
    if len(mistakes) > 1:
        outcome += f" (and {len(mistakes) - 1} more)"
    return Result(
        hand_in.student,
        found["score"],
        found["note"],
        file,
        outcome,
        found["feedback"],
        slips=[(mistake["short_title"], ", ".join(mistake["ops"])) for mistake in mistakes],
        details={"passed": found["passed"], "mistakes": mistakes},
    )


def _in_roster_order(results: list[Result], roster: Roster) -> list[Result]:
    """Return a result for each student in the roster, and then the work that fits none of them alone."""
    by_place: dict[int, list[Result]] = defaultdict(list)
    unmatched = []
    for result, places in zip(results, roster.places_of_all([result.student for result in results])):
        if len(places) == 1:
            by_place[places[0]].append(result)
        else:
            unmatched.append(result._replace(score=None, note=no_match(places), details=_NOT_REVIEWED))
    ordered = []
    for place, student in enumerate(roster.students):
        theirs = by_place[place]
        if len(theirs) == 1:
            ordered.append(theirs[0]._replace(student=student))
        elif theirs:
            note = f"There are several submissions: {', '.join(each.file for each in theirs)}. Keep one."
            ordered.append(Result(student, None, note, details=_NOT_REVIEWED))
        else:
            ordered.append(Result(student, None, ABSENT, details=_NOT_REVIEWED))
    return ordered + unmatched


def _run_worker(arguments: list[str], seconds: float, stop: Event) -> worker.Reviewed:
    """Review one student's work in a new process, which starts in an empty folder."""
    path = [str(Path(__file__).parents[3]), *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    settings = {"PYTHONPATH": os.pathsep.join(path), "MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory(prefix="buthow-", ignore_cleanup_errors=True) as folder:
        out = Path(folder, "review.json")
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", worker.__name__, out, *arguments],
            cwd=folder,
            env={**os.environ, **settings},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        deadline = monotonic() + seconds
        while process.poll() is None and monotonic() < deadline and not stop.is_set():
            stop.wait(0.01)
        status = process.poll()  # None if it is still running
        with suppress(AttributeError, OSError):  # Whatever it started ends with it, where the system can.
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
        with suppress(OSError, ValueError):
            reviewed: worker.Reviewed = json.loads(out.read_bytes())
            return reviewed
    if status is None:
        return worker.result_of(worker.not_loaded(f"no answer after {seconds:g} seconds", "slow"), [])
    return worker.result_of(worker.not_loaded(f"Python stopped, with exit status {status}"), [])
