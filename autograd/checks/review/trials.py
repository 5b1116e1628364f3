"""Running one small program on a learner's class and on ours."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from textwrap import indent
from typing import Any

from autograd.checks.review.timed_calls import Outcome, contained
from autograd.custom import defop
from autograd.engine import Value

POINT = (2.0, 3.0, 5.0, 7.0)  # a, b, c and d, unless a trial says otherwise

_SPELLINGS = {
    "data": ("data", "value", "val"),
    "grad": ("grad", "gradient"),
    "backward": ("backward", "backprop", "backwards"),
}

# Engines differ on these ops' constants, so their slopes are held against their own values.
_BY_CONVENTION = re.compile(r"a\.(leaky_relu|elu|gelu)\(\)")


def same(xs: Sequence[float], ys: Sequence[float]) -> bool:
    """Say whether two lists agree, loosely enough for an engine in float32."""
    return all(isclose(x, y, rel_tol=1e-4, abs_tol=1e-7) for x, y in zip(xs, ys, strict=True))


@dataclass
class Trial:
    """A program that computes y from leaves, and its results: y's number, then each leaf's gradient."""

    code: str  # as the learner would type it
    names: list[str]
    expected: list[float]
    actual: list[float]  # empty if the program raised
    root_grad: float
    outcome: Outcome

    @property
    def passed(self) -> bool:
        return bool(self.actual) and same(self.actual, self.expected)

    def gave(self, grads: Sequence[float]) -> bool:
        """Say whether y was right and the first leaves got these gradients."""
        return bool(self.actual) and same(self.actual[: len(grads) + 1], [self.expected[0], *grads])


class Hung(Exception):
    """A trial gave no answer, which ends the review. Its one argument is the Trial."""


class Bench:
    """A learner's class, with what we have learnt about how to drive it."""

    def __init__(self, engine: type) -> None:
        self.engine = engine
        self.spelling = {word: word for word in _SPELLINGS}
        self.sets_root = False  # whether we set the root's gradient, to see past a class that does not

    def first_look(self) -> Outcome:
        """Find what the class calls things. The result is a new leaf's number and gradient."""

        def look() -> list[float]:
            leaf = self.engine(2.0)
            for word, spellings in _SPELLINGS.items():
                self.spelling[word] = next((name for name in spellings if hasattr(leaf, name)), word)
            getattr(leaf, self.spelling["backward"])
            return [self._read(leaf, "data"), self._read(leaf, "grad")]

        return contained(look)

    def _read(self, node: Any, word: str) -> float:
        x = getattr(node, self.spelling[word])
        x = x() if callable(x) else x
        if isinstance(x, self.engine):
            return self._read(x, "data")
        return 0.0 if x is None and word == "grad" else float(x.item() if hasattr(x, "item") else x)

    def run(self, source: str, point: Sequence[float] = POINT, passes: int = 1, rounds: int = 0) -> Trial:
        """Run `source`, whose leaves are among a, b, c and d, and then backward from y.

        With `rounds`, do so that many times on the same leaves, zeroing them first as a training loop does.
        """
        numbers = dict(zip("abcd", (*point, *POINT[len(point) :])))
        leaves = {name: x for name, x in numbers.items() if _is_leaf(source, name)}
        data, grad, backward = self.spelling.values()

        def theirs() -> list[float]:
            nodes = {name: self.engine(x) for name, x in leaves.items()}
            for _ in range(rounds or 1):
                for node in nodes.values() if rounds else ():
                    setattr(node, grad, 0.0)
                y = _build(source, nodes)
                if not hasattr(y, backward):
                    raise TypeError(f"y is of type {type(y).__name__}, but an op must return a new node")
                for _ in range(passes):
                    if self.sets_root:
                        setattr(y, grad, 1.0)
                    getattr(y, backward)()
            return [self._read(y, "data"), *(self._read(node, "grad") for node in (*nodes.values(), y))]

        shown = source + f"\ny.{grad} = 1.0" * self.sets_root + f"\ny.{backward}()" * passes
        if rounds:
            zeroing = "".join(f"{name}.{grad} = " for name in leaves) + "0.0"
            shown = f"for _ in range({rounds}):\n" + indent(f"{zeroing}\n{shown}", "    ")
        outcome = contained(theirs)
        *actual, root_grad = outcome.result or [0.0]
        setup = (
            f"{', '.join(leaves)} = {', '.join(f'{self.engine.__name__}({x!r})' for x in leaves.values())}"
        )
        names = [f"y.{data}", *(f"{name}.{grad}" for name in leaves)]
        expected = self._expected(source, leaves, numbers["a"], passes)
        trial = Trial(f"{setup}\n{shown}", names, expected, actual, root_grad, outcome)
        if outcome.hung:
            raise Hung(trial)
        return trial

    def _expected(self, source: str, leaves: dict[str, float], a: float, passes: int) -> list[float]:
        names = {}
        if match := _BY_CONVENTION.search(source):
            method, h = match[1], 1e-2
            near = contained(
                lambda: [self._read(getattr(self.engine(a + k * h), method)(), "data") for k in range(-2, 3)]
            ).result
            if near and all(abs(y) < 1e6 for y in near):
                slope = (near[0] - 8 * near[1] + 8 * near[3] - near[4]) / (12 * h)
                names["own"] = defop(method, lambda _: near[2], lambda *_: slope)
                source = source.replace(match[0], "own(a)")
        nodes = {name: Value(x) for name, x in leaves.items()}
        y = _build(source, nodes | names)
        for _ in range(passes):
            y.backward()
        return [y.data, *(node.grad for node in nodes.values())]


def _is_leaf(source: str, name: str) -> bool:
    return re.search(rf"\b{name}\b", source) is not None and f"{name} = " not in source


def _build(source: str, names: Mapping[str, Any]) -> Any:
    scope = dict(names)
    exec(source, scope)  # The programs are our own, and the report shows them as they ran.
    return scope["y"]
