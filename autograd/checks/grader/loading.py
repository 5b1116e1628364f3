"""Turning a student's files into a module to review. This runs their code, and changes `sys.modules`.

Code runs one statement at a time, so a demo that fails does not take the engine with it.
"""

from __future__ import annotations

import ast
import dis
import inspect
import json
import linecache
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from autograd.checks.grader.magics import parse_without_magics
from autograd.checks.review.op_forms import OP_NAMES
from autograd.checks.review.scoring import MODELS
from autograd.checks.review.timed_calls import describe_error, terminal_safe
from autograd.learners.identifying import folded_name

_RESERVED = {*sys.stdlib_module_names, "numpy", "__main__"}  # No student's file takes the place of these.
_MAGICS_THAT_RUN_PYTHON = ("time", "capture", "prun")


class _Statement(NamedTuple):
    tree: ast.stmt
    code: CodeType


def text_of(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace")


def has_engine(text: str) -> bool:
    return re.search(r"def\s+__(add|mul)__", text) is not None


def load_submission(
    file: Path, others: Sequence[Path], notes: list[str], backward: str | None = None
) -> ModuleType:
    """Return the file as a module, with the models and ops of the student's other files added to it.

    Errors that do not stop it are added to `notes`. `backward` is the name of the pass, if we were told it.
    """
    files = [file, *others]
    # The files beside a single one may be classmates'. So they may lend it helpers, but not an engine.
    if others or has_engine(text_of(file)):
        root, _ = _import_root(file, files)
        for folder in dict.fromkeys([file.parent, root]):
            _import_first_from(folder)
    module = _new_module(file, files)
    statements = _statements(file, notes)
    _run(_definitions(statements, backward) if _is_notebook(file) else statements, module, notes)

    if module.__package__ and file.stem != "__init__":
        _finish_packages(module, notes)

    for other in filter(_has_models_or_ops, others):
        part = _new_module(other, files)
        try:
            _run(_definitions(_statements(other, notes), backward), part, notes)
        except (SyntaxError, ValueError) as error:
            notes.append(f"{terminal_safe(other.name)}: {describe_error(error)}")
        vars(module).update({name: thing for name, thing in vars(part).items() if name not in vars(module)})
    return module


def _is_notebook(file: Path) -> bool:
    return file.suffix.lower() == ".ipynb"


def _has_models_or_ops(file: Path) -> bool:
    names = map(folded_name, re.findall(r"\b(?:class|def) (\w+)", text_of(file)))
    return any(name in OP_NAMES or name in map(folded_name, MODELS) for name in names)


def _import_root(file: Path, files: Sequence[Path]) -> tuple[Path, list[str]]:
    """Return the folder from which the student imports this file, and the packages from there down to it."""
    folder = file.parent
    packages: list[str] = []
    while folder.name.isidentifier():
        dotted = ".".join([folder.name, *packages, file.stem])
        is_imported = any(
            f"from {dotted} " in text or f"import {dotted}" in text for text in map(text_of, files)
        )
        if not is_imported and not (folder / "__init__.py").exists():
            break
        packages.insert(0, folder.name)
        folder = folder.parent
    return folder, packages


def _import_first_from(folder: Path) -> None:
    """Let the student's modules come before installed ones, even if they are called `autograd` or `nn`."""
    sys.path.append(str(folder))  # Last, so that it hides nothing in _RESERVED. The hook goes first.
    sys.meta_path.insert(0, _OwnModules(folder))
    for name in list(sys.modules):
        package = name.partition(".")[0]
        if package in ("autograd", "nn") and _OwnModules(folder).find_spec(package):
            del sys.modules[name]


class _OwnModules(NamedTuple):
    """An import hook that finds top-level modules in one folder."""

    folder: Path

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is not None or name in _RESERVED:
            return None
        return PathFinder.find_spec(name, [str(self.folder)])


def _new_module(file: Path, files: Sequence[Path]) -> ModuleType:
    """Return an empty module, which the student's other files will get when they import this one."""
    folder, packages = _import_root(file, files)
    for depth, package in enumerate(packages):
        # A package's __init__.py runs later, since it would import the file before we had run it.
        spec = PathFinder.find_spec(package, [str(folder.joinpath(*packages[:depth]))])
        if spec:
            sys.modules.setdefault(".".join(packages[: depth + 1]), module_from_spec(spec))
    is_importable = file.stem.isidentifier() and not _is_notebook(file)
    would_hide_another = not packages and file.stem in _RESERVED
    stem = file.stem if is_importable and not would_hide_another else "submission"
    is_package = bool(packages) and stem == "__init__"
    name = ".".join(packages if is_package else [*packages, stem])
    module = ModuleType(name)
    module.__file__ = str(file)
    module.__package__ = ".".join(packages)
    if is_package:
        module.__path__ = [str(file.parent)]
    sys.modules[name] = module
    return module


def _finish_packages(module: ModuleType, notes: list[str]) -> None:
    """Run the __init__.py of each package that holds the module, from the innermost out."""
    while "." in module.__name__:
        parent, _, name = module.__name__.rpartition(".")
        package = sys.modules[parent]
        setattr(package, name, module)
        init = getattr(package, "__file__", None)
        if init:
            _run(_statements(Path(init), notes), package, notes)
        module = package


def _statements(file: Path, notes: list[str]) -> list[_Statement]:
    """Return the statements of a file. A notebook's cell that is not valid Python is noted and left out."""
    sources = dict(_cells(file)) if _is_notebook(file) else {str(file): text_of(file)}
    # This one must parse: the last cell that defines an engine, or the whole of a .py file.
    essential = next((name for name in reversed(sources) if has_engine(sources[name])), str(file))
    statements = []
    for name, text in sources.items():
        # Tracebacks read their lines from here. An entry is a size, a time, the lines and a name.
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
        try:
            for tree in parse_without_magics(text, name).body:
                code = compile(ast.Module([tree], []), name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
                statements.append(_Statement(tree, code))
        except SyntaxError as error:
            if name == essential:  # An earlier draft must not be marked in its place.
                raise
            notes.append(f"{terminal_safe(name)}: {describe_error(error)}")
    return statements


def _cells(file: Path) -> Iterator[tuple[str, str]]:
    """Yield each code cell's name, and its text as plain Python."""
    try:
        cells = json.loads(file.read_bytes())["cells"]
        texts = ["".join(cell["source"]) if cell["cell_type"] == "code" else "" for cell in cells]
    except (KeyError, TypeError, ValueError):
        raise ValueError("This file is not a Jupyter notebook.") from None
    for number, text in enumerate(texts, 1):
        yield f"cell {number}", _as_python(text)


def _as_python(cell: str) -> str:
    """Return a cell as IPython would run it. Magics such as %time give way to the code that they run."""
    from IPython.core.inputtransformer2 import TransformerManager  # slow to load, and not in a browser

    text = cell
    try:
        text = TransformerManager().transform_cell(cell)  # type: ignore[no-untyped-call]
        parsed = ast.parse(text)
    except SyntaxError:  # It is reported when the cell is compiled.
        return text
    lines = text.split("\n")
    for tree in ast.walk(parsed):
        match tree:
            case ast.Expr(ast.Call(ast.Attribute(attr="run_cell_magic"), [name, _, body])):
                runs = ast.literal_eval(name) in _MAGICS_THAT_RUN_PYTHON
                return _as_python(ast.literal_eval(body)) if runs else ""
            case ast.Expr(ast.Call(ast.Attribute(attr="run_line_magic"), [ast.Constant("time"), line])):
                lines[tree.lineno - 1] = lines[tree.lineno - 1][: tree.col_offset] + ast.literal_eval(line)
    return "\n".join(lines)


class _NoShell:
    """Stands for IPython while a notebook runs. Of its magics and commands, only %time does anything."""

    def run_line_magic(self, name: str, line: str) -> Any:
        caller = sys._getframe(1)
        return eval(line, caller.f_globals, caller.f_locals) if name == "time" else None

    def system(self, command: str) -> None:
        return None

    def getoutput(self, command: str) -> list[str]:
        return []


def _run(statements: Sequence[_Statement], module: ModuleType, notes: list[str]) -> None:
    """Run each statement. One that fails is noted, unless it is the last definition of the engine."""
    names = vars(module)
    names["get_ipython"] = _NoShell
    classes = [tree for tree, _ in statements if isinstance(tree, ast.ClassDef)]
    engines = [tree.name for tree in classes if has_engine(ast.unparse(tree))]
    # A later class of the same name replaces the engine, even if it only inherits its operators.
    last_engine = next((tree for tree in reversed(classes) if engines and tree.name == engines[-1]), None)
    for tree, code in statements:
        try:
            with definitions_kept(tree, module):
                result = eval(code, names)
                if inspect.iscoroutine(result):
                    import asyncio  # slow to load

                    asyncio.run(result)
        except (Exception, SystemExit) as error:
            if tree is last_engine:
                raise
            notes.append(f"{terminal_safe(Path(code.co_filename).name)}: {describe_error(error)}")


@contextmanager
def definitions_kept(statement: ast.stmt, module: ModuleType) -> Iterator[None]:
    """Keep an import from replacing the student's definitions, as `from autograd import *` would.

    The site runs a student's code under this too.
    """
    own = {}
    if any(isinstance(part, ast.Import | ast.ImportFrom) for part in _outside_definitions(statement)):
        for name, thing in vars(module).items():
            if (inspect.isclass(thing) or inspect.isfunction(thing)) and thing.__module__ == module.__name__:
                own[name] = thing
    try:
        yield
    finally:
        vars(module).update(own)


def _outside_definitions(tree: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(tree, ast.ClassDef | ast.FunctionDef):
        yield tree
        for child in ast.iter_child_nodes(tree):
            yield from _outside_definitions(child)


def _definitions(statements: Sequence[_Statement], backward: str | None) -> list[_Statement]:
    """Return the definitions and whatever they need, in order. Experiments and training are left out."""
    classes = {tree.name for tree, _ in statements if isinstance(tree, ast.ClassDef)}
    kept = {code for tree, code in statements if _defines(tree, classes, backward)}
    writes = {code: _globals(code, "STORE") | _changed(tree) for tree, code in statements}
    while True:
        needed = {name for code in kept for name in _globals(code, "LOAD")}
        more = {code for code, names in writes.items() if code not in kept and needed & names}
        if not more:
            return [statement for statement in statements if statement.code in kept]
        kept |= more


def _defines(statement: ast.stmt, classes: set[str], backward: str | None) -> bool:
    """Say whether it may add to an engine: a class, a function, `import *`, or a change to a class."""
    for part in ast.walk(statement):
        match part:
            case ast.ClassDef() | ast.alias(name="*") | ast.Call(func=ast.Name("setattr")):
                return True
            case ast.FunctionDef(name=name) if (
                folded_name(name) in OP_NAMES or "back" in name or name == backward
            ):
                return True
            case ast.FunctionDef() if part.decorator_list:
                return True
    return bool(classes & _changed(statement))


def _changed(statement: ast.stmt) -> set[str]:
    """Return each name that has an attribute or an item set, as in `Value.tanh = …` or `RULES["+"] = …`."""
    return {
        part.value.id
        for part in ast.walk(statement)
        if isinstance(part, ast.Attribute | ast.Subscript)
        if isinstance(part.ctx, ast.Store) and isinstance(part.value, ast.Name)
    }


def _globals(code: CodeType, verb: str) -> set[str]:
    """Return the global names that the code, or a function in it, will LOAD or STORE."""
    instructions = {f"{verb}_GLOBAL"}
    if verb == "LOAD" or code.co_name == "<module>":  # In a class's body, STORE_NAME sets an attribute.
        instructions.add(f"{verb}_NAME")
    inner = (_globals(part, verb) for part in code.co_consts if isinstance(part, CodeType))
    return {step.argval for step in dis.get_instructions(code) if step.opname in instructions}.union(*inner)
