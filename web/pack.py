"""Zip the site's Python. build.js runs this in Pyodide, so that the bytecode is for the browser's Python."""

import json
import py_compile
import sys
import tarfile
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

SITE = Path("/packages")
_FILES_FOR_BUILDING = {".pyi", ".h", ".a", ".pxd", ".pyc"}
# Parts of the standard library, left out to keep the download small.
_NO_USE_HERE = ("pydoc_data/", "wsgiref/", "xmlrpc/", "imaplib", "smtplib", "poplib", "mailbox")


def _is_used(path):
    """Say whether a file of a package can be of any use in a browser."""
    return {"tests", "f2py"}.isdisjoint(path.parts) and path.suffix not in _FILES_FOR_BUILDING


def install():
    """Put the checkout's source and the small wheels where the browser will have them."""
    with ZipFile("/tmp/source.zip", "w") as archive:
        for folder in map(Path, ["/checkout/autograd", "/checkout/nn", "/checkout/web/glue"]):
            for path in sorted(folder.rglob("*")):
                if path.is_file() and _is_used(path.relative_to(folder)):
                    archive.write(path, path.relative_to(folder.parent))
    for path in ["/tmp/source.zip", *Path("/wheels").glob("*-none-any.whl")]:
        ZipFile(path).extractall(SITE)
    sys.path.insert(0, str(SITE))


def contents():
    """Return what the page takes from Python, as JSON."""
    from autograd.views.step.page.builder import palette
    from autograd.views.text.parsing import FUNCTIONS

    menu = tomllib.loads(Path("/checkout/web/examples.toml").read_text("utf-8"))
    return json.dumps({**menu, "functions": " ".join(sorted(FUNCTIONS)), "palette": palette()})


def _compiled(source, **options):
    mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
    return py_compile.compile(source, doraise=True, invalidation_mode=mode, **options)


def pack():
    """Write the three archives. What has been imported by now goes in compiled, for a quicker start."""
    imported = {getattr(module, "__file__", None) or "" for module in sys.modules.values()}
    _pack_standard_library(imported)
    _pack_packages(imported)
    _pack_numpy()


def _pack_standard_library(imported):
    (library,) = map(ZipFile, Path("/lib").glob("python*.zip"))
    used = [name for name in library.namelist() if not name.startswith(_NO_USE_HERE)]
    with ZipFile("/dist/python_stdlib.zip", "w", ZIP_DEFLATED, compresslevel=9) as archive:
        for name in used:
            file = f"{library.filename}/{name}"
            if file in imported:
                # To stay as small as the source, it loses its docstrings. Pyodide's modules use theirs.
                level = 0 if "pyodide" in name else 2
                compiled = _compiled(library.extract(name, "/tmp/library"), dfile=file, optimize=level)
                archive.write(compiled, f"{name}c")
            else:
                archive.writestr(name, library.read(name))


def _pack_packages(imported):
    for file in imported:
        if file.startswith(f"{SITE}/"):
            _compiled(file)
    with ZipFile("/dist/packages.zip", "w", ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(SITE.rglob("*")):
            archive.write(path, path.relative_to(SITE))


def _pack_numpy():
    """NumPy has an archive of its own, because it is fetched only when it is first imported."""
    (wheel,) = map(ZipFile, Path("/wheels").glob("numpy-*.whl"))
    used = [name for name in wheel.namelist() if _is_used(Path(name))]
    wheel.extractall("/tmp/numpy", used)
    with tarfile.open("/dist/numpy.tar.xz", "w:xz", preset=4) as packed:  # a megabyte less than a zip
        packed.add("/tmp/numpy", "")
