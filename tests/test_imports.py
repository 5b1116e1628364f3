"""What importing costs, and which way imports run."""

import ast
import graphlib
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import autograd
import nn

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("autograd", "nn")
    for path in sorted((ROOT / package).rglob("*.py"))
}
# A package's front door and its command gather names from all over it.
ENTRIES = {"autograd", "autograd.__main__", "nn", "nn.__main__"}


def loaded_by(code):
    """Return the packages outside the standard library that this code loads in a new process."""
    script = f"import sys\nbefore = set(sys.modules)\n{code}\nprint(*set(sys.modules) - before)"
    names = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def imports(module):
    """Return the modules of ours that it names in any import, be that in a function or only for types."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found.update(name if name in MODULES else node.module for name in names)
    return found & MODULES.keys()


IMPORTS = {module: imports(module) for module in MODULES}


def test_importing_and_backprop_load_only_the_standard_library():
    assert loaded_by("import autograd, nn; nn.MLP(2, [2, 1])([0, 1]).backward()") == {"autograd", "nn"}


def test_a_feature_loads_what_it_needs():
    assert "numpy" in loaded_by("import nn; nn.datasets.moons()")


def test_imports_have_no_cycle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(MODULES)


def test_autograd_never_imports_nn():
    edges = [(module, other) for module in MODULES for other in IMPORTS[module]]
    assert [(a, b) for a, b in edges if a.startswith("autograd") and b.startswith("nn")] == []


def steps_to(module):
    """Return the folders on the way to a module, and then its name.

    A `support` folder holds the base classes of the files beside it, and its checks use those files in turn.
    So each of its files counts as one of them.
    """
    return module.replace(".support.", ".support/").split(".")


def imports_between_neighbours():
    """Return what each file or folder imports, among the files and folders that stand beside it."""
    uses = defaultdict(set)
    for module in MODULES.keys() - ENTRIES:
        for other in IMPORTS[module] - ENTRIES:
            here, there = steps_to(module), steps_to(other)
            forks = [k for k, (ours, theirs) in enumerate(zip(here, there)) if ours != theirs]
            if forks:
                depth = forks[0] + 1
                uses[".".join(here[:depth])].add(".".join(there[:depth]))
    return uses


def test_folders_import_one_way():
    order = list(graphlib.TopologicalSorter(imports_between_neighbours()).static_order())
    assert order.index("autograd.engine") < order.index("autograd.graphs") < order.index("autograd.compiler")
    assert order.index("nn.losses") < order.index("nn.data") < order.index("nn.train")


def test_each_view_imports_only_those_before_it():
    order = [
        f"autograd.views.{name}" for name in ("names", "text", "record", "draw", "explain", "sheets", "step")
    ]
    uses = imports_between_neighbours()
    assert {view for view in uses if view.rpartition(".")[0] == "autograd.views"} <= set(order)
    for k, view in enumerate(order):
        assert uses[view] <= set(order[:k]), view


def test_the_engine_imports_nothing_that_is_built_on_it():
    core = {m for m in MODULES if m.startswith(("autograd.ops", "autograd.engine", "autograd.support"))}
    assert {"autograd.ops", "autograd.engine"} < core
    assert [(module, other) for module in core for other in IMPORTS[module] - core] == []


def test_only_the_compiler_imports_the_modules_under_it():
    outside = [module for module in MODULES if not module.startswith("autograd.compiler")]
    assert any("autograd.compiler" in IMPORTS[module] for module in outside)
    assert [
        (m, other) for m in outside for other in IMPORTS[m] if other.startswith("autograd.compiler.")
    ] == []


def test_nn_reads_nothing_of_a_compiled_program():
    trees = [ast.parse(path.read_text("utf-8")) for name, path in MODULES.items() if name.startswith("nn")]
    used = {node.attr for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    assert used.isdisjoint({"task", "program", "_program", "_sides", "ctypes"})


def test_importing_the_compiler_does_not_load_numba():
    assert "numba" not in loaded_by("import autograd.compiler")


@pytest.mark.parametrize("package", [autograd, nn], ids=lambda package: package.__name__)
def test_every_public_name_loads_and_no_module_hides_one(package):
    assert set(package.__all__) <= set(dir(package))
    for name in package.__all__:
        assert callable(getattr(package, name)) != (f"{package.__name__}.{name}" in MODULES), name


def test_no_file_has_a_name_that_the_other_autograd_uses():
    theirs = "builtins core differential_operators extend test_util tracer util wrap_util misc numpy scipy"
    assert [name for name in theirs.split() if f"autograd.{name}" in MODULES] == []
