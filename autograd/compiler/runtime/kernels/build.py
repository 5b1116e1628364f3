"""Compile the kernels to one piece of machine code that needs only the C library, and no Numba.

native.py runs `main` in a child process, and caches the file that it writes.
"""

from __future__ import annotations

import gc
import sys
from pathlib import Path

import numba
from llvmlite import binding

from autograd.compiler.runtime import llvm, native
from autograd.compiler.runtime.kernels import jobs
from autograd.compiler.runtime.kernels.handover import TASK

# Numba's functions take two more pointers, for the result and for an exception. Ours never raise.
_ENTRY = """
declare i32 @"{inner}"(ptr, ptr, ptr)
define i64 @{entry}(ptr %task) {{
  %result = alloca i64
  %exception = alloca ptr
  call i32 @"{inner}"(ptr %result, ptr %exception, ptr %task)
  %status = load i64, ptr %result
  ret i64 %status
}}
"""


def optimised_module() -> binding.ModuleRef:
    """Return the kernels as LLVM's intermediate code."""
    options = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled = numba.njit((TASK,), **options)(jobs.main).overloads[TASK,]
    module = binding.parse_assembly(compiled.library.get_llvm_str())
    module.link_in(
        binding.parse_assembly(_ENTRY.format(inner=compiled.fndesc.mangled_name, entry=llvm.ENTRY))
    )
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name != llvm.ENTRY and not symbol.is_declaration:
            symbol.linkage = "internal"
    tuning = binding.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    tuning.loop_unrolling = False
    builder = binding.create_pass_builder(llvm.target_machine(), tuning)
    # Branches become choices first. Otherwise `where` chooses an address, and loads each lane by itself.
    first = binding.create_new_module_pass_manager()
    first.add_sroa_pass()
    first.add_simplify_cfg_pass()
    first.run(module, builder)
    builder.getModulePassManager().run(module, builder)
    return module


def main() -> None:
    """Write the machine code to the file that the command line names."""
    gc.disable()  # This process ends in seconds, and Numba makes millions of objects.
    code = llvm.target_machine().emit_object(optimised_module())
    Path(sys.argv[1]).write_bytes(native.sealed(code))
