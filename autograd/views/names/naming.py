"""What the views call each node, and how a typed name finds its node.

`name_nodes` chooses among a node's label, its variable (variables.py) and its symbol in a network
(symbols.py). "The lectures' name" is that symbol, such as w₁₂⁽¹⁾. `find_node` goes the other way.

>>> from autograd import topological_order
>>> a = Value(2.0)
>>> b = (a * 3).tanh()
>>> list(name_nodes(topological_order(b)).values())
['a', 'v1', 'b']
"""

from __future__ import annotations

import difflib
import heapq
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from autograd import ops
from autograd.engine import Value
from autograd.learners.nodes import Node, is_engine
from autograd.views.names.edges import EdgeNotes
from autograd.views.names.mathematics import ACCENTS, typeset
from autograd.views.names.symbols import Notation, Symbols
from autograd.views.names.units import Unit, find_units, logit_behind, logits_in
from autograd.views.names.variables import caller_variables

_LOW = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ACCENT_NAMES = str.maketrans({mark: name for name, mark in ACCENTS.items()})

# These could be any parameter, so they say less than the lectures' name does: a place in a list, or
# what a loop such as `for w in model.parameters()` leaves behind.
_ANY_PARAMETER = re.compile(
    r".*\[\d+\]|(\w|par|param|parameter|weight|wt|bias|theta|val|value|var|node|leaf|item|each)_?[ijk]{0,2}"
)


class Names(dict[Value, str]):
    """What each node is called."""

    #: The nodes whose names mean something to the reader. The others are `out`, v1, v2 and so on.
    meaningful: frozenset[Value] = frozenset()

    @cached_property
    def edges(self) -> EdgeNotes:
        """What tells each edge's own derivative from the whole one."""
        return EdgeNotes(self)


def name_nodes(
    order: Sequence[Value], units: Sequence[Unit] | None = None, notation: Notation = None
) -> Names:
    """Return a different name for each node of `order`, a topological order.

    A node takes its label, or else the caller's variable, or else its name in the lectures, or else
    v1, v2 and so on. When several want one name, the later ones get #2, #3 and so on. A `notation`
    comes before the variables. Pass `units` if you already have `find_units(order)`.
    """
    names = dict.fromkeys(order, "")
    uses: dict[str, int] = {}  # how many nodes have asked for each name

    def give(wishes: Iterable[tuple[Value, str]]) -> None:
        """Give each node the name beside it, unless it has one already."""
        for node, wish in wishes:
            if names.get(node) == "":
                name = wish
                while name in uses:
                    uses[wish] += 1
                    name = f"{wish}#{uses[wish]}"
                names[node] = name
                uses[name] = 1

    give((node, typeset(str(node.label))) for node in order if node.label)
    if units is None:
        units = find_units(order)
    symbols = symbols_for(units, notation)
    variables = list(_variable_names())
    if notation:
        give(_lecture_names(units, order, symbols))
        give((node, symbols.one("loss")) for node, name in variables if name == "loss")
    give((node, name) for node, name in variables if not (node.place and _ANY_PARAMETER.fullmatch(name)))
    if not notation:
        give(_lecture_names(units, order, symbols))
    give(variables)  # A parameter that is used outside its unit has no name in the lectures.
    meaningful = frozenset(node for node, name in names.items() if name)
    if "out" not in uses and order[-1].op is not None:
        give([(order[-1], "out")])
    numbered = (f"v{n}" for n in itertools.count(1))
    spare = (name for name in numbered if name not in uses)
    every = Names({node: name or next(spare) for node, name in names.items()})
    every.meaningful = meaningful
    return every


def _variable_names() -> Iterator[tuple[Value, str]]:
    variables = caller_variables()
    # A result is `loss` rather than `losses[9]`. A leaf keeps its first name: `w[2]`, not a loop's `wi`.
    yield from ((node, name) for name, node in variables.items() if node.op and name.isidentifier())
    yield from ((node, name) for name, node in variables.items())


def symbols_for(units: Sequence[Unit], notation: Notation) -> Symbols:
    """Return a notation's symbols for the network that these units make."""
    depth = max((unit.layer for unit in units), default=1)
    output_neurons = {unit.neuron for unit in units if unit.layer == depth}
    return Symbols(notation, depth, len(output_neurons))


def _lecture_names(
    units: Sequence[Unit], order: Sequence[Value], symbols: Symbols
) -> Iterator[tuple[Value, str]]:
    """Yield the network's nodes with their symbols. A node may come twice, and then its first counts."""
    if not units:
        return
    neurons_of_bias: dict[Value | None, set[Value | None]] = {}
    for unit in units:
        neurons_of_bias.setdefault(unit.bias, set()).add(unit.neuron)
    softmax_of = {node.operands[0]: node for node in order if node.op is ops.share}
    logits = logits_in(order)
    seen: set[Value | None] = set()
    for unit in units:
        place = unit.layer, unit.number
        is_linear = unit.a is unit.z and unit.z not in logits
        yield unit.z, symbols.one(symbols.linear(unit.layer) if is_linear else "z", *place)
        output = softmax_of.get(unit.z, unit.z) if unit.a is unit.z else unit.a
        yield output, symbols.one("a", *place)
        if unit.neuron not in seen:
            seen.add(unit.neuron)
            if unit.bias is not None:  # One that serves a whole layer has no unit's number.
                is_shared = len(neurons_of_bias[unit.bias]) > 1
                yield unit.bias, symbols.one("b", unit.layer, 0 if is_shared else unit.number)
            for k, w in enumerate(unit.weights):
                yield w, symbols.one("w", *place, source_of(w, k))
        if unit.layer == 1:
            for k, (w, x) in enumerate(zip(unit.weights, unit.inputs)):
                if isinstance(x, Value):
                    yield x, symbols.one("x", input=source_of(w, k))
    yield order[-1], symbols.one("loss")


def source_of(weight: Value, position: int) -> int:
    """Return which input, counting from 1, the weight at this position in its unit multiplies."""
    return weight.place[2] if weight.place else position + 1  # A place is (layer, unit, input).


def subscript(*indices: int) -> str:
    """Return ₁₂ for (1, 2), and ₁₂,₃ where the digits alone could be misread."""
    return ("," if max(indices) > 9 else "").join(map(str, indices)).translate(_LOW)


def typed(name: str) -> str:
    """Return a name as it would be typed: w11(2) for w₁₁⁽²⁾."""
    return unicodedata.normalize("NFKC", name)


def spelling_key(name: str) -> str:
    """Return what all the ways to type a name have in common.

    >>> {spelling_key(name) for name in ["w₁₁⁽²⁾", "w11(2)", "w11^2", "w_11^(2)", "w_{11}^{(2)}", "w11_2"]}
    {'w11 2'}
    >>> {spelling_key(name) for name in ["ŷ", "y_hat", r"$\\hat y$"]}
    {'yhat'}
    """
    words = re.sub(r"[\s_^(){}\[\],'\"]+", " ", _letters(typeset(name))).strip()
    # A space matters only between two digits, where it tells w11 in layer 2 from w112.
    return re.sub(r"(?<!\d) | (?!\d)", "", words)


def _letters(name: str) -> str:
    """Return a name with its scripts on the line and its accents spelt out: yhat1 for ŷ₁."""
    letters = unicodedata.normalize("NFKD", name)
    return letters if letters.isascii() else letters.translate(_ACCENT_NAMES)


def find_node(wanted: Node | str, names: Mapping[Value, str]) -> Value:
    """Return the node that `wanted` is or names. Otherwise raise ValueError, listing the near names."""
    if isinstance(wanted, Value):
        if wanted not in names:
            why = bypassed(wanted, "it", names) or "the root was not computed from it."
            raise ValueError(f"{wanted!r} is not in this graph: {why}")
        return wanted
    if is_engine(type(wanted)):  # In the mirror of a learner's graph, each node knows its original.
        for node in names:
            if getattr(node, "original", None) is wanted:
                return node
        raise ValueError(f"{wanted!r:.60} is not in this graph: the root was not computed from it.")
    if not isinstance(wanted, str):
        raise TypeError(f"Expected a Value or a node's name, but got {wanted!r:.60}.")
    return _node_called(wanted, names)


def _matching(wanted: str, named: Iterable[tuple[Value, str]]) -> list[Value]:
    """Return the nodes whose name could be typed as `wanted`."""
    key = spelling_key(wanted)
    # Looking for the first letter is quick, and spares most names the slower `spelling_key`.
    return [node for node, name in named if key[:1] in _letters(name) and spelling_key(name) == key]


def _node_called(wanted: str, names: Mapping[Value, str]) -> Value:
    for node, name in names.items():
        if name == wanted:
            return node
    found = _matching(wanted, names.items())
    if len(found) > 1:
        raise ValueError(f"{wanted!r} could be {' or '.join(names[node] for node in found[:6])}.")
    if found:
        return found[0]
    # A node also answers to the names that it would have had.
    order = list(names)
    others = [(node, name) for name, node in caller_variables().items()]
    units = find_units(order)
    others += _lecture_names(units, order, symbols_for(units, None))
    found = _matching(wanted, others)
    for node in found:
        if node in names:
            return node
    why = bypassed(found[0], "it", names) if found else ""
    if why:
        raise ValueError(f"{wanted!r:.60} is not in this graph: {why}")
    _refuse_plain_input(spelling_key(wanted), units)
    raise unknown_name(wanted, names.values())


def _refuse_plain_input(key: str, units: Sequence[Unit]) -> None:
    """Raise ValueError if `key` names an input, such as x1, that the network got as a plain number."""
    for unit in units:
        if unit.layer != 1:
            continue
        for k, (w, x) in enumerate(zip(unit.weights, unit.inputs)):
            if not isinstance(x, Value) and key == f"x{source_of(w, k)}":
                raise ValueError(
                    f"x{subscript(source_of(w, k))} is a plain number, so it has no node and no gradient. "
                    "Pass the inputs as Values, as in model([Value(v) for v in x])."
                )


def bypassed(node: Value, name: str, names: Mapping[Value, str]) -> str:
    """If a loss went past this probability to the logit behind it, say so, and what to ask for instead."""
    z = logit_behind(node)
    if z is None or logits_in(names).get(z) != ("sigmoid" if node.op is ops.sigmoid else "softmax"):
        return ""
    # With no cross-entropy, the graph uses another output of this softmax, and no loss went past this one.
    if node.op is not ops.sigmoid and not any(x.op is ops.cross_entropy for x in names):
        return ""
    return (
        f"to stay exact, the loss uses {names[z]}, the logit behind {name}. Ask for {typed(names[z])!r} "
        "instead, or write the loss out with log() of the probability."
    )


def unknown_name(wanted: str, known: Iterable[str]) -> ValueError:
    """Return the error for a name that matches nothing. It lists the nearest of the `known` names."""
    key = typed(wanted)[:100].lower()
    letters = set(key)
    # difflib is slow, so it ranks only the names that have most nearly the same letters.
    likely = heapq.nsmallest(200, known, key=lambda name: len(letters ^ set(typed(name).lower())))
    likely.sort(key=lambda name: -difflib.SequenceMatcher(None, key, typed(name)[:100].lower()).ratio())
    near = [name if typed(name) == name else f"{name} (type {typed(name)})" for name in likely[:5]]
    advice = f"The nearest names are {', '.join(near)}." if near else "No node has a name."
    return ValueError(f"No node is called {wanted!r:.60}. {advice}")
