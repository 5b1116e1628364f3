"""What is to be drawn: a graph's nodes, with the names, numbers and words that any level of detail shows."""

from __future__ import annotations

import math
from collections import ChainMap, Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from autograd import ops
from autograd.engine import Value
from autograd.graphs.traversal import edited_inputs, forward_numbers
from autograd.views.draw.batches import Batch
from autograd.views.draw.scene import Kind
from autograd.views.names.naming import Names, symbols_for
from autograd.views.names.symbols import Notation, Symbols
from autograd.views.names.units import Unit
from autograd.views.record import Record
from autograd.views.text.captions import formula
from autograd.views.text.notation import counted, figure, listed, printable

_LONGEST_NAME = 32  # letters


@dataclass
class Subject:
    """What is being drawn. A model has no `order`."""

    order: Sequence[Value]
    names: Names
    grad: Callable[[Value], float] | None  # the gradient to show at each node, if there are any
    units: Sequence[Unit] = ()
    batch: Batch | None = None
    #: The root's gradient at each node whose `.grad` differs from it.
    mismatches: Mapping[Value, float] = field(default_factory=dict)
    outputs: Sequence[Value] = ()  # the roots, if there are several
    notation: Notation = None
    unknown_grads: Container[Value] = ()  # in a learner's graph, the nodes whose true gradient is not known
    has_numbers: bool = True  # or else only names are drawn

    @classmethod
    def of(cls, record: Record, grad: Callable[[Value], float] | None) -> Subject:
        """Return the graph of a recorded pass, with these gradients to show."""
        return cls(record.order, record.names, grad, record.units, notation=record.notation)

    def hide_numbers(self) -> None:
        """Leave out every value and gradient, and all that would be said of them."""
        self.has_numbers = False
        self.grad = None
        self.changed = {}
        self.mismatches = {}

    @property
    def roots(self) -> Sequence[Value]:
        """The nodes that the graph ends in."""
        return self.outputs or self.order[-1:]

    @property
    def shown(self) -> Sequence[Value]:
        """The nodes, without a batch's other examples."""
        return self.batch.shown if self.batch else self.order

    @cached_property
    def symbols(self) -> Symbols:
        """The notation's symbols, for what has no node to be named."""
        return symbols_for(self.units, self.notation)

    @cached_property
    def changed(self) -> dict[Value, float]:
        """The nodes whose `.data` was set after they were used, each with the number that was used."""
        edited = {x for node in self.shown for x in edited_inputs(node)}
        return {x: was for x, was in forward_numbers(self.shown).items() if x in edited} if edited else {}

    @cached_property
    def short(self) -> Mapping[Value, str]:
        """The names, with the long ones cut in the middle and numbered if they then look alike."""
        cut: dict[Value, str] = {}
        alike: Counter[str] = Counter()
        for node, name in self.names.items():
            if len(name) > _LONGEST_NAME:
                short = f"{name[:17]}…{name[-10:]}"
                alike[short] += 1
                cut[node] = short if alike[short] == 1 else f"{short}#{alike[short]}"
        return ChainMap(cut, self.names)

    def value(self, node: Value) -> float:
        """Return the number that a node held in the forward pass."""
        return self.changed.get(node, node.data)

    def operands(self, node: Value) -> Sequence[Value | float]:
        """Return a node's operands, without a batch's other examples or a cross-entropy's plain targets."""
        if self.batch and node is self.batch.total:
            return self.batch.kept
        targets = plain_targets(node)
        return node.operands[: len(targets)] if targets else node.operands

    def heading(self, node: Value, whole: bool = False) -> str:
        """Return "z = a · b", or just the name of a leaf."""
        name = printable((self.names if whole else self.short)[node])
        if self.batch and node is self.batch.total:
            total = "weighted sum" if self.batch.is_weighted else "sum"
            return f"{name} = {total} over {self.batch.size:,} examples"
        targets = plain_targets(node)
        if targets:
            return f"{name} = cross_entropy of {counted(len(targets), 'logit')}"
        return f"{name} = {formula(node, self.short)}" if node.op else name

    def numbers(self, node: Value) -> list[tuple[Kind, float]]:
        """Return a node's "value" and, if there are gradients to show, its "grad"."""
        if not self.has_numbers:
            return []
        if self.grad:
            return [("value", self.value(node)), ("grad", self.grad(node))]
        return [("value", self.value(node))]

    def printed(self, node: Value, kind: Kind, digits: int = 4) -> str:
        """Return what a shape shows for a node's "value" or "grad". A worksheet leaves blanks here."""
        if kind == "grad" and node in self.unknown_grads:
            return "?"
        return figure(dict(self.numbers(node))[kind], digits)

    def tip(self, node: Value, name: str = "") -> str:
        """Return a node's tooltip, with every digit."""
        lines = [name or self.heading(node, whole=True)]
        lines += [f"{kind} {x!r}" for kind, x in self.numbers(node)]
        if node in self.changed:
            lines.append(f"changed to {node.data!r} since it was used")
        return "\n".join(lines)

    def legend(self) -> list[tuple[str, str]]:
        """Return the key to the colours of numbers."""
        if not self.has_numbers:
            return []
        if not self.grad:
            return [("● value", "value")]
        of = f" of {self.short[self.order[-1]]}" if self.order else ""
        words = ".grad, as it stands" if self.mismatches or self.outputs else f"gradient{of}"
        return [("● value", "value"), (f"● {words}", "grad")]

    def warnings(self) -> list[str]:
        """Return sentences on what has changed since the pass, and whose `.grad` is not the root's."""
        said = []
        if self.changed:
            whose = listed([self.short[node] for node in self.shown if node in self.changed], 3)
            said.append(f"Changed since the forward pass: {whose}. The picture is of that pass.")
        if not self.mismatches:
            return said
        whose = listed([self.short[node] for node in self.mismatches], 3)
        if any(node.op for node in self.mismatches):
            why = "It comes from another root's backward pass, an unfinished pass, or an assignment."
        elif any(map(math.isnan, self.mismatches.values())):
            why = "backward() raised for a NaN, and so left each leaf's .grad as it was."
        elif any(node.grad for node in self.mismatches):
            why = "A leaf's .grad adds up every backward pass since it was last zeroed or set."
        else:
            why = "It has been zeroed since the backward pass."
        return [*said, f"The .grad at {whose} is not the gradient of {self.short[self.order[-1]]}.", why]


def plain_targets(node: Value) -> Sequence[float]:
    """Return the targets of a cross-entropy, if they are plain numbers."""
    if node.op is not ops.cross_entropy:
        return ()
    targets = node.operands[len(node.operands) // 2 :]
    numbers = [y for y in targets if not isinstance(y, Value)]
    return numbers if len(numbers) == len(targets) else ()
