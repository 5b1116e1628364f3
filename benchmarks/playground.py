"""The playground in JupyterLab and on the site: its rates, its time to learn a spiral, and its cost."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import websocket  # It comes with JupyterLab.

import nn
from benchmarks.timing import linear, per_call, show, under
from tests import browser
from tests.web.site import IS_BUILT, NOT_BUILT, served

LEARNT = 95  # per cent right, on the training data and on the test data

_HELPERS = """
    const root = () => document.querySelector("#playground")?.shadowRoot ?? document;
    const find = (selector) => root().querySelector(selector);
    const part = (name) => find(`[data-is=${name}]`);
    const epoch = () => parseInt(part("epoch")?.textContent.replaceAll(",", ""));
    const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
    const until = async (met) => { while (!met()) await sleep(20); };
"""

# A frame counts if the network was painted after new weights arrived: at speed 1, one for each epoch at most.
_FRAMES_A_SECOND = """
    const pen = part("edges").getContext("2d"), first = epoch(), start = performance.now();
    let paints = 0;
    pen.clearRect = (...box) => (paints++, CanvasRenderingContext2D.prototype.clearRect.apply(pen, box));
    await sleep(2000);
    return Math.min(paints, epoch() - first) / (performance.now() - start) * 1000;
"""

_EPOCHS_A_SECOND = """
    const first = epoch(), start = performance.now();
    await sleep(2000);
    return (epoch() - first) / (performance.now() - start) * 1000;
"""

_HIGHEST_SPEED = """
    const menu = find("[name=speed]");
    menu.selectedIndex = menu.length - 1;
    menu.dispatchEvent(new Event("change"));
"""

_SECONDS_TO_LEARN = """
    find("%s").click();
    await until(() => epoch() === 0);
    const right = () => Math.min(...[0, 1].map((k) => parseInt(part(`right-${k}`).textContent)));
    const start = performance.now();
    part("play").click();
    await until(() => right() >= %d || performance.now() - start > 60000);
    part("play").click();
    return (performance.now() - start) / 1000;
"""


def rows():
    """Yield (what, measured, target, met) for each target."""
    if program := next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    ):
        yield from _notebook_rows(program)
        yield from _site_rows(program)
    else:
        yield "Frames a second, and the spiral", "not measured: no Chromium on PATH", "≥ 30; < 10 s", False
    yield from _kernel_rows()


class _Page:
    """Enough of Playwright's page to open a notebook.

    Playwright copies every WebSocket message out of the browser, which costs more than painting the frame.
    """

    def __init__(self, address):
        self._socket = websocket.create_connection(address, timeout=120, suppress_origin=True)
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)

    def _call(self, method, session=(), **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params, **dict(session)}))
        while "id" not in (reply := json.loads(self._socket.recv())):
            pass
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(reply)
        return reply["result"]

    def goto(self, url):
        self._call("Page.navigate", self._session, url=url)

    def run(self, body):
        script = f"(async () => {{ {_HELPERS} {body} }})()"
        reply = self._call("Runtime.evaluate", self._session, expression=script, awaitPromise=True)
        return reply["result"].get("value")

    def wait_for_function(self, condition, timeout):
        deadline = time.monotonic() + timeout / 1000
        while not self.run(f"return Boolean({condition})"):
            if time.monotonic() > deadline:
                raise TimeoutError(condition)
            time.sleep(0.2)


@contextmanager
def _chromium(program, profile):
    options = ["--headless", "--no-sandbox", "--window-size=1280,1100", "--remote-debugging-port=0"]
    options += [f"--user-data-dir={profile}", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with subprocess.Popen([program, *browser.FLAGS, *options], stderr=subprocess.DEVNULL) as process:
        try:
            note = profile / "DevToolsActivePort"
            while process.poll() is None and not (note.exists() and note.read_text()):
                time.sleep(0.1)
            yield _Page("ws://127.0.0.1:" + "".join(note.read_text().split()))
        finally:
            process.terminate()


def _notebook_rows(program):
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        browser.jupyterlab(folder) as lab,
        _chromium(program, Path(folder, ".chromium")) as page,
    ):
        lab.open(page, "playground.ipynb", ["import nn\nnn.playground()"])
        page.run("await jupyterapp.commands.execute('notebook:run-all-cells')")
        page.run("await until(() => epoch() === 0)")
        yield _rate(page, "JupyterLab with no GPU: frames a second, default network", _FRAMES_A_SECOND, 30)
        yield _spiral(page, "JupyterLab")


def _site_rows(program):
    if not IS_BUILT:
        yield "The site's playground", f"not measured: {NOT_BUILT}", "", False
        return
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        served() as (address, _),
        _chromium(program, Path(folder)) as page,
    ):
        page.goto(f"{address}#playground=circles")
        page.wait_for_function("epoch() === 0", timeout=120_000)
        ready = page.run("return performance.now() / 1000")
        yield "The site: from a link to the playground, with an empty cache", show(ready), "", None
        yield _rate(page, "The site with no GPU: frames a second, default network", _FRAMES_A_SECOND, 25)
        yield _spiral(page, "The site")
        page.run(_HIGHEST_SPEED)
        yield _rate(page, "The site: epochs a second, at the highest speed", _EPOCHS_A_SECOND, 120)
        yield _rate(page, "The site: frames a second, at the highest speed", _FRAMES_A_SECOND, 25)

        page.goto(f"{address}#playground=circles&hidden=2&speed=100")
        page.run("await until(() => epoch() === 0); part('play').click(); await until(() => epoch() > 1100)")
        page.run("part('play').click()")
        yield _rate(page, "The site: the same, while other sizes are tried", _FRAMES_A_SECOND, 25)


def _rate(page, what, script, least):
    """Play, and return the row for the median of five measurements."""
    page.run("part('play').click(); await sleep(2000)")
    rate = statistics.median(page.run(script) for _ in range(5))
    page.run("part('play').click()")
    return what, f"{rate:.0f}", f"≥ {least}", rate >= least


def _spiral(page, where):
    buttons = ["[aria-label=spirals]", *["[data-is=dice]"] * 4]
    slowest = max(page.run(_SECONDS_TO_LEARN % (button, LEARNT)) for button in buttons)
    return under(f"{where}: spiral, from Play to {LEARNT}% right, slowest of 5 starting weights", slowest, 10)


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
    for name, what in ("network", "85 → 881 parameters"), ("data", "400 → 4,000 rows"):
        yield linear(f"A frame in the kernel: {what}", (small, seconds[name]))
    yield under("A frame in the kernel: 881 parameters, 4,000 rows", seconds["both"], 1 / 30)


def _frame(count, hidden):
    """Return a function that asks for one frame, as the page does."""
    demo = nn.playground(*nn.datasets.spirals(count), hidden=hidden, lr=0.003)
    demo.play()
    return lambda: demo._handle_custom_msg({"do": "tick"}, [])
