"""Numbers, text, arrays, tables and containers of them, as JSON and back, each with its type.

None, booleans, ints, floats and text are themselves, and a list is a list. Anything else is an object with
one entry, {kind: parts}, whose parts are spelt in the same way. `records`, `nests` and `value_attributes` use
this for all that they put in a file's description.
"""

from __future__ import annotations

import base64
import datetime
import json
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from autograd import Value
from autograd.system.imports import package_of
from nn.storage.tensor_file import RESERVED, Tensors
from nn.support.search import is_row

_AS_THEY_ARE = frozenset({type(None), bool, int, float, str})
_TENSOR_TYPES = frozenset(map(np.dtype, "?bhiqBHIQefd"))  # bool, and ints and floats of up to 64 bits
_FACTORIES = {None: None} | {kind.__name__: kind for kind in (int, float, str, list, set, dict)}
#: A function that takes a thing apart, and one that makes it again from the parts.
_Kind = tuple[Callable[[Any], Sequence[object]], Callable[..., object]]


class NotPlainError(TypeError):
    """Something is not data, or holds something that is not. The argument is that thing."""


def _pandas() -> ModuleType:
    return import_module("pandas")


def _pairs(mapping: Mapping[object, object]) -> list[list[object]]:
    to_json(list(mapping))  # A Value may be an item, but not a key.
    return [list(mapping), list(mapping.values())]


def _factory(mapping: defaultdict[object, object]) -> str | None:
    for name, factory in _FACTORIES.items():
        if mapping.default_factory is factory:
            return name
    raise NotPlainError(mapping)


def _column(column: Any) -> list[Any]:
    """Return the cells and the type of a Series or an Index."""
    if isinstance(column.dtype, np.dtype):
        return [column.to_numpy(), str(column.dtype)]
    if column.dtype.name == "category":
        return [column.array, None]
    return [column.to_numpy(object, na_value=None), str(column.dtype)]


def _frame(columns: list[Any], names: Any, index: Any) -> Any:
    series = {k: _pandas().Series(cells, dtype=dtype) for k, (cells, dtype) in enumerate(columns)}
    return _pandas().DataFrame(series, range(len(index))).set_axis(names, axis=1).set_axis(index)


def _member(module: str, kind: str, value: object) -> Enum:
    """Find an Enum among the classes that are already defined. Nothing is imported."""
    found: object = sys.modules.get(module)
    for name in kind.split("."):
        found = getattr(found, "__dict__", {}).get(name)
    if not (isinstance(found, type) and issubclass(found, Enum)):
        raise ValueError(f"it holds a member of the Enum {module}.{kind}. Define or import that first")
    return found(value)


def _enum(member: Enum) -> list[object]:
    if "<locals>" in type(member).__qualname__:
        raise NotPlainError(member)
    return [type(member).__module__, type(member).__qualname__, member.value]


def _iso(kind: type[datetime.date] | type[datetime.time]) -> _Kind:
    return lambda x: [x.isoformat()], kind.fromisoformat


_KINDS: dict[str, _Kind] = {
    "tuple": (list, lambda *items: items),
    "set": (lambda x: sorted(x, key=repr), lambda *items: set(items)),
    "frozenset": (lambda x: sorted(x, key=repr), lambda *items: frozenset(items)),
    "deque": (lambda x: [list(x), x.maxlen], deque),
    "dict": (_pairs, lambda keys, items: dict(zip(keys, items))),
    "OrderedDict": (_pairs, lambda keys, items: OrderedDict(zip(keys, items))),
    "Counter": (lambda x: [dict(x)], Counter),
    "defaultdict": (lambda x: [_factory(x), dict(x)], lambda name, x: defaultdict(_FACTORIES[name], x)),
    "range": (lambda x: [x.start, x.stop, x.step], range),
    "slice": (lambda x: [x.start, x.stop, x.step], slice),
    "bytes": (lambda x: [base64.b64encode(x).decode()], base64.b64decode),
    "complex": (lambda x: [x.real, x.imag], complex),
    "Fraction": (lambda x: [x.numerator, x.denominator], Fraction),
    "Decimal": (lambda x: [str(x)], Decimal),
    "date": _iso(datetime.date),
    "time": _iso(datetime.time),
    "datetime": _iso(datetime.datetime),
    "timedelta": (lambda x: [x.days, x.seconds, x.microseconds], datetime.timedelta),
    "Enum": (_enum, _member),
    "scalar": (lambda x: [np.asarray(x)], lambda array: array[()]),
    "dtype": (lambda x: [dtype_to_descr(x)], descr_to_dtype),
    "objects": (
        lambda x: [list(x.flat), x.shape],
        lambda items, shape: np.fromiter(items, object).reshape(shape),
    ),
    "ndarray": (
        lambda x: [x.tobytes(), x.dtype, x.shape],
        lambda raw, dtype, shape: np.frombuffer(raw, dtype).reshape(shape).copy(),
    ),
    "matrix": (lambda x: [np.asarray(x)], lambda array: array.view(np.matrix)),
    "MaskedArray": (lambda x: [x.data, np.ma.getmaskarray(x)], np.ma.MaskedArray),
    "Interval": (lambda x: [x.left, x.right, x.closed], lambda *parts: _pandas().Interval(*parts)),
    # `asm8` is pandas's name for the same time as a NumPy scalar, which for a Timestamp is in UTC.
    "Timestamp": (
        lambda x: [x.asm8, x.tz and str(x.tz)],
        lambda at, tz: _pandas().Timestamp(at, tz="UTC").tz_convert(tz),
    ),
    "Timedelta": (lambda x: [x.asm8], lambda span: _pandas().Timedelta(span)),
    "Period": (lambda x: [x.ordinal, x.freqstr], lambda n, freq: _pandas().Period(ordinal=n, freq=freq)),
    "Categorical": (
        lambda x: [x.codes, x.categories, x.ordered],
        lambda *parts: _pandas().Categorical.from_codes(*parts),
    ),
    "Index": (
        lambda x: [*_column(x), x.name],
        lambda cells, dtype, name: _pandas().Index(cells, dtype=dtype, name=name, tupleize_cols=False),
    ),
    "MultiIndex": (
        lambda x: [x.get_level_values(k) for k in range(x.nlevels)],
        lambda *levels: _pandas().MultiIndex.from_arrays(levels),
    ),
    "Series": (
        lambda x: [*_column(x), x.index, x.name],
        lambda cells, dtype, index, name: _pandas().Series(cells, index, dtype, name),
    ),
    "DataFrame": (lambda x: [[_column(column) for _, column in x.items()], x.columns, x.index], _frame),
}  # fmt: skip
_LIBRARIES = "builtins", "collections", "datetime", "decimal", "fractions", "numpy", "pandas"


def _kind(thing: Any) -> str:
    """Return the thing's name in `_KINDS`, or raise NotPlainError."""
    kind = type(thing)
    for name, base in ("Enum", Enum), ("scalar", np.generic), ("dtype", np.dtype):
        if issubclass(kind, base):
            return name
    if kind is np.ndarray and thing.dtype.hasobject:
        name = "objects" if thing.dtype == object else ""  # Records with objects in them have no kind.
    elif kind.__name__.endswith("Index") and kind.__name__ != "MultiIndex":
        name = "Index"
    else:
        name = kind.__name__
    if name not in _KINDS or package_of(kind.__module__) not in _LIBRARIES:
        raise NotPlainError(thing)
    return name


def to_json(
    thing: object, tensors: Tensors | None = None, name: str = "", values: list[Value] | None = None
) -> Any:
    """Return data as JSON, or raise NotPlainError.

    If `tensors` is given, arrays of numbers go there, under `name`. If `values` is given, Values are allowed:
    each is added to that list, and is spelt as its position there.
    """
    if type(thing) in _AS_THEY_ARE:
        return thing
    if values is not None and isinstance(thing, Value):
        values.append(thing)
        return {"Value": len(values) - 1}
    if type(thing) is list:
        if values is not None and is_row(thing):
            values += thing
            return {"Values": [len(values) - len(thing), len(values)]}
        if _AS_THEY_ARE.issuperset(map(type, thing)):
            return thing
        return [to_json(item, tensors, name, values) for item in thing]
    if tensors is not None and type(thing) is np.ndarray and thing.dtype in _TENSOR_TYPES and thing.size > 1:
        if name in tensors or name == RESERVED:
            name = f"{name}:{len(tensors)}"
        tensors[name] = np.ascontiguousarray(thing)
        return {"tensor": name}
    kind = _kind(thing)
    take_apart, _ = _KINDS[kind]
    return {kind: to_json(take_apart(thing), tensors, name, values)}


def to_json_or_none(keys: list[object]) -> Any:
    """Return a container's keys as JSON, or None if they are not plain data.

    Even a single key comes in a list, so that the key None differs from that answer.
    """
    try:
        return to_json(keys)
    except NotPlainError:
        return None


def from_json(spelt: Any, tensors: Tensors, values: Sequence[Value] = ()) -> Any:
    """Return what `to_json` was given."""
    if type(spelt) is list:
        if _AS_THEY_ARE.issuperset(map(type, spelt)):
            return spelt
        return [from_json(item, tensors, values) for item in spelt]
    if type(spelt) is not dict:
        return spelt
    ((kind, parts),) = spelt.items()
    if kind == "tensor":
        return tensors[parts].copy()
    if kind == "Value":
        return values[parts]
    if kind == "Values":
        start, stop = parts
        return list(values[start:stop])
    _, make = _KINDS[kind]
    return make(*from_json(parts, tensors, values))


def same_data(one: object, other: object) -> bool:
    """Say whether two pieces of data have the same types and contents. NaN is the same as NaN."""
    return type(one) is type(other) and json.dumps(to_json(one)) == json.dumps(to_json(other))
