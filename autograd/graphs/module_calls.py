"""Which module made a node, and in which call. `nn` leaves these marks, and the views fold by them."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from autograd.engine import Value
from autograd.graphs.holders import entries
from autograd.support.ancestry import clock
from autograd.support.base import watcher
from autograd.support.copying import Recipe


@dataclass(eq=False, slots=True)
class Call:
    """One call of a module. It made the nodes whose ages lie between `start` and `end`.

    Its outputs hold it. It holds no node, and its module only weakly, so it keeps nothing alive.
    """

    name: str
    module: weakref.ref[Any]  # The calls of one module share this object.
    start: float
    end: float

    def __reduce__(self) -> Recipe:
        return bool, ()  # A copy's nodes have other ages, so it gets False in place of each call.


def mark_calls(kind: Any, prepare: Callable[[Any, Any], Any]) -> None:
    """Have this class's `__call__` mark what it returns. `prepare(x, module)` sees its first argument."""
    method = kind.__call__
    if not isinstance(vars(kind).get("__call__"), FunctionType):  # It is inherited, or no plain function.
        return

    @functools.wraps(method)
    def marking(module: Any, /, *args: Any, **options: Any) -> Any:
        if args:
            args = (prepare(args[0], module), *args[1:])
        start = next(clock)
        result = method(module, *args, **options)
        if watcher.get() is None:  # Nobody draws what the compiler traces.
            call = Call(type(module).__name__, weakref.ref(module), start, next(clock))
            for output in output_values(result):
                if output.age > start and output.op is not None:
                    output._calls = (*getattr(output, "_calls", ()), call)
        return result

    kind.__call__ = marking


def output_values(result: Any, depth: int = 3) -> Iterator[Value]:
    """Yield the Values in what a model returned: one Value, or lists, arrays and dicts of them."""
    if isinstance(result, Value):
        yield result
    elif depth:
        for _, item in entries(result) or ():
            yield from output_values(item, depth - 1)


def calls_in(nodes: Iterable[Value]) -> dict[Call, list[Value]]:
    """Return each call with its outputs among these nodes, in the order that the calls began."""
    outputs: dict[Call, list[Value]] = {}
    for node in nodes:
        for call in filter(None, getattr(node, "_calls", ())):
            outputs.setdefault(call, []).append(node)
    return dict(sorted(outputs.items(), key=lambda item: item[0].start))
