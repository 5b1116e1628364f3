"""The source of small engines, laid out as learners lay theirs out. A mistake is planted by an edit.

Five designs, each under five sets of names, make 25. The designs differ in how a node keeps its inputs and
its rule, and in how the pass is ordered.
"""

import re
import types

_SHARED = """
    def __neg__(self): return self * -1
    def __sub__(self, other): return self + (-other)
    def __truediv__(self, other): return self * other**-1
    def __radd__(self, other): return self + other
    def __rmul__(self, other): return self * other
"""

_ORDER = """
    def backward(self):
        order, seen = [], set()
        def visit(node):
            if node not in seen:
                seen.add(node)
                for child in INPUTS:
                    visit(child)
                order.append(node)
        visit(self)
        self.grad = 1.0
        for node in reversed(order):
"""

CLOSURES = f"""
import math
class Value:
    def __init__(self, data, children=(), op="", label=""):
        self.data, self.grad, self.label = data, 0.0, label
        self._prev, self._op, self._backward = set(children), op, lambda: None
    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        out = Value(self.data + other.data, (self, other), "+")
        def rule():
            self.grad += 1.0 * out.grad
            other.grad += 1.0 * out.grad
        out._backward = rule  # add
        return out
    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        out = Value(self.data * other.data, (self, other), "*")
        def rule():
            self.grad += other.data * out.grad
            other.grad += self.data * out.grad
        out._backward = rule  # mul
        return out
    def __pow__(self, n):
        assert isinstance(n, (int, float))
        out = Value(self.data**n, (self,), f"**{{n}}")
        def rule():
            self.grad += n * self.data ** (n - 1) * out.grad
        out._backward = rule  # pow
        return out
    def exp(self):
        out = Value(math.exp(self.data), (self,), "exp")
        def rule():
            self.grad += math.exp(self.data) * out.grad
        out._backward = rule  # exp
        return out
    def tanh(self):
        t = math.tanh(self.data)
        out = Value(t, (self,), "tanh")
        def rule():
            self.grad += (1 - t * t) * out.grad
        out._backward = rule  # tanh
        return out
{_SHARED}{_ORDER.replace("INPUTS", "node._prev")}\
            node._backward()
"""

_LOCALS = """
    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return make(self.data + other.data, "+", (self, 1.0), (other, 1.0))
    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return make(self.data * other.data, "*", (self, other.data), (other, self.data))
    def __pow__(self, n):
        return make(self.data**n, "**", (self, n * self.data ** (n - 1)))
    def exp(self):
        return make(math.exp(self.data), "exp", (self, math.exp(self.data)))
    def tanh(self):
        t = math.tanh(self.data)
        return make(t, "tanh", (self, 1 - t * t))
"""

PAIRS = f"""
import math
def make(number, op, *edges):
    return Value(number, edges)
class Value:
    def __init__(self, data, edges=()):
        self.data, self.grad, self._prev = data, 0, edges
{_LOCALS}{_SHARED}{_ORDER.replace("INPUTS", "[x for x, _ in node._prev]")}\
            for child, local in node._prev:
                child.grad += local * node.grad
"""

TAPE = f"""
import itertools, math
clock = itertools.count()
def make(number, op, *edges):
    out = Value(number)
    out._op, out._prev, out.slopes = op, [x for x, _ in edges], [slope for _, slope in edges]
    return out
class Value:
    __slots__ = ("born", "momentum", "data", "grad", "_op", "_prev", "slopes")
    def __init__(self, data):
        self.born, self.momentum, self.data, self.grad = next(clock), 0.0, data, 0.0
        self._op, self._prev, self.slopes = None, [], []
{_LOCALS}{_SHARED}
    def backward(self):
        order = [self]
        for node in order:
            order += [x for x in dict.fromkeys(node._prev) if x not in order[-9:]]
        self.grad = 1.0
        for node in sorted(set(order), key=lambda node: -node.born):
            for child, local in zip(node._prev, node.slopes):
                child.grad += local * node.grad
"""

SWITCH = f"""
import enum, math
Kind = enum.Enum("Kind", "ADD MUL POW EXP TANH")
class Value:
    def __init__(self, data, op=None, left=None, right=None):
        self.data, self.grad, self._op, self.left, self.right = data, 0.0, op, left, right
    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return Value(self.data + other.data, Kind.ADD, self, other)
    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return Value(self.data * other.data, Kind.MUL, self, other)
    def __pow__(self, n):
        if isinstance(n, Value):
            raise NotImplementedError
        return Value(self.data**n, Kind.POW, self, Value(n))
    def exp(self): return Value(math.exp(self.data), Kind.EXP, self)
    def tanh(self): return Value(math.tanh(self.data), Kind.TANH, self)
    def give(out):
        self, other, t = out.left, out.right, out.data
        if out._op is Kind.ADD:
            self.grad += 1.0 * out.grad
            other.grad += 1.0 * out.grad
        elif out._op is Kind.MUL:
            self.grad += other.data * out.grad
            other.grad += self.data * out.grad
        elif out._op is Kind.POW:
            self.grad += other.data * self.data ** (other.data - 1) * out.grad
        elif out._op is Kind.EXP:
            self.grad += math.exp(self.data) * out.grad
        elif out._op is Kind.TANH:
            self.grad += (1 - t * t) * out.grad
{_SHARED}{_ORDER.replace("INPUTS", "filter(None, [node.left, node.right])")}\
            node.give()
"""

# Its tanh and exp are functions of the module, and so is its backward pass.
FUNCTIONS = re.sub(r"    def (exp|tanh|backward)\(self\):\n((?:        .*\n)+)", "", PAIRS) + "".join(
    "\n" + re.sub(r"(?m)^    ", "", match[0])
    for match in re.finditer(r"    def (exp|tanh|backward)\(self\):\n((?:        .*\n)+)", PAIRS)
)

DESIGNS = {"closures": CLOSURES, "pairs": PAIRS, "tape": TAPE, "switch": SWITCH, "functions": FUNCTIONS}
NAMES = [
    {},
    {"data": "value", "grad": "gradient", "_prev": "children", "_op": "op", "Value": "Node"},
    {"data": "v", "grad": "derivative", "_prev": "parents", "_op": "operation", "backward": "backprop"},
    {"data": "val", "grad": "grad_value", "_prev": "_inputs", "Value": "Scalar", "backward": "differentiate"},
    {"data": "wert", "grad": "ableitung", "_prev": "eltern", "Value": "Zahl", "backward": "rueckwaerts"},
]

NETWORK = """
import random
class Module:
    def zero_grad(self):
        for p in self.parameters():
            p.grad = 0.0
class Neuron(Module):
    def __init__(self, nin):
        self.w = [Value(random.uniform(-1, 1)) for _ in range(nin)]
        self.b = Value(0.0)
    def __call__(self, x):
        return sum((w * xi for w, xi in zip(self.w, x)), self.b).tanh()
    def parameters(self):
        return self.w + [self.b]
class Layer(Module):
    def __init__(self, nin, nout):
        self.neurons = [Neuron(nin) for _ in range(nout)]
    def __call__(self, x):
        return [neuron(x) for neuron in self.neurons]
    def parameters(self):
        return [p for neuron in self.neurons for p in neuron.parameters()]
class MLP(Module):
    def __init__(self, nin, nouts):
        self.layers = [Layer(i, j) for i, j in zip([nin, *nouts], nouts)]
    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x
    def parameters(self):
        return [p for layer in self.layers for p in layer.parameters()]
"""


def edited(source, *edits):
    """Replace each pattern, which must be there, by the text after it."""
    for pattern, new in zip(edits[::2], edits[1::2], strict=True):
        source, count = re.subn(pattern, new, source)
        assert count, pattern
    return source


def renamed(source, names):
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), source)


def module_of(source):
    module = types.ModuleType("learner")
    exec(source, vars(module))
    return module
