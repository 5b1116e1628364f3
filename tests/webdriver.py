"""Firefox and WebKit, which Playwright cannot drive as Debian builds them.

Both take WebDriver's commands: WebKit over HTTP, and Firefox over its own Marionette socket. Each listens on
loopback and has a home of its own. With no such browser a test skips or fails, as tests/browser.py says.
"""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from tests.browser import unavailable

PATIENCE = 120  # seconds, which is enough for Python to start on a busy machine
ENTER = "\ue007"
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # WebDriver's key for an element's id

# The selector "#host >> button" finds a button in the shadow tree of #host.
_FIND = """
    const [outer, inner] = arguments[0].split(" >> ");
    let found = document.querySelector(outer);
    if (inner) found = found?.shadowRoot?.querySelector(inner);
"""

# Each command's name in Marionette, and its method and path over HTTP.
_COMMANDS = {
    "Navigate": ("POST", "url"),
    "Refresh": ("POST", "refresh"),
    "SetWindowRect": ("POST", "window/rect"),
    "SwitchToFrame": ("POST", "frame"),
    "ExecuteScript": ("POST", "execute/sync"),
    "ElementClick": ("POST", "element/{id}/click"),
    "ElementSendKeys": ("POST", "element/{id}/value"),
    "TakeScreenshot": ("GET", "screenshot"),
}


class DriverError(Exception):
    """The browser refused a command."""


class Window:
    """A browser's window. `send(command, **arguments)` gives it one of the commands above."""

    def __init__(self, send):
        self.send = send
        self._in_frame = False
        send("SetWindowRect", width=1280, height=900)

    def text(self, selector):
        """Return the text that the element shows, or None if it is absent or hidden."""
        script = f"{_FIND} return found?.checkVisibility() ? found.innerText : null"
        # WebKit's driver loses hold of a frame whenever the site writes to its link, so find it each time.
        try:
            self.send("SwitchToFrame", id=None)
            if self._in_frame:
                self.send("SwitchToFrame", id=0)
            return self.send("ExecuteScript", script=script, args=[selector])
        except DriverError as error:
            if "no such" not in str(error):
                raise
            return None

    def expect(self, selector, words=""):
        """Wait until the element shows, with these words in it."""
        deadline = time.monotonic() + PATIENCE
        while True:
            text = self.text(selector)
            if text is not None and words in text:
                return
            assert time.monotonic() < deadline, f"{selector} shows {text!r}, and not {words!r}"
            time.sleep(0.2)

    def click(self, selector):
        self.send("ElementClick", id=self._find(selector))

    def choose(self, menu, value):
        self.expect(menu)
        self.send("ElementClick", id=self._element(f"{menu} option[value='{value}']"))

    def type(self, selector, keys):
        self.send("ElementSendKeys", id=self._find(selector), text=keys)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("TakeScreenshot")))

    @contextmanager
    def in_frame(self):
        self._in_frame = True
        try:
            yield
        finally:
            self._in_frame = False
            self.send("SwitchToFrame", id=None)

    def _find(self, selector):
        self.expect(selector)
        return self._element(selector)

    def _element(self, selector):
        return self.send("ExecuteScript", script=f"{_FIND} return found", args=[selector])[_ELEMENT]


@contextmanager
def firefox(home):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        unavailable("Firefox is not installed")
    port = _free_port()
    preferences = {"marionette.port": port, "network.dns.disabled": True}  # It stays off the network.
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()]
    (home / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--marionette", "--profile", home]
    with _listening(command, home, port), socket.create_connection(("127.0.0.1", port), PATIENCE) as link:

        def receive():
            """Return the next message, which is its length, a colon and JSON."""
            length = b""
            while not length.endswith(b":"):
                byte = stream.read(1)
                assert byte, "Firefox hung up"
                length += byte
            return json.loads(stream.read(int(length[:-1])))

        def send(name, **arguments):
            message = json.dumps([0, 0, f"WebDriver:{name}", arguments]).encode()
            link.sendall(b"%d:%s" % (len(message), message))
            *_, error, result = receive()
            if error:
                raise DriverError(f"{name}: {error['error']}: {error['message']}")
            return (result or {}).get("value")

        with link.makefile("rb") as stream:
            receive()  # its greeting
            send("NewSession")
            yield Window(send)


@contextmanager
def webkit(home):
    if not (shutil.which("WebKitWebDriver") and shutil.which("xvfb-run")):
        unavailable("WebKit needs Debian's webkit2gtk-driver, xvfb and xauth")
    port = _free_port()

    def request(method, path, arguments):
        with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
            connection.request(method, path, json.dumps(arguments) if method == "POST" else None)
            response = connection.getresponse()
            value = json.load(response)["value"]
        if response.status != 200:
            raise DriverError(f"{path}: {value}")
        return value

    def send(name, **arguments):
        method, path = _COMMANDS[name]
        return request(method, f"/session/{session}/{path.format(**arguments)}", arguments)

    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x900x24"]
    with _listening([*screen, "WebKitWebDriver", "--host=127.0.0.1", f"--port={port}"], home, port):
        session = request("POST", "/session", {"capabilities": {}})["sessionId"]
        yield Window(send)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def _listening(command, home, port):
    """Start a program and wait until it listens. Afterwards end it, and all that it started."""
    environment = os.environ | {"HOME": str(home), "TMPDIR": str(home)}
    log = home / "log"
    with log.open("w") as file:
        process = subprocess.Popen(command, env=environment, stdout=file, stderr=file, start_new_session=True)
    try:
        deadline = time.monotonic() + PATIENCE
        while not _is_open(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
