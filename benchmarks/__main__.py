"""Print each measurement beside its target, if it has one. Run it from the checkout, on a quiet machine."""

import argparse
import gc
import os
import subprocess
import sys
import time
from importlib import import_module

SECTIONS = [
    "training",
    "shapes",
    "models",
    "options",
    "parts",
    "functions",
    "loops",
    "generated",
    "without_numba",
    "eager",
    "startup",
    "wide",
    "views",
    "explanations",
    "playground",
    "site",
    "grading",
]
#: What holds each library to AVX2. JAX's YNNPACK, which does some of its products, has no such setting.
AVX2 = {
    "BUTHOW_WITHOUT": "avx512",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
VERDICTS = {True: "met", False: "**missed**", None: ""}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of: {', '.join(SECTIONS)}")
    parser.add_argument("--avx2", action="store_true", help="keep every contender from using AVX-512")
    arguments = parser.parse_args()
    sections = arguments.sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if len(sections) > 1 or arguments.avx2:
        # A process each, so that one section's imports and garbage do not slow the next.
        # Settings that hold OpenBLAS to an older processor would hobble the peers.
        environment = {name: text for name, text in os.environ.items() if not name.startswith("OPENBLAS_")}
        environment |= AVX2 if arguments.avx2 else {}
        runs = [
            subprocess.run([sys.executable, "-m", "benchmarks", name], env=environment) for name in sections
        ]
        sys.exit(max(run.returncode != 0 for run in runs))

    start = time.perf_counter()
    module = import_module(f"benchmarks.{sections[0]}")
    gc.freeze()  # No contender should pay for the collector's scan of the others' imports.
    title = sections[0].replace("_", " ").capitalize()
    print(f"\n### {title}\n\n| What | Measured | Target | |\n|---|---|---|---|")
    for what, measured, target, met in module.rows():
        print(f"| {what} | {measured} | {target} | {VERDICTS[met]} |", flush=True)
    print(f"\nThis section took {time.perf_counter() - start:.0f} s.")


main()
