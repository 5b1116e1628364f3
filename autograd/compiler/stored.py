"""A Value that traced code stored, as in `self.hidden = h`. Compiled calls do not renew it.

It can still be copied, saved and drawn along with its model, but to compute with it is an error.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from types import MemberDescriptorType
from typing import NoReturn

from autograd.compiler.callers import is_our_frame
from autograd.engine import Value, apply
from autograd.support.floats import number
from autograd.support.steps import OnStep

#: Where a Value really keeps its number. `Stored` hides that behind a property of the same name.
_slot: MemberDescriptorType = vars(Value)["_data"]


def _refuse() -> NoReturn:
    raise RuntimeError(
        "This Value was stored by code that has been compiled, by jit, fit or predict. Compiled calls do "
        "not renew it, so its number is out of date. Return it from that code along with the result, "
        "or first call the code without compiling, as in model(x)."
    )


class Stored(Value):
    __slots__ = ()
    _pickled_as = Value

    # All arithmetic goes through `apply`, which reads this. Methods would miss the right side of a + b.
    @property
    def _data(self) -> float:
        if sys._getframe(1).f_code is apply.__code__:
            _refuse()
        return float(_slot.__get__(self))

    @_data.setter
    def _data(self, data: float) -> None:
        _slot.__set__(self, data)
        self.__class__ = Value  # type: ignore[assignment]  # It is up to date again, as after nn.load.

    @property
    def data(self) -> float:
        if not is_our_frame(sys._getframe(1)):
            _refuse()
        return self._data

    @data.setter
    def data(self, data: float) -> None:
        self._uncompilable("sets .data")
        self._data = number(data)

    def backward(self, on_step: OnStep | None = None) -> None:
        _refuse()


def mark_as_stored(values: Iterable[Value]) -> None:
    """Make these raise when they are used. A leaf is spared, since every call would store the same number."""
    for value in values:
        if type(value) is Value and value.op is not None:
            value.__class__ = Stored
