"""All that a model or an optimiser holds, by path: its layers, its other Values, and everything else.

`save` writes a file from this list, and `load` matches a file against it.
`autograd.graphs.holders` does the search.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd import Value
from autograd.graphs.holders import FUNCTIONS, attributes, contents, entries, is_our_class
from nn.data.tables import as_python
from nn.layers import Neuron
from nn.module import Module
from nn.optim import Optimizer
from nn.storage.layer_tensors import layer_values
from nn.storage.plain_data import NotPlainError, to_json
from nn.support.bases import LayerBase, NeuronBase, layers_of
from nn.support.search import is_row, lists_its_own

_GENERATORS = random.Random, np.random.Generator, np.random.RandomState, Iterator

Role = Literal["data", "holder", "function", "left", "closed"]


class Held(NamedTuple):
    """One thing that a model holds, and where it is.

    Its role is one of these:
    - "data" is saved and set again.
    - "holder" is opened, and each thing in it has a path of its own.
    - "function" is opened too, and is compared by name.
    - "left" has nothing to set here: a random generator, or Values, which `nests` and `loading` see to.
    - "closed" cannot be opened, so it can only be compared.
    """

    item: Any
    role: Role
    parent: str = ""
    key: Any = None


class Inventory:
    """A path reads as Python would, as in `blocks[0].gains['a']`. The root's is empty."""

    def __init__(self, root: Module | Optimizer) -> None:
        self.root = root
        #: Everything but the leaves, by path.
        self.held = {"": Held(root, "holder")}
        #: The same, and the leaves too.
        self.everything = dict(self.held)
        #: What `parameters()` returns, if the model or a part of it defines that method.
        self.listed: list[Value] = []
        self.layers: dict[str, LayerBase] = {}
        #: The leaves outside layers, each under its first path. A list of them has one path.
        self.values: dict[str, list[Value]] = {}
        #: For each of those paths, the attribute that it is in.
        self.attribute: dict[str, str] = {}
        #: Whether some Value is in the layers twice.
        self.shares_weights = False
        self._roles: dict[int, tuple[object, Role]] = {}
        self._walk()
        if isinstance(root, Module):
            self._find_layers()
            self._drop_repeats()

    def _walk(self) -> None:
        places = {id(self.root): ("", "")}  # each holder's path, and the attribute that it is in
        nameless: Counter[str] = Counter()
        kind = Module if isinstance(self.root, Module) else Optimizer
        for holder, key, item in contents(self.root, kind, self._is_whole, by_name=True):
            parent, attribute = places[id(holder)]
            if _is_saved_elsewhere(holder, key, item):
                places.setdefault(id(item), (parent, attribute))  # The search may still go inside it.
                continue
            if isinstance(holder, kind) or not _is_container(holder):
                path = f"{parent}.{key}" if parent else key
                attribute = path
            else:
                path = f"{parent}[{_spell(key)}]"
                if path in self.held or path in self.values or " at 0x" in path or isinstance(key, Value):
                    path = f"{parent}[#{nameless[parent]}]"  # Its key has no spelling that lasts.
                    nameless[parent] += 1
            self.everything[path] = Held(item, self._role(item), parent, key)
            leaves = _leaves(item)
            if leaves:
                self.values[path] = leaves
                self.attribute[path] = attribute
            else:
                self.held[path] = self.everything[path]
                places[id(item)] = path, attribute

    def _is_whole(self, item: object) -> bool:
        return self._role(item) not in ("holder", "function")

    def _role(self, item: object) -> Role:
        if isinstance(item, Module):
            return "holder" if isinstance(self.root, Module) else "left"
        if isinstance(item, Value) or is_row(item):
            return "left"
        if id(item) not in self._roles:
            self._roles[id(item)] = item, _role(item)  # Holding the item keeps its id from being reused.
        return self._roles[id(item)][1]

    def _find_layers(self) -> None:
        """Fill `layers`, in which a neuron outside any layer counts as a layer of one, and `listed`."""
        parts = {path: held.item for path, held in self.held.items()}
        self.layers = {path: part for path, part in parts.items() if _is_layer(part)}
        inside = {id(neuron) for layer in self.layers.values() for neuron in layer.neurons}
        for path, part in parts.items():
            if _is_neuron(part) and id(part) not in inside:
                self.layers[path] = layers_of(part)[0]
        if isinstance(self.root, Module) and any(map(lists_its_own, parts.values())):
            self.listed = list(self.root.parameters())
            self.values["parameters()"] = self.listed
            self.attribute["parameters()"] = "parameters()"

    def _drop_repeats(self) -> None:
        """Keep a leaf that has several paths under its first path only."""
        in_layers = [value for layer in self.layers.values() for value in layer_values(layer)]
        firsts = first_places(chain(in_layers, *self.values.values()))
        is_first = firsts == np.arange(len(firsts))
        self.shares_weights = not is_first[: len(in_layers)].all()
        flags = iter(is_first[len(in_layers) :].tolist())
        kept = {}
        for path, row in self.values.items():
            row_flags = list(islice(flags, len(row)))
            if any(row_flags):
                kept[path] = list(compress(row, row_flags))
        self.values = kept

    def without(self, names: Iterable[str]) -> Inventory:
        """Leave out these attributes of the root, with their items."""
        gone = set(names)
        self.held = {path: held for path, held in self.held.items() if path.partition("[")[0] not in gone}
        return self

    def is_routine(self, path: str) -> bool:
        """Say whether this is the root, or is implied by the layers' paths and descriptions."""
        item, _, parent, key = self.held[path]
        return not path or type(item) is Neuron or (key == "neurons" and parent in self.layers)


def first_places(values: Iterable[Value]) -> NDArray[np.intp]:
    """Return where each Value first occurs. Sorting their ids takes far less memory than a dict would."""
    ids = np.fromiter(map(id, values), np.uintp)
    _, first, which = np.unique(ids, return_index=True, return_inverse=True)
    return first[which]


def _leaves(item: Any) -> list[Value]:
    """Return the leaves in a Value or a list of Values."""
    if isinstance(item, Value):
        item = [item]
    elif not is_row(item):
        return []
    return [value for value in item if value.op is None]


def _role(item: object) -> Role:
    try:
        to_json(item, {})
    except (NotPlainError, RecursionError):
        pass
    else:
        return "data"
    if isinstance(item, FUNCTIONS) or (is_our_class(type(item)) and hasattr(item, "__wrapped__")):
        return "function"
    if isinstance(item, _GENERATORS):
        return "left"
    if _is_container(item) or attributes(item) is not None:
        return "holder"
    if isinstance(item, ModuleType) or (callable(item) and hasattr(item, "__name__")):
        return "function"
    return "left" if is_our_class(type(item)) else "closed"


def _is_container(item: object) -> bool:
    return entries(item) is not None


def _is_neuron(part: object) -> bool:
    """Say whether this is a Neuron. A subclass that skips __init__ is saved as any other Module is."""
    return isinstance(part, NeuronBase) and hasattr(part, "place")


def _is_layer(part: object) -> bool:
    if not isinstance(part, LayerBase) or not hasattr(part, "nin"):
        return False
    neurons = getattr(part, "neurons", ())
    return len(neurons) > 0 and all(map(_is_neuron, neurons))


def _is_saved_elsewhere(holder: object, key: object, item: object) -> bool:
    """Say whether this is in a layer's description or tensors, or is an optimiser's list of parameters."""
    if _is_neuron(holder):
        return key in ("nin", "place", "sources", "w", "b") or (key == "activation" and type(item) is str)
    if isinstance(holder, Optimizer):
        return key == "parameters"
    return isinstance(holder, LayerBase) and key in ("nin", "_softmax") and _is_layer(holder)


def _spell(key: object) -> str:
    """Return a key as it stands in a path, in a form that is the same in every process."""
    if isinstance(key, tuple):
        return f"({', '.join(map(_spell, key))})"
    if isinstance(key, frozenset):
        return f"{{{', '.join(sorted(map(_spell, key)))}}}"
    return repr(as_python(key))
