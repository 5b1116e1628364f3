"""The built site, served on loopback under a sub-path."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

WEB = Path(__file__).parents[2] / "web"
DIST = WEB / "dist"
IS_BUILT = (DIST / "index.html").exists()  # The build writes this last.
NOT_BUILT = "the site is not built; in web/, run `npm ci && npm run build`"


@contextmanager
def served():
    """Yield the site's address, and a list that grows with each path that is asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=WEB)) as server:
        server.handle_error = lambda *_: None  # A page that is closed hangs up.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/dist/", asked
        finally:
            server.shutdown()
