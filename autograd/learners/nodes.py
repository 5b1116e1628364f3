"""Reading the nodes of an engine that someone else wrote, whatever it calls things.

We make a few nodes of their class, a·b and a + b, and see where the numbers went. No node of
theirs is changed, and their backward pass is not run.

>>> class Theirs:
...     def __init__(self, v, made_from=(), how=""):
...         self.v, self.slope, self.made_from, self.how = v, 0.0, made_from, how
...     def __add__(self, other):
...         return Theirs(self.v + other.v, (self, other), "plus")
...     def __mul__(self, other):
...         return Theirs(self.v * other.v, (self, other), "times")
>>> y = Theirs(2.0) * Theirs(3.0)
>>> layout = layout_of(y)
>>> layout.number, layout.gradient, layout.op_of(y), [layout.number_of(x) for x in layout.inputs_of(y)]
('v', 'slope', 'times', [2.0, 3.0])
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from math import inf
from types import FunctionType
from typing import Any, Protocol

from autograd.graphs.holders import entries

# The numbers of the two leaves that we make.
_A = 2.0
_B = 3.0
_SAMPLE = 1000  # nodes of a graph, which are enough to see where it keeps its gradients


class Node(Protocol):
    """A node of our engine, or of any other like micrograd."""

    def __add__(self, other: Any, /) -> Any: ...


@dataclass(frozen=True)
class Layout:
    """The attributes in which one engine's nodes keep things. None means that they keep no such thing."""

    leaf: type  # makes a leaf from a number
    family: type[Node]  # every node is one of these
    number: str
    gradient: str | None = None
    inputs: tuple[str, ...] | None = None  # None if no op could be tried: then any attribute may hold them
    op: str | None = None
    not_labels: frozenset[tuple[str, str]] = frozenset()  # each text that a new leaf has, with its attribute

    def new(self, number: float) -> Any:
        """Make a leaf that will get a gradient."""
        return self.leaf(number, **_leaf_options(self.leaf))

    def code_for(self, number: float) -> str:
        """Return the code for `new`."""
        options = ", requires_grad=True" if _leaf_options(self.leaf) else ""
        return f"{self.leaf.__name__}({number!r}{options})"

    def number_of(self, node: Node) -> float:
        return self._as_number(getattr(node, self.number))

    def gradient_of(self, node: Node) -> float:
        """A gradient that is None or not yet set counts as 0. One that is a method is called."""
        held = getattr(node, self.gradient or "", None)
        if inspect.ismethod(held):
            held = held()
        return 0.0 if held is None else self._as_number(held)

    def _as_number(self, held: Any) -> float:
        """A node where a number belongs is read as its number."""
        if isinstance(held, self.family):
            return self.number_of(held)
        return float(held.item() if hasattr(held, "item") else held)

    def inputs_of(self, node: Node) -> list[Node]:
        """Return the inputs as the node keeps them. From a set they have no order, and a·a has one."""
        found = self._nodes_under(node, self.inputs or ())
        # If each op has a class of its own, each class may keep its inputs in other attributes.
        if not found and (self.inputs is None or type(node) is not self.leaf):
            others = [
                name for name in attributes_and_properties(node) if name not in (self.number, self.gradient)
            ]
            found = self._nodes_under(node, others)
        return found

    def _nodes_under(self, node: Node, names: Iterable[str]) -> list[Node]:
        found: list[Node] = []
        for name in names:
            nodes = [x for x in nodes_in(getattr(node, name, None), self.family) if x is not node]
            is_same_list_again = len(nodes) > 1 and set(map(id, nodes)) <= set(map(id, found))
            if not is_same_list_again:
                found += nodes
        return found

    def op_of(self, node: Node) -> str:
        """Return the engine's own name for the node's op, or "" if it has none."""
        if self.op is None:
            return "" if type(node) is self.leaf else type(node).__name__
        return _name(getattr(node, self.op, None))

    def label_of(self, node: Node) -> str:
        """Return any other text that the node holds, or ""."""
        for name, held in attributes_and_properties(node).items():
            if isinstance(held, str) and held and name != self.op and (name, held) not in self.not_labels:
                return held
        return ""

    def graph(self, *roots: Node, most: float = inf) -> list[Node]:
        """Return the roots and what they were computed from, once each and nearest first."""
        found = {id(root): root for root in roots}  # By id, since their == may compare numbers.
        waiting = list(found.values())
        for node in waiting:
            if len(waiting) >= most:
                break
            for input in self.inputs_of(node):
                if id(input) not in found:
                    found[id(input)] = input
                    waiting.append(input)
        return waiting


@lru_cache(maxsize=64)
def _leaf_options(leaf: type) -> dict[str, bool]:
    """Like PyTorch, an engine may give a leaf no gradient unless it is asked to."""
    with suppress(KeyError, ValueError):
        if inspect.signature(leaf).parameters["requires_grad"].default is not True:
            return {"requires_grad": True}
    return {}


def is_engine(kind: type) -> bool:
    """Say whether this is a class written in Python, with + or *, that is not a container."""
    has_operator = any(inspect.isfunction(getattr(kind, name, None)) for name in ("__add__", "__mul__"))
    return has_operator and not hasattr(kind, "__len__")


def layout_of(thing: Node | type) -> Layout:
    """Return the layout of a class, or of a node's class. Raise TypeError if it holds no number.

    An error from the class's own constructor is passed on.
    """
    leaf = thing if isinstance(thing, type) else type(thing)
    family = next((base for base in reversed(leaf.__mro__) if is_engine(base)), leaf)
    graph = []
    if not isinstance(thing, type):
        unknown = Layout(leaf, family, "")  # This knows no attribute yet, so it looks for inputs in them all.
        graph = unknown.graph(thing, most=_SAMPLE)
        if leaf is not family:
            leaf = _leaf_class(unknown, thing)

    a, b = map(Layout(leaf, family, "").new, (_A, _B))
    in_a = attributes_and_properties(a)
    in_b = attributes_and_properties(b)
    numbers = [name for name in in_a if _float(in_a[name]) == _A and _float(in_b.get(name)) == _B]
    if not numbers:
        raise TypeError(f"{leaf.__name__}({_A}) keeps its number in no attribute")

    made = []
    for op in operator.add, operator.mul:
        with suppress(Exception):  # An engine that is half written can still be read.
            made.append(op(a, b))
    made = [node for node in made if isinstance(node, family)]
    texts = frozenset((name, x) for name, x in in_a.items() if isinstance(x, str) and x == in_b.get(name))
    inputs = _input_attributes(made, a, b, family)
    layout = Layout(leaf, family, numbers[0], None, inputs, _op_attribute(made, a, b), texts)
    with suppress(Exception):  # Make a power too, so that its exponent is not taken for a gradient.
        cube = a**3
        if isinstance(cube, family):
            made.append(cube)
    return replace(layout, gradient=_gradient_attribute(family, [a, b, *made], graph))


def _leaf_class(layout: Layout, node: Node) -> type:
    """Each op may have a class of its own, so go down to a leaf."""
    seen = set()
    while True:
        seen.add(id(node))
        inputs = [x for x in layout.inputs_of(node) if id(x) not in seen]
        if not inputs:
            return type(node)
        node = inputs[-1]


def _input_attributes(made: list[Node], a: Node, b: Node, family: type) -> tuple[str, ...] | None:
    """Return the attributes of a + b and a·b that hold a or b. Closures count only if nothing else does."""
    is_closure = {}
    for node in made:
        for name, held in attributes_and_properties(node).items():
            if any(x is a or x is b for x in nodes_in(held, family)):
                is_closure[name] = inspect.isroutine(held)
    names = [name for name in is_closure if not is_closure[name]] or list(is_closure)
    for name in names:  # One that holds both is enough, even if there is a .left and a .right as well.
        if all(len(list(nodes_in(getattr(node, name, ()), family))) == 2 for node in made):
            return (name,)
    return tuple(names) or None


def _op_attribute(made: list[Node], a: Node, b: Node) -> str | None:
    """Return the attribute that has one name in every sum and another in a product."""
    if len(made) < 2:
        return None
    plus, times, plus_again = map(attributes_and_properties, [*made, b + a])
    names = [
        name for name in plus if _name(plus_again.get(name)) == _name(plus[name]) != _name(times.get(name))
    ]
    # Of several, prefer one that holds text, and then the shortest.
    return min(
        names, key=lambda name: (not isinstance(plus[name], str), len(_name(plus[name]))), default=None
    )


def _gradient_attribute(family: type, fresh: list[Node], graph: list[Node]) -> str | None:
    """Return the attribute that is alike in all new nodes, and only ever holds a number or None."""
    in_fresh = [attributes_and_properties(node) for node in fresh]
    in_graph = [attributes_and_properties(node) for node in graph]
    evidence = {}
    for name in dict.fromkeys(name for held in in_fresh + in_graph for name in held):
        starts = [held.get(name) for held in in_fresh]
        start = _float(starts[0])
        if len(set(map(_float, starts))) > 1 or any(x is not None and _float(x) is None for x in starts):
            continue
        held_later = [held.get(name) for held in in_graph]
        later = [_float(x) for x in held_later if x is not None and not isinstance(x, family)]
        if None in later:
            continue
        has_changed = any(number != start for number in later)
        # The strongest sign comes first. Before a backward pass, only its name tells a gradient from,
        # say, an optimiser's .momentum.
        evidence[name] = (
            name in ("grad", "gradient"),
            has_changed,
            "grad" in name.lower(),
            start == 0,
            starts[0] is None,
        )
    return max(evidence, key=evidence.__getitem__, default=None)


def attributes_and_properties(thing: Any) -> dict[str, Any]:
    """Return what an object holds in its properties, slots and dictionary, with public names first."""
    held = dict(getattr(thing, "__dict__", {}))
    for name in _descriptors(type(thing)):  # type: ignore[arg-type]
        with suppress(Exception):  # a slot that is not set, or a property that is not ready
            value = getattr(thing, name)
            # A property may make a new node each time that it is read, as a .T would.
            if not isinstance(value, type(thing)) or value is getattr(thing, name):
                held[name] = value
    return dict(sorted(held.items(), key=lambda item: item[0].startswith("_")))


@lru_cache(maxsize=64)
def _descriptors(kind: type) -> list[str]:
    """Return the names of a class's properties and slots."""
    members = (item for base in kind.__mro__ for item in vars(base).items())
    return [
        name for name, member in members if inspect.isdatadescriptor(member) and not name.startswith("__")
    ]


def nodes_in(held: Any, family: type, depth: int = 3) -> Iterator[Any]:
    """Yield the nodes in a value, looking this far into containers, closures and plain objects."""
    if isinstance(held, family):
        yield held
    elif depth and not isinstance(held, type | Enum) and not inspect.ismodule(held):
        if inspect.isfunction(held):
            parts = closed_over(held)
        elif isinstance(held, set | frozenset):
            parts = [*held]
        elif isinstance(held, Mapping):
            parts = [*held, *held.values()]
        else:
            parts = [item for _, item in entries(held) or getattr(held, "__dict__", {}).items()]
        for part in parts:
            yield from nodes_in(part, family, depth - 1)


def closed_over(function: FunctionType) -> list[Any]:
    """Return the values in a function's closure."""
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that was never set
            values.append(cell.cell_contents)
    return values


def _float(held: Any) -> float | None:
    """Return the number in a float, an int or an array of one, and None for anything else."""
    with suppress(Exception):
        held = held.item() if hasattr(held, "item") else held
        if not isinstance(held, bool | str):
            return float(held)
    return None


def _name(held: Any) -> str:
    """Return the name of an op that is kept as a text, an Enum, a function, a class or an instance of one."""
    if isinstance(held, Enum):
        return held.value if isinstance(held.value, str) else held.name
    if isinstance(held, str):
        return held
    if held is None or _float(held) is not None or entries(held) is not None:
        return ""
    return str(getattr(held, "__name__", None) or getattr(held, "name", None) or type(held).__name__)
