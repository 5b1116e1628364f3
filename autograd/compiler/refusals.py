"""`CompileError`, and its message: what the traced code did, on which line, and what to write instead."""

from __future__ import annotations

import linecache
import re
from collections.abc import Iterable
from types import FrameType

from autograd.system.imports import OURS, package_of

_NOT_THE_USERS = {*OURS, "numpy", "contextlib", "copy"}

#: The advice for an action is the first one whose key is among its words.
_ADVICE = {
    "branches": "Write where(condition, a, b), maximum or minimum instead; join conditions with & and |.",
    "makes the op": "Make it with defop instead.",
    "index": "For items[i], write pick(items, i).",
    "calls backward()": "Return the loss, and call backward() and the optimiser outside.",
    "calls predict": "Call the model itself, as in detach(model(x)), or pass the predictions in.",
    "picks": "Pad the rows to one length, or compute every choice and pick among the results.",
    "copies": "Arithmetic never changes a Value, so use it as it is. To copy a list, write list(x).",
    "~": "Write the opposite comparison, or 1 - (a > 0).",
    "into text": "To show it, make the text inside the call of print or of a logger.",
    "as a plain number": "Compute with autograd's functions, as in exp(x) for math.exp(x). "
    "Convert an array, as astype does, before you pass it in.",
    "fails on": "Write it for one number at a time, with arithmetic, where and autograd's functions, "
    "or make it an op with defop.",
}
_USUAL_ADVICE = "Compute with the Values themselves; detach(v) keeps the number and stops the gradient."

#: How Python and NumPy speak of the classes in stand_ins.py, and of an array of those.
_STAND_INS = re.compile(r"\b(StandIn|Condition)\b")
_ARRAYS_OF_THEM = re.compile(r"ufunc|dtype\('O'\)|object arrays")

SourceLine = tuple[str, int]  # a file's name, and a line's number


class CompileError(TypeError):
    """The code does something that a compiled graph could not repeat."""


def users_line(frames: Iterable[tuple[FrameType, int]]) -> SourceLine | None:
    """Return the first line that is the user's, given frames with their line numbers."""
    for frame, line_number in frames:
        if package_of(frame.f_globals.get("__name__")) not in _NOT_THE_USERS:
            return frame.f_code.co_filename, line_number
    return None


def refusal(action: str, line: SourceLine | None) -> CompileError:
    """Return the error for an action such as "branches on a Value"."""
    message = f"The code {action}"
    if line is not None:
        place = f"{line[0]}, line {line[1]}"
        source = linecache.getline(*line).strip()
        message += f" ({place}: {source})" if source else f" ({place})"
    advice = next((advice for words, advice in _ADVICE.items() if words in action), _USUAL_ADVICE)
    return CompileError(f"{message}, which compiled code cannot repeat. {advice}")


def failure_on_stand_ins(error: Exception) -> str:
    """Return the action to refuse, if this is Python's or NumPy's complaint about a stand-in."""
    said = str(error)
    if isinstance(error, CompileError) or not isinstance(error, TypeError | AttributeError):
        return ""
    if not _STAND_INS.search(said) and not _ARRAYS_OF_THEM.search(said):
        return ""
    return f'does something that fails on a traced number, "{_STAND_INS.sub("number", said):.120}"'
