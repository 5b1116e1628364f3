"""What the user's own code calls the data that it passed, for Show Python to call it the same."""

from __future__ import annotations

import ast
import linecache
from inspect import getframeinfo
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nn.data.forms import Inputs, Labels


def code_for_data(caller: FrameType, X: Inputs | str | None, y: Labels | None) -> tuple[str, str]:
    """Return Python for X and y: as the call has them, or else variables that hold them, or else X and y."""
    variables = {**caller.f_globals, **caller.f_locals}
    written = _arguments(caller)

    def code_for(parameter: str, given: Inputs | Labels | None) -> str:
        if parameter in written:
            return written[parameter]
        holders = [name for name, held in variables.items() if held is given and not name.startswith("_")]
        return holders[0] if holders else parameter

    return code_for("X", X), code_for("y", y)


def _arguments(caller: FrameType) -> dict[str, str]:
    """Return the text of the arguments of the call that is running, if its source is to be had."""
    info = getframeinfo(caller, 0)
    at = info.positions
    if at is None or not at.lineno:
        return {}
    lines = linecache.getlines(info.filename)[at.lineno - 1 : at.end_lineno]
    try:  # The call's columns are counted in bytes of UTF-8.
        lines[-1] = lines[-1].encode()[: at.end_col_offset].decode()
        call = ast.parse("".join(lines).encode()[at.col_offset :], mode="eval").body
    except (IndexError, SyntaxError, ValueError):
        return {}
    if not isinstance(call, ast.Call) or any(isinstance(given, ast.Starred) for given in call.args):
        return {}
    named = {**dict(zip("Xy", call.args)), **{given.arg or "": given.value for given in call.keywords}}
    return {name: ast.unparse(node) for name, node in named.items()}
