"""What the page asks of a formula, a program or an engine, and what it gets back.

Both travel as JSON. page/types.d.ts has the same shapes, and says what each field is for.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NotRequired, TypedDict


class Request(TypedDict):
    text: str
    numbers: list[tuple[str, str]]
    fixed: list[str]
    wrt: str
    rate: str
    quiz: bool


class Variable(TypedDict):
    name: str
    typed: str
    number: float | None
    rounded: NotRequired[str]
    grad: NotRequired[str]


class Reply(TypedDict, total=False):
    error: str
    note: str
    page: str
    # For a formula
    mark: tuple[str, str, str]
    root: str
    value: str
    variables: list[Variable]
    wrt: str
    chain: Sequence[Sequence[str | tuple[str, str]]]
    descent: list[tuple[str, str]]
    stuck: str
    loss: str
    expectedFall: str
    unused: list[str]
    # For code
    faulty: list[int]
    lines: list[int]
