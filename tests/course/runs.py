"""Running a course notebook in a clean kernel that has no network.

`python -m tests.course.runs [NOTEBOOK ...]` runs notebooks and saves them with their new outputs.
"""

import base64
import io
import json
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"

# The kernel's own channels belong to libzmq, so they pass by Python's sockets.
_OFFLINE = """
def _offline():
    import socket

    def refuse(*arguments, **options):
        raise ConnectionRefusedError("The course must run with no network.")

    socket.socket.connect = socket.socket.connect_ex = socket.socket.sendto = refuse
    socket.getaddrinfo = socket.gethostbyname = refuse

_offline()
"""


def read(path):
    return nbformat.read(path, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@contextmanager
def kernel():
    """Yield a function that runs a code cell, fills in its outputs and returns it. An error raises."""
    scratch = nbformat.v4.new_notebook()
    options = {"timeout": 600, "startup_timeout": 120, "record_timing": False, "coalesce_streams": True}
    client = NotebookClient(
        scratch, kernel_name="python3", resources={"metadata": {"path": FOLDER}}, **options
    )

    def run(cell):
        scratch.cells.append(nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell)
        return client.execute_cell(scratch.cells[-1], len(scratch.cells) - 1)

    with client.setup_kernel():
        client.wait_for_reply(client.kc.execute(_OFFLINE, silent=True))
        yield run


def refresh(path):
    """Run a notebook, and save what a reader with no kernel can use."""
    notebook = read(path)
    with kernel() as run:
        for cell in code_cells(notebook):
            # A widget with no kernel behind it shows as an error. The playground's picture stays.
            cell.outputs = [output for output in run(cell).outputs if WIDGET not in output.get("data", {})]
            bundles = [output.get("data", {}) for output in cell.outputs]
            for data in bundles:
                if any("<iframe" in other.get("text/html", "") for other in bundles):
                    data.pop("image/svg+xml", None)  # For a stepper's stand-in, the PNG will do.
                if "image/png" in data:
                    data["image/png"] = _with_palette(data["image/png"])
    if paths := paths_in(notebook):
        raise SystemExit(f"{path} was not saved, because its outputs hold paths of this machine: {paths}")
    nbformat.write(notebook, path)


def paths_in(notebook):
    """Return whatever looks like a path of the machine that ran it."""
    text = json.dumps(notebook, ensure_ascii=False)
    text = re.sub(r"[A-Za-z0-9+/]{200,}", "", text)  # Pictures are in base 64, which can spell anything.
    usual = r"/(?:home|Users|root|tmp|opt|usr|var)/\S*|[A-Z]:\\\\\w+|site-packages"
    return re.findall(f"{usual}|{re.escape(str(FOLDER.parent))}/", text)


def _with_palette(png):
    """A plot needs no more than 256 colours, and then takes a third of the bytes."""
    from PIL import Image

    image, smaller = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"), io.BytesIO()
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(smaller, "png", optimize=True)
    return base64.b64encode(smaller.getvalue()).decode()


if __name__ == "__main__":
    import nn

    nn.predict(nn.Neuron(1), [[0]])  # Any message about building the kernels comes here, not in a notebook.
    for path in sys.argv[1:] or NOTEBOOKS:
        refresh(path)
