"""Timing contenders side by side, and the rows of the report."""

import gc
import statistics
import time

#: What ten times the input may cost. Quadratic growth would cost 100. Linear work does pass 10, because a
#: larger job leaves the processor's caches and Python's containers grow in jumps.
LINEAR_TIME, LINEAR_MEMORY = 15, 13

#: The seconds after which three rounds are enough, since long turns even out their own noise.
ENOUGH = 4


def medians(contenders, rounds=5):
    """Return each contender's median seconds. They take turns, so that a noisy moment hits them all."""
    times = {name: [] for name in contenders}
    for done in range(1, rounds + 1):
        for name, run in contenders.items():
            gc.collect()
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
        if done >= 3 and sum(map(sum, times.values())) > ENOUGH:
            break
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


def _at_least(ratio, target):
    return ("", None) if target is None else (f"≥ {target}x", ratio >= target)


def faster(what, ours, peer, theirs, target=None):
    """A row that gives our speed as a multiple of a peer's. With no target it is a plain comparison."""
    ratio = theirs / ours
    return (
        what,
        f"{ratio:.{1 if ratio >= 1 else 2}f}x ({show(ours)}; {peer} {show(theirs)})",
        *_at_least(ratio, target),
    )


def within(what, ours, plain, target):
    """A row whose target is a cost on top of something simpler."""
    ratio = ours / plain
    return what, f"{ratio:.2f}x ({show(ours)} against {show(plain)})", f"≤ {target}x", ratio <= target


def under(what, seconds, target):
    return what, show(seconds), f"< {show(target)}", seconds < target


def mean_ratio(what, ratios, target=None):
    mean = statistics.geometric_mean(ratios)
    return what, f"{mean:.{1 if mean >= 1 else 2}f}x", *_at_least(mean, target)


def linear(what, seconds, peak_bytes=None):
    """A row for growth. Each pair is for one input and for ten times that input."""
    one, ten = seconds
    measured = f"{show(one)} → {show(ten)} ({ten / one:.1f}x)"
    target, met = f"≤ {LINEAR_TIME}x the time", ten <= LINEAR_TIME * one
    if peak_bytes:
        less, more = peak_bytes
        measured += f"; {less / 1e6:.2f} → {more / 1e6:.2f} MB ({more / less:.1f}x)"
        target += f", {LINEAR_MEMORY}x the memory"
        met = met and more <= LINEAR_MEMORY * less
    return what, measured, target, met
