"""Parts to combine with the layers of layers.py: a table of learnt rows, dropout, and a chain of parts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from autograd import Value, pick, uniform, where
from autograd.derivatives.shapes import flatten, unflatten
from autograd.graphs.model_plans import LayerPlan, Network
from nn.module import Module
from nn.support import arguments
from nn.support.arguments import Example, Seed


class Embedding(Module):
    """A table of `count` rows of `size` weights, which start from a standard normal distribution.

    A token, from 0 to count − 1, gives its row. A list of tokens gives their rows joined end to end.

    >>> letters = Embedding(27, 3)
    >>> letters(5) == letters.rows[5], len(letters([5, 0]))
    (True, 6)
    """

    def __init__(self, count: int, size: int, *, seed: Seed = None) -> None:
        count, size = arguments.table_shape(count, size)
        generator = arguments.generator(seed)
        self.rows = [[Value(generator.gauss(0, 1)) for _ in range(size)] for _ in range(count)]

    def __call__(self, x: Example) -> list[Value]:
        tokens = arguments.one_or_several(x)
        return [weight for token in tokens for weight in pick(self.rows, token)]

    def __repr__(self) -> str:
        return f"Embedding({len(self.rows)}, {len(self.rows[0])})"


class Dropout(Module):
    """In training, each input becomes 0 with probability p. The rest grow by 1/(1 − p), to keep the mean.

    >>> Dropout(0.5)([3.0, 3.0])[0] in (0, 6), Dropout(0.5).eval()([3.0, 3.0])
    (True, [3.0, 3.0])
    """

    def __init__(self, p: float = 0.5) -> None:
        self.p = arguments.probability(p)

    def __call__(self, x: Any) -> Any:
        if not self.training or self.p == 0:
            return x
        items, shape = flatten(x, "Dropout's input")
        return unflatten([h * self.factor() for h in items], shape, hasattr(x, "shape"))

    def factor(self) -> Value | float:
        """Return 0 or 1/(1 − p), drawn afresh."""
        return where(uniform() < self.p, 0.0, 1 / (1 - self.p)) if self.p < 1 else 0.0

    def __repr__(self) -> str:
        return f"Dropout({self.p:g})"


class Sequential(Module):
    """Parts in a row, each fed by the one before. A part is a Module or any function of one example.

    >>> from nn import Layer
    >>> Sequential(Embedding(27, 4), Layer(8, 27, "softmax"))
    Sequential(Embedding(27, 4), Layer(8, 27, 'softmax'))
    """

    def __init__(self, *parts: Callable[[Any], Any]) -> None:
        self.parts = arguments.parts(parts)

    def __call__(self, x: Any) -> Any:
        for part in self.parts:
            x = part(x)
        return x

    def describe(self) -> list[LayerPlan]:
        """Return its layers, for `draw`. Dropout changes no wiring."""
        parts: list[Any] = [part for part in self.parts if not isinstance(part, Dropout)]
        embedding = parts[0] if parts and isinstance(parts[0], Embedding) else None
        if embedding is not None:
            del parts[0]
        if not parts or not all(isinstance(part, Network) for part in parts):
            raise TypeError("This Sequential is no chain of layers. Draw what it computes: draw(model(x)).")
        plans = [plan for part in parts for plan in part.describe()]
        if embedding is not None:  # It is drawn as a table that feeds the first layer.
            plans[0] = plans[0]._replace(table=embedding.rows)
        return plans

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, k: int | slice) -> Any:
        """Return one part, or for a slice a Sequential that shares those parts."""
        return Sequential(*self.parts[k]) if isinstance(k, slice) else self.parts[k]

    def __repr__(self) -> str:
        names = [getattr(part, "__name__", None) or repr(part) for part in self.parts]
        return f"Sequential({', '.join(names)})"
