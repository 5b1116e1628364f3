"""Finding a learner's own class and functions, its gradient and its backward pass.

The gradient and the pass are known by their usual names, or by names that the caller gives. What is found
becomes a `TrialRunner`, on which the checks run their programs.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from types import FunctionType, ModuleType

from autograd.checks.review.findings import Finding
from autograd.checks.review.op_forms import OP_NAMES, takes
from autograd.checks.review.timed_calls import INSTALLED, contained, terminal_safe
from autograd.checks.review.trials import Definitions, TrialRunner
from autograd.learners.identifying import folded_name
from autograd.learners.nodes import attributes_and_properties, is_engine, layout_of
from autograd.system.imports import package_of


def is_named_as_a_pass(name: str) -> bool:
    word = folded_name(name)
    is_usual = word == "back" or word.startswith(("backward", "backprop", "backpass"))
    return is_usual and not name.startswith("_")


def methods_of(kind: type) -> list[FunctionType]:
    """Return the methods that a class defines itself."""
    return [inspect.unwrap(member) for member in vars(kind).values() if inspect.isfunction(member)]


def is_borrowed(thing: object, module_name: str) -> bool:
    """Say whether a function or class comes from an installed package other than the one under review."""
    if isinstance(thing, type):
        # A class that defines no method is judged by the nearest base that does.
        methods = next(filter(None, map(methods_of, thing.__mro__)), [])
        return bool(methods) and all(is_borrowed(method, module_name) for method in methods)
    function = inspect.unwrap(thing) if callable(thing) else None
    if not inspect.isfunction(function) or package_of(function.__module__) == package_of(module_name):
        return False
    return function.__code__.co_filename.startswith(INSTALLED)


def engine_in(module: ModuleType) -> type | Finding:
    """Return the module's own engine, or say why it has none. Of several, it is the last that can be read."""

    def has_pass(kind: type) -> bool:
        return any(map(is_named_as_a_pass, dir(kind)))

    def inherits_its_core(kind: type) -> bool:
        core = ["__add__", "__mul__", *filter(is_named_as_a_pass, dir(kind))]
        return any(is_borrowed(getattr(kind, name, None), module.__name__) for name in core)

    def rank(kind: type) -> tuple[bool, ...]:
        records_inputs = contained(lambda: layout_of(kind).inputs).result is not None
        return has_pass(kind), records_inputs, kind.__module__ == module.__name__

    classes = [thing for thing in vars(module).values() if isinstance(thing, type)]
    engines = [
        kind
        for kind in classes
        if is_engine(kind)
        if kind.__module__ == module.__name__ or package_of(kind.__module__) not in sys.stdlib_module_names
    ]
    own = [kind for kind in engines if not inherits_its_core(kind)]
    expected = "a class of your own with + and *"
    if own:
        return max(reversed(own), key=rank)
    if engines:
        return Finding("borrowed", "", expected, f"{terminal_safe(engines[-1].__name__)}, from a library")
    written = [*vars(module).values(), *(method for kind in classes for method in methods_of(kind))]
    has_code = any(inspect.isfunction(thing) and thing.__module__ == module.__name__ for thing in written)
    return Finding("interface" if has_code else "absent", "", expected, "none")


def names_beside(engine: type, module: ModuleType | None) -> Definitions:
    """Return the learner's own functions and classes: those of the module, and of the engine's own one."""
    names = dict(vars(module)) if module else {}
    for base in engine.__mro__:
        for method in methods_of(base):
            if method.__module__ == engine.__module__:
                names |= getattr(method, "__globals__", {})
    return {
        name: thing
        for name, thing in names.items()
        if inspect.isfunction(thing) or isinstance(thing, type)
        if not is_borrowed(thing, engine.__module__)
    }


def runner_for(
    engine: type, names: Definitions, grad: str | None, backward: str | None
) -> TrialRunner | Finding:
    """Return what runs programs on the class, or say why nothing can."""
    code = f"a = {terminal_safe(engine.__name__)}(2.0)"
    made = contained(lambda: engine(2.0))
    read = contained(lambda: layout_of(engine))
    if read.result is None:
        # A constructor that rejects a number on purpose may want something else, such as a list.
        wants_another = made.refused and not made.error.startswith("NotImplementedError")
        is_broken = made.error and takes(engine, 1) and not wants_another
        kind = "raises" if is_broken else "interface"
        return Finding("hangs" if read.hung else kind, code, "a node that holds 2", read.error)
    for op, method in ("+", "__add__"), ("*", "__mul__"):
        if not callable(getattr(engine, method, None)):
            return Finding("interface", f"y = a {op} b", f"a method {method}", "none")

    # An op may be a kind of node, as in Tanh(a).
    family = read.result.family
    scope = {
        name: thing
        for name, thing in names.items()
        if not isinstance(thing, type) or (issubclass(thing, family) and folded_name(name) in OP_NAMES)
    }
    runner = TrialRunner(read.result, scope={**scope, engine.__name__: engine})
    calls = dict(_passes(runner, backward))
    holders: list[str] = []  # the attributes of a leaf in which the pass leaves the right gradient
    for call in calls:
        holders = contained(partial(_gradient_holders, runner, call)).result or []
        if holders:
            runner.backward = call
            break
    else:
        # The pass gives a wrong gradient, and the checks will say why. But a function that one node holds
        # is more likely that node's rule, with the real pass under a name that we do not know.
        shared = [call for call, is_shared in calls.items() if is_shared]
        if not shared:
            return Finding("interface", code, f"a pass such as a.{backward or 'backward'}()", "none")
        runner.backward = shared[0]

    # The gradient is the attribute that the caller named, or else one with "grad" in its name.
    candidates = holders or [runner.layout.gradient or ""]
    gradient = next((name for name in candidates if "grad" in name.lower()), None)
    if grad and (grad in holders or grad in dir(made.result)):
        gradient = grad
    if gradient is None:
        return Finding("interface", code, f"a number such as a.{grad or 'grad'}", "none")
    runner.layout = replace(runner.layout, gradient=gradient)

    flag = None if holders else contained(partial(_flag_for_gradients, runner)).result
    if flag:
        actual = f"one only with {terminal_safe(flag)}=True. Make that the default, or call it requires_grad."
        return Finding("interface", code, "a node that gets a gradient", actual)
    return runner


def _passes(runner: TrialRunner, given: str | None) -> Iterator[tuple[str, bool]]:
    """Yield each call that is named as a backward pass, and False if only a node holds it, not its class.

    A call has {} in the place of the root, as in "{}.backward()".
    """
    engine = runner.layout.leaf
    node = contained(lambda: runner.layout.new(2.0)).result
    members = dir(node)
    names = sorted(dict.fromkeys(filter(is_named_as_a_pass, [*members, *runner.scope])), key=len)
    if given and given in [*members, *runner.scope]:
        names = [given]
    for name in names:
        method = contained(partial(getattr, node, name)).result
        is_shared = name == given or hasattr(engine, name)
        if takes(method, 0):
            yield f"{{}}.{name}()", is_shared
        elif takes(method, 1):
            yield f"{{}}.{name}(1.0)", is_shared
        if takes(runner.scope.get(name), 1):
            yield f"{name}({{}})", True


def _gradient_holders(runner: TrialRunner, call: str) -> list[str]:
    """Return the attributes in which this call leaves the right gradient, on a leaf two ops from the root."""
    nodes = runner.execute(f"y = a * b * c\n{call.format('y')}", {"a": 2.0, "b": 3.0, "c": 5.0})
    held = attributes_and_properties(nodes["a"])
    return [name for name in held if isinstance(held[name], int | float) and held[name] == 3.0 * 5.0]


def _flag_for_gradients(runner: TrialRunner) -> str | None:
    """Return an argument of the constructor without which a leaf gets no gradient, as `req_grad=True`."""
    layout = runner.layout
    for name, parameter in inspect.signature(layout.leaf).parameters.items():
        if parameter.default is False and name != "requires_grad":
            leaf = f"{layout.leaf.__name__}(2.0, {name}=True)"
            nodes = runner.execute(f"a = {leaf}\ny = a * {leaf}\n{runner.backward.format('y')}", {})
            if layout.gradient_of(nodes["a"]) and runner.run("y = a * b").gave([0, 0]):
                return name
    return None
