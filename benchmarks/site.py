"""The site in Chromium, served on loopback: how soon it shows, how soon it answers, and its size."""

from statistics import median, quantiles

from benchmarks.timing import show, under
from tests import browser
from tests.web.site import DIST, IS_BUILT, NOT_BUILT, served

_CHANGES = 20

# In the stepper's frame, note when each new picture has been painted. Both frames read the same clock.
_WATCH = """
    window.now = () => performance.timeOrigin + performance.now();
    window.painted = [];
    let seen = null;
    (function look() {
        const picture = document.querySelector("#stage svg");
        if (picture && picture !== seen) setTimeout(() => painted.push(now()));
        seen = picture;
        if (window !== top) requestAnimationFrame(look);
    })();
"""
_WAIT = """async (count) => {
    while (painted.length < count) await new Promise(requestAnimationFrame);
    return painted[count - 1];
}"""
_TYPE = """([name, number]) => {
    const box = document.querySelector(`[aria-label=${name}]`), start = now();
    box.value = number;
    box.dispatchEvent(new Event("input"));
    return start;
}"""


def rows():
    """Yield (what, measured, target, met) for each target."""
    if not IS_BUILT:
        yield "The site", f"not measured: {NOT_BUILT}", "", False
        return
    with served() as (address, asked), browser.chromium() as chromium:
        first, live, changes, *cpu = zip(*(_visit(chromium, address) for _ in range(5)))
    to_show, to_start, to_change = cpu
    changes = [seconds for visit in changes for seconds in visit]
    yield under("The first picture, with an empty cache", median(first), 1)
    yield "The same, in CPU time of all the browser's processes", show(median(to_show)), "", None
    yield under("Live: a number typed at once is answered, from the visit's start", median(live), 5)
    yield "The same, in CPU time of all the browser's processes", show(median(to_start)), "", None
    yield under("A changed number of the 2-2-1 network, until it is painted", median(changes), 0.1)
    yield "The same, at the 90th percentile", show(quantiles(changes, n=10)[-1]), "", None
    yield "The same, in CPU time of all the browser's processes", show(median(to_change)), "", None
    started = {DIST / (path.removeprefix("/dist/") or "index.html") for path in asked}
    for what, files in ("Fetched to start", started), ("The whole site, with NumPy", DIST.iterdir()):
        size = sum(file.stat().st_size for file in files) / 1e6
        yield f"{what}, before any compression by the host", f"{size:.1f} MB", "< 20 MB", size < 20


def _visit(chromium, address):
    """Return the seconds to the first picture, the second and each change, and then their CPU times."""
    session = chromium.new_browser_cdp_session()

    def cpu():
        return sum(process["cpuTime"] for process in session.send("SystemInfo.getProcessInfo")["processInfo"])

    with chromium.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.add_init_script(_WATCH)
        page = context.new_page()
        before = cpu()
        page.goto(address)
        frame = page.query_selector("iframe").content_frame()
        frame.wait_for_selector("#stage")
        start = page.evaluate("performance.timeOrigin")
        first, to_show = frame.evaluate(_WAIT, 1) - start, cpu() - before
        page.evaluate(_TYPE, ["w", "1"])
        live, to_start = frame.evaluate(_WAIT, 2) - start, cpu() - before

        page.select_option("#examples", "The 2-2-1 network")
        frame.evaluate(_WAIT, 3)
        page.wait_for_timeout(1000)
        changes, before = [], cpu()
        for k in range(_CHANGES):
            start = page.evaluate(_TYPE, ["w11", str(k / 10 - 1.05)])
            changes.append((frame.evaluate(_WAIT, 4 + k) - start) / 1000)
        return first / 1000, live / 1000, changes, to_show, to_start, (cpu() - before) / _CHANGES
