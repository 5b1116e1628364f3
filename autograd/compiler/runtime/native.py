"""Getting the kernels into this process: from the cache on disk, or by building them first.

Numba runs only in the child process that builds. Importing it takes longer than most of our training
runs do, and its own cache would not notice a changed row in ops.py. Ours is named by a hash of every
source that goes into the kernels, and of the processor.

Some machines have no Numba, so nothing here imports it or llvmlite until the kernels are asked for.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from autograd.compiler.tracing import CompileError

_HERE = Path(__file__).parent
_PACKAGE = _HERE.parents[1]
_SHARED = "ops.py", "compiler/machine.py", "training/update_rules.py", "training/draws.py"
_SOURCES = *(_PACKAGE / name for name in _SHARED), _HERE / "llvm.py"
_BUILD = "from autograd.compiler.runtime.kernels.build import main; main()"
_CHECKSUM_BYTES = 32
_loading = threading.Lock()


def kernels() -> Callable[[int], int]:
    """Return the kernels' entry point. It takes the address of a Task, and lets other threads run.

    Where they cannot be had, every call raises CompileError, and only the first one tries.
    """
    with _loading:
        outcome = _entry_or_reason()
    if isinstance(outcome, str):
        raise CompileError(outcome)
    return outcome


def why_missing() -> str | None:
    """Return why the kernels cannot be had, or None if they can."""
    try:
        kernels()
    except CompileError as error:
        return str(error)
    return None


@cache
def _entry_or_reason() -> Callable[[int], int] | str:
    try:
        return _load()
    except ImportError as error:
        return f'The kernels need Numba ({error}). If it has a release, `pip install "numba<0.69"` gets it.'
    except Exception as error:  # Whatever went wrong, NumPy and the engine can still do the work.
        reason = f"The compiler's kernels could not be built: {error}"
        print(f"{reason}\nTraining will run on NumPy, which is slower.", file=sys.stderr)
        return reason


def _load() -> Callable[[int], int]:
    from autograd.compiler.runtime import llvm

    path = cache_file()
    code = _read(path)
    if code:
        return llvm.link(code)
    code = _build()
    entry = llvm.link(code)  # This comes first, so that code that cannot load is never kept.
    _write(path, code)
    return entry


def cache_file() -> Path:
    """Return where the kernels for these sources and this processor are kept."""
    from autograd.compiler.runtime import llvm

    digest = hashlib.sha256(llvm.target_name().encode())
    for source in (*_SOURCES, *sorted((_HERE / "kernels").glob("*.py"))):
        digest.update(source.read_bytes())
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(
        os.environ.get("BUTHOW_CACHE") or Path(caches, "buthow"), f"kernels-{digest.hexdigest()[:24]}.bin"
    )


def sealed(code: bytes) -> bytes:
    """Return the code as a file holds it, after its checksum. LLVM crashes on code that is not whole."""
    return hashlib.sha256(code).digest() + code


def _read(path: Path) -> bytes | None:
    """Return the code in a file, unless it is missing or damaged."""
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored == sealed(stored[_CHECKSUM_BYTES:]):
            return stored[_CHECKSUM_BYTES:]
    return None


def _write(path: Path, code: bytes) -> None:
    """Cache the code. Several processes may do so at once: each renames a whole file into place."""
    partial = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        partial.write_bytes(sealed(code))
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        print(
            f"The kernels could not be cached ({error}). Set BUTHOW_CACHE to a writable folder.",
            file=sys.stderr,
        )


def _build() -> bytes:
    """Run Numba in a child. The code comes back in a file, because anything may print as Python starts."""
    import subprocess
    import tempfile

    from autograd.system.processes import search_path

    if find_spec("numba") is None:
        raise ModuleNotFoundError("No module named 'numba'")
    print(
        "Building buthow's kernels for this machine. This happens once and takes about 10 seconds.",
        file=sys.stderr,
    )
    environment = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA_")}
    environment["NUMBA_OPT"] = "0"  # We optimise the whole once, rather than each function on its way in.
    environment["PYTHONPATH"] = search_path()
    with tempfile.TemporaryDirectory(prefix="buthow-") as folder:
        path = Path(folder, "kernels.bin")
        command = [sys.executable, "-P", "-c", _BUILD, str(path)]
        child = subprocess.run(command, env=environment, capture_output=True, stdin=subprocess.DEVNULL)
        code = _read(path)
        if code:
            return code
    last_lines = child.stderr.decode(errors="replace").strip().splitlines()[-20:]
    ending = f"{sys.executable} ended with status {child.returncode} and left no machine code."
    raise RuntimeError("\n".join([ending, *last_lines]))
