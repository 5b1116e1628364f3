"""The thread that takes the other half of each training step, while a core is free for it.

many_rows.py decides whether a batch is split in two. This file decides only whether a second thread
does one of the halves, which changes the speed and never the result.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from time import perf_counter

from autograd.compiler.machine import UNEMPLOYED
from autograd.compiler.runtime.program import Program

#: A thread is started once this many seconds of work are in sight, and leaves after as long with none.
WORTH_A_THREAD = 0.001
#: The seconds over which it checks that it has a core to itself.
WINDOW = 0.02
#: It takes a core to be shared if it ran for less than this part of a window, twice running.
FAIR_SHARE = 0.7
#: It then stays away for this many seconds.
REST = 25 * WINDOW


def cores() -> int:
    """Return how many threads may work at once. joblib and Dask set OMP_NUM_THREADS for their workers."""
    if not hasattr(time, "thread_time"):  # as in a browser, which has no threads
        return 1
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(available, max(1, int(allowed))) if allowed.isdecimal() else available


def start_thread(work: Callable[[], None]) -> threading.Thread | None:
    """Start a thread, or return None if the system refuses one. The work gets done without it."""
    thread = threading.Thread(target=work, name="buthow helper")
    try:
        thread.start()
    except RuntimeError:
        return None
    return thread


class SecondThread:
    """Serves one program. The results are the same without it: see kernels/handover.py."""

    def __init__(self, program: Program, partner: Program) -> None:
        self._program = program
        self._partner = partner  # The kernels reach it by address, so it must live as long as the thread.
        self._thread: threading.Thread | None = None
        self._rests_until = 0.0
        self._last_call = 0.0
        self._worked = 0.0

    def expect(self, seconds: float) -> None:
        """Note that this much work is about to be posted. Short calls in quick succession add up."""
        now = perf_counter()
        if now - self._last_call >= 2 * WORTH_A_THREAD:
            self._worked = 0.0
        self._worked += seconds
        self._last_call = now
        if self._thread and self._thread.is_alive():
            return
        if self._worked >= WORTH_A_THREAD and now >= self._rests_until and cores() > 1:
            self._thread = start_thread(self._serve)

    def _serve(self) -> None:
        """Take work until none comes, or until the machine turns out to be busy."""
        last_work = perf_counter()
        window_start = last_work
        cpu_at_start = time.thread_time()
        crowded_windows = 0
        while perf_counter() - last_work < WORTH_A_THREAD:
            if self._program.run() == UNEMPLOYED:
                continue
            last_work = perf_counter()
            elapsed = last_work - window_start
            if elapsed > WINDOW:
                # On a busy machine the other side would wait for this thread's turns on a core.
                # One bad window may only be a wait for Python's lock.
                is_crowded = time.thread_time() - cpu_at_start < FAIR_SHARE * elapsed
                crowded_windows = crowded_windows + 1 if is_crowded else 0
                if crowded_windows == 2:
                    self._rests_until = last_work + REST
                    return
                window_start = last_work
                cpu_at_start = time.thread_time()
