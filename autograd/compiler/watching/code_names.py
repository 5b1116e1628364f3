"""What a piece of code names, from its bytecode, and whose code it is."""

from __future__ import annotations

import dis
import sys
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any, NamedTuple

_SCIENCE = "numpy scipy pandas polars matplotlib sklearn IPython ipykernel mpmath sympy torch jax jaxlib tqdm"
_THEIR_HELPERS = "narwhals joblib threadpoolctl pyarrow dateutil _pytest"  # pytest is in every assert.
LIBRARIES = {*sys.stdlib_module_names, *_SCIENCE.split(), *_THEIR_HELPERS.split()}

_MESSAGES = {"print", "debug", "info", "warning", "warn"}
_TYPE_TESTS = {"isinstance", "type", "hasattr", "isscalar", "AttributeError", "TypeError", "Exception"}
_ARITHMETIC = {"ZeroDivisionError", "OverflowError", "FloatingPointError", "ArithmeticError"}


class Names(NamedTuple):
    globals: frozenset[str]
    attributes: frozenset[str]  # and any text, which getattr may be given
    imports: frozenset[str]
    with_grad: frozenset[Any]  # the x of each `x.grad` that is read, which may be the module autograd
    catches: bool  # It has a handler that a division by zero would reach.
    tests_types: bool  # It may tell a number from a Value, or a comparison's bool from its node.


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    """Return the names in this code, and in the functions and comprehensions inside it."""
    steps = list(dis.get_instructions(code))
    loaded = {x.argval for x in steps if x.opname.endswith(("_GLOBAL", "LOAD_NAME"))}
    imports = {x.argval for x in steps if x.opname == "IMPORT_NAME"}
    attributes = {x.argval for x in steps if x.opname.endswith(("_ATTR", "_METHOD", "IMPORT_FROM"))}
    texts = (x for held in code.co_consts for x in (held if isinstance(held, tuple) else [held]))
    attributes |= {part for x in texts if isinstance(x, str) for part in x.split(".") if part.isidentifier()}
    with_grad = {a.argval for a, b in pairwise(steps) if (b.opname, b.argval) == ("LOAD_ATTR", "grad")}

    handlers = {b.opname for a, b in pairwise(steps) if a.opname == "PUSH_EXC_INFO"}
    wide = loaded & {*_ARITHMETIC, "Exception", "BaseException"}
    catches = "POP_TOP" in handlers or bool(handlers and wide)  # The first is a bare `except:`.
    tests_types = bool(_TYPE_TESTS & (loaded | attributes)) or any(
        x.opname in ("IS_OP", "MATCH_CLASS") for x in steps
    )
    for inner in (names_in(x) for x in code.co_consts if isinstance(x, CodeType)):
        loaded, attributes = loaded | inner.globals, attributes | inner.attributes
        imports, catches = imports | inner.imports, catches or inner.catches
        with_grad, tests_types = with_grad | inner.with_grad, tests_types or inner.tests_types
    return Names(
        frozenset(loaded),
        frozenset(attributes),
        frozenset(imports),
        frozenset(with_grad),
        catches,
        tests_types,
    )


def is_in_message(frame: FrameType) -> bool:
    """Say whether the frame is between the start and the end of a call that prints or logs."""
    return any(frame.f_lasti in span for span in _messages(frame.f_code))


@lru_cache(maxsize=256)
def _messages(code: CodeType) -> list[range]:
    """Return the offsets of each such call. It ends at the first call that starts no later in the source."""
    steps = [x for x in dis.get_instructions(code) if x.positions and None not in x.positions]
    spans = []
    for i, first in enumerate(steps):
        if first.opname.endswith(("_GLOBAL", "_ATTR", "_METHOD")) and first.argval in _MESSAGES:
            calls = (k for k in range(i, len(steps) - 1) if steps[k].opname.startswith("CALL"))
            k = next((k for k in calls if _start(steps[k]) <= _start(first)), None)
            if k is not None and (first.argval == "print" or steps[k + 1].opname == "POP_TOP"):
                spans.append(range(first.offset, steps[k + 1].offset))
    return spans


def _start(step: Any) -> tuple[int, int]:
    return step.positions.lineno, step.positions.col_offset
