"""Getting the kernels into this process: from the cache on disk, or by building them first.

Numba runs only in the child process that builds. Importing it takes longer than most of our training
runs do, and its own cache would not notice a changed row in ops.py. Ours is named by a hash of every
source that goes into the kernels, and of the processor.
"""

from __future__ import annotations

import contextlib
import ctypes
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import __version__ as version
from llvmlite import binding

ENTRY = "buthow_main"

_HERE = Path(__file__).parent
_PACKAGE = _HERE.parents[1]
_SOURCES = _PACKAGE / "ops.py", _PACKAGE / "support/update_rules.py", _HERE / "machine.py", Path(__file__)
_loading = threading.Lock()


def kernels() -> Callable[[int], int]:
    """Return the kernels' entry point. It takes the address of a Task, and lets other threads run."""
    with _loading:
        return _load()[0]


def target_machine() -> Any:
    """Return LLVM's description of this processor."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = binding.get_host_cpu_features().flatten()
    if "+avx512f" in features:
        features += ",-prefer-256-bit"
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(binding.get_host_cpu_name(), features, opt=3, jit=True)


def cache_file() -> Path:
    """Return where the kernels for these sources and this processor are kept."""
    digest = hashlib.sha256()
    for source in (*_SOURCES, *sorted((_HERE / "kernels").glob("*.py"))):
        digest.update(source.read_bytes())
    features = binding.get_host_cpu_features().flatten()
    digest.update(
        repr((binding.get_process_triple(), binding.get_host_cpu_name(), features, version)).encode()
    )
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(
        os.environ.get("BUTHOW_CACHE") or Path(caches, "buthow"), f"kernels-{digest.hexdigest()[:24]}.bin"
    )


@cache
def _load() -> tuple[Callable[[int], int], Any]:
    path = cache_file()
    code = _read(path)
    if code is None:
        code = _build()
        _write(path, code)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(engine.get_function_address(ENTRY))
    return entry, engine  # The code lives as long as its engine.


def _read(path: Path) -> bytes | None:
    """Return the cached code, unless it is missing or damaged."""
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return stored[32:]
    return None


def _write(path: Path, code: bytes) -> None:
    """Cache the code. Several processes may do so at once: each renames a whole file into place."""
    partial = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        partial.write_bytes(hashlib.sha256(code).digest() + code)
        partial.replace(path)
    except OSError as error:
        print(
            f"The kernels could not be cached ({error}). Set BUTHOW_CACHE to a writable folder.",
            file=sys.stderr,
        )


def _build() -> bytes:
    import subprocess

    print(
        "Building buthow's kernels for this machine. This happens once and takes about 10 seconds.",
        file=sys.stderr,
    )
    environment = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA_")}
    environment["NUMBA_OPT"] = "0"  # We optimise the whole once, rather than each function on its way in.
    environment["PYTHONPATH"] = os.pathsep.join([str(_PACKAGE.parent), *filter(None, sys.path)])
    command = [sys.executable, "-P", "-c", "from autograd.compiler.runtime.kernels.build import main; main()"]
    child = subprocess.run(command, env=environment, capture_output=True, stdin=subprocess.DEVNULL)
    if child.returncode:
        raise RuntimeError(f"Numba could not build the kernels:\n{child.stderr.decode(errors='replace')}")
    return child.stdout
