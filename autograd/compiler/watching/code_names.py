"""Whose a piece of code is, and which names it uses. The snapshot watches only what some code names."""

from __future__ import annotations

import linecache
import re
import sys
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from autograd.compiler.callers import DEBUGGERS
from autograd.system.imports import OURS

#: Packages that import, show messages or debug. What they do and hold is no part of any result.
HOUSEKEEPING = {"importlib", "_frozen_importlib", "logging", "warnings", "_py_warnings", "tqdm", "IPython"}
HOUSEKEEPING |= {"ipykernel", "_pytest", *DEBUGGERS}

#: Code with one of these words may tell a Value from a number, and so take another path when it is traced.
_TYPE_TESTS = {"isinstance", "type", "hasattr", "isscalar", "is", "match", "except", "suppress"}

#: Among the names of attributes, this stands for all. Code gets it by using one of `_BY_ANY_NAME`.
ANY_NAME = "*"
_BY_ANY_NAME = {"getattr", "hasattr", "attrgetter", "vars", "__dict__", "AttributeError"}


@cache
def is_installed(package: str) -> bool:
    """Say whether this is a third party's package, such as NumPy."""
    if package in OURS or package == "__main__" or package in sys.stdlib_module_names:
        return False
    module = sys.modules.get(package)
    folder = next(iter(getattr(module, "__path__", ())), None)  # A package has one, and a lone module none.
    path = Path(folder or getattr(module, "__file__", None) or "")
    if path.parent.name.endswith("-packages"):
        return True
    # `pip install --target` uses any folder, and lists the files that it put there.
    records = path.parent.glob("*.dist-info/RECORD") if path.name else ()
    return any(path.name in re.findall(r"(?m)^[^/,]+", record.read_text("utf-8")) for record in records)


def is_library(package: str) -> bool:
    """Say whether this package is neither the user's nor ours."""
    return package in sys.stdlib_module_names or package in HOUSEKEEPING or is_installed(package)


class NamesUsed(NamedTuple):
    globals: frozenset[str]
    attributes: frozenset[str]  # and those in text, such as "k" for getattr or "{0.k}" for format
    reads_grad: bool
    tests_types: bool


@lru_cache(maxsize=1024)
def names_used_by(code: CodeType) -> NamesUsed:
    """Return the names in this code, and in the functions and comprehensions inside it.

    Python lists globals and attributes together. Only the source shows that `model.loss` does not read a
    global called `loss`, so where there is no source, each name counts as both.
    """
    numbers = sorted({line for _, _, line in code.co_lines() if line})
    source = "".join(linecache.getline(code.co_filename, line) for line in numbers)
    after_a_dot = set(re.findall(r"\.(\w+)", source))
    alone = set(re.findall(r"(?<![.\w])\w+", source))
    # The source can be trusted only if it has every name that the code has.
    is_known = bool(source) and set(code.co_names) <= after_a_dot | alone
    not_global = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
    if is_known:
        not_global |= after_a_dot - alone

    constants = [x for held in code.co_consts for x in (held if isinstance(held, tuple) else [held])]
    parts = [part for x in constants if isinstance(x, str) for part in re.split(r"[.{}:]", x)]
    texts = set(filter(str.isidentifier, parts))
    if _BY_ANY_NAME.intersection(code.co_names):
        texts.add(ANY_NAME)
    only_calls_grad = is_known and not re.search(r"\.\s*grad\b(?!\()", source)  # as in autograd.grad(f)
    reads_grad = "grad" in texts or ("grad" in code.co_names and not only_calls_grad)
    tests_types = not is_known or not _TYPE_TESTS.isdisjoint(alone | after_a_dot)
    inner = [names_used_by(x) for x in constants if isinstance(x, CodeType)]
    return NamesUsed(
        frozenset(code.co_names).difference(not_global).union(*(x.globals for x in inner)),
        frozenset(code.co_names).union(texts, *(x.attributes for x in inner)),
        reads_grad or any(x.reads_grad for x in inner),
        tests_types or any(x.tests_types for x in inner),
    )
