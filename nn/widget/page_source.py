"""The files in page/, put together for a host to show: the notebook's widget, or the site's tab."""

import json
from importlib.resources import files

from autograd.views.step.page.builder import palette

_SCRIPTS = ["paint.js", "network.js", "output.js", "controls.js", "main.js"]


def script() -> str:
    """Return the page as one JavaScript module, with its markup."""
    markup = f"const MARKUP = {json.dumps(asset('page.html'))};"
    return "\n".join([markup, *map(asset, _SCRIPTS)])


def style() -> str:
    return palette() + asset("page.css")


def asset(name: str) -> str:
    return files(__package__).joinpath("page", name).read_text(encoding="utf-8")
