"""A real browser and a real JupyterLab, for the tests of pages and widgets.

With no browser these tests skip and say so, unless BUTHOW_REQUIRE_BROWSER=1 makes that a failure.
The browser here is Chromium. Firefox and WebKit are in webdriver.py.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def unavailable(reason):
    if os.environ.get("BUTHOW_REQUIRE_BROWSER") == "1":
        pytest.fail(f"BUTHOW_REQUIRE_BROWSER=1, but {reason}", pytrace=False)
    pytest.skip(reason)


@contextmanager
def chromium():
    """Yield a headless Chromium: the one on PATH, or else Playwright's own.

    Playwright keeps an event loop running meanwhile, so hold it for one test module at most.
    """
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        unavailable("no browser tests can run: Playwright is not installed")
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=found, args=FLAGS)
        except Error as error:
            cause = error.message.splitlines()[0]
            unavailable(f"no browser could start; run `playwright install chromium` ({cause})")
        try:
            yield browser
        finally:
            browser.close()


class Tab(NamedTuple):
    page: object
    errors: list  # uncaught script errors
    requests: list  # addresses asked for, other than files and loopback; none is let through


@contextmanager
def tab(browser, **options):
    """Yield a new page, with what it threw and what it tried to fetch. Options go to `new_context`."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
    opened = Tab(context.new_page(), [], [])
    opened.page.on("pageerror", lambda error: opened.errors.append(str(error)))

    def refuse(route):
        opened.requests.append(route.request.url)
        route.abort()

    context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), refuse)
    try:
        yield opened
    finally:
        context.close()


class Lab(NamedTuple):
    folder: Path
    address: str
    token: str

    def open(self, page, name, cells):
        """Write a notebook of these code cells, and open it with its kernel ready."""
        import nbformat.v4

        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        self.visit(page, name)

    def visit(self, page, name):
        """Open a notebook that is already in the folder, with its kernel ready."""
        page.goto(f"{self.address}lab/tree/{name}?reset&token={self.token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
            timeout=120_000,
        )

    @staticmethod
    def command(page, name, **arguments):
        """Run one of JupyterLab's commands, such as notebook:run-all-cells, and wait for it."""
        page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )


@contextmanager
def jupyterlab(folder):
    """Yield a JupyterLab that serves `folder` on loopback, with settings and state of its own."""
    folder = Path(folder)
    private, token = folder / ".jupyter", secrets.token_hex(16)
    private.mkdir()
    places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(private / name) for name in places}
    settings = private / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')  # no pop-up
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": 0,
        "ServerApp.root_dir": folder,
        "ServerApp.allow_root": True,
        "IdentityProvider.token": token,
        "LabApp.expose_app_in_browser": True,
        # These three would otherwise reach for the internet.
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
    }
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        *(f"--{k}={v}" for k, v in options.items()),
    ]
    with open(private / "log", "w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
    try:
        yield Lab(folder, _address(server, private), token)
    finally:
        server.terminate()
        try:
            server.wait(20)
        except subprocess.TimeoutExpired:
            server.kill()


def _address(server, private):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        for path in private.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json"):
            if (text := path.read_text()).endswith("}"):
                return json.loads(text)["url"]
        time.sleep(0.1)
    pytest.fail("JupyterLab did not start:\n" + (private / "log").read_text())
