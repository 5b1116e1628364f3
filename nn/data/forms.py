"""The types of a model, X and y, as a user may hand them to `fit`, `predict` and the plots.

`tables` reads X from any of these forms, and `labels` reads y.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, Protocol

from nn.support.arguments import Example

if TYPE_CHECKING:
    from numpy import generic
    from numpy.typing import NDArray


class SupportsArray(Protocol):
    """A table that NumPy can read, such as a DataFrame of pandas or Polars."""

    def __array__(self) -> NDArray[generic]: ...

    def __len__(self) -> int: ...


#: X: one row of numbers for each example, or one number for each.
Inputs = Iterable[Example] | SupportsArray
#: y: for each example a number, a row of numbers, or the name of a class, such as "cat" or True.
Labels = Iterable[Example | Hashable] | SupportsArray
#: A Module, or any function of one example. It gets a number, a list or an array, as X's rows are.
Model = Callable[[Any], Example]
