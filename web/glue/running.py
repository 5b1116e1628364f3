"""Running what is in the editor, and saying where it failed."""

from __future__ import annotations

import ast
import linecache
import sys
import traceback
from types import ModuleType
from typing import Any

import autograd

FILE = "your code"


def new_module(name: str) -> ModuleType:
    """Return an empty module, which dataclasses and pickle can find by its name."""
    sys.modules[name] = module = ModuleType(name)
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
    return ast.parse(source, FILE).body


def execute(body: list[ast.stmt], variables: dict[str, Any]) -> None:
    exec(compile(ast.Module(body, []), FILE, "exec", dont_inherit=True), variables)


def failure(error: BaseException) -> dict[str, Any]:
    """Return the reply for an error: its traceback through the user's own lines, and the last of those."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename == FILE]
    line = report.stack[-1].lineno if report.stack else None
    if isinstance(error, SyntaxError) and error.filename == FILE:
        line = error.lineno
    text = "".join(report.format(chain=False))
    if isinstance(error, NameError) and error.name in autograd.__all__:
        text += f"\nTo use buthow's, begin with: from autograd import {error.name}"
    if isinstance(error, ModuleNotFoundError) or "needs Numba" in text:
        text += "\nThis page has only buthow, NumPy and the standard library. "
        text += "For the rest, install buthow on your own computer."
    return {"error": text.rstrip()[-10_000:], "line": line}
