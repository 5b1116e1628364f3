"""Whose a piece of code is, and which names it uses. The snapshot watches only what some code names."""

from __future__ import annotations

import linecache
import re
import sys
from functools import cache, lru_cache
from types import CodeType
from typing import NamedTuple

from autograd.compiler.callers import DEBUGGERS
from autograd.system.imports import OURS

#: Packages that import, show messages or debug. What they do and hold is no part of any result.
HOUSEKEEPING = {"importlib", "_frozen_importlib", "logging", "warnings", "_py_warnings", "tqdm", "IPython"}
HOUSEKEEPING |= {"ipykernel", "_pytest", *DEBUGGERS}

#: Code with one of these words may tell a Value from a number, and so take another path when it is traced.
_TYPE_TESTS = {"isinstance", "type", "hasattr", "isscalar", "is", "match", "except", "suppress"}


@cache
def is_installed(package: str) -> bool:
    """Say whether this is a third party's package, such as NumPy."""
    folders = getattr(sys.modules.get(package), "__path__", None)
    where = str(folders or getattr(sys.modules.get(package), "__file__", ""))
    return "-packages" in where and package not in OURS and package != "__main__"


def is_library(package: str) -> bool:
    """Say whether this package is neither the user's nor ours."""
    return package in sys.stdlib_module_names or package in HOUSEKEEPING or is_installed(package)


class Names(NamedTuple):
    globals: frozenset[str]
    attributes: frozenset[str]  # and any text, which getattr may be given
    reads_grad: bool
    tests_types: bool


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    """Return the names in this code, and in the functions and comprehensions inside it.

    Python lists globals and attributes together. Only the source shows that `model.loss` does not read a
    global called `loss`, so where there is no source, each name counts as both.
    """
    numbers = sorted({line for _, _, line in code.co_lines() if line})
    source = "".join(linecache.getline(code.co_filename, line) for line in numbers)
    after_a_dot = set(re.findall(r"\.(\w+)", source))
    alone = set(re.findall(r"(?<![.\w])\w+", source))
    is_known = bool(source) and set(code.co_names) <= after_a_dot | alone
    not_global = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
    if is_known:
        not_global |= after_a_dot - alone

    constants = [x for held in code.co_consts for x in (held if isinstance(held, tuple) else [held])]
    texts = {part for x in constants if isinstance(x, str) for part in x.split(".") if part.isidentifier()}
    only_calls_grad = is_known and not re.search(r"\.\s*grad\b(?!\()", source)
    inner = [names_in(x) for x in constants if isinstance(x, CodeType)]
    return Names(
        frozenset(code.co_names).difference(not_global).union(*(x.globals for x in inner)),
        frozenset(code.co_names).union(texts, *(x.attributes for x in inner)),
        "grad" in texts
        or ("grad" in code.co_names and not only_calls_grad)
        or any(x.reads_grad for x in inner),
        not is_known or bool(_TYPE_TESTS & (alone | after_a_dot)) or any(x.tests_types for x in inner),
    )
