"""Each blank's formula, in terms of the leaves and of the blanks before it. `content.py` prints them."""

from __future__ import annotations

from functools import reduce

from autograd import ops
from autograd.engine import Value
from autograd.views.names.naming import source_of
from autograd.views.record import Edge
from autograd.views.sheets.exercise import Blank, Exercise
from autograd.views.text.expressions import Expr, applied, local_expression, times
from autograd.views.text.notation import TEXT


class Working:
    """The formulas of one exercise."""

    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise
        self.record = exercise.record
        #: A network's inputs that are plain numbers, by the z that takes them and their place in it.
        self.inputs: dict[tuple[Value, int], Expr] = {}
        for unit in exercise.units:
            for k, (w, x) in enumerate(zip(unit.weights, unit.inputs)):
                if unit.layer == 1 and unit.z.op is ops.dot and not isinstance(x, Value):
                    name = exercise.record.symbols.one("x", input=source_of(w, k))
                    self.inputs[unit.z, len(unit.weights) + k] = Expr(x, name)
        meanings = {(x.name, x.number) for x in self.inputs.values()}
        free_names = {name for name, _ in meanings}.difference(exercise.names.values())
        if len(free_names) < len(meanings):
            self.inputs = {}  # One name would stand for two numbers, as in a batch.

    def given(self) -> dict[str, float]:
        """Return the numbers that the student is told."""
        exercise = self.exercise
        leaves = sorted(exercise.record.leaves, key=lambda leaf: leaf in exercise.weights)
        inputs = {x.name: x.number for x in self.inputs.values()}
        return inputs | {exercise.names[leaf]: exercise.record.numbers[leaf] for leaf in leaves}

    def formula(self, blank: Blank) -> Expr | float:
        """Return the right-hand side of a blank."""
        if blank.kind == "value":
            return self._computed(blank.node)
        if blank.kind == "grad":
            return self._gathered(blank.node)
        step = times(
            Expr(self.exercise.lr or 0.0, self.record.symbols.letter("rate")), self._grad(blank.node)
        )
        return applied(ops.subtract, [self._value(blank.node), step])

    def _value(self, node: Value) -> Expr | float:
        """Return a node's symbol, or its formula if it has no line of its own."""
        if node.op and node not in self.exercise.named["value"]:
            return self._computed(node)
        return Expr(self.record.numbers[node], TEXT.name(self.exercise.names[node]))

    def _operands(self, node: Value) -> list[Expr | float]:
        return [
            self._value(x) if isinstance(x, Value) else self.inputs.get((node, place), x)
            for place, x in enumerate(node.operands)
        ]

    def _computed(self, node: Value) -> Expr | float:
        operands = self._operands(node)
        try:
            return applied(node.op, operands)
        except TypeError:  # An op made with a _backward closure cannot be run again.
            return Expr(self.record.numbers[node], node.op.name, tuple(operands))

    def _grad(self, node: Value) -> Expr | float:
        """Return a gradient's symbol, or its formula if it has no line of its own."""
        name = self.exercise.named["grad"].get(node)
        return Expr(self.record.grads[node], name) if name else self._gathered(node)

    def _gathered(self, node: Value) -> Expr | float:
        """Return a gradient as the sum of what each of its edges contributes."""
        terms = map(self._contribution, self.exercise.arrivals[node])
        return reduce(lambda a, b: Expr(self.record.grads[node], "+", (a, b)), terms)

    def _contribution(self, edge: Edge) -> Expr | float:
        node = edge.step.node
        names = self.exercise.names
        if self._is_sigmoid_under_bce(node):  # The two slopes cancel to the lectures' a − y.
            loss = self.exercise.arrivals[node][0].step.node
            return self._chained(loss, applied(ops.subtract, self._operands(loss)))
        symbol = Expr(edge.step.local, TEXT.local(names, node, edge.step.input, edge.position))
        local = local_expression(node.op, self._operands(node), self._value(node), edge.position, symbol)
        return self._chained(node, local)

    def _is_sigmoid_under_bce(self, node: Value) -> bool:
        """Say whether a sigmoid serves only as a cross-entropy's prediction, and its gradient has no line."""
        if node.op is not ops.sigmoid or node in self.exercise.named["grad"]:
            return False
        uses = [(edge.step.node.op, edge.position) for edge in self.exercise.arrivals[node]]
        return uses == [(ops.bce, 0)]

    def _chained(self, node: Value, local: Expr | float) -> Expr | float:
        """Return the node's gradient times `local`, without a needless factor of 1."""
        upstream = 1.0 if node is self.record.root else self._grad(node)
        if upstream == 1:
            return local
        return upstream if local == 1 and node not in self.exercise.named["grad"] else times(upstream, local)
