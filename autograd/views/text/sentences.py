"""Sentences that know which of their parts are mathematics, so that `Text.prose` can typeset those.

>>> from autograd.views.names.mathematics import typeset
>>> said = sentence("Zero, because {} is 0.", typeset("$W_{hy}$"))
>>> said, {start: name.latex for start, name in said.symbols.items()}
('Zero, because W_hy is 0.', {14: 'W_{hy}'})
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from string import Formatter

from autograd.views.names.mathematics import Symbol


class Sentence(str):
    """Words with mathematics among them. It is its own plain text, so anything can print it."""

    #: Each piece of mathematics, by the index at which it starts.
    symbols: dict[int, Symbol]


def sentence(template: str, *values: object) -> Sentence:
    """Fill in each {} or {0} of a template, as `str.format` does. A value may be a Symbol or a Sentence."""
    parts = []
    in_turn = iter(values)
    for words, field, _, _ in Formatter().parse(template):
        parts.append(words)
        if field is not None:
            value = values[int(field)] if field else next(in_turn)
            parts.append(value if isinstance(value, str) else str(value))
    return _end_to_end(parts)


def _end_to_end(parts: Sequence[str]) -> Sentence:
    whole = Sentence("".join(parts))
    whole.symbols = {}
    start = 0
    for part in parts:
        if isinstance(part, Symbol):
            whole.symbols[start] = part
        elif isinstance(part, Sentence):
            whole.symbols.update({start + at: name for at, name in part.symbols.items()})
        start += len(part)
    return whole


def joined(parts: Iterable[str], between: str = " ") -> Sentence:
    """Return the parts that are not empty, with `between` between them."""
    separated = [piece for part in parts if part for piece in (between, part)]
    return _end_to_end(separated[1:])
