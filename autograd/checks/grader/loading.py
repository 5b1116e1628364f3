"""Turning a submission into one module. This runs the student's code, and changes `sys.modules`."""

from __future__ import annotations

import ast
import dis
import importlib
import json
import linecache
import re
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import CodeType, ModuleType

from autograd.checks.grader.submissions import Submission, has_engine, imports, text_of
from autograd.checks.review.op_forms import OP_NAMES
from autograd.checks.review.timed_calls import describe, printable
from autograd.learners.identifying import plain


def load(submission: Submission, notes: list[str]) -> ModuleType:
    """Return the student's code as a module. Errors that do not stop it are added to `notes`."""
    file = submission.file
    if file.suffix.lower() == ".ipynb":
        sys.path.append(str(file.parent))
        module = sys.modules["notebook"] = ModuleType("notebook")
        _run_definitions(dict(_cells(file)), module, notes)
        return module

    module = _import(file, submission)
    for other in filter(_has_models_or_ops, submission.others):
        part = sys.modules.setdefault(name := f"{module.__name__}_{other.stem}", ModuleType(name))
        part.__package__ = _place(other, submission)[1].rpartition(".")[0]
        _run_definitions({other.name: text_of(other)}, part, notes)
        vars(module).update({name: thing for name, thing in vars(part).items() if name not in vars(module)})
    return module


def _place(file: Path, submission: Submission) -> tuple[Path, str]:
    """Return the folder from which the student imports this file, and its name from there."""
    folder, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
    files = submission.file, *submission.others
    while folder.name.isidentifier() and (
        (folder / "__init__.py").exists() or any(imports(each, f"{folder.name}.{parts[0]}") for each in files)
    ):
        folder, parts = folder.parent, [folder.name, *parts]
    return folder, ".".join(parts)


def _import(file: Path, submission: Submission) -> ModuleType:
    """Import a file under its own name, even if that is `autograd` or `nn`.

    Its folder comes last in the path, so a classmate's random.py is never taken for the real one.
    """
    folder, name = _place(file, submission)
    sys.path += [str(folder), str(file.parent)]
    top = name.partition(".")[0]
    if folder == file.parent or not all(map(str.isidentifier, name.split("."))):
        name = top = file.stem if file.stem.isidentifier() and file.stem not in _RESERVED else "submission"
        spec = spec_from_loader(name, SourceFileLoader(name, str(file)))
    else:
        spec = PathFinder.find_spec(top, [str(folder)])
    assert spec is not None
    for ours in [loaded for loaded in sys.modules if loaded.partition(".")[0] == top]:
        del sys.modules[ours]
    sys.modules[top] = module = module_from_spec(spec)
    if spec.loader:
        spec.loader.exec_module(module)
    return importlib.import_module(name)


_RESERVED = {*sys.stdlib_module_names, "numpy", "__main__"}


def _has_models_or_ops(file: Path) -> bool:
    names = map(plain, re.findall(r"(?m)^(?:class|def) (\w+)", text_of(file)))
    return any(name in OP_NAMES or name in ("neuron", "layer", "mlp") for name in names)


_IPYTHON = r"(?m)^([ \t]*)(%%?\w.*|!(?!=).*|\?+[\w.]+|[\w.]+\?+ *$)"  # %magic, !command, ?help and help?


def _cells(file: Path) -> Iterator[tuple[str, str]]:
    """Yield each code cell's name and text, with IPython's own lines made harmless."""
    try:
        cells = [
            (cell["cell_type"], "".join(cell["source"])) for cell in json.loads(file.read_bytes())["cells"]
        ]
    except (KeyError, TypeError, ValueError):
        raise ValueError("This file is not a Jupyter notebook.") from None
    for number, (kind, text) in enumerate(cells, 1):
        if kind == "code":
            yield f"cell {number}", re.sub(_IPYTHON, r"\1pass", text)


def _run_definitions(sources: dict[str, str], module: ModuleType, notes: list[str]) -> None:
    """Run the definitions and whatever they need, in order. Experiments and training are left out."""
    statements: list[tuple[ast.stmt, CodeType]] = []
    last_engine = next((name for name in reversed(sources) if has_engine(sources[name])), None)
    for name, text in sources.items():
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
        try:
            parts = ast.parse(text, name).body
            statements += [(part, compile(ast.Module([part], []), name, "exec")) for part in parts]
        except SyntaxError as error:
            if name == last_engine:  # An earlier draft must not be marked in its place.
                raise
            notes.append(f"{printable(name)}: {describe(error)}")

    classes = {part.name for part, _ in statements if isinstance(part, ast.ClassDef)}
    kept = {code for part, code in statements if _defines(part, classes)}
    writes = {code: _globals(code, "STORE") | _changed(part) for part, code in statements}
    while True:
        needed = {name for code in kept for name in _globals(code, "LOAD")}
        more = {code for code, names in writes.items() if code not in kept and needed & names}
        if not more:
            break
        kept |= more

    for code in (code for _, code in statements if code in kept):
        try:
            exec(code, vars(module))
        except Exception as error:  # As in a notebook, the rest still runs.
            notes.append(f"{printable(code.co_filename)}: {describe(error)}")


def _defines(statement: ast.stmt, classes: set[str]) -> bool:
    """Say whether it may add to an engine: a class, a function, `import *`, or a change to a class."""
    for part in ast.walk(statement):
        match part:
            case ast.ClassDef() | ast.alias(name="*") | ast.Call(func=ast.Name("setattr")):
                return True
            case ast.FunctionDef(name=name) if (
                part.decorator_list or plain(name) in OP_NAMES or "back" in name
            ):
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
    ops = f"{verb}_GLOBAL", f"{verb}_NAME" if verb == "LOAD" or code.co_name == "<module>" else ""
    inner = (_globals(part, verb) for part in code.co_consts if isinstance(part, CodeType))
    return {step.argval for step in dis.get_instructions(code) if step.opname in ops}.union(*inner)
