"""Derivatives of functions: grad, jvp, jacobian and hessian.

Each differentiates by the first argument, or by those that `argnums` names, and passes the others
through. Such an argument is a number, an array, or lists and dicts of them. The result is made of Values
just when f's depends on a Value that existed before the call: an argument, or one that f closes over. So it
can be differentiated again, and no gradient is lost. `numbers=True` gives plain numbers in any case, as
SciPy needs. No `.grad` changes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import isnan
from typing import Any

from autograd import ops
from autograd.derivatives.graph_derivatives import Derivative, cast_shadows
from autograd.derivatives.shapes import NUMBER, as_point, holds_values, take_apart, take_result, unflatten
from autograd.engine import Value, apply, propagate
from autograd.graphs.bulk import now
from autograd.graphs.traversal import leaves_and_nodes, one_root, own_pass
from autograd.support.base import differentiating, variables_since, watcher
from autograd.support.floats import number, whole_number
from autograd.support.nan_causes import first_bad_edge, nan_in_gradient, nan_in_value, nan_on_edge

Function = Callable[..., Any]
Argnums = int | tuple[int, ...]
#: A derivative is a Value if it may be differentiated again, and otherwise a float.
Slope = Value | float


class Transformed:
    """A function made from another. It is a class so that it pickles whenever `f` does."""

    # Pickles from release 0.1.0 may lack these two.
    numbers = False
    argnums: Argnums = 0

    def __init__(self, name: str, f: Function, argnums: Argnums, numbers: bool) -> None:
        _check_function(name, f)
        if isinstance(argnums, tuple | list):
            argnums = tuple(whole_number("Each of argnums", i, 0) for i in argnums)
            if not argnums or len(set(argnums)) < len(argnums):
                raise ValueError(f"argnums must name one argument or more, each once, but got {argnums}.")
        else:
            argnums = whole_number("argnums", argnums, 0)
        self.name = name
        self.f = f
        self.argnums = argnums
        self.numbers = numbers

    def __repr__(self) -> str:
        return f"{self.name}({getattr(self.f, '__name__', None) or repr(self.f)})"

    def __call__(self, x: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self.name in ("grad", "value_and_grad"):
            return self._gradient(self.numbers, x, *args, **kwargs)
        f = self.f if self.name == "jacobian" else partial(self._gradient, False)
        return _Call(f, (x, *args), kwargs, self.argnums, self.numbers).jacobian()

    def _gradient(self, numbers: bool, /, *args: Any, **kwargs: Any) -> Any:
        call = _Call(self.f, args, kwargs, self.argnums, numbers)
        if call.output_form.shape != ():
            raise TypeError(
                f"{self.name} takes a function that returns one number, but it returned {len(call.outputs)} "
                f"in a {type(call.result).__name__}. For several, use jacobian."
            )
        slopes = call.give(call.reverse(call.outputs[0]))
        # The Hessian by several arguments is one square array, so its gradient stays one flat list.
        gradient = slopes if self.name == "hessian" and call.is_joint else call.form.fill(slopes)
        return (call.value(), gradient) if self.name == "value_and_grad" else gradient


def _check_function(name: str, f: Function) -> None:
    if not callable(f):
        raise TypeError(f"{name} takes a function, but got {f!r:.60}. For a Value, call .backward().")


def grad(f: Function, argnums: Argnums = 0, *, numbers: bool = False) -> Function:
    """Return the function x ↦ ∂f/∂x, by one backward pass.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    >>> grad(lambda t, p: p["a"] * t + p["b"], argnums=1)(3.0, {"a": 1.0, "b": 0.0})
    {'a': 3.0, 'b': 1.0}
    """
    return Transformed("grad", f, argnums, numbers)


def value_and_grad(f: Function, argnums: Argnums = 0, *, numbers: bool = False) -> Function:
    """Return the function x ↦ (f(x), ∂f/∂x).

    >>> value_and_grad(lambda x: x[0] * x[1])([2, 5])
    (10.0, [5.0, 2.0])
    """
    return Transformed("value_and_grad", f, argnums, numbers)


def jacobian(f: Function, argnums: Argnums = 0, *, numbers: bool = False) -> Function:
    """Return the function x ↦ J, where J[i][j] = ∂fᵢ/∂xⱼ.

    It takes one forward pass for each input or one backward pass for each output, whichever is fewer.
    With a tuple of `argnums`, J is one array, with a column for each number in those arguments.

    >>> jacobian(lambda x: [x[0] * x[1], x[0] + 1])([2, 5])
    [[5.0, 2.0], [1.0, 0.0]]
    """
    return Transformed("jacobian", f, argnums, numbers)


def hessian(f: Function, argnums: Argnums = 0, *, numbers: bool = False) -> Function:
    """Return the function x ↦ H, where H[i][j] = ∂²f/∂xᵢ∂xⱼ: the Jacobian of the gradient.

    >>> hessian(lambda x: x[0] ** 2 * x[1])([3, 1])
    [[2.0, 6.0], [6.0, 0.0]]
    """
    return Transformed("hessian", f, argnums, numbers)


def jvp(f: Function, x: Any, v: Any, /, *args: Any, numbers: bool = False, **kwargs: Any) -> tuple[Any, Any]:
    """Return f(x) and J·v, its rate of change along v, by one forward pass.

    >>> jvp(lambda x: x[0] * x[1], [2, 5], [1, 0])
    (10.0, 5.0)
    """
    _check_function("jvp", f)
    direction, form = take_apart(v, "v")
    call = _Call(f, (x, *args), kwargs, 0, numbers, holds_values(direction))
    if call.form.shape is None:
        by_path = dict(zip(form.paths(), direction))
        paths = call.form.paths()
        odd = by_path.keys() ^ set(paths)
        if odd:
            raise ValueError(f"v must have x's form, but only one has a number at {[*min(odd, key=repr)]}.")
        direction = [by_path[path] for path in paths]
    elif form.shape != call.form.shape:
        raise ValueError(f"v must have x's shape, {call.form.shape}, but has shape {form.shape}.")
    speeds: dict[Value, Slope] = {}
    for variable, speed in zip(call.variables, direction):
        if not isinstance(speed, Value):
            speed = number(speed)
        elif not call.as_graph:
            speed = speed.data
        if isinstance(speed, Value) or speed != 0.0:
            speeds[variable] = speed
    return call.value(), call.output_form.fill(call.give(call.forward(speeds)))


class _Call:
    """One run of f on variables of our own, and the passes over the graph that it left.

    `along_values` says that jvp's direction holds Values, so that the result must be made of Values too.
    """

    def __init__(
        self,
        f: Function,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        argnums: Argnums,
        numbers: bool,
        along_values: bool = False,
    ) -> None:
        self.is_joint = isinstance(argnums, tuple)  # Several arguments are differentiated together.
        places = argnums if isinstance(argnums, tuple) else (argnums,)
        args = list(args)
        if max(places) >= len(args):
            raise TypeError(
                f"argnums is {argnums}, counting from 0, but the call has {len(args)} positional argument(s)."
            )
        chosen = tuple([as_point(args[i]) for i in places]) if self.is_joint else as_point(args[places[0]])
        items, self.form = take_apart(chosen, "x")
        self.tracer = watcher.get()
        self.numbers = numbers
        # Each call has nodes of its own to differentiate by, so nested calls cannot confuse theirs.
        self.since = now()
        self.variables = [apply(ops.identity, x) if isinstance(x, Value) else Value(x) for x in items]
        chosen = self.form.fill(self.variables)
        for i, argument in zip(places, chosen if self.is_joint else (chosen,)):
            args[i] = argument
        token = differentiating.set(True)
        began = variables_since.set(min(self.since, variables_since.get()))
        try:
            self.result = f(*args, **kwargs)
        finally:
            differentiating.reset(token)
            variables_since.reset(began)
        self.outputs: list[Value] = [self.result]
        self.output_form = NUMBER
        if not isinstance(self.result, Value):
            outputs, self.output_form = take_result(self.result, hasattr(chosen, "shape"))
            self.outputs = [y if isinstance(y, Value) else _constant(number(y)) for y in outputs]
        for y in self.outputs:
            if self.tracer is not None:
                self.tracer.must_be_a_number(y)
            elif isnan(y._data):
                raise nan_in_value(y)
        # `steps` are the nodes that f made on the way to its outputs, in order.
        if len(self.outputs) == 1:
            self.leaves, self.steps = leaves_and_nodes(self.outputs[0], self.since)
        else:
            self.leaves, self.steps = leaves_and_nodes(one_root(self.outputs), self.since)
            self.steps.pop()  # The root is ours, and not one of f's nodes.
        # Does the result depend on a Value that existed before this call?
        older = along_values or holds_values(items) or any(leaf.age < self.since for leaf in self.leaves)
        # While compiling, even the plain numbers are nodes.
        self.as_graph = self.tracer is not None or (older and not numbers)
        self.shadows = cast_shadows(self.variables, self.steps) if self.as_graph else {}

    def reverse(self, output: Value) -> Sequence[Slope]:
        """Return ∂output/∂variable for each variable."""
        leaves = self.leaves
        nodes = self.steps
        if len(self.outputs) > 1:
            leaves, nodes = leaves_and_nodes(output, self.since)
        if self.as_graph:
            shadows = [self.shadows[node] for node in (*leaves, *nodes) if node in self.shadows]
            if output in self.shadows:
                self.shadows[output].grad = Derivative(1.0)
                propagate(self.shadows[output], shadows)
            grads = [getattr(self.shadows[x].grad, "value", 0.0) for x in self.variables]
            for shadow in shadows:
                shadow.grad = 0.0
            if not self._any_nan(grads):
                return grads
        # The pass on numbers. A graph that came out NaN gets here too, so that the error names the edge.
        with own_pass(output, leaves, nodes):
            for x in self.variables:
                if isnan(x.grad):
                    raise nan_in_gradient(nodes, x)
            return [x.grad for x in self.variables]

    def forward(self, speeds: dict[Value, Slope]) -> Sequence[Slope]:
        """Return how fast each output moves when these variables move at these speeds, and no others."""
        if self.as_graph:
            shadows = self.shadows
            terms = _push(
                list(shadows.values()), {shadows[x]: Derivative(speed) for x, speed in speeds.items()}
            )
            found = [getattr(terms.get(shadows.get(y)), "value", 0.0) for y in self.outputs]
            if not self._any_nan(found):
                return found
            speeds = {x: getattr(speed, "_data", speed) for x, speed in speeds.items()}
        tangents = _push(self.steps, speeds)
        found = []
        for y in self.outputs:
            tangent = tangents.get(y, 0.0)
            if isnan(tangent):
                raise _nan_in_tangent(y, tangents)
            found.append(tangent)
        return found

    def _any_nan(self, derivatives: Sequence[Slope]) -> bool:
        """A graph that came out NaN is run again on numbers, which can name the edge."""
        return self.tracer is None and any(isnan(d._data if isinstance(d, Value) else d) for d in derivatives)

    def jacobian(self) -> Any:
        if len(self.variables) < len(self.outputs):
            columns = [self.forward({x: 1.0}) for x in self.variables]
            entries = [entry for row in zip(*columns) for entry in row]
        else:
            entries = [entry for y in self.outputs for entry in self.reverse(y)]
        items = self.give(entries)
        count = len(self.variables)
        outer = self.output_form.shape
        inner = self.form.shape
        if self.is_joint:
            rows = (len(self.outputs),) if outer is None else outer
            return unflatten(items, (*rows, count), as_array=True)
        if outer is not None and inner is not None:
            return unflatten(items, outer + inner, self.form.has_arrays or self.output_form.has_arrays)
        gradients = [self.form.fill(items[i * count : (i + 1) * count]) for i in range(len(self.outputs))]
        return self.output_form.fill(gradients, arrays=False)

    def value(self) -> Any:
        items = self.outputs if self.as_graph else [y._data for y in self.outputs]
        return self.output_form.fill(self.give(items))

    def give(self, items: Sequence[Slope]) -> list[Slope]:
        """Return the items as the caller gets them: all Values, or all numbers."""
        if not self.as_graph:
            return list(items)
        zero = _constant(0.0)  # One node serves for all the zeros.
        nodes: list[Slope] = []
        for x in items:
            if not isinstance(x, Value):
                x = _constant(x) if x else zero
            nodes.append(ops.detach(x) if self.numbers else x)
        return nodes


def _constant(x: float) -> Value:
    """Return a node that no gradient passes through, and that the compiler folds."""
    return apply(ops.identity, x)


def _push(order: Sequence[Any], tangents: dict[Any, Any]) -> dict[Any, Any]:
    """Forward mode: the chain rule along every edge, from the inputs towards the outputs.

    A node's *tangent* is how fast it moves. The nodes are Values, or their shadows.
    It reads the same edges as the engine's `propagate`, but in the other direction, so it is its own loop.
    """
    for node in order:
        for input, local in node.edges():
            if input in tangents and not node.op.blocks(local):
                tangents[node] = tangents.get(node, 0.0) + tangents[input] * local
    return tangents


def _nan_in_tangent(node: Value, tangents: dict[Value, float]) -> FloatingPointError:
    """Follow a tangent that is NaN back to the edge on which it began, and return the error."""
    while True:
        edge = first_bad_edge(
            (input, tangents[input], local)
            for input, local in node.edges()
            if input in tangents and not node.op.blocks(local)
        )
        if edge is None:
            return FloatingPointError("The direction v holds a NaN.")
        input, tangent, local = edge
        if not isnan(tangent):
            return nan_on_edge(node, input, tangent, local)
        node = input
