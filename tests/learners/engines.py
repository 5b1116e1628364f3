"""Learners' engines whose graphs are hard to read, beside those of the review's tests."""

from tests.checks.review.learners import CLOSURES, DESIGNS, NAMES, PAIRS, edited, module_of, renamed

RELU = """
    def relu(self):
        out = Value(max(self.data, 0.0), (self,), "ReLU")
        def rule():
            self.grad += (self.data > 0) * out.grad
        out._backward = rule
        return out
    def squash(self):
        out = Value(self.data / (1 + abs(self.data)), (self,), "squash")
        def rule():
            self.grad += out.grad / (1 + abs(self.data)) ** 2
        out._backward = rule
        return out
    def __neg__"""
MICROGRAD = edited(CLOSURES, r"\n    def __neg__", RELU)

# Subtraction and division are ops of their own, and a set does not say which input came first.
SUBTRACTS = edited(
    CLOSURES,
    r"    def __sub__.*\n.*\n",
    """\
    def __sub__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        out = Value(self.data - other.data, (self, other), "-")
        def rule():
            self.grad += out.grad
            other.grad -= out.grad
        out._backward = rule
        return out
    def __truediv__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        out = Value(self.data / other.data, (self, other), "/")
        def rule():
            self.grad += out.grad / other.data
            other.grad -= out.grad * out.data / other.data
        out._backward = rule
        return out
""",
)

# A plain number gets no node.
NO_CONSTANTS = edited(
    PAIRS,
    r"return Value\(number, edges\)",
    "out = Value(number, [(x, d) for x, d in edges if not isinstance(x, Plain)])\n"
    "    out._op = op\n    return out\nclass Plain:\n    def __init__(self, data): self.data = data",
    r"else Value\(other\)",
    "else Plain(other)",
)

CLASS_FOR_EACH_OP = """
import math
def wrap(x): return x if isinstance(x, Value) else Value(x)
class Value:
    def __init__(self, data): self.data, self.grad = data, 0.0
    def __add__(self, other): return Add(self, wrap(other))
    def __mul__(self, other): return Mul(self, wrap(other))
    def __pow__(self, n): return Pow(self, n)
    def __sub__(self, other): return self + other * -1
    def __truediv__(self, other): return self * other**-1
    __radd__, __rmul__ = __add__, __mul__
    def tanh(self): return Tanh(self)
    def exp(self): return Exp(self)
    def slopes(self): return []
    def backward(self, upstream=1.0):
        self.grad += upstream
        for x, slope in self.slopes():
            x.backward(upstream * slope)
class Add(Value):
    def __init__(self, a, b): self.a, self.b = a, b; super().__init__(a.data + b.data)
    def slopes(self): return [(self.a, 1), (self.b, 1)]
class Mul(Value):
    def __init__(self, a, b): self.a, self.b = a, b; super().__init__(a.data * b.data)
    def slopes(self): return [(self.a, self.b.data), (self.b, self.a.data)]
class Pow(Value):
    def __init__(self, x, n): self.x, self.n = x, n; super().__init__(x.data**n)
    def slopes(self): return [(self.x, self.n * self.x.data ** (self.n - 1))]
class Exp(Value):
    def __init__(self, x): self.x = x; super().__init__(math.exp(x.data))
    def slopes(self): return [(self.x, self.data)]
class Tanh(Value):
    def __init__(self, x): self.x = x; super().__init__(math.tanh(x.data))
    def slopes(self): t = self.data; return [(self.x, 1 - t * t)]
"""

_NO_NAME = r"self._op, (.*), op, lambda", r"\1, lambda"
SOURCES = {
    **{name: source for name, source in DESIGNS.items() if name != "functions"},
    "german": renamed(
        edited(CLOSURES, '"[+]"', '"und"', '"[*]"', '"mal"'), {**NAMES[4], "backward": "backward"}
    ),
    "no names": edited(CLOSURES, *_NO_NAME),
    "no names, subtracts": edited(SUBTRACTS, *_NO_NAME),
    "hidden exponent": edited(CLOSURES, r'f"\*\*\{n\}"', '"pow"'),
    "subtracts": SUBTRACTS,
    "no constants": NO_CONSTANTS,
    "a class for each op": CLASS_FOR_EACH_OP,
    "only leaves keep gradients": edited(
        CLASS_FOR_EACH_OP, r"self.grad \+= upstream", "self.grad += upstream * (type(self) is Value)"
    ),
    "float32": "import numpy\n" + edited(CLOSURES, "= data, 0.0", "= numpy.float32(data), 0.0"),
    "equal by number": edited(
        CLOSURES,
        r"set\(children\)",
        "children",
        "node not in seen",
        "id(node) not in seen",
        r"seen.add\(node\)",
        "seen.add(id(node))",
        "    def __neg__",
        "    def __eq__(self, other): return self.data == other.data\n    def __neg__",
    ),
}


def engine(source=MICROGRAD, *edits):
    """Return the class in this source, after these edits."""
    names = vars(module_of(edited(source, *edits)))
    return names.get("Value") or names["Zahl"]
