"""The playground's frames a second in a real JupyterLab, its time to learn a spiral, and a frame's cost."""

import statistics
import tempfile

import pytest

import nn
from benchmarks.timing import per_call, show, under
from tests import browser

LEARNT = 95  # per cent right, on the training data and on the test data

# A frame counts if the network was painted after new weights arrived: at speed 1, one for each epoch at most.
_FRAMES_A_SECOND = """async (seconds) => {
    const part = (name) => document.querySelector(`[data-is=${name}]`);
    const epoch = () => Number(part("epoch").textContent.replaceAll(",", ""));
    const pen = part("edges").getContext("2d"), first = epoch(), start = performance.now();
    let paints = 0;
    pen.clearRect = (...box) => (paints++, CanvasRenderingContext2D.prototype.clearRect.apply(pen, box));
    await new Promise((done) => setTimeout(done, 1000 * seconds));
    return Math.min(paints, epoch() - first) / (performance.now() - start) * 1000;
}"""

_SECONDS_TO_LEARN = """async (learnt) => {
    const part = (name) => document.querySelector(`[data-is=${name}]`), start = performance.now();
    const right = () => Math.min(...[0, 1].map((k) => parseInt(part(`right-${k}`).textContent)));
    part("play").click();
    while (right() < learnt && performance.now() - start < 60000)
        await new Promise((go) => setTimeout(go, 20));
    part("play").click();
    return (performance.now() - start) / 1000;
}"""


def rows():
    """Yield (what, measured, target, met) for each target."""
    try:
        yield from _browser_rows()
    except pytest.skip.Exception:
        yield "Frames a second, and the spiral", "not measured: no browser", "≥ 30; < 10 s", False
    yield from _kernel_rows()


def _browser_rows():
    with (
        tempfile.TemporaryDirectory() as folder,
        browser.chromium() as chromium,
        browser.jupyterlab(folder) as lab,
        browser.tab(chromium, viewport={"width": 1280, "height": 1000}) as tab,
    ):
        page = tab.page
        lab.open(page, "playground.ipynb", ["import nn\nnn.playground()"])
        lab.command(page, "notebook:run-all-cells")
        page.click("[data-is=play]", timeout=120_000)
        page.wait_for_timeout(2000)
        rate = statistics.median(page.evaluate(_FRAMES_A_SECOND, 2) for _ in range(5))
        yield "Frames a second, default network, JupyterLab with no GPU", f"{rate:.0f}", "≥ 30", rate >= 30

        page.click("[data-is=play]")
        times = []
        for button in ["[aria-label=spirals]", *["[data-is=dice]"] * 4]:
            page.click(button)
            page.wait_for_function("document.querySelector('[data-is=epoch]').textContent === '0'")
            times.append(page.evaluate(_SECONDS_TO_LEARN, LEARNT))
        yield under(f"Spiral, from Play to {LEARNT}% right: slowest of 5 starting weights", max(times), 10)


def _kernel_rows():
    """The default network has 85 parameters, and the larger one 881."""
    cases = {
        "small": (400, [8, 6]),
        "network": (400, [16] * 4),
        "data": (4000, [8, 6]),
        "both": (4000, [16] * 4),
    }
    seconds = per_call({name: _frame(*case) for name, case in cases.items()})
    small = seconds["small"]
    yield under("A frame in the kernel: 85 parameters, 400 rows", small, 1 / 30)
    for name, what in ("network", "881 parameters, 400 rows"), ("data", "85 parameters, 4,000 rows"):
        ratio = seconds[name] / small
        yield f"A frame in the kernel: {what}", f"{show(seconds[name])}, {ratio:.1f}x", "< 15x", ratio < 15
    yield under("A frame in the kernel: 881 parameters, 4,000 rows", seconds["both"], 1 / 30)


def _frame(count, hidden):
    """Return a function that asks for one frame, as the page does."""
    demo = nn.playground(*nn.datasets.spirals(count), hidden=hidden, lr=0.003)
    demo.play()
    return lambda: demo._handle_custom_msg({"do": "tick"}, [])
