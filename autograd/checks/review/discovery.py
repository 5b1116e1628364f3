"""Finding a learner's class in a module, and how to start its backward pass."""

from __future__ import annotations

import dis
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_forms import OP_NAMES, takes
from autograd.checks.review.timed_calls import contained, printable
from autograd.checks.review.trials import Bench
from autograd.engine import Value
from autograd.learners.identifying import plain
from autograd.learners.nodes import attributes, is_engine, layout_of
from autograd.system.imports import package_of

_A_PASS = r"(run|do|get|compute|auto)?(back(wards?|prop\w*)|grad(s|ients?)?|diff(erentiate)?|reverse)(pass)?"


def engine_in(module: ModuleType) -> type | None:
    """Return the module's engine. Of several, it is the last one that can be tested."""

    def has_backward(kind: type) -> bool:
        return any("back" in name.lower() for name in dir(kind))

    def rank(kind: type) -> tuple[bool, ...]:
        is_own = kind.__module__ == module.__name__
        is_leaf = contained(lambda: layout_of(kind).inputs).result is not None
        return has_backward(kind) and is_engine(kind), is_leaf, is_own

    found = [
        kind
        for kind in vars(module).values()
        if isinstance(kind, type) and kind is not Value
        if (is_engine(kind) and package_of(kind.__module__) not in sys.stdlib_module_names)
        or (has_backward(kind) and kind.__module__ == module.__name__)
    ]
    return max(reversed(found), key=rank, default=None)


def functions_beside(engine: type, module: ModuleType | None) -> dict[str, Any]:
    """Return the functions of the module, and those written in the same one as the class.

    A kind of node counts too, if it has an op's name, as in Tanh(a).
    """
    family = tuple(filter(is_engine, engine.__mro__))

    def ops_in(names: Mapping[str, Any]) -> dict[str, Any]:
        kinds = {name: x for name, x in names.items() if isinstance(x, type) and issubclass(x, family)}
        return {name: kind for name, kind in kinds.items() if plain(name) in OP_NAMES}

    names = vars(module) if module else {}
    found = {name: f for name, f in names.items() if inspect.isfunction(f)} | ops_in(names)
    members = (
        x for base in engine.__mro__ if base.__module__ == engine.__module__ for x in vars(base).values()
    )
    for method in map(inspect.unwrap, filter(inspect.isfunction, members)):
        names = getattr(method, "__globals__", {})
        found |= {name: f for name, f in names.items() if getattr(f, "__globals__", None) is names}
        found |= ops_in(names)
    return found


def bench_for(engine: type, functions: Mapping[str, Any]) -> Bench | Finding:
    """Learn how to drive the class, or say why it cannot be driven."""
    code = f"a = {printable(engine.__name__)}(2.0)"
    look = contained(lambda: layout_of(engine))
    if look.error:
        return Finding("hangs" if look.hung else "interface", code, "a node that holds 2", look.error)
    bench = Bench(look.result, scope={**functions, engine.__name__: engine})

    # Others are only called if nothing has "back" in its name, since one might draw or save something.
    starts = dict(_ways_to_start(bench, functions))
    named = [start for start in starts if "back" in start.lower()]
    named = [start for start in named if "1.0" not in start] or named
    others = (
        [] if any(starts[start] for start in named) else [start for start in starts if start not in named]
    )
    others.sort(key=lambda start: not re.search("grad|prop|diff|deriv|revers|chain", start.lower()))
    for start in named + others:
        if gradient := contained(partial(_gradient_moved_by, bench, start)).result:
            bench.backward, bench.layout = start, replace(bench.layout, gradient=gradient)
            break
    else:
        if not named:
            return Finding("interface", code, "a method such as a.backward()", "none that gives a gradient")
        bench.backward = max(named, key=starts.__getitem__)

    if bench.layout.gradient is None:
        return Finding("interface", code, "an attribute such as a.grad", "none that holds a gradient")
    first = contained(lambda: bench.layout.gradient_of(bench.layout.new(2.0)))
    if first.result != 0:
        name = f"a.{bench.layout.gradient}"
        return Finding("start", code, f"{name} = 0", first.error or f"{name} = {first.result:g}")
    return bench


def _ways_to_start(bench: Bench, functions: Mapping[str, Any]) -> Iterator[tuple[str, bool]]:
    """Yield each call that might be a backward pass, and False if it is a rule that one node holds."""
    engine = bench.layout.leaf

    def members() -> dict[str, Any]:
        node = engine(2.0)
        return {name: getattr(node, name, None) for name in sorted(dir(node), key=len) if name[0] != "_"}

    for name, member in (contained(members).result or {}).items():
        if (
            inspect.isroutine(member)
            and plain(name) not in OP_NAMES
            and (takes(member, 0) or takes(member, 1))
        ):
            yield f"{{}}.{name}({'' if takes(member, 0) else '1.0'})", hasattr(engine, name)
    for name, function in functions.items():
        # A notebook is full of functions, so one is called only if it is named for a pass or acts like one.
        if name[0] != "_" and takes(function, 1):
            if re.fullmatch(_A_PASS, plain(name)):
                yield f"{name}({{}})", "back" in name.lower()
            elif "back" not in name.lower() and _sets(function, bench.layout.gradient):
                yield f"{name}({{}})", False


def _sets(function: Any, attribute: str | None) -> bool:
    steps = dis.get_instructions(function) if inspect.isfunction(function) else ()
    return any(step.opname == "STORE_ATTR" and step.argval == attribute for step in steps)


def _gradient_moved_by(bench: Bench, start: str) -> str | None:
    """Return the attribute in which this call leaves a leaf two ops away a gradient, if it does."""
    nodes = bench.execute(f"y = a * b * c\n{start.format('y')}", {"a": 2.0, "b": 3.0, "c": 5.0})
    layout, a = layout_of(nodes["y"]), nodes["a"]
    right = (name for name, held in attributes(a).items() if isinstance(held, int | float) and held == 15)
    return next(right, layout.gradient if layout.gradient_of(a) else None)
