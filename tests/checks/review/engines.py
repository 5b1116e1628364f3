"""Learners' engines of four designs. Each function returns a right class, or one with the named flaws."""

import itertools
import math


def _walk(root, inputs_of, flaws):
    """Return the nodes in the order in which they pass their gradients on."""
    nodes, seen = [], set()

    def visit(node):
        if node in seen and "no visited set" not in flaws:
            return
        seen.add(node)
        for child in inputs_of(node):
            visit(child)
        nodes.append(node)

    if "breadth first" in flaws or "depth first" in flaws:
        waiting = [root]
        while waiting:
            node = waiting.pop(0 if "breadth first" in flaws else -1)
            if node not in nodes:
                nodes.append(node)
                waiting += inputs_of(node)
        return nodes
    visit(root)
    return nodes if "not reversed" in flaws else nodes[::-1]


def _finish(cls, flaws):
    if "no reflected" in flaws:
        for name in "__radd__", "__rsub__", "__rmul__", "__rtruediv__":
            delattr(cls, name)
    return cls


def closures(*flaws):
    """Each node holds a closure and a set of inputs. Most ops are built from a few."""

    def give(node, local, out):
        amount = local if "no upstream" in flaws else local * out.grad
        node.grad = amount if "assigns" in flaws else node.grad + amount

    class Scalar:
        def __init__(self, data, parents=()):
            self.data, self.grad, self.parents, self.push = data, 0, set(parents), lambda: None

        def __add__(self, other):
            other = other if isinstance(other, Scalar) else Scalar(other)
            out = Scalar(self.data + other.data, (self, other))
            out.push = lambda: (give(self, 1, out), give(other, 1, out))
            return out

        def __mul__(self, other):
            other = other if isinstance(other, Scalar) else Scalar(other)
            out = Scalar(self.data * other.data, (self, other))
            first, second = (self, other) if "swapped" in flaws else (other, self)
            out.push = lambda: (give(self, first.data, out), give(other, second.data, out))
            return out

        def __pow__(self, n):
            assert not isinstance(n, Scalar)
            out = Scalar(self.data**n, (self,))
            out.push = lambda: give(self, n * self.data ** (n - 1), out)
            return out

        def exp(self):
            out = Scalar(math.exp(self.data), (self,))
            out.push = lambda: give(self, self.data if "wrong exp" in flaws else out.data, out)
            return out

        def tanh(self):
            e = (self * 2).exp()
            return (e + -1) / (1 + e)

        def __neg__(self):
            return self * -1

        def __sub__(self, other):
            return -self + other if "sign" in flaws else self + -other

        def __truediv__(self, other):
            return self * other**-1

        def __rsub__(self, other):
            return -self + other

        def __rtruediv__(self, other):
            return self**-1 * other

        __radd__, __rmul__ = __add__, __mul__

        def backward(self):
            if "no seed" not in flaws:
                self.grad = 1
            for node in _walk(self, lambda node: node.parents, flaws):
                node.push()

    return _finish(Scalar, flaws)


class _Arithmetic:
    """Ops that hand `node` a number and each input's local derivative."""

    def lift(self, x):
        return x if isinstance(x, _Arithmetic) else type(self)(x)

    def __add__(self, other):
        other = self.lift(other)
        return self.node(self.value + other.value, (self, 1), (other, 1))

    def __sub__(self, other):
        other = self.lift(other)
        return self.node(self.value - other.value, (self, 1), (other, 1 if "sign" in self.flaws else -1))

    def __mul__(self, other):
        other = self.lift(other)
        slopes = (self.value, other.value) if "swapped" in self.flaws else (other.value, self.value)
        return self.node(self.value * other.value, *zip((self, other), slopes))

    def __truediv__(self, other):
        other = self.lift(other)
        out = self.value / other.value
        return self.node(out, (self, 1 / other.value), (other, -out / other.value))

    def exp(self):
        out = math.exp(self.value)
        return self.node(out, (self, self.value if "wrong exp" in self.flaws else out))

    def log(self):
        return self.node(math.log(self.value), (self, 1 / self.value))

    def relu(self):
        return self.node(max(self.value, 0), (self, self.value > 0))

    def leaky_relu(self, slope=0.2):
        local = 1 if self.value > 0 else slope
        return self.node(local * self.value, (self, local))

    def node(self, value, *edges):
        out = type(self)(value)
        out.edges = edges
        return out

    def amount(self, before, local, upstream):
        amount = local if "no upstream" in self.flaws else local * upstream
        return amount if "assigns" in self.flaws else before + amount


def _with_reflected(cls, flaws):
    cls.flaws = flaws
    for name in "add", "sub", "mul", "truediv":
        forward = getattr(cls, f"__{name}__")
        setattr(cls, f"__r{name}__", lambda self, other, forward=forward: forward(self.lift(other), self))
    return _finish(cls, flaws)


def edge_lists(*flaws):
    """Each node lists its inputs with their local derivatives, and a gradient starts as None."""

    class Var(_Arithmetic):
        def __init__(self, value):
            self.value, self.gradient, self.edges = value, None, ()

        def backprop(self):
            if "no seed" not in flaws:
                self.gradient = 1.0
            for node in _walk(self, lambda node: [child for child, _ in node.edges], flaws):
                for child, local in node.edges:
                    child.gradient = self.amount(child.gradient or 0, local, node.gradient or 0)

    return _with_reflected(Var, flaws)


def tape(*flaws):
    """Nodes are numbered as they are made, and gradients live in a dict until the pass ends."""
    clock = itertools.count()

    class Taped(_Arithmetic):
        def __init__(self, value):
            self.value, self.grad, self.edges, self.time = value, 0.0, (), next(clock)

        def backward(self):
            nodes = [self]
            for node in nodes:
                nodes += [x for x, _ in node.edges if "no visited set" in flaws or x not in nodes]
            if "no visited set" not in flaws:
                nodes = list(dict.fromkeys(nodes))
            if "depth first" in flaws:
                nodes = _walk(self, lambda node: [child for child, _ in node.edges], flaws)
            elif "breadth first" not in flaws:
                nodes.sort(key=lambda node: node.time, reverse="not reversed" not in flaws)
            grads = {self: 0.0 if "no seed" in flaws else 1.0}
            for node in nodes:
                for child, local in node.edges:
                    grads[child] = self.amount(grads.get(child, 0), local, grads.get(node, 0))
            for node, grad in grads.items():
                node.grad += grad

    return _with_reflected(Taped, flaws)


def every_path():
    """No order at all: each contribution is sent down by itself. It is right, and slow."""

    class Recursive(_Arithmetic):
        def __init__(self, value):
            self.value, self.grad, self.edges = value, 0.0, ()

        def backward(self, upstream=1.0):
            self.grad += upstream
            for child, local in self.edges:
                child.backward(upstream * local)

    return _with_reflected(Recursive, ())
