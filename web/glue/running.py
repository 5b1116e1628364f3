"""Running what is in the editor, and saying where it failed, for python.py and engine.py."""

from __future__ import annotations

import ast
import linecache
import sys
import traceback
from importlib import import_module
from types import ModuleType
from typing import Any

from autograd.checks.grader.magics import parse_without_magics
from glue.messages import Reply

FILE = "your code"  # the name that tracebacks give the program
_MAX_ERROR = 10_000  # characters, from the end of a traceback
_IMPORTS = "    import nn\n    from autograd import Value"


def new_module(name: str) -> ModuleType:
    """Return an empty module, which dataclasses and pickle can find by its name."""
    module = ModuleType(name)
    sys.modules[name] = module
    return module


def run(source: str, variables: dict[str, Any]) -> Any:
    """Run a program and, as a notebook does, return its last line's value if that is an expression."""
    body = statements(source)
    last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
    execute(body, variables)
    if isinstance(last, ast.Expr):
        return eval(compile(ast.Expression(last.value), FILE, "eval", dont_inherit=True), variables)
    return None


def statements(source: str) -> list[ast.stmt]:
    """Parse a program, and keep its lines for tracebacks."""
    linecache.cache[FILE] = len(source), None, source.splitlines(keepends=True), FILE
    return parse_without_magics(source, FILE).body


def execute(body: list[ast.stmt], variables: dict[str, Any]) -> None:
    exec(compile(ast.Module(body, []), FILE, "exec", dont_inherit=True), variables)


def failure(error: BaseException) -> Reply:
    """Return the reply for an error: its traceback through the user's own lines, and the last of those."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename == FILE]
    line = report.stack[-1].lineno if report.stack else None
    if isinstance(error, SyntaxError) and error.filename == FILE:
        line = error.lineno
    text = "".join(report.format(chain=False))
    advice = _import_advice(error)
    if advice:
        # Python's own guess, such as "Did you mean", would lead elsewhere.
        text = text.rstrip().rpartition("\n")[0] + f"\n{type(error).__name__}: {error}\n\n{advice}"
    elif isinstance(error, ModuleNotFoundError) or "needs Numba" in text:
        text += "\nThis page has only buthow, NumPy and the standard library. "
        text += "For the rest, install buthow on your own computer."
    return {"error": text.rstrip()[-_MAX_ERROR:], "faulty": [line] if line else []}


def _import_advice(error: BaseException) -> str:
    """Return the import that the program lacks, if it is one of buthow's."""
    if isinstance(error, ModuleNotFoundError):
        package = (error.name or "").partition(".")[0]
        if package in ("buthow", "autograd", "nn"):
            return f"buthow's two packages are autograd and nn. Begin with:\n{_IMPORTS}"
        if package == "micrograd":
            return f"buthow has micrograd's Value, and its MLP as nn.MLP. Import them with:\n{_IMPORTS}"
    if isinstance(error, NameError):
        if error.name in ("autograd", "nn"):
            return f"Begin with: import {error.name}"
        for package in "autograd", "nn":
            if error.name in import_module(package).__all__:
                return f"To use buthow's, begin with: from {package} import {error.name}"
    return ""
