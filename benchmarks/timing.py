"""Timing contenders side by side, and the rows of the report."""

import gc
import statistics
import time


def medians(contenders, rounds=5):
    """Return each contender's median seconds. They take turns, so that a noisy moment hits them all."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            gc.collect()
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def per_call(contenders, seconds=0.05, rounds=7):
    """Return each contender's median seconds a call, warmed up and repeated for about `seconds` a turn."""

    def repeated(run, count):
        def loop():
            for _ in range(count):
                run()

        return loop

    counts = {name: max(1, int(seconds / once)) for name, once in medians(contenders, 3).items()}
    counts = {
        name: max(1, int(seconds * counts[name] / total))
        for name, total in medians({n: repeated(run, counts[n]) for n, run in contenders.items()}, 1).items()
    }
    totals = medians({name: repeated(run, counts[name]) for name, run in contenders.items()}, rounds)
    return {name: total / counts[name] for name, total in totals.items()}


def show(seconds):
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= size or unit == "µs":
            return f"{seconds / size:.3g} {unit}"


def faster(what, ours, peer, theirs, target):
    """A row whose target is a ratio to a peer."""
    ratio = theirs / ours
    return what, f"{ratio:.1f}x ({show(ours)}; {peer} {show(theirs)})", f"≥ {target}x", ratio >= target


def within(what, ours, plain, target):
    """A row whose target is a cost on top of something simpler."""
    ratio = ours / plain
    return what, f"{ratio:.2f}x ({show(ours)} against {show(plain)})", f"≤ {target}x", ratio <= target


def under(what, seconds, target):
    return what, show(seconds), f"< {show(target)}", seconds < target


def mean_ratio(what, ratios, target):
    mean = statistics.geometric_mean(ratios)
    return what, f"{mean:.1f}x", f"≥ {target}x", mean >= target
