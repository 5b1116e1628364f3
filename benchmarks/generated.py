"""The peers' faster forms, which need a C compiler: `torch.compile`, and CasADi's generated C."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import casadi

from benchmarks.functions import beside_casadi, in_casadi, problems
from benchmarks.jobs import Job
from benchmarks.timing import faster, mean_ratio, show
from benchmarks.training import step_times


def against_torch_compile():
    job = Job([2, 16, 16, 1], "tanh", 100, "binary_cross_entropy", "Adam")
    step = step_times(job, peer_names=["PyTorch", "torch.compile"])
    for peer in "PyTorch", "torch.compile":
        yield faster(f"fit per step, {job.name}", step["ours"], peer, step[peer])


def built(function, folder):
    """Return a CasADi function as machine code, and the seconds that gcc took."""
    generator = casadi.CodeGenerator("f.c")
    generator.add(function)
    source, library = generator.generate(f"{folder}/"), Path(folder, "f.so")
    start = time.perf_counter()
    # With -O2 and -march=native, gcc takes longer and the code is no faster.
    subprocess.run(["gcc", "-O1", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    return casadi.external(function.name(), str(library)), time.perf_counter() - start


def against_generated_c():
    ratios = []
    for name, f, _, x in problems():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            function, seconds = built(in_casadi(f, x), folder)
            times = beside_casadi(f, function, x)
        ratios.append(times["CasADi"] / times["ours"])
        peer = f"CasADi's C, after {show(seconds)} of gcc,"
        yield faster(f"jit value and gradient, {name}", times["ours"], peer, times["CasADi"])
    yield mean_ratio("The four functions, geometric mean against CasADi's C", ratios)


def rows():
    if not (shutil.which("gcc") and shutil.which("g++")):
        yield "torch.compile, and CasADi's C", "not measured: gcc and g++ are not on PATH", "", None
        return
    yield from against_torch_compile()
    yield from against_generated_c()
