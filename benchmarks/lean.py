"""The fastest plain design of a scalar engine in common use, as a peer.

It has `__slots__`, saves the local derivatives in a tuple as each node is made, and sorts depth first
with a set.
"""


def visit(node, seen, order):
    """It is no closure, because one that calls itself would keep the whole graph for the collector."""
    seen.add(node)
    for input in node.inputs:
        if input not in seen:
            visit(input, seen, order)
    order.append(node)


class Value:
    __slots__ = ("data", "grad", "inputs", "partials")

    def __init__(self, data, inputs=(), partials=()):
        self.data = data
        self.grad = 0.0
        self.inputs = inputs
        self.partials = partials

    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return Value(self.data + other.data, (self, other), (1.0, 1.0))

    def __sub__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return Value(self.data - other.data, (self, other), (1.0, -1.0))

    def __rsub__(self, other):
        return Value(other) - self

    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return Value(self.data * other.data, (self, other), (other.data, self.data))

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent):
        return Value(self.data**exponent, (self,), (exponent * self.data ** (exponent - 1),))

    def relu(self):
        return Value(max(0.0, self.data), (self,), (float(self.data > 0),))

    def backward(self):
        order = []
        visit(self, set(), order)
        self.grad = 1.0
        for node in reversed(order):
            for input, local in zip(node.inputs, node.partials):
                input.grad += local * node.grad
