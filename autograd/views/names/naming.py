"""What the views call each node, and how a typed name finds its node.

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
from typing import Any

from autograd import ops
from autograd.engine import Value
from autograd.learners.nodes import is_engine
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
    uses: dict[str, int] = {}

    def give(wishes: Iterable[tuple[Value, str]]) -> None:
        for node, wish in wishes:
            if names.get(node) == "":
                name = wish
                while name in uses:
                    uses[wish] += 1
                    name = f"{wish}#{uses[wish]}"
                names[node], uses[name] = name, 1

    give((node, typeset(str(node.label))) for node in order if node.label)
    units = find_units(order) if units is None else units
    symbols, variables = symbols_for(units, notation), list(_variable_names())
    if notation:
        give(_lecture_names(units, order, symbols))
        give((node, symbols.one("loss")) for node, name in variables if name == "loss")
    give((node, name) for node, name in variables if not (node.place and _ANY_PARAMETER.fullmatch(name)))
    give(() if notation else _lecture_names(units, order, symbols))
    give(variables)  # A parameter that is used outside its unit has no name in the lectures.
    meaningful = frozenset(node for node, name in names.items() if name)
    if "out" not in uses and order[-1].op is not None:
        give([(order[-1], "out")])
    spare = (name for n in itertools.count(1) if (name := f"v{n}") not in uses)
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
    return Symbols(notation, depth, len({unit.neuron for unit in units if unit.layer == depth}))


def _lecture_names(
    units: Sequence[Unit], order: Sequence[Value], symbols: Symbols
) -> Iterator[tuple[Value, str]]:
    if not units:
        return
    served: dict[Value | None, set[Value | None]] = {}
    for unit in units:
        served.setdefault(unit.bias, set()).add(unit.neuron)
    shares = {node.operands[0]: node for node in order if node.op is ops.share}
    logits = logits_in(order)
    seen: set[Value | None] = set()
    for unit in units:
        place = unit.layer, unit.number
        is_linear = unit.a is unit.z and unit.z not in logits
        yield unit.z, symbols.one(symbols.linear(unit.layer) if is_linear else "z", *place)
        yield shares.get(unit.a, unit.a) if unit.a is unit.z else unit.a, symbols.one("a", *place)
        if unit.neuron not in seen:
            seen.add(unit.neuron)
            if unit.bias is not None:  # One that serves a whole layer has no unit's number.
                yield unit.bias, symbols.one("b", unit.layer, unit.number * (len(served[unit.bias]) == 1))
            for k, w in enumerate(unit.weights):
                yield w, symbols.one("w", *place, source_of(w, k))
        if unit.layer == 1:
            for k, (w, x) in enumerate(zip(unit.weights, unit.inputs)):
                if isinstance(x, Value):
                    yield x, symbols.one("x", input=source_of(w, k))
    yield order[-1], symbols.one("loss")


def source_of(weight: Value, position: int) -> int:
    """Return which input, counting from 1, the weight at this position in its unit multiplies."""
    return weight.place[2] if weight.place else position + 1


def subscript(*indices: int) -> str:
    """Return ₁₂ for (1, 2), and ₁₂,₃ where the digits alone could be misread."""
    return ("," if max(indices) > 9 else "").join(map(str, indices)).translate(_LOW)


def typed(name: str) -> str:
    """Return a name as it would be typed: w11(2) for w₁₁⁽²⁾."""
    return unicodedata.normalize("NFKC", name)


def name_key(name: str) -> str:
    """Return what all the ways to type a name have in common.

    >>> {name_key(name) for name in ["w₁₁⁽²⁾", "w11(2)", "w11^2", "w_11^(2)", "w_{11}^{(2)}", "w11_2"]}
    {'w11 2'}
    >>> {name_key(name) for name in ["ŷ", "y_hat", r"$\\hat y$"]}
    {'yhat'}
    """
    words = re.sub(r"[\s_^(){}\[\],'\"]+", " ", _letters(typeset(name))).strip()
    return re.sub(r"(?<!\d) | (?!\d)", "", words)


def _letters(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name)
    return letters if letters.isascii() else letters.translate(_ACCENT_NAMES)


def find_node(wanted: Any, names: Mapping[Value, str]) -> Value:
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
    for node, name in names.items():
        if name == wanted:
            return node
    key, first = name_key(wanted), name_key(wanted)[:1]
    found = [node for node, name in names.items() if first in _letters(name) and name_key(name) == key]
    if len(found) > 1:
        raise ValueError(f"{wanted!r} could be {' or '.join(names[node] for node in found[:6])}.")
    if found:
        return found[0]
    # A node also answers to the names that it would have had.
    order = list(names)
    others = [(node, name) for name, node in caller_variables().items()]
    units = find_units(order)
    others += _lecture_names(units, order, symbols_for(units, None))
    found = [node for node, name in others if first in _letters(name) and name_key(name) == key]
    for node in found:
        if node in names:
            return node
    if found and (why := bypassed(found[0], "it", names)):
        raise ValueError(f"{wanted!r:.60} is not in this graph: {why}")
    for unit in units:
        for k, (w, x) in enumerate(zip(unit.weights, unit.inputs) if unit.layer == 1 else ()):
            if not isinstance(x, Value) and key == f"x{source_of(w, k)}":
                raise ValueError(
                    f"x{subscript(source_of(w, k))} is a plain number, so it has no node and no gradient. "
                    "Pass the inputs as Values, as in model([Value(v) for v in x])."
                )
    raise unknown_name(wanted, names.values())


def bypassed(node: Value, name: str, names: Mapping[Value, str]) -> str:
    """If a loss went past this probability to the logit behind it, say so, and what to ask for instead."""
    z = logit_behind(node)
    if z is None or logits_in(names).get(z) != ("sigmoid" if node.op is ops.sigmoid else "softmax"):
        return ""
    # Another output of the same softmax is simply unused.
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
    likely = heapq.nsmallest(200, known, key=lambda name: len(letters ^ set(typed(name).lower())))
    likely.sort(key=lambda name: -difflib.SequenceMatcher(None, key, typed(name)[:100].lower()).ratio())
    near = [name if typed(name) == name else f"{name} (type {typed(name)})" for name in likely[:5]]
    advice = f"The nearest names are {', '.join(near)}." if near else "No node has a name."
    return ValueError(f"No node is called {wanted!r:.60}. {advice}")
