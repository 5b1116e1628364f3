"""What the worker calls: fitting the package to a browser, and passing each request to its tab's module."""

from __future__ import annotations

import io
import json
import os
import re
import sys
from collections.abc import Callable
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Protocol

_OURS = ("autograd", "nn", "glue")

# Beyond ASCII, Graphviz here reckons a width from the count of bytes, which is far too much for these. So
# they are laid out as control characters of two bytes, which no label holds.
_NARROW = "₀₁₂₃₄₅₆₇₈₉⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾−"
_STAND_INS = {ord(narrow): 0x88 + k for k, narrow in enumerate(_NARROW)}
_ORIGINALS = {stand_in: narrow for narrow, stand_in in _STAND_INS.items()}


class _ArrayBuffer(Protocol):
    """JavaScript's bytes, as Pyodide hands them over."""

    def to_bytes(self) -> bytes: ...


class Host:
    """`dot` lays out DOT as SVG, and `download` returns one of the site's files. Both are JavaScript's."""

    def __init__(self, dot: Callable[[str], str], download: Callable[[str], _ArrayBuffer]) -> None:
        self._dot = dot
        self._download = download
        sys.meta_path.append(self)  # so that an import that finds nothing comes to find_spec
        # tqdm's usual bar is wider than the panel, which would hide the loss at its end.
        os.environ["TQDM_BAR_FORMAT"] = "{bar:10} {n_fmt}/{total_fmt}{unit}{postfix}"

    def answer(self, request: str) -> str:
        """Take a request and give the reply, each as JSON."""
        asked = json.loads(request)
        # This is imported for each request, because the package is dropped after a program has run.
        from autograd.views.draw import layout

        layout.renderer = self._render
        try:
            return json.dumps(import_module(f"glue.{asked['way']}").answer(asked))
        finally:
            if asked["way"] in ("python", "engine"):
                _clean_up_after_code()

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """Fetch NumPy when it is first imported. Python asks this only after looking everywhere else."""
        if name != "numpy":
            return None
        import tarfile

        with tarfile.open(fileobj=io.BytesIO(self._download("numpy.tar.xz").to_bytes())) as archive:
            archive.extractall(Path(__file__).parents[1], filter="data")
        invalidate_caches()
        return PathFinder.find_spec(name)

    def _render(self, source: str, format: str) -> bytes:
        if format != "svg":
            raise RuntimeError(
                f"This page draws only SVG. For {format}, install buthow on your own computer."
            )
        # This Graphviz has no fonts to measure. It looks widths up by one name, and takes a list for Times.
        source = re.sub(r'fontname="(\w+),[^"]*"', r"fontname=\1", source)
        return self._dot(source.translate(_STAND_INS)).translate(_ORIGINALS).encode()


def _clean_up_after_code() -> None:
    # The code may have redirected its output, or left a line of it unfinished.
    sys.stdout = sys.__stdout__
    sys.stderr = sys.__stderr__
    print(end="", flush=True)
    print(end="", flush=True, file=sys.stderr)
    # It may also have added an op or changed a class, so the next request imports our packages anew.
    for name in list(sys.modules):
        if name.partition(".")[0] in _OURS:
            del sys.modules[name]
