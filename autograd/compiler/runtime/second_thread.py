"""The thread that takes the other side of each training step, while a core is free for it."""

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


def cores() -> int:
    """Return how many threads may work at once. joblib and Dask set OMP_NUM_THREADS for their workers."""
    if not hasattr(time, "thread_time"):  # as in a browser, which has no threads
        return 1
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(available, max(1, int(allowed))) if allowed.isdecimal() else available


def start_thread(work: Callable[..., None], *args: object) -> threading.Thread | None:
    """Start a helper, or return None if the system refuses one. The work gets done without it."""
    thread = threading.Thread(target=work, args=args, name="buthow helper")
    try:
        thread.start()
    except RuntimeError:
        return None
    return thread


class SecondThread:
    """Serves one program. The results are the same without it: see kernels/handover.py."""

    def __init__(self, program: Program, partner: Program) -> None:
        self._program, self._partner = program, partner  # The thread may outlive any other hold on them.
        self._thread: threading.Thread | None = None
        self._rests_until = self._last_call = self._worked = 0.0

    def expect(self, seconds: float) -> None:
        """Note that this much work is about to be posted. Short calls in quick succession add up."""
        now = perf_counter()
        self._worked = seconds + (self._worked if now - self._last_call < 2 * WORTH_A_THREAD else 0.0)
        self._last_call = now
        if self._thread and self._thread.is_alive():
            return
        if self._worked >= WORTH_A_THREAD and now >= self._rests_until and cores() > 1:
            self._thread = start_thread(self._serve)

    def _serve(self) -> None:
        employed = began = perf_counter()
        ran, crowded = time.thread_time(), 0
        while perf_counter() - employed < WORTH_A_THREAD:
            if self._program.run() == UNEMPLOYED:
                continue
            employed = perf_counter()
            if employed - began > WINDOW:
                # On a busy machine the other side would wait for this thread's turns on a core.
                # One bad window may only be a wait for Python's lock.
                crowded = crowded + 1 if time.thread_time() - ran < 0.7 * (employed - began) else 0
                if crowded == 2:
                    self._rests_until = employed + 25 * WINDOW
                    return
                began, ran = employed, time.thread_time()
