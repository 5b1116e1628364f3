"""What llvmlite does for us: describe this processor, and turn machine code into a function to call.

native.py uses it to load the kernels, and kernels/build.py to compile them.
"""

from __future__ import annotations

import ctypes
import math
import os
import sys
from collections.abc import Callable

import llvmlite
from llvmlite import binding

ENTRY = "buthow_main"

#: What the kernels call in the C library.
MATHS = "acos", "asin", "atan", "atan2", "cos", "cosh", "erf", "erfc", "expm1", "pow", "sin", "sinh", "tan"


def features() -> str:
    """Return what this processor can do, less the features whose names start with BUTHOW_WITHOUT.

    The benchmarks set that variable to "avx512", to measure what a plainer processor would do.
    """
    found = binding.get_host_cpu_features()
    without = os.environ.get("BUTHOW_WITHOUT")
    found.update({name: False for name in found if without and name.startswith(without)})
    return str(found.flatten())


def target_name() -> str:
    """Return a text that differs wherever the same sources would give other machine code."""
    return repr((binding.get_process_triple(), binding.get_host_cpu_name(), features(), llvmlite.__version__))


def target_machine() -> binding.TargetMachine:
    """Return LLVM's description of this processor."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    chosen = features()
    if "+avx512f" in chosen:
        chosen += ",-prefer-256-bit"  # Otherwise LLVM may use only half of each 512-bit register.
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(binding.get_host_cpu_name(), chosen, opt=3, jit=True)


def link(code: bytes) -> Callable[[int], int]:
    """Link the machine code into this process, and return its entry point."""
    # A process may hold several C libraries, and LLVM would take each name from the first that has it.
    # We want the one that Python's own `math` uses.
    c_library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else getattr(math, "__file__", None))
    for name in MATHS:
        binding.add_symbol(name, ctypes.cast(c_library[name], ctypes.c_void_p).value)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(ENTRY)
    if not address:
        raise RuntimeError("the machine code has no entry point")
    entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(address)
    vars(entry)["engine"] = engine  # The code lives as long as its engine.
    return entry
